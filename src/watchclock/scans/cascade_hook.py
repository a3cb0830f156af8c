"""Decides when the built-in cascading-scans hook needs no Job of its own. A pod costs more than the hook's work."""

import copy
from dataclasses import replace

from watchclock.api.scans import Hook, ParseDefinition, ProgramSpec
from watchclock.core.logs import CLUSTER_NAME_VARIABLE
from watchclock.core.model import Json
from watchclock.core.programs import PROGRAM_VARIABLE
from watchclock.scans.hook_order import hook_groups
from watchclock.scans.jobs.factory import ALIASES_VARIABLE, JobFactory, PlannedJob
from watchclock.scans.jobs.validation import ScanError

RUNS_HOOK = "watchclock.dev/runs-hook"
"""An annotation of a parser's Job, with the name of the hook that the Job runs too."""
_HOOK = "cascading-scans"
"""The name of both the hook's program and its ServiceAccount."""
_OF_HOOK = ("WATCHCLOCK_HOOK_SETTINGS", ALIASES_VARIABLE)
_MAY_DIFFER = (PROGRAM_VARIABLE, CLUSTER_NAME_VARIABLE, "WATCHCLOCK_RESULT_TYPE", "WATCHCLOCK_SIGNATURE_", *_OF_HOOK)


def has_nothing_to_do(factory: JobFactory, hook: Hook) -> bool:
    """Returns whether this is the built-in hook, and the Scan asks for no follow-up scans."""
    return factory.scan.spec.cascades is None and _is_built_in(factory, hook.spec, _HOOK)


def may_join_parser(factory: JobFactory) -> bool:
    return factory.scan.spec.cascades is not None and factory.settings.cascade_in_parser


def added_to_parser(
    factory: JobFactory, parser: PlannedJob, definition: ParseDefinition, hooks: list[Hook]
) -> PlannedJob:
    """Returns the parser's Job with the hook in it, or else unchanged.

    The hook is added if no other hook has to run before it, and its pod would differ from the parser's only in the
    program and the ServiceAccount. That account may do all that the parser's may.
    """
    try:
        first = next(iter(hook_groups(factory.scan.spec, hooks)), [])
        ours = [each for each in first if _is_built_in(factory, each.spec, _HOOK)]
        if len(ours) != 1 or not _is_built_in(factory, definition.spec, "parser"):
            return parser
        hook = factory.hook(ours[0], aliases=definition.spec.scope_limiter_aliases)
    except ScanError:  # the hooks' own step reports it, once the findings are stored
        return parser
    if ours[0].spec.service_account_name != _HOOK or _common_part(hook) != _common_part(parser):
        return parser

    both = replace(parser, manifest=copy.deepcopy(parser.manifest), service_account=hook.service_account)
    both.manifest["metadata"]["annotations"][RUNS_HOOK] = ours[0].metadata.name
    _pod(both)["serviceAccountName"] = _pod(hook)["serviceAccountName"]
    [container], [of_hook] = _pod(both)["containers"], _pod(hook)["containers"]
    container["env"] = [
        {"name": PROGRAM_VARIABLE, "value": "parser-and-cascade"},
        *(each for each in of_hook["env"] if each.get("name") in _OF_HOOK),
        *(each for each in container["env"] if each.get("name") not in (PROGRAM_VARIABLE, *_OF_HOOK)),
    ]
    return both


def _is_built_in(factory: JobFactory, spec: ProgramSpec, program: str) -> bool:
    """Another version of the image does not count, as nothing is known of what it does."""
    named = [each for each in spec.env if each.get("name") == PROGRAM_VARIABLE]
    return spec.image == factory.settings.uploader.image and [each.get("value") for each in named] == [program]


def _pod(job: PlannedJob) -> Json:
    pod: Json = job.manifest["spec"]["template"]["spec"]
    return pod


def _common_part(job: PlannedJob) -> Json:
    [container] = _pod(job)["containers"]
    env = [each for each in container["env"] if not each.get("name", "").startswith(_MAY_DIFFER)]
    return _pod(job) | {"serviceAccountName": "", "containers": [container | {"name": "", "args": [], "env": env}]}
