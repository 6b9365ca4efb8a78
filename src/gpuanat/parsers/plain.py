"""The plain table: a name, a time and whatever else a timer or a spreadsheet can tell."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import pandas as pd

from gpuanat.core.columns import TIME_COLUMNS
from gpuanat.core.errors import EmptyProfile, GpuanatError, Notice
from gpuanat.core.hardware import Device, DeviceHint
from gpuanat.core.profile import Numbers, Profile, first_known, known_sum, launch_frame, ratio
from gpuanat.core.units import counted
from gpuanat.parsers.base import Context, Format, with_first_warning
from gpuanat.parsers.plain_columns import Meaning, choose_columns, meaning_of
from gpuanat.parsers.source import Source
from gpuanat.parsers.text import units
from gpuanat.parsers.text.numbers import is_missing, is_number, split_unit
from gpuanat.parsers.text.table import Table, find_table

FORMAT_ID = "plain-csv"
_DTYPE_SPELLINGS = {
    "fp64": "fp64|f64|float64|double",
    "fp32": "fp32|f32|float32|float|single",
    "tf32": "tf32|tensorfloat32",
    "fp16": "fp16|f16|float16|half",
    "bf16": "bf16|bfloat16",
    "fp8": r"(fp8|f8|float8|bf8|e4m3|e5m2)\w*",
    "fp4": r"(nv|mx)?(fp4|float4_)\w*",
    "int8": "u?int8|i8|s8",
}
# For each type, the pipes that can run it, fastest first.
_PIPES = {
    "fp64": ("matrix_fp64", "vector_fp64"),
    "fp32": ("vector_fp32",),
    "tf32": ("matrix_tf32", "vector_fp32"),
    "fp16": ("matrix_fp16", "vector_fp16", "vector_fp32"),
    "bf16": ("matrix_bf16", "vector_fp32"),
    "fp8": ("matrix_fp8", "matrix_fp16", "vector_fp16", "vector_fp32"),
    "fp4": ("matrix_fp4", "matrix_fp8", "matrix_fp16", "vector_fp16", "vector_fp32"),
    "int8": ("matrix_int8", "vector_fp32"),
}
_IDENTIFIER = r"(?![A-Z][a-z]+\.?$)[\w.<>]+(?:::[\w.<>]+)*"  # but not `Done` or `Notes`
_SIZES = ("bytes", "read_bytes", "written_bytes")
_WORK_HEADING = re.compile(r"flop|byte|(?<![a-z])[kmgt]i?b(?![a-z])")
_CELL_UNITS: dict[str, Callable[[str], float | None]] = {
    **dict.fromkeys(TIME_COLUMNS, units.time_scale),
    **dict.fromkeys(_SIZES, units.size_scale),
    "bytes_per_s": units.rate_scale,
    "flops": units.flop_scale,
    "flops_per_s": lambda unit: units.flop_scale(unit.lower().removesuffix("/s")),
}
_TIME_WITH_UNIT = re.compile(
    r"(?:\w+[ _])?(?:time|duration|latency|avg)(?:_| ?[(\[])[^\W\d_]+[)\]]?"
)
_SUM_ROWS = frozenset(("total", "totals", "grand total", "total time", "overall"))
# Copies, as NVIDIA's and PyTorch's profilers name them. People reduce those tables by hand.
_TRANSFER = re.compile(r"\[(CUDA|Unified Memory) |Memcpy [HDP]to[HDP]\b|Memset \(")


def _is_header(keys: tuple[str, ...]) -> bool:
    return {"name", "time_ns"} <= choose_columns(keys).keys()


def _read(source: Source, context: Context) -> list[Profile]:
    table = find_table(source, _is_header)
    assert table is not None
    table.use_format(context.decimal)
    cells = table.read(
        lambda key: meaning_of(key) is not None,
        min_fields=1,
        fold_into=choose_columns(table.keys)["name"][0],
    )
    layouts, keys = pd.factorize(pd.Series(table.section_keys))
    groups = cells.groupby(layouts[cells["section"].to_numpy()])
    left_out: list[int] = []
    sections = [
        _section(table, keys[layouts[rows["section"].iloc[0]]], rows, left_out)
        for _, rows in groups
    ]
    rows = pd.concat(sections).sort_index() if sections else pd.DataFrame({"time_ns": []})
    if rows["time_ns"].isna().all():
        raise (GpuanatError if len(cells) or table.warnings else EmptyProfile)(
            with_first_warning("the table has no row with a time", table.warnings),
            "add a row for each kernel, such as `sgemm,12.5 ms`",
            source.name,
            table.line,
        )
    table.keep_short_rows(rows.index)  # the others are prose
    device = context.resolve_device(DeviceHint())
    columns, notices = _launch_columns(rows, device)
    counters = {
        quantity: (table.spellings[key],)
        for quantity, (key, _) in choose_columns(table.keys).items()
        if quantity.endswith("_pct")
    }
    launches = launch_frame(columns)
    return [
        Profile(
            source.name,
            FORMAT_ID,
            device,
            launches,
            counters=counters,
            warnings=(*table.warnings, *notices, *_warnings(table, rows, left_out)),
        )
    ]


def _warnings(table: Table, rows: pd.DataFrame, left_out: list[int]) -> Iterator[Notice]:
    if left_out:
        count = counted(len(left_out), "row")
        yield Notice(
            "skipped-rows", f"left out {count} with no name, the first on line {left_out[0]}"
        )
    unread = [key for key in table.keys if meaning_of(key) is None and _WORK_HEADING.search(key)]
    if unread:
        yield Notice(
            "unread-column",
            f"the column {table.spellings[unread[0]]!r} was not read; "
            "use `flops`, `bytes`, `bytes_read`, `bytes_written`, `GFLOPS` or `GB/s`",
        )
    percentages = rows.filter(like="_pct").to_numpy(float)
    if (percentages > 0).any() and not (percentages > 1).any():
        yield Notice(
            "number-format", "the utilizations are all 1 or less, and were read as percentages"
        )


def _section(
    table: Table, keys: tuple[str, ...], cells: pd.DataFrame, left_out: list[int]
) -> pd.DataFrame:
    """The rows under one header, by quantity, in base units and for one call.

    The lines of rows that have a time but no name are added to `left_out`.
    """
    chosen = choose_columns(keys)
    names = cells[chosen["name"][0]].map(_without_markup).astype(object)
    is_kernel = (names != "") & ~names.isin([n for n in names.unique() if _TRANSFER.match(n)])
    if len(names) > 1 and names.iloc[-1].lower().rstrip(":") in _SUM_ROWS:
        is_kernel.iloc[-1] = False
    nameless = (names == "") & cells[chosen["time_ns"][0]].astype(object).str.contains(r"\d")
    left_out += cells.index[nameless].tolist()
    cells = cells[is_kernel]
    rows = pd.DataFrame({"name": names[is_kernel]})
    for quantity, (key, meaning) in chosen.items():
        if quantity == "dtype":
            rows[quantity] = cells[key].astype(object)
        elif quantity != "name":
            rows[quantity] = _values(table, cells[key], meaning)
    if "count" in rows:
        _check_counts(rows["count"], table)
    rows["count"] = rows["count"].fillna(1.0) if "count" in rows else 1.0
    for quantity, (_, meaning) in chosen.items():
        if meaning.total:
            rows[quantity] = ratio(rows[quantity].to_numpy(), rows["count"].to_numpy())
    # Prose with a comma in it is no kernel; a row that says `n/a`, or an identifier, is one.
    has_value = rows.drop(columns=["name", "dtype", "count"], errors="ignore").notna().any(axis=1)
    times = cells[chosen["time_ns"][0]].astype(object)
    is_word = rows["name"].astype(object).str.fullmatch(_IDENTIFIER).astype(bool)
    untimed = ((times != "") & times.map(is_missing).astype(bool)) | is_word
    return rows[(has_value | untimed) & (rows["count"] > 0)]


def _without_markup(cell: str) -> str:
    """Markdown tables put names in code or bold."""
    for mark in ("**", "`"):
        if len(cell) > 2 * len(mark) and cell.startswith(mark) and cell.endswith(mark):
            cell = cell[len(mark) : -len(mark)]
    return cell


def _values(table: Table, cells: pd.Series[Any], meaning: Meaning) -> Numbers:
    """A unit in the cell overrides the one in the heading."""
    distinct = [_without_markup(cell) for cell in cells.cat.categories]
    scale_of = _CELL_UNITS.get(meaning.quantity, lambda _: None)
    texts, scales = [], []
    for code, cell in enumerate(distinct):
        number, unit = split_unit(cell)
        scale = scale_of(unit) if unit else None
        if not scale and meaning.quantity in _CELL_UNITS and _is_unit(unit) and is_number(number):
            line = int(cells.index[int(np.argmax(cells.cat.codes.to_numpy() == code))])
            table.reader.unknown_unit(unit, line)
            cell = ""
        texts.append(number if scale else cell)
        scales.append(scale or meaning.scale or np.nan)
    codes = cells.cat.codes.to_numpy()
    text = pd.Series(np.array(texts, dtype=object)[codes], cells.index, dtype=object)
    whole = meaning.quantity in ("count", "flops", *_SIZES) and set(scales) == {1.0}
    numbers, factors = table.numbers(text, whole=whole), np.array(scales)[codes]
    unitless = np.isnan(factors) & ~np.isnan(numbers)
    if unitless.any() and meaning.quantity not in TIME_COLUMNS[1:]:
        heading, first = table.spellings[str(cells.name)], int(np.argmax(unitless))
        unit = "ms" if meaning.quantity == "time_ns" else "GB/s"
        raise GpuanatError(
            f"{text.iloc[first]!r} under {heading!r} has no unit",
            f"put the unit in the heading, as in `{heading} ({unit})`, or in each cell",
            table.source.name,
            int(cells.index[first]),
        )
    with np.errstate(over="ignore"):
        scaled: Numbers = numbers * factors
    return scaled


def _is_unit(text: str) -> bool:
    return text.replace("/", "").isalpha()


def _check_counts(counts: pd.Series[Any], table: Table) -> None:
    wrong = counts[
        counts.notna() & ~((counts >= 0) & (counts < 2**53) & (counts == counts.round()))
    ]
    if len(wrong):
        raise GpuanatError(
            f"{wrong.iloc[0]:g} is not a number of calls",
            "give a whole number, or leave the cell empty for 1",
            table.source.name,
            int(wrong.index[0]),
        )


def _launch_columns(rows: pd.DataFrame, device: Device) -> tuple[dict[str, Any], list[Notice]]:
    def given(quantity: str) -> Numbers:
        return rows[quantity].to_numpy(float) if quantity in rows else np.full(len(rows), np.nan)

    columns: dict[str, Any] = {
        name: given(name) for name in ("count", *TIME_COLUMNS, "vector_pct", "address_pct")
    }
    seconds = given("time_ns") / 1e9
    with np.errstate(all="ignore"):
        flops = first_known(given("flops"), given("flops_per_s") * seconds)
        traffic = first_known(
            given("bytes"),
            known_sum(given("read_bytes"), given("written_bytes")),
            given("bytes_per_s") * seconds,
        )
    negative = seconds < 0
    columns |= {
        "name": rows["name"].to_numpy(),
        "id": np.arange(len(rows)),
        "time_ns": np.where(negative, np.nan, given("time_ns")),
        "failure": np.where(negative, "its time is negative", np.array(None)),
        "flops": flops,
        "dram_bytes": traffic,
        "modelled": np.where(np.isnan(flops) & np.isnan(traffic), np.nan, 1.0),
    }
    dtypes = rows["dtype"].fillna("") if "dtype" in rows else pd.Series("", rows.index)
    notes = np.full(len(rows), None, dtype=object)
    notices: list[Notice] = []
    for spelling in dtypes[~np.isnan(flops)].unique():
        these = (dtypes == spelling).to_numpy() & ~np.isnan(flops)
        dtype = _dtype(spelling)
        if dtype is None:
            notes[these] = "dtype defaults to fp32"
            if spelling and not notices:
                notices.append(
                    Notice(
                        "unknown-dtype",
                        f"dtype {spelling[:40]!r} is none of {', '.join(_PIPES)}; taken as fp32",
                    )
                )
        column = f"{best_pipe(dtype or 'fp32', device)}_flops"
        columns[column] = np.where(these, flops, columns.get(column, np.nan))
    return columns | {"note": notes}, notices


def _dtype(spelling: str) -> str | None:
    word = spelling.lower().rpartition(".")[2]  # torch.float16
    return next(
        (name for name, forms in _DTYPE_SPELLINGS.items() if re.fullmatch(forms, word)), None
    )


def best_pipe(dtype: str, device: Device) -> str:
    rates = device.architecture.flops_per_clock if device.architecture else {}
    offered = [pipe for pipe in _PIPES[dtype] if device.peaks.get(pipe) or rates.get(pipe)]
    if dtype == "fp64":  # a matrix unit that is no faster gives no higher roof
        return max(
            reversed(offered), key=lambda pipe: device.peaks.get(pipe, 0), default="vector_fp64"
        )
    return (offered or _PIPES[dtype])[0]


def unknown_time_unit(source: Source) -> GpuanatError | None:
    """The error for a table that would be read, but for the unit in its time's heading."""

    def heading(keys: tuple[str, ...]) -> str | None:
        times = (key for key in keys if _TIME_WITH_UNIT.fullmatch(key))
        return next(times, None) if "name" in choose_columns(keys) else None

    if not (table := find_table(source, lambda keys: heading(keys) is not None)):
        return None
    cause = f"the column {table.spellings[heading(table.keys) or '']!r} has an unknown unit"
    return GpuanatError(cause, "give times in s, ms, us or ns", source.name, table.line)


FORMAT = Format(FORMAT_ID, lambda source: find_table(source, _is_header) is not None, _read)
