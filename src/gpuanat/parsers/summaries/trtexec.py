"""TensorRT's layer profile: `trtexec --dumpProfile`, or the JSON of `--exportProfile`."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from math import isnan, nan

import msgspec
import numpy as np

from gpuanat.core.arrays import contains, texts
from gpuanat.core.errors import GpuanatError, Notice
from gpuanat.core.hardware import DeviceHint
from gpuanat.core.profile import Numbers, Profile, first_known, launch_frame, ratio
from gpuanat.parsers.base import Context
from gpuanat.parsers.source import Source
from gpuanat.parsers.summaries import TRTEXEC_HEADER
from gpuanat.parsers.text.documents import read_json
from gpuanat.parsers.text.last_line import last_line_warnings
from gpuanat.parsers.text.numbers import NumberReader, is_number
from gpuanat.parsers.traces import activity

_REMEDY = "run `trtexec --dumpProfile --separateProfileRun --exportProfile=FILE` again"
_ITERATIONS = re.compile(r"(?i)=== Profile \((\d{1,12}) iterations")
_GPU = re.compile(r"(?i)\s*+Selected Device: (.+)")
_COPY = re.compile(r"\[(?:HostToDevice|DeviceToHost)Copy")
_LAYERS = Notice(
    "operators-as-kernels",
    "trtexec times layers, and one layer may launch several kernels; profile with Nsight Systems "
    "for the kernels",
)
_NO_TOTAL = Notice("cut-off", "the layer profile ends before its total, so layers may be missing")


class _JsonRow(msgspec.Struct, rename="camel"):
    """The first row has only the number of iterations."""

    count: float = nan
    name: str | None = None
    time_ms: float = nan
    average_ms: float = nan


@dataclass
class _Listing:
    iterations: float
    name_is_last: bool  # from TensorRT 8.6 on
    numbers: int  # in each row
    rows: list[tuple[str, str, str]] = field(default_factory=list)  # name, total and mean
    is_closed: bool = False

    def take(self, line: str) -> None:
        if self.name_is_last:
            *values, name = line.strip().split(None, self.numbers) or [""]
        else:
            name, *values = line.strip().rsplit(None, self.numbers) or [""]
        if not self.is_closed and len(values) == self.numbers and all(map(is_number, values)):
            self.is_closed = name == "Total"
            self.rows += [] if self.is_closed else [(name, values[0], values[1])]


def read(source: Source, context: Context) -> list[Profile]:
    profiles = _from_json(source, context) if source.is_json else _from_text(source, context)
    if not (profiles := [profile for profile in profiles if len(profile.launches)]):
        raise GpuanatError("trtexec's profile lists no layers", _REMEDY, source.name)
    return profiles


def _from_json(source: Source, context: Context) -> list[Profile]:
    rows = read_json(source, list[_JsonRow], _REMEDY)
    layers = [row for row in rows if row.name is not None or not isnan(row.time_ms)]
    total, mean = (
        np.array([getattr(row, key) for row in layers]) for key in ("time_ms", "average_ms")
    )
    columns = _columns(
        [row.name or "unnamed layer" for row in layers], total, mean, rows[0].count if rows else nan
    )
    device = context.resolve_device(DeviceHint(vendor="nvidia"))
    return [
        Profile(source.name, "trtexec-json", device, launch_frame(columns), warnings=(_LAYERS,))
    ]


def _from_text(source: Source, context: Context) -> list[Profile]:
    listings: list[_Listing] = []
    iterations, gpu = nan, None
    for line in source.lines():
        if found := _ITERATIONS.search(line):
            iterations = float(found[1])
        elif found := TRTEXEC_HEADER.search(line):
            listings.append(_Listing(iterations, bool(found[1]), 3 + ("median" in line.lower())))
            iterations = nan
        elif found := _GPU.match(line):
            gpu = found[1].strip()
        elif listings:
            listings[-1].take(line)
    device = context.resolve_device(DeviceHint(vendor="nvidia", name=gpu))
    profiles = []
    for listing in filter(lambda listing: listing.rows, listings):
        names, totals, means = zip(*listing.rows, strict=True)
        reader = NumberReader(source.name, context.decimal, evidence=means.__iter__, native=".")
        columns = _columns(names, reader.numbers(totals), reader.numbers(means), listing.iterations)
        damage = [] if listing.is_closed else [_NO_TOTAL]
        if source.ending and "Total" not in source.ending[1][-1]:
            damage += last_line_warnings(source)
        warnings = (*reader.warnings, *damage, _LAYERS)
        profiles.append(
            Profile(source.name, "trtexec-text", device, launch_frame(columns), warnings=warnings)
        )
    return profiles


def _columns(
    names: Sequence[str], total_ms: Numbers, mean_ms: Numbers, iterations: float
) -> activity.Columns:
    """The total has more digits than the mean, which old versions round to 0.01 ms."""
    with np.errstate(all="ignore"):
        known = np.full(len(names), iterations if iterations >= 1 else nan)
        count = np.clip(first_known(known, np.round(ratio(total_ms, mean_ms)), 1.0), 1, 2**53)
        columns = {"name": texts(names), "count": count, "time_ns": total_ms * 1e6 / count}
    return activity.kernel_columns(activity.rows_of(columns, ~contains(names, _COPY)))
