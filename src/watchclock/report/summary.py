"""Summarises a cluster in one line for each subject. Nothing is called good that was not checked in full."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable

from watchclock.findings import RATINGS
from watchclock.report.concerns import TONES
from watchclock.report.concerns.policy import constraints, weakenings
from watchclock.report.model import (
    UNRATED,
    Chain,
    Check,
    Cluster,
    Fault,
    FindingState,
    Item,
    Lapse,
    Node,
    NodeCompliance,
    Scan,
    Status,
    Tone,
    ViolationState,
    author,
    by_rating,
)
from watchclock.report.model.scans import NEEDS_CREDENTIALS, NEEDS_PULL
from watchclock.report.spans import START_UP, merged, seconds_in
from watchclock.report.text import changes_text, count, day, duration, listed, span, stamp

__all__ = ["NOT_CHECKED", "Line", "Tone", "changes", "changes_text", "ratings", "rewrites_of", "summarize"]

NOT_CHECKED = "Not checked"


class Line(Item):
    """One subject's line in the summary."""

    subject: str
    section: str
    checked: bool
    tone: Tone
    headline: str
    detail: str
    table: str = ""
    """The id of the table that has the details."""
    filters: dict[str, str] = {}
    """The value that each column, by its key, has in the rows that the headline counts."""


Answer = tuple[Tone, str, str]
_OPEN = (FindingState.OVERDUE, FindingState.REOPENED, FindingState.NEW, FindingState.OPEN)
_ROWS: dict[str, tuple[str, dict[str, str]]] = {
    "Record": ("record", {}),
    "Scans": ("scan", {}),
    "Boundary": ("job", {}),
    "Findings": ("finding", {"open": "yes"}),
    "Coverage": ("target", {}),
    "Audits": ("audit", {}),
    "Admission": ("admission", {}),
    "Waivers": ("waiver", {"status": "Active"}),
    "Clocks": ("clock", {}),
    "Trust": ("trust", {}),
    "Controls": ("control", {}),
}
_LAPSES = {
    Lapse.FAILED_OPEN: "Failed open for {}: requests could get in unchecked.",
    Lapse.FAILED_CLOSED: "Failed closed for {}: requests were refused, so nothing got in.",
    Lapse.UNPROVEN: "Configured but not proven for {}.",
}


def ratings(clusters: Iterable[Cluster]) -> dict[str, int]:
    """Counts the open findings by rating, including those that were too many to list."""
    counts = Counter[str]()
    for cluster in clusters:
        for state in _OPEN:
            counts.update(cluster.finding_counts.get(state, {}))
    return {each: counts[each] for each in (*RATINGS, UNRATED) if counts[each] or each != UNRATED}


def changes(clusters: Iterable[Cluster]) -> dict[str, dict[str, int]]:
    """Counts by rating the findings that hooks changed, for each kind of change that occurred."""
    counts: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for rewrite in (each for cluster in clusters for scan in cluster.scans for each in scan.rewrites):
        for change, numbers in rewrite.counts.items():
            counts[change].update(numbers)
    return {change: by_rating(numbers) for change, numbers in counts.items() if numbers}


def rewrites_of(scan: Scan) -> list[str]:
    """Returns a sentence for each Job that changed a Scan's findings."""
    return [
        f"In the Scan {scan.namespace}/{scan.name}, the {author(each)} {text}."
        for each in scan.rewrites
        if (text := changes_text(each.counts))
    ]


