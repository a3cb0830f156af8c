"""What someone who can write the store's files can and cannot do to history that an anchor covers."""

import asyncio
import random
from datetime import UTC, datetime, timedelta

import msgspec
import pytest
from msgspec.structs import replace

from tests.support.record import START, Scribe
from tests.support.report import audit, clock, ended, finding, placed, policy, scan, started, trust, waiver
from watchclock.record import chain, reader
from watchclock.record.entries import (
    KINDS,
    AuditRun,
    Checkpoint,
    Configuration,
    Duty,
    Enforcement,
    Entry,
    Expired,
    Gap,
    Removed,
)
from watchclock.record.protocol import Head
from watchclock.record.server.segments import SegmentStore
from watchclock.report import collect
from watchclock.report.summary import summarize

DAY = timedelta(days=1)
ENFORCED = Enforcement("NeededLabels", "owner", actions=["deny"], by=["Webhook"], proven=True)


class Copy:
    """The lines of a record, to be changed at will. Its head always fits them."""

    def __init__(self, segment_store, links, anchor):
        self.segment_store, self.links, self.anchor = segment_store, list(links), anchor
        self.packed = segment_store.packed

    def copy(self):
        return Copy(self.segment_store, self.links, self.anchor)

    async def lines(self, _):
        for link in self.links:
            yield link.line
        last = self.links[-1]
        yield msgspec.json.encode(Head(last.seq, last.sha256, max(each.stored_at for each in self.links)))

    def append(self, part, body, time, identity=None, stored_at=None):
        last = self.links[-1]
        fields = (stored_at or last.stored_at, part, identity or f"forged-{last.seq}", time, body)
        self.links.append(chain.seal(Entry(1, last.seq + 1, last.sha256, *fields)))

    def seal_again(self):
        """Gives every entry the number and hashes of its place."""
        first, self.links = self.links, self.links[:1]
        for entry in (each.entry for each in first[1:]):
            self.append(entry.part, entry.body, entry.time, entry.id, entry.stored_at)

    def cut(self, day, days, **times):
        """Removes the chapters before a day, behind an Expired entry."""
        opening = next(each for each in self.links if each.checkpoint and each.stored_at >= START + day * DAY)
        self.append("store", Expired(opening.seq - 1, opening.prev, days), **{"time": self.links[-1].stored_at} | times)
        self.links = [each for each in self.links if each.seq >= opening.seq]

    async def report(self, until=None, anchored=True):
        record = await reader.read(self, None, until, self.anchor if anchored else "")
        return await collect.build_cluster(record, "", None, until or record.until)


