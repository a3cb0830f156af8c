"""A cluster in memory that passes every check of the benchmark, with a host on disk that the real node check reads."""

import asyncio
import json
import os
import time
from datetime import UTC, datetime
from functools import cache

import msgspec
from cryptography import x509
from cryptography.hazmat.primitives.asymmetric import ed25519
from cryptography.hazmat.primitives.serialization import Encoding

from watchclock.checks.run import run_checks
from watchclock.checks.settings import CheckSettings
from watchclock.nodecheck.collect import collect
from watchclock.nodecheck.host import Host
from watchclock.policy import secrets
from watchclock.policy.outlines import ListedPod
from watchclock.policy.subject import ObjectType, PolicyError, Subject
from watchclock.policy.waivers import load_waiver

K8S, PKI, CONFIG = "/etc/kubernetes", "/etc/kubernetes/pki", "/var/lib/kubelet/config.yaml"
API, MANAGER, SCHEDULER, ETCD = "kube-apiserver", "kube-controller-manager", "kube-scheduler", "etcd"
UNIT = "/etc/systemd/system/kubelet.service.d/10-kubeadm.conf"
FLAGS = {
    API: f"""anonymous-auth=false authorization-mode=Node,RBAC profiling=false tls-min-version=VersionTLS13
        enable-admission-plugins=DenyServiceExternalIPs,EventRateLimit,AlwaysPullImages,NodeRestriction,ImagePolicyWebhook
        kubelet-client-certificate=/c kubelet-client-key=/k kubelet-certificate-authority=/ca audit-log-path=/log
        audit-log-maxage=30 audit-log-maxbackup=10 audit-log-maxsize=100 service-account-key-file=/sa etcd-certfile=/c
        etcd-keyfile=/k etcd-cafile=/ca tls-cert-file=/c tls-private-key-file=/k client-ca-file={PKI}/ca.crt
        encryption-provider-config={K8S}/encryption.yaml audit-policy-file={K8S}/audit.yaml
        service-account-extend-token-expiration=false""",
    MANAGER: f"""terminated-pod-gc-threshold=100 profiling=false use-service-account-credentials root-ca-file=/ca
        service-account-private-key-file=/sa bind-address=127.0.0.1 kubeconfig={K8S}/controller-manager.conf""",
    SCHEDULER: f"profiling=false bind-address=::1 kubeconfig={K8S}/scheduler.conf",
    ETCD: f"""cert-file=/c key-file=/k client-cert-auth=true peer-cert-file=/c peer-key-file=/k data-dir=/data
        peer-client-cert-auth=true listen-client-urls=https://127.0.0.1:2379 listen-peer-urls=https://127.0.0.1:2380
        trusted-ca-file={PKI}/etcd/ca.crt""",
    "kubelet": f"config={CONFIG} kubeconfig={K8S}/kubelet.conf",
    "kube-proxy": "kubeconfig=/var/lib/kube-proxy/kubeconfig",
}
SENSITIVE = [
    {"resources": ["secrets", "configmaps"]},
    {"group": "authentication.k8s.io", "resources": ["tokenreviews"]},
]
KEY = "c2VjcmV0LWtleS1vZi10aGUtY2x1c3Rlcg=="


@cache
def certificate(name):
    key, subject = ed25519.Ed25519PrivateKey.generate(), x509.Name.from_rfc4514_string(f"CN={name}")
    times = datetime(2020, 1, 1, tzinfo=UTC), datetime(2040, 1, 1, tzinfo=UTC)
    built = x509.CertificateBuilder(subject, subject, key.public_key(), 1, *times).sign(key, None)
    return built.public_bytes(Encoding.PEM).decode()


def item(kind, name, namespace="", labels=None, **fields):
    metadata = {"name": name, "uid": f"uid-{name}", "labels": labels or {}}
    return {"apiVersion": "v1", "kind": kind, "metadata": metadata | {"namespace": namespace}, **fields}


def waiver(check, kind="", expires="2999-01-01T00:00:00Z", **match):
    spec = {"policy": {"name": check, "kind": kind}, "match": match, "owner": "o", "reason": "r", "expiresAt": expires}
    return load_waiver({"metadata": {"name": "accepted"}, "spec": spec})


