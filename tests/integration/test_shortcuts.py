"""No short cut changes a verdict. Each policy here reads its object in a way that a careless projection would break."""

import asyncio
import copy
import json
import random
import subprocess
from collections import Counter
from contextlib import closing
from datetime import UTC, datetime

import msgspec
import pytest

from tests.support.policies import gatekeeper, native, rego, resource_rule, thing
from watchclock.checks.evaluation import built_in
from watchclock.checks.objects import CheckMemory, Examiner
from watchclock.checks.related import Related
from watchclock.checks.settings import CheckSettings
from watchclock.checks.tally import LISTED, Tally
from watchclock.policy import pod_security
from watchclock.policy.catalog import load_catalog
from watchclock.policy.cel import Activation, EvaluationError
from watchclock.policy.cel.environment import Environment
from watchclock.policy.evaluator import Evaluator, evaluator, rego_modules
from watchclock.policy.files import FileSource
from watchclock.policy.outlines import ListedPod
from watchclock.policy.projection import projection
from watchclock.policy.rego import opa
from watchclock.policy.rego.tracer import IMPURE
from watchclock.policy.shortcuts import Memory, Shortcuts
from watchclock.policy.subject import ObjectType, Subject
from watchclock.policy.verdict_cache import key_of
from watchclock.policy.waivers import load_waiver

POD = ObjectType("", "v1", "Pod", "pods", namespaced=True)
HEAD = """import future.keywords
spec := input.review.object.spec
all[c] { c := spec.containers[_] }
exempt(c) {
    listed := object.get(object.get(input, "parameters", {}), "images", [])
    image := c.image
    exemption := listed[_]
    image == exemption
}
"""
REGO = {
    "flag": ("spec.hostPID", ""),
    "counted set": ("count(all) == 1", ""),
    "counted list": ("count(spec.containers) == 2", ""),
    "counted text": ("count(spec.containers[_].name) == 2", ""),
    "counted message": ('count(sprintf("%v", [spec.containers[_].name])) == 2', ""),
    "compared message": ('sprintf("%v!", [spec.containers[_].image]) == "a!"', ""),
    "order of a set": ('names := [c.name | c := all[_]]; names[0] == "a"', ""),
    "two values": ("only.zz", "only := c { c := spec.containers[_] }"),
    "two definitions": ("is_number(f(spec))", "f(s) := s.containers[0].image\nf(s) := s.containers[1].image"),
    "one key twice": ("is_number(by_name[_])", "by_name[c.name] := c { c := spec.containers[_] }"),
    "one key twice in a comprehension": ('{c.name: c.image | c := spec.containers[_]}["zz"]', ""),
    "member of a set": ('{c.image | c := spec.containers[_]}["a"]', ""),
    "member of a list": ('"a" in spec.containers[_].args', ""),
    "keys": ('{key | spec.containers[_][key]} - {"name", "image"} == set()', ""),
    "chosen key": ("input.review.object.metadata.labels[spec.containers[_].name]", ""),
    "type": ("is_string(spec.containers[_].args)", ""),
    "default": ('object.get(spec, ["containers", 0, "image"], "a") == "a"', ""),
    "every": ('every c in spec.containers { c.image != "a" }', ""),
    "walk": ('walk(spec, [_, "bb"])', ""),
    "unified later": ('c.image == "a"; c = spec.containers[_]', ""),
    "else": ('g == "a"', "g := spec.containers[1].image { spec.hostPID } else := spec.containers[0].name"),
    "exempt": ("c := all[_]; not exempt(c); c.args", ""),
    "other parameters": ('exempt(spec.containers[_]) with input.parameters.images as ["a"]', ""),
    "namespace": ("input.review.namespaceObject.metadata.labels.a", ""),
    "whole review": ('contains(json.marshal(input.review), "bb")', ""),
}
SHOWN = ["input.review.name", "spec.containers[_]", "[c.image | c := all[_]]", "all"]
CEL = [
    "object.spec.containers.all(c, c.image != 'a')",
    "size(object.spec.containers.filter(c, has(c.args)).map(c, c.name + object.metadata.name)) == 0",
    "!('a' in object.metadata.labels) || request.namespace == 'a'",
    "!has(namespaceObject.metadata.labels.a)",
]
TEXTS = ["a", "bb", "c"]


