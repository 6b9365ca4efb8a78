"""A profile: what one process did on one GPU, whichever file it came from."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache, lru_cache
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from gpuanat.core.columns import (
    HOST_EVENT_COLUMNS,
    LAUNCH_COLUMNS,
    NUMBER_COLUMNS,
    RANGE_COLUMNS,
    TEXT_COLUMNS,
    TRANSFER_COLUMNS,
)
from gpuanat.core.errors import Notice
from gpuanat.core.hardware import PIPES, Device
from gpuanat.core.instructions import TableRef
from gpuanat.core.operators import OPERATOR_COLUMNS, Capture

Numbers = NDArray[np.float64]
Mask = NDArray[np.bool_]

FEW_LAUNCHES = 100  # up to here, a call into pandas or NumPy costs more than its work


@cache
def _empty_frame(*columns: str) -> pd.DataFrame:
    """Copying an empty frame is much quicker than building one."""
    return pd.DataFrame(columns=list(columns))


@dataclass(frozen=True, eq=False)
class Profile:
    """One process on one GPU. `launches`, `transfers` and `ranges` are DataFrames."""

    source: str
    format: str
    device: Device
    launches: pd.DataFrame
    transfers: pd.DataFrame = field(default_factory=lambda: _empty_frame(*TRANSFER_COLUMNS).copy())
    ranges: pd.DataFrame = field(default_factory=lambda: _empty_frame(*RANGE_COLUMNS).copy())
    # How the times were taken. "replay": each launch alone, under Nsight Compute or nvprof.
    # "counters": while AMD's counters ran. "trace": undisturbed, so `start_ns` is a true timeline.
    # "summary": undisturbed, but with no timeline. "model": estimated from sizes.
    timing: str = "summary"
    rank: int | None = None
    process: int | None = None
    # The vendor's names behind each launch column, so that a reader can check us.
    counters: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    warnings: tuple[Notice, ...] = ()
    # The operator calls that launched kernels, if the trace has any. See OPERATOR_COLUMNS.
    operators: pd.DataFrame | None = None
    captures: Sequence[Capture] = ()  # of the graphs that it may replay
    # What the host did, if the trace records it. See HOST_EVENT_COLUMNS.
    host_events: pd.DataFrame | None = None
    python_calls: int = 0  # how many Python frames were recorded, libraries' included
    # What the launch column `instruction_table` points to. A table is read only on demand.
    instruction_tables: Sequence[TableRef] = ()
    # A summary's rows for copies and memsets: `kind`, and the launch columns for counts and times.
    copy_summary: pd.DataFrame | None = None


def launch_frame(columns: Mapping[str, Any]) -> pd.DataFrame:
    """The launches frame for these equally long columns, less those that hold nothing.

    Totals that follow from their parts (`dram_bytes`, `flops`) are filled in.
    """
    if unknown := columns.keys() - LAUNCH_COLUMNS.keys():
        raise ValueError(f"not launch columns: {sorted(unknown)}")
    size = len(columns["name"])
    data: dict[str, Any] = {"count": np.ones(size), "time_ns": np.full(size, np.nan)}
    for name, values in columns.items():
        if name in TEXT_COLUMNS:
            if (
                name != "name"
                and isinstance(values, list | np.ndarray)
                and all(value is None for value in values)
            ):
                continue
            text = _categorical(values)
            if name == "name" or (text.codes >= 0).any():
                data[name] = text
        else:
            numeric = np.asarray(values, dtype=np.float64)
            if known := np.count_nonzero(finite := np.isfinite(numeric)):
                is_ready = known == size <= FEW_LAUNCHES  # the frame copies a small column anyway
                data[name] = numeric if is_ready else np.where(finite, numeric, np.nan)
    if {"dram_read_bytes", "dram_write_bytes"} <= data.keys():
        _fill(data, "dram_bytes", data["dram_read_bytes"] + data["dram_write_bytes"])
    float_pipes = [f"{pipe}_flops" for pipe in PIPES if pipe != "matrix_int8"]
    if parts := [data[name] for name in float_pipes if name in data]:
        _fill(data, "flops", known_sum(*parts))
    ordered = {name: data[name] for name in LAUNCH_COLUMNS if name in data}
    return _small_frame(ordered) if size <= FEW_LAUNCHES else pd.DataFrame(ordered, copy=False)


def _small_frame(columns: Mapping[str, Any]) -> pd.DataFrame:
    """With its numbers in one block, a small frame is quicker to make and to use."""
    numeric = tuple(name for name in columns if name not in TEXT_COLUMNS)
    table = np.array([columns[name] for name in numeric]).T
    frame = pd.DataFrame(table, columns=_headings(numeric), copy=False)
    for place, name in enumerate(columns):
        if name in TEXT_COLUMNS:
            frame.insert(place, name, columns[name])
    return frame


@lru_cache(maxsize=64)
def _headings(names: tuple[str, ...]) -> pd.Index[str]:
    return pd.Index(names)


def _categorical(values: Any) -> pd.Categorical:
    """The exports of a batch mostly name the same kernels, so they can share their categories."""
    is_short = isinstance(values, list | np.ndarray) and len(values) <= FEW_LAUNCHES
    if not (is_short and set(map(type, values)) - {type(None)} == {str}):
        return pd.Categorical(values)
    dtype, code_of = _categories(frozenset(values) - {None})
    codes = np.array([code_of.get(value, -1) for value in values], dtype=np.int8)
    return pd.Categorical.from_codes(codes, dtype=dtype, validate=False)


@lru_cache(maxsize=64)
def _categories(texts: frozenset[str]) -> tuple[pd.CategoricalDtype, dict[str, int]]:
    ordered = sorted(texts)
    return pd.CategoricalDtype(ordered), {text: code for code, text in enumerate(ordered)}


def operator_frame(**columns: Sequence[Any]) -> pd.DataFrame:
    """The operators frame for these equally long columns. Only `name` must be given."""
    if unknown := columns.keys() - OPERATOR_COLUMNS.keys():
        raise ValueError(f"not operator columns: {sorted(unknown)}")
    size = len(columns["name"])
    absent = {
        name: [() if name in ("arguments", "nearby") else None] * size for name in OPERATOR_COLUMNS
    }
    # `fromiter` keeps each tuple as one value.
    data = {name: np.fromiter(values, object, size) for name, values in (absent | columns).items()}
    return pd.DataFrame(data, dtype=object, copy=False)


def host_event_frame(columns: Mapping[str, Any]) -> pd.DataFrame | None:
    """The host events frame for these equally long columns, or None if they are empty."""
    if not len(columns.get("time_ns", ())):
        return None
    return pd.DataFrame(
        {
            name: pd.Categorical(values) if values.dtype == object else values
            for name in HOST_EVENT_COLUMNS
            if (values := columns.get(name)) is not None
        },
        copy=False,
    )


def _fill(data: dict[str, Any], name: str, fallback: Numbers) -> None:
    data[name] = first_known(data[name], fallback) if name in data else fallback


def launch_names(frame: pd.DataFrame) -> tuple[NDArray[np.intp], list[object]]:
    """A code for each launch, and the names in order of appearance. A missing name is NaN."""
    column = frame["name"].array
    if not isinstance(column, pd.Categorical):
        column = pd.Categorical(column)
    names = [*np.asarray(column.categories, dtype=object).tolist(), np.nan]
    if len(column) <= FEW_LAUNCHES:
        places: dict[int, int] = {}
        found = [places.setdefault(code, len(places)) for code in column.codes.tolist()]
        return np.array(found, dtype=np.intp), [names[code] for code in places]
    codes, used = pd.factorize(column.codes)
    return codes, [names[code] for code in used.tolist()]


def number_columns(frame: pd.DataFrame) -> dict[str, Numbers]:
    """All the numeric launch columns that the frame has, as arrays."""
    names = frame.columns.tolist()
    if len(frame) <= FEW_LAUNCHES:
        # One copy of a small table costs less than a Series for each column.
        place_of = {name: place for place, name in enumerate(names)}
        found = [name for name in NUMBER_COLUMNS if name in place_of]
        table = frame.take([place_of[name] for name in found], axis=1)
        with suppress(TypeError):  # a frame that a user has edited may hold `pd.NA`
            return dict(zip(found, table.to_numpy(dtype=np.float64).T.copy(), strict=True))
    return {name: numbers(frame, name) for name in NUMBER_COLUMNS if name in names}


def numbers(frame: pd.DataFrame, name: str) -> Numbers:
    """A launch column as a read-only array: NaN throughout where it was not measured."""
    if name in frame:
        return frame[name].to_numpy(dtype=np.float64)
    if name not in NUMBER_COLUMNS:
        raise KeyError(name)
    return unknown_column(len(frame))


@lru_cache(maxsize=256)
def unknown_column(size: int) -> Numbers:
    """A read-only array of NaN, which takes no memory."""
    return np.broadcast_to(np.nan, size)


def first_known(first: Numbers, *fallbacks: Numbers | float) -> Numbers:
    """For each row, the first value that is not NaN."""
    for fallback in fallbacks:
        first = np.where(np.isnan(first), fallback, first)
    return first


def known_sum(first: Numbers, *others: Numbers) -> Numbers:
    """For each row, the sum of the values that are not NaN; NaN where all are."""
    for other in others:
        first = first_known(first + other, first, other)
    return first


def known_max(first: Numbers, *others: Numbers | float) -> Numbers:
    """For each row, the largest value that is not NaN; NaN where all are."""
    for other in others:
        first = np.fmax(first, other)
    return first


def all_unknown(values: Numbers | float) -> bool:
    """On a few launches, counting is several times quicker than `all`."""
    if isinstance(values, np.ndarray) and values.size and not math.isnan(values.item(0)):
        return False
    unknown = np.isnan(values)
    return bool(np.count_nonzero(unknown) == unknown.size)


def ratio(top: Numbers | float, bottom: Numbers | float) -> Numbers:
    """`top / bottom`, and NaN where the bottom is not positive."""
    with np.errstate(all="ignore"):
        quotient = np.asarray(np.divide(top, bottom))
    undefined = np.less_equal(bottom, 0)
    return np.where(undefined, np.nan, quotient) if np.count_nonzero(undefined) else quotient
