"""Gives checks the facts about an object that other objects hold. They are kept on disk, so they cost no memory."""

import sqlite3
from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache
from typing import Any

import msgspec

from watchclock.core.model import Json
from watchclock.policy.cluster import ClusterSource
from watchclock.policy.outlines import ListedPod
from watchclock.policy.reads import Path, Reads
from watchclock.policy.subject import PolicyError, Subject

_RBAC, _ADMISSION = "rbac.authorization.k8s.io/v1", "admissionregistration.k8s.io/v1"
Rows = Iterator[tuple[str, Any]]


def _rules(role: Json) -> Rows:
    yield f"{role['metadata'].get('namespace', '')}/{role['metadata']['name']}", role.get("rules") or []


def _bound_accounts(binding: Json) -> Rows:
    """Yields the user or group names of ServiceAccounts. The group of all of them has only what any Pod may have."""
    for each in binding.get("subjects") or []:
        if each["kind"] == "ServiceAccount":
            namespace = each.get("namespace") or binding["metadata"].get("namespace")
            yield f"system:serviceaccount:{namespace}:{each['name']}", True
        elif each["name"].startswith(("system:serviceaccount:", "system:serviceaccounts:")):
            yield each["name"], True


def _namespace(policy: Json) -> Rows:
    yield policy["metadata"]["namespace"], True


def _covers_pods(document: Json) -> Rows:
    rules = [rule for hook in document.get("webhooks") or [] for rule in hook.get("rules") or []]
    rules += document.get("spec", {}).get("matchConstraints", {}).get("resourceRules", [])
    for rule in rules:
        if {"", "*"} & {*rule["apiGroups"]} and {"pods", "*", "*/*"} & {*rule["resources"]}:
            yield "", True


_SOURCES: dict[str, tuple[Callable[[Json], Rows], str, tuple[str, ...]]] = {
    "rules": (_rules, _RBAC, ("ClusterRole", "Role")),
    "accountIsBound": (_bound_accounts, _RBAC, ("ClusterRoleBinding", "RoleBinding")),
    "hasNetworkPolicy": (_namespace, "networking.k8s.io/v1", ("NetworkPolicy",)),
    "podAdmission": (_covers_pods, _ADMISSION, ("ValidatingWebhookConfiguration", "ValidatingAdmissionPolicy")),
}


class Related:
    """The source of the CEL input `related`. `close` deletes its database."""

    def __init__(self) -> None:
        self.unknown: dict[Path, str] = {}
        """The reason for each fact whose objects could not be listed."""
        self._database = sqlite3.connect("")
        self._database.execute("CREATE TABLE facts (fact, key, value, PRIMARY KEY (fact, key))")
        self._is_bound = lru_cache(maxsize=1)(self._look_up_account)  # Replicas are listed side by side.

    def close(self) -> None:
        self._database.close()

    async def load(self, source: ClusterSource, reads: Sequence[Reads]) -> None:
        """Lists the objects behind each fact that some check reads."""
        for fact, (rows, api_version, kinds) in _SOURCES.items():
            try:
                for kind in kinds if any(each.needs(("related", fact)) for each in reads) else ():
                    async for document in source.objects(source.type_named(api_version, kind)):
                        found = ((fact, key, msgspec.json.encode(value)) for key, value in rows(document))
                        self._database.executemany("INSERT OR REPLACE INTO facts VALUES (?, ?, ?)", found)
            except PolicyError as error:
                self.unknown["related", fact] = str(error)

    def of(self, subject: Subject) -> Json:
        if isinstance(subject, ListedPod):
            return {"accountIsBound": self._is_bound(subject.namespace, subject.service_account)}
        document, namespace = subject.object or {}, subject.namespace
        match subject.type.group, subject.type.kind:
            case "rbac.authorization.k8s.io", "RoleBinding" | "ClusterRoleBinding":
                role = document["roleRef"]
                key = f"{namespace if role['kind'] == 'Role' else ''}/{role['name']}"
                return {"rules": self._get("rules", key) or []}
            case "", "Pod" | "ServiceAccount":
                account = document["spec"].get("serviceAccountName", "default") if "spec" in document else subject.name
                return {"accountIsBound": self._is_bound(namespace, account)}
            case "", "Namespace":
                covered = bool(self._get("hasNetworkPolicy", subject.name))
                return {"hasNetworkPolicy": covered, "podAdmission": bool(self._get("podAdmission", ""))}
        return {}

    def _look_up_account(self, namespace: str, account: str) -> bool:
        names = f"system:serviceaccount:{namespace}:{account}", f"system:serviceaccounts:{namespace}"
        return any(self._get("accountIsBound", each) for each in names)

    def _get(self, fact: str, key: str) -> Any:
        row = self._database.execute("SELECT value FROM facts WHERE fact = ? AND key = ?", (fact, key)).fetchone()
        return row and msgspec.json.decode(row[0])
