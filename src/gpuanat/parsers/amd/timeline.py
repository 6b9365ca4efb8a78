"""Puts a traced run's launches, copies, host waits and markers on one timeline."""

from __future__ import annotations

import re
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from gpuanat.core.arrays import contains
from gpuanat.core.columns import RANGE_COLUMNS, TRANSFER_COLUMNS
from gpuanat.core.errors import Notice
from gpuanat.core.nesting import enclosing_paths
from gpuanat.core.profile import Mask, Numbers, first_known, host_event_frame
from gpuanat.parsers.amd.passes import Integers, Pass, gpu_label
from gpuanat.parsers.host_calls import HOST_WAIT

_HIP = re.compile(r"^HIP_RUNTIME", re.IGNORECASE)
_MARKER = re.compile(r"^MARKER_CORE", re.IGNORECASE)
_RCCL = re.compile(r"^RCCL_API", re.IGNORECASE)
_GRAPH_LAUNCH = re.compile(r"^hipGraphLaunch")
_COPY_KINDS = {
    "HOST_TO_DEVICE": "to-device",
    "DEVICE_TO_HOST": "to-host",
    "DEVICE_TO_DEVICE": "on-device",
}
_NO_CALLS = pd.DataFrame(
    {
        key: np.empty(0, np.int64)
        for key in ("domain", "name", "thread", "correlation", "start", "end")
    }
)
_PHASES_INCOMPLETE = Notice(
    "phases-incomplete",
    "Without HIP calls in the trace, a launch that ran after its marker range had closed gets no "
    "phase. Add --hip-runtime-trace.",
)


@dataclass(frozen=True)
class RunTimeline:
    columns: dict[str, Any]
    transfers: pd.DataFrame
    ranges: pd.DataFrame
    host_events: pd.DataFrame | None
    warnings: tuple[Notice, ...]


@dataclass(frozen=True)
class _HipCalls:
    """The HIP calls of one process, on a timeline that begins at `origin`."""

    rows: pd.DataFrame
    origin: int

    def since(self, stamps: pd.Series[Any] | Integers) -> Numbers:
        stamps = np.asarray(stamps)
        return np.where(stamps > 0, stamps - self.origin, np.nan)

    def lookup(self, values: Numbers | Mask, correlation: pd.Series[Any]) -> Numbers:
        """For each correlation id, its call's entry in `values`."""
        at = pd.Index(self.rows["correlation"]).get_indexer(pd.Index(correlation))
        found: Numbers = np.append(values, np.nan)[at]
        return found

    def begun(self, correlation: pd.Series[Any]) -> Numbers:
        return self.lookup(self.since(self.rows["start"]), correlation)


def build_timeline(run: Pass) -> RunTimeline:
    launches = run.launches
    traced = _NO_CALLS if run.activity.calls is None else _sound(run.activity.calls)
    markers = traced[contains(traced["domain"], _MARKER) & (traced["end"] > traced["start"])]
    hip = traced[contains(traced["domain"], _HIP)]
    waits = hip[contains(hip["name"], HOST_WAIT)]
    copies = _own_copies(run)
    timed = launches["time_fault"].to_numpy() == 0
    start, queued = (np.where(timed, launches[key], 0) for key in ("start", "queued"))
    queued = np.where(queued <= launches["end"], queued, 0)
    calls = _HipCalls(
        hip[hip["correlation"] > 0].drop_duplicates("correlation"),
        _earliest(start, queued, hip["start"], markers["start"], copies.get("start", start)),
    )
    start_ns = calls.since(start)
    call_ns = first_known(calls.begun(launches["correlation"]), calls.since(queued))
    columns: dict[str, Any] = {
        "start_ns": start_ns,
        "call_ns": call_ns,
        "in_graph": calls.lookup(
            contains(calls.rows["name"], _GRAPH_LAUNCH), launches["correlation"]
        ),
    }
    if len(markers):
        columns["phase"] = _phases(launches, markers, calls, call_ns, start_ns)
    ranges = pd.concat([_ranges("annotation", markers, calls), _ranges("host-wait", waits, calls)])
    warnings = (_PHASES_INCOMPLETE,) if len(markers) and hip.empty else ()
    return RunTimeline(
        columns,
        _transfers(copies, calls),
        ranges.reset_index(drop=True),
        _host_events(traced, launches, calls),
        warnings,
    )


