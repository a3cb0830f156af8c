"""Turns audit runs into evidence: one piece for each check and policy, and one for the runs themselves."""

from collections.abc import Iterator, Sequence
from datetime import datetime
from functools import cache
from typing import NamedTuple

from msgspec.structs import replace

from watchclock.checks import catalog
from watchclock.core.text import clip
from watchclock.record.control_entries import NIST, CheckResult
from watchclock.record.entries import AUDIT, AuditDetails, AuditedPolicy
from watchclock.report.collect.controls.timeline import EVERY_CONTROL, Blank, Source, Step
from watchclock.report.collect.controls.window import Window
from watchclock.report.model import Audit, Evidence, Status
from watchclock.report.spans import LONG_SILENCE
from watchclock.report.text import clause, count, minute

OFFENDERS = 20
_SETTINGS = f"{NIST}/CM-6"
_NO_AUDIT = "No audit has had a result."
_NO_RESULT = "The audit recorded no result for this check."
_UNLISTED = "Some policies may not have been read."
_STATUSES = {each.value: each for each in Status}
_Key = tuple[str, str, str, tuple[str, ...]]
"""What a piece of evidence is: `check` or `policy`, the policy's kind, the name, and the controls."""


class Run(NamedTuple):
    """An audit, from the time at which it was recorded."""

    time: datetime
    audit: Audit


class AuditHistory:
    """Takes the runs in order. It does little for a run whose statuses are those of the run before."""

    def __init__(self, start: datetime) -> None:
        self._start = self._time = start
        self._pieces: dict[_Key, tuple[Evidence, list[Step]]] = {}
        self._runs = [Step(start, Status.NOT_CHECKED, _NO_AUDIT)]
        self._partial = [Step(start, None)]
        """Evidence that exists only while the last audit is partial."""
        self._unlisted = [Step(start, None)]
        """Evidence that exists only while there may be policies that no audit has loaded. They may name any control."""
        self._blanks: list[Blank] = []
        self._expiry: Blank | None = None
        """From when on the last result no longer holds, and why."""
        self._statuses: object = None
        self._last: tuple[AuditDetails, Run] | None = None
        self._jobs = False
        for result in _without_results().values():
            self._pieces[_check_key(result)] = _about_check(result), [Step(start, Status.NOT_CHECKED, _NO_AUDIT)]

    def take(self, runs: Sequence[Run], details: AuditDetails | None) -> None:
        """Takes consecutive runs with the same outcome and results. `details` is None if those are not known."""
        for number, (time, audit) in enumerate(runs):
            self._time = time = max(time, self._time)
            self._jobs |= audit.trigger == "CronJob"
            complete, expiry = audit.outcome == "Complete", self._expiry
            if details is None or not (complete or audit.outcome == "Partial"):
                if not expiry or expiry.start > time:
                    self._expiry = Blank(time, None, _without_result(audit), audit.entry)
                if not (self._last or self._unlisted[-1].status):
                    reason = f"{_UNLISTED} {_without_result(audit)}"
                    self._unlisted.append(Step(time, Status.NOT_CHECKED, reason, audit.entry))
                continue
            if expiry and expiry.start < time:
                self._blanks.append(expiry._replace(end=time))
            self._expiry = Blank(time + LONG_SILENCE, None, "", audit.entry)
            self._last = details, Run(time, audit)
            if not number and (statuses := (complete, _statuses(details))) != self._statuses:
                self._statuses = statuses
                self._note(*self._last)

    def _note(self, details: AuditDetails, run: Run, *, every: bool = False) -> None:
        """Adds a step to each piece of evidence whose status has changed, or to `every` one."""
        time, audit = run
        partial = "" if audit.outcome == "Complete" else _partial(audit)
        unlisted = "" if details.has_all_policies else partial
        checks = _without_results() | {each.check: each for each in details.checks}
        found: dict[_Key, CheckResult | AuditedPolicy] = {_check_key(each): each for each in checks.values()}
        found |= _policies(details)
        for key, each in found.items():
            status = _check_status(each) if isinstance(each, CheckResult) else _verdict(each)
            steps = self._pieces[key][1] if key in self._pieces else []
            if every or not steps or steps[-1].status != status:
                if isinstance(each, CheckResult):
                    about, step = _about_check(each), _check(each, run)
                else:
                    about, step = _about_policy(each), _policy(each, run)
                steps.append(step)
                self._pieces[key] = about, steps
        audited = {key[:3] for key in found}
        for key, (_, steps) in self._pieces.items():
            if key in found or not steps[-1].status:
                continue
            if unlisted and key[0] == "policy":
                steps.append(Step(time, Status.NOT_CHECKED, unlisted, audit.entry))
            elif key[:3] in audited:
                steps.append(Step(time, None, "The controls that it names have changed.", audit.entry))
            else:
                steps.append(Step(time, None, "It is no longer audited.", audit.entry))
        self._runs.append(_run(run, partial))
        may_name = unlisted if details.has_all_policies is not None else ""  # for 0.2.0, no policy named a control
        for steps, why, over in (
            (self._partial, partial, "The audit was complete."),
            (self._unlisted, may_name and f"{_UNLISTED} {may_name}", "All policies were read."),
        ):
            if why or steps[-1].status:
                steps.append(Step(time, Status.NOT_CHECKED if why else None, why or over, audit.entry))

    def sources(self, window: Window, since: datetime) -> Iterator[Source]:
        """Yields the evidence, except for the checks and policies that had gone before `since`."""
        if self._last:  # for its counts
            self._note(*self._last, every=True)
        ended = [self._expiry] if self._expiry and self._expiry.start <= window.period[1] else []
        stale = (each._replace(reason=each.reason or _stale(each.start)) for each in (*self._blanks, *ended))
        blanks = window.blanks(AUDIT, *stale, sampled=True, jobs=self._jobs)
        about = Evidence("component", "audits", Status.NOT_CHECKED, "", section="audits", table="audit")
        yield Source(about, [f"{NIST}/CA-7"], self._runs, blanks)
        yield Source(about, [_SETTINGS], self._partial, blanks)
        pieces = {key: each for key, each in self._pieces.items() if each[1][-1].status or each[1][-1].at >= since}
        if self._unlisted[1:]:
            yield Source(about, EVERY_CONTROL, self._unlisted, blanks)
        for key, (about, steps) in pieces.items():
            yield Source(about, key[3], steps, blanks)


