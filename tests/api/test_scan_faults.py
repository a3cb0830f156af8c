"""Scans that fail, queue, lose their Jobs or come from secureCodeBox. The tests play the kubelet."""

import json
from datetime import UTC, datetime, timedelta

import httpx2 as httpx
import pytest
from prometheus_client import REGISTRY

from scripts.process import wait_for
from tests.api.harness import NMAP_XML, NO_HOOKS, containers, up_to_hooks, up_to_the_cascades_own_job
from tests.support.cli import watchclock
from tests.support.kube import condition
from tests.support.objects import hook, parser, pod_of, rule, scan, scan_type, toleration
from watchclock.scans.jobs import job_status

pytestmark = pytest.mark.slow
LONG_AGO = (datetime.now(UTC) - timedelta(minutes=5)).strftime("%FT%TZ")
RUNNING = None


def exited(code, **more):
    return {"exitCode": code, "finishedAt": LONG_AGO, **more}


def on_failure(name="tell", **spec):
    manifest = hook(name, **spec)
    manifest["metadata"]["annotations"] = {"watchclock.dev/on-failure": "true"}
    return manifest


def await_status(team, what, holds, name="example"):
    return wait_for(what, lambda: holds(status := team.status(name)) and status, timeout=30)


def test_a_step_ends_with_its_container_and_its_urls_with_it(team, jobs):
    team.create(scan(**NO_HOOKS))
    [url] = jobs.urls("scan-example")
    jobs.add_pod("scan-example", containers(nmap=exited(0, finishedAt=None), lurker=RUNNING))
    httpx.put(url, content=NMAP_XML, trust_env=False).raise_for_status()
    jobs.run("parse-example")
    assert httpx.put(url, content=b"later", trust_env=False).status_code == 403
    jobs.add_pod("parse-example", containers(parser=exited(0)))
    assert team.await_state("example", "Done")["findings"]["count"] == 15
    assert [job["status"] for job in team.list("Job")] == [{}, {}]


def test_a_container_that_exits_with_0_when_it_is_evicted_has_not_succeeded(team, jobs, tmp_path):
    team.create(hook())
    up_to_hooks(
        team,
        jobs,
        hookSelector={"matchExpressions": [{"key": "securecodebox.io/internal", "operator": "DoesNotExist"}]},
    )
    evicted = containers(hook=exited(0)) | {"conditions": [{"type": "DisruptionTarget", "status": "True"}]}
    jobs.add_pod("notify-example", evicted, nodeName="node1")
    status = await_status(team, "the pod to be seen", lambda status: status["placement"][-1].get("node"))
    assert status["state"] == "HookProcessing"


def test_a_scanner_that_fails_once_ends_as_done_with_no_failure_left(team, jobs):
    team.create(scan(**NO_HOOKS))
    jobs.add_pod("scan-example", containers(nmap=exited(1, message="flaky"), lurker=exited(0)))
    status = await_status(team, "the failure", lambda status: "failure" in status)
    assert (status["state"], status["failure"]["log"]) == ("Scanning", "flaky")
    jobs.deliver("scan-example", NMAP_XML)
    assert "failure" not in team.await_state("example", "Parsing")


def test_the_exit_code_and_the_log_outlive_the_pod(team, jobs):
    team.create(scan())
    pod = jobs.add_pod(
        "scan-example", containers(lurker=exited(143), nmap=exited(137, reason="OOMKilled", message="no\n"))
    )
    await_status(team, "the failure", lambda status: "failure" in status)
    team.delete("Pod", pod)
    jobs.fail("scan-example", "BackoffLimitExceeded")
    status = team.await_state("example", "Errored")
    expected = {"job": jobs.names()[0], "container": "nmap", "exitCode": 137, "reason": "OOMKilled", "log": "no"}
    assert status["failure"] == expected
    assert "exited with code 137 (OOMKilled): no" in status["errorDescription"]


def test_a_container_that_is_stopped_at_the_deadline_adds_its_exit_code_afterwards(team, jobs):
    team.create(scan())
    pod = jobs.add_pod("scan-example", containers(nmap=RUNNING), nodeName="node1")
    await_status(team, "the pod to be seen", lambda status: status["placement"][0].get("node"))
    jobs.fail("scan-example", "DeadlineExceeded")
    team.await_state("example", "Errored")
    team.patch("Pod", pod, {"status": containers(nmap=exited(143))})
    assert await_status(team, "the failure", lambda status: "failure" in status)["failure"]["exitCode"] == 143


def test_a_sidecar_that_never_exits_is_ended_with_its_job_after_a_success(team, jobs):
    team.create(scan())
    httpx.put(jobs.urls("scan-example")[0], content=NMAP_XML, trust_env=False).raise_for_status()
    jobs.add_pod("scan-example", containers(proxy=RUNNING, nmap=exited(0), lurker=exited(0)))
    team.await_state("example", "Parsing")
    wait_for("the scanner's Job to go", lambda: len(jobs.names()) == 1 and jobs.names()[0].startswith("parse-"))


