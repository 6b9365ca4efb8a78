"""Rules for the arithmetic pipes and the instruction count."""

from __future__ import annotations

import numpy as np

from gpuanat.analysis.levers.estimate import (
    EVERY_UNIT,
    GUESS,
    INFERRED,
    INSTRUCTIONS,
    LOAD_STORE_PATH,
    MEASURED,
    Effect,
    RuleContext,
    saving,
    scaled,
)
from gpuanat.analysis.levers.kernel_rules.parallelism import full_warps_pct
from gpuanat.analysis.levers.registry import rule
from gpuanat.analysis.metrics.table import or_nan
from gpuanat.core.columns import MULTIPLYING_FAMILIES
from gpuanat.core.profile import Mask, Numbers, first_known, known_sum, ratio


def _fp32_over_fp64(kernel: RuleContext) -> Numbers:
    device = kernel.launches.device
    rates = device.architecture.flops_per_clock if device.architecture else device.peaks
    listed = or_nan(rates.get("vector_fp32")) / or_nan(rates.get("vector_fp64"))
    return first_known(kernel["fp32_over_fp64"], listed, 2.0)


def _to_single_precision(kernel: RuleContext, found: Mask, pipe: str, confidence: int) -> Effect:
    factor = _fp32_over_fp64(kernel)
    scarce = factor > kernel.threshold("scarce_fp64_factor")
    # Where FP64 units are scarce, their instructions queue in the load/store path as well.
    queued = scaled(("l1", "load_store"), np.where(scarce, 1 / factor, 1.0))
    return Effect(
        found & (factor > 1),
        # The change deletes these instructions, so their samples are the best measure of it.
        first_known(kernel["fp64_sample_pct"] / 100, kernel.exposure((pipe,))) * saving(factor),
        scaled((pipe, "vector"), 1 / factor) | queued,
        confidence=confidence,
        structural=scarce,
    )


@rule("lower-precision")
def double_precision(kernel: RuleContext) -> Effect:
    """The FP64 pipe is busy, and the FP32 pipe is faster."""
    found = kernel["fp64_pct"] >= kernel.threshold("worth_a_lever_pct")
    return _to_single_precision(kernel, found, "fp64", MEASURED)


@rule("lower-precision", needs_source=True)
def unnamed_slow_pipe(kernel: RuleContext) -> Effect:
    """The SM is busy on a pipe that the file does not name, and the signs point to FP64."""
    headline = kernel["unnamed_compute_pct"]
    # A slow pipe fills while few instructions are issued.
    scarce = _fp32_over_fp64(kernel) > kernel.threshold("scarce_fp64_factor")
    slow = (kernel["issue_pct"] < headline / kernel.threshold("scarce_fp64_factor")) & scarce
    signs = (slow | kernel.launches.named("double")) & ~(kernel["issue_pct"] > headline / 2)
    found = (headline >= kernel.threshold("busy_pct")) & ~kernel.launches.known("fp64_pct")
    found &= signs & ~kernel.traits.on_matrix_units
    return _to_single_precision(kernel, found, "unnamed_compute", INFERRED)


@rule("lower-precision", reduces_work=True)
def wide_arithmetic(kernel: RuleContext, narrower_type_speedup: float) -> Effect:
    """A pipe is near its roof, on a device that has a faster pipe for a narrower type."""
    peaks = kernel.launches.device.peaks

    def uses(*types: str) -> Mask:
        return known_sum(*(kernel[f"matrix_{name}_flops"] for name in types)) > 0

    narrower = uses("tf32", "fp32", "fp64") | (uses("fp16", "bf16") & bool(peaks.get("matrix_fp8")))
    matrix = kernel.verdicts.is_limited_by("matrix") & narrower & ~uses("fp8", "fp4", "int8")
    packed = peaks.get("vector_fp16", 0) > 1.5 * peaks.get("vector_fp32", np.inf)
    vector = kernel.verdicts.is_limited_by("fp32") & packed
    vector &= ~kernel.launches.in_family(MULTIPLYING_FAMILIES)
    roof = kernel["achievable_pct"] - kernel.threshold("mixed_within_pct")
    return Effect(
        (matrix | vector) & (kernel["compute_side_pct"] >= roof),
        saving(narrower_type_speedup),
        scaled(EVERY_UNIT, 0.5),
        confidence=INFERRED,
        # 8-bit types need scaling and new tests of accuracy, so changes that are exact come first.
        later=matrix & uses("fp16", "bf16"),
    )


