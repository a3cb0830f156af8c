"""Each control's status from audits, over time, and how controls are named."""

from datetime import timedelta

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.controls import check, checked, control, history
from tests.support.record import START, Scribe
from tests.support.report import add_baseline, gather, policy
from watchclock.checks import catalog
from watchclock.record.control_entries import UnauditedPolicy
from watchclock.record.entries import AuditCronJob, AuditRun
from watchclock.record.framework_entries import ControlDefinition, FrameworkDefinition
from watchclock.report import collect
from watchclock.report.collect.controls.timeline import Blank, Source, Step, combined, disjoint
from watchclock.report.frameworks import NIST_TITLES
from watchclock.report.model import Evidence, Status

HOUR, DAY = timedelta(hours=1), timedelta(days=1)
NAME, CIS, OWN = "cis-5.1.7", "cis/5.1.7", "nist-800-53/SI-4"


@pytest.fixture
def scribe(tmp_path):
    return Scribe(tmp_path)


def mapped(name, violations=0, controls=(OWN,), examined=10, **fields):
    return policy(name, violations, examined=examined, controls=list(controls), **fields)


async def test_with_no_audit_every_check_has_a_row_and_nothing_passes(tmp_path):
    scribe = Scribe(tmp_path, parts=["scans"])
    await scribe.maintain()
    await scribe.send("scans")
    await scribe.wait(hours=1)
    cluster = await gather(scribe)
    benchmark = [each for each in cluster.controls if each.framework == "cis"]
    assert [f"cis-{each.id}" for each in benchmark] == list(catalog.built_in())
    assert {each.status for each in benchmark} == {"NotChecked"}
    assert control(cluster, CIS).reason == "The audit component was not checked: values switch it off."
    assert {each.id for each in cluster.controls if each.framework == "nist-800-53"} == set(NIST_TITLES)
    assert [each.id for each in cluster.controls if not each.evidence] == []
    assert {each.id for each in cluster.controls if each.status == "Passed"} <= {"AU-9", "AU-9(3)"}
    away = collect.unreadable("away", "refused")
    assert [(each.key, each.status) for each in away.controls] == [(e.key, "NotChecked") for e in cluster.controls]


async def test_a_flip_has_its_time_and_entry_and_since_reaches_before_the_period(scribe):
    for hour, status in enumerate(["Passed", "Passed", "Passed", "Failed", "Failed", "Passed"]):
        await checked(scribe, check(NAME, status, examined=10 + hour))
        await scribe.wait(hours=1)
    cluster = await gather(scribe, START + 1.5 * HOUR)
    found = control(cluster, CIS)
    assert history(cluster, CIS) == [(1.5, "Failed"), (3.5, "Passed")]
    assert (found.status, found.worst, found.since, found.examined) == ("Passed", "Failed", START + 5 * HOUR, 15)
    assert found.seconds == {"Failed": 7200, "Passed": 9000}
    assert [each.entry for each in found.changes] == [cluster.audits[1].entry, cluster.audits[3].entry]
    assert found.evidence[0].entry == cluster.audits[-1].entry
    [concern] = [each for each in cluster.concerns if each.subject == "Controls"]
    assert (concern.start, concern.end) == (START + 3 * HOUR, START + 5 * HOUR)

    quiet = control(await gather(scribe, START + 2.2 * HOUR, START + 2.8 * HOUR), CIS)  # no audit lies in it
    assert (quiet.status, quiet.since, quiet.since_at_least) == ("Passed", START, False)
    assert (quiet.worst, quiet.changes) == ("Passed", [])
    failing = control(await gather(scribe, None, START + 4.5 * HOUR), CIS)
    assert (failing.status, failing.deadline) == ("Failed", START + 3 * HOUR + 30 * DAY)
    assert failing.evidence[0].offenders == ["shop/Pod/web: is privileged"]


async def test_a_reading_that_begins_late_says_so_and_still_has_the_last_weekly_audit(scribe):
    for day in range(40):
        if not day % 7:
            await checked(scribe, check(NAME), check("own", "Failed", [OWN], severity="LOW"))
        await scribe.wait(days=1)
        if day == 20:
            await add_baseline(scribe)
    late, whole = await gather(scribe, START + 39 * DAY), await gather(scribe)
    found = control(late, CIS)
    assert (found.status, found.worst, found.since_at_least) == ("Passed", "Passed", True)
    assert START < found.since < START + 31 * DAY
    assert (control(whole, CIS).since, control(whole, CIS).since_at_least) == (START, False)
    assert (control(late, OWN).deadline, control(whole, OWN).deadline) == (None, START + 120 * DAY)


