"""Nsight Compute's CSV with a row for each launch and metric: details, `--metrics`, summary."""

from __future__ import annotations

import re
import sys
from functools import cache
from typing import Any
from unicodedata import normalize

import msgspec
import numpy as np

from gpuanat.core.errors import Notice
from gpuanat.core.profile import Mask, Numbers, Profile
from gpuanat.parsers.base import Context, Format
from gpuanat.parsers.nvidia.gather import UNUSED, CounterCollector
from gpuanat.parsers.nvidia.identity import DOTTED_KEYS, is_identity, launch_from, whole
from gpuanat.parsers.nvidia.metrics import DEVICE_NAME
from gpuanat.parsers.nvidia.profiles import to_profiles
from gpuanat.parsers.nvidia.raw_counters import LaunchIdentity, RawCounters
from gpuanat.parsers.source import Source
from gpuanat.parsers.text.block import RowBlock
from gpuanat.parsers.text.grid import Positions
from gpuanat.parsers.text.headers import split_cells, unwrapped
from gpuanat.parsers.text.numbers import is_number
from gpuanat.parsers.text.table import Table, find_table

_DETAILS, _METRICS, _SUMMARY = "ncu-details-csv", "ncu-metrics-csv", "ncu-summary-csv"
_SECTION, _TABLE, _LABEL, _UNIT = "section name", "body item label", "metric name", "metric unit"
_VALUE, _MEAN, _EXTREMES = "metric value", "average", ("minimum", "maximum")
_MESSAGE = "rule description"
_KIND = (_SECTION, _TABLE, _LABEL, _UNIT)
_ROWS_TO_TELL = 200
_NO_SECTION = re.compile("profiler metrics|metric name", re.IGNORECASE)


def _is_header(keys: tuple[str, ...]) -> bool:
    return "kernel name" in keys and _LABEL in keys and (_VALUE in keys or _MEAN in keys)


def _layout(source: Source) -> str | None:
    if not (table := find_table(source, _is_header)):
        return None
    if _VALUE not in table.keys:
        return _SUMMARY
    below = source.text_head.split("\n", table.line + _ROWS_TO_TELL)[table.line : -1]
    of_sections = (row for row in below if not _NO_SECTION.search(row))
    if any(_is_figure_row(row, table.separator) for row in of_sections):
        return _DETAILS
    return _METRICS if any(map(_NO_SECTION.search, below)) else _DETAILS


def _is_figure_row(line: str, separator: str) -> bool:
    """As against a log line or an empty row, which a spreadsheet pads with separators."""
    filled = list(filter(None, split_cells(unwrapped(line), separator)))
    return 2 < sum(not is_number(cell) for cell in filled) < len(filled)


