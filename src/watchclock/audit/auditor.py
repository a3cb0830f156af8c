"""Runs one audit for the controller: loads all policy, audits the cluster, and publishes the results."""

import asyncio
import time
from contextlib import closing
from typing import NoReturn

from watchclock.api.audit import Outcome, Summary
from watchclock.audit.cluster import audit_cluster
from watchclock.audit.publish import cloudevents, constraints, events, log_lines, metrics, policy_reports
from watchclock.audit.recording import RunRecorder
from watchclock.audit.report import AuditResult
from watchclock.audit.settings import Settings
from watchclock.checks.objects import CheckMemory
from watchclock.checks.run import CheckRun
from watchclock.core.errors import WatchclockError
from watchclock.kube.client import Client
from watchclock.policy.cluster import ClusterSource
from watchclock.policy.reconcilers import by_pod
from watchclock.policy.reconcilers.exceptions import PolicyExceptionReconciler
from watchclock.policy.reconcilers.expansion import ExpansionTemplateReconciler
from watchclock.policy.reconcilers.templates import ConstraintTemplateReconciler
from watchclock.policy.shortcuts import Memory


class Auditor:
    """Runs audits, and keeps the statuses of templates and PolicyExceptions up to date."""

    def __init__(self, client: Client, settings: Settings, runs: RunRecorder | None = None) -> None:
        self._runs = runs or RunRecorder()
        self._client = client
        self._settings = settings
        self._memory, self._check_memory = Memory(), CheckMemory()
        self._templates = ConstraintTemplateReconciler(client, enabled=settings.manage_policy)
        self._waivers = PolicyExceptionReconciler(client)
        self._expansion = ExpansionTemplateReconciler(client, by_pod.AUDIT, enabled=settings.manage_policy)

    async def maintain(self) -> NoReturn:
        """Reconciles ConstraintTemplates, ExpansionTemplates and PolicyExceptions until cancelled."""
        async with asyncio.TaskGroup() as tasks:
            tasks.create_task(self._waivers.run())
            tasks.create_task(self._expansion.run())
            await self._templates.run()

    async def audit(self, trigger: str) -> Summary:
        """Runs and publishes one audit. A destination that fails makes the audit Partial."""
        client, settings, started = self._client, self._settings, time.monotonic()
        with AuditResult() as report:
            log_lines.started(report, trigger)
            metrics.started(report)
            outcome = Outcome.FAILED
            try:
                await self._templates.catch_up()
                await self._waivers.catch_up()
                await self._expansion.catch_up()
                source = await ClusterSource.discover(client)  # Checks never see the values of Secrets.
                with closing(CheckRun(source, settings.checks, self._check_memory)) as check_run:
                    catalog = await audit_cluster(client, settings, report, memory=self._memory, checks=check_run)
                    checks = await check_run.finish()
                report.problems += checks.problems
                await log_lines.violations(report)
                log_lines.checks(report, checks.checks)
                for where, publish in (
                    ("constraints' status", constraints.publish),
                    ("PolicyReports", policy_reports.publish),
                    ("Events", events.publish),
                    ("the HTTP endpoint", cloudevents.to_http),
                    ("NATS", cloudevents.to_nats),
                ):
                    try:
                        await publish(client, settings, report)
                    except WatchclockError as error:
                        report.problems.append(f"the results did not all reach {where}: {error}")
                outcome = report.outcome
                self._runs.hold(report, catalog.waivers, checks.checks)
                metrics.checked(checks.checks)
                metrics.finished(report, catalog, time.monotonic() - started)
            finally:
                log_lines.finished(report, outcome, time.monotonic() - started)
            gaps = [str(gap) for gap in report.gaps()]
            return Summary(outcome, report.objects, len(report.tallies), report.violation_count, gaps, checks.counts)
