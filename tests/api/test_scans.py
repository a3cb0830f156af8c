"""A Scan's life on a real API server. The tests play the kubelet and the Job controller."""

import json

import httpx2 as httpx
import pytest

from scripts import charts
from scripts.cluster.clients import helm
from scripts.process import wait_for
from tests.api.harness import NMAP_XML, NO_HOOKS, containers, up_to_hooks, up_to_the_cascades_own_job
from tests.support.kube import condition
from tests.support.objects import EXECUTION, affinity, hook, parser, rule, scan, scan_type, toleration
from tests.support.render import HELMS
from watchclock.core.errors import PermanentError
from watchclock.scans.jobs import service_accounts


def ended(exit_code, **more):
    return containers(nmap={"exitCode": exit_code, **more})


def test_a_scan_goes_through_uploader_parser_and_hook_with_their_own_accounts(team, jobs, tmp_path, reconfigure):
    reconfigure(cascade_in_parser=False)
    team.create(scan(affinity=affinity("x"), tolerations=[], cascades={}))
    status = team.await_state("example", "Scanning")
    assert (status["rawResultType"], status["rawResultFile"]) == ("nmap-xml", "nmap-results.xml")
    (tmp_path / "nmap-results.xml").write_bytes(NMAP_XML)
    jobs.run("scan-example", POD_NAME=jobs.add_pod("scan-example", ended(0), nodeName="node2"))
    jobs.succeed("scan-example")
    for state, stem in [("Parsing", "parse-example"), ("HookProcessing", "cascading-scans-example")]:
        team.await_state("example", state)
        jobs.run(stem)
        jobs.succeed(stem)

    status = team.await_state("example", "Done")
    assert status["findings"]["count"] == len(httpx.get(status["findingDownloadLink"], trust_env=False).json()) == 15
    assert httpx.get(status["rawResultDownloadLink"], trust_env=False).content == NMAP_XML
    assert [each["step"] for each in status["placement"]] == ["scanner", "parser", "hook"]
    assert status["placement"][0] == {
        "job": jobs.wait("scan-example")["metadata"]["name"],
        "step": "scanner",
        "node": "node2",
        "affinity": affinity("x"),
        "from": {"affinity": "Scan/example", "tolerations": "Scan/example"},
    }
    [[ran]] = status["orderedHookStatuses"]
    assert (ran["hookName"], ran["state"], ran["jobName"]) == ("cascading-scans", "Completed", jobs.names()[0])
    stored = team.get("Scan", "example")
    assert (stored["spec"]["tolerations"], stored["metadata"].get("finalizers")) == ([], None)
    assert team.await_event("Done")["type"] == "Normal"


@pytest.mark.parametrize(
    ("spec", "reason", "complaint"),
    [
        ({"scanType": "zap"}, "DefinitionMissing", "has no ScanType 'zap'"),
        ({"scanType": "../scans"}, "DefinitionMissing", "has no ScanType"),
        ({"resourceMode": "clusterWide"}, "DefinitionMissing", "has no ClusterScanType 'nmap'"),
        ({"volumes": [{"name": "a", "hostPath": {"path": "/"}}]}, "Refused", "host path"),
        ({"tolerations": [toleration("a") | {"value": "b"}]}, "InvalidJob", "tolerations[0]"),
    ],
)
def test_a_scan_that_cannot_run_ends_with_the_cause_and_no_job(team, jobs, spec, reason, complaint):
    team.create(scan(**spec))
    assert complaint in team.await_reason("example", reason)["message"]
    assert complaint in team.await_state("example", "Errored")["errorDescription"]
    assert complaint in team.await_event(reason)["message"]
    assert jobs.names() == []


def test_a_failed_scanner_gives_its_exit_code_and_last_words_and_uploads_nothing(team, jobs, tmp_path):
    team.create(scan())
    (tmp_path / "nmap-results.xml").write_bytes(b"half")
    jobs.run(
        "scan-example", POD_NAME=jobs.add_pod("scan-example", ended(137, reason="OOMKilled", message="last words"))
    )
    jobs.fail("scan-example", "BackoffLimitExceeded")
    message = team.await_reason("example", "ScannerFailed")["message"]
    assert "container nmap exited with code 137 (OOMKilled): last words" in message
    assert httpx.get(team.status("example")["rawResultDownloadLink"], trust_env=False).status_code == 404


def test_a_job_that_passes_its_deadline_ends_the_scan(team, jobs):
    team.create(scan())
    jobs.fail("scan-example", "DeadlineExceeded")
    assert "DeadlineExceeded" in team.await_reason("example", "ScannerFailed")["message"]


def test_a_scanner_that_writes_no_file_is_not_clean(team, jobs):
    team.create(scan())
    jobs.run("scan-example", POD_NAME=jobs.add_pod("scan-example", ended(0)))
    jobs.succeed("scan-example")
    assert "nmap-results.xml" in team.await_reason("example", "ResultMissing")["message"]


