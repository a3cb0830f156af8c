"""Measures the webhook's rate, latency and memory against an empty handler, and Gatekeeper if there is one.

Requests go straight to the webhook. Policies reach it through a real API server, which runs at the lowest priority
because it stands for another machine.
"""

import json
import os
import ssl
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from datetime import timedelta
from pathlib import Path

from scripts.bench import admission_churn as churn
from scripts.bench import admission_load as load
from scripts.bench import gatekeeper, workload
from scripts.cluster.apiserver import reserved_port
from scripts.paths import ROOT
from scripts.process import ScriptError, say, wait_for
from tests.fakes.admission_stage import HOST, Stage, review, staged
from tests.support import measure
from watchclock.admission.controller.certificates import self_signed
from watchclock.cli.text import table
from watchclock.core.model import Json

PODS = 100
ROUNDS, FLOOD_SECONDS, PACED_SECONDS = 2, 2.0, 3.0
LOAD = 1 / 3
"""Latency is measured at the rate that takes each subject this share of one core."""
P99_REQUESTS = 1000
"""No p99 is given for fewer requests than this, so that at least ten lie above it."""
MEMORY_REQUESTS = 50_000
Pairs = Sequence[tuple[Json, Json]]
_LATEST = 'regex.match(":latest$", input.review.object.spec.containers[_].image)'
NEVER_REUSED = churn.policy(
    "ImageTag",
    "Pod",
    "Rego",
    {"rego": f'package tag\nviolation[{{"msg": "no"}}] {{ {_LATEST} }}'},
)
"""A policy that OPA has to evaluate for every request, as no two requests have the same images."""


@dataclass
class Subject:
    name: str
    pid: int
    port: int
    trust: ssl.SSLContext

    def ask(self, request: bytes) -> str:
        """Sends one review, and returns the message of the refusal, or an empty string if it is allowed."""
        with load.Connection(self.port, self.trust) as connection:
            response = json.loads(connection.send(request))["response"]
        return "" if response["allowed"] else str(response["status"]["message"])


@dataclass
class Figures:
    requests: int = 0
    cpu_seconds: float = 0
    latencies: list[float] = field(default_factory=list)

    @property
    def rate(self) -> float:
        return self.requests / self.cpu_seconds

    @property
    def has_p99(self) -> bool:
        return len(self.latencies) >= P99_REQUESTS

    def percentile(self, which: int) -> float:
        return statistics.quantiles(self.latencies, n=100)[which - 1] * 1000


