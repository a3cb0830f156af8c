"""Loads all policies from a source. A policy that does not load gets a `problem`, and does not affect the others."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import msgspec

from watchclock.core.model import Json, Model
from watchclock.kube.objects import without_nulls
from watchclock.policy import constraints, controls, pod_security, templates, vap
from watchclock.policy.expansion import templates as expansion
from watchclock.policy.external.model import Lookup, NoProviders
from watchclock.policy.match import Exclusion, any_glob
from watchclock.policy.model import Policy, RegoCheck
from watchclock.policy.mutation import mutators
from watchclock.policy.mutation.system import System, compile_system
from watchclock.policy.reads import Needs, Reads
from watchclock.policy.rego import opa
from watchclock.policy.rego.modules import Modules
from watchclock.policy.rego.reads import Analysis, analyse
from watchclock.policy.source import Source
from watchclock.policy.subject import PolicyError, Subject
from watchclock.policy.templates import Template
from watchclock.policy.waivers import POLICY_EXCEPTION, Waiver, load_waiver

_CONFIG_GROUP, _SYNC_SET_GROUP = "config.gatekeeper.sh", "syncset.gatekeeper.sh"
log = logging.getLogger(__name__)


class _Synced(Model):
    kind: str
    version: str
    group: str = ""

    @property
    def api_version(self) -> str:
        return f"{self.group}/{self.version}".lstrip("/")


class _Sync(Model):
    sync_only: list[_Synced] = []


class _SyncSpec(Model):
    """A Config's spec, or a SyncSet's."""

    sync: _Sync = msgspec.field(default_factory=_Sync)
    match: list[Exclusion] = []
    gvks: list[_Synced] = []


@dataclass
class Catalog:
    """The templates, policies, exclusions and waivers of one source."""

    templates: dict[str, Template] = field(default_factory=dict)
    policies: list[Policy] = field(default_factory=list)
    unaudited: list[Policy] = field(default_factory=list)
    """The policies that are left out and are no gap, each with the reason as its `problem`. They may name controls."""
    exclusions: list[Exclusion] = field(default_factory=list)
    synced: set[tuple[str, str]] = field(default_factory=set)
    """The API versions and kinds that Rego may read in data.inventory."""
    waivers: list[Waiver] = field(default_factory=list)
    expansion_templates: expansion.Templates = field(default_factory=expansion.Templates)
    mutators: System = field(default_factory=System)
    providers: Lookup = field(default_factory=NoProviders)
    problems: list[str] = field(default_factory=list)
    """The problems that belong to no single policy."""
    unread: dict[str, str] = field(default_factory=dict)
    """The API groups whose objects could not all be loaded, each with the cause."""
    sync_problem: str = ""
    """Why `synced` and `exclusions` may lack something."""
    _analyses: dict[str, Analysis] = field(default_factory=dict)

    @property
    def has_all_policies(self) -> bool:
        return self.unread.keys().isdisjoint((templates.GROUP, constraints.GROUP, vap.GROUP))

    async def reads_of(self, policy: Policy) -> Reads:
        """Returns the inputs that a policy may read. The policy must have no `problem`."""
        return (await self._analysis(policy)).reads if policy.reads is None else policy.reads

    async def needs_of(self, policy: Policy) -> Needs | None:
        """Returns what a policy's verdicts depend on, if that is only the object and its request."""
        if isinstance(check := policy.check, RegoCheck):
            return (await self._analysis(policy)).needs(policy.identity, check.parameters)
        return Needs(policy.identity, policy.deciding) if policy.deciding else None

    async def _analysis(self, policy: Policy) -> Analysis:
        assert isinstance(policy.check, RegoCheck)
        if (name := policy.check.template) not in self._analyses:
            modules = self.templates[name].code
            assert isinstance(modules, Modules)
            self._analyses[name] = await analyse(modules)
        return self._analyses[name]

    def excludes(self, process: str, subject: Subject) -> bool:
        """Returns whether the Config excludes the subject's namespace from a Gatekeeper process, such as `audit`."""
        return any(each.excludes(process, subject) for each in self.exclusions)

    def configure(self, configs: list[Json], sync_sets: list[Json], config_namespaces: Sequence[str] | None) -> None:
        """Adds the exclusions and synced kinds of Gatekeeper's Config and SyncSets.

        The Config comes from the first of `config_namespaces` that has a Config. With None, it comes from any
        namespace.
        """
        configs = [each for each in configs if each["metadata"].get("name") == "config"]
        if config_namespaces is not None:
            ranked = [each for name in config_namespaces for each in configs if each["metadata"]["namespace"] == name]
            configs = ranked[:1]
        for document in configs + sync_sets:
            try:
                spec = msgspec.convert(without_nulls(document).get("spec", {}), _SyncSpec)
            except msgspec.ValidationError as error:
                self.sync_problem = f"{document['kind']}/{document['metadata'].get('name')}: {error}"
                self.problems.append(self.sync_problem)
            else:
                self.exclusions += spec.match
                self.synced |= {(each.api_version, each.kind) for each in spec.sync.sync_only + spec.gvks}

    def leave_out(self, document: Json, named: list[str], why: str) -> None:
        """Notes a policy that will not be evaluated, with the controls that it names."""
        identity = document["apiVersion"], document["kind"], str((document.get("metadata") or {}).get("name", ""))
        self.unaudited.append(Policy(*identity, problem=why, controls=list(dict.fromkeys(named))))

    def skip(self, patterns: Sequence[str]) -> None:
        """Leaves out the policies that `skipPolicies` names. A built-in check then no longer bears on a control."""
        skipped = [each for each in self.policies if any_glob(patterns, each.name)]
        self.policies = [each for each in self.policies if each not in skipped]
        self.unaudited += [
            replace(each, problem="skipPolicies names it") for each in skipped if each.kind != pod_security.KIND
        ]

    def add_waivers(self, documents: Sequence[Json]) -> None:
        """Adds the valid PolicyExceptions, and lists each invalid one in `problems`."""
        for document in documents:
            try:
                self.waivers.append(load_waiver(document))
            except PolicyError as error:
                self.problems.append(f"{POLICY_EXCEPTION.kind}/{document['metadata'].get('name')}: {error}")


