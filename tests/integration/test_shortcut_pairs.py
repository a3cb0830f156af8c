"""Objects that differ only in a text share no verdict if a policy tells them apart, however it is written."""

import random

import msgspec

from tests.support.policies import gatekeeper, rego
from watchclock.policy.catalog import load_catalog
from watchclock.policy.cel import Activation, EvaluationError
from watchclock.policy.cel.environment import Environment
from watchclock.policy.evaluator import evaluator, rego_modules
from watchclock.policy.files import FileSource
from watchclock.policy.outlines import ListedPod
from watchclock.policy.shortcuts import Memory, Shortcuts
from watchclock.policy.verdict_cache import key_of
from watchclock.policy.workloads import POD

PARAMETERS = {"image": "hub/bad", "images": ["hub/bad"], "prefix": "hub/", "none": []}
HEAD = "import future.keywords\nc := input.review.object.spec.containers[0]\n"
REGO = [
    ('image.equals("bad")', "image.equals(text) { c.image == text }"),
    ('image.starts("ba")', "image.starts(text) { startswith(c.image, text) }"),
    (
        'not same(c.name); image.same("bad")',
        "same(text) { c.image == text }\nimage.same(text) { c.image == text }",
    ),
    ('object.get(c.image, "bad", 1) == 2', "object.get(a, b, _) := 2 { a == b }"),
    ('f("bad") == 2', "f(text) := 1 { false } else := 2 { c.image == text }"),
    ('f("bad") == 2', "f(text) := 1 { x := input.parameters.none[_] } else := 2 { c.image == text }"),
    ('f("bad")', "f(text) { false } { c.image == text }"),
    ('f("bad", c.image)', "f(x, x)"),
    ('f(["bad"])', "f([x]) { x == c.image }"),
    ('f(c.image, out); out == "bad"', "f(x) := x"),
    ('f() == "bad"', "f() := c.image"),
    ("f(c.image) == 1", 'default f(_) := 1\nf(x) := 2 { x == "good" }'),
    ('deep.a == "bad"', "deep.a := c.image"),
    ('deep.a["bad"]', "deep.a contains c.image"),
    ('deep.a == "bad"', "deep[k] := c.image { k := `a` }"),
    ('count([1 | x = c.image]) == 1; x = "bad"', ""),
    ('not x = c.image; x = "good"', ""),
    ('every x in ["bad"] { x = c.image }', ""),
    ('some "bad" in [c.image]', ""),
    ('some k, _ in {c.image}; k == "bad"', ""),
    ('{c.image}[x]; x = "bad"', ""),
    ('{[c.image]}[["bad"]]', ""),
    ('object.get({"bad": 1}, [c.image], 0) == 1', ""),
    ('object.get({"a": {c.image}}, ["a", "bad"], 0) != 0', ""),
    ('count({c.image, "bad"}) == 1', ""),
    ("[x | x := both[_][1]][0] == 1", 'both := {x | x := [[c.image, 1], ["c", 2]][_]}'),
    ('sprintf("hub/%v", [c.image]) == input.parameters.image', ""),
    ('startswith(concat("/", ["hub", c.image]), input.parameters.image)', ""),
    ('trim_prefix(input.parameters.image, "hub/") == c.image', ""),
    ('equal(c.image, "bad", true)', ""),
    ('input[_].object.spec.containers[0].image == "bad"', ""),
    ('input := c; input.image == "bad"', ""),
    ('f with input.parameters.image as "bad"', "f { c.image == input.parameters.image }"),
]
CEL = [
    "'hub/' + c.image == variables.params.image",
    "variables.params.image == variables.params.prefix + c.image",
    "'hub/' + c.image in variables.params.images",
    "(c.name + '/' + c.image).startsWith(variables.params.image)",
    "string('hub/' + c.image).startsWith(variables.params.image)",
    "[c].map(d, 'hub/' + d.image).exists(x, x in variables.params.images)",
    "c.?image.optMap(x, 'hub/' + x).orValue(c.name) == variables.params.image",
    "['hub/' + c.image] == variables.params.images",
    "c.image == variables.params.image.replace('hub/', '')",
    "c.image in {'bad': 1}",
    "size(c.image + c.name) == 6",
    "[c.image, 'c'].sortBy(x, x)[0] != 'c'",
    "[?c.?image].exists(i, x, x == 'bad')",
    "c.transformMap(k, v, v).image == 'bad'",
    "c.exists(k, c[k] == 'bad')",
]


