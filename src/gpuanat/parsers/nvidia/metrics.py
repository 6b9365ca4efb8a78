"""The Nsight Compute metrics that gpuanat reads, and those of them that its recipe collects.

A quantity lists its metrics best first. Ratios are held as fractions: `spelling.canonical` turns
a `.pct` into its `.ratio`.
"""

from __future__ import annotations

import re
from collections.abc import Callable

import msgspec

from gpuanat.parsers.nvidia.spelling import ACTIVE, ELAPSED, SAMPLED, canonical

Names = tuple[str, ...]
# Whether to collect a metric on a compute capability. None stands for any GPU from Turing on.
Chips = Callable[[str | None], bool]

# The Jetson and Spark chips, whose memory is the host's.
INTEGRATED = ("5.3", "6.2", "7.2", "8.7", "10.1", "11.0", "12.1")

_BLACKWELL = ("10.0", "10.1", "10.3", "11.0", "12.0", "12.1")

KNOWN: set[str] = set()
COLLECTED: dict[str, Chips] = {}


def _everywhere(target: str | None) -> bool:
    return True


def _with_dram_counters(target: str | None) -> bool:
    return target not in INTEGRATED


def _on(*targets: str) -> Chips:
    return targets.__contains__


def _read(*names: str) -> Names:
    spellings = tuple(canonical(name)[0] for name in names)
    KNOWN.update(spellings)
    return spellings


def _collect(name: str, *others: str, on: Chips = _everywhere) -> Names:
    COLLECTED[name] = on
    return _read(name, *others)


class UtilizationCounters(msgspec.Struct, frozen=True):
    """Parts of one unit, of which the busiest counts; as shares of elapsed and active cycles."""

    elapsed: Names
    active: Names


def _utilization(*counters: str, collect: int = 0, on: Chips = _everywhere) -> UtilizationCounters:
    """The recipe takes the first `collect` counters."""
    COLLECTED.update((counter + ELAPSED, on) for counter in counters[:collect])
    elapsed = _read(*(counter + ELAPSED for counter in counters))
    KNOWN.update(SAMPLED + name for name in elapsed)
    return UtilizationCounters(elapsed, _read(*(counter + ACTIVE for counter in counters)))


class Count(msgspec.Struct, frozen=True):
    """An event count, which a file may hold as a total or as a rate."""

    sums: Names
    per_second: Names
    per_cycle: Names


def _count(*counters: str, on: Chips | None = None) -> Count:
    """The recipe takes the first counter on the chips given."""
    if on:
        COLLECTED[f"{counters[0]}.sum"] = on
    on_the_sm_clock = [counter for counter in counters if counter.startswith(("sm", "l1tex"))]
    return Count(
        _read(*(f"{counter}.sum" for counter in counters)),
        _read(*(f"{counter}.sum.per_second" for counter in counters)),
        _read(*(f"{counter}.sum.per_cycle_elapsed" for counter in on_the_sm_clock)),
    )


# The device
DEVICE_NAME = "device__attribute_display_name"
COLLECTED[DEVICE_NAME] = _everywhere
SM_COUNT = _collect("launch__sm_count", "device__attribute_multiprocessor_count")
TOP_CLOCK_KHZ = _read("device__attribute_clock_rate")
MEMORY_BYTES = _read("device__attribute_total_memory")
MEMORY_CLOCK_KHZ = _read("device__attribute_memory_clock_rate")
MEMORY_BUS_BITS = _read("device__attribute_global_memory_bus_width")
L2_SIZE_BYTES = _read("device__attribute_l2_cache_size")
PCI_ID = _read("device__attribute_gpu_pci_device_id")
MAX_WARPS = _read("device__attribute_max_warps_per_multiprocessor")
CC_MAJOR = _read("device__attribute_compute_capability_major")
CC_MINOR = _read("device__attribute_compute_capability_minor")
DEVICE_INDEX = _read("launch__device_id", "device__attribute_device_index")

