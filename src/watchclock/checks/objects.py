"""Runs the checks on API objects. Each kind is listed once, page by page, and replicas share their findings."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field

from watchclock.checks import exemptions
from watchclock.checks.catalog import built_in
from watchclock.checks.evaluation import Finding
from watchclock.checks.related import Related
from watchclock.checks.settings import CheckSettings
from watchclock.checks.tally import Tally
from watchclock.core.cache import BoundedCache
from watchclock.policy import secrets
from watchclock.policy.cluster import ClusterSource
from watchclock.policy.model import fingerprint
from watchclock.policy.outlines import ListedPod, OutlineKeys
from watchclock.policy.subject import PolicyError, Subject

_FINDINGS = {each.value: each for each in Finding}
_PASSES = Finding.PASSES.value


@dataclass(frozen=True)
class CheckMemory:
    """What is kept of Pods from one run to the next, in about 8 MiB."""

    keys: BoundedCache[bytes] = field(default_factory=lambda: BoundedCache(6 << 20))
    findings: BoundedCache[bytes] = field(default_factory=lambda: BoundedCache(2 << 20))
    """A byte for each check's finding, by all that the checks read of a Pod."""


class Examiner:
    """Judges the objects of one list with the checks on them. Exemptions hold only for the built-in checks."""

    def __init__(
        self, tallies: Sequence[Tally], related: Related, settings: CheckSettings, memory: CheckMemory
    ) -> None:
        self._tallies = [(each, settings.exempt and each.name in built_in()) for each in tallies]
        self._related, self._settings, self._findings = related, settings, memory.findings
        identity = fingerprint([[each.definition for each in tallies], sorted(related.unknown)])
        reads = frozenset(each.check.deciding for each in tallies if each.check)
        self._keys = OutlineKeys(identity.encode(), reads, memory.keys)
        self.is_done = False

    def add(self, subject: Subject) -> None:
        related, key = self._related.of(subject), None
        owner = exemptions.owner_of(subject, self._settings.own_namespaces)
        if isinstance(subject, ListedPod):
            key = self._keys.key({"object": subject.outline, "related": related}, subject.token_volume)
        if (known := self._findings.get(key)) is None:
            document = subject.object or {}
            withheld = {("object", *path): "it reads a Secret's value" for path in secrets.withheld(document)}
            inputs, unknown = {"object": document, "related": related}, self._related.unknown | withheld
            found = [
                tally.judge(subject, inputs, unknown, owner if exempts else "") for tally, exempts in self._tallies
            ]
            self._findings.put(key, bytes(each.value for each in found))
            return
        for (tally, exempts), number in zip(self._tallies, known, strict=True):
            if number == _PASSES:
                tally.examined += 1
                continue
            finding, exempt_as = _FINDINGS[number], owner if exempts else ""
            if tally.needs_message(subject, finding, exempt_as):
                tally.judge(subject, {"object": subject.object, "related": related}, self._related.unknown, exempt_as)
            else:
                tally.count(subject, finding, "", exempt_as)

    def end(self, problem: str = "") -> None:
        """Notes that the list has ended. With a `problem`, some objects are missing."""
        self.is_done = True
        for tally, _ in self._tallies if problem else ():
            tally.miss(problem)


Plan = dict[tuple[str, str, str], Examiner]
"""The examiner of each list, by its API version, its kind, and its namespace if it has one."""


async def plan(
    source: ClusterSource, tallies: Sequence[Tally], related: Related, settings: CheckSettings, memory: CheckMemory
) -> Plan:
    """Loads the related facts, and returns the lists that the checks need."""
    await related.load(source, [each.check.reads for each in tallies if each.check])
    lists: defaultdict[tuple[str, str, str], list[Tally]] = defaultdict(list)
    for tally in tallies:
        for api_version, kind in dict.fromkeys((each.api_version, each.kind) for each in tally.definition.kinds):
            lists[api_version, kind, tally.definition.namespace].append(tally)
    return {key: Examiner(each, related, settings, memory) for key, each in lists.items()}


async def examine(source: ClusterSource, lists: Plan) -> None:
    """Reads the lists that nobody else has given to their examiners."""
    for (api_version, kind, namespace), examiner in lists.items():
        if not examiner.is_done:
            try:
                async for subject in source.listed(source.type_named(api_version, kind), namespace):
                    examiner.add(subject)
            except PolicyError as error:
                examiner.end(str(error))
