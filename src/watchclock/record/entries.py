"""The kinds of entry in the record.

Entries are kept for years, so a field may be added, but never renamed or given a new meaning. Outcomes, states and
reasons are plain text, so that a value which a later release adds can still be read.
"""

from typing import Generic, TypeVar

from watchclock.core.model import Json, Model
from watchclock.record.control_entries import CheckResult, UnauditedPolicy
from watchclock.record.entry_base import Attachment as Attachment
from watchclock.record.entry_base import Body as Body
from watchclock.record.entry_base import Digest as Digest
from watchclock.record.entry_base import State as State
from watchclock.record.entry_base import Time as Time
from watchclock.record.framework_entries import FrameworkDefinition
from watchclock.record.node_entries import Clock as Clock
from watchclock.record.node_entries import Trust as Trust
from watchclock.record.signing_entries import Adopted, Timestamp
from watchclock.record.triage_entries import Acceptance, Baseline, FindingRules, NamespaceReplaced, Scope

VERSION = 1
DEFAULT_RETENTION_DAYS = 400
SCANS, AUDIT, ADMISSION, DISCOVERY = "scans", "audit", "admission", "discovery"
TIMESYNC, ATTESTATION, STORE = "timesync", "attestation", "store"


class ScanName(Model):
    namespace: str
    name: str
    uid: str


class ScanStarted(Body, tag="ScanStarted"):
    """A Scan's scanner Job was created. The type and parameters are those that the Job was made from."""

    scan: ScanName
    scan_type: str
    parameters: list[str] = []
    parent: str = ""
    """The UID of the Scan that it cascaded from."""


class JobPlaced(Body, tag="JobPlaced"):
    """A pod of a Scan's Job was scheduled to a node. None in a check's field means that it was not checked."""

    scan: ScanName
    job: str
    step: str
    """The Job's step: scanner, parser or hook."""
    pod: str
    node: str
    labels: dict[str, str] = {}
    """The node's values for the boundary's keys and Watchclock's own labels."""
    boundary: list[Json] = []
    inside_boundary: bool | None = None
    attested: bool | None = None
    clock_synced: bool | None = None


class ScanJob(Model):
    """One Job of a Scan, as it was when the Scan ended."""

    name: str
    step: str
    started_at: Time | None = None
    finished_at: Time | None = None
    hook: str = ""
    """The hook's name, for a Job that ran one."""
    unseen: bool = False
    """True if the pod that did the work was gone before the controller saw it, so its node was not checked."""


class Rewrite(Model):
    """The changes that one Job made to the findings, as the store compared them. Counts are by former rating."""

    job: str
    hook: str = ""
    removed: dict[str, int] = {}
    lowered: dict[str, int] = {}
    renamed: dict[str, int] = {}
    """The findings that kept their id and at least their rating, but got another name or location."""
    changes: Attachment | None = None
    """A file with a JSON array that has a FindingChange for each changed finding."""
    problem: str = ""
    """Why the two versions could not be compared."""
    edited: dict[str, int] = {}
    """The findings that were not lowered or renamed, but got another description, category or mitigation."""


class FindingChange(Model):
    change: str
    """The kind of change: removed, lowered, renamed or edited."""
    finding: Json
    """The finding as it was before the change."""
    rating: str = ""
    """The finding's rating after the change."""