def summarize(cluster: Cluster) -> list[Line]:
    """Returns the cluster's summary, with one line for each subject."""
    lines = []
    for subject, section, components, answer in _SUBJECTS:
        if cluster.record is None:
            tone, headline, detail = _unchecked("The record could not be read.")
        elif components and cluster.record.since is None:
            tone, headline, detail = _unchecked("The record does not cover this period.")
        elif components and not set(components) & set(cluster.parts):
            tone, headline, detail = _absent(cluster, components[0])
        else:
            tone, headline, detail = answer(cluster)
            if components and headline != NOT_CHECKED and (caveat := _caveat(cluster, components)):
                tone, detail = Tone.PLAIN if tone == Tone.GOOD else tone, f"{detail.strip()} {caveat}"
        own = [each for each in cluster.concerns if each.subject == subject and each.tone != Tone.PLAIN]
        if own and (headline != NOT_CHECKED or own[0].tone == Tone.BAD):
            tone = min(tone, own[0].tone, key=TONES.index)
        table, filters = _ROWS[subject]
        if subject in ("Boundary", "Coverage") and own and own[0].table == table:
            filters = {key: value for key, value in own[0].filters.items() if key not in ("node", "category")}
        lines.append(Line(subject, section, headline != NOT_CHECKED, tone, headline, detail.strip(), table, filters))
    return lines


def _absent(cluster: Cluster, component: str) -> Answer:
    """Returns the answer for a component that never ran in the period."""
    if component in cluster.switched_off:
        return _unchecked(f"Values switch the {component} component off.")
    if gaps := [each for each in cluster.problems if each.kind == Fault.GAP and each.part == component]:
        return Tone.BAD, NOT_CHECKED, gaps[-1].message
    if component == "audit" and cluster.audits:  # the missed runs of a CronJob that never started
        return _audits(cluster)
    return _unchecked(f"The {component} component was off in this period.")


def _caveat(cluster: Cluster, components: tuple[str, ...]) -> str:
    """Returns a warning if the subject's record is incomplete, or "". It goes by the first component that ran."""
    component = next(each for each in components if each in cluster.parts)
    faults = {problem.kind for problem in cluster.problems if problem.part in ("", component)}
    if Fault.BROKEN in faults:
        return "The record is broken, so this may be wrong."
    if Fault.UNREADABLE in faults:
        return "Some of the evidence could not be read."
    absent = seconds_in((each.start, each.end) for each in cluster.not_checked if each.part in (component, "store"))
    return f"Not checked for {duration(absent)}." if Fault.GAP in faults or absent > START_UP.total_seconds() else ""


def _unchecked(why: str) -> Answer:
    return Tone.UNKNOWN, NOT_CHECKED, why


def _tone(checks: Iterable[Check]) -> Tone:
    return {Check.YES: Tone.GOOD, Check.NO: Tone.BAD, Check.NOT_CHECKED: Tone.UNKNOWN}[Check.every(list(checks))]


def _record(cluster: Cluster) -> Answer:
    assert cluster.record is not None
    faults = Counter(problem.kind for problem in cluster.problems)
    if faults[Fault.BROKEN]:
        return Tone.BAD, "Broken", "Its hash chain or its signature does not verify."
    if faults[Fault.UNREADABLE]:
        return Tone.BAD, "Partly unreadable", "Its hash chain holds, but not all that it names could be read."
    if cluster.record.since is None:
        return _unchecked("The record does not cover this period.")
    holds = f"Its hash chain holds {span(cluster.record.since, cluster.record.until)}"
    doubt, signed = _signature(cluster.record)
    if faults[Fault.GAP]:
        return Tone.WARNING, count(faults[Fault.GAP], "gap"), f"{holds}. {signed}"
    return Tone.WARNING if doubt else Tone.GOOD, doubt or "Verified", f"{holds}, with no gap. {signed}"


def _signature(chain: Chain) -> tuple[str, str]:
    """Returns a headline if the signature leaves a doubt, and a sentence on it."""
    if chain.signature == "not checked":
        return "Signature not checked", "No key was at hand."
    if chain.signature != "verified":
        return "Not signed", "Whoever has the store's volume could have rewritten it."
    since = "" if chain.signed_since == chain.since else f" since {stamp(chain.signed_since)} UTC"
    return "Partly signed late" if chain.signed_late else "", f"Signed with the key {chain.key}{since}."


