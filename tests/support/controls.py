"""Results of checks for a record, and look-ups in a report's controls."""

from watchclock.checks import catalog
from watchclock.record.control_entries import CheckResult, Offender
from watchclock.record.entries import AuditDetails, AuditRun


def check(name, status="Passed", controls=None, examined=3, **fields):
    """The result of a built-in check such as `cis-1.2.1`, or with `controls` of a user's."""
    known = catalog.built_in().get(name)
    failed = [Offender("Pod", "web", "shop", "is privileged")] * (status == "Failed")
    fields = {"title": known.title if known else name, "severity": "HIGH", "offenders": failed} | fields
    controls = known.controls if controls is None else controls
    return CheckResult(name, status=status, examined=examined, failed=len(failed), controls=controls, **fields)


async def checked(scribe, *checks, policies=(), outcome="Complete", trigger="Schedule", all_policies=True, **fields):
    details = AuditDetails(list(policies), [], [], list(checks), all_policies, fields.pop("unaudited", []))
    run = AuditRun(trigger, outcome, scribe.now, scribe.now, scribe.now, 1840, len(policies), 0, 0, **fields)
    await scribe.add(run, details=details)


def control(cluster, key):
    """`key` is `framework/id`, or an id of NIST."""
    [found] = [each for each in cluster.controls if each.key in (key, f"nist-800-53/{key}")]
    return found


def history(cluster, key):
    """The changes in the period, each as the hours since its start and the new status."""
    start = cluster.record.since
    return [(round((each.at - start).total_seconds() / 3600, 2), each.status) for each in control(cluster, key).changes]
