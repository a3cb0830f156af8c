"""The checks on a real API server, under the chart's own RBAC, with Kubernetes' real default roles."""

import asyncio
import json
import logging
from datetime import UTC, datetime

import pytest
from prometheus_client import REGISTRY

from scripts import charts, deploy
from scripts.cluster.apiserver import bare_api_server
from scripts.cluster.clients import helm
from scripts.process import wait_for
from tests.support.audit import World
from tests.support.checks import Cluster
from tests.support.cli import watchclock
from tests.support.kube import Kube
from tests.support.policies import OWNER_CEL, constraint, template, thing
from watchclock.audit import cronjob
from watchclock.audit.auditor import Auditor
from watchclock.audit.recording import RunRecorder
from watchclock.checks import fields
from watchclock.checks.catalog import built_in
from watchclock.checks.run import run_checks
from watchclock.checks.settings import CheckSettings
from watchclock.kube import config
from watchclock.kube.client import Client
from watchclock.kube.objects import ApiError
from watchclock.nodecheck import main as node_check
from watchclock.policy.cluster import ClusterSource

pytestmark = pytest.mark.slow
ON = {"enabled": True}
CUSTOM = {
    "title": "Every namespace has an owner",
    "controls": ["acme/K8S-4"],
    "kinds": [{"apiVersion": "v1", "kind": "Namespace"}],
    "appliesIf": "object.metadata.name == 'shop'",
    "expression": "object.metadata.labels.?owner.hasValue()",
}
AUDIT = {"mode": "CronJob", "nodeCheck": ON, "checks": {"custom": {"owned": CUSTOM}}}
VALUES = {
    "global": {"agentWaivers": {"expiresAt": "2999-01-01T00:00:00Z"}},
    "keylime": ON,
    "controller": {"audit": AUDIT, "admission": ON, "attestation": ON, "ntp": {"servers": ["ntp.example"]}},
}


@pytest.fixture(scope="module")
def world(tmp_path_factory):
    charts.package()
    folder = tmp_path_factory.mktemp("checks")
    with bare_api_server(folder) as kubeconfig:
        deploy.install_crds(kubeconfig)
        install = ("install", "watchclock", charts.archive("watchclock"), "-n", deploy.NAMESPACE, "--values=-")
        helm(kubeconfig, *install, stdin=json.dumps(VALUES))
        world = World(Kube(kubeconfig), folder)
        world.kube.kubectl("delete", "validatingwebhookconfigurations", "--all")  # no pod answers here
        node = {"name": "cp", "labels": {"node-role.kubernetes.io/control-plane": ""}}
        world.add(thing("Namespace", "shop"), {"apiVersion": "v1", "kind": "Node", "metadata": node})
        yield world


class Recorded:
    """Stands in for the record's writer, and keeps the details of the last run."""

    enabled, details = True, None

    def session(self, _):
        return asyncio.Lock()

    def add(self, *_, details):
        self.details = details or self.details
        return True


def audited(world):
    """The details of a run of the CronJob's program, with its checks by name."""

    async def job():
        async with Client(world.access) as client:
            await cronjob.run_once(client, Auditor(client, world.settings, runs).audit, runs)

    runs = RunRecorder(Recorded())
    asyncio.run(job())
    details = runs.recorder.details
    return details, {each.check.removeprefix("cis-"): each for each in details.checks}


