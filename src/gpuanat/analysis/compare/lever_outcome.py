"""Whether a change pulled a recommended lever, and what that delivered.

A lever is credited only if one of its own metrics moved the way that it should.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from gpuanat.analysis.compare.matching import Match
from gpuanat.analysis.compare.reasons import metric_change
from gpuanat.core.baseline import Advice
from gpuanat.core.results.comparison import AgainstRange, Delivery, LeverOutcome
from gpuanat.core.taxonomy import Taxonomy

_UP, _DOWN = 1, -1
# What each lever changes directly. A utilization that follows from any speed-up does not count.
OWN_METRICS = {
    "coalesce-accesses": {"sector_efficiency_pct": _UP},
    "avoid-bank-conflicts": {"bank_conflict_pct": _DOWN},
    "avoid-register-spills": {"spill_pct": _DOWN, "scratch_per_thread_bytes": _DOWN},
    "reduce-divergence": {"active_lanes_pct": _UP, "instructions": _DOWN},
    "shared-memory-tiling": {"shared_per_block_bytes": _UP, "shared_requests": _UP},
    "register-blocking": {"blocks": _DOWN, "threads_per_block": _DOWN, "shared_requests": _DOWN},
    "vectorize-accesses": {"access_bytes": _UP},
    "pipeline-loads": {"stall_memory_pct": _DOWN, "async_copy_pct": _UP},
    "improve-locality": {"dram_bytes": _DOWN, "l2_bytes": _DOWN, "load_requests": _DOWN},
    "fuse-kernels": {"dram_bytes": _DOWN},
    "block-kv-cache": {"dram_bytes": _DOWN},
    "reduce-atomics": {"atomic_requests": _DOWN},
    "keep-data-on-device": {"link_pct": _DOWN},
    "use-matrix-units": {"matrix_pct": _UP, "async_matrix_pct": _UP},
    "lower-precision": {"fp64_pct": _DOWN, "dram_bytes": _DOWN},
    "reduce-instructions": {"instructions": _DOWN},
    "use-release-build": {"instructions": _DOWN},
    "interleave-instructions": {"stall_dependency_pct": _DOWN},
    "increase-parallelism": {"blocks": _UP, "threads_per_block": _UP},
    "tune-block-size": {"threads_per_block": 0},  # either way
    "raise-occupancy": {"occupancy_pct": _UP},
    "reduce-synchronization": {"stall_barrier_pct": _DOWN, "shared_requests": _DOWN},
    "balance-work": {"active_pct": _UP},
}
_SAME_KERNEL = ("name", "template", "generated-name")  # the ways to match that mean this
_TRAFFIC = ("dram_bytes", "l2_bytes", "load_requests")
# Removing this waste is worth a remark even where the lever was dismissed. Divergence is not
# listed, because one of its metrics, the instruction count, falls with almost any change.
_WASTE = ("coalesce-accesses", "avoid-bank-conflicts", "avoid-register-spills")


class _Evidence(NamedTuple):
    moved: str | None  # the metric that moved, in words
    measured: bool  # both sides have one of the lever's metrics


def lever_outcome(
    match: Match, achieved: float | None, is_trace: bool, taxonomy: Taxonomy
) -> LeverOutcome | None:
    """The first recommended lever whose metric moved, or else the first one."""
    if not achieved or _has_smaller_problem(match, taxonomy):
        return None
    advised = [one for one in match.before.levers if one.speedup and one.id in taxonomy.levers]
    gained = achieved >= taxonomy.threshold("worthwhile_speedup")
    dismissed = [] if gained else [Advice(id=lever, speedup=1.0) for lever in _WASTE]
    candidates = [
        (one, _evidence(match, one.id, is_trace, taxonomy)) for one in (*advised, *dismissed)
    ]
    pulled = next((found for found in candidates if found[1].moved), None)
    if not (pulled or advised):
        return None
    advice, evidence = pulled or candidates[0]
    estimated = advice.speedup or 1.0
    outcome: Delivery
    if not gained:
        unchanged = achieved > 1 / taxonomy.threshold("worthwhile_speedup")
        outcome = "no-effect" if pulled and unchanged else "not-delivered"
    elif not pulled:
        outcome = "not-applied" if evidence.measured else "unverified"
    else:
        share = taxonomy.threshold("lever_delivered_share")
        outcome = "delivered" if 1 - 1 / achieved >= share * (1 - 1 / estimated) else "partly"
    return LeverOutcome(
        id=advice.id,
        title=taxonomy.levers[advice.id].title,
        estimated_speedup=estimated,
        estimated_speedup_low=advice.speedup_low,
        estimated_speedup_high=advice.speedup_high,
        outcome=outcome,
        moved=evidence.moved,
        against_range=_against_range(advice, achieved, taxonomy) if pulled else None,
        still_recommended=any(lever.id == advice.id for lever in match.after.levers),
    )


def _has_smaller_problem(match: Match, taxonomy: Taxonomy) -> bool:
    """Traffic and work both fell, so the kernel got less to do, and no lever explains the gain."""
    factor = taxonomy.threshold("other_problem_factor")

    def fell(name: str) -> bool:
        old, new = match.before.metrics.get(name), match.after.metrics.get(name)
        return bool(old and new and old >= factor * new)

    return match.by in _SAME_KERNEL and fell("flops") and fell("dram_bytes") and fell("blocks")


def _evidence(match: Match, lever: str, is_trace: bool, taxonomy: Taxonomy) -> _Evidence:
    both = list(_on_both_sides(match, lever))
    # In a trace, one kernel's traffic follows from its shapes and types, and shows nothing else.
    if is_trace and match.by in _SAME_KERNEL and lever != "lower-precision":
        both = [metric for metric in both if metric[0] not in _TRAFFIC]
    moves = (
        metric_change(name, old, new, taxonomy)
        for name, old, new in both
        if OWN_METRICS[lever][name] * (new - old) >= 0
    )
    return _Evidence(next(filter(None, moves), None), measured=bool(both))


def _on_both_sides(match: Match, lever: str) -> Iterator[tuple[str, float, float]]:
    for name in OWN_METRICS.get(lever, {}):
        old, new = match.before.metrics.get(name), match.after.metrics.get(name)
        if old is not None and new is not None:
            yield name, old, new


def _against_range(advice: Advice, achieved: float, taxonomy: Taxonomy) -> AgainstRange | None:
    if advice.speedup_low is None or advice.speedup_high is None:
        return None
    noise = taxonomy.threshold("worthwhile_speedup")
    if achieved * noise < advice.speedup_low:
        return "below"
    return "above" if achieved > advice.speedup_high * noise else "within"