def documents():
    for number, (body, head) in enumerate(REGO.values()):
        code = rego(f'{body}\nmsg := sprintf("%v", [{SHOWN[number % len(SHOWN)]}])', HEAD + head)
        yield from gatekeeper(f"Rego{number}", code)
    exempting = rego('c := all[_]; not exempt(c); msg := "no"', HEAD)
    yield from gatekeeper("Exempting", exempting, parameters={"images": ["a"]})
    for number, expression in enumerate(CEL):
        source = {"validations": [{"expression": expression, "messageExpression": "object.metadata.name"}]}
        yield from gatekeeper(f"Cel{number}", source)
    rules = [resource_rule("pods", operations=["UPDATE"]), resource_rule("pods", resourceNames=["a"])]
    yield from native("by-name", {"validations": [{"expression": "request.operation == 'UPDATE'"}]}, rules)
    limit = {"validations": [{"expression": "params.data.allowed == 'a'"}]}
    reference = {"paramRef": {"name": "limit", "parameterNotFoundAction": "Allow"}}
    yield from native("local", limit, None, reference, paramKind={"apiVersion": "v1", "kind": "ConfigMap"})
    for each in TEXTS:
        yield thing("ConfigMap", "limit") | {
            "metadata": {"name": "limit", "namespace": each},
            "data": {"allowed": each},
        }


def random_pod(dice):
    def container():
        args = dice.choice([None, None, [], ["a"], ["bb"], "a", False])
        return {"name": dice.choice(TEXTS), "image": dice.choice(TEXTS)} | ({} if args is None else {"args": args})

    containers = [container() for _ in range(dice.randint(1, 2))]
    if dice.random() < 0.3:
        containers = [containers[0], copy.deepcopy(containers[0])]
    labels = dict.fromkeys(dice.sample(TEXTS, dice.randint(0, 1)), "x")
    metadata = {"name": dice.choice(TEXTS), "namespace": dice.choice(TEXTS), "labels": labels}
    spec = {"containers": containers} | dice.choice([{}, {"hostPID": True}, {"hostPID": False}])
    namespace = dice.choice([None, {"metadata": {"labels": {}}}, *[{"metadata": {"labels": {"a": "x"}}}] * 4])
    return Subject(
        POD, {"apiVersion": "v1", "kind": "Pod", "metadata": metadata, "spec": spec}, namespace_object=namespace
    )


def listed(outcomes):
    return Counter((str(policy), id(subject), repr(verdict)) for policy, subject, verdict in outcomes)


async def catalog_of(*objects):
    catalog = await load_catalog(FileSource(list(objects)))
    assert [each.problem for each in catalog.policies if each.problem] + catalog.problems == []
    return catalog


@pytest.mark.slow
async def test_random_pods_get_the_same_verdicts_with_and_without_short_cuts(monkeypatch):
    catalog, dice, asked = await catalog_of(*documents()), random.Random(18), Counter()
    policies = catalog.policies + pod_security.policies(["restricted"])
    pods, evaluate = [random_pod(dice) for _ in range(120)], Evaluator._evaluate_rego

    async def counting(self, cases):
        asked.update(policy.kind for policy, _ in cases)
        return await evaluate(self, cases)

    async with evaluator(rego_modules(policies, catalog.templates), {}) as judge:
        plain = {each: await judge.evaluate((each, pod) for pod in pods) for each in policies}
        assert [str(each) for each in catalog.policies if len({pod for _, pod, _ in plain[each]}) in (0, 120)] == []
        monkeypatch.setattr(Evaluator, "_evaluate_rego", counting)
        judge.needs = {each: needs for each in policies if (needs := await catalog.needs_of(each))}
        judge.cache = (memory := Memory()).verdicts
        # Alone, a policy cannot profit from what another reads. Together, they share a lookup and a projection.
        for group in [*((each,) for each in policies), tuple(policies)]:
            shortcuts = Shortcuts(judge, memory)
            halves = [await shortcuts.evaluate([(pod, group) for pod in half]) for half in (pods[:60], pods[60:])]
            wanted = listed(outcome for each in group for outcome in plain[each])
            assert listed(halves[0] + halves[1]) == wanted, group[0]
    assert len(judge.needs) == len(policies)
    assert asked["Rego0"] < len(pods) / 2