def documents():
    for number, (body, head) in enumerate(REGO):
        yield from gatekeeper(f"Rego{number}", rego(f'{body}\nmsg := "no"', HEAD + head), parameters=PARAMETERS)
    for number, test in enumerate(CEL):
        source = {"validations": [{"expression": f"!object.spec.containers.exists(c, {test})"}]}
        yield from gatekeeper(f"Cel{number}", source, parameters=PARAMETERS)


def pod(image):
    spec = {"containers": [{"name": "hub", "image": image}]}
    return ListedPod(POD, msgspec.json.encode({"metadata": {"name": "a"}, "spec": spec}))


async def test_a_violation_is_found_after_a_pod_that_passes():
    catalog = await load_catalog(FileSource(list(documents())))
    assert [f"{each}: {each.problem}" for each in catalog.policies if each.problem] == []
    pods, wrong = [pod("good"), pod("bad")], []
    async with evaluator(rego_modules(catalog.policies, catalog.templates), {}) as judge:
        plain = await judge.evaluate((policy, each) for policy in catalog.policies for each in pods)
        for policy in catalog.policies:
            wanted = [outcome for outcome in plain if outcome[0] is policy]
            assert [(subject, verdict.error) for _, subject, verdict in wanted] == [(pods[1], False)], policy
            judge.needs = {policy: needs} if (needs := await catalog.needs_of(policy)) else {}
            judge.cache = (memory := Memory()).verdicts
            if await Shortcuts(judge, memory).evaluate([(each, (policy,)) for each in pods]) != wanted:
                wrong.append(policy.kind)
    assert not wrong, " ".join(wrong)


GRAMMAR = {
    "B": ["T == T", "T != T", "T in L", "T.startsWith(T)", "L == L", "L.exists(x, B)", "size(L) == 1", "T in object.m"],
    "T": [
        *["object.a", "object.b", "variables.params.a", "x", "'a'", "T + T", "string(T)", "T.replace('*', '')"],
        *["L[0]", "L[?1].orValue(T)", "B ? T : T", "object.m[?T].orValue(T)", "L[?0].optMap(x, T).value()"],
    ],
    "L": [
        *["object.l", "variables.params.l", "[]", "['b']", "[T]", "L + L", "L.map(x, T)", "L.filter(x, B)"],
        *["object.m.map(x, T)", "object.m.transformList(i, x, T)"],
    ],
}


def random_text(dice, symbol, depth):
    forms = [each for each in GRAMMAR[symbol] if depth > 0 or symbol == "B" or not {"B", "T", "L"} & {*each}]
    form = dice.choice(forms).replace("List", "\0")
    parts = (f"({random_text(dice, each, depth - 1)})" if each in GRAMMAR else each for each in form)
    return "".join(parts).replace("\0", "List")


def test_objects_with_one_key_get_one_result_from_cel_that_compares_texts():
    dice, texts = random.Random(18), ["", "a", "b", "c", "aa", "ab", "ba", "bb", "abb"]
    parameters = {"a": "ab", "l": ["a*b", "aab"]}
    objects = [
        {"a": a, "b": b, "l": dice.choices(texts, k=dice.randint(1, 2)), "m": {dice.choice("ab"): dice.choice(texts)}}
        for a in texts
        for b in texts
    ]
    environment = Environment({"object"})
    environment.define_value("params")
    for _ in range(500):
        program = environment.compile(text := f"[object.a].exists(x, {random_text(dice, 'B', dice.randint(2, 3))})")
        reads, by_key = frozenset([program.depends_on.under(parameters)]), {}
        for each in objects:
            try:
                result = program.evaluate(Activation({"object": each}, {"params": parameters}))
            except EvaluationError:
                result = None
            assert by_key.setdefault(key_of(b"", reads, {"object": each}), result) == result, text
