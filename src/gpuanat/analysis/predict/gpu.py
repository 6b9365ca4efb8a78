"""Each launch's time on another GPU.

A launch is a fixed cost, which stays, and a body. The body scales with the unit that limits it,
until another unit needs longer. Rates are compared at boost clocks, so a profile taken at a
lower clock is projected to the same share of the other GPU's boost.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np

from gpuanat.analysis.metrics.achievable import achievable_rate, derive_achievable, nominal_rate
from gpuanat.analysis.metrics.cpu_time import link_rate
from gpuanat.analysis.metrics.table import LaunchMetrics, or_nan
from gpuanat.analysis.metrics.utilization import COMPUTE_UNITS, MEMORY_UNITS, shared_part_of_l1
from gpuanat.analysis.predict import pipes
from gpuanat.analysis.predict.multiplies import multiply_factors, same_family
from gpuanat.analysis.predict.result import Projection, scaled_like_same_grid
from gpuanat.analysis.profile_analysis import ProfileAnalysis
from gpuanat.core.columns import MULTIPLYING_FAMILIES
from gpuanat.core.errors import Notice
from gpuanat.core.hardware import PIPES, Device
from gpuanat.core.profile import Mask, Numbers, first_known, known_max, known_sum, ratio

Factors = dict[str, Numbers]  # by unit: the time that its work takes there, over the time here

_UNITS = (*COMPUTE_UNITS, *MEMORY_UNITS, "load_store", "unnamed_compute", "unnamed_memory")
_CHIP_WIDE = ("dram", "l2", "link", "unnamed_memory")  # the others grow with the busy SMs


def project_to_gpu(analysis: ProfileAnalysis, target: Device) -> Projection:
    launches, verdicts = analysis.launches, analysis.verdicts
    source, time = launches.device, launches["time_ns"]
    derive_achievable(launches, *map(verdicts.is_limited_by, ("matrix", "dram")))
    nominal = _factors(analysis, target, nominal_rate)
    reachable = _factors(analysis, target, achievable_rate)
    crowding = _crowding(launches, target)
    clock = float(np.nan_to_num(or_nan(source.clock_hz) / or_nan(target.clock_hz), nan=1.0))
    fixed = np.minimum(time, launches.taxonomy.launch_overhead_ns(source))
    body = time - fixed
    waiting = np.select(
        [verdicts.is_limited_by("launch"), verdicts.is_limited_by("memory-latency")],
        [1.0, nominal["issue"] * crowding / clock],
        nominal["issue"] * crowding,
    )
    body_with = partial(_body_ns, analysis, body, waiting)
    factors = _with_grid(reachable, crowding, nominal["issue"], launches)
    likely = np.fmax(body_with(factors), _least_ns(launches, target, reachable) - fixed)
    # The range covers two other ways to scale: by datasheet peaks, or only the busy time.
    busy = np.clip(first_known(launches["busiest_pct"] / launches["achievable_pct"], 0.0), 0, 1)
    others = [
        likely,
        body_with(_with_grid(nominal, crowding, nominal["issue"], launches)),
        busy * likely + (1 - busy) * body * clock,
    ]
    # Where other kernels will run, they may reach the roof, or miss it by as much again.
    least, most = map(launches.threshold, ("least_tuned_efficiency", "same_kernel_efficiency"))
    slack = np.where(_rewritten(launches, target), np.clip(busy, least, most), most)
    others += [likely * slack, likely / slack]
    by_model = time * multiply_factors(launches, target)
    spread = launches.threshold("multiply_range_factor") ** (1 + (source.vendor != target.vendor))
    likely = first_known(by_model - fixed, likely)
    fastest = first_known(by_model / spread - fixed, np.min(others, axis=0))
    slowest = first_known(by_model * spread - fixed, np.max(others, axis=0))
    projected = ~verdicts.is_bound("unknown") & ~verdicts.is_decided_by("collective")
    projected &= launches.known("time_ns")
    # A launch with no verdict may be limited by anything; a collective, by nothing here.
    unknown = verdicts.is_bound("unknown")
    suspects = ["dram", "fp32", *["matrix"] * bool(source.peaks.get("matrix_fp16"))]
    guesses = [body, *(body * factors[unit] for unit in suspects)]

    def timed(bodies: Numbers, otherwise: Numbers) -> Numbers:
        found = np.where(projected, fixed + bodies, np.nan)
        found = first_known(
            found, np.where(unknown, scaled_like_same_grid(launches, found), np.nan)
        )
        return first_known(found, np.where(unknown, otherwise, time))

    known_time = timed(likely, launches.nothing)
    new_time = first_known(known_time, time)
    # Counters of the SMs' units go by the cycle, but DRAM's is a share of its nominal bandwidth.
    counted = reachable | {"dram": nominal["dram"]}
    link = float(np.nan_to_num(_link_factor(source, target), nan=1.0))
    memory = achievable_rate(source, "dram") / achievable_rate(target, "dram")
    return Projection(
        time_ns=new_time,
        fastest_ns=timed(fastest, fixed + np.min(guesses, axis=0)),
        slowest_ns=timed(slowest, fixed + np.max(guesses, axis=0)),
        projected=projected | (unknown & ~np.isnan(known_time)),
        columns=_columns(launches, target, counted, first_known(ratio(time, new_time), 1.0)),
        copy_factors={"to-device": link, "to-host": link, "on-device": memory, "memset": memory},
        unit_factors=reachable,
        warnings=tuple(_warnings(launches, target)),
    )


def _link_factor(source: Device, target: Device) -> float:
    """Where memory is shared with the host, a copy runs at DRAM's rate."""
    here, there = (min(link_rate(gpu), achievable_rate(gpu, "dram")) for gpu in (source, target))
    return here / there


