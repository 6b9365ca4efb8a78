"""Collects the values of layouts that give them one at a time, and turns them into counters."""

from __future__ import annotations

import math
import re
from collections.abc import Sequence
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from gpuanat.core.errors import Notice
from gpuanat.core.profile import Numbers
from gpuanat.parsers.nvidia import metrics as m
from gpuanat.parsers.nvidia import rule_messages
from gpuanat.parsers.nvidia.labels import metric_for
from gpuanat.parsers.nvidia.raw_counters import LaunchIdentity, RawCounters
from gpuanat.parsers.text import units
from gpuanat.parsers.text.numbers import NumberReader

Indices = NDArray[np.integer[Any]]
UNUSED = -1
# Values in these units are whole, so `10.776` is a locale's way to write 10776.
_WHOLE_UNIT = re.compile(r"(?:ns|nsecond|byte|cycle|sector|request|inst|thread)s?(?:/block)?")
_BYTE_COUNTER = re.compile(r"_bytes(?!_per)")
_WHOLE_METRIC = re.compile(r".*(?:\.sum|_size)")


class CounterCollector:
    """A slot stands for one metric under one spelling. Its first value for a launch stands."""

    def __init__(self) -> None:
        self.launches: list[LaunchIdentity] = []
        self._slots: dict[tuple[str, str], int] = {}
        self._unknown_unit = ""
        self._whole_slots: set[int] = set()
        self._parts: list[tuple[Indices, Indices, Numbers]] = []
        self._stated: list[tuple[int, int, float]] = []

    def slot(self, name: str, spelling: str) -> int:
        return self._slots.setdefault((name, spelling), len(self._slots))

    def slot_for(self, label: str, unit: str, table: str = "") -> tuple[int, float]:
        """The slot of a row or column, and the factor to base units; UNUSED if it has none."""
        if not (meaning := _meaning(label, unit, table)):
            return UNUSED, np.nan
        slot = self.slot(meaning.metric, label)
        if meaning.is_whole:
            self._whole_slots.add(slot)
        if math.isnan(meaning.scale):
            self._unknown_unit = self._unknown_unit or unit
        return slot, meaning.scale

    def values(
        self, reader: NumberReader, cells: Sequence[str], lines: Indices, slots: Any, scales: Any
    ) -> Numbers:
        """The cells in base units. The slots and their scales are one for each, or one for all."""
        if self._unknown_unit and len(unscaled := np.flatnonzero(np.isnan(scales))) and len(lines):
            reader.unknown_unit(self._unknown_unit, int(lines[unscaled[0]]))
        whole_by_slot = np.zeros(len(self._slots) + 1, dtype=bool)  # the last is for UNUSED
        whole_by_slot[list(self._whole_slots)] = True
        is_whole = whole_by_slot[slots] & (scales == 1)
        texts, values = np.array(_without_instances(cells), dtype=object), np.empty(len(cells))
        for whole in (True, False):
            rows = np.flatnonzero(np.broadcast_to(is_whole == whole, len(cells)))
            if len(rows):
                part = texts[rows].tolist()
                values[rows] = reader.numbers_on_lines(part, lines[rows], whole=whole)
        with np.errstate(all="ignore"):
            values *= scales
        return values

    @property
    def duration_slots(self) -> list[int]:
        return [slot for (name, _), slot in self._slots.items() if name in m.TIME]

    def add(self, launches: Indices, slots: Indices, values: Numbers) -> None:
        self._parts.append((launches.astype(np.int32), slots.astype(np.int32), values))

    def add_extremes(self, launches: Indices, shortest_ns: Numbers, longest_ns: Numbers) -> None:
        for row, shortest, longest in zip(launches.tolist(), shortest_ns, longest_ns, strict=True):
            self.launches[row].min_time_ns, self.launches[row].max_time_ns = shortest, longest

    def add_message(self, launch: int, message: str) -> None:
        for name, origin, value in rule_messages.values_in(message):
            self._stated.append((launch, self.slot(name, origin), value))

    def raw(self) -> RawCounters:
        raw = RawCounters(self.launches)
        self._fill(raw, *_joined(self._parts), from_prose=False)
        if self._stated:
            rows, slots, values = np.array(self._stated).T
            self._fill(raw, rows.astype(int), slots.astype(int), values, from_prose=True)
        return raw

    def finish(self, cut_off: bool) -> tuple[RawCounters, list[Notice]]:
        """For layouts in which a launch spans lines: leaves out one that a cut left unfinished."""
        raw, size = self.raw(), len(self.launches)
        if not self._last_is_short(np.bincount(_joined(self._parts)[0], minlength=size)):
            return raw, []
        if cut_off:
            return raw.take(np.arange(size - 1)), []
        message = "the last launch has fewer values than the others, so the file may be cut off"
        return raw, [Notice("cut-off", message)]

    def _fill(
        self, raw: RawCounters, rows: Indices, slots: Indices, values: Numbers, from_prose: bool
    ) -> None:
        used = np.bincount(slots, minlength=len(self._slots)) > 0
        places, size = np.cumsum(used) - 1, len(self.launches)
        # For each used slot and each launch, the position of its first value.
        firsts = np.full(np.count_nonzero(used) * size, len(values))
        np.minimum.at(firsts, places[slots] * size + rows, np.arange(len(values)))
        table = np.append(values, np.nan)[firsts]
        for (name, spelling), slot in self._slots.items():
            if used[slot]:
                column = table[places[slot] * size :][:size]
                if from_prose and name in rule_messages.ADDITIVE:
                    mine = slots == slot
                    column[rows[mine]] = 0
                    np.add.at(column, rows[mine], values[mine])
                raw.add(name, spelling, column)

    def _last_is_short(self, value_counts: Indices) -> bool:
        if len(self.launches) < 2 or (last := self.launches[-1]).blocks == 0:
            return False
        peers = [
            row
            for row, launch in enumerate(self.launches[:-1])
            if (launch.process, launch.device) == (last.process, last.device) and launch.blocks != 0
        ]
        return bool(value_counts[-1] < (value_counts[peers].min() if peers else 1))


