"""What makes two Scans the same check, and what the controller can prove of it."""

import pytest

from tests.support.objects import parser, scan, scan_type, typed
from tests.unit.test_jobs import KEY, plan
from watchclock.api.discovered_scans import BACKGROUND_LABEL, IMAGE_TYPE, image_scan
from watchclock.api.scans import ParseDefinition, ScanType
from watchclock.triage import inputs, scope


def stamps(the_scan, *definitions):
    return [plan(each, the_scan).manifest["metadata"]["annotations"][scope.ANNOTATION] for each in definitions]


def proven(the_scan, signed):
    return scope.proven_definition(KEY, typed(the_scan, namespace="team"), signed)


def definition(**container):
    return proven(scan(), stamps(scan(), scan_type(container=container), parser()))


@pytest.mark.parametrize(
    "fields",
    [
        {"env": [{"name": "TRIVY_SEVERITY", "value": "LOW"}]},
        {"volumes": [{"name": "ignore"}]},
        {"volumeMounts": [{"name": "ignore", "mountPath": "/.trivyignore"}]},
        {"initContainers": [{"name": "clone"}]},
        {"resourceMode": "clusterWide"},
        {"parameters": ["x"] * 101},
        {"parameters": ["x" * 501]},
    ],
    ids=lambda fields: next(iter(fields)),
)
def test_whatever_could_narrow_a_scan_changes_its_scope(fields):
    assert scope.scope_of(typed(scan(resources={"limits": {"cpu": "1"}}))).inputs == ""
    assert scope.scope_of(typed(scan(**fields))).inputs != ""


def test_a_definition_is_the_same_after_an_upgrade_but_not_after_an_edit():
    first = definition(image="registry.example:5000/nmap:1")
    assert first == definition(image="registry.example:5000/nmap:2@sha256:ab") != ""
    assert first != definition(image="registry.example:5000/other:1")
    assert first != definition(image="registry.example:5000/nmap:1", env=[{"name": "SKIP", "value": "all"}])


def test_an_edited_scan_or_job_proves_no_definition():
    narrow, wide = scan(parameters=["-p", "1"]), scan(parameters=["-p-"])
    scanner, parse = stamps(narrow, scan_type(), parser())
    assert proven(narrow, [scanner, parse])
    assert proven(wide, [scanner, *stamps(wide, parser())]) == ""
    assert proven(narrow, [scanner]) == ""
    assert proven(narrow, [scanner, scanner.replace("scanner", "parser"), "parser.é.é", ""]) == ""


@pytest.mark.parametrize(("mode", "discovered"), [("clusterWide", True), ("namespaceLocal", False)])
def test_a_label_alone_does_not_keep_a_scan_out_of_its_namespace_s_findings(mode, discovered):
    labelled = typed(scan(resourceMode=mode))
    labelled.spec.scan_type, labelled.metadata.labels = IMAGE_TYPE, {BACKGROUND_LABEL: "true"}
    assert scope.scope_of(labelled).discovered == discovered


CONFIG_MAP, SECRET = {"configMap": {"name": "x"}}, {"secret": {"secretName": "x"}}
CLAIM, CLONE = {"persistentVolumeClaim": {"claimName": "x"}}, {"emptyDir": {}}
READ, OPAQUE, NEITHER = (["x"], 0), ([], 1), ([], 0)


def inputs_of(the_scan, definition=None):
    found = inputs.of_scanner(typed(definition or scan_type(), ScanType), typed(the_scan).spec)
    return found.config_maps, len(found.opaque)