class ScanEnded(Body, tag="ScanEnded"):
    """A Scan ended. The store fills in the fields from `findings` on, from its own files."""

    scan: ScanName
    scan_type: str
    outcome: str
    """Done or Errored."""
    started_at: Time | None = None
    parameters: list[str] = []
    parent: str = ""
    """The UID of the Scan that it cascaded from."""
    jobs: list[ScanJob] = []
    """All of the Scan's Jobs, so that a reader notices a Job that has no JobPlaced entry."""
    boundary: list[Json] = []
    reason: str = ""
    message: str = ""
    findings: Attachment | None = None
    """The final findings. None if the store has no findings file for the Scan."""
    severities: dict[str, int] | None = None
    """The number of findings by severity. None if the file cannot be read as findings."""
    ratings: dict[str, int] | None = None
    """The number of findings by rating. None if the file cannot be read as findings."""
    parsed: Attachment | None = None
    """The findings as the parser stored them. None if no Job changed them."""
    rewrites: list[Rewrite] = []
    stored_bytes: int | None = None
    """The space that the Scan's files take in the record."""
    no_room: bool = False
    """A file was not kept, because the volume or the namespace's share of it was full."""
    scope: Scope | None = None
    """None in an entry of 0.2.0."""
    summary: Attachment | None = None
    """The distinct findings as the parser found them, with no ids or times. See `record.summary`."""
    schedule: str = ""
    """The name of the ScheduledScan that made it. The scan controller fills this in."""

    @property
    def attachment(self) -> Attachment | None:
        return self.findings


class Waiver(State, tag="Waiver"):
    """A PolicyException that is in force."""

    name: str
    policy: str
    owner: str
    reason: str
    expires_at: Time
    policy_kind: str = ""
    match: Json = {}

    @property
    def key(self) -> str:
        return self.name


class Violation(Model):
    api_version: str
    kind: str
    name: str
    message: str
    namespace: str = ""
    waiver: str = ""


class AuditedPolicy(Model):
    """One policy's result in an audit."""

    kind: str
    name: str
    sha256: str
    action: str
    outcome: str
    """Complete, Partial or NotAuditable."""
    violations: int = 0
    waived: int = 0
    errors: list[str] = []
    examples: list[Violation] = []
    """The policy's first violations, and its first waived ones."""
    examined: int | None = None
    """The number of objects that it judged. 0.2.0 recorded none."""
    controls: list[str] = []
    """The controls that it bears on, each as `framework/id`."""


class NamespaceCount(Model):
    """How many violations an audit found in one namespace, or with an empty name in none."""

    namespace: str = ""
    violations: int = 0
    waived: int = 0


class AuditDetails(Model):
    """The content of an AuditRun's attachment."""

    policies: list[AuditedPolicy] = []
    waivers: list[Waiver] = []
    namespaces: list[NamespaceCount] = []
    """The counts of every namespace that has a violation, listed or not. 0.2.0 recorded none."""
    checks: list[CheckResult] = []
    has_all_policies: bool | None = None
    """True if the audit loaded every policy, even if it was partial. 0.2.0 did not record that."""
    unaudited: list[UnauditedPolicy] = []


class AuditRun(Body, tag="AuditRun"):
    """An audit ended, or was missed."""

    trigger: str
    outcome: str
    """Complete, Partial, Failed, Interrupted or Missed."""
    scheduled_at: Time | None = None
    started_at: Time | None = None
    finished_at: Time | None = None
    objects: int | None = None
    policies: int | None = None
    violations: int | None = None
    waived: int | None = None
    gaps: list[str] = []
    message: str = ""
    details: Attachment | None = None
    """A file with an AuditDetails. Runs with the same results share one file."""

    @property
    def attachment(self) -> Attachment | None:
        return self.details


class Enforcement(State, tag="Enforcement"):
    """How admission enforces one constraint. If `by` is empty, admission does not enforce it."""

    policy_kind: str
    name: str
    sha256: str = ""
    actions: list[str] = []
    by: list[str] = []
    """Webhook, ValidatingAdmissionPolicy or both."""
    failure_policy: str = ""
    problem: str = ""
    proven: bool = False
    """True if a request through the API server has shown that everything in `by` works."""

    @property
    def key(self) -> str:
        return f"{self.policy_kind}/{self.name}"


