"""What kind of kernel a launch is, worked out from its counters, launch shape and name.

The family decides which levers can apply. A name is only a hint: it counts where the counters
bear it out, or where they cannot tell.
"""

from __future__ import annotations

from functools import cached_property

import numpy as np

from gpuanat.analysis.metrics.memory_access import WIDEST_ACCESS_BYTES
from gpuanat.analysis.metrics.table import LaunchMetrics, or_nan
from gpuanat.analysis.metrics.utilization import warp
from gpuanat.core.columns import MULTIPLYING_FAMILIES
from gpuanat.core.profile import Mask, Numbers, first_known, known_max, ratio

# In the order in which they are tried.
FAMILIES = (
    "histogram",
    "transpose",
    "matrix-vector",
    "multiply",
    "reduction",
    "stencil",
    "elementwise",
    "other",
)
_VALUE_BYTES = 4
_ROUNDING = 0.02  # text exports give shared memory to three digits


# Pairs of: where a sign can tell, and what it tells there.
Signs = tuple[tuple[Mask, Mask | bool], ...]


def first_sign(signs: Signs, otherwise: Mask) -> Mask:
    """For each launch, the answer of the first sign that can tell."""
    for can_tell, answer in reversed(signs):
        otherwise = np.where(can_tell, answer, otherwise)
    return otherwise


