"""The time of matrix multiplies, under the tiling that a good library would pick."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cache
from itertools import product
from typing import Generic, NamedTuple, TypeVar

import numpy as np

from gpuanat.analysis.operators.timing.rates import AchievableRates, overlapped_ns
from gpuanat.core.hardware import MATRIX_PIPES
from gpuanat.core.operators import ELEMENT_BYTES
from gpuanat.core.profile import Numbers

T = TypeVar("T", float, Numbers)

_SIDES = (256, 128, 64, 32, 16)
_THIN_SIDES = (8, 4, 2, 1)  # matrix instructions have 16 rows or more; FMA pipes need none
_SPLITS = (1, 2, 4, 8, 16, 32)
_LEAST_DEPTH = 256  # of one part of a split sum
_STEP_BYTES = 128  # what one step of the main loop takes from each row
_WIDEST_LOAD_BYTES = 16
_UNALIGNED_SHARE = 0.5  # our judgement: rows off a 16-byte boundary need narrower loads


class Multiplies(NamedTuple):
    """[m, k] times [k, n], `batch` times in a launch. Each field has a value for each multiply."""

    m: Numbers
    n: Numbers
    k: Numbers
    batch: Numbers
    weight_bytes: Numbers  # of one element of the [k, n] operand
    traffic_bytes: Numbers
    held_bytes: Numbers  # all that the program touches before it launches this multiply again


@dataclass(frozen=True)
class Plans(Generic[T]):
    """The quickest tiling of each multiply. Times are summed over its waves of blocks."""

    rows: T
    cols: T
    split: T
    blocks: T
    math_ns: T
    load_ns: T  # tiles of the operands from L2, or one block's chain of steps
    epilogue_ns: T  # the blocks' fixed costs, and storing the result
    dram_ns: T
    cached_share: T  # of its traffic, the part that L2 still holds from the launch before
    time_ns: T  # with the launch

    def at(self: Plans[Numbers], place: int) -> Plans[float]:
        return Plans(*(float(values[place]) for values in vars(self).values()))


@cache
def _tilings(thin: bool, most_sums: float) -> Numbers:
    """Rows, columns and splits. Among equals the first wins: the least split, the smallest tile."""
    sides = sorted(_SIDES + _THIN_SIDES * thin)
    tiles = [tile for tile in product(sides, sides) if tile[0] * tile[1] <= most_sums]
    return np.array([(*tile, split) for split in _SPLITS for tile in tiles], dtype=np.float64).T


def best_plans(shapes: Multiplies, dtype: str, pipe: str, rates: AchievableRates) -> Plans[Numbers]:
    library, clock, rate = rates.library, rates.clock, rates.flops(pipe)
    element, sum_bytes = ELEMENT_BYTES[dtype], max(ELEMENT_BYTES[dtype], 4)
    # A tile's running sums may fill half of an SM's registers.
    most_sums = max(rates.register_bytes / 2 / sum_bytes, _SIDES[-1] ** 2)
    rows, cols, split = _tilings(pipe not in MATRIX_PIPES, most_sums)
    # From here on there is a row for each multiply, and a column for each tiling.
    m, n, k, batch, weight = (values[:, None] for values in shapes[:5])
    blocks = np.ceil(m / rows) * np.ceil(n / cols) * batch * split
    waves, depth = np.ceil(blocks / rates.units), k / split
    used_rows, used_cols = np.minimum(rows, m), np.minimum(cols, n)

    unpacks = weight < element
    math_ns = 2 * rows * cols / np.where(unpacks, rates.flops(pipe, library.unpacking_share), rate)
    math_ns = waves * depth * (math_ns + unpacks * used_cols * library.unpack_cycles / clock)
    # The achievable rate is that of large multiplies, so the largest tile gets its operands.
    enough = np.min(rate * element * (rows + cols) / (2 * rows * cols))
    load_rate = max(library.load_bytes_per_clock * clock, enough, rates.dram / rates.units)
    share = np.where(_unaligned(n, element) | _unaligned(k, element), _UNALIGNED_SHARE, 1)
    load_ns = np.maximum(
        waves * depth * (used_rows * element + used_cols * weight) / (load_rate * share),
        depth * element / _STEP_BYTES * library.step_cycles / clock,
    )
    # The parts of a split sum are written wide, and read again.
    stored = used_rows * used_cols * np.where(split == 1, element, 2 * sum_bytes)
    epilogue_ns = waves * (library.block_cycles + stored / library.store_bytes_per_clock) / clock
    epilogue_ns += (split > 1) * library.split_ns
    # Loads overlap the arithmetic, but a block's start and end do not.
    sm_ns = np.maximum(math_ns, load_ns) + epilogue_ns
    sm_ns[(split > 1) & (depth < _LEAST_DEPTH)] = np.inf

    best = np.argmin(sm_ns, axis=1)
    chosen = np.arange(len(best)), best
    kept_bytes = library.l2_share * rates.device.sizes.get("l2", 0)
    cached = np.clip(2 - shapes.held_bytes / max(kept_bytes, 1), 0, 1)
    dram_ns = (1 - cached) * shapes.traffic_bytes / rates.dram_at(library.dram_share)
    body_ns = overlapped_ns(sm_ns[chosen], dram_ns, library.overlap)
    return Plans(
        rows=rows[best],
        cols=cols[best],
        split=split[best],
        blocks=blocks[chosen],
        math_ns=math_ns[chosen],
        load_ns=load_ns[chosen],
        epilogue_ns=epilogue_ns[chosen],
        dram_ns=dram_ns,
        cached_share=cached,
        time_ns=rates.launch_ns + library.start_ns + body_ns,
    )


def _unaligned(side: Numbers, element_bytes: float) -> np.ndarray:
    return (side > 1) & (side * element_bytes % _WIDEST_LOAD_BYTES > 0)