# Time and launch shape
TIME = _collect("gpu__time_duration.sum", "gpu__time_duration.avg", "gpu__time_duration.max")
CLOCK = _collect("sm__cycles_elapsed.avg.per_second", "gpc__cycles_elapsed.avg.per_second")
SM_CYCLES = _read("sm__cycles_elapsed.avg", "sm__cycles_elapsed.max")
GPC_CYCLES = _read("gpc__cycles_elapsed.max", "gpc__cycles_elapsed.avg")
ACTIVE_CYCLES = _read("sm__cycles_active.avg", "l1tex__cycles_active.avg")
ACTIVE_PCT = _collect("sm__cycles_active" + ELAPSED)
STREAM = _read("launch__stream_id")
BLOCKS = _read("launch__grid_size")
THREADS = _read("launch__block_size")
REGISTERS = _collect("launch__registers_per_thread")
WAVES = _collect("launch__waves_per_multiprocessor")
SHARED_PARTS = tuple(
    _collect(f"launch__shared_mem_per_block_{part}") for part in ("static", "dynamic")
)
SHARED_PER_BLOCK = _read("launch__shared_mem_per_block")

# Occupancy
OCCUPANCY = _collect("sm__warps_active" + ACTIVE)
OCCUPANCY_LIMIT = _collect("sm__maximum_warps_per_active_cycle_pct")
BLOCK_LIMITS = {
    "blocks_by_registers": _collect("launch__occupancy_limit_registers"),
    "blocks_by_shared": _collect("launch__occupancy_limit_shared_mem"),
    "blocks_by_warps": _collect("launch__occupancy_limit_warps"),
}
BLOCK_SLOTS = _collect("launch__occupancy_limit_blocks")
BARRIER_SLOTS = _read("launch__occupancy_limit_barriers")

