"""One installation's life: the previous release, an upgrade, a rollback, an uninstall, a new install and a restore.

Each test goes on from the one before, and each change comes while a scan runs.
"""

import asyncio
import json
import subprocess
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime
from urllib.parse import parse_qsl, urlsplit

import pytest

from scripts import charts, deploy
from scripts.cluster.clients import environment, helm
from scripts.paths import tool
from scripts.process import wait_for
from tests.e2e import previous
from tests.e2e.scanning import RESULT, SAMPLE
from tests.fakes.admission_stage import Api
from tests.support.admission import Policies, forbid, forbidding, saying
from tests.support.cli import watchclock
from tests.support.objects import EXECUTION, pod_of, scan
from watchclock import __version__
from watchclock.kube import config
from watchclock.kube.client import Client
from watchclock.kube.objects import ApiError
from watchclock.record import remote
from watchclock.record.entries import AuditRun, ScanEnded
from watchclock.storage import proxy

LOOPBACK = ["-Pn", "-p80", "127.0.0.1"]
GO = "/home/securecodebox/go"
CURRENT = {chart: charts.archive(chart) for chart in charts.CHARTS}


class Installation:
    def __init__(self, admin, boundary, old):
        self.admin, self.ours, self.old = admin, admin.within(deploy.NAMESPACE), old
        self.team, self.results = admin.new_namespace(), {}
        audit = {"interval": "500h", "runOnStart": False}  # it counts from the install, so losing it would shift it
        self.values = {"global": {"boundary": boundary, "clusterName": "e2e"}, "controller": {"audit": audit}}
        script = f'until [ -e {GO} ]; do sleep 0.2; done; printf %s "$XML" >{RESULT}'
        held = {
            "command": ["sh", "-ec", script, "sh"],
            "extractResults": {"type": "nmap-xml", "location": RESULT},
            "scanner": {
                "image": {"repository": "localhost/watchclock/scanner-nmap", "tag": old.version},
                "env": [{"name": "XML", "value": SAMPLE}],
            },
        }
        self.team_values = {"scanners": {"types": {"held": held}}, "hooks": {}}

    def helm(self, kube, *arguments, values=None):
        given = [] if values is None else ["--values=-"]
        return helm(kube.kubeconfig, *arguments, "-n", kube.namespace, *given, stdin=json.dumps(values))

    def install(self, archives):
        self.helm(self.ours, "upgrade", "--install", "watchclock-crds", archives["crds"], "--wait")
        self.configure(archives)

    def install_for_team(self, archives):
        for chart, values in self.team_values.items():
            self.helm(self.team, "upgrade", "--install", chart, archives[chart], values=values)

    def configure(self, archives=CURRENT):
        self.helm(self.ours, "upgrade", "--install", "watchclock", archives["watchclock"], "--wait", values=self.values)

    def backup(self, *arguments, stdin=b""):
        command = [tool("kubectl"), "exec", "-i", "-n", deploy.NAMESPACE, "deploy/watchclock-store", "--"]
        env = environment(self.admin.kubeconfig)
        result = subprocess.run([*command, "watchclock-backup", *arguments], input=stdin, env=env, capture_output=True)
        assert result.returncode == 0, result.stderr
        return result.stdout

    def record(self, anchor=""):
        async def fetch():
            async with Client(config.load(self.admin.kubeconfig)) as client:
                return await remote.fetch(client, deploy.NAMESPACE, anchor=anchor)

        record = asyncio.run(fetch())
        assert record.problems == []
        return record

    def await_version(self, version):
        def running():
            pods = self.ours.list("Pod", label_selector="watchclock.dev/workload")
            return {pod["spec"]["containers"][0]["image"].rpartition(":")[2] for pod in pods} == {version}

        wait_for(f"only pods of {version}", running, interval=1)

    def start(self, name):
        """A scan that runs until it is released. Returns its pod."""
        self.team.create(scan(name, scanType="held"))
        selectors = {"label_selector": f"watchclock.dev/scan={name}", "field_selector": "status.phase=Running"}
        return wait_for(f"the scanner of {name}", lambda: self.team.list("Pod", **selectors))[0]["metadata"]["name"]

    def finish(self, name, pod):
        """It is the pod from before the change that delivers, and the target is not scanned again."""
        self.team.kubectl("exec", pod, "-c", "held", "--", "sh", "-c", f"(sleep 1; touch {GO}) >/dev/null 2>&1 &")
        assert self.keep(name)["findings"]["count"] == 15
        pods = self.team.list("Pod", label_selector=f"watchclock.dev/scan={name}")
        assert [each["metadata"]["name"] for each in pods if each["spec"]["containers"][0]["name"] == "held"] == [pod]

    def keep(self, name):
        status = self.team.await_state(name, "Done")
        self.results[name] = self.read(name)
        return status

    def fetch(self, url):
        async def get():
            async with Client(config.load(self.admin.kubeconfig)) as client:
                chunks = proxy.chunks(client, deploy.NAMESPACE, link.path, dict(parse_qsl(link.query)))
                return b"".join([chunk async for chunk in chunks]).decode()

        link = urlsplit(url)
        return asyncio.run(get())

    def schemes(self, name):
        """Returns the scheme of the URLs that each of a Scan's Jobs was given."""
        jobs = self.team.list("Job", label_selector=f"watchclock.dev/scan={name}")
        last = {job["metadata"]["labels"]["securecodebox.io/job-type"]: pod_of(job)["containers"][-1] for job in jobs}
        return {step: urlsplit(container["args"][-1]).scheme for step, container in last.items()}

    def read(self, name):
        status = self.team.status(name)
        raw = self.fetch(status["rawResultDownloadLink"])
        printed = watchclock("findings", name, "-n", self.team.namespace, "-o=json", kubeconfig=self.team.kubeconfig)
        assert printed.returncode == 0, printed.stderr
        findings = json.loads(printed.stdout)
        assert ("<nmaprun" in raw, len(findings)) == (True, status["findings"]["count"])
        return status["state"], status["finishedAt"], raw, findings

    def assert_results_open(self):
        with ThreadPoolExecutor() as pool:
            assert list(pool.map(self.read, self.results)) == list(self.results.values())

    def audit(self):
        """Runs one, and returns the next time and all runs."""
        result = watchclock("audit", "trigger", "--wait", "--timeout=2m", "-o=json", kubeconfig=self.ours.kubeconfig)
        assert json.loads(result.stdout)["outcome"] == "Complete", result.stderr
        status = json.loads(self.ours.kubectl("get", "auditschedule/default", "-o=json"))["status"]
        return status["nextAuditAt"], [(run["startedAt"], run["finishedAt"]) for run in status["runs"]]

    def assert_schedule_goes_on(self):
        """The audit's new pod has the same next time and the same history, and adds to it."""
        (next_before, runs_before), self.audits = self.audits, self.audit()
        assert (self.audits[0], self.audits[1][1:]) == (next_before, runs_before)


