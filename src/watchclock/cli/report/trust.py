"""Reads the keys, certificates and checkpoints that a user checks a record with."""

import re
import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from datetime import UTC
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

import msgspec

from watchclock.core.errors import WatchclockError
from watchclock.core.text import decode_text
from watchclock.record import signatures
from watchclock.record.protocol import Head, parse_head
from watchclock.record.signature_check import Expected
from watchclock.record.signatures import PublicKey

if TYPE_CHECKING:
    from cryptography import x509

T = TypeVar("T")
MAX_PEM_BYTES = 1 << 20
MAX_CHECKPOINTS_BYTES = 64 << 20
_OBJECT = re.compile(r"\{[^{}]{1,2000}\}")
"""A JSON object with none inside it, wherever it is. A receiver may log it with other text or fields."""


class _Checkpoint(Head, kw_only=True):
    signature: str


@dataclass
class Given:
    """What the user brought."""

    keys: list[PublicKey] = field(default_factory=list)
    checkpoints: list[bytes] = field(default_factory=list)
    former_keys: list[PublicKey] = field(default_factory=list)
    checked: int = 0
    """How many of the checkpoints a known key has signed. `expect` sets this."""

    def expect(self, known: Expected) -> Expected:
        """Puts the user's keys in place of the source's, and adds the checkpoints. Anyone can post to a webhook."""
        if self.keys:
            known = replace(known, keys=self.keys, former_keys=self.former_keys, must_be_signed=True)
        keys = [*known.keys, *known.former_keys]
        signed = [parse_head(each) for each in self.checkpoints if signatures.signer_of(each, keys)]
        if self.checkpoints and not signed:
            raise WatchclockError("none of the checkpoints is signed with this record's key; name that with --key")
        self.checked = len(signed)
        return replace(known, heads=[*known.heads, *filter(None, signed)])


def load(keys: Sequence[str], checkpoints: Path | None) -> Given:
    given = Given()
    for each in keys:
        if "-----BEGIN" in each:
            given.keys += _parse("the text after --key", each, signatures.public_keys)
        else:
            given.keys += _parse(each, _read(Path(each), MAX_PEM_BYTES), signatures.public_keys)
    if checkpoints:
        found = _OBJECT.findall(_read(checkpoints, MAX_CHECKPOINTS_BYTES))
        given.checkpoints = [_as_signed(each) for each in found if '"signature"' in each]
        if not given.checkpoints:
            raise WatchclockError(f"{checkpoints} has no checkpoint; it needs the JSON that the webhook was sent")
    return given


def _as_signed(text: str) -> bytes:
    """Returns a checkpoint as the store wrote it, although a receiver has changed its spacing or order of fields."""
    try:
        checkpoint = msgspec.json.decode(text, type=_Checkpoint)
        checkpoint.time = checkpoint.time.astimezone(UTC)
    except (ValueError, OverflowError):
        return b""  # which counts as not signed
    return msgspec.json.encode(checkpoint)


def load_roots(path: Path) -> "list[x509.Certificate]":
    from watchclock.record import timestamps  # its libraries take 4 MiB, and a report needs none of them

    return _parse(str(path), _read(path, MAX_PEM_BYTES), timestamps.roots_in)


def _parse(name: str, text: str, parse: Callable[[str], T]) -> T:
    try:
        if "\0" in text:  # such as the bundle itself, whose own key proves nothing
            raise WatchclockError("it is not a text file")
        return parse(text)
    except WatchclockError as error:
        raise WatchclockError(f"cannot use {name}: {error}") from error


def _read(path: Path, limit: int) -> str:
    try:
        with sys.stdin.buffer if str(path) == "-" else path.open("rb") as file:
            content = file.read(limit + 1)
    except OSError as error:
        raise WatchclockError(f"cannot read {path}: {error.strerror}") from error
    if len(content) > limit:
        raise WatchclockError(f"{path} is larger than {limit >> 20} MiB")
    return decode_text(content, "replace")