@pytest.fixture(scope="module")
def history(tmp_path_factory):
    """Thirty days with every kind of entry, a lapse, a silence, a stop and an outage."""

    async def build():
        scribe = Scribe(tmp_path_factory.mktemp("history"), parts=list(KINDS))
        await scribe.maintain()
        for states in ([clock("a"), clock("b")], [trust("a")], [ENFORCED, waiver("old")]):
            await scribe.add(*states)
        for day in range(30):
            if day % 4 == 0:
                await scribe.add(started(f"day-{day}", "shop.example"))
                await scan(scribe, f"day-{day}", "ab"[day % 8 // 4], [finding("telnet", "HIGH"), finding("ssh")])
                await audit(scribe, policy("owner", 2))
            await scribe.add(clock("a", synced=day != 7))
            await scribe.add(trust("a"))
            if day == 12:
                scribe.kill("attestation")
            if day == 17:
                await scribe.stop("timesync")
            await scribe.wait(days=1)
        await scribe.outage(minutes=10)
        await scribe.add(started("running"), placed("running", "a"), ended("unplaced", steps=["scanner"]))
        await scribe.wait(seconds=30)
        await scribe.add(clock("b", synced=False))
        segment_store = SegmentStore(scribe.storage)
        return Copy(
            segment_store,
            [chain.unseal(line) async for line in segment_store.lines_since(None)],
            (await scribe.read()).anchor,
        )

    return asyncio.run(build())


def facts(cluster):
    controls = [each for each in cluster.controls if each.id != "AU-9"]  # which counts the entries, as `record` does
    return msgspec.to_builtins(replace(cluster, problems=[], notes=[], record=None, controls=controls), enc_hook=list)


def is_broken(cluster):
    return any(each.kind == "broken chain" for each in cluster.problems)


def forge(chance, record):
    """Appends one entry of any kind and date, at times under the id of an earlier one."""
    end = record.links[-1].stored_at

    def when():
        near = end + timedelta(seconds=chance.randint(-100, 100))
        return chance.choice([START + chance.uniform(-2, 31) * DAY, near, end, datetime(2000, 1, 1, tzinfo=UTC)])

    name, part = chance.choice(["day-0", "day-4", "running", "unplaced", "new"]), chance.choice(list(KINDS))
    model = chance.choice(record.links).entry
    forged = [
        ("scans", ended(name, severities={})),
        ("scans", placed(name, "a", inside_boundary=chance.random() < 0.5)),
        ("scans", started(name, "other.example")),
        ("audit", AuditRun("Schedule", "Complete", started_at=when(), violations=0)),
        ("timesync", clock(chance.choice("abc"), synced=chance.random() < 0.5)),
        ("attestation", trust(chance.choice("ab"))),
        ("admission", chance.choice([replace(ENFORCED, by=[]), waiver("new"), Removed(ENFORCED.subject)])),
        (part, Duty(chance.choice(["On", "Stopped", "Silent"]), "forged")),
        (part, Gap(chance.choice(["Restart", "Dropped"]), when())),
        ("store", Gap("StoreDown", when(), chance.choice([0, None]))),
        ("store", Configuration([], 1)),
        (model.part, model.body),
    ]
    part, body = chance.choice(forged)
    record.append(part, body, when(), chance.choice([None, None, model.id]), chance.choice([None, when()]))


@pytest.mark.parametrize("seed", range(4))
async def test_no_appended_removed_or_reordered_entry_changes_anchored_history_unnoticed(history, seed):
    chance, until = random.Random(seed), history.links[-1].stored_at
    truth = await history.report(until)
    assert (is_broken(truth), len(truth.findings)) == (False, 2)
    whole = 0
    for _ in range(25):
        record = history.copy()
        for _ in range(chance.randint(1, 5)):
            forge(chance, record)
        cluster = await record.report(until)
        assert cluster.findings == truth.findings
        if not is_broken(cluster):
            whole += 1
            assert facts(cluster) == facts(truth)
            assert [each for each in truth.problems if each not in cluster.problems] == []

        first, second = chance.sample(range(len(history.links)), 2)
        match chance.randrange(4):
            case 0:
                del record.links[first : first + chance.randint(1, 20)]
            case 1:
                record.links[first], record.links[second] = record.links[second], record.links[first]
            case 2:
                record.links.insert(second, record.links.pop(first))
            case _:
                record.cut(chance.randint(1, 29), chance.choice([0, 1, 400]))
                forge(chance, record)
        if chance.random() < 0.5:
            record.seal_again()
        assert is_broken(await record.report(until))
    assert whole >= 10


@pytest.mark.parametrize("anchored", [True, False])
async def test_a_second_end_of_a_scan_is_a_fault_and_the_first_counts(history, anchored):
    record = history.copy()
    record.append("scans", ended("day-0", severities={}), START + timedelta(minutes=5))
    cluster = await record.report(anchored=anchored)
    assert (cluster.scans[0].severities, summarize(cluster)[0].headline) == ({"HIGH": 1, "LOW": 1}, "Broken")
    assert "ends the Scan shop/day-0 again" in cluster.problems[0].message


async def test_a_late_entry_counts_from_the_anchor_on_and_a_late_gap_is_not_hidden(history):
    record, end = history.copy(), history.links[-1].stored_at
    record.append("scans", ended("late"), end - 3 * DAY, stored_at=end + DAY)
    record.append("audit", AuditRun("Schedule", "Complete", started_at=START + 2 * DAY), end + DAY)
    record.append("scans", Gap("Dropped", end - 4 * DAY, 2), end + DAY)
    cluster = await record.report()
    assert not is_broken(cluster)
    assert (cluster.scans[-1].name, cluster.scans[-1].finished_at > end, cluster.audits[-1].at > end) == (
        *("late", True, True),
    )
    assert [each.start for each in cluster.problems if "2 entries lost" in each.message] == [end - 4 * DAY]
    assert [each for each in cluster.notes if "2 entries behind the anchor" in each.message]


@pytest.mark.parametrize("stored_at", [None, datetime(2000, 1, 1, tzinfo=UTC)])
async def test_an_expiry_cannot_hide_behind_another_or_a_false_date(history, stored_at):
    record, long_ago = history.copy(), datetime(2000, 1, 1, tzinfo=UTC)
    record.append("store", Expired(1, record.links[0].sha256, 400), record.links[-1].stored_at)
    record.cut(27, 1, time=long_ago, stored_at=stored_at)
    assert (
        "was not 400 days old, which is the retention as of the anchor" in (await record.report()).problems[0].message
    )
    assert (await record.report(anchored=False)).notes[0].message.endswith("It kept 1 day.")


async def test_an_anchor_whose_entry_was_removed_vouches_for_nothing(history):
    record, long_ago = history.copy(), datetime(2000, 1, 1, tzinfo=UTC)
    last = record.links[-1]
    record.append("store", Checkpoint(await record.segment_store.attach(b"")), long_ago, stored_at=long_ago)
    record.append("store", Expired(last.seq, last.sha256, 400), last.stored_at, stored_at=last.stored_at)
    record.links = record.links[-2:]
    assert "lies before the oldest entry" in (await record.report()).problems[0].message


async def test_an_appended_entry_does_not_displace_a_state_of_the_first_checkpoint(tmp_path):
    scribe = Scribe(tmp_path, retention_days=2, parts=["timesync"])
    await scribe.add(clock("a", synced=False), identity="state")
    for day in range(5):
        await scribe.add(ended(f"day-{day}"))
        await scribe.wait(days=1)
    anchor = (await scribe.read()).anchor
    await scribe.service.expire()
    segment_store = SegmentStore(scribe.storage)
    record = Copy(segment_store, [chain.unseal(line) async for line in segment_store.lines_since(None)], anchor)
    record.append("timesync", clock("a"), START, "state")
    cluster = await record.report()
    assert (cluster.problems, cluster.nodes[0].clock.seconds["no"]) == ([], 2 * 86400)