def _factors(
    analysis: ProfileAnalysis, target: Device, rate: Callable[[Device, str], float]
) -> Factors:
    launches, source = analysis.launches, analysis.launches.device

    def of(roof: str, fallback: float) -> float:
        factor = rate(source, pipes.pipe_on(source, roof)) / rate(
            target, pipes.pipe_on(target, roof)
        )
        return fallback if np.isnan(factor) else factor

    def of_cache(level: str) -> float:
        factor = nominal_rate(source, level) / nominal_rate(target, level)
        return issue_factor if np.isnan(factor) else factor

    # A unit with no listed rate runs at one set by the SMs and their clock.
    issue_factor = _issue_rate(source) / _issue_rate(target)
    issue_factor = of("vector_fp32", 1.0) if np.isnan(issue_factor) else issue_factor
    found = dict.fromkeys(_UNITS, issue_factor)
    found |= {unit: of(pipe, issue_factor) for unit, pipe in pipes.PIPE_OF_UNIT.items()}
    found |= {level: of_cache(level) for level in ("l1", "shared", "l2")}
    found |= dict.fromkeys(("dram", "unnamed_memory"), of("dram", 1.0))
    found["link"] = _link_factor(source, target)
    factors: Factors = {unit: np.broadcast_to(f, launches.size) for unit, f in found.items()}
    factors["l1"] = factors["l1"] + _shared_part(analysis) * (found["shared"] - found["l1"])
    factors["load_store"] = factors["l1"]
    leaning = pipes.leading_matrix_pipe(launches)
    factors["matrix"] = np.select(
        list(leaning.values()), [of(pipe, issue_factor) for pipe in leaning]
    )
    # Attention gets a part of a multiply's rate that differs by architecture.
    attention = source.library.attention_share / target.library.attention_share
    factors["matrix"] = factors["matrix"] * np.where(
        launches.in_family(["attention"]), attention, 1
    )
    return factors


