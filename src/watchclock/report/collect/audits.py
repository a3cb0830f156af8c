"""Collects a period's audit runs and their policies, and the waivers that audits or admission saw."""

from collections.abc import AsyncIterator
from datetime import datetime, timedelta
from itertools import groupby
from sys import intern
from typing import cast

from watchclock.record.entries import AUDIT, Attachment, AuditDetails, AuditRun, Body, Entry
from watchclock.record.protocol import MAX_BUNDLE_FILES
from watchclock.record.reader import AttachmentError, Record
from watchclock.report.collect import admission
from watchclock.report.collect.controls.audits import AuditHistory, Run
from watchclock.report.collect.violations import ViolationHistory
from watchclock.report.collect.waivers import WaiverHistory
from watchclock.report.model import Audit, Cluster, Fault, Note, Policy, Problem
from watchclock.report.text import stamp

LONG_RUN = timedelta(hours=1)
_NO_GAPS: list[str] = []


class AuditCollector:
    """Lists the audit runs up to the end of the period, each with the file of its details."""

    def __init__(self, record: Record) -> None:
        self._record = record
        self._file: Attachment | None = None
        self.runs: list[tuple[Run, Attachment | None]] = []

    def take(self, entry: Entry[Body]) -> None:
        """Takes the record's next entry."""
        if isinstance(entry.body, AuditRun) and entry.time <= self._record.until:
            if entry.body.details != self._file:  # else the runs share one object
                self._file = entry.body.details
            self.runs.append((Run(entry.time, _audit(cast("Entry[AuditRun]", entry), self._record)), self._file))


async def add(cluster: Cluster, record: Record, collector: AuditCollector, history: AuditHistory) -> None:
    """Adds the audits, policies, violations, admission and waivers to a cluster's report.

    `history` gets every run, also from before the period.
    """
    ordered = sorted(collector.runs, key=lambda each: each[0].audit.at)
    async for series, details in _results(record, [each for each in ordered if each[0].time < record.since]):
        history.take(series, details if isinstance(details, AuditDetails) else None)
    runs = [each for each in ordered if each[0].time >= record.since]
    cluster.audits = [run.audit for run, _ in runs]
    policies: dict[tuple[str, str, str], Policy] = {}
    waivers, violations, last = WaiverHistory(), ViolationHistory(), None
    async for series, details in _results(record, runs):
        history.take(series, details if isinstance(details, AuditDetails) else None)
        if details is None:
            continue
        times, complete = [each.audit.at for each in series], series[0].audit.outcome == "Complete"
        if isinstance(details, AttachmentError):
            message = f"The policies and violations of the audit at {stamp(times[-1])} UTC were not checked: {details}"
            cluster.problems.append(Problem(kind=Fault.UNREADABLE, part=AUDIT, message=message))
            continue
        _count_policies(policies, details, times, complete=complete)
        violations.add(details, times[0], times[-1], complete=complete)
        waivers.note_listing(times[-1])
        for waiver in details.waivers:
            waivers.note_waiver(waiver, times[0], times[-1])
        last = times[-1]
    cluster.policies = sorted(policies.values(), key=lambda each: (each.name, each.kind, each.first_run))
    violations.finish(cluster)
    newest = max((each.at for each in cluster.audits if each.violations), default=None)
    if newest and (last is None or last < newest):
        message = f"The record has only a count of the violations that the audit at {stamp(newest)} UTC found."
        cluster.notes.append(Note(section="audits", message=message))
    admission.add(cluster, record, waivers)
    cluster.waivers = waivers.listed(record.since, record.until)


async def _results(
    record: Record, runs: list[tuple[Run, Attachment | None]]
) -> AsyncIterator[tuple[list[Run], AuditDetails | AttachmentError | None]]:
    """Yields each series of runs that had the same outcome and the same file, with that file's content."""
    series = [
        (file, [run for run, _ in same])
        for (file, _), same in groupby(runs, key=lambda each: (each[1], each[0].audit.outcome))
    ]
    for start in range(0, len(series), MAX_BUNDLE_FILES):
        some = series[start : start + MAX_BUNDLE_FILES]
        files = await record.files(file for file, _ in some if file)
        for file, audits in some:
            try:
                yield audits, await record.details(file, files) if file else None
            except AttachmentError as error:
                yield audits, error


def _audit(entry: Entry[AuditRun], record: Record) -> Audit:
    """Returns the report's form of an audit run.

    A run that was recorded after the anchor is dated after it too, unless it may have been under way at that time.
    """
    run, anchor = entry.body, record.anchored
    at, message = run.started_at or run.scheduled_at or entry.time, run.message
    if (
        anchor
        and entry.seq > anchor.seq
        and at <= anchor.time - (timedelta() if entry.seq in record.late else LONG_RUN)
    ):
        at, message = anchor.after, f"Recorded behind the anchor, as of {stamp(at)} UTC. {message}".strip()
    return Audit(
        at=at,
        finished_at=run.finished_at,
        trigger=intern(run.trigger),
        outcome=intern(run.outcome),
        objects=run.objects,
        violations=run.violations,
        waived=run.waived,
        gaps=run.gaps or _NO_GAPS,
        message=message,
        entry=entry.seq,
    )


def _count_policies(
    policies: dict[tuple[str, str, str], Policy], details: AuditDetails, times: list[datetime], *, complete: bool
) -> None:
    """Adds the result of the next runs to `policies`."""
    audited = {(each.kind, each.name) for each in details.policies}
    for key, known in policies.items():
        if key[:2] in audited:
            known.dropped_at = None
        elif complete:
            known.dropped_at = known.dropped_at or times[0]
    for each in details.policies:
        before = policies.get(key := (each.kind, each.name, each.sha256))
        policies[key] = Policy(
            kind=each.kind,
            name=each.name,
            hash=each.sha256,
            first_run=min(times[0], before.first_run) if before else times[0],
            last_run=times[-1],
            runs=len(times) + (before.runs if before else 0),
            outcome=each.outcome,
            violations=each.violations if each.violations or each.outcome == "Complete" else None,
            action=each.action,
        )