def test_an_empty_file_reaches_the_parser(team, jobs):
    with pytest.raises(PermanentError, match="empty"):
        up_to_hooks(team, jobs, raw=b"")


@pytest.mark.parametrize(("stored", "reason"), [(False, "JobDeleted"), (True, "Parsing")])
def test_a_deleted_job_is_a_success_only_if_its_result_is_stored(team, jobs, stored, reason):
    team.create(scan())
    team.await_state("example", "Scanning")
    if stored:
        httpx.put(jobs.urls("scan-example")[0], content=NMAP_XML, trust_env=False).raise_for_status()
    team.delete("Job", jobs.names()[0])
    assert (team.await_state if stored else team.await_reason)("example", reason)


def test_a_job_made_just_before_a_crash_is_adopted(team, jobs, installed):
    team.create(scan())
    team.await_state("example", "Scanning")
    before = jobs.wait("scan-example")["metadata"]["uid"]
    with installed.controller.stopped():
        team.patch("Scan", "example", {"status": None})
    team.await_state("example", "Scanning")
    assert [job["metadata"]["uid"] for job in team.list("Job")] == [before]


def test_a_scan_waits_for_the_store_and_says_so(team, jobs, installed):
    team.create(scan())
    httpx.put(jobs.urls("scan-example")[0], content=NMAP_XML, trust_env=False).raise_for_status()
    with installed.store.stopped():
        jobs.succeed("scan-example")
        assert "does not answer" in team.await_reason("example", "StoreUnavailable")["message"]
    team.await_state("example", "Parsing")


def test_an_image_that_cannot_be_pulled_is_shown(team, jobs):
    team.create(scan())
    status = ended(0)
    status["containerStatuses"][0]["state"] = {"waiting": {"reason": "ImagePullBackOff", "message": "no such image"}}
    jobs.add_pod("scan-example", status)
    assert "no such image" in team.await_reason("example", "ImagePullBackOff")["message"]


def test_hooks_run_in_order_and_a_failure_stops_the_later_ones(team, jobs):
    team.create(hook("first", priority=1), hook("write", type="ReadAndWrite"), hook("read"), hook("last", priority=-1))
    up_to_hooks(team, jobs, cascades={})

    def await_states(*expected):
        def states():
            return [hook["state"] for group in team.status("example").get("orderedHookStatuses", []) for hook in group]

        wait_for(f"the hook states {expected}", lambda: states() == list(expected), timeout=30)

    await_states("InProgress", "Pending", "Pending", "Pending", "Pending")
    jobs.succeed("first-example")
    await_states("Completed", "InProgress", "Pending", "Pending", "Pending")
    jobs.succeed("write-example")
    await_states("Completed", "Completed", "InProgress", "InProgress", "Pending")
    jobs.fail("read-example", "BackoffLimitExceeded")
    team.await_reason("example", "HookFailed")
    await_states("Completed", "Completed", "InProgress", "Failed", "Pending")


def test_a_cascade_makes_each_child_once_and_the_parent_says_what_was_refused(team, jobs):
    too_long = {"scanLabels": {"where": "{{description}}"}}
    team.create(rule("hosts", parameters=["{{$.hostOrIP}}"]), rule("bad-label", {"severity": "HIGH"}, extra=too_long))
    up_to_the_cascades_own_job(team, jobs, raw=NMAP_XML.replace(b"files.example", b"--script=evil"))
    for _attempt in range(2):
        jobs.run("cascading-scans-example")
    jobs.succeed("cascading-scans-example")

    team.await_reason("example", "CascadeRefused")
    children = [each for each in team.list("Scan") if each["metadata"]["name"] != "example"]
    assert [each["spec"]["parameters"] for each in children] == [["2001:db8::12"]]
    cascaded = condition(team.await_state("example", "Done"), "Cascaded")
    assert cascaded["status"] == "False"
    assert "2 of 3 follow-up scans refused" in cascaded["message"]
    assert "rule hosts: the parameter '{{$.hostOrIP}}' became '--script=evil'" in cascaded["message"]
    assert "rule bad-label: the API server refused the Scan" in cascaded["message"]
    assert team.await_event("CascadeRefused")["type"] == "Warning"


def test_a_cascade_with_no_hook_to_run_it_says_so(team, jobs):
    up_to_hooks(team, jobs, cascades={}, **NO_HOOKS)
    assert condition(team.await_state("example", "Done"), "Cascaded")["reason"] == "NoCascadeHook"


def test_a_status_that_a_hook_overwrote_is_put_right(team, jobs):
    up_to_hooks(team, jobs, **NO_HOOKS)
    good = team.await_state("example", "Done")
    forged = [good["placement"][0] | {"affinity": affinity("forged")}]
    team.patch("Scan", "example", {"status": {"placement": forged, "findingDownloadLink": "http://elsewhere.example/"}})
    wait_for("the status to be restored", lambda: team.status("example") == good, timeout=30)