def _shared_part(analysis: ProfileAnalysis) -> Numbers:
    """Shared memory's part of L1's utilization. Where it was not measured, the limiter tells."""
    counted = shared_part_of_l1(analysis.launches)
    return first_known(counted, analysis.verdicts.is_limited_by("shared").astype(np.float64))


def _least_ns(launches: LaunchMetrics, target: Device, reachable: Factors) -> Numbers:
    """The time that the busiest unit's work needs there, at its achievable rate.

    A launch may beat the achievable share of the GPU that it ran on, which is no reason to expect
    that of another. But a unit that is no slower there never slows it.
    """
    source, least = launches.device, np.zeros(launches.size)
    cache_bytes = max(target.sizes.get(level, 0) for level in ("l2", "infinity_cache"))
    for unit in _UNITS:
        utilization = launches[f"{unit}_pct"] / 100
        if load_roof := {"dram": "dram", **pipes.PIPE_OF_UNIT}.get(unit):
            roof = pipes.pipe_on(source, load_roof)
            share = achievable_rate(source, roof) / nominal_rate(source, roof)
            if unit == "dram":
                # Bytes that were worked out from shapes may come from a cache.
                exempt = launches.flagged("modelled") & (launches["dram_bytes"] <= cache_bytes)
                utilization = np.where(exempt, 0.0, utilization / share)
            else:
                # A utilization by the cycle does not show the throttling that the share allows for.
                by_cycle = launches.known("clock_hz") | ~np.isnan(launches.measured(f"{unit}_pct"))
                utilization = np.where(by_cycle, utilization, utilization / share)
        needed = utilization * reachable[unit]
        least = np.fmax(least, np.where(reachable[unit] <= 1, np.minimum(needed, 1), needed))
    return least * launches["time_ns"]


def _issue_rate(device: Device) -> float:
    return or_nan(device.units) * or_nan(device.clock_hz)


def _is_library_multiply(launches: LaunchMetrics) -> Mask:
    library: Mask = launches.named("library") | (launches["modelled"] == 1)
    return library & launches.in_family(MULTIPLYING_FAMILIES)


def _rewritten(launches: LaunchMetrics, target: Device) -> Mask:
    """Each vendor has kernels of its own, and each architecture its own library multiplies."""
    other_family = not same_family(launches.device, target)
    other_vendor = launches.device.vendor != target.vendor
    return np.logical_or(_is_library_multiply(launches) & other_family, other_vendor)


def _retiled(launches: LaunchMetrics) -> Mask:
    """A library sizes the grid of a large multiply to whichever GPU it finds."""
    large: Mask = launches["blocks"] > launches["units"] * launches.threshold("half_empty_share")
    return large & _is_library_multiply(launches)


def _crowding(launches: LaunchMetrics, target: Device) -> Numbers:
    """The share of the SMs that a grid fills here, over the share that it would fill there."""
    blocks, here, there = launches["blocks"], launches["units"], or_nan(target.units)
    crowding = ratio(np.minimum(blocks / here, 1), np.minimum(blocks / there, 1))
    return np.where(_retiled(launches), 1.0, first_known(crowding, 1.0))


def _with_grid(
    factors: Factors, crowding: Numbers, issue_factor: Numbers, launches: LaunchMetrics
) -> Factors:
    """Scale by the SMs that get a block, which also limit a small grid's DRAM bandwidth."""
    small = launches["blocks"] <= launches["units"] * launches.threshold("half_empty_share")
    return {
        unit: np.where(
            small & (unit != "link"), np.maximum(factor, issue_factor * crowding), factor
        )
        if unit in _CHIP_WIDE
        else factor * crowding
        for unit, factor in factors.items()
    }