def test_default_roles_and_our_own_objects_fail_nothing_and_a_failed_check_is_no_violation(world, caplog, monkeypatch):
    paths, page = [], ClusterSource._page
    monkeypatch.setattr(ClusterSource, "_page", lambda self, path, query: paths.append(path) or page(self, path, query))
    for workload in world.get("daemonsets,deployments,statefulsets", "-A")["items"]:
        pod, metadata = workload["spec"]["template"], workload["metadata"]
        pod["metadata"] |= {"name": f"{metadata['name']}-x", "namespace": metadata["namespace"]}
        claims = workload["spec"].get("volumeClaimTemplates", [])
        pod["spec"]["volumes"] = pod["spec"].get("volumes", []) + [
            {"name": each["metadata"]["name"]} for each in claims
        ]
        world.add({"apiVersion": "v1", "kind": "Pod", **pod})
    with caplog.at_level(logging.INFO):
        _, checks = audited(world)
    assert paths.count("/api/v1/pods") == 1
    failed = {name: [each.name for each in it.offenders] for name, it in checks.items() if it.status == "Failed"}
    assert failed == {"5.2.1": ["default", "shop"], "5.3.2": ["default", "shop", "watchclock"], "owned": ["shop"]}
    assert "of Kubernetes' own and 1 of Watchclock's own" in checks["5.1.2"].reason
    assert {each.waiver for each in checks["5.2.3"].offenders} == {
        f"watchclock-{agent}-baseline-host-namespaces" for agent in ("node-check", "time-agent")
    }
    run = world.get("auditschedule", "default")["status"]["runs"][0]
    assert (run["outcome"], run["violations"], run["checks"]["Failed"]) == ("Complete", 0, 3)
    assert sum(run["checks"].values()) == len(checks) == 132
    labels = {"check": "cis-5.3.2", "severity": "MEDIUM", "status": "Failed"}
    assert REGISTRY.get_sample_value("watchclock_audit_check", labels) == 1
    assert "the check cis-5.3.2 failed" in caplog.text

    admin = world.kube.kubeconfig
    assert "3 failed checks" in watchclock("status", kubeconfig=admin).stdout
    listed = watchclock("audit", "checks", kubeconfig=admin)
    assert (listed.returncode, " 3 Failed, " in listed.stdout) == (1, True), listed.stderr
    assert "  Namespace shop\n" in watchclock("audit", "checks", "owned", "5.1.1", kubeconfig=admin).stdout
    codes = [watchclock("audit", "checks", each, kubeconfig=admin).returncode for each in ("cis-5.1.1", "1.2.1", "9.9")]
    assert codes == [0, 2, 2]


def test_a_mirror_pod_counts_only_in_kube_system_and_a_node_reports_only_for_itself(world, tmp_path):
    cluster, agents = Cluster(tmp_path), world.kube.within("watchclock-node-check")
    pod, uid = cluster.mirrors["kube-scheduler"], world.get("node", "cp")["metadata"]["uid"]
    pod["metadata"]["ownerReferences"][0]["uid"] = uid
    pod["spec"]["containers"][0]["image"] = "registry.example/scheduler"
    del pod["metadata"]["uid"]

    def with_the_pod_in(namespace):
        pod["metadata"]["namespace"] = namespace
        world.kube.within(namespace).create(pod)
        world.kube.within(namespace).patch("Pod", "kube-scheduler-cp", {"status": {"phase": "Running"}})
        checks = audited(world)[1]
        world.kube.within(namespace).kubectl("delete", "pod", "kube-scheduler-cp", "--force")
        return [checks[each].status for each in ("1.4.1", "4.2.1", "1.1.1")]

    assert with_the_pod_in("shop") == ["NotChecked"] * 3

    bound, unbound = (config.load(agents.kubeconfig_for("watchclock-node-check", tmp_path)) for _ in range(2))
    to_node = ("--bound-object-kind=Node", "--bound-object-name=cp")
    bound.config.user.token = agents.kubectl("create", "token", "watchclock-node-check", *to_node).strip()
    other = {"apiVersion": "v1", "kind": "Node", "name": "other", "uid": uid}

    async def report(access, node=None):
        async with Client(access) as client:
            try:
                await node_check.publish(client, node or await node_check.own_node(client), cluster.facts())
            except ApiError as error:
                return str(error)
        return ""

    for access in (bound, unbound):  # The API server takes a moment to load a new admission policy.
        wait_for("a refusal", lambda it=access: "only the NodeReport of the node" in asyncio.run(report(it, other)))
    assert asyncio.run(report(bound)) == ""
    assert with_the_pod_in("kube-system") == ["Passed"] * 3
    assert datetime.fromisoformat(world.get("nodereport", "cp")["reportedAt"]) <= datetime.now(UTC)


