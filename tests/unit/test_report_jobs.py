"""A report's Jobs, which are kept packed, and the evidence that is tallied without being held."""

from datetime import timedelta
from types import SimpleNamespace

from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.record import START
from watchclock.report import rows
from watchclock.report.collect.controls.scans import _expiring
from watchclock.report.collect.controls.timeline import Event
from watchclock.report.model import Check, Job, Status
from watchclock.report.packed_jobs import Packer
from watchclock.report.spans import LONG_SILENCE

times = st.none() | st.integers(0, 5).map(lambda each: START + timedelta(seconds=each, microseconds=each))
words, checks = st.sampled_from(["a", "é"]), st.sampled_from(Check)
labels = st.dictionaries(words, words)
jobs = st.builds(Job, words, words, words, times, times, st.lists(words, max_size=1), checks, checks, checks, labels)


@settings(max_examples=40, derandomize=True, deadline=None)
@given(st.lists(st.lists(jobs, max_size=3), max_size=6))
def test_packed_jobs_are_the_same_jobs_and_are_listed_newest_first(lists):
    packer = Packer()
    scans = [SimpleNamespace(number=number, jobs=packer.pack(each)) for number, each in enumerate(lists)]
    assert [list(each.jobs) for each in scans] == lists
    every = [(number, job) for number, each in enumerate(lists) for job in each]
    every.sort(key=lambda each: each[1].placed_at or START - timedelta(days=1), reverse=True)
    assert [(scan.number, job) for scan, job in rows._newest_first(scans)] == every


def test_a_subject_expires_in_its_place_among_the_others_events():
    def event(days, key, status=Status.PASSED):
        return Event(START + timedelta(days=days), key, status)

    limit = LONG_SILENCE.days
    given = [event(0, "a"), event(1, "b"), event(limit, "a"), event(limit + 2, "c")]
    ends = [event(2 * limit, "a", None), event(2 * limit + 2, "c", None)]
    assert list(_expiring(given)) == [*given[:3], event(limit + 1, "b", None), given[3], *ends]
