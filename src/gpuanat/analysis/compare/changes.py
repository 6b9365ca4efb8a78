"""The speed-up of each kernel and of the whole, and what explains it."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from gpuanat.analysis.compare import conditions
from gpuanat.analysis.compare.chart_metrics import chart_metrics
from gpuanat.analysis.compare.finder import KernelFinder
from gpuanat.analysis.compare.groups import group_reasons, match_groups
from gpuanat.analysis.compare.lever_outcome import lever_outcome
from gpuanat.analysis.compare.matching import Match, Matching, Pair, match_kernels
from gpuanat.analysis.compare.reasons import reasons
from gpuanat.analysis.compare.snapshots import KernelGroup, as_group, total_ns
from gpuanat.analysis.compare.statistics import (
    Paired,
    change,
    is_noise,
    pair_launches,
    together,
)
from gpuanat.analysis.compare.wall import compare_wall
from gpuanat.core import units
from gpuanat.core.baseline import KernelRecord, Snapshot
from gpuanat.core.errors import Notice
from gpuanat.core.results.comparison import (
    Diff,
    DiffBy,
    KernelChange,
    KernelSide,
    ProfileSide,
)
from gpuanat.core.results.wall import Wall
from gpuanat.core.taxonomy import Taxonomy


class Side(NamedTuple):
    source: str
    snapshot: Snapshot
    # Gives the snapshot with verdicts and metrics, where `snapshot` has only the times.
    details: Callable[[], Snapshot] | None = None
    by: DiffBy = "kernel"
    groups: Sequence[KernelRecord] = ()  # the operators or modules, where `by` asks for them

    def in_full(self) -> Snapshot:
        return self.details() if self.details else self.snapshot


def compare_sides(
    before: Side, after: Side, taxonomy: Taxonomy, pairs: Sequence[Pair] = ()
) -> Diff:
    old, new = before.snapshot, after.snapshot
    other_gpu = conditions.other_gpu(old.gpu, new.gpu)
    found = match_kernels(old.kernels, new.kernels, pairs, other_gpu)
    wall = compare_wall(old, new, found.matches, taxonomy)
    if before.by != "kernel":
        found = match_groups(before.groups, after.groups, before.by)
    return _diff(before, after, found, wall, taxonomy)


def compare_within(side: Side, pairs: Sequence[Pair], taxonomy: Taxonomy) -> Diff:
    """Compare kernels of one profile with each other. The total counts only the pairs."""
    find = KernelFinder(side.snapshot.kernels).find
    matches = [Match(as_group(find(old)), as_group(find(new)), "pair") for old, new in pairs]
    return _diff(side, side, Matching(matches, [], []), None, taxonomy)


def _diff(
    before: Side, after: Side, found: Matching, wall: Wall | None, taxonomy: Taxonomy
) -> Diff:
    matches, vanished, appeared = found
    rows = [m.before for m in matches] + vanished, [m.after for m in matches] + appeared
    old, new = _profile_side(before, rows[0]), _profile_side(after, rows[1])
    warnings = list(conditions.differences(before.snapshot, after.snapshot, taxonomy))
    # A lever's estimate holds on the GPU that it was made for.
    same_gpu = not conditions.other_gpu(before.snapshot.gpu, after.snapshot.gpu)
    by_step = wall is not None and wall.per == "step"
    is_trace = before.snapshot.timing == "trace"
    kernels = [_kernel_change(match, taxonomy, same_gpu, by_step, is_trace) for match in matches]
    kernels += [KernelChange(before=_side(k), after=None, speedup=None) for k in vanished]
    kernels += [KernelChange(before=None, after=_side(k), speedup=None) for k in appeared]
    same_work = old.launches == new.launches and not vanished and not appeared
    launches = (pair_launches(m.before.shapes, m.after.shapes, taxonomy) for m in matches)
    whole = speedup(old.kernel_time_ns, new.kernel_time_ns)
    in_a_step = [sum(row.step_time_ns or 0 for row in side) for side in rows]
    warnings += conditions.outliers(matches, taxonomy)
    if wall and wall.before_steps != wall.after_steps:
        warnings.append(_step_counts(wall))
    elif before.by == "kernel":
        warnings += _launch_counts(matches)
    return Diff(
        by=before.by,
        wall=wall,
        before=old,
        after=new,
        speedup=whole,
        step_speedup=speedup(*in_a_step) if by_step else None,
        noise=_noise(together(launches), whole, taxonomy) if same_work else None,
        kernels=sorted(kernels, key=_cost, reverse=True),
        warnings=[*warnings, *_untimed(old, new)],
    )


def speedup(before_ns: float | None, after_ns: float | None) -> float | None:
    return before_ns / after_ns if before_ns and after_ns else None


def _noise(paired: Paired, summed_speedup: float | None, taxonomy: Taxonomy) -> bool | None:
    """A total that a warm-up or a new mix moved is not noise, even if each launch is the same."""
    return is_noise(paired, taxonomy) and not _apart(summed_speedup or 1, 1, taxonomy)


def _cost(kernel: KernelChange) -> float:
    return max((side.time_ns or 0) for side in (kernel.before, kernel.after) if side)


def _profile_side(side: Side, kernels: list[KernelRecord]) -> ProfileSide:
    return ProfileSide(
        source=side.source,
        device=conditions.device(side.snapshot.gpu),
        timing=side.snapshot.timing,
        launches=sum(kernel.launches for kernel in kernels),
        kernel_time_ns=total_ns(kernels),
    )


def _side(kernel: KernelRecord) -> KernelSide:
    return KernelSide(
        name=kernel.name,
        short_name=kernel.short_name,
        launches=kernel.launches,
        time_ns=kernel.time_ns,
        bound=kernel.bound,
        limiter=kernel.limiter,
        members=kernel.members if isinstance(kernel, KernelGroup) else [],
        step_time_ns=kernel.step_time_ns,
        metrics=chart_metrics(kernel.metrics),
    )


def _kernel_change(
    match: Match, taxonomy: Taxonomy, same_gpu: bool, by_step: bool, is_trace: bool
) -> KernelChange:
    before, after, by = match
    paired = pair_launches(before.shapes, after.shapes, taxonomy)
    summed, same_count = speedup(before.time_ns, after.time_ns), before.launches == after.launches
    by_launch, noise = None, None
    # Libraries cut the same work into different launches.
    if paired.typical and by != "family":
        typical = change(paired.typical, taxonomy)
        by_launch = speedup(typical.before_ns, typical.after_ns)
        noise = _noise(paired, summed if same_count else None, taxonomy)
    why = [*group_reasons(before, after), *reasons(before, after, taxonomy)]
    if by_step and before.step_launches and after.step_launches:
        counts = [units.three_digits(kernel.step_launches or 0) for kernel in (before, after)]
        if counts[0] != counts[1]:
            why.insert(0, f"launches in a step {counts[0]} -> {counts[1]}")
    elif not same_count:
        why.insert(0, f"launches {before.launches:,} -> {after.launches:,}")
    if same_count and (
        summed
        and by_launch
        and _apart(summed, by_launch, taxonomy)
        and conditions.mix_change(match, 1, taxonomy)
    ):
        why.insert(0, "another mix of short and long launches")
    if outlier := conditions.outlier(match, taxonomy):
        why.insert(0, outlier)
        noise = False
    achieved = 1 if noise else by_launch
    return KernelChange(
        before=_side(before),
        after=_side(after),
        speedup=summed,
        launch_speedup=by_launch,
        noise=noise,
        step_speedup=speedup(before.step_time_ns, after.step_time_ns) if by_step else None,
        matched_by=by,
        why=why,
        lever=lever_outcome(match, achieved, is_trace, taxonomy) if same_gpu else None,
    )


def _apart(one: float, other: float, taxonomy: Taxonomy) -> bool:
    return abs(math.log(one / other)) > taxonomy.threshold("largest_noise_log_ratio")


def _step_counts(wall: Wall) -> Notice:
    return Notice(
        "step-counts",
        f"The runs have {wall.before_steps:,} and {wall.after_steps:,} steps, so the tables "
        "compare one step. In JSON and CSV, that is `step_speedup`, and `speedup` is of all steps.",
    )


def _launch_counts(matches: Sequence[Match]) -> Iterator[Notice]:
    counts = [
        f"{after.short_name} ({before.launches:,} -> {after.launches:,})"
        for before, after, by in matches
        if before.launches != after.launches and by != "family"
    ]
    if counts:
        yield Notice(
            "launch-counts",
            f"The launch counts differ for {units.counted(len(counts), 'kernel')}: "
            f"{units.listed(counts, conditions.NAMED)}. Speed-ups are ratios of summed times, "
            "so if the runs did different amounts of work, go by the speed-up per launch.",
        )


def _untimed(*sides: ProfileSide) -> Iterator[Notice]:
    for source in dict.fromkeys(side.source for side in sides if side.kernel_time_ns is None):
        yield Notice("no-times", f"{source} has no durations, so only the metrics are compared.")
