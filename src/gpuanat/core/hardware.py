"""Hardware values in base units. Rates are dense, and count a multiply-add as two."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field

from gpuanat.core.errors import Notice

VECTOR_PIPES = ("vector_fp64", "vector_fp32", "vector_fp16")
MATRIX_PIPES = (
    "matrix_fp64",
    "matrix_fp32",
    "matrix_tf32",
    "matrix_fp16",
    "matrix_bf16",
    "matrix_fp8",
    "matrix_fp4",
    "matrix_int8",
)
PIPES = VECTOR_PIPES + MATRIX_PIPES
# "infinity_cache" lies between L2 and DRAM on AMD; "l3" is a CPU's.
MEMORY_LEVELS = ("shared", "l1", "l2", "l3", "infinity_cache", "dram")


@dataclass(frozen=True)
class DeviceHint:
    """What an export says about the GPU that it ran on. None where it says nothing."""

    index: int | None = None
    vendor: str | None = None  # "nvidia" or "amd"
    name: str | None = None
    target: str | None = None  # "8.6" or "gfx942"
    units: int | None = None  # SMs or CUs of the part that ran the kernels
    pci_id: int | None = None
    clock_hz: float | None = None  # the top clock, not the clock of the measurement
    memory_bytes: float | None = None
    dram_bytes_per_s: float | None = None
    l2_bytes: float | None = None
    compute_partition: str | None = None  # SPX, DPX, TPX, QPX, CPX
    memory_partition: str | None = None  # NPS1, NPS2, NPS4
    measured: Mapping[str, float] = field(default_factory=dict)  # as Device.measured


@dataclass(frozen=True)
class Architecture:
    """One compute target. Values are for one SM or CU; None or a missing key is unknown."""

    family: str  # "ampere", "cdna3"
    target: str
    vendor: str
    warp_size: int
    max_warps: int | None = None
    max_blocks: int | None = None
    registers: int | None = None
    shared_bytes: int | None = None
    l1_line_bytes: int | None = None
    l2_line_bytes: int | None = None
    shared_banks: int | None = None
    flops_per_clock: Mapping[str, float] = field(default_factory=dict)  # by pipe; 0 is no such unit
    bytes_per_clock: Mapping[str, float] = field(default_factory=dict)  # by memory level
    latency_cycles: Mapping[str, float] = field(default_factory=dict)  # by memory level
    features: frozenset[str] = frozenset()


@dataclass(frozen=True)
class LibraryCosts:
    """What tuned multiply and attention kernels cost, beyond their arithmetic and their traffic.

    The defaults are where the fit starts. taxonomy/calibration.yaml has the fitted values.
    """

    # Matrix multiplies
    start_ns: float = 1000.0  # after the launch, until the first tile arrives
    block_cycles: float = 300.0  # a block's fixed cost
    step_cycles: float = 170.0  # the least that a step of the main loop takes
    load_bytes_per_clock: float = 30.0  # from L2 into one SM
    store_bytes_per_clock: float = 25.0  # of one SM's results
    split_ns: float = 2400.0  # adding up the parts of a sum that was split along k
    dram_share: float = 0.92  # of the achievable DRAM bandwidth
    l2_share: float = 0.2  # of L2, the part that keeps operands from one launch to the next
    overlap: float = 3.0  # of DRAM's time and the SMs': 1 adds them, a large value takes the longer
    unpack_cycles: float = 0.04  # of one SM, to widen one quantized weight
    # Of the achievable rate, in a kernel that widens its weights. It is not fitted: it makes a
    # prefill with 4-bit weights about 1.25 times as long as with 16, as llama.cpp's are.
    unpacking_share: float = 0.85
    # Fused attention
    attention_share: float = 0.9  # of the achievable rate of multiplies
    attention_dram_share: float = 1.0
    attention_block_cycles: float = 5000.0  # the fixed cost of a block with 128 queries
    softmax_cycles: float = 0.04  # of one SM, for each score
    attention_overlap: float = 2.0
    # What a kernel costs in a model, beyond its time in a benchmark's loop: cold caches, the wait
    # for the kernel before it, and its part of the serving engine's own time.
    cold_start_ns: float = 2000.0


@dataclass(frozen=True)
class Device:
    """The part that ran a profile: a whole GPU, a die, a partition, a MIG slice, or a CPU.

    An unknown GPU is a Device too, with whatever its export told.
    """

    id: str | None = None
    name: str | None = None
    index: int | None = None
    kind: str = "gpu"  # or "cpu"
    vendor: str | None = None
    architecture: Architecture | None = None
    units: int | None = None
    clock_hz: float | None = None  # boost
    base_clock_hz: float | None = None
    matrix_clock_hz: float | None = None  # the clock that the matrix peaks assume
    peaks: Mapping[str, float] = field(default_factory=dict)  # nominal FLOP/s, by pipe
    bandwidths: Mapping[str, float] = field(default_factory=dict)  # nominal bytes/s, by level
    sizes: Mapping[str, float] = field(default_factory=dict)  # bytes in all, by memory level
    measured: Mapping[str, float] = field(default_factory=dict)  # measured roofs, by pipe or level
    # The share of nominal (0-1) that the best code reaches, for "dram", "matrix" and "vector".
    achievable: Mapping[str, float] = field(default_factory=dict)
    library: LibraryCosts = field(default_factory=LibraryCosts)
    dies: int | None = None  # AMD's XCDs, over which some counters are summed
    l2_channels: int | None = None
    launch_ns: float | None = None  # the cost of a tiny kernel queued back to back
    graph_launch_ns: float | None = None  # the same inside a graph
    link_bytes_per_s: float | None = None  # the host link, one way; None with shared memory
    peer_bytes_per_s: float | None = None  # NVLink or xGMI, one way, all links; None without them
    warnings: tuple[Notice, ...] = ()  # what was assumed in finding it
    spec_file: str | None = None  # the user's file that describes it