@pytest.fixture(scope="module")
def site(cluster, admin, all_nodes):
    with ThreadPoolExecutor() as pool:
        building = pool.submit(previous.build)
        for release in ("watchclock", "watchclock-crds"):  # of earlier files
            helm(admin.kubeconfig, "uninstall", release, "-n", deploy.NAMESPACE, "--ignore-not-found")
        admin.kubectl("delete", "namespace", deploy.NAMESPACE, "--ignore-not-found")
        admin.kubectl("delete", "crd", "--all")
        old = building.result()
    assert old.version != __version__, f"raise the version, or put an older commit in {previous.PIN}"
    cluster.load(old.images)
    deploy.restricted_namespace(admin.kubeconfig, deploy.NAMESPACE)
    site = Installation(admin, all_nodes.boundary, old)
    site.install(old.charts)
    site.install_for_team(old.charts)
    site.team.create(scan("before", parameters=LOOPBACK))
    site.running = site.start("across-upgrade")
    site.keep("before")
    site.audits = site.audit()
    site.anchor = wait_for("the old record's Scan", lambda: (old := site.record()).of(ScanEnded) and old.anchor)
    yield site
    admin.kubectl("delete", "namespace", site.team.namespace, "--ignore-not-found", "--wait=false")


def test_scans_results_and_the_schedule_survive_an_upgrade(site):
    site.install(CURRENT)
    site.await_version(__version__)
    site.assert_results_open()
    site.finish("across-upgrade", site.running)  # with the team's old parser, which cannot verify the store
    assert set(site.schemes("across-upgrade").values()) == {"http"}
    site.install_for_team(CURRENT)
    site.team.create(scan("after", parameters=LOOPBACK))
    site.assert_schedule_goes_on()
    site.keep("after")
    assert site.schemes("after") == {"scanner": "https", "parser": "https"}

    # A program may print its URLs, and everyone may use the proxy.
    [parsing] = [job for job in site.team.list("Job") if job["metadata"]["name"].startswith("parse-after")]
    with pytest.raises(ApiError, match="does not work through the API server's proxy"):
        site.fetch(f"/scans/{site.team.namespace}/after/uid/raw?job={parsing['metadata']['name']}&signature=any")


def test_the_old_record_verifies_and_the_upgrade_is_no_gap(site):
    def with_every_scan():
        result = watchclock("report", "-o=json", f"--anchor={site.anchor}", kubeconfig=site.admin.kubeconfig)
        [cluster] = json.loads(result.stdout)["clusters"]
        return [each["state"] for each in cluster["scans"]] == ["Done"] * 3 and (result, cluster)

    result, cluster = wait_for("the three Scans in the report", with_every_scan, timeout=60, interval=1)
    assert (result.returncode, result.stderr, site.record(site.anchor).gaps()) == (0, "", [])
    assert (cluster["record"]["signature"], adoptions(site)) == ("verified", ["Upgrade"])
    site.key = watchclock("evidence", "key", kubeconfig=site.admin.kubeconfig).stdout
    [across] = [each for each in cluster["scans"] if each["name"] == "across-upgrade"]
    assert sum(across["findingSet"] in each["sets"] for each in cluster["findings"]) == 15


