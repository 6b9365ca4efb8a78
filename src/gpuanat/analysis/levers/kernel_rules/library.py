"""Rules for kernels of a library or a framework, where only the call can be changed."""

from __future__ import annotations

import numpy as np

from gpuanat.analysis.levers.estimate import (
    CACHES,
    GUESS,
    INFERRED,
    LOAD_STORE_PATH,
    MEASURED,
    Effect,
    RuleContext,
    saving,
    scaled,
)
from gpuanat.analysis.levers.kernel_rules.multiply import (
    VECTOR_SIDE,
    matrix_over_vector,
    on_legacy_matrix_instructions,
)
from gpuanat.analysis.levers.registry import rule
from gpuanat.analysis.timeline.sequences import beside_collectives
from gpuanat.core.columns import MULTIPLYING_FAMILIES
from gpuanat.core.profile import Mask, known_max, ratio


def _multiplies(kernel: RuleContext) -> Mask:
    return kernel.launches.in_family(MULTIPLYING_FAMILIES) & ~kernel.own_code


@rule("use-matrix-units")
def library_on_vector_pipes(kernel: RuleContext, library_matrix_speedup: float) -> Effect:
    """A library multiplies on the vector pipes, because of the types that it was given."""
    if not (multiplies := kernel.launches.in_family(MULTIPLYING_FAMILIES)).any():
        return Effect(multiplies, 0.0)
    launches, verdicts, factor = kernel.launches, kernel.verdicts, matrix_over_vector(kernel)
    # An SGEMM's name is enough. Other kernels need counters or shapes to show the pipe.
    named = launches.named("vector") & ~(
        kernel["matrix_pct"] >= kernel.threshold("matrix_in_use_pct")
    )
    unknown = verdicts.is_bound("unknown")
    counted = launches.known("matrix_pct", "flops_pct") & ~kernel.traits.on_matrix_units & ~unknown
    found = (named & ~kernel.tunable) | (counted & _multiplies(kernel))
    found &= multiplies & ~launches.named("low_reuse")
    found &= verdicts.is_bound("compute", "mixed", "unknown") & ~verdicts.is_limited_by("integer")
    speedup = np.minimum(factor, library_matrix_speedup)
    return Effect(
        found & (factor > 1) & (launches.device.architecture is not None),
        saving(np.where(unknown, np.sqrt(speedup), speedup)),
        scaled(VECTOR_SIDE, 0.0),
        confidence=np.where(unknown, INFERRED, MEASURED),
    )


@rule("increase-parallelism")
def small_library_grid(kernel: RuleContext, larger_batch_speedup: float) -> Effect:
    """A library's kernel was given too little work to reach every SM."""
    in_use = ratio(kernel["blocks"], kernel["units"])
    return Effect(
        (in_use < 1)
        & ~beside_collectives(kernel.launches)
        & ~kernel.own_code
        & ~kernel.verdicts.is_limited_by("launch"),
        saving(np.minimum(ratio(1.0, in_use), larger_batch_speedup)),
        confidence=INFERRED,
    )


def _below_roof(kernel: RuleContext, found: Mask, gap_closed: float) -> Effect:
    if not found.any():
        return Effect(found, 0.0)
    # A cache that is full is the tile's fault, which another of the library's kernels can fix.
    useful = known_max(kernel["compute_side_pct"], kernel["dram_pct"])
    # Where an operator's shapes are known, so is the time that a tuned library takes for them.
    tuned = ratio(kernel["tuned_time_ns"], kernel["work_time_ns"])
    reached = np.fmax(tuned, ratio(useful, kernel["achievable_pct"]))
    speedup = (
        np.minimum(ratio(1.0, reached), kernel.threshold("library_matrix_speedup")) ** gap_closed
    )
    judged = kernel.launches.known("compute_side_pct") & ~kernel.verdicts.is_limited_by("launch")
    return Effect(
        found & (reached < 1) & judged & ~on_legacy_matrix_instructions(kernel),
        saving(speedup),
        scaled((*CACHES, *LOAD_STORE_PATH), 0.0),
        confidence=INFERRED,
    )


def _unaligned(kernel: RuleContext) -> Mask:
    ragged = kernel["size_multiple"] < kernel.threshold("aligned_multiple")
    return _multiplies(kernel) & (ragged | kernel.launches.named("unaligned"))


@rule("tune-library-call")
def unaligned_sizes(kernel: RuleContext, library_gap_closed: float) -> Effect:
    """A size is not a multiple of 8, which keeps the library from its fastest kernels."""
    return _below_roof(kernel, _unaligned(kernel), library_gap_closed)


@rule("tune-library-call")
def library_multiply_below_roof(kernel: RuleContext, library_gap_closed: float) -> Effect:
    """A library's matrix multiply is below both roofs, and no size is known to be unaligned."""
    found = kernel.launches.in_family(["gemm"]) & ~kernel.own_code & ~_unaligned(kernel)
    return _below_roof(kernel, found, library_gap_closed)


@rule("tune-library-call")
def library_convolution_below_roof(kernel: RuleContext, library_gap_closed: float) -> Effect:
    """The same for a convolution."""
    found = kernel.launches.in_family(["convolution"]) & ~kernel.own_code & ~_unaligned(kernel)
    return _below_roof(kernel, found, library_gap_closed)


@rule("tune-library-call")
def library_attention_below_roof(kernel: RuleContext, library_gap_closed: float) -> Effect:
    """The same for attention."""
    found = kernel.launches.in_family(["attention"]) & ~kernel.own_code & ~_unaligned(kernel)
    return _below_roof(kernel, found, library_gap_closed)


@rule("tune-library-call")
def strided_tensors(kernel: RuleContext, guessed_speedup: float) -> Effect:
    """A framework's kernel wastes sectors, or is far below its roofs for no measured reason."""
    strided = kernel["sector_efficiency_pct"] < kernel.threshold("scattered_pct")
    found = ~kernel.own_code & ~kernel.launches.in_family((*MULTIPLYING_FAMILIES, "embedding"))
    found &= (strided | kernel.far_below_roofs) & ~kernel.launches.named("runtime")
    return Effect(
        found & kernel.has_body,
        saving(
            np.where(
                strided, np.sqrt(ratio(100.0, kernel["sector_efficiency_pct"])), guessed_speedup
            )
        ),
        scaled(CACHES, np.where(strided, 0.0, 1.0)),
        confidence=np.where(strided, INFERRED, GUESS),
    )