class Mutation(State, tag="Mutation"):
    """Whether admission applies one mutator to the requests that it matches."""

    mutator_kind: str
    name: str
    sha256: str = ""
    location: str = ""
    applied: bool = False
    """True if the mutator is in force, and a request through the API server has reached the mutating webhook."""
    failure_policy: str = ""
    """Fail if requests are refused while the webhook does not answer, and Ignore if they pass unchanged."""
    problem: str = ""

    @property
    def key(self) -> str:
        return f"{self.mutator_kind}/{self.name}"


class Target(State, tag="Target"):
    """A Service or an image that discovery found in one namespace, and whether it has been scanned."""

    target_kind: str
    """Service or Image."""
    namespace: str
    name: str
    """An image's name is `repository@sha256:...`, or the node's name for it if it has no registry digest."""
    state: str
    """Scanned, Stale, Waiting, Failed, Excluded or NotScannable."""
    reason: str
    message: str = ""
    workloads: list[str] = []
    """Up to 100 of the workloads that run it, such as `Deployment/web`."""
    scans: list[str] = []
    """The UIDs of the newest successful Scans that discovery made for it. For a Service, their cascades count too."""
    scanned_at: Time | None = None

    @property
    def key(self) -> str:
        return f"{self.target_kind}/{self.namespace}/{self.name}"


class Removed(Body, tag="Removed"):
    """The subject of a State no longer exists."""

    subject: str


class Duty(State, tag="Duty"):
    """Whether a component is running. The store writes this entry, based on the batches that it receives."""

    state: str
    """On, Stopped or Silent."""
    session: str
    version: str = ""
    scaled_to_zero: bool = False

    @property
    def key(self) -> str:
        return ""


class AuditCronJob(Model):
    schedule: str
    time_zone: str
    starting_deadline_seconds: int


class Configuration(State, tag="Configuration"):
    """What the release's values ask for. The store writes this entry."""

    parts: list[str]
    """The components that are switched on."""
    retention_days: int
    audit_cron_job: AuditCronJob | None = None
    findings: FindingRules | None = None
    """None stands for the defaults."""
    frameworks: dict[str, FrameworkDefinition] = {}

    @property
    def key(self) -> str:
        return ""


class Gap(Body, tag="Gap"):
    """The record may lack entries of the component from `since` until this entry's time."""

    cause: str
    """StoreDown, Restart, Restored, Tampered, Dropped or Refused."""
    since: Time
    lost: int | None = None
    """The number of lost entries, if known. StoreDown has 0 where any loss in that time gets a Gap of its own."""
    message: str = ""


class Checkpoint(Body, tag="Checkpoint"):
    """The first entry of a segment. Its file has the line of every current State, so a reader can start here."""

    states: Attachment

    @property
    def attachment(self) -> Attachment:
        return self.states


class Expired(Body, tag="Expired"):
    """Retention removes all entries up to the number `through`, whose hash is `sha256`."""

    through: int
    sha256: Digest
    days: int


AnyBody = (
    ScanStarted | JobPlaced | ScanEnded | AuditRun | Enforcement | Mutation | Waiver | Clock | Trust | Target
    | Removed | Duty | Configuration | Gap | Checkpoint | Expired | Acceptance | Baseline
    | Adopted | Timestamp | NamespaceReplaced
)  # fmt: skip
KINDS: dict[str, tuple[type[Body], ...]] = {
    SCANS: (ScanStarted, JobPlaced, ScanEnded),
    AUDIT: (AuditRun,),
    ADMISSION: (Enforcement, Mutation, Waiver),
    TIMESYNC: (Clock,),
    ATTESTATION: (Trust,),
    DISCOVERY: (Target,),
}
"""The kinds that each component may write, besides Removed and Gap."""
B = TypeVar("B", bound=Body, covariant=True)


class Entry(Model, Generic[B]):
    """One entry of the record: its place in the chain, its author and its content."""

    v: int
    seq: int
    prev: str
    stored_at: Time
    """When the entry was stored, by the store's clock."""
    part: str
    """The component that the entry is about."""
    id: str
    time: Time
    """When the event happened, by the component's clock, but no later than the entry reached the store."""
    body: B
