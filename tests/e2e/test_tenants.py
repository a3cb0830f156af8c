"""What a team can do to the other teams and to the evidence, with `view`, `edit` or `watchclock-scan-user`."""

import base64
import json

import pytest

from scripts import charts, deploy
from scripts.cluster.clients import helm
from scripts.process import ScriptError, wait_for
from tests.e2e.nodes import REGION
from tests.e2e.scanning import member
from tests.support.cli import watchclock
from tests.support.kube import Kube, condition
from tests.support.objects import IMAGE, affinity, hook, parser, pod_of, requirement, scan, scan_type
from tests.support.status import await_check
from watchclock.api.store_endpoint import CA_KEY

AUTHORS = ["watchclock-scan-user", "edit"]
RESTRICTED = {"runAsNonRoot": True, "allowPrivilegeEscalation": False, "capabilities": {"drop": ["ALL"]}}
NO_HOOKS = {"hookSelector": {"matchLabels": {"no": "hook"}}}
TRIVY = """
import base64, json, os, sys, time
time.sleep(float(sys.argv[2]))
found = [
    {"VulnerabilityID": f"CVE-2099-{n}", "PkgName": "a", "InstalledVersion": "1",
     "Severity": "LOW" if n else "CRITICAL", "Description": base64.b64encode(os.urandom(1500)).decode()}
    for n in range(int(sys.argv[1]))
]
result = {"Target": "app", "Class": "lang-pkgs", "Type": "gomod", "Vulnerabilities": found}
report = {"SchemaVersion": 2, "ArtifactName": "shop:1", "ArtifactType": "container_image", "Results": [result]}
json.dump(report, open("/home/securecodebox/result.xml", "w"))
"""
"""A stand-in for Trivy. Its parameters are the number of findings, the first of them critical, and seconds to take."""
ROOM = f"/api/v1/namespaces/{deploy.NAMESPACE}/services/https:watchclock-store:https/proxy/record/room"
CALLER = """
import ssl, sys, urllib.error, urllib.request
ssl._create_default_https_context = ssl._create_unverified_context
for url, body in zip(sys.argv[1:], (None, b"[]")):
    try:
        print(urllib.request.urlopen(urllib.request.Request(url, body, method="PUT" if body else "GET")).status)
    except urllib.error.HTTPError as error:
        print(error.code)
"""


def pod(name, *command, **spec):
    container = {"name": name, "image": IMAGE, "command": list(command), "securityContext": RESTRICTED}
    container["volumeMounts"] = [{"name": each["name"], "mountPath": "/mnt"} for each in spec.get("volumes", [])]
    spec |= {"containers": [container], "restartPolicy": "Never", "terminationGracePeriodSeconds": 0}
    spec["securityContext"] = {"seccompProfile": {"type": "RuntimeDefault"}}
    return {"apiVersion": "v1", "kind": "Pod", "metadata": {"name": name}, "spec": spec}


def fake_trivy(name="fake", **pod):
    container = {"image": IMAGE, "command": ["python3", "-c", TRIVY], "securityContext": RESTRICTED}
    definition = scan_type(name, container, **pod)
    definition["spec"]["extractResults"]["type"] = "trivy-json"
    return definition


def finding(name, count=2, seconds=0, **spec):
    return scan(name, scanType="fake", parameters=[str(count), str(seconds)], **spec)


def acting_as(role, team, tmp_path):
    return Kube(member(team, tmp_path, role), team.namespace)


def reported(admin, team):
    """The report's Scans of a team by name, and the rest of it, once it has the end of all that have ended."""

    def probe():
        [cluster] = json.loads(watchclock("report", "-o=json", kubeconfig=admin.kubeconfig).stdout)["clusters"]
        own = {each["name"]: each for each in rows(cluster, "scans", team)}
        ended = [name for name, state in team.states().items() if state in ("Done", "Errored")]
        return all(own.get(name, {}).get("state") in ("Done", "Errored") for name in ended) and (own, cluster)

    return wait_for("the Scans in the report", probe, interval=1)


def rows(cluster, kind, team):
    return [each for each in cluster[kind] if each["namespace"] == team.namespace]


@pytest.fixture(scope="module", autouse=True)
def ours(install):
    return install()


@pytest.fixture
def other(admin):
    other = admin.new_namespace()
    helm(admin.kubeconfig, "install", "scanners", charts.archive("scanners"), "-n", other.namespace)
    other.create(fake_trivy())
    yield other
    admin.delete("Namespace", other.namespace)


