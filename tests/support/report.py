"""Entries for reports, and a made-up month. `python -m tests.support.report` makes docs/report.png of that month."""

import asyncio
import hashlib
import tempfile
from contextlib import closing
from datetime import timedelta
from pathlib import Path

from scripts import system
from scripts.paths import ROOT
from tests.support.record import START, Scribe
from watchclock import __version__
from watchclock.record import entries, reader
from watchclock.record.entries import (
    AuditDetails,
    AuditedPolicy,
    AuditRun,
    Clock,
    JobPlaced,
    ScanEnded,
    ScanName,
    Trust,
)
from watchclock.record.server.segments import SegmentStore
from watchclock.report import collect, page
from watchclock.report.model import Report
from watchclock.triage import baseline, feeding
from watchclock.triage.index import Index

BOUNDARY = [{"key": "topology.kubernetes.io/region", "operator": "In", "values": ["eu"]}]
SERVERS = ["ntp1.corp.example", "ntp2.corp.example", "ntp3.corp.example"]


def named(scan):
    return ScanName("shop", scan, f"uid-{scan}")


def started(scan, *parameters):
    return entries.ScanStarted(named(scan), "nmap", list(parameters))


def placed(scan, node, step="scanner", **answers):
    answers = {"boundary": BOUNDARY, "inside_boundary": True} | answers
    return JobPlaced(named(scan), f"{step}-{scan}", step, f"{step}-{scan}-{node}", node, **answers)


def ended(scan, outcome="Done", steps=(), **fields):
    jobs = [entries.ScanJob(f"{step}-{scan}", step) for step in steps]
    return ScanEnded(named(scan), "nmap", outcome, **{"jobs": jobs, "boundary": BOUNDARY} | fields)


def clock(node, synced=True):
    reason, offset = ("Synced", 0.00021) if synced else ("OffsetTooLarge", 0.41)
    return Clock(node, synced, reason, "default", SERVERS, SERVERS, SERVERS[0], offset)


def trust(node, state="Trusted"):
    return Trust(f"agent-{node}", state, state, node, policy="workers")


def finding(name, severity="LOW", **fields):
    return {"name": name, "severity": severity, "category": "Weakness", "location": "tcp://shop.example:22"} | fields


def waiver(name, days=90, **fields):
    fields = {"owner": "team-shop@corp.example", "reason": "Its chart cannot set labels.", **fields}
    match = {"namespaces": ["shop"], "name": "importer-*"}
    return entries.Waiver(name, "needs-owner", expires_at=START + timedelta(days=days), match=match, **fields)


def policy(name, violations=0, version=1, **fields):
    examples = [entries.Violation("v1", "Pod", f"web-{n}", "missing labels: owner", "shop") for n in range(violations)]
    digest = hashlib.sha256(f"{name}{version}".encode()).hexdigest()
    fields = {"outcome": "Complete", "examples": examples} | fields
    return AuditedPolicy("NeededLabels", name, digest, "deny", violations=violations, **fields)


async def audit(scribe, *policies, outcome="Complete", waivers=(), **fields):
    counts = {"violations": sum(each.violations for each in policies), "waived": sum(each.waived for each in policies)}
    run = AuditRun("Schedule", outcome, scribe.now, scribe.now, scribe.now, 1840, len(policies), **counts, **fields)
    await scribe.add(run, details=AuditDetails(list(policies), list(waivers)))


async def scan(scribe, name, node, findings, **fields):
    start = scribe.now
    for step in ("scanner", "parser"):
        await scribe.add(placed(name, node, step))
        await scribe.wait(seconds=20)
    await scribe.add(ended(name, started_at=start, steps=["scanner", "parser"], **fields), findings=findings)


async def gather(scribe, since=None, until=None, context="prod-eu"):
    record = await reader.read(scribe.service, since, until, history=True)
    return await collect.build_cluster(record, context, since, until or scribe.now)


async def add_baseline(scribe):
    """Adds a copy of the findings' index, as the store does weekly, and returns its file."""
    with closing(Index(scribe.folder / "index")) as index:
        for entry in (each for block in (await scribe.read()).blocks() for each in block):
            await feeding.feed(index, scribe.service, entry)
        index.commit()
        file = await SegmentStore(scribe.storage).attach(b"".join(baseline.lines(index)))
    await scribe.service.add(entries.Baseline(entry.seq, entry.stored_at, file))
    return file


