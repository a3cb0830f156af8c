"""What the scan controller writes to the record."""

import json
from contextlib import nullcontext, suppress

import httpx2 as httpx
import pytest
from kubernetes.dynamic.exceptions import NotFoundError

from scripts.process import ScriptError, wait_for
from tests.api.harness import NMAP_XML, NO_HOOKS, containers
from tests.support.objects import affinity, hook, requirement, scan
from tests.support.record_store import RecordStore
from watchclock.record.entries import JobPlaced, ScanEnded, ScanStarted
from watchclock.runtime.heartbeat import LabelHeartbeats
from watchclock.scans.jobs.urls import SIGNATURES
from watchclock.triage.results import result_of

pytestmark = pytest.mark.slow
BOUNDARY, US = [requirement("region", "eu")], requirement("region", "us")
NOT_INTERNAL = {"key": "securecodebox.io/internal", "operator": "DoesNotExist"}
LONG_AGO = {"conditions": [{"type": "PodScheduled", "status": "True", "lastTransitionTime": "2020-01-01T00:00:00Z"}]}


def succeeded(container):
    return containers(**{container: {"exitCode": 0}}) | {"phase": "Succeeded"}


@pytest.fixture(scope="module", autouse=True)
def _nodes(admin):
    for name in ("eu", "us"):
        labels = {"region": name, "other": "x"}
        admin.create({"apiVersion": "v1", "kind": "Node", "metadata": {"name": name, "labels": labels}})
    yield
    admin.kubectl("delete", "nodes", "eu", "us")


@pytest.fixture
def store(admin, installed, reconfigure, tmp_path):
    with RecordStore(admin, tmp_path) as store:
        environment = store.environment("scans")
        with pytest.MonkeyPatch.context() as patch:
            for name, value in environment.items():
                patch.setenv(name, value)
            reconfigure(boundary=BOUNDARY)
            yield store
        reconfigure()  # while the store still runs, or the controller waits three seconds to hand in its last entries


def ending(store, team):
    def ours(record):
        return [each.body for each in record.of(ScanEnded) if each.body.scan.namespace == team.namespace]

    return ours(store.until("the Scan's end", ours))


def settled(team):
    return ["watchclock.dev/settled" in job["metadata"]["labels"] for job in team.list("Job")]


def entries(store, team, kind):
    return [each for each in store.read().of(kind) if each.body.scan.namespace == team.namespace]


def test_each_pod_and_the_end_are_recorded_once_over_an_outage_and_a_restart(store, team, jobs, installed):
    team.create(scan(**NO_HOOKS))
    store.stop()
    jobs.add_pod("scan-example", succeeded("nmap"), nodeName="eu")
    jobs.deliver("scan-example", NMAP_XML)
    jobs.run("parse-example")
    jobs.add_pod("parse-example", succeeded("parser"), nodeName="eu")
    jobs.succeed("parse-example")
    team.await_state("example", "Done")
    with installed.controller.stopped():
        assert settled(team) == [False, False]
        store.start()
    wait_for("the Jobs to be settled", lambda: settled(team) == [True, True], timeout=30)

    [ended] = ending(store, team)
    assert (ended.outcome, ended.parameters, ended.boundary) == ("Done", ["shop.example"], BOUNDARY)
    assert [(each.step, each.unseen) for each in ended.jobs] == [("scanner", False), ("parser", False)]
    placed = [each.body for each in entries(store, team, JobPlaced)]
    assert sorted((each.step, each.labels, each.inside_boundary, each.attested) for each in placed) == [
        ("parser", {"region": "eu"}, True, None),
        ("scanner", {"region": "eu"}, True, None),
    ]


@pytest.mark.parametrize("over", [False, True], ids=["while it runs", "while no controller runs"])
def test_a_pod_outside_the_boundary_is_stopped_whatever_its_job_says(store, team, jobs, installed, over):
    team.create(scan())
    [url] = jobs.urls("scan-example")
    forged = {"watchclock.dev/placement": json.dumps({"job": "x", "step": "hook", "boundary": [US]})}
    with installed.controller.stopped() if over else nullcontext():
        team.patch("Job", jobs.names()[0], {"metadata": {"annotations": forged}})
        httpx.put(url, content=NMAP_XML, trust_env=False).raise_for_status()
        status = succeeded("nmap") | LONG_AGO if over else containers(nmap=None)
        with suppress(NotFoundError):  # the controller may be quicker than the pod's status
            jobs.add_pod("scan-example", status, nodeName="us", affinity=affinity("us", "region"))
        if over:
            jobs.succeed("scan-example")
    assert "on the node us, outside the boundary" in team.await_reason("example", "OutsideBoundary")["message"]
    assert httpx.put(url, content=b"late", trust_env=False).status_code == 403
    assert [each for each in team.list("Pod") if "deletionTimestamp" not in each["metadata"]] == []
    assert [(each.outcome, each.reason) for each in ending(store, team)] == [("Errored", "OutsideBoundary")]
    [placed] = [each.body for each in entries(store, team, JobPlaced)]
    assert (placed.step, placed.node, placed.boundary, placed.inside_boundary) == ("scanner", "us", BOUNDARY, False)
    assert jobs.names() == []


