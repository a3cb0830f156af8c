"""The built-in hooks as the chart installs them, each with its Job's arguments, environment and account."""

import json
import subprocess
import sys

import httpx2 as httpx
import pytest
from standardwebhooks import Webhook, WebhookVerificationError

from scripts.paths import ROOT
from scripts.process import wait_for
from tests.api.test_scan_evidence import succeeded
from tests.support.defectdojo import DefectDojo
from tests.support.indexed_store import indexed_store
from tests.support.kube import condition
from tests.support.objects import rule, scan
from tests.support.receiver import Receiver
from tests.support.record_store import RecordStore
from tests.support.render import one, render
from watchclock.core.errors import PermanentError
from watchclock.hooks import delivery
from watchclock.scans.jobs.factory import SETTLED_LABEL

pytestmark = pytest.mark.slow
NMAP_XML = (ROOT / "tests" / "data" / "nmap.xml").read_bytes()
KEY = "whsec_MDEyMzQ1Njc4OWFiY2RlZjAxMjM0NTY3"
SECRET = {"name": "receivers", "key": "any"}
SCOPE = "scope.cascading.securecodebox.io/subnet"
RULES = [
    {"name": "no-hosts", "matches": {"anyOf": [{"category": "Host"}]}, "suppress": True},
    {"matches": {"anyOf": [{"category": "Open Port"}]}, "override": {"severity": "low", "category": "Port"}},
]
TYPES = {
    "siem": {
        "program": "webhook",
        "onFailure": True,
        "webhook": {"urlSecret": SECRET, "signingSecret": SECRET, "headerSecrets": {"Authorization": SECRET}},
    },
    "chat": {"program": "notification", "onFailure": True, "notification": {"urlSecret": SECRET}},
    "quiet": {"program": "notification", "notification": {"urlSecret": SECRET}},
    "news": {"program": "notification", "notification": {"urlSecret": SECRET, "only": ["new", "fixed"]}},
    "delta": {"program": "webhook", "webhook": {"urlSecret": SECRET, "only": ["new", "fixed"]}},
    "dojo": {"program": "defectdojo", "defectdojo": {"url": "https://dojo.example"}},
    "triage": {"program": "rewrite-findings", "rewrite": {"rules": RULES}},
}


@pytest.fixture
def receiver(monkeypatch):
    monkeypatch.setattr(delivery, "FIRST_PAUSE", 0.01)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with Receiver() as receiver:
        receiver.secrets = {
            "WATCHCLOCK_URL": f"{receiver.url}/in",
            "WATCHCLOCK_SIGNING_KEY": KEY,
            "WATCHCLOCK_HEADER_0": "Bearer token\n",
        }
        yield receiver


@pytest.fixture
def indexed(admin, installed, reconfigure, tmp_path_factory):
    """Points the controller at a store that has the index of findings."""
    folder, usual = tmp_path_factory.mktemp("indexed"), installed.settings.store_url
    record = RecordStore(admin, folder)
    with indexed_store(admin, folder, installed.settings.key_secret) as record.port:
        with pytest.MonkeyPatch.context() as patch:
            for name, value in record.environment("scans").items():
                patch.setenv(name, value)
            reconfigure(store_url=record.url)
            yield
        reconfigure(store_url=usual)


def install(team, *names):
    objects = render("hooks", {"global": {"clusterName": "eu-1"}, "types": TYPES})
    for name in names:
        hook = one(objects, "ScanCompletionHook", name)
        hook["metadata"]["namespace"] = team.namespace
        team.create(hook)


def parsed(team, jobs, findings=None, **spec):
    """Takes a Scan up to its hooks, with the findings of nmap's sample or these."""
    team.create(scan(**spec))
    jobs.deliver("scan-example", NMAP_XML)
    if findings is None:
        jobs.run("parse-example")
        jobs.succeed("parse-example")
    else:
        jobs.deliver("parse-example", json.dumps(findings))


def run(jobs, *hooks, **env):
    for hook in hooks:
        jobs.run(f"{hook}-example", **env)
        jobs.succeed(f"{hook}-example")


def children(team):
    return sorted(each["spec"]["parameters"] for each in team.list("Scan") if each["metadata"]["name"] != "example")


