"""Levers for known computations that run unfused, each with the PyTorch call that fuses it."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence

import msgspec
import numpy as np

from gpuanat.analysis.levers import wording
from gpuanat.analysis.levers.python_lines import PythonLines
from gpuanat.analysis.metrics.achievable import achievable_rate
from gpuanat.analysis.metrics.table import LaunchMetrics
from gpuanat.analysis.operators import costs
from gpuanat.analysis.operators.call import AttentionSizes
from gpuanat.analysis.operators.timing.tuned import fused_attention_ns
from gpuanat.analysis.operators.unfused import Chain, unfused_chains
from gpuanat.analysis.profile_analysis import ProfileAnalysis
from gpuanat.analysis.timeline.sequences import running_order
from gpuanat.core import units
from gpuanat.core.hardware import PIPES
from gpuanat.core.hlo import JAX_FORMATS
from gpuanat.core.operators import Tensor
from gpuanat.core.profile import Numbers
from gpuanat.core.results.findings import Lever

_IN_EACH_STEP = "in each step, "


def with_fusions(levers: list[Lever], analysis: ProfileAnalysis) -> list[Lever]:
    """The ranked levers, with what is known of particular computations in place of general advice.

    The result needs ranking again.
    """
    launches, time_split = analysis.launches, analysis.time_split
    if time_split is None or (order := running_order(launches)) is None:
        return levers
    by_lever = defaultdict(list)
    for chain in unfused_chains(launches, order):
        if time_split.counted_launches[chain.launches].any():
            by_lever[launches.taxonomy.fusions[chain.pattern].lever].append(chain)
    known = {lever.id: lever for lever in levers}
    for name, chains in by_lever.items():
        if own := _lever(name, chains, analysis):
            known[name] = _merged(own, known.get(name))
    return list(known.values())


def _merged(own: Lever, general: Lever | None) -> Lever:
    """Where much more can be fused than the known computations, the general lever names them."""
    if general is None or own.id == "flash-attention" or own.gain >= general.gain:
        return own
    return msgspec.structs.replace(
        general,
        why=f"{general.why}; {own.why.removeprefix(_IN_EACH_STEP)}",
        change=f"{general.change} {own.change}",
    )


def _lever(name: str, chains: Sequence[Chain], analysis: ProfileAnalysis) -> Lever | None:
    launches, time_split = analysis.launches, analysis.time_split
    assert time_split is not None
    taxonomy, times = launches.taxonomy, np.nan_to_num(launches["time_ns"])
    time_left, first = np.ones(launches.size), np.zeros(launches.size, dtype=bool)
    pattern_of = np.full(launches.size, None)
    for chain in chains:
        whole = times[chain.launches].sum()
        time_left[chain.launches] = min(_fused_ns(chain, launches) / whole, 1) if whole else 1
        pattern_of[chain.launches], first[chain.launches[0]] = chain.pattern, True
    pattern_of[~time_split.counted_launches] = None
    member = pattern_of.astype(bool)
    # The launches that vanish take their launch gaps with them.
    gaps = time_split.gaps.by_cause_ns["launch"] * time_split.counted_gaps
    first &= pattern_of != "layout-conversion"
    gap_gains = time_split.before_launches(gaps) * (member & ~first) / time_split.counted_ns

    def gains(slower: float) -> Numbers:
        saved = member * times * (1 - np.minimum(time_left * slower, 1))
        return np.asarray(saved * analysis.gain_weights + gap_gains)

    spread, each = launches.threshold("fused_time_spread"), gains(1)
    if not each.sum() >= launches.threshold("worthwhile_gain"):
        return None
    by_gain = {one: each[pattern_of == one].sum() for one in {chain.pattern for chain in chains}}
    patterns = sorted(by_gain, key=lambda one: (one.endswith("backward"), -by_gain[one], one))
    steps = analysis.steps.count if analysis.steps else 1
    seen = [
        f"{taxonomy.fusions[one].title} runs as "
        f"{units.counted(round((pattern_of == one).sum() / steps), 'launch')} that take "
        f"{units.duration(times[pattern_of == one].sum() / steps)}"
        for one in patterns
    ]
    why = (_IN_EACH_STEP if steps > 1 else "") + "; ".join(seen)
    gain = float(each.sum())
    general = wording.lever(taxonomy, launches.device, name, why, None, gain)
    titles = [taxonomy.fusions[one].title for one in patterns]
    return msgspec.structs.replace(
        general,
        title=taxonomy.fusions[patterns[0]].lever_title or f"Fuse {_and(titles)}",
        change=" ".join(taxonomy.fusions[one].change for one in patterns),
        speedup=_speedup(times[member], time_left[member], 1),
        speedup_low=_speedup(times[member], time_left[member], spread),
        speedup_high=_speedup(times[member], time_left[member], 1 / spread),
        gain_low=float(gains(spread).sum()),
        gain_high=float(gains(1 / spread).sum()),
        expected_gain=gain * launches.threshold("chance_high"),
        kernels=_kernel_names(analysis, each),
        operators=titles,
        where=PythonLines(analysis).places(each).get(0, []),
    )


def _fused_ns(chain: Chain, launches: LaunchMetrics) -> float:
    """The time of the one kernel that would replace the chain."""
    rows, device = chain.launches, launches.device
    times, overhead = (
        np.nan_to_num(launches["time_ns"][rows]),
        launches.taxonomy.launch_overhead_ns(device),
    )
    if chain.pattern == "optimizer":
        body = np.maximum(times - overhead, 0).sum()
        return float(overhead + body * launches.threshold("optimizer_time_left_after_fusion"))
    if chain.pattern == "layout-conversion":
        return float(times.sum() * launches.threshold("conversions_left_with_channels_last"))
    if chain.pattern.startswith("attention"):
        return _flash_ns(chain, launches)
    # One read and one write of the result. In cache that is faster, as the longest kernel shows.
    moved = 2 * launches["dram_write_bytes"][rows[-1]]
    return float(np.fmin(1e9 * moved / achievable_rate(device, "dram") + overhead, times.max()))


def _flash_ns(chain: Chain, launches: LaunchMetrics) -> float:
    """The multiplies stay, but their scores no longer go to memory."""
    multiplies = chain.launches[np.asarray(launches.family[chain.launches] == "gemm")]
    backward = chain.pattern.endswith("backward")
    longest = float(np.nansum(launches["time_ns"][multiplies]))
    longest *= launches.threshold("attention_recompute_factor") if backward else 1
    pipes = [pipe for pipe in PIPES if np.nansum(launches[f"{pipe}_flops"][multiplies])]
    # The last multiply has all the sizes: scores [heads, queries, keys] times values.
    if pipes and (operands := _operands(launches, multiplies[-1])):
        (heads, queries, keys), (_, _, head_size) = (tensor.shape for tensor in operands)
        if backward:  # the scores may be either operand
            head_size, queries, keys = sorted((queries, keys, head_size))
        dtype = operands[0].dtype
        cost = costs.attention(1, heads, queries, keys, head_size, dtype, backward=backward)
        sizes = AttentionSizes(heads, heads, queries, keys, head_size, backward)
        fused = fused_attention_ns(sizes, cost, pipes[0], launches.device, launches.taxonomy)
        if fused > 0:
            return min(fused, longest)
    return longest * launches.threshold("multiply_time_left_in_fused_attention")


def _operands(launches: LaunchMetrics, launch: int) -> list[Tensor]:
    """The two operands of a batched multiply; empty if they were not recorded."""
    if launches.profile.format in JAX_FORMATS:  # XLA may put the axes in any order
        return []
    operators, row = launches.profile.operators, launches["op_id"][launch]
    arguments = () if operators is None or np.isnan(row) else operators["arguments"].iloc[int(row)]
    tensors = [item.tensor for item in arguments if item.tensor and len(item.tensor.shape) == 3]
    return tensors[:2] if len(tensors) > 1 else []


def _speedup(times: Numbers, time_left: Numbers, slower: float) -> float | None:
    after = float((times * np.minimum(time_left * slower, 1)).sum())
    return float(times.sum()) / after if after else None


def _kernel_names(analysis: ProfileAnalysis, gains: Numbers) -> list[str]:
    by_kernel = np.bincount(analysis.launches.kernel, gains)
    return [
        analysis.short_names[k] for k in np.argsort(-by_kernel, kind="stable") if by_kernel[k] > 0
    ]


def _and(titles: Sequence[str]) -> str:
    return " and ".join(filter(None, (", ".join(titles[:-1]), titles[-1])))
