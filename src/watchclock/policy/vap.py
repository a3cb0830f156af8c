"""Loads Kubernetes' own ValidatingAdmissionPolicies (VAPs), with their bindings and params, for an audit."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

import msgspec

from watchclock.core.model import Json, Model
from watchclock.kube.objects import without_nulls
from watchclock.kube.selectors import LabelSelector
from watchclock.policy import constraints, controls, secrets
from watchclock.policy.match import BoundMatch, MatchResources
from watchclock.policy.model import Policy, Verdict
from watchclock.policy.reads import Reads
from watchclock.policy.source import Source
from watchclock.policy.subject import Assumed, ObjectType, PolicyError, Subject
from watchclock.policy.validation_compiler import compile_validator
from watchclock.policy.validations import Named, ValidationSource, Validator

GROUP = "admissionregistration.k8s.io"
POLICY = "ValidatingAdmissionPolicy"
BINDING = "ValidatingAdmissionPolicyBinding"
GENERATED = "watchclock.dev/generated"
"""The label on the policies and bindings that admission makes from constraints."""
REQUESTS_ONLY = "watchclock.dev/requests-only"
"""The label on a binding that audits skip, because it only restricts who may write. The time agent's binding has it."""
ACTIONS = {"Deny": "deny", "Warn": "warn", "Audit": "dryrun"}


class _ParamKind(Model):
    api_version: str
    kind: str


class _PolicySpec(ValidationSource, kw_only=True, forbid_unknown_fields=True):
    match_constraints: MatchResources
    match_conditions: list[Named] = []
    param_kind: _ParamKind | None = None
    audit_annotations: list[Json] = []


class _ParamRef(Model, forbid_unknown_fields=True):
    name: str = ""
    namespace: str = ""
    selector: LabelSelector = msgspec.field(default_factory=LabelSelector)
    parameter_not_found_action: Literal["Allow", "Deny"] = "Deny"

    def selects(self, params: Subject) -> bool:
        return (
            self.name in ("", params.name)
            and (not self.namespace or _may_be_in(params, self.namespace))
            and self.selector.matches(params.metadata.get("labels") or {})
        )


def _may_be_in(params: Subject, namespace: str) -> bool:
    return params.namespace in ("", namespace) or Assumed.NAMESPACE in params.assumed


class _BindingSpec(Model, forbid_unknown_fields=True):
    policy_name: str
    validation_actions: list[Literal["Deny", "Warn", "Audit"]]
    param_ref: _ParamRef | None = None
    match_resources: MatchResources = msgspec.field(default_factory=MatchResources)


@dataclass(frozen=True)
class _Check:
    """Evaluates a stored object as if it were being created or, for a policy on updates, written unchanged."""

    validator: Validator
    match: BoundMatch
    fail: bool
    reference: _ParamRef | None
    params: Sequence[Subject]
    in_objects_namespace: bool
    """Whether params are looked for in the namespace of each object."""
    unknown_params: str | None
    """The error to raise if no params are found. None if the source has all the params that exist."""

    def __call__(self, subject: Subject) -> Iterator[Verdict]:
        kind, operation = subject.type, self.match.operation(subject)
        resource = {"group": kind.group, "version": kind.version, "resource": kind.resource}
        request = subject.review | {"operation": operation, "dryRun": False, "resource": resource}
        request |= {"requestResource": resource, "requestKind": request["kind"]}
        old = subject.object if operation == "UPDATE" else None
        if self.in_objects_namespace and not subject.namespace:
            cause = "its params are namespaced, and neither the binding nor the object names a namespace"
            yield Verdict(cause, violation=self.fail and Assumed.SCOPE not in subject.assumed, error=True)
            return
        candidates = self._params_for(subject)
        if self.params and not candidates and Assumed.NAMESPACE in subject.assumed:
            raise PolicyError(f"its params depend on the namespace, and {subject.assumed[Assumed.NAMESPACE]}")
        if not candidates and self.reference and self.reference.parameter_not_found_action == "Deny":
            yield Verdict("no params were found, and parameterNotFoundAction is Deny", violation=self.fail, error=True)
        elif not candidates and self.unknown_params:
            raise PolicyError(self.unknown_params)
        for params in candidates:
            bindings = {"object": subject.object, "oldObject": old, "request": request, "params": params}
            yield from self.validator.validate(subject, bindings, {})

    def _params_for(self, subject: Subject) -> Sequence[Json | None]:
        if self.reference is None:
            return [None]
        return [
            each.object for each in self.params if not self.in_objects_namespace or _may_be_in(each, subject.namespace)
        ]


