"""Admission while policies change, break or run away."""

import json
import os
import re
import signal
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import pytest

from scripts.process import wait_for
from tests.fakes.admission_stage import review, staged
from tests.support import measure
from tests.support.admission import (
    CONFIGURATION,
    ENGINES,
    MAPS,
    NATIVES,
    Direct,
    Outcome,
    Policies,
    forbid,
    forbidding,
    saying,
    steady,
    waiver,
)
from tests.support.policies import check, config, constraint, pod, template, thing
from watchclock.admission.https import MAX_BODY

pytestmark = pytest.mark.slow

TIMEOUT = 6
RBAC = "rbac.authorization.k8s.io"


@pytest.fixture(scope="module")
def stage(tmp_path_factory):
    with staged(tmp_path_factory.mktemp("changes"), {"failurePolicy": "Fail", "timeoutSeconds": TIMEOUT}) as stage:
        stage.start(settleSeconds=3)  # as in a pod, since a busy API server needs that long to load a policy
        Policies(stage.api).add(thing("Namespace", "shop"), *(forbidding(engine) for engine in ENGINES))
        yield stage
        assert "traceback" not in stage.log.read_text().lower()


@pytest.fixture
def world(stage):
    world = Policies(stage.api)
    yield world
    world.clear()
    wait_for("the rules and policies to go", lambda: not world.covered() and not world.generated())


def errors(entry):
    return " ".join(each["message"] for each in entry.get("errors", []))


def rego(body):
    return f'package p\nviolation[{{"msg": msg}}] {{ {body} }}'


def test_a_broken_edit_leaves_the_last_good_version_in_force_also_across_a_restart(world, stage):
    kinds = {engine: f"Kept{engine.title()}" for engine in ENGINES}
    world.add(*(forbidding(engine, kind) for engine, kind in kinds.items()))
    world.add(*(forbid(kind, f"{engine}-template") for engine, kind in kinds.items()))
    world.add(*(forbid(engine.title(), f"{engine}-constraint") for engine in ENGINES))
    words = [f"{engine}-{what}" for engine in ENGINES for what in ("template", "constraint")]

    stage.stop(signal.SIGKILL)
    # The check fails open, so these get in. The schema would prune the constraints' parameters if it reached the CRD.
    other = {"type": "object", "properties": {"other": {"type": "string"}}}
    broken = [
        template(kind, "package p\n{" if engine == "rego" else check("("), other) for engine, kind in kinds.items()
    ]
    broken += [forbid(engine.title(), "new", f"{engine}-constraint", enforcementAction="block") for engine in ENGINES]
    abyss = template("Abyss", check("true", more=json.loads("[" * 700 + "]" * 700)))
    world.added.append(abyss)
    for document in [*broken, abyss]:
        stage.api.apply(document)
    stage.start(settleSeconds=3)
    for document in broken:
        assert re.search(r"(rego:2|line 1, column 2|'block').*last good version stays", errors(world.entry(document)))
    for word in words:
        assert world.create(saying(word)).message.endswith(f"[{word}] note says {word}")
    assert world.create(saying("new")).code == 201
    assert stage.metric("gatekeeper_constraint_templates", status="error") == 4
    assert errors(world.entry(abyss)) == "its spec is nested more than 100 deep"
    assert stage.api.get(forbid("KeptRego", "rego-template"))["spec"]["parameters"] == {"word": "rego-template"}

    repaired = [forbid(engine.title(), f"{engine}-new", f"{engine}-constraint") for engine in ENGINES]
    world.add(*repaired)
    for engine, document in zip(ENGINES, repaired, strict=True):
        world.until(saying(f"{engine}-new"), 403)
        assert (world.create(saying(f"{engine}-constraint")).code, errors(world.entry(document))) == (201, "")