@cache
def _without_results() -> dict[str, CheckResult]:
    return {name: check.result(name, Status.NOT_CHECKED, _NO_RESULT) for name, check in catalog.built_in().items()}


def _statuses(details: AuditDetails) -> object:
    """Returns all that the statuses depend on."""
    return (
        details.has_all_policies,
        details.unaudited,
        [(each.check, each.status, not each.examined, each.controls) for each in details.checks],
        [(each.kind, each.name, each.outcome, _verdict(each), each.controls) for each in details.policies],
    )


def _policies(details: AuditDetails) -> dict[_Key, AuditedPolicy]:
    """Returns the policies' results. A ValidatingAdmissionPolicy has one for each binding, and those are added up."""
    left_out = (
        AuditedPolicy(each.kind, each.name, "", "", "NotAuditable", errors=[each.reason], controls=each.controls)
        for each in details.unaudited
    )
    found: dict[_Key, AuditedPolicy] = {}
    for each in (*details.policies, *left_out):
        key = _policy_key(each)
        found[key] = _sum(found[key], each) if key in found else each
    return found


def _sum(one: AuditedPolicy, other: AuditedPolicy) -> AuditedPolicy:
    return replace(
        one,
        outcome=other.outcome if one.outcome == "Complete" else one.outcome,
        violations=one.violations + other.violations,
        waived=one.waived + other.waived,
        errors=one.errors + other.errors,
        examples=one.examples + other.examples,
        examined=None if one.examined is None or other.examined is None else one.examined + other.examined,
    )


def _stale(start: datetime) -> str:
    return f"The last audit, of {minute(start - LONG_SILENCE)} UTC, is over {LONG_SILENCE.days} days old."


def _partial(audit: Audit) -> str:
    why = clause(next(filter(None, [*audit.gaps, audit.message]), ""), 200)
    return f"The audit of {minute(audit.at)} UTC was partial{why and f': {why}'}."