# Unit utilization
SM_HEADLINE = _utilization("sm__throughput", collect=1)
MEMORY_HEADLINE = _utilization("gpu__compute_memory_throughput", collect=1)
MEMORY_HALVES = _utilization(
    *(f"gpu__compute_memory_{x}_throughput" for x in ("access", "request"))
)
_TENSOR_KINDS = [f"{part}_{kind}mma" for part in ("op", "subpipe") for kind in "hidg"]
MATRIX = _utilization(
    "sm__pipe_tensor_cycles_active",
    "sm__pipe_tc_cycles_active",
    *(f"sm__pipe_tensor_{kind}_cycles_active" for kind in _TENSOR_KINDS),
    *(f"sm__inst_executed_pipe_tensor_{kind}" for kind in _TENSOR_KINDS),
    "sm__inst_executed_pipe_tensor",
    # On Ada the plain counter stops at half where FP32 sums run at half rate; `_v2` does not.
    "sm__pipe_tensor_cycles_active_v2",
    *(f"sm__pipe_tensor_op_{kind}mma_cycles_active_v2" for kind in "hi"),
    collect=1,
)
COLLECTED["sm__pipe_tensor_cycles_active_v2" + ELAPSED] = _on("8.9")
COLLECTED["sm__pipe_tc_cycles_active" + ELAPSED] = _on("10.0", "10.1", "10.3", "11.0")
FP64 = _utilization("sm__pipe_fp64_cycles_active", "sm__inst_executed_pipe_fp64", collect=1)
FP32 = _utilization(
    "sm__pipe_fma_cycles_active",
    "sm__pipe_fmaheavy_cycles_active",
    "sm__inst_executed_pipe_fma",
    collect=1,
)
COLLECTED["sm__pipe_fmaheavy_cycles_active" + ELAPSED] = _on("8.6", "8.9", "9.0", *_BLACKWELL)
FP16 = _utilization(
    "sm__inst_executed_pipe_fp16",
    "sm__pipe_fp16_cycles_active",
    "sm__inst_executed_pipe_fma_type_fp16",
    collect=1,
    on=_on("7.0", "7.5", "8.0"),
)
COLLECTED["sm__inst_executed_pipe_fma_type_fp16" + ELAPSED] = _on("8.6", "8.9", "9.0", *_BLACKWELL)
INTEGER = _utilization(
    "sm__pipe_alu_cycles_active",
    "sm__pipe_aluheavy_cycles_active",
    "sm__inst_executed_pipe_alu",
    collect=1,
)
SPECIAL = _utilization("sm__inst_executed_pipe_xu", collect=1)
OTHER_PIPES = {
    "adu_pct": _utilization("sm__inst_executed_pipe_adu", collect=1),
    "branch_unit_pct": _utilization(
        *(f"sm__inst_executed_pipe_cbu{x}" for x in ("", "_pred_on_any"))
    ),
    "uniform_pct": _utilization("sm__inst_executed_pipe_uniform"),
    "tma_pct": _utilization("sm__pipe_tma_cycles_active", "sm__inst_executed_pipe_tma"),
    "tensor_memory_pct": _utilization(
        "sm__mem_tensor_cycles_active", "sm__inst_executed_pipe_tmem"
    ),
}
ASYNC_MATRIX = _utilization(
    "sm__inst_executed_pipe_tensor_op_gmma", "sm__pipe_tc_cycles_active", collect=1, on=_on("9.0")
)
# The datapath that tensor work shares with FP64 (FP16 on Turing). It is not shared memory.
SHARED_DATAPATH = _utilization("sm__pipe_shared_cycles_active")
ISSUE = _utilization("sm__issue_active", "sm__inst_issued", "sm__inst_executed", collect=1)
IPC = _read("sm__inst_executed.avg.per_cycle_elapsed")
LOAD_STORE = _utilization(
    "sm__memory_throughput",
    "sm__inst_executed_pipe_lsu",
    "sm__inst_executed_pipe_tex",
    "sm__mio_inst_issued",
    "sm__mio_pq_read_cycles_active",
    "sm__mio_pq_write_cycles_active",
    "sm__mio2rf_writeback_active",
    "idc__request_cycles_active",
    "l1tex__lsuin_requests",
    collect=2,
)
DRAM = _utilization("gpu__dram_throughput", "dram__throughput", collect=1, on=_with_dram_counters)
DRAM_PARTS = _utilization(
    "dram__cycles_active", "fbpa__dram_sectors", "dram__bytes", "dramc__throughput"
)
DRAM_DIRECTIONS = (_utilization("dram__bytes_read"), _utilization("dram__bytes_write"))
L2 = _utilization("lts__throughput", collect=1)
L2_PARTS = _utilization(
    "lts__t_sectors",
    "lts__t_tag_requests",
    "lts__d_sectors",
    "lts__d_sectors_fill_device",
    "lts__lts2xbar_cycles_active",
    "lts__xbar2lts_cycles_active",
)
L1 = _utilization("l1tex__throughput", collect=1)
L1_DATA_PIPE = _utilization("l1tex__data_pipe_lsu_wavefronts")
L1_PARTS = _utilization(
    "l1tex__data_pipe_lsu_wavefronts",
    "l1tex__data_pipe_tex_wavefronts",
    "l1tex__lsuin_requests",
    "l1tex__lsu_writeback_active",
    "l1tex__data_bank_reads",
    "l1tex__data_bank_writes",
    "l1tex__m_l1tex2xbar_req_cycles_active",
    "l1tex__m_xbar2l1tex_read_sectors",
)
SHARED = _utilization("l1tex__data_pipe_lsu_wavefronts_mem_shared", collect=1)
ATOMIC = _utilization("lts__d_atomic_input_cycles_active", collect=1)
LINK = _utilization(
    "pcie__throughput",
    "pcie__read_bytes",
    "pcie__write_bytes",
    "nvlrx__bytes",
    "nvltx__bytes",
    "lts__d_sectors_fill_sysmem",
)

