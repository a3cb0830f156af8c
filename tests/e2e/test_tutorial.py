"""The shell blocks of docs/tutorial.md run in order, and lead to a report with the scan and the audit in it."""

import re

import pytest

from scripts import deploy
from scripts.paths import ROOT
from scripts.process import wait_for
from tests.support import docs

PAGE = (ROOT / "docs" / "tutorial.md").read_text()


def may_exit_with_1(script):
    """An audit exits with 1 for a violation. `status` and `report` may do so for what an earlier test left behind."""
    return re.sub(r"^watchclock (audit|status|report)\b.*", r"\g<0> || test $? = 1", script, flags=re.MULTILINE)


@pytest.fixture
def follow(admin, all_nodes, tmp_path):
    """Runs a block. Afterwards the release and the shop stay, as they do after test_scanning.py."""
    yield lambda script: docs.follow(may_exit_with_1(script), tmp_path, admin.kubeconfig)
    admin.kubectl("annotate", "namespace", "demo", "auto-discovery.securecodebox.io/enabled-")
    admin.kubectl("delete", "--ignore-not-found", "constrainttemplate/neededlabels")
    admin.kubectl("delete", "--ignore-not-found", "-n", deploy.NAMESPACE, "scan/shop", "cascadingrule/ftp-anonymous")
    admin.kubectl("wait", "crd/neededlabels.constraints.gatekeeper.sh", "--for=delete", "--timeout=2m")


def test_the_tutorial_leads_to_a_report(follow, all_nodes, tmp_path):
    start, *steps, report, end = docs.blocks(PAGE, "sh")
    assert (start.split()[:2], end) == (["make", "cluster"], "make cluster-down\n")  # the cluster fixture does both
    [values] = docs.blocks(PAGE, "yaml")
    (tmp_path / "values.yaml").write_text(values)

    printed = "".join(map(follow, steps))
    print(printed)
    assert re.search(r"^boundary +ok +2 of 3 nodes inside$", printed, re.MULTILINE)
    assert re.search(r"^MEDIUM +.*Anonymous FTP Login possible", printed, re.MULTILINE)
    assert re.search(r"^Service +demo +shop +Scanned ", printed, re.MULTILINE)
    assert "missing labels: owner" in printed
    pods = re.findall(r"^(?:scan|parse|cascading-scans)-shop-\S+ .*", printed, re.MULTILINE)
    assert [any(node in pod.split() for node in all_nodes.inside) for pod in pods] == [True] * 2

    def has_the_audit():
        """The record is written a moment after the audit ends."""
        print(follow(report))
        return "missing labels: owner" in (tmp_path / "report.html").read_text()

    wait_for("the audit in the report", has_the_audit, timeout=30)
    assert "Anonymous FTP Login possible" in (tmp_path / "report.html").read_text()