def _scans(cluster: Cluster) -> Answer:
    states = Counter(scan.state for scan in cluster.scans)
    done, failed = states["Done"], states["Errored"]
    private = "found an image to be private", states[NEEDS_CREDENTIALS]
    no_sbom = "found no stored SBOM", states[NEEDS_PULL]
    detail = listed([("done", done), ("failed", failed), ("unfinished", states["Unfinished"]), private, no_sbom])
    headline = count(states.total(), "scan")
    stopped = next((each for each in cluster.concerns if each.subject == "Scans" and each.tone == Tone.BAD), None)
    if stopped and cluster.scans:
        headline += f", none done since {day(stopped.start)}" if done else ", none done"
    return Tone.PLAIN, headline, detail or "None ran in this period."


def _placement(cluster: Cluster) -> Answer:
    inside, attested, in_sync, may_have_boundary = Counter[Check](), Counter[Check](), Counter[Check](), False
    for scan in cluster.scans:
        for name in {pod.name for pod in scan.jobs}:
            pods = [pod for pod in scan.jobs if pod.name == name]  # a Job that tries again has several
            inside[Check.every([pod.inside_boundary for pod in pods])] += 1
            attested[Check.every([pod.attested for pod in pods])] += 1
            in_sync[Check.every([pod.in_sync for pod in pods])] += 1
        may_have_boundary |= any(pod.boundary or not pod.node for pod in scan.jobs)
    stopped = sum(scan.inside_boundary == Check.NO for scan in cluster.scans)
    if not inside:
        return _unchecked("No Job ran in this period.")
    states = {"attested": attested, "in sync": in_sync}
    detail = listed([("outside", inside[Check.NO]), ("not checked", inside[Check.NOT_CHECKED])])
    if unchecked := set(inside) == {Check.NOT_CHECKED} and not stopped:
        detail = "" if may_have_boundary else "No boundary was set."
    if stopped:
        detail += f" {count(stopped, 'scan')} had a pod outside."
    for label, answers in states.items():
        shown = listed((each, answers[each]) for each in Check) if set(answers) != {Check.NOT_CHECKED} else ""
        detail += f" {label.capitalize()}: {shown or 'not checked.'}"
    if unchecked:
        return _unchecked(detail)
    tone = Tone.BAD if stopped else _tone(inside)
    if tone != Tone.BAD and any(answers[Check.NO] for answers in states.values()):
        tone = Tone.WARNING
    return tone, f"{inside[Check.YES]:,} of {count(inside.total(), 'Job')} inside", detail


def _findings(cluster: Cluster) -> Answer:
    states = {state: sum(counts.values()) for state, counts in cluster.finding_counts.items()}
    has_result = any(scan.severities is not None for scan in cluster.scans)
    if not (states or has_result or any(scan.rewrites for scan in cluster.scans)):
        return _unchecked("No scan had a result in this period.")
    counts, changed, untracked = ratings([cluster]), changes([cluster]), Counter[str]()
    for scan in cluster.scans:
        if scan.finding_set is None:
            untracked.update(scan.ratings or {})
    headline = f"{sum(counts.values()):,} open" if states or has_result else "No result"
    if overdue := states.get(FindingState.OVERDUE):
        headline += f", {overdue:,} overdue"
    detail = listed((rating.lower(), number) for rating, number in counts.items())
    if closed := listed((state, number) for state, number in states.items() if state not in _OPEN):
        detail += f" Also {closed}"
    if untracked:
        headline = f"At least {headline}" if any(counts.values()) else f"{untracked.total():,} only counted"
        only = listed((rating.lower(), number) for rating, number in by_rating(untracked).items())
        detail += f" Only counted, for each scan anew: {only}"
    if changed:
        detail += f" Hooks {changes_text(changed)}."
        headline += "".join(f", {sum(numbers.values()):,} {change}" for change, numbers in changed.items())
    if without := sum(scan.severities is None and not scan.discovered for scan in cluster.scans):
        detail += f" No result from {count(without, 'scan')}."
    if uncompared := sum(any(each.message for each in scan.rewrites) for scan in cluster.scans if scan.rewrites):
        detail += f" What hooks did was not checked in {count(uncompared, 'scan')}."
    scanned, running = _covered(cluster)
    if running:
        detail += f" From {scanned:,} of {count(running, 'target')} that run."
    elif has_result:
        checks = {
            (each.namespace, each.type, *each.parameters) for each in cluster.scans if each.severities is not None
        }
        detail += f" From {count(len(checks), 'distinct scan')}; what else runs is not known."
    else:
        detail += " No scan had a result in this period."
    found = {rating for each in (counts, untracked, *changed.values()) for rating, number in each.items() if number}
    if found & {"CRITICAL", "HIGH"} or overdue:
        return Tone.BAD, headline, detail
    doubtful = without or changed or uncompared or untracked or not has_result
    return Tone.WARNING if found & {"MEDIUM", UNRATED} or doubtful else Tone.PLAIN, headline, detail