async def load_vaps(documents: Sequence[Json], bindings: Sequence[Json], source: Source) -> list[Policy]:
    """Returns one Policy for each binding. As in the API server, a policy with no binding does nothing."""
    by_name = {each.get("metadata", {}).get("name"): each for each in map(without_nulls, documents)}
    policies = []
    for binding in map(without_nulls, bindings):
        if {GENERATED, REQUESTS_ONLY} & binding["metadata"].get("labels", {}).keys():
            continue  # For a generated binding, the constraint itself is audited.
        policy = Policy(f"{GROUP}/v1", BINDING, binding["metadata"].get("name", ""), definition=[binding.get("spec")])
        policy.controls = controls.annotated(binding)
        try:
            bound = msgspec.convert(binding.get("spec", {}), _BindingSpec)
            if bound.policy_name not in by_name:
                raise PolicyError(f"it names no policy that exists: {bound.policy_name}")
            policy.kind, policy.name = POLICY, bound.policy_name
            policy.controls = controls.annotated(by_name[policy.name], binding)
            policy.definition.insert(0, by_name[policy.name].get("spec"))
            spec = msgspec.convert(by_name[policy.name].get("spec", {}), _PolicySpec)
            on_constraints = spec.param_kind and spec.param_kind.api_version.startswith(f"{constraints.GROUP}/")
            if on_constraints and policy.name.startswith("gatekeeper-"):
                continue  # Gatekeeper generated this policy from a constraint, which is audited itself.
            await _bind(policy, spec, bound, source)
        except (msgspec.ValidationError, PolicyError) as error:
            policy.problem = str(error)
        policies.append(policy)
    return policies


def requests_only(documents: Sequence[Json], bindings: Sequence[Json]) -> Iterator[tuple[Json, list[str]]]:
    """Yields each binding that audits skip for its label, with the controls that it and its policy name."""
    for binding in map(without_nulls, bindings):
        if REQUESTS_ONLY in binding["metadata"].get("labels", {}):
            name = binding["spec"].get("policyName") if isinstance(binding.get("spec"), dict) else None
            bound = (each for each in documents if each["metadata"].get("name") == name)
            yield binding, controls.annotated(*bound, binding)


async def _bind(policy: Policy, spec: _PolicySpec, binding: _BindingSpec, source: Source) -> None:
    """Compiles the policy, loads its params, and sets its match and check."""
    policy.match = match = BoundMatch(spec.match_constraints, binding.match_resources)
    actions = [action for name, action in ACTIONS.items() if name in binding.validation_actions]
    if not actions or not spec.match_constraints.resource_rules:
        raise PolicyError("it needs matchConstraints.resourceRules, and its binding needs validationActions")
    policy.enforcement_action = actions[0]
    validator = compile_validator(spec, spec.match_conditions, ["authorizer", *(["params"] if spec.param_kind else [])])
    reference, params = binding.param_ref if spec.param_kind else None, list[Subject]()
    kind = spec.param_kind and _type_of_params(spec.param_kind, source)
    if reference and kind:
        listed = source.find(kind.api_version, kind.kind, reference.namespace, reference.name)
        params = list(filter(reference.selects, [source.subject(kind, each) async for each in listed]))
        if reference.namespace and not kind.namespaced and not any(Assumed.SCOPE in each.assumed for each in params):
            raise PolicyError(f"its binding has a paramRef.namespace, but {kind.kind} is cluster-scoped")
    for each in params:
        document = each.object or {}
        if secrets.reads_withheld_values(validator.reads, ("params",), document):
            raise PolicyError(f"it reads the values of its params, the {each}; {secrets.ADVICE}")
        policy.definition.append({key: document[key] for key in document.keys() - {"metadata", "status"}})
    local = bool(reference and kind and kind.namespaced and not reference.namespace)
    unknown = _not_in_input(reference, kind) if reference and kind and not source.is_cluster else None
    policy.check = _Check(validator, match, spec.failure_policy == "Fail", reference, params, local, unknown)
    policy.needs_user, policy.reads = validator.needs_user, validator.reads
    # The object's namespace can choose the params, and its name the operation that it is evaluated as.
    sides = (spec.match_constraints, binding.match_resources)
    by_name = any(rule.resource_names for each in sides for rule in each.resource_rules + each.exclude_resource_rules)
    chosen_by = frozenset((name,) for name, chooses in (("namespace", local), ("name", by_name)) if chooses)
    policy.deciding = Reads.union([validator.deciding, Reads(chosen_by)])
    policy.params = [each.object for each in params]


def _not_in_input(reference: _ParamRef, kind: ObjectType) -> str:
    which = f"{kind.kind} {reference.name}" if reference.name else f"any {kind.kind} that its binding selects"
    where = f" in {reference.namespace or 'the namespace of the object'}" if kind.namespaced else ""
    return f"its params, {which}{where}, are not in the input, and the cluster may have them; add them"


def _type_of_params(named: _ParamKind, source: Source) -> ObjectType:
    """Returns the type of `paramKind`.

    As in the API server, an unknown kind is an error whatever `parameterNotFoundAction` says.
    """
    try:
        return source.type_named(named.api_version, named.kind)
    except PolicyError as error:
        raise PolicyError(f"its paramKind cannot be used: {error}") from error