def test_a_template_edit_that_a_constraint_does_not_fit_leaves_that_constraint_on_the_old_code(world):
    def numbered(text, least):
        schema = {"type": "object", "properties": {"size": {"type": "integer", "minimum": least}}}
        return template("Sized", rego(f'msg := "{text}"'), schema)

    small, large = (constraint("Sized", name, MAPS, parameters={"size": len(name)}) for name in ("a", "bbb"))
    world.add(numbered("old", 0), small, large)
    world.add(numbered("new", 2))
    wait_for("the error", lambda: "spec.parameters.size" in errors(world.entry(small)))
    assert world.create(saying("x")).message.endswith("[a] old\n[bbb] new")


def test_under_ten_changes_a_second_every_answer_is_that_of_one_whole_generation(world, stage):
    """Each edit changes a template's code together with its library or variable, for two constraints at once."""

    def edited(engine, number):
        if engine == "Cel":
            validations = [{"expression": "false", "messageExpression": f"'{number} ' + variables.mark"}]
            variables = [{"name": "mark", "expression": f"'{number}'"}]
            return template("WholeCel", {"validations": validations, "variables": variables, "generateVAP": False})
        code = rego(f'msg := concat(" ", ["{number}", data.lib.mark.text])')
        return template("WholeRego", code, libs=[f'package lib.mark\ntext := "{number}"'])

    engines = ("Cel", "Rego")
    world.add(*(edited(engine, 0) for engine in engines))
    world.add(*(constraint(f"Whole{engine}", name, MAPS) for engine in engines for name in "ab"))
    ask, request, started = Direct(stage).ask, review(saying("x")), time.monotonic()
    with steady(lambda: ask(request), threads=4) as answers, ThreadPoolExecutor(4) as editors:
        for number in range(1, 61):
            time.sleep(max(started + number / 10 - time.monotonic(), 0))
            editors.submit(stage.api.apply, edited(engines[number % 2], number))
        editors.shutdown()
        for engine in engines:
            stage.api.apply(edited(engine, 99))
        wait_for("the last edits", lambda: ask(request)["status"]["message"].count("99") == 8)
    generations = {}
    for answer in answers:
        message = answer["status"]["message"]
        assert re.fullmatch(r"\[a\] (\d+) \1\n\[b\] \1 \1\n\[a\] (\d+) \2\n\[b\] \2 \2", message)
        assert generations.setdefault(answer["auditAnnotations"]["generation"], message) == message
    assert 2 < len(generations) <= time.monotonic() - started + 2  # at most one a second
    wait_for("the old OPAs to go", lambda: len(opas(stage)) == 1)


def opas(stage):
    found = []
    for pid in measure.tree(stage.process.pid):
        with suppress(OSError):
            found += [pid] * (b"--server" in Path(f"/proc/{pid}/cmdline").read_bytes())
    return found


def test_a_waiver_stops_applying_when_it_expires(world, stage):
    world.add(*(forbid(engine.title(), engine, "moving") for engine in ENGINES))
    world.add(short := waiver("short", "moving", {"namespaces": ["shop"]}, seconds=7))
    for engine in ENGINES:
        world.until(saying(engine, engine), 201)
        world.add(saying(engine, engine))
    assert {waived for *_, waived in world.audit()} == {"short"}
    for engine in ENGINES:
        world.until(saying(engine), 403)
    assert [waived for *_, waived in world.audit()] == [None] * 3
    wait_for("its status", lambda: stage.api.get(short)["status"]["conditions"][0]["reason"] == "Expired")


