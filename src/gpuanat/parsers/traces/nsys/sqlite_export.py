"""Nsight Systems' SQLite export. Its tables of environment and processes are never read."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from typing import TYPE_CHECKING, Any

import numpy as np

from gpuanat.core.arrays import Indices, Texts, contains, each_distinct, picked, texts
from gpuanat.core.errors import EmptyProfile, GpuanatError, Notice
from gpuanat.core.hardware import Device, DeviceHint
from gpuanat.core.profile import Profile
from gpuanat.core.units import counted
from gpuanat.parsers import sqlite
from gpuanat.parsers.base import Context
from gpuanat.parsers.source import Source
from gpuanat.parsers.traces import activity, host
from gpuanat.parsers.traces.activity import Columns, rows_of
from gpuanat.parsers.traces.nsys.nccl import collective_columns

if TYPE_CHECKING:
    from sqlite3 import Connection

_CUPTI = "CUPTI_ACTIVITY_KIND_"
_BATCH_ROWS = 50_000
# A global id holds 24 bits each of process and thread, under the machine's own bits.
_ID_BITS = 2**24
_GPU_WORK = {"gpu": "deviceId", "stream": "streamId", "id": "correlationId"}
_COPY_KINDS = {1: "to-device", 3: "to-device", 11: "to-device", 10: "peer", 9: None}
_COPY_KINDS |= {2: "to-host", 4: "to-host", 12: "to-host"}
_HOST_MEMORY = {0: "pageable", 1: "pinned"}
_NVTX_RANGES = (59, 60, 70, 71)  # pushed or started, live or read from a text file
_GRAPH_REMEDY = "profile with `nsys profile --cuda-graph-trace=node` to list them"


class _Export:
    """Reads tables as number columns. A table or a column that is absent is empty or NaN."""

    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self._origin = 0
        if "start" in sqlite.column_names(connection, f"{_CUPTI}KERNEL"):
            # Times can count from 1970, which a double does not hold to the nanosecond.
            query = f"SELECT CAST(MIN(start) AS INTEGER) FROM {_CUPTI}KERNEL WHERE start > 0"
            self._origin = connection.execute(query).fetchone()[0] or 0

    def spans(self, table: str, fields: Mapping[str, str], text: str | None = None) -> Columns:
        """`fields` maps our names to the table's; `text` names a column to be read as text."""
        present = [*sqlite.column_names(self._connection, table), "rowid"]
        owner = next((name for name in ("globalPid", "globalTid") if name in present), "NULL")
        terms = {
            "start_ns": f"NULLIF(start, 0) - {self._origin}",
            "time_ns": '"end" - start',
            "process": f"{owner} / {_ID_BITS} % {_ID_BITS}",
            "thread": f"{owner} % {_ID_BITS**2}",
        } | {ours: f"{name} + 0" if name in present else "NULL" for ours, name in fields.items()}
        batches, labels = [np.empty((0, len(terms)))], []
        if {"start", "end"} <= set(present):
            cursor = self._connection.execute(f"SELECT {', '.join(terms.values())} FROM {table}")
            while rows := cursor.fetchmany(_BATCH_ROWS):
                batches.append(np.array(rows, dtype=np.float64))
        columns = dict(zip(terms, np.concatenate(batches).T.copy(), strict=True))
        columns["thread"] = np.nan_to_num(columns["thread"]).astype(np.int64)
        if text in present and len(columns["thread"]):
            query = f"SELECT CAST({text} AS TEXT) FROM {table}"
            labels = [label for (label,) in self._connection.execute(query)]
        if text:
            columns["text"] = texts(labels or [None] * len(columns["thread"]))
        return columns

    def strings(self, ids: Any) -> Texts:
        query = "SELECT CAST(value AS TEXT) FROM StringIds WHERE id = ?"
        return each_distinct(
            ids, lambda key: (self._connection.execute(query, (key,)).fetchone() or [None])[0]
        )

    def records(self, table: str, names: Collection[str]) -> list[dict[str, Any]]:
        present = [name for name in sqlite.column_names(self._connection, table) if name in names]
        if not present:
            return []
        rows = self._connection.execute(f"SELECT {', '.join(present)} FROM {table}")
        return [dict(zip(present, row, strict=True)) for row in rows]


