"""Collects which Scans ran, on which nodes, and the state of those nodes at the time."""

import copy
from dataclasses import dataclass, field
from datetime import datetime
from sys import intern
from typing import NamedTuple, cast

from msgspec.structs import replace

from watchclock.api.discovered_scans import REGISTRY_REFUSED, SBOM_MISSING, image_scan
from watchclock.api.node_labels import PREFIX
from watchclock.api.scans import Scan as ScanObject
from watchclock.core.model import Json
from watchclock.kube.objects import Meta
from watchclock.kube.selectors import requirement_text
from watchclock.record import entries
from watchclock.record.entries import SCANS, Body, Entry, JobPlaced, ScanEnded, ScanJob, ScanName, ScanStarted
from watchclock.record.reader import Record
from watchclock.report.collect import nodes
from watchclock.report.model import Check, Job, Rewrite, Scan, by_rating, rated
from watchclock.report.model.scans import NEEDS_CREDENTIALS, NEEDS_PULL
from watchclock.report.packed_jobs import Packer
from watchclock.report.spans import touching
from watchclock.triage.scope import scope_of

_STEPS = {"scanner": 0, "parser": 1, "hook": 2}
_YES, _NO, _UNKNOWN = Check.YES, Check.NO, Check.NOT_CHECKED
_NO_END = "It was still running at the end of the period, or was deleted before it ended."
_NO_REWRITES: list[Rewrite] = []


@dataclass(slots=True)
class _Run:
    """The entries of one Scan so far."""

    name: ScanName
    begun: Entry[ScanStarted] | None = None
    pods: list[Entry[JobPlaced]] = field(default_factory=list)
    ended: Entry[ScanEnded] | None = None
    scan: Scan | None = None
    in_period: bool = False


class _Boundary(NamedTuple):
    recorded: list[Json]
    texts: list[str]
    own: set[str]
    """The requirements other than those on Watchclock's node labels."""
    keys: list[str]


class ScanCollector:
    """Lists the Scans that ended in the period, and those that started or got a Job in it and had not ended.

    It holds a Scan's entries only until the Scan ends.
    """

    def __init__(self, record: Record) -> None:
        self._record = record
        self._runs: dict[str, _Run] = {}
        self._scans: list[Scan] = []
        self.earlier: list[Scan] = []
        """The Scans that ended before the period."""
        self.nodes: set[str] = set()
        """The nodes that got a pod in the period."""
        longer = copy.copy(record)  # a Scan may have begun before the period
        longer.since = min(record.since, record.first_start, record.earliest)
        self._builder = _ScanBuilder(longer)

    def take(self, entry: Entry[Body]) -> Scan | None:
        """Takes the record's next entry. Returns the Scan that it ends, if that is in the period."""
        body, record = entry.body, self._record
        if not isinstance(body, (JobPlaced, ScanStarted, ScanEnded)) or entry.time > record.until:
            return None
        uid, in_period = body.scan.uid, entry.time >= record.since
        if (run := self._runs.get(uid)) is None:
            run = self._runs[uid] = _Run(body.scan)
        run.in_period |= in_period
        if isinstance(body, JobPlaced):
            # A placement that was recorded after the anchor keeps its time, so the pod is checked for all of its run.
            late = record.late.get(entry.seq)
            run.pods.append(cast("Entry[JobPlaced]", replace(entry, time=late.time) if late else entry))
            if in_period:
                self.nodes.add(body.node)
        elif isinstance(body, ScanStarted):
            run.begun = cast("Entry[ScanStarted]", entry)
        else:
            run.ended = cast("Entry[ScanEnded]", entry)
            if uid not in record.continued:
                del self._runs[uid]
            if in_period:
                run.scan = self._builder.scan(run)
                self._scans.append(run.scan)
                return run.scan
            self.earlier.append(self._builder.scan(run))
        return None

    def finish(self) -> list[Scan]:
        """Returns the Scans, oldest first."""
        for run in self._runs.values():
            if run.scan:  # it had entries after its end
                whole = self._builder.scan(run)
                for name in _FROM_OTHER_ENTRIES:
                    setattr(run.scan, name, getattr(whole, name))
            elif run.in_period and not run.ended:
                self._scans.append(self._builder.scan(run))
        return sorted(self._scans, key=lambda scan: scan.started_at)


_FROM_OTHER_ENTRIES = ("type", "parameters", "parent", "started_at", "jobs", "inside_boundary", "attested", "in_sync")


