"""Finds the fields of `input` and `data` that a template's Rego may read.

Code that is not understood counts as reading everything.
"""

import json
from functools import cached_property
from typing import Any

from watchclock.policy.reads import Needs, Reads
from watchclock.policy.rego import opa
from watchclock.policy.rego.modules import ENTRY_FILE, Modules
from watchclock.policy.rego.tracer import NotUnderstoodError, Tracer

_INPUTS = {
    ("input", "review"): "request",
    ("input", "review", "object"): "object",
    ("input", "review", "namespaceObject"): "namespaceObject",
    ("data", "inventory"): "inventory",
}
_FAILURES = (NotUnderstoodError, LookupError, ValueError, RecursionError)


async def analyse(modules: Modules) -> "Analysis":
    """Parses a template's Rego."""
    # With one name for every template's package, a library that many templates have is parsed once.
    own = (text for place, text in modules.files.items() if place != ENTRY_FILE)
    texts = (text.replace(f"templates.{modules.package}", "templates.own") for text in own)
    return Analysis(modules, [await opa.syntax_tree(text) for text in texts])


class Analysis:
    """What one template's Rego may read."""

    def __init__(self, modules: Modules, trees: list[bytes]) -> None:
        self._modules = modules
        self._trees = trees
        self._by_dead_rules: dict[frozenset[int], tuple[Reads, Reads] | None] = {}

    @cached_property
    def reads(self) -> Reads:
        """Returns the inputs that the template may read, under any parameters."""
        modules = self._modules
        try:
            tracer = self._tracer()
            tracer.run()
            values = tracer.values | tracer.shown | tracer.comparisons.equated | tracer.comparisons.matched
            found = Reads(frozenset(values), frozenset(tracer.presence))
        except _FAILURES:
            found = Reads(frozenset({("input",), ("data",)} if modules.reads_inventory else {("input",)}))
        # Code that passes on the whole review counts as reading the Namespace only if it mentions namespaceObject.
        return found.renamed(
            {path: name for path, name in _INPUTS.items() if modules.reads_namespace or name != "namespaceObject"}
        )

    def needs(self, identity: bytes, parameters: Any) -> Needs | None:
        """Returns what the verdicts depend on under these parameters, or None if that is more than the review."""
        if self._modules.reads_inventory or self._modules.calls_providers:
            return None
        try:
            tracer = self._tracer()
            may_replace_input = any(b'"with":' in each for each in self._trees)
            dead = frozenset[int]() if may_replace_input else tracer.dead_rules(parameters)
            if dead not in self._by_dead_rules:
                tracer.run(dead)
                values, presence = frozenset(tracer.values | tracer.compared), frozenset(tracer.presence)
                equated = frozenset(tracer.comparisons.equated | tracer.conflicts.equated)
                deciding = Reads(values, presence, equated, frozenset(tracer.comparisons.matched))
                deciding = deciding.plain() if may_replace_input else deciding
                parts = _in_review(deciding), _in_review(Reads(frozenset(tracer.shown)))
                self._by_dead_rules[dead] = parts if tracer.is_pure else None
        except _FAILURES:
            return None
        return Needs(identity, found[0].under(parameters), found[1]) if (found := self._by_dead_rules[dead]) else None

    def _tracer(self) -> Tracer:
        return Tracer([json.loads(each) for each in self._trees])


def _in_review(reads: Reads) -> Reads:
    return reads.renamed({("input", "review"): "request"}).in_review()
