"""The columns of a profile's frames.

A name ends in its unit. Values are for one launch: a row of a summary table holds the means of
its `count` launches. What was not measured is NaN or an absent column, never 0.
"""

from gpuanat.core.hardware import PIPES

OP_FAMILIES = (
    "gemm",
    "convolution",
    "attention",
    "norm",
    "softmax",
    "reduction",
    "elementwise",
    "copy",
    "embedding",
    "communication",
    "other",
)
# These do a few operations for each byte, whatever their size.
STREAMING_FAMILIES = ("elementwise", "copy", "norm", "softmax", "reduction", "embedding")
MULTIPLYING_FAMILIES = ("gemm", "convolution", "attention")

TEXT_COLUMNS = {
    "name": "The kernel's name as the file spells it, without suffixes such as `.kd`.",
    "phase": "The ranges (NVTX, annotations, steps) around the launch, outermost first, "
    "joined by `/`.",
    "nickname": "The name that a `--spec` file gives to the kernel.",
    "op": "The framework operator that launched it.",
    "op_family": f"The operator's family: {', '.join(OP_FAMILIES)}.",
    "op_shapes": "The shapes and type that its FLOPs and bytes were worked out from.",
    "op_dtype": "The type of the operator's operands, such as `bf16`.",
    "module": "The model's modules around the launch, outermost first, joined by `/`. "
    "It needs a trace with stacks.",
    "collective": "The kind of collective that the trace records for it, such as `all-reduce`.",
    "collective_group": "The ranks that take part in the collective, as the trace lists them.",
    "note": "What was assumed for this launch; shown with its evidence.",
    "failure": "Why the launch's values cannot be trusted; its verdict is then `unknown`.",
    "vendor_bound": "The vendor's stored verdict: `compute`, `memory`, `balanced`, `latency` "
    "or `small-grid`.",
}

IDENTITY = {
    "id": "The profiler's own launch id; not always unique.",
    "count": "How many launches the row stands for.",
    "time_ns": "Duration.",
    "min_time_ns": "The shortest launch of a summary row.",
    "max_time_ns": "The longest launch of a summary row.",
    "time_stddev_ns": "The standard deviation of a summary row's durations.",
    "start_ns": "Start on the profile's timeline.",
    "call_ns": "When the host's launch call began, on the same timeline.",
    "stream": "The stream or queue.",
    "in_graph": "1 for a launch that a graph replayed.",
    "collective_bytes": "The size of a collective's whole buffer.",
    "collective_ranks": "The number of ranks in the collective's group.",
    "op_id": "Shared by the launches of one call of an operator, or of one call from Python.",
    "tuned_time_ns": "How long a tuned library would take for the whole call of the operator.",
    "size_multiple": "The largest power of two, up to 256, that divides all the sizes of a matrix "
    "multiply, the channels of a convolution or the head size of attention.",
    "modelled": "1 where FLOPs and bytes come from shapes, not counters. The longest launch of "
    "an `op_id` carries them.",
}

LAUNCH_SHAPE = {
    "blocks": "Thread blocks (workgroups) in the grid.",
    "threads_per_block": "Threads (work-items) in a block.",
    "registers": "Registers for each thread.",
    "shared_per_block_bytes": "Shared memory (LDS) for each block.",
    "scratch_per_thread_bytes": "Private memory for each thread, where spills go.",
    "waves": "The grid's blocks, divided by the blocks that the GPU holds at once.",
    "clock_hz": "The SM or CU clock during the launch.",
}

