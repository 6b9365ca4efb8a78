"""Rules for gaps in which the host does something other than launch kernels."""

from __future__ import annotations

import re

import numpy as np

from gpuanat.analysis.levers.host.registry import timeline_rule
from gpuanat.analysis.levers.host.savings import TimelineContext, TimelineSaving
from gpuanat.analysis.timeline.gaps import cause_events
from gpuanat.analysis.timeline.spans import Coverage
from gpuanat.core import units
from gpuanat.core.names import PROFILER_STEP
from gpuanat.core.profile import Mask, Numbers
from gpuanat.core.results.findings import Place

Details = tuple[str, list[Place]]
_API_VERSION = r"_v\d+$"  # Nsight Systems adds it to the name of a call
_WRAPPER = r"^autograd::engine|^Torch-Compiled|^CompiledFunction"  # these hold many operators


@timeline_rule("prefetch-data")
def slow_data_loading(run: TimelineContext) -> TimelineSaving:
    """The GPU waits while the host fetches the next batch."""
    launches, host = run.analysis.launches, run.time_split.host
    idle = run.idle_ns("data-loading")

    def details() -> Details:
        loads = cause_events(launches, host, "data-loading")
        evidence = ""
        if (loads & host.named([launches.taxonomy.traces.loader_without_workers])).any():
            evidence = "the DataLoader has no workers (num_workers=0)"
        elif (loads & host.named([launches.taxonomy.traces.loader_with_workers])).any():
            evidence = "the DataLoader has workers, but they do not keep up"
        return evidence, _callers(run, loads, _idle_inside(run, loads))

    values = {"time_ns": run.per_step(idle.sum())}
    share = run.assume("loading_hidden_by_prefetch")
    return TimelineSaving(idle.sum(), share, values, details)


def _idle_time_of(run: TimelineContext, cause: str, share: float, wording: str) -> TimelineSaving:
    """Saves `share` of a cause's idle time. `wording` introduces the host event behind it."""
    idle = run.idle_ns(cause)

    def details() -> Details:
        events = cause_events(run.analysis.launches, run.time_split.host, cause)
        return _culprit(run, events, _idle_inside(run, events), wording)

    return TimelineSaving(idle.sum(), share, {"time_ns": run.per_step(idle.sum())}, details)


@timeline_rule("reuse-memory")
def allocation_in_the_loop(run: TimelineContext) -> TimelineSaving:
    """The GPU waits while the driver allocates or frees memory."""
    share = run.assume("allocation_saved_by_reuse")
    return _idle_time_of(run, "allocation", share, "most of that is in")


@timeline_rule("avoid-recompilation")
def recompilation(run: TimelineContext) -> TimelineSaving:
    """The host still compiles or loads code after the warm-up."""
    share = run.assume("compilation_avoidable_share")
    return _idle_time_of(run, "compilation", share, "the longest part is")


@timeline_rule("run-asynchronously")
def waits_that_drain_the_queue(run: TimelineContext) -> TimelineSaving | None:
    """The host waits for the GPU, and afterwards the GPU waits for the host.

    Without the wait, the host would use that time to get ahead. So each wait can fill the gaps
    after it, up to its own length.
    """
    split, launches = run.time_split, run.analysis.launches
    host, gaps = split.host, split.gaps
    # Other rules cover the allocator's waits and a loader's.
    waits = host.of_kind("wait") & ~cause_events(launches, host, "allocation")
    waits &= np.isin(host.thread, gaps.thread) | (gaps.thread < 0).all()
    waits &= (host.spans.end >= split.window.start[0]) & (host.spans.end < split.window.end[0])
    if not waits.any() or not len(gaps.thread):
        return None
    spans = host.spans.where(waits)
    blocked = split.layers.with_copies.inside(spans)
    after_wait = np.searchsorted(gaps.spans.end, spans.end)
    lead = np.bincount(after_wait, blocked, len(gaps.thread) + 1)[:-1]
    late = (run.idle_ns("launch") + run.idle_ns("host-compute")) * gaps.host_is_late
    filled = late.sum() + min(0.0, np.cumsum(lead - late).min())
    at_stake = float(filled + run.idle_ns("host-wait").sum())

    def details() -> Details:
        costs = np.zeros(len(waits))
        costs[waits] = spans.lengths
        return _culprit(run, waits, costs, "it waits longest in")

    values = {
        "time_ns": run.per_step(at_stake),
        "waits": run.per_step(waits.sum()),
        "waited_ns": run.per_step(spans.lengths.sum()),
    }
    share = run.assume("waits_avoidable_share")
    return TimelineSaving(at_stake, share, values, details)


@timeline_rule("shorten-host-work")
def long_host_work(run: TimelineContext) -> TimelineSaving:
    """The GPU waits through long stretches of Python or of operators on the CPU."""
    host, gaps = run.time_split.host, run.time_split.gaps
    # A gap in which the next kernel was already queued is not the host's doing.
    unknown = (
        run.idle_ns("other") - gaps.profiler_ns * run.time_split.counted_gaps
    ) * ~gaps.held_back
    idle = run.idle_ns("host-compute") + unknown

    def details() -> Details:
        long = np.flatnonzero(idle > 0)
        # A few moments stand for each gap.
        parts = np.array([0.1, 0.3, 0.5, 0.7, 0.9])[:, None]
        windows = gaps.host_spans.where(long)
        moments = (windows.start + parts * windows.lengths).ravel()
        threads, costs = np.tile(gaps.thread[long], len(parts)), np.tile(idle[long], len(parts))
        named = host.of_kind("operator", "annotation") & ~host.named([PROFILER_STEP])
        found = host.costliest_name(host.innermost(named, moments, threads), costs)
        notable = found and found[1] >= run.assume("named_cause_share")
        evidence = f"{units.share(found[1])} of that is in {found[0]}" if found and notable else ""
        return evidence, run.places(moments, threads, costs)

    values = {"time_ns": run.per_step(idle.sum())}
    share = run.assume("host_work_hidden_share")
    return TimelineSaving(idle.sum(), share, values, details)


def _idle_inside(run: TimelineContext, events: Mask) -> Numbers:
    """For each host event, the time that the GPU idles during it. It is 0 for the others."""
    split = run.time_split
    idle = np.zeros(len(events))
    counted = Coverage(split.gaps.spans.where(split.counted_gaps))
    idle[events] = counted.inside(split.host.spans.where(events))
    return idle


def _callers(run: TimelineContext, events: Mask, costs: Numbers) -> list[Place]:
    host = run.time_split.host
    return run.places(host.spans.start[events], host.thread[events], costs[events])


def _culprit(run: TimelineContext, events: Mask, costs: Numbers, words: str) -> Details:
    """Names the costliest of the events, and the operator that made it."""
    host = run.time_split.host
    chosen = np.flatnonzero(events & (costs > 0))
    if (leader := host.costliest_name(chosen, costs[chosen])) is None:
        return "", []
    evidence = f"{words} {re.sub(_API_VERSION, '', leader[0])}"
    middles = (host.spans.start + host.spans.lengths / 2)[chosen]
    operators = host.of_kind("operator") & ~events & ~host.named([_WRAPPER])
    maker = host.costliest_name(
        host.outermost(operators, middles, host.thread[chosen]), costs[chosen]
    )
    if maker and maker[1] >= run.assume("named_cause_share"):
        evidence += f", which {maker[0]} calls"
    return evidence, _callers(run, events, costs)