def test_after_a_failure_only_the_pod_is_ended_so_that_the_job_can_try_again(team, jobs):
    team.create(scan())
    pod = jobs.add_pod("scan-example", containers(proxy=RUNNING, nmap=exited(2), lurker=exited(0)))
    wait_for("the pod to go", lambda: team.get("Pod", pod) is None, timeout=30)
    assert (len(jobs.names()), team.status("example")["failure"]["exitCode"]) == (1, 2)


def test_a_sidecars_pod_stays_while_a_success_cannot_be_confirmed(team, jobs, installed):
    team.create(scan())
    httpx.put(jobs.urls("scan-example")[0], content=NMAP_XML, trust_env=False).raise_for_status()
    installed.writes.clear()
    with installed.store.stopped():
        pod = jobs.add_pod("scan-example", containers(proxy=RUNNING, nmap=exited(0), lurker=exited(0)))
        team.await_reason("example", "StoreUnavailable")
    team.await_state("example", "Parsing")
    assert [path for path in installed.writes if path.endswith(pod)] == []


def test_a_pod_on_a_lost_node_ends_a_scanner_and_moves_a_parser(team, jobs, monkeypatch):
    monkeypatch.setattr(job_status, "LOST_AFTER", timedelta(minutes=-1))
    team.create(scan("scanning"), scan("parsing"))
    jobs.deliver("scan-parsing", NMAP_XML)
    first = team.await_state("parsing", "Parsing")["placement"][-1]["job"]
    for stem in ("scan-scanning", "parse-parsing"):
        team.delete("Pod", jobs.add_pod(stem, containers(nmap=RUNNING), nodeName="gone"))
    assert "node gone has not stopped" in team.await_reason("scanning", "NodeLost")["message"]
    await_status(team, "a new parser", lambda status: status["placement"][-1]["job"] != first, "parsing")


def test_a_job_in_another_namespace_cannot_end_a_step(admin, team, jobs):
    up_to_the_cascades_own_job(team, jobs)
    real = jobs.wait("cascading-scans-example")
    metadata = {key: real["metadata"][key] for key in ("name", "labels", "annotations", "ownerReferences")}
    metadata["annotations"]["watchclock.dev/step-over"] = "true"
    spec = {"template": {"spec": {"restartPolicy": "Never", "containers": [{"name": "a", "image": "a"}]}}}
    admin.new_namespace().create({"apiVersion": "batch/v1", "kind": "Job", "metadata": metadata, "spec": spec})
    jobs.add_pod("cascading-scans-example", containers(hook=RUNNING), nodeName="node1")
    assert (
        await_status(team, "the pod", lambda status: status["placement"][-1].get("node"))["state"] == "HookProcessing"
    )


def test_only_hooks_that_opt_in_run_for_a_failed_scan_and_its_ttl_waits_for_them(team, jobs):
    before = REGISTRY.get_sample_value("watchclock_scans_finished_total", {"state": "Errored"})
    team.create(on_failure(), on_failure("writer", type="ReadAndWrite"), hook("plain"), scan(ttlSecondsAfterFinished=0))
    jobs.fail("scan-example", "BackoffLimitExceeded")
    status = await_status(team, "the hook", lambda status: status.get("failureHooks", [{}])[0].get("jobName"))
    assert (status["state"], [each["hookName"] for each in status["failureHooks"]]) == ("Errored", ["tell"])
    assert [name[:-6] for name in jobs.names()] == ["scan-example", "tell-example"]
    assert team.await_event("ScannerFailed")["type"] == "Warning"
    assert REGISTRY.get_sample_value("watchclock_scans_finished_total", {"state": "Errored"}) > before
    jobs.succeed("tell-example")
    wait_for("the Scan to go", lambda: team.get("Scan", "example") is None, timeout=30)


def test_a_failure_hook_runs_for_a_refused_scan_and_its_own_failure_is_told(team, jobs):
    team.create(on_failure(), scan(volumes=[{"name": "a", "hostPath": {"path": "/"}}]))
    jobs.fail("tell-example", "BackoffLimitExceeded")
    assert "tell-example" in team.await_event("FailureHookFailed")["message"]
    status = team.await_state("example", "Errored")
    assert (condition(status, "Ready")["reason"], status["failureHooks"][0]["state"]) == ("Refused", "Failed")