UNIT_UTILIZATION = {
    "matrix_pct": "Tensor or matrix pipe busy. Like every utilization, it is of elapsed time.",
    "fp64_pct": "FP64 pipe busy.",
    "fp32_pct": "FP32 (FMA) pipe busy.",
    "fp16_pct": "FP16 pipe busy.",
    "integer_pct": "Integer and logic pipe busy.",
    "special_pct": "Special-function pipe busy.",
    "vector_pct": "Vector ALUs busy, of whatever type.",
    "issue_pct": "Issue slots used.",
    "adu_pct": "NVIDIA's address divergence unit busy. It serves indexed constant loads, indirect "
    "branches and barriers.",
    "branch_unit_pct": "NVIDIA's convergence barrier unit (CBU) busy. It serves branches.",
    "uniform_pct": "NVIDIA's uniform pipe busy. It computes values that a whole warp shares.",
    "tma_pct": "NVIDIA's tensor memory accelerator busy.",
    "tensor_memory_pct": "The pipe for Blackwell's tensor memory busy.",
    "async_matrix_pct": "The pipe that issues `wgmma` or `tcgen05` instructions busy. It is 0 in a "
    "kernel that uses only `mma.sync`.",
    "dram_pct": "DRAM traffic as a share of its peak.",
    "l2_pct": "L2 busy.",
    "l1_pct": "L1 busy. On NVIDIA this includes shared memory, which lies in the same unit.",
    "shared_pct": "Shared memory (LDS) busy, conflicts included.",
    "load_store_pct": "The load/store and texture instruction pipes busy.",
    "link_pct": "Traffic to the host or a peer as a share of the link's peak.",
    "address_pct": "AMD's vector-memory address unit busy, stalls included.",
    "atomic_pct": "L2's atomic unit busy.",
    "sm_pct": "NVIDIA's compute headline: the busiest part of the SM, load/store pipe included.",
    "memory_pct": "NVIDIA's memory headline: the busiest part of the memory system.",
    "active_pct": "The share of the time in which an SM or CU had a warp.",
}

TRAFFIC = {
    "dram_bytes": "Traffic between L2 and memory, read and written.",
    "dram_read_bytes": "The part of `dram_bytes` that was read.",
    "dram_write_bytes": "The part of `dram_bytes` that was written.",
    "l2_bytes": "Traffic through L2.",
    "l1_bytes": "Traffic through L1.",
    "shared_bytes": "Traffic through shared memory.",
    "l2_hit_pct": "L2 hit rate.",
    "l1_hit_pct": "L1 hit rate.",
    "peak_dram_bytes_per_s": "The DRAM roof that the export gives.",
}

WORK = {
    "flops": "Floating-point operations of all pipes; a multiply-add is two.",
    **{f"{pipe}_flops": f"Operations on the {pipe.replace('_', ' ')} pipe." for pipe in PIPES},
    **{
        f"peak_{pipe}_flops_per_s": f"The export's {pipe.replace('_', ' ')} roof, at its clock."
        for pipe in PIPES
    },
    "integer_ops": "Integer operations on the vector units.",
    "special_ops": "Special-function operations.",
    "instructions": "Warp-level instructions executed.",
    "vector_instructions": "Those of them that ran on the vector ALUs.",
}

OCCUPANCY = {
    "occupancy_pct": "Achieved occupancy: resident warps as a share of the most that fit.",
    "occupancy_limit_pct": "Theoretical occupancy.",
    "blocks_by_registers": "Blocks that an SM's registers can hold.",
    "blocks_by_shared": "Blocks that an SM's shared memory can hold.",
    "blocks_by_warps": "Blocks that an SM's warp slots can hold.",
    "blocks_by_slots": "Blocks that an SM's block slots or barriers can hold.",
}

STALLS = {
    "stall_memory_pct": "Waiting for global, local or texture data. Like every stall, a share of "
    "all warp cycles.",
    "stall_memory_queue_pct": "Waiting for room in a global-memory or texture queue, or for "
    "stores to drain.",
    "stall_shared_pct": "Waiting for shared memory or a special function.",
    "stall_shared_queue_pct": "Waiting for room in the shared-memory queue.",
    "stall_pipe_pct": "Waiting for a busy pipe.",
    "stall_barrier_pct": "Waiting at a barrier or fence.",
    "stall_dependency_pct": "Waiting for an earlier instruction's result.",
    "stall_fetch_pct": "Waiting for instructions, constants or a branch.",
    "stall_wait_pct": "Waiting for data or a barrier, where the counters cannot tell which.",
}

