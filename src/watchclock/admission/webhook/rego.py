"""Evaluates a request's Rego constraints in OPA."""

import asyncio
from collections.abc import Sequence
from functools import partial
from typing import Any

import aiohttp
import msgspec

from watchclock.admission import deep_json
from watchclock.admission.snapshot import OpaAddress, RegoPackage, Rule
from watchclock.admission.webhook.slow_pool import SlowPool, UnavailableError
from watchclock.core.model import Json
from watchclock.policy.external.model import Lookup
from watchclock.policy.model import Verdict
from watchclock.policy.rego import external
from watchclock.policy.rego.query import RESULTS_PATH, rego_review, rego_verdict, resident_bytes, results_of
from watchclock.policy.subject import PolicyError, Subject
from watchclock.policy.verdict_cache import VerdictCache, narrowed

RuleResult = tuple[Rule, Verdict | UnavailableError]
"""A constraint with one of its verdicts, or with the reason why it could not be evaluated."""
Check = tuple[Rule, RegoPackage]
"""A constraint and its Rego package."""

INLINE_SECONDS, INLINE_SECONDS_PER_QUERY, INLINE_SECONDS_PER_BYTE = 0.1, 0.02, 0.3e-6
"""The seconds that a query gets before it moves to the slow pool: a base, plus some per running query and per byte."""
_LAST_QUERY_SECONDS = 0.15
"""The time that is kept back from Providers, so that the policy can still act on their failure."""


