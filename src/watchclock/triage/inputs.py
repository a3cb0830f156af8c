"""Finds what a scanner or parser reads, besides its target and its credentials, that a tenant can edit.

An ignore file, a configuration or a set of rules decides what a Scan reports, as its parameters do.
"""

import posixpath
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from watchclock.api.scans import ParseDefinition, ScanSpec, ScanType
from watchclock.core.model import Json

MAX_CONFIG_MAPS = 10
MAX_PAIRS = 100_000
"""How many mounts times paths are compared, so that no Scan can hold up the controller."""
_NAME = re.compile(r"[a-z0-9][-a-z0-9.]{0,252}")
_SETTING_OPTION = re.compile(
    r"-[bcfit]|-iL|--(?:[\w-]*[-_])?(?:conf|config(?:[-_]?(?:file|check|data))?|(?:ignore|exclude)[-_]?(?:file|path)"
    r"|rules?|policy|baseline(?:-path)?|vex|templates?|scripts?|script-args-file|datadir|targets(?:_in)?)"
)
"""The options that take a file of settings. After any other, a path may be the target, as in `--quiet /src`."""
_TARGET_OPTION = re.compile(r"--(source|input|path|dir|target|repo)")
_SETTING_NAME = re.compile(r"ignore|exclude|skip|severity|rule|polic|baseline|secret.config|trivy.ya?ml", re.IGNORECASE)
_CREDENTIALS = re.compile(
    r"_user|username|pass|token|key|secret|cred|auth|login|proxy|cert|ssl|tls|pki|docker|kube|registry|netrc"
    r"|(?<![a-z])(ca|ssh|aws|azure|gcloud)(?![a-z])",
    re.IGNORECASE,
)
_SETTINGS_FILE = re.compile(r"\..*ignore|.*\.(?:ya?ml|toml)")


@dataclass
class Inputs:
    """A container's inputs of that kind."""

    config_maps: list[str] = field(default_factory=list)
    opaque: list[str] = field(default_factory=list)
    """Words for each input whose content the controller cannot read, such as `the Secret ignores`."""


def of_scanner(definition: ScanType, scan: ScanSpec) -> Inputs:
    pod = ((definition.spec.job_template.get("spec") or {}).get("template") or {}).get("spec") or {}
    first, *sidecars = pod.get("containers") or [{}]
    scanner = first | {
        "args": scan.parameters,
        "env": [*(first.get("env") or ()), *scan.env],
        "volumeMounts": [*(first.get("volumeMounts") or ()), *scan.volume_mounts],
    }
    others = [*sidecars, *(pod.get("initContainers") or ()), *scan.init_containers]
    return _of(scanner, [*(pod.get("volumes") or ()), *scan.volumes], others)


def of_parser(definition: ParseDefinition) -> Inputs:
    spec = definition.spec
    return _of({"env": spec.env, "volumeMounts": spec.volume_mounts}, spec.volumes, [])


def _of(container: Json, volumes: Sequence[Json], others: Sequence[Json]) -> Inputs:
    """`others` are the pod's other containers, which may fill an emptyDir."""
    found: list[tuple[str, str]] = []
    for variable in container.get("env") or ():
        if not _is_credential(str(variable.get("name"))):
            found += _objects(variable.get("valueFrom") or {})
    for each in container.get("envFrom") or ():
        found += _objects(each)
    filled = {mount.get("name") for each in others for mount in each.get("volumeMounts") or ()}
    paths, by_name = list(_paths(container)), {each.get("name"): each for each in volumes}
    mounts = container.get("volumeMounts") or ()
    if len(mounts) * len(paths) > MAX_PAIRS:
        return Inputs(opaque=["its many mounts"])
    for mount in mounts:
        volume = by_name.get(mount.get("name")) or {}
        sources = [volume, *((volume.get("projected") or {}).get("sources") or ())]
        objects = [named for each in sources for named in _objects(each)]
        is_data = mount.get("name") in filled or bool(volume.keys() - {"name", "emptyDir", "hostPath"})
        if (objects or is_data) and _has_settings(str(mount.get("mountPath")), paths, is_object=bool(objects)):
            found += objects or [("volume", str(mount.get("name")))]
    names = sorted({name for kind, name in found if kind == "ConfigMap" and _NAME.fullmatch(name)})[:MAX_CONFIG_MAPS]
    opaque = {f"the {kind} {name}" for kind, name in found if kind != "ConfigMap" or name not in names}
    return Inputs(names, sorted(opaque))


def _objects(source: Json) -> Iterator[tuple[str, str]]:
    """Yields the kind and name of the object behind a volume or a variable, if it has one."""
    for kind, stem in (("ConfigMap", "configMap"), ("Secret", "secret")):
        for reference in filter(None, map(source.get, (stem, f"{stem}Ref", f"{stem}KeyRef"))):
            yield kind, str(reference.get("name") or reference.get("secretName"))


def _paths(container: Json) -> Iterator[tuple[str, str]]:
    """Yields each word that looks like a path, after the option or variable that it belongs to, or "" for a target."""
    folder = str(container.get("workingDir") or "/")
    words = " ".join(map(str, [*(container.get("command") or ()), *(container.get("args") or ())])).split()
    pairs = [(str(each.get("name")), str(each.get("value") or "")) for each in container.get("env") or ()]
    for before, word in zip(["", *words], words, strict=False):
        if word.startswith("-"):
            option, _, value = word.partition("=")
            pairs.append(("" if _TARGET_OPTION.fullmatch(option) else option, value))
        else:
            pairs.append((before if _SETTING_OPTION.fullmatch(before) else "", word))
    for name, value in pairs:
        for each in (part.strip("'\";") for part in value.split(",")):
            if each.startswith("/") or (re.search(r"\.|/$", each) and "://" not in each):
                yield name, "/" + posixpath.normpath(posixpath.join(folder, each)).lstrip("/")


def _has_settings(mount: str, paths: Sequence[tuple[str, str]], *, is_object: bool) -> bool:
    """Returns whether a mount may hold settings.

    A ConfigMap or Secret does unless it is known as something else, since scanners also look in places of their own.
    """
    mount = posixpath.normpath(mount)
    names = {name for name, path in paths if _is_within(path, mount) or (path != "/" and _is_within(mount, path))}
    credentials = set(filter(_is_credential, names))
    options = (name if name.startswith("-") else f"--{name.lower()}" for name in names - credentials)
    if any(map(_SETTING_OPTION.fullmatch, options)):
        return True
    file = posixpath.basename(mount)
    if _SETTINGS_FILE.fullmatch(file) and ("", mount) not in paths:
        return not (credentials or _is_credential(file))
    return is_object and not ("" in names or credentials or any(map(_is_credential, mount.split("/"))))


def _is_within(path: str, folder: str) -> bool:
    return f"{path}/".startswith(f"{folder.rstrip('/')}/")


def _is_credential(name: str) -> bool:
    """Returns whether a variable, an option or a path is named like a credential or a CA, and not like a setting."""
    return bool(_CREDENTIALS.search(name)) and not _SETTING_NAME.search(name)