# Traffic
DRAM_BYTES = _count("dram__bytes", on=_with_dram_counters)
_PLAIN_DRAM_NAMES = _on("7.0", "7.5", "8.0", "8.6", "8.9", "9.0", "10.0", "10.3")
DRAM_BYTES_BY_WAY = {
    way: _count(f"dram__bytes_{way}", f"dram__bytes_op_{way}", on=_PLAIN_DRAM_NAMES)
    for way in ("read", "write")
}
COLLECTED.update((f"dram__bytes_op_{way}.sum", _on("12.0")) for way in DRAM_BYTES_BY_WAY)
DRAM_SECTORS_BY_WAY = {
    way: _count(f"dram__sectors_{way}", f"dram__sectors_op_{way}") for way in DRAM_BYTES_BY_WAY
}
DRAM_SECTORS = _count("dram__sectors")
DRAM_PEAK_PER_CYCLE = _collect("dram__bytes.sum.peak_sustained", on=_with_dram_counters)
DRAM_CLOCK = _collect("dram__cycles_elapsed.avg.per_second", on=_with_dram_counters)
L2_BYTES = _count("lts__t_bytes", on=_everywhere)
L2_SECTORS = _count("lts__t_sectors")
L2_SECTORS_BY_WAY = (_count("lts__t_sectors_op_read"), _count("lts__t_sectors_op_write"))
L1_BYTES = _count("l1tex__t_bytes", on=_everywhere)
L1_SECTORS = _count("l1tex__t_sectors")
SHARED_BYTES = _count("sm__sass_data_bytes_mem_shared")
L2_HIT_RATE = _collect("lts__t_sector_hit_rate.pct", "lts__t_sector_op_read_hit_rate.pct")
L1_HIT_RATE = _collect(
    "l1tex__t_sector_hit_rate.pct", "l1tex__t_sector_pipe_lsu_mem_global_op_ld_hit_rate.pct"
)

# Work. Each instruction has its operations: a half-precision one works on a pair.
_OPERATIONS = {
    "vector_fp64": {"dadd": 1, "dmul": 1, "dfma": 2},
    "vector_fp32": {"fadd": 1, "fmul": 1, "ffma": 2, "fadd2": 2, "fmul2": 2, "ffma2": 4},
    "vector_fp16": {"hadd": 2, "hmul": 2, "hfma": 4},
}
_THREAD_OP = "smsp__sass_thread_inst_executed_op_{}_pred_on"
_PAIRED = _on("10.0", "10.3")
VECTOR_WORK = {
    pipe: [
        (_count(_THREAD_OP.format(op), on=_PAIRED if op.endswith("2") else _everywhere), weight)
        for op, weight in weights.items()
    ]
    for pipe, weights in _OPERATIONS.items()
}
VECTOR_PEAKS = {
    pipe: (_read(_THREAD_OP.format(op) + ".sum.peak_sustained"), weight)
    for pipe, weights in _OPERATIONS.items()
    for op, weight in weights.items()
    if op.endswith("fma")
}
NVPROF_FLOPS = {
    "vector_fp64": _read("flop_count_dp"),
    "vector_fp32": _read("flop_count_sp"),
    "vector_fp16": _read("flop_count_hp"),
}
INTEGER_OPS = _count(_THREAD_OP.format("integer"))
SPECIAL_OPS = _read("flop_count_sp_special")
SPECIAL_INSTRUCTIONS = _count("sm__inst_executed_pipe_xu")
INSTRUCTIONS = _count("smsp__inst_executed", on=_everywhere)
TRACED_INSTRUCTIONS = _read("inst_executed")

