"""The state machine of a Scan. One call advances it by at most one state, and can be repeated after a crash."""

import posixpath
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import partial

from watchclock.api.discovered_scans import REASONS, is_discovery_type
from watchclock.api.scans import SCAN_TYPE, Scan, ScanStatus, ScanType, State
from watchclock.kube.builtin import Job
from watchclock.scans import cascade_hook
from watchclock.scans.definitions import Definitions
from watchclock.scans.hook_steps import HookSteps
from watchclock.scans.jobs import factory as jobs
from watchclock.scans.jobs import image_scans, input_readings, job_status
from watchclock.scans.jobs.job_status import BlockedReason
from watchclock.scans.jobs.runner import Runner
from watchclock.scans.jobs.scanner_pod import UPLOADER
from watchclock.scans.jobs.validation import ScanError, check_scan
from watchclock.scans.limiter import ConcurrencyLimiter
from watchclock.scans.results import Results
from watchclock.storage.links import FINDINGS, RAW

STORE_CHECK_DELAY = 5.0
"""Seconds that a Job may take to store its file before the controller checks the store's health."""


@dataclass
class Steps:
    """The steps of one Scan, one for each state."""

    factory: jobs.JobFactory
    definitions: Definitions
    runner: Runner
    results: Results
    limiter: ConcurrencyLimiter

    @property
    def _scan(self) -> Scan:
        return self.factory.scan

    @property
    def _status(self) -> ScanStatus:
        return self.runner.status

    @property
    def hooks(self) -> HookSteps:
        return HookSteps(self.factory, self.definitions, self.runner)

    async def advance(self) -> None:
        """Runs the step for the Scan's current state, and writes the next state into the runner's status."""
        self._status.state = self._status.state or State.INIT
        if self._scan.spec.suspend:
            self.runner.blocked_reason = BlockedReason("Suspended", "spec.suspend is true")
            if not any(job.active for job in self.runner.jobs.values()):
                self.limiter.release(self._scan.key)
            return
        if self._status.state != State.INIT or self.runner.jobs:
            self.limiter.hold(self._scan)
        steps: dict[str, Callable[[], Awaitable[State]]] = {
            State.INIT: self._start_scanner,
            State.SCANNING: self._await_scanner,
            State.SCAN_COMPLETED: self._start_parser,
            State.PARSING: self._await_parser,
            State.PARSE_COMPLETED: self.hooks.choose,
            State.HOOK_PROCESSING: self.hooks.run,
        }
        if self._status.state not in steps:
            raise ScanError("Unsupported", f"status.state {self._status.state!r} is not a state that can be resumed")
        self._status.state = await steps[self._status.state]()

    async def _start_scanner(self) -> State:
        check_scan(self._scan.spec, self.factory.settings)
        if full := self.limiter.request(self._scan):
            self.runner.blocked_reason = full
            return State.INIT
        definition = await self.definitions.get(SCAN_TYPE, self._scan.spec.scan_type, ScanType)
        inputs = await input_readings.for_scanner(self.runner.client, self._scan, definition)
        planned = self.factory.scanner(definition, inputs)
        if not self.runner.jobs and (problem := await self.results.problem(self._scan.key[0], probe_only=True)):
            self.runner.blocked_reason = problem
            self.runner.requeue_after(STORE_CHECK_DELAY)
            return State.INIT
        await self.runner.start(planned)
        self._status.raw_result_type = definition.spec.extract_results.type
        self._status.raw_result_file = posixpath.basename(definition.spec.extract_results.location)
        return State.SCANNING

    async def _await_scanner(self) -> State:
        """Waits for the raw result. A deleted scanner is never run again, as its target would be scanned twice."""
        name, runner = jobs.scanner_job_name(self._scan.metadata), self.runner
        job = await runner.find(name)
        if (job is None or runner.has_succeeded(job)) and await self.results.has(self.factory.links, RAW):
            if job:
                await runner.close(job)
            return State.SCAN_COMPLETED
        if job is None:
            raise ScanError("JobDeleted", f"the Job {name} was deleted before it stored its result")
        scanned = [(pod, ended) for pod in runner.pods_of(job) if (ended := job_status.success(pod))]
        if job.succeeded or any(job_status.success(pod, UPLOADER) for pod, _ in scanned):
            missing = f"the scanner wrote no {self._status.raw_result_file}, so there is no result"
            raise ScanError("ResultMissing", missing)
        await self._follow_scanner(job)
        if scanned:  # the store knows of the upload a second before the kubelet knows of the uploader's exit
            waited = await self._check_store_if_overdue(scanned[0][1].finished_at)
            runner.requeue_after(min(max(waited / 10, 0.1), STORE_CHECK_DELAY))
        return State.SCANNING

    async def _follow_scanner(self, job: Job) -> None:
        """Follows a scanner. The exit code of one of discovery's scanners can give its failure a reason of its own."""
        spec = self._scan.spec
        try:
            await self.runner.follow(job, "ScannerFailed", repeatable=False, more=image_scans.accesses(spec))
        except ScanError as error:
            failure = self._status.failure
            if job.failure and failure and is_discovery_type(spec) and failure.exit_code in REASONS:
                raise ScanError(REASONS[failure.exit_code], failure.log or str(error)) from error
            raise

    async def _start_parser(self, name: str = "") -> State:
        definition = await self.definitions.parser(self._status.raw_result_type)
        scanner = self.runner.jobs.get(jobs.scanner_job_name(self._scan.metadata))
        inputs = await input_readings.for_parser(self.runner.client, self._scan, definition, scanner)
        planned = self.factory.parser(definition, name, inputs)
        if cascade_hook.may_join_parser(self.factory):
            planned = cascade_hook.added_to_parser(self.factory, planned, definition, await self.definitions.hooks())
        await self.runner.start(planned)
        return State.PARSING

    async def _await_parser(self) -> State:
        name, *spare = self.runner.attempts(partial(jobs.parser_job_name, self._scan.metadata))
        job = await self.runner.find(name)
        if job is None:
            if self._status.findings is not None and await self.results.has(self.factory.links, FINDINGS):
                return State.PARSE_COMPLETED
            if not spare:
                raise ScanError("JobDeleted", f"the parser's Job was deleted again and again, last {name}")
            return await self._start_parser(spare[0])
        if not self.runner.has_succeeded(job):
            return await self._follow_parser(job)
        if not await self.results.has(self.factory.links, FINDINGS):
            raise ScanError("ResultMissing", "the parser ended without storing findings")
        await self.runner.close(job)
        return State.PARSE_COMPLETED

    async def _follow_parser(self, job: Job) -> State:
        await self.runner.follow(job, "ParserFailed")
        waited = await self._check_store_if_overdue(job.metadata.creation_timestamp)
        self.runner.requeue_after(min(max(waited, STORE_CHECK_DELAY), 30))
        return State.PARSING

    async def _check_store_if_overdue(self, since: datetime | None) -> float:
        """Reports a problem of the store if a file is overdue. Returns the seconds since `since`."""
        waited = (datetime.now(UTC) - since).total_seconds() if since else STORE_CHECK_DELAY
        if waited >= STORE_CHECK_DELAY:
            self.runner.blocked_reason = self.runner.blocked_reason or await self.results.problem(self._scan.key[0])
        return waited