def read(source: Source, context: Context) -> list[Profile]:
    with sqlite.open_database(source) as connection:
        export = _Export(connection)
        calls = export.spans(f"{_CUPTI}RUNTIME", {"id": "correlationId", "name": "nameId"})
        calls["name"] = export.strings(calls["name"])
        calls = rows_of(calls, ~contains(calls["name"], host.IDLE_CALL))
        annotations = _annotations(export)
        kernels, made_by = _kernels(export, calls, annotations)
        threads = np.append(calls["thread"], -1)[made_by]
        kernels |= collective_columns(connection, annotations, kernels, threads)
        replays = export.spans(f"{_CUPTI}GRAPH_TRACE", _GPU_WORK)
        replays["name"] = np.full(len(replays["id"]), "graph replay", dtype=object)
        if not len(kernels["name"]):
            raise _no_kernels(source, len(replays["id"]))
        transfers = _transfers(export)
        copied_by = _calls_of(transfers, calls)
        transfers["call_ns"] = picked(calls["start_ns"], copied_by)
        overheads = export.spans("PROFILER_OVERHEAD", {"name": "nameId"})
        overheads["name"] = export.strings(overheads["name"])
        call_events = host.call_events(calls, transfers, copied_by, made_by)
        host_events = [
            call_events,
            host.as_events(annotations, "annotation"),
            host.as_events(overheads, "overhead"),
        ]
        ranges = [
            host.as_ranges(annotations, "annotation"),
            host.wait_ranges(call_events),
            host.as_ranges(replays, "graph"),
            host.as_ranges(overheads, "overhead"),
        ]

        def device_of(process: int | None, gpu: int | None) -> Device:
            return context.resolve_device(_device_hint(export, process, gpu))

        unlisted = (
            f"the kernels inside {counted(len(replays['id']), 'graph replay')} are not listed"
        )
        notice = Notice("graph-kernels-unlisted", f"{unlisted}; {_GRAPH_REMEDY}")
        return activity.timeline_profiles(
            source.name,
            "nsys-sqlite",
            kernels,
            transfers,
            activity.stacked(ranges),
            device_of,
            host_events=activity.stacked(host_events),
            warnings=[notice] if len(replays["id"]) else [],
        )


def _calls_of(work: Columns, calls: Columns) -> Indices:
    """A correlation id is unique only within its process."""
    keys = [np.nan_to_num(c["process"]) * 2**28 + c["id"] % 2**28 for c in (calls, work)]
    return host.positions_in(*keys)


def _annotations(export: _Export) -> Columns:
    events = export.spans(
        "NVTX_EVENTS", {"type": "eventType", "name": "textId", "row": "rowid"}, text="text"
    )
    is_range = np.isin(events["type"], _NVTX_RANGES) | np.isnan(events["type"])
    events = rows_of(events, is_range & (events["time_ns"] >= 0))
    registered = export.strings(events["name"])
    events["name"] = np.where(registered.astype(bool), registered, events["text"])
    return rows_of(events, events["name"].astype(bool))


