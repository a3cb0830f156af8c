"""The scan controller's settings, which the controller chart writes."""

from typing import Literal

from msgspec import field

from watchclock.api.node_labels import REQUIRABLE, NodeLabel
from watchclock.api.scans import Placed
from watchclock.core.model import Json, Model

SETTINGS_LABEL = "watchclock.dev/settings"
SETTINGS_KEY = "settings.json"


class Reserved(Model, forbid_unknown_fields=True):
    """Objects of the release that no Job in its namespace may name."""

    secrets: list[str] = []
    secret_prefixes: list[str] = []
    claims: list[str] = []
    """The names of PVCs."""
    service_accounts: list[str] = []


class Uploader(Model, forbid_unknown_fields=True):
    """The image and resources of the container that uploads a scanner's result."""

    image: str = ""
    image_pull_policy: str = ""
    resources: Json = {}


class Settings(Model, forbid_unknown_fields=True):
    """The content of the scan controller's settings file."""

    namespace: str = ""
    cluster_name: str = ""
    store_url: str = ""
    plain_http: bool = True
    """Whether the store's plain port is open."""
    key_secret: str = ""
    placement: Placed = field(default_factory=Placed)
    boundary: list[Json] = []
    require_nodes: list[Literal["clockSynced", "attested"]] = []
    image_pull_secrets: list[Json] = []
    priority_class_name: str = ""
    uploader: Uploader = field(default_factory=Uploader)
    allow_host_path: bool = False
    allow_privileged: bool = False
    allow_outbound_hooks: bool = False
    max_running: int = 0
    max_running_per_namespace: int = 0
    cascade_in_parser: bool = True
    keep_jobs_seconds: int = 3600
    reserved: Reserved = field(default_factory=Reserved)

    @property
    def required_labels(self) -> list[NodeLabel]:
        return [REQUIRABLE[name] for name in self.require_nodes]

    @property
    def job_boundary(self) -> list[Json]:
        """Returns the requirements that every Job's node must meet: the boundary and the required node labels."""
        return [*self.boundary, *(label.requirement for label in self.required_labels)]
