"""The bound, limiter and confidence of every launch."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gpuanat.analysis.metrics.table import LaunchMetrics
from gpuanat.analysis.metrics.utilization import COMPUTE_UNITS, MEMORY_UNITS, shared_part_of_l1
from gpuanat.core.arrays import Indices
from gpuanat.core.columns import STALLS, STREAMING_FAMILIES, TRAFFIC, UNIT_UTILIZATION, WORK
from gpuanat.core.profile import Mask, Numbers, first_known, known_max
from gpuanat.core.results.findings import BASES, BOUNDS, CONFIDENCES

Codes = NDArray[np.int8]

LATENCY_LIMITERS = (
    "launch",
    "small-grid",
    "occupancy",
    "memory-latency",
    "synchronization",
    "dependency",
    "communication",
)
LIMITERS = (None, *COMPUTE_UNITS, *MEMORY_UNITS, *LATENCY_LIMITERS)
# The steps of the decision, in the order in which they are tried.
STEPS = ("failed", "collective", "mixed", "busy", "one-way", "idle", "brief", "ridge", "undecided")

_COMPUTE, _MEMORY, _LATENCY, _MIXED, _UNKNOWN = range(len(BOUNDS))
_LOW, _MEDIUM, _HIGH = range(len(CONFIDENCES))
_CODE = {limiter: code for code, limiter in enumerate(LIMITERS)}


class Verdict(NamedTuple):
    bound: str
    limiter: str | None
    confidence: str
    basis: str
    step: str


@dataclass(frozen=True)
class Verdicts:
    """For each launch, places in BOUNDS, LIMITERS, CONFIDENCES, BASES and STEPS."""

    bound: Codes
    limiter: Codes
    confidence: Codes
    basis: Codes
    step: Codes

    def is_bound(self, *bounds: str) -> Mask:
        return _among(BOUNDS, bounds).take(self.bound)

    def is_limited_by(self, *limiters: str | None) -> Mask:
        return _among(LIMITERS, limiters).take(self.limiter)

    def is_decided_by(self, *steps: str) -> Mask:
        return _among(STEPS, steps).take(self.step)

    def at(self, indices: Indices) -> list[Verdict]:
        codes = (self.bound, self.limiter, self.confidence, self.basis, self.step)
        return [
            Verdict(BOUNDS[b], LIMITERS[lim], CONFIDENCES[c], BASES[basis], STEPS[s])
            for b, lim, c, basis, s in zip(*(x[indices].tolist() for x in codes), strict=True)
        ]


@cache
def _among(names: tuple[str | None, ...], wanted: tuple[str | None, ...]) -> Mask:
    return np.array([name in wanted for name in names])


class _Decision(NamedTuple):
    where: Mask
    bound: Codes | int
    limiter: Codes | int
    confidence: Codes | int


def _choose(*cases: tuple[Mask, Codes | int], otherwise: Codes | int) -> Codes:
    """As `np.select`, whose checks cost more than the choice itself on a small profile."""
    chosen: Codes | int = otherwise
    for mask, code in reversed(cases):
        chosen = np.where(mask, code, chosen)
    return np.asarray(chosen, dtype=np.int8)


def decide(launches: LaunchMetrics) -> Verdicts:
    sides = _Sides(launches)
    everywhere = np.ones(launches.size, dtype=bool)
    # Counters that show a busy unit outrank a name.
    collective = launches.in_family(["communication"]) & ~(
        launches["busiest_pct"] >= launches.threshold("busy_pct")
    )
    outcomes = (
        _Decision(_failed(launches), _UNKNOWN, 0, _LOW),
        _Decision(collective, _LATENCY, _CODE["communication"], _MEDIUM),
        _mixed(launches, sides),
        _busy(launches, sides),
        _one_way(launches),
        _idle(launches, sides),
        _brief(launches),
        _ridge(launches, sides),
        _Decision(everywhere, _UNKNOWN, 0, _LOW),
    )
    step = _choose(*((o.where, place) for place, o in enumerate(outcomes)), otherwise=0)
    counted = _has_measured(
        launches, (*UNIT_UTILIZATION, *TRAFFIC, *WORK, *STALLS, "occupancy_pct")
    )
    return Verdicts(
        bound=_choose(*((o.where, o.bound) for o in outcomes), otherwise=0),
        limiter=_choose(*((o.where, o.limiter) for o in outcomes), otherwise=0),
        confidence=_choose(
            (_rests_on_estimated_roofs(launches, step), _LOW),
            *((o.where, o.confidence) for o in outcomes),
            otherwise=0,
        ),
        basis=_choose(
            (sides.modelled & (step == STEPS.index("undecided")), BASES.index("timing")),
            (sides.modelled, BASES.index("modelled")),
            (counted, BASES.index("measured")),
            otherwise=BASES.index("timing"),
        ),
        step=step,
    )


def _rests_on_estimated_roofs(launches: LaunchMetrics, step: Codes) -> Mask:
    unlisted = any(notice.code == "device-unknown" for notice in launches.device.warnings)
    by_roofs = _among(STEPS, ("mixed", "busy", "ridge")).take(step)
    return by_roofs & launches.flagged("modelled") & unlisted


def _has_measured(launches: LaunchMetrics, names: Sequence[str]) -> Mask:
    unknown = np.ones(launches.size, dtype=bool)
    for values in map(launches.measured, names):
        if values is not launches.nothing:
            unknown &= np.isnan(values)
            if not np.count_nonzero(unknown):
                break
    return ~unknown


def _largest_measured(launches: LaunchMetrics, names: Sequence[str], sign: int = 1) -> Numbers:
    columns = (launches.measured(name) for name in names)
    return known_max(launches.nothing, *(sign * c for c in columns if c is not launches.nothing))


class _Sides:
    """The busiest unit on the compute and on the memory side, and how much of each was seen."""

    def __init__(self, launches: LaunchMetrics) -> None:
        self.compute, self.memory = launches["compute_side_pct"], launches["memory_side_pct"]
        self.compute_limiter = _leader(launches, COMPUTE_UNITS, self.compute)
        self.memory_limiter = _memory_leader(launches, self.memory)
        self.compute_counted = _has_measured(
            launches, ["sm_pct", *(f"{unit}_pct" for unit in COMPUTE_UNITS)]
        )
        self.both_seen = launches.known("compute_side_pct", "sm_pct") & ~np.isnan(self.memory)
        compute_whole = launches.known("sm_pct") | _has_measured(launches, ["matrix_pct"])
        if not (launches.device.vendor == "amd" or launches.device.peaks.get("matrix_fp16")):
            compute_whole = self.compute_counted
        memory_whole = launches.known("memory_pct", "l1_pct", "address_pct")
        self.all_seen = compute_whole & memory_whole
        self.modelled = launches.flagged("modelled")


def _leader(launches: LaunchMetrics, units: Sequence[str], best: Numbers) -> Codes:
    columns = ((launches[f"{unit}_pct"], _CODE[unit]) for unit in units)
    cases = ((pct >= best, code) for pct, code in columns if pct is not launches.nothing)
    return _choose(*cases, otherwise=np.zeros(launches.size, dtype=np.int8))


def _memory_leader(launches: LaunchMetrics, best: Numbers) -> Codes:
    leader = _leader(launches, MEMORY_UNITS, best)
    levels = known_max(*(launches[f"{unit}_pct"] for unit in MEMORY_UNITS))
    # A headline is always one of the three levels, so with all three seen it is the busiest.
    all_levels = launches.known("dram_pct") & launches.known("l2_pct") & launches.known("l1_pct")
    leader = _choose(
        (all_levels & (leader == 0), _leader(launches, MEMORY_UNITS, levels)), otherwise=leader
    )
    dram_close = launches["dram_pct"] >= np.maximum(
        best - launches.threshold("dram_preferred_within_pct"), launches.threshold("busy_pct")
    )
    missing_l2 = launches["l2_hit_pct"] < launches.threshold("cached_hit_pct")
    return _choose(
        (dram_close & (leader == _CODE["l2"]), _CODE["dram"]),
        ((leader == _CODE["l1"]) & _mostly_shared(launches), _CODE["shared"]),
        ((leader == 0) & missing_l2 & launches.known("address_pct"), _CODE["dram"]),
        otherwise=leader,
    )


def _mostly_shared(launches: LaunchMetrics) -> Mask:
    """Whether shared memory is most of the work of NVIDIA's L1, which serves both."""
    signs = (launches["bank_conflict_pct"] > 50) | (
        launches["stall_shared_queue_pct"] > first_known(launches["memory_wait_pct"], 0.0)
    )
    part = shared_part_of_l1(launches)
    return np.where(np.isnan(part), signs, part >= 0.5)


