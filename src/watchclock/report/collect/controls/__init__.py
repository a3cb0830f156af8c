"""Gives each control a status, from all the evidence that bears on it."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from datetime import datetime, timedelta
from itertools import pairwise

from msgspec.structs import replace

from watchclock.record.entries import Configuration
from watchclock.record.reader import Record
from watchclock.report.collect.controls import components, scans
from watchclock.report.collect.controls.audits import AuditHistory
from watchclock.report.collect.controls.deadlines import DeadlineHistory, allowed
from watchclock.report.collect.controls.timeline import (
    EVERY_CONTROL,
    NO_EVIDENCE,
    Source,
    Step,
    attributed,
    combined,
    worst,
)
from watchclock.report.collect.controls.window import Window
from watchclock.report.frameworks import Frameworks, Reference
from watchclock.report.model import Cluster, Control, Evidence, Framework, Note, Scan, Status, StatusChange
from watchclock.report.spans import LONG_SILENCE, Span
from watchclock.report.text import listed, named

MAX_CHANGES = 500
_ORDER = tuple(Status)


def unchecked(cluster: Cluster, reason: str) -> None:
    """Adds the built-in controls to the report of a cluster of which nothing is known."""
    frameworks = Frameworks({})
    cluster.frameworks = [Framework(*each) for each in frameworks.titles.items()]
    cluster.controls = [
        Control(*each, frameworks.controls[each].title, Status.NOT_CHECKED, reason)
        for each in frameworks.in_order(frameworks.controls)
    ]


class ControlCollector:
    """Gathers the evidence while the record is read, from where the reading began. `end` is the period's end."""

    def __init__(self, record: Record, end: datetime) -> None:
        self._window, self._since = Window(record, end), record.since
        self.audits, self.deadlines = AuditHistory(self._window.start), DeadlineHistory(self._window)
        self.earlier_scans: list[Scan] = []
        """The Scans that ended before the period."""
        self.targets = components.TargetHistory()

    def finish(self, cluster: Cluster) -> None:
        """Adds the controls, by the frameworks that values had at the end of the period."""
        window = self._window
        values = next((each for each, _ in reversed(window.record.held(Configuration))), None)
        frameworks, days = Frameworks(values.frameworks if values else {}), allowed(values)
        mapped = _mapped(frameworks, self._sources(cluster), window.start)
        audits = {each.entry for each in cluster.audits}
        cluster.frameworks = [Framework(*each) for each in frameworks.titles.items()]
        for reference in frameworks.in_order(mapped):
            sources, definition = mapped[reference], frameworks.controls.get(reference)
            control = Control(*reference, definition.title if definition else "", Status.NOT_CHECKED, NO_EVIDENCE)
            control.known = not frameworks.fault(reference)
            _add_evidence(control, sources)
            for each in control.evidence:
                if each.table == "audit" and each.entry in audits:
                    each.filters = {"entry": str(each.entry)}
            control.deadline = min(self._deadlines(control, days), default=None)
            self._add_history(control, combined(sources, window.start))
            cluster.controls.append(control)
            faults = (each.reason for each in control.evidence if each.kind == "mapping")
            cluster.notes += [Note("controls", each) for each in faults]

    def _sources(self, cluster: Cluster) -> Iterator[Source]:
        window, earlier = self._window, self.earlier_scans
        yield components.clocks(window)
        yield from components.trust(window, scans.nodes([*earlier, *cluster.scans]))
        yield components.enforcement(window)
        yield from scans.sources(window, cluster, earlier, self.deadlines.steps())
        yield from components.coverage(window, self.targets.events)
        yield from components.record(window, cluster)
        yield from self.audits.sources(window, self._since)

    def _deadlines(self, control: Control, days: dict[str, timedelta]) -> Iterator[datetime]:
        """Yields when each failure is due. If it may have begun before the reading, only a past date is certain."""
        window = self._window
        for each in control.evidence:
            limit = timedelta() if each.table == "finding" else days.get(each.severity or "MEDIUM")
            if each.failing_since and limit is not None:
                certain = window.record.first_seq <= 1 or each.failing_since - window.start >= LONG_SILENCE
                if (due := each.failing_since + limit) <= window.end or certain:
                    yield due

    def _add_history(self, control: Control, steps: list[Step]) -> None:
        window, period = self._window, (self._since, self._window.end)
        control.since = steps[-1].at
        # A result that was recorded before the reading began could have held for up to LONG_SILENCE into it.
        lead_in = len(steps) == 2 and steps[0].status == Status.NOT_CHECKED and steps[1].at - steps[0].at < LONG_SILENCE
        control.since_at_least = window.record.first_seq > 1 and (len(steps) == 1 or lead_in)
        seconds = _seconds(steps, period)
        control.seconds = {each: round(seconds[each], 3) for each in _ORDER if each in seconds}
        control.worst = worst(seconds)
        changes = [
            StatusChange(step.at, before.status, step.status, step.reason, step.entry)
            for before, step in pairwise(steps)
            if step.at > period[0] and before.status and step.status
        ]
        control.changes, control.unlisted_changes = changes[-MAX_CHANGES:], max(len(changes) - MAX_CHANGES, 0)


