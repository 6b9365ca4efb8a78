"""Joins a Kineto trace's kernels to their launch calls, operators and annotations."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from functools import cache
from math import isnan
from pathlib import Path
from typing import Any

import numpy as np

from gpuanat.core.arrays import Indices, contains, each_distinct, picked
from gpuanat.core.errors import EmptyProfile, GpuanatError, Notice
from gpuanat.core.hardware import Device, DeviceHint
from gpuanat.core.operators import Capture
from gpuanat.core.profile import Profile, first_known
from gpuanat.core.units import counted
from gpuanat.parsers.base import Context
from gpuanat.parsers.folders import CAPTURE_FOLDER
from gpuanat.parsers.source import Source
from gpuanat.parsers.traces import activity, host
from gpuanat.parsers.traces.activity import Columns, compute_target
from gpuanat.parsers.traces.chrome_events import Event, EventStream
from gpuanat.parsers.traces.kineto import captures, tables
from gpuanat.parsers.traces.kineto.collectives import collective_columns
from gpuanat.parsers.traces.kineto.operators import OperatorEvents
from gpuanat.parsers.traces.kineto.tables import GpuArgs, Ids, Sorted, Tabulator, numbers_of

_NO_GPU = "the trace has no GPU activity: it holds no kernel event of PyTorch's profiler"


def read(source: Source, context: Context) -> list[Profile]:
    stream = EventStream(source)
    events = tables.sort_events(stream.blocks())
    if Path(source.name).parent.name == CAPTURE_FOLDER and captures.has_captures(events):
        raise GpuanatError(
            "this trace records the capture of a graph, and is not a profile of its own",
            f"give the trace of the replays; {CAPTURE_FOLDER}/ beside it is read too",
            source.name,
        )
    if not events.kernels:
        raise _no_kernels(source, stream, events)
    tabulator = Tabulator(events.kernels)
    calls = _calls(events, tabulator)
    annotations = tabulator.host_spans(events.annotations)
    operator_events = OperatorEvents(events, tabulator)

    kernels, made_by = _kernels(events.kernels, tabulator, calls)
    main_thread = _main_thread(annotations, tabulator)
    phases = host.phases(annotations, calls, np.full(len(events.calls), main_thread))
    kernels["phase"] = picked(phases, made_by)

    @cache
    def device_of(gpu: int | None) -> Device:
        return context.resolve_device(_device_hint(stream, gpu, events))

    owners = _owners(kernels, made_by, calls, operator_events.spans, events.operators)
    operators, kernels["op_id"] = operator_events.table(owners, calls, made_by)
    has_shapes = any(operators["arguments"])
    del kernels["correlation"], kernels["external"]

    transfers, copied_by = _transfers(events.transfers, tabulator, calls)
    call_events = host.call_events(calls, transfers, copied_by, made_by)
    overheads = _overheads(tabulator.spans(events.overheads))
    ranges = [
        host.as_ranges(annotations, "annotation"),
        host.wait_ranges(call_events),
        host.as_ranges(overheads, "overhead"),
    ]
    host_events = [
        call_events,
        host.as_events(operator_events.spans, "operator"),
        host.as_events(
            operator_events.frames | {"name": operator_events.frames["function"]}, "python"
        ),
        host.as_events(annotations, "annotation"),
        host.as_events(overheads, "overhead"),
    ]
    job = _mapping(stream.setting("distributedInfo"))
    kernels |= collective_columns(
        events, tabulator, kernels, calls, made_by, _whole(job.get("world_size"))
    )
    graphs, unread = [], []
    if (replayed := kernels["in_graph"] == 1).any():
        graphs = captures.captures_in(
            source.name, events, calls, made_by, operator_events, annotations
        )
        in_steps = {phase or "" for phase in kernels["phase"][replayed]}
        for file in captures.files_beside(source.name, _whole(job.get("rank")), in_steps):
            try:
                graphs += _read_captures(file)
            except GpuanatError as error:
                unread.append(Notice("capture-unread", f"{file.path} was left out: {error.cause}"))
    stacked = events.python_calls > 0 or operator_events.has_call_stacks
    profiles = activity.timeline_profiles(
        source.name,
        "kineto-json",
        kernels,
        transfers,
        activity.stacked(ranges),
        lambda _, gpu: device_of(gpu),
        host_events=activity.stacked(host_events),
        rank=_whole(job.get("rank")),
        warnings=[*_damage(stream), *unread, *_recording_notices(stream, stacked, has_shapes)],
    )
    return [
        replace(profile, operators=operators, captures=graphs, python_calls=events.python_calls)
        for profile in profiles
    ]


def _calls(events: Sorted, tabulator: Tabulator) -> Columns:
    ids = tables.id_columns(tables.decode_args(events.calls, Ids))
    return tabulator.host_spans(events.calls) | ids


def _read_captures(file: captures.CaptureFile) -> list[Capture]:
    events = tables.sort_events(EventStream(Source(file.path)).blocks())
    tabulator = Tabulator(events.calls)
    calls = _calls(events, tabulator)
    ran = host.positions_in(
        calls["id"], tables.id_columns(tables.decode_args(events.kernels, Ids))["id"]
    )
    operators, annotations = (
        OperatorEvents(events, tabulator),
        tabulator.host_spans(events.annotations),
    )
    return captures.captures_in(
        str(file.path), events, calls, ran, operators, annotations, file.batch_size
    )


def _gpu_work(
    events: list[Event], tabulator: Tabulator, calls: Columns
) -> tuple[Columns, list[GpuArgs], Indices]:
    """What kernels and copies have in common, their arguments, and the call that made each."""
    args = tables.decode_args(events, GpuArgs)
    columns = tabulator.spans(events) | tables.id_columns(args)
    made_by = host.positions_in(calls["id"], columns["id"])
    columns["call_ns"] = picked(calls["start_ns"], made_by)
    for name, own, fallback in (("gpu", "device", "pid"), ("stream", "stream", "tid")):
        columns[name] = numbers_of(args, own)
        if np.isnan(columns[name]).any():
            columns[name] = first_known(columns[name], numbers_of(events, fallback))
    return columns, args, made_by


def _kernels(events: list[Event], tabulator: Tabulator, calls: Columns) -> tuple[Columns, Indices]:
    columns, args, made_by = _gpu_work(events, tabulator, calls)
    call_names = picked(calls["name"], made_by)
    grid, block = tables.volumes(args, "grid"), tables.volumes(args, "block")
    # This HIP call gives its grid in work-items. Tensile's GEMMs are always launched with it.
    in_items = contains(call_names, "^hip(Ext|Hcc)ModuleLaunch")
    in_items |= (made_by < 0) & contains(columns["name"], "^(Custom_)?Cijk_")
    replayed = contains(call_names, host.GRAPH_LAUNCH) | (numbers_of(args, "graph") > 0)
    return columns | {
        "blocks": np.where(in_items & (grid >= block), np.ceil(grid / block), grid),
        "threads_per_block": block,
        "registers": numbers_of(args, "registers"),
        "shared_per_block_bytes": numbers_of(args, "shared"),
        "in_graph": np.where(replayed, 1.0, np.where(made_by < 0, np.nan, 0.0)),
    }, made_by


def _transfers(
    events: list[Event], tabulator: Tabulator, calls: Columns
) -> tuple[Columns, Indices]:
    columns, args, made_by = _gpu_work(events, tabulator, calls)
    labels = [f"{event.cat} {event.name}" for event in events]
    return columns | {
        "kind": each_distinct(labels, activity.transfer_kind),
        "host_memory": each_distinct(labels, activity.host_memory),
        "bytes": numbers_of(args, "bytes"),
    }, made_by


def _owners(
    kernels: Columns, made_by: Indices, calls: Columns, spans: Columns, operators: list[Event]
) -> Indices:
    """The operator that launched each kernel, or -1. A graph's replay is no one operator's work."""
    round_calls = host.indexed(spans).innermost(host.middles(calls), calls["thread"])
    owners = np.append(round_calls, -1)[made_by]
    # Some versions do not record driver calls. The external id then names the operator, unless
    # it is of the kind that only repeats the correlation id.
    lost = (made_by < 0) & (kernels["external"] > 0) & (kernels["external"] != kernels["id"])
    if lost.any():
        externals = tables.id_columns(tables.decode_args(operators, Ids))["external"]
        named = host.positions_in(externals, kernels["external"][lost])
        began_first = picked(spans["start_ns"], named) <= kernels["start_ns"][lost]
        owners[lost] = np.where(began_first, named, -1)
    return np.where(kernels["in_graph"] == 1, -1, owners)


def _main_thread(annotations: Columns, tabulator: Tabulator) -> int:
    stepping = annotations["thread"][contains(annotations["name"], host.STEP)]
    candidates = set(stepping.tolist()) or set(tabulator.first_threads())
    return int(candidates.pop()) if len(candidates) == 1 else -1


def _overheads(spans: Columns) -> Columns:
    # A full command buffer means that the host is far ahead, which is no cost of profiling.
    return activity.rows_of(spans, spans["name"] != "Command Buffer Full")


def _mapping(value: Any) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def _whole(value: Any) -> int | None:
    number = tables.as_number(value)
    return None if isnan(number) else int(number)


def _device_hint(stream: EventStream, gpu: int | None, events: Sorted) -> DeviceHint:
    listed = stream.setting("deviceProperties")
    listed = [_mapping(entry) for entry in listed] if isinstance(listed, list) else []
    # AMD's kernels carry an id of another kind, which can miss every listed GPU.
    entry: dict[str, Any] = ([e for e in listed if e.get("id") == gpu] or listed or [{}])[0]
    major, minor = _whole(entry.get("computeMajor")), _whole(entry.get("computeMinor"))
    name = str(entry.get("name") or "")
    callers = {event.name[:2] for event in events.calls[:100]}
    amd = entry.get("warpSize") == 64 or "hi" in callers or name.startswith(("AMD", "Radeon"))
    target = None
    if major is not None and minor is not None:
        target = compute_target(major, minor, amd)
    if amd and (major, minor) == (9, 0) and ("MI2" in name or entry.get("numSms") in (104, 110)):
        target = "gfx90a"
    return DeviceHint(
        index=gpu,
        vendor="amd" if amd else "nvidia" if entry or "cu" in callers else None,
        name=name or None,
        target=target,
        units=_whole(entry.get("numSms")) or None,
        memory_bytes=_whole(entry.get("totalGlobalMem")) or None,
    )


def _damage(stream: EventStream) -> Iterator[Notice]:
    if stream.cut_off:
        yield Notice(
            "cut-off",
            "the trace ends before its list of events does, so launches and operators may be "
            "missing; the whole events were read",
        )
    if stream.repaired or stream.skipped:
        yield Notice(
            "events-skipped",
            f"the trace is not valid JSON in {counted(stream.repaired + stream.skipped, 'event')} "
            f"(an unescaped quote, say): {stream.repaired:,} recovered and {stream.skipped:,} "
            f"skipped, with {counted(stream.skipped_kernels, 'launch')} lost",
        )


def _recording_notices(stream: EventStream, has_stacks: bool, has_shapes: bool) -> Iterator[Notice]:
    if not has_shapes:
        yield Notice(
            "no-shapes",
            "the trace holds no operator shapes, so only short kernels and small grids get a "
            "verdict; record with record_shapes=True and CPU activity on",
        )
    options = {
        "stacks (with_stack)": has_stacks,
        "shapes (record_shapes)": has_shapes,
        "allocations (profile_memory)": stream.setting("profile_memory"),
    }
    if recorded := [option for option, used in options.items() if used]:
        listed = " and ".join(filter(None, (", ".join(recorded[:-1]), recorded[-1])))
        yield Notice(
            "profiler-overhead",
            f"recording {listed} slows the host, so the GPU may idle less when it is not profiled",
        )


def _no_kernels(source: Source, stream: EventStream, events: Sorted) -> GpuanatError:
    if b'"BeginNs"' in source.head or b'"DurationNs"' in source.head:
        cause = "this is rocprof's timeline for a trace viewer"
        remedy = "give the `results.csv` that the same run wrote beside it"
    elif events.counter_ranges:
        cause = "the trace was recorded with CUPTI's range profiler, so it has no kernel times"
        remedy = "record it again without `profiler_metrics`, and use Nsight Compute for counters"
    elif stream.cut_off:
        cause = "the trace is cut off before its first GPU kernel"
        remedy = "record it again, and let the program finish writing the file"
    else:
        cause = "the trace has copies but no GPU kernel" if events.transfers else _NO_GPU
        remedy = (
            "record with `torch.profiler.profile(activities=[ProfilerActivity.CPU, "
            "ProfilerActivity.CUDA], record_shapes=True)`, on steps that use the GPU"
        )
        if not stream.skipped:
            return EmptyProfile(cause, remedy, source.name)
    return GpuanatError(cause, remedy, source.name)
