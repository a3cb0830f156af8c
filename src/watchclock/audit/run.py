"""The core of an audit: reads each object that some policy covers, judges it, and drops it from memory."""

import logging
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from typing import TYPE_CHECKING

from watchclock.audit import unknowns
from watchclock.audit.expansion import AuditExpansion, only_generated, reading_order
from watchclock.audit.inventory import take_inventory
from watchclock.audit.mutation import undecided
from watchclock.audit.report import AuditResult
from watchclock.audit.shared_gaps import shared_gaps
from watchclock.checks import catalog as benchmark
from watchclock.policy import controls, pod_security, secrets
from watchclock.policy.catalog import Catalog
from watchclock.policy.evaluator import Evaluator, Outcome, evaluator, rego_modules
from watchclock.policy.expansion.expander import Child, Expander, implied
from watchclock.policy.match import BoundMatch, ConstraintMatch, Match
from watchclock.policy.model import Policy, RegoCheck
from watchclock.policy.reads import Needs
from watchclock.policy.shortcuts import Memory, Selection, Shortcuts
from watchclock.policy.source import Source
from watchclock.policy.spelling import misspelt
from watchclock.policy.subject import Assumed, ObjectType, PolicyError, Subject
from watchclock.policy.waivers import waiver_for
from watchclock.policy.workloads import POD
from watchclock.record.control_entries import CONTROLS_ANNOTATION

if TYPE_CHECKING:  # An audit of files starts without the API client.
    from watchclock.checks.objects import Examiner

BATCH_SIZE = 100
"""How many objects are judged together."""
NEEDS_USER = "not auditable: it depends on who made the request, and stored objects do not tell"
log = logging.getLogger(__name__)


async def audit(
    source: Source,
    catalog: Catalog,
    report: AuditResult,
    namespace: str = "",
    only_if_named: Collection[ObjectType] = (),
    *,
    workload_action: str = "ignore",
    checks: Collection[str] = (),
    memory: Memory | None = None,
    pods: "Examiner | None" = None,
) -> None:
    """Judges the source's objects against the catalog's policies, and fills `report`.

    With `namespace`, only objects in it are judged. The types in `only_if_named` are skipped by policies that cover
    every kind. Policies on Pods also judge the Pod that each workload would create, with at most `workload_action`.
    `checks` has the names of the user's checks, which PolicyExceptions may also name. With a `memory`, objects
    that a policy cannot tell apart share its verdict. If Pods are listed, `pods` gets them all too.
    """
    report.problems += catalog.problems
    _warn_of_unused_waivers(catalog, checks)
    for policy in catalog.policies:
        tally = report.include(policy)
        if policy.problem:
            tally.add_error(policy.problem)
        for mistake in policy.mistakes:
            tally.add_error(mistake)
        for mistake in filter(None, map(controls.problem_of, policy.controls)):
            log.warning("the annotation %s of %s: %s", CONTROLS_ANNOTATION, policy, mistake)
    report.has_all_policies &= catalog.has_all_policies
    report.unaudited += [each for each in catalog.unaudited if each.controls]
    for gap, affected in shared_gaps(source, catalog):
        report.share(gap, affected)
    usable = [policy for policy in catalog.policies if not policy.problem]
    inventory, usable = await take_inventory(source, catalog, usable, report)
    plan = _plan(source, usable, only_if_named, report)
    expander = Expander(catalog.expansion_templates, catalog.mutators, catalog.providers)
    expansion = AuditExpansion(source, expander, usable, workload_action)
    kinds = [(kind, versions) for versions in source.resources for kind in versions if kind.namespaced or not namespace]
    async with evaluator(rego_modules(usable, catalog.templates), inventory, catalog.providers) as judge:
        del inventory
        if memory:
            judge.needs, judge.cache = await _needs(catalog, usable, memory), memory.verdicts
        shortcuts = Shortcuts(judge, memory or Memory())
        for kind, versions in sorted(kinds, key=lambda each: reading_order(each[0])):
            policies = (
                plan.get(kind, []),
                expansion.on_children(kind, versions),
                await expansion.on_pods(kind, versions),
            )
            if any(policies):
                of_kind = _KindAudit(source, catalog, judge, shortcuts, report, expansion, *policies)
                await of_kind.run(kind, namespace, pods if kind == POD else None)


