"""When the built-in cascading-scans hook shares the parser's Job, with the definitions that the charts render."""

import pytest
import yaml

from scripts.paths import ROOT
from tests.support.objects import affinity, hook, pod_of, scan, toleration, typed
from tests.support.render import one, render
from watchclock.api.scans import Hook, ParseDefinition
from watchclock.cli.manifests import Manifest
from watchclock.cli.scans.manifests import collect_scan_manifests
from watchclock.scans import cascade_hook
from watchclock.scans.jobs.factory import JobFactory
from watchclock.storage.links import Links

SECRET = {"name": "TOKEN", "valueFrom": {"secretKeyRef": {"name": "a", "key": "b"}}}


def parts(of_parser=None, of_hook=None, values=None, **spec):
    objects = render("watchclock", values)
    settings = collect_scan_manifests(Manifest("test", each) for each in objects).settings
    the_scan = typed(scan(**spec))
    parser, cascade = one(objects, "ParseDefinition", "nmap-xml"), one(objects, "ScanCompletionHook", "cascading-scans")
    return (
        JobFactory(the_scan, settings, Links(settings.store_url, b"key", the_scan.metadata)),
        typed(changed(parser, of_parser or {}), ParseDefinition),
        typed(changed(cascade, of_hook or {}), Hook),
    )


def changed(definition, fields):
    return definition | {
        "spec": definition["spec"] | fields | {"env": definition["spec"]["env"] + fields.get("env", [])}
    }


def parser_job(*others, **changes):
    """Returns the parser's Job as it is alone, and as the controller makes it."""
    factory, definition, cascade = parts(cascades={}, **changes)
    hooks = [cascade, *(typed(each, Hook) for each in others)]
    return factory.parser(definition), cascade_hook.added_to_parser(
        factory, factory.parser(definition), definition, hooks
    )


def test_the_job_gets_the_hooks_account_and_settings_and_nothing_else():
    alone, both = parser_job(hook("beside"), hook("later", type="ReadAndWrite", priority=-1))
    before, after = ({each["name"]: each for each in pod_of(job)["containers"][0].pop("env")} for job in (alone, both))
    assert {name: each["value"] for name, each in after.items() if before.get(name) != each} == {
        "WATCHCLOCK_PROGRAM": "parser-and-cascade",
        "WATCHCLOCK_HOOK_SETTINGS": '{"maxChildren":200,"maxDepth":5}',
    }
    assert pod_of(both) == pod_of(alone) | {"serviceAccountName": "cascading-scans"}
    assert (both.urls, both.placement) == (alone.urls, alone.placement)


@pytest.mark.parametrize("profile", ["production.yaml", "demo/values.yaml"])
def test_no_global_value_keeps_them_apart(profile):
    values = yaml.safe_load((ROOT / "examples" / profile).read_text())
    values["global"] |= {
        "clusterName": "eu-1",
        "proxy": {"httpsProxy": "http://proxy.example:3128"},
        "caBundle": {"configMap": "corporate-ca"},
        "imagePullSecrets": [{"name": "registry"}],
        "priorityClassName": "scans",
    }
    assert cascade_hook.RUNS_HOOK in parser_job(values=values)[1].manifest["metadata"]["annotations"]


@pytest.mark.parametrize("step", ["of_parser", "of_hook"])
@pytest.mark.parametrize(
    "difference",
    [
        {"affinity": affinity("a")},
        {"tolerations": [toleration("a")]},
        {"nodeSelector": {"a": "b"}},
        {"image": "registry.example/watchclock/watchclock:0.2.0"},
        {"imagePullSecrets": [{"name": "a"}]},
        {"resources": {"limits": {"memory": "1Gi"}}},
        {"volumes": [{"name": "a", "secret": {"secretName": "a"}}]},
        {"env": [SECRET]},
        {"env": [{"name": "WATCHCLOCK_PROGRAM", "value": "webhook"}]},
    ],
)
def test_any_difference_between_the_pods_keeps_them_apart(step, difference):
    alone, made = parser_job(**{step: difference})
    assert made == alone


@pytest.mark.parametrize(
    ("others", "changes"),
    [
        ([hook(type="ReadAndWrite")], {}),
        ([hook(priority=1)], {}),
        ([hook(f"hook-{number}") for number in range(50)], {}),
        ([], {"hookSelector": {"matchLabels": {"no": "hook"}}}),
        ([], {"of_hook": {"serviceAccountName": "narrow"}}),
    ],
)
def test_the_hook_does_not_run_out_of_turn_unselected_or_under_another_account(others, changes):
    alone, made = parser_job(*others, **changes)
    assert made == alone


def test_a_scans_placement_that_overrides_the_difference_lets_them_share():
    alone, both = parser_job(of_hook={"affinity": affinity("hook")}, affinity=affinity("scan"))
    assert (both != alone, pod_of(both)["affinity"]) == (True, affinity("scan"))


@pytest.mark.parametrize(
    ("changes", "idle"),
    [({}, True), ({"cascades": {}}, False), ({"of_hook": {"image": "registry.example/hook-cascading-scans:5"}}, False)],
)
def test_only_the_built_in_hook_is_known_to_be_idle_without_cascades(changes, idle):
    factory, _, cascade = parts(**changes)
    assert cascade_hook.has_nothing_to_do(factory, cascade) == idle
