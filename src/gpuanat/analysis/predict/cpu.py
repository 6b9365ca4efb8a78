"""Each launch's time on a CPU, and the sizes below which the CPU beats the GPU."""

from __future__ import annotations

from collections.abc import Mapping

import numpy as np

from gpuanat.analysis.metrics.achievable import achievable_rate
from gpuanat.analysis.metrics.cpu_time import host_time_ns, link_time_ns
from gpuanat.analysis.metrics.table import LaunchMetrics, sums
from gpuanat.analysis.predict import pipes
from gpuanat.analysis.predict.gpu import moved_flops
from gpuanat.analysis.predict.result import Projection, scaled_like_same_grid
from gpuanat.analysis.profile_analysis import ProfileAnalysis
from gpuanat.core import columns
from gpuanat.core.columns import STREAMING_FAMILIES
from gpuanat.core.hardware import Device
from gpuanat.core.profile import Mask, Numbers, first_known, known_sum, ratio
from gpuanat.core.results.model import Offload

_SIZES_BYTES = 2.0 ** np.arange(3, 37, 0.125)  # where break-even is looked for
_GPU_ONLY = (
    *columns.LAUNCH_SHAPE,
    *columns.UNIT_UTILIZATION,
    *columns.OCCUPANCY,
    *columns.STALLS,
    *columns.ACCESS,
    "l2_hit_pct",
    "l1_hit_pct",
    "peak_dram_bytes_per_s",
)


class _CallWork:
    """The work of each launch's call. An operator's kernels all show the whole operator's."""

    def __init__(self, analysis: ProfileAnalysis) -> None:
        launches, verdicts = analysis.launches, analysis.verdicts
        self.flops = pipes.estimated_flops(launches)
        self.bytes = launches["dram_bytes_per_s"] * launches["work_time_ns"] / 1e9
        self.bytes = first_known(launches["dram_bytes"], self.bytes)
        self.part = first_known(ratio(launches["time_ns"], launches["work_time_ns"]), 1.0)
        counted = ~np.isnan(known_sum(launches.nothing, *self.flops.values()))
        # Without FLOPs, only a kernel that is known to stream can be timed by its bytes.
        streams = verdicts.is_limited_by("dram") | launches.in_family(STREAMING_FAMILIES)
        self.known: Mask = ~np.isnan(self.bytes) & (counted | streams) & launches.known("time_ns")
        self.known &= ~verdicts.is_decided_by("failed", "collective")
        # Streaming kernels work on what was only just written; weights and tables have gone cold.
        warm = launches.in_family(set(STREAMING_FAMILIES) - {"embedding"})
        self.working_set = np.where(warm, 0.0, np.inf)


def _as_fp32(flops: Mapping[str, Numbers], device: Device, size: int) -> Numbers:
    """The FP32 operations that would keep the device as long as these do."""
    total = np.zeros(size)
    for pipe, operations in flops.items():
        rate = achievable_rate(device, pipes.pipe_on(device, pipe))
        total += np.nan_to_num(operations * achievable_rate(device, "vector_fp32") / rate)
    return total


def project_to_cpu(analysis: ProfileAnalysis, cpu: Device) -> Projection:
    launches, calls = analysis.launches, _CallWork(analysis)
    time, flops = launches["time_ns"], _as_fp32(calls.flops, cpu, launches.size)

    def timed(flops: Numbers, working_set: Numbers | float) -> Numbers:
        whole = host_time_ns(flops, calls.bytes, cpu, working_set_bytes=working_set)
        found = np.where(calls.known, calls.part * whole, np.nan)
        return first_known(found, scaled_like_same_grid(launches, found))

    # The slow end: cold caches, no matrix extension, poorer code, and the unknown at its worst.
    on_vectors = np.nan_to_num(known_sum(launches.nothing, *calls.flops.values()))
    worst = max(
        np.nan_to_num(achievable_rate(launches.device, roof) / achievable_rate(cpu, there))
        for roof, there in (("dram", "dram"), ("matrix_fp16", "vector_fp32"), ("vector_fp32",) * 2)
    )
    at_worst = time * np.where(analysis.verdicts.is_decided_by("collective"), 1, max(worst, 1))
    likely = timed(flops, calls.working_set)
    return Projection(
        time_ns=first_known(likely, time),
        fastest_ns=first_known(timed(flops, 0.0), time),
        slowest_ns=first_known(
            timed(np.maximum(flops, on_vectors), np.inf)
            / launches.threshold("least_tuned_efficiency"),
            at_worst,
        ),
        projected=~np.isnan(likely),
        columns=dict.fromkeys(_GPU_ONLY) | _work_columns(launches, calls, cpu),
        copy_factors={"to-device": 0.0, "to-host": 0.0}
        | dict.fromkeys(
            ("on-device", "memset"),
            achievable_rate(launches.device, "dram") / achievable_rate(cpu, "dram"),
        ),
    )