async def _needs(catalog: Catalog, policies: Sequence[Policy], memory: Memory) -> dict[Policy, Needs]:
    """Returns what each policy needs, where that is bounded. It is worked out only for new and edited policies."""
    found = {
        each: needs for each in policies if (needs := memory.needs.get(each.identity) or await catalog.needs_of(each))
    }
    memory.needs.clear()
    memory.needs.update((each.identity, each) for each in found.values())
    return found


def _warn_of_unused_waivers(catalog: Catalog, checks: Collection[str]) -> None:
    """Logs each PolicyException that names no policy of this audit.

    A waiver for a disabled built-in check is not logged, as the charts include those for every level.
    """
    for waiver in catalog.waivers:
        if not (
            any(waiver.names(policy.kind, policy.name) for policy in catalog.policies)
            or any(waiver.names(pod_security.KIND, name) for name in pod_security.names())
            or any(waiver.names(benchmark.KIND, name) for name in (*checks, *benchmark.built_in()))
        ):
            named = waiver.spec.policy.name
            log.warning("the PolicyException %s names %r, which this audit does not have", waiver.metadata.name, named)


def _plan(
    source: Source, policies: Sequence[Policy], only_if_named: Collection[ObjectType], report: AuditResult
) -> dict[ObjectType, list[Policy]]:
    """Returns the policies for each type to read.

    Each policy gets each resource once, in the most preferred version that it covers.
    """
    plan: dict[ObjectType, list[Policy]] = {}
    report.problems += [f"the API {api} does not answer, so its objects were not read" for api in source.unavailable]
    present = [versions[0] for versions in source.resources]
    for policy in policies:
        assert policy.match is not None
        found = False
        for complaint in misspelt(policy.match, present):
            report.tallies[policy].add_error(complaint)
        for versions in source.resources:
            if versions[0] in only_if_named and policy.match.covers(
                replace(versions[0], group="", kind="", resource="")
            ):
                continue
            if kind := next(filter(policy.match.covers, versions), None):
                plan.setdefault(kind, []).append(policy)
                found = True
            elif isinstance(policy.match, BoundMatch) and policy.match.covers_another_version(versions[0]):
                report.tallies[policy].add_error(f"{versions[0]} is not available in a version that it names")
        for api in source.unavailable:
            group, _, version = api.partition("/")
            anything = ObjectType(group, version, "*", "*", namespaced=True)
            if not found or group in _groups_of(policy.match) or policy.match.covers(anything):
                report.tallies[policy].add_error(f"it may apply to the API {api}, which does not answer")
    return plan


def _groups_of(match: Match) -> set[str]:
    """Returns the API groups that a policy names."""
    if isinstance(match, BoundMatch):
        return {group for rule in match.policy.resource_rules for group in rule.api_groups}
    return {group for each in match.kinds for group in each.api_groups} if isinstance(match, ConstraintMatch) else set()


