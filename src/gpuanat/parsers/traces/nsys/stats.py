"""What the columns of `nsys stats` reports mean, in whichever style they were printed."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from math import nan

import numpy as np
import pandas as pd

from gpuanat.core.arrays import Texts, contains, each_distinct
from gpuanat.core.errors import GpuanatError, Notice
from gpuanat.core.profile import Numbers, Profile, first_known, ratio
from gpuanat.parsers import joined
from gpuanat.parsers.base import Context
from gpuanat.parsers.source import Source
from gpuanat.parsers.text import units
from gpuanat.parsers.text.numbers import NumberReader
from gpuanat.parsers.traces import listings
from gpuanat.parsers.traces.activity import Columns, rows_of
from gpuanat.parsers.traces.nsys import report_kinds
from gpuanat.parsers.traces.nsys.report_kinds import split_heading

_WHOLE_TIMES = ("start", "duration", "totaltime", "apistart", "kernelstart", "kerneldur")
_NESTED = Notice(
    "nested-ranges",
    "nvtx_kern_sum lists a launch under every range around it, and the nesting was inferred from "
    "the numbers; give the SQLite export for exact totals",
)


class StatsReport:
    """One table's cells, indexed by line. Columns are named in lower case, without spaces."""

    def __init__(self, cells: pd.DataFrame, reader: NumberReader) -> None:
        self._cells, self._reader = cells, reader
        self._keys = {split_heading(key)[0]: key for key in map(str, cells.columns)}

    def text(self, name: str) -> Texts:
        if name not in self._keys:
            return np.full(len(self._cells), "", dtype=object)
        return self._cells[self._keys[name]].to_numpy(dtype=object)

    def counts(self, name: str) -> Numbers:
        return self._numbers(name, whole=True)

    def times(self, *spellings: str) -> Numbers:
        """In nanoseconds, which is the unit where the header names none."""
        name = self.first_of(*spellings)
        scale = self._scale(name, units.time_scale)
        whole = scale == 1 and name in _WHOLE_TIMES
        return self._numbers(name, whole=whole) * scale

    def sizes(self, name: str) -> Numbers:
        return self._numbers(name) * self._scale(name, units.size_scale)

    def rates(self, name: str) -> Numbers:
        scale = self._scale(name, lambda unit: units.rate_scale(unit.replace("ps", "/s")))
        return self._numbers(name) * scale

    def first_of(self, *spellings: str) -> str:
        return next((name for name in spellings if name in self._keys), spellings[0])

    def has(self, name: str) -> bool:
        return name in self._keys

    def _numbers(self, name: str, whole: bool = False) -> Numbers:
        if name not in self._keys:
            return np.full(len(self._cells), np.nan)
        return self._reader.numbers(self._cells[self._keys[name]], whole=whole)

    def _scale(self, name: str, scale_of: Callable[[str], float | None]) -> float:
        key = self._keys.get(name, "")
        unit = split_heading(key)[1]
        if scale := scale_of(unit) if unit else 1.0:
            return scale
        raise GpuanatError(
            f"the column `{key}` has an unknown unit",
            "export again with the default units",
            self._reader.source,
        )


def _trace_rows(report: StatsReport) -> Columns:
    time_ns, size = report.times("duration"), report.sizes("bytes")
    # Megabytes to three places lose a small copy, but its throughput still tells.
    by_rate = np.round(report.rates("throughput") * time_ns / 1e9)
    return {
        "name": report.text("name"),
        "id": report.counts("corrid"),
        "start_ns": report.times("start"),
        "time_ns": time_ns,
        "stream": report.counts("strm"),
        "device": report.text("device"),
        "blocks": np.prod([report.counts(f"grd{axis}") for axis in "xyz"], axis=0),
        "threads_per_block": np.prod([report.counts(f"blk{axis}") for axis in "xyz"], axis=0),
        "registers": report.counts("reg/trd"),
        "shared_per_block_bytes": np.round(report.sizes("stcsmem") + report.sizes("dymsmem")),
        "bytes": np.where((size < 1e5) & (abs(by_rate - size) <= 500), by_rate, np.round(size)),
        "memory": report.text("srcmemkd") + report.text("dstmemkd"),
    }


