"""Keeps changing policies, and measures how soon a change is enforced."""

import copy
import multiprocessing
import os
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from itertools import count
from multiprocessing.sharedctypes import Synchronized
from multiprocessing.synchronize import Event
from pathlib import Path

from scripts.bench.workload import ENGINES
from scripts.cluster.api import Api
from scripts.process import ScriptError, wait_for
from watchclock.core.model import Json

RATE = 10
CANARY_OBJECT = {"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "canary", "namespace": "bench-0"}}


def _edited(pairs: Sequence[tuple[Json, Json]], number: int, mark: int) -> Json:
    """Returns the next edit: in turn to a template's code, which is compiled again, and to a constraint's match."""
    template, constraint = copy.deepcopy(pairs[number // 2 % len(pairs)])
    if number % 2:
        constraint["spec"]["match"]["excludedNamespaces"] = [f"edit-{mark}"]
        return constraint
    source = template["spec"]["targets"][0]["code"][0]["source"]
    if "rego" in source:
        source["rego"] += f"\nedit := {mark}\n"
    else:
        source["variables"] = [*source.get("variables", []), {"name": "edit", "expression": str(mark)}]
    return template


def _churn(kubeconfig: Path, pairs: Sequence[tuple[Json, Json]], stop: Event, made: "Synchronized[int]") -> None:
    api, start = Api(kubeconfig), time.monotonic()
    os.sched_setscheduler(0, os.SCHED_IDLE, os.sched_param(0))  # like the API server, it stands for another machine
    for number in count():
        if stop.wait(start + number / RATE - time.monotonic()):
            return
        document = _edited(pairs, number, time.time_ns())
        api.patch(api.path(document), {"spec": document["spec"]})
        made.value += 1


@contextmanager
def churning(api: Api, pairs: Sequence[tuple[Json, Json]], rates: list[float]) -> Iterator[None]:
    """Keeps editing policies during the block, and adds the number of edits per second to `rates`."""
    context = multiprocessing.get_context("fork")
    stop, made = context.Event(), context.Value("i", 0)
    process = context.Process(target=_churn, args=(api.kubeconfig, pairs, stop, made))
    process.start()
    try:
        wait_for("the first changes", lambda: made.value >= RATE or not process.is_alive(), interval=0.05)
        start, before = time.monotonic(), made.value
        yield
        rates.append((made.value - before) / (time.monotonic() - start))
    finally:
        stop.set()
        process.join()
    if process.exitcode:
        raise ScriptError("the policies could not be changed")


def canary(language: str, text: str, *, native: bool = False) -> tuple[Json, Json]:
    """Returns a template and a constraint that refuse ConfigMaps with this text."""
    rego = {"rego": f'package canary\nviolation[{{"msg": "{text}"}}] {{ true }}'}
    cel = {"validations": [{"expression": "false", "message": text}], "generateVAP": native}
    return policy("Canary", "ConfigMap", language, rego if language == "Rego" else cel)


def policy(kind: str, matched: str, language: str, source: Json) -> tuple[Json, Json]:
    """Returns a template of this kind, and its constraint on the core kind `matched`."""
    code = [{"engine": ENGINES[language], "source": source}]
    spec = {
        "crd": {"spec": {"names": {"kind": kind}}},
        "targets": [{"target": "admission.k8s.gatekeeper.sh", "code": code}],
    }
    shared = {"metadata": {"name": kind.lower()}}
    match = {"kinds": [{"apiGroups": [""], "kinds": [matched]}]}
    return (
        {"apiVersion": "templates.gatekeeper.sh/v1", "kind": "ConstraintTemplate", **shared, "spec": spec},
        {"apiVersion": "constraints.gatekeeper.sh/v1beta1", "kind": kind, **shared, "spec": {"match": match}},
    )


def slowest_change(api: Api, language: str, answer: Callable[[], str], *, native: bool = False) -> float:
    """Edits the canary's template five times, and returns the longest time until an answer showed the edit."""

    def seconds(pause: float) -> float:
        time.sleep(pause)  # so that they fall at different points between two snapshots
        text = f"edit-{time.time_ns()}"
        api.apply(canary(language, text, native=native)[0])
        start = time.monotonic()
        wait_for("an edit to be in force", lambda: text in answer(), interval=0.05)
        return time.monotonic() - start

    return max(seconds(number / 5) for number in range(5))
