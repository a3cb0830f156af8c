"""The steps that run a Scan's hooks: in order after its parser, or all at once after it has failed."""

from dataclasses import dataclass
from functools import partial

from watchclock.api.scans import HOOK, Hook, HookState, HookStatus, State
from watchclock.kube.objects import ApiError
from watchclock.scans import cascade_hook
from watchclock.scans.definitions import Definitions
from watchclock.scans.hook_order import failure_hooks, hook_groups
from watchclock.scans.jobs import factory as jobs
from watchclock.scans.jobs.runner import Runner
from watchclock.scans.jobs.validation import ScanError


@dataclass
class HookSteps:
    """Starts and follows one Scan's hook Jobs, and keeps their states in the Scan's status."""

    factory: jobs.JobFactory
    definitions: Definitions
    runner: Runner

    async def choose(self) -> State:
        """Writes the selected hooks into the status, starts the first group, and returns the Scan's next state."""
        groups = hook_groups(self.factory.scan.spec, await self.definitions.hooks())
        self.runner.status.ordered_hook_statuses = [list(map(self._at_first, group)) for group in groups]
        self.runner.status.state = State.HOOK_PROCESSING
        return await self.run()

    def _at_first(self, hook: Hook) -> HookStatus:
        """Returns a hook's first status. It is Completed if the parser's Job has run the hook, or nothing is to do."""
        status = _pending(hook)
        if cascade_hook.has_nothing_to_do(self.factory, hook):
            status.state = HookState.COMPLETED
        elif self.runner.status.cascade is not None:
            for name, job in self.runner.jobs.items():
                if job.metadata.annotations.get(cascade_hook.RUNS_HOOK) == status.hook_name:
                    status.state, status.job_name = HookState.COMPLETED, name
        return status

    async def run(self) -> State:
        """Advances the first unfinished group of hooks, and returns the Scan's next state."""
        for group in self.runner.status.ordered_hook_statuses:
            for hook in group:
                await self._run(hook, after_failure=False)
            if any(hook.state != HookState.COMPLETED for hook in group):
                return State.HOOK_PROCESSING
        return State.DONE

    async def choose_for_failure(self) -> None:
        """Writes into the status the hooks that are to run because the Scan failed."""
        try:
            hooks = await self.definitions.hooks()
        except ApiError as error:
            if error.code != 404:  # the CRD's absence may be the very reason why the Scan failed
                raise
            hooks = []
        self.runner.status.failure_hooks = list(map(_pending, failure_hooks(self.factory.scan.spec, hooks)))

    async def run_for_failure(self) -> list[str]:
        """Advances the failure hooks, and returns the errors of those that failed in this call."""
        causes = []
        for hook in self.runner.status.failure_hooks:
            try:
                if not hook.finished:
                    await self._run(hook, after_failure=True)
            except ScanError as error:
                causes.append(str(error))
        return causes

    async def _run(self, hook: HookStatus, *, after_failure: bool) -> None:
        name_of = partial(jobs.hook_job_name, self.runner.scan, hook.hook_name, after_failure=after_failure)
        name, *spare = self.runner.attempts(name_of)
        try:
            if hook.state == HookState.PENDING:
                await self._start(hook, name)
            elif hook.state != HookState.COMPLETED:
                await self._await(hook, name, spare)
        except ScanError:
            hook.state = HookState.FAILED
            raise

    async def _start(self, hook: HookStatus, name: str) -> None:
        definition, status = await self.definitions.get(HOOK, hook.hook_name, Hook), self.runner.status
        aliases, spec = None, self.factory.scan.spec
        if spec.cascades and (spec.cascades.scope_limiter or spec.cluster_wide) and not status.finished:
            parser = await self.definitions.parser(status.raw_result_type, definition.spec)
            aliases = parser.spec.scope_limiter_aliases
        await self.runner.start(self.factory.hook(definition, name, aliases))
        hook.state, hook.job_name = HookState.IN_PROGRESS, name

    async def _await(self, hook: HookStatus, name: str, spare: list[str]) -> None:
        job, hook.job_name = await self.runner.find(name), name
        if job is None and spare:
            await self._start(hook, spare[0])
        elif job is None:
            raise ScanError("JobDeleted", f"the Job of hook {hook.hook_name} was deleted again and again, last {name}")
        elif self.runner.has_succeeded(job):
            await self.runner.close(job)
            hook.state = HookState.COMPLETED
        else:
            await self.runner.follow(job, "HookFailed")


def _pending(hook: Hook) -> HookStatus:
    return HookStatus(hook.metadata.name, HookState.PENDING, hook.spec.priority, hook.spec.type)
