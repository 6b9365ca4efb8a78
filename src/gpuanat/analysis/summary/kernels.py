"""Groups launches into the rows of a report, and gives each its verdict and evidence."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from gpuanat.analysis.levers.next_measurement import next_measurement
from gpuanat.analysis.levers.python_lines import PythonLines
from gpuanat.analysis.levers.ranking import at_roof, group_levers, will_not_help
from gpuanat.analysis.metrics.table import Row, sums
from gpuanat.analysis.profile_analysis import ProfileAnalysis
from gpuanat.analysis.summary.communication import with_collectives
from gpuanat.analysis.summary.operators import RowOperator, row_operators
from gpuanat.analysis.verdicts.bounds import LIMITERS
from gpuanat.analysis.verdicts.evidence import EvidenceWriter, LaunchVerdict
from gpuanat.core.arrays import Indices
from gpuanat.core.columns import CORE_METRICS, METRICS
from gpuanat.core.profile import Numbers
from gpuanat.core.results.findings import BOUNDS, Kernel, ShapeSplit
from gpuanat.core.units import whole_or_none

_MOST_SHAPES = 8
_OPERATOR_COUNTS = ("_bytes", "flops")


class Grouping(NamedTuple):
    """Which row of the report each launch belongs to."""

    codes: Indices
    names: Sequence[str]
    short_names: Sequence[str]
    labels: Sequence[str | None] | None = None


def typical_launches(analysis: ProfileAnalysis, codes: Indices) -> Indices:
    """For each group, the middle launch of the verdict that holds most of its time."""
    launches, verdicts = analysis.launches, analysis.verdicts
    groups = int(codes.max()) + 1
    if groups == launches.size:
        return np.argsort(codes)
    # A failed launch has no time; it still names a kernel that has no other.
    weight = launches.weight + 1e-9
    bound = _heaviest(codes, verdicts.bound, weight, len(BOUNDS))
    weight = weight * (verdicts.bound == bound[codes])
    limiter = _heaviest(codes, verdicts.limiter, weight, len(LIMITERS))
    weight = weight * (verdicts.limiter == limiter[codes])
    chosen = np.flatnonzero(weight)
    # Utilization breaks ties in time, so that the order of the rows never picks the launch.
    keys = (launches["busiest_pct"], launches["time_ns"], codes)
    order = chosen[np.lexsort([key[chosen] for key in keys])]
    share = weight[order] / np.bincount(codes, weight)[codes[order]]
    return order[np.searchsorted(np.cumsum(share), np.arange(groups) + 0.5 - 1e-7)]


def _heaviest(codes: Indices, labels: np.ndarray, weight: Numbers, kinds: int) -> Indices:
    groups = int(codes.max()) + 1
    totals = np.bincount(codes * kinds + labels, weight, minlength=groups * kinds)
    return np.asarray(totals.reshape(groups, kinds).argmax(axis=1))


def launches_at(analysis: ProfileAnalysis, indices: Indices) -> list[LaunchVerdict]:
    launches = analysis.launches
    names = ("failure", "note", "op", "op_shapes", "vendor_bound")
    texts = zip(*(launches.texts(name, indices) for name in names), strict=True)
    return [
        LaunchVerdict(row, verdict, dict(zip(names, text, strict=True)))
        for row, verdict, text in zip(
            launches.rows(indices), analysis.verdicts.at(indices), texts, strict=True
        )
    ]


def summarise(analysis: ProfileAnalysis, grouping: Grouping) -> list[Kernel]:
    """A row for each group, in the order of the groups' codes."""
    codes = grouping.codes
    typical = typical_launches(analysis, codes)
    rows = kernel_rows(analysis, grouping, typical, row_operators(analysis, codes))
    return with_collectives(analysis, rows, codes, typical)