class KernelTraits:
    """What the rules ask about a kernel's code. Each answer is worked out when first needed."""

    def __init__(self, launches: LaunchMetrics) -> None:
        self.launches, self.limit, self.named = launches, launches.threshold, launches.named

    def is_a(self, *families: str) -> Mask:
        return np.isin(self._family, [FAMILIES.index(family) for family in families])

    @cached_property
    def _family(self) -> np.ndarray:
        launches, named = self.launches, self.named
        says_multiply = named("multiply") | launches.in_family(["gemm", "attention"])
        # A multiply with one thin side reads its large operand once, as a stream.
        thin = first_known(launches["reuse_factor"], self._loads_over_dram) < self.limit(
            "thin_reuse_factor"
        )
        thin &= ~self.rereads_data & ~self.on_matrix_units
        thin &= launches["dram_pct"] >= self.limit("worth_a_lever_pct")
        deep = self._work_per_result >= 1
        says_stencil = named("stencil") & ~(self._shrinks_data & ~self.rereads_data)
        from_tiles = self.stages_in_shared & (self._loads_over_dram >= self.limit("reuse_factor"))
        regular = ~(launches["active_lanes_pct"] < self.limit("converged_pct"))
        # Reuse says little about a kernel whose loads are a small part of its work.
        caches = known_max(launches["cache_pct"], launches["shared_pct"])
        regular &= ~(caches < launches["busiest_pct"] * self.limit("minor_loads_share"))
        multiply = (self.rereads_data | from_tiles) & deep & regular
        multiply |= says_multiply | self.on_matrix_units
        reduction = (self.has_shared_tree | named("reduction")) & ~says_stencil
        # A kernel that only streams may be named for a sum of two arrays.
        reduction &= self.stages_in_shared | ~self._writes_as_it_reads | named("normalization")
        streams = (
            launches.known("dram_pct", "reuse_factor") & ~self.stages_in_shared & ~self.rereads_data
        )
        bins = named("histogram") | (named("atomic") & ~self.stages_in_shared)
        cases = (
            bins & np.not_equal(launches["atomic_requests"], 0),
            named("transpose") & ~says_multiply,
            named("matrix_vector") | (says_multiply & thin),
            multiply & ~(named("reduction") & ~says_multiply),
            reduction,
            says_stencil | (self.rereads_data & regular),
            streams,
        )
        return np.select(cases, range(len(cases)), len(cases))

    @cached_property
    def threads(self) -> Numbers:
        return self.launches["blocks"] * self.launches["threads_per_block"]

    @cached_property
    def _sm_cycles(self) -> Numbers:
        """The cycles of all SMs together during the launch."""
        launches = self.launches
        usual_hz = launches.device.clock_hz or self.limit("typical_clock_hz")
        cycles = launches["time_ns"] / 1e9 * first_known(launches["clock_hz"], usual_hz)
        return cycles * first_known(launches["units"], self.limit("typical_units"))

    @cached_property
    def dram_bytes_per_thread(self) -> Numbers:
        launches = self.launches
        counted = first_known(
            launches["dram_bytes"],
            launches["dram_bytes_per_s"] * launches["time_ns"] / 1e9,
            launches["dram_pct"] / 100 * self._sm_cycles * self.limit("typical_dram_per_cycle"),
        )
        return ratio(counted, self.threads)

    @cached_property
    def results_per_thread(self) -> Numbers:
        """Global stores for each thread. A 16-byte store counts once."""
        stores = ratio(self.launches["store_requests"] * warp(self.launches), self.threads)
        return np.where(stores > 0, stores, np.nan)

    @cached_property
    def _work_per_result(self) -> Numbers:
        """1 or more where each result takes a long inner loop, as in a matrix multiply."""
        launches = self.launches
        results = known_max(
            self.threads * np.fmax(self.results_per_thread, 1),
            launches["dram_write_bytes"] / _VALUE_BYTES,
        )
        flops = np.where(launches["flops"] > 0, launches["flops"], np.nan)
        busy = first_known(launches["sm_pct"], launches["vector_pct"]) / 100 * self._sm_cycles
        return first_known(
            ratio(flops, results) / self.limit("multiply_flops_per_result"),
            ratio(busy * warp(launches), self.threads) / self.limit("multiply_cycles_per_warp"),
        )

    @cached_property
    def multiplies_matrices(self) -> Mask:
        """A multiply that matrix units could do. An n-body loop looks the same, but is none."""
        launches = self.launches
        says = self.named("multiply") | launches.in_family(MULTIPLYING_FAMILIES)
        return says & self.is_a("multiply")

    @cached_property
    def _loads_over_dram(self) -> Numbers:
        """How busy the SMs are with loads, against DRAM. A stream stays well under 1."""
        launches = self.launches
        in_use = first_known(self.sms_in_use, 1.0)
        loading = np.fmin(launches["issuing_pct"], launches["l1_pct"])
        # In a nearly idle GPU both are tiny, and their ratio means nothing.
        return ratio(loading, np.maximum(launches["dram_pct"], self.limit("idle_pct") * in_use))

    @cached_property
    def rereads_data(self) -> Mask:
        """Threads ask for much more data than DRAM moves, and not because sectors are wasted."""
        launches, cached = self.launches, self.limit("cached_hit_pct")
        # Caches count whole lines, so even a stream seems to pass more. Its hit rates tell.
        misses = (launches["l1_hit_pct"] < cached) & (launches["l2_hit_pct"] < cached)
        counted = launches["reuse_factor"] >= self.limit("reuse_factor")
        hits = known_max(launches["l1_hit_pct"], launches["l2_hit_pct"]) >= cached
        likely = np.where(
            np.isnan(self._loads_over_dram),
            hits,
            self._loads_over_dram >= self.limit("reuse_factor"),
        )
        # A thread that loads a value or two shares none with its neighbours.
        loads = ratio(launches["load_requests"] * warp(launches), self.threads)
        misses |= (loads <= 2) & self._writes_as_it_reads & ~self.stages_in_shared
        return np.where(launches.known("reuse_factor"), counted, likely) & ~misses

    @cached_property
    def stores_per_value(self) -> Numbers:
        """How often each result is stored, at least. DRAM or L2 must take every distinct one."""
        launches = self.launches
        lanes = warp(launches) * first_known(launches["active_lanes_pct"], 100.0) / 100
        written = first_known(
            launches["dram_write_bytes"], self.dram_bytes_per_thread * self.threads
        )
        distinct = written + self.limit("largest_l2_bytes")
        stored = ratio(launches["store_requests"] * lanes * _VALUE_BYTES, distinct)
        return np.minimum(stored, self.results_per_thread)

    @cached_property
    def _writes_as_it_reads(self) -> Mask:
        launches = self.launches
        return ratio(launches["store_requests"], launches["load_requests"]) >= 1 / 3

    @cached_property
    def _shrinks_data(self) -> Mask:
        launches = self.launches
        stored = ratio(launches["dram_write_bytes"], launches["dram_read_bytes"])
        return (stored < self.limit("reduced_output_share")) & (self.results_per_thread < 0.5)

    @cached_property
    def shared_per_thread_bytes(self) -> Numbers:
        return ratio(self.launches["shared_per_block_bytes"], self.launches["threads_per_block"])

    @cached_property
    def stages_in_shared(self) -> Mask:
        """Data passes through shared memory. One word for each warp does not count."""
        launches, allocated = self.launches, self.shared_per_thread_bytes
        shared_work = known_max(launches["shared_cycles"], launches["bank_conflicts"])
        signs: Signs = (
            (~np.isnan(allocated), allocated >= 1),
            (np.equal(launches["shared_requests"], 0), False),
            (launches.known("shared_requests", "bank_conflict_pct"), True),
            (shared_work > 2 * launches["load_requests"], True),
            (launches.known("shared_pct"), launches["shared_pct"] >= self.limit("idle_pct")),
        )
        return first_sign(signs, self.named("tiled") | self.named("blocked"))

    @cached_property
    def has_shared_tree(self) -> Mask:
        """One value of shared memory for each thread: a block adds them up in steps."""
        one_value = np.abs(self.shared_per_thread_bytes / _VALUE_BYTES - 1) <= _ROUNDING
        plausible = one_value & ~self._writes_as_it_reads & ~(self.launches["reuse_factor"] > 4)
        return self.stages_in_shared & (plausible | self.named("reduction"))

    @cached_property
    def on_matrix_units(self) -> Mask:
        launches, pipe = self.launches, self.launches["matrix_pct"]
        # Some GPUs also move registers through this pipe, so a few percent prove nothing alone.
        multiplies = self.named("multiply") | launches.in_family(MULTIPLYING_FAMILIES)
        signs: Signs = (
            (launches["matrix_instruction_pct"] > 0, True),
            (pipe >= self.limit("far_below_roofs_pct"), True),
            (multiplies & (pipe >= self.limit("matrix_in_use_pct")), True),
        )
        return first_sign(signs, self.named("matrix") & np.not_equal(pipe, 0))

    @cached_property
    def has_narrow_accesses(self) -> Mask:
        """The global accesses are not known to be 16 bytes wide."""
        launches, most = self.launches, self.limit("already_done_pct")
        wide = np.where(
            launches.known("access_bytes"),
            launches["access_bytes"] > WIDEST_ACCESS_BYTES / 2,
            self.named("vectorized"),
        )
        wide = np.where(launches.known("wide_load_pct"), launches["wide_load_pct"] >= most, wide)
        return ~wide & ~(launches["async_copy_pct"] >= most)

    @cached_property
    def loads_ahead(self) -> Mask:
        """The kernel already fetches its next tile asynchronously."""
        launches = self.launches
        copies = launches["async_copy_pct"] >= self.limit("already_done_pct")
        return copies | (launches["tma_pct"] > 0) | self.named("pipelined")

    @cached_property
    def sector_efficiency_pct(self) -> Numbers:
        """As measured, but without the few stores of a kernel that mostly loads."""
        launches = self.launches
        weighted = ~np.isnan(launches.measured("sector_efficiency_pct"))
        weighted |= launches.known("load_sectors") & launches.known("store_sectors")
        loads_dominate = self.is_a("reduction", "multiply", "matrix-vector") & ~weighted
        of_loads = launches["load_efficiency_pct"]
        return np.where(loads_dominate, of_loads, launches["sector_efficiency_pct"])

    @cached_property
    def sms_in_use(self) -> Numbers:
        """The share of the SMs that get a block. Their activity can stand in for their count."""
        launches = self.launches
        by_grid = np.minimum(ratio(launches["blocks"], launches["units"]), 1)
        # An SM count that was worked out from a rounded number of waves is itself rough.
        by_grid = np.where(np.isnan(or_nan(launches.device.units)), np.nan, by_grid)
        few = (launches["waves"] < 1) | (launches["blocks"] < self.limit("typical_units"))
        few |= ~launches.known("blocks")
        idle = launches["active_pct"] < self.limit("imbalance_pct")
        idle &= launches["time_ns"] >= self.limit("short_ns")
        # Old exports give the busiest SM's load/store pipe beside the average SM's headline.
        by_pipe = ratio(launches["sm_pct"], launches["load_store_pct"])
        return first_known(
            by_grid,
            np.where(by_pipe < self.limit("half_empty_share"), by_pipe, np.nan),
            np.where(few & idle, launches["active_pct"] / 100, np.nan),
            np.minimum(ratio(launches["blocks"], launches["units"]), 1),
            np.where(
                launches["blocks"] < self.limit("fewest_units"),
                launches["blocks"] / self.limit("typical_units"),
                np.nan,
            ),
        )
