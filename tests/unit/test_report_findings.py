"""The report's distinct findings, and how it reads a long record."""

import gzip
import io
import json
from datetime import timedelta

import msgspec
import pytest

from scripts.bench import report_record
from scripts.bench.report_year import serving
from tests.support.record import START, Scribe
from tests.support.report import add_baseline, ended, finding, gather, placed, report_of
from watchclock.cli.options import ClusterOptions
from watchclock.cli.report import run as cli
from watchclock.cli.report.progress import ProgressLine
from watchclock.record import reader
from watchclock.record.entries import ScanEnded
from watchclock.record.server.routes import RecordRoutes
from watchclock.record.server.segments import file_key
from watchclock.record.triage_entries import Acceptance, Scope
from watchclock.report import as_json
from watchclock.report.summary import summarize

DAY = timedelta(days=1)


def port(number, severity="LOW"):
    return finding(f"Open Port: {number}", severity, location=f"tcp://shop.example:{number}")


async def nightly(scribe, day, found):
    body = ended(f"nightly-{day}", parameters=["shop.example"], scope=Scope(definition="x"), started_at=scribe.now)
    await scribe.add(body, findings=[each | {"id": f"{day}-{index}"} for index, each in enumerate(found)])
    await scribe.wait(days=1)


@pytest.fixture
async def scribe(tmp_path):
    """Forty days: port 22 stays open, 23 is past its deadline, 80 is fixed on day 10, and 443 comes on the last day."""
    scribe = Scribe(tmp_path)
    for day in range(40):
        await nightly(scribe, day, [port(22), port(23, "HIGH"), *[port(80)] * (day < 10), *[port(443)] * (day == 39)])
    return scribe


def by_port(cluster):
    return {int(each.name.split()[-1]): each for each in cluster.findings}


async def test_findings_are_distinct_with_their_life_cycle_and_lead_back_to_their_scans(scribe):
    cluster = await gather(scribe)
    assert {
        number: (
            each.state,
            *(time and (time - START).days for time in (each.first_seen, each.last_seen, each.fixed_at, each.deadline)),
        )
        for number, each in by_port(cluster).items()
    } == {
        23: ("overdue", 0, 39, None, 30),
        22: ("open", 0, 39, None, 120),
        443: ("new", 39, 39, None, 159),
        80: ("fixed", 0, 9, 10, 120),
    }
    [line] = [each for each in summarize(cluster) if each.subject == "Findings"]
    assert (line.headline, line.tone) == ("3 open, 1 overdue", "bad")
    assert [(each.message, each.start, each.end) for each in cluster.concerns] == [
        ("1 finding past the deadline in shop (1 high): Open Port: 23.", START + 30 * DAY, None)
    ]
    for day, ports in ((0, {22, 23, 80}), (20, {22, 23}), (39, {22, 23, 443})):
        assert {n for n, each in by_port(cluster).items() if cluster.scans[day].finding_set in each.sets} == ports
    series = {(each.at - START).days: sum(each.ratings.values()) for each in cluster.open_findings}
    assert [series[day] for day in (0, 9, 10, 38, 40)] == [3, 3, 2, 2, 3]


async def test_a_period_keeps_first_seen_and_knows_nothing_of_later_days(scribe):
    late = by_port(await gather(scribe, since=START + 35 * DAY))
    assert (sorted(late), late[23].first_seen, late[23].state) == ([22, 23, 443], START, "overdue")
    early = by_port(await gather(scribe, until=START + 5 * DAY))
    assert {number: each.state for number, each in early.items()} == {22: "open", 23: "open", 80: "open"}


async def test_a_late_period_starts_from_a_copy_of_the_index_and_gives_the_same_findings(scribe):
    file = await add_baseline(scribe)
    for day in range(40, 53):
        await nightly(scribe, day, [port(22), port(23, "HIGH"), port(443), *[port(8080)] * (day > 40)])
    since = START + 51 * DAY
    assert (await reader.read(scribe.service, since, history=True)).first_seq > 40

    def facts(cluster):
        return {n: (e.state, e.first_seen, e.last_seen) for n, e in by_port(cluster).items() if e.is_open}

    late = await gather(scribe, since)
    assert (facts(late), late.problems, late.notes) == (facts(await gather(scribe)), [], [])
    assert by_port(late)[22].first_seen == START
    (scribe.folder / file_key(file.sha256)).unlink()
    assert [each.kind for each in (await gather(scribe, since)).problems] == ["unreadable"]