def test_later_hooks_get_rewritten_findings_and_the_status_counts_them(team, jobs, receiver):
    install(team, "siem", "chat", "triage")
    parsed(team, jobs, env=[{"name": "PASSWORD", "value": "of-the-scanner"}])
    before = team.await_state("example", "HookProcessing")["findings"]
    jobs.run("triage-example")  # an attempt whose pod was lost
    run(jobs, "triage")
    receiver.answers = [(503, {}, "")]
    run(jobs, "siem", "chat", **receiver.secrets)

    status = team.await_state("example", "Done")
    counts, hosts, ports = status["findings"], before["categories"].pop("Host"), before["categories"].pop("Open Port")
    assert (counts["count"], counts["suppressed"]) == (before["count"] - hosts, {"triage": hosts})
    assert counts["categories"] == before["categories"] | {"Port": ports}
    assert counts["severities"]["low"] == before["severities"]["low"] + ports
    assert httpx.get(status["rawResultDownloadLink"], trust_env=False).content == NMAP_XML

    refused, taken, chat = receiver.posts
    message = Webhook(KEY).verify(taken.body, dict(taken.headers))
    with pytest.raises(WebhookVerificationError):
        Webhook(KEY).verify(taken.body.replace(b"LOW", b"HIGH"), dict(taken.headers))
    assert (refused.headers["webhook-id"], refused.body) == (taken.headers["webhook-id"], taken.body)
    assert (message["type"], message["cluster"]) == ("scan.completed", "eu-1")
    assert message["findings"] == httpx.get(status["findingDownloadLink"], trust_env=False).json()
    assert (message["scan"]["status"]["findings"], taken.headers["Authorization"]) == (counts, "Bearer token")
    assert [each for each in ("of-the-scanner", "Link") if each in json.dumps(message["scan"])] == []
    assert f"/example (nmap) in eu-1 has {counts['count']} findings" in json.loads(chat.body)["text"]


def test_a_failed_scan_is_told_by_the_hooks_that_opt_in_and_by_no_other(team, jobs, receiver):
    install(team, "siem", "chat", "quiet")
    team.create(scan())
    jobs.fail("scan-example", "DeadlineExceeded")
    cause = team.await_state("example", "Errored")["errorDescription"]
    run(jobs, "siem", "chat", **receiver.secrets)

    message, chat = (json.loads(each.body) for each in receiver.posts)
    assert (message["type"], message["findings"]) == ("scan.failed", None)
    assert message["scan"]["status"]["errorDescription"] == cause
    assert chat["text"] == f"Scan {team.namespace}/example (nmap) in eu-1 failed: ScannerFailed"
    assert "DeadlineExceeded" in chat["blocks"][1]["text"]["text"]
    assert [name.split("-")[0] for name in jobs.names()] == ["chat", "scan", "siem"]


def test_a_findings_file_that_is_cut_short_is_neither_sent_nor_replaced(team, jobs, receiver):
    install(team, "triage", "siem")
    parsed(team, jobs, [])
    _, get, _, put = jobs.urls("triage-example")
    cut = b'[{"category": "Host"}, {"name": "half'
    httpx.put(put, content=cut, trust_env=False).raise_for_status()
    with pytest.raises(PermanentError, match="cut short"):
        jobs.run("triage-example")
    assert httpx.get(get, trust_env=False).content == cut
    jobs.succeed("triage-example")
    with pytest.raises(PermanentError, match="cut short"):
        jobs.run("siem-example", **receiver.secrets)
    assert receiver.posts == []


def test_a_thousand_open_ports_start_no_more_than_the_cap_also_after_a_retry(team, jobs):
    team.create(rule("ports", {"category": "Open Port"}, suspend=True))
    ports = [{"id": str(n), "category": "Open Port", "location": f"shop.example:{n}"} for n in range(1000, 2000)]
    parsed(team, jobs, ports, cascades={})
    for _attempt in range(2):
        jobs.run("cascading-scans-example", WATCHCLOCK_HOOK_SETTINGS='{"maxChildren": 3}')
    jobs.succeed("cascading-scans-example")
    said = condition(team.await_state("example", "Done"), "Cascaded")
    assert children(team) == [[f"shop.example:{n}"] for n in range(1000, 1003)]
    assert said["status"] == "False"
    assert "rule ports: left out 997, from shop.example:1003 on, as cascades.maxChildren is 3" in said["message"]


def test_a_rule_without_parameters_is_rejected_and_the_valid_one_runs_within_the_scope(team, jobs):
    broken = rule("broken")
    del broken["spec"]["scanSpec"]["parameters"]
    with pytest.raises(Exception, match=r"spec\.scanSpec\.parameters: Required value"):
        team.create(broken)
    team.create(rule("hosts", parameters=["{{attributes.ip_addresses.0}}"], suspend=True))
    aliases = {"ips": "{{#asList}}attributes.ip_addresses{{/asList}}"}
    team.patch("ParseDefinition", "nmap-xml", {"spec": {"scopeLimiterAliases": aliases}})
    limiter = {"allOf": [{"key": SCOPE, "operator": "InCIDR", "values": ["{{$.ips}}"]}]}
    parsed(team, jobs, metadata={"annotations": {SCOPE: "2001:db8::/32"}}, cascades={"scopeLimiter": limiter})
    assert team.await_state("example", "Done")["cascade"] == {
        "created": 1,
        "refused": 0,
        "refusals": [],
        "outOfScope": 1,
    }
    assert children(team) == [["2001:db8::12"]]


MEASURED = """
import pathlib, re, sys
from watchclock import entrypoint
from watchclock.jobsdk import api
api.ACCOUNT = pathlib.Path(sys.argv.pop(1))
assert entrypoint.main() == 0
print(re.search(r"VmHWM:\\s*(\\d+)", pathlib.Path("/proc/self/status").read_text())[1])
"""


