"""`watchclock explain` on real renders."""

import json

import pytest

from scripts.paths import ROOT
from tests.support.cli import watchclock
from tests.support.objects import requirement, rule, scan, scan_type, toleration
from tests.support.render import template

RESIDENCY = ROOT / "examples" / "residency.yaml"
VALUES = {
    "global": {"tolerations": [toleration("dedicated")], "boundary": [requirement("region", "eu")]},
    "scanners": {
        "parser": {"tolerations": [toleration("batch")]},
        "types": {"nmap": {"scanner": {"nodeSelector": {"egress": "yes"}}}},
    },
}


def explain(*manifests, options=(), values=VALUES):
    rendered = "" if values is None else template("watchclock", json.dumps(values))
    return watchclock(
        "explain", "-f", "-", *options, stdin="\n---\n".join([rendered, *map(json.dumps, manifests)]).encode()
    )


def test_it_prints_each_jobs_placement_with_its_level_and_warns_of_a_dropped_toleration():
    result = explain(scan(cascades={"matchLabels": {"no": "rule"}}))
    assert (result.returncode, result.stderr) == (0, "")
    assert [" ".join(line.split()) for line in result.stdout.splitlines()] == [
        "Scan example in namespace watchclock",
        "JOB FIELD VALUE FROM",
        "scanner nmap nodeSelector egress=yes types.nmap.scanner",
        "toleration dedicated global",
        "boundary region in (eu) global.boundary",
        "parser nmap-xml toleration batch parser",
        "boundary region in (eu) global.boundary",
        "hook cascading-scans toleration dedicated global",
        "boundary region in (eu) global.boundary",
        "warning: parser nmap-xml loses the toleration dedicated of global, because parser replaces the whole list",
    ]


@pytest.mark.parametrize("wider", [{"operator": "Exists"}, toleration("dedicated")])
def test_a_toleration_that_is_still_covered_gets_no_warning(wider):
    values = {"global": {"tolerations": [{"key": "dedicated", "value": "x", "effect": "NoSchedule"}]}}
    assert "warning" not in explain(scan(tolerations=[wider]), values=values).stdout
    assert "warning" in explain(scan(tolerations=[wider | {"effect": "NoExecute"}]), values=values).stdout


@pytest.mark.parametrize(
    ("spec", "shared", "instead"),
    [
        ({}, True, "not run without cascades"),
        ({"cascades": {}}, True, "in the parser's Job"),
        ({"cascades": {}}, False, None),
    ],
)
def test_it_says_when_the_cascade_hook_gets_no_job(spec, shared, instead):
    values = {"controller": {"scans": {"cascadeInParser": shared}}}
    listed = json.loads(explain(scan(**spec), values=values, options=["-o=json"]).stdout)
    assert [job.get("noJob") for job in listed[0]["jobs"]] == [None, None, instead]
    [row] = [line for line in explain(scan(**spec), values=values).stdout.splitlines() if "hook casc" in line]
    assert (instead or "any node") in row


def test_it_shows_the_follow_up_scans_too():
    parent, child = json.loads(explain(options=[RESIDENCY, "-o", "json"]).stdout)
    assert (parent["rule"], child["rule"]) == (None, "nmap-hostscan")
    assert [job["from"]["affinity"] for job in parent["jobs"] + child["jobs"]] == ["Scan/nmap-localhost"] * 6


@pytest.mark.parametrize(
    ("manifests", "options", "complaint"),
    [
        ([scan(scanType="zap")], [], "no ScanType 'zap'"),
        ([scan()], ["-n", "team"], "no ScanType 'nmap' for namespace team"),
        ([scan(), scan_type(nodeName="node3")], [], "nodeName"),
        ([scan(resourceMode="clusterWide")], [], "no ClusterScanType 'nmap'"),
    ],
)
def test_a_scan_that_would_fail_exits_with_1(manifests, options, complaint):
    result = explain(*manifests, options=options)
    assert (result.returncode, complaint in result.stdout) == (1, True)


def test_text_that_the_locale_cannot_show_is_escaped():
    manifest = json.dumps(scan("café")).encode()
    assert r"Scan caf\xe9" in watchclock("explain", "-f-", stdin=manifest, env={"PYTHONIOENCODING": "ascii"}).stdout


def test_it_says_when_it_could_not_check_the_boundary():
    assert "boundary are not shown" in explain(scan(), scan_type(), values=None).stderr


@pytest.mark.parametrize(
    ("manifest", "complaint"),
    [
        (scan(toleration=[]), "at spec: unknown field 'toleration'; did you mean 'tolerations'?"),
        (scan(parameters=["-p", 80]), "at spec.parameters[1]: YAML reads this value as 80"),
        (scan(tolerations=[{"key": "a", "value": True}]), "at spec.tolerations[0].value"),
        (scan() | {"apiVersion": "execution.securecodebox.io/v2"}, "is none of"),
        (VALUES, "must go through `helm template` first"),
        (scan_type(), "the input has no Scan"),
    ],
)
def test_bad_input_exits_with_2_and_names_the_place(manifest, complaint):
    result = explain(manifest, values=None)
    assert (result.returncode, result.stdout) == (2, "")
    assert complaint in result.stderr


def test_scans_with_one_generated_name_are_all_shown():
    scans = [scan(**spec) | {"metadata": {"generateName": "nmap-"}} for spec in ({"scanType": "zap"}, {})]
    assert [bool(each["errors"]) for each in json.loads(explain(*scans, options=["-o=json"]).stdout)] == [True, False]


def test_a_follow_up_that_cannot_be_foreseen_or_cannot_happen_is_a_warning():
    templated = explain(scan(cascades={}), rule(scanType="{{spec.scanType}}"))
    assert (templated.returncode, "depends on a finding" in templated.stdout) == (0, True)
    no_hook = explain(options=[RESIDENCY], values={"hooks": {"enabled": False}}).stdout
    assert ("spec.cascades has no effect" in no_hook, "Follow-up" in no_hook) == (True, False)
