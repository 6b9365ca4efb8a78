"""Gathers everything that was found in one profile."""

from __future__ import annotations

from collections.abc import Callable
from typing import cast

import msgspec
import numpy as np
import pandas as pd

from gpuanat.analysis.levers.python_lines import PythonLines
from gpuanat.analysis.metrics.table import sums
from gpuanat.analysis.profile_analysis import ProfileAnalysis
from gpuanat.analysis.summary import breakdown, operators
from gpuanat.analysis.summary.communication import communication_findings, with_communication_levers
from gpuanat.analysis.summary.kernels import Grouping, summarise, tidy_ns
from gpuanat.analysis.summary.launch_rows import LaunchRows
from gpuanat.analysis.summary.steps import host_bound_share, step_findings
from gpuanat.analysis.summary.workload import pooled_levers, ranked
from gpuanat.analysis.timeline.phases import NO_PHASES_REMEDY, phase_groups
from gpuanat.analysis.warnings import warnings
from gpuanat.core import units
from gpuanat.core.columns import CORE_METRICS
from gpuanat.core.errors import GpuanatError
from gpuanat.core.hardware import Device
from gpuanat.core.hlo import JAX_FORMATS
from gpuanat.core.results.findings import (
    BASES,
    CONFIDENCES,
    By,
    DeviceInfo,
    Kernel,
    Lever,
    Part,
    ProfileFindings,
)
from gpuanat.core.results.groupings import ProfileWithGroupings


def profile_findings(
    analysis: ProfileAnalysis, by: By = "kernel", streamed: bool = False
) -> ProfileFindings:
    profile, launches, time_split = analysis.profile, analysis.launches, analysis.time_split
    kernels, phases = by_kernel(analysis), breakdown.phases(analysis)
    rows = {
        "kernel": lambda: kernels,
        "launch": lambda: by_launch(analysis, streamed),
        "op": lambda: _by_operator(analysis),
        "module": lambda: _by_module(analysis),
        "phase": lambda: _by_phase(analysis, phases),
    }
    bases = sums(analysis.verdicts.basis.astype(np.intp), launches.weight, len(BASES))
    doubtful = np.equal(analysis.verdicts.confidence, CONFIDENCES.index("low"))
    timed = launches.known("time_ns").any()
    timeline, steps = time_split.timeline if time_split else None, step_findings(analysis)
    return ProfileFindings(
        source=profile.source,
        format=profile.format,
        rank=profile.rank,
        process=profile.process,
        timing=profile.timing,
        device=device_info(profile.device),
        launches=round(launches["count"].sum()),
        kernel_time_ns=tidy_ns(float(np.nansum(launches.total_ns))) if timed else None,
        timeline=timeline,
        steps=steps,
        communication=communication_findings(analysis),
        workload=breakdown.whole_workload(analysis),
        levers=_profile_levers(analysis, kernels),
        kernels=rows[by](),
        warnings=warnings(analysis),
        basis_shares=dict(zip(BASES, (bases / analysis.total_weight).tolist(), strict=True)),
        doubtful_share=float(launches.weight[doubtful].sum() / analysis.total_weight),
        host_bound_share=host_bound_share(steps or timeline, launches.taxonomy),
        slow_operators=operators.slow_operators(analysis),
        families=breakdown.families(analysis),
        phases=phases,
    )


def with_groupings(findings: ProfileFindings, analysis: ProfileAnalysis) -> ProfileFindings:
    """Adds the rows by operator and by module, where the profile names any."""
    makers: dict[By, Callable[[ProfileAnalysis], list[Kernel]]] = {
        "op": _by_operator,
        "module": _by_module,
    }
    frame = analysis.profile.launches
    rows = {
        by: make(analysis) for by, make in makers.items() if by in frame and frame[by].notna().any()
    }
    if not rows:
        return findings
    return ProfileWithGroupings(**msgspec.structs.asdict(findings), groupings=rows)


