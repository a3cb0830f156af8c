"""Measures what 10,000 finished Scans cost the scan controller, with the Jobs of the last hour and with all Jobs."""

import asyncio
import base64
import json
import re
import statistics
import sys
import tempfile
import time
from collections.abc import Awaitable, Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

import httpx2 as httpx
import msgspec

from scripts import charts, deploy
from scripts.cluster.apiserver import bare_api_server, reserved_port, running
from scripts.cluster.clients import helm, kubectl
from scripts.process import say
from tests.support import measure
from watchclock.api.scans import (
    CascadeReport,
    FindingCounts,
    Hook,
    HookStatus,
    ParseDefinition,
    Scan,
    ScanStatus,
    ScanType,
    State,
)
from watchclock.cli.text import table
from watchclock.core.model import Json
from watchclock.kube import config
from watchclock.kube.client import Client
from watchclock.kube.conditions import with_transition_times
from watchclock.kube.objects import JOB, POD, SCAN, Meta, Object, now, without_nulls
from watchclock.scans import cascade_hook
from watchclock.scans import status as summary
from watchclock.scans.jobs.factory import SETTLED_LABEL, JobFactory, PlannedJob
from watchclock.scans.settings import SETTINGS_KEY, Settings
from watchclock.storage.links import FINDINGS, RAW, Links, Verb

SCANS = 10_000
RECENT = 500
"""The Scans whose Jobs have not reached their TTL. That is an hour's worth, if all the Scans ran within a day."""
_READING: tuple[Verb, ...] = ("GET", "HEAD")
IDLE = 60
MIB = 1 << 20
_WRITES = re.compile(
    r'^apiserver_request_total\{.*resource="(\w+)".*verb="(?:POST|PUT|PATCH|APPLY|DELETE)".*\} (\S+)$', re.M
)


@dataclass(frozen=True)
class Run:
    ready_after: float
    peak_bytes: int
    writes: int


def writes_so_far(kubeconfig: Path) -> int:
    """Returns the API server's count of writes, but for a leader's Lease, and for reviews, which store nothing."""
    counts = _WRITES.findall(kubectl(kubeconfig, "get", "--raw=/metrics"))
    return sum(int(float(count)) for resource, count in counts if resource not in ("leases", "tokenreviews"))


def restart(kubeconfig: Path, folder: Path, idle: float) -> Run:
    with reserved_port() as port, httpx.Client(base_url=f"http://127.0.0.1:{port}", trust_env=False) as probe:

        def is_ready() -> bool:
            try:
                return probe.get("/readyz", timeout=60).is_success
            except httpx.TransportError:
                return False

        command = [sys.executable, "-m", f"{__name__}_subject", str(kubeconfig), str(folder / SETTINGS_KEY), str(port)]
        before, started = writes_so_far(kubeconfig), time.monotonic()
        with running({folder / "controller.log": command}) as processes:
            [process] = processes.values()
            starting = measure.until(process, is_ready)
            ready = time.monotonic()
            idling = measure.until(process, lambda: time.monotonic() > ready + idle)
        return Run(ready - started, max(starting.peak_bytes, idling.peak_bytes), writes_so_far(kubeconfig) - before)


@dataclass
class History:
    """Writes finished Scans, and the Jobs and pods that they leave."""

    client: Client
    settings: Settings
    key: bytes
    definitions: dict[str, Json]

    def _jobs(self, scan: Scan) -> list[PlannedJob]:
        factory = JobFactory(scan, self.settings, Links(self.settings.store_url, self.key, scan.metadata))
        parser = msgspec.convert(self.definitions["ParseDefinition"], ParseDefinition)
        hook = msgspec.convert(self.definitions["ScanCompletionHook"], Hook)
        planned = [
            factory.scanner(msgspec.convert(self.definitions["ScanType"], ScanType)),
            cascade_hook.added_to_parser(factory, factory.parser(parser), parser, [hook]),
        ]
        for each in planned:
            each.placement.node, each.manifest["metadata"]["labels"][SETTLED_LABEL] = "node1", "true"
        return planned

    async def add_scan(self, number: int) -> None:
        name = f"scan-{number:05}"
        spec = {"scanType": "nmap", "parameters": ["-Pn", f"{name}.example"], "cascades": {}}
        manifest = {"apiVersion": SCAN.api_version, "kind": SCAN.kind, "metadata": {"name": name}, "spec": spec}
        scan = await self.client.create(SCAN, deploy.NAMESPACE, manifest, Scan)
        links = Links(self.settings.store_url, self.key, scan.metadata)
        get, head = ([links.url(verb, file) for file in (FINDINGS, RAW)] for verb in _READING)
        status = ScanStatus(State.DONE, "", "nmap-xml", "nmap-results.xml", get[0], get[1], head[0], head[1], now())
        status.placement, status.observed_generation = [each.placement for each in self._jobs(scan)], 1
        ran = HookStatus("cascading-scans", "Completed", 0, "ReadOnly", status.placement[1].job)
        status.ordered_hook_statuses, status.cascade = [[ran]], CascadeReport(0, 0, [])
        status.findings = FindingCounts(3, {"informational": 3}, {"Host": 1, "Open Port": 2})
        status.conditions = with_transition_times(summary.conditions(scan.spec, status, None, None), [], now())
        await self.client.merge(f"{SCAN.path(*scan.key)}/status", {"status": msgspec.to_builtins(status)})

    async def add_jobs(self, number: int) -> None:
        scan = await self.client.get(SCAN, deploy.NAMESPACE, f"scan-{number:05}", Scan)
        assert scan is not None
        for each in self._jobs(scan):
            job = await self.client.create(JOB, deploy.NAMESPACE, each.manifest, Object)
            await add_succeeded_pod(self.client, job.metadata, each.manifest)