def _failed(launches: LaunchMetrics) -> Mask:
    columns = [name for name in UNIT_UTILIZATION if name != "active_pct"]
    # An Infinity Cache can pass about three times what DRAM does.
    cached = "infinity_cache" in launches.device.sizes
    most_dram_pct = launches.threshold("impossible_pct") * (2 if cached else 1)
    impossible = (
        (_largest_measured(launches, columns) > launches.threshold("impossible_pct"))
        | (_largest_measured(launches, (*UNIT_UTILIZATION, *TRAFFIC, *WORK), sign=-1) > 0)
        | (launches.measured("time_ns") < 0)
        | (launches["flops_pct"] > launches.threshold("impossible_model_pct"))
        | ((launches["dram_pct"] > most_dram_pct) & ~launches.flagged("modelled"))
    )
    # One idle unit is a finding, but no kernel runs without its SMs or vector ALUs.
    counters = _largest_measured(
        launches, (*UNIT_UTILIZATION, "occupancy_pct", "dram_bytes", "flops")
    )
    all_zero = np.equal(counters, 0) & launches.known("sm_pct", "vector_pct", "issue_pct")
    return launches.has_text("failure") | impossible | all_zero


def _near(value: Numbers, line: float, launches: LaunchMetrics) -> Mask:
    return np.abs(value - line) < launches.threshold("near_threshold_pct")