def _host_events(
    traced: pd.DataFrame, launches: pd.DataFrame, calls: _HipCalls
) -> pd.DataFrame | None:
    names, is_hip = traced["name"], contains(traced["domain"], _HIP)
    ran_nothing = ~traced["correlation"].isin(launches["correlation"]).to_numpy()
    kinds = {
        "annotation": contains(traced["domain"], _MARKER) & (traced["end"] > traced["start"]),
        "operator": contains(traced["domain"], _RCCL),
        "wait": is_hip & contains(names, HOST_WAIT),
        "empty-graph": is_hip & contains(names, _GRAPH_LAUNCH) & ran_nothing,
        "call": is_hip,
    }
    codes = np.select([*map(np.asarray, kinds.values())], list(range(len(kinds))), -1)
    kept = traced[codes >= 0]
    return host_event_frame(
        {
            "kind": np.array(list(kinds), dtype=object)[codes[codes >= 0]],
            "name": kept["name"].to_numpy(dtype=object),
            "thread": kept["thread"].to_numpy(dtype=np.int64),
            "start_ns": calls.since(kept["start"]),
            "time_ns": (kept["end"] - kept["start"]).to_numpy(np.float64),
        }
    )


def _sound(spans: pd.DataFrame) -> pd.DataFrame:
    return spans[(spans["start"] > 0) & (spans["end"] >= spans["start"])]


def _earliest(*columns: pd.Series[Any] | Integers) -> int:
    stamps = np.concatenate([np.asarray(column, dtype=np.int64) for column in columns])
    return int(stamps[stamps > 0].min()) if (stamps > 0).any() else 0


def _phases(
    launches: pd.DataFrame,
    markers: pd.DataFrame,
    calls: _HipCalls,
    call_ns: Numbers,
    start_ns: Numbers,
) -> Any:
    # Correlation ids grow with time, so a launch was made before any marker with a higher one.
    ordered = markers.sort_values("correlation")
    later = np.searchsorted(ordered["correlation"], launches["correlation"], side="right")
    latest_ns = np.minimum(start_ns, np.append(calls.since(ordered["start"]), np.inf)[later] - 1)
    return enclosing_paths(
        markers["name"].to_numpy(dtype=object),
        calls.since(markers["start"]),
        calls.since(markers["end"]),
        first_known(call_ns, latest_ns),
        markers["thread"].to_numpy(),
        launches["thread"].to_numpy(),
    )


def _ranges(kind: str, rows: pd.DataFrame, calls: _HipCalls) -> pd.DataFrame:
    columns = {
        "kind": np.full(len(rows), kind, dtype=object),
        "name": rows["name"].to_numpy(dtype=object),
        "start_ns": calls.since(rows["start"]),
        "time_ns": (rows["end"] - rows["start"]).to_numpy(np.float64),
    }
    return pd.DataFrame(columns, columns=list(RANGE_COLUMNS))


def _own_copies(run: Pass) -> pd.DataFrame:
    """The copies to or from this GPU, with their `kind`."""
    if run.activity.copies is None:
        return pd.DataFrame()
    copies = _sound(run.activity.copies)

    def mapped(key: str, convert: Any) -> Any:
        codes, distinct = pd.factorize(copies[key], use_na_sentinel=False)
        return np.array([convert(cell) for cell in np.asarray(distinct)], dtype=object)[codes]

    source, destination = mapped("source", gpu_label), mapped("destination", gpu_label)
    kind = mapped(
        "direction",
        lambda cell: _COPY_KINDS.get(str(cell).upper().removeprefix("MEMORY_COPY_"), ""),
    )
    kind[(kind == "on-device") & (source != destination)] = "peer"
    own: Mask = (kind != "") & ((source == run.gpu) | (destination == run.gpu))
    return copies.assign(kind=kind)[own]


def _transfers(copies: pd.DataFrame, calls: _HipCalls) -> pd.DataFrame:
    if copies.empty:
        return pd.DataFrame(columns=list(TRANSFER_COLUMNS))
    columns = {
        "kind": copies["kind"].to_numpy(dtype=object),
        "host_memory": None,
        "start_ns": calls.since(copies["start"]),
        "time_ns": (copies["end"] - copies["start"]).to_numpy(np.float64),
        "bytes": copies["bytes"].to_numpy(np.float64) if "bytes" in copies else np.nan,
        "stream": np.nan,
        "call_ns": calls.begun(copies["correlation"]),
    }
    return pd.DataFrame(columns)