A, B, C = TOKENS = [f"kube-api-access-{each * 5}" for each in "abc"]
PARAMETERS = {"images": ["ab*", "abc", "b*c*", 5], "volume": A, "most": A[:-3]}
SAME = "same(x, y) { x == y }\nmounts[m] { m := spec.containers[_].volumeMounts[_] }\ntoken := spec.volumes[0].name\n"
NEVER = "same(token, spec.containers[0].name)"
ONLY_COMPARED_REGO = [
    ("mounts[_].name == token", ""),
    ("by_name[_].zz", "by_name[c.name] := c { c := spec.containers[_] }"),
    ("all[_].image == input.parameters.images[_]", ""),
    ('has(spec, "nodeSelector"); has(spec.nodeSelector, "z")', "has(holder, key) { holder[key] }"),
    ('startswith(all[_].image, trim_suffix(input.parameters.images[_], "*"))', ""),
]
COMPARED_REGO = [
    *ONLY_COMPARED_REGO,
    (f'token == "{A}"', ""),
    ("input.parameters.volume == token", ""),
    ("startswith(token, input.parameters.most)", ""),
    ("startswith(input.parameters.images[1], all[_].image)", ""),
    ('startswith(all[_].image, trim_suffix("zyx", "x"))', ""),
    ("all[_].image == upper(input.parameters.images[_])", ""),
    ("token < mounts[_].name", ""),
    (f'spec.nodeSelector["{B}"]', ""),
    (f'not {NEVER}; same(token, "{A}")', ""),
    (f'not {NEVER}; same(token, lower("{A}"))', ""),
    (f'not {NEVER}; same(token, sprintf("%v", ["{A}"]))', ""),
    (f'not {NEVER}; [x] := ["{A}"]; same(token, x)', ""),
    (f'not {NEVER}; lower("{A}", x); same(token, x)', ""),
    (f'not {NEVER}; x = y; y = "{A}"; same(token, x)', ""),
    (f'not {NEVER}; {{"{A}": 1}}[x]; same(token, x)', ""),
    (f"not {NEVER}; same(token, deep.b.c)", f'deep.b.c := "{A}"'),
    (f"not {NEVER}; same(spec.nodeSelector, {{}})", ""),
    (f"not {NEVER}; same(spec.nodeSelector, dead)", "dead[k] := 1 { k := input.parameters.none[_] }"),
    ("one.zz", f'one := token\none := "{A}"'),
    ("pair.a.zz", f'pair[k] := token {{ k := "a" }}\npair[k] := "{A}" {{ k := "a" }}'),
    ('keyed[k]; k == "ab"', "keyed[c.image] := 1 { c := all[_] }"),
    ('sets[_][k]; k == "ab"', "sets[c.name] := {c.image} { c := spec.containers[0] }"),
    (f'same(token, input.review.object.other) with input.review.object.other as "{A}"', ""),
]
ONLY_COMPARED_CEL = [
    "c.volumeMounts.exists(m, m.name == token)",
    "c.image in variables.params.images",
    "variables.params.images.exists(e, string(c.image).startsWith(string(e).replace('*', '')))",
    "c.image in object.spec.containers.filter(d, d.name == 'a').map(d, d.image)",
]
COMPARED_CEL = [
    *ONLY_COMPARED_CEL,
    f"token in [c.name, '{A}']",
    f"token == (c.name == 'a' ? c.image : '{A}')",
    "token == (c.name == 'a' ? c.image : variables.params.volume)",
    "token == (c.name == 'a' ? c.image : variables.params.volume.lowerAscii())",
    "c.image == c.name + c.name",
    "c.image == variables.params.images[1] + variables.params.images[1]",
    "c.image in object.spec.nodeSelector",
    "object.spec.nodeSelector in [c.volumeMounts, {}]",
    "variables.params.images[1].startsWith(c.image)",
]


def comparing_documents():
    for number, (body, head) in enumerate(COMPARED_REGO):
        code = rego(f'{body}\nmsg := sprintf("%v", [{["token", "all", "1"][number % 3]}])', HEAD + SAME + head)
        yield from gatekeeper(f"Rego{number}", code, parameters=PARAMETERS)
    for number, test in enumerate(COMPARED_CEL):
        expression = f"![object.spec.volumes[0].name].exists(token, object.spec.containers.exists(c, {test}))"
        source = {"validations": [{"expression": expression, "messageExpression": "object.spec.volumes[0].name"}]}
        yield from gatekeeper(f"Cel{number}", source, parameters=PARAMETERS)


def random_replicas(dice):
    """Three Pods that differ only where the name of their token's volume stands."""
    images = ["a", "aa", "ab", "abc", "abcabc", "abd", "ABC", "b", "bc", "bd", "z", "zy", "5", "6", *["TOKEN"] * 3]
    containers = [
        {"name": dice.choice("ab"), "image": dice.choice(images), "volumeMounts": [{"name": mount}]}
        for mount in dice.choices(["TOKEN", "TOKEN", "z", B], k=dice.choice([1, 1, 2]))
    ]
    if dice.random() < 0.2:
        containers = [containers[0], containers[0] | dice.choice([{}, {"tty": True}])]
    selector = dict.fromkeys(dice.choice([[], [], ["z"], ["TOKEN"], TOKENS[:1], TOKENS[:1]]), "x")
    spec = {"volumes": [{"name": "TOKEN"}, {"name": "z"}], "containers": containers, "nodeSelector": selector}
    text = msgspec.json.encode({"metadata": {"name": "a", "managedFields": []}, "spec": spec})
    return [ListedPod(POD, text.replace(b"TOKEN", each.encode())) for each in dice.sample(TOKENS, 3)]


