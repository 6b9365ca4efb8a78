"""How long a tuned library would take for an operator's call."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from math import isnan, nan, prod

import numpy as np

from gpuanat.analysis.metrics.achievable import achievable_rate
from gpuanat.analysis.operators.call import AttentionSizes, OperatorCost
from gpuanat.analysis.operators.costs import Cost
from gpuanat.analysis.operators.timing.attention import Attentions, attention_times
from gpuanat.analysis.operators.timing.library import library_gemm_ns
from gpuanat.analysis.operators.timing.rates import AchievableRates
from gpuanat.core.hardware import Device
from gpuanat.core.profile import Numbers
from gpuanat.core.taxonomy import Taxonomy

_LIBRARY_TYPES = ("fp64", "fp32", "tf32", "fp16", "bf16", "fp8", "int8")
_BACKWARD_MULTIPLIES = 5 / 2  # of the forward pass's


def tuned_times_ns(
    calls: Sequence[tuple[OperatorCost, str]], device: Device, taxonomy: Taxonomy
) -> Numbers:
    """For each cost and its pipe. NaN where only a floor on the bytes is known."""
    times = np.array([_roofline_ns(found.cost, pipe, device) for found, pipe in calls])
    times += taxonomy.launch_overhead_ns(device)
    # Tiles and waves keep multiplies and attention from the roofs, so those have their own models.
    multiplies = defaultdict(list)
    for number, (found, pipe) in enumerate(calls):
        dtype = "tf32" if pipe == "matrix_tf32" else found.dtype
        if found.attention:
            fused = fused_attention_ns(found.attention, found.cost, pipe, device, taxonomy)
            times[number] = np.fmax(times[number], fused)
        elif (
            len(found.sizes) == 3
            and all(found.sizes)
            and dtype in _LIBRARY_TYPES
            and times[number] > 0
        ):
            batch = max(round(found.cost.flops / (2 * prod(found.sizes))), 1)
            multiplies[dtype].append((number, *found.sizes, batch))
    for dtype, rows in multiplies.items():
        numbers, m, n, k, batch = np.array(rows, dtype=np.float64).T
        chosen = numbers.astype(np.intp)
        library = library_gemm_ns(device, taxonomy, m, n, k, dtype, batch)
        times[chosen] = np.fmax(times[chosen], library)
    return times


def _roofline_ns(cost: Cost, pipe: str, device: Device) -> float:
    computing = cost.flops / achievable_rate(device, pipe)
    moving = cost.bytes / achievable_rate(device, "dram")
    return nan if isnan(computing + moving) else 1e9 * max(computing, moving)


def fused_attention_ns(
    sizes: AttentionSizes, cost: Cost, pipe: str, device: Device, taxonomy: Taxonomy
) -> float:
    """The time of FlashAttention. NaN if the GPU's rates are unknown."""
    if not (all(sizes[:-1]) and _roofline_ns(cost, pipe, device) > 0):
        return nan
    passes = _BACKWARD_MULTIPLIES if sizes.backward else 1
    groups = sizes.heads / sizes.key_heads
    values = [sizes.queries * groups, sizes.keys, sizes.head_size, sizes.key_heads, groups]
    values += [cost.flops / passes, cost.bytes / passes]
    call = Attentions(*np.array(values, dtype=np.float64)[:, None])
    return passes * float(attention_times(call, pipe, AchievableRates(device, taxonomy))[0][0])
