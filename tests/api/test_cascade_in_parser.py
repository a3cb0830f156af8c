"""Scans whose cascading-scans hook gets no Job of its own, and those whose Jobs are deleted afterwards."""

import pytest

from scripts.process import wait_for
from tests.api.harness import NMAP_XML, up_to_hooks
from tests.support.objects import hook, rule, scan

pytestmark = pytest.mark.slow


def stems(jobs):
    return [name[:-6] for name in jobs.names()]


def children(team):
    return [each for each in team.list("Scan") if each["metadata"]["name"] != "example"]


def test_the_parsers_job_starts_each_follow_up_once_and_other_hooks_keep_their_jobs(team, jobs):
    team.create(rule(suspend=True), hook(), scan(cascades={}))
    jobs.deliver("scan-example", NMAP_XML)
    for _attempt in range(2):
        jobs.run("parse-example")
    jobs.succeed("parse-example")
    jobs.succeed("notify-example")
    status = team.await_state("example", "Done")
    assert (status["cascade"]["created"], len(children(team)), status["findings"]["count"]) == (2, 2, 15)
    assert stems(jobs) == ["notify-example", "parse-example", "scan-example"]
    ran = {each["hookName"]: (each["state"], each["jobName"][:-6]) for each in status["orderedHookStatuses"][0]}
    assert ran == {"cascading-scans": ("Completed", "parse-example"), "notify": ("Completed", "notify-example")}


def test_a_scan_without_cascades_has_two_jobs_and_its_parser_cannot_create_scans(team, jobs):
    up_to_hooks(team, jobs)
    [[idle]] = team.await_state("example", "Done")["orderedHookStatuses"]
    assert (idle["state"], idle.get("jobName"), stems(jobs)) == ("Completed", None, ["parse-example", "scan-example"])
    assert jobs.wait("parse-example")["spec"]["template"]["spec"]["serviceAccountName"] == "parser"


@pytest.mark.parametrize("obstacle", ["suspended", "failed"])
def test_follow_ups_that_the_parser_did_not_start_are_left_to_the_hooks_own_job(team, jobs, obstacle):
    team.create(rule(suspend=True), scan(cascades={}))
    jobs.deliver("scan-example", NMAP_XML)
    jobs.wait("parse-example")
    team.patch("Scan", "example", {"spec": {"suspend": obstacle == "suspended"}})
    jobs.run("parse-example", **({"WATCHCLOCK_HOOK_SETTINGS": "["} if obstacle == "failed" else {}))
    assert children(team) == []
    team.patch("Scan", "example", {"spec": {"suspend": False}})
    jobs.succeed("parse-example")
    jobs.run("cascading-scans-example")
    jobs.succeed("cascading-scans-example")
    assert (team.await_state("example", "Done")["cascade"]["created"], len(children(team))) == (2, 2)


def test_jobs_get_the_releases_ttl_unless_they_have_one_or_the_scan_failed(team, jobs):
    team.patch("ParseDefinition", "nmap-xml", {"spec": {"ttlSecondsAfterFinished": 86400}})
    team.create(scan("failed"))
    jobs.fail("scan-failed", "BackoffLimitExceeded")
    up_to_hooks(team, jobs)

    def ttls():
        listed = team.list("Job", label_selector="watchclock.dev/settled")
        found = {job["metadata"]["name"][:-6]: job["spec"].get("ttlSecondsAfterFinished") for job in listed}
        return len(found) == 3 and found

    assert wait_for("the Jobs", ttls) == {"scan-example": 3600, "parse-example": 86400, "scan-failed": None}
