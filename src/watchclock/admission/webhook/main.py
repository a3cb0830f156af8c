"""The process that answers the API server. It compiles nothing and writes nothing, and it has one thread."""

import asyncio
import gc
import signal
import socket
import sys
from collections.abc import Awaitable, Callable
from typing import Any

from watchclock.admission import proof
from watchclock.admission.https import Listener, refusal
from watchclock.admission.ipc import IpcChannel
from watchclock.admission.request_stats import WebhookStats
from watchclock.admission.settings import ADMIT_PATH, MUTATE_PATH, Settings
from watchclock.admission.snapshot import Code, OpaAddress, Rule, Snapshot, Update
from watchclock.admission.webhook import response
from watchclock.admission.webhook.children import ExpandedRequest
from watchclock.admission.webhook.mutate import mutate
from watchclock.admission.webhook.namespaces import Namespaces
from watchclock.admission.webhook.rego import RegoClient
from watchclock.admission.webhook.slow_pool import SlowPool
from watchclock.admission.webhook.validate import RequestValidator, subject_of
from watchclock.core import logs
from watchclock.core.model import Json
from watchclock.kube.client import Client
from watchclock.policy.cel import transfer
from watchclock.policy.external.client import Providers
from watchclock.policy.mutation.mutators import Mutator
from watchclock.policy.mutation.system import System
from watchclock.policy.verdict_cache import VerdictCache

TIME_SHARE = 0.8
"""The share of the webhook's timeout that policies may use. The rest is for a response that names the late policy."""
CACHE_BYTES = 4 << 20
_LOADING_PAUSE, _LOADING_SECONDS = 0.004, 0.1
"""The pause between loading two items of a snapshot, and the time after which loading stops pausing.

The pause keeps a request from waiting for more than one item.
"""


class Webhook:
    """Answers admission requests from the current snapshot, and calls from the controller."""

    def __init__(self, client: Client, settings: Settings) -> None:
        self._settings = settings
        self._slow_pool = SlowPool()
        namespaces = Namespaces(client)
        self._validator = RequestValidator(self._slow_pool, namespaces)
        self._namespaces = namespaces
        self._providers = Providers(settings.external_data)
        self._listener = Listener({ADMIT_PATH: self._admit, MUTATE_PATH: self._mutate}, settings.host, settings.port)
        self._snapshot = Snapshot(0, [], {}, [], None)
        self._rules: dict[bytes, Rule] = {}
        self._mutators: dict[bytes, Mutator] = {}
        self._rego_clients: dict[OpaAddress | None, RegoClient] = {}
        self._verdicts = VerdictCache(CACHE_BYTES)
        self._stats = WebhookStats(provider_calls=self._providers.counts)

    async def _admit(self, request: Json) -> Json:
        if message := proof.answer(request):
            return refusal(403, "Forbidden", message)
        snapshot, settings, loop = self._snapshot, self._settings, asyncio.get_running_loop()
        started, subject = loop.time(), subject_of(request)
        if rego := self._rego_clients.get(snapshot.opa):
            rego.users += 1
        try:
            deadline = started + settings.timeout_seconds * TIME_SHARE
            results = await self._validator.results(snapshot, rego, subject, deadline)
            if subject.type.kind in snapshot.expanded_kinds:
                results += await ExpandedRequest(self._validator, snapshot, rego, subject, deadline).results(
                    self._namespaces
                )
        finally:
            if rego:
                rego.users -= 1
        status, body = response.answer(results, fail_closed=settings.failure_policy != "Ignore")
        response.log_results(results, subject, violations=settings.log_denies)
        self._stats.validation.count(status, request.get("dryRun") is True, loop.time() - started)
        return body | {"auditAnnotations": {"generation": str(snapshot.generation)}}

    async def _mutate(self, request: Json) -> Json:
        if message := proof.answer(request):
            return refusal(403, "Forbidden", message)
        now = asyncio.get_running_loop().time
        deadline = (started := now()) + self._settings.timeout_seconds * TIME_SHARE
        status, body = await mutate(self._snapshot, self._namespaces, request, deadline)
        self._stats.mutation.count(status, request.get("dryRun") is True, now() - started)
        return body

    async def _publish(self, update: Update) -> None:
        """Loads a new snapshot item by item. Meanwhile, requests are answered from the old snapshot."""
        loop = asyncio.get_running_loop()
        pause_until = loop.time() + _LOADING_SECONDS

        async def load(content: bytes) -> Any:
            await asyncio.sleep(_LOADING_PAUSE if loop.time() < pause_until else 0)
            return transfer.loads(content)

        code: dict[str, Code] = {}
        rules: dict[bytes, Rule] = {}
        for digest, packed in update.code.items():
            code[digest] = self._snapshot.code[digest] if packed is None else await load(packed)
        for content in update.rules:
            rules[content] = self._rules.get(content) or await load(content)
        mutators = {content: self._mutators.get(content) or await load(content) for content in update.mutators}
        mutation = self._snapshot.mutation
        if mutators.keys() != self._mutators.keys():
            mutation = System(mutators.values(), self._settings.mutation.boundary_keys)
        await self._providers.close_retired()
        if update.opa and update.opa not in self._rego_clients:
            self._rego_clients[update.opa] = RegoClient(update.opa, self._slow_pool, self._providers, self._verdicts)
        self._rules, self._mutators = rules, mutators
        snapshot = Snapshot(
            update.generation,
            list(rules.values()),
            code,
            update.exclusions,
            update.opa,
            mutation=mutation,
            providers=self._providers,
            expansion=update.expansion,
        )
        if rego := self._rego_clients.get(update.opa):
            await self._validator.warm_up(snapshot, rego)
        self._providers.declare(update.providers)
        self._snapshot = snapshot

    async def _opa_in_use(self) -> list[OpaAddress | None]:
        """Closes the clients of OPA processes that no request uses any more. Returns the addresses still in use."""
        for address, rego in list(self._rego_clients.items()):
            if address != self._snapshot.opa and not rego.users:
                await self._rego_clients.pop(address).close()
        return list(self._rego_clients)

    async def _report(self) -> tuple[WebhookStats, str | None]:
        """Returns the request counts, and why this process is not ready."""
        return self._stats, None if self._namespaces.cache.synced.is_set() else self._namespaces.cache.problem

    async def _drain(self) -> None:
        self._listener.draining = True

    async def serve(self, channel: IpcChannel) -> None:
        """Answers the controller's calls until it closes the channel."""
        handlers: dict[str, Callable[..., Awaitable[object]]] = {
            "publish": self._publish,
            "opa_in_use": self._opa_in_use,
            "report": self._report,
            "use_certificate": self._listener.use,
            "drain": self._drain,
            "close": self._listener.close,
        }
        async with asyncio.TaskGroup() as tasks:
            watch = tasks.create_task(self._namespaces.cache.run())
            await channel.serve(handlers)
            watch.cancel()
        for rego in self._rego_clients.values():
            await rego.close()
        await self._providers.close()


async def _main(descriptor: int) -> None:
    channel = await IpcChannel.over(socket.socket(fileno=descriptor))
    settings: Settings = await channel.receive()
    async with Client(settings.connection()) as client:
        webhook = Webhook(client, settings)
        gc.freeze()  # Otherwise a full collection would walk every imported module while a request waits.
        await webhook.serve(channel)


if __name__ == "__main__":
    for number in (signal.SIGTERM, signal.SIGINT):  # The controller drains, and then ends this process.
        signal.signal(number, signal.SIG_IGN)
    logs.configure()
    asyncio.run(_main(int(sys.argv[1])))
