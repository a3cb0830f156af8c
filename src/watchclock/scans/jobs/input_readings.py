"""Reads the ConfigMaps that hold a scanner's or parser's settings, for the stamp on its Job."""

from typing import Any

from watchclock.api.scans import SCAN_TYPE, ParseDefinition, Scan, ScanType
from watchclock.kube import events
from watchclock.kube.builtin import Job
from watchclock.kube.client import Client
from watchclock.kube.objects import CONFIG_MAP, SCAN
from watchclock.triage import inputs, scope


async def for_scanner(client: Client, scan: Scan, definition: ScanType) -> scope.Reading:
    return await _read(client, scan, inputs.of_scanner(definition, scan.spec))


async def for_parser(client: Client, scan: Scan, definition: ParseDefinition, scanner: Job | None) -> scope.Reading:
    """Returns the content of the parser's inputs, and the version that the scanner's have now that it has ended."""
    content = (await _read(client, scan, inputs.of_parser(definition))).content
    if scanner and scope.has_version(scanner.metadata.annotations.get(scope.ANNOTATION, "")):
        namespace = None if scan.spec.cluster_wide else scan.metadata.namespace
        if scan_type := await client.get(scan.spec.source(SCAN_TYPE), namespace, scan.spec.scan_type, ScanType):
            return scope.Reading(content, (await for_scanner(client, scan, scan_type)).version)
    return scope.Reading(content)


async def _read(client: Client, scan: Scan, wanted: inputs.Inputs) -> scope.Reading:
    """A ConfigMap that is missing is opaque, since it could come and go while the Job runs."""
    found, opaque = {}, [*wanted.opaque]
    for name in wanted.config_maps:
        if config_map := await client.get(CONFIG_MAP, scan.metadata.namespace, name, dict[str, Any]):
            found[name] = config_map
        else:
            opaque.append(f"the missing ConfigMap {name}")
    if opaque:
        message = (
            f"This Scan can fix no finding. It may take settings from {', '.join(opaque)}, where a change cannot "
            "be seen. Keep ignore files, rules and configuration in a ConfigMap."
        )
        await events.record(client, SCAN, scan.metadata, "CannotFixFindings", message, warning=True)
    return scope.reading(scan, found, is_opaque=bool(opaque))
