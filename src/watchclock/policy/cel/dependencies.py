"""Finds all that an expression's value can depend on, down to the fields of lists' items.

`reads` answers a coarser question: whether an expression looks at a value that it must not be shown.
"""

from collections.abc import Iterable, Mapping

from watchclock.policy.cel.tree import (
    Aggregate,
    Binding,
    Call,
    Comprehension,
    Conditional,
    Dependencies,
    Given,
    Has,
    Lazy,
    Literal,
    Local,
    Node,
    Select,
    children,
)
from watchclock.policy.comparisons import BUILT, OTHER, Comparisons
from watchclock.policy.reads import ANY, ITEM, KEYS, Alias, Path, Reads

_MAX_ALIASES, _MAX_LENGTH = 64, 12
_PASSING_ON = ("or", "orValue", "value", "optional.of")
"""The functions whose result is made of their arguments. Those are read only as far as the result is."""
_Aliases = frozenset[Alias]
_OTHER, _BUILT = frozenset([OTHER]), frozenset([BUILT])


def dependencies_of(root: Node) -> Dependencies:
    tracer = _Tracer()
    aliases = tracer.trace(root, {})
    values, presence, compared = frozenset(tracer.values), frozenset(tracer.presence), tracer.comparisons
    return Dependencies(aliases, Reads(values, presence, frozenset(compared.equated), frozenset(compared.matched)))


class _Tracer:
    def __init__(self) -> None:
        self.values: set[Path] = set()
        self.presence: set[Path] = set()
        self.comparisons = Comparisons([("object",), ("variables", "anyObject")], ("variables", "params"))

    def trace(self, node: Node, scope: Mapping[str, _Aliases]) -> _Aliases:
        """Records what a node reads, and returns the inputs that its value may hold unread."""
        aliases = self._trace(node, scope)
        return aliases if len(aliases) <= _MAX_ALIASES else self._read(aliases)

    def _trace(self, node: Node, scope: Mapping[str, _Aliases]) -> _Aliases:
        match node:
            case Literal(value=str() | int() | None | []):
                return _BUILT
            case Binding(name=name):
                return self._step([Alias(())], name)
            case Given(name=name):
                return self._step([Alias(("variables",))], name)
            case Local(name=name):
                return scope[name]
            case Lazy(definition=definition):
                reads = definition.dependencies.reads
                self.values |= reads.values
                self.presence |= reads.presence
                self.comparisons.equated |= reads.equated
                self.comparisons.matched |= reads.matched
                return definition.dependencies.aliases
            case Select(_, operand, key) | Call(_, ".?" | "[]" | "[?]", [operand, Literal(value=str(key))]):
                return self._field(self.trace(operand, scope), key)
            case Call(_, "[]" | "[?]", [operand, index]):
                self._read(self.trace(index, scope))
                return self._step(self.trace(operand, scope), ANY)
            case Has(_, operand, key):
                self._field(self.trace(operand, scope), key)
            case Call(_, "in", [Literal(value=str(key)), operand]):
                self._field(found := self.trace(operand, scope), key)
                self._read(self._step(found, ITEM))
            case Call(_, "hasValue", [operand]) | Call(_, "==" | "!=", [operand, Literal(value=None)]):
                self.trace(operand, scope)
            case Call(_, "==" | "!=", [left, right]):
                self._read(self.comparisons.equality(self.trace(left, scope), self.trace(right, scope)))
            case Call(_, "in", [item, operand]):
                self._measure(found := self.trace(operand, scope))
                self._read(self.comparisons.equality(self.trace(item, scope), self._step(found, ITEM)))
            case Call(_, "startsWith", [Call(_, "string", [text]) | text, start]):
                self._read(self.comparisons.prefix(self.trace(text, scope), self.trace(start, scope)))
            case Call(_, "replace", [Call(_, "string", [text]) | text, Literal(value="*"), Literal(value="")]):
                self._read(found := self.trace(text, scope))
                return frozenset(self.comparisons.shortened(found))
            case Call(_, "+", [left, right]):
                return self.trace(left, scope) | self.trace(right, scope) | _BUILT
            case Call(_, "size", [operand]):
                self._measure(self.trace(operand, scope))
            case Call(_, function, arguments) if function in _PASSING_ON:
                return frozenset[Alias]().union(*(self.trace(each, scope) for each in arguments))
            case Conditional(_, condition, then, otherwise):
                self._read(self.trace(condition, scope))
                return self.trace(then, scope) | self.trace(otherwise, scope)
            case Aggregate(is_map=False, parts=parts):
                return _wrapped(alias for each in parts for alias in self.trace(each, scope))
            case Comprehension():
                return self._comprehension(node, scope)
            case _:
                for child in children(node):
                    self._read(self.trace(child, scope))
        return _OTHER

    def _comprehension(self, node: Comprehension, scope: Mapping[str, _Aliases]) -> _Aliases:
        source, (*index, name) = self.trace(node.source, scope), node.variables
        if node.macro in ("optMap", "optFlatMap"):
            return self.trace(node.body, {**scope, name: source})
        self._measure(source)
        inner = {**scope, **dict.fromkeys(index, _OTHER), name: self._step(source, ANY if index else ITEM)}
        if node.condition:
            self._read(self.trace(node.condition, inner))
        body = self.trace(node.body, inner)
        if node.macro in ("filter", "map", "transformList"):
            return _wrapped(body)
        self._read(body)
        return source if node.macro == "sortBy" else _OTHER

    def _field(self, found: _Aliases, key: str) -> _Aliases:
        return self._step(found, ANY if key in (ITEM, KEYS) else key)

    def _step(self, found: Iterable[Alias], key: str) -> _Aliases:
        result = set()
        for each in found:
            if each.wraps:
                result.add(each._replace(wraps=each.wraps - 1))
            elif each == BUILT:
                continue
            elif each != OTHER and len(each.path) < _MAX_LENGTH:
                self.presence.add(path := (*each.path, key))
                result.add(Alias(path))
            else:
                result |= self._read([each])
        return frozenset(result)

    def _measure(self, found: _Aliases) -> None:
        """Reads a size or keys. The length of a list that the expression built depends on nothing more."""
        self.values.update((*each.path, KEYS) for each in found if not each.wraps)

    def _read(self, found: Iterable[Alias]) -> _Aliases:
        self.values.update(each.path for each in found)
        return _OTHER


def _wrapped(found: Iterable[Alias]) -> _Aliases:
    return frozenset(each._replace(wraps=each.wraps + 1) for each in found) | _BUILT
