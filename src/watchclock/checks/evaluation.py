"""Compiles a check, and judges one object, component or host with it."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from enum import Enum, auto
from functools import cache
from typing import Any

import msgspec

from watchclock.checks import catalog, flags
from watchclock.checks.catalog import Definition
from watchclock.core.errors import WatchclockError
from watchclock.core.model import Json
from watchclock.policy.cel import Activation, CompileError, EvaluationError, Program
from watchclock.policy.cel.environment import Environment
from watchclock.policy.controls import problem_of
from watchclock.policy.reads import KEYS, Path, Reads

_BUILT_IN_ONLY = ("offenders", "undecided", "alsoWaivedBy")
_WITHOUT_VALUES = re.compile(r"no such (key: [-\w./]{1,63}$|overload)|operation cancelled")
"""The start of the errors that quote no value. Others, such as that of `int()`, could put a secret in the record."""


class DefinitionError(WatchclockError):
    """A check that cannot run. The message starts with the field at fault."""


class Finding(Enum):
    PASSES = auto()
    FAILS = auto()
    DOES_NOT_APPLY = auto()
    UNKNOWN = auto()


@dataclass(frozen=True)
class Check:
    """A compiled check that a program can decide."""

    definition: Definition
    reads: Reads
    deciding: Reads
    """The paths that determine the finding, though not its message."""
    _applies: Program | None
    _decides: Program
    _undecided: dict[str, Program]

    def judge(self, inputs: Json, unknown: Mapping[Path, str]) -> tuple[Finding, str]:
        """Returns the finding, and what is wrong or why that is unknown. `unknown` has the inputs that are missing."""
        activation = Activation(inputs, {})

        def value_of(program: Program, kind: type) -> Any:
            for path, reason in unknown.items():
                if Reads(program.values, program.reads).needs(path):
                    raise flags.UnreadableError(reason)
            if not isinstance(value := program.evaluate(activation), kind):
                raise flags.UnreadableError(f"the expression does not give a {kind.__name__}")
            return value

        try:
            if self._applies and not value_of(self._applies, bool):
                return Finding.DOES_NOT_APPLY, ""
            if self.definition.offenders:
                offenders = value_of(self._decides, list)
                passes, message = not offenders, ", ".join(offenders)
            else:
                passes, message = value_of(self._decides, bool), ""
            if passes:
                return Finding.PASSES, ""
            doubt = next((reason for reason, program in self._undecided.items() if value_of(program, bool)), None)
        except flags.UnreadableError as error:
            doubt = str(error)
        except EvaluationError as error:
            safe = _WITHOUT_VALUES.match(str(error))
            doubt = f"the expression failed: {safe[0] if safe else 'a value does not suit its operation'}"
        return (Finding.UNKNOWN, doubt) if doubt else (Finding.FAILS, message)


def compile_check(definition: Definition) -> Check | None:
    """Compiles a check, or returns None if a person decides it. Raises DefinitionError."""
    if definition.kinds and (definition.component or definition.host):
        raise DefinitionError("kinds: a check examines either kinds, or a component or host")
    if definition.host and definition.component not in ("", *catalog.CONTROL_PLANE):
        raise DefinitionError("component: with host, it must be a component of the control plane")
    if definition.namespace and not definition.kinds:
        raise DefinitionError("namespace: it needs kinds")
    if (definition.source == "Person") == bool(definition.expression or definition.offenders):
        raise DefinitionError("expression: a check needs both it and one of kinds, component and host, or neither")
    if definition.source == "Person":
        return None
    environment = Environment(["object", "related"] if definition.kinds else ["host" if definition.host else "flags"])
    place = ""
    try:
        for name, expression in definition.variables.items():
            place = f"variables.{name}"
            environment.define(name, expression)
        place = "appliesIf"
        applies = environment.compile(definition.applies_if) if definition.applies_if else None
        place = "expression"
        decides = environment.compile(definition.offenders or definition.expression)
        undecided = {reason: environment.compile(each) for reason, each in definition.undecided.items()}
    except CompileError as error:
        raise DefinitionError(f"{place}: {error}") from None
    programs = [each for each in (applies, decides, *undecided.values()) if each]
    read = frozenset(path for each in programs for path in each.reads)
    if definition.component in ("kubelet", "kube-proxy"):
        known = flags.defaults(definition.component)
        if other := sorted({path[1] for path in read if path[1:]} - {*known, KEYS}):
            raise DefinitionError(f"expression: --{other[0]} is not reported; these are: {', '.join(known)}")
    reads = Reads(frozenset(path for each in programs for path in each.values), read)
    passes = environment.compile(f"size({definition.offenders}) == 0") if definition.offenders else decides
    deciding = Reads.union(each.depends_on for each in (applies, passes, *undecided.values()) if each)
    return Check(definition, reads, deciding, applies, decides, undecided)


@cache
def built_in() -> dict[str, Check | None]:
    """Returns the benchmark's checks, compiled, by name."""
    return {name: compile_check(definition) for name, definition in catalog.built_in().items()}


def load_custom(name: str, given: Json) -> Definition:
    """Parses a user's check. Raises DefinitionError."""
    if re.match(r"cis-[0-9]", name):
        raise DefinitionError("name: those that start with cis- and a digit are the benchmark's")
    if reserved := next((key for key in _BUILT_IN_ONLY if key in given), None):
        raise DefinitionError(f"{reserved}: only built-in checks have this field")
    try:
        definition = msgspec.convert(given, Definition)
    except msgspec.ValidationError as error:
        raise DefinitionError(str(error)) from None
    if problem := next(filter(None, map(problem_of, definition.controls)), None):
        raise DefinitionError(f"controls: {problem}")
    return definition
