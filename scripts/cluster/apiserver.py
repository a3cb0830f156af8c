"""A real API server with no nodes and no controllers, for tests. Needs no root."""

import os
import shutil
import signal
import socket
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from scripts.cluster.clients import answers
from scripts.cluster.controlplane import ControlPlane
from scripts.process import ScriptError, tail, wait_for


@contextmanager
def bare_api_server(directory: Path) -> Iterator[Path]:
    """Runs etcd and kube-apiserver on loopback, and yields an administrator's kubeconfig.

    Only their logs stay in `directory` afterwards. Nothing makes ServiceAccounts here, so a Pod needs none.
    """
    directory.mkdir(parents=True, exist_ok=True)
    with ExitStack() as stack:
        plane = ControlPlane(Path(tempfile.mkdtemp(prefix="apiserver-", dir=directory.absolute())))
        stack.callback(shutil.rmtree, plane.directory)
        port, etcd_port, peer_port = (stack.enter_context(reserved_port()) for _ in range(3))
        kubeconfig = plane.directory / "kubeconfig"
        plane.create_credentials()
        plane.write_kubeconfig(kubeconfig, "127.0.0.1", port)
        kubeconfig.with_name("etcd-url").write_text(f"http://127.0.0.1:{etcd_port}")
        commands = {
            directory / "etcd.log": plane.etcd(etcd_port, peer_port),
            directory / "kube-apiserver.log": [
                *plane.api_server(port, etcd_port),
                "--bind-address=127.0.0.1",
                "--endpoint-reconciler-type=none",
                "--disable-admission-plugins=ServiceAccount",
            ],
        }
        processes = stack.enter_context(running(commands))

        def ready() -> bool:
            for log, process in processes.items():
                if process.poll() is not None:
                    raise ScriptError(f"{log.stem} stopped; {log} ends:\n{tail(log.read_text())}")
            return answers(kubeconfig) and answers(kubeconfig, "/api/v1/namespaces/default")

        wait_for(f"the API server (logs in {directory})", ready)
        yield kubeconfig


def etcd_url(kubeconfig: Path) -> str:
    """Returns the address of the etcd behind a `bare_api_server`."""
    return kubeconfig.with_name("etcd-url").read_text()


@contextmanager
def reserved_port() -> Iterator[int]:
    """Yields a port that the kernel gives to no other socket, but on which a server may still listen."""
    with socket.socket() as holder:
        holder.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        holder.bind(("127.0.0.1", 0))
        yield holder.getsockname()[1]


@contextmanager
def running(commands: dict[Path, list[str]]) -> Iterator[dict[Path, subprocess.Popen[bytes]]]:
    """Runs each command with its log, in a process group that ends with this process, even on SIGKILL."""
    processes: dict[Path, subprocess.Popen[bytes]] = {}
    with subprocess.Popen(["sh", "-c", "read _; kill -KILL 0"], stdin=subprocess.PIPE, process_group=0) as leader:
        try:
            for log, command in commands.items():
                with log.open("wb") as output:
                    processes[log] = subprocess.Popen(
                        command, stdin=subprocess.DEVNULL, stdout=output, stderr=output, process_group=leader.pid
                    )
            yield processes
        finally:
            os.killpg(leader.pid, signal.SIGKILL)
            for process in processes.values():
                process.wait()
