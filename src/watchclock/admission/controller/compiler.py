"""Compiles templates and constraints, and decides which version of each is in force.

The stored version is in force unless it is broken, in which case the last good version is. The last good version is
kept in the object's status, so that it outlives every pod and is deleted with the object.
"""

import asyncio
import base64
import hashlib
import time
import zlib
from collections import deque
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Generic, TypeVar
from weakref import WeakValueDictionary

import msgspec

from watchclock.admission.controller import metrics
from watchclock.admission.resources import TOO_DEEP, PolicyObject
from watchclock.core.model import Json, Model
from watchclock.kube.objects import Resource
from watchclock.policy import constraints
from watchclock.policy.model import fingerprint
from watchclock.policy.reads import Needs
from watchclock.policy.reconcilers import by_pod
from watchclock.policy.reconcilers.templates import TEMPLATE
from watchclock.policy.rego import opa
from watchclock.policy.rego.modules import Modules
from watchclock.policy.rego.reads import Analysis, analyse
from watchclock.policy.subject import PolicyError
from watchclock.policy.templates import Template, load_template

T = TypeVar("T")
_MAX_LAST_GOOD_BYTES = 8 << 20


def _digest(*parts: object) -> str:
    return hashlib.sha256(msgspec.json.encode(parts, order="sorted")).hexdigest()[:20]


class _LastGood(Model):
    """The specs that `lastGood` holds in a status."""

    template: Json
    constraint: Json = {}

    def text(self) -> str:
        return base64.b64encode(zlib.compress(msgspec.json.encode(self, order="sorted"))).decode()


@dataclass(eq=False)
class TemplateVersion:
    """One compiled version of a ConstraintTemplate."""

    digest: str
    raw_spec: Json
    loaded: Template
    analysis: Analysis | None = None
    """What the template may read, if it is Rego."""

    @cached_property
    def last_good(self) -> str:
        """Returns this version as the value of `lastGood`."""
        return _LastGood(self.raw_spec).text()


@dataclass(frozen=True, eq=False)
class ConstraintVersion:
    """One valid version of a constraint, with the version of the template that it runs on."""

    kind: str
    name: str
    raw_spec: Json
    spec: constraints.Spec
    parameters: Any
    template: TemplateVersion

    @cached_property
    def arguments(self) -> Any:
        """Returns what the template's code gets of this constraint."""
        return self.template.loaded.arguments(self.name, self.raw_spec, self.parameters)

    @cached_property
    def digest(self) -> str:
        """Returns a short hash of the constraint and its template, for use as a cache key."""
        return _digest(self.template.digest, self.raw_spec)

    @cached_property
    def needs(self) -> Needs | None:
        """Returns what the verdicts of a constraint in Rego depend on, if that is only the request.

        Rego gets only the parameters of a constraint, so its verdicts outlive an edit to the match or the action.
        """
        analysis, parameters = self.template.analysis, {} if self.arguments is None else self.arguments
        if not analysis:
            return None
        return analysis.needs(bytes.fromhex(fingerprint([self.template.raw_spec, parameters])), parameters)

    @cached_property
    def fingerprint(self) -> str:
        """Returns the hash by which the record identifies this version. The audit computes the same hash."""
        return fingerprint([self.template.raw_spec, self.raw_spec])

    @cached_property
    def last_good(self) -> str:
        """Returns this version and its template as the value of `lastGood`."""
        return _LastGood(self.template.raw_spec, self.raw_spec).text()


@dataclass(frozen=True)
class PolicyState(Generic[T]):
    """A stored template or constraint, and the version of it that is in force."""

    resource: Resource
    stored: PolicyObject
    in_force: T | None
    problem: str | None
    """Why the stored version does not load."""
    template: TemplateVersion | None
    """For a template, its stored version. For a constraint, the template version that it was loaded against."""


class Compiler:
    """Compiles templates, and caches each version while it is in use or recent."""

    def __init__(self) -> None:
        self._known: WeakValueDictionary[str, TemplateVersion] = WeakValueDictionary()
        self._recent: deque[TemplateVersion] = deque(maxlen=16)

    async def compile(self, name: str, spec: Json) -> TemplateVersion:
        return (await self.compile_all([(name, spec)]))[0]

    async def compile_all(self, templates: Sequence[tuple[str, Json]]) -> list[TemplateVersion]:
        """Compiles templates, given by name and spec. A broken template comes back with `loaded.problem` set."""
        started, versions, new = time.monotonic(), [], {}
        for name, spec in templates:
            if not (version := self._known.get(digest := _digest(name, spec))):
                document = {"apiVersion": TEMPLATE.api_version, "metadata": {"name": name}, "spec": spec}
                loaded = await asyncio.to_thread(load_template, document, version=digest)
                loaded.problem = spec["problem"] if spec is TOO_DEEP else loaded.problem
                new[digest] = version = TemplateVersion(digest, spec, loaded)
            versions.append(version)
        modules = {digest: each.loaded.code for digest, each in new.items() if isinstance(each.loaded.code, Modules)}
        for digest, problem in (await opa.compile_errors(modules)).items():
            new[digest].loaded.code, new[digest].loaded.problem = None, problem
        for version in new.values():
            version.analysis = await analyse(code) if isinstance(code := version.loaded.code, Modules) else None
            metrics.ingested(version.loaded.problem is None, (time.monotonic() - started) / len(new))
        self._known.update(new)
        self._recent.extend(new.values())
        return versions