def not_applied(document: Json, cause: str, *, in_part: bool = False) -> Policy:
    """Returns a policy that cannot run, for an object that cannot be applied. `skipPolicies` can name it."""
    kind, name = document["kind"], document["metadata"].get("name", "")
    problem = f"this {kind} is not applied{' as written' if in_part else ''}: {cause}"
    return Policy(document["apiVersion"], kind, name, problem=problem, definition=[document.get("spec")])


async def load_templates(documents: Sequence[Json], *, prefer_rego: bool = False) -> dict[str, Template]:
    """Loads and compiles templates, by name. A broken template has a `problem`."""
    loaded = {each.name: each for each in (templates.load_template(document, prefer_rego) for document in documents)}
    modules = {name: each.code for name, each in loaded.items() if isinstance(each.code, Modules)}
    for name, problem in (await opa.compile_errors(modules)).items():
        loaded[name].code, loaded[name].problem = None, problem
    return loaded


def _load_constraint(document: Json, template: Template | None, *, in_cluster: bool) -> Policy | None:
    """Returns a constraint as a Policy, or None if its enforcement points leave it out.

    Manifests have yet to pass admission, so every point counts for them. The exception is a constraint that is scoped
    only to admission and cannot run anywhere else.
    """
    if in_cluster:
        return constraints.load_constraint(document, template, constraints.AUDIT_POINT)
    policy = constraints.load_constraint(document, template, *constraints.POINTS)
    code = template.code if template else None
    needs_cluster = code is not None and (code.needs_user or (isinstance(code, Modules) and code.calls_providers))
    offline = (constraints.AUDIT_POINT, constraints.TEST_POINT)
    if policy and needs_cluster and not constraints.load_constraint(document, template, *offline):
        log.warning("%s is left out: it is scoped to admission, and needs the request's user or a Provider", policy)
        return None
    return policy


