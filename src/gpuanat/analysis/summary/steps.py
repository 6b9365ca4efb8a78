"""The summary of a trace's steps: their time, their split and their share of the peak."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from gpuanat.analysis.metrics.table import LaunchMetrics
from gpuanat.analysis.profile_analysis import ProfileAnalysis
from gpuanat.core.hardware import PIPES
from gpuanat.core.profile import Mask, first_known
from gpuanat.core.results.findings import Timeline
from gpuanat.core.results.steps import HOST_CAUSES, StepKind, Steps
from gpuanat.core.taxonomy import Taxonomy

if TYPE_CHECKING:
    from gpuanat.analysis.timeline.step_breakdown import StepBreakdown


def step_findings(analysis: ProfileAnalysis) -> Steps | None:
    steps, time_split = analysis.steps, analysis.time_split
    if steps is None or time_split is None or (series := time_split.series) is None:
        return None
    launches, times = analysis.launches, steps.counted_ns
    counted = (steps.of_launch >= 0) & ~launches.in_family(["communication"])
    flops_per_s, flops_pct = _flop_rate(launches, counted, time_split.counted_ns)
    kernel_ns = np.nan_to_num(launches["time_ns"]) * counted
    whole_ns = kernel_ns.sum() + steps.graph_ns.sum()
    low, high = np.quantile(times, [0.25, 0.75])
    return Steps(
        count=len(series.kinds),
        steady=steps.count,
        warm_up=int(series.warm_up.sum()),
        cut=int(series.cut.sum()),
        source=steps.source,
        found_from=series.marker.title,
        period_ns=steps.period_ns,
        min_ns=float(times.min()),
        max_ns=float(times.max()),
        spread=float(high - low) / (steps.period_ns or 1.0) if steps.count > 1 else None,
        flops_per_s=flops_per_s,
        flops_pct=flops_pct,
        flops_coverage=float(
            kernel_ns[launches.known("flops", "dram_bytes")].sum() / (whole_ns or 1)
        ),
        kernel_ns=float(steps.kernel_ns.mean()),
        graph_ns=float(steps.graph_ns.mean()),
        copy_ns=float(steps.copy_ns.mean()),
        communication_ns=float(steps.communication_ns.mean()),
        idle_ns=float(steps.idle_ns.mean()),
        idle_by_cause_ns={cause: float(t.mean()) for cause, t in steps.idle_by_cause_ns.items()},
        profiler_ns=time_split.profiler_ns(time_split.counted_gaps) / steps.count,
        kinds=_kinds(steps),
    )


def host_bound_share(times: Steps | Timeline | None, taxonomy: Taxonomy) -> float | None:
    """The share of the time in which the GPU waits for the host, if the host is a limit."""
    if times is None:
        return None
    share = sum(times.idle_by_cause_ns[cause] for cause in HOST_CAUSES) / times.counted_ns
    return share if share >= taxonomy.threshold("host_bound_share") else None


def _flop_rate(
    launches: LaunchMetrics, counted: Mask, time_ns: float
) -> tuple[float | None, float | None]:
    """FLOP/s, and its percentage of the peak of the pipe that does most of the work."""
    # The file's own columns give an operator's FLOPs once, on its longest kernel.
    by_pipe = {pipe: np.nansum(launches.measured(f"{pipe}_flops")[counted]) for pipe in PIPES}
    flops = first_known(launches.measured("flops"), 0.0)[counted].sum() + by_pipe["matrix_int8"]
    if not flops:
        return None, None
    rate = float(1e9 * flops / time_ns)
    leading = max(by_pipe, key=by_pipe.__getitem__)
    peak = launches.device.peaks.get(leading) if by_pipe[leading] else None
    return rate, 100 * rate / peak if peak else None


def _kinds(steps: StepBreakdown) -> list[StepKind]:
    kinds = np.array(steps.kinds, dtype=object)
    return [
        StepKind(
            name=name,
            count=int((kinds == name).sum()),
            period_ns=float(np.median(steps.counted_ns[kinds == name])),
        )
        for name in dict.fromkeys(filter(None, steps.kinds))
    ]
