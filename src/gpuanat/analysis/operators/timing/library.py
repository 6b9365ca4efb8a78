"""How long a tuned library takes for a shape, by the calibrated model."""

from __future__ import annotations

from math import isnan

import numpy as np
from numpy.typing import ArrayLike

from gpuanat.analysis.metrics.achievable import achievable_rate
from gpuanat.analysis.operators import costs
from gpuanat.analysis.operators.timing.rates import AchievableRates
from gpuanat.analysis.operators.timing.tiling import Multiplies, best_plans
from gpuanat.core.hardware import Device
from gpuanat.core.operators import ELEMENT_BYTES
from gpuanat.core.profile import Numbers
from gpuanat.core.taxonomy import Taxonomy

_SHAPES_AT_ONCE = 2048  # each is tried with some hundred tilings, so this bounds the memory


def library_gemm_ns(
    device: Device,
    taxonomy: Taxonomy,
    m: ArrayLike,
    n: ArrayLike,
    k: ArrayLike,
    dtype: str,
    batch: ArrayLike = 1,
    *,
    repeated: bool = False,
) -> Numbers:
    """The time of each [m, k] times [k, n], with its launch. NaN if the GPU's rates are unknown.

    The operands come from DRAM, as in a model. If it is `repeated`, small ones stay in L2.
    """
    m, n, k, batch = (
        v.astype(np.float64) for v in np.broadcast_arrays(*np.atleast_1d(m, n, k, batch))
    )
    pipe, element = costs.multiply_pipe(dtype, device), ELEMENT_BYTES[dtype]
    if not m.size or isnan(achievable_rate(device, pipe) * achievable_rate(device, "dram")):
        return np.full(m.size, np.nan)
    traffic = element * batch * (m * k + k * n + m * n)
    held = traffic if repeated else np.full(m.size, np.inf)
    table = np.array([m, n, k, batch, np.full(m.size, element), traffic, held])
    parts = np.array_split(table, m.size // _SHAPES_AT_ONCE + 1, axis=1)
    rates = AchievableRates(device, taxonomy)
    return np.concatenate([best_plans(Multiplies(*p), dtype, pipe, rates).time_ns for p in parts])