def test_no_forbidden_object_gets_in_while_a_policy_moves_to_the_api_server_and_back(world, stage):
    def judge():
        return "native" if "ValidatingAdmissionPolicy" in world.create(saying("moved")).message else "webhook"

    world.add(forbidding("cel", "Moving"), moved := forbid("Moving", "moved"))
    with steady(lambda: world.create(saying("moved")).code) as codes:
        world.add(forbidding("native", "Moving"))
        wait_for("the webhook to let go", lambda: not world.covered())
        assert judge() == "native"
        # Only the API server checks types, so it refuses this one.
        untyped = forbidding("native", "Moving")
        untyped["spec"]["targets"][0]["code"][0]["source"]["variables"] = [{"name": "a", "expression": "[1, 'a']"}]
        world.add(untyped)
        wait_for("the webhook to take over", lambda: judge() == "webhook")
    assert set(codes) == {403}

    def points():
        """An edit of the template does not raise the constraint's generation, so its status can be an older one."""
        found = world.entry(moved)["enforcementPointsStatus"]
        return [each["state"] for each in found] == ["enforced", "error"] and found

    _, native = wait_for("the status of the refused policy", points)
    assert "the API server refuses it" in native["message"]


def test_a_constraint_scoped_to_the_api_server_outlives_an_edit_that_it_refuses(world):
    scope = [{"action": "deny", "enforcementPoints": [{"name": "vap.k8s.io"}]}]
    world.add(edited := forbidding("native", "Scoped"))
    world.add(forbid("Scoped", "scoped", enforcementAction="scoped", scopedEnforcementActions=scope))
    world.until(saying("scoped"), 403)
    edited["spec"]["targets"][0]["code"][0]["source"]["variables"] = [{"name": "a", "expression": "[1, 'a']"}]
    world.add(edited)
    wait_for("the old policy to go", lambda: not world.generated())
    assert world.create(saying("scoped")).code == 403


def test_what_others_change_is_put_right_and_otherwise_nothing_is_written(world, stage):
    documents = [forbid("Native", "kept"), forbid("Rego", "kept-too")]
    world.add(*documents)
    path = f"{NATIVES}/watchclock-native-kept"
    spec = stage.api.get(path)["spec"]
    stage.api.patch(path, {"spec": {"matchConditions": [{"name": "never", "expression": "false"}]}})
    stage.set_webhook("0/rules", [])
    wait_for("the repair", lambda: stage.api.get(path)["spec"] == spec and world.covered() == {"configmaps"})

    def writes():
        lines = stage.api.http.get("/metrics").text.splitlines()
        counted = (each for each in lines if each.startswith("apiserver_request_total") and "leases" not in each)
        return sorted(each for each in counted if re.search('verb="(PUT|PATCH|APPLY|DELETE)"', each))

    def renewal():
        return stage.api.get("/apis/coordination.k8s.io/v1/namespaces/watchclock/leases/watchclock-admission")["spec"]

    def await_renewal():
        lease = renewal()
        wait_for("the Lease to be renewed", lambda: renewal() != lease)

    def settled():
        before = writes()
        await_renewal()
        return writes() == before and before

    await_renewal()  # so that `settled` looks at whole periods
    before = wait_for("the statuses that tell of the change and the repair", settled, timeout=30, interval=0)
    stage.api.call("POST", "/api/v1/namespaces", thing("Namespace", "nudge"))
    await_renewal()
    assert writes() == before


LOOPS = "".join(f"[0, 1, 2, 3, 4, 5, 6, 7, 8, 9].all({name}, " for name in "abcdefghij") + "true" + ")" * 10
RUNS_AWAY = 'input.review.object.metadata.name == "runaway"; msg := "x"'