def _mixed(launches: LaunchMetrics, sides: _Sides) -> _Decision:
    busy, margin = launches.threshold("busy_pct"), launches.threshold("mixed_within_pct")
    lower, gap = np.minimum(sides.compute, sides.memory), np.abs(sides.compute - sides.memory)
    saturated = launches["busiest_pct"] >= launches.threshold("saturated_pct")
    return _Decision(
        (lower >= busy) & (gap <= margin),
        _MIXED,
        _choose(
            (sides.compute >= sides.memory, sides.compute_limiter), otherwise=sides.memory_limiter
        ),
        _choose(
            (_near(lower, busy, launches), _LOW),
            (saturated & sides.all_seen & ~_near(gap, margin, launches), _HIGH),
            otherwise=_MEDIUM,
        ),
    )


def _busy(launches: LaunchMetrics, sides: _Sides) -> _Decision:
    top, busy = known_max(sides.compute, sides.memory), launches.threshold("busy_pct")
    margin = launches.threshold("mixed_within_pct")
    on_compute = sides.compute >= top
    limiter = _choose((on_compute, sides.compute_limiter), otherwise=sides.memory_limiter)
    saturated = top >= launches.threshold("saturated_pct")
    runner_up = known_max(np.minimum(sides.compute, sides.memory), launches["unsplit_sm_pct"])
    contested = (runner_up >= busy) & (
        top - runner_up < margin + launches.threshold("near_threshold_pct")
    )
    one_sided = ~sides.both_seen & ~sides.modelled
    return _Decision(
        (top >= busy) & ~(launches["unsplit_sm_pct"] > top + margin),
        _choose((on_compute, _COMPUTE), otherwise=_MEMORY),
        limiter,
        _choose(
            ((one_sided & ~saturated) | (_near(top, busy, launches) & ~sides.modelled), _LOW),
            (saturated & ~one_sided & ~contested & ~sides.modelled, _HIGH),
            otherwise=_MEDIUM,
        ),
    )


def _one_way(launches: LaunchMetrics) -> _Decision:
    """Only one direction of DRAM was counted. It is the busiest, and a copy has twice that."""
    floor = launches["dram_floor_pct"]
    could_be_busy = (2 * floor >= launches.threshold("busy_pct")) & ~launches.known("dram_pct")
    return _Decision(
        could_be_busy & ~(launches["busiest_pct"] > floor), _MEMORY, _CODE["dram"], _LOW
    )


