"""The results of one audit. Violations go to a temporary database on disk, so that their number costs no memory."""

import sqlite3
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any, Self

import msgspec

from watchclock.api.audit import Outcome
from watchclock.core.text import clip
from watchclock.kube.objects import now
from watchclock.policy.model import Policy, Verdict
from watchclock.policy.subject import Subject
from watchclock.policy.waivers import Waiver

ERRORS_KEPT = 5
"""How many errors are kept for each policy. The others are only counted."""


class Violation(msgspec.Struct, array_like=True):
    """One object's violation of one policy."""

    group: str
    version: str
    kind: str
    namespace: str
    name: str
    message: str
    uid: str
    labels: dict[str, str]
    details: Any
    waiver: dict[str, str] = {}
    """The name, owner, reason and expiry of the PolicyException, if one applies."""
    location: str = ""
    """The object's file and line, if it comes from a file."""
    action: str = ""
    """The enforcement action, if expansion has replaced the policy's own."""

    @property
    def subject(self) -> str:
        """Returns the object's kind, namespace and name."""
        return f"{self.kind} {self.namespace}/{self.name}" if self.namespace else f"{self.kind} {self.name}"

    @property
    def file_and_line(self) -> tuple[str, int]:
        file, _, line = self.location.rpartition(":")
        return file, int(line or 0)

    @property
    def api_version(self) -> str:
        return f"{self.group}/{self.version}".lstrip("/")


@dataclass
class Tally:
    """One policy's counts and errors in a run."""

    number: int
    violations: int = 0
    waived: int = 0
    errors: list[str] = field(default_factory=list)
    error_count: int = 0
    shared_gap: str = ""
    """The first gap that is not the policy's own, but may have hidden something from it."""
    not_auditable: bool = False
    examined: int = 0
    """The number of objects that the policy judged."""
    other_actions: Counter[str] = field(default_factory=Counter)
    """The violations whose action is not the policy's own, by that action."""

    @property
    def judged(self) -> bool:
        return self.examined > 0

    @property
    def outcome(self) -> str:
        return "NotAuditable" if self.not_auditable else Outcome.PARTIAL if self.causes else Outcome.COMPLETE

    @property
    def causes(self) -> list[str]:
        """Returns why the policy may have missed something."""
        return [*self.errors, self.shared_gap] if self.shared_gap else self.errors

    def add_error(self, message: str) -> None:
        self.error_count += 1
        if len(self.errors) < ERRORS_KEPT:
            self.errors.append(clip(message, 500))


@dataclass(frozen=True)
class Gap:
    """Something that was not checked."""

    message: str
    policy: Policy | None = None

    def __str__(self) -> str:
        return f"{self.policy}: {self.message}" if self.policy else self.message