async def _missed(scribe):
    await scribe.add(AuditRun("Schedule", "Missed", scribe.now))


async def _without_details(scribe):
    await scribe.add(AuditRun("Schedule", "Complete", scribe.now, scribe.now, scribe.now, 1840))


async def _uncounted(scribe):
    await checked(scribe, check(NAME, examined=0))


async def _of_a_later_release(scribe):
    await checked(scribe, check(NAME, "Splendid"))


async def _killed(scribe):
    scribe.kill("audit")


async def _switched_off(scribe):
    await scribe.stop("audit")
    scribe.restart(parts=[])
    await scribe.maintain()


async def _stale(scribe):
    await scribe.wait(days=8)


@pytest.mark.parametrize(
    ("event", "reason"),
    [
        (_missed, "was missed"),
        (_without_details, "has no results"),
        (_uncounted, "no usable result"),
        (_of_a_later_release, "no usable result"),
        (_killed, "did not hear from it"),
        (_switched_off, "values switch it off"),
        (_stale, "over 8 days old"),
    ],
)
async def test_a_pass_does_not_outlast_its_evidence(scribe, event, reason):
    await checked(scribe, check(NAME), policies=[mapped("a")])
    await scribe.wait(hours=1)
    assert {control(await gather(scribe), key).status for key in (CIS, OWN, "CA-7")} == {"Passed"}
    await event(scribe)
    await scribe.wait(hours=1)
    cluster = await gather(scribe)
    assert (control(cluster, CIS).status, control(cluster, OWN).status) == ("NotChecked", "NotChecked")
    assert reason in control(cluster, CIS).reason
    assert history(cluster, CIS) == [(8 * 24 if event is _stale else 1, "NotChecked")]


async def test_a_partial_audit_takes_only_what_its_gap_may_have_hidden(scribe):
    other, deleted = "nist-800-53/SI-3", mapped("deleted", 1)
    misspelt = mapped("misspelt", controls=[other], outcome="Partial", errors=["there is no kind Pods"])
    passing = [check(name, "Passed", each.controls) for name, each in catalog.built_in().items()]
    partial = {"outcome": "Partial", "gaps": ["a gap"]}
    for policies, run, expected in (
        ([mapped("a"), deleted, mapped("misspelt", controls=[other])], {}, "Passed Failed Passed Failed Passed"),
        ([mapped("a"), misspelt], partial, "Passed Passed NotChecked NotChecked NotChecked"),
        ([mapped("a")], partial, "Passed Passed NotChecked NotChecked NotChecked"),  # a gap of no policy
        ([mapped("a")], partial | {"all_policies": False}, "NotChecked NotChecked NotChecked NotChecked NotChecked"),
        ([mapped("a"), mapped("misspelt", controls=[other])], {}, "Passed Passed Passed Passed Passed"),
    ):
        await checked(scribe, *passing, policies=policies, **run)
        await scribe.wait(hours=1)
        cluster = await gather(scribe)
        assert [control(cluster, key).status for key in (CIS, OWN, other, "CM-6", "CA-7")] == expected.split()
    assert history(cluster, CIS) == [(3, "NotChecked"), (4, "Passed")]
    assert history(cluster, "CM-6") == [(1, "NotChecked"), (4, "Passed")]
    assert "Some policies may not have been read" in control(cluster, OWN).changes[1].reason


@pytest.mark.parametrize(("all_policies", "status"), [(False, "NotChecked"), (None, "Passed")], ids=["now", "0.2.0"])
async def test_a_policy_that_was_never_read_may_name_any_control(scribe, all_policies, status):
    await checked(scribe, check(NAME), outcome="Partial", all_policies=all_policies)
    await scribe.wait(hours=1)
    cluster = await gather(scribe)
    assert control(cluster, CIS).status == status
    assert any(each.status == "Passed" for each in cluster.controls) == (status == "Passed")


async def test_while_every_audit_fails_nobody_knows_which_controls_the_policies_name(scribe):
    def unread(cluster):
        return [each.reason for each in control(cluster, "AU-9").evidence if each.name == "audits"]

    await scribe.add(AuditRun("Schedule", "Failed", scribe.now, scribe.now, scribe.now))
    await scribe.wait(hours=1)
    assert len(unread(await gather(scribe))) == 1
    await checked(scribe, check(NAME))
    await scribe.wait(hours=1)
    assert unread(await gather(scribe)) == []


