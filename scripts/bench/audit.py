"""Measures an audit's CPU time and memory against a bare list of the objects, and Gatekeeper if there is one."""

import asyncio
import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from scripts.bench import gatekeeper, workload
from scripts.bench.audit_fill import store
from scripts.bench.discovery_cluster import for_each
from scripts.bench.scan_history import writes_so_far
from scripts.cluster.apiserver import bare_api_server
from scripts.cluster.clients import kubectl
from scripts.paths import ROOT
from scripts.process import ScriptError, say, tail
from tests.support import measure
from watchclock.cli.text import table
from watchclock.core.model import Json
from watchclock.kube import config
from watchclock.kube.client import Client
from watchclock.kube.objects import POD
from watchclock.policy.reconcilers.templates import ConstraintTemplateReconciler

DIFFERENT, WORKLOADS, REPLICAS, LARGE = 2_000, 1_000, 20, 100_000
HEADINGS = ("PODS", "RUN", "CPU", "MEMORY", "VIOLATIONS", "WRITES", "CPU / LISTING", "CPU / GATEKEEPER")


@dataclass(frozen=True)
class Run:
    usage: measure.Usage
    violations: int
    writes: int | None = None


def send(kubeconfig: Path, method: str, pods: Iterable[Json]) -> None:
    """Creates or deletes Pods."""

    async def send_all() -> None:
        async with Client(config.load(kubeconfig)) as client:

            async def send_one(pod: Json) -> None:
                namespace, name = pod["metadata"]["namespace"], pod["metadata"]["name"]
                if method == "POST":
                    await client.request(method, POD.path(namespace), pod)
                else:
                    await client.request(method, POD.path(namespace, name), {"gracePeriodSeconds": 0})

            await for_each(pods, send_one)

    asyncio.run(send_all())


def apply(kubeconfig: Path, objects: list[Json]) -> None:
    listed = json.dumps({"apiVersion": "v1", "kind": "List", "items": objects})
    kubectl(kubeconfig, "apply", "--server-side", "--force-conflicts", "-f-", stdin=listed)


def install_policies(kubeconfig: Path, language: str) -> None:
    async def make_crds() -> None:
        async with Client(config.load(kubeconfig)) as client:
            await ConstraintTemplateReconciler(client, enabled=True).catch_up()

    pairs = workload.policies(language)
    apply(kubeconfig, [template for template, _ in pairs])
    asyncio.run(make_crds())
    kubectl(kubeconfig, "wait", "crd", "--all", "--for=condition=Established")
    apply(kubeconfig, [constraint for _, constraint in pairs])


@contextmanager
def subject(work: str, kubeconfig: Path, scratch: Path) -> Iterator[Callable[[], Run]]:
    """Starts the measured process, and yields a function that makes it do its work once more."""
    command, results = [sys.executable, "-m", "scripts.bench.audit_subject", work, str(kubeconfig)], scratch / "results"
    with (
        results.open("wb") as errors,
        subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.DEVNULL, stderr=errors, cwd=ROOT) as process,
    ):

        def run() -> Run:
            assert process.stdin
            size, writes = results.stat().st_size, writes_so_far(kubeconfig)
            os.write(process.stdin.fileno(), b"\n")
            usage = measure.until(process, lambda: results.stat().st_size > size)
            if '"outcome": "Complete"' not in (last := tail(results.read_text(), 1)):
                raise ScriptError(f"the {work} did not succeed:\n{tail(results.read_text(), 10)}")
            result, writes = json.loads(last), writes_so_far(kubeconfig) - writes
            return Run(measure.Usage(result["cpu"], usage.peak_bytes), result["violations"], writes)

        yield run


class Bench:
    def __init__(self, kubeconfig: Path, scratch: Path) -> None:
        self._kubeconfig, self._scratch = kubeconfig, scratch
        self._pods, self._listing = "", 1.0
        self.rows: list[tuple[str, ...]] = [HEADINGS]

    def baseline(self, pods: str) -> None:
        with subject("list", self._kubeconfig, self._scratch) as run:
            listing = run()
        self._pods, self._listing = pods, listing.usage.cpu_seconds
        self._add("list and decode", listing)

    def audit(self, language: str, *, work: str = "audit", peer: str | None = None, repeat: bool = False) -> None:
        """Measures a first audit, which has to write every report."""
        install_policies(self._kubeconfig, language)
        kubectl(self._kubeconfig, "delete", "policyreports", "--all", "--all-namespaces", "--wait=false")
        name = language + (", with the CIS checks" if work == "checks" else "")
        theirs = Run(*gatekeeper.audit(peer, self._kubeconfig, self._scratch)) if peer else None
        with subject(work, self._kubeconfig, self._scratch) as run:
            self._add(name, run(), theirs)
            if repeat:
                with self._rolled_out():
                    self._add(f"{name}, again with 1% changed", run())
        if theirs:
            self._add(f"Gatekeeper, {language}", theirs)

    @contextmanager
    def _rolled_out(self) -> Iterator[None]:
        """Replaces the Pods of one workload in a hundred by Pods of new images, while the block runs."""
        changed = [(each, number) for each in range(0, WORKLOADS, 101) for number in range(REPLICAS)]
        old, new = ([workload.replica(*each, release) for each in changed] for release in ("", "-next"))
        send(self._kubeconfig, "DELETE", old)
        send(self._kubeconfig, "POST", new)
        yield
        send(self._kubeconfig, "DELETE", new)
        send(self._kubeconfig, "POST", old)

    def _add(self, name: str, run: Run, theirs: Run | None = None) -> None:
        cpu, writes = run.usage.cpu_seconds, "" if run.writes is None else str(run.writes)
        figures = (f"{cpu:.1f} s", f"{run.usage.peak_bytes >> 20} MiB", str(run.violations), writes)
        ratios = (f"{cpu / self._listing:.1f}", f"{cpu / theirs.usage.cpu_seconds:.3f}" if theirs else "")
        self.rows.append((self._pods, name, *figures, *ratios))
        say("  " + "  ".join(self.rows[-1]))


def main() -> None:
    peer = os.environ.get("GATEKEEPER")
    with tempfile.TemporaryDirectory() as folder, bare_api_server(scratch := Path(folder)) as kubeconfig:
        kubectl(kubeconfig, "apply", "--server-side", "-f", ROOT / "crds")
        names = [f"bench-{number}" for number in range(workload.NAMESPACES)]
        apply(kubeconfig, [{"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": name}} for name in names])
        if peer:
            gatekeeper.prepare(kubeconfig)
        bench = Bench(kubeconfig, scratch)

        send(kubeconfig, "POST", map(workload.pod, range(DIFFERENT)))
        bench.baseline(f"{DIFFERENT:,} that all differ")
        for language in workload.ENGINES:
            bench.audit(language, peer=peer)
        send(kubeconfig, "DELETE", map(workload.pod, range(DIFFERENT)))

        store(kubeconfig, range(WORKLOADS), REPLICAS)
        bench.baseline(f"{WORKLOADS * REPLICAS:,} of {WORKLOADS:,} workloads")
        for language in workload.ENGINES:
            bench.audit(language, repeat=True)
        bench.audit("CEL", work="checks", repeat=True)

        store(kubeconfig, range(WORKLOADS, LARGE // REPLICAS), REPLICAS)
        bench.baseline(f"{LARGE:,} of {LARGE // REPLICAS:,} workloads")
        for language in workload.ENGINES:
            bench.audit(language)
        bench.audit("Rego", work="checks")
    print(table(bench.rows))
