"""Cascading scans and discovery, while processes are killed, the API server restarts, and Jobs and Scans are deleted.

With the variable FAULTS, the test adds Scans and Services until it has caused that many faults.
"""

import asyncio
import json
import os
from collections import Counter, defaultdict
from contextlib import suppress

from kubernetes.client.exceptions import ApiException
from urllib3.exceptions import HTTPError

from scripts.process import wait_for
from tests.e2e.saboteur import LIFETIMES, UNSETTLED, Saboteur
from tests.e2e.scanning import RESULT, SAMPLE, add_scanner
from tests.e2e.servers import manifest, server
from tests.support.cli import watchclock
from tests.support.kube import condition
from tests.support.objects import IMAGE, rule, scan, toleration
from watchclock.kube import config
from watchclock.kube.client import Client
from watchclock.record import remote
from watchclock.record.entries import ScanEnded

FAULTS = int(os.environ.get("FAULTS", "0"))
AT_ONCE = 20
OWN_HOST = '<host><status state=\\"up\\"/><address addr=\\"$1\\" addrtype=\\"ipv4\\"/></host>'
SCRIPT = f"""case $1 in fail) exit 3;; hang) exec sleep 3600;; esac
printf %s "$XML" | sed "s|</nmaprun>|{OWN_HOST}&|" >{RESULT}"""
DOOMED = {"fail-a": "ScannerFailed", "fail-b": "ScannerFailed", "hang-a": "JobDeleted", "hang-b": "JobDeleted"}
KINDS_OF_FAULT = {
    *(f"{workload} killed" for workload in LIFETIMES),
    *(f"{step} Jobs deleted" for step in ("scanner", "parser", "read-only-hook")),
    "discovered Scans deleted",
    "API server restarts",
}


class Run:
    """Keeps Scans coming, and the saboteur busy, until there were enough faults of each kind and all Scans ended."""

    def __init__(self, saboteur, team):
        self._saboteur, self._team = saboteur, team
        self.parents, self.services = [], ["shop"]

    def round(self):
        with suppress(ApiException, HTTPError, ProcessLookupError):
            saboteur, faults = self._saboteur, self._saboteur.faults
            scans, jobs, discovered = saboteur.observe()
            running = sum("finishedAt" not in each.get("status", {}) for each in scans.values())
            if faults.total() < FAULTS or set(faults) != KINDS_OF_FAULT:
                self._add(AT_ONCE - running if FAULTS or not self.parents else 2 - running)
                saboteur.delete_one(discovered)
            elif not running:
                return scans
            saboteur.delete_jobs(scans, jobs, most=FAULTS or 8)
            saboteur.kill()
            if len(scans) - running > AT_ONCE // 2 and faults["API server restarts"] * 150 <= faults.total() - 1:
                saboteur.restart_api_server()
        return None

    def _add(self, count):
        """Each Scan finds a host of its own. Every other has the hook's toleration, and so no Job for the hook."""
        for number in range(len(self.parents), len(self.parents) + count):
            name, same_pod = f"root-{number:03}", {"tolerations": [toleration("hook")]} if number % 2 else {}
            self._team.create(scan(name, scanType="mine", parameters=[address(name)], cascades={}, **same_pod))
            self.parents.append(name)
            if number % 10 == 9:
                spec = {"selector": {"app": "shop"}, "ports": [{"port": 80, "targetPort": 8080}]}
                self._team.create(manifest("Service", f"shop-{number}", spec=spec))
                self.services.append(f"shop-{number}")


def address(name):
    return f"2001:db8:1::1{name[-3:]}"