@rule("reduce-divergence", needs_source=True)
def idle_lanes(kernel: RuleContext, convergence_exponent: float) -> Effect:
    """Many lanes are inactive, or branches split the warps, and the block size is not why."""
    active = ratio(100 * kernel["active_lanes_pct"], first_known(full_warps_pct(kernel), 100.0))
    converged = np.fmin(active, kernel["branch_efficiency_pct"])
    saved = 1 - (converged / 100) ** convergence_exponent
    issued = (*INSTRUCTIONS, *LOAD_STORE_PATH)
    # Both paths of a branch run in turn, so their waits add up as their instructions do.
    exposed = np.where(kernel.verdicts.is_bound("latency"), 1.0, kernel.exposure(issued))
    return Effect(
        converged < kernel.threshold("converged_pct"), exposed * saved, scaled(issued, 1 - saved)
    )


def instructions_lead(kernel: RuleContext) -> Mask:
    busy = kernel.utilization(INSTRUCTIONS) >= kernel.threshold("worth_a_lever_pct")
    other_pipe = kernel.verdicts.is_limited_by("matrix", "fp64")
    return kernel.leads(INSTRUCTIONS) & busy & ~other_pipe & kernel.has_body


@rule("reduce-divergence", needs_source=True)
def unchecked_branches(kernel: RuleContext, fewer_instructions_speedup: float) -> Effect:
    """Instructions lead and lanes were not counted, so branches may be running both ways."""
    unmeasured = ~kernel.launches.known("active_lanes_pct", "branch_efficiency_pct")
    regular = kernel.traits.is_a("multiply", "transpose", "matrix-vector")
    return Effect(
        instructions_lead(kernel) & unmeasured & ~regular,
        saving(fewer_instructions_speedup),
        scaled(INSTRUCTIONS, 0.0),
        confidence=GUESS,
    )


@rule("reduce-instructions", needs_source=True)
def overhead_instructions(kernel: RuleContext, fewer_instructions_speedup: float) -> Effect:
    """Instructions lead, and most of them are not floating-point arithmetic."""
    load = kernel.utilization(INSTRUCTIONS)
    # The FP32 pipe also multiplies integers, so operation counts show the useful share best.
    useful = first_known(
        kernel["flops_pct"], kernel.utilization(("fp64", "fp32", "fp16", "matrix"))
    )
    overhead = ~(ratio(useful, load) >= kernel.threshold("dominant_share"))
    counted = kernel.verdicts.is_limited_by("integer", "issue") & ~np.isnan(useful)
    # A multiply's busy SM is mostly doing its multiply-adds.
    multiplies = kernel.traits.is_a("multiply") & ~kernel.verdicts.is_limited_by("integer")
    return Effect(
        instructions_lead(kernel) & overhead,
        saving(fewer_instructions_speedup),
        kernel.bookkeeping_removed,
        confidence=np.select([multiplies, counted], [GUESS, MEASURED], INFERRED),
        later=kernel.traits.rereads_data & (kernel["on_chip_pct"] >= load),
    )


@rule("reduce-instructions", needs_source=True)
def costly_double_operations(kernel: RuleContext, cheaper_pipe_speedup: float) -> Effect:
    """The FP64 pipe leads. A division, root or power takes many of its instructions."""
    busy = kernel["fp64_pct"] >= kernel.threshold("worth_a_lever_pct")
    full_rate = _fp32_over_fp64(kernel) <= kernel.threshold("scarce_fp64_factor")
    at_roof = full_rate & (kernel["fp64_pct"] >= kernel.threshold("saturated_pct"))
    only_multiplies = kernel.traits.multiplies_matrices | kernel.traits.is_a("matrix-vector")
    return Effect(
        kernel.leads(("fp64",)) & busy & ~at_roof & ~only_multiplies & kernel.has_body,
        saving(cheaper_pipe_speedup),
        scaled((*INSTRUCTIONS, *LOAD_STORE_PATH), 1 / cheaper_pipe_speedup),
        confidence=GUESS,
    )


@rule("reduce-instructions", needs_source=True)
def special_functions(kernel: RuleContext, cheaper_pipe_speedup: float) -> Effect:
    """The special-function pipe leads. In simple code that means division or conversions."""
    busy = kernel["special_pct"] >= kernel.threshold("worth_a_lever_pct")
    return Effect(
        kernel.leads(("special",)) & busy, saving(cheaper_pipe_speedup), kernel.bookkeeping_removed
    )


@rule("reduce-instructions", needs_source=True)
def indexed_constants(kernel: RuleContext, cheaper_pipe_speedup: float) -> Effect:
    """The ADU pipe is full: constants are read at indices that are not known when compiling."""
    full = kernel["adu_pct"] >= kernel.threshold("busy_pct")
    return Effect(
        full & kernel.leads(("adu",)),
        saving(cheaper_pipe_speedup),
        kernel.bookkeeping_removed | {"unnamed_compute": 0.0},
    )
