"""Which metric a row or column holds, from its name or from its display label of any version."""

from __future__ import annotations

import re
from functools import lru_cache

from gpuanat.parsers.nvidia import metrics as m
from gpuanat.parsers.nvidia.spelling import ELAPSED, canonical

_LABELS_BY_NAME = {
    m.TIME[0]: ("duration",),
    m.CLOCK[1]: ("sm frequency",),
    m.GPC_CYCLES[0]: ("elapsed cycles", "cycles"),
    m.ACTIVE_CYCLES[0]: ("sm active cycles", "average sm active cycles"),
    m.SM_HEADLINE.elapsed[0]: (
        "compute (sm) throughput",
        "compute throughput",
        "compute (sm) [%]",
        "sm [%]",
        "sol sm",
    ),
    m.MEMORY_HEADLINE.elapsed[0]: ("memory throughput", "memory [%]", "sol memory"),
    m.MEMORY_HALVES.elapsed[0]: ("mem busy",),
    m.MEMORY_HALVES.elapsed[1]: ("max bandwidth",),
    m.LOAD_STORE.elapsed[0]: ("mem pipes busy",),
    m.DRAM.elapsed[0]: ("dram throughput", "sol dram", "sol fb"),
    m.L2.elapsed[0]: ("l2 cache throughput", "sol l2", "sol l2 cache", "l2 throughput"),
    m.L1.active[0]: ("l1/tex cache throughput", "sol tex", "sol l1/tex cache"),
    m.L1.elapsed[0]: ("l1tex throughput",),
    # Over elapsed cycles in recent versions. The translation corrects that with the elapsed IPC.
    m.ISSUE.active[1]: ("issue slots busy",),
    m.IPC[0]: ("executed ipc elapsed",),
    m.DRAM_BYTES.per_second[0]: ("dram bandwidth",),
    m.DRAM_CLOCK[0]: ("dram frequency", "memory frequency"),
    m.DRAM_PEAK_PER_CYCLE[0]: ("theoretical dram bytes accessible",),
    m.L2_SECTORS.sums[0]: ("l2 cache sectors",),
    "lts__t_sector_hit_rate.pct": ("l2 hit rate",),
    "l1tex__t_sector_hit_rate.pct": ("l1/tex hit rate", "l1 hit rate"),
    m.SM_COUNT[0]: ("# sms",),
    m.BLOCKS[0]: ("grid size",),
    m.THREADS[0]: ("block size",),
    m.REGISTERS[0]: ("registers per thread", "# registers"),
    m.WAVES[0]: ("waves per sm",),
    m.SHARED_PARTS[0][0]: ("static shared memory per block",),
    m.SHARED_PARTS[1][0]: ("dynamic shared memory per block",),
    m.OCCUPANCY[0]: ("achieved occupancy",),
    m.OCCUPANCY_LIMIT[0]: ("theoretical occupancy",),
    m.BLOCK_LIMITS["blocks_by_registers"][0]: ("block limit registers",),
    m.BLOCK_LIMITS["blocks_by_shared"][0]: ("block limit shared mem",),
    m.BLOCK_LIMITS["blocks_by_warps"][0]: ("block limit warps",),
    m.BLOCK_SLOTS[0]: ("block limit sm",),
    m.BARRIER_SLOTS[0]: ("block limit barriers",),
    m.INSTRUCTIONS.sums[0]: ("executed instructions",),
    m.WARP_LATENCY[0]: ("warp cycles per issued instruction",),
    m.WARP_LATENCY[1]: ("warp cycles per issue active",),
    m.SCHEDULER_WARPS[0]: ("active warps per scheduler",),
    m.SCHEDULER_ISSUE_RATE[0]: ("issued warp per scheduler",),
    m.STALL_PER_ISSUE["selected"][0]: ("selected",),
    m.SAMPLES[0]: ("# samples",),
    m.ACTIVE_LANES[0]: ("avg. active threads per warp",),
    m.BRANCHES.sums[0]: ("branch instructions",),
    m.BRANCH_SHARE[0]: ("branch instructions ratio",),
    "smsp__sass_average_branch_targets_threads_uniform.pct": ("branch efficiency",),
    m.BYTES_PER_SECTOR["load"][0]: ("average bytes per sector for global loads",),
    m.BYTES_PER_SECTOR["store"][0]: ("average bytes per sector for global stores",),
    m.TRACED_SECTORS[0]: ("l2 theoretical sectors global",),
    m.IDEAL_SECTORS[0]: ("l2 theoretical sectors global ideal",),
    m.TRACED_LOCAL_SECTORS[0]: ("l2 theoretical sectors local",),
    m.TRACED_WAVEFRONTS[0]: ("l1 wavefronts shared",),
    m.IDEAL_WAVEFRONTS[0]: ("l1 wavefronts shared ideal",),
    m.SPILLS[1]: ("local memory spilling requests",),
}
_LABELS = {label: name for name, labels in _LABELS_BY_NAME.items() for label in labels}

