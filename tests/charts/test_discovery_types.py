"""The cluster-wide types that discovery uses, and their Trivy server."""

import json

import pytest

from scripts import images
from tests.support.objects import pod_of, requirement, scan, typed
from tests.support.render import names, one, render
from watchclock.api.discovered_scans import DATABASE_ANNOTATION, IMAGE_TYPE, REASONS, SBOM_TYPE, TYPES
from watchclock.api.scans import ParseDefinition, ScanType
from watchclock.core.errors import EXIT_PERMANENT
from watchclock.triage import inputs

DATABASE = {"trivy": {"database": {"repository": "registry.example/db:2"}}}


def pod(objects, name):
    return pod_of(one(objects, "ClusterScanType", name)["spec"]["jobTemplate"])


def test_no_built_in_type_has_settings_that_would_keep_it_from_fixing_findings():
    shared = {"caBundle": {"configMap": "corporate"}, "proxy": {"httpsProxy": "http://proxy.example"}}
    objects, spec = render(values={"scanners": DATABASE, "global": shared}), typed(scan()).spec
    scanners = [inputs.of_scanner(typed(each, ScanType), spec) for each in objects if each["kind"].endswith("ScanType")]
    parsers = [inputs.of_parser(typed(e, ParseDefinition)) for e in objects if e["kind"].endswith("ParseDefinition")]
    assert (len(scanners) > len(TYPES), bool(parsers)) == (True, True)
    assert [each for each in (*scanners, *parsers) if each != inputs.Inputs()] == []


def test_the_types_for_images_exist_only_with_a_database():
    assert names(render(), "ClusterScanType") == sorted({*TYPES} - {IMAGE_TYPE, SBOM_TYPE})
    objects = render(values={"scanners": DATABASE | {"clusterWide": True}})
    assert {*TYPES, "nmap"} <= set(names(objects, "ClusterScanType"))
    assert one(objects, "ClusterScanType", IMAGE_TYPE)["metadata"]["annotations"] == {
        DATABASE_ANNOTATION: "registry.example/db:2"
    }
    for name in TYPES:
        spec = one(objects, "ClusterScanType", name)["spec"]
        [rule] = spec["jobTemplate"]["spec"]["podFailurePolicy"]["rules"]
        assert rule["onExitCodes"]["values"] == sorted([EXIT_PERMANENT, *REASONS])
        parser = one(objects, "ClusterParseDefinition", spec["extractResults"]["type"])
        assert parser["metadata"]["name"].startswith("watchclock-")


@pytest.mark.parametrize(
    ("chart", "values", "count"),
    [
        ("scanners", DATABASE, 0),
        ("scanners", DATABASE | {"discovery": {"enabled": True}}, 5),
        ("watchclock", {"scanners": DATABASE, "controller": {"enabled": False}}, 0),
        ("watchclock", {"scanners": DATABASE, "controller": {"discovery": {"enabled": False}}}, 0),
        ("watchclock", {"scanners": DATABASE | {"discovery": {"enabled": True}}}, 5),
    ],
)
def test_only_the_release_that_is_meant_to_installs_them(chart, values, count):
    objects = render(chart, values)
    assert (len(names(objects, "ClusterScanType")), "watchclock-trivy" in names(objects, "Deployment")) == (
        count,
        count > 0,
    )


def test_credentials_go_to_the_server_and_to_no_pod_in_a_tenants_namespace():
    own = {
        "env": [{"name": "TRIVY_PASSWORD", "value": "hunter2"}],
        "envFrom": [{"secretRef": {"name": "hunter2"}}],
        "extraVolumes": [{"name": "login", "secret": {"secretName": "hunter2"}}],
    }
    shared = {
        "proxy": {"httpsProxy": "http://user:hunter2@proxy.example", "httpProxy": "http://proxy.example"},
        "caBundle": {"configMap": "hunter2"},
        "boundary": [requirement("region", "eu")],
    }
    scanners = DATABASE | {"scanner": own, "parser": {"env": own["env"]}}
    objects = render(values={"global": shared, "scanners": scanners})
    assert "hunter2" not in json.dumps(
        [each for each in objects if each["kind"].startswith(("ClusterScanT", "ClusterPa"))]
    )
    assert {"name": "HTTP_PROXY", "value": "http://proxy.example"} in pod(objects, IMAGE_TYPE)["containers"][0]["env"]
    server = pod_of(one(objects, "Deployment", "watchclock-trivy"))
    assert (own["env"][0] in server["containers"][0]["env"], own["extraVolumes"][0] in server["volumes"]) == (
        True,
        True,
    )
    assert json.dumps(shared["boundary"], sort_keys=True) in json.dumps(server["affinity"], sort_keys=True)


def test_a_named_server_takes_the_place_of_ours():
    objects = render(values={"scanners": {"trivy": {"database": {"server": "http://trivy.example:4954"}}}})
    assert pod(objects, SBOM_TYPE)["containers"][0]["env"] == [
        {"name": "TRIVY_SERVER", "value": "http://trivy.example:4954"}
    ]
    assert "watchclock-trivy" not in names(objects, "Deployment")


def test_they_follow_the_placement_and_the_images_in_values_but_take_no_image_of_another_program():
    digest = "sha256:" + "a" * 64
    scanners = DATABASE | {
        "scanner": {"nodeSelector": {"pool": "scans"}, "image": {"repository": "registry.example/nmap", "tag": "7"}},
        "parser": {"nodeSelector": {"pool": "parsers"}},
        "types": {"trivy-image": {"scanner": {"image": {"digest": digest}, "nodeSelector": {"disk": "large"}}}},
    }
    objects = render(values={"scanners": scanners})
    assert [
        pod(objects, name)["containers"][0]["image"] for name in (IMAGE_TYPE, "watchclock-nmap", "watchclock-sslyze")
    ] == [
        f"localhost/watchclock/scanner-trivy@{digest}",
        "registry.example/nmap:7",
        images.reference("scanner-sslyze"),
    ]
    assert pod(objects, SBOM_TYPE)["nodeSelector"] == {"pool": "scans", "disk": "large"}
    assert one(objects, "ClusterParseDefinition", "watchclock-trivy-json")["spec"]["nodeSelector"] == {
        "pool": "parsers"
    }