def _covered(cluster: Cluster) -> tuple[int, int]:
    """Returns how many targets had a current scan at the end of the period, and how many ran."""
    running = [each for each in cluster.targets if not each.gone_at]
    return sum(each.state == "Scanned" for each in running), len(running)


def _coverage(cluster: Cluster) -> Answer:
    scanned, running = _covered(cluster)
    if not running:
        return _unchecked("Discovery had found no Service or image at the end of the period.")
    states = Counter(each.state for each in cluster.targets if not each.gone_at and each.state != "Scanned")
    partly = sum(each.reason == "PartlyChecked" for each in cluster.targets if not each.gone_at)
    names = {"NotScannable": "not scannable"}
    others = [(names.get(state, state.lower()), number) for state, number in sorted(states.items())]
    detail = f"Services and images at the end of the period. {listed([*others, ('scanned only in part', partly)])}"
    tone = Tone.WARNING if partly else Tone.GOOD if scanned == running else Tone.PLAIN
    return tone, f"{scanned:,} of {running:,} scanned", detail


def _audits(cluster: Cluster) -> Answer:
    if not cluster.audits:
        return _unchecked("No audit ran or was due in this period.")
    outcomes = Counter(audit.outcome.lower() for audit in cluster.audits)
    complete = outcomes.pop("complete", 0)
    detail = listed(sorted(outcomes.items()))
    last = next((audit for audit in reversed(cluster.audits) if audit.violations is not None), None)
    if last and last.violations is not None:
        partly = "" if last.outcome == "Complete" else " in what it could check"
        detail += f" Last result ({day(last.at)}): {count(last.violations, 'violation')}{partly}."
    headline = f"{complete:,} of {len(cluster.audits):,} complete"
    listed_open = sum(each.state == ViolationState.OPEN and not each.waiver for each in cluster.violations)
    if still := max(listed_open, (last and last.violations) or 0):
        headline += f", {count(still, 'violation')}"
    if resolved := sum(each.state == ViolationState.RESOLVED for each in cluster.violations):
        detail += f" {count(resolved, 'violation')} resolved."
    return Tone.WARNING if outcomes or still else Tone.GOOD, headline, detail


