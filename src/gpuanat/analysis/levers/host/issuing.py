"""Rules for a host that cannot launch small kernels as fast as the GPU runs them."""

from __future__ import annotations

from collections import defaultdict
from itertools import groupby
from math import nan

import numpy as np

from gpuanat.analysis.levers.host.registry import timeline_rule
from gpuanat.analysis.levers.host.savings import TimelineContext, TimelineSaving
from gpuanat.analysis.levers.python_lines import PythonLines
from gpuanat.analysis.metrics.cpu_time import host_time_ns, link_time_ns
from gpuanat.analysis.metrics.table import sums
from gpuanat.analysis.timeline.sequences import runs_of
from gpuanat.core import units
from gpuanat.core.columns import STREAMING_FAMILIES
from gpuanat.core.operators import operator_title
from gpuanat.core.results.findings import Place

_NAMED_IN_RUN = 6


@timeline_rule("use-graphs")
def eager_launches(run: TimelineContext) -> TimelineSaving | None:
    """The GPU waits for the host between launches that a graph could replay in one call."""
    split, launches = run.time_split, run.analysis.launches
    gaps, work = split.gaps, split.work
    replayed = np.append(launches.flagged("in_graph"), False)[work.launch[gaps.following]]
    # The gap before a replay is the eager work around it, which a larger graph would take in.
    idle = run.idle_ns("launch") * (~replayed | gaps.host_is_late)
    if (~launches.flagged("in_graph")).sum() < run.assume("many_launches"):
        return None
    floor = launches.device.graph_launch_ns or _launch_ns(run) * run.assume(
        "graph_launch_cost_share"
    )
    # A graph cannot hold a wait, so the host's work right after one stays.
    removable = np.maximum(idle - floor, 0) * ~gaps.after_wait

    def details() -> tuple[str, list[Place]]:
        partly = launches.flagged("in_graph").any()
        evidence = "the other launches are already in graphs" if partly else ""
        return evidence, run.places(gaps.host_spans.end, gaps.thread, removable)

    values = {
        "time_ns": run.per_step(idle.sum()),
        "kernel_launches": round(run.per_step((idle > 0).sum())),
    }
    at_stake = idle[~gaps.after_wait].sum()
    share = run.assume("gaps_saved_by_graphs") * removable.sum() / (at_stake or 1.0)
    return TimelineSaving(at_stake, share, values, details)


@timeline_rule("batch-work")
def small_batches(run: TimelineContext) -> TimelineSaving:
    """Launch overhead is paid once for a batch, so a larger batch pays less for each item."""
    idle = float(run.idle_ns("launch")[~run.time_split.gaps.after_wait].sum())
    launches = run.analysis.launches
    median_ns = float(np.nanmedian(launches["time_ns"])) if launches.known("time_ns").any() else nan
    values = {"time_ns": run.per_step(idle), "median_ns": median_ns}
    share = run.assume("gaps_saved_by_batching")
    return TimelineSaving(idle, share, values, confidence="medium")


@timeline_rule("persistent-kernels")
def many_short_launches(run: TimelineContext) -> TimelineSaving | None:
    """One resident kernel could loop over work that is now many short launches."""
    launches = run.analysis.launches
    short = run.analysis.verdicts.is_limited_by("launch")
    # The user cannot merge the kernels of a framework or a library.
    short &= ~launches.named("framework") & ~launches.named("library") & ~launches.has_text("op")
    if short.sum() < run.assume("many_launches"):
        return None
    short &= run.time_split.counted_launches
    fixed = np.minimum(run.exposed_ns, _launch_ns(run)) + run.launch_gap_ns
    values = {
        "kernel_launches": round(run.per_step(short.sum())),
        "time_ns": run.per_step((run.exposed_ns + run.launch_gap_ns)[short].sum()),
    }
    share = run.assume("fixed_cost_saved_by_persistence")
    return TimelineSaving(fixed[short].sum(), share, values)


