"""The entry point of a parser's Job that also starts the follow-up scans, which saves the hook's pod."""

import logging
from collections.abc import Sequence

from watchclock import findings
from watchclock.core.errors import WatchclockError
from watchclock.hooks.cascading.job import start_follow_ups
from watchclock.parsers.job import stored_findings

log = logging.getLogger(__name__)


def main(arguments: Sequence[str]) -> None:
    """Fails only if the parser fails. If the Scan gets no `status.cascade` here, the hook gets a Job of its own."""
    with stored_findings(arguments) as (api, file, counts):
        report = {}
        try:
            scan = api.own_scan()  # parsing may have taken long
            if not (scan["spec"].get("suspend") or scan["status"].get("finishedAt")):
                report = start_follow_ups(api, scan, findings.read(file))
        except WatchclockError as error:
            log.warning("the follow-up scans are left to the hook's own Job: %s", error)
        api.patch_own_status(counts | report)