def _admission(cluster: Cluster) -> Answer:
    assert cluster.record is not None
    last = [each for each in cluster.admission if each.end == cluster.record.until and not each.deleted]
    answers = Counter(each.enforced for each in last)
    closed = sum(each.lapse == Lapse.FAILED_CLOSED for each in last)
    others = listed(
        [
            ("not enforced", answers[Check.NO] - closed),
            ("failing closed", closed),
            ("not checked", answers[Check.NOT_CHECKED]),
        ]
    )
    headline, detail = f"{answers[Check.YES]:,} enforced", f"Constraints at the end of the period. {others}".strip()
    for lapse, sentence in _LAPSES.items():
        if spans := [each for each in cluster.admission if each.lapse == lapse]:
            which = count(len({(each.kind, each.name) for each in spans}), "constraint")
            length = duration(seconds_in((each.start, each.end) for each in spans))
            detail += " " + sentence.format(f"{length} ({which})")
    unseen = [each for each in cluster.admission if each.enforced == Check.NOT_CHECKED and not each.lapse]
    if unseen and not _caveat(cluster, ("admission",)):  # elsewhere a short absence goes unmentioned
        detail += f" Not checked for {duration(seconds_in((each.start, each.end) for each in unseen))}."
    if outages := [each for each in cluster.admission if each.is_outage]:
        headline += f", {count(len(merged((each.start, each.end) for each in outages)), 'outage')}"
    histories = constraints(cluster).values()
    weakened, deleted = sum(any(weakenings(each)) for each in histories), sum(each[-1].deleted for each in histories)
    headline += "".join(
        f", {number:,} {what}" for what, number in (("weakened", weakened), ("deleted", deleted)) if number
    )
    if any(each.lapse == Lapse.FAILED_OPEN for each in last):
        return Tone.BAD, headline, detail
    return Tone.WARNING if outages or any(each.message for each in last) else Tone.PLAIN, headline, detail


def _waivers(cluster: Cluster) -> Answer:
    if "admission" not in cluster.parts and not cluster.policies and not cluster.waivers:
        return _unchecked("No audit had a result in this period, and admission was off.")
    states = Counter(waiver.state.lower() for waiver in cluster.waivers)
    active = states.pop("active", 0)
    others = listed(sorted(states.items()))
    return Tone.PLAIN, f"{active:,} active", f"As last seen in the period. {others and f'Also {others}'}"


def _nodes(nodes: list[Node], of: Callable[[Node], NodeCompliance], good: str) -> Answer:
    if all(of(node).latest is None for node in nodes):
        return _unchecked("No node was reported on in this period.")
    at_end = Counter(of(node).at_end for node in nodes if not node.gone)
    lapsed = sum(of(node).at_end != Check.NO and of(node).lapses > 0 for node in nodes)
    unknown = at_end[Check.NOT_CHECKED]
    others = listed([(f"not {good}", at_end[Check.NO]), (f"not {good} earlier", lapsed), ("not checked", unknown)])
    tone = Tone.WARNING if lapsed and not at_end[Check.NO] else _tone(at_end)
    return tone, f"{at_end[Check.YES]:,} of {at_end.total():,} {good}", f"Nodes at the end of the period. {others}"


def _controls(cluster: Cluster) -> Answer:
    if not (cluster.record and cluster.record.since):
        return _unchecked("The record does not cover this period.")
    counts = Counter(each.status for each in cluster.controls)
    failed, passed = counts.pop(Status.FAILED, 0), counts.pop(Status.PASSED, 0)
    others = listed((each.words, counts[each]) for each in Status)
    earlier = sum(each.worst == Status.FAILED != each.status for each in cluster.controls)
    detail = f"At the end of the period. {others} {listed([('failed earlier', earlier)])}"
    tone = Tone.BAD if failed else Tone.WARNING if earlier else Tone.PLAIN
    return tone, f"{passed:,} passed, {failed:,} failed", detail


_SUBJECTS: tuple[tuple[str, str, tuple[str, ...], Callable[[Cluster], Answer]], ...] = (
    ("Record", "record", (), _record),
    ("Scans", "scans", ("scans",), _scans),
    ("Boundary", "scans", ("scans",), _placement),
    ("Findings", "findings", ("scans",), _findings),
    ("Coverage", "coverage", ("discovery",), _coverage),
    ("Audits", "audits", ("audit",), _audits),
    ("Admission", "admission", ("admission",), _admission),
    ("Waivers", "waivers", ("audit", "admission"), _waivers),
    ("Clocks", "clocks", ("timesync",), lambda cluster: _nodes(cluster.nodes, lambda node: node.clock, "in sync")),
    ("Trust", "trust", ("attestation",), lambda cluster: _nodes(cluster.nodes, lambda node: node.trust, "trusted")),
    ("Controls", "controls", (), _controls),
)
