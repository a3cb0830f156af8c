"""Gatekeeper's constraints."""

from typing import Any

import msgspec

from watchclock.core.model import Json, Model
from watchclock.kube.objects import Meta, without_nulls
from watchclock.policy import controls
from watchclock.policy.match import ConstraintMatch
from watchclock.policy.model import ACTIONS, CONSTRAINT_GROUP, Policy
from watchclock.policy.subject import PolicyError
from watchclock.policy.templates import Template
from watchclock.policy.validations import Validator

GROUP = CONSTRAINT_GROUP
AUDIT_POINT = "audit.gatekeeper.sh"
TEST_POINT = "gator.gatekeeper.sh"
WEBHOOK_POINT = "validation.gatekeeper.sh"
VAP_POINT = "vap.k8s.io"
POINTS = (WEBHOOK_POINT, VAP_POINT, AUDIT_POINT, TEST_POINT)
_LAST_APPLIED = "kubectl.kubernetes.io/last-applied-configuration"


class _Point(Model):
    name: str = ""


class _Scoped(Model):
    action: str = ""
    enforcement_points: list[_Point] = []


class Spec(Model, forbid_unknown_fields=True):
    """A constraint's spec."""

    match: ConstraintMatch = msgspec.field(default_factory=ConstraintMatch)
    parameters: Any = None
    enforcement_action: str = ""
    scoped_enforcement_actions: list[_Scoped] = []

    def actions_at(self, *points: str) -> list[str]:
        """Returns the constraint's actions at any of the enforcement points."""
        if self.enforcement_action != "scoped":
            return [self.enforcement_action or "deny"]
        if not self.scoped_enforcement_actions:
            raise PolicyError("enforcementAction is scoped, but there are no scopedEnforcementActions")
        return [
            scoped.action
            for scoped in self.scoped_enforcement_actions
            if any(each.name in (*points, "*") for each in scoped.enforcement_points)
        ]


class _Document(Model):
    metadata: Meta
    spec: Spec = msgspec.field(default_factory=Spec)


def enforceable_spec(given: Json) -> Spec:
    """Parses a spec for admission, and raises PolicyError for anything that admission cannot enforce.

    The audit is less strict: it counts an unknown action as `unrecognized`.
    """
    try:
        spec = msgspec.convert(without_nulls(given), Spec)
    except msgspec.ValidationError as error:
        raise PolicyError(str(error).replace("`$", "`spec")) from error
    _one_of("spec.enforcementAction", spec.enforcement_action or "deny", (*ACTIONS, "scoped"))
    spec.actions_at(WEBHOOK_POINT)
    for index, scoped in enumerate(spec.scoped_enforcement_actions if spec.enforcement_action == "scoped" else []):
        place = f"spec.scopedEnforcementActions[{index}]"
        _one_of(f"{place}.action", scoped.action, ACTIONS)
        for number, point in enumerate(scoped.enforcement_points or [_Point()]):
            _one_of(f"{place}.enforcementPoints[{number}].name", point.name, (*POINTS, "*"))
    return spec


def _one_of(place: str, value: str, known: tuple[str, ...]) -> None:
    if value not in known:
        raise PolicyError(f"{place}: {value!r} is not one of {', '.join(known)}")


def load_constraint(document: Json, template: Template | None, *points: str) -> Policy | None:
    """Returns a constraint as a Policy, or None if it is scoped to none of the enforcement points."""
    policy = Policy(document["apiVersion"], document["kind"], str((document.get("metadata") or {}).get("name", "")))
    policy.definition = [template and template.spec, document.get("spec") or {}]
    policy.controls = list(dict.fromkeys([*(template.controls if template else ()), *controls.annotated(document)]))
    try:
        parsed = msgspec.convert(without_nulls(document), _Document)
        spec, policy.uid, policy.generation = parsed.spec, parsed.metadata.uid, parsed.metadata.generation
        policy.annotations = {key: value for key, value in parsed.metadata.annotations.items() if key != _LAST_APPLIED}
        policy.match, policy.enforcement_action = spec.match, spec.enforcement_action or "deny"
        if policy.enforcement_action == "scoped":
            policy.scoped_actions = spec.actions_at(*points)
            if not policy.scoped_actions:
                return None
        if not policy.name:
            raise PolicyError("the constraint has no metadata.name")
        if template is None:
            raise PolicyError(f"there is no ConstraintTemplate for the kind {policy.kind}")
        if template.problem or template.code is None:
            raise PolicyError(f"its template does not load: {template.problem}")
        policy.check, policy.needs_user = (
            template.check(policy.name, document.get("spec") or {}),
            template.code.needs_user,
        )
        policy.mistakes = template.unknown_parameters(spec.parameters)
        if isinstance(template.code, Validator):
            parameters = template.parameters(spec.parameters)
            policy.reads, policy.deciding = template.code.reads, template.code.deciding.under(parameters)
    except (msgspec.ValidationError, PolicyError) as error:
        policy.problem = str(error)
    return policy
