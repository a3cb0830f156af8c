"""The results of checks, which an audit's details hold. The rules of `entries` apply."""

from watchclock.core.model import Model

PASSED, FAILED, WAIVED = "Passed", "Failed", "Waived"
MANUAL, NOT_APPLICABLE, NOT_CHECKED = "Manual", "NotApplicable", "NotChecked"
STATUSES = (PASSED, FAILED, WAIVED, MANUAL, NOT_APPLICABLE, NOT_CHECKED)
CIS, NIST = "cis", "nist-800-53"
CONTROLS_ANNOTATION = "watchclock.dev/controls"


class Offender(Model):
    """An object or node that fails a check."""

    kind: str
    name: str
    namespace: str = ""
    message: str = ""
    waiver: str = ""
    """The PolicyException that covers it, if one does."""


class UnauditedPolicy(Model):
    """A policy that names controls, and that an audit left out."""

    kind: str
    name: str
    reason: str
    controls: list[str]


class CheckResult(Model):
    """One check's result in an audit."""

    check: str
    """The name that a PolicyException waives, such as `cis-1.2.1`."""
    title: str
    status: str
    """One of STATUSES. Passed means that something was examined, none of it failed, and nothing was missed."""
    remedy: str = ""
    severity: str = ""
    """LOW, MEDIUM, HIGH or CRITICAL."""
    source: str = ""
    """Where the evidence is from: API, ControlPlane, Node or Person."""
    reason: str = ""
    """A sentence that explains the status. A Failed check also says here what could not be examined."""
    examined: int = 0
    """The objects or nodes that were judged, whether they passed, failed or were waived."""
    failed: int = 0
    waived: int = 0
    offenders: list[Offender] = []
    """The first of those that failed, and the first of those that were waived."""
    sha256: str = ""
    """A hash of the check's definition."""
    controls: list[str] = []
    """The controls that it bears on, each as `framework/id`, such as `cis/1.2.1` or `nist-800-53/AC-3`."""
    exempt: int = 0
    """The objects that would fail, but are Kubernetes' own defaults. They are not among the examined."""
    waivers: list[str] = []
    """The PolicyExceptions that were applied, including any whose offenders are not listed."""
