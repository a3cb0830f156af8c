"""The evidence that Scans give: that they ran, where they ran, and whether their findings were fixed in time."""

from collections import OrderedDict
from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime
from heapq import merge
from operator import attrgetter

from watchclock.record.entries import SCANS
from watchclock.report.collect.controls.components import source
from watchclock.report.collect.controls.timeline import Blank, Event, Source, Step, Wording, tallied_in_order
from watchclock.report.collect.controls.window import Window
from watchclock.report.model import Check, Cluster, Fault, Scan, Status
from watchclock.report.spans import LONG_SILENCE

_RECENTLY = f"in the last {LONG_SILENCE.days} days"
_PLACED = {Check.YES: Status.PASSED, Check.NO: Status.FAILED, Check.NOT_CHECKED: Status.NOT_CHECKED}


def _expiring(events: Iterable[Event]) -> Iterator[Event]:
    """Passes on ordered events, and removes each subject that has had none for LONG_SILENCE, also in order."""
    ends = OrderedDict[object, datetime]()
    for each in events:
        while ends and next(iter(ends.values())) < each.at:
            key, end = ends.popitem(last=False)
            yield Event(end, key, None)
        ends[each.key] = each.at + LONG_SILENCE
        ends.move_to_end(each.key)
        yield each
    yield from (Event(end, key, None) for key, end in ends.items())


def _results(scans: Sequence[Scan]) -> Iterator[Event]:
    """A scan that fails counts only if it has had a result before, so that a typing error stays one."""
    known = set()
    for scan in scans:
        key = (scan.namespace, scan.type, *scan.parameters)
        if scan.finished_at and scan.severities is not None:
            known.add(key)
            yield Event(scan.finished_at, key, Status.PASSED, "", scan.entry)
        elif scan.finished_at and key in known and not scan.discovered:  # coverage shows what became of those
            yield Event(scan.finished_at, key, Status.NOT_CHECKED, f"{scan.namespace}/{scan.name}", scan.entry)


def _placements(scans: Sequence[Scan], until: datetime) -> Iterator[Event]:
    """Returns the events in order. A Scan counts from its end, or from when it first had a pod outside."""
    failures = []
    for scan in scans:
        if scan.inside_boundary == Check.NO:
            outside = [job.placed_at for job in scan.jobs if job.inside_boundary == Check.NO and job.placed_at]
            end = scan.finished_at or until
            failures += [_placement(scan, min([end, *outside])), Event(end + LONG_SILENCE, scan.uid, None)]
    others = (
        _placement(scan, scan.finished_at)
        for scan in scans
        if scan.inside_boundary != Check.NO and scan.jobs and scan.finished_at
    )
    return iter(merge(sorted(failures, key=attrgetter("at")), _expiring(others), key=attrgetter("at")))


def _placement(scan: Scan, at: datetime) -> Event:
    return Event(at, scan.uid, _PLACED[scan.inside_boundary], f"{scan.namespace}/{scan.name}", scan.entry)


def sources(window: Window, cluster: Cluster, earlier: list[Scan], findings: list[Step]) -> Iterator[Source]:
    """Yields the evidence of the period's Scans, of the `earlier` ones, and of the states of their findings."""
    scans = sorted([*earlier, *cluster.scans], key=lambda each: each.finished_at or each.started_at)
    blanks = window.blanks(SCANS, sampled=True)
    phrases = {Status.PASSED: f"with a result {_RECENTLY}", Status.NOT_CHECKED: "whose last run had no result"}
    wording = Wording("distinct scan", phrases, f"No scan has had a result {_RECENTLY}.")
    results = tallied_in_order(_expiring(_results(scans)), wording, window.period)
    yield source("scans", ("scans", "scan"), ["RA-5", "SI-2"], results, blanks)

    phrases = {
        Status.PASSED: f"inside the boundary {_RECENTLY}",
        Status.FAILED: f"with a pod outside the boundary {_RECENTLY}",
        Status.NOT_CHECKED: "not checked against a boundary",
    }
    wording = Wording("Scan", phrases, f"No Scan has ended {_RECENTLY}.")
    steps = tallied_in_order(_placements(scans, window.period[1]), wording, window.period)
    yield source("placement", ("scans", "job"), ["CM-12"], steps, blanks)

    if any(each.kind == Fault.UNREADABLE and each.part == SCANS for each in cluster.problems):
        blanks = window.blanks(SCANS, Blank(window.start, None, "Some findings could not be read."), sampled=True)
    deadlines = source("deadlines", ("findings", "finding"), ["RA-5", "SI-2"], findings, blanks)
    deadlines.about.filters = {"open": "yes"}
    yield deadlines


def nodes(scans: Iterable[Scan]) -> list[tuple[str, datetime, datetime]]:
    """Returns each node that ran a Job, with when it got its first and its last one."""
    first: dict[str, datetime] = {}
    last: dict[str, datetime] = {}
    for scan in scans:
        for job in scan.jobs:
            if job.placed_at:
                first.setdefault(job.node, job.placed_at)
                last[job.node] = job.placed_at
    return [(node, at, max(at, last[node])) for node, at in first.items()]
