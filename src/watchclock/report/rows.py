"""The rows of each table for one cluster. Those that begin with a time come newest first."""

import heapq
import math
import shlex
from array import array
from collections.abc import Iterator

from watchclock.report.model import Change, Check, Cluster, Job, Node, NodeCompliance, Scan, Sighting, author
from watchclock.report.text import changes_text, duration, stamp

Row = tuple[object, ...]


def concerns(cluster: Cluster) -> Iterator[Row]:
    for each in cluster.concerns:
        yield each.subject, each.tone, each.message, stamp(each.start), stamp(each.end), "" if each.end else "ongoing"


def scans(cluster: Cluster) -> Iterator[Row]:
    for scan in reversed(cluster.scans):
        yield (
            *(stamp(scan.started_at), stamp(scan.finished_at), scan.namespace, scan.name),
            *(shlex.join([scan.type, *scan.parameters]) if scan.type else "", scan.state, scan.message),
            ", ".join(dict.fromkeys(job.node for job in scan.jobs if job.node)),
            *(scan.inside_boundary, scan.attested, scan.in_sync),
            None if scan.severities is None else sum(scan.severities.values()),
            "\n".join(
                f"The {author(each)} {changes_text(each.counts) or 'was not checked'}." for each in scan.rewrites
            ),
            *(scan.uid, scan.finding_set),
        )


def jobs(cluster: Cluster) -> Iterator[Row]:
    for scan, job in _newest_first(cluster.scans):
        yield (
            *(stamp(job.placed_at), stamp(job.finished_by), scan.namespace, scan.name, job.name, job.step, job.node),
            *(job.place, job.inside_boundary, "; ".join(job.boundary), job.attested, job.in_sync, scan.uid),
        )


def _newest_first(scans: list[Scan]) -> Iterator[tuple[Scan, Job]]:
    """Yields the Jobs by when they were placed. Only those of Scans that overlap are unpacked at a time."""

    def age(job: Job) -> float:
        return -job.placed_at.timestamp() if job.placed_at else math.inf

    newest = array("d", (min(map(age, scan.jobs), default=math.inf) for scan in scans))
    waiting: list[tuple[float, int, int, Job]] = []
    for number in [*sorted(range(len(scans)), key=newest.__getitem__), None]:
        while waiting and (number is None or waiting[0][:2] < (newest[number], number)):
            _, owner, _, job = heapq.heappop(waiting)
            yield scans[owner], job
        if number is not None:
            for position, job in enumerate(scans[number].jobs):
                heapq.heappush(waiting, (age(job), number, position, job))


def findings(cluster: Cluster) -> Iterator[Row]:
    for each in cluster.findings:
        yield (
            *(each.rating, each.state, each.exception, stamp(each.accepted_until), each.name, each.description),
            *(each.mitigation, " ".join(each.references), each.advisory, each.fixed_version, each.location),
            *(each.source, f"{each.package} {each.installed_version}".strip(), each.category, each.namespace),
            *(each.scan, stamp(each.first_seen), stamp(each.last_seen), stamp(each.fixed_at), stamp(each.deadline)),
            *(Check.of(each.is_open), each.fingerprint, " ".join(map(str, each.sets))),
        )


def finding_exceptions(cluster: Cluster) -> Iterator[Row]:
    for each in cluster.finding_exceptions:
        yield (
            *(each.name, each.reason, each.namespace, each.owner, each.type, each.covers, each.state, each.findings),
            *(stamp(each.first_seen), stamp(each.last_seen), stamp(each.expires_at)),
        )


def targets(cluster: Cluster) -> Iterator[Row]:
    for each in cluster.targets:
        yield (
            *(each.name, ", ".join(each.workloads), each.state, each.reason, each.message, each.kind, each.namespace),
            *(stamp(each.since), stamp(each.gone_at), stamp(each.scanned_at)),
        )


def changed_findings(cluster: Cluster) -> Iterator[Row]:
    for each in cluster.changed_findings:
        yield each.rating, each.change, each.new_rating, each.hook or f"Job {each.job}", *_finding(each)


def _finding(each: Sighting) -> Row:
    return (
        *(each.name, each.description, each.mitigation, " ".join(each.references), each.location, each.source),
        *(each.category, each.namespace, each.scan, stamp(each.found_at)),
    )


