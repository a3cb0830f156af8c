"""The controller and the store in threads, and a stand-in for the kubelet and the Job controller."""

import asyncio
import base64
import importlib
import json
import os
import threading
from contextlib import contextmanager, suppress
from urllib.parse import urlsplit

import httpx2 as httpx

from scripts.paths import ROOT
from scripts.process import wait_for
from tests.support.kube import started
from tests.support.objects import pod_of, scan
from watchclock.core import programs
from watchclock.jobsdk import api

NMAP_XML = (ROOT / "tests" / "data" / "nmap.xml").read_bytes()
NO_HOOKS = {"hookSelector": {"matchLabels": {"no": "hook"}}}


def containers(**exits):
    """A pod's status. A container is given by how it ended, or by None while it runs."""
    common = {"image": "x", "imageID": "", "ready": False, "restartCount": 0}
    states = {name: {"terminated": end} if end else {"running": {}} for name, end in exits.items()}
    return {"containerStatuses": [{"name": name, "state": state, **common} for name, state in states.items()]}


def up_to_the_cascades_own_job(team, jobs, name="example", **spec):
    """The hook's pod differs from the parser's, so the hook gets a Job."""
    team.patch("ScanCompletionHook", "cascading-scans", {"spec": {"resources": {"limits": {"memory": "1Gi"}}}})
    up_to_hooks(team, jobs, name, **{"cascades": {}} | spec)


def up_to_hooks(team, jobs, name="example", raw=NMAP_XML, **spec):
    team.create(scan(name, **spec))
    jobs.deliver(f"scan-{name}", raw)
    jobs.run(f"parse-{name}")
    jobs.succeed(f"parse-{name}")


class Background:
    """Runs a coroutine function until `stop`, which cancels it wherever it is."""

    def __init__(self, work):
        self._work = work

    def start(self):
        self._loop = asyncio.new_event_loop()
        self._task = self._loop.create_task(self._work())
        self._thread = threading.Thread(target=self._run)
        self._thread.start()
        return self

    def _run(self):
        with suppress(asyncio.CancelledError):
            self._loop.run_until_complete(self._task)
        self._loop.run_until_complete(self._loop.shutdown_asyncgens())
        self._loop.close()

    def stop(self):
        self._loop.call_soon_threadsafe(self._task.cancel)
        self._thread.join()

    @contextmanager
    def stopped(self):
        self.stop()
        try:
            yield
        finally:
            self.start()


class Jobs:
    def __init__(self, kube, folder, monkeypatch):
        self._kube, self._folder, self._monkeypatch = kube, folder, monkeypatch

    def names(self):
        return sorted(job["metadata"]["name"] for job in self._kube.list("Job"))

    def wait(self, stem):
        def find():
            return next((job for job in self._kube.list("Job") if job["metadata"]["name"][:-6] == stem), None)

        return wait_for(f"the Job {stem}", find, interval=0.05)

    def urls(self, stem):
        return [each for each in started(self._kube, self.wait(stem))[1] if each.startswith("http")]

    def set_status(self, stem, **status):
        self._kube.patch("Job", self.wait(stem)["metadata"]["name"], {"status": status})

    def succeed(self, stem):
        self.set_status(stem, succeeded=1)

    def fail(self, stem, reason):
        self.set_status(
            stem, conditions=[{"type": "FailureTarget", "status": "True", "reason": reason, "message": "m"}]
        )

    def deliver(self, stem, content):
        """Store a Job's one file, and end the Job."""
        httpx.put(self.urls(stem)[-1], content=content, trust_env=False, timeout=60).raise_for_status()
        self.succeed(stem)

    def add_pod(self, stem, status, **spec):
        job = self.wait(stem)
        template, meta = job["spec"]["template"], job["metadata"]
        owner = {"apiVersion": "batch/v1", "kind": "Job", "name": meta["name"], "uid": meta["uid"]}
        metadata = template["metadata"] | {"generateName": f"{stem}-", "ownerReferences": [owner]}
        created = self._kube.create(
            {"apiVersion": "v1", "kind": "Pod", "metadata": metadata, "spec": template["spec"] | spec}
        )
        self._kube.patch("Pod", created["metadata"]["name"], {"status": status})
        return created["metadata"]["name"]

    def run(self, stem, **more_env):
        """Run the Job's own program here, with its arguments, its environment and its account's token."""
        arguments = self.prepare(stem, **more_env)
        importlib.import_module(programs.PROGRAMS[os.environ[programs.PROGRAM_VARIABLE]]).main(arguments)

    def prepare(self, stem, **more_env):
        """Give this process the Job's environment and token. Returns the Job's arguments."""
        job = self.wait(stem)
        spec, (env, arguments) = pod_of(job), started(self._kube, job)
        access = json.loads(self._kube.kubeconfig_for(spec["serviceAccountName"], self._folder).read_text())
        cluster = access["clusters"][0]["cluster"]
        (self._folder / "token").write_text(access["users"][0]["user"]["token"])
        (self._folder / "ca.crt").write_bytes(base64.b64decode(cluster["certificate-authority-data"]))
        server = urlsplit(cluster["server"])
        env |= {"KUBERNETES_SERVICE_HOST": server.hostname, "KUBERNETES_SERVICE_PORT": str(server.port), **more_env}
        self._monkeypatch.setattr(api, "ACCOUNT", self._folder)
        for name, value in env.items():
            self._monkeypatch.setenv(name, value)
        return [each.replace("/home/securecodebox", str(self._folder)) for each in arguments]