def _mapped(frameworks: Frameworks, sources: Iterable[Source], start: datetime) -> dict[Reference, list[Source]]:
    """Returns the evidence for each control that a framework has or that anything names."""

    def constant(kind: str, name: str, status: Status, reason: str) -> Source:
        return Source(Evidence(kind, name, status, ""), (), [Step(start, status, reason)])

    own: defaultdict[Reference, list[Source]] = defaultdict(list)
    general = []
    for source in sources:
        if source.controls is EVERY_CONTROL:
            general.append(source)
            continue
        for reference in dict.fromkeys(map(frameworks.find, source.controls)):
            own[reference].append(source)
    mapped = {each: [*own.get(each, ())] for each in (*frameworks.controls, *own)}
    for reference, found in mapped.items():
        if fault := frameworks.fault(reference):
            names = named(f"the {e.about.kind} {e.about.name}" for e in found if e.about.kind != "component")
            found.append(constant("mapping", "annotation", Status.NOT_CHECKED, f"{fault} It is named by {names}."))
        elif definition := frameworks.controls.get(reference):
            for other in dict.fromkeys(map(frameworks.find, definition.includes)):
                found += [each for each in own.get(other, ()) if not any(each is had for had in found)]
                if other not in own:
                    fault = frameworks.fault(other) or "No evidence bears on that."
                    reason = f"Values say that {reference} includes {other}. {fault}"
                    found.append(constant("mapping", "values", Status.NOT_CHECKED, reason))
            if definition.manual:
                found.append(constant("component", "values", Status.MANUAL, "Values leave it to a person."))
        found += general
    return mapped


def _add_evidence(control: Control, sources: list[Source]) -> None:
    """Adds the evidence as it stood at the end of the period, and what follows from it."""
    for source in sources:
        if (step := source.steps[-1]).status:
            counts = {"examined": step.examined, "failed": step.failed, "waived": step.waived}
            state = {"status": step.status, "reason": step.reason, "entry": step.entry}
            control.evidence.append(replace(source.about, failing_since=source.failing_since, **state, **counts))
    evidence = control.evidence = sorted(control.evidence, key=lambda each: _ORDER.index(each.status))
    if not evidence:
        return
    control.status, control.examined = evidence[0].status, sum(each.examined for each in evidence)
    control.reason = attributed(evidence[0], evidence[0].reason) if evidence[1:] else evidence[0].reason
    if evidence[1:]:
        counts = Counter(each.status.words for each in evidence)
        control.reason = f"Evidence: {listed(counts.items())} {control.reason}"


def _seconds(steps: list[Step], period: Span) -> dict[Status, float]:
    """Returns for how long each status held in a period. The one at its end is always among them."""
    seconds: defaultdict[Status, float] = defaultdict(float)
    for step, end in zip(steps, [*(each.at for each in steps[1:]), None], strict=True):
        if step.status and (end is None or end > period[0]):
            seconds[step.status] += ((end or period[1]) - max(step.at, period[0])).total_seconds()
    return seconds