def test_a_field_that_the_kind_does_not_have_keeps_a_check_from_passing(world):
    containers = "(object.spec.containers + object.spec.?initContainers.orValue([]))"
    spec = {"spec": "has(object.spec.template) ? object.spec.template.spec : object.spec"}
    cases = {
        "!has(object.spec.hostNetwrok)": "hostNetwrok where there is no such field; did you mean hostNetwork?",
        '!("privileged" in variables.spec)': "privileged where",
        f"{containers}.all(c, !c.?securityContext.?privilged.orValue(false))": "did you mean privileged?",
        "variables.spec.containers.map(c, c.resources).all(r, !has(r.limit))": "did you mean limits?",
        "!has(variables.spec.containers.filter(c, true)[0].imag)": "did you mean image?",
        f"{containers}.all(c, !c.?resources.?limits.?gpu.hasValue() && !('x' in c.?args.orValue([])))": "",
        "!has(variables.spec.hostUsers) && !object.metadata.?labels.?nmae.hasValue()": "",
    }
    kinds = [{"apiVersion": "v1", "kind": "Pod"}, {"apiVersion": "apps/v1", "kind": "Deployment"}]
    custom = {each: {"title": "t", "kinds": kinds, "variables": spec, "expression": each} for each in cases}
    schedules = [{"apiVersion": "watchclock.dev/v1alpha1", "kind": "AuditSchedule"}]
    custom["crd"] = {"title": "t", "kinds": schedules, "expression": "!has(object.spek) && has(object.metadata.name)"}

    async def results():
        async with Client(world.access) as client:
            source = await ClusterSource.discover(client)
            for name, check in built_in().items():  # They show that right expressions are left alone.
                assert await fields.misspelt(source, check, documents) == [], name
            return {each.check: each for each in (await run_checks(source, CheckSettings(custom=custom), [])).checks}

    documents = {}
    found = asyncio.run(results())
    for name, mistake in (cases | {"crd": "the field spek where"}).items():
        assert (mistake in found[name].reason, "no such field" in found[name].reason) == (True, bool(mistake)), name
        assert not mistake or found[name].status == "NotChecked"


def test_a_policy_is_recorded_with_its_controls_and_the_number_that_it_examined(world):
    def annotated(document, text):
        document["metadata"]["annotations"] = {"watchclock.dev/controls": text}
        return document

    match = {"kinds": [{"kinds": ["Namespace"]}], "name": "shop"}
    rule = {"apiGroups": [""], "apiVersions": ["v1"], "operations": ["CREATE"], "resources": ["nodes"]}
    specs = {
        "": {"matchConstraints": {"resourceRules": [rule]}, "validations": [{"expression": "true"}]},
        "Binding": {"policyName": "nodes", "validationActions": ["Audit"]},
    }
    admission = [
        {"apiVersion": "admissionregistration.k8s.io/v1", "kind": f"ValidatingAdmissionPolicy{end}", "spec": spec}
        | annotated({"metadata": {"name": "nodes"}}, f"acme/Policy{end}")
        for end, spec in specs.items()
    ]
    world.add_templates(annotated(template("Owner", OWNER_CEL), "nist-800-53/CM-8"))
    owner = annotated(constraint("Owner", match=match), " acme/K8S-4;,nist-800-53/CM-8\n")
    world.add(owner, *admission)
    policies = {each.name: (each.examined, each.controls) for each in audited(world)[0].policies}
    world.kubectl("delete", [owner, *admission])
    assert policies["owner"] == (1, ["nist-800-53/CM-8", "acme/K8S-4"])
    assert policies["nodes"] == (1, ["acme/Policy", "acme/PolicyBinding"])
    assert policies["baseline-privileged"][1] == ["nist-800-53/AC-6", "nist-800-53/CM-7"]