def kernel_rows(
    analysis: ProfileAnalysis,
    grouping: Grouping,
    typical: Indices,
    operators: Sequence[RowOperator],
) -> list[Kernel]:
    """The rows, without what the log of collectives adds to them."""
    launches, codes = analysis.launches, grouping.codes
    writer = EvidenceWriter(launches.taxonomy, launches.device)
    weights = sums(codes, launches.weight)
    counts = np.bincount(codes, launches["count"]).tolist()
    times = summed_times(analysis, codes)
    levers, futile = group_levers(analysis, codes, typical)
    levers = PythonLines(analysis).placed(levers, codes)
    shapes = _shape_splits(analysis, codes)
    carried = launches.measured("dram_bytes")[typical]
    kernels = []
    for code, launch in enumerate(launches_at(analysis, typical)):
        row, verdict = launch.row, launch.verdict
        kernels.append(
            Kernel(
                name=grouping.names[code],
                short_name=grouping.short_names[code],
                id=whole_or_none(row.get("id")),
                launches=round(counts[code]),
                time_ns=times[code],
                share=float(weights[code] / analysis.total_weight),
                bound=verdict.bound,
                limiter=verdict.limiter,
                confidence=verdict.confidence,
                basis=verdict.basis,
                evidence=writer.evidence(launch),
                metrics=_metrics(row, counts_are_own=not math.isnan(carried[code])),
                levers=levers.get(code, []),
                will_not_help=futile.get(code, []) + will_not_help(analysis, launch),
                at_roof=at_roof(analysis, launch, levers.get(code, [])),
                collect=next_measurement(analysis, launch, levers.get(code, [])),
                shapes=shapes.get(code, []),
                label=grouping.labels[code] if grouping.labels else None,
                **operators[code]._asdict(),
            )
        )
    return kernels


def summed_times(analysis: ProfileAnalysis, codes: Indices) -> list[float | None]:
    total = analysis.launches.total_ns
    timed = np.bincount(codes, ~np.isnan(total)).tolist()
    times = sums(codes, total).tolist()
    return [tidy_ns(time) if known else None for time, known in zip(times, timed, strict=True)]


def tidy_ns(time_ns: float) -> float:
    """Without the float noise that scaling units leaves, and whole where it can be."""
    rounded = round(time_ns, 3)
    return int(rounded) if rounded.is_integer() else rounded


def _metrics(row: Row, counts_are_own: bool) -> dict[str, float | None]:
    metrics: dict[str, float | None] = dict.fromkeys(CORE_METRICS)
    # An operator's counts are given once, on its longest kernel, so that they can be summed.
    borrowed = (
        row.get("modelled") and row.get("work_time_ns") != row.get("time_ns") and not counts_are_own
    )
    for name, value in row.items():
        if name in METRICS and not (
            borrowed and name.endswith(_OPERATOR_COUNTS) and "_per_" not in name
        ):
            metrics[name] = int(value) if value.is_integer() and abs(value) < 2**53 else value
    return metrics


def _shape_splits(analysis: ProfileAnalysis, codes: Indices) -> dict[int, list[ShapeSplit]]:
    launches, verdicts = analysis.launches, analysis.verdicts
    kinds = np.bincount(np.unique(codes * len(BOUNDS) + verdicts.bound) // len(BOUNDS))
    split = (kinds > 1)[codes]
    if not split.any():
        return {}
    keys = ["code", "blocks", "threads", "bound", "limiter"]
    columns: tuple[np.ndarray, ...] = (
        codes,
        launches["blocks"],
        launches["threads_per_block"],
        verdicts.bound,
        verdicts.limiter,
        launches["count"],
        launches.total_ns,
    )
    frame = pd.DataFrame(
        {key: column[split] for key, column in zip([*keys, "count", "time"], columns, strict=True)}
    )
    totals = frame.groupby(keys, dropna=False).sum(min_count=1).reset_index()
    costliest = (
        totals.sort_values(["time", "count"], ascending=False).groupby("code").head(_MOST_SHAPES)
    )
    splits: dict[int, list[ShapeSplit]] = {}
    for code, blocks, threads, bound, limiter, count, time in costliest.to_numpy().tolist():
        splits.setdefault(int(code), []).append(
            ShapeSplit(
                blocks=whole_or_none(blocks),
                threads_per_block=whole_or_none(threads),
                launches=round(count),
                time_ns=None if math.isnan(time) else tidy_ns(time),
                bound=BOUNDS[int(bound)],
                limiter=LIMITERS[int(limiter)],
            )
        )
    return splits
