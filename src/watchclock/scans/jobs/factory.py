"""Turns a Scan and a definition into a Job. The scanner's own template is in `scanner_pod`."""

import copy
import posixpath
from collections.abc import Iterable
from dataclasses import dataclass, replace
from itertools import product

import msgspec

from watchclock.api import placement
from watchclock.api.placement import Dropped
from watchclock.api.scans import (
    HOOK,
    PARSE_DEFINITION,
    SCAN_TYPE,
    Hook,
    JobPlacement,
    ParseDefinition,
    Placed,
    ProgramSpec,
    Scan,
    ScanType,
)
from watchclock.api.store_endpoint import TLS_ONLY, TLS_VARIABLE, is_tls, plain_url
from watchclock.core.errors import EXIT_PERMANENT
from watchclock.core.logs import CLUSTER_NAME_VARIABLE
from watchclock.core.model import Json
from watchclock.kube.names import derived_name, label_value
from watchclock.kube.objects import SCAN, Meta, Resource
from watchclock.scans.jobs import image_scans, scanner_pod
from watchclock.scans.jobs.urls import READ, WRITE, JobUrls
from watchclock.scans.jobs.validation import (
    ScanError,
    check_additions,
    check_definition,
    check_hook,
    check_pod,
    check_scan,
)
from watchclock.scans.settings import Settings
from watchclock.storage.links import FINDINGS, RAW, Links
from watchclock.triage import scope

ATTEMPTS = 3
"""How many Jobs a parser or hook gets, if they keep being deleted."""
PARSER_SERVICE_ACCOUNT = "parser"
HOOK_SERVICE_ACCOUNT = "scan-completion-hook"
CASCADE_SERVICE_ACCOUNT = "cluster-cascading-scans"
"""Replaces `cascading-scans`, which a cluster-wide hook names but its chart cannot create everywhere."""
ALIASES_VARIABLE = "WATCHCLOCK_SCOPE_ALIASES"
OWN_PREFIX = "watchclock.dev/"
SCAN_UID_LABEL = "watchclock.dev/scan-uid"
SCAN_NAME = "watchclock.dev/scan"
"""The key of both a label and an annotation with the Scan's name. A label cannot hold every name."""
PLACEMENT_ANNOTATION = "watchclock.dev/placement"
TTL_ANNOTATION = "watchclock.dev/ttl-seconds-after-finished"
CONTAINER_ANNOTATION = "watchclock.dev/container"
"""Names the pod's container that is the scanner, parser or hook. Injected sidecars may come first."""
SETTLED_LABEL = "watchclock.dev/settled"
"""Marks a Job that the controller no longer needs to watch."""
MESH_ANNOTATIONS = ("sidecar.istio.io/inject", "linkerd.io/inject")
"""The annotations that are copied from a Scan to its scanner's pod, for targets that demand mutual TLS."""

_HOOK_JOB_TYPES = {"ReadOnly": "read-only-hook", "ReadAndWrite": "read-and-write-hook"}
_DEFAULT_RESOURCES = {"requests": {"cpu": "200m", "memory": "100Mi"}, "limits": {"cpu": "400m", "memory": "200Mi"}}
_POD_ANNOTATIONS = {"auto-discovery.securecodebox.io/ignore": "true", "sidecar.istio.io/inject": "false"}
_SCRATCH = {"name": "watchclock-scratch", "mountPath": "/tmp"}


def scanner_job_name(scan: Meta) -> str:
    return _job_name(f"scan-{scan.name}", scan.uid, "scanner")


def parser_job_name(scan: Meta, attempt: int = 0) -> str:
    return _job_name(f"parse-{scan.name}", scan.uid, "parser", attempt=attempt)


def hook_job_name(scan: Meta, hook: str, attempt: int = 0, *, after_failure: bool = False) -> str:
    step = "failure-hook" if after_failure else "hook"
    return _job_name(f"{hook}-{scan.name}", scan.uid, step, hook, attempt=attempt)


def step_of(scan: Meta, job: str) -> str:
    """Returns a Job's step, judging by its name. Unlike its labels, the name cannot be changed."""
    if job == scanner_job_name(scan):
        return "scanner"
    return "parser" if any(job == parser_job_name(scan, attempt) for attempt in range(ATTEMPTS)) else "hook"


def hook_of(scan: Meta, job: str, hooks: Iterable[str]) -> str:
    """Returns the hook that a Job's name was derived from, or "" if it is none of `hooks`."""
    for hook, attempt, failed in product(hooks, range(ATTEMPTS), (False, True)):
        if job == hook_job_name(scan, hook, attempt, after_failure=failed):
            return hook
    return ""