def report_of(*clusters):
    chain = clusters[0].record
    since, until = (chain.since, chain.until) if chain and chain.until else (None, START)
    return Report(watchclock_version=__version__, generated_at=until, since=since, until=until, clusters=list(clusters))


_FOUND = [
    ("HIGH", "Outdated TLS Version", "TLS 1.0 is enabled", "Allow only TLS 1.2 and later."),
    ("MEDIUM", "SSH Policy Violation", "Weak key exchange: diffie-hellman-group14-sha1", "Take it off KexAlgorithms."),
    ("MEDIUM", "Certificate", "The certificate expires within 30 days", "Renew it."),
    *(("LOW", "Misconfiguration", f"Container {name} has no CPU limit", None) for name in ("web", "cart", "search")),
    *(("INFORMATIONAL", "Exposure", f"Open Port: {port}", None) for port in (22, 80, 443, 8443, 9090)),
]


def targets():
    def scanned(kind, name, workload):
        return entries.Target(kind, "shop", name, "Scanned", "UpToDate", "", [f"Deployment/{workload}"], [], START)

    for name in ("web", "cart", "search"):
        yield scanned("Service", name, name)
        yield scanned("Image", f"registry.example/{name}@sha256:{hashlib.sha256(name.encode()).hexdigest()}", name)


async def month(folder, discovered=()):
    """Thirty days of a cluster, with a partial and a missed audit, and a clock that drifts once."""
    scribe, nodes = Scribe(folder), [f"worker-{n}" for n in range(1, 7)]
    await scribe.add(*map(clock, nodes))
    await scribe.add(*map(trust, nodes))
    for target in discovered:
        await scribe.add(target)
    owner = policy("needs-owner")
    enforced = entries.Enforcement(owner.kind, owner.name, owner.sha256, ["deny"], ["ValidatingAdmissionPolicy"])
    enforced.proven = True
    await scribe.add(enforced, legacy := waiver("legacy-importer"))
    for day in range(30):
        left = max(34 - day - day // 3 * 2, 4) + 6 * (day in (13, 14))
        waived = entries.Violation("v1", "Pod", "importer-0", "missing labels: owner", "shop", legacy.name)
        policies = policy("needs-owner", left, waived=1), policy("baseline-privileged")
        policies[0].examples.append(waived)
        if day == 19:
            await scribe.add(AuditRun("Schedule", "Missed", scribe.now, message="It was too late to make it up."))
        elif day == 8:
            gaps = ["cannot list ingresses.networking.k8s.io"]
            await audit(scribe, *policies, outcome="Partial", gaps=gaps, waivers=[legacy])
        else:
            await audit(scribe, *policies, waivers=[legacy])
        found = [
            finding(name, severity, category=category, mitigation=mitigation, location="shop.corp.example")
            for severity, category, name, mitigation in _FOUND[day // 9 :]
        ]
        await scan(scribe, f"nightly-{day + 1}", nodes[day % 3], found, parameters=["-Pn", "shop.corp.example"])
        if day == 22:
            await scribe.add(clock("worker-5", synced=False))
            await scribe.wait(minutes=12)
            await scribe.add(clock("worker-5"))
        await scribe.wait(seconds=(START + timedelta(days=day + 1, hours=-(day == 29)) - scribe.now).total_seconds())
    return scribe


def screenshot():
    from scripts.browser import chromium

    async def render(folder):
        return page.render(report_of(await gather(await month(folder, targets()))))

    fonts = {
        "/usr/share/fonts/truetype/roboto": "fonts-roboto-unhinted",
        "/usr/share/fonts/truetype/charis": "fonts-sil-charis",
    }
    system.require("the screenshot", fonts)
    with tempfile.TemporaryDirectory() as folder:
        html = asyncio.run(render(Path(folder)))
    with chromium() as browser:
        tab = browser.new_page(viewport={"width": 1200, "height": 950})
        tab.set_content(html)
        tab.screenshot(path=ROOT / "docs" / "report.png")


if __name__ == "__main__":
    screenshot()
