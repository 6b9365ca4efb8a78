"""What a change is worth: its own effect, capped by the next limit that the kernel would meet."""

from __future__ import annotations

from collections.abc import Mapping
from functools import cached_property
from typing import NamedTuple

import msgspec
import numpy as np
from numpy.typing import NDArray

from gpuanat.analysis.levers.family import KernelTraits
from gpuanat.analysis.metrics import achievable
from gpuanat.analysis.metrics.table import LaunchMetrics
from gpuanat.analysis.metrics.utilization import COMPUTE_UNITS, MEMORY_UNITS
from gpuanat.analysis.verdicts.bounds import Codes, Verdicts
from gpuanat.core.profile import Mask, Numbers, first_known, known_max, ratio
from gpuanat.core.results.findings import BASES

Factor = Numbers | float

# How a rule knows of a fault, as places in CONFIDENCES: it is only the likeliest of the causes
# that the file leaves open; other values point to it; or a counter measures the fault itself.
GUESS, INFERRED, MEASURED = range(3)

COMPUTE_SIDE = (*COMPUTE_UNITS, "unnamed_compute")
LOAD_STORE_PATH = ("l1", "shared", "load_store", "unsplit_sm")
CACHES = ("l1", "l2", "unnamed_memory")
EVERY_UNIT = (*COMPUTE_SIDE, *MEMORY_UNITS, "load_store", "unsplit_sm", "unnamed_memory")
INSTRUCTIONS = (*COMPUTE_SIDE, "unsplit_sm")
GLOBAL_PATH = (*CACHES, "dram")
_BOOKKEEPING = ("integer", "special", "issue", "unnamed_memory", *LOAD_STORE_PATH)
_MIXED_PIPES = ("fp32", "vector", "unnamed_compute")  # they compute addresses as well as results
# These do work that no tuning removes unless a rule says so, so even the best case stops at them.
_HARD_LIMITS = ("dram", "matrix")


class Effect(msgspec.Struct, frozen=True):
    """Where a rule finds something to gain, and what the change would do there."""

    applies: Mask
    saved: Factor  # the share of the kernel's running time that it would remove, before any cap
    work_left: Mapping[str, Factor] = {}  # by unit; 1 if absent
    overhead_left: Factor = 1.0  # of the launch's fixed cost
    confidence: NDArray[np.integer] | int = MEASURED
    # Fixing a structural fault takes a kernel most of the way to its next limit. Refinements
    # come after it.
    structural: Mask | bool = False
    later: Mask | bool = False  # another change should be made before this one
    first: bool = False  # it distorts every counter, so all other changes come after it


def saving(speedup: Factor) -> Numbers:
    """The share of the time that a speed-up removes."""
    return 1 - ratio(1.0, speedup)


def scaled(units: tuple[str, ...], factor: Factor) -> dict[str, Factor]:
    return dict.fromkeys(units, factor)


