"""Measures `watchclock audit run` on files, against `kyverno apply` on the same files if KYVERNO names that program."""

import json
import os
import re
import resource
import subprocess
import tempfile
from collections.abc import Iterable
from pathlib import Path

import yaml

from scripts.bench import workload
from scripts.paths import VENV
from scripts.process import ScriptError, say, tail
from tests.support import measure
from watchclock.admission.controller.vap.cel_text import ANY_OBJECT, literal
from watchclock.admission.resources import VAP_BINDING, VAP_POLICY
from watchclock.cli.text import table
from watchclock.core.model import Json

PODS = 2_000
Violations = set[tuple[str, str, str]]
"""Each violation's policy, and the namespace and name of its Pod."""


def as_vap(template: Json, constraint: Json) -> list[Json]:
    """Returns a constraint on Pods as a ValidatingAdmissionPolicy and its binding, with the parameters written in."""
    [code] = template["spec"]["targets"][0]["code"]
    source, name = code["source"], constraint["metadata"]["name"]
    given = {"anyObject": ANY_OBJECT, "params": f"dyn({literal(constraint['spec'].get('parameters'))})"}
    used = [{"name": key, "expression": each} for key, each in given.items() if f"variables.{key}" in str(source)]
    pods = {"apiGroups": [""], "apiVersions": ["v1"], "resources": ["pods"], "operations": ["CREATE", "UPDATE"]}
    specs = {
        VAP_POLICY: {
            "failurePolicy": "Fail",
            "matchConstraints": {"resourceRules": [pods]},
            "variables": used + source.get("variables", []),
            "validations": source["validations"],
        },
        VAP_BINDING: {"policyName": name, "validationActions": ["Deny"]},
    }
    return [
        {"apiVersion": kind.api_version, "kind": kind.kind, "metadata": {"name": name}, "spec": spec}
        for kind, spec in specs.items()
    ]


def written(path: Path, documents: Iterable[Json]) -> Path:
    unshared = json.loads(json.dumps(list(documents)))  # or the YAML would have anchors
    path.write_text(yaml.dump_all(unshared, Dumper=yaml.CSafeDumper))
    return path


def measured(*command: str | Path) -> tuple[measure.Usage, str]:
    """Runs a command that finds violations, and returns its usage from start to exit, and its output."""
    with tempfile.TemporaryFile("w+") as output, tempfile.TemporaryFile("w+") as errors:
        before = resource.getrusage(resource.RUSAGE_CHILDREN)
        process = subprocess.Popen(command, stdout=output, stderr=errors, env=os.environ | {"KUBECONFIG": os.devnull})
        peak = measure.peak_to_the_end(process)
        after = resource.getrusage(resource.RUSAGE_CHILDREN)
        output.seek(0)
        errors.seek(0)
        text = output.read()
        if process.returncode != 1 or not text:
            raise ScriptError(f"{command[0]} ended with status {process.returncode}:\n{tail(text + errors.read(), 10)}")
    return measure.Usage(after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime, peak), text


def watchclock(policies: Path, pods: Path) -> tuple[measure.Usage, Violations]:
    usage, text = measured(VENV / "bin" / "watchclock", "audit", "run", "-f", policies, "-f", pods, "-o", "json")
    return usage, {(each["policy"], each["namespace"], each["name"]) for each in json.loads(text)["violations"]}


def kyverno(binary: str, policies: Path, pods: Path) -> tuple[measure.Usage, Violations]:
    usage, text = measured(binary, "apply", policies, "--resource", pods, "--remove-color")
    found: Violations = set(re.findall(r"^policy (\S+) -> resource (\S+)/Pod/(\S+) failed:$", text, re.MULTILINE))
    summary = f"pass: {PODS * workload.POLICY_COUNT - len(found)}, fail: {len(found)}, warn: 0, error: 0, skip: 0"
    if summary not in text:
        raise ScriptError(f"Kyverno did not give each policy's verdict on each Pod:\n{tail(text, 10)}")
    return usage, found


def main() -> None:
    peer, pairs = os.environ.get("KYVERNO"), workload.policies("CEL")
    if peer and not os.access(peer, os.X_OK):
        raise ScriptError(f"KYVERNO={peer}: there is no such program")
    for template, constraint in pairs:  # constraints of different kinds may share a name, and VAPs may not
        constraint["metadata"]["name"] = template["metadata"]["name"]
    with tempfile.TemporaryDirectory() as folder:
        pods = written(Path(folder, "pods.yaml"), map(workload.pod, range(PODS)))
        constraints = written(Path(folder, "constraints.yaml"), (each for pair in pairs for each in pair))
        vaps = written(Path(folder, "vaps.yaml"), (each for pair in pairs for each in as_vap(*pair)))
        runs = {"Watchclock, constraints": watchclock(constraints, pods), "Watchclock, VAPs": watchclock(vaps, pods)}
        theirs = None
        if peer:
            say(f"Running Kyverno on {PODS:,} Pods, which takes minutes")
            theirs, _ = runs["Kyverno, VAPs"] = kyverno(peer, vaps, pods)

    _, expected = runs["Watchclock, constraints"]
    rows = [("RUN", "CPU", "MEMORY", "VIOLATING PAIRS", "CPU / KYVERNO")]
    for name, (usage, found) in runs.items():
        if differing := sorted(found ^ expected):
            raise ScriptError(f"{name}: {len(differing)} verdicts differ from the constraints', first {differing[0]}")
        ratio = f"{usage.cpu_seconds / theirs.cpu_seconds:.3f}" if theirs else ""
        rows.append((name, f"{usage.cpu_seconds:.1f} s", f"{usage.peak_bytes >> 20} MiB", str(len(found)), ratio))
    print(table(rows))
