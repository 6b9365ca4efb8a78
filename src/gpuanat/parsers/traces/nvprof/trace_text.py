"""`nvprof --print-gpu-trace` as the console shows it."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from math import nan

import numpy as np
import pandas as pd

from gpuanat.core.arrays import Texts, each_distinct
from gpuanat.core.errors import GpuanatError, Notice
from gpuanat.core.profile import Numbers, Profile
from gpuanat.parsers.base import Context
from gpuanat.parsers.source import Source
from gpuanat.parsers.text import units
from gpuanat.parsers.text.last_line import last_line_warnings
from gpuanat.parsers.text.numbers import NumberReader, split_unit
from gpuanat.parsers.traces import headers, listings
from gpuanat.parsers.traces.activity import Columns, stacked
from gpuanat.parsers.traces.nvprof.trace_csv import (
    NO_KERNELS_REMEDY,
    RESULT_HEADING,
    SIZES,
    split_ids,
)

# Cells go by their form and not their place, since wide values and pasting both shift them.
_HEADING = re.compile(r"(?:grid|block|unified|virtual|src|dst) \w++|\S++")
_GRID = r"\(\d{1,10}+ \d{1,10}+ \d{1,10}+\)|-"
_DEVICE = r"\S++(?: \S++){0,4}?"  # it may end in a number, so the cells after it decide
_ID = r"\d++|-"
_CELLS = {
    "start": r"\d\S*+",
    "grid size": _GRID,
    "block size": _GRID,
    **dict.fromkeys(("device", "src dev", "dst dev"), _DEVICE),
    **dict.fromkeys(("context", "stream", "src ctx", "dst ctx"), _ID),
    "unified memory": r"PC \S++|\S++",
    "name": r"[^\s\d-].*+",
}
_BEGINS_AS_ROW = re.compile(r"\s*+\d[\d.,e+-]*+[mun]?s\s++\d")
_UNITS_ROW = re.compile(r"\s*+([mun]?s)\s++([mun]?s)\b([\sA-Z/s]*+)$")
_MOST_COLUMNS = 32


@dataclass
class _ProcessListing:
    process: float
    keys: list[str]
    unit_of: dict[str, str] = field(default_factory=dict)  # where the cells are bare
    rows: dict[int, tuple[str, ...]] = field(default_factory=dict)  # by line
    broken_lines: list[int] = field(default_factory=list)

    def __post_init__(self) -> None:
        cells = (_CELLS.get(key, r"\S++") for key in self.keys)
        self._row = re.compile(r"\s*+" + r"\s++".join(f"({cell})" for cell in cells))

    def take(self, line: str, number: int) -> None:
        if found := self._row.match(line):
            self.rows[number] = found.groups()
        elif found := _UNITS_ROW.match(line):
            sized = [key for key in self.keys if key in ("ssmem", "dsmem", "size")]
            self.unit_of = dict(zip(sized, found[3].split(), strict=False))
            self.unit_of |= {"start": found[1], "duration": found[2]}
        elif _BEGINS_AS_ROW.match(line):
            self.broken_lines.append(number)


def _listings(source: Source) -> Iterator[_ProcessListing]:
    process, listing = nan, None
    for number, line in enumerate(source.lines(), 1):
        if heading := RESULT_HEADING.match(line):
            process, listing = float(heading[1]), None
        elif header := headers.NVPROF_TRACE_HEADER.search(line):
            keys = _HEADING.findall(line[header.start() :].lower().replace("*", ""))
            keys = keys[:_MOST_COLUMNS]
            listing = _ProcessListing(process, keys) if len(set(keys)) == len(keys) else None
            if listing:
                yield listing
        elif listing:
            listing.take(line.rstrip(), number)


def read(source: Source, context: Context) -> list[Profile]:
    found = list(_listings(source))
    reader = NumberReader(
        source.name,
        context.decimal,
        evidence=lambda: (row[1] for listing in found for row in listing.rows.values()),
        native=".",
    )
    profiles = []
    if parts := [_columns(listing, reader) for listing in found if listing.rows]:
        warnings = reader.warnings + last_line_warnings(source)
        if broken := [line for listing in found for line in listing.broken_lines]:
            message = f"line {broken[0]}: the row is cut short, so kernels may be missing"
            warnings.append(Notice("cut-off", message))
        rows = stacked(parts)
        profiles = listings.trace_profiles(source, context, "nvprof-trace-text", rows, warnings)
    if not profiles:
        raise listings.no_kernels(source, NO_KERNELS_REMEDY)
    return profiles


def _columns(listing: _ProcessListing, reader: NumberReader) -> Columns:
    cells = pd.DataFrame(list(listing.rows.values()), list(listing.rows), listing.keys, object)

    def text(key: str) -> Texts:
        if key not in cells:
            return np.full(len(cells), "", object)
        return np.where(cells[key] == "-", "", cells[key].to_numpy(dtype=object))

    def number(values: Texts, whole: bool = False) -> Numbers:
        return reader.numbers(pd.Series(values, cells.index, object), whole=whole)

    def quantity(key: str, scale_of: Callable[[str], float | None]) -> Numbers:
        def scale(cell: str) -> float:
            unit = split_unit(cell)[1] or listing.unit_of.get(key, "")
            return scale_of(unit) or (reader.unknown_unit(unit) if unit and cell else nan)

        numeric = number(each_distinct(text(key), lambda cell: split_unit(cell)[0]))
        return numeric * each_distinct(text(key), scale).astype(np.float64)

    def size(key: str) -> Numbers:
        return np.round(quantity(key, lambda unit: SIZES.get(unit.lower())))

    time_ns = quantity("duration", units.time_scale)
    if np.isnan(time_ns).all() and any(text("duration")):
        raise GpuanatError(
            "the unit of the durations is missing or unknown",
            "keep the row of units that nvprof writes under the header",
            reader.source,
            min(listing.rows),
        )
    names, ids = split_ids(text("name"))
    return {
        "process": np.full(len(cells), listing.process),
        "name": names,
        "id": ids,
        "start_ns": quantity("start", units.time_scale),
        "time_ns": time_ns,
        "stream": number(text("stream"), whole=True),
        "device": text("device"),
        "blocks": each_distinct(text("grid size"), listings.volume).astype(np.float64),
        "threads_per_block": each_distinct(text("block size"), listings.volume).astype(np.float64),
        "registers": number(text("regs"), whole=True),
        "shared_per_block_bytes": size("ssmem") + size("dsmem"),
        "bytes": size("size"),
        "memory": text("srcmemtype") + text("dstmemtype"),
    }