@pytest.mark.parametrize("role", AUTHORS)
def test_no_definition_reaches_the_node_even_where_pod_security_would_allow_it(admin, team, tmp_path, role):
    admin.kubectl("label", "namespace", team.namespace, "pod-security.kubernetes.io/enforce-")
    user, volumes = acting_as(role, team, tmp_path), [{"name": "node", "hostPath": {"path": "/var/lib"}}]
    parsed = fake_trivy("by-parser")
    parsed["spec"]["extractResults"]["type"] = "mine"
    user.create(fake_trivy("by-volume", volumes=volumes), fake_trivy("by-pid", hostPID=True), fake_trivy("by-hook"))
    user.create(parsed, parser("mine", image=IMAGE, volumes=volumes), hook(image=IMAGE, volumes=volumes))
    routes = {"by-volume": "ScanType", "by-pid": "hostPID", "by-parser": "ParseDefinition", "by-hook": "notify"}
    user.create(*(scan(name, scanType=name, parameters=["1", "0"]) for name in routes))
    for name, culprit in routes.items():
        assert culprit in team.await_reason(name, "Refused")["message"]
    assert [word for word in ("hostPath", "hostPID") if word in team.kubectl("get", "jobs,pods", "-o=json")] == []


def test_what_a_viewer_sees_of_a_job_neither_reads_nor_writes_a_result(team, other, tmp_path):
    viewer = acting_as("view", team, tmp_path)
    team.patch("ParseDefinition", "trivy-json", {"spec": {"nodeSelector": {"parser": "wait"}}})
    team.create(fake_trivy(), finding("viewed"))
    team.await_reason("viewed", "Unschedulable")  # so the parser's URLs are valid for as long as this test takes
    [job] = viewer.list("Job", label_selector="securecodebox.io/job-type=parser")
    other.create(pod("caller", "python3", "-c", CALLER, *pod_of(job)["containers"][0]["args"]))
    other.kubectl("wait", "pod/caller", "--for=jsonpath={.status.phase}=Succeeded", "--timeout=2m")
    assert other.kubectl("logs", "caller").split() == ["403", "403"]
    for hidden in ("secret/watchclock-job-signatures", "scan/viewed"):
        with pytest.raises(ScriptError, match="Forbidden"):
            viewer.kubectl("get", hidden)
    with pytest.raises(ScriptError, match="Forbidden"):
        viewer.kubectl("patch", "job", job["metadata"]["name"], "-p", '{"spec": {"suspend": true}}')

    thief = acting_as("watchclock-scan-user", team, tmp_path)
    thief.create(finding("thief", volumes=[{"name": "a", "secret": {"secretName": "watchclock-job-signatures"}}]))
    assert "belongs to Watchclock itself" in team.await_reason("thief", "Refused")["message"]


def test_a_real_scans_pods_show_a_viewer_no_signature_and_no_result(team, tmp_path):
    team.create(scan(parameters=["-Pn", "-p80", "127.0.0.1"]))
    team.await_state("example", "Done")
    viewer = acting_as("view", team, tmp_path)
    logs = viewer.kubectl("logs", "--selector=watchclock.dev/scan=example", "--all-containers", "--tail=-1")
    seen = viewer.kubectl("get", "jobs,pods,events", "-o=json") + logs
    stored = team.get("Secret", "watchclock-job-signatures")["data"]
    signatures = [base64.b64decode(each).decode() for key, each in stored.items() if key != CA_KEY]
    assert (len(signatures), [each for each in [*signatures, "80/tcp"] if each in seen]) == (3, [])


def test_a_job_that_an_editor_moves_outside_is_stopped_and_reported_so(admin, team, nodes, tmp_path):
    editor = acting_as("edit", team, tmp_path)
    held = fake_trivy("held", job={"suspend": True})  # a Job that has not started may change its affinity
    editor.create(fake_trivy(), held, finding("stays"), scan("moved", scanType="held", parameters=["2", "600"]))
    team.await_reason("moved", "JobSuspended")
    [job] = [each["metadata"] for each in editor.list("Job", label_selector="watchclock.dev/scan=moved")]
    claimed = json.loads(job["annotations"]["watchclock.dev/placement"]) | {"boundary": [requirement(REGION, "us")]}
    template = {"spec": {"affinity": affinity("us", REGION)}}
    annotations = {"watchclock.dev/placement": json.dumps(claimed)}
    editor.patch("Job", job["name"], {"metadata": {"annotations": annotations}, "spec": {"template": template}})
    editor.patch("Job", job["name"], {"spec": {"suspend": False}})

    assert f"on the node {nodes.outside}" in team.await_reason("moved", "OutsideBoundary")["message"]
    wait_for("the pod to go", lambda: not team.list("Pod", label_selector="watchclock.dev/scan=moved"), timeout=30)
    team.await_state("stays", "Done")
    scans, _ = reported(admin, team)
    assert {name: (each["state"], each["insideBoundary"]) for name, each in scans.items()} == {
        "moved": ("Errored", "no"),
        "stays": ("Done", "yes"),
    }


