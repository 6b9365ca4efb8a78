"""Warnings about a timeline: the pauses that were left out, and the profiler's part in the gaps."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from gpuanat.core import units
from gpuanat.core.errors import Notice

if TYPE_CHECKING:
    from gpuanat.analysis.timeline.breakdown import TimelineBreakdown

PROFILER_OVERHEAD = "profiler-overhead"
_PAUSE_WORDS = {
    "compilation": "while the host compiles or loads code",
    "warm-up": "in start-up and first calls",
    "cut-step": "for an earlier step whose kernels are not in the trace",
    "isolated": "in a long gap that does not recur",
}


def timeline_warnings(split: TimelineBreakdown) -> Iterator[Notice]:
    timeline, threshold = split.timeline, split.launches.threshold
    if timeline.paused_ns >= threshold("worthwhile_gain") * timeline.span_ns > 0:
        causes = timeline.paused_by_cause_ns
        main = max(causes, key=causes.__getitem__)
        remedy = ""
        if main in ("compilation", "warm-up"):
            remedy = " Run a few steps before you start to record."
        yield Notice(
            "pause-left-out",
            f"The GPU pauses for {units.duration(timeline.paused_ns)}, mostly "
            f"{_PAUSE_WORDS[main]}. That is left out of the shares.{remedy}",
        )
    yield from _idle_with_work_queued(split)
    yield from _profiler_overhead(split)


def _idle_with_work_queued(split: TimelineBreakdown) -> Iterator[Notice]:
    gaps = split.gaps
    queued_ns = gaps.by_cause_ns["other"][split.counted_gaps & gaps.held_back].sum()
    if (share := queued_ns / split.counted_ns) >= split.launches.threshold("notable_idle_share"):
        yield Notice(
            "idle-with-work-queued",
            f"For {units.share(share)} of the time the GPU shows no work, though the next kernel "
            "was already launched, so the host is not the cause. The trace may lack some kernels "
            "(often those of a graph), or another process may share the GPU.",
        )


def _profiler_overhead(split: TimelineBreakdown) -> Iterator[Notice]:
    gaps, threshold = split.gaps, split.launches.threshold
    on_host = (gaps.by_cause_ns["launch"] + gaps.by_cause_ns["host-compute"])[split.counted_gaps]
    if on_host.sum() < split.counted_ns * threshold("notable_idle_share"):
        return
    # The parser knows what was recorded, but only the timeline shows whether that mattered.
    recorded = [n for n in split.launches.profile.warnings if n.code == PROFILER_OVERHEAD]
    message = recorded[0].message if recorded else "A profiler slows the host's launch calls"
    own_ns, idle_ns = (
        split.profiler_ns(split.counted_gaps),
        gaps.spans.lengths[split.counted_gaps].sum(),
    )
    estimate = (
        f" Roughly {units.share(own_ns / idle_ns)} of the idle time may come from the profiler."
        if own_ns
        else ""
    )
    yield Notice(
        PROFILER_OVERHEAD,
        f"{message[:1].upper()}{message[1:]}.{estimate} Compare with an unprofiled run.",
    )
