"""Manifests as a source of policies and objects, in the form in which the API server would show them."""

from collections.abc import AsyncIterator, Iterable, Sequence
from dataclasses import replace

from watchclock.core.model import Json
from watchclock.kube.objects import without_nulls
from watchclock.policy import secrets
from watchclock.policy.defaults import built_in
from watchclock.policy.defaults.schema import with_defaults
from watchclock.policy.kinds import KindResolver
from watchclock.policy.subject import Assumed, ObjectType, PolicyError, Subject

_NO_NAMESPACE = "it names no namespace; give it one, or pass -n"
_NO_SCOPE = "it may be namespaced or not; add its CRD to the input, or give it a namespace"


class FileSource:
    """The Source that reads manifests.

    Manifests that share a name but differ are all kept, because they may be meant for different clusters.
    """

    unavailable: Sequence[str] = ()
    is_cluster = False

    def __init__(
        self,
        documents: Iterable[Json],
        default_namespace: str | None = None,
        places: Sequence[str] = (),
        *,
        secret_values: bool = False,
    ) -> None:
        given = list(documents)
        plain = [{"metadata": {}} | without_nulls(each) for each in given]
        self.kinds = KindResolver(plain)
        self.by_name: dict[ObjectType, dict[tuple[str, str | int], list[Subject]]] = {}
        for index, (original, document) in enumerate(zip(given, plain, strict=True)):
            kind = self.type_of(document)
            if schema := self.kinds.schema(kind):  # The schema says which nulls stay.
                document = with_defaults(original, schema) | {"metadata": document["metadata"]}
            assumed = self._default_namespace(kind, document["metadata"], default_namespace)
            built_in.apply(kind.group, document)
            shown = document if secret_values else secrets.without_values(document)
            subject = Subject(kind, shown, assumed=assumed, place=places[index] if places else "")
            same_name = self.by_name.setdefault(kind, {}).setdefault((subject.namespace, subject.name or index), [])
            if all((each.object, each.assumed) != (shown, assumed) for each in same_name):
                same_name.append(subject)
        self._subjects = {id(each.object): each for kind in self.by_name for each in self.subjects(kind)}
        self._namespaces = next((each for kind, each in self.by_name.items() if kind.is_namespace), {})
        self.without_namespace = sum(Assumed.NAMESPACE in each.assumed for each in self._subjects.values())

    def _default_namespace(self, kind: ObjectType, metadata: Json, default: str | None) -> dict[Assumed, str]:
        """Sets or removes the manifest's namespace to fit its kind. Returns what had to be assumed."""
        if not kind.namespaced:
            metadata.pop("namespace", None)
            return {} if self.kinds.is_known(kind) else {Assumed.SCOPE: _NO_SCOPE}
        if metadata.get("namespace"):
            return {}
        metadata["namespace"] = default or "default"
        return {} if default else {Assumed.NAMESPACE: _NO_NAMESPACE}

    @property
    def resources(self) -> Sequence[Sequence[ObjectType]]:
        return [[kind] for kind in self.by_name]

    def type_of(self, document: Json) -> ObjectType:
        return self.kinds.type_of(document)

    def type_named(self, api_version: str, kind: str) -> ObjectType:
        found = self.type_of({"apiVersion": api_version, "kind": kind})
        if found in self.by_name or self.kinds.is_served(found):
            return found
        raise PolicyError(f"the kind {kind} in {api_version} is not built in, and the input has no CRD or object of it")

    def subjects(self, kind: ObjectType) -> list[Subject]:
        return [each for same_name in self.by_name.get(kind, {}).values() for each in same_name]

    def subject(self, kind: ObjectType, document: Json) -> Subject:
        found = self._subjects[id(document)]
        assumed = dict(found.assumed)
        if found.namespace and self._given_namespace(found.namespace) is None:
            how = "in the input more than once" if ("", found.namespace) in self._namespaces else "not in the input"
            assumed[Assumed.NAMESPACE_OBJECT] = f"its Namespace {found.namespace} is {how}"
        alone = found.name and len(self.by_name[found.type][found.namespace, found.name]) == 1
        return replace(found, assumed=assumed, place="" if alone else found.place, location=found.place)

    def listed(self, kind: ObjectType, namespace: str = "") -> AsyncIterator[Subject]:
        return (self.subject(kind, each) async for each in self.objects(kind, namespace))

    async def objects(self, kind: ObjectType, namespace: str = "") -> AsyncIterator[Json]:
        for each in self.subjects(kind):
            if each.object and namespace in ("", each.namespace):
                yield each.object

    def find(self, api_version: str, kind: str, namespace: str = "", name: str = "") -> AsyncIterator[Json]:
        return self.objects(self.type_of({"apiVersion": api_version, "kind": kind}))

    async def namespace(self, name: str) -> Json:
        """Returns a Namespace. If the input lacks it, the result has only its name and the label with that name."""
        metadata = {"name": name, "labels": {built_in.NAME_LABEL: name}}
        return self._given_namespace(name) or {"apiVersion": "v1", "kind": "Namespace", "metadata": metadata}

    def _given_namespace(self, name: str) -> Json | None:
        found = self._namespaces.get(("", name), [])
        return found[0].object if len(found) == 1 else None
