"""Scanners and hooks as entries in values."""

import json

import pytest
import yaml

from scripts.paths import ROOT
from tests.support.objects import planned, pod_of, scan, toleration
from tests.support.render import HELMS, RenderError, names, one, render
from watchclock.core.programs import PROGRAMS
from watchclock.parsers import PARSERS

LOCATION = "/home/securecodebox/result"
MINE = {
    "command": ["audit", "--out", LOCATION],
    "extractResults": {"type": "mine-json", "location": LOCATION},
    "scanner": {"image": {"repository": "registry.example/scanner", "tag": "1"}},
    "parser": {"image": {"repository": "registry.example/parser", "tag": "2"}},
}
FAST = {
    "command": ["nmap", "-F", "-oX", LOCATION],
    "extractResults": {"type": "nmap-xml", "location": LOCATION},
    "defaultImage": {"repository": "localhost/watchclock/scanner-nmap"},
}


def upstream_values(name):
    return yaml.safe_load((ROOT / "tests" / "data" / name).read_text())


def test_a_users_scanner_is_one_entry_and_takes_the_shared_placement():
    objects = render("scanners", {"scanner": {"tolerations": [toleration("pool")]}, "types": {"mine": MINE}})
    jobs = planned(objects, scan(scanType="mine"))
    scanner = pod_of(jobs["scanner"])
    assert scanner["containers"][0]["command"] == ["audit", "--out", LOCATION, "shop.example"]
    assert scanner["containers"][0]["image"] == "registry.example/scanner:1"
    assert scanner["tolerations"] == [toleration("pool")]
    assert pod_of(jobs["parser"])["containers"][0]["image"] == "registry.example/parser:2"


def test_a_users_hook_is_one_entry_and_gets_a_service_account_only_if_it_has_rules():
    image = {"image": {"repository": "registry.example/hook", "tag": "1"}}
    rules = [{"apiGroups": [""], "resources": ["configmaps"], "verbs": ["get"]}]
    types = {
        "plain": {"hook": image},
        "mighty": {"type": "ReadAndWrite", "hook": image | {"priority": 1000000}, "rules": rules},
    }
    objects = render("hooks", {"types": types})
    assert "serviceAccountName" not in one(objects, "ScanCompletionHook", "plain")["spec"]
    mighty = one(objects, "ScanCompletionHook", "mighty")["spec"]
    assert (mighty["type"], mighty["priority"], mighty["serviceAccountName"]) == ("ReadAndWrite", 1000000, "mighty")
    assert rules[0] in one(objects, "Role", "mighty")["rules"]


def test_types_with_one_result_type_share_a_parser():
    objects = render("scanners", {"types": {"fast": FAST, "nmap": {"parser": {"nodeSelector": {"a": "b"}}}}})
    assert {"fast", "nmap"} <= set(names(objects, "ScanType"))
    assert one(objects, "ParseDefinition", "nmap-xml")["spec"]["nodeSelector"] == {"a": "b"}
    both = {"parser": {"nodeSelector": {"a": "b"}}}
    with pytest.raises(RenderError, match="both configure the parser of nmap-xml"):
        render("scanners", {"types": {"fast": FAST | both, "nmap": both}})


def test_a_parser_can_come_from_elsewhere():
    assert "nmap-xml" not in names(render("scanners", {"types": {"nmap": {"createParser": False}}}), "ParseDefinition")


@pytest.mark.parametrize("helm", HELMS)
def test_zero_false_and_large_numbers_survive_the_levels(helm):
    general = {"backoffLimit": 5, "suspend": True, "ttlSecondsAfterFinished": 60, "activeDeadlineSeconds": 2592000}
    own = {
        "backoffLimit": 0,
        "suspend": False,
        "ttlSecondsAfterFinished": 0,
        "securityContext": {"runAsNonRoot": False},
    }
    objects = render("scanners", {"scanner": general, "types": {"nmap": {"scanner": own}}}, helm=helm)
    job = one(objects, "ScanType", "nmap")["spec"]["jobTemplate"]["spec"]
    context = job.pop("template")["spec"]["containers"][0]["securityContext"]
    assert job == {"backoffLimit": 0, "ttlSecondsAfterFinished": 0, "activeDeadlineSeconds": 2592000}
    assert (context["runAsNonRoot"], context["readOnlyRootFilesystem"]) == (False, True)


