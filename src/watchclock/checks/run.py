"""Runs all checks against a cluster."""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime

from watchclock.checks import catalog, components, evaluation, fields, hosts, objects
from watchclock.checks.nodes import Nodes, list_nodes
from watchclock.checks.related import Related
from watchclock.checks.settings import CheckSettings
from watchclock.checks.tally import Tally
from watchclock.core.model import Json
from watchclock.policy.cluster import ClusterSource
from watchclock.policy.subject import PolicyError
from watchclock.policy.waivers import Waiver
from watchclock.record.control_entries import NOT_CHECKED, CheckResult

OFF = "The benchmark is off; controller.audit.checks.cis switches it on."


@dataclass(frozen=True)
class Results:
    checks: list[CheckResult]
    """One for each built-in check, and then one for each of the user's."""
    problems: list[str]
    """What is wrong with each user's check that cannot run."""

    @property
    def counts(self) -> dict[str, int]:
        """Returns the number of checks in each status that some check has."""
        return dict(Counter(each.status for each in self.checks))


async def run_checks(source: ClusterSource, settings: CheckSettings, waivers: Sequence[Waiver]) -> Results:
    """Runs the checks on their own."""
    with closing(CheckRun(source, settings, objects.CheckMemory())) as run:
        await run.begin(waivers)
        return await run.finish()


class CheckRun:
    """One run of the checks. What cannot be read makes the checks that need it NotChecked, and raises nothing.

    Between `begin` and `finish`, an audit that lists the Pods gives them to `pods`, which saves a second list.
    """

    def __init__(self, source: ClusterSource, settings: CheckSettings, memory: objects.CheckMemory) -> None:
        self._source, self._settings, self._memory = source, settings, memory
        self._related = Related()
        self._tallies: list[Tally] = []
        self._problems: list[str] = []
        self._lists: objects.Plan = {}

    def close(self) -> None:
        self._related.close()

    @property
    def pods(self) -> objects.Examiner | None:
        """Returns the examiner of the Pods of all namespaces, if any check is on those."""
        return self._lists.get(("v1", "Pod", ""))

    async def begin(self, waivers: Sequence[Waiver]) -> None:
        time, definitions, settings, tallies = datetime.now(UTC), catalog.built_in(), self._settings, self._tallies
        compiled = evaluation.built_in() if settings.cis else {}
        tallies += [Tally(name, definitions[name], check, waivers, time) for name, check in compiled.items()]
        for name, given in sorted(settings.custom.items()):
            definition = catalog.Definition(name)
            try:
                definition = evaluation.load_custom(name, given)
                tallies.append(Tally(name, definition, evaluation.compile_check(definition), waivers, time))
            except evaluation.DefinitionError as error:
                self._problems.append(f"controller.audit.checks.custom.{name} cannot run: {error}")
                tallies.append(Tally(name, definition, None, [], time))
                tallies[-1].miss(self._problems[-1])
        decidable = [each for each in tallies if each.check]
        await _look_for_misspelt_fields(self._source, [each for each in decidable if each.name in settings.custom])
        on_objects = [each for each in decidable if each.definition.kinds]
        self._lists = await objects.plan(self._source, on_objects, self._related, settings, self._memory)

    async def finish(self) -> Results:
        await objects.examine(self._source, self._lists)
        on_machines = [each for each in self._tallies if each.check and not each.definition.kinds]
        await _examine_machines(self._source, on_machines, self._settings)
        off = [
            each.result(name, NOT_CHECKED, OFF) for name, each in catalog.built_in().items() if not self._settings.cis
        ]
        return Results([*off, *(each.result() for each in self._tallies)], self._problems)


async def _look_for_misspelt_fields(source: ClusterSource, tallies: Sequence[Tally]) -> None:
    documents: dict[str, Json] = {}
    for tally in tallies:
        with _missed_on_error([tally]):
            for mistake in await fields.misspelt(source, tally.definition, documents):
                tally.miss(mistake)


async def _examine_machines(source: ClusterSource, tallies: Sequence[Tally], settings: CheckSettings) -> None:
    on_plane, on_hosts, on_proxy = (
        [each for each in tallies if each.definition.source == name] for name in ("ControlPlane", "Node", "API")
    )
    with _missed_on_error(on_proxy):
        if on_proxy and not await components.examine_proxy(source, on_proxy):
            on_hosts += on_proxy  # With no DaemonSet, it may still run on the hosts.
    if settings.node_report_seconds is None:
        for tally in on_hosts:
            tally.miss(f"kube-proxy has no DaemonSet, and {hosts.OFF}" if tally in on_proxy else hosts.OFF)
        on_hosts = []
    with _missed_on_error([*on_plane, *on_hosts]):
        nodes: Nodes = await list_nodes(source) if on_plane or on_hosts else {}
        with _missed_on_error(on_plane):
            await components.examine_control_plane(source, on_plane, nodes)
        with _missed_on_error(on_hosts):
            if on_hosts and settings.node_report_seconds:
                await hosts.examine(source, on_hosts, nodes, settings.node_report_seconds)


@contextmanager
def _missed_on_error(tallies: Sequence[Tally]) -> Iterator[None]:
    try:
        yield
    except PolicyError as error:
        for tally in tallies:
            tally.miss(str(error))
