"""The webhook's Rego against a real OPA: what it keeps across snapshots changes no verdict."""

import asyncio
import itertools
import os
import random
import signal
from dataclasses import replace

import aiohttp
import pytest

from tests.fakes.admission_stage import review
from tests.support.admission import MAPS, WORD, saying
from tests.support.policies import rego, template
from watchclock.admission.controller.compiler import Compiler, load_constraint
from watchclock.admission.controller.opa_pool import OpaPool
from watchclock.admission.snapshot import RegoPackage, Rule, Snapshot
from watchclock.admission.webhook.rego import RegoClient
from watchclock.admission.webhook.slow_pool import SlowPool, UnavailableError
from watchclock.admission.webhook.validate import RequestValidator, subject_of
from watchclock.policy.external.model import NoProviders
from watchclock.policy.verdict_cache import VerdictCache

SAYS = "input.review.object.metadata.annotations.word == input.parameters.word"
BODIES = [
    f'{SAYS}; msg := sprintf("%v says it", [input.review.name])',
    f'{SAYS}; msg := "it is said"',
    'input.review.name == input.parameters.word; msg := sprintf("%v", [input.review.object.metadata.annotations])',
    'not input.review.object.metadata.labels[input.parameters.word]; msg := "no label"',
]
WORDS = ["a", "b"]


class Webhook:
    """The webhook's request path, with one cache for all snapshots."""

    def __init__(self):
        self.compiler, self.pool, self.cache, self.clients = Compiler(), OpaPool(), VerdictCache(1 << 20), {}
        self.validator, self.queries = RequestValidator(SlowPool(), self), []

    async def get(self, name, _deadline):
        return {"metadata": {"name": name}}

    async def publish(self, *constraints):
        """Each constraint is given as the body of its template's rule, and its spec."""
        rules, modules = [], {}
        for number, (body, spec) in enumerate(constraints):
            kind = f"Kind{number}"
            version = await self.compiler.compile(kind.lower(), template(kind, rego(body), WORD)["spec"])
            made = load_constraint(kind, "it", {"match": MAPS, **spec}, version)
            scope = (made.spec.match, frozenset({"CREATE"}), frozenset(), ("deny",))
            rules.append(Rule(kind, "it", made.digest, version.digest, made.arguments, *scope, needs=made.needs))
            modules[version.digest] = version.loaded.code
        opa, _ = await self.pool.ensure(modules, 0, dict)
        code = {digest: RegoPackage(each.package, False, each.calls_providers) for digest, each in modules.items()}
        if opa not in self.clients:
            self.clients[opa] = RegoClient(opa, SlowPool(), NoProviders(), self.cache)
        self.snapshot = Snapshot(1, rules, code, [], opa)
        self.plain = Snapshot(1, [replace(each, needs=None) for each in rules], code, [], opa)
        await self.validator.warm_up(self.snapshot, self.clients[opa])

    async def ask(self, document, snapshot=None):
        snapshot, deadline = snapshot or self.snapshot, asyncio.get_running_loop().time() + 60
        subject = subject_of(review(document)["request"])
        results = await self.validator.results(snapshot, self.clients[snapshot.opa], subject, deadline)
        return [(rule.kind, found) for rule, found in results]


@pytest.fixture
async def webhook(monkeypatch):
    made, payload = Webhook(), aiohttp.BytesPayload

    def counting(body):
        made.queries.append(body)
        return payload(body)

    monkeypatch.setattr(aiohttp, "BytesPayload", counting)
    yield made
    for each in made.clients.values():
        await each.close()
    await made.pool.close()


def spec(word, **match):
    return {"parameters": {"word": word}, "match": MAPS | match}


async def test_after_each_random_edit_the_verdicts_are_those_of_plain_evaluation(webhook):
    dice, seen = random.Random(18), set()
    objects = [
        saying(word, name, namespace, labels={label: "x"})
        for word, name, namespace, label in itertools.product(WORDS, repeat=4)
    ]
    constraints = [(body, spec("a")) for body in BODIES[:3]]
    for number in range(12):
        body, old = constraints[position := dice.randrange(3)]
        word = old["parameters"]["word"]
        constraints[position] = [
            (dice.choice([each for each in BODIES if each != body]), old),
            (body, spec("b" if word == "a" else "a")),
            (body, spec(word, excludedNamespaces=[dice.choice(WORDS)])),
        ][number % 3]
        await webhook.publish(*constraints)
        for each in dice.sample(objects, len(objects)):
            found = await webhook.ask(each)
            assert found == await webhook.ask(each, webhook.plain)
            seen.add(len(found))
    assert seen == {0, 1, 2, 3}


async def test_opa_is_asked_only_about_what_an_edit_changed_and_before_the_next_request(webhook, monkeypatch):
    monkeypatch.setattr("watchclock.admission.webhook.validate.WARM_UP_SECONDS", 60)
    await webhook.publish((BODIES[0], spec("a")), (BODIES[0], spec("b")))
    await webhook.ask(saying("a"))
    webhook.queries.clear()
    await webhook.publish((BODIES[0], spec("a", excludedNamespaces=["other"])), (BODIES[1], spec("a")))
    assert {each.count(b'"package"') for each in webhook.queries} == {1}
    webhook.queries.clear()
    assert [each.message for _, each in await webhook.ask(saying("a"))] == ["note says it", "it is said"]
    assert webhook.queries == []


async def test_warming_up_gives_up_on_a_runaway_and_involves_no_provider_and_no_secret(webhook):
    runaway = 'r := numbers.range(1, 2000); r[_] + r[_] + r[_] < 0; input.review.name; msg := "x"'
    calling = 'external_data({"provider": "p", "keys": ["a"]}); msg := "x"'
    await webhook.publish((BODIES[0], spec("a")))
    await webhook.ask(saying("a"))
    await webhook.publish((runaway, {}))
    for document, edited in ((saying("a"), calling), (saying("a", kind="Secret"), BODIES[2])):
        await webhook.publish((BODIES[0], spec("a", kinds=[])))
        assert len(await webhook.ask(document)) == 1
        webhook.queries.clear()
        await webhook.publish((edited, spec("a", kinds=[])))
        assert webhook.queries == []


async def test_a_long_answer_arrives_whole_and_a_dead_opa_gives_none(webhook):
    await webhook.publish((BODIES[2], spec("note")))
    for word in ("x" * 300_000, "short", "y" * 3000):
        [(_, verdict)] = await webhook.ask(saying(word))
        assert verdict.message == f'{{"word": "{word}"}}'
    os.kill(webhook.snapshot.opa.pid, signal.SIGKILL)
    for word in WORDS:  # on the kept connection, and on a new one
        [(_, failure)] = await webhook.ask(saying(word))
        assert isinstance(failure, UnavailableError)
        assert "OPA did not answer" in str(failure)