def _profile_levers(analysis: ProfileAnalysis, kernels: list[Kernel]) -> list[Lever]:
    # A pooled lever has the places of its first kernel, but should have those of all.
    pooled = [
        msgspec.structs.replace(operators.with_operator_names(lever, kernels), where=[])
        for lever in with_communication_levers(analysis, pooled_levers(kernels))
    ]
    everything = np.zeros(analysis.launches.size, dtype=np.intp)
    pooled = PythonLines(analysis).placed({0: pooled}, everything)[0]
    if analysis.time_split is None:
        return ranked(pooled)
    from gpuanat.analysis.levers.fusion import with_fusions
    from gpuanat.analysis.levers.host import host_levers

    return ranked(with_fusions(ranked(pooled + host_levers(analysis)), analysis))


def by_kernel(analysis: ProfileAnalysis) -> list[Kernel]:
    """A row for each name, the costliest first."""
    launches = analysis.launches
    labels = operators.kernel_labels(analysis)
    return _costliest_first(
        analysis, Grouping(launches.kernel, launches.names, analysis.short_names, labels)
    )


def _costliest_first(analysis: ProfileAnalysis, grouping: Grouping) -> list[Kernel]:
    return sorted(summarise(analysis, grouping), key=lambda row: (-row.share, row.name))


def _by_operator(analysis: ProfileAnalysis) -> list[Kernel]:
    """A row for each operator. Kernels that have none are gathered by their family."""
    labels = "(" + breakdown.family_names(analysis) + " kernels)"
    if (op := analysis.profile.launches.get("op")) is not None:
        labels = np.where(op.notna(), op.to_numpy(dtype=object), labels)
    codes, names = pd.factorize(labels)
    titles = [operators.row_title(name) for name in names]
    return _costliest_first(analysis, Grouping(codes, list(names), list(names), titles))


def _by_module(analysis: ProfileAnalysis) -> list[Kernel]:
    """A row for each module. A launch counts for the innermost module around it."""
    if "module" not in analysis.profile.launches:
        remedy = "record a trace with with_stack=True in PyTorch 2 or later, or use --by op"
        if analysis.profile.format in JAX_FORMATS:
            remedy = "give the trace's .xplane.pb file, which holds the compiled programs"
        raise GpuanatError("it does not say which modules ran", remedy, analysis.profile.source)
    codes, names = operators.module_rows(analysis)
    ends = operators.path_ends(names)
    return _costliest_first(analysis, Grouping(codes, names, ends, ends))


def _by_phase(analysis: ProfileAnalysis, phases: list[Part]) -> list[Kernel]:
    """A row for each phase, with the label that it would have as a workload of its own."""
    if not phases:
        raise GpuanatError("it has no phases", NO_PHASES_REMEDY, analysis.profile.source)
    codes, names = phase_groups(analysis.profile)
    labelled = {phase.name: phase for phase in phases}
    rows = []
    for row in _costliest_first(analysis, Grouping(codes, names, names)):
        phase = labelled[row.name]
        shares = sorted(phase.shares.items(), key=lambda item: -item[1])
        split = ", ".join(f"{bound} {units.share(share)}" for bound, share in shares if share)
        rows.append(
            msgspec.structs.replace(
                row,
                bound=phase.bound,
                limiter=row.limiter if row.bound == phase.bound else None,
                evidence=[f"its time, gaps included: {split}"],
                metrics=dict.fromkeys(CORE_METRICS),
                will_not_help=[],
                at_roof=False,
                shapes=[],
            )
        )
    return rows


def by_launch(analysis: ProfileAnalysis, streamed: bool = False) -> list[Kernel]:
    """A row for each launch, in the file's order. Streamed rows can only be iterated."""
    rows = LaunchRows(analysis)
    return cast("list[Kernel]", rows) if streamed else list(rows)


def device_info(device: Device) -> DeviceInfo:
    architecture = device.architecture
    return DeviceInfo(
        index=device.index,
        id=device.id,
        name=device.name,
        architecture=architecture.family if architecture else None,
        kind=device.kind,
        vendor=device.vendor,
        target=(architecture.target or None) if architecture else None,
        units=device.units,
        peaks={pipe: peak for pipe, peak in device.peaks.items() if peak},
        bandwidths=dict(device.bandwidths),
        measured=dict(device.measured),
    )
