"""Collects a period's distinct findings, by running the store's own index on the verified record."""

import asyncio
import hashlib
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from datetime import datetime, timedelta
from functools import lru_cache
from sys import intern

import msgspec

from watchclock.findings import severity_for
from watchclock.record import summary
from watchclock.record.entries import SCANS, STORE, Attachment, Body, Entry, ScanEnded
from watchclock.record.files import AttachmentError, Files
from watchclock.record.reader import Record
from watchclock.record.triage_entries import Baseline
from watchclock.report.collect.controls.deadlines import DeadlineHistory
from watchclock.report.collect.listing import Listing
from watchclock.report.model import (
    UNRATED,
    Cluster,
    Fault,
    Finding,
    FindingState,
    Note,
    OpenCount,
    Problem,
    Scan,
    by_rating,
)
from watchclock.report.text import named, stamp
from watchclock.triage import feeding
from watchclock.triage.index import Index
from watchclock.triage.model import Query, Tracked

MAX_POINTS = 100
_STEPS = [timedelta(minutes=each) for each in (1, 5, 15, 60, 240, 720, 1440)]
_GROUPS = {FindingState.ACCEPTED: 1, FindingState.FIXED: 2, FindingState.GONE: 2}
_ANY_NAMESPACE = ""


class _Line(msgspec.Struct):
    fingerprint: str


_lines = msgspec.json.Decoder(_Line)


