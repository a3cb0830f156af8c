"""Real scans, as a team runs them."""

import json

import pytest
from jsonschema import Draft7Validator

from scripts import charts, deploy
from scripts.cluster.clients import helm
from scripts.paths import ROOT
from scripts.process import wait_for
from tests.e2e.scanning import RESULT, SAMPLE, add_scanner, member
from tests.support.cli import watchclock
from tests.support.objects import IMAGE, scan, scan_type, toleration
from tests.support.status import await_check

DEMO = ROOT / "examples" / "demo"
RESTRICTED = {"runAsNonRoot": True, "allowPrivilegeEscalation": False, "capabilities": {"drop": ["all"]}}
NO_HOOKS = {"hookSelector": {"matchLabels": {"no": "hook"}}}
LOOPBACK = ["-Pn", "-p80", "127.0.0.1"]


@pytest.fixture(scope="module", autouse=True)
def ours(install):
    return install()


def test_a_team_member_with_only_a_kubeconfig_scans_and_reads_findings(admin, team, tmp_path):
    admin.kubectl("apply", "-f", DEMO / "target.yaml")
    team.kubectl("apply", "-f", DEMO / "rule.yaml")
    admin.kubectl("rollout", "status", "-n", "demo", "deployment/shop", "--timeout=2m")
    editor = member(team, tmp_path, "edit")

    result = watchclock(
        "scan", "nmap", "--name=shop", "--cascade", "--", "-Pn", "-p21,80", "shop.demo.svc", kubeconfig=editor
    )
    assert result.returncode == 0, result.stderr
    assert [line.split(": ")[1] for line in result.stderr.splitlines() if " shop: " in line][-1] == "Done"
    assert "is on node" in result.stderr
    assert " ".join(result.stdout.splitlines()[1].split()).startswith(
        "MEDIUM FTP Anonymous FTP Login possible ftp://shop.demo.svc:21"
    )

    findings = json.loads(watchclock("findings", "shop", "-o", "json", kubeconfig=editor).stdout)
    Draft7Validator(json.loads((ROOT / "schemas" / "findings.json").read_text())).validate(findings)
    assert [each["name"] for each in findings] == ["Open Port: 21 (ftp)", "Open Port: 80 (http)", "Host: shop.demo.svc"]
    assert watchclock("findings", "shop", "--cascade", kubeconfig=editor).stdout == result.stdout
    assert team.kubectl("get", "scan", "shop", "--no-headers").split()[:5] == ["shop", "nmap", "Done", "3", "Done"]

    assert await_check(admin.kubeconfig, "store", "ok")["summary"] == "takes results"  # through the service proxy

    team.kubectl("delete", "scans", "--field-selector=metadata.name!=shop")
    partial = watchclock("findings", "shop", "--cascade", kubeconfig=editor)
    assert (partial.returncode, "1 of its follow-up scans were deleted" in partial.stderr) == (1, True)

    denied = watchclock("findings", "shop", kubeconfig=member(team, tmp_path, "view"))
    assert (denied.returncode, denied.stdout, "forbidden" in denied.stderr) == (2, "", True)


def test_a_namespace_admin_can_install_the_charts_alone(admin, tmp_path):
    team = admin.new_namespace()
    kubeconfig = member(team, tmp_path, "admin")
    for chart in ("scanners", "hooks"):
        helm(kubeconfig, "install", chart, charts.archive(chart))
    assert "Host: localhost" in helm(kubeconfig, "test", "scanners", "--logs")


@pytest.mark.parametrize("program", ["helm", "helm3"])
def test_helm_test_runs_a_real_scan_when_all_nodes_are_tainted(install, nodes, program):
    ours = install({"global": {"tolerations": [toleration("pool")]}, "controller": {"store": {"readers": []}}})
    nodes.taint_all("pool=x:NoSchedule")
    output = helm(ours.kubeconfig, "test", deploy.RELEASE, "-n", ours.namespace, "--logs", program=program)
    assert "Host: localhost" in output


def test_a_targets_text_stays_text_through_the_kubelet(team):
    hostile = SAMPLE.replace("files.example", "$(HOME)").replace("2001:db8::12", "--script=evil")
    add_scanner(
        team,
        f'printf %s "$XML" >{RESULT}; echo "given $*"',
        env=[{"name": "XML", "value": hostile.replace("$", "$$")}, {"name": "HOME", "value": "-oN"}],
    )
    by_host = {
        "matches": {"anyOf": [{"category": "Host"}]},
        "scanSpec": {"scanType": "mine", "parameters": ["{{location}}"]},
    }
    team.create(
        {
            "apiVersion": "cascading.securecodebox.io/v1",
            "kind": "CascadingRule",
            "metadata": {"name": "hosts"},
            "spec": by_host,
        }
    )

    result = watchclock("scan", "mine", "--name=root", "--cascade", "-n", team.namespace, kubeconfig=team.kubeconfig)
    assert result.returncode == 1
    assert (
        "1 of 2 follow-up scans refused: rule hosts: the parameter '{{location}}' became '--script=evil'"
        in result.stderr
    )
    [child] = [each for each in team.list("Scan") if each["metadata"]["name"] != "root"]
    assert team.kubectl("logs", f"job/{child['status']['placement'][0]['job']}", "-c", "mine") == "given $(HOME)\n"


