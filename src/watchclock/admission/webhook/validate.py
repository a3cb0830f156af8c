"""The request path, which evaluates one request against one snapshot."""

import asyncio
from collections.abc import Coroutine, Sequence
from datetime import UTC, datetime
from typing import Any

from watchclock.admission.snapshot import RegoPackage, Rule, Snapshot
from watchclock.admission.webhook.namespaces import Namespaces
from watchclock.admission.webhook.rego import Check, RegoClient, RuleResult
from watchclock.admission.webhook.slow_pool import SlowPool, UnavailableError, in_child
from watchclock.core.model import Json
from watchclock.policy.model import CostLimitError, Verdict
from watchclock.policy.subject import ObjectType, PolicyError, Subject
from watchclock.policy.validations import Validator, run_cel
from watchclock.policy.waivers import waiver_for

INLINE_BUDGET = 20_000
"""The CEL cost that a policy may spend while other requests wait, which is about 2 ms."""
WARM_UP_SECONDS = 0.05
"""The longest time for which warming up can delay a snapshot."""


def subject_of(request: Json) -> Subject:
    """Returns the Subject of an AdmissionRequest."""
    kind, resource = request["kind"], request.get("resource", {}).get("resource", "")
    group, subresource = kind.get("group", ""), request.get("subResource")
    namespaced = bool(request.get("namespace")) and (group, kind["kind"]) != ("", "Namespace")
    object_type = ObjectType(
        group,
        kind.get("version", ""),
        kind["kind"],
        f"{resource}/{subresource}" if subresource else resource,
        namespaced,
    )
    return Subject(object_type, request.get("object"), request)


class RequestValidator:
    """Evaluates the constraints that match a request. CEL runs inline, and Rego runs in OPA."""

    def __init__(self, slow_pool: SlowPool, namespaces: Namespaces) -> None:
        self._slow_pool = slow_pool
        self._namespaces = namespaces
        self._latest: Subject | None = None

    async def results(
        self, snapshot: Snapshot, rego: RegoClient | None, subject: Subject, deadline: float
    ) -> list[RuleResult]:
        """Returns the verdicts of all matching constraints, and an error for each that could not be evaluated."""
        request = subject.request or {}
        rules = snapshot.applying(subject, request)
        if not rules or any(each.excludes("webhook", subject) for each in snapshot.exclusions):
            return []
        if subject.namespace:
            subject.namespace_object = await self._namespaces.get(subject.namespace, deadline)
        if rego and subject.type.kind != "Secret":
            self._latest = subject
        return await self.evaluate(snapshot, rego, rules, subject, deadline)

    async def warm_up(self, snapshot: Snapshot, rego: RegoClient) -> None:
        """Evaluates the latest request again with a snapshot that is not in force yet, and drops the results.

        The next request then finds OPA connected and the edited policies' verdicts cached. Only policies whose
        verdicts can be cached take part, so no Provider is called.
        """
        subject, self._latest = self._latest, None
        if subject and subject.request:
            rules = [each for each in snapshot.applying(subject, subject.request) if each.needs]
            await self.evaluate(snapshot, rego, rules, subject, asyncio.get_running_loop().time() + WARM_UP_SECONDS)

    async def evaluate(
        self, snapshot: Snapshot, rego: RegoClient | None, rules: Sequence[Rule], subject: Subject, deadline: float
    ) -> list[RuleResult]:
        """Evaluates those of the rules that match the subject, whose Namespace must have been looked up."""
        results: list[RuleResult] = []
        in_rego: list[Check] = []
        slow: list[Coroutine[Any, Any, list[RuleResult]]] = []
        for rule in rules:
            code = snapshot.code[rule.template]
            try:
                if rule.waivers and waiver_for(rule.waivers, subject, datetime.now(UTC)):
                    continue
                if not rule.match.matches(subject):
                    continue
                if rule.unavailable:
                    results.append((rule, UnavailableError(rule.unavailable)))
                elif isinstance(code, RegoPackage):
                    if code.reads_namespace and subject.namespace:
                        subject.required_namespace()
                    in_rego.append((rule, code))
                else:
                    results += [(rule, each) for each in run_cel(code, rule.parameters, subject, INLINE_BUDGET)]
            except CostLimitError:
                assert isinstance(code, Validator)
                slow.append(self._evaluate_in_child(rule, code, subject, deadline))
            except PolicyError as error:
                results.append((rule, UnavailableError(str(error))))
        if in_rego:
            assert rego is not None
            slow.append(rego.evaluate(in_rego, subject, deadline))
        for batch in await asyncio.gather(*slow) if len(slow) > 1 else [await each for each in slow]:
            results += batch
        return results

    async def _evaluate_in_child(
        self, rule: Rule, validator: Validator, subject: Subject, deadline: float
    ) -> list[RuleResult]:
        """Evaluates CEL that exceeded its inline budget again, with the full budget, in a child process."""

        def evaluate() -> list[Verdict]:
            try:
                return run_cel(validator, rule.parameters, subject)
            except CostLimitError as error:  # As in the API server, the policy's own failurePolicy decides.
                return [Verdict(str(error), violation=validator.fails_closed, error=True)]

        try:
            async with asyncio.timeout_at(deadline), self._slow_pool.slot(rule.kind, rule.name):
                return [(rule, each) for each in await in_child(evaluate)]
        except TimeoutError:
            return [(rule, UnavailableError("it did not finish in time"))]
        except UnavailableError as error:
            return [(rule, error)]