def _kernels(export: _Export, calls: Columns, annotations: Columns) -> tuple[Columns, Indices]:
    sizes = [f"{part}{axis}" for part in ("grid", "block") for axis in "XYZ"]
    others = ["demangledName", "shortName", "registersPerThread", "graphNodeId"]
    others += ["staticSharedMemory", "dynamicSharedMemory", "localMemoryPerThread"]
    raw = export.spans(f"{_CUPTI}KERNEL", _GPU_WORK | {name: name for name in sizes + others})
    names = export.strings(
        np.where(raw["demangledName"] >= 0, raw["demangledName"], raw["shortName"])
    )
    made_by = _calls_of(raw, calls)
    main_threads = np.nan_to_num(calls["process"]).astype(np.int64) * (_ID_BITS + 1)
    replayed = (raw["graphNodeId"] > 0) | contains(
        picked(calls["name"], made_by), host.GRAPH_LAUNCH
    )
    return {key: raw[key] for key in ("start_ns", "time_ns", "process", *_GPU_WORK)} | {
        "name": np.where(names.astype(bool), names, "unnamed kernel"),
        "call_ns": picked(calls["start_ns"], made_by),
        "phase": picked(host.phases(annotations, calls, main_threads), made_by),
        "in_graph": replayed.astype(np.float64),
        "blocks": raw["gridX"] * raw["gridY"] * raw["gridZ"],
        "threads_per_block": raw["blockX"] * raw["blockY"] * raw["blockZ"],
        "registers": raw["registersPerThread"],
        "shared_per_block_bytes": raw["staticSharedMemory"] + raw["dynamicSharedMemory"],
        "scratch_per_thread_bytes": raw["localMemoryPerThread"],
    }, made_by


def _transfers(export: _Export) -> Columns:
    fields = _GPU_WORK | {"bytes": "bytes"}
    ends = {"kind": "copyKind", "from": "srcKind", "to": "dstKind"}
    copies = export.spans(f"{_CUPTI}MEMCPY", fields | ends)
    copies["kind"] = each_distinct(copies["kind"], lambda kind: _COPY_KINDS.get(kind, "on-device"))
    host_end = np.where(copies["kind"] == "to-device", copies["from"], copies["to"])
    copies["host_memory"] = each_distinct(host_end, _HOST_MEMORY.get)
    memsets = export.spans(f"{_CUPTI}MEMSET", fields)
    memsets["kind"] = np.full(len(memsets["id"]), "memset", dtype=object)
    memsets["host_memory"] = np.full(len(memsets["id"]), None)
    # A copy from host to host has no kind, and is not the GPU's work.
    return activity.stacked([rows_of(copies, copies["kind"].astype(bool)), memsets])


def _device_hint(export: _Export, process: int | None, gpu: int | None) -> DeviceHint:
    """A kernel's device id is the one that its process saw, after CUDA_VISIBLE_DEVICES."""
    seen = export.records("TARGET_INFO_CUDA_DEVICE", ("gpuId", "cudaId", "pid"))
    mapped = [
        row.get("gpuId") for row in seen if (row.get("pid"), row.get("cudaId")) == (process, gpu)
    ]
    wanted = ["id", "cudaId", "cuDevice", "name", "computeMajor", "computeMinor", "smCount"]
    wanted += ["numMultiprocessors", "clockRate", "totalMemory", "memoryBandwidth", "l2CacheSize"]
    gpus = export.records("TARGET_INFO_GPU", wanted) or export.records(
        "TARGET_INFO_CUDA_GPU", wanted
    )
    key, number = ("id", mapped[0]) if mapped else ("cuDevice", gpu)
    matches = [row for row in gpus if row.get(key, row.get("cudaId", row.get("id"))) == number]
    row = (matches or gpus or [{}])[0]

    def integer(name: str) -> int | None:
        value = row.get(name)
        return value if isinstance(value, int) and value > 0 else None

    major = integer("computeMajor")
    return DeviceHint(
        index=gpu,
        vendor="nvidia",
        name=str(row.get("name") or "") or None,
        target=f"{major}.{integer('computeMinor') or 0}" if major else None,
        units=integer("smCount") or integer("numMultiprocessors"),
        clock_hz=integer("clockRate"),
        memory_bytes=integer("totalMemory"),
        dram_bytes_per_s=integer("memoryBandwidth"),
        l2_bytes=integer("l2CacheSize"),
    )


def _no_kernels(source: Source, replays: int) -> GpuanatError:
    if replays:
        return GpuanatError(
            "the export has only whole graph replays, without their kernels",
            _GRAPH_REMEDY,
            source.name,
        )
    return EmptyProfile(
        "the export has no GPU kernels",
        "profile with `nsys profile --trace=cuda,nvtx`, over a stretch that uses the GPU",
        source.name,
    )
