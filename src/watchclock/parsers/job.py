"""The parser Job's entry point: fetches the raw result, parses it, stores the findings, and reports the counts."""

import logging
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import IO

import msgspec

from watchclock import parsers
from watchclock.core.errors import PermanentError
from watchclock.core.model import Json
from watchclock.findings import scan_target
from watchclock.jobsdk.api import Api, required
from watchclock.jobsdk.http import HttpError
from watchclock.jobsdk.store import download, upload
from watchclock.kube.objects import Meta
from watchclock.parsers import output
from watchclock.parsers.spool import Scratch

log = logging.getLogger(__name__)


def main(arguments: Sequence[str]) -> None:
    with stored_findings(arguments) as (api, _, status):
        api.patch_own_status(status)


@contextmanager
def stored_findings(arguments: Sequence[str]) -> Iterator[tuple[Api, IO[bytes], Json]]:
    """Parses and stores the findings. Yields the API's client, their file, and the patch for the Scan's status."""
    result_type = required("WATCHCLOCK_RESULT_TYPE")
    if result_type not in parsers.PARSERS:
        known = ", ".join(parsers.PARSERS)
        raise PermanentError(f"there is no built-in parser for {result_type} (only {known}); set parser.image")
    if len(arguments) != 2:
        raise PermanentError("a parser takes two URLs: the raw result to read, and the findings to write")
    api, parse = Api(), parsers.load(result_type)
    scan = api.own_scan()
    meta = msgspec.convert(scan["metadata"], Meta)

    with Scratch() as file:
        with download(arguments[0]) as raw:
            counts = output.write(file, parse(raw), meta, scan["spec"]["scanType"], scan_target(scan))
        try:
            upload(arguments[1], file)
        except HttpError as error:
            if error.code == 413:
                raise PermanentError(f"the store did not take the findings: {error}") from error
            raise
        log.info("stored %d findings", counts.total)
        file.seek(0)
        yield api, file, {"findings": counts.status()}
