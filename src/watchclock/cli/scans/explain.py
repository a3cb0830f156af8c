"""Implements `watchclock explain`, which shows each Job's placement and its origin without a cluster."""

import json
from collections.abc import Iterator, Sequence

import msgspec

from watchclock.api.scans import Scan, ScanType
from watchclock.cli import manifests
from watchclock.cli.scans import describe
from watchclock.cli.scans.dry_run import DryRun, dry_runs
from watchclock.cli.scans.manifests import CLUSTER, ScanManifests, collect_scan_manifests
from watchclock.cli.text import note, printable, table
from watchclock.core.errors import WatchclockError
from watchclock.core.model import Json
from watchclock.scans.jobs.factory import PlannedJob


def run(sources: Sequence[str], namespace: str | None, output: str) -> int:
    """Prints the dry run of every Scan in the manifests. Returns 1 if any would fail."""
    scan_manifests = collect_scan_manifests(manifests.read(sources))
    scans = scan_manifests.every(Scan)
    if not scans:
        raise WatchclockError("the input has no Scan; pass one with -f beside the rendered charts")
    if scan_manifests.settings is None:
        note("warning: the input lacks the controller chart, so its global placement and boundary are not shown")
    for scan in scans:
        scan.metadata.namespace = scan.metadata.namespace or namespace or _likely_namespace(scan, scan_manifests)
    results = [dry_run for scan in scans for dry_run in dry_runs(scan, scan_manifests)]
    if output == "json":
        print(json.dumps([_as_json(dry_run) for dry_run in results], indent=2))
    else:
        print("\n\n".join(map(_as_text, results)))
    return 1 if any(dry_run.problems for dry_run in results) else 0


def _likely_namespace(scan: Scan, scan_manifests: ScanManifests) -> str:
    types = (each for each in scan_manifests.every(ScanType) if each.metadata.name == scan.spec.scan_type)
    namespaces = sorted({each.metadata.namespace for each in types} - {"", CLUSTER})
    if len(namespaces) > 1:
        raise WatchclockError(f"the Scan {scan.metadata.name} could be in {' or '.join(namespaces)}; choose with -n")
    return namespaces[0] if namespaces else "default"


def _warnings(dry_run: DryRun) -> Iterator[str]:
    yield from dry_run.warnings
    for name, job in dry_run.jobs:
        for each in job.dropped:
            yield (
                f"{job.placement.step} {name} loses the toleration {describe.toleration(each.toleration)} "
                f"of {each.level}, because {each.by} replaces the whole list"
            )


def _instead_of_job(dry_run: DryRun, name: str, job: PlannedJob) -> str:
    return dry_run.without_job.get(name, "") if job.placement.step == "hook" else ""


def _as_json(dry_run: DryRun) -> Json:
    jobs = [
        {"definition": name, **msgspec.to_builtins(msgspec.structs.replace(job.placement, job=""))}
        | ({"noJob": instead} if (instead := _instead_of_job(dry_run, name, job)) else {})
        for name, job in dry_run.jobs
    ]
    about = {"scan": dry_run.scan, "namespace": dry_run.namespace, "rule": dry_run.rule}
    return {**about, "jobs": jobs, "warnings": list(_warnings(dry_run)), "errors": dry_run.problems}


def _as_text(dry_run: DryRun) -> str:
    title = f"Scan {dry_run.scan} in namespace {dry_run.namespace}"
    if dry_run.rule:
        title = f"Follow-up of {dry_run.scan} by CascadingRule {dry_run.rule}"
    rows = [("JOB", "FIELD", "VALUE", "FROM")]
    for name, job in dry_run.jobs:
        reasons = list(describe.reasons(job.placement)) or [("-", "any node without taints", "-")]
        if instead := _instead_of_job(dry_run, name, job):
            reasons = [("-", instead, "-")]
        rows += [("" if index else f"{job.placement.step} {name}", *row) for index, row in enumerate(reasons)]
    notes = [*(f"warning: {each}" for each in _warnings(dry_run)), *(f"error: {each}" for each in dry_run.problems)]
    body = [table(rows, "  ")] if dry_run.jobs else []
    return "\n".join([printable(title), *body, *(f"  {printable(each)}" for each in notes)])
