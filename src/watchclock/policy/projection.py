"""Reduces a review to the fields that some policies can read. Reviews with equal projections get equal verdicts."""

from bisect import bisect
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from os.path import commonprefix
from typing import Any

from watchclock.policy.reads import ANY, ITEM, KEYS, Path, Reads

Projection = Callable[[Any], Any]
_MAX_EQUATED = 32
"""The most values, other than texts, that are compared pair by pair."""


@dataclass
class _Node:
    """What is read of one value. Its type always counts, and so does the value of a number or a boolean."""

    whole: bool = False
    sized: bool = False
    """Whether a map's keys, a list's length or a string's text is read."""
    texts: set[str] | None = None
    """The texts that the value is matched against, if it is."""
    children: dict[str, "_Node"] = field(default_factory=dict)

    def at(self, path: Iterable[str]) -> "_Node":
        node = self
        for key in path:
            node = node.children.setdefault(key, _Node())
        return node


@lru_cache(maxsize=512)
def projection(reads: frozenset[Reads]) -> Projection:
    """Returns the function that keeps all that any of `reads` names. Its result shares values with its argument."""
    return _compile([_tree(each.plain() for each in reads)])


@lru_cache(maxsize=512)
def signature(reads: frozenset[Reads]) -> Projection:
    """Like `projection`, but of a value that is only compared, the function keeps only how it compares.

    Its result is for a key, and not for a policy to read.
    """
    project, paths = _compile([_tree(reads)]), sorted({path for each in reads for path in each.equated})
    if not paths:
        return project
    return lambda review: (project(review), _equalities([each for path in paths for each in _at(review, path)]))


def _at(review: Any, path: Path) -> list[Any]:
    found = [review]
    for key in path:
        holders, found = found, []
        for each in holders:
            if type(each) is dict:
                # In CEL, a map's items are its keys.
                found += each.values() if key == ANY else each if key == ITEM else (each[key],) if key in each else ()
            elif type(each) is list and key in (ANY, ITEM):
                found += each
        if not found:
            break
    return found


def _equalities(values: Sequence[Any]) -> object:
    """Returns which of the values are equal. Python takes 1 for True, so it is trusted only to tell others apart."""
    numbers: dict[str, int] = {}
    others = [each for each in values if type(each) is not str]
    differ = len(others) <= _MAX_EQUATED and all(others.count(each) == 1 for each in others)
    return [numbers.setdefault(each, len(numbers)) for each in values if type(each) is str], None if differ else others


def _tree(reads: Iterable[Reads]) -> _Node:
    root = _Node()
    for each in reads:
        for path in each.presence | each.equated:
            root.at(path)
        for node in map(root.at, each.matched):
            node.texts = (node.texts or set()) | each.texts
        for path in each.values:
            if path[-1:] == (KEYS,):
                root.at(path[:-1]).sized = True
            else:
                root.at(path).whole = True
    return root


def _compile(nodes: list[_Node]) -> Projection:
    """Returns the projection for a value to which all these nodes apply."""
    if any(node.whole for node in nodes):
        return _whole

    def below(*keys: str) -> list[_Node]:
        return [node.children[key] for node in nodes for key in keys if key in node.children]

    sized = any(node.sized for node in nodes)
    if matched := [node.texts for node in nodes if node.texts is not None]:
        return _whole if sized else _shared_start(sorted({""}.union(*matched)))
    names = sorted({key for node in nodes for key in node.children} - {ANY, ITEM})
    named = {name: _compile(below(name, ANY)) for name in names}
    other = _compile(below(ANY)) if below(ANY) else _nothing if sized else None
    item = _compile(below(ANY, ITEM)) if below(ITEM) else other
    if not named and item is None:
        return _type_only
    pairs = list(named.items())

    def project(value: Any) -> Any:
        if (kind := type(value)) is dict:
            result = {}  # Loops are quicker than comprehensions for so few items.
            if other:
                for key, child in value.items():
                    result[key] = named.get(key, other)(child)
            else:
                for key, keep in pairs:
                    if key in value:
                        result[key] = keep(value[key])
            return result
        if kind is list:
            return list(map(item, value)) if item else []
        return "" if kind is str and not sized else value

    return project


def _shared_start(texts: Sequence[str]) -> Projection:
    """Returns the function that keeps of a text the longest start that one of `texts` has, and whether that is all."""

    def project(value: Any) -> Any:
        if type(value) is not str:
            return value
        place = bisect(texts, value)
        start = max((commonprefix([each, value]) for each in texts[place - 1 : place + 1]), key=len)  # noqa: RUF071
        return ("=" if start == value else ">") + start

    return project


def _whole(value: Any) -> Any:
    return value


def _nothing(_: Any) -> None:
    return None


def _type_only(value: Any) -> Any:
    kind = type(value)
    return kind() if kind is str or kind is dict or kind is list else value
