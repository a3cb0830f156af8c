"""Stores the audit benchmark's replicas straight in etcd, as creating 100,000 Pods would take ten minutes.

The API server makes each workload's first Pod in a dry run, in the form that it stores. The others are copies of that.
"""

import asyncio
import re
import uuid
from base64 import b64encode
from functools import partial
from pathlib import Path

import httpx2 as httpx
import msgspec

from scripts.bench import workload
from scripts.bench.discovery_cluster import for_each
from scripts.cluster.apiserver import etcd_url
from scripts.cluster.clients import answers
from scripts.process import ScriptError, wait_for
from watchclock.core.model import Json
from watchclock.kube import config
from watchclock.kube.client import Client
from watchclock.kube.objects import POD

_STORED_FORM = "application/vnd.kubernetes.protobuf"
_UID = re.compile(rb"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}")
_DRY_RUN = {"dryRun": "All"}
_AT_ONCE = 250
"""How many workloads are stored before the API server's cache has to catch up."""


def store(kubeconfig: Path, workloads: range, replicas: int) -> None:
    """Stores the workloads' Pods, and checks that the API server serves one as if it had created it."""
    for start in range(0, len(workloads), _AT_ONCE):
        asyncio.run(_store(kubeconfig, some := workloads[start : start + _AT_ONCE], replicas))
        cached = f"{_path(workload.replica(some[-1], replicas - 1))}?resourceVersion=0"
        wait_for("the API server's cache", partial(answers, kubeconfig, cached))


async def _store(kubeconfig: Path, workloads: range, replicas: int) -> None:
    async with Client(config.load(kubeconfig)) as client, httpx.AsyncClient(trust_env=False, timeout=120) as etcd:

        async def store_one(index: int) -> None:
            first = workload.replica(index, 0)
            namespace, puts = first["metadata"]["namespace"], []
            made = await client.request("POST", POD.path(namespace), first, params=_DRY_RUN, accept=_STORED_FORM)
            [uid] = _UID.findall(made)
            for number in range(replicas):
                names, content = workload.own_names(index, number), made.replace(uid, str(uuid.uuid4()).encode())
                for old, new in zip(workload.own_names(index, 0), names, strict=True):
                    content = content.replace(old.encode(), new.encode())  # Protobuf needs the same length.
                key = f"/registry/pods/{namespace}/{names[0]}".encode()
                puts.append({"requestPut": {"key": b64encode(key).decode(), "value": b64encode(content).decode()}})
            answer = await etcd.post(
                f"{etcd_url(kubeconfig)}/v3/kv/txn", content=msgspec.json.encode({"success": puts})
            )
            answer.raise_for_status()

        await for_each(workloads[:-1], store_one)
        await store_one(workloads[-1])
        await _check(client, workload.replica(workloads[-1], replicas - 1))


async def _check(client: Client, pod: Json) -> None:
    def lasting(answer: bytes) -> Json:
        found: Json = msgspec.json.decode(answer)
        found["metadata"] |= dict.fromkeys(("name", "uid", "resourceVersion", "creationTimestamp"))
        found["metadata"]["managedFields"][0]["time"] = None
        return found

    other = pod | {"metadata": pod["metadata"] | {"name": "other"}}
    created = await client.request("POST", POD.path(pod["metadata"]["namespace"]), other, params=_DRY_RUN)
    if lasting(await client.request("GET", _path(pod))) != lasting(created):
        raise ScriptError("a Pod that was stored in etcd differs from one that the API server creates")


def _path(pod: Json) -> str:
    return POD.path(pod["metadata"]["namespace"], pod["metadata"]["name"])
