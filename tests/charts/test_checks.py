"""The values of the checks, and the node check's rights."""

import json

import msgspec
import pytest

from tests.support.render import RenderError, one, render
from watchclock.audit.settings import Settings
from watchclock.nodecheck.main import Settings as NodeCheckSettings

NAME = "watchclock-node-check"
POD = [{"apiVersion": "v1", "kind": "Pod"}]


def settings(objects, name, model):
    return msgspec.json.decode(one(objects, "ConfigMap", name)["data"]["settings.json"], type=model)


def test_the_benchmark_is_on_and_the_node_check_off_by_default():
    objects = render("controller", {})
    checks = settings(objects, "watchclock-audit", Settings).checks
    assert (checks.cis, checks.node_report_seconds, checks.own_namespaces) == (True, None, ["watchclock"])
    assert "node-check" not in json.dumps(objects)


def test_the_node_check_can_only_read_its_host_and_write_reports():
    shared = {"networkPolicies": {"enabled": True}, "imagePullSecrets": ["pull"], "priorityClassName": "security"}
    objects = render("controller", {"global": shared, "audit": {"nodeCheck": {"enabled": True}}})
    pod = one(objects, "DaemonSet", NAME)["spec"]["template"]["spec"]
    [container] = pod["containers"]
    assert all(each["readOnly"] for each in container["volumeMounts"])
    modes = [(each.get("recursiveReadOnly"), each.get("mountPropagation")) for each in container["volumeMounts"][1:]]
    assert modes == [("IfPossible", None), ("IfPossible", None), (None, "HostToContainer")]  # /var/lib has volumes
    mounted = [each["hostPath"] for each in pod["volumes"] if "hostPath" in each]
    assert mounted == [
        {"path": each, "type": "Directory"} for each in settings(objects, NAME, NodeCheckSettings).host_paths
    ]
    assert (container["securityContext"]["capabilities"], "hostNetwork" in pod) == ({"drop": ["ALL"]}, False)
    assert (pod["imagePullSecrets"], pod["priorityClassName"]) == ([{"name": "pull"}], "security")
    assert [each["resources"] for each in one(objects, "ClusterRole", NAME)["rules"]] == [["nodereports"]]
    network = one(objects, "NetworkPolicy", NAME)["spec"]
    assert (network["policyTypes"], "ingress" in network) == (["Ingress", "Egress"], False)
    assert "nodes/proxy" not in json.dumps(objects)


@pytest.mark.parametrize(
    ("audit", "error"),
    [
        ({"checks": {"custom": {"mine": {"title": "t", "kinds": POD}}}}, "custom.mine needs an expression"),
        ({"checks": {"custom": {"mine": {"title": "t", "expression": "true"}}}}, "custom.mine needs an expression"),
        ({"checks": {"custom": {"mine": {"title": "t", "expresion": "true"}}}}, "expresion"),
        ({"checks": {"custom": {"mine": {"title": "t", "controls": ["AC-3"]}}}}, "controls"),
        ({"checks": {"custom": {"cis-1.2.1": {"title": "t"}}}}, "a name of the benchmark's form"),
        ({"nodeCheck": {"enabled": True, "namespace": "watchclock"}}, "must differ from the release's"),
        ({"nodeCheck": {"hostPaths": ["/etc/../run"]}}, "hostPaths"),
    ],
)
def test_bad_values_fail_the_install(audit, error):
    with pytest.raises(RenderError, match=error):
        render("controller", {"audit": audit})