async def add_succeeded_pod(client: Client, job: Meta, manifest: Json) -> None:
    template = manifest["spec"]["template"]
    metadata = template["metadata"] | {"name": job.name, "ownerReferences": [JOB.controller_reference(job)]}
    await client.create(POD, job.namespace, {"metadata": metadata, "spec": template["spec"]}, Object)
    await client.merge(f"{POD.path(job.namespace, job.name)}/status", {"status": {"phase": "Succeeded"}})


async def fill(kubeconfig: Path, settings: Settings, scans: range, with_jobs: range) -> float:
    """Creates these Scans and the Jobs of those, and returns the seconds that a bare list of all Scans takes."""

    def stored(*what: str) -> Json:
        content: Json = json.loads(kubectl(kubeconfig, "get", *what, "-n", deploy.NAMESPACE, "-o=json"))
        return content

    async def work(add: Callable[[int], Awaitable[None]], numbers: Iterator[int]) -> None:
        for number in numbers:
            await add(number)

    key = base64.b64decode(stored("secret", settings.key_secret)["data"]["key"])
    named = {"ScanType": "nmap", "ParseDefinition": "nmap-xml", "ScanCompletionHook": "cascading-scans"}
    definitions = {kind: without_nulls(stored(kind, name)) for kind, name in named.items()}
    async with Client(config.load(kubeconfig)) as client:
        history = History(client, settings, key, definitions)
        for add, numbers in (history.add_scan, iter(scans)), (history.add_jobs, iter(with_jobs)):
            await asyncio.gather(*(work(add, numbers) for _ in range(8)))
        times = []
        for _ in range(3):
            started = time.monotonic()
            async for _page in client.pages(SCAN.path(), {}):
                pass
            times.append(time.monotonic() - started)
        return statistics.median(times)


def main() -> None:
    charts.package()
    with tempfile.TemporaryDirectory() as directory, bare_api_server(folder := Path(directory)) as kubeconfig:
        deploy.install_crds(kubeconfig)
        helm(kubeconfig, "install", deploy.RELEASE, charts.archive("watchclock"), "-n", deploy.NAMESPACE)
        config_map = kubectl(kubeconfig, "get", "configmap", "watchclock-scans", "-n", deploy.NAMESPACE, "-o=json")
        (folder / SETTINGS_KEY).write_text(text := json.loads(config_map)["data"][SETTINGS_KEY])
        empty = restart(kubeconfig, folder, 5)
        settings = msgspec.json.decode(text, type=Settings)
        say(f"Storing {SCANS:,} finished Scans, and the Jobs and pods of {RECENT}")
        listed = asyncio.run(fill(kubeconfig, settings, range(SCANS), range(RECENT)))
        usual = restart(kubeconfig, folder, IDLE)
        say("Storing the Jobs and pods of all the others")
        listed_again = asyncio.run(fill(kubeconfig, settings, range(0), range(RECENT, SCANS)))
        all_kept = restart(kubeconfig, folder, 5)

    def ready(figure: str, run: Run, bare: float) -> tuple[str, ...]:
        return figure, f"{run.ready_after:.1f} s", f"{bare:.1f} s for a bare list", f"{run.ready_after / bare:.2f}"

    peak = max(usual.peak_bytes, all_kept.peak_bytes)
    memory = [f"{peak / MIB:.0f} MiB", f"{empty.peak_bytes / MIB:.0f} MiB with none"]
    rows = [
        (f"WITH {SCANS:,} FINISHED SCANS", "MEASURED", "BASELINE", "RATIO"),
        ready("start to ready", usual, listed),
        ready("the same with every Job kept", all_kept, listed_again),
        ("peak memory", *memory, f"{peak / empty.peak_bytes:.2f}"),
        (f"writes from the start to {IDLE} s after", str(usual.writes), f"{empty.writes} at the first start", "-"),
    ]
    print(table(rows))