@pytest.mark.parametrize("role", AUTHORS)
def test_the_report_has_what_a_teams_hook_suppressed(admin, team, tmp_path, role):
    rules = [{"matches": {"anyOf": [{"severity": "HIGH"}]}, "suppress": True}]
    types = {
        "cascading-scans": {"enabled": False},
        "quiet": {"program": "rewrite-findings", "rewrite": {"rules": rules}},
    }
    chart = ("template", "quiet", charts.archive("hooks"), "-n", team.namespace, "-f-")
    user = acting_as(role, team, tmp_path)
    user.kubectl("create", "-f-", stdin=helm(admin.kubeconfig, *chart, stdin=json.dumps({"types": types})))
    user.create(fake_trivy(), finding("triaged"))
    assert team.await_state("triaged", "Done")["findings"]["count"] == 1
    _, cluster = reported(admin, team)
    found = [(each["rating"], each["state"]) for each in rows(cluster, "findings", team)]
    assert found == [("CRITICAL", "new"), ("LOW", "new")]
    changed = rows(cluster, "changedFindings", team)
    assert [(each["rating"], each["change"], each["hook"]) for each in changed] == [("CRITICAL", "removed", "quiet")]


def test_scans_that_can_never_run_leave_slots_to_another_team(admin, other, tmp_path):
    teams = [admin.new_namespace() for _ in AUTHORS]
    for role, team in zip(AUTHORS, teams, strict=True):
        typos = (finding(f"typo-{number}", nodeSelector={"regoin": "eu"}) for number in range(50))
        acting_as(role, team, tmp_path).create(fake_trivy(), *typos)

    def reasons():
        return [
            condition(each.get("status", {}), "Ready").get("reason") for team in teams for each in team.list("Scan")
        ]

    try:
        wait_for("most of them to have a Job", lambda: reasons().count("Unschedulable") >= 90, interval=2)
        other.create(finding("unhindered"))
        other.await_state("unhindered", "Done")
        wait_for("the stuck Scans to leave the cluster's limit", lambda: "Queued" not in reasons(), interval=2)
    finally:
        for team in teams:
            admin.delete("Namespace", team.namespace)


@pytest.fixture
def small_volume(admin, ours, nodes, install):
    """The store on 16 MiB: another pod's volume in memory, lent through a PersistentVolume."""
    node, memory = nodes.inside[0], {"name": "small", "emptyDir": {"medium": "Memory", "sizeLimit": "16Mi"}}
    uid = ours.create(pod("lender", "sleep", "3600", nodeName=node, volumes=[memory]))["metadata"]["uid"]
    ours.kubectl("wait", "pod/lender", "--for=condition=Ready", "--timeout=2m")
    common, size = {"accessModes": ["ReadWriteOnce"], "storageClassName": ""}, {"storage": "16Mi"}
    terms = [{"matchExpressions": [requirement("kubernetes.io/hostname", node)]}]
    volume = common | {"capacity": size, "nodeAffinity": {"required": {"nodeSelectorTerms": terms}}}
    volume["local"] = {"path": f"/var/lib/kubelet/pods/{uid}/volumes/kubernetes.io~empty-dir/small"}
    for kind, spec in (
        ("PersistentVolume", volume),
        ("PersistentVolumeClaim", common | {"resources": {"requests": size}}),
    ):
        ours.create({"apiVersion": "v1", "kind": kind, "metadata": {"name": "small"}, "spec": spec})
    install({"controller": {"store": {"persistence": {"existingClaim": "small"}}}})
    yield
    helm(admin.kubeconfig, "uninstall", deploy.RELEASE, "-n", ours.namespace, "--wait")
    ours.kubectl("delete", "pvc/small", "pv/small", "pod/lender")


def test_one_teams_large_results_leave_room_for_anothers_evidence(admin, small_volume, team, other, tmp_path):
    user = acting_as("watchclock-scan-user", team, tmp_path)
    user.create(fake_trivy())
    for number in range(9):
        user.create(finding(f"large-{number}", count=900, **NO_HOOKS))
        team.await_state(f"large-{number}", "Done", timeout=180)
        reported(admin, team)
        user.delete("Scan", f"large-{number}")
        if json.loads(admin.kubectl("get", "--raw", ROOM)).get("unkept"):
            break
    store = await_check(admin.kubeconfig, "store", "failing")
    assert "evidence is not being kept" in store["summary"]
    assert list(store["facts"]["record"]["unkept"]) == [team.namespace]

    other.create(finding("modest", count=50))
    other.await_state("modest", "Done")
    _, cluster = reported(admin, other)
    assert len(rows(cluster, "findings", other)) == 50
