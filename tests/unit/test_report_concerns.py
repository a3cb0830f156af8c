"""What the first screen says was wrong, and what is open at the end of the period."""

import csv
import io
import json
from datetime import timedelta
from types import SimpleNamespace as Fields
from unittest.mock import Mock

import pytest
from msgspec.structs import replace

from tests.support.record import START, Scribe
from tests.support.report import audit, clock, ended, gather, placed, policy, report_of, scan, started, trust
from watchclock.audit import recording
from watchclock.audit.report import AuditResult
from watchclock.cli.report import run as cli
from watchclock.record.entries import AuditDetails, AuditRun, Enforcement, Mutation, NamespaceCount, Target, Violation
from watchclock.report import as_csv, as_json, as_sarif, concerns, page
from watchclock.report.summary import summarize

DAY = timedelta(days=1)


@pytest.fixture
def scribe(tmp_path):
    return Scribe(tmp_path)


def line(cluster, subject):
    [found] = [each for each in summarize(cluster) if each.subject == subject]
    return found.headline, found.tone


def texts(cluster, subject):
    return [concerns.text(each).partition(", ")[2] for each in cluster.concerns if each.subject == subject]


def screen(cluster, capsys):
    cli._show_summary(report_of(cluster))
    return capsys.readouterr().out


def enforced(name, action="deny"):
    return Enforcement("Labels", name, actions=[action], by=["Webhook"], proven=True)


async def test_constraints_that_lapsed_were_deleted_or_went_to_dryrun_are_named(scribe, capsys):
    await scribe.add(*map(enforced, ("lapses", "goes", "weakens", "stays")), enforced("trial", "dryrun"))
    await scribe.wait(days=5)
    await scribe.add(Enforcement("Labels", "lapses", actions=["deny"], problem="the webhook is gone"))
    await scribe.wait(days=6)
    await scribe.add(enforced("lapses"))
    await scribe.remove(enforced("goes"))
    await scribe.wait(days=1)
    await scribe.add(enforced("weakens", "dryrun"))
    await scribe.wait(days=18)
    cluster = await gather(scribe)
    assert line(cluster, "Admission") == ("2 enforced, 1 outage, 1 weakened, 1 deleted", "bad")
    assert texts(cluster, "Admission") == [
        "since 2026-01-17 09:00 UTC: The constraint weakens went from deny to dryrun.",
        "2026-01-10 09:00 to 2026-01-16 09:00 UTC: The constraint lapses failed open for 6 days, so requests could get "
        "in unchecked.",
        "2026-01-16 09:00 UTC: The constraint goes was deleted.",
    ]
    printed = screen(cluster, capsys)
    assert all(each in printed for each in texts(cluster, "Admission"))
    assert line(await gather(scribe, since=START + 13 * DAY), "Admission") == ("2 enforced", "plain")


async def test_a_constraint_whose_template_broke_has_lapsed(scribe):
    await scribe.add(enforced("a"))
    await scribe.wait(days=1)
    await scribe.add(Enforcement("Labels", "a", problem="its template does not compile"))
    await scribe.wait(days=6)
    await scribe.add(enforced("a"))
    await scribe.wait(days=1)
    assert texts(await gather(scribe), "Admission") == [
        "2026-01-06 09:00 to 2026-01-12 09:00 UTC: The constraint a stopped denying requests: its template does not "
        "compile."
    ]


async def test_a_mutator_that_was_not_applied_is_a_concern_and_no_constraint(scribe):
    down = Mutation("Assign", "pull", failure_policy="Ignore", problem="no answer")
    for state, minutes in ((down, 1), (replace(down, applied=True, problem=""), 59), (down, 10)):
        await scribe.add(state)
        await scribe.wait(minutes=minutes)
    cluster = await gather(scribe)
    assert ([each.applied for each in cluster.mutators], cluster.admission) == (["no", "yes", "no"], [])
    assert texts(cluster, "Admission") == [
        "since 2026-01-05 10:00 UTC: The mutator Assign/pull was not applied for 10 minutes. Requests passed "
        "unchanged: no answer."
    ]


async def daily(scribe, days, **targets):
    """Scans each target on the days that are given for it."""
    for day in range(days):
        for name in (name for name, on in targets.items() if day in on):
            await scribe.add(ended(f"{name}-{day}", parameters=[name], started_at=scribe.now), findings=[])
        await scribe.wait(days=1)


async def test_scans_that_stopped_on_day_3(scribe):
    await daily(scribe, 30, shop=range(3))
    cluster = await gather(scribe)
    assert line(cluster, "Scans") == ("3 scans, none done since 07 Jan 2026", "bad")
    assert texts(cluster, "Scans") == ["since 2026-01-07 09:00 UTC: No scan succeeded for 28 days after shop/shop-2."]
    assert line(await gather(scribe, since=START + 10 * DAY), "Scans") == ("0 scans", "bad")