async def test_an_exception_accepts_a_finding_until_it_expires(scribe):
    fingerprint = by_port(await gather(scribe))[23].fingerprint
    exception = Acceptance("shop", "telnet", "AcceptedRisk", "ana", "Goes in May.", scribe.now + 2 * DAY)
    await scribe.service.set_acceptances([msgspec.structs.replace(exception, fingerprints=[fingerprint])])
    for days, states in ((1, ("accepted", "shop/telnet", "Active", 1)), (2, ("overdue", "", "Expired", 0))):
        await scribe.wait(days=days)
        cluster = await gather(scribe)
        found, [listed] = by_port(cluster)[23], cluster.finding_exceptions
        assert (found.state, found.exception, listed.state, listed.findings) == states
    assert "The FindingException shop/telnet of ana expired." in [each.message for each in cluster.concerns]


async def test_a_changed_summary_is_a_problem_also_before_the_period(scribe):
    entry = (await scribe.read()).of(ScanEnded)[0]
    (scribe.folder / file_key(entry.body.summary.sha256)).write_bytes(gzip.compress(b'{"format":1}\n'))
    cluster = await gather(scribe, since=START + 35 * DAY)
    assert {each.kind for each in cluster.problems} == {"unreadable"}
    assert "shop/nightly-0 were not checked" in cluster.problems[0].message


async def test_a_pod_that_is_recorded_after_its_scans_end_still_counts(tmp_path):
    scribe = Scribe(tmp_path)
    await scribe.add(placed("one", "a"), ended("one"), placed("one", "b", "parser", inside_boundary=False))
    [scan] = (await gather(scribe)).scans
    assert (scan.inside_boundary, [job.node for job in scan.jobs]) == ("no", ["a", "b"])


async def test_json_in_pieces_is_the_same_as_in_one(scribe, monkeypatch):
    monkeypatch.setattr(as_json, "BLOCK_ITEMS", 3)
    cluster = await gather(scribe)
    cluster.name, cluster.scans[4].message = "é\x7f😀", "\ud800"
    text = as_json.render(report_of(cluster))
    assert text == json.dumps(json.loads(text), indent=2) + "\n"
    [written] = json.loads(text)["clusters"]
    assert {key: written[key] for key in written if key != "summary"} == json.loads(
        json.dumps(msgspec.to_builtins(cluster, enc_hook=list))
    )


async def test_files_come_in_bundles_and_each_is_still_verified(tmp_path, monkeypatch):
    year, single, read_file = report_record.Year(tmp_path), [], RecordRoutes._read_file
    year.write(START, 2)

    async def counted(self, request):
        single.append(request.match_info["sha256"])
        return await read_file(self, request)

    monkeypatch.setattr(RecordRoutes, "_read_file", counted)
    files = [
        path for path in sorted(tmp_path.glob("record/files/*")) if b"parsed_at" in gzip.decompress(path.read_bytes())
    ]
    async with serving(tmp_path) as kubeconfig:

        async def read():
            options = ClusterOptions(kubeconfig=kubeconfig, namespace="watchclock")
            return await cli._read(options, "", None, START, ProgressLine(), cli.Given(), listing=True)

        cluster = await read()
        assert (cluster.problems, len(cluster.scans), len(cluster.findings), single) == ([], 200, year.distinct, [])
        files[0].unlink()
        files[1].write_bytes(gzip.compress(gzip.decompress(files[1].read_bytes()).replace(b"CVE", b"cve")))
        assert [each.kind for each in (await read()).problems] == ["unreadable"] * 2
        assert sorted(single) == [path.stem for path in files[:2]]


@pytest.mark.parametrize(("terminal", "written"), [(True, "\reu: 5%\r      \r"), (False, "")])
def test_progress_shows_only_on_a_terminal_and_leaves_nothing(monkeypatch, terminal, written):
    monkeypatch.setattr("sys.stderr", stderr := io.StringIO())
    stderr.isatty = lambda: terminal
    progress = ProgressLine()
    progress.show("eu", "5%")
    progress.clear()
    assert stderr.getvalue() == written