ACCESS = {
    "load_requests": "Warp-level global load instructions.",
    "store_requests": "Warp-level global store instructions.",
    "load_sectors": "32-byte sectors that those loads touched.",
    "store_sectors": "32-byte sectors that those stores touched.",
    "load_efficiency_pct": "The share of the bytes in loaded sectors or lines that threads used.",
    "store_efficiency_pct": "The same for stores.",
    "sector_efficiency_pct": "The same for loads and stores together.",
    "atomic_requests": "Warp-level global atomic and reduction instructions.",
    "shared_requests": "Warp-level shared-memory instructions.",
    "shared_cycles": "Cycles (wavefronts) that shared memory spent on them.",
    "bank_conflicts": "Those of the cycles that bank conflicts added.",
    "bank_conflict_pct": "The share of shared memory's cycles that bank conflicts added.",
    "bank_conflict_time_pct": "The share of the launch's time that bank conflicts took.",
    "local_sectors": "32-byte sectors of local memory (spills and stack) loaded and stored.",
    "spill_requests": "Warp-level instructions that spilled or refilled registers.",
    "active_lanes_pct": "The share of a warp's lanes that were active, on average.",
    "branch_pct": "The share of instructions that were branches.",
    "branch_efficiency_pct": "The share of branches that a whole warp took alike.",
    "memory_latency_cycles": "Mean latency of a read that leaves L2.",
}

INSTRUCTION_MIX = {
    "float_instruction_pct": "The share of the executed instructions that were floating-point "
    "arithmetic outside the matrix units.",
    "fp64_instruction_pct": "The share that were FP64 arithmetic or conversions.",
    "matrix_instruction_pct": "The share that ran on the tensor or matrix units.",
    "integer_instruction_pct": "The share that were integer or logic, which is mostly indexing.",
    "move_instruction_pct": "The share that only moved a value into a register.",
    "conversion_instruction_pct": "The share that converted between types other than FP64.",
    "division_instruction_pct": "Divisions and remainders for each 100 instructions.",
    "shuffle_instruction_pct": "The share that passed values between the threads of a warp.",
    "global_instruction_pct": "The share that accessed global memory.",
    "shared_instruction_pct": "The share that accessed shared memory.",
    "async_copy_pct": "The share of the global loads that were asynchronous copies.",
    "wide_load_pct": "The share of the global loads that moved 16 bytes or more for each thread.",
    "wide_shared_load_pct": "The same share of the loads from shared memory.",
    "generic_access_pct": "The share of the accesses for which the compiler did not know whether "
    "the memory is global or shared.",
    "fp64_sample_pct": "The share of the warps' time that FP64 instructions took, by sampling.",
    "reduction_sample_pct": "The same share for loops that reduce values in shared memory, with a "
    "barrier in each step.",
}

MACHINE_CODE = {
    "debug_build": "1 where the profiler shows that the kernel was compiled with `-G`.",
    "instruction_table": "Which of the profile's instruction tables is this launch's.",
}

# The counts that hold for the same launch in another run. Compute roofs hold only for their clock.
PORTABLE_COUNTS = [name for name in TRAFFIC | WORK if not name.endswith("flops_per_s")]
TIME_COLUMNS = ("time_ns", "min_time_ns", "max_time_ns", "time_stddev_ns")
NUMBER_COLUMNS = (
    (IDENTITY | LAUNCH_SHAPE | UNIT_UTILIZATION | TRAFFIC | WORK | OCCUPANCY | STALLS | ACCESS)
    | INSTRUCTION_MIX
    | MACHINE_CODE
)
LAUNCH_COLUMNS = TEXT_COLUMNS | NUMBER_COLUMNS

# Worked out by the analysis and reported as metrics, beside the launch columns.
DERIVED_METRICS = {
    "busiest_pct": "The utilization of the busiest unit, which is the column `of roof`.",
    "compute_side_pct": "The utilization of the busiest compute unit.",
    "memory_side_pct": "The utilization of the busiest memory unit.",
    "flops_per_s": "Achieved FLOP/s (integer matrix operations included).",
    "peak_flops_per_s": "The roof of the pipe that the work depends on most.",
    "flops_pct": "Achieved FLOP/s as a share of that roof.",
    "dram_bytes_per_s": "Achieved DRAM bandwidth.",
    "flops_per_byte": "Arithmetic intensity against DRAM.",
    "ridge_flops_per_byte": "The intensity at which the DRAM roof meets the compute roof.",
    "roof_pct": "The share of the classic roofline, which knows only FLOPs and DRAM.",
    "load_sectors_per_request": "Sectors for each global load: 4 to 16 when coalesced.",
    "store_sectors_per_request": "The same for stores.",
    "access_bytes": "Bytes that a thread moves with each global access, on average.",
    "spill_pct": "Local memory's share of the traffic through L1.",
    "atomic_request_pct": "The share of global requests that are atomics.",
}