def _work_columns(
    launches: LaunchMetrics, calls: _CallWork, cpu: Device
) -> dict[str, Numbers | None]:
    """Counts that were only implied by the GPU's utilization become the CPU's evidence."""
    found = moved_flops(launches, cpu)
    implied = calls.known & (launches["modelled"] != 1)
    uncounted = implied & ~launches.known("flops", "matrix_int8_flops")
    for pipe, flops in calls.flops.items():
        name = f"{pipes.pipe_on(cpu, pipe)}_flops"
        own = found[name]
        found[name] = known_sum(
            launches.nothing if own is None else own, np.where(uncounted, flops, np.nan)
        )
    parts = (flops for flops in found.values() if flops is not None)
    found["flops"] = known_sum(launches.nothing, *parts)
    found["dram_bytes"] = np.where(implied, calls.bytes, launches.measured("dram_bytes"))
    found["modelled"] = np.where(calls.known, 1.0, np.nan)
    return found


def offloads(analysis: ProfileAnalysis, cpu: Device, cpu_ns: Numbers) -> list[Offload]:
    """Each kernel whose work is known, the costliest first. `cpu_ns` is by launch."""
    launches, calls, gpu = analysis.launches, _CallWork(analysis), analysis.launches.device
    count = np.where(calls.known, launches["count"], 0.0)
    launched = sums(launches.kernel, count, len(launches.names))

    def mean(values: Numbers) -> Numbers:
        return ratio(sums(launches.kernel, count * np.nan_to_num(values), len(launched)), launched)

    size_bytes, on_gpu, on_cpu = (
        mean(calls.bytes * calls.part),
        mean(launches["time_ns"]),
        mean(cpu_ns),
    )
    written = mean(first_known(launches["dram_write_bytes"], calls.bytes / 2) * calls.part)
    cpu_flops, gpu_flops = (
        mean(_as_fp32(calls.flops, device, launches.size) * calls.part) for device in (cpu, gpu)
    )
    roof_ns = 1e9 * np.fmax(
        gpu_flops / achievable_rate(gpu, "vector_fp32"), size_bytes / achievable_rate(gpu, "dram")
    )
    cold = mean(np.isinf(calls.working_set).astype(np.float64)) > 0.5
    fixed = np.minimum(on_gpu, launches.taxonomy.launch_overhead_ns(gpu))
    # A short launch says little of the pace of a larger one, so its roof stands in.
    short = on_gpu <= launches.threshold("too_short_to_scale_ns")
    body = np.where(short, np.minimum(roof_ns, on_gpu), on_gpu - fixed)
    found = []
    for code in np.argsort(-np.nan_to_num(on_gpu * launched), kind="stable").tolist():
        if not size_bytes[code] > 0:
            continue
        scale = np.append(_SIZES_BYTES / size_bytes[code], 1.0)
        moved, out = scale * size_bytes[code], scale * written[code]
        copies = link_time_ns(moved - out, gpu) + link_time_ns(out, gpu)
        there = on_gpu[code] + (scale - 1) * body[code]
        held = np.inf if cold[code] else 0.0
        here = host_time_ns(scale * cpu_flops[code], moved, cpu, working_set_bytes=held)
        found.append(
            Offload(
                name=launches.names[code],
                short_name=analysis.short_names[code],
                gpu=gpu.id or gpu.name or "GPU",
                cpu=cpu.id or "CPU",
                launches=round(launched[code]),
                bytes=float(size_bytes[code]),
                gpu_ns=float(on_gpu[code]),
                copy_ns=float(copies[-1]),
                cpu_ns=float(on_cpu[code]),
                quicker=_quicker(on_cpu[code], on_gpu[code], copies[-1]),
                below_bytes=_break_even(here < there),
                below_bytes_with_copies=_break_even(here < there + copies),
            )
        )
    return found


def _quicker(cpu_ns: float, gpu_ns: float, copy_ns: float) -> str:
    if cpu_ns < gpu_ns:
        return "cpu"
    return "cpu-with-copies" if cpu_ns < gpu_ns + copy_ns else "gpu"


def _break_even(cpu_wins: Mask) -> float | None:
    """The first size at which the GPU wins; 0 if that is the least one."""
    losses = np.flatnonzero(~cpu_wins[: len(_SIZES_BYTES)])
    if not len(losses):
        return None
    return float(round(_SIZES_BYTES[losses[0]])) if losses[0] else 0.0
