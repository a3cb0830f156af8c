"""A cluster as a source of policies and objects. It is read page by page, and no page is kept."""

import asyncio
from collections.abc import AsyncIterator, Callable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from itertools import chain
from typing import NamedTuple, Self, TypeVar

import msgspec

from watchclock.core.model import Json, Model
from watchclock.kube.client import Client, Page
from watchclock.kube.nesting import CUT
from watchclock.kube.objects import NAMESPACE, ApiError, Object, Resource, decode
from watchclock.policy import secrets
from watchclock.policy.outlines import ListedPod
from watchclock.policy.subject import ObjectType, PolicyError, Subject

T = TypeVar("T")
PAGE_SIZE = 250
ATTEMPTS = 3
_DISCOVERY = "application/json;g=apidiscovery.k8s.io;v=v2;as=APIGroupDiscoveryList"


class _Kind(Model):
    group: str = ""
    kind: str = ""


class _Subresource(Model):
    subresource: str
    verbs: list[str] = []
    response_kind: _Kind = msgspec.field(default_factory=_Kind)


class _Resource(Model):
    resource: str
    subresources: list[_Subresource] = []
    scope: str = ""
    verbs: list[str] = []
    response_kind: _Kind = msgspec.field(default_factory=_Kind)


class _Version(Model):
    version: str
    freshness: str = ""
    resources: list[_Resource] = []


class _Name(Model):
    name: str = ""


class _Group(Model):
    metadata: _Name = msgspec.field(default_factory=_Name)
    versions: list[_Version] = []


class _Discovery(Model):
    items: list[_Group]


class _Components(Model):
    schemas: Json = {}


class _OpenApi(Model):
    components: _Components = msgspec.field(default_factory=_Components)


class Target(NamedTuple):
    """A resource or subresource that requests can write or connect to, and the kind of object in those requests."""

    group: str
    resource: str
    object_type: ObjectType
    of_parents_kind: bool


def _targets(group: str, resource: _Resource) -> Iterator[Target]:
    endpoints: list[tuple[str, _Resource | _Subresource]] = [(resource.resource, resource)]
    endpoints += [(f"{resource.resource}/{each.subresource}", each) for each in resource.subresources]
    for name, endpoint in endpoints:
        if (kind := endpoint.response_kind).kind and not {"create", "update", "patch", "delete"}.isdisjoint(
            endpoint.verbs
        ):
            object_type = ObjectType(kind.group or group, "", kind.kind, name, resource.scope == "Namespaced")
            yield Target(group, name, object_type, kind.kind == resource.response_kind.kind)


def _decode_item(item: msgspec.Raw, decoder: Callable[[msgspec.Raw], T]) -> T | None:
    """Decodes a list item, or returns None if it is nested too deeply."""
    try:
        return None if CUT in bytes(item) else decoder(item)
    except RecursionError:
        return None