@pytest.mark.slow
async def test_replicas_and_other_images_get_the_same_verdicts_with_and_without_short_cuts():
    catalog, dice = await catalog_of(*comparing_documents()), random.Random(18)
    pods, policies = [pod for _ in range(90) for pod in random_replicas(dice)], catalog.policies
    async with evaluator(rego_modules(policies, catalog.templates), {}) as judge:
        plain = {each: await judge.evaluate((each, pod) for pod in pods) for each in policies}
        assert [str(each) for each in policies if len({pod for _, pod, _ in plain[each]}) in (0, len(pods))] == []
        judge.needs = {each: await catalog.needs_of(each) for each in policies}
        judge.cache, wrong = (memory := Memory()).verdicts, []
        for group in [*((each,) for each in policies), tuple(policies)]:
            found = await Shortcuts(judge, memory).evaluate([(pod, group) for pod in pods])
            wrong += [] if listed(found) == listed(one for each in group for one in plain[each]) else [str(group[0])]
    assert not wrong, " ".join(wrong)


async def test_a_replica_or_another_image_that_policies_only_compare_is_not_even_decoded():
    catalog = await catalog_of(*comparing_documents())
    kinds = [f"Rego{n}" for n in range(len(ONLY_COMPARED_REGO))] + [f"Cel{n}" for n in range(len(ONLY_COMPARED_CEL))]
    group = tuple(each for each in catalog.policies if each.kind in kinds)

    def pod(token, image):
        container = {"name": "b", "image": image, "volumeMounts": [{"name": "z"}]}
        spec = {"volumes": [{"name": token}], "containers": [container], "nodeName": token[-1]}
        return ListedPod(POD, msgspec.json.encode({"metadata": {"name": token[-1]}, "spec": spec}))

    pods = [pod(A, "shop:1"), pod(B, "shop:1"), pod(C, "shop:2")]
    async with evaluator(rego_modules(group, catalog.templates), {}) as judge:
        judge.needs = {each: await catalog.needs_of(each) for each in group}
        assert await Shortcuts(judge, memory := Memory()).evaluate([(each, group) for each in pods]) == []
    assert ["object" in vars(each) for each in pods] == [True, False, False]
    assert len(memory.keys._new) == 2  # The replica was recognised by its text alone.


def test_the_checks_give_the_same_results_with_and_without_short_cuts():
    dice, memory, time = random.Random(18), CheckMemory(), datetime(2030, 1, 1, tzinfo=UTC)
    texts = []
    for number in range(300):
        context = dice.choice([{}, {"privileged": True}, {"runAsUser": 1}, {"capabilities": {"drop": ["ALL"]}}])
        context = {"privileged": "bad"} if number % 50 == 0 else context
        source = dice.choice([{"hostPath": {}}, {"projected": {"sources": [{"serviceAccountToken": {}}]}}])
        spec = {"volumes": [{"name": dice.choice(TOKENS)} | source], "serviceAccountName": dice.choice("ab")}
        spec["containers"] = [{"name": dice.choice(TEXTS), "securityContext": context}]
        metadata = {"name": f"pod-{number}", "namespace": dice.choice(["a", "a", "b", "kube-system"])}
        status = {"phase": dice.choice(["Running", "Running", "Failed"])}
        texts.append(msgspec.json.encode({"metadata": metadata, "spec": spec, "status": status}))
    terms = {"owner": "a", "reason": "a", "expiresAt": "2031-01-01T00:00:00Z", "match": {"namespaces": ["b"]}}
    waiver = load_waiver({"metadata": {"name": "b"}, "spec": terms | {"policy": {"name": "cis-5.2.11"}}})
    checks = {name: each for name, each in built_in().items() if each and "'Pod'" in str(each.definition.kinds)}

    def results(pods, unknown):
        tallies = [Tally(name, each.definition, each, [waiver], time) for name, each in checks.items()]
        with closing(Related()) as related:
            related.unknown, related._is_bound = unknown, lambda _, account: account == "a"
            examiner = Examiner(tallies, related, CheckSettings(), memory)
            for pod in pods:
                examiner.add(pod)
        return [each.result() for each in tallies]

    for unknown in ({}, {("related", "accountIsBound"): "cannot list"}, {}):
        plain = results([Subject(POD, ListedPod(POD, each).object) for each in texts], unknown)
        assert results(pods := [ListedPod(POD, each) for each in texts], unknown) == plain
    assert {"Failed", "Passed"} <= {each.status for each in plain}
    assert any(each.waived > LISTED < each.failed and each.exempt for each in plain)
    assert sum("object" not in vars(each) for each in pods) > len(pods) / 3


