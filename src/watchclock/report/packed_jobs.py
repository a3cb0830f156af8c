"""Keeps a Scan's Jobs in a third of the memory. A year has over 100,000, and most of their fields recur."""

from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime
from typing import overload

import msgspec
from msgspec.structs import replace

from watchclock.report.model import Job

_own_fields = msgspec.msgpack.Decoder(list[tuple[str, datetime | None, datetime | None]])


class PackedJobs(Sequence[Job]):
    """Each Job's name and times as bytes, and a shared Job with its other fields. Reading makes new objects."""

    __slots__ = ("_alike", "_own")

    def __init__(self, alike: tuple[Job, ...], own: bytes) -> None:
        self._alike, self._own = alike, own

    def __len__(self) -> int:
        return len(self._alike)

    def __iter__(self) -> Iterator[Job]:
        for job, (name, placed_at, finished_by) in zip(self._alike, _own_fields.decode(self._own), strict=True):
            yield replace(job, name=name, placed_at=placed_at, finished_by=finished_by)

    @overload
    def __getitem__(self, index: int) -> Job: ...

    @overload
    def __getitem__(self, index: slice) -> list[Job]: ...

    def __getitem__(self, index: int | slice) -> Job | list[Job]:
        return list(self)[index]

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Sequence) and list(self) == list(other)


class Packer:
    """Packs the Jobs of many Scans, which share what is alike."""

    def __init__(self) -> None:
        self._alike: dict[bytes, Job] = {}

    def pack(self, jobs: Iterable[Job]) -> PackedJobs:
        alike, own = [], []
        for job in jobs:
            rest = replace(job, name="", placed_at=None, finished_by=None)
            alike.append(self._alike.setdefault(msgspec.msgpack.encode(rest), rest))
            own.append((job.name, job.placed_at, job.finished_by))
        return PackedJobs(tuple(alike), msgspec.msgpack.encode(own))