def test_a_scan_that_securecodebox_finished_is_left_alone_and_an_idle_controller_writes_nothing(team, jobs, installed):
    up_to_hooks(team, jobs, "ours", **NO_HOOKS)
    team.await_state("ours", "Done")
    team.await_event("Done")
    installed.controller.stop()
    theirs = {
        "state": "Done",
        "rawResultType": "nmap-xml",
        "findingDownloadLink": "https://bucket.example/findings.json",
    }
    team.create(scan("theirs"))
    team.patch("Scan", "theirs", {"status": theirs})
    installed.writes.clear()
    installed.controller.start()

    team.create(scan("sentinel"))  # queued after the others, so they have had their turn once it is through two steps
    jobs.deliver("scan-sentinel", b"x")
    team.await_state("sentinel", "Parsing")
    assert [path for path in installed.writes if f"{team.namespace}/scans/" in path and "sentinel" not in path] == []
    assert team.status("theirs") == theirs


def test_nulls_that_charts_render_count_as_absent(team, jobs):
    nothing = dict.fromkeys(["env", "volumes", "affinity", "tolerations", "resources"])
    context = {"securityContext": {"capabilities": {"drop": None}}, "volumeMounts": None}
    team.create(scan_type("theirs", context, initContainers=None), hook(**nothing), rule(**nothing))
    up_to_hooks(team, jobs, scanType="theirs", cascades={"matchLabels": None}, **nothing)
    jobs.wait("notify-example")
    assert team.status("example")["cascade"] == {"created": 2, "refused": 0, "refusals": []}


def test_a_scan_nested_too_deeply_to_decode_stops_no_other(team, installed):
    deep = json.dumps(scan("deep", resources={"limits": {"cpu": "DEEP"}})).replace('"DEEP"', "[" * 5000 + "]" * 5000)
    team.kubectl("create", f"--raw=/apis/{EXECUTION}/namespaces/{team.namespace}/scans", "-f-", stdin=deep)
    try:
        team.create(scan("watched"))
        team.await_state("watched", "Scanning")
        installed.controller.stop()
        team.create(scan("listed"))
        installed.controller.start()
        team.await_state("listed", "Scanning")
    finally:
        team.kubectl("delete", "scan", "deep")


def test_suspend_holds_a_scan(team, jobs):
    team.create(scan(suspend=True))
    team.await_reason("example", "Suspended")
    assert jobs.names() == []
    team.patch("Scan", "example", {"spec": {"suspend": False}})
    assert team.await_state("example", "Scanning")["observedGeneration"] == 2


def test_ttls_apply_once_the_scan_has_ended(team, jobs):
    team.patch("ScanType", "nmap", {"spec": {"jobTemplate": {"spec": {"ttlSecondsAfterFinished": 0}}}})
    team.create(scan(ttlSecondsAfterFinished=1))
    assert "ttlSecondsAfterFinished" not in jobs.wait("scan-example")["spec"]
    jobs.fail("scan-example", "DeadlineExceeded")
    wait_for("the Scan to go", lambda: team.get("Scan", "example") is None, timeout=30)
    assert jobs.wait("scan-example")["spec"]["ttlSecondsAfterFinished"] == 0


def test_an_edited_role_gets_its_rules_back(team, jobs, monkeypatch):
    monkeypatch.setattr(service_accounts, "FRESH", 0)
    team.create(scan("first"))
    jobs.wait("scan-first")
    rules = team.get("Role", "lurker")["rules"]
    team.patch("Role", "lurker", {"rules": [{"apiGroups": [""], "resources": ["secrets"], "verbs": ["get"]}]})
    team.create(scan("second"))
    jobs.wait("scan-second")
    assert team.get("Role", "lurker")["rules"] == rules


def test_the_longest_names_give_valid_jobs_of_their_own(team):
    names = ["a" * 51 + "." + "b" * 200 + end for end in "xy"]
    team.create(*map(scan, names))
    assert len({team.await_state(name, "Scanning")["placement"][0]["job"] for name in names}) == 2


@pytest.mark.slow
@pytest.mark.parametrize("program", HELMS)
def test_the_scanners_chart_leaves_out_what_the_namespace_has_from_elsewhere(admin, program):
    team = admin.new_namespace()
    team.create(scan_type("sslyze"), parser("trivy-json"))
    for _install_then_upgrade in range(2):
        chart = charts.archive("scanners")
        helm(team.kubeconfig, "upgrade", "--install", "scanners", chart, "-n", team.namespace, program=program)
        owners = {each["metadata"]["name"]: "labels" in each["metadata"] for each in team.list("ScanType")}
        assert owners == {"nmap": True, "ssh-audit": True, "sslyze": False}