class RuleContext:
    """What the rules read: the values, the verdicts, and the taxonomy's constants."""

    def __init__(self, launches: LaunchMetrics, verdicts: Verdicts) -> None:
        self.launches, self.verdicts = launches, verdicts
        self.threshold, self.traits = launches.threshold, KernelTraits(launches)
        self.overhead_ns = launches.taxonomy.launch_overhead_ns(launches.device)

    def __getitem__(self, name: str) -> Numbers:
        return self.launches[name]

    def utilization(self, units: tuple[str, ...]) -> Numbers:
        return known_max(*(self[f"{unit}_pct"] for unit in units))

    def leads(self, units: tuple[str, ...]) -> Mask:
        """Whether one of these units is the busiest, or too close to it to tell."""
        return self.utilization(units) >= self["busiest_pct"] - self.threshold("mixed_within_pct")

    def exposure(self, units: tuple[str, ...], stall: str | None = None) -> Numbers:
        """The share of the running time that hangs on these units: busy, or waited for."""
        busy = self.utilization(units) / self.threshold("achievable_pct")
        return np.fmin(known_max(busy, self[stall] / 100) if stall else busy, 1)

    @cached_property
    def idle_share(self) -> Numbers:
        """The share of the time in which even the busiest unit waits."""
        return first_known(np.clip(1 - self["busiest_pct"] / 100, 0, 1), 1.0)

    @cached_property
    def saturated(self) -> Mask:
        return self["busiest_pct"] >= self.threshold("saturated_pct")

    @cached_property
    def unsaturated(self) -> Mask:
        return self["busiest_pct"] < self.threshold("saturated_pct")

    @cached_property
    def own_code(self) -> Mask:
        """Kernels whose source the user can be expected to change."""
        shipped = self.launches.named("library") | self.launches.named("framework")
        return ~(shipped | self.launches.flagged("modelled"))

    @cached_property
    def tunable(self) -> Mask:
        """The user's own kernels, where the file has counters for them."""
        counted = np.equal(self.verdicts.basis, BASES.index("measured"))
        return counted & self.own_code if counted.any() else counted

    @cached_property
    def has_body(self) -> Mask:
        """Launches that are long enough for their code, not their fixed cost, to matter."""
        return ~(self["time_ns"] <= self.threshold("launch_bound_ns"))

    @cached_property
    def far_below_roofs(self) -> Mask:
        """Long launches in which both the SMs and the memory system are seen not to be busy."""
        both_seen = self.launches.known("sm_pct", "compute_side_pct", "load_store_pct")
        both_seen &= self.launches.known("memory_side_pct", "dram_bytes")
        counted = np.equal(self.verdicts.basis, BASES.index("measured"))
        long = ~(self["time_ns"] <= self.threshold("guess_from_ns"))
        return counted & both_seen & long & (self["busiest_pct"] < self.threshold("busy_pct"))

    @cached_property
    def has_headroom(self) -> Mask:
        """Long launches in which neither DRAM nor a floating-point pipe is near its roof."""
        essential = self.utilization(("dram", "matrix", "fp64", "fp32", "fp16"))
        seen = self.launches.known("dram_pct", "memory_side_pct")
        long = self["time_ns"] > self.threshold("guess_from_ns")
        # A headline that the file does not break down may be one of those units.
        unnamed = self.utilization(("unnamed_memory", "unnamed_compute"))
        return seen & long & ~(known_max(essential, unnamed) >= self.threshold("near_roof_pct"))

    @cached_property
    def bookkeeping_removed(self) -> dict[str, Factor]:
        """The `work_left` of a change that does the same arithmetic with fewer other instructions.

        Its usual speed-up already allows for the loads and index arithmetic that remain.
        """
        unmeasured = np.where(self.traits.is_a("multiply"), 1.0, self.threshold("arithmetic_left"))
        useful = {
            unit: first_known(
                np.minimum(ratio(self["flops_pct"], self[f"{unit}_pct"]), 1), unmeasured
            )
            for unit in _MIXED_PIPES
        }
        return scaled(_BOOKKEEPING, 0.0) | useful

    def ceiling_pct(self, unit: str) -> Factor:
        return achievable.ceiling_pct(self.launches, unit)


class SpeedupEstimate(NamedTuple):
    """What an effect is worth for each launch."""

    speedup: Numbers  # 1 or more
    best_case: Numbers  # the speed-up at which DRAM or the matrix pipe would be at 100%
    next_limit: Codes  # the unit that caps it, as a place in EVERY_UNIT; -1 if none does


def estimate(kernel: RuleContext, effect: Effect) -> SpeedupEstimate:
    """The effect on the launch's running time, capped by the first unit that would fill."""
    fixed = first_known(np.minimum(ratio(kernel.overhead_ns, kernel["time_ns"]), 1), 0.0)
    saved = np.fmin(np.fmax(effect.saved, 0.0), 1.0)
    shortest = np.fmax(fixed * effect.overhead_left, 1 / kernel.threshold("largest_speedup"))
    remaining = np.fmax(fixed * effect.overhead_left + (1 - fixed) * (1 - saved), shortest)
    next_limit = np.full(kernel.launches.size, -1, dtype=np.int8)
    for place, unit in enumerate(EVERY_UNIT):
        if (busy_pct := kernel[f"{unit}_pct"]) is kernel.launches.nothing:
            continue
        left = effect.work_left.get(unit, 1.0)
        # A unit that already runs above the usual ceiling has shown that it can.
        needed = busy_pct * left / np.fmax(kernel.ceiling_pct(unit), busy_pct)
        next_limit[needed > remaining] = place
        remaining = np.fmax(remaining, needed)
        if unit in _HARD_LIMITS:
            # How much work a change removes is itself an estimate, so it sets no hard limit.
            shortest = np.fmax(shortest, np.where(np.less(left, 1), np.nan, busy_pct / 100))
    speedup = np.fmax(1 / remaining, 1)
    if np.any(effect.structural):
        speedup = np.where(effect.structural, _recovered(kernel, effect, speedup), speedup)
    return SpeedupEstimate(speedup, np.fmax(1 / shortest, speedup), next_limit)


def _recovered(kernel: RuleContext, effect: Effect, potential: Numbers) -> Numbers:
    """What fixing a structural fault gains, of all that the known limits would allow."""
    most = 1 + kernel.threshold("structural_recovery") * (potential - 1)
    # If the fault or DRAM's utilization is unknown, so is the gain: take the geometric middle.
    known = kernel.launches.known("dram_pct", "memory_pct") & np.not_equal(effect.confidence, GUESS)
    return np.where(known, most, np.sqrt(potential))
