"""Moves a Scan one step further, and reports what happened in its status, in Events and in metrics."""

import copy
import logging
from dataclasses import dataclass
from functools import partial

from watchclock.api.discovered_scans import DISCOVERED_LABEL, is_routine
from watchclock.api.scans import Scan, ScanStatus, State
from watchclock.api.store_endpoint import plain_url
from watchclock.core.text import clip
from watchclock.kube import events
from watchclock.kube.client import Client
from watchclock.kube.conditions import find, with_transition_times
from watchclock.kube.objects import SCAN, Key, now
from watchclock.runtime.heartbeat import LabelHeartbeats
from watchclock.runtime.status import CachedStatusWriter, changes
from watchclock.scans import status as summary
from watchclock.scans.blocked import BlockedTracker
from watchclock.scans.boundary import Boundary
from watchclock.scans.caches import Caches
from watchclock.scans.cleanup import Cleanup
from watchclock.scans.definitions import Definitions
from watchclock.scans.jobs import job_status
from watchclock.scans.jobs.factory import JobFactory
from watchclock.scans.jobs.job_status import BlockedError, BlockedReason
from watchclock.scans.jobs.runner import OutdatedError, Runner
from watchclock.scans.jobs.service_accounts import ServiceAccounts
from watchclock.scans.jobs.signatures import Signatures
from watchclock.scans.jobs.validation import ScanError
from watchclock.scans.limiter import QUEUED, ConcurrencyLimiter
from watchclock.scans.metrics import FINISHED
from watchclock.scans.recording import ScanRecorder
from watchclock.scans.results import Results
from watchclock.scans.settings import Settings
from watchclock.scans.steps import Steps
from watchclock.storage.keyring import Keyring
from watchclock.storage.links import FINDINGS, RAW, Links

ABANDONED = "Abandoned"
log = logging.getLogger(__name__)