class RegoClient:
    """The client of one OPA process. All clients share one cache, whose keys include the code and the parameters."""

    def __init__(self, address: OpaAddress, slow_pool: SlowPool, providers: Lookup, cache: VerdictCache) -> None:
        self._providers = providers
        self._address = address
        self._slow_pool = slow_pool
        self._http = aiohttp.ClientSession(
            "http://opa",
            connector=aiohttp.UnixConnector(address.socket, limit=0),
            timeout=aiohttp.ClientTimeout(),
            skip_auto_headers=["Accept-Encoding", "User-Agent"],
            cookie_jar=aiohttp.DummyCookieJar(),
        )
        self._cache = cache
        self._queries = 0
        self.users = 0
        """The number of running requests whose snapshot uses this OPA."""

    async def close(self) -> None:
        await self._http.close()

    async def evaluate(self, checks: Sequence[Check], subject: Subject, deadline: float) -> list[RuleResult]:
        """Takes what it can from the cache, evaluates the other checks, and caches their verdicts."""
        review, results, keys = rego_review(subject), list[RuleResult](), list[tuple[Check, bytes | None]]()
        for check in checks:
            known, key = self._cache.get(check[0].needs, review)
            if known is None:
                keys.append((check, key))
            else:
                results += [(check[0], verdict) for verdict in known]
        if not keys:
            return results
        sent = narrowed(review, (rule.needs for (rule, _), _ in keys))
        found = await self._ask_opa([check for check, _ in keys], sent, deadline)
        for (rule, _), key in keys:
            own = [result for each, result in found if each is rule]
            if len(verdicts := [each for each in own if isinstance(each, Verdict)]) == len(own):
                self._cache.put(rule.needs, review, key, verdicts)
        order = {id(rule): position for position, (rule, _) in enumerate(checks)}
        return sorted(results + found, key=lambda result: order[id(result[0])])

    async def _ask_opa(self, checks: Sequence[Check], sent: Json, deadline: float) -> list[RuleResult]:
        """Evaluates all checks in one query.

        If that query fails or is slow, each check is retried alone, to isolate the cause. A check that calls
        Providers is always evaluated alone.
        """
        try:
            review = msgspec.Raw(msgspec.json.encode(sent))
        except RecursionError:
            review = msgspec.Raw(await deep_json.encode(sent))
        if not (calling := [check for check in checks if check[1].calls_providers]):
            return await self._evaluate_together(checks, review, deadline)
        batches = await asyncio.gather(
            self._evaluate_together([check for check in checks if not check[1].calls_providers], review, deadline),
            *(self._evaluate_alone(check, review, deadline) for check in calling),
        )
        return [result for batch in batches for result in batch]

    async def _evaluate_together(
        self, checks: Sequence[Check], review: msgspec.Raw, deadline: float
    ) -> list[RuleResult]:
        if len(checks) > 1:
            try:
                async with asyncio.timeout_at(min(self._inline_deadline(review), deadline)):
                    return _verdicts(checks, results_of(await self._query(checks, review)))
            except (TimeoutError, PolicyError, UnavailableError):
                pass
        batches = await asyncio.gather(*(self._evaluate_alone(check, review, deadline) for check in checks))
        return [result for batch in batches for result in batch]

    def _inline_deadline(self, review: msgspec.Raw) -> float:
        """Returns the deadline for a query outside the slow pool."""
        allowed = INLINE_SECONDS + INLINE_SECONDS_PER_QUERY * self._queries + INLINE_SECONDS_PER_BYTE * len(review)
        return asyncio.get_running_loop().time() + allowed

    async def _evaluate_alone(self, check: Check, review: msgspec.Raw, deadline: float) -> list[RuleResult]:
        """Evaluates one check. While it waits for a Provider, it holds no slot and no query."""
        rule, query = check[0], partial(self._query_patiently, check, review, deadline)
        try:
            if not check[1].calls_providers:
                return _verdicts([check], results_of(await query(None)))
            results, failures = await external.evaluate(query, self._providers, deadline - _LAST_QUERY_SECONDS)
            return [*_verdicts([check], results), *((rule, UnavailableError(each)) for each in failures.values())]
        except TimeoutError:
            return [(rule, UnavailableError("it did not finish in time"))]
        except UnavailableError as error:
            return [(rule, error)]
        except PolicyError as error:
            return [(rule, Verdict(str(error), error=True))]

    async def _query_patiently(self, check: Check, review: msgspec.Raw, deadline: float, answers: Json | None) -> Json:
        """Sends the query of one check, and repeats it in the slow pool if it takes too long."""
        try:
            async with asyncio.timeout_at(min(self._inline_deadline(review), deadline)):
                return await self._query([check], review, answers)
        except TimeoutError:
            async with asyncio.timeout_at(deadline), self._slow_pool.slot(check[0].kind, check[0].name):
                return await self._within_memory(check, review, answers)

    async def _within_memory(self, check: Check, review: msgspec.Raw, answers: Json | None) -> Json:
        """Sends the query of one check, and cancels it if OPA exceeds its memory ceiling."""
        query = asyncio.create_task(self._query([check], review, answers))
        try:
            while not (await asyncio.wait([query], timeout=0.05))[0]:
                if resident_bytes(self._address.pid) > self._address.memory_limit:
                    raise UnavailableError("it took too much memory")
            return query.result()
        finally:
            query.cancel()  # This closes the connection, which stops OPA's evaluation.

    async def _query(self, checks: Sequence[Check], review: msgspec.Raw, answers: Json | None = None) -> Json:
        """Returns OPA's response. With `answers`, even if empty, it includes the calls of external_data."""
        listed = [
            {"package": package.name, "parameters": {} if rule.parameters is None else rule.parameters}
            for rule, package in checks
        ]
        item = {"review": review, "checks": list(range(len(checks)))}
        path, given = (RESULTS_PATH, {}) if answers is None else (external.TRACED_PATH, {"answers": answers})
        self._queries += 1
        try:
            body = msgspec.json.encode({"input": {"checks": listed, "items": [item], **given}})
            async with self._http.post(path, data=aiohttp.BytesPayload(body)) as response:
                answer: Json = msgspec.json.decode(await response.read())
        except aiohttp.ClientError as error:
            raise UnavailableError(f"OPA did not answer: {error}") from error
        except (msgspec.DecodeError, RecursionError) as error:
            raise PolicyError(f"its result cannot be read: {error}") from error
        finally:
            self._queries -= 1
        return answer


def _verdicts(checks: Sequence[Check], results: list[Any]) -> list[RuleResult]:
    return [(checks[position][0], rego_verdict(found)) for _, position, found in results]