class AuditResult:
    """Collects the violations and gaps of one audit. Use it in a `with`, which deletes its database."""

    def __init__(self) -> None:
        self.started = now()
        self.objects = 0
        self.tallies: dict[Policy, Tally] = {}
        self.problems: list[str] = []
        """The gaps that belong to no single policy. One that may affect some must also go to `share`."""
        self.has_all_policies = True
        """False if there may be policies that the audit could not load, and so has no tally for."""
        self.unaudited: list[Policy] = []
        """The policies that name controls and were left out, each with the reason as its `problem`."""
        # An empty name gives a temporary file, which is deleted with the connection.
        self._database = sqlite3.connect("")
        self._database.execute(
            "CREATE TABLE violations (policy, grp, version, kind, namespace, name, message, content, waived)"
        )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._database.close()

    @property
    def id(self) -> str:
        return f"{self.started:%FT%TZ}"

    @property
    def judged(self) -> bool:
        """Returns whether any policy applied to any object."""
        return any(tally.judged for tally in self.tallies.values())

    @property
    def violation_count(self) -> int:
        return sum(tally.violations for tally in self.tallies.values())

    @property
    def actions(self) -> set[str]:
        """Returns the actions of the violations that are not waived."""
        own = {policy.action for policy, each in self.tallies.items() if each.violations > each.other_actions.total()}
        return own.union(*(each.other_actions for each in self.tallies.values()))

    @property
    def waived_count(self) -> int:
        return sum(tally.waived for tally in self.tallies.values())

    @property
    def outcome(self) -> Outcome:
        return Outcome.PARTIAL if self.gaps() else Outcome.COMPLETE

    def include(self, policy: Policy) -> Tally:
        """Adds a policy to the audit, and returns its tally."""
        return self.tallies.setdefault(policy, Tally(len(self.tallies)))

    def share(self, gap: str, policies: Iterable[Policy]) -> None:
        """Makes the policies Partial, for a gap that `gaps` already names once."""
        for tally in map(self.include, policies):
            tally.shared_gap = tally.shared_gap or clip(gap, 500)

    def add(
        self, policy: Policy, subject: Subject, verdict: Verdict, waiver: Waiver | None = None, action: str = ""
    ) -> None:
        """Stores a verdict's violation or error. A violation with a waiver is counted as waived."""
        tally = self.tallies[policy]
        if verdict.error:
            tally.add_error(f"{subject}: {verdict.message}")
        if verdict.violation:
            tally.violations += waiver is None
            tally.waived += waiver is not None
            subject = subject.origin or subject
            kind, metadata = subject.type, subject.metadata
            order = (kind.group, kind.version, kind.kind, subject.namespace, subject.name, verdict.message)
            violation = Violation(*order, metadata.get("uid", ""), metadata.get("labels") or {}, verdict.details)
            violation.location, violation.action = subject.location, action
            if action and not waiver:
                tally.other_actions[action] += 1
            if waiver:
                spec = waiver.spec
                violation.waiver = {"name": waiver.metadata.name, "owner": spec.owner, "reason": spec.reason}
                violation.waiver["expiresAt"] = spec.expires_at.isoformat().replace("+00:00", "Z")
            row = (tally.number, *order, msgspec.json.encode(violation), waiver is not None)
            self._database.execute("INSERT INTO violations VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)", row)

    def gaps(self) -> list[Gap]:
        """Returns everything that was not checked or not published."""
        gaps = [Gap(problem) for problem in self.problems]
        for policy, tally in self.tallies.items():
            gaps += [Gap(error, policy) for error in tally.errors]
            if more := tally.error_count - len(tally.errors):
                gaps.append(Gap(f"and {more} more errors", policy))
        return gaps

    def violations(self, *, with_waived: bool = False) -> Iterator[tuple[Policy, Violation]]:
        """Yields the violations, ordered by namespace."""
        policies = list(self.tallies)
        query = (
            "SELECT policy, content FROM violations WHERE waived <= ? ORDER BY namespace, kind, name, policy, message"
        )
        for number, content in self._database.execute(query, (with_waived,)):
            yield policies[number], msgspec.json.decode(content, type=Violation)

    def counts_by_namespace(self) -> list[tuple[str, int, int]]:
        """Returns each namespace that has violations, with the number that are not waived and the number that are."""
        query = "SELECT namespace, sum(NOT waived), sum(waived) FROM violations GROUP BY namespace ORDER BY namespace"
        return self._database.execute(query).fetchall()

    def first_violations(self, policy: Policy, limit: int, *, waived: bool = False) -> list[Violation]:
        """Returns a policy's first violations, in the order in which Gatekeeper picks them for a status."""
        self._database.execute("CREATE INDEX IF NOT EXISTS by_policy ON violations (policy)")
        order = "grp, version, kind, namespace, name, message"
        query = f"SELECT content FROM violations WHERE policy = ? AND waived = ? ORDER BY {order} LIMIT ?"
        rows = self._database.execute(query, (self.tallies[policy].number, waived, limit))
        return [msgspec.json.decode(content, type=Violation) for (content,) in rows]
