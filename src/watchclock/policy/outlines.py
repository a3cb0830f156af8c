"""Recognises a Pod as a replica of another, or as unchanged, without decoding it.

Decoding a Pod and projecting it cost several times as much as hashing the text of the few fields that policies read.
"""

import hashlib
import re
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property

import msgspec

from watchclock.core.cache import BoundedCache
from watchclock.core.model import Json
from watchclock.policy.projection import projection
from watchclock.policy.reads import Reads
from watchclock.policy.subject import ObjectType, Subject
from watchclock.policy.verdict_cache import key_of

_TOKEN_VOLUME = re.compile(rb'(?<=")kube-api-access-[a-z0-9]{5}(?=")')
"""The name that the API server makes up for the volume with a Pod's token."""
_OWN_TEXTS = ("nodeName", "hostname")
"""The fields of a spec that differ between replicas. They are decoded, so that a projection can blank them."""
_decode = msgspec.json.Decoder().decode
_decode_outline = msgspec.json.Decoder(dict[str, dict[str, msgspec.Raw] | str]).decode


class ListedPod(Subject):
    """A Pod from a list, whose `object` is decoded only when something asks for it."""

    def __init__(self, kind: ObjectType, text: msgspec.Raw) -> None:
        self._text = text
        self.outline: Json = {"apiVersion": kind.api_version, "kind": kind.kind, **_decode_outline(text)}
        """The Pod, with its managedFields and most fields of its spec and status still as JSON text."""
        fields = self.outline.get("metadata", {})
        metadata = {key: each if key == "managedFields" else _decode(each) for key, each in fields.items()}
        self.outline["metadata"] = metadata
        super().__init__(kind, {"metadata": metadata})
        del self.object
        spec = self.outline.get("spec", {})
        for name in _OWN_TEXTS:
            if name in spec:
                spec[name] = _decode(spec[name])
        token = _TOKEN_VOLUME.search(spec.get("volumes", b""))
        self.token_volume = bytes(token[0]) if token else b""

    @cached_property
    def object(self) -> Json:  # type: ignore[override]
        try:
            fields = _decode(self._text)
        except RecursionError:  # The outline was decoded higher up the stack, and a new thread starts higher still.
            with ThreadPoolExecutor() as thread:
                fields = thread.submit(_decode, self._text).result()
        return {"apiVersion": self.type.api_version, "kind": self.type.kind, **fields}

    @property
    def service_account(self) -> str:
        return str(_decode(self.outline.get("spec", {}).get("serviceAccountName", b'"default"')))


class OutlineKeys:
    """Gives a review that holds an outline the key that `key_of` gives to the whole review, or that of a replica."""

    def __init__(self, identity: bytes, reads: frozenset[Reads], known: BoundedCache[bytes]) -> None:
        """`known` has the keys by the hash of the text that they were made from."""
        self._identity, self._reads, self._known = identity, reads, known
        self._project = projection(reads)
        self._examined = projection(frozenset(Reads(each.values | each.matched, each.presence) for each in reads))

    def key(self, review: Json, token_volume: bytes) -> bytes | None:
        try:
            return self._key(msgspec.json.encode(self._project(review)), token_volume)
        except RecursionError:
            return None

    def _key(self, text: bytes, name: bytes) -> bytes | None:
        """Replicas share a key if their token volumes' names are in the same places, and are at most equated there."""
        nameless = text.replace(b':"%s"' % name, b"\0") if name else text
        if name in nameless:
            nameless = text
        if key := self._known.get(shared := self._hash(nameless)):
            return key
        if key := self._known.get(own := shared if nameless is text else self._hash(text)):
            return key
        review = _decode(text)
        if key := key_of(self._identity, self._reads, review):
            examines_name = own != shared and name in msgspec.json.encode(self._examined(review))
            self._known.put(own if examines_name else shared, key)
        return key

    def _hash(self, text: bytes) -> bytes:
        return hashlib.sha256(self._identity + text).digest()
