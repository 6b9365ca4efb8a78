"""Profiles from the two kinds of printed table: a row for each launch, or for each kernel."""

from __future__ import annotations

import re
from collections.abc import Sequence
from math import nan, prod

import numpy as np
import pandas as pd

from gpuanat.core.arrays import Texts, contains, each_distinct, texts
from gpuanat.core.errors import GpuanatError, Notice
from gpuanat.core.hardware import Device, DeviceHint
from gpuanat.core.profile import Mask, Profile, launch_frame
from gpuanat.parsers.base import Context, with_first_warning
from gpuanat.parsers.call_counts import has_calls, impossible_count_warnings
from gpuanat.parsers.source import Source
from gpuanat.parsers.traces import activity
from gpuanat.parsers.traces.activity import Columns, rows_of

_NOT_A_KERNEL = r"^\[(CUDA|Unified Memory) |^$"
_TRANSFER = r"^\[.*?[mM]em(cpy|set)"
_SHARED = ("start_ns", "call_ns", "time_ns", "stream", "gpu", "process")
_GEOMETRY = ("blocks", "threads_per_block", "registers", "shared_per_block_bytes")
_MOST_TIED_SHARE = 0.1  # our judgement: fewer ties than this barely move a timeline's shares
_COARSE_STARTS = Notice(
    "coarse-starts",
    "the starts are printed with too few digits to put the launches on a timeline; "
    "give nsys's SQLite export, or run nvprof with `--csv -u ns`",
)


def no_kernels(source: Source, remedy: str, warnings: Sequence[Notice] = ()) -> GpuanatError:
    cause = with_first_warning("the output lists no GPU kernels", warnings)
    return GpuanatError(cause, remedy, source.name)


def volume(cell: str) -> float:
    """The size of a grid or a block that is printed as `4 2 1` or `(4 2 1)`."""
    sizes = cell.strip("()").split()
    return prod(map(float, sizes)) if sizes and all(map(str.isdecimal, sizes)) else nan


def trace_profiles(
    source: Source, context: Context, format: str, rows: Columns, warnings: Sequence[Notice]
) -> list[Profile]:
    """`rows` has launch and transfer columns, `device` as `NVIDIA L20 (0)`, and `memory` as the
    kinds of both ends of a copy. The result is empty where there is no kernel.
    """
    labels = {label: _device_label(label) for label in dict.fromkeys(rows["device"])}
    rows = rows | {
        "gpu": each_distinct(rows["device"], lambda label: labels[label][0]).astype(np.float64),
        "time_ns": np.round(rows["time_ns"]),
    }
    is_kernel = ~contains(rows["name"], _NOT_A_KERNEL) & ~np.isnan(rows["blocks"])
    starts = np.round(rows["start_ns"])
    if _starts_are_coarse(rows, is_kernel):
        del rows["start_ns"]
        warnings = [*warnings, _COARSE_STARTS]
    else:
        rows["start_ns"] = np.where((starts == 0) | np.isinf(starts), np.nan, starts)
    shared = [key for key in _SHARED if key in rows]
    launches = rows_of(
        {key: rows[key] for key in (*shared, "name", "id", *_GEOMETRY) if key in rows}, is_kernel
    )
    copies = rows_of(rows, contains(rows["name"], _TRANSFER))
    transfers = {key: copies[key] for key in (*shared, "bytes")} | {
        "kind": each_distinct(copies["name"], activity.transfer_kind),
        "host_memory": each_distinct(copies["memory"], activity.host_memory),
    }

    def device_of(_: int | None, gpu: int | None) -> Device:
        name = next((name for index, name in labels.values() if index == gpu and name), None)
        return context.resolve_device(DeviceHint(index=gpu, vendor="nvidia", name=name))

    return activity.timeline_profiles(
        source.name, format, launches, transfers, {}, device_of, warnings=warnings
    )


def _starts_are_coarse(rows: Columns, is_kernel: Mask) -> bool:
    """Kernels of one stream cannot start together, so where many do, the digits were lost.

    nvprof's console keeps five or six, and in some locales nsys keeps only whole seconds.
    """
    keys = [key for key in ("start_ns", "stream", "gpu", "process") if key in rows]
    kernels = pd.DataFrame({key: rows[key][is_kernel] for key in keys})
    return bool(kernels.duplicated().sum() > _MOST_TIED_SHARE * len(kernels))


def _device_label(label: str) -> tuple[int | None, str]:
    found = re.search(r"\((\d{1,6})\)$", label)
    return (int(found[1]), label[: found.start()].strip()) if found else (None, label)


def summary_profiles(
    source: Source,
    context: Context,
    format: str,
    rows: Columns,
    warnings: Sequence[Notice],
    process: int | None = None,
    gpu: int | None = None,
) -> list[Profile]:
    """`rows` has launch columns. The result is one profile, or none where there is no kernel."""
    impossible = impossible_count_warnings(rows["name"], rows["count"], rows["time_ns"])
    warnings = [*warnings, *impossible]
    copies = copy_summary(rows)
    rows = rows_of(rows, ~contains(rows["name"], _NOT_A_KERNEL) & has_calls(rows["count"]))
    if not len(rows["name"]):
        return []
    if "blocks" not in rows and "phase" not in rows:
        rows["name"] = told_apart(rows["name"])
    return [
        Profile(
            source.name,
            format,
            context.resolve_device(DeviceHint(index=gpu, vendor="nvidia")),
            launch_frame(activity.kernel_columns(rows)),
            timing="summary",
            process=process,
            warnings=tuple(warnings),
            copy_summary=copies,
        )
    ]


def copy_summary(rows: Columns) -> pd.DataFrame | None:
    """The rows of a summary that are copies or memsets; None if there are none."""
    copies = rows_of(rows, contains(rows["name"], _TRANSFER) & has_calls(rows["count"]))
    if not len(copies["name"]):
        return None
    kinds = each_distinct(copies.pop("name"), activity.transfer_kind)
    return pd.DataFrame(copies | {"kind": kinds})


def told_apart(names: Texts) -> Texts:
    """Rows whose names were cut to the same text are still different kernels."""
    seen: dict[str, int] = {}
    numbered = []
    for name in names:
        seen[name] = seen.get(name, 0) + 1
        numbered.append(name if seen[name] == 1 else f"{name} #{seen[name]}")
    return texts(numbered)
