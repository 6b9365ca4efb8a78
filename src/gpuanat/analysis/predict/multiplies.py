"""Projects a library's matrix multiplies with the calibrated model of both GPUs.

A ratio of peaks misses what the model knows: each GPU's floor, its tiles, and where its ridge is.
"""

from __future__ import annotations

import numpy as np

from gpuanat.analysis.metrics.table import LaunchMetrics
from gpuanat.analysis.operators.timing.library import library_gemm_ns
from gpuanat.core.hardware import PIPES, Device
from gpuanat.core.operators import ELEMENT_BYTES
from gpuanat.core.profile import Numbers

# FLOPs and bytes leave one of a multiply's three sizes open, so we average over these ratios k / n.
_ASPECTS = (0.25, 1.0, 4.0)
_NEWTON_STEPS = 12
_ALIGNMENT = 32  # elements; a guessed size must not look unaligned


def same_family(source: Device, target: Device) -> bool:
    """Whether the libraries run the same kernels on both."""
    here, there = (gpu.architecture and gpu.architecture.family for gpu in (source, target))
    return here == there and source.vendor == target.vendor


def multiply_factors(launches: LaunchMetrics, target: Device) -> Numbers:
    """Each multiply's time there over its time here. NaN for the other launches."""
    source, threshold = launches.device, launches.threshold
    from_shapes = launches.flagged("modelled")
    # Counters show what really limits a launch, and its true bytes do not give its shape.
    counted = ~np.isnan(launches.measured("sm_pct")) | ~np.isnan(launches.measured("dram_pct"))
    candidates = launches.in_family(["gemm"]) & (launches["dram_bytes"] > 0) & ~counted
    candidates &= launches["work_time_ns"] > 0
    here, there = np.full((2, launches.size), np.nan)
    for pipe in PIPES:
        dtype, flops = pipe.partition("_")[2], launches[f"{pipe}_flops"]
        chosen = candidates & (flops > 0) & ~(flops < launches["flops"])
        has_type = target.peaks.get(f"matrix_{dtype}") or target.peaks.get(f"vector_{dtype}")
        if not (chosen.any() and has_type):
            continue
        # As one complex number, a pair sorts far faster than as a row.
        work = flops[chosen] + 1j * launches["dram_bytes"][chosen] / ELEMENT_BYTES[dtype]
        distinct, place = np.unique(work, return_inverse=True)
        m, n, k = _likely_shapes(distinct.real, distinct.imag)
        # A table of times comes from a benchmark's loop, and a trace from a model.
        repeated = launches.profile.timing == "summary"
        for times, gpu in ((here, source), (there, target)):
            each = library_gemm_ns(gpu, launches.taxonomy, m, n, k, dtype, repeated=repeated)
            times[chosen] = np.exp(np.log(each).reshape(len(_ASPECTS), -1).mean(axis=0))[place]
    slowness, most = launches["work_time_ns"] / here, threshold("library_time_factor")
    is_library = from_shapes | launches.named("library") | (slowness <= most)
    # Where other kernels will run, a part of this kernel's good or bad luck stays behind.
    left_behind = 0 if same_family(source, target) else threshold("luck_left_behind")
    return np.where(
        is_library, there / here / np.clip(slowness, 1 / most, most) ** left_behind, np.nan
    )


def _likely_shapes(flops: Numbers, elements: Numbers) -> tuple[Numbers, Numbers, Numbers]:
    """m, n and k with these FLOPs and this many elements, and m the smallest; for each aspect."""
    aspect = np.array(_ASPECTS)[:, None]
    # With k = aspect * n and m = flops / (2 * n * k), elements = aspect * n ** 2 + edge / n.
    edge = flops / 2 * (1 + aspect) / aspect
    squarest = np.cbrt(edge / (2 * aspect))
    n = np.maximum(np.sqrt(elements / aspect), squarest)
    for _ in range(_NEWTON_STEPS):
        slope = np.maximum(2 * aspect * n - edge / n**2, 1e-9)
        n = np.maximum(n - np.maximum(aspect * n**2 + edge / n - elements, 0) / slope, squarest)
    n, k = (np.maximum(np.round(side / _ALIGNMENT), 1) * _ALIGNMENT for side in (n, aspect * n))
    return np.maximum(np.round(flops / (2 * n * k)), 1).ravel(), n.ravel(), k.ravel()