@pytest.mark.parametrize("order", [1, -1])
async def test_a_policy_with_several_bindings_has_the_worst_of_their_results(scribe, order):
    await checked(scribe, policies=[mapped("a", 2), mapped("a")][::order])
    await scribe.wait(hours=1)
    found = control(await gather(scribe), OWN)
    assert (found.status, found.evidence[0].failed, found.examined) == ("Failed", 2, 20)


async def test_a_policy_that_the_audit_leaves_out_keeps_its_controls_from_passing(scribe):
    left_out = UnauditedPolicy("NeededLabels", "b", "skipPolicies names it", [CIS])
    for unaudited, status in (([left_out], "NotChecked"), ([], "Passed")):
        await checked(scribe, check(NAME), policies=[mapped("a")], unaudited=unaudited)
        await scribe.wait(hours=1)
        cluster = await gather(scribe)
        assert [control(cluster, key).status for key in (CIS, OWN, "CA-7")] == [status, "Passed", "Passed"]
        assert ("skipPolicies names it" in control(cluster, CIS).reason) == bool(unaudited)
    assert [each.name for each in cluster.policies] == ["a"]


async def test_a_restart_or_the_time_between_jobs_takes_nothing_from_a_result(scribe, tmp_path):
    jobs = Scribe(tmp_path / "jobs", parts=["audit"], audit_cron_job=AuditCronJob("0 9 * * *", "UTC", 3600))
    for each, trigger, minutes in ((scribe, "Schedule", 2), (jobs, "CronJob", 120)):
        await checked(each, check(NAME), trigger=trigger)
        await each.wait(seconds=5)
        await each.stop("audit")
        await each.wait(minutes=minutes)
        if each is scribe:
            await each.send("audit")
        found = control(await gather(each), CIS)
        assert (found.status, found.worst) == ("Passed", "Passed")


async def test_nothing_passes_in_a_broken_record_or_one_that_ends_early(scribe):
    await checked(scribe, check(NAME), policies=[mapped("a")])
    await scribe.wait(hours=1)
    early = await collect.build_cluster(await scribe.read(), "eu", None, scribe.now + HOUR)
    assert (control(early, CIS).status, control(early, CIS).seconds["NotChecked"]) == ("NotChecked", 3600)
    scribe.rewrite(b'"objects":1840', b'"objects":1841')
    broken = await gather(scribe)
    assert control(broken, "AU-9").status == "Failed"
    assert not [each.key for cluster in (early, broken) for each in cluster.controls if each.status == "Passed"]


@pytest.mark.parametrize(
    ("statuses", "expected"),
    [
        ("Passed NotApplicable", "Passed"),
        ("NotApplicable NotApplicable", "NotApplicable"),
        ("Passed Waived", "Waived"),
        ("Passed Waived Manual", "Manual"),
        ("Passed Waived Manual NotChecked", "NotChecked"),
        ("Passed Waived Manual NotChecked Failed", "Failed"),
    ],
)
async def test_the_worst_evidence_decides(scribe, statuses, expected):
    await checked(scribe, *(check(f"own-{n}", each, [OWN]) for n, each in enumerate(statuses.split())))
    found = control(await gather(scribe), OWN)
    assert (found.status, len(found.evidence), found.known) == (expected, len(statuses.split()), True)


async def test_a_policys_status_needs_its_count(scribe):
    policies = {
        "Passed": mapped("a", controls=["nist-800-53/SI-1"]),
        "Failed": mapped("b", 2, ["nist-800-53/SI-3"], outcome="Partial"),
        "Waived": mapped("c", controls=["nist-800-53/SI-4"], waived=1),
        "NotApplicable": mapped("d", controls=["nist-800-53/SI-5"], examined=0),
        "NotChecked": mapped("e", controls=["nist-800-53/SI-6"], outcome="NotAuditable"),
    }
    await checked(scribe, policies=[*policies.values(), policy("of-0.2.0")])
    cluster = await gather(scribe)
    assert [control(cluster, each.controls[0]).status for each in policies.values()] == list(policies)
    settings = {each.name: each.status for each in control(cluster, "CM-6").evidence if each.kind == "policy"}
    assert settings == {"a": "Passed", "b": "Failed", "c": "Waived", "d": "NotApplicable", "of-0.2.0": "NotChecked"}


