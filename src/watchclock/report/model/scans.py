"""A report's Scans and Jobs, and the targets that discovery found."""

from collections.abc import Sequence
from datetime import datetime

from watchclock.report.model.base import Check, Item

NEEDS_CREDENTIALS = "NeedsCredentials"
"""The state of discovery's Scan of a private image without credentials, which is expected to be refused."""
NEEDS_PULL = "NeedsPull"
"""The state of discovery's rescan of an image that has no stored SBOM, after which it pulls the image."""


class Job(Item):
    """One pod of a Job."""

    name: str
    step: str
    node: str
    """The pod's node. Empty if the record does not say."""
    placed_at: datetime | None
    finished_by: datetime | None
    boundary: list[str]
    inside_boundary: Check
    attested: Check
    in_sync: Check
    node_labels: dict[str, str] = {}
    """The node's values for the boundary's keys, such as its region. A label that the node lacked is empty."""

    @property
    def place(self) -> str:
        """Returns the node's values for the boundary's keys as text."""
        return ", ".join(f"{key}={value}" if value else f"no {key}" for key, value in self.node_labels.items())


class Rewrite(Item):
    """What one Job did to a Scan's findings. Counts are by the rating that they had before."""

    job: str
    hook: str
    """The hook's name. Empty if the Job is not known as a hook's."""
    removed: dict[str, int]
    lowered: dict[str, int]
    renamed: dict[str, int]
    message: str
    """Why the counts are not known. Empty if they are."""
    edited: dict[str, int] = {}

    @property
    def counts(self) -> dict[str, dict[str, int]]:
        return {"removed": self.removed, "lowered": self.lowered, "renamed": self.renamed, "edited": self.edited}


class Scan(Item):
    """One Scan, with the checks of all its pods combined."""

    namespace: str
    name: str
    uid: str
    type: str
    parameters: list[str]
    state: str
    message: str
    started_at: datetime
    finished_at: datetime | None
    parent: str
    """The UID of the Scan that this Scan cascaded from."""
    inside_boundary: Check
    attested: Check
    in_sync: Check
    severities: dict[str, int] | None
    """The number of findings by severity. None if the Scan has no findings file."""
    jobs: Sequence[Job]
    ratings: dict[str, int] | None = None
    rewrites: list[Rewrite] = []
    finding_set: int | None = None
    """The Scan found the findings that have this number in `sets`. None if that is not known."""
    discovered: bool = False
    """True if discovery made the Scan for a Target."""
    entry: int | None = None
    """The number of the record's entry about its end."""


class Target(Item):
    """A Service or an image that discovery found, as it was last recorded in the period."""

    kind: str
    namespace: str
    name: str
    state: str
    """Scanned, Stale, Waiting, Failed, Excluded or NotScannable."""
    reason: str
    message: str
    workloads: list[str]
    since: datetime
    """When it got this state, as far back as the record was read."""
    scanned_at: datetime | None
    gone_at: datetime | None = None
    """When it stopped running. None if it still ran at the end of the period."""

    @property
    def is_missed(self) -> bool:
        """Returns whether it was meant to have a current scan, and had none."""
        return self.state not in ("Scanned", "Excluded")