class _LongTableReader:
    """Only a launch's first row is read whole. The others give a metric and its value."""

    def __init__(self, table: Table) -> None:
        self.table, self.gatherer = table, CounterCollector()
        self._launch_without_id = cache(_launch_without_id)  # most launches repeat another
        self._rows: dict[tuple[Any, ...], int] = {}
        self._opening_labels: dict[int, tuple[str, ...]] = {}
        self._opened: set[int] = set()

    def read(self) -> None:
        for block in filter(len, self.table.blocks(fold_into="kernel name")):
            kinds, examples = block.kinds(_KIND)
            cells = {key: examples.cells(key) for key in _KIND}
            launches = self._launch_of_each_row(block, self._opens_launch(block, cells)[kinds])
            self._add_values(block, launches, kinds, cells)
            labels = np.array(cells[_LABEL], dtype=object)
            self._name_devices(block, launches, (labels == DEVICE_NAME)[kinds])
            if _MESSAGE in block:
                rules = np.flatnonzero((labels == "")[kinds])
                messages = block.take(rules).cells(_MESSAGE)
                for launch, message in zip(launches[rules].tolist(), messages, strict=True):
                    self.gatherer.add_message(launch, message)

    def _launch_of_each_row(self, block: RowBlock, opens: Mask) -> Positions:
        keys = list(filter(is_identity, block.columns))
        # The name is most of a row, and cannot change while the process and the launch id stay.
        told = {"id", "process id"} <= set(keys)
        compared = ("id", "process id") if told else keys
        starts = np.flatnonzero(opens | block.changes(compared, varying=(_LABEL, _VALUE, _MEAN)))
        heads, shared_keys = block.take(starts), tuple(key for key in keys if key != "id")
        shared_cells = zip(*map(heads.cells, shared_keys), strict=True)
        launches, found = self.gatherer.launches, []
        for id_cell, cells, is_opening in zip(
            map(_normal, heads.cells("id")), shared_cells, opens[starts].tolist(), strict=True
        ):
            cells, launch = self._launch_without_id(shared_keys, cells)
            row = self._rows.get((block.section, id_cell, cells))
            if row is None or (is_opening and row in self._opened):
                row = self._rows[block.section, id_cell, cells] = len(launches)
                launches.append(msgspec.structs.replace(launch, id=whole(id_cell)))
            if is_opening:
                self._opened.add(row)
            found.append(row)
        return np.repeat(found, np.diff(starts, append=len(block)))

    def _opens_launch(self, block: RowBlock, cells: dict[str, list[str]]) -> Mask:
        """The kinds that repeat the first row's metric. They tell launches of equal ids apart."""
        keys = [key for key in (_SECTION, _LABEL, _UNIT) if key in block][:2]
        kinds = list(zip(*(cells[key] for key in keys), strict=True))
        effect = self._opening_labels.setdefault(block.section, kinds[0])
        # Labels repeat within a launch in rule rows, and in the tables of `--print-details all`.
        can_tell = all(effect) and _TABLE not in block
        return np.array([can_tell and kind == effect for kind in kinds])

    def _add_values(
        self, block: RowBlock, launches: Positions, kinds: Positions, cells: dict[str, list[str]]
    ) -> None:
        found = map(self.gatherer.slot_for, cells[_LABEL], cells[_UNIT], cells[_TABLE])
        slots, scales = (np.array(column)[kinds] for column in zip(*found, strict=True))

        def values(key: str, rows: Positions) -> Numbers:
            part = block.take(rows)
            return self.gatherer.values(
                self.table.reader, part.cells(key), part.lines, slots[rows], scales[rows]
            )

        used = np.flatnonzero(slots != UNUSED)
        self.gatherer.add(launches[used], slots[used], values(_value_key(block), used))
        if all(key in block for key in _EXTREMES):
            timed = np.flatnonzero(np.isin(slots, self.gatherer.duration_slots))
            self.gatherer.add_extremes(launches[timed], *(values(k, timed) for k in _EXTREMES))

    def _name_devices(self, block: RowBlock, launches: Positions, is_name: Mask) -> None:
        rows = np.flatnonzero(is_name)
        names = block.take(rows).cells(_value_key(block))
        for launch, name in zip(launches[rows], names, strict=True):
            self.gatherer.launches[launch].device_name = name or None


def _launch_without_id(
    keys: tuple[str, ...], cells: tuple[str, ...]
) -> tuple[tuple[str, ...], LaunchIdentity]:
    """The cells in their normal form, and the launch that they describe."""
    cells = tuple(map(_normal, cells))
    return cells, launch_from(dict(zip(keys, cells, strict=True)))


def _normal(cell: str) -> str:
    """Interned, because thousands of launches share a long name."""
    return sys.intern(normalize("NFKC", cell))


def _value_key(block: RowBlock) -> str:
    return _MEAN if _MEAN in block else _VALUE


def read_table(source: Source, context: Context) -> tuple[RawCounters, list[Notice]]:
    table = find_table(source, _is_header)
    if table is None:
        return RawCounters([]), []
    table.optional_from = "rule name"
    reader = _LongTableReader(table.use_format(context.decimal, native=".", dotted=DOTTED_KEYS))
    reader.read()
    raw, notices = reader.gatherer.finish(table.cut_off)
    return raw, table.warnings + notices


def _format(format_id: str) -> Format:
    def read(source: Source, context: Context) -> list[Profile]:
        raw, notices = read_table(source, context)
        return to_profiles(raw, source.name, format_id, context, notices)

    return Format(format_id, lambda source: _layout(source) == format_id, read)


FORMATS = tuple(map(_format, (_DETAILS, _METRICS, _SUMMARY)))