class ClusterSource:
    """The Source that reads from an API server. Create it with `discover`."""

    is_cluster = True

    def __init__(self, client: Client, *, secret_values: bool = False) -> None:
        self._client = client
        self._secret_values = secret_values
        self._versions: dict[tuple[str, str], list[ObjectType]] = {}
        self._namespaces: dict[str, Json | None] | None = None
        self.unavailable: list[str] = []
        self.targets: set[Target] = set()

    @classmethod
    async def discover(cls, client: Client, *, secret_values: bool = False) -> Self:
        """Returns a source that knows the kinds which the cluster serves now."""
        source = cls(client, secret_values=secret_values)
        for root in ("/api", "/apis"):
            for group in msgspec.json.decode(
                await client.request("GET", root, accept=_DISCOVERY), type=_Discovery
            ).items:
                for version in group.versions:
                    source._add(group.metadata.name, version)
        return source

    def _add(self, group: str, version: _Version) -> None:
        if version.freshness == "Stale":
            self.unavailable.append(f"{group}/{version.version}")
            return
        for each in version.resources:
            self.targets.update(_targets(group, each))
            if "list" in each.verbs and each.response_kind.kind:
                kind = ObjectType(
                    group, version.version, each.response_kind.kind, each.resource, each.scope == "Namespaced"
                )
                self._versions.setdefault((group, each.resource), []).append(kind)

    @property
    def resources(self) -> Sequence[Sequence[ObjectType]]:
        return list(self._versions.values())

    def type_named(self, api_version: str, kind: str) -> ObjectType:
        if api_version in self.unavailable:
            raise PolicyError(f"the API {api_version} does not answer")
        for each in chain.from_iterable(self.resources):
            if (each.api_version, each.kind) == (api_version, kind):
                return each
        raise PolicyError(f"the cluster has no kind {kind} in {api_version}")

    async def schemas(self, kind: ObjectType) -> Json:
        """Returns the OpenAPI schemas of a type's API version, by name. An aggregated API may publish none."""
        try:
            content = await self._client.request("GET", f"/openapi/v3/api{'s' * bool(kind.group)}/{kind.api_version}")
            return msgspec.json.decode(content, type=_OpenApi).components.schemas
        except (ApiError, msgspec.DecodeError) as error:
            if isinstance(error, ApiError) and error.code == 404:
                return {}
            raise PolicyError(f"cannot read the schema of {kind}: {error}") from error

    def subject(self, kind: ObjectType, document: Json) -> Subject:
        return Subject(kind, document)

    def listed(self, kind: ObjectType, namespace: str = "") -> AsyncIterator[Subject]:
        if (kind.group, kind.kind) == ("", "Pod"):
            return self._list(kind, namespace, "", partial(ListedPod, kind))
        return self._list(kind, namespace, "", lambda item: Subject(kind, self._document(kind, item)))

    def objects(self, kind: ObjectType, namespace: str = "", name: str = "") -> AsyncIterator[Json]:
        return self._list(kind, namespace, name, partial(self._document, kind))

    def _document(self, kind: ObjectType, item: msgspec.Raw) -> Json:
        # A list of a built-in kind leaves out each item's apiVersion and kind.
        document = {"apiVersion": kind.api_version, "kind": kind.kind, **msgspec.json.decode(item, type=Json)}
        return document if self._secret_values else secrets.without_values(document)

    async def _list(
        self, kind: ObjectType, namespace: str, name: str, decoder: Callable[[msgspec.Raw], T]
    ) -> AsyncIterator[T]:
        """Yields the objects of a kind.

        Raises PolicyError if the list fails, or at its end if any was nested too deeply.
        """
        resource = Resource(kind.api_version, kind.kind, kind.resource)
        query = {"limit": str(PAGE_SIZE)} | ({"fieldSelector": f"metadata.name={name}"} if name else {})
        too_deep = ""
        while True:
            try:
                page = await self._page(resource.path(namespace if kind.namespaced and namespace else None), query)
            except (ApiError, msgspec.DecodeError) as error:
                raise PolicyError(f"cannot list {kind}: {error}") from error
            for item in page.items:
                if (decoded := _decode_item(item, decoder)) is None:
                    too_deep = too_deep or "/".join(filter(None, decode(item, Object).key))
                else:
                    yield decoded
            if not page.metadata.next_page:
                break
            query["continue"] = page.metadata.next_page
            del page
        if too_deep:
            raise PolicyError(f"some {kind} are nested too deeply to be read, such as {too_deep}")

    async def _page(self, path: str, query: dict[str, str]) -> Page:
        """Reads one page, and retries after a server error or an expired continue token."""
        attempt = 0
        while True:
            try:
                return decode(await self._client.request("GET", path, params=query), Page)
            except ApiError as error:
                if (attempt := attempt + 1) == ATTEMPTS:
                    raise
                if error.code == 410 and error.resume_from:
                    # The continue token has expired. The new token resumes at the same object, in the current state.
                    query["continue"] = error.resume_from
                elif error.code == 0 or error.code >= 500:
                    await asyncio.sleep(0.5 * attempt)
                else:
                    raise

    async def find(self, api_version: str, kind: str, namespace: str = "", name: str = "") -> AsyncIterator[Json]:
        if api_version in self.unavailable:
            raise PolicyError(f"the API {api_version} does not answer")
        for versions in self.resources:
            for each in versions:
                if (each.api_version, each.kind) == (api_version, kind):
                    async for found in self.objects(each, namespace, name):
                        yield found

    async def namespace(self, name: str) -> Json | None:
        """Returns a Namespace, or None. All Namespaces are listed once, and a newer Namespace is read live."""
        if self._namespaces is None:
            self._namespaces = {}
            with suppress(PolicyError):  # A user who may not list Namespaces may still get them.
                self._namespaces = {each["metadata"]["name"]: each async for each in self.find("v1", "Namespace")}
        if name not in self._namespaces:
            try:
                self._namespaces[name] = await self._client.get(NAMESPACE, None, name, Json)
            except ApiError:
                self._namespaces[name] = None
        return self._namespaces[name]
