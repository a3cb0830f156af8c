"""Kills Watchclock's processes, restarts the API server, and deletes Jobs and discovery's Scans."""

import os
import random
import signal
import time
from collections import Counter, defaultdict
from contextlib import suppress
from pathlib import Path

LIFETIMES = {"scans": (1, 8), "discovery": (2, 12), "store": (8, 24)}
"""The seconds for which each workload's process may work before it is killed."""
UNSETTLED = "watchclock.dev/scan-uid,!watchclock.dev/settled"


class Saboteur:
    def __init__(self, cluster, ours, team):
        self._cluster, self._ours, self._team, self._random = cluster, ours, team, random.Random(7)
        self.uids, self.steps = defaultdict(set), defaultdict(set)
        self.faults, self.deleted = Counter(), Counter()
        self._killed, self._due = set(), {}

    def observe(self):
        """Returns the test's own Scans by name with their Jobs, and discovery's Scans."""
        jobs, listed = self._team.list("Job", label_selector=UNSETTLED), self._team.list("Scan")
        discovered = [each for each in listed if "watchclock.dev/discovered" in each["metadata"].get("labels", {})]
        scans = {each["metadata"]["name"]: each for each in listed if each not in discovered}
        jobs = [job for job in jobs if step_of(job)[0] in scans]
        for each in [*jobs, *scans.values()]:
            self.uids[each["metadata"]["name"]].add(each["metadata"]["uid"])
        for job in jobs:
            self.steps[step_of(job)].add(job["metadata"]["name"])
        return scans, jobs, discovered

    def delete_jobs(self, scans, jobs, most):
        """Only Jobs that a status lists: one that goes sooner cannot be told from one that was never made."""
        choices = defaultdict(list)
        for job in jobs:
            name, step = step_of(job)
            status = scans[name].get("status", {})
            listed = job["metadata"]["name"] in [each["job"] for each in status.get("placement", [])]
            if not listed or "finishedAt" in status or self.deleted[name, step] == 2:
                continue
            if name.startswith("hang"):
                self._delete(job)
            elif step != "scanner" or status["state"] != "Scanning":
                choices[step].append(job)
        for step, candidates in choices.items():
            if self.faults[f"{step} Jobs deleted"] < most:
                for job in self._random.sample(candidates, min(len(candidates), 2)):
                    self._delete(job)

    def _delete(self, job):
        self.deleted[step_of(job)] += 1
        self._team.delete("Job", job["metadata"]["name"])
        self.faults[f"{step_of(job)[1]} Jobs deleted"] += 1

    def delete_one(self, discovered):
        if discovered and self._random.random() < 0.2:
            self._team.delete("Scan", self._random.choice(discovered)["metadata"]["name"])
            self.faults["discovered Scans deleted"] += 1

    def restart_api_server(self):
        self._cluster.restart_api_server()
        self.faults["API server restarts"] += 1

    def kill(self):
        """With SIGKILL, after some seconds of work. A pod is replaced at its second death, as restarts slow down."""
        for pod in self._ours.list("Pod", label_selector=f"watchclock.dev/workload in ({','.join(LIFETIMES)})"):
            workload = pod["metadata"]["labels"]["watchclock.dev/workload"]
            container = next(iter(pod["status"].get("containerStatuses", [])), {})
            identity = container.get("containerID", "").partition("://")[2]
            if not container.get("ready") or identity in self._killed or not self._works(workload, pod):
                continue
            due = self._due.setdefault(identity, time.monotonic() + self._random.uniform(*LIFETIMES[workload]))
            if time.monotonic() > due and (processes := list(processes_of(identity))):
                self._killed.add(identity)
                for pid in processes:
                    os.kill(pid, signal.SIGKILL)
                self.faults[f"{workload} killed"] += 1
                if container["restartCount"]:
                    self._ours.delete("Pod", pod["metadata"]["name"])

    def _works(self, workload, pod):
        """A controller works only while it holds its Lease."""
        if workload == "store":
            return True
        lease = self._ours.get("Lease", f"watchclock-{workload}")
        return lease and lease["spec"].get("holderIdentity") == pod["metadata"]["name"]


def processes_of(container_id):
    """The nodes share this machine's kernel."""
    for path in Path("/proc").glob("[0-9]*/cgroup"):
        with suppress(OSError):
            if container_id in path.read_text():
                yield int(path.parent.name)


def step_of(job):
    return job["metadata"]["annotations"]["watchclock.dev/scan"], job["metadata"]["labels"]["securecodebox.io/job-type"]
