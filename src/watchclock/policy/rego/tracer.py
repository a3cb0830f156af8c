"""Follows `input` and `data` through a template's Rego, in the syntax tree of `opa parse`.

Each variable, rule and argument collects the inputs that it may stand for, until nothing changes. An input counts as
read when it reaches a built-in function, a comparison or a violation.
"""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator
from typing import Any

from watchclock.core.model import Json
from watchclock.policy.comparisons import BUILT, OTHER, Comparisons
from watchclock.policy.reads import ANY, ITEM, KEYS, Alias, Path
from watchclock.policy.rego.dead_rules import is_dead

_PACKAGES = ("data", "templates")
_MAX_LENGTH = 12
_MAX_WRAPS = 3
_MAX_ALIASES = 500
IMPURE = ("crypto.x509.", "http.", "io.jwt.", "net.lookup", "opa.runtime", "rand.", "time.now_ns", "uuid.rfc4122")
"""The starts of the built-in functions whose results can differ from call to call. Certificates and tokens expire."""
_TYPE_TESTS = ("is_array", "is_boolean", "is_null", "is_number", "is_object", "is_set", "is_string", "type_name")


class NotUnderstoodError(Exception):
    """The Rego uses a construct that the tracer cannot follow."""


class Tracer:
    """Follows inputs through the rules of one template."""

    def __init__(self, files: list[Json]) -> None:
        self._files = files
        self._definitions = Counter(
            _name(rule) for file in files for rule in file.get("rules", []) if not rule.get("default")
        )
        self._rules = [(file, rule) for file in files for first in file.get("rules", []) for rule in _branches(first)]
        self._defined = {(str(file["package"]["path"]), _name(rule)) for file, rule in self._rules}
        self._names = {_name(rule) for _, rule in self._rules}
        self._arities = {(_name(rule), len(rule["head"].get("args", []))) for _, rule in self._rules}
        self._segments = {each["value"] for file in files for each in file["package"]["path"]}
        self._aliases: defaultdict[tuple[object, object], set[Alias]] = defaultdict(set)
        """The aliases of each variable (by rule number and name), rule (by name) and argument (by rule and position).
        """
        self.values: set[Path] = set()
        self.presence: set[Path] = set()
        self.shown: set[Path] = set()
        """The paths that end up in a violation."""
        self.compared: set[Path] = set()
        """The paths that OPA itself compares: to order and count a set, or to find that a rule has two values."""
        self.comparisons, self.conflicts = (
            Comparisons([("input", "review", "object")], ("input", "parameters")) for _ in range(2)
        )
        """The comparisons that the code asks for, and those of a rule's values that need not be in `compared`."""
        self.is_pure = True
        self._iterates = self._keeps_order = False
        self._changed = True
        self._number, self._package = 0, ""
        self._imports: dict[str, Path] = {}
        self._seen: set[str] = set()

    def dead_rules(self, parameters: Any) -> frozenset[int]:
        """Returns the numbers of the rules that never hold under these parameters."""
        if {"input", "object"} & self._names.union(*map(_imports, self._files)):
            return frozenset()
        return frozenset(number for number, (_, rule) in enumerate(self._rules) if is_dead(rule, parameters))

    def run(self, dead: Collection[int] = ()) -> None:
        while self._changed:
            self._changed = False
            for number, (file, rule) in enumerate(self._rules):
                self._number, self._imports, self._seen = number, _imports(file), set()
                self._package = str(file["package"]["path"])
                if number in dead:
                    self._add((_name(rule), None), {BUILT})
                else:
                    self._rule(rule)
        self.shown.update(each.path for each in self._aliases["violation", None])
        self._measure(each for each in self._aliases["violation", None] if not each.wraps)
        read = self.values | self.shown | self.compared
        if any(path[:2] == _PACKAGES for path in read):
            raise NotUnderstoodError
        self.is_pure &= not any(path[0] == "data" for path in read)

    def _rule(self, rule: Json) -> None:
        head, name, self._iterates = rule["head"], _name(rule), False
        if head.get("args") and len(head["ref"]) > 1:  # No call is followed into a function with a dotted name.
            raise NotUnderstoodError
        for position, argument in enumerate(head.get("args", [])):
            self._bind(argument, self._aliases[name, position])
        self._body(rule["body"])
        key, value = (self._term(head[part]) if part in head else set() for part in ("key", "value"))
        if len(head["ref"]) > 1 + ("key" in head and "value" in head):  # The head is like a.b[c].
            self._read(key | value | self._terms(head["ref"][1:]))
            self._add((name, None), {OTHER})
            self._add((name, "value"), {OTHER})
        elif "key" in head and "value" in head:
            self._read(key)
            self._add((name, "value"), value)
            self._may_conflict(self._aliases[name, "value"])
            self._add((name, None), self._wrapped(value, in_object=True))
        elif "key" in head:
            self._add((name, None), self._wrapped(key))
        else:
            self._add((name, None), value)
            self._may_conflict(self._aliases[name, None] if self._iterates or self._definitions[name] > 1 else set())

    def _body(self, expressions: list[Json]) -> None:
        for expression in expressions:
            for modifier in expression.get("with", []):
                if _path(modifier["target"])[0] != "input":  # Such a `with` may replace a function.
                    raise NotUnderstoodError
                self._read(self._term(modifier["value"]))
            match expression["terms"]:
                case {"symbols": [{"type": "call", "value": [_, *variables, collection]}]}:
                    self._iterate(variables, collection)
                case {"symbols": _}:
                    pass
                case {"domain": collection, "key": key, "value": value, "body": body}:
                    self._iterate([key, value] if key else [value], collection)
                    self._body(body)
                case [operator, *arguments]:
                    self._call(operator, arguments, statement=True)
                case term:
                    self._term(term)

    def _iterate(self, variables: list[Json], collection: Json) -> None:
        found, self._iterates = self._term(collection), True
        self._bind(variables[-1], self._step(found, ANY), declared=True)
        for key in variables[:-1]:
            self._bind(key, self._keys(found), declared=True)

    def _keys(self, found: set[Alias]) -> set[Alias]:
        """Returns the aliases of a collection's keys.

        The keys of a set are its items. An input has no sets, so only a value that the policy wrapped can be a set.
        """
        return self._step((each for each in found if each.wraps and not each.in_objects & 1), ANY) | {OTHER}

    def _term(self, term: Json) -> set[Alias]:
        value = term.get("value")
        match term["type"], value:
            case ("null" | "boolean" | "number" | "string", _):
                return {BUILT}
            case "var", str(name):
                self._seen.add(name)
                return self._variable(name)
            case "ref", [head, *keys]:
                found = self._term(head)
                for key in keys:
                    found = self._index(found, key)
                return found
            case "call", [operator, *arguments]:
                return self._call(operator, arguments)
            case "array" | "set", list(items):
                return self._wrapped(self._terms(items))
            case "object", list(pairs):
                self._read(self._terms(key for key, _ in pairs))
                return self._wrapped(self._terms(item for _, item in pairs))
            case "arraycomprehension" | "setcomprehension" | "objectcomprehension", dict(parts):
                return self._comprehension(parts, keeps_order=term["type"] == "arraycomprehension")
        raise NotUnderstoodError

    def _comprehension(self, parts: Json, *, keeps_order: bool) -> set[Alias]:
        outer = self._iterates, self._keeps_order
        self._keeps_order = keeps_order
        self._body(parts["body"])
        found = self._term(parts.get("term") or parts["value"])
        if "key" in parts:
            self._read(self._term(parts["key"]))
            self._may_conflict(found)
        self._iterates, self._keeps_order = outer
        return self._wrapped(found)

    def _terms(self, terms: Iterable[Json]) -> set[Alias]:
        return {alias for term in terms for alias in self._term(term)}

    def _variable(self, name: str) -> set[Alias]:
        found = self._aliases[self._number, name] | self._aliases[name, None]
        if path := self._imports.get(name, (name,) if name in ("input", "data") else ()):
            imported = {Alias(path[:1])}
            for key in path[1:]:
                imported = self._step(imported, key)
            found |= imported
        return found

    def _index(self, found: set[Alias], key: Json) -> set[Alias]:
        if key["type"] == "string" and key["value"] not in (ITEM, KEYS):
            self._measure(each for each in found if each.wraps)  # A set compares strings here.
            return self._step(found, key["value"])
        self._iterates = True
        self._bind(key, self._keys(found))
        return self._step(found, ANY)

    def _step(self, found: Iterable[Alias], key: str) -> set[Alias]:
        result = set()
        for path, wraps, formatted, in_objects in found:
            if wraps:
                self.compared.update([path] if key == ANY and self._keeps_order else ())
                result.add(Alias(path, wraps - 1, formatted, in_objects >> 1))
            elif formatted:
                continue
            elif path[:2] == _PACKAGES:
                if key == ANY:
                    raise NotUnderstoodError
                result |= self._aliases[key, None] | ({Alias(_PACKAGES)} if key in self._segments else set())
            elif path != OTHER.path and len(path) < _MAX_LENGTH:
                self.presence.add((*path, key))
                result.add(Alias((*path, key)))
            else:
                self.values.add(path)
                result.add(OTHER)
        return result

    def _call(self, operator: Json, arguments: list[Json], *, statement: bool = False) -> set[Alias]:
        path = _path(operator)
        path = (*self._imports.get(path[0], path[:1]), *path[1:])
        name, own = ".".join(path), path[0] == "data" or (len(path) == 1 and (self._package, path[0]) in self._defined)
        if own and path[-1] in self._names:
            return self._call_own(path[-1], arguments, statement=statement)
        self.is_pure &= not name.startswith(IMPURE)
        match name, arguments:
            case "assign", [target, source]:
                self._bind(target, self._term(source), declared=True)
            case "eq", [left, right]:
                target, source = (right, left) if self._is_new(right) else (left, right)
                self._bind(target, self._term(source))
                self._unify(source)
            case "equal" | "neq", [left, right]:
                self._read(self.comparisons.equality(self._term(left), self._term(right)))
            case "startswith", [text, start]:
                self._read(self.comparisons.prefix(self._term(text), self._term(start)))
            case "trim_suffix", [text, _]:
                self._read(self._terms(arguments))
                return self.comparisons.shortened(self._term(text))
            case "object.get", [source, key, default] if key["type"] in ("string", "array"):
                found = self._term(source)
                for each in key["value"] if key["type"] == "array" else [key]:
                    found = self._index(found, each)
                return found | self._term(default)
            case "count" | "object.keys", [source]:
                self._measure(found := self._term(source))
                self._compare(each for each in found if each.wraps)
            case "sprintf", [pattern, {"type": "array", "value": items}]:
                self._read(self._term(pattern))
                return {Alias(each.path, formatted=True) for each in self._terms(items)} | {BUILT}
            case _, [source] if name in _TYPE_TESTS:
                self._term(source)
            case _ if path[0] == "data":  # The function has a dotted name.
                raise NotUnderstoodError
            case _:
                self._read(self._terms(arguments))
                for result in arguments[-1:] if statement else ():  # The last argument may take the result.
                    self._unify(result)
        return {OTHER}

    def _call_own(self, name: str, arguments: list[Json], *, statement: bool) -> set[Alias]:
        for position, argument in enumerate(arguments):
            self._add((name, position), self._term(argument))
        if statement and (name, len(arguments) - 1) in self._arities:  # The last argument takes the result.
            self._bind(arguments[-1], self._aliases[name, None])
        return set(self._aliases[name, None])

    def _is_new(self, term: Json) -> bool:
        taken = (self._seen, self._names, self._imports, ("input", "data"))
        return term["type"] == "var" and not any(term["value"] in each for each in taken)

    def _bind(self, target: Json, found: set[Alias], *, declared: bool = False) -> None:
        """Binds a new variable to the aliases. Any other target is a comparison, which reads both sides."""
        if self._is_new(target) or (declared and target["type"] == "var"):
            self._seen.add(target["value"])
            self._add((self._number, target["value"]), found)
        else:
            self._read(found | self._term(target))
            self._unify(target)

    def _unify(self, pattern: Json) -> None:
        """Notes that the variables in a pattern may get values which are not followed."""
        match pattern["type"], pattern.get("value"):
            case "var", str(name):
                self._add((self._number, name), {OTHER})
            case "array" | "set", list(items):
                for each in items:
                    self._unify(each)
            case "object", list(pairs):
                for _, each in pairs:
                    self._unify(each)

    def _wrapped(self, found: set[Alias], *, in_object: bool = False) -> set[Alias]:
        self._read(each for each in found if each.wraps == _MAX_WRAPS)
        return {BUILT} | {
            Alias(path, wraps + 1, formatted, in_objects << 1 | in_object) if wraps < _MAX_WRAPS else OTHER
            for path, wraps, formatted, in_objects in found
        }

    def _add(self, holder: tuple[object, object], found: set[Alias]) -> None:
        if not found <= self._aliases[holder]:
            self._aliases[holder] |= found
            self._changed = True
            if len(self._aliases[holder]) > _MAX_ALIASES:
                raise NotUnderstoodError

    def _read(self, found: Iterable[Alias]) -> None:
        self.values.update(each.path for each in found)

    def _measure(self, found: Iterable[Alias]) -> None:
        self.values.update([each.path if each.formatted else (*each.path, KEYS) for each in found])

    def _may_conflict(self, values: set[Alias]) -> None:
        """Notes that OPA fails if it finds two of these values for one place, and they differ."""
        self._compare(self.conflicts.equality(values, values))

    def _compare(self, found: Iterable[Alias]) -> None:
        self.compared.update(each.path for each in found)


def _branches(rule: Json | None) -> Iterator[Json]:
    while rule:
        yield rule
        rule = rule.get("else")


def _name(rule: Json) -> str:
    return str(rule["head"]["ref"][0]["value"])


def _path(term: Any) -> Path:
    return tuple(str(each["value"]) for each in (term["value"] if term["type"] == "ref" else [term]))


def _imports(file: Json) -> dict[str, Path]:
    paths = ((each.get("alias"), _path(each["path"])) for each in file.get("imports", []))
    return {alias or path[-1]: path for alias, path in paths if path[0] in ("input", "data")}
