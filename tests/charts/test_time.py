import json

import pytest

from scripts import charts
from scripts.paths import tool
from scripts.process import run
from tests.support.objects import placement, planned, requirement, scan
from tests.support.policies import audit_files, check, native, resource_rule
from tests.support.policies import pod as plain_pod
from tests.support.render import HELMS, RenderError, names, one, pod_specs, render
from watchclock.timesync.settings import Settings, parse
from watchclock.timesync.values import settings_of

NTP = {
    "servers": ["a.example", "2001:db8::1", {"host": "192.0.2.1", "prefer": True}],
    "keepHostSources": True,
    "maxPoll": 64,
    "pools": {
        "edge": {"nodeSelector": {"site": "edge"}, "servers": ["b.example"], "keepHostSources": False, "priority": 5},
        "strict": {"nodeSelector": {"site": "bank"}, "servers": [], "maxOffset": "1ms", "correction": None},
        "cloud": {"nodeSelector": {"site": "cloud"}, "observeOnly": True},
        "dropped": None,
    },
}
BOUNDARY = [requirement("region", "eu")]
EVERYTHING = {
    "global": {
        **placement("global"),
        "boundary": BOUNDARY,
        "imagePullSecrets": ["first"],
        "imageRegistry": "r.example",
    },
    "controller": {"ntp": NTP | {"service": {"enabled": True}}, "scans": {"requireNodes": ["clockSynced"]}},
}


def specs(objects):
    return {each["metadata"]["name"]: each["spec"] for each in objects if each["kind"] == "TimeSync"}


@pytest.mark.parametrize("ntp", [{}, NTP | {"enabled": False}])
def test_with_no_servers_or_switched_off_nothing_is_rendered(ntp):
    assert not [each for each in render("controller", {"ntp": ntp}) if "time" in each["metadata"]["name"]]


@pytest.mark.parametrize("helm", HELMS)
def test_each_pool_gets_a_time_sync_that_the_export_agrees_with(helm):
    found = specs(render("controller", {"ntp": NTP}, helm=helm))
    assert sorted(found) == ["cloud", "default", "edge", "strict"]
    assert (found["edge"].pop("priority"), "servers" in found["cloud"]) == (5, False)
    values = {"controller": {"ntp": NTP | {"pools": {**NTP["pools"], "strict": {"servers": [], "maxOffset": "1ms"}}}}}
    for name, pool in (("default", None), ("edge", "edge"), ("strict", "strict")):
        assert found[name].pop("nodeSelector", None) == (pool and NTP["pools"][pool]["nodeSelector"])
        assert parse(found[name], Settings) == settings_of(values, pool)


def test_the_charts_defaults_are_those_of_a_time_sync_written_by_hand():
    [spec] = specs(render("controller", {"ntp": {"observeOnly": True}})).values()
    assert parse(spec, Settings) == Settings(observe_only=True)


def test_with_the_service_only_pools_with_servers_of_their_own_talk_to_the_outside():
    objects = render("watchclock", EVERYTHING)
    through_service = {name: spec.get("timeService", False) for name, spec in specs(objects).items()}
    assert through_service == {"default": True, "strict": True, "edge": False, "cloud": False}
    assert [name for name in names(objects, "Service") if "time" in name] == [
        f"watchclock-time-server-{n}" for n in range(3)
    ]


def test_the_agent_runs_everywhere_in_its_own_namespace_and_the_other_pods_are_placed_and_restricted():
    objects = render("watchclock", EVERYTHING)
    pods = {
        pod["containers"][0]["name"]: pod
        for pod in pod_specs(objects)
        if pod["containers"][0]["name"].startswith("time")
    }
    assert sorted(pods) == ["time-agent", "time-restore", "time-server", "timesync"]
    for pod in pods.values():
        assert pod["imagePullSecrets"] == [{"name": "first"}]
        assert pod["containers"][0]["image"].startswith("r.example/")
    agent = pods.pop("time-agent")
    assert (agent["tolerations"], "affinity" in agent) == ([{"operator": "Exists"}], False)
    assert agent["containers"][0]["securityContext"]["capabilities"] == {"drop": ["ALL"], "add": ["DAC_OVERRIDE"]}
    assert one(objects, "DaemonSet", "watchclock-time-agent")["metadata"]["namespace"] == "watchclock-time"
    for pod in pods.values():
        assert {key: pod[key] for key in placement("global")} == placement("global")
        assert pod["securityContext"]["runAsNonRoot"]