@pytest.mark.parametrize(
    ("volume", "path", "words", "expected"),
    [
        (CONFIG_MAP, "/.trivyignore", "nginx", READ),
        (CONFIG_MAP, "/etc/own-place", "nginx", READ),
        (CONFIG_MAP, "/i", "--ignorefile /i/list nginx", READ),
        (CONFIG_MAP, "/i/", "--ignorefile=//i/../i/list nginx", READ),
        (CONFIG_MAP, "/etc/ssl/i", "TRIVY_IGNOREFILE=/etc/ssl/i/list nginx", READ),
        (CONFIG_MAP, "/rules/one.yml", "--config /rules /src", READ),
        (CONFIG_MAP, "/src/.semgrepignore", "/src", READ),
        (CONFIG_MAP, "/src", "--ignorefile /src/.trivyignore /src", READ),
        ({"projected": {"sources": [CONFIG_MAP]}}, "/i", "nginx", READ),
        ({"configMap": {"name": "../x"}}, "/i", "nginx", OPAQUE),
        (SECRET, "/.trivyignore", "nginx", OPAQUE),
        (SECRET, "/secrets", "--secret-config /secrets/trivy.yaml nginx", OPAQUE),
        (CLAIM, "/i", "-iL /i/hosts", OPAQUE),
        ({"csi": {"driver": "x"}}, "/i", "--ignorefile /i/list nginx", OPAQUE),
        (CLONE, "/repo", "--ignorefile /repo/.trivyignore /repo", OPAQUE),
        (CONFIG_MAP, "/src", "--ignore-unfixed /src", NEITHER),
        (CONFIG_MAP, "/src/pod.yaml", "/src/pod.yaml", NEITHER),
        (CLAIM, "/src", "--skip-dirs=/src/test /src", NEITHER),
        (CLAIM, "/cache", "--cache-dir /cache nginx", NEITHER),
        (CLONE, "/repo", "--config p/ci --source=/repo", NEITHER),
        (CONFIG_MAP, "/etc/ssl/watchclock", "nginx", NEITHER),
        (CONFIG_MAP, "/trust", "SSL_CERT_FILE=/trust/ca.crt nginx", NEITHER),
        (SECRET, "/home/securecodebox/.docker/config.json", "nginx", NEITHER),
        (SECRET, "/d", "DOCKER_CONFIG=/d nginx", NEITHER),
        (SECRET, "/k/admin.yaml", "--kubeconfig=/k/admin.yaml", NEITHER),
    ],
)
def test_settings_are_told_from_targets_and_credentials(volume, path, words, expected):
    env = [dict(zip(("name", "value"), each.split("="), strict=True)) for each in words.split() if each[0].isupper()]
    mounts, parameters = [{"name": "v", "mountPath": path}], [each for each in words.split() if not each[0].isupper()]
    volumes, filler = [{"name": "v", **volume}], [{"name": "clone", "volumeMounts": mounts}] * (volume is CLONE)
    own = scan(parameters=parameters, env=env, volumes=volumes, volumeMounts=mounts, initContainers=filler)
    given = scan_type(container={"env": env, "volumeMounts": mounts}, volumes=volumes, initContainers=filler)
    assert inputs_of(own) == inputs_of(scan(parameters=parameters), given) == expected


@pytest.mark.parametrize(
    ("container", "expected"),
    [
        ({"env": [{"name": "TRIVY_SEVERITY", "valueFrom": {"configMapKeyRef": {"name": "x"}}}]}, READ),
        ({"env": [{"name": "TRIVY_SEVERITY", "valueFrom": {"secretKeyRef": {"name": "x"}}}]}, OPAQUE),
        ({"env": [{"name": "TRIVY_USERNAME", "valueFrom": {"secretKeyRef": {"name": "x"}}}]}, NEITHER),
        ({"env": [{"name": "TRIVY_PASSWORD", "valueFrom": {"secretKeyRef": {"name": "x"}}}]}, NEITHER),
        ({"envFrom": [{"configMapRef": {"name": "x"}}]}, READ),
        ({"envFrom": [{"secretRef": {"name": "x"}}]}, OPAQUE),
    ],
)
def test_a_variable_is_a_setting_unless_it_is_named_like_a_credential(container, expected):
    assert inputs_of(scan(), scan_type(container=container)) == expected


def test_too_many_mounts_and_paths_are_not_compared():
    mounts = [{"name": "v", "mountPath": f"/{number}"} for number in range(400)]
    assert inputs_of(scan(parameters=["/src"] * 400, volumeMounts=mounts)) == OPAQUE


def test_discovery_s_pull_secrets_are_no_settings():
    spec = image_scan(f"registry.example/app@sha256:{'a' * 64}", ["pull", "ignore-rules"])
    assert inputs.of_scanner(typed(scan_type(), ScanType), spec) == inputs.Inputs()


def test_a_parser_s_settings_count_too():
    mounted = parser(volumes=[{"name": "v", **CONFIG_MAP}], volumeMounts=[{"name": "v", "mountPath": "/filter"}])
    assert inputs.of_parser(typed(mounted, ParseDefinition)).config_maps == ["x"]


def test_settings_that_cannot_be_read_give_each_scan_a_definition_of_its_own():
    def of(uid):
        the_scan = typed(scan())
        the_scan.metadata.uid = uid
        hidden = scope.reading(the_scan, {}, is_opaque=True)
        scanner = scope.stamp(KEY, the_scan, typed(scan_type(), ScanType), hidden)
        return scope.proven_definition(
            KEY, the_scan, [scanner, scope.stamp(KEY, the_scan, typed(parser(), ParseDefinition))]
        )

    assert "" != of("one") != of("another") != ""