def _idle(launches: LaunchMetrics, sides: _Sides) -> _Decision:
    """Counters on both sides, and none is busy."""
    busy = launches.threshold("busy_pct")
    top = launches["busiest_pct"]
    memory_seen = ~np.isnan(sides.memory) | launches.known("address_pct")
    limiter = _latency_limiter(launches)
    plain = np.isin(limiter, (_CODE["launch"], _CODE["small-grid"]))
    return _Decision(
        sides.compute_counted & memory_seen & (top < busy),
        _LATENCY,
        limiter,
        _choose(
            (_near(top, busy, launches) | (~sides.all_seen & ~plain), _LOW),
            ((limiter != 0) & sides.all_seen & launches.known("time_ns"), _HIGH),
            otherwise=_MEDIUM,
        ),
    )


def _latency_limiter(launches: LaunchMetrics) -> Codes:
    time, limit = launches["time_ns"], launches.threshold
    memory, barrier = launches["memory_wait_pct"], launches["stall_barrier_pct"]
    results = known_max(launches["result_wait_pct"], launches["stall_pipe_pct"])
    stall = known_max(memory, barrier, results, launches["stall_shared_queue_pct"])
    stall = np.where(stall >= limit("leading_stall_pct"), stall, np.nan)
    occupancy = launches["occupancy_pct"]
    uncapped = launches["occupancy_limit_pct"] >= limit("roomy_occupancy_pct")
    return _choose(
        (time <= limit("launch_bound_ns"), _CODE["launch"]),
        (
            launches["blocks"] < first_known(launches["units"], limit("fewest_units")),
            _CODE["small-grid"],
        ),
        (time <= limit("ramp_ns"), _CODE["launch"]),
        (launches["waves"] <= limit("half_empty_share"), _CODE["small-grid"]),
        (barrier >= stall, _CODE["synchronization"]),
        ((occupancy < limit("low_occupancy_pct")) & ~uncapped, _CODE["occupancy"]),
        (results >= stall, _CODE["dependency"]),
        (~np.isnan(stall), _CODE["memory-latency"]),
        (occupancy < limit("roomy_occupancy_pct"), _CODE["occupancy"]),
        otherwise=0,
    )


def _on_roofline(launches: LaunchMetrics) -> Mask:
    """Whether a launch's side of the ridge is known."""
    streams = launches.flagged("modelled") & launches.in_family(STREAMING_FAMILIES)
    return launches.known("roof_pct") | (streams & launches.known("dram_pct"))


def _brief(launches: LaunchMetrics) -> _Decision:
    """What duration and launch size prove by themselves."""
    limit = launches.threshold
    tiny = launches["time_ns"] <= limit("launch_bound_ns")
    sparse = launches["blocks"] <= launches["units"] * limit("half_empty_share")
    far_below = launches["busiest_pct"] < limit("far_below_roofs_pct")
    short = (launches["time_ns"] < limit("short_ns")) & far_below & _on_roofline(launches)
    underfilled = launches["blocks"] < launches["units"]
    return _Decision(
        tiny | sparse | short,
        _LATENCY,
        _choose((~tiny & underfilled, _CODE["small-grid"]), otherwise=_CODE["launch"]),
        _MEDIUM,
    )


def _ridge(launches: LaunchMetrics, sides: _Sides) -> _Decision:
    """Only FLOPs, bytes and time, and below both roofs: the nearer roof gives the side."""
    on_compute = launches["flops_pct"] > launches["dram_pct"]
    convincing = launches["busiest_pct"] >= launches.threshold("convincing_roof_pct")
    # Bytes without FLOPs are a floor, and a floor far below the roof says nothing.
    telling = launches.known("roof_pct") | (
        launches["dram_pct"] >= launches.threshold("far_below_roofs_pct")
    )
    return _Decision(
        _on_roofline(launches)
        & telling
        & ~(launches["unsplit_sm_pct"] >= launches.threshold("busy_pct")),
        _choose((on_compute, _COMPUTE), otherwise=_MEMORY),
        _choose((on_compute, sides.compute_limiter), otherwise=_CODE["dram"]),
        _choose((convincing & sides.modelled, _MEDIUM), otherwise=_LOW),
    )