@pytest.mark.parametrize(
    ("own_affinity", "state"), [({}, "Parsing"), ({"affinity": affinity("eu", "region")}, "Errored")]
)
def test_a_node_may_lose_a_required_label_but_a_pod_may_not_drop_it(
    store, team, jobs, reconfigure, own_affinity, state
):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(LabelHeartbeats, "stale", lambda _: [])  # as if the attestation controller were at work
        reconfigure(require_nodes=["attested"])
        team.create(scan())
        httpx.put(jobs.urls("scan-example")[0], content=NMAP_XML, trust_env=False).raise_for_status()
        with suppress(NotFoundError):
            jobs.add_pod("scan-example", containers(nmap={"exitCode": 0}), nodeName="eu", **own_affinity)
        assert team.await_state("example", state)["placement"][0]["node"] == "eu"


@pytest.mark.parametrize(
    "patch",
    [
        {"metadata": {"labels": {"watchclock.dev/scan-uid": None}}},
        {"metadata": {"labels": {"watchclock.dev/settled": "true"}}},
        {"metadata": {"ownerReferences": None}},
        {"metadata": {"ownerReferences": None, "labels": None}},
        {"spec": {"template": {"metadata": {"labels": {"watchclock.dev/scan-uid": "another"}}}}},
    ],
)
@pytest.mark.parametrize("watched", [True, False], ids=["under a controller", "while none runs"])
def test_a_job_that_is_hidden_from_the_controller_is_stopped(store, team, jobs, installed, patch, watched):
    team.create(scan())
    name = team.await_state("example", "Scanning")["placement"][0]["job"]
    with nullcontext() if watched else installed.controller.stopped():
        team.patch("Scan", "example", {"spec": {"suspend": True}})  # so that no step looks for the Job
        team.patch("Job", name, {"spec": {"suspend": True}})
        team.patch("Job", name, patch)
    team.await_reason("example", "JobAltered")
    assert ([job.unseen for job in ending(store, team)[0].jobs], jobs.names()) == ([True], [])


def test_work_by_a_pod_that_was_never_seen_is_not_covered_by_one_that_was(store, team, jobs):
    team.create(hook(), scan(hookSelector={"matchExpressions": [NOT_INTERNAL]}))
    jobs.add_pod("scan-example", containers(nmap={"exitCode": 1}), nodeName="eu")
    jobs.deliver("scan-example", NMAP_XML)
    jobs.run("parse-example")
    for stem, container in (("parse-example", "parser"), ("notify-example", "hook")):
        jobs.add_pod(stem, succeeded(container), nodeName="eu")
        jobs.succeed(stem)
    assert [(each.step, each.hook, each.unseen) for each in ending(store, team)[0].jobs] == [
        ("scanner", "", True),
        ("parser", "", False),
        ("hook", "notify", False),
    ]


@pytest.mark.parametrize("deleted", [False, True])
def test_a_scan_is_recorded_as_it_started_whatever_is_edited_later(store, team, jobs, deleted):
    team.create(scan())
    team.await_state("example", "Scanning")
    team.patch("Scan", "example", {"spec": {"scanType": "zap", "parameters": ["bank.example"]}})
    team.patch("Scan", "example", {"status": {"finishedAt": "2000-01-01T00:00:00Z"}})
    if deleted:
        team.delete("Scan", "example")
    else:
        jobs.fail("scan-example", "DeadlineExceeded")
    assert [each.reason for each in ending(store, team)] == ["Deleted" if deleted else "ScannerFailed"]
    [start], [end] = entries(store, team, ScanStarted), entries(store, team, ScanEnded)
    assert [(each.body.scan_type, each.body.parameters) for each in (start, end)] == [("nmap", ["shop.example"])] * 2
    assert start.time <= end.time


