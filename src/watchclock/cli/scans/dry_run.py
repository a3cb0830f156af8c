"""Works out the Jobs that a Scan would get, with the code that the controller and the cascade hook run."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import chain

import msgspec

from watchclock.api.scans import CascadingRule, Hook, ParseDefinition, Scan, ScanType
from watchclock.cli.scans.manifests import CLUSTER, ScanManifests
from watchclock.core.programs import PROGRAM_VARIABLE
from watchclock.hooks.cascading.child import HOOK_NAME, child_scan, selected_rules
from watchclock.hooks.cascading.templates import RefusedError, Templates
from watchclock.scans import cascade_hook
from watchclock.scans.hook_order import NO_CASCADE_HOOK, hook_groups, starts_follow_ups
from watchclock.scans.jobs.factory import JobFactory, PlannedJob
from watchclock.scans.jobs.validation import ScanError, check_scan
from watchclock.scans.settings import Settings
from watchclock.storage.links import Links


@dataclass
class DryRun:
    """The Jobs that one Scan would get, and what would go wrong."""

    scan: str
    namespace: str
    rule: str | None = None
    """For a follow-up scan, the rule that would start it."""
    jobs: list[tuple[str, PlannedJob]] = field(default_factory=list)
    """The Jobs, each with the name of its ScanType, ParseDefinition or hook."""
    without_job: dict[str, str] = field(default_factory=dict)
    """For each hook among `jobs` that would get no Job of its own, what happens instead."""
    problems: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)


def dry_runs(scan: Scan, scan_manifests: ScanManifests) -> Iterator[DryRun]:
    """Yields a dry run of the Scan, and then of one follow-up scan for each rule that it selects."""
    name, namespace = scan.metadata.name, scan.metadata.namespace
    yield (parent := _fill(DryRun(name, namespace), scan, scan_manifests))
    if scan.spec.cascades is not None and not parent.problems and not any(map(_cascades, parent.jobs)):
        parent.warnings.append(NO_CASCADE_HOOK)
        return
    rules = scan_manifests.every(CascadingRule, namespace)
    for rule in selected_rules(scan, rules):
        dry_run = DryRun(name, namespace, rule.metadata.name)
        try:
            child = msgspec.convert(child_scan(scan, rule, "", _Unrendered({}, {}), rules), Scan)
        except RefusedError as error:
            dry_run.problems.append(f"it would be refused: {error}")
            yield dry_run
        else:
            child.metadata.namespace = namespace
            yield _fill(dry_run, child, scan_manifests)


def _cascades(job: tuple[str, PlannedJob]) -> bool:
    name, planned = job
    env = planned.manifest["spec"]["template"]["spec"]["containers"][0]["env"]
    return planned.placement.step == "hook" and (
        starts_follow_ups(name) or {"name": PROGRAM_VARIABLE, "value": HOOK_NAME} in env
    )


class _Unrendered(Templates):
    """Leaves templates as they are written, as a dry run has no finding to fill them with."""

    def text(self, template: str) -> str:
        return template

    expandable = text


def _fill(dry_run: DryRun, scan: Scan, scan_manifests: ScanManifests) -> DryRun:
    settings = scan_manifests.settings or Settings()
    namespace = CLUSTER if scan.spec.cluster_wide else scan.metadata.namespace
    factory = JobFactory(scan, settings, Links("", b"", scan.metadata))

    def missing(kind: str, name: str) -> None:
        wanted = f"Cluster{kind} {name!r}" if scan.spec.cluster_wide else f"{kind} {name!r} for namespace {namespace}"
        dry_run.problems.append(f"the input has no {wanted}")

    hooks = scan_manifests.every(Hook, namespace)
    try:
        check_scan(scan.spec, settings)
        if scan_type := scan_manifests.named(ScanType, namespace, scan.spec.scan_type):
            dry_run.jobs.append((scan.spec.scan_type, factory.scanner(scan_type)))
            result_type = scan_type.spec.extract_results.type
            if parser := scan_manifests.named(ParseDefinition, namespace, result_type):
                dry_run.jobs.append((result_type, alone := factory.parser(parser)))
                if cascade_hook.may_join_parser(factory):
                    made = cascade_hook.added_to_parser(factory, alone, parser, hooks).manifest
                    if joined := made["metadata"]["annotations"].get(cascade_hook.RUNS_HOOK):
                        dry_run.without_job[joined] = "in the parser's Job"
            else:
                missing("ParseDefinition", result_type)
        elif "{{" in scan.spec.scan_type:
            dry_run.warnings.append(f"its type {scan.spec.scan_type} depends on a finding, so only hooks are shown")
        else:
            missing("ScanType", scan.spec.scan_type)
        for hook in chain.from_iterable(hook_groups(scan.spec, hooks)):
            dry_run.jobs.append((hook.metadata.name, factory.hook(hook)))
            if cascade_hook.has_nothing_to_do(factory, hook):
                dry_run.without_job[hook.metadata.name] = "not run without cascades"
    except ScanError as error:
        dry_run.problems.append(f"it would end as Errored: {error}")
    return dry_run