@pytest.mark.parametrize(
    ("code", "complaint"),
    [
        (check(f"object.metadata.name != 'runaway' || {LOOPS}", generateVAP=False), "cost limit exceeded"),
        (rego(f"{RUNS_AWAY}; r := numbers.range(1, 2000); r[_] + r[_] + r[_] < 0"), "did not finish in time"),
        (rego(f"{RUNS_AWAY}; count(numbers.range(1, 2000000000)) < 0"), "too much memory"),
    ],
    ids=["cel", "time", "memory"],
)
def test_a_runaway_is_named_and_other_requests_are_answered_meanwhile(world, stage, code, complaint):
    world.add(template("Runaway", code), constraint("Runaway", match=MAPS), forbid("Rego", "bad"), forbid("Cel", "bad"))
    ask = Direct(stage).ask
    with ThreadPoolExecutor(4) as pool:
        runaways = [pool.submit(ask, review(saying("bad", "runaway"))) for _ in range(4)]
        answered = 0
        while not all(each.done() for each in runaways):
            assert ask(review(saying("fine")))["allowed"]
            answered += 1
    assert answered > 4 * len(runaways)  # in one queue with them, it would be one for each
    for each in runaways:
        *others, line = each.result()["status"]["message"].splitlines()
        assert others == ["[bad] runaway says bad"] * 2
        # A runaway has the lowest priority, so on a busy machine its time runs out before any other limit.
        assert re.match(rf"\[runaway\] .*({complaint}|did not finish in time)", line)


def test_a_policy_over_its_budget_is_refused_for_its_cost(world):
    greedy = "size(lists.range(3000000)) > 0"  # which is charged before any work is done
    world.add(template("Greedy", check(greedy, generateVAP=False)), constraint("Greedy", match=MAPS))
    assert "cost limit exceeded" in world.create(saying("x")).message


def test_a_costly_policy_within_its_budget_gets_its_own_verdict(world):
    costly = "object.data.text.split('').all(a, a == 'x')"
    world.add(template("Costly", check(costly, generateVAP=False)), constraint("Costly", match=MAPS))
    assert world.create(saying("x", data={"text": "x" * 50_000})).code == 201
    assert world.create(saying("x", data={"text": "x" * 50_000 + "y"})).message.endswith(f"failed expression: {costly}")


def test_an_opa_that_dies_is_replaced(world, stage):
    world.add(forbid("Rego", "bad"))
    [pid] = wait_for("one OPA", lambda: len(found := opas(stage)) == 1 and found)
    os.kill(pid, signal.SIGKILL)
    assert world.create(saying("bad")).code in (403, 500)
    world.until(saying("bad", "a-name-with-no-cached-verdict"), 403)
    assert world.create(saying("good", "another-name-with-no-cached-verdict")).code == 201


def test_the_limits_lie_above_what_the_api_server_sends(world, stage):
    schema = {"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": True}}
    spec = {"group": "example.com", "scope": "Cluster", "names": {"kind": "Blob", "plural": "blobs"}}
    spec["versions"] = [{"name": "v1", "served": True, "storage": True, "schema": schema}]
    match = {"kinds": [{"kinds": ["Blob"]}]}
    world.add(forbid("Rego", "rego", match=match), forbid("Cel", "cel", match=match))
    assert world.covered() == set()
    world.add(thing("CustomResourceDefinition", "blobs.example.com", api_version="apiextensions.k8s.io/v1", spec=spec))
    wait_for("the new kind to be covered", lambda: world.covered() == {"blobs"})
    world.until(saying("cel", namespace=None, kind="Blob", api_version="example.com/v1"), 403)

    def send(word, value):
        blob = json.dumps(saying(word, namespace=None, kind="Blob", api_version="example.com/v1", value="HERE"))
        options = {"content": blob.replace('"HERE"', value), "headers": {"Content-Type": "application/json"}}
        return Outcome.of(stage.api.http.post("/apis/example.com/v1/blobs?dryRun=All", **options))

    for value in (f'"{"<" * 3_100_000}"', "[" * 9990 + "]" * 9990):  # each < comes as six bytes
        for word in ("rego", "cel"):
            assert send(word, value).message.endswith(f"denied the request: [{word}] note says {word}")
        assert send("fine", value).code == 201
    assert send("fine", f'"{"<" * 3_200_000}"').code == 413
    assert send("fine", "[" * 10_001 + "]" * 10_001).code == 400
    assert Direct(stage).post(b" " * (MAX_BODY + 1)).status_code == 413


