"""What every trace format ends in: GPU activity as columns, split into one profile for each GPU."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from gpuanat.core.arrays import each_distinct, picked, texts
from gpuanat.core.collectives import is_communication_kernel
from gpuanat.core.columns import RANGE_COLUMNS, TRANSFER_COLUMNS
from gpuanat.core.errors import Notice
from gpuanat.core.hardware import Device
from gpuanat.core.profile import Mask, Numbers, Profile, host_event_frame, launch_frame
from gpuanat.core.units import counted

# A frame's columns, and also `process` and `gpu`. Where those are NaN or absent, a row belongs to
# every profile. Starts count from any one moment, and are NaN where the trace wrote a zero.
Columns = dict[str, NDArray[Any]]

_AMD_TARGETS = {(9, 4): "gfx942", (9, 5): "gfx950"}  # several targets report 9.0
_DIRECTION = re.compile(r"\b([HDAP])(?:to|(?:ost|evice|rray|eer)[- ][tT]o[- ])([HDAP])")


def is_communication(names: NDArray[Any]) -> Mask:
    return each_distinct(names, is_communication_kernel).astype(bool)


def rows_of(columns: Columns, rows: NDArray[Any]) -> Columns:
    return {name: values[rows] for name, values in columns.items()}


def stacked(parts: Sequence[Columns]) -> Columns:
    """One under another. A column that a part lacks is NaN there."""
    sizes = [len(part["time_ns"]) for part in parts]
    return {
        name: np.concatenate(
            [part.get(name, np.full(size, np.nan)) for part, size in zip(parts, sizes, strict=True)]
        )
        for name in {name: None for part in parts for name in part}
    }


def transfer_kind(name: str) -> str:
    """From names such as `Memcpy HtoD (Pinned -> Device)` and `[CUDA memcpy Host-to-Device]`."""
    if "memset" in name.lower():
        return "memset"
    ends = "".join(found.groups()) if (found := _DIRECTION.search(name)) else ""
    if "P" in ends:
        return "peer"
    return "to-device" if ends[:1] == "H" else "to-host" if "H" in ends else "on-device"


def host_memory(description: str) -> str | None:
    return next((kind for kind in ("pageable", "pinned") if kind in description.lower()), None)


def kernel_columns(columns: Columns) -> Columns:
    """With names tidied, impossible durations dropped and collectives marked."""
    names = each_distinct(columns["name"], lambda n: re.sub(r"( \[clone \.kd]|\.kd)$", "", n))
    family = columns.get("op_family", np.full(len(names), None))
    time_ns = columns["time_ns"]
    fault = np.select([time_ns < 0, np.isinf(time_ns)], [0, 1], -1)
    return columns | {
        "name": names,
        "time_ns": np.where(fault < 0, time_ns, np.nan),
        "failure": picked(texts(["it ends before it starts", "its duration is endless"]), fault),
        "op_family": np.where(is_communication(names), "communication", family),
    }


def timeline_profiles(
    source: str,
    format: str,
    launches: Columns,
    transfers: Columns,
    ranges: Columns,
    device_of: Callable[[int | None, int | None], Device],
    *,
    host_events: Columns | None = None,
    rank: int | None = None,
    warnings: Sequence[Notice] = (),
) -> list[Profile]:
    """One profile for each process and GPU that ran a kernel. `device_of` takes those two."""
    launches = kernel_columns(launches)
    nobody = np.full(len(launches["name"]), np.nan)
    owners = [np.nan_to_num(launches.get(key, nobody), nan=-1) for key in ("process", "gpu")]
    profiles = []
    for owner in sorted(set(zip(*(ids.tolist() for ids in owners), strict=True))):
        process, gpu = (None if number < 0 else int(number) for number in owner)
        kernels = rows_of(launches, (owners[0] == owner[0]) & (owners[1] == owner[1]))
        copies, spans = _owned(transfers, process, gpu), _owned(ranges, process, gpu)
        replays = spans["start_ns"][spans["kind"] == "graph"] if spans else np.empty(0)
        starts = np.concatenate([kernels.get("start_ns", []), copies.get("start_ns", []), replays])
        origin = np.fmin.reduce(starts, initial=np.nan)
        kernels = _from(origin, kernels)
        profiles.append(
            Profile(
                source,
                format,
                device_of(process, gpu),
                launch_frame({k: v for k, v in kernels.items() if k not in ("process", "gpu")}),
                _frame(_from(origin, copies), TRANSFER_COLUMNS),
                _frame(_from(origin, spans), RANGE_COLUMNS),
                timing="trace" if np.isfinite(origin) else "summary",
                rank=rank,
                process=process,
                host_events=host_event_frame(
                    _from(origin, _owned(host_events or {}, process, gpu))
                ),
                warnings=(*warnings, *_timing_notices(kernels, starts)),
            )
        )
    return profiles


def _owned(columns: Columns, process: int | None, gpu: int | None) -> Columns:
    if not columns:
        return columns
    keep = (columns["time_ns"] >= 0) & np.isfinite(columns["time_ns"])
    for key, owner in (("process", process), ("gpu", gpu)):
        if key in columns and owner is not None:
            keep &= np.isnan(columns[key]) | (columns[key] == owner)
    return rows_of(columns, keep)


def _from(origin: float, columns: Columns) -> Columns:
    return columns | {
        key: columns[key] - origin for key in ("start_ns", "call_ns") if key in columns
    }


def _frame(columns: Columns, names: Mapping[str, str]) -> pd.DataFrame:
    size = len(columns.get("time_ns", ()))
    order = np.argsort(columns.get("start_ns", np.zeros(size)), kind="stable")
    data = {}
    for name in names:
        is_text = name in ("kind", "name", "host_memory")
        values = columns[name][order] if name in columns else np.full(size, np.nan)
        data[name] = pd.Series(values, dtype=object if is_text else np.float64)
    return pd.DataFrame(data)


def _timing_notices(kernels: Columns, starts: Numbers) -> Iterable[Notice]:
    if missing := int(np.isnan(starts).sum()):
        yield Notice(
            "zero-start",
            f"the trace gives a start of zero for {counted(missing, 'GPU event')}: "
            "counted in the totals, but left off the timeline",
        )
    times = kernels["time_ns"][~np.isnan(kernels["time_ns"])]
    if len(times) and not (times % 1000).any():
        yield Notice(
            "coarse-times",
            "durations are whole microseconds, so the values for launches under about 10 us "
            "are rough",
        )


def compute_target(major: int, minor: int, is_amd: bool) -> str | None:
    """HIP reports the first two digits of its target as a compute capability."""
    return _AMD_TARGETS.get((major, minor)) if is_amd else f"{major}.{minor}"
