"""The next steps for a kernel that uses each value once. It is never told to tile."""

from __future__ import annotations

import numpy as np

from gpuanat.analysis.levers.estimate import (
    CACHES,
    GLOBAL_PATH,
    GUESS,
    INFERRED,
    LOAD_STORE_PATH,
    Effect,
    RuleContext,
    saving,
    scaled,
)
from gpuanat.analysis.levers.kernel_rules.launches import has_neighbour
from gpuanat.analysis.levers.registry import rule
from gpuanat.core.columns import MULTIPLYING_FAMILIES
from gpuanat.core.profile import Mask, ratio

_STREAMS = ("elementwise", "transpose", "reduction", "matrix-vector", "histogram", "other")


def _could_be_wider(kernel: RuleContext) -> Mask:
    strided = kernel.traits.sector_efficiency_pct < kernel.threshold("coalesced_pct")
    return kernel.traits.has_narrow_accesses & ~strided & kernel.has_body


@rule("vectorize-accesses", needs_source=True)
def few_bytes_in_flight(kernel: RuleContext, vector_speedup: float) -> Effect:
    """DRAM leads but is not full, because narrow loads keep too few bytes in flight."""
    traits = kernel.traits
    streams = kernel.leads(("dram",)) & (
        kernel["dram_pct"] >= kernel.threshold("far_below_roofs_pct")
    )
    return Effect(
        streams & kernel.unsaturated & _could_be_wider(kernel) & ~traits.is_a("multiply"),
        saving(vector_speedup),
        kernel.bookkeeping_removed,
        confidence=np.where(traits.is_a("stencil", "transpose"), GUESS, INFERRED),
    )


@rule("vectorize-accesses", needs_source=True)
def many_requests(kernel: RuleContext, tile_vector_speedup: float) -> Effect:
    """Narrow global accesses fill the load/store path. A shared tree's own traffic is not them."""
    traits = kernel.traits
    busy = kernel.utilization(LOAD_STORE_PATH) >= kernel.threshold("worth_a_lever_pct")
    found = (
        kernel.leads(LOAD_STORE_PATH) & busy & ~traits.has_shared_tree & ~traits.is_a("multiply")
    )
    plain = traits.is_a(*_STREAMS) & ~traits.stages_in_shared
    return Effect(
        found & _could_be_wider(kernel),
        saving(tile_vector_speedup),
        kernel.bookkeeping_removed,
        confidence=np.where(plain, INFERRED, GUESS),
    )


@rule("register-blocking", needs_source=True)
def short_threads(kernel: RuleContext, coarser_stream_speedup: float) -> Effect:
    """Each thread handles an element or two, so its set-up and one wait are most of its time."""
    traits = kernel.traits
    short = traits.dram_bytes_per_thread <= kernel.threshold("short_thread_bytes")
    found = traits.is_a("elementwise", "transpose", "histogram", "other") & short
    return Effect(
        found & ~(kernel["waves"] < kernel.threshold("spare_waves")) & kernel.has_body,
        saving(coarser_stream_speedup),
        kernel.bookkeeping_removed,
        confidence=INFERRED,
    )


@rule("improve-locality", needs_source=True)
def l2_traffic(kernel: RuleContext, block_order_speedup: float) -> Effect:
    """L2 is the limit though accesses are not scattered, so blocks load the same data."""
    scattered = kernel.traits.sector_efficiency_pct < kernel.threshold("scattered_pct")
    return Effect(
        kernel.verdicts.is_limited_by("l2") & ~scattered & ~kernel.traits.is_a("transpose"),
        saving(block_order_speedup),
        scaled(CACHES, 0.5),
        confidence=np.where(kernel.traits.rereads_data, INFERRED, GUESS),
    )


@rule("improve-locality")
def scattered_misses(kernel: RuleContext, block_order_speedup: float) -> Effect:
    """A gather misses L2, so each element costs a whole sector from DRAM."""
    hits, limit = kernel["l2_hit_pct"], kernel.threshold
    scattered = kernel["sector_efficiency_pct"] < limit("scattered_pct")
    gathers = (hits < limit("missing_hit_pct")) & scattered & kernel.own_code
    lookups = kernel.launches.in_family(["embedding"]) & ~(hits >= limit("cached_hit_pct"))
    return Effect(
        (gathers | lookups) & kernel.verdicts.is_limited_by("dram", "memory-latency"),
        saving(block_order_speedup),
        scaled(("dram", "l2"), 0.5),
        confidence=INFERRED,
    )


def _reads_kv_cache(kernel: RuleContext, where: Mask, speedup: float) -> Effect:
    found = kernel.verdicts.is_limited_by("dram") & kernel.launches.in_family(["attention"])
    return Effect(found & where, saving(speedup), scaled(GLOBAL_PATH, 0.5), confidence=INFERRED)


@rule("block-kv-cache")
def attention_reads(kernel: RuleContext, narrower_type_speedup: float) -> Effect:
    """The user's own attention kernel is limited by reading its keys and values."""
    return _reads_kv_cache(kernel, kernel.own_code, narrower_type_speedup)


@rule("block-kv-cache", reduces_work=True)
def library_attention_reads(kernel: RuleContext, narrower_type_speedup: float) -> Effect:
    """A library's attention kernel already shares its reads, so only a smaller cache helps."""
    return _reads_kv_cache(kernel, ~kernel.own_code, narrower_type_speedup)


def _streams(kernel: RuleContext) -> Mask:
    busy = kernel["dram_pct"] >= kernel.threshold("worth_a_lever_pct")
    return kernel.verdicts.is_limited_by("dram") & ~kernel.verdicts.is_bound("mixed") & busy


@rule("fuse-kernels", reduces_work=True)
def streams_through_dram(kernel: RuleContext, traffic_saved_by_fusion: float) -> Effect:
    """The kernel writes its result to DRAM, and another kernel must read it back."""
    round_trip = ratio(2 * kernel["dram_write_bytes"], kernel["dram_bytes"])
    saved = np.fmin(round_trip, traffic_saved_by_fusion)
    found = _streams(kernel) & ~kernel.launches.in_family((*MULTIPLYING_FAMILIES, "embedding"))
    return Effect(
        found & has_neighbour(kernel.launches) if found.any() else found,
        saved,
        scaled((*GLOBAL_PATH, "load_store"), 1 - saved),
        confidence=INFERRED,
        later=kernel.tunable & kernel.unsaturated,
    )


@rule("lower-precision", reduces_work=True)
def wide_data(kernel: RuleContext, narrower_type_speedup: float) -> Effect:
    """DRAM is saturated, and the values are not known to be narrow."""
    narrow = kernel.launches.named("narrow") | (kernel["vector_fp16_flops"] > 0)
    narrow |= kernel["matrix_pct"] > 0
    floating = np.not_equal(kernel["flops"], 0)
    return Effect(
        _streams(kernel) & kernel.saturated & floating & ~narrow,
        saving(narrower_type_speedup),
        scaled(GLOBAL_PATH, 0.5),
        confidence=INFERRED,
    )