TENSOR_OPS = re.compile(
    r"sm__ops_path_tensor(?:_op_(?P<op>[a-z]+))?_src_(?P<source>\w+?)(?:_dst_(?P<result>[a-z0-9]+))?"
    r"(?:_sparsity_(?P<sparsity>on|off))?\.sum(?:\.(?:per_second|per_cycle_elapsed|peak_sustained))?"
)
_HALVES = ("fp16_dst_fp16", "fp16_dst_fp32")
_SINCE_AMPERE = ("bf16_dst_fp32", "tf32_dst_fp32", "fp64", "int8")
_JOINT_FP8 = ("fp4_dst_fp32", "fp4_fp6_fp8_dst_fp16", "fp4_fp6_fp8_dst_fp32")
_SEPARATE_FP8 = (
    "fp4_dst_fp32",
    *(f"{source}_dst_{result}" for source in ("fp4_fp6", "fp8") for result in ("fp16", "fp32")),
)
_NARROW = {
    **dict.fromkeys(("10.0", "10.1", "11.0"), _JOINT_FP8),
    **dict.fromkeys(("10.3", "12.0", "12.1"), _SEPARATE_FP8),
}
TENSOR_SOURCES = {
    "7.5": ("fp16_dst_fp16", "fp16_bf16_tf32_dst_fp32", "int8"),
    **dict.fromkeys(("8.0", "8.6", "8.7"), _HALVES + _SINCE_AMPERE),
    "8.9": (*_HALVES, *_SINCE_AMPERE, "fp8"),
    "9.0": ("fp16", *_SINCE_AMPERE, "fp8"),
    **{target: _HALVES + _SINCE_AMPERE + narrow for target, narrow in _NARROW.items()},
}

# Stalls
STALL_COLUMNS = {
    "stall_memory_pct": ("long_scoreboard",),
    "stall_memory_queue_pct": ("lg_throttle", "tex_throttle", "drain"),
    "stall_shared_pct": ("short_scoreboard",),
    "stall_shared_queue_pct": ("mio_throttle",),
    "stall_pipe_pct": ("math_pipe_throttle", "dispatch_stall", "gmma"),
    "stall_barrier_pct": ("barrier", "membar"),
    "stall_dependency_pct": ("wait",),
    "stall_fetch_pct": ("no_instruction", "imc_miss", "branch_resolving"),
}
_STALL_CHIPS = {"gmma": _on("9.0"), "imc_miss": _on("7.0", "7.5", "8.0", "8.6", "8.9", "9.0")}
_STALLS = [reason for reasons in STALL_COLUMNS.values() for reason in reasons]
_OTHER_STATES = ["selected", "not_selected", "sleeping", "misc"]
_SAMPLER_NAMES = {"no_instruction": "no_instructions", "gmma": "warpgroup_arrive"}
STALL_PER_ISSUE_NAME = "smsp__average_warps_issue_stalled_{}_per_issue_active.ratio"
STALL_SHARE_NAME = "smsp__warp_issue_stalled_{}_per_warp_active.pct"
COLLECTED.update(
    (STALL_PER_ISSUE_NAME.format(reason), _STALL_CHIPS.get(reason, _everywhere))
    for reason in _STALLS
)
STALL_PER_ISSUE = {x: _read(STALL_PER_ISSUE_NAME.format(x)) for x in _STALLS + _OTHER_STATES}
STALL_SHARE = {x: _read(STALL_SHARE_NAME.format(x)) for x in _STALLS}
STALL_CYCLES = {x: _read(f"smsp__warps_issue_stalled_{x}.sum") for x in _STALLS}
STALL_SAMPLES = {
    x: _read(f"smsp__pcsamp_warps_issue_stalled_{_SAMPLER_NAMES.get(x, x)}")
    for x in _STALLS + _OTHER_STATES
}
STATES_ON_EVERY_CHIP = [x for x in _STALLS + _OTHER_STATES if x not in _STALL_CHIPS]
SAMPLES = _read("smsp__pcsamp_sample_count")
WARP_CYCLES = _read("smsp__warps_active.sum")
WARP_LATENCY = _collect(
    "smsp__average_warp_latency_per_inst_issued.ratio",
    "smsp__average_warps_active_per_issue_active.ratio",
    "smsp__average_warps_active_per_inst_executed.ratio",
)
SCHEDULER_WARPS = _read("smsp__warps_active.avg.per_cycle_active")
SCHEDULER_ISSUE_RATE = _read("smsp__issue_active.avg.per_cycle_active")

