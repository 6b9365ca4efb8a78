# The cut-offs behind `diff` and `check`. A name ends in its unit.
schema: 1

thresholds:
  # The time of a launch.
  trimmed_share:
    value: 0.2
    why: Cutting this share from each end loses little on clean data, and withstands a fifth of wild launches.
    source: the usual choice for Yuen's test
  time_class_factor:
    value: 1.3
    why: Neighbouring launch times that are this far apart come from different work or a disturbance, not from jitter.
  most_time_classes:
    value: 8
    why: With more classes than this, the times are a continuous range and are compared as one group.
  fewest_launches_for_warm_up:
    value: 3
    why: If there are only two launches and they differ, neither of them is the exception.
  deviations_in_range:
    value: 4
    why: A summary may give only the shortest and the longest launch. That range spans about this many standard deviations.
  least_degrees_of_freedom:
    value: 4
    why: With fewer, the tails of Student's distribution would excuse a sixfold slowdown of two steady launches.

  # What `diff` calls noise, and what it mentions.
  noise_tail_share:
    value: 0.025
    why: A change inside the two-sided 95% interval is called noise.
  largest_noise_log_ratio:
    value: 0.25
    why: A wider spread comes from a mix of work, so it must not excuse a change of the same size.
  notable_change_pct:
    value: 5
    why: A percentage often moves by fewer points than this between two runs of the same code.
  notable_growth_share:
    value: 0.05
    why: A count often moves by less than this between two runs of the same code.
  lever_delivered_share:
    value: 0.75
    why: Estimates are rough, so a change that saves this share of the estimated time has delivered.
  other_problem_factor:
    value: 2
    why: A kernel whose FLOPs, bytes and blocks all fall by this factor was given a smaller problem.
  other_clock_factor:
    value: 1.03
    why: A clock that was worked out from cycles and time wanders by a percent or two.
  other_mix_share:
    value: 0.1
    why: If a smaller share of the launches changed shape, the profile only started or ended at another point.
  other_count_factor:
    value: 1.25
    why: A kernel's launch count has changed when it is this far from what the number of iterations explains.
  outlier_factor:
    value: 3
    why: A launch is an outlier when it is this many times longer than any launch of the other run.
  outlier_share:
    value: 0.1
    why: Outliers that add a smaller share to a kernel's time are common, and change no conclusion.

  # What `check` fails.
  default_slowdown_share:
    value: 0.05
    why: Two runs of a kernel on one quiet GPU agree to within a percent or two.
  past_limit_tail_share:
    value: 0.05
    why: A slowdown fails when it is past its limit with 95% confidence.
  false_alarm_share:
    value: 0.005
    why: The chance that noise fails a whole check. It is divided among the kernels (Bonferroni).
  borrowed_baseline_runs:
    value: 4
    why: A few baselines say little about one kernel's drift, so the drift of the other kernels counts as this many more runs.
  clear_slowdown_factor:
    value: 1.5
    why: A few launches can all be a little slower than a few others by chance, but rarely by this factor.
  same_distribution_share:
    value: 0.5
    why: Two runs whose times agree to within this share of the limit show the variety of the work, not chance.
  same_program_share:
    value: 0.5
    why: Two runs of one program have more than this share of their kernel names in common.
  machine_slowdown_share:
    value: 0.8
    why: When this share of the kernels is slower, the cause is more likely the machine than the code.
  fewest_kernels_for_machine_slowdown:
    value: 4
    why: One change to the code can slow every kernel of a program that has fewer.
  unknown_verdict_share:
    value: 0.5
    why: When more of the time than this has no verdict, a rule about verdicts cannot be checked.

  # The policy that `check --init` writes.
  first_policy_kernels:
    value: 10
    why: A person can still read and edit the rules for this many kernels.
  first_policy_kernel_share:
    value: 0.02
    why: A kernel with a smaller share of the time is not worth a rule.
  first_policy_headroom_factor:
    value: 1.25
    why: This is wide enough for another machine of the same kind. A baseline catches smaller changes.
  first_policy_headroom_pct:
    value: 10
    why: The same headroom in percentage points, for a value that can be near zero.

  # Launches that are all slower, however varied they are.
  stored_first_launches:
    value: 16
    why: This many launches, in order, are enough to show that two runs did the same work in the same order.
  stored_quantiles:
    value: 9
    why: These describe a distribution well enough to compare it, and fit on one line of a baseline.
  same_ratio_deviations:
    value: 10
    why: >-
      When two samples differ by chance, their quantiles' ratios vary about as much as their mean
      differs from 1. A mean that is this many deviations away is a real change.
  slower_launches_share:
    value: 0.9
    why: A disturbance can make one launch in ten of the baseline slower than its partner.
  same_order_tail_share:
    value: 0.02
    why: The chance that unrelated times are correlated enough to pass for the same work in the same order.
  least_clear_slowdown_factor:
    value: 1.1
    why: Drift between two runs can slow every launch by a few percent, so that alone must not fail a varied kernel.

  # The time that users wait. Each noise share is added to the general limit.
  wall_noise_share:
    value: 0.02
    why: The short gaps between kernels vary between runs even when the GPU is never left waiting.
  host_noise_share:
    value: 0.15
    why: Idle time is the host's time, which varies with CPU clocks, other jobs and the profiler's own work.
  copy_noise_share:
    value: 0.2
    why: Copies share the link and the host's memory with everything else on the machine.
  communication_noise_share:
    value: 0.2
    why: A collective includes the wait for the slowest rank, and so the noise of every host.
  pause_noise_share:
    value: 1
    why: Start-up and compilation depend on caches and disks, and can take twice as long in one run as in the next.
  negligible_wall_share:
    value: 0.01
    why: Slower copies, replays or collectives that add less than this to the run's time are not worth a failed build.
  other_step_factor:
    value: 1.5
    why: If most kernels' launches for each step differ by this factor, the inferred steps hold different numbers of iterations.
  fewest_recurring_stalls:
    value: 3
    why: One or two long steps may be a disturbance. This many at even intervals are the program's own.
  named_growth_share:
    value: 0.25
    why: A failure names each part of the wall time that added more than this share of what the largest part added.
