"""The input of the audit benchmark: 15 pod-security policies in Rego or CEL, and Pods of 10 KB."""

import json
import os
from importlib.resources import files
from pathlib import Path

import yaml

from scripts.process import ScriptError
from watchclock.core.model import Json

POLICY_COUNT = 15
NAMESPACES = 20
ENGINES = {"CEL": "K8sNativeValidation", "Rego": "Rego"}
_REGO = """package bench
spec := input.review.object.spec
containers[c] {{ c := spec[{{"containers", "initContainers", "ephemeralContainers"}}[_]][_] }}
holders := containers | {{{{"name": "the pod", "securityContext": object.get(spec, "securityContext", {{}})}}}}
offenders[name] {{ {body} }}
violation[{{"msg": msg}}] {{ count(offenders) > 0; msg := concat(": ", [{message}, concat(", ", offenders)]) }}
"""


def policies(language: str) -> list[tuple[Json, Json]]:
    """Returns templates in that language alone, each with a constraint. POLICIES= names a folder of other ones."""
    pairs = _from_library(Path(os.environ["POLICIES"])) if os.environ.get("POLICIES") else _own()
    for template, _ in pairs:
        [target] = template["spec"]["targets"]
        target["code"] = [each for each in target["code"] if each["engine"] == ENGINES[language]]
    return pairs


def _own() -> list[tuple[Json, Json]]:
    built_in = yaml.safe_load(files("watchclock.policy").joinpath("pod_security.yaml").read_bytes())
    pairs = []
    for path, body in yaml.safe_load(Path(__file__).with_name("policies.yaml").read_text()).items():
        level, name = path.split("/")
        check, kind = built_in[level][name], f"{level}-{name}".title().replace("-", "")
        message = json.dumps(check["message"])
        validation = {
            "expression": "size(variables.offenders) == 0",
            "messageExpression": f'{message} + ": " + variables.offenders.join(", ")',
        }
        variables = [*built_in["variables"], {"name": "offenders", "expression": check["offenders"]}]
        code = [
            {"engine": ENGINES["CEL"], "source": {"variables": variables, "validations": [validation]}},
            {"engine": ENGINES["Rego"], "source": {"rego": _REGO.format(body=body, message=message)}},
        ]
        spec = {
            "crd": {"spec": {"names": {"kind": kind}}},
            "targets": [{"target": "admission.k8s.gatekeeper.sh", "code": code}],
        }
        template = {"apiVersion": "templates.gatekeeper.sh/v1", "kind": "ConstraintTemplate", "spec": spec}
        constraint = {"apiVersion": "constraints.gatekeeper.sh/v1beta1", "kind": kind, "metadata": {"name": name}}
        match = {"kinds": [{"apiGroups": [""], "kinds": ["Pod"]}]}
        pairs.append((template | {"metadata": {"name": kind.lower()}}, constraint | {"spec": {"match": match}}))
    return pairs


def _from_library(folder: Path) -> list[tuple[Json, Json]]:
    """Returns the first templates that have both languages, from a folder laid out as gatekeeper-library is."""
    pairs = []
    for path in sorted(folder.glob("*/template.yaml")):
        template = yaml.safe_load(path.read_text())
        if len(template["spec"]["targets"][0].get("code", [])) == len(ENGINES):
            constraint = yaml.safe_load(min(path.parent.glob("samples/*/constraint.yaml")).read_text())
            constraint["spec"]["match"].pop("namespaces", None)
            pairs.append((template, constraint))
    if len(pairs) < POLICY_COUNT:
        raise ScriptError(f"POLICIES={folder} has {len(pairs)} templates with both CEL and Rego, not {POLICY_COUNT}")
    return pairs[:POLICY_COUNT]


def pod(number: int, release: str = "") -> Json:
    """Returns a Pod of about 10 KB as the API server lists it. One Pod in ten is privileged.

    No two numbers give the same name, images or environment. `release` is added to the name and the images' tags.
    """
    context = {"allowPrivilegeEscalation": False, "capabilities": {"drop": ["ALL"]}, "readOnlyRootFilesystem": True}
    containers = [
        {
            "name": name,
            "image": f"registry.example/shop/{name}:1.{number}{release}",
            "env": [{"name": f"SETTING_{index}", "value": f"value-{number}-{index}"} for index in range(20)],
            "ports": [{"name": name, "containerPort": port}],
            "resources": {"requests": {"cpu": "100m", "memory": "128Mi"}, "limits": {"memory": "256Mi"}},
            "readinessProbe": {"httpGet": {"path": "/ready", "port": port}},
            "volumeMounts": [{"name": volume, "mountPath": f"/{volume}"} for volume in ("settings", "scratch")],
            "securityContext": {"privileged": True} if number % 10 == 0 and name == "app" else context,
        }
        for name, port in (("app", 8080), ("proxy", 8443))
    ]
    metadata = {
        "name": f"shop-{number}{release}",
        "namespace": f"bench-{number % NAMESPACES}",
        "labels": {"app.kubernetes.io/name": "shop", "app.kubernetes.io/instance": f"shop-{number // 10}"},
        "annotations": {f"example.com/note-{index}": "x" * 60 for index in range(5)},
    }
    spec = {
        "securityContext": {"runAsNonRoot": True, "runAsUser": 150, "seccompProfile": {"type": "RuntimeDefault"}},
        "containers": containers,
        "volumes": [{"name": "settings", "configMap": {"name": "shop"}}, {"name": "scratch", "emptyDir": {}}],
    }
    return {"apiVersion": "v1", "kind": "Pod", "metadata": metadata, "spec": spec}


def own_names(workload: int, number: int, release: str = "") -> tuple[str, str, str]:
    """Returns the names of a replica, its node and its token's volume. Each has one length within a workload."""
    node, token = f"node-{(workload + number) % 200:03}", f"kube-api-access-{workload * 100 + number:05x}"
    return f"shop-{workload}{release}-{number:02}", node, token


def replica(workload: int, number: int, release: str = "") -> Json:
    """Returns one Pod of a ReplicaSet. As in a cluster, replicas differ in name, node and their token's volume."""
    made = pod(workload, release)
    metadata, spec, (name, node, token) = made["metadata"], made["spec"], own_names(workload, number, release)
    owner = {"apiVersion": "apps/v1", "kind": "ReplicaSet", "name": metadata["name"], "uid": metadata["name"]}
    metadata |= {"name": name, "ownerReferences": [owner | {"controller": True}]}
    spec["nodeName"] = node
    spec["volumes"].append({"name": token, "projected": {"sources": [{"downwardAPI": {"items": []}}]}})
    for container in spec["containers"]:
        container["volumeMounts"].append({"name": token, "mountPath": "/var/run/secrets/token", "readOnly": True})
    return made
