"""Where a GPU's time went: kernels, copies, exposed collectives, and gaps with their causes."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from gpuanat.analysis.metrics.table import LaunchMetrics, sums
from gpuanat.analysis.timeline.gaps import Gaps, find_gaps
from gpuanat.analysis.timeline.host import CALL_KINDS, HostEvents
from gpuanat.analysis.timeline.pauses import NOT_PAUSED, PAUSE_CAUSES, pause_causes
from gpuanat.analysis.timeline.spans import Coverage, Spans, following_launch
from gpuanat.analysis.timeline.steps import StepSeries, find_steps
from gpuanat.analysis.timeline.work import (
    COLLECTIVE,
    DEVICE_COPY,
    GRAPH,
    HOST_COPY,
    KERNEL,
    GpuWork,
    gpu_work,
)
from gpuanat.core.arrays import Indices
from gpuanat.core.profile import Mask, Numbers, first_known, ratio
from gpuanat.core.results.findings import Timeline


class BusyLayers(NamedTuple):
    """The time that the GPU's work covers. Each layer includes those before it."""

    kernels: Coverage
    with_graphs: Coverage
    with_collectives: Coverage
    with_copies: Coverage


@dataclass(frozen=True)
class TimelineBreakdown:
    """The timeline's totals, and the same time charged to launches so that any group has a label.

    Gaps, copies and unlisted graph replays are charged to the launch that follows them. Gains are
    shares of the *window*: the steady steps, or the whole timeline if it has no steps.
    """

    launches: LaunchMetrics
    host: HostEvents
    work: GpuWork
    layers: BusyLayers
    gaps: Gaps
    pause_cause: Indices  # for each gap
    series: StepSeries | None

    @cached_property
    def timeline(self) -> Timeline:
        kernels, with_graphs, with_collectives, busy = (layer.total_ns for layer in self.layers)
        lengths, recurs = self.gaps.spans.lengths, self.pause_cause == NOT_PAUSED
        by_cause = {cause: float(t[recurs].sum()) for cause, t in self.gaps.by_cause_ns.items()}
        paused = sums(self.pause_cause, lengths, NOT_PAUSED + 1)[:NOT_PAUSED]
        return Timeline(
            span_ns=busy + float(lengths.sum()),
            busy_ns=busy,
            kernel_ns=kernels,
            graph_ns=with_graphs - kernels,
            copy_ns=busy - with_collectives,
            communication_ns=with_collectives - with_graphs,
            idle_ns=float(lengths[recurs].sum()),
            idle_by_cause_ns=by_cause,
            paused_ns=float(paused.sum()),
            paused_by_cause_ns=dict(zip(PAUSE_CAUSES, paused.tolist(), strict=True)),
            profiler_ns=self.profiler_ns(recurs),
        )

    @cached_property
    def window(self) -> Spans:
        """One span. The steady steps always follow one another."""
        if self.series is None:
            return Spans(self.work.spans.start[:1], self.work.spans.end.max(keepdims=True))
        steady = self.series.windows.where(self.series.steady)
        return Spans(steady.start[:1], steady.end[-1:])

    def in_window(self, starts: Numbers) -> Mask:
        return np.asarray((starts >= self.window.start[0]) & (starts < self.window.end[0]))

    def covered_in_window(self, coverage: Coverage) -> float:
        return float(coverage.inside(self.window)[0])

    @cached_property
    def counted_gaps(self) -> Mask:
        """The gaps in the window that are not pauses."""
        return np.asarray(self.in_window(self.gaps.spans.start) & (self.pause_cause == NOT_PAUSED))

    @cached_property
    def counted_ns(self) -> float:
        """The window's time without its pauses; never 0."""
        idle = float(self.gaps.spans.lengths[self.counted_gaps].sum())
        return (self.covered_in_window(self.layers.with_copies) + idle) or 1.0

    @cached_property
    def counted_launches(self) -> Mask:
        starts = self.launches["start_ns"]
        return ~np.isnan(starts) if self.series is None else self.in_window(starts)

    @cached_property
    def exposed_ns(self) -> Numbers:
        """Each launch's own time, scaled so that overlaps count once.

        A collective has only the time in which no other kernel hides it.
        """
        kernel, collective = self.work.of_kind(KERNEL), self.work.of_kind(COLLECTIVE)
        exposed, spans = np.zeros(self.launches.size), self.work.spans.where(collective)
        unhidden = np.maximum(spans.lengths - self.layers.with_graphs.inside(spans), 0)
        communication_ns = self.layers.with_collectives.total_ns - self.layers.with_graphs.total_ns
        exposed[self.work.launch[collective]] = _scaled(unhidden, communication_ns)
        lengths = self.work.spans.lengths[kernel]
        exposed[self.work.launch[kernel]] = _scaled(lengths, self.layers.kernels.total_ns)
        return exposed

    def gain_per_kernel_ns(self) -> Numbers:
        """For each launch, the share of the window that one nanosecond of it is worth.

        Where the GPU next waits for the host, and the host has not waited for the GPU, a faster
        kernel mostly makes that gap longer.
        """
        gaps, starts = self.gaps, self.launches["start_ns"]
        stalls = gaps.spans.where(gaps.host_is_late)
        next_stall = np.append(stalls.end, np.inf)[np.searchsorted(stalls.start, starts)]
        wait_ends = self._wait_ends(stalls)
        next_wait = np.append(wait_ends, np.inf)[np.searchsorted(wait_ends, starts)]
        credit = self.launches.threshold("kernel_gain_when_host_is_late")
        exposure = first_known(ratio(self.exposed_ns, self.launches["time_ns"]), 0.0)
        worth = exposure * self.counted_launches * np.where(next_stall < next_wait, credit, 1.0)
        return np.asarray(worth / self.counted_ns)

    def _wait_ends(self, stalls: Spans) -> Numbers:
        """The moments at which the host stopped waiting for the GPU, in order.

        A file without the host's calls shows a wait only by its timing: a host that ran on its
        own would not be late by just a moment after a long stretch of the GPU's work.
        """
        if len(self.host.thread):
            return np.sort(self.host.spans.end[self.host.of_kind("wait")])
        worked_ns = stalls.start - np.append(self.work.spans.start[:1], stalls.end)[:-1]
        brief = stalls.lengths < worked_ns * self.launches.threshold("unrecorded_wait_gap_share")
        return np.asarray(stalls.start[brief])

    def before_launches(self, of_gaps: Numbers) -> Numbers:
        """A value of each gap, summed for the launch that follows the gap."""
        return sums(self._launch_after_gap, of_gaps, self.launches.size)

    @cached_property
    def _launch_after_gap(self) -> Indices:
        return following_launch(self.launches["start_ns"], self.gaps.spans.end)

    @cached_property
    def idle_before_ns(self) -> Numbers:
        return self.before_launches(self.gaps.spans.lengths * (self.pause_cause == NOT_PAUSED))

    @cached_property
    def copy_before_ns(self) -> Numbers:
        return self._charged(self.work.spans_of(DEVICE_COPY, HOST_COPY), self.timeline.copy_ns)

    @cached_property
    def unlisted_before_ns(self) -> Numbers:
        return self._charged(self.work.spans_of(GRAPH), self.timeline.graph_ns)

    def _charged(self, spans: Spans, total_ns: float) -> Numbers:
        launch = following_launch(self.launches["start_ns"], spans.start)
        return sums(launch, _scaled(spans.lengths, total_ns), self.launches.size)

    def profiler_ns(self, chosen: Mask) -> float:
        """How much of these gaps may be the profiler's own doing.

        That is its recorded work, and an assumed cost for each event that the host recorded
        while it was the limit. It is never more than the time in which the host was late.
        """
        host, gaps, threshold = self.host, self.gaps, self.launches.threshold
        late = chosen & gaps.host_is_late
        issuing = gaps.by_cause_ns["launch"] + gaps.by_cause_ns["host-compute"]
        recorded = float(gaps.profiler_ns[chosen].sum())
        if not late.any() or not len(host.thread):
            return recorded
        starts = host.spans.start
        inside = (starts >= gaps.spans.start[chosen][0]) & (starts < gaps.spans.end[chosen][-1])
        operators = host.of_kind("operator", "annotation")
        frames = self.launches.profile.python_calls * inside.mean()
        cost = frames * threshold("profiler_cost_of_python_call_ns")
        cost += (inside & operators).sum() * threshold("profiler_cost_of_operator_ns")
        calls = inside & host.of_kind(*CALL_KINDS)
        cost += calls.sum() * threshold("profiler_cost_of_runtime_call_ns")
        return recorded + float(min(cost, issuing[late].sum()))


def _scaled(amounts: Numbers, total: float) -> Numbers:
    return amounts * (total / (amounts.sum() or 1.0))


def time_split(launches: LaunchMetrics) -> TimelineBreakdown:
    host = HostEvents(launches.profile)
    work = gpu_work(launches, host)
    layers = [Coverage(work.spans_of(KERNEL))]
    for kinds in ((GRAPH,), (COLLECTIVE,), (DEVICE_COPY, HOST_COPY)):
        added = work.spans_of(*kinds)
        layers.append(Coverage(layers[-1].union, added) if len(added.start) else layers[-1])
    gaps, series = find_gaps(launches, work, host), find_steps(launches, work, host)
    pauses = pause_causes(launches, work, host, gaps, series)
    return TimelineBreakdown(launches, host, work, BusyLayers(*layers), gaps, pauses, series)
