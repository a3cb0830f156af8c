"""Judges many objects with few evaluations, by reusing the verdicts of objects that the policies cannot tell apart."""

import hashlib
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from watchclock.core.cache import BoundedCache
from watchclock.policy.evaluator import Case, Evaluator, Outcome
from watchclock.policy.model import Policy
from watchclock.policy.outlines import ListedPod, OutlineKeys
from watchclock.policy.reads import Needs, Reads
from watchclock.policy.rego.query import rego_review
from watchclock.policy.subject import ObjectType, Subject
from watchclock.policy.verdict_cache import VerdictCache, key_of

Selection = tuple[Subject, tuple[Policy, ...]]
"""An object, and the policies that match it."""
_NAMESPACE = Reads(presence=frozenset({("namespace",), ("namespaceObject",)}))
"""A policy that uses an object's Namespace fails if that is missing, whatever it reads of it."""


@dataclass(frozen=True)
class Memory:
    """What is kept from one audit to the next, in about 32 MiB. An edited policy no longer finds its entries."""

    verdicts: VerdictCache = field(default_factory=lambda: VerdictCache(12 << 20))
    unsettled: BoundedCache[int] = field(default_factory=lambda: BoundedCache(8 << 20))
    """A bit for each policy of a group that is not known to pass an object, by all that the group reads of it."""
    keys: BoundedCache[bytes] = field(default_factory=lambda: BoundedCache(12 << 20))
    """The keys of `unsettled`, for `OutlineKeys`."""
    needs: dict[bytes, Needs] = field(default_factory=dict)
    """What each policy of the last audit needs, by its identity."""


class _Group(NamedTuple):
    identity: bytes
    reads: frozenset[Reads]
    unbounded: int
    """A bit for each policy that has to see every object."""
    outlines: OutlineKeys

    def key(self, subject: Subject) -> bytes | None:
        if not self.reads or subject.assumed:
            return None
        if isinstance(subject, ListedPod):
            return self.outlines.key(rego_review(subject, subject.outline), subject.token_volume)
        return key_of(self.identity, self.reads, rego_review(subject))


class Shortcuts:
    """Skips the policies that have passed an equal object. One lookup does that for all policies on an object."""

    def __init__(self, judge: Evaluator, memory: Memory) -> None:
        self._judge = judge
        self._unsettled, self._keys = memory.unsettled, memory.keys
        self._groups: dict[tuple[ObjectType, tuple[Policy, ...]], _Group] = {}

    async def evaluate(self, batch: Sequence[Selection]) -> list[Outcome]:
        """Returns the same outcomes as evaluating every policy on its object, in any order."""
        cases: list[Case] = []
        new: dict[bytes, list[Selection]] = defaultdict(list)
        for subject, policies in batch:
            key = self._group(subject.type, policies).key(subject)
            if (unsettled := self._unsettled.get(key)) is None and key:
                new[key].append((subject, policies))
            elif unsettled != 0:
                cases += _cases(subject, policies, -1 if unsettled is None else unsettled)
        # Replicas are listed side by side, so the first of each kind is judged before the others.
        cases += [(policy, subject) for (subject, policies), *_ in new.values() for policy in policies]
        outcomes = await self._judge.evaluate(cases)
        failed, cases = {(policy, subject) for policy, subject, _ in outcomes}, []
        for key, [(first, policies), *others] in new.items():
            unsettled = self._group(first.type, policies).unbounded
            for position, policy in enumerate(policies):
                unsettled |= ((policy, first) in failed or policy in self._judge.stopped) << position
            self._unsettled.put(key, unsettled)
            cases += [case for each in others for case in _cases(*each, unsettled)] if unsettled else []
        return outcomes + await self._judge.evaluate(cases)

    def _group(self, kind: ObjectType, policies: tuple[Policy, ...]) -> _Group:
        if (group := self._groups.get((kind, policies))) is None:
            needs = [self._judge.needs.get(each) for each in policies]
            names = b"".join(each.identity if each else bytes(32) for each in needs)
            identity = hashlib.sha256(names + repr(kind).encode()).digest()
            deciding = {each.deciding for each in needs if each}
            reads = frozenset(deciding and deciding | {_NAMESPACE})
            unbounded = sum(1 << position for position, each in enumerate(needs) if each is None)
            group = _Group(identity, reads, unbounded, OutlineKeys(identity, reads, self._keys))
            self._groups[kind, policies] = group
        return group


def _cases(subject: Subject, policies: Sequence[Policy], wanted: int) -> list[Case]:
    return [(policy, subject) for position, policy in enumerate(policies) if wanted >> position & 1]
