"""Removes what a Scan no longer needs: pods that a sidecar keeps alive, then its Jobs, and finally the Scan itself."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import UTC, datetime

from watchclock.api.scans import Scan, State
from watchclock.core.model import Json
from watchclock.kube.builtin import Job
from watchclock.kube.client import Client
from watchclock.kube.objects import JOB, POD, SCAN
from watchclock.scans.caches import Caches
from watchclock.scans.jobs import job_status
from watchclock.scans.jobs.factory import SETTLED_LABEL, TTL_ANNOTATION

SIDECAR_GRACE = 15
"""Seconds that sidecars get to end by themselves."""
BUSY_RETRY = 5.0
_UPSTREAM_FINALIZERS = ("s3.storage.securecodebox.io", "s3.storage.securecodebox.io/scan-files")


@dataclass(frozen=True)
class Cleanup:
    """The clean-up steps of a Scan. A method that returns a number must be called again after that many seconds."""

    client: Client
    caches: Caches
    keep_jobs_seconds: int

    async def end_sidecars(self, scan: Scan) -> float | None:
        """Ends the pods that only a sidecar keeps running.

        After a failure only the pod is deleted, so that its Job counts the failure and may try again.
        """
        delays, pods = [], self.caches.live_pods_of(scan)
        for job in self.caches.jobs_of(scan).values():
            for pod in job_status.pods_of(job, pods):
                if (since := job_status.lingers_since(pod)) is None:
                    continue
                if (left := _seconds_until(since, SIDECAR_GRACE)) > 0:
                    delays.append(left)
                elif job.succeeded or scan.status.finished:
                    await self.client.delete(JOB, job.metadata)
                elif job_status.has_failed(pod) and not scan.spec.suspend:
                    await self.client.delete(POD, pod.metadata)
        return min(delays, default=None)

    async def settle(self, scan: Scan, jobs: Iterable[Job]) -> None:
        """Starts the TTLs of a finished Scan's Jobs, and labels the Jobs so that they leave the cache.

        A Job without a TTL gets the release's, unless the Scan failed. Its logs are then worth keeping.
        """
        pods = self.caches.live_pods_of(scan)
        default_ttl = str(self.keep_jobs_seconds) if scan.status.state == State.DONE else ""
        for job in jobs:
            if not any(pod.is_running and not job_status.is_lost(pod) for pod in job_status.pods_of(job, pods)):
                patch: Json = {"metadata": {"labels": {SETTLED_LABEL: "true"}}}
                ttl = job.metadata.annotations.get(TTL_ANNOTATION, default_ttl)
                if ttl.isdecimal() and job.spec.ttl_seconds_after_finished is None:
                    patch["spec"] = {"ttlSecondsAfterFinished": int(ttl)}
                await self.client.merge(JOB.path(*job.key), patch)

    async def expire(self, scan: Scan) -> float | None:
        """Deletes a finished Scan once its TTL has passed and nothing that it started is still running."""
        if scan.spec.ttl_seconds_after_finished is None or scan.status.finished_at is None:
            return None
        if (left := _seconds_until(scan.status.finished_at, scan.spec.ttl_seconds_after_finished)) > 0:
            return left
        if self.caches.is_busy(scan):
            return BUSY_RETRY
        await self.client.delete(SCAN, scan.metadata)
        return None

    async def remove_upstream_finalizers(self, scan: Scan) -> None:
        """Removes secureCodeBox's finalizers. Without its operator, they would block the Scan's deletion for ever."""
        others = [each for each in scan.metadata.finalizers if each not in _UPSTREAM_FINALIZERS]
        if len(others) < len(scan.metadata.finalizers):
            metadata = {"resourceVersion": scan.metadata.resource_version, "finalizers": others}
            await self.client.merge(SCAN.path(*scan.key), {"metadata": metadata})


def _seconds_until(start: datetime, seconds: float) -> float:
    return seconds - (datetime.now(UTC) - start).total_seconds()