async def load_catalog(source: Source, config_namespaces: Sequence[str] | None = None) -> Catalog:
    """Loads the constraints, ValidatingAdmissionPolicies, configuration and waivers of a source."""
    catalog = Catalog()

    async def every(group: str, kind: str | None = None) -> list[Json]:
        found = []
        for api in source.unavailable:
            if api.startswith(f"{group}/"):
                catalog.unread[group] = f"the API {api} does not answer"
        for versions in source.resources:
            if versions[0].group == group and kind in (None, versions[0].kind):
                try:
                    found += [document async for document in source.objects(versions[0])]
                except PolicyError as error:
                    catalog.unread[group] = str(error)
                    catalog.problems.append(str(error))
        return found

    catalog.templates = await load_templates(await every(templates.GROUP, "ConstraintTemplate"))
    for document in await every(constraints.GROUP):
        template = catalog.templates.get(document["kind"].lower())
        if policy := _load_constraint(document, template, in_cluster=source.is_cluster):
            catalog.policies.append(policy)
        else:
            named = [*(template.controls if template else ()), *controls.annotated(document)]
            catalog.leave_out(document, named, "it is scoped to other enforcement points")
    used = {policy.kind.lower() for policy in catalog.policies}
    for name, broken in catalog.templates.items():
        if broken.problem and name not in used:
            catalog.problems.append(f"ConstraintTemplate/{name}: {broken.problem}")
            cause = f"it does not load: {broken.problem}"
            catalog.unaudited.append(
                Policy(f"{templates.GROUP}/v1", "ConstraintTemplate", name, problem=cause, controls=broken.controls)
            )
    documents, bindings = await every(vap.GROUP, vap.POLICY), await every(vap.GROUP, vap.BINDING)
    catalog.policies += await vap.load_vaps(documents, bindings, source)
    for binding, named in vap.requests_only(documents, bindings):
        catalog.leave_out(binding, named, f"it has the label {vap.REQUESTS_ONLY}")
    expanding = await every(expansion.GROUP, expansion.EXPANSION_TEMPLATE.kind)
    catalog.expansion_templates = expansion.load_templates(expanding)
    in_use = {each.name for listed in catalog.expansion_templates.by_parent.values() for each in listed}
    catalog.policies += [
        not_applied(each, problem, in_part=name in in_use)
        for each in expanding
        if (problem := catalog.expansion_templates.problems.get(name := each["metadata"].get("name", "")))
    ]
    mutating = [each for kind in mutators.KINDS for each in await every(mutators.GROUP, kind)]
    catalog.mutators = compile_system(mutating)
    if not source.is_cluster:  # In a cluster, admission leaves a broken mutator out too, so the audit misses nothing.
        present = [versions[0] for versions in source.resources]
        misspelt = {str(each): each.misspellings(present) for each in catalog.mutators.mutators}
        for each in mutating:
            name = f"{each['kind']}/{each['metadata'].get('name', '')}"
            if problem := misspelt.get(name) or catalog.mutators.problems.get(name):
                catalog.policies.append(not_applied(each, problem, in_part=name in misspelt))
    configs, sync_sets = await every(_CONFIG_GROUP, "Config"), await every(_SYNC_SET_GROUP, "SyncSet")
    catalog.sync_problem = catalog.unread.get(_CONFIG_GROUP) or catalog.unread.get(_SYNC_SET_GROUP, "")
    catalog.configure(configs, sync_sets, config_namespaces)
    await load_waivers(source, catalog)
    return catalog


async def load_waivers(source: Source, catalog: Catalog) -> None:
    """Adds the source's PolicyExceptions to a catalog."""
    try:
        catalog.add_waivers([each async for each in source.find(POLICY_EXCEPTION.api_version, POLICY_EXCEPTION.kind)])
    except PolicyError as error:  # This is not a gap: without waivers, more is reported, never less.
        log.warning("no violation is shown as waived: %s", error)
