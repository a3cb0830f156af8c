"""A gap that belongs to no policy makes those policies Partial that it may affect, and no others."""

import pytest

from tests.support.policies import OWNER_CEL, PODS, config, constraint, native, pod, rego, template, thing
from watchclock.audit import run
from watchclock.audit.report import AuditResult
from watchclock.policy import pod_security
from watchclock.policy.catalog import load_catalog
from watchclock.policy.files import FileSource
from watchclock.policy.subject import PolicyError

SERVICES = {"apiGroups": [""], "kinds": ["Service"]}
METRICS = {"apiGroups": ["metrics.example"], "kinds": ["Usage"]}
BASE = [
    template("Owner", OWNER_CEL),
    constraint("Owner", "pods"),
    constraint("Owner", "real-pods", PODS | {"source": "Original"}),
    constraint("Owner", "services", {"kinds": [SERVICES, METRICS]}),
    template("Joins", rego('data.inventory.cluster.v1.Node[_]\nmsg := "no"')),
    constraint("Joins", "joins", PODS | {"source": "Original"}),
    config(sync={"syncOnly": [{"version": "v1", "kind": "Node"}]}),
    pod(labels={"owner": "me"}),
    thing("Service", "web", "shop", {"owner": "me"}),
]


def expansion(**changes):
    spec = {
        "applyTo": [{"groups": ["pools.example"], "versions": ["v1"], "kinds": ["Pool"]}],
        "templateSource": "spec.template",
        "generatedGVK": {"version": "v1", "kind": "Pod"},
    }
    return thing("ExpansionTemplate", "pools", api_version="expansion.gatekeeper.sh/v1beta1", spec=spec | changes)


MISSPELT = expansion(applyTo=[{"groups": ["apps"], "versions": ["v1"], "kinds": ["Deployments"]}])
SYNC_SET = thing("SyncSet", "more", api_version="syncset.gatekeeper.sh/v1alpha1", spec={"gvks": [{"kind": "Pod"}]})
WAIVER = thing("PolicyException", "empty", api_version="watchclock.dev/v1alpha1", spec={})


class Troubled(FileSource):
    forbidden = ""

    async def objects(self, kind, *more):
        if kind.kind == self.forbidden:
            raise PolicyError(f"cannot list {kind}")
        async for each in super().objects(kind, *more):
            yield each


@pytest.mark.parametrize(
    ("more", "forbidden", "silent", "partial"),
    [
        ([WAIVER], "", "", ""),
        ([template("Unused", "not rego")], "", "", ""),
        ([SYNC_SET], "", "", "joins"),
        ([SYNC_SET], "SyncSet", "", "joins"),
        ([MISSPELT], "", "", "pods pools"),
        ([expansion(generatedGVK={})], "", "", "pods pools services"),
        ([expansion()], "ExpansionTemplate", "", "pods services"),
        ([expansion()], "", "pools.example/v1", "pods"),
        ([], "", "metrics.example/v1", "services"),
        ([], "Joins", "", ""),
    ],
)
async def test_a_gap_of_no_policy_reaches_those_that_it_may_affect(more, forbidden, silent, partial):
    source = Troubled([*BASE, *more])
    source.forbidden, source.unavailable = forbidden, silent.split()
    with AuditResult() as report:
        await run.audit(source, await load_catalog(source), report)
        assert report.outcome == "Partial"
        assert (
            sorted(each.name for each, tally in report.tallies.items() if tally.outcome != "Complete")
            == partial.split()
        )
        assert report.has_all_policies == (forbidden != "Joins")


async def test_a_policy_that_is_left_out_is_noted_with_the_controls_that_it_names():
    def naming(document, control):
        document["metadata"]["annotations"] = {"watchclock.dev/controls": control}
        return document

    scoped = [{"action": "deny", "enforcementPoints": [{"name": "validation.gatekeeper.sh"}]}]
    at_admission = {"enforcementAction": "scoped", "scopedEnforcementActions": scoped}
    writers, binding = native("writers")
    binding["metadata"]["labels"] = {"watchclock.dev/requests-only": "true"}
    documents = [
        template("Owner", OWNER_CEL),
        naming(constraint("Owner", "audited"), "acme/0"),
        naming(constraint("Owner", "scoped", **at_admission), "acme/1"),
        constraint("Owner", "names-none", **at_admission),
        naming(template("Broken", OWNER_CEL | {"validations": [{"expression": "("}]}), "acme/2"),
        naming(writers, "acme/3"),
        binding,
        naming(constraint("Owner", "skipped"), "acme/4"),
    ]
    source = FileSource(documents)
    source.is_cluster = True
    catalog = await load_catalog(source)
    catalog.policies += pod_security.policies(["baseline"], [], 35)
    catalog.skip(["skipped", "baseline-*"])
    with AuditResult() as report:
        await run.audit(source, catalog, report)
        assert [each.name for each in report.tallies] == ["audited"]
        assert [each.controls for each in report.unaudited] == [[f"acme/{number}"] for number in (1, 2, 3, 4)]