@pytest.mark.parametrize("helm", HELMS)
def test_the_scanners_chart_takes_a_securecodebox_values_file(helm):
    objects = render("scanners", upstream_values("securecodebox-nmap-values.yaml"), helm=helm)
    assert (names(objects, "ScanType"), names(objects, "ParseDefinition")) == (["nmap-team"], ["nmap-xml"])
    jobs = planned(objects, scan(scanType="nmap-team"))
    scanner, parser = pod_of(jobs["scanner"]), pod_of(jobs["parser"])
    assert scanner["containers"][0]["image"] == "mirror.example/securecodebox/scanner-nmap:7.99-r0"
    assert scanner["containers"][0]["securityContext"]["capabilities"] == {"drop": ["ALL"]}
    assert parser["containers"][0]["image"] == "mirror.example/securecodebox/parser-nmap:5.8.0"
    assert (scanner["tolerations"], parser["nodeSelector"]) == ([toleration("pool")], {"disktype": "ssd"})
    assert scanner["imagePullSecrets"] == parser["imagePullSecrets"] == [{"name": "mirror"}]
    assert one(objects, "CascadingRule", "nmap-smb")["spec"]["scanSpec"]["scanType"] == "nmap-team"


@pytest.mark.parametrize("helm", HELMS)
def test_the_hooks_chart_takes_a_securecodebox_values_file(helm):
    objects = render("hooks", upstream_values("securecodebox-hook-values.yaml"), helm=helm)
    hook = one(objects, "ScanCompletionHook", "cascading-scans")
    assert hook["spec"]["image"] == "mirror.example/securecodebox/hook-cascading-scans:5.0.0"
    assert (hook["spec"]["priority"], hook["spec"]["tolerations"]) == (-1, [toleration("pool")])
    assert hook["metadata"]["labels"].items() >= {"team": "a", "securecodebox.io/internal": "true"}.items()


def test_a_new_repository_does_not_keep_the_old_ones_digest():
    values = {"global": {"watchclockImage": {"digest": "sha256:" + "a" * 64}}, "parser": MINE["parser"]}
    assert (
        one(render("scanners", values), "ParseDefinition", "nmap-xml")["spec"]["image"] == "registry.example/parser:2"
    )


@pytest.mark.parametrize("result_type", PARSERS)
def test_the_chart_knows_each_parser_in_the_image(result_type):
    mine = FAST | {"extractResults": {"type": result_type, "location": LOCATION}}
    objects = render("scanners", {"types": {"mine": mine, "nmap": {"enabled": False}}})
    env = {each["name"]: each["value"] for each in one(objects, "ParseDefinition", result_type)["spec"]["env"]}
    assert env == {
        "WATCHCLOCK_PROGRAM": "parser",
        "WATCHCLOCK_RESULT_TYPE": result_type,
        "WATCHCLOCK_STORE_TLS": "true",
    }


def test_the_chart_offers_the_hooks_that_are_in_the_image():
    schema = json.loads((ROOT / "charts" / "hooks" / "values.schema.json").read_text())
    offered = set(schema["definitions"]["HookType"]["properties"]["program"]["enum"]) - {None}
    hooks = {name for name, module in PROGRAMS.items() if module.startswith("watchclock.hooks.")}
    assert offered == hooks - {"parser-and-cascade"}


def test_the_registry_reaches_extra_containers_and_is_not_added_twice():
    scanner = {
        "image": {"repository": "registry.example/security/scanner", "tag": "1"},
        "extraContainers": [{"name": "helper", "image": "other.example/tools/helper:2"}],
    }
    shared = {"imageRegistry": "registry.example/security", "priorityClassName": "low"}
    pod = pod_of(
        one(render("scanners", {"global": shared, "scanner": scanner}), "ScanType", "nmap")["spec"]["jobTemplate"]
    )
    images = [each["image"].removeprefix("registry.example/security/") for each in pod["containers"]]
    assert (images, pod["priorityClassName"]) == (["scanner:1", "tools/helper:2"], "low")


def test_a_parser_that_a_users_type_has_from_elsewhere_is_not_replaced_by_ours():
    theirs = {"extractResults": {"type": "trivy-json", "location": LOCATION}, "createParser": False, "parser": {}}
    parsers = names(render("scanners", {"types": {"mine": MINE | theirs}}), "ParseDefinition")
    assert ("trivy-json" in parsers, "sslyze-json" in parsers) == (False, True)
