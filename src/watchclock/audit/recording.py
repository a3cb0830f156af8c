"""Builds the audit's entries for the record: one for each run that has ended or was missed."""

from collections.abc import Sequence
from datetime import UTC, datetime

from watchclock.api.audit import Outcome, Run, Status
from watchclock.audit.report import AuditResult
from watchclock.core.text import clip
from watchclock.policy.model import Policy, fingerprint
from watchclock.policy.waivers import Waiver
from watchclock.record.control_entries import CheckResult, UnauditedPolicy
from watchclock.record.entries import AuditDetails, AuditedPolicy, AuditRun, NamespaceCount, Violation
from watchclock.record.writer import Recorder

EXAMPLES = 2000
"""How many violations a run's details list, shared among the policies that have any.

All violations are counted, by policy and by namespace.
"""


class RunRecorder:
    """Adds each ended run to the record once, with its details if this process ran it."""

    def __init__(self, recorder: Recorder | None = None) -> None:
        self.recorder = recorder or Recorder()
        self._results: tuple[datetime, AuditDetails] | None = None
        self._recorded: set[str] = set()

    def hold(self, report: AuditResult, waivers: Sequence[Waiver], checks: Sequence[CheckResult] = ()) -> None:
        """Keeps the results of the current run until the AuditSchedule shows that run as ended."""
        if self.recorder.enabled:
            lists = sum(bool(tally.violations) + bool(tally.waived) for tally in report.tallies.values())
            policies = [_policy(report, each, max(EXAMPLES // max(lists, 1), 1)) for each in report.tallies]
            namespaces = [NamespaceCount(*each) for each in report.counts_by_namespace()]
            recorded = [each.as_recorded() for each in waivers]
            unaudited = [
                UnauditedPolicy(each.kind, each.name, clip(each.problem or "", 500), each.controls)
                for each in report.unaudited
            ]
            details = AuditDetails(policies, recorded, namespaces, list(checks), report.has_all_policies, unaudited)
            self._results = datetime.now(UTC), details

    def record_runs(self, status: Status) -> None:
        """Records the ended runs that this process has not recorded yet.

        A new process sends all runs in the status again, in case the previous process could not.
        """
        ended = {_identity(run): run for run in reversed(status.runs) if run.outcome != Outcome.RUNNING}
        self._recorded &= ended.keys()
        for identity, run in ended.items():
            if identity not in self._recorded and self._record_run(identity, run):
                self._recorded.add(identity)

    def _record_run(self, identity: str, run: Run) -> bool:
        details = None
        if (
            self._results
            and run.started_at
            and run.finished_at
            and run.started_at <= self._results[0] <= run.finished_at
        ):
            details, self._results = self._results[1], None
        times = (run.scheduled_at, run.started_at, run.finished_at)
        waived = sum(each.waived for each in details.policies) if details else None
        body = AuditRun(
            run.trigger, run.outcome, *times, run.objects, run.policies, run.violations, waived, run.gaps, run.message
        )
        return self.recorder.add(identity, body, run.finished_at or run.started_at or run.scheduled_at, details=details)


def _identity(run: Run) -> str:
    time = run.started_at or run.scheduled_at
    return f"{time.astimezone(UTC).isoformat() if time else ''}/{run.trigger}/{run.outcome}"


def _policy(report: AuditResult, policy: Policy, limit: int) -> AuditedPolicy:
    tally = report.tallies[policy]
    examples = [
        Violation(
            each.api_version, each.kind, each.name, clip(each.message, 500), each.namespace, each.waiver.get("name", "")
        )
        for waived, count in ((False, tally.violations), (True, tally.waived))
        if count
        for each in report.first_violations(policy, limit, waived=waived)
    ]
    counts = (tally.violations, tally.waived, tally.causes)
    digest = fingerprint(policy.definition)
    results = (tally.outcome, *counts, examples, tally.examined)
    return AuditedPolicy(policy.kind, policy.name, digest, policy.action, *results, policy.controls)