def constraint_spec(raw_spec: Json) -> constraints.Spec:
    """Parses a constraint's spec. Raises PolicyError if admission cannot enforce it."""
    if raw_spec is TOO_DEEP:
        raise PolicyError(raw_spec["problem"])
    return constraints.enforceable_spec(raw_spec)


def load_constraint(kind: str, name: str, raw_spec: Json, template: TemplateVersion) -> ConstraintVersion:
    """Checks a constraint against its template. Raises PolicyError if either is broken."""
    spec = constraint_spec(raw_spec)
    if template.loaded.problem:
        raise PolicyError(f"its template does not load: {template.loaded.problem}")
    return ConstraintVersion(kind, name, raw_spec, spec, template.loaded.parameters(spec.parameters), template)


class Versions:
    """The PolicyState of every template and constraint, by UID."""

    def __init__(self, compiler: Compiler) -> None:
        self._compiler = compiler
        self.templates: dict[str, PolicyState[TemplateVersion]] = {}
        self.constraints: dict[str, PolicyState[ConstraintVersion]] = {}
        """The constraints, sorted by kind and name."""

    async def update(
        self, templates: Iterable[PolicyObject], constraints: Iterable[tuple[Resource, PolicyObject]]
    ) -> None:
        """Brings the states up to date with the stored objects, and compiles only what has changed."""
        templates, constraints = list(templates), list(constraints)  # The caches change during the awaits.
        edited = [each for each in templates if not _unchanged(self.templates.get(each.metadata.uid), each)]
        compiled = await self._compiler.compile_all([(each.metadata.name, each.spec) for each in edited])
        fresh = {each.metadata.uid: version for each, version in zip(edited, compiled, strict=True)}
        self.templates = {
            each.metadata.uid: await self._template(each, fresh.get(each.metadata.uid)) for each in templates
        }
        by_name = {each.stored.metadata.name: each.in_force or each.template for each in self.templates.values()}
        self.constraints = {
            each.metadata.uid: await self._constraint(resource, each, by_name.get(resource.kind.lower()))
            for resource, each in sorted(constraints, key=lambda pair: (pair[0].kind, pair[1].key))
        }

    async def _template(self, stored: PolicyObject, version: TemplateVersion | None) -> PolicyState[TemplateVersion]:
        before = self.templates.get(stored.metadata.uid)
        version = version or (before.template if before else None)
        assert version is not None
        if not (problem := version.loaded.problem):
            return PolicyState(TEMPLATE, stored, version, None, version)
        good = before.in_force if before else None
        if last_good := _last_good_from_status(stored, good):
            kept = await self._compiler.compile(stored.metadata.name, last_good.template)
            good = good if kept.loaded.problem else kept
        return PolicyState(TEMPLATE, stored, good, problem, version)

    async def _constraint(
        self, resource: Resource, stored: PolicyObject, template: TemplateVersion | None
    ) -> PolicyState[ConstraintVersion]:
        kind, name, before = resource.kind, stored.metadata.name, self.constraints.get(stored.metadata.uid)
        if template is None:
            return PolicyState(resource, stored, None, f"there is no ConstraintTemplate for the kind {kind}", None)
        good, problem = (before.in_force, before.problem) if before else (None, None)
        if not (before and _unchanged(before, stored) and before.template is template):
            try:
                good, problem = load_constraint(kind, name, stored.spec, template), None
            except PolicyError as error:
                problem = str(error)
        if problem and (last_good := _last_good_from_status(stored, good)):
            try:
                old = await self._compiler.compile(kind.lower(), last_good.template)
                good = load_constraint(kind, name, last_good.constraint, old)
            except PolicyError as error:
                problem = problem if good else f"{problem}; nor does its last good version load: {error}"
        return PolicyState(resource, stored, good, problem, template)


def _unchanged(before: PolicyState[Any] | None, stored: PolicyObject) -> bool:
    """Returns whether the object is unchanged.

    Specs are compared too, because a new default in a schema changes a constraint's spec within one generation.
    """
    return bool(
        before and (before.stored.metadata.generation, before.stored.spec) == (stored.metadata.generation, stored.spec)
    )


def _last_good_from_status(
    stored: PolicyObject, remembered: TemplateVersion | ConstraintVersion | None
) -> _LastGood | None:
    """Returns the last good version in the status, if it should replace the version in memory.

    Preferring the status makes all replicas agree.
    """
    entry = by_pod.admission_entry(stored.status)
    text, uid = entry.get("lastGood"), entry.get("templateUID") or entry.get("constraintUID")
    if not isinstance(text, str) or uid != stored.metadata.uid:
        return None
    if remembered and (text == remembered.last_good or entry.get("observedGeneration") != stored.metadata.generation):
        return None
    try:
        content = zlib.decompressobj().decompress(base64.b64decode(text), _MAX_LAST_GOOD_BYTES)
        return msgspec.json.decode(content, type=_LastGood)
    except (ValueError, zlib.error, msgspec.DecodeError, RecursionError):
        return None