FORMS = [
    *[
        "_ + _",
        "_ == _",
        "_ != null",
        "_[_]",
        "_[?_]",
        "_.a",
        "_.?b",
        "has(_.a)",
        "size(_)",
        "'a' in _",
        "_ in _",
        "[_, _]",
    ],
    *["{'a': _}", "_.filter(x, _ == _)", "_.map(x, _)", "_.all(x, _ != _)", "_.exists(i, x, _ == _)", "_.orValue(_)"],
    *["_.optMap(x, _)", "_.transformList(i, x, _)", "_.sortBy(x, _)", "has(object.a) ? _ : _", "_.hasValue()"],
]
ATOMS = ["object", "object.a", "object.b", "variables.it", "x", "x", "x.a", "0", "'a'", "[]"]


def random_value(dice, depth):
    match dice.randrange(3) if depth else 0:
        case 1:
            return [random_value(dice, depth - 1) for _ in range(dice.randint(0, 2))]
        case 2:
            return {key: random_value(dice, depth - 1) for key in dice.sample("abc", dice.randint(1, 3))}
    return dice.choice(["a", "a", "bb", "", 0, 1, True, None])


def random_expression(dice, depth):
    first, *rest = (dice.choice(FORMS) if depth and dice.random() < 0.8 else dice.choice(ATOMS)).split("_")
    return first + "".join(f"({random_expression(dice, depth - 1)}){each}" for each in rest)


def result_of(program, document):
    try:
        return repr(program.evaluate(Activation({"object": document}, {})))
    except EvaluationError:
        return None


def test_a_cel_expression_gives_the_same_result_on_its_projection():
    dice = random.Random(18)
    objects = [{"a": random_value(dice, 2), "b": random_value(dice, 2)} for _ in range(60)]
    for _ in range(600):
        environment = Environment({"object"})
        environment.define("it", f"[object.b].map(x, {random_expression(dice, 1).replace('variables.it', 'x')})")
        program = environment.compile(text := f"[object.a].map(x, {random_expression(dice, dice.randint(1, 3))})")
        project = projection(frozenset([program.depends_on]))
        by_key = {}
        for each in objects:
            result = result_of(program, each)
            assert result_of(program, project({"object": each})["object"]) == result, text
            key = key_of(b"", frozenset([program.depends_on]), {"object": each})
            assert by_key.setdefault(key, result) == result, text


@pytest.mark.parametrize(
    "body",
    [
        "time.now_ns() > 0",
        'rand.intn("a", 2) == 0',
        "data.inventory.cluster",
        'external_data({"provider": "p", "keys": []})',
        "time.weekday(1) with time.weekday as uuid.rfc4122",
    ],
)
def test_a_policy_that_reads_more_than_the_review_gets_no_short_cut(body):
    async def needs():
        catalog = await load_catalog(FileSource(gatekeeper("Other", rego(f'{body}\nmsg := "no"'))))
        return await catalog.needs_of(catalog.policies[0])

    assert asyncio.run(needs()) is None


def test_every_function_that_opa_calls_nondeterministic_is_known():
    output = subprocess.run([opa.program(), "capabilities", "--current"], capture_output=True, check=True).stdout
    names = [each["name"] for each in json.loads(output)["builtins"] if each.get("nondeterministic")]
    assert "time.now_ns" in names
    assert [each for each in names if not each.startswith(IMPURE)] == []


async def test_an_image_is_read_only_where_the_parameters_exempt_some_and_a_name_only_for_the_message():
    code = rego('c := all[_]; not exempt(c); c.args; msg := sprintf("%v", [input.review.name])', HEAD)
    pod = {"name": "shop", "object": {"spec": {"containers": [{"image": "a", "args": ["b"], "env": []}]}}}
    for parameters, image in (({}, {}), ({"images": ["c"]}, {"image": "a"})):
        catalog = await catalog_of(*gatekeeper("Exempting", code, parameters=parameters))
        needs = await catalog.needs_of(catalog.policies[0])
        assert projection(frozenset([needs.deciding]))(pod) == {
            "name": "",
            "object": {"spec": {"containers": [{"args": [], **image}]}},
        }
        assert projection(needs.all)(pod)["name"] == "shop"