async def test_deleting_or_unmapping_a_failing_policy_is_named_as_the_cause(scribe):
    for policies in (["a", "bad"], ["a"], ["a", "bad"], ["a", "unmapped"], ["other"]):
        made = {"a": mapped("a"), "bad": mapped("bad", 1), "unmapped": mapped("bad", 1, []), "other": policy("other")}
        await checked(scribe, policies=[made[each] for each in policies])
        await scribe.wait(hours=1)
    assert [(each.status, each.reason) for each in control(await gather(scribe), OWN).changes] == [
        ("Passed", "bad: It is no longer audited."),
        ("Failed", "bad: 1 violation in 10 objects."),
        ("Passed", "bad: The controls that it names have changed."),
        ("NotChecked", "a: It is no longer audited."),
    ]


async def test_a_failure_stays_due_while_it_is_not_checked(scribe):
    await checked(scribe, check(NAME, "Failed"))
    for event in (_missed, lambda scribe: checked(scribe, check(NAME, "NotChecked"))):
        await scribe.wait(hours=1)
        await event(scribe)
        found = control(await gather(scribe), CIS)
        assert (found.status, found.evidence[0].failing_since, found.deadline) == (
            "NotChecked",
            START,
            START + 30 * DAY,
        )


async def test_values_add_a_framework_and_every_mistake_shows(tmp_path):
    controls = {
        "K8S-10": ControlDefinition("By annotation"),
        "K8S-2": ControlDefinition("Included", [CIS, "nist-800-53/ca-7"]),
        "K8S-3": ControlDefinition("Also by a person", [CIS], manual=True),
        "K8S-4": ControlDefinition("Mistyped", [CIS, "cis/5.1.77"]),
        "K8S-5": ControlDefinition("No evidence"),
    }
    scribe = Scribe(tmp_path, parts=["audit"], frameworks={"acme": FrameworkDefinition("ACME's rules", controls)})
    await scribe.maintain()
    good = mapped("good", controls=["ACME/k8s-10", "nist-800-53/si-04.2", "acm/K8S-10", "nist-800-53/CM-77", "AU-8"])
    await checked(scribe, check(NAME), policies=[good, mapped("bad", 1, ["acme/K8S-11"])])
    cluster = await gather(scribe)
    assert [(each.id, each.status) for each in cluster.controls if each.framework == "acme" and each.known] == [
        *(("K8S-2", "Passed"), ("K8S-3", "Manual"), ("K8S-4", "NotChecked"), ("K8S-5", "NotChecked")),
        ("K8S-10", "Passed"),
    ]
    assert (control(cluster, "SI-4(2)").status, cluster.frameworks[-1].title) == ("Passed", "ACME's rules")
    assert {each.key: each.status for each in cluster.controls[:4] if not each.known} == {
        "AU-8": "NotChecked",
        "acm/K8S-10": "NotChecked",
        "acme/K8S-11": "Failed",
        "nist-800-53/CM-77": "NotChecked",
    }
    notes = "\n".join(each.message for each in cluster.notes if each.section == "controls")
    for words in ("Did you mean acme/K8S-10? It is named by the policy good", "mean nist-800-53/AU-8?", "`5.1.77`"):
        assert words in notes
    assert [each.message[:36] for each in cluster.concerns if each.subject == "Controls"] == [
        "The mapping of 5 controls has a mist"
    ]
    assert cluster.problems == []


_HOURS = st.integers(0, 12)
_PIECE = st.tuples(
    st.dictionaries(_HOURS, st.sampled_from([*Status, None]), min_size=1, max_size=4),
    st.lists(st.tuples(_HOURS, st.none() | st.integers(0, 5)), max_size=3),
)


@settings(derandomize=True, max_examples=150, deadline=None)
@given(st.lists(_PIECE, max_size=3))
def test_a_controls_history_is_the_worst_of_its_evidence_at_every_hour(pieces):
    def at(hour):
        return START + hour * HOUR

    def expected(hour):
        found = []
        for steps, blanks in pieces:
            status = steps.get(max((each for each in steps if each <= hour), default=None))
            blank = any(start <= hour and (length is None or hour < start + length) for start, length in blanks)
            found += [Status.NOT_CHECKED if blank else status] if status else []
        return min(found, key=list(Status).index, default=Status.NOT_CHECKED)

    sources = [
        Source(
            Evidence("check", "x", Status.NOT_CHECKED, ""),
            [],
            [Step(at(hour), status) for hour, status in sorted(steps.items())],
            disjoint(Blank(at(start), None if length is None else at(start + length), "") for start, length in blanks),
        )
        for steps, blanks in pieces
    ]
    hourly = [expected(hour) for hour in range(20)]
    changes = [(at(hour), status) for hour, status in enumerate(hourly) if not hour or status != hourly[hour - 1]]
    assert [(each.at, each.status) for each in combined(sources, START)] == changes
