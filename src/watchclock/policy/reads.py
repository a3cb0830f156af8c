"""The fields of its inputs that a policy may read.

They tell whether a policy can do without a field that it cannot be shown, and which objects it cannot tell apart.
"""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

Path = tuple[str, ...]
ANY = "*"
"""The path element for a key that is known only when the policy runs."""
KEYS = "\0"
"""The last path element when only the keys or the size of a value are read, and not its contents."""
ITEM = "\1"
"""The path element for each item of a list. Unlike `ANY`, it stands for no value of a map."""


class Alias(NamedTuple):
    """An input that a policy's value may stand for."""

    path: Path
    wraps: int = 0
    """The number of collections that the policy has put around the input."""
    formatted: bool = False
    """Whether the value is a text that shows the input."""
    in_objects: int = 0
    """A bit for each of `wraps` that is known to be no set, with the outermost lowest."""


@dataclass(frozen=True)
class Reads:
    """The paths that a policy may read. They may include more than is ever read, but never less.

    A policy's paths start with `object`, `request`, `params`, `namespaceObject` or `inventory`, whatever its engine.
    """

    values: frozenset[Path] = frozenset()
    """The paths at or below which any value may be read."""
    presence: frozenset[Path] = frozenset()
    """The paths that may be tested for existence."""
    equated: frozenset[Path] = frozenset()
    """The paths whose values are tested for equality with each other. Only `Needs` tell these from `values`."""
    matched: frozenset[Path] = frozenset()
    """The paths whose values are tested for equalling, or starting with, the start of one of `texts`. Likewise."""
    texts: frozenset[str] = frozenset()

    @staticmethod
    def union(parts: Iterable["Reads"]) -> "Reads":
        rows = ((each.values, each.presence, each.equated, each.matched, each.texts) for each in parts)
        return Reads(*(frozenset[Any]().union(*column) for column in zip(*rows, strict=True)))

    def plain(self) -> "Reads":
        """Returns these reads with every value that is compared counted as read."""
        return Reads(self.values | self.equated | self.matched, self.presence)

    def under(self, parameters: Any) -> "Reads":
        """Returns these reads with the `texts` of a constraint's parameters, as written and without wildcards."""
        texts, remaining = set(), [parameters] if self.matched else []
        while remaining:
            match remaining.pop():
                case dict(found):
                    remaining += [*found, *found.values()]
                case list(found):
                    remaining += found
                case str(text):
                    texts |= {text, text.replace("*", "")}
                case int(number):  # CEL's string() makes text of a number or a boolean.
                    texts.add(str(number).lower())
                case float():
                    return self.plain()
        return replace(self, texts=frozenset(texts))

    def renamed(self, inputs: Mapping[Path, str]) -> "Reads":
        """Returns these reads with the engine's own path to each input replaced by that input's name."""

        def rename(paths: Iterable[Path], *, from_above: bool) -> frozenset[Path]:
            return frozenset(
                (name, *path[len(start) :])
                for path in paths
                for start, name in inputs.items()
                if _overlap(path, start) and (from_above or len(path) >= len(start))
            )

        others = (rename(each, from_above=False) for each in (self.presence, self.equated, self.matched))
        presence, equated, matched = others
        return Reads(rename(self.values, from_above=True), presence, equated, matched, self.texts)

    def in_review(self) -> "Reads":
        """Returns these reads as paths in Gatekeeper's review, which is the request with its objects in it."""

        def move(paths: Iterable[Path]) -> frozenset[Path]:
            return frozenset(path[1:] if path[0] == "request" else path for path in paths if path[0] != "params")

        return Reads(move(self.values), move(self.presence), move(self.equated), move(self.matched), self.texts)

    def needs_value(self, path: Path) -> bool:
        """Returns whether the policy may read a value at, above or below this path."""
        return any(_overlap(each, path) for each in self.values)

    def needs(self, path: Path) -> bool:
        """Returns whether the policy may read the value at this path, or test whether it exists."""
        return self.needs_value(path) or any(len(each) >= len(path) and _overlap(each, path) for each in self.presence)

    def needs_more_than(self, name: str, known: Collection[Path]) -> bool:
        """Returns whether the policy may read anything in the input `name` other than the `known` paths."""
        inside = [(name, *each) for each in known]
        values = (path for path in self.values if path[0] == name)
        presence = (path for path in self.presence if path[0] == name)
        return not (
            all(any(path[: len(each)] == each for each in inside) for path in values)
            and all(any(path[: len(each)] == each[: len(path)] for each in inside) for path in presence)
        )


@dataclass(frozen=True)
class Needs:
    """All that one policy's verdicts depend on. A policy that reads the time, other objects or Providers has none."""

    identity: bytes
    """A hash of the policy's code and parameters."""
    deciding: Reads
    """The paths in a review that decide whether there is a violation."""
    shown: Reads = Reads()
    """The paths that only the violations' messages and details depend on."""

    @cached_property
    def all(self) -> frozenset[Reads]:
        return frozenset([self.deciding, self.shown])


def _overlap(read: Path, path: Path) -> bool:
    """Returns whether one of the two paths lies at or below the other."""
    return all(key in (ANY, other) for key, other in zip(read, path, strict=False))