def test_each_hook_takes_100000_findings_in_the_memory_that_it_needs_for_one(team, jobs, receiver, tmp_path):
    install(team, "siem", "chat", "triage")
    team.create(rule("ports", {"category": "Open Port"}, suspend=True))
    parsed(team, jobs, [], cascades={})

    def peak_mib(count):
        finding = {"category": "Open Port", "severity": "HIGH", "location": "shop.example", "description": "x" * 300}
        receiver.answers = [(200, {}, json.dumps([finding] * count))]
        command = [sys.executable, "-c", MEASURED, tmp_path, *[receiver.url] * 4]
        return int(subprocess.run(command, check=True, capture_output=True).stdout.split()[-1]) / 1024

    for hook in ("triage", "siem", "chat", "cascading-scans"):
        cap = {"WATCHCLOCK_HOOK_SETTINGS": '{"maxChildren": 2}'} if hook == "cascading-scans" else {}
        jobs.run(f"{hook}-example", **receiver.secrets, **cap)  # leaves the Job's environment and token behind
        assert peak_mib(1) + 10 > peak_mib(100_000)  # the file has 37 MiB
        jobs.succeed(f"{hook}-example")
    rewritten, sent, told = [
        each.body for each in receiver.posts if b"100,000" in each.body or len(each.body) > 1 << 20
    ]
    assert len(json.loads(rewritten)) == len(json.loads(sent)["findings"]) == 100_000
    assert "has 100,000 findings" in json.loads(told)["text"]
    assert team.status("example")["cascade"]["refused"] == 99_998


def test_later_scans_send_only_what_changed_and_close_it_in_defectdojo(indexed, team, jobs, receiver):
    def port(number, category="Open Port"):
        return {
            "name": f"Port {number}",
            "category": category,
            "location": f"tcp://a.example:{number}",
            "severity": "LOW",
        }

    def scanned(name, *found):
        """Returns what the webhook sent, the headline in the chat, and what DefectDojo has open."""
        receiver.posts.clear()
        team.create(scan(name))
        jobs.add_pod(f"scan-{name}", succeeded("nmap"), nodeName="any")  # a Scan whose pods were not seen is not whole
        jobs.deliver(f"scan-{name}", NMAP_XML)
        jobs.add_pod(f"parse-{name}", succeeded("parser"), nodeName="any")
        jobs.deliver(f"parse-{name}", json.dumps(found))
        to_dojo = {"WATCHCLOCK_URL": dojo.url, "WATCHCLOCK_API_KEY": dojo.key}
        for hook, env in (("delta", receiver.secrets), ("news", receiver.secrets), ("dojo", to_dojo)):
            jobs.run(f"{hook}-{name}", **env)
            jobs.succeed(f"{hook}-{name}")
        team.await_state(name, "Done")
        wait_for("the Scan in the record", lambda: SETTLED_LABEL in jobs.wait(f"scan-{name}")["metadata"]["labels"])
        bodies = [json.loads(each.body) for each in receiver.posts]
        sent = [f"{each['state']} {each['name']}" for body in bodies[:1] for each in body["findings"] + body["fixed"]]
        headlines = [body["text"].partition(" has ")[2] for body in bodies[1:]]
        assert len(bodies) == (2 if sent else 0)
        return sent, headlines, [each["file_path"].split("/")[1] for each in dojo.select("findings", active=True)]

    install(team, "delta", "news", "dojo")
    team.delete("ScanCompletionHook", "cascading-scans")
    with DefectDojo() as dojo:
        assert scanned("one", port(22), port(23)) == (["new Port 22", "new Port 23"], ["2 new findings"], ["22", "23"])
        assert scanned("two", port(23), port(22)) == ([], [], ["22", "23"])
        assert scanned("part", port(9, "Not Checked")) == (["new Port 9"], ["1 new finding"], ["22", "23", "9"])
        sent, headlines, left = scanned("fix", port(22))
        assert (sorted(sent), headlines, left) == (["fixed Port 23", "fixed Port 9"], ["2 fixed findings"], ["22"])
        assert scanned("back", port(22), port(23)) == (["reopened Port 23"], ["1 reopened finding"], ["22", "23"])


def test_defectdojo_gets_nothing_of_a_failed_scan_even_if_its_hook_is_made_to_run(team, jobs, receiver):
    hook = one(render("hooks", {"types": TYPES}), "ScanCompletionHook", "dojo")
    hook["metadata"]["annotations"]["watchclock.dev/on-failure"] = "true"
    hook["metadata"]["namespace"] = team.namespace
    team.create(hook)
    team.create(scan())
    jobs.fail("scan-example", "DeadlineExceeded")
    team.await_state("example", "Errored")
    run(jobs, "dojo", WATCHCLOCK_URL=receiver.url, WATCHCLOCK_API_KEY="key")
    assert receiver.posts == []