def audits(cluster: Cluster) -> Iterator[Row]:
    for each in reversed(cluster.audits):
        yield (
            *(stamp(each.at), stamp(each.finished_at), each.trigger, each.outcome),
            *(each.objects, each.violations, each.waived, "\n".join(filter(None, [each.message, *each.gaps]))),
            each.entry,
        )


def violations(cluster: Cluster) -> Iterator[Row]:
    for each in cluster.violations:
        yield (
            *(each.policy, each.message, each.state, "waived" if each.waiver else each.action, each.waiver),
            *(each.namespace, f"{each.kind}/{each.name}"),
            *(stamp(each.first_seen), stamp(each.last_seen), stamp(each.resolved_at)),
        )


def namespaces(cluster: Cluster) -> Iterator[Row]:
    for each in cluster.namespace_violations:
        yield each.namespace, each.violations, each.waived, each.listed, each.most, stamp(each.at)


def policies(cluster: Cluster) -> Iterator[Row]:
    for each in cluster.policies:
        yield (
            each.name,
            each.kind,
            each.hash,
            stamp(each.first_run),
            stamp(each.last_run),
            each.outcome,
            each.violations,
        )


def admission(cluster: Cluster) -> Iterator[Row]:
    for each in cluster.admission:
        message = "\n".join(filter(None, [each.message, "Then it was deleted." * each.deleted]))
        yield (
            *(each.name, each.kind, each.enforced, message, ", ".join(each.actions), ", ".join(each.by)),
            *(stamp(each.start), stamp(each.end), each.hash),
        )


def mutators(cluster: Cluster) -> Iterator[Row]:
    for each in cluster.mutators:
        yield (
            *(each.name, each.kind, each.location, each.applied, each.message, stamp(each.start), stamp(each.end)),
            *(duration((each.end - each.start).total_seconds()), each.hash),
        )


def waivers(cluster: Cluster) -> Iterator[Row]:
    for each in cluster.waivers:
        yield (
            *(each.name, each.reason, each.owner, each.policy, each.covers, each.state),
            *(stamp(each.first_seen), stamp(each.last_seen), stamp(each.expires_at)),
        )


def _compliance(node: Node, compliance: NodeCompliance) -> Row:
    last = compliance.latest
    latest = (last.state, last.message, stamp(last.at)) if last else (None, None, None)
    times = (f"{answer} for {duration(seconds)}" for answer, seconds in compliance.seconds.items() if seconds)
    return node.name, "gone" if node.gone else compliance.at_end, "\n".join(times), *latest


def clocks(cluster: Cluster) -> Iterator[Row]:
    for node in cluster.nodes:
        yield *_compliance(node, node.clock), "\n".join(node.clock.latest.sources if node.clock.latest else [])


def trust(cluster: Cluster) -> Iterator[Row]:
    return (_compliance(node, node.trust) for node in cluster.nodes)


def _change(change: Change) -> Row:
    return stamp(change.at), change.node, change.good, change.state, change.message


def clock_changes(cluster: Cluster) -> Iterator[Row]:
    return ((*_change(each), "\n".join(each.sources)) for each in reversed(cluster.clock_changes))


def trust_changes(cluster: Cluster) -> Iterator[Row]:
    return map(_change, reversed(cluster.trust_changes))


def resets(cluster: Cluster) -> Iterator[Row]:
    return ((stamp(each.at), each.node, each.action, each.user, each.reason) for each in reversed(cluster.resets))


def chain(cluster: Cluster) -> Iterator[Row]:
    if chain := cluster.record:
        state = "verified" if chain.intact else "broken"
        covered = stamp(chain.since), stamp(chain.until)
        signed = chain.signature, chain.key, stamp(chain.signed_since)
        yield cluster.context, state, chain.entries, *covered, chain.anchor, *signed
    else:
        yield cluster.context, Check.NOT_CHECKED, None, None, None, None, Check.NOT_CHECKED, None, None


def absences(cluster: Cluster) -> Iterator[Row]:
    for each in reversed(cluster.not_checked):
        yield (
            each.part,
            stamp(each.start),
            stamp(each.end),
            duration((each.end - each.start).total_seconds()),
            each.cause,
        )