METRICS = (
    {"time_ns": IDENTITY["time_ns"]}
    | (LAUNCH_SHAPE | UNIT_UTILIZATION | TRAFFIC | WORK | OCCUPANCY | STALLS | ACCESS)
    | INSTRUCTION_MIX
    | DERIVED_METRICS
)
# Every kernel's metrics have these, null if need be. The others are there when they are known.
CORE_METRICS = (
    "dram_bytes",
    "dram_pct",
    "l2_hit_pct",
    "occupancy_pct",
    "flops",
    "blocks",
    "threads_per_block",
    "registers",
    "flops_per_byte",
    "flops_per_s",
    "roof_pct",
    "busiest_pct",
)

# Steps on the way, which only the analysis and the taxonomy's wording read.
DERIVED_COLUMNS = DERIVED_METRICS | {
    "work_time_ns": "The time in which the FLOPs and bytes were done: the whole operator's.",
    "dram_floor_pct": "DRAM's utilization by the reads and writes that were counted.",
    "kernel_launches": "How many launches the kernel has.",
    "units": "SMs or CUs.",
    "resident_blocks": "Blocks that an SM holds at once.",
    "unnamed_compute_pct": "A compute headline that no measured pipe explains.",
    "unnamed_memory_pct": "A memory headline that no measured level explains.",
    "unsplit_sm_pct": "An SM headline that may be arithmetic or the load/store pipe.",
    "issuing_pct": "The load/store pipe, or the SM headline as its upper bound.",
    "on_chip_pct": "The busier of L1 and shared memory.",
    "cache_pct": "The busier of L1 and L2.",
    "arithmetic_pct": "The busiest floating-point pipe.",
    "achievable_pct": "The share of the nearest roof that the best kernels reach.",
    "useful_bytes": "Global bytes that threads asked for.",
    "reuse_factor": "Bytes asked of the caches, over the bytes that DRAM moved.",
    "memory_wait_pct": "All stalls on global memory.",
    "result_wait_pct": "All stalls on earlier results.",
    "fp32_over_fp64": "The FP32 peak over the FP64 peak.",
}

TRANSFER_COLUMNS = {
    "kind": "`to-device`, `to-host`, `on-device`, `peer` or `memset`.",
    "host_memory": "`pageable` or `pinned`, where the file tells.",
    "start_ns": "Start on the profile's timeline.",
    "time_ns": "Duration.",
    "bytes": "Size.",
    "stream": "The stream or queue.",
    "call_ns": "When the host's call began.",
}

RANGE_COLUMNS = {
    "kind": "`annotation` (NVTX or the user's), `step`, `host-wait` (the host blocked on the "
    "GPU), `graph` (a replay whose kernels are not listed), `overhead` (the profiler's own) or "
    "`excluded` (GPU work outside the chosen phase).",
    "name": "The range's or the call's name.",
    "start_ns": "Start on the profile's timeline.",
    "time_ns": "Duration.",
}

HOST_EVENT_COLUMNS = {
    "kind": "`call` (of the GPU's runtime), `wait` (a call that blocks until the GPU is done), "
    "`empty-graph` (a graph launch whose kernels are not in the trace), `operator`, "
    "`annotation`, `python` (a frame of the user's code) or `overhead` (the profiler's own).",
    "name": "The event's name. For a Python frame, it is the function's name.",
    "thread": "A number for the host thread, or -1 if the trace does not give the thread.",
    "start_ns": "Start on the profile's timeline. A launch's `call_ns` is its call's start.",
    "time_ns": "Duration.",
    "file": "The source file of a Python frame.",
    "line": "The line of a Python frame.",
}