@dataclass
class Reconciler:
    """Reconciles Scans for one term of the leader."""

    client: Client
    settings: Settings
    keyring: Keyring
    heartbeats: LabelHeartbeats
    caches: Caches
    results: Results
    limiter: ConcurrencyLimiter
    blocked_tracker: BlockedTracker
    boundary: Boundary
    recorder: ScanRecorder

    def __post_init__(self) -> None:
        self._writer = CachedStatusWriter(self.client, SCAN)
        self._accounts = ServiceAccounts(self.client)
        self._signatures = Signatures(self.client, self.caches.is_active, lambda: self.results.store.ca)
        self._warnings = events.Warnings(self.client)
        self._cleanup = Cleanup(self.client, self.caches, self.settings.keep_jobs_seconds)

    async def reconcile(self, key: Key) -> float | None:
        """Reconciles one Scan. Returns the seconds after which to look at it again, or None."""
        scan = self.caches.scans.get(key)
        if self._writer.is_superseded(key, scan):
            return None
        if scan and not scan.status.finished and not scan.metadata.deletion_timestamp:
            return await self._advance(scan)
        self.limiter.release(key)
        self.blocked_tracker.note(key, None)
        deleted = scan is None or bool(scan.metadata.deletion_timestamp and not scan.status.finished)
        if scan is None or deleted or not self.caches.jobs_of(scan):
            self.recorder.forget(key, deleted=deleted)
            self.boundary.forget(key)
        if scan and scan.metadata.deletion_timestamp:
            await self._cleanup.remove_upstream_finalizers(scan)
        elif scan:
            return _soonest(await self._reconcile_finished(scan), await self._cleanup.expire(scan))
        return None

    async def _reconcile_finished(self, cached: Scan) -> float | None:
        """Reconciles a finished Scan.

        The cache keeps only a summary of it, so the full Scan is read if there may be work.
        """
        status, key = cached.status, cached.key
        rewritten = key in self.caches.rewritten
        self.caches.rewritten.discard(key)
        if self._is_foreign(cached) or not (
            rewritten
            or self.caches.jobs_of(cached)
            or status.active
            or status.observed_generation != cached.metadata.generation
            or status.finding_download_link not in ("", self._links(cached).url("GET", FINDINGS))
        ):
            return None
        try:
            scan = await self.client.get(SCAN, *key, Scan)
            is_current = scan and scan.metadata.resource_version == cached.metadata.resource_version
            return await self._advance(scan) if scan and is_current else None
        except BaseException:
            self.caches.rewritten.add(key)
            raise

    async def _advance(self, scan: Scan) -> float | None:
        """Runs the Scan's next step and writes its status."""
        status, links, cached = copy.deepcopy(scan.status), self._links(scan), self.caches.jobs_of(scan)
        pods, stale = self.caches.pods_of(scan), self.heartbeats.stale()
        runner = Runner(
            self.client, self._accounts, self._signatures, self._warnings, links, status, stale, dict(cached), pods
        )
        factory = JobFactory(scan, self.settings, links)
        steps = Steps(factory, Definitions(self.client, scan), runner, self.results, self.limiter)
        foreign, blocked, error_reason, hook_failures = self._is_foreign(scan), None, None, []
        try:
            if status.finished:
                await self.boundary.enforce(runner)
                hook_failures = await _follow_up(steps)
            elif foreign:
                cause = "secureCodeBox's operator started this Scan, and its files are in that operator's bucket"
                raise ScanError(ABANDONED, f"{cause}; `watchclock scan --rerun {scan.metadata.name}` repeats it")
            else:
                await self._step(steps)
        except OutdatedError:
            return None
        except BlockedError as error:
            blocked = error
        except ScanError as error:
            status.state, status.error_description, error_reason = State.ERRORED, clip(str(error)), error.reason
            if not (foreign or is_routine(scan.spec, error.reason)):
                await steps.hooks.choose_for_failure()

        blocked_reason = blocked.blocked_reason if blocked else runner.blocked_reason
        blocked_reason = self.blocked_tracker.note(scan.key, blocked_reason, steady=blocked is not None)
        if status.finished:
            self.blocked_tracker.note(scan.key, None)
        if not scan.status.finished:
            status.finished_at = None  # whatever a hook has written there
            runner.requeue_in = _soonest(runner.requeue_in, self.limiter.note(scan.key, blocked_reason))
        _fill_derived_fields(scan, runner, None if foreign else links, blocked_reason, error_reason)
        self.recorder.note_progress(scan, runner)
        if (patch := changes(scan.status, status)) and await self._writer.write(scan, patch):
            if status.finished and not scan.status.finished:
                await self.recorder.note_end(scan, runner)
            await self._announce(scan, status, blocked_reason, hook_failures)
        elif status.state == scan.status.state:  # nothing is cleaned up before the outcome is stored
            runner.requeue_in = _soonest(runner.requeue_in, await self._cleanup.end_sidecars(scan))
            may_be_unrecorded = status.state == State.ERRORED or (status.finished and cached)
            recorded = may_be_unrecorded and await self.recorder.note_end(scan, runner)
            if recorded and not scan.status.active:
                await self._cleanup.settle(scan, cached.values())
        if blocked:
            raise blocked
        return runner.requeue_in

    async def _step(self, steps: Steps) -> None:
        """Runs the next step, unless the Scan has left the boundary.

        The boundary is checked again afterwards, because a step may find pods that the caches lack.
        """
        if not await self.boundary.enforce(steps.runner):
            await steps.advance()
        if failure := await self.boundary.enforce(steps.runner):
            raise failure

    def _links(self, scan: Scan) -> Links:
        return Links(self.settings.store_url, self.keyring.key, scan.metadata)

    def _is_foreign(self, scan: Scan) -> bool:
        """Returns whether another operator ran this Scan. Its results are then elsewhere, and its links must stay."""
        link, ready = scan.status.finding_download_link, find(scan.status.conditions, "Ready")
        ours = self.settings.store_url
        elsewhere = bool(link) and not link.startswith((f"{ours}/", f"{plain_url(ours)}/"))
        return elsewhere and (ready is None or ready.reason == ABANDONED)

    async def _announce(
        self, scan: Scan, status: ScanStatus, blocked_reason: BlockedReason | None, failures: list[str]
    ) -> None:
        """Logs a change of status, counts it, and creates its Events."""
        record = partial(events.record, self.client, SCAN, scan.metadata)
        if status.state != scan.status.state:
            log.info("the Scan is now %s", status.state, extra={"object": "/".join(scan.key)})
        if status.finished and not scan.status.finished:
            ready, failed = status.conditions[0], status.state == State.ERRORED
            if not (failed and DISCOVERED_LABEL in scan.metadata.labels):  # coverage has its own alert
                FINISHED.labels(status.state).inc()
            warning = failed and not is_routine(scan.spec, ready.reason)
            await record(ready.reason if failed else "Done", ready.message, warning=warning)
        elif blocked_reason and status.conditions != scan.status.conditions:
            await record(
                blocked_reason.reason,
                blocked_reason.message,
                warning=blocked_reason.reason not in ("Suspended", QUEUED),
            )
        for cause in failures:
            await record("FailureHookFailed", cause, warning=True)
        cascaded = find(status.conditions, "Cascaded")
        if cascaded and cascaded.status == "False" and cascaded not in scan.status.conditions:
            await record(cascaded.reason, cascaded.message, warning=True)


async def _follow_up(steps: Steps) -> list[str]:
    """Completes a finished Scan's failure details and runs its failure hooks. Returns why any of those hooks failed.

    A container that was stopped at its Job's deadline exits only after the Scan has ended.
    """
    runner, status = steps.runner, steps.runner.status
    if not runner.jobs and status.placement:
        await runner.refresh_jobs()
    hook_jobs = {hook.job_name for hook in status.failure_hooks}
    for name, job in runner.jobs.items():
        if status.state == State.ERRORED and job.failure and not job.succeeded and name not in hook_jobs:
            status.failure = status.failure or job_status.last_failure(job, runner.pods)
    return await steps.hooks.run_for_failure()


def _fill_derived_fields(
    scan: Scan, runner: Runner, links: Links | None, blocked_reason: BlockedReason | None, reason: str | None
) -> None:
    """Fills in the status fields that follow from the state.

    They are recomputed each time, as hooks may overwrite them.
    """
    status = runner.status
    status.observed_generation = scan.metadata.generation
    if links and status.raw_result_type:
        status.finding_download_link, status.finding_head_link = links.url("GET", FINDINGS), links.url("HEAD", FINDINGS)
        status.raw_result_download_link, status.raw_result_head_link = links.url("GET", RAW), links.url("HEAD", RAW)
    if status.finished:
        status.finished_at = status.finished_at or now()
        if status.findings and not status.findings.ratings_agree:
            status.findings.ratings = {}
    status.placement = summary.placements(status.placement, list(runner.jobs.values()), runner.pods)
    status.conditions = with_transition_times(
        summary.conditions(scan.spec, status, blocked_reason, reason), status.conditions, now()
    )


def _soonest(*delays: float | None) -> float | None:
    return min((each for each in delays if each is not None), default=None)