@timeline_rule("fuse-kernels")
def fusible_runs(run: TimelineContext) -> TimelineSaving | None:
    """Small or streaming kernels follow one another, and could be one kernel."""
    launches, verdicts, order = run.analysis.launches, run.analysis.verdicts, run.order
    streams = launches.in_family(set(STREAMING_FAMILIES) - {"embedding"})
    unnamed = launches.family.isna() & verdicts.is_limited_by("launch")
    fusible = (streams | unnamed) & ~verdicts.is_bound("compute") & ~launches.named("runtime")
    fusible &= ~launches.named("library")
    if (ops := launches.profile.launches.get("op")) is not None:
        # The helper kernels of a convolution are a part of the library's call.
        fusible &= ~ops.isin([op for op in ops.dropna().unique() if "convolution" in op]).to_numpy()
    runs = runs_of(fusible & run.time_split.counted_launches, launches, order)
    member = runs >= 0
    member[member] = (np.bincount(runs[member]) >= run.assume("shortest_run"))[runs[member]]
    if not member.any():
        return None
    cost = run.exposed_ns + run.launch_gap_ns

    def details() -> tuple[str, list[Place]]:
        members = order[member[order]]
        firsts = np.flatnonzero(np.diff(runs[members], prepend=-1))
        titles = [
            operator_title(op) if op else run.analysis.short_names[kernel]
            for op, kernel in zip(
                launches.texts("op", members), launches.kernel[members].tolist(), strict=True
            )
        ]
        cost_by_run: dict[tuple[str, ...], float] = defaultdict(float)
        for start, end, time in zip(
            firsts.tolist(),
            [*firsts[1:].tolist(), len(members)],
            np.add.reduceat(cost[members], firsts).tolist(),
            strict=True,
        ):
            cost_by_run[tuple(titles[start:end])] += time
        costliest = [name for name, _ in groupby(max(cost_by_run, key=cost_by_run.__getitem__))]
        places = PythonLines(run.analysis).places(cost * member).get(0, [])
        return f"the costliest run is {units.listed(costliest, _NAMED_IN_RUN, ', then ')}", places

    total = float(cost[member].sum())
    values = {"kernel_launches": round(run.per_step(member.sum())), "time_ns": run.per_step(total)}
    # The fused kernel takes at least as long as the longest kernel of its run.
    longest = np.zeros(runs.max() + 1)
    np.maximum.at(longest, runs[member], run.exposed_ns[member])
    at_stake = total - float(longest.sum())
    share = min(run.assume("time_saved_by_fusing_runs") * total / (at_stake or 1.0), 1.0)
    return TimelineSaving(at_stake, share, values, details)


@timeline_rule("run-on-cpu")
def tiny_work(run: TimelineContext) -> TimelineSaving | None:
    """Some launches do so little that the CPU would be done before the GPU starts."""
    launches, split = run.analysis.launches, run.time_split
    counted = split.counted_launches
    tiny = run.analysis.verdicts.is_limited_by("launch") & launches.known("dram_bytes") & counted
    if not tiny.any():
        return None
    runs, moved = runs_of(tiny, launches, run.order)[tiny], launches["dram_bytes"][tiny]
    on_gpu = sums(runs, (run.exposed_ns + run.launch_gap_ns)[tiny])
    flops = np.nan_to_num(launches["flops"][tiny])
    on_host = sums(runs, host_time_ns(flops, moved, launches.taxonomy.host))
    if tiny[counted].all():
        # With no work left for the GPU, its copies and the waits for it go too.
        whole_ns, host_ns, count = split.counted_ns, on_host.sum(), len(runs)
        whole_ns -= sum(run.idle_ns(c).sum() for c in ("data-loading", "host-compute", "other"))
        kept = host_ns + run.assume("framework_share_of_gaps") * run.launch_gap_ns.sum()
        at_stake, share = whole_ns - host_ns, (whole_ns - kept) / ((whole_ns - host_ns) or 1.0)
    else:
        largest = np.zeros(len(on_gpu))
        np.maximum.at(largest, runs, moved)
        on_host += 2 * link_time_ns(largest / 2, launches.device)
        quicker = on_host < on_gpu
        whole_ns, host_ns, count = (
            on_gpu[quicker].sum(),
            on_host[quicker].sum(),
            quicker[runs].sum(),
        )
        at_stake, share = whole_ns - host_ns, run.assume("cpu_offload_credit_share")
    values = {
        "kernel_launches": round(run.per_step(count)),
        "time_ns": run.per_step(whole_ns),
        "host_ns": run.per_step(host_ns),
    }
    confidence = "high" if tiny[counted].all() else "low"
    return TimelineSaving(max(at_stake, 0), share, values, None, confidence)


def _launch_ns(run: TimelineContext) -> float:
    launches = run.analysis.launches
    return launches.taxonomy.launch_overhead_ns(launches.device)
