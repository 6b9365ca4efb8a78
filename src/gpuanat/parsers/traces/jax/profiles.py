"""Turns a JAX recording into a profile for each GPU."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import lru_cache
from math import inf, isnan, nan, prod
from typing import TYPE_CHECKING, Any

import numpy as np

from gpuanat.core.arrays import each_distinct, picked
from gpuanat.core.errors import EmptyProfile, GpuanatError, Notice
from gpuanat.core.hardware import DeviceHint
from gpuanat.core.profile import Profile
from gpuanat.parsers.base import Context, with_first_warning
from gpuanat.parsers.traces import activity, host
from gpuanat.parsers.traces.activity import Columns
from gpuanat.parsers.traces.jax.events import Recording, TraceEvent, as_number
from gpuanat.parsers.traces.jax.host import HostSide, span_columns

if TYPE_CHECKING:
    from gpuanat.parsers.traces.jax.calls import Programs

_COPY = re.compile(
    r"Mem(?:cpy|set)(?:([HDP])(?:2|to)([HDP])|Other| \d+|$)|Copy(H|D)(?:ost|evice)To(H|D)"
)
_WHOLE_GRAPH = "CudaGraphExec"
_NOT_WORK = ("memalloc_details", "memfree_details")
_MOST_REGISTERS = 512


def build_profiles(
    source: str, format: str, recording: Recording, programs: Programs | None, context: Context
) -> list[Profile]:
    work: dict[str, list[tuple[int, TraceEvent]]] = {"kernel": [], "copy": [], "graph": []}
    for gpu, events in sorted(recording.gpu_events.items()):
        for event in sorted(events, key=lambda event: event.start_ns):
            if kind := _kind(event):
                work[kind].append((gpu, event))
    if not work["kernel"]:
        raise _no_kernels(source, recording, bool(work["graph"]))
    if not any(0 <= event.time_ns < inf for _, event in work["kernel"]):
        raise GpuanatError("no kernel in the trace has a duration", "record it again", source)
    host_side = HostSide(recording.host_events)
    calls = span_columns(host_side.calls) | {"id": _numbers(host_side.calls, "correlation_id")}
    kernels, copies, graphs = (_gpu_columns(work[kind], calls) for kind in work)
    launched = [event for _, event in work["kernel"]]
    kernels |= _kernel_columns(launched)
    copies |= _copy_columns([event for _, event in work["copy"]])
    annotations, host_events = host_side.annotations(), host_side.columns()
    phases = host.phases(annotations, calls, calls["thread"])
    kernels["phase"] = picked(phases, host.positions_in(calls["id"], kernels["id"]))
    operators, warnings = None, [*recording.damage]
    if programs:
        operators, columns = programs.operators(
            work["kernel"], kernels["call_ns"], host_side.events
        )
        kernels |= columns
        warnings += programs.damage()
    has_shapes = operators is not None and len(operators) > 0
    ranges = [
        host.as_ranges(annotations, "annotation"),
        host.wait_ranges(host_events),
        host.as_ranges(graphs, "graph"),
    ]
    profiles = activity.timeline_profiles(
        source,
        format,
        kernels,
        copies,
        activity.stacked(ranges),
        lambda _, gpu: context.resolve_device(_device_hint(gpu, recording)),
        host_events=host_events,
        warnings=[*warnings, *_notices(programs is not None, has_shapes, host_side.python_calls)],
    )
    operators = operators if has_shapes else None
    return [
        replace(profile, operators=operators, python_calls=host_side.python_calls)
        for profile in profiles
    ]


def _kind(event: TraceEvent) -> str | None:
    if "kernel_details" in event.stats:  # ROCm runs some copies as kernels
        return "kernel" if event.name else None
    if (
        "memcpy_details" in event.stats
        or "memset_details" in event.stats
        or _COPY.match(event.name)
    ):
        return "copy"
    if event.name.startswith(_WHOLE_GRAPH):
        return "graph"
    return "kernel" if event.name and not any(key in event.stats for key in _NOT_WORK) else None


def _numbers(events: Sequence[TraceEvent], stat: str) -> Any:
    return np.array([event.number(stat) for event in events], dtype=np.float64)


def _gpu_columns(work: Sequence[tuple[int, TraceEvent]], calls: Columns) -> Columns:
    events = [event for _, event in work]
    columns = span_columns(events)
    del columns["thread"]
    ids = _numbers(events, "correlation_id")
    return columns | {
        "id": ids,
        "gpu": np.array([gpu for gpu, _ in work], dtype=np.float64),
        "stream": np.array([event.line for event in events], dtype=np.float64),
        "call_ns": picked(calls["start_ns"], host.positions_in(calls["id"], ids)),
    }


@lru_cache(maxsize=4096)
def _details(text: str) -> dict[str, float]:
    """From text such as `regs:16 grid:481,2,1`. The sizes of a grid or a block are multiplied."""
    pairs = (word.partition(":") for word in text.split())
    return {key: prod(map(as_number, value.split(",")[:3])) for key, _, value in pairs}


def _kernel_columns(events: Sequence[TraceEvent]) -> Columns:
    details = [_details(event.text("kernel_details")) for event in events]

    def column(key: str) -> Any:
        return np.array([one.get(key, nan) for one in details], dtype=np.float64)

    # Some ROCm builds leave the registers and the static shared memory uninitialized.
    registers = column("regs")
    sound = (registers > 0) & (registers <= _MOST_REGISTERS)
    shared = np.where(
        sound, column("static_shared") + column("dynamic_shared"), column("group_mem")
    )
    replayed = [
        event.text("hlo_op").startswith("command_buffer") or event.number("cuda_graph_id") > 0
        for event in events
    ]
    return {
        "blocks": column("grid"),
        "threads_per_block": column("block"),
        "registers": np.where(sound, registers, np.nan),
        "shared_per_block_bytes": shared,
        "in_graph": np.array(replayed, dtype=np.float64),
    }


def _copy_columns(events: Sequence[TraceEvent]) -> Columns:
    texts = [event.text("memcpy_details") or event.text("memset_details") for event in events]
    sizes = [found.get("size", found.get("num_bytes", nan)) for found in map(_details, texts)]
    return {
        "kind": each_distinct([event.name for event in events], _copy_kind),
        "host_memory": each_distinct(texts, activity.host_memory),
        "bytes": np.array(sizes, dtype=np.float64),
    }


def _copy_kind(name: str) -> str:
    ends = list(filter(None, found.groups())) if (found := _COPY.match(name)) else []
    return activity.transfer_kind("to".join(ends) or name)


def _device_hint(gpu: int | None, recording: Recording) -> DeviceHint:
    stats: Mapping[str, Any] = recording.gpu_stats.get(gpu or 0, {})

    def whole(stat: str) -> int | None:
        number = as_number(stats.get(stat))
        return None if isnan(number) else int(number)

    vendor: str | None = str(stats.get("device_vendor")).lower()
    if vendor not in ("amd", "nvidia"):
        callers = {event.name[:3] for event in recording.host_events}
        vendor = "amd" if "hip" in callers else "nvidia" if callers & {"cuG", "cuL"} else None
    major, minor, name = (
        whole("compute_cap_major"),
        whole("compute_cap_minor"),
        stats.get("gpu_device_name"),
    )
    target = activity.compute_target(major, minor or 0, vendor == "amd") if major else None
    return DeviceHint(
        index=gpu,
        vendor=vendor,
        name=name if isinstance(name, str) else None,
        target=target,
        units=whole("core_count"),
        clock_hz=1000.0 * (whole("clock_rate") or 0),
        memory_bytes=whole("memory_size"),
        # On AMD, XLA's formula gives half of HBM3's true rate.
        dram_bytes_per_s=whole("memory_bandwidth") if vendor == "nvidia" else None,
    )


def _notices(is_xplane: bool, has_shapes: bool, python_calls: int) -> Iterator[Notice]:
    if not has_shapes:
        remedy = (
            "record again with enable_hlo_proto left on"
            if is_xplane
            else "give the xplane.pb that JAX wrote beside it, or their folder"
        )
        yield Notice(
            "no-shapes",
            "the file holds no compiled program (HLO) with the kernels' shapes, so only short "
            f"kernels and small grids get a verdict; {remedy}",
        )
    if python_calls:
        yield Notice(
            "profiler-overhead",
            "recording Python calls slows the host, so the GPU may idle less when it is not "
            "profiled; python_tracer_level = 0 turns that off",
        )


def _no_kernels(source: str, recording: Recording, has_graphs: bool) -> GpuanatError:
    if recording.damage:
        cause = with_first_warning("no GPU kernel could be read", recording.damage)
        return GpuanatError(cause, "copy the file again, or record it again", source)
    if recording.has_tpu:
        return GpuanatError("this is a profile of a TPU", "gpuanat knows only GPUs", source)
    if has_graphs:
        remedy = "record it again with XLA_FLAGS=--xla_gpu_enable_command_buffer="
        return GpuanatError("the trace has graph replays, but not their kernels", remedy, source)
    remedy = (
        "check that jax.devices() lists a GPU and that JAX did not report a CUPTI error, and call "
        "jax.block_until_ready before the trace ends; see `gpuanat recipe --tool jax`"
    )
    return EmptyProfile("the JAX trace holds no GPU kernel", remedy, source)
