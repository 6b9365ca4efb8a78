"""Builds the projected Profile, on a timeline that is replayed with the new durations."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd

from gpuanat.analysis.predict import pipes
from gpuanat.analysis.predict.cpu import project_to_cpu
from gpuanat.analysis.predict.gpu import project_to_gpu
from gpuanat.analysis.predict.replay import Clocks, replay, stretched
from gpuanat.analysis.predict.result import Projection
from gpuanat.analysis.profile_analysis import ProfileAnalysis
from gpuanat.analysis.timeline.spans import Spans
from gpuanat.analysis.timeline.work import ranges_of
from gpuanat.core.columns import TIME_COLUMNS
from gpuanat.core.errors import Notice
from gpuanat.core.hardware import Device
from gpuanat.core.profile import Numbers, Profile, first_known, ratio


def is_same(source: Device, target: Device) -> bool:
    return source.id == target.id and source.units == target.units


def with_measured_roofs(analysis: ProfileAnalysis) -> Device:
    """The profile's GPU. What the catalog lacks comes from the export's own clock and roofs."""
    launches, device = analysis.launches, analysis.profile.device

    def usual(name: str) -> float | None:
        return float(np.nanmedian(launches[name])) if launches.known(name).any() else None

    units, clock_hz = device.units or usual("units"), device.clock_hz or usual("clock_hz")
    per_clock = device.architecture.flops_per_clock if device.architecture else {}
    peaks = {
        pipe: rate * units * clock_hz for pipe, rate in per_clock.items() if units and clock_hz
    }
    dram = usual("peak_dram_bytes_per_s")
    return replace(
        device,
        units=round(units) if units else None,
        clock_hz=clock_hz,
        peaks=peaks | dict(device.peaks),
        bandwidths=({"dram": dram} if dram else {}) | dict(device.bandwidths),
    )


def project(analysis: ProfileAnalysis, target: Device) -> Projection:
    if is_same(analysis.profile.device, target):
        time = analysis.launches["time_ns"]
        return Projection(time, time, time, ~np.isnan(time), columns={}, copy_factors={})
    with np.errstate(all="ignore"):
        found = (project_to_cpu if target.kind == "cpu" else project_to_gpu)(analysis, target)
    return replace(found, warnings=(*found.warnings, *_missing_pipes(analysis, target)))


def _missing_pipes(analysis: ProfileAnalysis, target: Device) -> Iterator[Notice]:
    launches = analysis.launches
    for pipe, leans in pipes.leading_matrix_pipe(launches).items():
        used = (leans & (launches["matrix_pct"] > 0)).any()
        if used and (other := pipes.pipe_on(target, pipe)) != pipe:
            yield Notice(
                "precision-changed",
                f"{target.id} has no {pipe.replace('_', ' ')} pipe, so that work is put on its "
                f"{other.replace('_', ' ')} pipe, with the same bytes.",
            )


def replayed(before: ProfileAnalysis, projection: Projection, time_ns: Numbers) -> Clocks | None:
    """The timeline if the launches took `time_ns`. None if the profile has no true timeline."""
    if before.time_split is None:
        return None
    launches, transfers = before.profile.launches, before.profile.transfers
    graphs = ranges_of(before.launches, "graph")
    spans = zip(Spans.of(launches), Spans.of(transfers), graphs, strict=True)
    factors = (
        first_known(ratio(time_ns, before.launches["time_ns"]), 1.0),
        _copy_factors(transfers, projection),
        np.ones(len(graphs.start)),
    )
    busy = stretched(Spans(*map(np.concatenate, spans)), np.concatenate(factors))
    return replay(before.time_split, busy)


def projected_profile(before: ProfileAnalysis, projection: Projection, target: Device) -> Profile:
    measured = before.profile
    if is_same(measured.device, target):
        return measured
    old = measured.launches
    factor = first_known(ratio(projection.time_ns, old["time_ns"].to_numpy()), 1.0)
    changed = {name: new for name, new in projection.columns.items() if new is not None}
    changed |= {name: old[name].to_numpy() * factor for name in TIME_COLUMNS if name in old}
    launches = old.drop(columns=list(projection.columns), errors="ignore").assign(**changed)
    transfers = measured.transfers
    copy_ns = transfers["time_ns"].astype(float) * _copy_factors(transfers, projection)
    transfers = transfers.assign(time_ns=copy_ns)
    found = replace(measured, device=target, launches=launches, transfers=transfers, warnings=())
    clocks = replayed(before, projection, projection.time_ns)
    return _on_new_timeline(found, clocks) if clocks else found


def _copy_factors(transfers: pd.DataFrame, projection: Projection) -> Numbers:
    factors = transfers["kind"].astype(object).map(projection.copy_factors).astype(float)
    return np.asarray(factors.fillna(1.0), dtype=np.float64)


def _on_new_timeline(profile: Profile, clocks: Clocks) -> Profile:
    def moved(frame: pd.DataFrame) -> pd.DataFrame:
        by_column = {"start_ns": clocks.gpu, "call_ns": clocks.host}
        return frame.assign(
            **{
                name: clock(frame[name].to_numpy(dtype=float))
                for name, clock in by_column.items()
                if name in frame
            }
        )

    def retimed(frame: pd.DataFrame) -> pd.DataFrame:
        on_gpu = frame["kind"].isin(["graph", "excluded"]).to_numpy()
        start, end = (np.where(on_gpu, clocks.gpu(t), clocks.host(t)) for t in Spans.of(frame))
        return frame.assign(start_ns=start, time_ns=end - start)

    return replace(
        profile,
        launches=moved(profile.launches),
        transfers=moved(profile.transfers),
        ranges=retimed(profile.ranges),
        host_events=None if profile.host_events is None else retimed(profile.host_events),
    )
