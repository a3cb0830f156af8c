"""Compiles the expressions of one policy."""

from collections.abc import Collection
from functools import lru_cache

from watchclock.policy.cel.dependencies import dependencies_of
from watchclock.policy.cel.errors import (
    CompileError,
    SourceError,
)
from watchclock.policy.cel.generator import generate
from watchclock.policy.cel.parser import parse
from watchclock.policy.cel.program import Program
from watchclock.policy.cel.reads import Tracer
from watchclock.policy.cel.resolver import Scope
from watchclock.policy.cel.tree import Definition
from watchclock.policy.reads import Reads

MAX_SHARED_LENGTH = 4000
"""The length of the longest expression whose code is kept for other policies and later audits."""


class Environment:
    """Compiles expressions against a set of top-level names and `variables`."""

    def __init__(self, names: Collection[str]) -> None:
        self._names = frozenset(names)
        self._variables: dict[str, Definition | None] = {}

    def define(self, name: str, expression: str, more_names: Collection[str] = ()) -> None:
        """Adds `variables.<name>`, which is evaluated when first read, and at most once for an activation.

        `more_names` are top-level names that only this expression may use.
        """
        self._variables[name] = self._translate(expression, more_names)

    def define_value(self, name: str) -> None:
        """Adds `variables.<name>`, whose value comes with each activation."""
        self._variables[name] = None

    def compile(self, expression: str) -> Program:
        """Compiles an expression. Raises CompileError if it is invalid."""
        definition = self._translate(expression)
        reads, values = definition.reads | definition.aliases, definition.values | definition.aliases
        found = definition.dependencies
        depends_on = Reads.union([found.reads, Reads(frozenset(each.path for each in found.aliases))])
        return Program(definition.code, reads, values, depends_on)

    def _translate(self, expression: str, more_names: Collection[str] = ()) -> Definition:
        used = tuple((name, each) for name, each in self._variables.items() if name in expression)
        translate = _translate if len(expression) > MAX_SHARED_LENGTH else _translate_once
        return translate(expression, self._names.union(more_names), used)


def _translate(
    expression: str, names: frozenset[str], variables: tuple[tuple[str, Definition | None], ...]
) -> Definition:
    tracer = Tracer()
    try:
        root = Scope(names, dict(variables)).resolve(parse(expression))
        aliases, dependencies = tracer.trace(root), dependencies_of(root)
        code, kind = generate(root)
    except SourceError as error:
        raise error.within(expression) from None
    except RecursionError:
        raise CompileError("expression is nested too deeply", 1, 1) from None
    return Definition(code, kind, aliases, frozenset(tracer.reads), frozenset(tracer.values), dependencies)


_translate_once = lru_cache(maxsize=1024)(_translate)
"""Many templates have the same variables, and each audit loads the same policies again."""
