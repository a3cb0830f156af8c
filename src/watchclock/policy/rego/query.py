"""What every client of a running OPA needs: a query's input, its results, and OPA's memory use."""

import os
from pathlib import Path
from typing import Any

from watchclock.core.model import Json
from watchclock.policy.model import Verdict
from watchclock.policy.subject import PolicyError, Subject

RESULTS_PATH = "/v1/data/watchclock/results"
"""The URL path of the driver, the rule in `server` that runs a list of checks on a list of objects."""


def rego_review(subject: Subject, outline: Json | None = None) -> Json:
    """Returns `input.review` for a subject, as Gatekeeper builds it. An `outline` takes the place of its object."""
    objects = {"object": outline or subject.object or subject.old_object, "oldObject": subject.old_object}
    return (
        subject.review | objects | ({"namespaceObject": subject.namespace_object} if subject.namespace_object else {})
    )


def rego_verdict(found: object) -> Verdict:
    """Turns one result of a `violation` rule into a Verdict. A malformed result is an error."""
    if isinstance(found, dict) and isinstance(found.get("msg"), str):
        return Verdict(found["msg"], found.get("details", {}))
    return Verdict(f"a violation must be an object with a text msg, not {found!r}", error=True)


def results_of(answer: Json) -> list[Any]:
    """Returns the driver's results from OPA's response. Raises PolicyError if the response holds an error instead."""
    if "result" not in answer:
        cause = (answer.get("errors") or [answer])[0]
        raise PolicyError(f"{cause.get('code')}: {cause.get('message')}")
    results: list[Any] = answer["result"]
    return results


def resident_bytes(pid: int) -> int:
    """Returns a process's resident memory. Returns 0 where there is no /proc, so only time limits apply there."""
    try:
        return int(Path(f"/proc/{pid}/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE")
    except OSError:
        return 0