@pytest.mark.parametrize("stem", ["parse-example", "cascading-scans-example"])
def test_a_deleted_parser_or_hook_gets_a_new_job_twice_and_then_the_scan_ends(team, jobs, stem):
    if stem == "parse-example":
        team.create(scan())
        jobs.deliver("scan-example", NMAP_XML)
    else:
        up_to_the_cascades_own_job(team, jobs)
    made = []
    for _attempt in range(3):
        made.append(name := jobs.wait(stem)["metadata"]["name"])
        await_status(team, "the Job's entry", lambda status: status["placement"][-1]["job"] == made[-1])
        team.delete("Job", name)
    assert "deleted again and again" in team.await_reason("example", "JobDeleted")["message"]
    assert len(set(made)) == 3


def test_a_hook_job_made_just_before_a_crash_is_adopted(team, jobs, installed):
    up_to_the_cascades_own_job(team, jobs)
    before = jobs.wait("cascading-scans-example")["metadata"]["uid"]
    status = await_status(team, "the hook", lambda status: len(status["placement"]) == 3)
    pending = [[{"hookName": "cascading-scans", "state": "Pending", "priority": 0, "type": "ReadOnly"}]]
    with installed.controller.stopped():
        team.patch(
            "Scan", "example", {"status": {"orderedHookStatuses": pending, "placement": status["placement"][:2]}}
        )
    await_status(team, "the hook", lambda status: status["orderedHookStatuses"][0][0]["state"] == "InProgress")
    assert (len(jobs.names()), jobs.wait("cascading-scans-example")["metadata"]["uid"]) == (3, before)


def test_the_limit_counts_running_scans_only_and_holds_over_a_restart(team, jobs, installed, reconfigure):
    reconfigure(max_running_per_namespace=1)
    team.patch("ScanType", "nmap", {"spec": {"jobTemplate": {"spec": {"ttlSecondsAfterFinished": 86400}}}})
    team.create(rule(match={"name": "Host: files.example"}))
    up_to_the_cascades_own_job(team, jobs, "parent")
    jobs.run("cascading-scans-parent")
    [child] = [each["metadata"]["name"] for each in team.list("Scan") if each["metadata"]["name"] != "parent"]
    assert "limit of 1 in this namespace" in team.await_reason(child, "Queued")["message"]
    with installed.controller.stopped():
        team.create(scan("a-newcomer"))
    team.await_reason("a-newcomer", "Queued")
    assert team.kubectl("get", "scan", child, "--no-headers").split()[2:4] == ["Init", "Queued"]

    jobs.succeed("cascading-scans-parent")
    team.await_state("parent", "Done")
    states = wait_for("one to start", lambda: "Scanning" in (found := team.states()).values() and found)
    assert (sorted(states.values()), len(jobs.names())) == (["Done", "Init", "Scanning"], 4)
    running, waiting = sorted({child, "a-newcomer"}, key=states.get, reverse=True)
    team.delete("Scan", running)
    team.await_state(waiting, "Scanning")


def test_a_ttl_counts_from_the_end_over_a_restart_and_waits_for_follow_up_scans(team, jobs, installed):
    parent = team.create(scan("parent", scanType="absent", ttlSecondsAfterFinished=240))["metadata"]
    owner = {"apiVersion": "execution.securecodebox.io/v1", "kind": "Scan", "name": "parent", "uid": parent["uid"]}
    team.create(
        scan("child", {"ownerReferences": [owner]}), scan("alone", scanType="absent", ttlSecondsAfterFinished=240)
    )
    for name in ("parent", "alone"):
        team.await_state(name, "Errored")
    with installed.controller.stopped():
        for name in ("parent", "alone"):
            team.patch("Scan", name, {"status": {"finishedAt": LONG_AGO}})
    wait_for("the lone Scan to go", lambda: team.get("Scan", "alone") is None, timeout=30)
    jobs.deliver("scan-child", NMAP_XML)
    team.await_state("child", "Parsing")
    assert team.get("Scan", "parent")
    team.create(on_failure())
    jobs.fail("parse-child", "BackoffLimitExceeded")
    jobs.wait("tell-child")
    team.patch("Scan", "parent", {"metadata": {"labels": {"look": "again"}}})
    team.await_event("ParserFailed")
    assert team.get("Scan", "parent")
    jobs.succeed("tell-child")
    wait_for("the parent to go", lambda: team.get("Scan", "parent") is None, timeout=30)


def test_scans_that_securecodebox_left_can_be_read_and_deleted_even_with_the_store_down(team, jobs, installed):
    links = {"rawResultType": "nmap-xml", "findingDownloadLink": "https://bucket.example/findings.json"}
    left = {
        "done": ("s3.storage.securecodebox.io", "Done"),
        "running": ("s3.storage.securecodebox.io/scan-files", "Scanning"),
        "legacy": ("s3.storage.securecodebox.io", "ReadOnlyHookProcessing"),
    }
    with installed.controller.stopped():
        for name, (finalizer, state) in left.items():
            team.create(scan(name, {"finalizers": [finalizer]}))
            team.patch("Scan", name, {"status": links | {"state": state}})
    for name in ("running", "legacy"):
        assert f"--rerun {name}" in team.await_reason(name, "Abandoned")["message"]
    team.create(scan("held", {"finalizers": ["s3.storage.securecodebox.io", "other.example/keep"]}, suspend=True))
    team.await_reason("held", "Suspended")
    assert [team.status(name)["findingDownloadLink"] for name in left] == [links["findingDownloadLink"]] * 3
    assert jobs.names() == []

    with installed.store.stopped():
        team.kubectl("delete", "scans", "--all", "--wait=false")
        remaining = [["other.example/keep"]]
        wait_for("the Scans to go", lambda: [each["metadata"]["finalizers"] for each in team.list("Scan")] == remaining)