class FindingCollector:
    """Gives the record's entries to an empty index, and then asks it how things stood at the end of the period."""

    def __init__(self, cluster: Cluster, record: Record, index: Index, deadlines: DeadlineHistory) -> None:
        self._cluster, self._record, self._index, self._deadlines = cluster, record, index, deadlines
        self._last_summary: dict[tuple[str, ...], str] = {}
        self._sets: dict[tuple[str, str], int] = {}
        """A number for each namespace and summary."""
        self._members: defaultdict[str, dict[str, list[int]]] = defaultdict(dict)
        """For each namespace and fingerprint, the numbers of the summaries that have it."""

    async def start(self) -> None:
        """Seeds the index from the oldest Baseline that fits, unless the record was read from its first entry."""
        record = self._record
        if record.first_seq <= 1:
            return
        anchored = record.anchored.seq if record.anchored else None
        for entry in record.read_so_far(STORE):
            baseline = entry.body
            counts = anchored is None or entry.seq <= anchored  # a later one could rewrite anchored history
            if isinstance(baseline, Baseline) and baseline.through + 1 >= record.first_seq and counts:
                try:
                    await feeding.seed(self._index, await record.files([]), baseline)
                except AttachmentError as error:
                    self._unreadable(f"The findings as of {stamp(entry.time)} UTC", error)
                else:
                    return
        if SCANS in self._cluster.parts:
            message = "What was found before the oldest entry is not known, so a finding may be older than it seems."
            self._cluster.notes.append(Note(section="findings", message=message))

    def wanted(self, ended: ScanEnded) -> Iterator[Attachment]:
        """Yields the file that `take` is likely to read: a summary only if it differs from the last of its kind."""
        if ended.summary is None:
            yield from filter(None, [ended.parsed or ended.findings])
        elif (
            self._last_summary.get(key := (ended.scan.namespace, ended.scan_type, *ended.parameters))
            != ended.summary.sha256
        ):
            self._last_summary[key] = ended.summary.sha256
            yield ended.summary

    async def take(self, entry: Entry[Body], scan: Scan | None, files: Files) -> None:
        """Takes the record's next entry, with the period's Scan that it ends."""
        ended, contents = entry.body, {}
        wanted = self._index.needs(entry)
        own = (ended.summary or ended.parsed or ended.findings) if isinstance(ended, ScanEnded) else None
        namespace = scan.namespace if scan and not scan.discovered else _ANY_NAMESPACE
        if scan and own and own not in wanted and (namespace, own.sha256) not in self._sets:
            wanted = [*wanted, own]
        for file in wanted:
            try:
                if file.kept:
                    contents[file.sha256] = await feeding.load(files, entry, file)
            except AttachmentError as error:
                if not (scan and isinstance(ended, ScanEnded) and file == ended.findings):  # that one is reported
                    what = f"the Scan {ended.scan.namespace}/{ended.scan.name}" if isinstance(ended, ScanEnded) else ""
                    self._unreadable(f"The findings of {what or f'entry {entry.seq}'}", error)
        self._index.take(entry, contents)
        if scan and own:
            content = contents.get(own.sha256)
            scan.finding_set = self._set(namespace, content) if content else self._sets.get((namespace, own.sha256))

    def _set(self, namespace: str, content: bytes) -> int | None:
        """Returns the number of a summary, and notes its fingerprints if it is new."""
        if (key := (namespace, hashlib.sha256(content).hexdigest())) not in self._sets:
            try:
                fingerprints = [_lines.decode(line).fingerprint for line in summary.parse(content)[1]]
            except ValueError:
                return None
            number = self._sets[key] = len(self._sets)
            for each in fingerprints:
                self._members[namespace].setdefault(each, []).append(number)
        return self._sets[key]

    async def finish(self, left_out: Callable[[str], None]) -> None:
        cluster, index, since, until = self._cluster, self._index, self._record.since, self._record.until
        self._sets.clear()
        index.advance(until)
        listing, counts = Listing[Finding](3), defaultdict[FindingState, Counter[str]](Counter)
        for number, tracked in enumerate(index.findings(Query(at=until, since=self._deadlines.start))):
            self._deadlines.take(tracked)
            if (tracked.fixed_at or tracked.gone_at or until) < since:
                continue
            finding = self._finding(tracked)
            counts[finding.state][finding.rating] += 1
            listing.add(finding, _GROUPS.get(finding.state, 0))
            if not number % 1000:
                await asyncio.sleep(0)  # or other clusters' requests would time out meanwhile
        cluster.findings = listing.all()
        cluster.finding_counts = {state: by_rating(counts[state]) for state in FindingState if state in counts}
        if counts or any(scan.finding_set is not None for scan in cluster.scans):
            times = _times(since, until)
            cluster.open_findings = [
                OpenCount(at, by_rating(each)) for at, each in zip(times, index.open_counts(times), strict=True)
            ]
        if message := listing.shortfall("findings"):
            left_out(message)
        untracked: defaultdict[str, list[str]] = defaultdict(list)
        for each in index.untracked(None):
            self._deadlines.lacking(each)
            if each.reason != "NotKept" or each.time < since:  # those of the period are named with their Scans
                untracked[each.reason].append(each.namespace or "any namespace")
        if over := untracked["TooMany"] + untracked["NoRoom"]:
            left_out(f"Findings beyond the index's limits are not listed, in {named(over, 20)}.")
        if missing := untracked["ResultMissing"]:
            message = f"The record lacks the results of some targets, so more may be open in {named(missing, 20)}."
            cluster.notes.append(Note(section="findings", message=message))
        if unkept := untracked["NotKept"]:
            message = f"The newest findings of some scans were not kept, so more may be open in {named(unkept, 20)}."
            cluster.notes.append(Note(section="findings", message=message))

    def _finding(self, tracked: Tracked) -> Finding:
        found, accepted = tracked.finding, tracked.exception
        rating = intern(found.rating or UNRATED)
        return Finding(
            id=found.fingerprint,
            namespace=intern(tracked.namespace),
            scan=_shared(tracked.scan.name),
            scan_uid=_shared(tracked.scan.uid),
            scan_type=intern(tracked.scan.scan_type),
            found_at=tracked.last_seen,
            severity=severity_for(rating),
            category=intern(found.category),
            name=found.name,
            location=intern(found.location),
            description=_shared(found.description),
            mitigation=intern(found.mitigation),
            references=list(map(_shared, found.references)),
            rating=rating,
            file=intern("" if found.package else found.file),
            package_path=intern(found.file if found.package else ""),
            line=str(found.line or ""),
            fingerprint=found.fingerprint,
            state=FindingState(tracked.state),
            first_seen=tracked.first_seen,
            last_seen=tracked.last_seen,
            fixed_at=tracked.fixed_at or tracked.gone_at,
            deadline=tracked.due_at,
            exception=accepted.key if accepted else "",
            accepted_until=tracked.accepted_until,
            rule=intern(found.rule),
            in_source=found.in_source,
            advisory=_shared(found.advisory),
            package=intern(found.package),
            installed_version=intern(found.installed_version),
            fixed_version=intern(found.fixed_version),
            target=intern(found.target),
            sets=self._sets_with(tracked),
        )

    def _sets_with(self, tracked: Tracked) -> list[int]:
        """Returns the numbers of the summaries that have a finding. Most often that list exists, and is shared."""
        lists = [
            numbers
            for namespace in (tracked.namespace, _ANY_NAMESPACE)
            for fingerprint in (tracked.finding.earlier, tracked.finding.fingerprint)
            if (numbers := self._members[namespace].get(fingerprint))
        ]
        return lists[0] if len(lists) == 1 else [number for numbers in lists for number in numbers]

    def _unreadable(self, what: str, error: AttachmentError) -> None:
        message = f"{what} were not checked: {error}"
        self._cluster.problems.append(Problem(kind=Fault.UNREADABLE, part=SCANS, message=message))


@lru_cache(maxsize=2048)
def _shared(text: str) -> str:
    """Returns an equal text that was seen lately. Where few texts recur, `intern`'s table costs more than it saves."""
    return text


def _times(since: datetime, until: datetime) -> list[datetime]:
    """Returns the period's ends, and round times at even steps between them."""
    length = until - since
    step = next((each for each in _STEPS if length / each < MAX_POINTS), timedelta(days=length.days // MAX_POINTS + 1))
    first = since - timedelta(seconds=since.timestamp() % step.total_seconds()) + step
    between = (first + number * step for number in range((until - first) // step + 1))
    return list(dict.fromkeys([since, *between, until]))
