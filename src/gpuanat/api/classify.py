"""gpuanat.load and gpuanat.classify"""

from __future__ import annotations

from collections.abc import Sequence
from math import nan
from typing import Any, get_args

import pandas as pd

from gpuanat.analysis.profile_analysis import ProfileAnalysis
from gpuanat.api import inputs
from gpuanat.api.inputs import Sources, Specs
from gpuanat.api.profile import Profile, document
from gpuanat.core.errors import GpuanatError
from gpuanat.core.results.findings import By, Findings
from gpuanat.pipeline.findings import analyse_all, findings_of, with_reference
from gpuanat.pipeline.loading import HotspotOptions, Path, load_all
from gpuanat.render.documents.tables import kernel_records

_LEVER_FIELDS = (
    "id",
    "title",
    "speedup",
    "gain",
    "why",
    "change",
    "watch",
    "kernels",
    "speedup_low",
    "speedup_high",
    "gain_low",
    "gain_high",
    "confidence",
    "expected_gain",
)


class Classification:
    """Verdicts and levers. In every frame, `profile` is a row number of `profiles`."""

    def __init__(self, findings: Findings, analysed: Sequence[ProfileAnalysis]) -> None:
        self._findings, self._analysed = findings, analysed

    def __repr__(self) -> str:
        labels = ", ".join(f"{p.source}: {p.workload.bound}" for p in self._findings.profiles)
        return f"<Classification {labels}>"

    def _repr_html_(self) -> str:
        from gpuanat.render.html import notebook_html

        return notebook_html(self._findings, self._findings.by)

    @property
    def profiles(self) -> pd.DataFrame:
        """A row for each profile: its device, totals, label and the share of each bound.

        `steps`, `step_ns`, `span_ns`, `idle_ns` and `paused_ns` are NaN unless a trace gives them.
        """
        return pd.DataFrame(
            {
                "source": profile.source,
                "format": profile.format,
                "rank": profile.rank,
                "process": profile.process,
                "gpu": profile.device.index,
                "device": profile.device.id or profile.device.name,
                "launches": profile.launches,
                "kernel_time_ns": profile.kernel_time_ns,
                "bound": profile.workload.bound,
                **{f"{bound}_share": share for bound, share in profile.workload.shares.items()},
                "steps": profile.steps.count if profile.steps else nan,
                "step_ns": profile.steps.period_ns if profile.steps else nan,
                "span_ns": profile.timeline.span_ns if profile.timeline else nan,
                "idle_ns": profile.timeline.idle_ns if profile.timeline else nan,
                "paused_ns": profile.timeline.paused_ns if profile.timeline else nan,
            }
            for profile in self._findings.profiles
        )

    @property
    def kernels(self) -> pd.DataFrame:
        """The report's rows, with the columns of `--format csv`."""
        return pd.DataFrame(kernel_records(self._findings))

    @property
    def launches(self) -> pd.DataFrame:
        """Every launch with its own verdict, and the metrics that the files allow."""
        frames = [
            one.frame().assign(source=one.profile.source, profile=place)
            for place, one in enumerate(self._analysed)
        ]
        return pd.concat(frames, ignore_index=True)

    @property
    def levers(self) -> pd.DataFrame:
        """What could be done, ranked within each profile by the share of its time saved."""
        rows = [
            (profile.source, place, *(getattr(lever, field) for field in _LEVER_FIELDS))
            for place, profile in enumerate(self._findings.profiles)
            for lever in profile.levers
        ]
        return pd.DataFrame(rows, columns=["source", "profile", *_LEVER_FIELDS])

    @property
    def warnings(self) -> pd.DataFrame:
        rows = [
            (profile.source, place, notice.code, notice.message)
            for place, profile in enumerate(self._findings.profiles)
            for notice in profile.warnings
        ]
        return pd.DataFrame(rows, columns=["source", "profile", "code", "message"])

    def to_dict(self) -> dict[str, Any]:
        """What `--format json` prints."""
        return document(self._findings)


def load(
    source: Sources,
    *,
    device: str | None = None,
    spec: Specs = None,
    kernel: str | None = None,
    phase: str | None = None,
    decimal: str | None = None,
) -> list[Profile]:
    """Read files or folders: one profile for each process and GPU.

    The keywords are the command line's options. Raises GpuanatError for bad input.
    """
    load_options = inputs.load_options(device, spec, kernel, phase, decimal)
    return [Profile(profile) for profile in load_all(inputs.sources(source), load_options)]


def classify(
    source: Sources,
    *,
    by: By = "kernel",
    workload: str | None = None,
    device: str | None = None,
    spec: Specs = None,
    kernel: str | None = None,
    phase: str | None = None,
    decimal: str | None = None,
    source_root: Path | None = None,
) -> Classification:
    """Classify files, folders, or the profiles that `load` returned.

    Raises GpuanatError for bad input.
    """
    if by not in get_args(By):
        raise GpuanatError(f"cannot group by {by!r}", f"use one of {', '.join(get_args(By))}")
    load_options = inputs.load_options(device, spec, kernel, phase, decimal)
    analysis = analyse_all(load_all(inputs.sources(source), load_options))
    findings = findings_of(analysis, by, HotspotOptions(inputs.source_root(source_root)))
    return Classification(with_reference(findings, workload), analysis)
