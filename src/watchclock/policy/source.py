"""The interface to a source of policies and objects, which is a cluster or a set of files."""

from collections.abc import AsyncIterator, Sequence
from typing import Protocol

from watchclock.core.model import Json
from watchclock.policy.subject import ObjectType, Subject


class Source(Protocol):
    """A reader of policies and objects.

    A failed read raises PolicyError. Secrets have no values unless those were requested.
    """

    @property
    def resources(self) -> Sequence[Sequence[ObjectType]]:
        """Returns the versions in which each resource can be read, with the preferred version first."""

    @property
    def unavailable(self) -> Sequence[str]:
        """Returns the API versions that do not answer, and whose kinds are therefore unknown."""

    @property
    def is_cluster(self) -> bool:
        """Returns whether the source is complete, so that an object which it lacks does not exist."""

    def type_named(self, api_version: str, kind: str) -> ObjectType:
        """Returns the type of a kind. Raises PolicyError if there is no such kind."""

    def subject(self, kind: ObjectType, document: Json) -> Subject:
        """Returns the Subject for a document from this source, without its `namespace_object`."""

    def listed(self, kind: ObjectType, namespace: str = "") -> AsyncIterator[Subject]:
        """Yields the `subject` for each of `objects`."""

    def objects(self, kind: ObjectType, namespace: str = "") -> AsyncIterator[Json]: ...

    def find(self, api_version: str, kind: str, namespace: str = "", name: str = "") -> AsyncIterator[Json]:
        """Yields the objects of a kind, or none for an unknown kind.

        `namespace` and `name` are hints that a source may ignore.
        """

    async def namespace(self, name: str) -> Json | None: ...
