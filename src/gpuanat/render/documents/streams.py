"""The classification as JSON and as CSV, in pieces of whole lines.

The pieces make the same text as `json_text` and `classification_csv` do. The first piece comes only
once every file has been read and analysed, so an error in a file never cuts a document short.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from itertools import islice
from typing import TypeVar

from msgspec import structs

from gpuanat.core.results.findings import Findings, Kernel
from gpuanat.render.documents.tables import each_kernel_record
from gpuanat.render.text import csv_lines, json_text

T = TypeVar("T")

_ROWS_IN_A_PIECE = 500
# A string cannot hold a line end, and no other list of this name lies at this depth.
_INDENT = "\n" + " " * 6
_ROWS_START = _INDENT + '"kernels": ['


def _batches(items: Iterable[T]) -> Iterator[list[T]]:
    remaining = iter(items)
    while batch := list(islice(remaining, _ROWS_IN_A_PIECE)):
        yield batch


def json_pieces(findings: Findings) -> Iterator[str]:
    without_rows = [structs.replace(profile, kernels=[]) for profile in findings.profiles]
    held, *endings = json_text(structs.replace(findings, profiles=without_rows)).split(_ROWS_START)
    for profile, ending in zip(findings.profiles, endings, strict=True):
        held, separator = held + _ROWS_START, ""
        for rows in _batches(profile.kernels):
            yield f"{held}{separator}\n"
            held, separator = _rows_text(rows), ","
        held += (_INDENT if separator else "") + ending
    yield held


def _rows_text(rows: list[Kernel]) -> str:
    """The rows are nested as deep as in the document, and the brackets around them are cut off."""
    text = json_text([[[rows]]])
    return text[text.index(_INDENT + "[") + len(_INDENT + "[\n") : text.rindex(_INDENT + "]")]


def csv_pieces(findings: Findings) -> Iterator[str]:
    for place, records in enumerate(_batches(each_kernel_record(findings))):
        header = "" if place else csv_lines(records[:1])
        yield header + csv_lines(record.values() for record in records)