def test_they_and_what_the_new_release_made_survive_a_rollback(site):
    spec = {"interval": "500h", "scanSpec": scan(parameters=LOOPBACK)["spec"]}
    site.team.create({"apiVersion": EXECUTION, "kind": "ScheduledScan", "metadata": {"name": "weekly"}, "spec": spec})
    running = site.start("across-rollback")
    site.keep(wait_for("the scheduled Scan", lambda: scheduled(site))[0])

    site.helm(site.ours, "rollback", "watchclock", "--wait")
    for chart in site.team_values:
        site.helm(site.team, "rollback", chart)
    site.await_version(site.old.version)
    site.assert_results_open()
    site.finish("across-rollback", running)
    assert site.schemes("across-rollback")["scanner"] == "https"
    site.assert_schedule_goes_on()
    assert site.team.get("ScheduledScan", "weekly")["status"]["lastScheduleTime"]
    assert site.record().gaps() == []


def test_an_uninstall_during_a_scan_blocks_nothing_and_a_new_install_opens_the_results(site):
    admin, ours, leaving = site.admin, site.ours, site.admin.new_namespace()
    site.values["controller"]["admission"] = {
        "enabled": True,
        "failurePolicy": "Fail",
        "replicas": 1,
        "drainSeconds": 0,
    }
    site.helm(leaving, "install", "scanners", CURRENT["scanners"], values=site.team_values["scanners"])
    hasty = {"template": {"spec": {"terminationGracePeriodSeconds": 1}}}
    leaving.patch("ScanType", "held", {"spec": {"jobTemplate": {"spec": hasty}}})
    leaving.create(scan("doomed", scanType="held"))
    site.configure()
    running = site.start("across-uninstall")
    leaving.await_state("doomed", "Scanning")
    policies, match = Policies(Api(admin.kubeconfig)), {"kinds": [{"kinds": ["ConfigMap"]}]}
    policies.add(
        *(each for name in ("rego", "native") for each in (forbidding(name), forbid(name.title(), name, match=match)))
    )
    notes = [saying(word, namespace=site.team.namespace) for word in ("rego", "native")]
    for note in notes:
        policies.until(note, 403)
    crds = admin.kubectl("get", "crd", "-o=name")

    uninstalled_at = datetime.now(UTC)
    for release in ("watchclock", "watchclock-crds"):
        site.helm(ours, "uninstall", release, "--wait")
    wait_for("the workloads to go", lambda: not ours.list("Pod", label_selector="watchclock.dev/workload"))
    for note in notes:
        policies.until(note, 201)
    assert admin.kubectl("get", "crd", "-o=name") == crds
    admin.delete("Namespace", leaving.namespace)
    wait_for("the namespace to go", lambda: admin.get("Namespace", leaving.namespace) is None, interval=1)
    policies.clear()

    del site.values["controller"]["admission"]
    site.install(CURRENT)
    site.assert_results_open()
    site.finish("across-uninstall", running)
    assert len(scheduled(site)) == 1  # no release ran it again ahead of its time
    assert [each for each in site.record().gaps() if each.until > uninstalled_at] == []
    assert adoptions(site) == ["Upgrade", "Reinstall"]  # of what 0.2.0 wrote after the rollback


def test_a_backup_brings_results_and_a_record_that_verifies_to_a_new_volume(site, tmp_path):
    anchor, backup = site.record().anchor, site.backup("create")
    # As a backup tool for Kubernetes objects does, this gives a Scan its old status and a new UID.
    old = site.team.get("Scan", "before")
    site.team.kubectl("delete", "scan", "before")
    site.team.create(scan("before", **old["spec"] | {"suspend": True}))
    site.team.await_reason("before", "Suspended")
    site.team.patch("Scan", "before", {"status": old["status"]})

    claim = {"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Gi"}}}
    site.ours.create({"apiVersion": "v1", "kind": "PersistentVolumeClaim", "metadata": {"name": "new"}, "spec": claim})
    store = site.values["controller"]["store"] = {"persistence": {"existingClaim": "new"}, "restoring": True}
    site.configure()
    site.backup("restore", "--by-name", stdin=backup)
    store["restoring"] = False
    site.configure()
    site.assert_results_open()
    assert site.record(anchor).of(AuditRun)  # from before the rollback
    assert watchclock("evidence", "export", tmp_path / "all.tar", kubeconfig=site.admin.kubeconfig).returncode == 0
    assert watchclock("evidence", "verify", tmp_path / "all.tar", f"--key={site.key}").returncode == 0


def adoptions(site):
    record = site.record()
    assert "Tampered" not in [each.cause for each in record.gaps()]
    return [each.body.cause for each in record.signature.adoptions]


def scheduled(site):
    return [each["metadata"]["name"] for each in site.team.list("Scan") if each["metadata"].get("ownerReferences")]
