"""A profile with a verdict and lever estimates for every launch."""

from __future__ import annotations

import shlex
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from gpuanat.analysis.kernel_names import short_names
from gpuanat.analysis.levers.rules import LeverEstimate, estimate_levers
from gpuanat.analysis.metrics.achievable import derive_achievable
from gpuanat.analysis.metrics.derive import derive_metrics
from gpuanat.analysis.metrics.table import LaunchMetrics
from gpuanat.analysis.verdicts.bounds import LIMITERS, Verdicts, decide
from gpuanat.core.columns import METRICS
from gpuanat.core.hlo import JAX_FORMATS
from gpuanat.core.profile import Numbers, Profile
from gpuanat.core.results.findings import BASES, BOUNDS, CONFIDENCES
from gpuanat.core.taxonomy import Taxonomy

# The timeline's modules are imported on demand, since a counter export needs none of them.
if TYPE_CHECKING:
    from gpuanat.analysis.timeline.breakdown import TimelineBreakdown
    from gpuanat.analysis.timeline.collectives import CollectiveLog
    from gpuanat.analysis.timeline.step_breakdown import StepBreakdown


@dataclass(frozen=True)
class ProfileAnalysis:
    profile: Profile
    launches: LaunchMetrics
    verdicts: Verdicts
    given_estimates: list[LeverEstimate] | None = None  # in place of those of the lever rules

    @cached_property
    def estimates(self) -> list[LeverEstimate]:
        if self.given_estimates is not None:
            return self.given_estimates
        with np.errstate(all="ignore"):
            return estimate_levers(self.launches, self.verdicts)

    @cached_property
    def total_weight(self) -> float:
        return float(self.launches.weight.sum()) or 1.0

    @cached_property
    def time_split(self) -> TimelineBreakdown | None:
        """How the GPU spent its time, where the profile has a true timeline."""
        if self.profile.timing != "trace" or not self.launches.known("start_ns").any():
            return None
        from gpuanat.analysis.timeline.breakdown import time_split

        return time_split(self.launches)

    @cached_property
    def steps(self) -> StepBreakdown | None:
        """The steady steps, where the timeline has steps."""
        if self.time_split is None:
            return None
        from gpuanat.analysis.timeline.step_breakdown import step_breakdown

        return step_breakdown(self.time_split)

    @cached_property
    def collectives(self) -> CollectiveLog | None:
        if not len(rows := np.flatnonzero(self.launches.in_family(["communication"]))):
            return None
        from gpuanat.analysis.timeline.collectives import collective_log

        return collective_log(self.launches, rows, self.time_split)

    @cached_property
    def gain_weights(self) -> Numbers:
        """For each launch, the gain from saving one unit of its time."""
        if self.time_split is None:
            return np.broadcast_to(1 / self.total_weight, self.launches.size)
        return self.time_split.gain_per_kernel_ns()

    @cached_property
    def short_names(self) -> list[str]:
        """In the order of `launches.names`."""
        short = short_names(self.launches.names, self.launches.taxonomy.names)
        if "nickname" in (frame := self.profile.launches):
            short |= _nicknames(frame)
        return [short[name] for name in self.launches.names]

    @cached_property
    def recipe_command(self) -> str:
        """The command that prints how to collect what a doubtful verdict lacks."""
        device = self.profile.device
        codes = {notice.code for notice in self.profile.warnings}
        if self.profile.format in JAX_FORMATS and "no-shapes" in codes:
            return "gpuanat recipe --tool jax"
        if self.profile.format not in JAX_FORMATS and "graph-without-shapes" in codes:
            return "gpuanat recipe --tool torch-graph"
        if "no-shapes" in codes:
            return "gpuanat recipe --tool torch"
        if device.id and device.id.replace("-", "").replace("_", "").isalnum():
            spec = f" --spec {shlex.quote(device.spec_file)}" if device.spec_file else ""
            return f"gpuanat recipe --device {device.id}{spec}"
        tool = {"amd": " --tool rocprofv3", "nvidia": " --tool ncu"}.get(device.vendor or "", "")
        return f"gpuanat recipe{tool}"

    def part(self, rows: slice) -> ProfileAnalysis:
        """These launches alone, with the shares and gains that they have in the whole profile."""

        def cut(values: Iterable[Any]) -> Iterator[Any]:
            return (value[rows] if np.ndim(value) else value for value in values)

        launches, verdicts = self.launches.part(rows), Verdicts(*cut(vars(self.verdicts).values()))
        estimates = [LeverEstimate(*cut(estimate)) for estimate in self.estimates]
        part = ProfileAnalysis(launches.profile, launches, verdicts, estimates)
        vars(part).update(total_weight=self.total_weight, gain_weights=self.gain_weights[rows])
        return part

    def frame(self) -> pd.DataFrame:
        """The launches with their verdicts and derived metrics."""
        verdicts, own = self.verdicts, self.profile.launches
        labels = {
            "bound": pd.Categorical.from_codes(verdicts.bound, pd.Index(BOUNDS)),
            "limiter": pd.Categorical.from_codes(verdicts.limiter - 1, pd.Index(LIMITERS[1:])),
            "confidence": pd.Categorical.from_codes(verdicts.confidence, pd.Index(CONFIDENCES)),
            "basis": pd.Categorical.from_codes(verdicts.basis, pd.Index(BASES)),
        }
        derived = {
            name: np.array(values)
            for name, values in self.launches.columns.items()
            if name in METRICS and (name.endswith("_pct") or name not in own)
        }
        added = pd.DataFrame(labels | derived, index=own.index)
        return pd.concat([own.drop(columns=list(derived), errors="ignore"), added], axis=1)


def _nicknames(launches: pd.DataFrame) -> dict[str, str]:
    """Kernels that share a nickname are numbered, because no two short names may be the same."""
    named = (
        launches[["name", "nickname"]].dropna().drop_duplicates().astype(str).sort_values("name")
    )
    repeats = named.groupby("nickname").cumcount()
    return {
        name: f"{nickname} #{repeat + 1}" if repeat else nickname
        for name, nickname, repeat in zip(named["name"], named["nickname"], repeats, strict=True)
    }


def analyse(profile: Profile, taxonomy: Taxonomy) -> ProfileAnalysis:
    if profile.format in JAX_FORMATS:
        taxonomy = taxonomy.with_jax_advice(taxonomy)
    # Absurd values may overflow on the way; they end as NaN, or as a failed launch.
    with np.errstate(all="ignore"):
        launches = derive_metrics(profile, taxonomy)
        verdicts = decide(launches)
        derive_achievable(launches, *map(verdicts.is_limited_by, ("matrix", "dram")))
        return ProfileAnalysis(profile, launches, verdicts)
