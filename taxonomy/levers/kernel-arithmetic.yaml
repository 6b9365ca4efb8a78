# What to change in a kernel's arithmetic and instructions.
# `rules` holds the wording of each rule that offers the lever, under the name of the rule's function.
# `{column}` stands for that value of the launch. A clause whose value was not measured is left out.
schema: 1

levers:
  use-matrix-units:
    title: Move the multiply onto the matrix units
    needs: [tensor_cores, mfma, wmma]
    rules:
      multiply_on_vector_pipes:
        seen:
          - it multiplies matrices, and shows no sign of using the matrix units
          - the matrix pipe is at {matrix_pct}
          - the vector side is at {compute_side_pct}
      possible_matrix_multiply:
        seen:
          - it works through shared tiles as a matrix multiply does, and if it is one, the matrix units are much faster
          - the matrix pipe is at {matrix_pct}
          - the SM is at {sm_pct}
      library_on_vector_pipes:
        seen:
          - its name or operator says that it multiplies matrices, yet it runs on the vector pipes
          - the matrix pipe is at {matrix_pct}
          - the vector side is at {compute_side_pct}
        change:
          - feature: async_copy
            text: Allow TF32, or use BF16 or FP16 inputs (in PyTorch, autocast or torch.set_float32_matmul_precision). The library then uses the tensor cores.
          - text: Use FP16 inputs, or BF16 where the GPU has it (in PyTorch, autocast). The library then uses the matrix units.
      legacy_matrix_instructions:
        seen:
          - it uses mma.sync, the matrix instruction of earlier GPUs, which cannot reach this GPU's peak
          - the tensor pipe is at {matrix_pct}
          - the pipe for the newer instructions is at {async_matrix_pct}
        title: Use this GPU's own matrix instructions
        change:
          - feature: tcgen05
            text: "Use a kernel that is written for tcgen05: a current cuBLAS, CUTLASS or Triton, or for attention the cuDNN backend or FlashAttention-4."
          - text: "Use a kernel that is written for wgmma: a current cuBLAS, CUTLASS 3 or Triton, or for attention the cuDNN backend or FlashAttention-3."
        watch: async_matrix_pct should rise from 0
    change:
      - feature: tcgen05
        text: Allow TF32, or use BF16 or FP8 inputs (in PyTorch, autocast). cuBLAS and cuDNN then use the tensor cores, and your own kernel can through CUTLASS or tcgen05.
      - feature: wgmma
        text: Allow TF32, or use BF16 or FP8 inputs (in PyTorch, autocast). cuBLAS and cuDNN then use the tensor cores, and your own kernel can through CUTLASS or wgmma.
      - feature: async_copy
        text: Allow TF32, or use BF16 or FP16 inputs (in PyTorch, autocast). cuBLAS and cuDNN then use the tensor cores, and your own kernel can through CUTLASS or mma.sync.
      - feature: tensor_cores
        text: Use FP16 inputs and sizes that are multiples of 8 (in PyTorch, autocast). cuBLAS and cuDNN then use the tensor cores, and your own kernel can through WMMA.
      - feature: mfma
        text: Use FP16 or BF16 inputs (in PyTorch, autocast). hipBLASLt and MIOpen then use MFMA, and your own kernel can through rocWMMA or Composable Kernel.
      - text: Call hipBLASLt, or write WMMA through rocWMMA, with FP16 or BF16 inputs.
    watch: matrix_pct should rise from 0
    estimate: The speed-up that such a rewrite usually gives, never more than the ratio of the two peaks. L2 and DRAM traffic stays, and caps it.
    also_called: [tensor cores]

  lower-precision:
    title: Use a narrower type
    rules:
      double_precision:
        seen:
          - the FP64 pipe is at {fp64_pct}
          - FP64 instructions take {fp64_sample_pct} of the samples
          - this GPU's FP32 rate is {fp32_over_fp64} times its FP64 rate
        change:
          - text: Where accuracy allows, compute in FP32. Look for literals without an f, and for calls such as sqrt in place of sqrtf.
      unnamed_slow_pipe:
        seen:
          - the SM is at {sm_pct} on a pipe that the file does not name
          - issue slots are at only {issue_pct}
          - that points to FP64
        change:
          - text: Where accuracy allows, compute in FP32. Look for literals without an f, and for calls such as sqrt in place of sqrtf.
      wide_data:
        seen:
          - DRAM is at {dram_pct}, so only fewer bytes make it faster
      wide_arithmetic:
        seen:
          - arithmetic is at {compute_side_pct} of a peak that a narrower type would raise
    change:
      - feature: fp8
        text: "Where accuracy allows, use the next narrower type: FP64 to FP32 (look for literals without an f), FP32 to BF16, BF16 to FP8."
      - feature: fp8_fnuz
        text: "Where accuracy allows, use the next narrower type: FP64 to FP32 (look for literals without an f), FP32 to BF16, BF16 to FP8 (the FNUZ forms)."
      - text: "Where accuracy allows, use the next narrower type: FP64 to FP32 (look for literals without an f), or FP32 to a 16-bit type."
    watch: dram_bytes should fall, or flops_per_s rise; in FP64 code, fp64_pct should fall
    estimate: FP64 work, measured by its samples where the file has them, shrinks by the ratio of the two peaks. Otherwise the bytes, or the arithmetic, nearly halve.

  reduce-divergence:
    title: Keep a warp's threads on one path
    rules:
      idle_lanes:
        seen:
          - "{active_lanes_pct} of a warp's lanes are active on average"
          - "{branch_efficiency_pct} of branches go the same way for a whole warp"
      interleaved_tree:
        seen:
          - this reduction issues more instructions than a plain tree needs
          - the compute side is at {compute_side_pct} with L1 at {l1_pct}
        change:
          - text: If a test such as tid % (2 * s) == 0 picks the threads of each step, use tid < s with a stride that halves. Whole warps can then skip the step.
        watch: instructions should fall
      unchecked_branches:
        seen:
          - the SM is busier than the memory system, at {sm_pct}
          - active lanes were not counted
    change:
      - text: Replace data-dependent branches with selects or table look-ups, or sort the work so that the threads of a warp take the same path.
    watch: active_lanes_pct should rise, and instructions fall
    estimate: A part of the issue slots that idle lanes waste is won back. Where lanes were not counted, the speed-up that such a change usually gives.

  reduce-instructions:
    title: Execute fewer instructions
    rules:
      many_divisions:
        seen:
          - "{division_instruction_pct} of the instructions start a division or a remainder, and each takes about eight instructions"
        change:
          - text: Divide once, outside the loop, and multiply by the reciprocal. For integers, use a divisor that is a power of two or known when compiling, or count the indices up.
        watch: division_instruction_pct and instructions should fall
      many_conversions:
        seen:
          - "{conversion_instruction_pct} of the instructions convert between types"
          - the special-function pipe, which does most conversions, is at {special_pct}
        change:
          - text: Keep values in one type. Look for an integer that meets a float in an inner loop, such as an accumulator or an array of the wrong type, and convert once when loading.
        watch: conversion_instruction_pct and instructions should fall
      index_arithmetic:
        seen:
          - "{integer_instruction_pct} of the instructions are integer and index arithmetic"
          - "{move_instruction_pct} are register moves"
          - only {float_instruction_pct} are floating-point arithmetic
        watch: integer_instruction_pct and instructions should fall
      overhead_instructions:
        seen:
          - the busiest arithmetic or issue unit is at {compute_side_pct}
          - the SM is at {unsplit_sm_pct}
          - issue slots are at {issue_pct}
          - the integer pipe is at {integer_pct}
          - branches are {branch_pct} of the instructions
          - the branch unit is at {branch_unit_pct}
      special_functions:
        seen:
          - the special-function pipe is at {special_pct}
        change:
          - text: Replace integer division and remainders with shifts, masks or indices that are counted up. Avoid type conversions, and compute each exponential or reciprocal once.
      looped_tree:
        seen:
          - each thread does little but the steps of a shared-memory tree
          - the SM is at {sm_pct} with DRAM at {dram_pct}
        change:
          - text: If the tree is a loop over blockDim.x, make the block size a template parameter, so that the compiler unrolls every step.
      indexed_constants:
        seen:
          - the ADU pipe is at {adu_pct}, which usually means that constant memory is read at a computed index
        change:
          - text: Unroll the loop over the constants, so that each index is known when compiling and the value becomes an operand. Or load them into registers once.
        watch: adu_pct and instructions should fall
      long_instruction_path:
        seen:
          - no measured unit is above {busiest_pct}, so the length of each thread's own path may set the pace
      costly_double_operations:
        seen:
          - the FP64 pipe is at {fp64_pct}, and each division, root or power takes ten or more of its instructions
        title: Do fewer FP64 operations
        change:
          - text: Look for FP64 divisions, roots and calls of pow. Multiply by a reciprocal, write small powers as products, and compute repeated terms once.
        watch: fp64_pct or instructions should fall
      likely_overhead:
        seen:
          - the SMs are at {issuing_pct}, and loops and index arithmetic usually take a part of that
    change:
      - vendor: amd
        text: Unroll short loops, hoist index arithmetic out of loops, use 32-bit indices, avoid division, and use packed or fast-math instructions.
      - text: Unroll short loops, hoist index arithmetic out of loops, use 32-bit indices, avoid division, and use fast intrinsics such as __expf.
    watch: instructions should fall
    estimate: The speed-up that such a change usually gives, capped by the memory system and by the arithmetic that remains.

  interleave-instructions:
    title: Give each thread independent work
    rules:
      waits_for_results:
        seen:
          - warps wait for earlier results {result_wait_pct} of the time
    change:
      - text: Break long chains with several accumulators, and unroll so that independent instructions fill each other's latency.
    watch: stall_dependency_pct should fall, and issue_pct rise
    estimate: A part of the exposed wait for results goes.
    also_called: [instruction pipelining]

  tune-library-call:
    title: Give the library a better-shaped problem
    rules:
      unaligned_sizes:
        seen:
          - a size is not a multiple of 8, so the library cannot use its fastest kernels
          - arithmetic is at {compute_side_pct}
          - DRAM is at {dram_pct}
        title: Pad the sizes
        change:
          - text: Pad every size to a multiple of 8, or better of 64.
      library_multiply_below_roof:
        seen:
          - arithmetic is at {compute_side_pct}
          - DRAM is at {dram_pct}
          - well-tuned kernels take one of them to about {achievable_pct}
        title: Let the library pick a better kernel
        change:
          - vendor: amd
            text: Let the library search for a kernel (PyTorch TunableOp, hipBLASLt tuning), try the other operand layouts, and batch small calls.
          - text: Let the library search for a kernel (cuBLASLt heuristics, max-autotune), try the other operand layouts, and batch small calls.
      library_convolution_below_roof:
        seen:
          - arithmetic is at {compute_side_pct}
          - DRAM is at {dram_pct}
          - well-tuned kernels take one of them to about {achievable_pct}
        title: Let the library pick a better kernel
        change:
          - vendor: amd
            text: Let MIOpen search for a kernel, and try the channels-last layout.
          - text: Let cuDNN search for a kernel (cudnn.benchmark), and try the channels-last layout.
      library_attention_below_roof:
        seen:
          - arithmetic is at {compute_side_pct}
          - DRAM is at {dram_pct}
          - well-tuned kernels take one of them to about {achievable_pct}
        title: Try another attention backend
        change:
          - text: Try the other backends of scaled_dot_product_attention and the newest release of this one, and put more sequences in each call.
      strided_tensors:
        seen:
          - this framework kernel reaches only {dram_pct} of DRAM's peak
          - threads use {sector_efficiency_pct} of the bytes in the sectors that they touch
        title: Give the operator contiguous tensors
        change:
          - text: Check that the tensors are contiguous, aligned and of one type, and that the operator works along the last dimension.
        watch: dram_pct should rise
    change:
      - vendor: amd
        text: Pad sizes to multiples of 64 or more, batch small calls, and let the library search for a kernel (PyTorch TunableOp, hipBLASLt tuning, MIOpen find).
      - text: Pad sizes to multiples of 64 or more, batch small calls, and let the library search for a kernel (cuBLASLt heuristics, max-autotune; for convolutions, cudnn.benchmark and channels-last).
    watch: roof_pct should rise
    estimate: A part of the way from the present rate to the best one measured on this GPU.