def _without_result(audit: Audit) -> str:
    words = {"Missed": "was missed", "Failed": "failed", "Interrupted": "was interrupted"}
    return f"The audit of {minute(audit.at)} UTC {words.get(audit.outcome, 'has no results that can be read')}."


def _run(run: Run, partial: str) -> Step:
    time, audit = run
    if partial or not audit.objects:
        return Step(time, Status.NOT_CHECKED, partial or "The last audit examined no object.", audit.entry)
    reason = f"The audit of {minute(audit.at)} UTC was complete, with {count(audit.objects, 'object')}."
    return Step(time, Status.PASSED, reason, audit.entry, audit.objects)


def _check_key(check: CheckResult) -> _Key:
    return "check", "", check.check, tuple(check.controls)


def _policy_key(policy: AuditedPolicy) -> _Key:
    """Every policy that an audit can judge is a configuration setting, which is CM-6."""
    implied = [_SETTINGS] * (policy.outcome != "NotAuditable")
    return "policy", policy.kind, policy.name, (*policy.controls, *implied)


def _check_status(check: CheckResult) -> Status:
    status = _STATUSES.get(check.status, Status.NOT_CHECKED)
    return Status.NOT_CHECKED if status == Status.PASSED and not check.examined else status


def _check(check: CheckResult, run: Run) -> Step:
    if _check_status(check) != check.status:
        return Step(run.time, Status.NOT_CHECKED, "The audit recorded no usable result.", run.audit.entry)
    counts = check.examined, check.failed, check.waived
    return Step(run.time, Status(check.status), check.reason or _counted(*counts), run.audit.entry, *counts)


def _verdict(policy: AuditedPolicy) -> Status:
    if policy.violations:
        return Status.FAILED
    if policy.outcome != "Complete" or policy.examined is None:
        return Status.NOT_CHECKED
    return Status.WAIVED if policy.waived else Status.PASSED if policy.examined else Status.NOT_APPLICABLE


def _policy(policy: AuditedPolicy, run: Run) -> Step:
    status, counts = _verdict(policy), (policy.examined or 0, policy.violations, policy.waived)
    if status == Status.NOT_APPLICABLE:
        reason = "It matches no object."
    elif status != Status.NOT_CHECKED:
        among = f" in {count(policy.examined, 'object')}" if policy.examined else ""
        waived = f", and {policy.waived:,} waived" if policy.waived else ""
        reason = f"{count(policy.violations, 'violation')}{among}{waived}."
    elif policy.outcome == "Complete":
        reason = "The audit did not record how many objects it examined."
    else:
        why = clause(policy.errors[0], 200) if policy.errors else ""
        reason = f"The audit could not judge {'all of ' * (policy.outcome == 'Partial')}it{why and f': {why}'}."
    return Step(run.time, status, reason, run.audit.entry, *counts)


def _counted(examined: int, failed: int, waived: int) -> str:
    return f"{examined:,} examined, {failed:,} failed, {waived:,} waived."


def _offender(kind: str, namespace: str, name: str, message: str, waiver: str) -> str:
    place = "/".join(filter(None, [namespace, kind, name]))
    return place + (f": {clip(message, 200)}" if message else "") + (f" (waived by {waiver})" if waiver else "")


def _about_check(check: CheckResult) -> Evidence:
    return Evidence(
        *("check", check.check, Status.NOT_CHECKED, ""),
        title=check.title,
        remedy=check.remedy,
        severity=check.severity,
        hash=check.sha256,
        offenders=[_offender(e.kind, e.namespace, e.name, e.message, e.waiver) for e in check.offenders[:OFFENDERS]],
        waivers=check.waivers,
        section="audits",
        table="audit",
    )


def _about_policy(policy: AuditedPolicy) -> Evidence:
    return Evidence(
        *("policy", policy.name, Status.NOT_CHECKED, ""),
        title=policy.kind,
        hash=policy.sha256,
        offenders=[_offender(e.kind, e.namespace, e.name, e.message, e.waiver) for e in policy.examples[:OFFENDERS]],
        waivers=sorted({each.waiver for each in policy.examples} - {""}),
        section="audits",
        table="violation" if policy.examples else "policy",
        filters={"policy": policy.name},
    )
