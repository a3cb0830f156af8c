"""Placement as the scheduler and the kubelets carry it out."""

import json

import pytest
import yaml

from scripts.paths import ROOT, tool
from scripts.process import run, wait_for
from tests.e2e.nodes import REGION
from tests.support.kube import condition
from tests.support.objects import IMAGE, affinity, pod_of, required, requirement, rule, scan, scan_type, toleration

RESIDENCY = ROOT / "examples" / "residency.yaml"
RULE, SCAN = yaml.safe_load_all(RESIDENCY.read_text())
TAINT = "key1=value1:NoSchedule"
LOOPBACK = ["-Pn", "-p80", "127.0.0.1"]


def residency(**changes):
    return SCAN | {"spec": {key: value for key, value in (SCAN["spec"] | changes).items() if value is not None}}


def child_of(kube, parent):
    def find():
        owned = (
            each for each in kube.list("Scan") if each["metadata"].get("ownerReferences", [{}])[0].get("name") == parent
        )
        return next((each["metadata"]["name"] for each in owned), None)

    return wait_for(f"a child of {parent}", find)


def jobs_of(kube, name):
    return kube.list("Job", label_selector=f"watchclock.dev/scan={name}")


def nodes_of(kube, name):
    return {pod["spec"].get("nodeName") for pod in kube.list("Pod", label_selector=f"watchclock.dev/scan={name}")}


@pytest.fixture
def ours(install):
    kube = install({"global": {"boundary": []}})
    yield kube
    kube.kubectl("delete", "scans,cascadingrules", "--all", "--cascade=foreground")


@pytest.fixture
def ssd(nodes, ours):
    nodes.label(nodes.all[2], disktype="ssd")
    nodes.taint_all(TAINT)
    return nodes.all[2]


@pytest.fixture(scope="module", autouse=True)
def _store_inside_the_boundary(install):
    """A volume cannot move, so the first install has to have the boundary."""
    install()


def test_the_residency_example_gives_four_jobs_on_the_labelled_node(ours, ssd):
    ours.kubectl("apply", "-f", RESIDENCY)
    child = child_of(ours, "nmap-localhost")
    statuses = [ours.await_state(name, "Done") for name in ("nmap-localhost", child)]

    assert len(ours.list("Scan")) == 2
    jobs = jobs_of(ours, "nmap-localhost") + jobs_of(ours, child)
    names = [job["metadata"]["name"] for job in jobs]
    ours.kubectl("wait", "--for=condition=Complete", "jobs", *names)
    stems = [f"{stem}-{name}"[:57] for name in ("nmap-localhost", child) for stem in ("parse", "scan")]
    assert [name[:-6] for name in names] == stems
    assert nodes_of(ours, "nmap-localhost") == nodes_of(ours, child) == {ssd}

    query = '[.items[].spec.template.spec | pick(["affinity", "tolerations"])]'
    shown = run(tool("yq"), "-o=json", query, stdin=ours.kubectl("get", "job", "-o", "yaml"))
    assert json.loads(shown) == [{key: SCAN["spec"][key] for key in ("affinity", "tolerations")}] * 4

    for entry in statuses[0]["placement"] + statuses[1]["placement"]:
        assert (entry["node"], entry["affinity"]) == (ssd, SCAN["spec"]["affinity"])
        assert entry["from"] == dict.fromkeys(["affinity", "tolerations"], "Scan/nmap-localhost")
    assert "disktype" in ours.kubectl("describe", "scan", child).partition("Placement:")[2]


def test_without_the_toleration_the_scan_waits_says_why_and_carries_on(ours, ssd, nodes):
    ours.create(residency(tolerations=None, cascades=None))
    ours.await_reason("nmap-localhost", "Unschedulable")
    scheduled = condition(ours.status("nmap-localhost"), "Scheduled")
    assert (scheduled["status"], "untolerated taint" in scheduled["message"]) == ("False", True)
    assert "untolerated taint" in ours.await_event("Unschedulable")["message"]
    nodes.untaint(ssd)
    assert condition(ours.await_state("nmap-localhost", "Done"), "Scheduled")["status"] == "True"


def test_with_a_flag_off_the_child_falls_back_to_the_values(install, ours, nodes):
    defaults = {"affinity": affinity("yes", "fallback"), "tolerations": [toleration("key1")]}
    placed = {"scanners": {"scanner": defaults, "parser": defaults}, "hooks": {"hook": defaults}}
    install({"global": {"boundary": []}, "controller": {"scans": {"cascadeInParser": False}}, **placed})
    nodes.label(nodes.all[1], fallback="yes")
    nodes.label(nodes.all[2], disktype="ssd")
    nodes.taint_all(TAINT)
    ours.create(RULE)
    for field in defaults:
        ours.create(residency(cascades={f"inherit{field.title()}": False}) | {"metadata": {"name": field}})

    for field, node in (("affinity", nodes.all[1]), ("tolerations", nodes.all[2])):
        child = child_of(ours, field)
        levels = [entry["from"][field] for entry in ours.await_state(child, "Done")["placement"]]
        assert levels == ["scanner", "parser", "hook"]
        expected = {key: SCAN["spec"][key] for key in defaults} | {field: defaults[field]}
        assert [{key: pod_of(job)[key] for key in defaults} for job in jobs_of(ours, child)] == [expected] * 3
        assert nodes_of(ours, child) == {node}


def test_nothing_leaves_the_boundary(install, team, nodes):
    ours = install()
    outside = affinity("us", REGION)
    by_name = required({"matchFields": [requirement("metadata.name", nodes.outside)]})
    restricted = {"runAsNonRoot": True, "allowPrivilegeEscalation": False, "capabilities": {"drop": ["all"]}}
    container = {"image": IMAGE, "command": ["true"], "securityContext": restricted}
    team.create(
        scan_type("by-affinity", container, affinity=by_name),
        scan_type("by-node-name", container, nodeName=nodes.outside),
        rule(parameters=LOOPBACK, affinity=outside),
        scan("scan-affinity", parameters=LOOPBACK, affinity=outside),
        scan("scan-selector", parameters=LOOPBACK, affinity={}, nodeSelector={REGION: "us"}),
        scan("type-affinity", scanType="by-affinity"),
        scan("type-node-name", scanType="by-node-name"),
        scan(
            "parent",
            parameters=LOOPBACK,
            cascades={},
            affinity=required(*({"matchExpressions": [requirement(REGION, region)]} for region in ("us", "eu"))),
        ),
    )

    assert "nodeName" in team.await_reason("type-node-name", "Refused")["message"]
    assert jobs_of(team, "type-node-name") == []
    team.await_state("parent", "Done")
    assert nodes_of(team, "parent") <= set(nodes.inside)
    for name in ("scan-affinity", "scan-selector", "type-affinity", child_of(team, "parent")):
        assert "no node fits" in team.await_reason(name, "Unschedulable")["message"]
        assert nodes_of(team, name) == {None}

    workloads = ours.list("Pod", label_selector="watchclock.dev/workload in (scans, store)")
    assert [pod["spec"]["nodeName"] in nodes.inside for pod in workloads] == [True] * 3
    volume = ours.within(None).get(
        "PersistentVolume", ours.get("PersistentVolumeClaim", "watchclock-store")["spec"]["volumeName"]
    )
    assert nodes.outside not in json.dumps(volume["spec"].get("nodeAffinity", {})).split('"')
