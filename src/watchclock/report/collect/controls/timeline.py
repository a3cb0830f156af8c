"""The status of a piece of evidence over time, and of several pieces together. This module does no I/O."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property
from itertools import groupby, islice, takewhile
from operator import attrgetter, itemgetter
from typing import NamedTuple

from watchclock.report.model import Evidence, Status
from watchclock.report.spans import Span
from watchclock.report.text import count

NO_EVIDENCE = "No check or policy names this control."
EVERY_CONTROL = ("every control",)
"""The controls of a piece of evidence that may bear on any."""
_ORDER = tuple(Status)
_NAMED = 3


class Step(NamedTuple):
    """What a piece of evidence says from a time on. With no status, the piece does not exist."""

    at: datetime
    status: Status | None
    reason: str = ""
    entry: int | None = None
    examined: int = 0
    failed: int = 0
    waived: int = 0


class Blank(NamedTuple):
    """A time in which a piece of evidence proves nothing. With no end, it lasts beyond the period."""

    start: datetime
    end: datetime | None
    reason: str
    entry: int | None = None


@dataclass
class Source:
    """One piece of evidence over time. `about` has the fields that do not depend on the time."""

    about: Evidence
    controls: Sequence[str]
    recorded: list[Step]
    blanks: Sequence[Blank] = field(default_factory=list)
    """In order, and not overlapping, as `disjoint` returns them."""

    @cached_property
    def steps(self) -> list[Step]:
        """Returns the recorded steps, with NotChecked in their place during each blank."""
        events: list[tuple[datetime, Step | Blank | None]] = [(each.at, each) for each in self.recorded]
        for each in self.blanks:
            events += [(each.start, each), (each.end, None)] if each.end else [(each.start, each)]
        steps, step, blank = [], None, None
        for at, same in groupby(sorted(events, key=itemgetter(0)), key=itemgetter(0)):
            for _, event in same:
                step, blank = (event, blank) if isinstance(event, Step) else (step, event)
            if step and step.status and blank:
                steps.append(Step(at, Status.NOT_CHECKED, blank.reason, blank.entry))
            elif step:
                steps.append(step._replace(at=at))
        return steps

    @property
    def failing_since(self) -> datetime | None:
        """Returns when a failure began that nothing has shown to have ended."""
        # A component's NotChecked can mean that the node or target that failed is well, and another is unknown.
        undecided = (Status.NOT_CHECKED,) * (self.about.kind != "component")
        since = None
        for step in reversed(self.recorded):
            if step.status == Status.FAILED:
                since = step.at
            elif step.status not in undecided:
                break
        return since


def worst(statuses: Iterable[Status]) -> Status:
    """Returns the status of several pieces of evidence together. With none, nothing was checked."""
    return min(statuses, key=_ORDER.index, default=Status.NOT_CHECKED)


def disjoint(blanks: Iterable[Blank]) -> list[Blank]:
    """Returns the blanks in order. Where they overlap, the one that lasts longer takes over."""
    result: list[Blank] = []
    for each in sorted(blanks, key=attrgetter("start")):
        last = result[-1] if result else None
        if each.end == each.start or (last and (last.end is None or (each.end and each.end <= last.end))):
            continue
        if last and last.end and last.end > each.start:
            result[-1] = last._replace(end=each.start)
        result.append(each)
    return result


def combined(sources: Sequence[Source], start: datetime) -> list[Step]:
    """Returns a control's status at `start`, and each later change with the evidence that caused it."""
    events = [(step.at, number, step) for number, source in enumerate(sources) for step in source.steps]
    current: dict[int, Status | None] = {}
    counts, result = Counter[Status | None](), [Step(start, Status.NOT_CHECKED, NO_EVIDENCE)]
    for at, same in groupby(sorted(events, key=itemgetter(0)), key=itemgetter(0)):
        changed = [(number, current.get(number), step) for _, number, step in same]
        for number, before, step in changed:
            current[number] = step.status
            counts[before] -= 1
            counts[step.status] += 1
        status, former = worst(each for each in _ORDER if counts[each]), result[-1].status
        if status != former:
            # If the status got better, the cause is the evidence that had held it down.
            better = former and _ORDER.index(status) > _ORDER.index(former)
            causes = [each for each in changed if better and each[1] == former != each[2].status]
            number, _, step = (causes or [each for each in changed if each[2].status == status] or changed)[0]
            if at <= start:
                result.clear()
            result.append(Step(at, status, attributed(sources[number].about, step.reason), step.entry))
    return result


def attributed(evidence: Evidence, reason: str) -> str:
    """Returns a reason, with the name of the check or policy that it is about."""
    return f"{evidence.name}: {reason}" if evidence.kind in ("check", "policy") else reason


class Event(NamedTuple):
    """The status of one node, constraint, target or the like from a time on. With no status, it is gone."""

    at: datetime
    key: object
    status: Status | None
    name: str = ""
    entry: int | None = None


class Wording(NamedTuple):
    noun: str
    phrases: dict[Status, str]
    """What to say of those with each status, such as `in sync`."""
    none: str
    """The reason while there are none."""
    empty: Status = Status.NOT_CHECKED
    """The status while there are none."""


def tallied(events: Iterable[Event], wording: Wording, period: Span) -> list[Step]:
    """Returns the worst status among many subjects over time. The last step has the counts at the period's end."""
    return tallied_in_order(sorted(events, key=itemgetter(0)), wording, period)


def tallied_in_order(events: Iterable[Event], wording: Wording, period: Span) -> list[Step]:
    """Does what `tallied` does for events that are ordered by time, without holding them all."""
    start, until = period
    having: dict[Status, dict[object, str]] = {each: {} for each in _ORDER}
    current: dict[object, Status] = {}
    steps, newest = [Step(start, wording.empty, wording.none)], None

    def step(at: datetime, status: Status) -> Step:
        examined = len(current) - len(having[Status.NOT_CHECKED])
        reason = " ".join(_sentences(having, wording)) or wording.none
        return Step(at, status, reason, newest, examined, len(having[Status.FAILED]), len(having[Status.WAIVED]))

    ordered = takewhile(lambda each: each.at <= until, events)
    for at, same in groupby(ordered, key=lambda each: each.at if each.at > start else start):
        for each in same:
            if before := current.pop(each.key, None):
                del having[before][each.key]
            if each.status:
                current[each.key], having[each.status][each.key] = each.status, each.name
            newest = each.entry or newest
        status = next((status for status, some in having.items() if some), wording.empty)
        if status != steps[-1].status:
            steps.append(step(at, status))
    return [*steps, step(until, worst(current.values()) if current else wording.empty)]


def _sentences(having: dict[Status, dict[object, str]], wording: Wording) -> Iterator[str]:
    for status, some in having.items():
        if some:
            more = f" and {len(some) - _NAMED:,} more" if len(some) > _NAMED else ""
            names = "" if status == Status.PASSED else f": {', '.join(islice(some.values(), _NAMED))}{more}"
            yield f"{count(len(some), wording.noun)} {wording.phrases[status]}{names}."
