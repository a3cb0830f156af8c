"""Remembers verdicts by what the policy can read of an object, so that objects which agree on that share them."""

import hashlib
from collections.abc import Iterable, Sequence

import msgspec

from watchclock.core.cache import BoundedCache
from watchclock.core.model import Json
from watchclock.policy.model import Verdict
from watchclock.policy.projection import projection, signature
from watchclock.policy.reads import Needs, Reads

MAX_VERDICT_BYTES = 16 << 10


def key_of(identity: bytes, reads: frozenset[Reads], review: Json) -> bytes | None:
    """Returns the hash of what `reads` names in a review, or None if that is nested too deeply."""
    try:
        return hashlib.sha256(identity + msgspec.json.encode(signature(reads)(review))).digest()
    except RecursionError:
        return None


def narrowed(review: Json, needs: Iterable[Needs | None]) -> Json:
    """Returns what these policies can read of a review. OPA spends more on reading a whole Pod than on a policy."""
    reads: set[Reads] = set()
    for each in needs:
        if each is None:
            return review
        reads |= each.all
    result: Json = projection(frozenset(reads))(review)
    return result


class VerdictCache:
    """The verdicts of single policies. An error is never kept.

    That an object has no violation is kept by the fields that decide. Violations are kept by those that their messages
    show too, as a message often has the object's name.
    """

    def __init__(self, limit: int) -> None:
        self._violates = BoundedCache[bool](limit // 2)
        self._violations = BoundedCache[bytes](limit // 2)

    def get(self, needs: Needs | None, review: Json) -> tuple[Sequence[Verdict] | None, bytes | None]:
        """Returns the verdicts, or None if they are not known, and the key to give to `put`."""
        if needs is None:
            return None, None
        key = key_of(needs.identity, frozenset([needs.deciding]), review)
        if (violates := self._violates.get(key)) is False:
            return (), key
        if violates and (found := self._violations.get(key_of(needs.identity, needs.all, review))):
            return msgspec.json.decode(found, type=list[Verdict]), key
        return None, key

    def put(self, needs: Needs | None, review: Json, key: bytes | None, verdicts: Sequence[Verdict]) -> None:
        if needs is None or any(each.error for each in verdicts):
            return
        self._violates.put(key, bool(verdicts))
        if verdicts and len(encoded := msgspec.json.encode(verdicts)) <= MAX_VERDICT_BYTES:
            self._violations.put(key_of(needs.identity, needs.all, review), encoded)
