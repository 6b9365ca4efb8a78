"""The host's side of a trace: which calls wait for the GPU, and which phase a call falls in."""

from __future__ import annotations

import re

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from gpuanat.core.arrays import Indices, Texts, contains
from gpuanat.core.nesting import Ranges, joined_names
from gpuanat.parsers.host_calls import HOST_WAIT
from gpuanat.parsers.traces.activity import Columns, rows_of

# Calls that neither start GPU work nor wait for it. They can be most of a trace's calls.
IDLE_CALL = re.compile(r"Get|Query|Occupancy|IsCapturing|PeekAt|SetDevice|CallConfiguration")
GRAPH_LAUNCH = "GraphLaunch"
STEP = r"^ProfilerStep"


def positions_in(keys: NDArray[np.generic], wanted: NDArray[np.generic]) -> Indices:
    """Where each wanted key first occurs, or -1. NaN matches nothing."""
    firsts = np.flatnonzero(~pd.Index(keys).duplicated() & ~pd.isna(keys))
    found = pd.Index(keys[firsts]).get_indexer(pd.Index(wanted))
    return np.asarray(np.append(firsts, -1)[found], dtype=np.intp)


def call_events(
    calls: Columns, transfers: Columns, transfer_calls: Indices, kernel_calls: Indices
) -> Columns:
    """The runtime's calls as host events. The indices give each copy's and kernel's call."""
    waits = contains(calls["name"], HOST_WAIT)
    # A copy to pageable memory returns only when it is done, whatever its call is named; one
    # that stays on the device returns at once.
    known = transfer_calls >= 0
    blocking = (transfers["kind"] == "to-host") & (transfers["host_memory"] == "pageable")
    waits[transfer_calls[known & (transfers["kind"] == "on-device")]] = False
    waits[transfer_calls[known & blocking]] = True
    empty_graphs = contains(calls["name"], GRAPH_LAUNCH)
    for made_by in (transfer_calls, kernel_calls):
        empty_graphs[made_by[made_by >= 0]] = False
    events = as_events(calls, "call")
    events["kind"][waits] = "wait"
    events["kind"][empty_graphs] = "empty-graph"
    return events


def as_events(spans: Columns, kind: str) -> Columns:
    """Host spans as rows of the host events frame."""
    size = len(spans["name"])
    kept = ("name", "start_ns", "time_ns", "thread", "process", "file", "line")
    columns = {"thread": np.full(size, -1)} | {key: spans[key] for key in kept if key in spans}
    return columns | {"kind": np.full(size, kind, dtype=object)}


def wait_ranges(events: Columns) -> Columns:
    """The calls in which the host blocked, as ranges."""
    return as_ranges(rows_of(events, events["kind"] == "wait"), "host-wait")


def as_ranges(spans: Columns, kind: str) -> Columns:
    """Annotations that mark a profiler step get the kind `step`."""
    kinds = np.full(len(spans["name"]), kind, dtype=object)
    if kind == "annotation":
        kinds[contains(spans["name"], STEP)] = "step"
    kept = ("name", "start_ns", "time_ns", "process", "gpu")
    return {key: spans[key] for key in kept if key in spans} | {"kind": kinds}


def indexed(spans: Columns) -> Ranges:
    return Ranges(spans["start_ns"], spans["start_ns"] + spans["time_ns"], spans["thread"])


def middles(calls: Columns) -> NDArray[np.float64]:
    """With rounded times, a call's ends can touch the ranges on either side of it."""
    return np.asarray(calls["start_ns"] + calls["time_ns"] / 2)


def phases(annotations: Columns, calls: Columns, main_threads: NDArray[np.int64]) -> Texts:
    """For each call, its own thread's annotations inside those of its process's main thread.

    PyTorch runs the backward pass on another thread while the main one waits inside the step.
    """
    ranges, times = indexed(annotations), middles(calls)
    borrowed = np.where(calls["thread"] == main_threads, -1, main_threads)
    layers = ranges.layers(times, calls["thread"]) + ranges.layers(times, borrowed)
    return joined_names(annotations["name"], layers, len(times))
