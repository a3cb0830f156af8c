"""The hook's entry point: reads the Scan, rules and findings, creates the children, and reports on the parent."""

import logging
import os
from collections.abc import Iterable, Sequence
from functools import partial

import msgspec

from watchclock.api.scans import CASCADING_RULE, CascadingRule, Scan
from watchclock.core.model import Json
from watchclock.hooks.cascading.cascade import Caps, Cascade
from watchclock.hooks.cascading.scope import Scope
from watchclock.hooks.cascading.templates import RefusedError
from watchclock.hooks.invocation import Urls, settings
from watchclock.jobsdk.api import Api
from watchclock.kube.objects import SCAN, ApiError, without_nulls

ALIASES_VARIABLE = "WATCHCLOCK_SCOPE_ALIASES"
log = logging.getLogger(__name__)


def main(arguments: Sequence[str]) -> None:
    urls, api = Urls.of(arguments), Api()
    if status := start_follow_ups(api, api.own_scan(), urls.findings()):
        api.patch_own_status(status)


def start_follow_ups(api: Api, document: Json, findings: Iterable[Json]) -> Json:
    """Starts the follow-up scans of the Scan in `document`, and returns the patch for its status.

    It reads `findings` only if the Scan selects a rule.
    """
    parent = msgspec.convert(document, Scan)
    if parent.spec.cascades is None:
        log.info("the Scan has no spec.cascades, so it starts no others")
        return {}

    aliases = msgspec.json.decode(os.environ.get(ALIASES_VARIABLE) or "{}", type=dict[str, str])
    scope = Scope(parent.spec.cascades.scope_limiter, parent.metadata.annotations, aliases)
    rules, unreadable = _rules(api)
    cascade = Cascade(document, rules, scope, settings(Caps), partial(_create, api))
    for labels, name, problem in unreadable:
        if parent.spec.cascades.matches(labels):
            cascade.refuse(name, f"the rule cannot be read: {problem}")
    for index, finding in enumerate(findings if cascade.selected else []):
        cascade.follow(finding, index)
    report = cascade.report()
    log.info(
        "follow-up scans: %d started, %d refused, %d out of scope", report.created, report.refused, report.out_of_scope
    )
    return {"cascade": msgspec.to_builtins(report)}


def _rules(api: Api) -> tuple[list[CascadingRule], list[tuple[dict[str, str], str, str]]]:
    """Returns the namespace's rules, and the labels, name and error of each rule that cannot be read."""
    rules, unreadable = [], []
    for item in msgspec.json.decode(api.request("GET", CASCADING_RULE.path(api.namespace)))["items"]:
        try:
            rules.append(msgspec.convert(without_nulls(item), CascadingRule))
        except msgspec.ValidationError as error:
            unreadable.append((item["metadata"].get("labels", {}), item["metadata"]["name"], str(error)))
    return rules, unreadable


def _create(api: Api, child: Json) -> None:
    try:
        api.request("POST", SCAN.path(api.namespace), child)
    except ApiError as error:
        if error.code >= 429:
            raise
        if error.code != 409:  # 409 means that an earlier attempt of this Job created it.
            raise RefusedError(f"the API server refused the Scan: {error}") from error