def test_no_target_is_scanned_while_the_store_is_down(team, jobs, installed, reconfigure):
    with installed.store.stopped():
        reconfigure()  # so that it has no memory of a healthy store
        team.create(scan())
        team.await_reason("example", "StoreUnavailable")
        assert jobs.names() == []
    team.await_state("example", "Scanning")


def test_rerun_repeats_a_scan_without_its_owner_and_its_tracking(team, jobs):
    labels = {"team": "a", "app.kubernetes.io/instance": "release"}
    spec = {"scanType": "absent", "tolerations": [], "env": [{"name": "A", "value": "b"}], "cascades": {}}
    original = team.create(scan("first", {"labels": labels}, **spec))
    result = watchclock("scan", "--rerun=first", "-n", team.namespace, kubeconfig=team.kubeconfig)
    assert (result.returncode, "has no ScanType 'absent'" in result.stderr) == (1, True), result.stderr
    [again] = [each for each in team.list("Scan") if each["metadata"]["name"] != "first"]
    assert again["spec"] == original["spec"]
    assert again["metadata"]["name"].startswith("first-")
    assert (again["metadata"]["labels"], again["metadata"]["annotations"]) == (
        {"team": "a"},
        {"watchclock.dev/rerun-of": "first"},
    )

    for arguments, complaint in ((["--rerun=none"], "has no Scan 'none'"), (["nmap", "--rerun=first"], "either TYPE")):
        result = watchclock("scan", *arguments, "-n", team.namespace, kubeconfig=team.kubeconfig)
        assert (result.returncode, complaint in result.stderr) == (2, True)


def test_the_command_line_can_ask_for_cluster_wide_definitions(team):
    result = watchclock("scan", "nmap", "--cluster-wide", "-n", team.namespace, kubeconfig=team.kubeconfig)
    assert (result.returncode, "has no ClusterScanType 'nmap'" in result.stderr) == (1, True)


def test_a_cluster_wide_scan_cascades_in_a_namespace_that_has_only_a_rule(admin, team, jobs):
    """Its parser is ours at first, and then a third party's, which needs a definition in the namespace."""
    twins = [
        {
            "apiVersion": each["apiVersion"],
            "kind": f"Cluster{each['kind']}",
            "metadata": {"name": each["metadata"]["name"]},
        }
        | {"spec": each["spec"] | ({"scopeLimiterAliases": {"host": "{{$x}}"}} if kind == "ParseDefinition" else {})}
        for kind in ("ScanType", "ParseDefinition", "ScanCompletionHook")
        for each in team.list(kind)
    ]
    team.kubectl("delete", "scantypes,parsedefinitions,scancompletionhooks,serviceaccounts,roles,rolebindings", "--all")
    theirs = [scan_type("theirs"), parser("theirs", contentType="Binary")]
    theirs[0]["spec"]["extractResults"]["type"] = "theirs"
    twins += [each | {"kind": f"Cluster{each['kind']}"} for each in theirs]
    admin.create(*twins)
    try:
        team.create(rule(match={"name": "Host: files.example"}, scanType="theirs"))
        limiter = {"scopeLimiter": {"validOnMissingRender": True}}
        up_to_hooks(team, jobs, resourceMode="clusterWide", cascades=limiter, tolerations=[toleration("a")])
        env = {each["name"]: each.get("value") for each in pod_of(jobs.wait("parse-example"))["containers"][0]["env"]}
        assert json.loads(env["WATCHCLOCK_SCOPE_ALIASES"]) == {"host": "{{$$x}}"}
        assert team.await_state("example", "Done")["cascade"]["created"] == 1
        assert team.list("ParseDefinition") == []

        [child] = [each["metadata"]["name"] for each in team.list("Scan") if each["metadata"]["name"] != "example"]
        jobs.deliver(team.await_state(child, "Scanning")["placement"][0]["job"][:-6], b"x")
        team.await_state(child, "Parsing")
        assert team.get("ParseDefinition", "theirs")["spec"] == {"contentType": "Binary", "scopeLimiterAliases": {}}
    finally:
        for each in twins:
            admin.delete(each["kind"], each["metadata"]["name"])
