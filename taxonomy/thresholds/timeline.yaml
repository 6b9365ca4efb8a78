# The cut-offs behind timelines and their levers. A name ends in its unit.
schema: 1

# The host that the run-on-cpu lever assumes, as profiles do not say which they had.
reference_cpu: epyc-7452

thresholds:
  pause_ns:
    value: 50000000
    why: A gap this long, if it is also a good part of the span and does not recur, is start-up or compilation.
  pause_share:
    value: 0.1
    why: The part of the span that such a gap must take.
  pause_periods:
    value: 10
    why: In a long trace, a gap of this many steps is a pause even if it is a small part of the span.
  first_call_stall_ns:
    value: 10000000
    why: In a lone marked step, only a stall this long before a kernel's first launch is taken for a library's start-up.
  notable_idle_share:
    value: 0.1
    why: If the host keeps the GPU idle for this share of the time, the profiler's own cost is worth a warning.
  corrupt_duration_factor:
    value: 20
    why: A launch that overlaps later ones on its stream is corrupt if it is this many times too long. Real overlaps are far smaller.
  early_starts_share:
    value: 0.01
    why: Rounded times overlap a little in any trace. Early starts are corrected when they add this share to the kernel time.
  launch_gap_ns:
    value: 1000000
    why: Frameworks take tens of microseconds to launch an operator. In a longer gap the host does other work.
  staged_copy_bytes:
    value: 16384
    why: Pageable and pinned copies are equally fast below this size.
    source: npho/cse554, assignment1/host_GPU
  pinned_speedup:
    value: 3
    why: Pinned copies run about this much faster than pageable ones, on both vendors.
    source: npho/cse554 (3.7 against 11 GB/s); ROCm/rocm-blogs, mi200-memory-space
  staging_gap_factor:
    value: 3
    why: The host stages a pageable copy in a time that grows with the copy. A gap more than this many times as long as the copy beside it has another cause.
  queued_ahead_ns:
    value: 10000
    why: A kernel starts within about this time of its launch call. One that was launched earlier than this before a gap did not wait for the host.
  longest_chain:
    value: 8
    why: Scaling, masking, softmax, casts and dropout put at most this many kernels between attention's two multiplies.
  worthwhile_gain:
    value: 0.01
    why: A change on the host that saves a smaller share of the time is not worth making.

  # Steps.
  steps_least_share:
    value: 0.5
    why: Steps that hold less than this share of the GPU's work do not describe the run.
  warm_up_factor:
    value: 1.5
    why: A leading step that takes this many times as long as the later ones is a warm-up.
  most_warm_up_steps:
    value: 10
    why: Start-up work ends within a few steps. A longer slow stretch is a part of the run.
  cycle_likeness:
    value: 0.8
    why: Two steps are alike if the smaller has at least this share of the larger one's launches.
  cycle_common_kernels_share:
    value: 0.7
    why: Successive steps share at least this part of their kernels. Libraries change some kernels when the sizes change.
  finer_cycle_common_kernels_share:
    value: 0.95
    why: A cycle is divided into shorter steps only if they are nearly the same. The two halves of one step can be quite alike.
  regular_cycles_share:
    value: 0.6
    why: Most cycles must be alike, but a few may hold start-up work or an evaluation.
  most_layers:
    value: 150
    why: Few models have more layers, so a cycle that repeats more often is a loop of the program.
  most_launches_in_layer:
    value: 200
    why: An eager transformer layer launches 20 to 100 kernels, so a longer cycle is not one layer.

  # What the profiler is assumed to cost the host. These are orders of magnitude, not measurements.
  profiler_cost_of_operator_ns:
    value: 3000
    why: PyTorch records each operator with its shapes, and the view operators inside it.
  profiler_cost_of_runtime_call_ns:
    value: 2000
    why: CUPTI and the ROCm tracer record each call, and the GPU work that it starts.
  profiler_cost_of_python_call_ns:
    value: 600
    why: With stacks, the profiler is called on every Python call and return.

  # Collectives.
  gpus_in_machine:
    value: 8
    why: A larger group, or one whose ranks lie in several blocks of this size, crosses the network.
  achievable_bus_share:
    value: 0.7
    why: Large collectives reach about this share of a link's peak.
  network_bytes_per_s:
    value: 12500000000
    why: A trace does not name the network. A cluster for training has at least 100 Gb/s.
  collective_latency_ns:
    value: 30000
    why: The smallest collective takes some tens of microseconds.
  slow_collective_factor:
    value: 3
    why: Messages of middle size reach only a part of the link's rate, so only a transfer this many times slower than ideal is slow.
  waiting_saved_by_balancing:
    value: 0.5
    why: When the slowest rank is fixed, the next slowest sets the pace.
  slow_transfer_saved_share:
    value: 0.5
    why: The machine may lack the link that the GPU could have, and a part of the time may be waiting.

  # Ranks and stragglers.
  straggler_delay_share:
    value: 0.05
    why: Healthy GPUs of one kind differ by a few percent in clock alone, so a smaller delay does not make a straggler.
  job_common_kernels_share:
    value: 0.5
    why: The ranks of one job share at least this part of their kernels, even pipeline stages that run different layers.
  straggler_explained_share:
    value: 0.5
    why: A cause is named only if it accounts for this much of a straggler's delay.

  # What the host levers assume where the trace cannot tell.
  low_end_of_host_gain:
    value: 0.5
    why: The range of a host lever runs from this share of its expected gain up to all the time that is at stake.
  kernel_gain_when_host_is_late:
    value: 0.25
    why: If the GPU next waits for the host, a faster kernel gains only where the host is faster than it was under the profiler.
  host_bound_share:
    value: 0.25
    why: With this share of the time spent waiting for the host, a faster kernel saves clearly less than its share suggests.
  unrecorded_wait_gap_share:
    value: 0.1
    why: In a file without the host's calls, a gap below this share of the work before it means that the host had waited for that work.
  named_cause_share:
    value: 0.3
    why: An operator or a range is named as a cause only if it holds this share of the time.
  gaps_saved_by_graphs:
    value: 0.85
    why: A few launches stay outside the graph, such as the copies of its inputs.
  loading_hidden_by_prefetch:
    value: 0.85
    why: With enough workers the loop waits only for the hand-over of each batch.
  allocation_saved_by_reuse:
    value: 0.9
    why: A caching allocator calls the driver only when the peak of its memory use grows.
  compilation_avoidable_share:
    value: 0.8
    why: With dynamic shapes or padding, a few variants must still be compiled once.
  waits_avoidable_share:
    value: 0.7
    why: Some waits must stay, because the host needs the value to go on.
  copies_hidden_share:
    value: 0.8
    why: The first chunk of a copy has no kernel to hide behind.
  graph_launch_cost_share:
    value: 0.5
    why: On a GPU with no measured value, a launch inside a graph costs this share of an ordinary launch.
  gaps_saved_by_batching:
    value: 0.5
    why: With twice the batch, each item pays for half of the gaps.
  fixed_cost_saved_by_persistence:
    value: 0.5
    why: In a resident kernel, the rest of the launches' fixed cost becomes grid-wide synchronization.
  host_work_hidden_share:
    value: 0.5
    why: Only a part of the host's work can be done ahead of time or in another thread.
  staging_saved_by_pinning:
    value: 0.5
    why: Pinning removes the staging from the gaps around a copy, but not the call itself.
  copies_avoidable_share:
    value: 0.5
    why: Some copies must stay, to bring in new data and to bring back results.
  collectives_hidden_share:
    value: 0.5
    why: Some collectives cannot overlap with kernels, because the next kernel needs their result.
  time_saved_by_fusing_runs:
    value: 0.5
    why: A fused kernel still reads the run's inputs and writes its outputs.
  framework_share_of_gaps:
    value: 0.5
    why: This part of a launch gap is the framework's own work, which stays when the operator runs on the CPU.
  cpu_offload_credit_share:
    value: 0.5
    why: Each copy back from the GPU also makes the host wait, and the estimate cannot see that cost.
  recurring_gaps:
    value: 3
    why: This many long gaps of about one length are a stall in the loop, and not a pause.