class Bench:
    def __init__(self, stage: Stage) -> None:
        self.stage, self.api = stage, stage.api
        measure.demote_children()
        for name in (f"bench-{number}" for number in range(workload.NAMESPACES)):
            self.api.apply({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": name}})
        pods = (workload.pod(number, load.MARK) for number in range(PODS))
        stored = [
            self.api.call("POST", self.api.path(each, named=False), each, params={"dryRun": "All"}) for each in pods
        ]
        self.pods = [each.json() for each in stored]
        self.requests = [load.encode(review(each)) for each in self.pods]
        self.unique = load.Unique(self.requests)
        self.canary = load.encode(review(churn.CANARY_OBJECT))
        say(f"Made {PODS} Pods of {len(stored[0].content)} bytes")
        certificate, key = self_signed(HOST, timedelta(days=1))
        (stage.folder / "tls.crt").write_bytes(certificate)
        (stage.folder / "tls.key").write_bytes(key)
        self._trust = ssl.create_default_context(cadata=certificate.decode())
        self.rows: list[tuple[str, ...]] = [
            ("SUBJECT", "POLICIES", "REQUESTS / CPU-S", "P50", "P99", "OF", "AT", "P99 / QUIET", "IN FORCE", "REFUSALS")
        ]
        self.ratios = [("FIGURE", "WATCHCLOCK", "GATEKEEPER", "RATIO")]

    @contextmanager
    def ours(self, name: str, pairs: Pairs, language: str) -> Iterator[Subject]:
        stage, text = self.stage, f"start-{time.time_ns()}"
        stage.start()
        try:
            pairs = [*pairs, churn.canary(language, text)]
            for document in [each for each, _ in pairs] + [each for _, each in pairs]:
                self.api.apply(document)
            assert stage.process is not None
            subject = Subject(name, stage.process.pid, stage.port, stage.trust())
            wait_for("the policies", lambda: text in subject.ask(self.canary))
            wait_for("all of them", lambda: stage.metric("gatekeeper_constraints", status="active") == len(pairs))
            yield subject
        finally:
            stage.stop()
            for index in (0, 1):
                stage.set_webhook(f"{index}/rules", [])

    @contextmanager
    def other(
        self, name: str, command: Sequence[str], env: dict[str, str] | None = None, first: bytes = b""
    ) -> Iterator[Subject]:
        """Runs another webhook. In `command`, {port} is its port and {folder} holds tls.crt and tls.key.

        It is ready once it answers the request `first`, or else once it refuses the canary.
        """
        with reserved_port() as port:
            words = [each.replace("{port}", str(port)).replace("{folder}", str(self.stage.folder)) for each in command]
            with (self.stage.folder / "other.log").open("wb") as log:
                process = subprocess.Popen(words, env=env, cwd=ROOT, stdout=log, stderr=log)
            subject = Subject(name, process.pid, port, self._trust)

            def answers() -> bool:
                if process.poll() is not None:
                    raise ScriptError(f"{name} has stopped:\n{Path(log.name).read_text()[-2000:]}")
                with suppress(OSError):
                    return bool(subject.ask(first or self.canary) or first) or not env
                return False

            try:
                wait_for(name, answers)
                yield subject
            finally:
                process.kill()
                process.wait()

    def _refusals(self, subject: Subject) -> list[str]:
        """Returns, for each Pod, the constraints that refuse it."""
        return [line.split()[0] for each in self.requests for line in sorted(subject.ask(each).splitlines())]

    def _flood(self, subject: Subject, figures: Figures) -> Figures:
        before = measure.cpu_of_tree(subject.pid)
        figures.requests += load.flood(subject.port, subject.trust, self.unique, FLOOD_SECONDS)
        figures.cpu_seconds += measure.cpu_of_tree(subject.pid) - before
        return figures

    def _paced(self, subject: Subject, requests: int, rate: float) -> list[float]:
        return load.paced(subject.port, subject.trust, self.unique, requests, rate)

    def run(self, subject: Subject, pairs: Pairs = (), language: str = "") -> tuple[Figures, Figures, float]:
        """Returns the figures without and with policy changes, and the request rate of their latencies.

        The two kinds of rounds alternate, so a drift of the machine affects both.
        """
        quiet, busy, changes = Figures(), Figures(), list[float]()
        self._flood(subject, Figures())
        rate = self._flood(subject, Figures()).rate * LOAD
        enough = int(rate * PACED_SECONDS)

        def row(figures: Figures, state: str, *more: str) -> None:
            p99 = f"{figures.percentile(99):.2f} ms" if figures.has_p99 else ""
            times = (f"{figures.percentile(50):.2f} ms", p99, str(len(figures.latencies)), f"{rate:.0f}/s")
            self.rows.append((subject.name, state, f"{figures.rate:.0f}", *times, *more))
            say("  " + "  ".join(self.rows[-1]))

        for number in range(ROUNDS):
            quiet.latencies += self._paced(subject, enough, rate)
            self._flood(subject, quiet)
            if pairs:
                with churn.churning(self.api, pairs, changes):
                    busy.latencies += self._paced(subject, max(enough, P99_REQUESTS // ROUNDS), rate)
                    self._flood(subject, busy)
                if number < ROUNDS - 1:
                    time.sleep(2)  # for the last changes to be in force
        row(quiet, "quiet", "", "", str(len(self._refusals(subject))))
        if pairs:
            with churn.churning(self.api, pairs, []):
                delay = churn.slowest_change(self.api, language, lambda: subject.ask(self.canary))
            ratio = f"{busy.percentile(99) / quiet.percentile(99):.2f}" if quiet.has_p99 else ""
            row(busy, f"{statistics.mean(changes):.1f} changes/s", ratio, f"{delay:.2f} s", "")
        return quiet, busy, rate

    def compare(self, language: str, peer: str | None) -> None:
        pairs = workload.policies(language)
        with self.ours(language, pairs, language) as subject:
            refusals = self._refusals(subject)
            quiet, _, _ = self.run(subject, pairs, language)
        if not peer:
            return
        with self.other(f"Gatekeeper, {language}", *gatekeeper.webhook(peer, self.api.kubeconfig)) as subject:
            wait_for(
                "Gatekeeper to load all and refuse the same", lambda: self._refusals(subject) == refusals, timeout=60
            )
            their_quiet, their_busy, rate = self.run(subject, pairs, language)
        with self.ours(language, pairs, language) as subject:
            self._flood(subject, Figures())
            with churn.churning(self.api, pairs, changes := list[float]()):
                busy = Figures(latencies=self._paced(subject, len(their_busy.latencies), rate))
        for what, ours, theirs in (
            ("requests per CPU-second", quiet.rate, their_quiet.rate),
            (
                f"p99 in ms of {len(busy.latencies)} requests at {rate:.0f}/s, with {changes[0]:.1f} changes/s",
                busy.percentile(99),
                their_busy.percentile(99),
            ),
        ):
            self.ratios.append((f"{language}: {what}", f"{ours:.1f}", f"{theirs:.1f}", f"{ours / theirs:.2f}"))
            say("  " + "  ".join(self.ratios[-1]))

    def native_delay(self) -> None:
        pairs, path = workload.policies("CEL"), self.api.path(churn.CANARY_OBJECT, named=False)

        def answer() -> str:
            return self.api.call("POST", path, churn.CANARY_OBJECT, check=False, params={"dryRun": "All"}).text

        with self.ours("native", pairs, "CEL") as subject:
            self.api.apply(churn.canary("CEL", "native", native=True)[0])
            wait_for("the handover", lambda: "ValidatingAdmissionPolicy" in answer() and not subject.ask(self.canary))
            with churn.churning(self.api, pairs, []):
                delay = churn.slowest_change(self.api, "CEL", answer, native=True)
        say(f"A change to a generated policy was in force within {delay:.2f} s")

    def always_in_opa(self) -> None:
        """Measures the rate when reused verdicts cannot answer any request alone."""
        with self.ours("Rego", [*workload.policies("Rego"), NEVER_REUSED], "Rego") as subject:
            self._flood(subject, Figures())
            rate = self._flood(subject, self._flood(subject, Figures())).rate
        say(f"Rego, with one more policy that sends every request to OPA: {rate:.0f} requests per CPU-second")

    def memory(self) -> None:
        """Measures the webhook's memory. One policy is Rego, so that each request goes through both engines."""
        pairs = [*workload.policies("CEL"), NEVER_REUSED]
        with self.ours("memory", pairs, "CEL") as subject:
            sizes = []
            for _ in range(10):
                load.flood(subject.port, subject.trust, self.unique, 3600, MEMORY_REQUESTS // 10)
                sizes.append(f"{measure.resident(subject.pid) / (1 << 20):.1f}")
        say(f"MiB in all its processes, after each tenth of {MEMORY_REQUESTS} requests: {' '.join(sizes)}")


def main() -> None:
    peer = os.environ.get("GATEKEEPER")
    with tempfile.TemporaryDirectory() as folder, staged(Path(folder), {"generatePolicies": False}) as stage:
        if peer:
            gatekeeper.prepare(stage.api.kubeconfig)
        bench = Bench(stage)
        with bench.other("empty handler", [sys.executable, "-m", load.__name__, "{port}", "{folder}"]) as subject:
            bench.run(subject)
        for language in workload.ENGINES:
            bench.compare(language, peer)
        bench.native_delay()
        bench.always_in_opa()
        bench.memory()
    print(table(bench.rows))
    if peer:
        print(f"\n{table(bench.ratios)}")
