"""From profiles to verdicts."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, TypeVar

import msgspec

from gpuanat.analysis.profile_analysis import ProfileAnalysis, analyse
from gpuanat.analysis.summary.findings import profile_findings
from gpuanat.catalog.taxonomy import load_taxonomy
from gpuanat.core.errors import GpuanatError
from gpuanat.core.instructions import TABLE_FORMATS
from gpuanat.core.profile import Profile
from gpuanat.core.results.findings import By, Findings, ProfileFindings
from gpuanat.pipeline.loading import HotspotOptions

if TYPE_CHECKING:
    from gpuanat.analysis.timeline.collectives import CollectiveLog

AnyFindings = TypeVar("AnyFindings", bound=Findings)


def analyse_all(profiles: Sequence[Profile]) -> list[ProfileAnalysis]:
    return [analyse(with_tables_read(profile), load_taxonomy()) for profile in profiles]


def with_tables_read(profile: Profile) -> Profile:
    """The profile with the launch columns that only its instruction tables can give."""
    if "instruction_table" not in profile.launches and profile.format not in TABLE_FORMATS:
        return profile
    from gpuanat.pipeline.hotspots.instruction_tables import with_table_columns

    return with_table_columns(profile)


def findings_of(
    analysis: Sequence[ProfileAnalysis], by: By, hotspots: HotspotOptions, streamed: bool = False
) -> Findings:
    profiles = [_profile_findings(one, by, hotspots, streamed) for one in analysis]
    logs = [one.collectives for one in analysis]
    return Findings(by=by, profiles=with_ranks_compared(profiles, logs))


def with_ranks_compared(
    profiles: list[ProfileFindings], logs: Sequence[CollectiveLog | None]
) -> list[ProfileFindings]:
    """`logs` holds the collectives of each profile."""
    if sum(log is not None for log in logs) < 2:
        return profiles
    from gpuanat.analysis.summary.ranks import across_ranks

    return across_ranks(profiles, logs, load_taxonomy())


def _profile_findings(
    analysis: ProfileAnalysis, by: By, options: HotspotOptions, streamed: bool
) -> ProfileFindings:
    findings = profile_findings(analysis, by, streamed)
    if "instruction_table" not in analysis.profile.launches:
        return findings
    from gpuanat.pipeline.hotspots.places import findings_with_hotspots

    return findings_with_hotspots(findings, analysis, by, options)


def with_reference(findings: AnyFindings, name: str | None) -> AnyFindings:
    """The findings, each profile set beside the reference workload of this name."""
    if name is None:
        return findings
    from gpuanat.analysis.summary.reference import beside_reference
    from gpuanat.catalog.workloads import load_workloads

    if (expected := load_workloads().get(name.lower())) is None:
        raise GpuanatError(
            f"{name!r} is no reference workload", f"use one of {', '.join(load_workloads())}"
        )
    profiles = [
        msgspec.structs.replace(
            profile, reference=beside_reference(profile, name.lower(), expected, load_taxonomy())
        )
        for profile in findings.profiles
    ]
    return msgspec.structs.replace(findings, profiles=profiles)