class _ScanBuilder:
    """Checks each pod of a Scan against the boundary, and against its node's clock and attestation.

    Equal values are shared among the Scans, since a year has a great many of them.
    """

    def __init__(self, record: Record) -> None:
        self._until = record.until
        self._clocks, self._trust = nodes.clocks(record), nodes.trust(record)
        self._holes = nodes.unchecked_spans(record, SCANS)
        self._last_boundary, self._packer = _Boundary([], [], set(), []), Packer()
        self._parameters: dict[tuple[str, ...], list[str]] = {}
        self._labels: dict[tuple[tuple[str, str], ...], dict[str, str]] = {}
        self._counts: dict[tuple[bool, tuple[tuple[str, int], ...]], dict[str, int]] = {}

    def scan(self, run: _Run) -> Scan:
        ended = run.ended.body if run.ended else ScanEnded(run.name, "", "Unfinished", message=_NO_END)
        finished = run.ended.time if run.ended else None
        end, pods = finished or self._until, sorted(run.pods, key=lambda each: each.time)
        start = ended.started_at or (run.begun.time if run.begun else pods[0].time if pods else end)
        given = run.begun.body if run.begun else ended  # the owner can edit a Scan after its start
        # 0.2.0 took a pod's boundary from an annotation of its Job, and only the Scan's end has the real one.
        real = self._boundary(ended.boundary).own if finished else None
        ends = {job.name: job.finished_at for job in ended.jobs}
        jobs = []
        for pod in pods:
            boundary = self._boundary(pod.body.boundary)
            job = self._job(pod, boundary, ends.get(pod.body.job) or _next_step(pod, pods) or finished)
            if job.inside_boundary is _YES and not (boundary.own == real if finished else run.begun):
                job.inside_boundary = _UNKNOWN
            jobs.append(job)
        placed = {job.name for job in jobs}
        jobs += [_unplaced(job) for job in ended.jobs if job.unseen or job.name not in placed]
        stopped = [_NO] if ended.reason == "OutsideBoundary" else []
        # In a gap, the entry of a further pod may have been lost.
        unseen = [_UNKNOWN] if touching(self._holes, min(start, pods[0].time) if pods else start, end) else []
        return Scan(
            namespace=intern(ended.scan.namespace),
            name=ended.scan.name,
            uid=ended.scan.uid,
            type=intern(given.scan_type),
            parameters=self._parameters.setdefault(tuple(given.parameters), given.parameters),
            state=_state(ended),
            message=ended.message,
            started_at=start,
            finished_at=finished,
            parent=given.parent,
            severities=self._named(ended.severities, ratings=False),
            inside_boundary=Check.every(unseen + stopped + [job.inside_boundary for job in jobs]),
            attested=Check.every(unseen + [job.attested for job in jobs]),
            in_sync=Check.every(unseen + [job.in_sync for job in jobs]),
            jobs=self._packer.pack(jobs),
            ratings=self._named(ended.severities if ended.ratings is None else ended.ratings, ratings=True),
            rewrites=[_rewrite(each) for each in ended.rewrites if each.changes or each.problem] or _NO_REWRITES,
            discovered=bool(ended.scope and ended.scope.discovered),
            entry=run.ended.seq if run.ended else None,
        )

    def _named(self, counts: dict[str, int] | None, *, ratings: bool) -> dict[str, int] | None:
        """Returns counts by rating or by severity under a report's names."""
        if counts is None:
            return None
        if (key := (ratings, tuple(counts.items()))) not in self._counts:
            self._counts[key] = by_rating(counts) if ratings else {rated(name): n for name, n in counts.items()}
        return self._counts[key]

    def _boundary(self, recorded: list[Json]) -> _Boundary:
        if recorded != self._last_boundary.recorded:
            own = [each for each in recorded if not each.get("key", "").startswith(PREFIX)]
            texts, keys = [*map(requirement_text, recorded)], [each.get("key", "") for each in own]
            self._last_boundary = _Boundary(recorded, texts, {*map(requirement_text, own)}, keys)
        return self._last_boundary

    def _job(self, entry: Entry[JobPlaced], boundary: _Boundary, end: datetime | None) -> Job:
        pod = entry.body
        keys = boundary.keys if pod.labels or pod.inside_boundary is False else ()  # else the node may be unknown
        labels = tuple([(key, pod.labels.get(key, "")) for key in keys])
        return Job(
            name=pod.job,
            step=intern(pod.step),
            node=intern(pod.node),
            placed_at=entry.time,
            finished_by=end,
            boundary=boundary.texts,
            inside_boundary=Check.of(pod.inside_boundary),
            attested=self._during(self._trust, entry, end, pod.attested),
            in_sync=self._during(self._clocks, entry, end, pod.clock_synced),
            node_labels=self._labels.get(labels) or self._labels.setdefault(labels, dict(labels)),
        )

    def _during(self, history: nodes.History, pod: Entry[JobPlaced], end: datetime | None, label: bool | None) -> Check:
        node, start = pod.body.node, pod.time
        answer = history.over(node, start, max(start, end or self._until), label)
        if end is None and answer is _NO and history.over(node, start, start, label) is not _NO:
            return _UNKNOWN  # the node lapsed later, when the pod may have been long gone
        return answer


def _state(ended: ScanEnded) -> str:
    """Returns a Scan's outcome. A failure that only leads to discovery's next Scan has a state of its own."""
    if ended.outcome == "Errored" and ended.reason == SBOM_MISSING and ended.scope and ended.scope.discovered:
        return NEEDS_PULL
    return NEEDS_CREDENTIALS if _needs_credentials(ended) else intern(ended.outcome)


def _needs_credentials(ended: ScanEnded) -> bool:
    """Returns whether discovery tried an image without credentials, and so learnt that it is private."""
    if not (ended.reason == REGISTRY_REFUSED and ended.scope and ended.scope.discovered and ended.parameters):
        return False
    anonymous = ScanObject(metadata=Meta(), spec=image_scan(ended.parameters[0]))
    return ended.outcome == "Errored" and ended.scope.inputs == scope_of(anonymous).inputs


def _rewrite(each: entries.Rewrite) -> Rewrite:
    removed, lowered, renamed = map(by_rating, (each.removed, each.lowered, each.renamed))
    return Rewrite(each.job, each.hook, removed, lowered, renamed, each.problem, by_rating(each.edited))


def _next_step(pod: Entry[JobPlaced], pods: list[Entry[JobPlaced]]) -> datetime | None:
    """Returns when the next step's pod was placed. That stands in for a Job's end if the record lacks it."""
    rank = _STEPS.get(pod.body.step, len(_STEPS))
    return next((each.time for each in pods if _STEPS.get(each.body.step, -1) > rank), None)


def _unplaced(job: ScanJob) -> Job:
    return Job(job.name, job.step, "", None, job.finished_at, [], _UNKNOWN, _UNKNOWN, _UNKNOWN)