def test_every_scan_ends_in_the_right_state_and_nothing_is_made_twice_or_lost(cluster, admin, install, team):
    ours = install({"controller": {"scans": {"maxRunning": AT_ONCE + 4}}})
    add_scanner(team, SCRIPT, env=[{"name": "XML", "value": SAMPLE}])
    team.patch("ScanCompletionHook", "cascading-scans", {"spec": {"tolerations": [toleration("hook")]}})
    team.create(rule(match={"name": "Host: files.example"}, scanType="mine", parameters=["2001:db8:2::1"]))
    team.create(*server("shop", IMAGE, ["python3", "-m", "http.server", "8080"], {80: 8080}, {"emptyDir": {}}))
    admin.kubectl("annotate", "namespace", team.namespace, "auto-discovery.securecodebox.io/enabled=true")
    team.create(*(scan(name, scanType="mine", parameters=[name[:4]], cascades={}) for name in DOOMED))

    saboteur = Saboteur(cluster, ours, team)
    run = Run(saboteur, team)
    scans = wait_for("all Scans", run.round, timeout=900 + 4 * FAULTS, interval=1)
    print(f"{len(scans)} Scans, {len(run.services)} Services, {saboteur.faults.total()} faults: {saboteur.faults}")

    reasons = {name: condition(each["status"], "Ready")["reason"] for name, each in scans.items()}
    assert {name: reason for name, reason in reasons.items() if reason != "Done"} == DOOMED
    owners = Counter(owner["name"] for each in scans.values() for owner in each["metadata"].get("ownerReferences", []))
    assert owners == dict.fromkeys(run.parents, 1)
    assert [name for name, uids in saboteur.uids.items() if len(uids) > 1] == []
    for (name, step), made in saboteur.steps.items():
        assert len(made) <= 1 + (step != "scanner") * saboteur.deleted[name, step], (name, step, made)

    for workload in LIFETIMES:
        ours.kubectl("rollout", "status", f"deployment/watchclock-{workload}", "--timeout=3m")
    wait_for("the record to have every Scan", lambda: not team.list("Job", label_selector=UNSETTLED), timeout=300)
    recorded = wait_for(
        "those with no Job too", lambda: (found := ended_in_record(ours, team)).keys() >= scans.keys() and found
    )
    assert {name: recorded[name] for name in scans} == {name: [each["status"]["state"]] for name, each in scans.items()}
    for name in run.parents[:AT_ONCE]:
        assert len(read(team, "findings", name, "--cascade")) == 32
    assert_nothing_is_missing_from_coverage_or_the_index(team, run)


def assert_nothing_is_missing_from_coverage_or_the_index(team, run):
    def scanned():
        rows = read(team, "coverage")
        return {each["name"] for each in rows if (each["kind"], each["state"]) == ("Service", "Scanned")}

    def indexed():
        listed = read(team, "findings")
        return expected <= {each["location"] for each in listed} and listed

    expected = {*map(address, run.parents), *(f"tcp://{each}.{team.namespace}.svc:80" for each in run.services)}
    wait_for("every Service to be scanned", lambda: scanned() == set(run.services), timeout=600, interval=2)
    listed = wait_for("every Scan's own finding", indexed, timeout=120, interval=2)
    [reported] = json.loads(watchclock("report", "-o=json", kubeconfig=team.kubeconfig).stdout)["clusters"]
    recomputed = [each for each in reported["findings"] if each["namespace"] == team.namespace]
    assert sorted(map(history, listed)) == sorted(map(history, recomputed))


def history(finding):
    return finding["fingerprint"], finding["firstSeen"]


def read(team, *arguments):
    result = watchclock(*arguments, "-o=json", "-n", team.namespace, kubeconfig=team.kubeconfig)
    print(result.stderr, end="")
    return json.loads(result.stdout or "[]")


def ended_in_record(ours, team):
    async def fetch():
        async with Client(config.load(ours.kubeconfig)) as client:
            return await remote.fetch(client, ours.namespace)

    record, outcomes = asyncio.run(fetch()), defaultdict(list)
    assert record.problems == []
    for entry in record.of(ScanEnded):
        if entry.body.scan.namespace == team.namespace:
            outcomes[entry.body.scan.name].append(entry.body.outcome)
    return outcomes