@pytest.mark.parametrize("edited", [False, True])
def test_a_scan_s_scope_is_proven_over_a_restart_unless_the_scan_was_edited(store, team, jobs, installed, edited):
    team.create(scan(**NO_HOOKS))
    team.await_state("example", "Scanning")
    with installed.controller.stopped():
        if edited:
            team.patch("Scan", "example", {"spec": {"parameters": ["bank.example"]}})
        jobs.add_pod("scan-example", succeeded("nmap"), nodeName="eu")
        jobs.deliver("scan-example", NMAP_XML)
    jobs.run("parse-example")
    jobs.add_pod("parse-example", succeeded("parser"), nodeName="eu")
    jobs.succeed("parse-example")
    [ended] = ending(store, team)
    assert (ended.outcome, ended.scope.inputs, result_of(ended, 0).can_fix) == ("Done", "", not edited)


def test_a_done_with_no_parser_is_not_recorded_as_done(store, team, jobs, installed):
    team.create(scan())
    team.await_state("example", "Scanning")
    with installed.controller.stopped():
        jobs.deliver("scan-example", NMAP_XML)
        team.patch("Scan", "example", {"status": {"state": "Done", "finishedAt": "2000-01-01T00:00:00Z"}})
    assert [(each.outcome, each.reason) for each in ending(store, team)] == [("Errored", "Unverified")]
    [end] = entries(store, team, ScanEnded)
    assert end.time >= end.body.started_at


def test_a_done_that_a_parser_wrote_is_not_recorded_as_done(store, team, jobs):
    team.create(scan())
    jobs.deliver("scan-example", NMAP_XML)
    team.await_state("example", "Parsing")
    team.patch("Scan", "example", {"status": {"state": "Done"}})
    assert [(each.outcome, each.reason) for each in ending(store, team)] == [("Errored", "Unverified")]


def test_a_failed_scan_with_no_job_is_recorded_by_the_next_leader(store, team, installed):
    store.stop()
    team.create(scan(scanType="absent"))
    team.await_state("example", "Errored")
    with installed.controller.stopped():
        store.start()
    assert [(each.outcome, each.reason) for each in ending(store, team)] == [("Errored", "DefinitionMissing")]


def test_an_ignore_file_is_part_of_the_definition_and_must_not_change_while_it_is_used(store, team, jobs):
    def ignore(text):
        team.patch("ConfigMap", "ignores", {"data": {"list": text}})

    def run(name, source, meanwhile=()):
        mounted = {"volumes": [{"name": "a", **source}], "volumeMounts": [{"name": "a", "mountPath": "/a"}]}
        team.create(scan(name, parameters=["--excludefile", "/a/list", "shop.example"], **mounted, **NO_HOOKS))
        jobs.wait(f"scan-{name}")
        for text in meanwhile:
            ignore(text)
        jobs.deliver(f"scan-{name}", NMAP_XML)
        jobs.run(f"parse-{name}")
        jobs.succeed(f"parse-{name}")
        team.await_state(name, "Done")

    config_map, secret = {"configMap": {"name": "ignores"}}, {"secret": {"secretName": "ignores"}}
    team.create({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "ignores"}, "data": {"list": ""}})
    run("first", config_map)
    ignore("shop.example")
    run("narrowed", config_map)
    ignore("")
    run("restored", config_map)
    run("undone", config_map, meanwhile=["shop.example", ""])
    run("hidden", secret)

    def definitions(record):
        ours = (each.body for each in record.of(ScanEnded) if each.body.scan.namespace == team.namespace)
        return {each.scan.name: each.scope.definition for each in ours}

    found = definitions(store.until("all ends", lambda record: len(definitions(record)) == 5))
    assert "" != found["narrowed"] != found["first"] == found["restored"] != ""
    assert found["undone"] == ""
    [event] = [each for each in team.list("Event") if each["reason"] == "CannotFixFindings"]
    assert (event["involvedObject"]["name"], "the Secret ignores" in event["message"]) == ("hidden", True)


def test_only_the_controller_can_put_something_in_the_secret_of_signatures(team, jobs):
    def refuses(*arguments):
        try:
            team.kubectl(*arguments, "--dry-run=server")
        except ScriptError as error:
            return "only the scan controller" in str(error)
        return False

    wait_for("the policy", lambda: refuses("create", "secret", "generic", SIGNATURES, "--from-literal=password=x"))
    assert not refuses("create", "secret", "generic", "another", "--from-literal=password=x")
    team.create(scan())
    jobs.wait("scan-example")
    [key, *_] = team.get("Secret", SIGNATURES)["data"]
    for patch in ({"stringData": {"password": "x"}}, {"stringData": {key: "x"}}):
        assert refuses("patch", "secret", SIGNATURES, "-p", json.dumps(patch))
    team.patch("Secret", SIGNATURES, {"metadata": {"labels": {"a": "b"}}, "data": {key: None}})
    assert key not in team.get("Secret", SIGNATURES).get("data", {})