async def test_a_scan_that_stopped_or_paused_shows_among_others_and_a_schedule_does_not(scribe):
    weekdays = [day for day in range(21) if day % 7 < 5]
    await daily(scribe, 21, stops=range(3), pauses=[0, 1, 2, *range(12, 21)], work=weekdays, week=[0, 7, 14], once=[1])
    assert texts(await gather(scribe), "Scans") == [
        "since 2026-01-07 09:00 UTC: nmap stops in shop did not run for 19 days. It had run every 24 hours.",
        "2026-01-07 09:00 to 2026-01-17 09:00 UTC: nmap pauses in shop did not run for 10 days. It had run every 24 "
        "hours.",
    ]


async def test_failed_and_stuck_scans_are_named(scribe):
    await scribe.add(started("stuck", "b"), ended("one", "Errored", parameters=["a"], message="No such host."))
    await scribe.wait(days=2)
    await scribe.add(ended("two", parameters=["a"]), findings=[])
    assert texts(await gather(scribe), "Scans") == [
        "since 2026-01-05 09:00 UTC: shop/stuck did not end.",
        "2026-01-05 09:00 UTC: nmap a in shop failed in 1 of 2 runs, last as one: No such host.",
    ]


async def test_every_format_has_who_reset_a_node_and_the_region_of_a_job_outside(scribe, capsys):
    await scribe.add(trust("a"))
    await scribe.wait(days=1)
    await scribe.add(trust("a", "Failed"))
    labels = {"topology.kubernetes.io/region": "us-east", "watchclock.dev/attested": "true"}
    await scribe.add(placed("stray", "b", inside_boundary=False, labels=labels), ended("stray", "Errored"))
    await scribe.wait(hours=3)
    reset = "Reset by ana@corp.example at 2026-01-06T12:00:00Z: new firmware at 9: approved"
    await scribe.add(*(replace(trust("a", state), last_change=reset) for state in ("Pending", "Trusted")))
    await scribe.wait(days=3)
    cluster = await gather(scribe)
    assert texts(cluster, "Trust") == [
        "2026-01-06 09:00 to 2026-01-06 12:00 UTC: a was not trusted (Failed) for 3 hours.",
        "2026-01-06 12:00 UTC: Reset of a by ana@corp.example: new firmware at 9: approved.",
    ]
    assert cluster.scans[0].jobs[0].node_labels == {"topology.kubernetes.io/region": "us-east"}
    for text in (
        screen(cluster, capsys),
        *(each.render(report_of(cluster)) for each in (as_csv, as_json, as_sarif, page)),
    ):
        assert [each for each in ("ana@corp.example", "new firmware", "region=us-east") if each not in text] == []
    assert (await gather(scribe, since=scribe.now - DAY)).resets == []


async def test_a_partial_audit_resolves_nothing(scribe):
    for _ in range(29):
        await audit(scribe, policy("owner", 9))
        await scribe.wait(days=1)
    await audit(scribe, policy("owner"), outcome="Partial", gaps=["cannot list pods"])
    cluster = await gather(scribe)
    seen = [(each.state, each.first_seen, each.last_seen) for each in cluster.violations]
    assert seen == [("open", START, START + 28 * DAY)] * 9
    assert [(each.namespace, each.violations) for each in cluster.namespace_violations] == [("shop", 9)]
    assert line(cluster, "Audits") == ("29 of 30 complete, 9 violations", "warning")
    assert texts(cluster, "Audits") == [
        "since 2026-01-05 09:00 UTC: 9 open violations of owner: shop/Pod/web-0, shop/Pod/web-1, "
        "shop/Pod/web-2 and 6 more.",
        "since 2026-02-03 09:00 UTC: 1 audit was partial: cannot list pods.",
    ]


async def test_violations_end_and_come_back_and_a_dropped_policy_resolves_none(scribe):
    for policies in ([policy("a", 2), policy("b", 1)], [policy("a", 0)], [policy("a", 1)]):
        await audit(scribe, *policies)
        await scribe.wait(days=1)
    cluster = await gather(scribe)
    assert {
        (each.policy, each.name): (each.state, each.first_seen, each.resolved_at) for each in cluster.violations
    } == {
        ("a", "web-0"): ("open", START, None),
        ("a", "web-1"): ("resolved", START, START + DAY),
        ("b", "web-0"): ("gone", START, START + DAY),
    }
    assert "2026-01-06 09:00 UTC: The policy b was no longer audited." in texts(cluster, "Audits")