# Access patterns
_GLOBAL = "l1tex__t_{}_pipe_lsu_mem_global_op_{}"
_WAYS = {"load": "ld", "store": "st"}
REQUESTS = {
    way: _count(_GLOBAL.format("requests", op), on=_everywhere) for way, op in _WAYS.items()
}
TRACED_REQUESTS = {way: _read(f"sass__inst_executed_global_{way}s") for way in _WAYS}
SECTORS = {way: _count(_GLOBAL.format("sectors", op), on=_everywhere) for way, op in _WAYS.items()}
BYTES_PER_SECTOR = {
    way: _collect(f"smsp__sass_average_data_bytes_per_sector_mem_global_op_{op}.pct")
    for way, op in _WAYS.items()
}
SECTORS_PER_REQUEST = {
    way: _read(f"l1tex__average_t_sectors_per_request_pipe_lsu_mem_global_op_{op}.ratio")
    for way, op in _WAYS.items()
}
TRACED_SECTORS = _read("memory_l2_theoretical_sectors_global")
IDEAL_SECTORS = _read("memory_l2_theoretical_sectors_global_ideal")
ATOMICS = [_count(_GLOBAL.format("requests", op), on=_everywhere) for op in ("atom", "red")]
LOCAL_SECTORS = [
    _count(f"l1tex__t_sectors_pipe_lsu_mem_local_op_{op}", on=_everywhere) for op in _WAYS.values()
]
TRACED_LOCAL_SECTORS = _read("memory_l2_theoretical_sectors_local")
SPILLS = _read(
    "sass__inst_executed_register_spilling",
    "sass__inst_executed_register_spilling_mem_local",
    "derived__local_spilling_requests",
)
SHARED_REQUESTS = [
    _count(f"smsp__inst_executed_op_shared_{op}", f"smsp__sass_inst_executed_op_shared_{op}", on=on)
    for op, on in (("ld", _everywhere), ("st", _everywhere), ("atom", None))
] + [_count("smsp__inst_executed_op_ldsm", on=lambda target: target not in ("7.0", "7.2"))]
WAVEFRONTS = _count("l1tex__data_pipe_lsu_wavefronts")
_SHARED_WAVEFRONTS = "l1tex__data_pipe_lsu_wavefronts_mem_shared"
_CONFLICTS = "l1tex__data_bank_conflicts_pipe_lsu_mem_shared"
SHARED_WAVEFRONTS = _count(_SHARED_WAVEFRONTS, on=_everywhere)
SHARED_WAVEFRONTS_BY_OP = [_count(f"{_SHARED_WAVEFRONTS}_op_{op}") for op in ("ld", "st", "atom")]
CONFLICTS = _count(_CONFLICTS, on=_everywhere)
CONFLICTS_BY_OP = [_count(f"{_CONFLICTS}_op_{op}") for op in ("ld", "st", "atom")]
TRACED_WAVEFRONTS = _read("memory_l1_wavefronts_shared")
IDEAL_WAVEFRONTS = _read("memory_l1_wavefronts_shared_ideal")
ACTIVE_LANES = _collect("smsp__thread_inst_executed_per_inst_executed.ratio")
BRANCHES = _count("smsp__inst_executed_op_branch")
BRANCH_SHARE = _read("derived__smsp__inst_executed_op_branch_pct")
UNIFORM_BRANCHES = _collect("smsp__sass_average_branch_targets_threads_uniform.pct")

# Not a metric: the verdict of the rule of this name, as an index into VENDOR_BOUNDS.
VENDOR_BOUND = _read("solbottleneck")
VENDOR_BOUNDS = ("compute", "memory", "balanced", "latency", "small-grid")


def is_known(name: str) -> bool:
    """Whether a canonical name is one that some launch column uses."""
    return name in KNOWN or TENSOR_OPS.fullmatch(name) is not None
