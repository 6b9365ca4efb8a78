"""Labels for groups of launches: the whole workload, its operator families and its phases."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
import pandas as pd

from gpuanat.analysis.metrics.table import sums
from gpuanat.analysis.profile_analysis import ProfileAnalysis
from gpuanat.analysis.summary.kernels import summed_times
from gpuanat.analysis.summary.workload import label_workload
from gpuanat.analysis.timeline.phases import OUTSIDE_RANGES, phase_groups
from gpuanat.core.arrays import Indices
from gpuanat.core.results.findings import BOUNDS, Part, Workload


def labels(analysis: ProfileAnalysis, codes: Indices, with_gaps: bool) -> list[Workload]:
    """Each group's label. With the gaps, it is of wall time where there is a timeline."""
    time_split = analysis.time_split if with_gaps else None
    groups = int(codes.max()) + 1
    weight = time_split.exposed_ns if time_split else analysis.launches.weight
    times = sums(codes * len(BOUNDS) + analysis.verdicts.bound, weight, groups * len(BOUNDS))
    by_bound = dict(zip(BOUNDS, times.reshape(groups, -1).T, strict=True))
    if time_split:
        by_bound["latency"] += sums(codes, time_split.idle_before_ns)
        by_bound["memory"] += sums(codes, time_split.copy_before_ns)
        by_bound["unknown"] += sums(codes, time_split.unlisted_before_ns)
    return [
        label_workload(
            {bound: float(time[group]) for bound, time in by_bound.items()},
            analysis.launches.taxonomy,
        )
        for group in range(groups)
    ]


def whole_workload(analysis: ProfileAnalysis) -> Workload:
    return labels(analysis, np.zeros(analysis.launches.size, dtype=np.intp), with_gaps=True)[0]


def _parts(
    analysis: ProfileAnalysis, codes: Indices, names: Sequence[str], with_gaps: bool
) -> list[Part]:
    launches = analysis.launches
    parts = (
        Part(
            name=name,
            launches=round(count),
            time_ns=time,
            share=weight / analysis.total_weight,
            bound=label.bound,
            shares=label.shares,
        )
        for name, count, time, weight, label in zip(
            names,
            sums(codes, launches["count"]).tolist(),
            summed_times(analysis, codes),
            sums(codes, launches.weight).tolist(),
            labels(analysis, codes, with_gaps),
            strict=True,
        )
    )
    return sorted(parts, key=lambda part: (-part.share, part.name))


def family_names(analysis: ProfileAnalysis) -> np.ndarray:
    return analysis.launches.family_names("other")


def families(analysis: ProfileAnalysis) -> list[Part]:
    codes, names = pd.factorize(family_names(analysis))
    return _parts(analysis, codes, list(names), with_gaps=False)


def phases(analysis: ProfileAnalysis) -> list[Part]:
    codes, names = phase_groups(analysis.profile)
    return [] if names == [OUTSIDE_RANGES] else _parts(analysis, codes, names, with_gaps=True)