def test_failures_end_the_scan_with_their_cause(team):
    add_scanner(team, 'eval "$1"')
    scripts = {"exits": "echo out of luck; exit 3", "silent": "true", "garbage": f"echo garbage >{RESULT}"}
    team.create(*(scan(name, scanType="mine", parameters=[script]) for name, script in scripts.items()))
    team.create(scan("typo", parameters=["-Pn", "-p80", "nothing.demo.svc.cluster.local."]))
    assert "container mine exited with code 3: out of luck" in team.await_reason("exits", "ScannerFailed")["message"]
    assert "wrote no result.xml" in team.await_reason("silent", "ResultMissing")["message"]
    assert "not XML" in team.await_reason("garbage", "ParserFailed")["message"]
    assert "scanned no address" in team.await_reason("typo", "ParserFailed")["message"]
    assert len(team.list("Pod", label_selector="watchclock.dev/scan=garbage")) == 2  # neither step was tried again


def test_a_scanner_that_restarts_in_place_has_its_last_result_uploaded(team):
    script = f'if [ -e {RESULT} ]; then printf %s "$XML" >{RESULT}; else echo half >{RESULT}; exit 1; fi'
    container = {
        "image": IMAGE,
        "command": ["sh", "-ec", script],
        "env": [{"name": "XML", "value": SAMPLE}],
        "securityContext": RESTRICTED,
    }
    team.create(scan_type("flaky", container, restartPolicy="OnFailure"), scan(scanType="flaky"))
    assert team.await_state("example", "Done")["findings"]["count"] == 15


def test_a_scanner_that_keeps_failing_or_overruns_ends_with_its_exit_code(team):
    def scanner(name, script, job, **pod):
        env = [{"name": "XML", "value": SAMPLE}]
        container = {"image": IMAGE, "command": ["sh", "-ec", script], "env": env, "securityContext": RESTRICTED}
        team.create(scan_type(name, container, job, **pod), scan(name, scanType=name, **NO_HOOKS))

    scanner("never", "echo no luck; exit 3", {"backoffLimit": 1}, restartPolicy="Never")
    scanner("on-failure", "echo no luck; exit 3", {"backoffLimit": 1}, restartPolicy="OnFailure")
    scanner("overrun", "exec sleep 600", {"activeDeadlineSeconds": 15}, terminationGracePeriodSeconds=1)
    for name in ("never", "on-failure"):
        assert "exited with code 3: no luck" in team.await_reason(name, "ScannerFailed")["message"]
    assert "DeadlineExceeded" in team.await_reason("overrun", "ScannerFailed")["message"]
    assert wait_for("the exit code", lambda: team.status("overrun").get("failure"))["exitCode"] == 137

    team.kubectl("delete", "jobs", "--all", "--cascade=foreground")
    assert {key: team.status("never")["failure"][key] for key in ("exitCode", "log")} == {
        "exitCode": 3,
        "log": "no luck",
    }


def test_a_sidecar_that_never_exits_holds_up_neither_a_success_nor_a_failure(team):
    proxy = {"name": "proxy", "image": IMAGE, "securityContext": RESTRICTED}
    proxy["command"] = ["sh", "-c", "trap exit TERM; sleep 600 & wait"]
    add_scanner(team, 'eval "$1"', extraContainers=[proxy], env=[{"name": "XML", "value": SAMPLE}])
    team.create(scan("good", scanType="mine", parameters=[f'printf %s "$XML" >{RESULT}'], **NO_HOOKS))
    team.create(scan("bad", scanType="mine", parameters=["exit 3"]))
    assert team.await_state("good", "Done")["findings"]["count"] == 15
    assert "container mine exited with code 3" in team.await_reason("bad", "ScannerFailed")["message"]
    wait_for("the pods to end", lambda: not team.list("Pod", field_selector="status.phase=Running"))


def test_a_pod_that_the_namespace_refuses_is_explained(team):
    team.create(scan_type("rooted", {"image": IMAGE}), scan(scanType="rooted"))
    assert "violates PodSecurity" in team.await_reason("example", "PodNotCreated")["message"]


def test_a_volume_that_cannot_be_mounted_is_explained(team):
    volume = {
        "volumes": [{"name": "a", "configMap": {"name": "absent"}}],
        "volumeMounts": [{"name": "a", "mountPath": "/a"}],
    }
    team.create(scan(parameters=LOOPBACK, **volume))
    assert '"absent" not found' in team.await_reason("example", "FailedMount")["message"]


def test_everything_runs_under_any_user_and_logs_json_with_the_clusters_name(install):
    user = {"podSecurityContext": {"runAsUser": 1000770000, "runAsGroup": 0}}
    ours = install({"controller": {"scans": user}, "scanners": {"scanner": user}})
    ours.create(scan("any-user", parameters=LOOPBACK))
    jobs = [f"job/{entry['job']}" for entry in ours.await_state("any-user", "Done")["placement"]]
    sources = [
        ["deployment/watchclock-scans"],
        ["deployment/watchclock-store"],
        [jobs[0], "-c", "lurker"],
        jobs[1:],
    ]
    for source in sources:
        assert {json.loads(line)["cluster"] for line in ours.kubectl("logs", *source).splitlines()} == {"e2e"}
    pods = [each["metadata"]["name"] for each in ours.list("Pod", label_selector="watchclock.dev/workload=scans")]
    pages = [
        ours.kubectl("get", "--raw", f"/api/v1/namespaces/watchclock/pods/{pod}:9090/proxy/metrics") for pod in pods
    ]
    leading = sorted(
        ("watchclock_scans_leader 1.0" in page, 'watchclock_scans{state="Done"}' in page) for page in pages
    )
    assert leading == [(False, False), (True, True)]