def _exec_trace_rows(report: StatsReport) -> Columns:
    """`cuda_kern_exec_trace` has each kernel's launch call, but no streams and no copies."""
    gpus = report.text("devid")
    return {
        "name": report.text("kernelname"),
        "id": np.arange(len(gpus), dtype=np.float64),
        "call_ns": report.times("apistart"),
        "start_ns": report.times("kernelstart"),
        "time_ns": report.times("kerneldur"),
        "process": report.counts("pid"),
        "device": each_distinct(gpus, lambda gpu: f"({gpu})" if gpu else ""),
        "bytes": np.full(len(gpus), nan),
        "memory": np.full(len(gpus), "", dtype=object),
        **_geometry(report),
    }


def _geometry(report: StatsReport) -> Columns:
    return {
        ours: each_distinct(report.text(name), listings.volume).astype(np.float64)
        for ours, name in (("blocks", "gridxyz"), ("threads_per_block", "blockxyz"))
    }


def _summary_rows(report: StatsReport) -> Columns:
    """`cuda_kern_exec_sum` starts the headings of the kernel's own times with a K."""
    count = report.counts(report.first_of("instances", "kerninst", "count"))
    rows: Columns = {
        "name": report.text(report.first_of("kernelname", "name", "operation")),
        "count": count,
        "time_ns": first_known(
            ratio(report.times("totaltime"), count), report.times("avg", "average", "kavg")
        ),
        "min_time_ns": report.times("min", "minimum", "kmin"),
        "max_time_ns": report.times("max", "maximum", "kmax"),
        "time_stddev_ns": report.times("stddev", "kstddev"),
    }
    if report.has("gridxyz"):
        rows |= _geometry(report)
    if report.has("pid") or report.has("nvtxrange"):
        rows |= {"process": report.counts("pid"), "gpu": report.counts("devid")}
    if report.has("nvtxrange"):
        rows["phase"] = report.text("nvtxrange")
        rows |= {"thread": report.counts("tid"), "range_count": report.counts("nvtxinst")}
    if report.has("category"):
        return rows_of(rows, contains(report.text("category"), "(?i)kernel|memory_oper"))
    return rows


def rows_in(name: str, report: StatsReport) -> Columns:
    """The rows of the report `name`, for `profiles_of`."""
    readers = {report_kinds.TRACE: _trace_rows, report_kinds.EXEC_TRACE: _exec_trace_rows}
    return readers.get(name, _summary_rows)(report)


def profiles_of(
    rows: Columns, source: Source, context: Context, format: str, warnings: Sequence[Notice]
) -> list[Profile]:
    if "start_ns" in rows:
        return listings.trace_profiles(source, context, format, rows, warnings)
    if "phase" in rows:
        from gpuanat.parsers.traces.nsys.ranges import once_each

        rows, is_inferred = once_each(rows)
        warnings = [*warnings, _NESTED] if is_inferred else warnings
    if "process" not in rows:
        return listings.summary_profiles(source, context, format, rows, warnings)
    owners = np.nan_to_num(np.column_stack([rows.pop("process"), rows.pop("gpu")]), nan=-1)
    return [
        profile
        for owner in np.unique(owners, axis=0)
        for profile in listings.summary_profiles(
            source,
            context,
            format,
            rows_of(rows, (owners == owner).all(axis=1)),
            warnings,
            *(None if number < 0 else int(number) for number in owner),
        )
    ]


def with_copies(profiles: list[Profile], copies: Sequence[StatsReport]) -> list[Profile]:
    """Adds the summary of copies by time to the kernel summary of the same run."""
    if not (len(profiles) == len(copies) == 1 and profiles[0].timing == "summary"):
        return profiles
    rows = _summary_rows(copies[0])
    rows["count"] = copies[0].counts(copies[0].first_of("count", "operations"))
    return [replace(profiles[0], copy_summary=listings.copy_summary(rows))]


def without_repeats(source: Source, reports: Iterable[list[Profile]]) -> list[Profile]:
    """Takes the profiles of each kind of report, richest first. Several may describe one run."""
    kept: list[Profile] = []
    for profiles in reports:
        kept += [profile for profile in profiles if not joined.repeats(profile, kept)]
    if not kept:
        raise report_kinds.no_kernels(source)
    return kept