@pytest.mark.parametrize("unconfined", [True, False])
def test_the_agent_leaves_apparmor_for_dbus_unless_that_is_switched_off(unconfined):
    agent = {} if unconfined else {"appArmorUnconfined": False}
    objects = render("watchclock", {"controller": {"ntp": {"servers": ["a.example"], "agent": agent}}})
    [container] = one(objects, "DaemonSet", "watchclock-time-agent")["spec"]["template"]["spec"]["containers"]
    assert container["securityContext"].get("appArmorProfile") == ({"type": "Unconfined"} if unconfined else None)
    waivers = [each["metadata"]["name"] for each in objects if each["kind"] == "PolicyException"]
    assert ("watchclock-time-agent-baseline-apparmor" in waivers) == unconfined


def test_the_required_label_joins_the_boundary_of_jobs_but_not_that_of_the_store():
    objects = render("watchclock", EVERYTHING)
    label = requirement("watchclock.node-restriction.kubernetes.io/clock", "synced")
    for job in planned(objects, scan(affinity={})).values():
        required = job.manifest["spec"]["template"]["spec"]["affinity"]["nodeAffinity"]
        assert required == {
            "requiredDuringSchedulingIgnoredDuringExecution": {
                "nodeSelectorTerms": [{"matchExpressions": [*BOUNDARY, label]}]
            }
        }
    assert label["key"] not in str(one(objects, "Deployment", "watchclock-store"))


def test_the_charts_own_admission_policies_do_not_make_audits_partial():
    objects = render("controller", {"ntp": NTP})
    policies = [each for each in objects if each["kind"].startswith("ValidatingAdmissionPolicy")]
    assert len(policies) == 10
    assert audit_files(*policies, *native("other", check("true"), [resource_rule("pods")]), plain_pod()).gaps == []


def test_the_notes_warn_of_too_few_servers():
    render("controller")
    command = (tool("helm"), "install", "watchclock", charts.archive("watchclock"), "--dry-run=client", "-f-")
    notes = run(*command, stdin=json.dumps({"controller": {"ntp": NTP}}), env={"KUBECONFIG": "/dev/null"})
    assert [line.split()[3] for line in notes.splitlines() if line.startswith("WARNING")] == ["edge"]


@pytest.mark.parametrize(
    ("ntp", "complaint"),
    [
        *(
            ({"servers": [name]}, "/ntp/servers/0")
            for name in ("a.example\n", "a\nallow all", "a prefer", "10.0.0.256", 5)
        ),
        ({"servers": [{"host": "a.example\nlocal"}]}, "/ntp/servers/0/host"),
        ({"servers": [{"host": "a", "prefered": True}]}, "'prefered' not allowed"),
        ({"pools": {"a": {"nodeSelector": {"a": "b"}, "servers": ["a b"]}}}, "/ntp/pools/a/servers/0"),
        ({"servers": ["a", {"host": "A"}]}, "ntp.servers has A twice"),
        ({"maxPoll": "61m"}, "/ntp/maxPoll"),
        ({"pools": {"a": {"nodeSelector": {"a": "b"}}}}, "ntp.pools.a needs servers"),
        ({"pools": {"default": {"nodeSelector": {}, "servers": ["a"]}}}, "ntp.pools.default.nodeSelector is empty"),
        ({"service": {"enabled": True}}, "ntp.service.enabled needs ntp.servers"),
    ],
)
def test_a_mistake_is_named(ntp, complaint):
    with pytest.raises(RenderError) as refusal:
        render("controller", {"ntp": ntp})
    assert complaint in str(refusal.value)


def test_the_label_cannot_be_required_without_time_sync():
    with pytest.raises(RenderError, match="nothing would set that label"):
        render("controller", {"scans": {"requireNodes": ["clockSynced"]}})