def is_job_of(scan: Meta, job: str, hooks: Iterable[str]) -> bool:
    """Returns whether a Job's name was derived from this Scan, for its scanner, its parser or one of these hooks."""
    return step_of(scan, job) != "hook" or bool(hook_of(scan, job, hooks))


def _job_name(stem: str, *identity: str, attempt: int = 0) -> str:
    """Derives a Job's name. A truncated stem gets a longer suffix, as thousands of follow-up scans may share it."""
    repeat = [str(attempt)] if attempt else []
    return derived_name(stem, *identity, *repeat, suffix_length=5 if len(stem) <= 57 else 10)


@dataclass(frozen=True)
class PlannedJob:
    """A Job's manifest, and what must exist before the Job is created."""

    manifest: Json
    placement: JobPlacement
    dropped: list[Dropped]
    service_account: str | None
    """The ServiceAccount that the controller has to create first, if any."""
    urls: JobUrls


@dataclass(frozen=True)
class JobFactory:
    """Builds the Jobs of one Scan. Every method raises ScanError for a Job that must not run."""

    scan: Scan
    settings: Settings
    links: Links

    def scanner(self, definition: ScanType, inputs: scope.Reading = scope.NO_INPUTS) -> PlannedJob:
        check_scan(self.scan.spec, self.settings)
        title = self._title(SCAN_TYPE, definition.metadata)
        own = (definition.spec.job_template.get("spec") or {}).get("template") or {}
        check_definition(title, own, self.scan.spec, self.settings)
        check_additions(title, own, self.scan.spec, self.settings)
        image_scans.check(self.scan.spec)
        sbom = image_scans.accesses(self.scan.spec)
        urls = JobUrls(self.links, scanner_job_name(self.scan.metadata), [("PUT", RAW), *sbom])
        template = scanner_pod.job_template(definition, self.scan.spec, self.settings.uploader, urls.arguments[0])
        pod = template["spec"]["template"]["spec"]
        layers = self._layers(SCAN_TYPE, definition.metadata, msgspec.convert(pod, Placed))
        labels = {"securecodebox.io/job-type": "scanner"}
        planned = self._plan(urls, "scanner", template, layers, labels, scanner_pod.UPLOADER)
        if sbom:
            scanner = planned.manifest["spec"]["template"]["spec"]["containers"][0]
            scanner["env"] += [*urls.trust, urls.env[1], {"name": image_scans.URL_VARIABLE, "value": urls.arguments[1]}]
        mesh = {key: value for key, value in self.scan.metadata.annotations.items() if key in MESH_ANNOTATIONS}
        planned.manifest["spec"]["template"]["metadata"]["annotations"] |= mesh
        return self._stamped(planned, definition, inputs)

    def parser(
        self, definition: ParseDefinition, name: str = "", inputs: scope.Reading = scope.NO_INPUTS
    ) -> PlannedJob:
        name = name or parser_job_name(self.scan.metadata)
        if not definition.spec.image:
            raise ScanError("InvalidDefinition", f"the parser {definition.metadata.name} has no image")
        self._check_volumes(PARSE_DEFINITION, definition)
        urls = JobUrls(self._links_for(PARSE_DEFINITION, definition), name, [("GET", RAW), ("PUT", FINDINGS)])
        template = self._program("parser", definition.spec, urls, PARSER_SERVICE_ACCOUNT)
        layers = self._layers(PARSE_DEFINITION, definition.metadata, definition.spec)
        labels = {"securecodebox.io/job-type": "parser"}
        planned = self._plan(urls, "parser", template, layers, labels, PARSER_SERVICE_ACCOUNT)
        return self._stamped(planned, definition, inputs)

    def hook(self, definition: Hook, name: str = "", aliases: dict[str, str] | None = None) -> PlannedJob:
        """Builds a hook's Job. `aliases` are the scope limiter's, from the Scan's ParseDefinition."""
        check_hook(definition, self.settings)
        hook, spec = definition.metadata.name, definition.spec
        if spec.type not in _HOOK_JOB_TYPES:
            raise ScanError("InvalidDefinition", f"hook {hook} has type {spec.type!r}, not ReadOnly or ReadAndWrite")
        name = name or hook_job_name(self.scan.metadata, hook)
        self._check_volumes(HOOK, definition)
        urls = JobUrls(self._links_for(HOOK, definition), name, READ + WRITE if spec.type == "ReadAndWrite" else READ)
        provided = None if spec.service_account_name else HOOK_SERVICE_ACCOUNT
        if self.scan.spec.cluster_wide and spec.service_account_name == "cascading-scans":
            provided = CASCADE_SERVICE_ACCOUNT
        template = self._program("hook", spec, urls, provided or spec.service_account_name)
        if aliases:  # the kubelet would expand $(NAME) and halve $$
            variable = {"name": ALIASES_VARIABLE, "value": msgspec.json.encode(aliases).decode().replace("$", "$$")}
            template["spec"]["template"]["spec"]["containers"][0]["env"].append(variable)
        layers = self._layers(HOOK, definition.metadata, spec)
        labels = {
            "securecodebox.io/job-type": _HOOK_JOB_TYPES[spec.type],
            "securecodebox.io/hook-name": label_value(hook),
        }
        return self._plan(urls, "hook", template, layers, labels, provided)

    def _links_for(self, kind: Resource, definition: ParseDefinition | Hook) -> Links:
        """Returns https URLs for a program whose definition says that it can verify the store, and else http URLs."""
        values = {each.get("name"): each.get("value") for each in definition.spec.env}
        if values.get(TLS_VARIABLE) == "true":
            return self.links
        if not self.settings.plain_http:
            problem = f"the {self._title(kind, definition.metadata)} does not set {TLS_VARIABLE} to true"
            raise ScanError("Refused", f"{problem}, so it needs the store's plain port, and store.plainHttp is off")
        return replace(self.links, store_url=plain_url(self.links.store_url))

    def _stamped(
        self, planned: PlannedJob, definition: ScanType | ParseDefinition, inputs: scope.Reading
    ) -> PlannedJob:
        """Notes on a Job what it was made from, which decides what findings the Scan can fix."""
        stamp = scope.stamp(self.links.key, self.scan, definition, inputs)
        planned.manifest["metadata"]["annotations"][scope.ANNOTATION] = stamp
        return planned

    def _title(self, kind: Resource, definition: Meta) -> str:
        return f"{self.scan.spec.source(kind).kind} {definition.name}"

    def _check_volumes(self, kind: Resource, definition: ParseDefinition | Hook) -> None:
        template = {"spec": {"volumes": definition.spec.volumes}}
        check_definition(self._title(kind, definition.metadata), template, self.scan.spec, self.settings)

    def _layers(self, kind: Resource, definition: Meta, fields: Placed) -> list[placement.Layer]:
        return placement.definition_layers(self.scan.spec.source(kind).kind, definition, fields)

    def _program(self, container_name: str, spec: ProgramSpec, urls: JobUrls, service_account: str) -> Json:
        """Returns the Job template of a parser or a hook."""
        scratch = all(posixpath.normpath(each.get("mountPath", "")) != "/tmp" for each in spec.volume_mounts)
        container = {
            "name": container_name,
            "image": spec.image,
            "args": urls.arguments,
            "env": [scanner_pod.NAMESPACE_VARIABLE, {"name": "SCAN_NAME", "value": self.scan.metadata.name}, *spec.env],
            "resources": spec.resources if any(spec.resources.values()) else _DEFAULT_RESOURCES,
            "volumeMounts": [*spec.volume_mounts, *([_SCRATCH] if scratch else [])],
            "securityContext": scanner_pod.LOCKED_DOWN,
        }
        if spec.image_pull_policy:
            container["imagePullPolicy"] = spec.image_pull_policy
        pod = {
            "restartPolicy": "Never",
            "serviceAccountName": service_account,
            "imagePullSecrets": spec.image_pull_secrets,
            "containers": [container],
            "volumes": [*spec.volumes, *([{"name": _SCRATCH["name"], "emptyDir": {}}] if scratch else [])],
        }
        job = {"backoffLimit": 3, "ttlSecondsAfterFinished": spec.ttl_seconds_after_finished}
        return {"spec": {**job, "template": {"spec": pod}}}

    def _plan(
        self,
        urls: JobUrls,
        step: str,
        template: Json,
        own_layers: list[placement.Layer],
        labels: dict[str, str],
        service_account: str | None,
    ) -> PlannedJob:
        """Validates, places and labels a Job. Every Job passes through here, so that none can skip these steps."""
        settings, meta, name = self.settings, self.scan.metadata, urls.job
        job = copy.deepcopy(template)
        pod = job["spec"]["template"]["spec"]
        self._complete_pod(pod)
        check_pod(pod, meta.namespace, f"the {step} Job", settings)
        pod["containers"][-1]["env"] += [*urls.trust, *urls.env]  # last, so that no other can repeat or replace one

        layers = [placement.global_layer(settings.placement), *own_layers, *placement.scan_layers(self.scan)]
        placed = placement.resolve(layers, settings.job_boundary)
        placed.job, placed.step = name, step
        fields = {"affinity": placed.affinity, "tolerations": placed.tolerations, "nodeSelector": placed.node_selector}
        for key, value in fields.items():
            pod.pop(key, None)
            if value:
                pod[key] = value

        self._label(job, labels, copy_to_pod=step != "hook")
        job["spec"]["template"]["metadata"]["annotations"][CONTAINER_ANNOTATION] = pod["containers"][0].get("name", "")
        job["metadata"] |= {"name": name, "ownerReferences": [SCAN.controller_reference(meta)]}
        job["metadata"]["annotations"][PLACEMENT_ANNOTATION] = msgspec.json.encode(placed).decode()
        if is_tls(urls.links.store_url):
            job["metadata"]["annotations"][TLS_ONLY] = "true"
        # The TTL starts to apply when the Scan ends. Sooner, a Job could vanish before its outcome is recorded.
        if (ttl := job["spec"].pop("ttlSecondsAfterFinished", None)) is not None:
            job["metadata"]["annotations"][TTL_ANNOTATION] = str(ttl)
        _fail_fast(job["spec"], pod["containers"][-1]["name"])
        manifest = {"apiVersion": "batch/v1", "kind": "Job", **job}
        return PlannedJob(manifest, placed, placement.dropped_tolerations(layers), service_account, urls)

    def _complete_pod(self, pod: Json) -> None:
        """Adds the release's defaults to a pod spec."""
        own_secrets = pod.get("imagePullSecrets") or []
        pod["imagePullSecrets"] = own_secrets + [s for s in self.settings.image_pull_secrets if s not in own_secrets]
        if self.settings.priority_class_name:
            pod.setdefault("priorityClassName", self.settings.priority_class_name)
        pod["securityContext"] = {"seccompProfile": {"type": "RuntimeDefault"}} | (pod.get("securityContext") or {})
        for container in [*pod.get("initContainers", []), *pod["containers"]]:
            container.setdefault("terminationMessagePolicy", "FallbackToLogsOnError")
            capabilities = (container.get("securityContext") or {}).get("capabilities") or {}
            if "drop" in capabilities:  # secureCodeBox's charts drop "all", which Pod Security does not recognise
                capabilities["drop"] = [capability.upper() for capability in capabilities["drop"]]
        if self.settings.cluster_name:
            pod["containers"][-1]["env"].append({"name": CLUSTER_NAME_VARIABLE, "value": self.settings.cluster_name})

    def _label(self, job: Json, labels: dict[str, str], *, copy_to_pod: bool) -> None:
        meta = self.scan.metadata
        labels = {**labels, SCAN_UID_LABEL: meta.uid, SCAN_NAME: label_value(meta.name)}
        of_job, of_pod = job.get("metadata") or {}, job["spec"]["template"].get("metadata") or {}
        annotations = _without_own_keys(of_job.get("annotations")) | {SCAN_NAME: meta.name}
        job["metadata"] = {
            "labels": _without_own_keys(of_job.get("labels")) | _without_own_keys(meta.labels) | labels,
            "annotations": annotations,
        }
        job["spec"]["template"]["metadata"] = {
            "labels": _without_own_keys(of_pod.get("labels"))
            | _without_own_keys(meta.labels if copy_to_pod else None)
            | labels
            | {"app.kubernetes.io/managed-by": "securecodebox"},
            "annotations": _POD_ANNOTATIONS | _without_own_keys(of_pod.get("annotations")) | annotations,
        }


def _without_own_keys(entries: dict[str, str] | None) -> dict[str, str]:
    """Returns labels or annotations without Watchclock's own keys.

    With the store's label, a scanner's pod would receive other Scans' uploads.
    """
    return {key: value for key, value in (entries or {}).items() if not key.startswith(OWN_PREFIX)}


def _fail_fast(spec: Json, container: str) -> None:
    """Makes EXIT_PERMANENT from the container fail the Job at once, unless the template has its own policy."""
    if spec["template"]["spec"]["restartPolicy"] == "Never" and "podReplacementPolicy" not in spec:
        codes = {"containerName": container, "operator": "In", "values": [EXIT_PERMANENT]}
        spec.setdefault("podFailurePolicy", {"rules": [{"action": "FailJob", "onExitCodes": codes}]})
