"""The syntax tree. The parser leaves `Name` nodes in it, and the resolver replaces each with what it refers to."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from watchclock.policy.cel.activation import Code
from watchclock.policy.reads import Alias, Reads

Path = tuple[str, ...]


@dataclass(frozen=True, slots=True)
class Node:
    """The base of all nodes. `offset` is the position in the expression, for error messages."""

    offset: int


@dataclass(frozen=True, slots=True)
class Literal(Node):
    """A constant value."""

    value: Any


@dataclass(frozen=True, slots=True)
class Name(Node):
    """An identifier that is not resolved yet."""

    name: str
    """The identifier. A leading dot skips the variables of comprehensions."""


@dataclass(frozen=True, slots=True)
class Local(Node):
    """A variable of a comprehension."""

    name: str


@dataclass(frozen=True, slots=True)
class Binding(Node):
    """A top-level name, such as `object`."""

    name: str


@dataclass(frozen=True, slots=True)
class Given(Node):
    """A `variables.<name>` whose value comes with the activation."""

    name: str


@dataclass(frozen=True, slots=True)
class Dependencies:
    """The inputs that an expression's value may hold unread, and the paths that it depends on besides."""

    aliases: frozenset[Alias]
    reads: Reads


@dataclass(frozen=True, slots=True, eq=False)
class Definition:
    """A compiled expression, and what expressions that use it need to know."""

    code: Code
    kind: type | None
    """The type of the expression's value, where that type is certain."""
    aliases: frozenset[Path]
    """The inputs that the expression may pass on unread, as its value."""
    reads: frozenset[Path]
    values: frozenset[Path]
    dependencies: Dependencies


@dataclass(frozen=True, slots=True)
class Lazy(Node):
    """A `variables.<name>` that is an expression."""

    definition: Definition


@dataclass(frozen=True, slots=True)
class Select(Node):
    """A field selection, `operand.field`."""

    operand: Node
    field: str


@dataclass(frozen=True, slots=True)
class Has(Node):
    """The macro `has(operand.field)`."""

    operand: Node
    field: str


@dataclass(frozen=True, slots=True)
class Call(Node):
    """A function, a method (its receiver comes first) or an operator (named by its symbol)."""

    function: str
    arguments: tuple[Node, ...]
    is_method: bool = False


@dataclass(frozen=True, slots=True)
class Logic(Node):
    """A run of `||`, which true decides, or of `&&`, which false decides."""

    decisive: bool
    operands: tuple[Node, ...]


@dataclass(frozen=True, slots=True)
class Conditional(Node):
    """The operator `condition ? then : otherwise`."""

    condition: Node
    then: Node
    otherwise: Node


@dataclass(frozen=True, slots=True)
class Aggregate(Node):
    """A list, or a map whose `parts` are keys and values in turn. `optional` has a flag for each item or entry."""

    is_map: bool
    parts: tuple[Node, ...]
    optional: tuple[bool, ...]


@dataclass(frozen=True, slots=True)
class Comprehension(Node):
    """A macro that binds variables to the contents of `source`, such as `all`, `map` or `optMap`."""

    macro: str
    source: Node
    variables: tuple[str, ...]
    condition: Node | None
    body: Node


def children(node: Node) -> Iterator[Node]:
    match node:
        case Select(operand=operand) | Has(operand=operand):
            yield operand
        case Call(arguments=nodes) | Logic(operands=nodes) | Aggregate(parts=nodes):
            yield from nodes
        case Conditional():
            yield from (node.condition, node.then, node.otherwise)
        case Comprehension():
            yield from filter(None, (node.source, node.condition, node.body))