# The pipes as the utilization tables and the rules call them, by their first word.
_PIPES = {
    "alu": m.INTEGER,
    "fma": m.FP32,
    "fp16": m.FP16,
    "fp64": m.FP64,
    "tensor": m.MATRIX,
    "tc": m.MATRIX,
    "xu": m.SPECIAL,
    "lsu": m.LOAD_STORE,
    "tex": m.LOAD_STORE,
    "shared": m.SHARED_DATAPATH,
    "adu": m.OTHER_PIPES["adu_pct"],
    "cbu": m.OTHER_PIPES["branch_unit_pct"],
    "uniform": m.OTHER_PIPES["uniform_pct"],
    "tma": m.OTHER_PIPES["tma_pct"],
    "tmem": m.OTHER_PIPES["tensor_memory_pct"],
}
_BREAKDOWN_UNITS = {"sm": "sm", "idc": "idc", "l1": "l1tex", "l2": "lts", "dram": "dram"}
_LABEL_THEN_NAME = re.compile(r"\(([a-z0-9_.:]+)\)$")
_ROOFLINE = re.compile(
    r"(theoretical )?predicated-on ([fdh](?:add|mul|fma)2?) (operations|thread instructions)"
)


@lru_cache(maxsize=8192)
def metric_for(label: str, unit: str = "", table: str = "") -> tuple[str, float] | None:
    """The canonical name and its factor, or None for a metric that gpuanat does not use.

    `table` is the title of the table that holds the row, in `--print-details all` output.
    """
    label = " ".join(label.lower().split())
    if both := _LABEL_THEN_NAME.search(label):
        named = canonical(both[1])
        if m.is_known(named[0]):
            return named
    name, scale = canonical(_name_behind(label, unit.strip(), table.lower()))
    return (name, scale) if m.is_known(name) else None


def pipe_utilization(pipe: str) -> m.UtilizationCounters | None:
    """The counters for a pipe, from its name in lower case: `tensor (fp)` or `fma (fp16)`."""
    if pipe == "fp64 (dmma)":
        return m.MATRIX
    return m.FP16 if pipe == "fma (fp16)" else _PIPES.get(pipe.partition(" ")[0])


def _name_behind(label: str, unit: str, table: str) -> str:
    if "__" in label:
        return label
    if table.startswith("pipe utilization") and (counters := pipe_utilization(label)):
        return (counters.elapsed if "elapsed" in table else counters.active)[0]
    if label == "memory throughput" and "/" in unit:
        return m.DRAM_BYTES.per_second[0]
    if label == "sm frequency" and table:  # the clock of the passes that counted operations
        return m.CLOCK[0]
    if label.startswith("stall "):
        return m.STALL_PER_ISSUE_NAME.format(label.removeprefix("stall ").replace(" ", "_"))
    if roofline := _ROOFLINE.match(label):
        return _roofline_name(bool(roofline[1]), roofline[2], roofline[3] == "operations", table)
    prefix, colon, counter = label.removeprefix("sol ").partition(": ")
    if colon and prefix in _BREAKDOWN_UNITS:
        return f"{_BREAKDOWN_UNITS[prefix]}__{counter.replace(' ', '_')}{ELAPSED}"
    return _LABELS.get(label, label)


def _roofline_name(is_peak: bool, op: str, is_doubled: bool, table: str) -> str:
    counter = f"{'sm' if is_peak else 'smsp'}__sass_thread_inst_executed_op_{op}_pred_on"
    if op.startswith("h") and (is_doubled or table):
        # The charts weigh half-precision instructions by 1, 2 or 4 under the same labels.
        return ""
    if is_doubled:
        return f"derived__{counter}_x{4 if op == 'ffma2' else 2}"
    return f"{counter}.sum.{'peak_sustained' if is_peak else 'per_cycle_elapsed'}"