class OwnedHost(Host):
    """Only root can give a file away, so the owners are set here. Modes, links and contents are real."""

    owners = None

    def describe(self, path):
        return msgspec.structs.replace(super().describe(path), owner=self.owners.get(path, "root:root"))


class Cluster:
    """One control-plane node, `cp`. Change the attributes, and then call `check`."""

    def __init__(self, folder):
        self.folder, self.forbidden, self.links, self.changed_later = folder, set(), {}, set()
        self.flags = {name: [f"--{each}" for each in text.split()] for name, text in FLAGS.items()}
        self.kubelet = {
            "authentication": {"x509": {"clientCAFile": f"{K8S}/kubelet-ca.crt"}},
            "staticPodPath": f"{K8S}/manifests",
            "streamingConnectionIdleTimeout": "0s",
            "tlsCipherSuites": ["TLS_ECDHE_RSA_WITH_AES_128_GCM_SHA256", "TLS_ECDHE_RSA_WITH_CHACHA20_POLY1305"],
            "podPidsLimit": 4096,
            **dict.fromkeys(("rotateCertificates", "serverTLSBootstrap", "seccompDefault"), True),
        }
        providers = [{"secretbox": {"keys": [{"name": "a", "secret": KEY}]}}, {"identity": {}}]
        plain = ("admin.conf", "scheduler.conf", "controller-manager.conf", "kubelet.conf", "kubelet-ca.crt")
        self.files = {
            **{f"{K8S}/{each}": KEY for each in (*plain, "pki/ca.key")},
            **dict.fromkeys((UNIT, "/etc/cni/net.d/10.conflist", "/var/lib/kube-proxy/kubeconfig"), ""),
            "/var/lib/etcd/member": "",
            f"{PKI}/ca.crt": certificate("cluster"),
            f"{PKI}/etcd/ca.crt": certificate("etcd"),
            f"{K8S}/encryption.yaml": {"resources": [{"resources": ["secrets"], "providers": providers}]},
            f"{K8S}/audit.yaml": {"rules": [{"level": "Metadata", "resources": SENSITIVE}, {"level": "Request"}]},
            CONFIG: self.kubelet,
        }
        self.modes, self.owners = {"/var/lib/etcd": 0o700}, {"/var/lib/etcd": "etcd:etcd"}
        self.runtime = ["/usr/bin/containerd"]
        self.processes = []
        """More processes, each with its arguments and the fields of its status that differ."""
        self.context = {"allowPrivilegeEscalation": False, "capabilities": {"drop": ["ALL"]}}
        self.container = {"name": "web", "securityContext": self.context}
        self.pod = {
            "serviceAccountName": "web",
            "securityContext": {"runAsNonRoot": True, "seccompProfile": {"type": "RuntimeDefault"}},
            "containers": [self.container],
        }
        self.rules = [{"apiGroups": [""], "resources": ["pods"], "verbs": ["get"]}]
        role, holders = {"kind": "ClusterRole", "name": "reader"}, [{"kind": "User", "name": "alice"}]
        self.binding = item("ClusterRoleBinding", "readers", roleRef=role, subjects=holders)
        self.account = item("ServiceAccount", "default", "shop", automountServiceAccountToken=False)
        self.namespace = item("Namespace", "shop", labels={"pod-security.kubernetes.io/enforce": "restricted"})
        self.node = item("Node", "cp", labels={"node-role.kubernetes.io/control-plane": ""})
        self.objects = [
            *(self.binding, self.account, self.namespace, self.node),
            item("ClusterRole", "reader", rules=self.rules),
            item("NetworkPolicy", "deny", "shop"),
            item("Pod", "web", "shop", spec=self.pod),
            item("Service", "kubernetes", "default"),
        ]
        self.mirrors = {name: self._mirror(name) for name in (API, MANAGER, SCHEDULER, ETCD)}
        self.report = item("NodeReport", "cp", reportedAt=datetime.now(UTC).isoformat())
        self.report["metadata"]["ownerReferences"] = [self._owner()]

    def _owner(self):
        return {"apiVersion": "v1", "kind": "Node", "name": "cp", "uid": "uid-cp"}

    def _mirror(self, name):
        mounts = [{"name": "etc", "mountPath": K8S}, {"name": "data", "mountPath": "/data"}]
        volumes = [{"name": "etc", "hostPath": {"path": K8S}}, {"name": "data", "hostPath": {"path": "/var/lib/etcd"}}]
        container = {"name": name, "command": [f"/usr/bin/{name}"], "args": self.flags[name], "volumeMounts": mounts}
        spec = {"nodeName": "cp", "containers": [container], "volumes": volumes}
        pod = item("Pod", f"{name}-cp", "kube-system", spec=spec, status={"phase": "Running"})
        pod["metadata"] |= {"annotations": {"kubernetes.io/config.mirror": "1"}, "ownerReferences": [self._owner()]}
        self.files[f"{K8S}/manifests/{name}.yaml"] = pod
        return pod

    def unset(self, component, flag):
        self.flags[component][:] = [each for each in self.flags[component] if each[2:].partition("=")[0] != flag]

    def facts(self):
        root, proc = self.folder / "host", self.folder / "proc"
        for path, content in self.files.items():
            (file := root / path[1:]).parent.mkdir(parents=True, exist_ok=True)
            text = content if isinstance(content, str | bytes) else json.dumps(content)
            file.write_bytes(text.encode() if isinstance(text, str) else text)
            file.chmod(0o600)
            os.utime(file, (0, time.time() if path in self.changed_later else 0))
        for path, target in self.links.items():
            (root / path[1:]).unlink(missing_ok=True)
            (root / path[1:]).symlink_to(target)
        for path, mode in self.modes.items():
            (root / path[1:]).chmod(mode)
        own = [([f"/usr/bin/{name}", *self.flags[name]], {}) for name in ("kubelet", "kube-proxy")]
        shim, others = (["containerd-shim"], {}), [([API], {"NSpid": "5 1"}), (self.runtime, {})]
        for pid, (words, fields) in enumerate([shim, *own, *others, *self.processes], 1):
            (folder := proc / str(pid)).mkdir(parents=True, exist_ok=True)
            status = {"Name": words[0].rpartition("/")[2][:15], "PPid": 0, "Uid": "0 0 0 0", "NSpid": pid} | fields
            (folder / "comm").write_text(f"{status['Name']}\n")
            (folder / "status").write_text("".join(f"{key}:\t{value}\n" for key, value in status.items()))
            (folder / "cmdline").write_text("".join(f"{each}\0" for each in words))
            (folder / "stat").write_text(f"{pid} (a) b) " + "0 " * 30)
        (proc / "stat").write_text("btime 1000\n")
        host = OwnedHost(root, ["/etc", "/usr/lib", "/var/lib"], proc)
        host.owners = self.owners
        return collect(host)

    def check(self, *waivers, **settings):
        """Each result by its check's name, less `cis-`."""
        self.report.setdefault("facts", msgspec.to_builtins(self.facts()))
        source = _Source([*self.objects, *self.mirrors.values(), self.report], self.forbidden)
        given = CheckSettings(**{"cis": True, "node_report_seconds": 600, "own_namespaces": ["watchclock"]} | settings)
        self.results = asyncio.run(run_checks(source, given, waivers))
        return {each.check.removeprefix("cis-"): each for each in self.results.checks}


class _Source:
    """Stands in for the API server. tests/api/test_checks.py uses a real one."""

    def __init__(self, objects, forbidden):
        self._objects, self._forbidden = objects, forbidden

    def type_named(self, api_version, kind):
        group, _, version = api_version.rpartition("/")
        return ObjectType(group, version, kind, "", namespaced=True)

    async def schemas(self, kind):
        return {}

    async def objects(self, kind, namespace="", name=""):
        if kind.kind in self._forbidden:
            raise PolicyError(f"cannot list {kind.kind}")
        for each in self._objects:
            metadata = each["metadata"]
            if (
                each["kind"] == kind.kind
                and namespace in ("", metadata["namespace"])
                and name in ("", metadata["name"])
            ):
                yield secrets.without_values(each)

    async def listed(self, kind, namespace=""):
        async for each in self.objects(kind, namespace):
            yield ListedPod(kind, msgspec.json.encode(each)) if kind.kind == "Pod" else Subject(kind, each)

    def find(self, api_version, kind, namespace="", name=""):
        return self.objects(self.type_named(api_version, kind), namespace, name)
