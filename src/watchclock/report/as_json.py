"""Writes a report as JSON: the model, plus each cluster's summary and each section's controls."""

import json
import re
from collections.abc import Iterator

import msgspec

from watchclock.report.frameworks import NIST_TITLES
from watchclock.report.model import FORMAT_VERSION, Item, Report
from watchclock.report.sections import DISCLAIMER, SECTIONS
from watchclock.report.summary import summarize

BLOCK_ITEMS = 200
_NOT_ASCII = re.compile("[^\x00-\x7e]+")


def render(report: Report) -> str:
    return "".join(chunks(report))


def chunks(report: Report) -> Iterator[str]:
    """Yields the document in pieces, so that no long list is in memory as text."""
    clusters = [_fields(each) | {"summary": summarize(each)} for each in report.clusters]
    named = {each.id: {name: NIST_TITLES[name] for name in each.controls} for each in SECTIONS if each.controls}
    controls = {"note": DISCLAIMER, "sections": named}
    head = {"formatVersion": FORMAT_VERSION, "whole": not report.problems}
    return pieces(head | _fields(report) | {"clusters": clusters, "controls": controls})


def pieces(document: object) -> Iterator[str]:
    """Yields a document as indented JSON in pure ASCII, so that no character in it can act on a terminal."""
    yield from _pieces(document, "\n")
    yield "\n"


def _fields(item: Item) -> dict[str, object]:
    return {each.encode_name: getattr(item, each.name) for each in msgspec.structs.fields(item)}


def _pieces(value: object, newline: str) -> Iterator[str]:
    """Yields a value's text. `newline` is a line break with the value's own indentation."""
    inner = f"{newline}  "
    if value and isinstance(value, dict):
        for index, (key, member) in enumerate(value.items()):
            yield f"{',' if index else '{'}{inner}{_text(key, '')}: "
            yield from _pieces(member, inner)
        yield f"{newline}}}"
    elif (
        value and isinstance(value, list) and isinstance(value[0], dict) and len(value) < BLOCK_ITEMS
    ):  # such as clusters
        for index, member in enumerate(value):
            yield f"{',' if index else '['}{inner}"
            yield from _pieces(member, inner)
        yield f"{newline}]"
    elif value and isinstance(value, list):
        for start in range(0, len(value), BLOCK_ITEMS):
            yield ("," if start else "[") + _text(value[start : start + BLOCK_ITEMS], newline)[1 : -len(newline) - 1]
        yield f"{newline}]"
    else:
        yield _text(value, newline)


def _text(value: object, newline: str) -> str:
    """The hook is for PackedJobs."""
    try:
        text = msgspec.json.format(msgspec.json.encode(value, enc_hook=list)).decode()
    except UnicodeEncodeError:  # half of a surrogate pair
        text = json.dumps(msgspec.to_builtins(value, enc_hook=list), indent=2)
    if not text.isascii() or "\x7f" in text:
        text = _NOT_ASCII.sub(lambda match: json.dumps(match[0])[1:-1], text)
    return text.replace("\n", newline)