def test_the_inventory_follows_the_cluster_and_its_absence_is_told(world, stage):
    body = "data.inventory.namespace[_].v1.ServiceAccount[msg].metadata.name == input.review.object.metadata.name"
    world.add(template("Taken", rego(body)), taken := constraint("Taken", match=MAPS))
    assert (world.entry(taken)["enforced"], "no Config or SyncSet" in errors(world.entry(taken))) == (False, True)
    world.add(config("watchclock", sync={"syncOnly": [{"version": "v1", "kind": "Secret"}]}))
    wait_for("the refusal", lambda: "forbidden" in errors(world.entry(taken)))
    assert len(world.entry(taken)["errors"]) == 1
    assert "it reads data.inventory, but" in world.until(saying("x", "robot"), 500).message
    world.add(config("watchclock", sync={"syncOnly": [{"version": "v1", "kind": "ServiceAccount"}]}))
    wait_for("it to be enforced", lambda: world.entry(taken)["enforced"])
    assert world.create(saying("x", "robot")).code == 201
    world.add(account := thing("ServiceAccount", "robot", "shop"))
    assert world.until(saying("x", "robot"), 403).message.endswith("[taken] robot")
    stage.api.call("DELETE", stage.api.path(account))
    world.until(saying("x", "robot"), 201)


@pytest.mark.parametrize("native", [False, True])
def test_a_constraint_on_everything_locks_nobody_out(world, stage, native):
    api, node, web = stage.api, thing("Node", "node-1"), pod()
    role = {"apiGroup": RBAC, "kind": "ClusterRole", "name": "system:node"}
    kubelets = [{"apiGroup": RBAC, "kind": "Group", "name": "system:nodes"}]
    world.add(thing("ClusterRoleBinding", "kubelets", api_version=f"{RBAC}/v1", roleRef=role, subjects=kubelets))
    world.add(node, web, template("Nothing", check("false", generateVAP=native)))
    world.add(nothing := constraint("Nothing", match={}))
    world.until(saying("x"), 403)
    debug = {"spec": {"ephemeralContainers": [{"name": "debug", "image": "registry.example/debug"}]}}
    assert api.patch(f"{api.path(web)}/ephemeralcontainers", debug, check=False).status_code == 403
    assert api.patch(api.path(node), {"spec": {"unschedulable": True}}, check=False).status_code == 403

    api.patch(f"{api.path(node)}/status", {"status": {"phase": "Running"}})
    assert world.create(thing("Lease", "node-1", "kube-node-lease", api_version="coordination.k8s.io/v1")).code == 201
    api.call("POST", "/apis/authentication.k8s.io/v1/tokenreviews", {"spec": {"token": "x"}})
    kubelet = {"Impersonate-User": "system:node:node-2", "Impersonate-Group": "system:nodes"}
    joining = api.http.post("/api/v1/nodes?dryRun=All", json=thing("Node", "node-2"), headers=kubelet)
    assert joining.status_code == 201, joining.text
    api.patch(CONFIGURATION, {"metadata": {"annotations": {"touched": str(native)}}})
    api.call("DELETE", api.path(web))
    api.apply(nothing | {"spec": {"enforcementAction": "dryrun"}})
    world.until(saying("x"), 201)


def test_subresources_are_covered_when_their_kind_is_named(world, stage):
    match = {"kinds": [{"kinds": ["PodExecOptions", "Eviction"]}]}
    code = rego('msg := concat(" ", [input.review.operation, input.review.subResource, input.review.name])')
    world.add(web := pod(), template("Reach", code), constraint("Reach", match=match))
    assert world.covered() == {"pods/exec", "pods/eviction"}
    api, path = stage.api, stage.api.path(web)
    wait_for(
        "the rules", lambda: "[reach] CONNECT exec web" in api.http.post(f"{path}/exec?command=sh&stdout=true").text
    )
    eviction = thing("Eviction", "web", "shop", api_version="policy/v1")
    assert "[reach] CREATE eviction web" in api.call("POST", f"{path}/eviction", eviction, check=False).text
