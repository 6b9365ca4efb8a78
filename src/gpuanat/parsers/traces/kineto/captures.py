"""Graph captures: launch calls that were recorded into a graph, and so ran no kernel."""

from __future__ import annotations

import re
from collections.abc import Iterable
from functools import partial
from pathlib import Path
from typing import NamedTuple

import msgspec
import numpy as np

from gpuanat.core.arrays import Indices, contains
from gpuanat.core.errors import GpuanatError
from gpuanat.core.nesting import Ranges
from gpuanat.core.operators import Capture
from gpuanat.core.serving import serving_step
from gpuanat.parsers.folders import CAPTURE_FOLDER
from gpuanat.parsers.source import Source
from gpuanat.parsers.traces import host
from gpuanat.parsers.traces.activity import Columns, rows_of
from gpuanat.parsers.traces.kineto import tables
from gpuanat.parsers.traces.kineto.operators import OperatorEvents

_DETAILS = "execution_details.json"
_BATCH_IN_NAME = re.compile(r"\b(?:capture|bs)_(\d{1,9})(?!\d)")
_ANNOTATION = re.compile(rb'"capture_(\d{1,9})_(\w+)"')
_RANK_IN_NAME = re.compile(r"(?:rank|TP)[-_]?(\d{1,9})")


class _CallArgs(msgspec.Struct, gc=False):
    kernel: str | None = None  # only ROCm records it


class _Details(msgspec.Struct):
    file: str
    batch_size: int | None = None
    mode: str | None = None


class CaptureFile(NamedTuple):
    path: Path
    batch_size: int | None
    mode: str | None


def has_captures(events: tables.Sorted) -> bool:
    return any("BeginCapture" in event.name for event in events.calls)


def captures_in(
    source: str,
    events: tables.Sorted,
    calls: Columns,
    ran: Indices,
    operators: OperatorEvents,
    annotations: Columns,
    batch_size: int | None = None,
) -> list[Capture]:
    """The captures of one trace. `ran` are the calls that did run a kernel."""
    starts = calls["start_ns"]
    begins = np.sort(starts[contains(calls["name"], "BeginCapture")])
    ends = np.append(np.sort(starts[contains(calls["name"], "EndCapture")]), np.inf)
    if not len(begins):
        return []
    recorded = contains(calls["name"], "Launch(Cooperative)?Kernel")
    recorded[ran[ran >= 0]] = False
    # A runtime call and the driver call inside it share an id.
    first = host.positions_in(calls["id"], calls["id"])
    recorded &= (first < 0) | (first == np.arange(len(first)))
    chosen = np.flatnonzero(recorded)
    chosen = chosen[np.argsort(starts[chosen], kind="stable")]
    stops = np.minimum(ends[np.searchsorted(ends[:-1], begins)], np.append(begins[1:], np.inf))
    table, op_ids = operators.table(operators.around(calls)[chosen], calls, chosen)
    names = [a.kernel for a in tables.decode_args([events.calls[i] for i in chosen], _CallArgs)]
    sized = rows_of(annotations, contains(annotations["name"], _BATCH_IN_NAME))
    labels = np.append(sized["name"], "")[
        Ranges(sized["start_ns"], sized["start_ns"] + sized["time_ns"]).innermost(begins)
    ]
    bounds = zip(
        *(np.searchsorted(starts[chosen], times) for times in (begins, stops)), strict=True
    )
    return [
        Capture(source, _batch_size(label) or batch_size, names[low:high], op_ids[low:high], table)
        for (low, high), label in zip(bounds, labels, strict=True)
        if high > low
    ]


def _batch_size(name: str) -> int | None:
    return int(found[1]) if (found := _BATCH_IN_NAME.search(name)) else None


def files_beside(trace: str, rank: int | None, phases: Iterable[str]) -> list[CaptureFile]:
    """The capture traces that may hold this trace's graphs. `phases` are those of its replays.

    An engine captures a graph for each of many batch sizes, and each file takes long to read.
    """
    folder = Path(trace).parent / CAPTURE_FOLDER
    try:
        paths = sorted(p for p in folder.iterdir() if p.name.endswith((".json", ".json.gz")))
    except OSError:
        return []
    details = _details(folder / _DETAILS)
    files = [
        CaptureFile(path, entry.batch_size or _batch_size(path.name), entry.mode)
        for path in paths
        if path.name != _DETAILS and not path.name.startswith(".")
        for entry in [details.get(path.name, _Details(path.name))]
    ]
    # Ranks run the same shapes, so any one rank's captures serve if this rank's are absent.
    ranks = {_rank(file.path.name) for file in files}
    wanted = rank if rank is not None else _rank(Path(trace).name)
    if wanted not in ranks:
        wanted = min((other for other in ranks if other is not None), default=None)
    files = [file for file in files if _rank(file.path.name) in (wanted, None)]
    steps = [serving_step(phase) for phase in phases]
    if not steps or not all(steps):
        return files
    files = [file if file.batch_size else _announced(file) for file in files]
    needed = set()
    for mode in {file.mode for file in files}:
        sizes = sorted(file.batch_size or 0 for file in files if file.mode == mode)
        for tokens in {step.tokens for step in steps if step}:
            needed.add((mode, next((size for size in sizes if size >= tokens), None)))
    return [f for f in files if f.batch_size is None or (f.mode, f.batch_size) in needed]


def _announced(file: CaptureFile) -> CaptureFile:
    """With the batch size of its one annotation, which is much quicker to find than to parse."""
    try:
        with Source(file.path).open_utf8() as text:
            found = {
                pair
                for block in iter(partial(text.read, 2**22), b"")
                for pair in _ANNOTATION.findall(block)
            }
    except GpuanatError:
        return file  # reading it gives the warning
    if len(found) != 1:
        return file
    [(size, mode)] = found
    return CaptureFile(file.path, int(size), mode.decode())


def _rank(name: str) -> int | None:
    return int(found[1]) if (found := _RANK_IN_NAME.search(name)) else None


def _details(path: Path) -> dict[str, _Details]:
    """The file only saves time, since captures carry their batch size too."""
    try:
        entries = msgspec.json.decode(path.read_bytes(), type=list[_Details], strict=False)
    except (OSError, msgspec.DecodeError, RecursionError):
        return {}
    return {entry.file: entry for entry in entries}
