"""Measures the time of one Scan and of fifty, and the sizes of the Helm releases, on a cluster of its own.

The baselines are bare Jobs, and secureCodeBox if SECURECODEBOX names a folder with its charts and images.
"""

import asyncio
import base64
import json
import os
import statistics
import time
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Generic, TypeVar

from scripts import deploy, images
from scripts.bench import securecodebox
from scripts.cluster.clients import kubectl
from scripts.paths import ROOT
from scripts.process import ScriptError, say
from watchclock.api.scans import SCAN_TYPE, Scan, State
from watchclock.cli.text import table
from watchclock.core.model import Json
from watchclock.kube import config
from watchclock.kube.builtin import Job
from watchclock.kube.client import Client
from watchclock.kube.conditions import find
from watchclock.kube.informer import Informer
from watchclock.kube.objects import JOB, POD, SCAN, Object, Resource

T = TypeVar("T", bound=Object)
ROUNDS = 5
CROWD, CROWD_ROUNDS = 50, 2
HELM_LIMIT = 1 << 20
RESULT = "/home/securecodebox/result.xml"
ONE_HOST = '<nmaprun><host><status state="up"/><address addr="127.0.0.1" addrtype="ipv4"/></host></nmaprun>'
SCAN_SPEC = {"scanType": "trivial", "parameters": ["unused"], "cascades": {}}
"""It has a parameter because secureCodeBox's operator never starts a Scan that has none."""


def job_running(*command: str) -> Json:
    context = {
        "runAsNonRoot": True,
        "allowPrivilegeEscalation": False,
        "capabilities": {"drop": ["ALL"]},
        "seccompProfile": {"type": "RuntimeDefault"},
    }
    container = {"name": "a", "image": images.reference("watchclock"), "command": command, "securityContext": context}
    return {"template": {"spec": {"restartPolicy": "Never", "containers": [container]}}}


def is_done(ran_hook: Callable[[Scan], bool], scan: Scan) -> bool:
    """Returns whether the Scan has ended. It is an error if it ends without its one finding, or without the hook."""
    name, status = scan.metadata.name, scan.status
    if status.state == State.ERRORED:
        raise ScriptError(f"the Scan {name} failed: {status.error_description}")
    if status.state == State.DONE and not (status.findings and status.findings.count == 1):
        raise ScriptError(f"the Scan {name} is Done, but not with one finding: {status.findings}")
    if status.state == State.DONE and not ran_hook(scan):
        raise ScriptError(f"the Scan {name} is Done, but the cascade hook has not run")
    return status.state == State.DONE


def is_complete(job: Job) -> bool:
    return find(job.status.conditions, "Complete") is not None


class Timer(Generic[T]):
    """A timer for Scans and their baseline alike: from the first request until a watch shows the last one end."""

    def __init__(
        self, client: Client, namespace: str, resource: Resource, model: type[T], spec: Json, ended: Callable[[T], bool]
    ) -> None:
        self._client, self._namespace, self._resource = client, namespace, resource
        self._ended, self._changed = ended, asyncio.Event()
        self._manifest = {"apiVersion": resource.api_version, "kind": resource.kind, "spec": spec}
        self._manifest["metadata"] = {"generateName": "bench-"}
        self._cache = Informer(client, resource, model, lambda _: self._changed.set(), namespace=namespace)

    @asynccontextmanager
    async def watching(self) -> AsyncIterator[None]:
        watch = asyncio.create_task(self._cache.run())
        try:
            await self._cache.synced.wait()
            yield
        finally:
            watch.cancel()
            await asyncio.wait([watch])

    async def at_once(self, count: int) -> float:
        started = time.monotonic()
        made = [
            await self._client.create(self._resource, self._namespace, self._manifest, Object) for _ in range(count)
        ]
        async with asyncio.timeout(900):
            for each in made:
                while not ((current := self._cache.get(each.key)) and self._ended(current)):
                    self._changed.clear()
                    await self._changed.wait()
        return time.monotonic() - started


@dataclass
class Times:
    """The seconds that each round took."""

    single: list[float] = field(default_factory=list)
    crowd: list[float] = field(default_factory=list)


async def clear(client: Client, namespace: str) -> None:
    """Waits until the last pods are gone, so that no round is slowed by the round before."""
    for resource, params in (SCAN, {}), (JOB, {}), (POD, {"labelSelector": "job-name"}):
        await client.request("DELETE", resource.path(namespace), {"propagationPolicy": "Background"}, params=params)
        while await client.items(resource, namespace, Object, params):  # noqa: ASYNC110
            await asyncio.sleep(1)
    await asyncio.sleep(3)  # the kubelets remove the containers after the pods