async def test_a_violation_past_the_cap_is_counted_for_its_namespace_and_is_not_resolved(scribe):
    first = [Violation("v1", "Pod", "web", "no owner", namespace) for namespace in ("a", "b", "z")]
    for examples, counts in ((first, {"a": 1, "b": 1, "z": 1}), (first[:1], {"a": 1, "z": 700})):
        listed = replace(policy("owner", examples=examples), violations=sum(counts.values()))
        details = AuditDetails([listed], [], [NamespaceCount(*each) for each in counts.items()])
        await scribe.add(
            AuditRun("Schedule", "Complete", started_at=scribe.now, violations=listed.violations), details=details
        )
        await scribe.wait(hours=1)
    cluster = await gather(scribe)
    assert {each.namespace: each.state for each in cluster.violations} == {"a": "open", "b": "resolved", "z": "open"}
    rows = csv.DictReader(io.StringIO(as_csv.render(report_of(cluster)).removeprefix("\ufeff")))
    counted = [(row["namespace"], row["violations"], row["count"]) for row in rows if row["type"] == "namespace"]
    assert counted == [("z", "700", "0"), ("a", "1", "1"), ("b", "0", "0")]


async def test_missed_audits_and_audits_that_stopped(scribe):
    await audit(scribe, policy("a"))
    for _ in range(3):
        await scribe.wait(days=1)
        await scribe.add(AuditRun("Schedule", "Missed", scribe.now))
    await scribe.wait(days=1)
    await audit(scribe, policy("a"))
    await scribe.wait(days=20)
    cluster = await gather(scribe)
    assert line(cluster, "Audits") == ("2 of 5 complete", "bad")
    assert texts(cluster, "Audits") == [
        "since 2026-01-09 09:00 UTC: No audit ran for 20 days.",
        "2026-01-06 09:00 to 2026-01-08 09:00 UTC: 3 audits were missed.",
    ]


async def test_no_findings_comes_with_of_how_much(scribe):
    await scan(scribe, "one", "a", [])
    [findings] = [each for each in summarize(await gather(scribe)) if each.subject == "Findings"]
    assert (findings.headline, findings.detail) == ("0 open", "From 1 distinct scan; what else runs is not known.")
    web, old = (
        Target("Service", "shop", "web", "Scanned", ""),
        Target("Image", "shop", "old", "NotScannable", "NoDigest"),
    )
    failing = Target("Image", "shop", "registry.example/pay@sha256:1", "Failed", "RegistryRefused")
    await scribe.add(web, old, failing, Target("Service", "shop", "db", "Excluded", "NotOptedIn"))
    await scribe.wait(days=2)
    await scribe.remove(old)
    await scribe.add(replace(failing, message="again"))
    await scribe.wait(days=1)
    cluster = await gather(scribe)
    assert line(cluster, "Coverage") == ("1 of 3 scanned", "warning")
    assert texts(cluster, "Coverage") == [
        "since 2026-01-05 09:00 UTC: 1 image runs with no current scan (Failed: RegistryRefused): "
        "shop/registry.example/pay.",
        "2026-01-05 09:00 to 2026-01-07 09:00 UTC: 1 image ran with no current scan (NotScannable: NoDigest): "
        "shop/old.",
    ]
    [document] = json.loads(as_json.render(report_of(cluster)))["clusters"]
    assert [each["state"] for each in document["targets"]] == ["Failed", "Excluded", "Scanned", "NotScannable"]
    assert "From 1 of 3 targets that run." in [each["detail"] for each in document["summary"]]


async def test_no_subject_crowds_another_off_the_first_screen(scribe, capsys):
    await scribe.add(enforced("a"))
    await scribe.add(*(clock(f"node-{number}", synced=False) for number in range(60)))
    await scribe.wait(hours=1)
    await scribe.remove(enforced("a"))
    await scribe.wait(hours=1)
    printed = screen(await gather(scribe), capsys)
    assert "The constraint a was deleted." in printed
    assert "... and 36 more" in printed


def test_an_audit_records_the_counts_of_namespaces_past_the_cap(monkeypatch):
    monkeypatch.setattr(recording, "EXAMPLES", 2)
    rule = Mock(kind="Labels", action="deny", definition=[])
    rule.name = "owner"
    recorder = recording.RunRecorder(Mock(enabled=True))
    with AuditResult() as result:
        result.include(rule)
        for number, namespace in enumerate("aabz"):
            pod = Fields(group="", version="v1", kind="Pod")
            subject = Fields(origin=None, type=pod, metadata={}, namespace=namespace, name=str(number), place="")
            subject.location = ""
            result.add(rule, subject, Fields(error=False, violation=True, message="no owner", details=None))
        recorder.hold(result, [])
    details = recorder._results[1]
    assert [each.namespace for each in details.policies[0].examples] == ["a", "a"]
    assert details.namespaces == [NamespaceCount("a", 2), NamespaceCount("b", 1), NamespaceCount("z", 1)]


async def test_a_job_that_tried_again_counts_once_and_by_its_worst_pod(tmp_path):
    scribe = Scribe(tmp_path)
    for name, second_inside in (("good", True), ("bad", False)):
        await scribe.add(placed(name, "a"), placed(name, "b", inside_boundary=second_inside), ended(name))
    [line] = [each for each in summarize(await gather(scribe)) if each.subject == "Boundary"]
    assert line.headline == "1 of 2 Jobs inside"
