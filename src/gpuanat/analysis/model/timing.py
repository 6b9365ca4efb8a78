"""How long each kind of kernel takes on a GPU or a CPU."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Sequence
from math import ceil, nan
from typing import NamedTuple

import numpy as np

from gpuanat.analysis.metrics.cpu_time import host_time_ns, serving_level
from gpuanat.analysis.model.work import Work
from gpuanat.analysis.operators import costs
from gpuanat.analysis.operators.timing.attention import Attentions, attention_times
from gpuanat.analysis.operators.timing.rates import AchievableRates
from gpuanat.analysis.operators.timing.tiling import Multiplies, best_plans
from gpuanat.core import units
from gpuanat.core.hardware import Device
from gpuanat.core.operators import ELEMENT_BYTES
from gpuanat.core.taxonomy import Taxonomy

_WARP_LOAD_BYTES = 512  # 32 lanes of 16 bytes
_DRAM_ATOM_BYTES = 64
_DEPENDENT_LOADS = 2  # the index, and then its row


class KernelTime(NamedTuple):
    time_ns: float
    blocks: float = nan
    note: str | None = None


def pipe_of(work: Work, device: Device) -> str:
    if work.multiply:
        return costs.multiply_pipe(work.dtype, device)
    return costs.vector_pipe(work.dtype)


def kernel_times(
    works: Sequence[Work], device: Device, memory_bytes: float, taxonomy: Taxonomy
) -> list[KernelTime]:
    if device.kind == "cpu":
        return [_on_cpu(work, device, memory_bytes) for work in works]
    rates = AchievableRates(device, taxonomy)
    groups = defaultdict(list)
    for place, work in enumerate(works):
        groups[_timer(work), work.dtype].append(place)
    found: dict[int, KernelTime] = {}
    for (timer, _), places in groups.items():
        timed = timer([works[place] for place in places], rates, memory_bytes)
        found.update(zip(places, timed, strict=True))
    cold_ns = device.library.cold_start_ns if len(works) > 1 else 0.0
    return [one._replace(time_ns=one.time_ns + cold_ns) for _, one in sorted(found.items())]


def _timer(work: Work) -> Callable[[Sequence[Work], AchievableRates, float], list[KernelTime]]:
    if work.ranks > 1:
        return _all_reduces
    if work.multiply is None:
        return _simple_kernels
    return _attentions if work.op == "flash attention" else _multiplies


def _on_cpu(work: Work, cpu: Device, memory_bytes: float) -> KernelTime:
    """Weights are next needed a whole pass later; other tensors were only just written."""
    held = max(work.cost.bytes, memory_bytes if work.kept_bytes else 0)
    time_ns = host_time_ns(work.cost.flops, work.cost.bytes, cpu, pipe_of(work, cpu), held)
    level = serving_level(held, cpu)
    note = None if level == "dram" else f"its {units.size(held)} stay in {level.upper()}"
    return KernelTime(float(time_ns), note=note)


def multiplies_of(works: Sequence[Work], held_bytes: float | None = None) -> Multiplies:
    """Without `held_bytes`, each multiply is repeated by itself, as in a benchmark."""
    rows = [
        (
            *work.multiply,
            work.weight_bytes or ELEMENT_BYTES[work.dtype],
            work.cost.bytes,
            held_bytes or work.cost.bytes,
        )
        for work in works
        if work.multiply
    ]
    return Multiplies(*np.array(rows, dtype=np.float64).T)


def attentions_of(works: Sequence[Work]) -> Attentions:
    rows = [(*w.multiply, w.groups, w.cost.flops, w.cost.bytes) for w in works if w.multiply]
    return Attentions(*np.array(rows, dtype=np.float64).T)


def _multiplies(works: Sequence[Work], rates: AchievableRates, held: float) -> list[KernelTime]:
    dtype, pipe = works[0].dtype, pipe_of(works[0], rates.device)
    plans = best_plans(multiplies_of(works, held), dtype, pipe, rates)
    found = []
    for plan in map(plans.at, range(len(works))):
        note = f"tiles of {plan.rows:.0f} x {plan.cols:.0f} in "
        note += units.counted(ceil(plan.blocks / rates.units), "wave")
        if plan.cached_share > 0:
            note += f"; L2 keeps {units.share(plan.cached_share)} of its data between launches"
        found.append(KernelTime(plan.time_ns, plan.blocks, note))
    return found


def _attentions(works: Sequence[Work], rates: AchievableRates, _: float) -> list[KernelTime]:
    times, blocks = attention_times(attentions_of(works), pipe_of(works[0], rates.device), rates)
    return list(map(KernelTime, times.tolist(), blocks.tolist()))


def _all_reduces(works: Sequence[Work], rates: AchievableRates, _: float) -> list[KernelTime]:
    found = []
    for work in works:
        sent_bytes = 2 * (work.ranks - 1) / work.ranks * work.cost.read_bytes
        latency_ns, rate = rates.all_reduce(work.ranks)
        note = f"{work.ranks} GPUs, at a bus bandwidth of up to {units.bandwidth(1e9 * rate)}"
        found.append(KernelTime(latency_ns + sent_bytes / rate, note=note))
    return found


def _simple_kernels(works: Sequence[Work], rates: AchievableRates, _: float) -> list[KernelTime]:
    timed = (_gather(work, rates) if work.row_bytes else _stream(work, rates) for work in works)
    return [one._replace(time_ns=rates.launch_ns + one.time_ns) for one in timed]


def _memory_ns(size_bytes: float, blocks: int, rates: AchievableRates) -> float:
    return size_bytes / min(rates.dram, min(blocks, rates.units) * rates.port)


def _stream(work: Work, rates: AchievableRates) -> KernelTime:
    busy = min(work.blocks, rates.units)
    arithmetic_ns = work.cost.flops / (busy * rates.flops(pipe_of(work, rates.device)))
    return KernelTime(
        max(arithmetic_ns, _memory_ns(work.cost.bytes, work.blocks, rates)), work.blocks
    )


def _gather(work: Work, rates: AchievableRates) -> KernelTime:
    """Little's law: a warp has one row on its way at a time, and waits for its index first."""
    rows = work.cost.read_bytes / work.row_bytes
    fetched = rows * ceil(work.row_bytes / _DRAM_ATOM_BYTES) * _DRAM_ATOM_BYTES
    moving_ns = _memory_ns(fetched + work.cost.written_bytes, work.blocks, rates)
    loads = rows * ceil(work.row_bytes / _WARP_LOAD_BYTES)
    trips = ceil(loads / (rates.units * rates.warps))
    waiting_ns = trips * _DEPENDENT_LOADS * rates.latency_ns
    note = "memory latency limits it: too few bytes are in flight to fill DRAM"
    return KernelTime(
        max(moving_ns, waiting_ns), work.blocks, note if waiting_ns > moving_ns else None
    )
