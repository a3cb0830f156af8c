"""Works out a Scan's scope: what, besides its type and parameters, decides what it checks.

A tenant can edit a Scan, its Jobs and its namespace's definitions, also between two steps. So the controller signs
what the scanner's and the parser's Job were made from, and a Scan whose signatures do not fit can fix no finding.
That includes the ConfigMaps with their settings, which are read before and after the scanner runs.
"""

import hashlib
import hmac
import re
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

import msgspec

from watchclock import findings
from watchclock.api.discovered_scans import BACKGROUND_LABEL, is_discovery_type
from watchclock.api.scans import ParseDefinition, Scan, ScanType
from watchclock.core.model import Json
from watchclock.core.text import clip
from watchclock.record.triage_entries import Scope

ANNOTATION = "watchclock.dev/scope"
MAX_PARAMETERS, MAX_PARAMETER_LENGTH = 100, 500
_VERSION = re.compile(r"(:[^/@]*)?(@.*)?\Z", re.DOTALL)
_OF_CONTAINER = ("command", "args", "workingDir", "env", "envFrom", "volumeMounts", "lifecycle")
_OF_POD = ("volumes", "hostAliases", "dnsConfig", "hostNetwork", "serviceAccountName")


class Reading(NamedTuple):
    """Digests of a step's `inputs.Inputs` at one moment. Both are empty if it has none."""

    content: str = ""
    version: str = ""
    """Changes with each edit, so it shows one that was undone."""


NO_INPUTS = Reading()


def reading(scan: Scan, config_maps: Mapping[str, Json], *, is_opaque: bool) -> Reading:
    """Content that cannot be read is taken to differ from Scan to Scan, so each has a definition of its own."""
    if is_opaque:
        return Reading(_digest(scan.metadata.uid))
    content = {name: [each.get("data"), each.get("binaryData")] for name, each in config_maps.items()}
    versions = {name: [*map(each["metadata"].get, ("uid", "resourceVersion"))] for name, each in config_maps.items()}
    return Reading(_digest(content), _digest(versions)) if config_maps else NO_INPUTS


def recorded_parameters(scan: Scan) -> list[str]:
    return [clip(each, MAX_PARAMETER_LENGTH) for each in scan.spec.parameters[:MAX_PARAMETERS]]


def scope_of(scan: Scan) -> Scope:
    """Returns a Scan's scope without its definition."""
    spec, parameters = scan.spec, recorded_parameters(scan)
    target = findings.scan_target(
        msgspec.to_builtins({"metadata": {"annotations": scan.metadata.annotations}, "spec": spec})
    )
    inputs = [
        spec.env,
        spec.volumes,
        spec.volume_mounts,
        spec.init_containers,
        spec.cluster_wide,
        spec.parameters if spec.parameters != parameters else None,
        target if target != findings.scan_target({"spec": {"parameters": parameters}}) else None,
    ]
    discovered = is_discovery_type(spec) and scan.metadata.labels.get(BACKGROUND_LABEL) == "true"
    return Scope(_digest(inputs) if any(inputs) else "", "", discovered, target)


def stamp(key: bytes, scan: Scan, definition: ScanType | ParseDefinition, inputs: Reading = NO_INPUTS) -> str:
    """Returns the value of ANNOTATION for a Job that is made from this Scan and definition.

    `inputs` has the content of the Job's own inputs, and for both Jobs the version of the scanner's.
    """
    step = "scanner" if isinstance(definition, ScanType) else "parser"
    digest = "cluster" if scan.spec.cluster_wide else _digest(_essence(definition))
    digest = _digest([digest, inputs.content]) if inputs.content else digest
    return _signed(key, scan, step, f"{digest}-{inputs.version}" if inputs.version else digest)


def has_version(stamped: str) -> bool:
    """Returns whether a scanner's stamp has a version, which the parser's must repeat."""
    return "-" in stamped


def proven_definition(key: bytes, scan: Scan, stamps: Iterable[str]) -> str:
    """Returns the digest of a Scan's definitions from its Jobs' stamps, or "" unless they prove both."""
    digests, versions = {"scanner": set[str](), "parser": set[str]()}, set[str]()
    for each in stamps:
        step, _, rest = each.partition(".")
        digest = rest.partition(".")[0]
        if step in digests and each.isascii() and hmac.compare_digest(each, _signed(key, scan, step, digest)):
            digest, _, version = digest.partition("-")
            digests[step].add(digest)
            versions.add(version)
    is_proven = all(digests.values()) and len(versions) == 1
    return _digest([sorted(each) for each in digests.values()]) if is_proven else ""


def _signed(key: bytes, scan: Scan, step: str, digest: str) -> str:
    content = [ANNOTATION, scan.metadata.uid, scan.spec.scan_type, scan.spec.parameters, scope_of(scan), step, digest]
    return f"{step}.{digest}.{hmac.new(key, msgspec.json.encode(content), 'sha256').hexdigest()[:32]}"


def _essence(definition: ScanType | ParseDefinition) -> object:
    """Returns what could narrow a scan. Images' versions change with each upgrade, and are left out."""
    if isinstance(definition, ParseDefinition):
        spec = definition.spec
        return _VERSION.sub("", spec.image, 1), spec.env, spec.volumes, spec.volume_mounts
    pod = ((definition.spec.job_template.get("spec") or {}).get("template") or {}).get("spec") or {}
    containers = [
        [_VERSION.sub("", str(each.get("image")), 1), *map(each.get, _OF_CONTAINER)]
        for each in (*(pod.get("initContainers") or ()), *(pod.get("containers") or ()))
    ]
    return definition.spec.extract_results, containers, *map(pod.get, _OF_POD)


def _digest(value: Any) -> str:
    return hashlib.sha256(msgspec.json.encode(value, order="sorted")).hexdigest()[:32]
