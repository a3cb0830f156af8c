"""Counts one check's findings as they come, and gives the check its status."""

from collections import Counter
from collections.abc import Mapping, Sequence
from datetime import datetime

import msgspec

from watchclock.checks.catalog import KIND, Definition
from watchclock.checks.evaluation import Check, Finding
from watchclock.core.model import Json
from watchclock.core.text import clip
from watchclock.policy import pod_security
from watchclock.policy.model import fingerprint
from watchclock.policy.reads import Path
from watchclock.policy.subject import Subject
from watchclock.policy.waivers import Waiver, WaiverMatch, waiver_for
from watchclock.record import control_entries as entries
from watchclock.record.control_entries import CheckResult, Offender

LISTED = 20
"""How many offenders a result lists of those that failed, and as many again of those that were waived."""
CAUSES = 3
"""How many causes a result gives for what was not examined."""
_EVERYTHING = WaiverMatch(name="*")


class Tally:
    """One check's counts in a run. Its size does not grow with the cluster."""

    def __init__(
        self, name: str, definition: Definition, check: Check | None, waivers: Sequence[Waiver], time: datetime
    ) -> None:
        self.name, self.definition, self.check, self._time = name, definition, check, time
        names = [(KIND, name), *((pod_security.KIND, each) for each in definition.also_waived_by)]
        self._waivers = [each for each in waivers if each.holds_at(time) and any(each.names(*n) for n in names)]
        number = name.removeprefix("cis-")
        self._misnamed = [w for w in waivers if number != name and w.spec.policy.name in (number, f"cis/{number}")]
        self.examined = self._failed = self._waived = self._missed = 0
        self._exempt = Counter[str]()
        self._causes: list[str] = []
        self._offenders: list[Offender] = []
        self._applied: set[str] = set()

    def judge(self, subject: Subject, inputs: Json, unknown: Mapping[Path, str], exempt_as: str = "") -> Finding:
        """Counts one subject. With `exempt_as`, which says whose own it is, it counts only if it passes."""
        assert self.check is not None
        finding, message = self.check.judge(inputs, unknown)
        self.count(subject, finding, message, exempt_as)
        return finding

    def needs_message(self, subject: Subject, finding: Finding, exempt_as: str) -> bool:
        """Returns whether `count` may show the message of this finding."""
        if finding is not Finding.FAILS:
            return finding is Finding.UNKNOWN
        waived = self._waivers and waiver_for(self._waivers, subject, self._time)
        return not exempt_as and (self._waived if waived else self._failed) < LISTED

    def count(self, subject: Subject, finding: Finding, message: str, exempt_as: str) -> None:
        if finding is Finding.PASSES:
            self.examined += 1
        elif finding is Finding.DOES_NOT_APPLY:
            return
        elif exempt_as:
            self._exempt[exempt_as] += 1
        elif finding is Finding.UNKNOWN:
            self.miss(message, subject)
        else:
            self.examined += 1
            if not self._waive(subject, message):
                self._failed += 1
                self._list(self._failed, subject, message)

    def miss(self, cause: str, subject: Subject | None = None) -> None:
        """Notes that a subject, or an unknown number of them, could not be judged."""
        if subject and self._waive(subject, f"not checked: {cause}"):
            return
        if not subject and clip(cause, 400) in self._causes:
            return
        self._missed += 1
        if len(self._causes) < CAUSES:
            self._causes.append(clip(f"{subject.type.kind} {subject.name}: {cause}" if subject else cause, 400))

    def _waive(self, subject: Subject, message: str) -> bool:
        if waiver := waiver_for(self._waivers, subject, self._time):
            self._waived += 1
            self._applied.add(waiver.metadata.name)
            self._list(self._waived, subject, message, waiver.metadata.name)
        return waiver is not None

    def _list(self, count: int, subject: Subject, message: str, waiver: str = "") -> None:
        if count <= LISTED:
            kind = subject.type.kind
            self._offenders.append(Offender(kind, subject.name, subject.namespace, clip(message, 300), waiver))

    def result(self) -> CheckResult:
        status, applied = self._status(), set(self._applied)
        sentences = ["A person has to decide this"] if status == entries.MANUAL else self._explanation()
        whole = [w for w in self._waivers if w.names(KIND, self.name) and w.spec.match == _EVERYTHING]
        if whole and status in (entries.MANUAL, entries.NOT_CHECKED):
            status = entries.WAIVED
            applied.add(whole[0].metadata.name)
            sentences.append(f"The PolicyException {whole[0].metadata.name} waives the whole check")
        for each in self._misnamed[:CAUSES]:
            sentences.append(f"The PolicyException {each.metadata.name} has no effect, as it has to name {self.name}")
        return msgspec.structs.replace(
            self.definition.result(self.name, status, " ".join(f"{e}." if e[-1] != "?" else e for e in sentences)),
            examined=self.examined,
            failed=self._failed,
            waived=self._waived,
            offenders=sorted(self._offenders, key=lambda each: bool(each.waiver)),
            sha256=fingerprint([self.definition]),
            exempt=self._exempt.total(),
            waivers=sorted(applied)[:LISTED],
        )

    def _status(self) -> str:
        if self._failed:
            return entries.FAILED
        if self._missed:
            return entries.NOT_CHECKED
        if self.check is None:
            return entries.MANUAL
        if self._waived:
            return entries.WAIVED
        return entries.PASSED if self.examined else entries.NOT_APPLICABLE

    def _explanation(self) -> list[str]:
        sentences = []
        if self.examined or self._waived:
            waived = f", {self._waived} waived" if self._waived else ""
            sentences.append(f"{self.examined} examined, {self._failed} failed{waived}")
        elif not self._missed:
            sentences.append("There is nothing that it applies to")
        if self._missed:
            more = f"; and {self._missed - CAUSES} more" if self._missed > CAUSES else ""
            sentences.append(f"Not checked: {'; '.join(self._causes)}{more}")
        if self._exempt:
            counts = " and ".join(f"{count} of {whose} own" for whose, count in sorted(self._exempt.items()))
            sentences.append(f"Exempt without passing: {counts}")
        return sentences
