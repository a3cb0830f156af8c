"""Audits a cluster against its own policies and the built-in ones."""

import gc

from watchclock.audit.providers import providers_of
from watchclock.audit.report import AuditResult
from watchclock.audit.run import audit
from watchclock.audit.settings import Settings
from watchclock.checks.run import CheckRun
from watchclock.core.model import Model
from watchclock.kube.client import Client
from watchclock.kube.objects import ApiError, decode
from watchclock.policy import pod_security
from watchclock.policy.catalog import Catalog, load_catalog
from watchclock.policy.cluster import ClusterSource
from watchclock.policy.shortcuts import Memory
from watchclock.policy.subject import PolicyError

NEW_OBJECTS_PER_COLLECTION = 100_000
"""More than a batch has. Decoded JSON has no cycles, and at Python's default a third of an audit is collecting."""


async def audit_cluster(
    client: Client,
    settings: Settings,
    report: AuditResult,
    namespace: str = "",
    memory: Memory | None = None,
    checks: CheckRun | None = None,
) -> Catalog:
    """Audits the cluster into `report`, and returns the policies that it used.

    Policy is read again for each run, so that a run never starts with only some of it. With `checks`, it begins those,
    and shares its list of Pods with them.
    """
    gc.set_threshold(NEW_OBJECTS_PER_COLLECTION)
    source = await ClusterSource.discover(client, secret_values=settings.show_secret_values)
    catalog = await load_catalog(source, [settings.config_namespace, settings.namespace])
    if settings.pod_security:
        try:
            minor, excluded = await _minor_version(client), settings.pod_security_excluded_namespaces
            catalog.policies += pod_security.policies(settings.pod_security, excluded, minor)
        except (ApiError, PolicyError) as error:
            report.problems.append(f"the Pod Security checks did not run: {error}")
            report.has_all_policies = False
    catalog.skip(settings.skip_policies)
    if checks:
        await checks.begin(catalog.waivers)
    async with providers_of(source, settings.external_data, report.problems) as catalog.providers:
        custom = settings.checks.custom.keys()
        await audit(
            source,
            catalog,
            report,
            namespace,
            workload_action=settings.workloads,
            checks=custom,
            memory=memory or Memory(),
            pods=checks.pods if checks and not namespace else None,
        )
    return catalog


class _Version(Model):
    minor: str
    emulation_minor: str = ""


async def _minor_version(client: Client) -> int:
    """Returns the minor version that the API server behaves as. During an upgrade it may emulate an older one."""
    version = decode(await client.request("GET", "/version"), _Version)
    return pod_security.minor_version(f"1.{version.emulation_minor or version.minor}")
