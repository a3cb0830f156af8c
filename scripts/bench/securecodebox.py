"""secureCodeBox's operator, nmap parser and cascading-scans hook on the benchmark's cluster, from their own charts."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from scripts.cluster import Provider
from scripts.cluster.clients import helm, kubectl
from scripts.process import ScriptError, say, tail, wait_for
from watchclock.api.scans import HookState, Scan

NAMESPACE = "securecodebox"
"""A namespace with no Pod Security level, because the parser's and the hook's pods do not meet `restricted`."""
_OPERATOR = "securecodebox-operator"
# Each chart's folder, with its release and the values that differ from the defaults. The operator's memory limit of
# 30 MiB is raised, so that a crowd of Scans cannot get it killed.
_RELEASES = {
    "operator": (_OPERATOR, "--set=telemetryEnabled=false", "--set=resources.limits.memory=512Mi"),
    "nmap": ("nmap",),
    "cascading-scans": ("cascading-scans",),
}


def check(folder: Path) -> None:
    """Refuses a folder that lacks a chart or has no image, before a cluster is started for it."""
    needed = [*(f"{chart}/Chart.yaml" for chart in _RELEASES), "*.tar"]
    if missing := [pattern for pattern in needed if not any(folder.glob(pattern))]:
        raise ScriptError(f"SECURECODEBOX={folder} has no {', '.join(missing)}: see docs/figures.md")


def ran_hook(scan: Scan) -> bool:
    hooks = [hook for group in scan.status.ordered_hook_statuses for hook in group]
    return [(hook.hook_name, hook.state) for hook in hooks] == [("cascading-scans", HookState.COMPLETED)]


@contextmanager
def installed(cluster: Provider, folder: Path) -> Iterator[None]:
    """Runs secureCodeBox while the block runs, on a cluster without Watchclock. Then removes it, with its CRDs."""
    say("Installing secureCodeBox")
    kubeconfig = cluster.kubeconfig
    cluster.load(sorted(folder.glob("*.tar")))
    try:
        for chart, (release, *values) in _RELEASES.items():
            options = ("-n", NAMESPACE, "--create-namespace", "--wait", "--timeout=3m")
            helm(kubeconfig, "install", release, folder.absolute() / chart, *values, *options)
        minio = ("logs", "-n", NAMESPACE, f"statefulset/{_OPERATOR}-minio")
        wait_for("MinIO's bucket", lambda: "Bucket created" in kubectl(kubeconfig, *minio), interval=1)
        yield
        _refuse_restarts(kubeconfig)
    except ScriptError as error:
        warnings = kubectl(kubeconfig, "events", "-n", NAMESPACE, "--types=Warning")
        raise ScriptError(f"secureCodeBox: {error}\n{tail(warnings, 8)}") from None
    helm(kubeconfig, "uninstall", _OPERATOR, "-n", NAMESPACE)
    kubectl(kubeconfig, "delete", "namespace", NAMESPACE)
    kubectl(kubeconfig, "delete", "-f", folder.absolute() / "operator" / "crds")


def _refuse_restarts(kubeconfig: Path) -> None:
    """A restart would make the times those of the kubelet's back-off, and not of secureCodeBox."""
    for pod in json.loads(kubectl(kubeconfig, "get", "pods", "-n", NAMESPACE, "-o=json"))["items"]:
        for container in pod["status"]["containerStatuses"]:
            if container["restartCount"]:
                raise ScriptError(f"{pod['metadata']['name']} restarted: {container['lastState']}")
