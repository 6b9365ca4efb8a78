"""The tiling of one matrix multiply, and the time of each of its eight stages."""

from __future__ import annotations

from math import ceil, prod

from gpuanat.analysis.metrics.cpu_time import link_time_ns
from gpuanat.analysis.model.timing import multiplies_of, pipe_of
from gpuanat.analysis.model.work import Multiply, Work
from gpuanat.analysis.operators.timing.rates import AchievableRates
from gpuanat.analysis.operators.timing.tiling import Plans, best_plans
from gpuanat.core import units
from gpuanat.core.hardware import MATRIX_PIPES, Device
from gpuanat.core.operators import ELEMENT_BYTES
from gpuanat.core.results.model import GemmAnatomy, StageTime, Tiling
from gpuanat.core.taxonomy import Taxonomy

_BLOCK_THREADS = 256
_LEAST_WARP_SUMS = 16 * 16
_WARP_GROUP_ROWS = 64
_COPIES = ("copy-in", "copy-out")


def anatomy(work: Work, shape: Multiply, device: Device, taxonomy: Taxonomy) -> GemmAnatomy:
    rates, pipe = AchievableRates(device, taxonomy), pipe_of(work, device)
    plan = best_plans(multiplies_of([work]), work.dtype, pipe, rates).at(0)
    tile, blocks = (int(plan.rows), int(plan.cols)), int(plan.blocks)
    grid = ceil(shape.m / tile[0]), ceil(shape.n / tile[1])
    tiling = Tiling(
        grid=grid,
        block=tile,
        warp=_warp_tile(tile, pipe, rates),
        split_k=int(plan.split),
        blocks=blocks,
        waves=blocks / rates.units,
        tile_share=shape.m * shape.n / (prod(grid) * prod(tile)),
        wave_share=blocks / (ceil(blocks / rates.units) * rates.units),
    )
    stages = _stages(work, shape, plan, tiling, rates)
    longest = max((name for name in stages if name not in _COPIES), key=lambda n: stages[n][0])
    return GemmAnatomy(
        tiling=tiling,
        stages=[
            StageTime(
                id=name,
                title=stage.title,
                time_ns=stages[name][0],
                detail=stages[name][1],
                limiting=name == longest,
            )
            for name, stage in taxonomy.stages.items()
        ],
        with_copies_ns=plan.time_ns + sum(stages[name][0] for name in _COPIES),
    )


def _warp_tile(tile: tuple[int, int], pipe: str, rates: AchievableRates) -> tuple[int, int]:
    """A warp's part of the tile; a warp group's, where four warps issue one instruction."""
    rows, cols = tile
    if pipe in MATRIX_PIPES and pipe != "matrix_fp64":
        if "tensor_memory" in rates.features:
            return tile
        if "wgmma" in rates.features:
            return min(rows, _WARP_GROUP_ROWS), cols
    warps = 1
    while warps * rates.warp_size < _BLOCK_THREADS and rows * cols > _LEAST_WARP_SUMS:
        rows, cols = (rows // 2, cols) if rows > cols else (rows, cols // 2)
        warps *= 2
    return rows, cols


def _stages(
    work: Work, shape: Multiply, plan: Plans[float], tiling: Tiling, rates: AchievableRates
) -> dict[str, tuple[float, str]]:
    """Each stage's time and what it does, by the taxonomy's ids."""
    cost, device = work.cost, rates.device
    pipe = pipe_of(work, device)
    depth_bytes = ELEMENT_BYTES[work.dtype] * shape.k / plan.split
    staged = (min(tiling.block[0], shape.m) + min(tiling.block[1], shape.n)) * depth_bytes
    warps = tiling.block[0] * tiling.block[1] // (tiling.warp[0] * tiling.warp[1])
    read_back = warps * (min(tiling.warp[0], shape.m) + min(tiling.warp[1], shape.n)) * depth_bytes
    rate = units.flop_rate(1e9 * rates.flops(pipe) * rates.units)
    sm = "CU" if device.vendor == "amd" else "SM"

    def copy(size_bytes: float) -> tuple[float, str]:
        time_ns = float(link_time_ns(size_bytes, device))
        return time_ns, f"{units.size(size_bytes)}, pinned" if time_ns else "memory is shared"

    return {
        "copy-in": copy(cost.read_bytes),
        "launch": (
            rates.launch_ns + device.library.start_ns,
            f"{units.counted(tiling.blocks, 'block')} on {units.counted(rates.units, sm)}",
        ),
        "loads": (
            max(plan.dram_ns * cost.read_bytes / cost.bytes, plan.load_ns),
            f"{units.size(cost.read_bytes)} from DRAM, {units.size(plan.blocks * staged)} from L2",
        ),
        "staging": (
            ceil(tiling.waves) * staged / rates.shared,
            f"{units.size(plan.blocks * staged)} written",
        ),
        "fragments": (
            ceil(tiling.waves) * read_back / rates.shared,
            f"{units.size(plan.blocks * read_back)} read back",
        ),
        "math": (plan.math_ns, f"{pipe.replace('_', ' ')} at {rate}"),
        "epilogue": (
            max(plan.epilogue_ns, plan.dram_ns * cost.written_bytes / cost.bytes),
            f"{units.size(cost.written_bytes)} stored",
        ),
        "copy-out": copy(cost.written_bytes),
    }