async def scan_timer(client: Client, namespace: str, ran_hook: Callable[[Scan], bool]) -> Timer[Scan]:
    """Installs the trivial scanner, and returns a timer for its Scans."""
    template = {"spec": job_running("sh", "-c", f"echo '{ONE_HOST}' >{RESULT}")}
    spec = {"extractResults": {"type": "nmap-xml", "location": RESULT}, "jobTemplate": template}
    await client.apply(SCAN_TYPE, namespace, "trivial", {"spec": spec})
    return Timer(client, namespace, SCAN, Scan, SCAN_SPEC, partial(is_done, ran_hook))


async def time_watchclock(kubeconfig: Path) -> tuple[Times, Times]:
    """Returns the times of Scans, and those of three bare Jobs for each Scan."""
    ours, bare, namespace = Times(), Times(), deploy.NAMESPACE
    async with Client(config.load(kubeconfig)) as client:
        scans = await scan_timer(client, namespace, lambda scan: scan.status.cascade is not None)
        jobs = Timer(client, namespace, JOB, Job, job_running("true"), is_complete)
        async with scans.watching(), jobs.watching():
            say(f"Timing {ROUNDS} Scans and {ROUNDS} runs of three bare Jobs, in turn")
            for _ in range(ROUNDS):
                ours.single.append(await scans.at_once(1))
                await clear(client, namespace)
                bare.single.append(sum([await jobs.at_once(1) for _ in range(3)]))
                await clear(client, namespace)
            say(f"Timing {CROWD} Scans at once and {CROWD * 3} bare Jobs, {CROWD_ROUNDS} times")
            for _ in range(CROWD_ROUNDS):
                ours.crowd.append(await scans.at_once(CROWD))
                await clear(client, namespace)
                bare.crowd.append(await jobs.at_once(CROWD * 3))
                await clear(client, namespace)
    return ours, bare


async def time_securecodebox(kubeconfig: Path) -> Times:
    times, namespace = Times(), securecodebox.NAMESPACE
    async with Client(config.load(kubeconfig)) as client:
        scans = await scan_timer(client, namespace, securecodebox.ran_hook)
        async with scans.watching():
            say(f"Timing {ROUNDS} Scans on secureCodeBox, and then {CROWD} at once")
            for _ in range(ROUNDS):
                times.single.append(await scans.at_once(1))
                await clear(client, namespace)
            times.crowd.append(await scans.at_once(CROWD))
            await clear(client, namespace)
    return times


def row(figure: str, ours: list[float], theirs: list[float], baseline: str) -> tuple[str, ...]:
    rounds = (", ".join(f"{seconds:.1f}" for seconds in times) for times in (ours, theirs))
    say("{}: {} s, to {} s for {}".format(figure, *rounds, baseline))
    measured, other = statistics.median(ours), statistics.median(theirs)
    return figure, f"{measured:.1f} s", f"{other:.1f} s for {baseline}", f"{measured / other:.2f}"


def main() -> None:
    peer, theirs = os.environ.get("SECURECODEBOX"), None
    if peer:
        securecodebox.check(Path(peer))
    cluster = deploy.cluster_with_images(ROOT / ".cluster-bench")
    try:
        kubeconfig = cluster.kubeconfig
        if peer:  # first and alone, since both operators would start every Scan
            with securecodebox.installed(cluster, Path(peer)):
                theirs = asyncio.run(time_securecodebox(kubeconfig))
        deploy.install_crds(kubeconfig)
        deploy.install(kubeconfig)
        ours, bare = asyncio.run(time_watchclock(kubeconfig))
        releases = kubectl(kubeconfig, "get", "secrets", "-n", deploy.NAMESPACE, "-l=owner=helm", "-o=json")
    finally:
        cluster.down()

    single, crowd = partial(row, "one Scan, to Done", ours.single), partial(row, f"{CROWD} at once", ours.crowd)
    rows: list[tuple[str, ...]] = [("FIGURE", "MEASURED", "BASELINE", "RATIO")]
    rows += [single(bare.single, "three bare Jobs"), crowd(bare.crowd, f"{CROWD * 3} bare Jobs")]
    if theirs:
        rows += [single(theirs.single, "secureCodeBox"), crowd(theirs.crowd, "secureCodeBox")]
    for secret in json.loads(releases)["items"]:
        size, name = len(base64.b64decode(secret["data"]["release"])), secret["metadata"]["labels"]["name"]
        rows.append((f"the release {name}", f"{size // 1024} KiB", "Helm's limit of 1 MiB", f"{size / HELM_LIMIT:.2f}"))
    print(table(rows))