def _body_ns(
    analysis: ProfileAnalysis, body: Numbers, waiting: Numbers, factors: Factors
) -> Numbers:
    launches, verdicts = analysis.launches, analysis.verdicts
    limited = {unit: verdicts.is_limited_by(unit) for unit in (*COMPUTE_UNITS, *MEMORY_UNITS)}
    limited["unnamed_memory"] = verdicts.is_bound("memory")
    limited["unnamed_compute"] = verdicts.is_bound("compute", "mixed")
    if launches.device.vendor != "amd":  # shared memory is then the larger part of a full L1
        limited["l1"] = limited["l1"] | limited.pop("shared")
    factor = np.select(list(limited.values()), [factors[unit] for unit in limited], waiting)
    # A busy unit's utilization says how long its work takes when it is the limit.
    full = np.where(
        verdicts.is_bound("latency"),
        launches.threshold("achievable_pct"),
        np.fmax(launches["busiest_pct"], launches["achievable_pct"]),
    )
    for unit in _UNITS:
        factor = np.fmax(factor, np.minimum(launches[f"{unit}_pct"] / full, 1) * factors[unit])
    return body * factor


def _columns(
    launches: LaunchMetrics, target: Device, by_unit: Factors, speedups: Numbers
) -> dict[str, Numbers | None]:
    """The counters that the launches would show there, from which their new verdicts follow."""
    source, measured = launches.device, launches.measured

    def leading(units: tuple[str, ...]) -> Numbers:
        utilizations = [launches[f"{unit}_pct"] for unit in units]
        scaled = (
            utilization * by_unit[unit]
            for utilization, unit in zip(utilizations, units, strict=True)
        )
        return first_known(ratio(known_max(*scaled), known_max(*utilizations)), by_unit[units[-1]])

    memory = leading(("dram", "l2", "shared", "l1", "unnamed_memory"))
    factors = by_unit | {
        "sm": leading((*COMPUTE_UNITS, "load_store", "unnamed_compute")),
        "vector": leading(("fp64", "fp32", "fp16", "vector")),
        "memory": memory,
        "address": memory,
        "atomic": by_unit["l2"],
    }
    columns: dict[str, Numbers | None] = {
        f"{unit}_pct": np.minimum(utilization * factor * speedups, np.maximum(utilization, 100))
        for unit, factor in factors.items()
        if (utilization := measured(f"{unit}_pct")) is not launches.nothing
    }
    columns["clock_hz"] = measured("clock_hz") * or_nan(target.clock_hz) / or_nan(source.clock_hz)
    growth = or_nan(target.units) / launches["units"]
    regridded = np.where(_retiled(launches) & (growth > 1), growth, 1.0)
    columns["blocks"] = np.ceil(measured("blocks") * regridded)
    columns["waves"] = measured("waves") * regridded / growth
    columns["peak_dram_bytes_per_s"] = None
    return columns | moved_flops(launches, target)


def moved_flops(launches: LaunchMetrics, target: Device) -> dict[str, Numbers | None]:
    """The counted operations on the target's pipes, without the export's own roofs."""
    moved: dict[str, Numbers] = {}
    for pipe in PIPES:
        if (flops := launches.measured(f"{pipe}_flops")) is not launches.nothing:
            name = f"{pipes.pipe_on(target, pipe)}_flops"
            moved[name] = known_sum(moved.get(name, launches.nothing), flops)
    names = (name for pipe in PIPES for name in (f"{pipe}_flops", f"peak_{pipe}_flops_per_s"))
    return dict.fromkeys(names) | moved


def _warnings(launches: LaunchMetrics, target: Device) -> Iterator[Notice]:
    source = launches.device
    if source.vendor and target.vendor and source.vendor != target.vendor:
        yield Notice(
            "other-vendor",
            "The GPUs are from different vendors, so other kernels will run there. The projection "
            "takes them to be as well tuned as these.",
        )
    loaded = launches["matrix_pct"] >= launches.threshold("idle_pct")
    counted = launches.known(*(f"{pipe}_flops" for pipe in PIPES if pipe.startswith("matrix")))
    if (loaded & ~counted).any():
        yield Notice(
            "precision-assumed",
            "The file does not say in what precision the matrix units work, so fp16 is assumed.",
        )