class _Meaning(NamedTuple):
    metric: str
    scale: float  # to base units; NaN if the unit is unknown
    is_whole: bool


@lru_cache(maxsize=8192)
def _meaning(label: str, unit: str, table: str) -> _Meaning | None:
    if not (found := metric_for(label, unit, table)):
        return None
    metric, factor = found
    is_whole = _WHOLE_UNIT.fullmatch(unit.lower()) if unit else _WHOLE_METRIC.fullmatch(metric)
    scale = factor * units.scale(unit) if _unit_fits(metric, unit) else np.nan
    return _Meaning(metric, scale, bool(is_whole))


def _unit_fits(metric: str, unit: str) -> bool:
    """Times, sizes and rates are printed with a prefix, so their unit has to be understood."""
    top, _, bottom = (part.strip() for part in unit.partition("/"))
    if not top:
        return True
    if metric in m.TIME:
        return units.time_scale(unit) is not None
    if metric.endswith(".per_second"):
        is_known = units.size_scale(top) or not _BYTE_COUNTER.search(metric)
        return bool(units.clock_scale(unit) or (is_known and units.time_scale(bottom)))
    if _BYTE_COUNTER.search(metric) and metric.endswith(".sum"):
        return units.size_scale(top) is not None
    return top == "%" or "pct_of_peak" not in metric


def _joined(parts: list[tuple[Indices, Indices, Numbers]]) -> tuple[Indices, Indices, Numbers]:
    if not parts:
        return np.empty(0, np.int32), np.empty(0, np.int32), np.empty(0)
    rows, slots, values = map(np.concatenate, zip(*parts, strict=True))
    return rows, slots, values


def _without_instances(cells: Sequence[str]) -> Sequence[str]:
    """Instance counts and lists, as in `8283 {888}` or `6 (1; 5)`, are ignored."""
    joined = "".join(cells)
    if any(sign in joined for sign in ("{", "(", "no data")):
        return [_bare(cell) for cell in cells]
    return cells


def _bare(cell: str) -> str:
    return "" if "no data" in cell else cell.partition("{")[0].partition("(")[0]


class CellList:
    """For layouts that are read line by line: their cells are converted together, at the end."""

    def __init__(self, gatherer: CounterCollector) -> None:
        self._gatherer = gatherer
        self._entries: list[tuple[int, int, float, int]] = []
        self.cells: list[str] = []

    def add(self, launch: int, slot: int, scale: float, cell: str, line: int) -> None:
        if slot != UNUSED:
            self._entries.append((launch, slot, scale, line))
            self.cells.append(cell)

    def drop_last(self) -> None:
        del self._entries[-1], self.cells[-1]

    def convert(self, reader: NumberReader) -> None:
        if self.cells:
            launches, slots, scales, lines = map(np.array, zip(*self._entries, strict=True))
            values = self._gatherer.values(reader, self.cells, lines, slots, scales)
            self._gatherer.add(launches, slots, values)