@dataclass
class _KindAudit:
    """Judges the objects of one kind, a batch at a time."""

    source: Source
    catalog: Catalog
    judge: Evaluator
    shortcuts: Shortcuts
    report: AuditResult
    expansion: AuditExpansion
    policies: Sequence[Policy]
    on_children: Sequence[Policy]
    """The policies that judge what ExpansionTemplates generate from each object."""
    on_pods: Sequence[Policy]
    """The policies that judge the Pod which each object would create."""
    _batch: list[Selection] = field(default_factory=list)
    _by_namespace: dict[str, tuple[Policy, ...]] = field(default_factory=dict)
    """For each namespace, the policies that were selected for its objects, if that is the same for all of them."""

    async def run(self, kind: ObjectType, namespace: str, examiner: "Examiner | None") -> None:
        matches = (policy.match for policy in self.policies)
        alike = kind.namespaced and all(
            isinstance(each, ConstraintMatch) and each.goes_by_namespace for each in matches
        )
        problem = ""
        try:
            async for subject in self.source.listed(kind, namespace):
                if examiner:
                    examiner.add(subject)
                if Assumed.NAMESPACE in subject.assumed or not self.catalog.excludes("audit", subject):
                    await self._add(subject, alike=alike)
                    self.report.objects += 1
                    if self.report.objects % BATCH_SIZE == 0:
                        await self._flush()
        except PolicyError as error:
            problem = str(error)
            # Other policies on Pods have seen every real Pod, so a workload that cannot be read is no gap in them.
            for policy in dict.fromkeys([*self.policies, *self.on_children, *filter(only_generated, self.on_pods)]):
                self.report.tallies[policy].add_error(problem)
            if self.on_pods:
                log.warning("the pod templates of some workloads were not checked: %s", error)
        if examiner:
            examiner.end(problem)
        await self._flush()

    async def _add(self, subject: Subject, *, alike: bool) -> None:
        subject.namespace_object = await self.source.namespace(subject.namespace) if subject.namespace else None
        if alike and _is_whole(subject) and subject.namespace_object:
            if (selected := self._by_namespace.get(subject.namespace)) is None:
                selected = self._by_namespace[subject.namespace] = await self._select(subject, self.policies)
        else:
            selected = await self._select(subject, self.policies)
        self._batch.append((subject, selected))
        try:
            for child in await self.expansion.expander.children(subject) if self.on_children else ():
                covering = [each for each in self.on_children if each.match and each.match.covers(child.type)]
                await self._select_generated(child, covering)
        except PolicyError as error:
            for policy in self.on_children:
                if not isinstance(policy.match, ConstraintMatch) or policy.match.may_match_children(subject):
                    self.report.tallies[policy].add_error(f"{subject}: {error}")
        if self.on_pods and (policies := await self.expansion.for_template(subject, self.on_pods)):
            try:
                await self._select_generated(await self.expansion.expander.pod(subject), policies)
            except PolicyError as error:
                self._shared_gap(f"{subject}: {error}", policies)

    async def _select_generated(self, subject: Subject, policies: Sequence[Policy]) -> None:
        for gap in undecided(self.catalog.mutators, subject):
            self._shared_gap(gap, policies)
        self._batch.append((subject, await self._select(subject, policies)))

    def _shared_gap(self, gap: str, policies: Sequence[Policy]) -> None:
        self.report.problems.append(gap)
        self.report.share(gap, policies)

    async def _select(self, subject: Subject, policies: Sequence[Policy]) -> tuple[Policy, ...]:
        """Returns the policies that can judge the subject. Any other policy that might apply gets a gap."""
        whole, selected = _is_whole(subject), []
        for policy in policies:
            assert policy.match is not None
            try:
                if not policy.match.matches(subject):
                    cause = None if whole else unknowns.might_match(policy.match, subject)
                elif not (cause := None if whole else await self._cannot_judge(policy, subject)):
                    selected += [policy] if self._is_auditable(policy) else []
            except PolicyError as error:
                cause = str(error)
            if cause:
                self.report.tallies[policy].add_error(f"{subject}: {cause}")
        return tuple(selected)

    async def _cannot_judge(self, policy: Policy, subject: Subject) -> str | None:
        """Returns why the policy cannot judge the subject, or None.

        Finding out what Rego reads starts a process, so that is skipped where the answer cannot matter.
        """
        if isinstance(policy.check, RegoCheck) and not (
            self.judge.reads_namespace(policy.check)
            or Assumed.SCOPE in subject.assumed
            or secrets.is_secret(subject.object or {})
        ):
            return None
        return unknowns.cannot_judge(await self.catalog.reads_of(policy), subject)

    def _is_auditable(self, policy: Policy) -> bool:
        if policy.needs_user and not (tally := self.report.tallies[policy]).not_auditable:
            tally.not_auditable = True
            tally.add_error(NEEDS_USER)
        return not policy.needs_user

    async def _flush(self) -> None:
        batch, self._batch = self._batch, []
        for selected, count in Counter(policies for _, policies in batch).items():
            for policy in selected:
                self.report.tallies[policy].examined += count
        for policy, subject, verdict in _without_duplicates(await self.shortcuts.evaluate(batch)):
            waivers = (each for each in self.catalog.waivers if each.names(policy.kind, policy.name))
            waiver, shown = waiver_for(waivers, subject, datetime.now(UTC)), verdict
            if verdict.violation and not self.expansion.is_new(policy, subject, waived=waiver is not None):
                continue
            if isinstance(subject, Child):
                shown = replace(verdict, message=implied(subject.template.name, verdict.message))
            self.report.add(policy, subject, shown, waiver, self.expansion.action(policy, subject))


def _is_whole(subject: Subject) -> bool:
    return not subject.assumed and (subject.type.kind == "Pod" or not secrets.is_secret(subject.object or {}))


def _without_duplicates(outcomes: Sequence[Outcome]) -> list[Outcome]:
    """Drops a pod template's violations of a policy that its workload also violates, as both report the same fault."""
    violated = {(policy, subject) for policy, subject, verdict in outcomes if verdict.violation and not verdict.error}
    return [each for each in outcomes if isinstance(each[1], Child) or (each[0], each[1].origin) not in violated]
