"""Wording that the terminal, Markdown and HTML overviews share."""

from __future__ import annotations

import os
from collections import defaultdict
from collections.abc import Sequence

from gpuanat.core import units
from gpuanat.core.errors import Notice
from gpuanat.core.results.findings import Findings, ProfileFindings
from gpuanat.core.results.overview import Job, Report, Straggler
from gpuanat.core.titles import late_rank_text, profile_title

_CAUSES = {
    "kernels": "its own kernels take {} longer",
    "copies": "its copies take {} longer",
    "idle": "its GPU idles {} longer, so look at its host and its input",
}


def common_folder(profiles: Sequence[ProfileFindings]) -> str:
    """The folder that all sources begin with, with its last separator."""
    start = os.path.commonprefix([profile.source.rstrip(os.sep) for profile in profiles])  # noqa: RUF071
    folder = start[: start.rfind(os.sep) + 1]
    return "" if folder == os.sep else folder


def titles(profiles: Sequence[ProfileFindings]) -> list[str]:
    """Each profile's title, less the common folder."""
    by_source = defaultdict(list)
    for profile in profiles:
        by_source[profile.source].append(profile)
    cut = len(common_folder(profiles))
    return [profile_title(one, by_source[one.source])[cut:] for one in profiles]


def summary(report: Report) -> str:
    profiles = report.profiles
    text = units.counted(len(profiles), "profile")
    if folder := common_folder(profiles):
        text += f" in {folder}"
    text += f": {units.counted(sum(profile.launches for profile in profiles), 'launch')}"
    if report.overview.kernel_time_ns:
        text += f", {units.duration(report.overview.kernel_time_ns)} of kernel time"
    return text


def where(places: Sequence[int], names: Sequence[str]) -> str:
    more = len(places) - 1
    return names[places[0]] + (f" and {more:,} more" if more else "")


def kernel_coverage(report: Report, shown: int) -> str | None:
    """What the batch's ranking of kernels leaves out."""
    kernels, notes = report.overview.kernels, []
    if shown < len(kernels):
        covered = units.share(sum(kernel.share for kernel in kernels[:shown]))
        notes.append(f"These {shown:,} of {len(kernels):,} cover {covered} of the kernel time.")
    if untimed := sum(profile.kernel_time_ns is None for profile in report.profiles):
        notes.append(f"This leaves out {units.counted(untimed, 'profile')} without durations.")
    return " ".join(notes) or None


def lever_total(report: Report) -> str:
    """The time behind the column "of batch"."""
    overview = report.overview
    total = f"The batch takes {units.duration(overview.time_ns)}"
    if any(profile.timeline for profile in report.profiles):
        total += ", including the copies and idle time of its traces"
    return f"{total}. Each lever is estimated on its own, so the savings do not add up."


def job_lines(job: Job, names: Sequence[str]) -> list[str]:
    ranks = len(job.profiles)
    lines = [f"{names[one.profile]} {straggling(one, ranks)}" for one in job.stragglers]
    lines = lines or [f"None among the {ranks:,} ranks of {where(job.profiles, names)}."]
    if waiting := job.waiting:
        late = late_rank_text(waiting.late_rank)
        culprit = f" Here {late}." if job.stragglers else ""
        lines.append(
            f"In the mean rank's collectives, {units.duration(waiting.waiting_ns)} is waiting and "
            f"{units.duration(waiting.transfer_ns)} is transfer.{culprit}"
        )
    return lines


def straggling(straggler: Straggler, ranks: int) -> str:
    """What follows the straggler's name."""
    delay = f"{units.duration(straggler.delay_ns)} longer"
    share = f"({units.share(straggler.share)} of their time)"
    most = f", most of all {straggler.kernel}" if straggler.kernel else ""
    if straggler.basis != "collectives":
        return f"runs its kernels {delay} than the rest of {ranks:,} ranks {share}{most}."
    cause = f"; {_CAUSES[straggler.cause]}" if straggler.cause in _CAUSES else ""
    return (
        f"holds up a job of {ranks:,} ranks: the rest spend {delay} in collectives {share}, "
        f"waiting for it{cause.format(units.duration(straggler.excess_ns))}{most}."
    )


def narrowing(kernel: str | None, phase: str | None) -> str | None:
    globs = [f"{noun} {glob}" for noun, glob in (("kernel", kernel), ("phase", phase)) if glob]
    if not globs:
        return None
    return f"Only launches that match {' and '.join(globs)}; profiles with none are left out."


def gathered_warnings(findings: Findings) -> list[Notice]:
    """One warning of each kind, since a batch repeats them for file after file."""
    if len(findings.profiles) == 1:
        return findings.profiles[0].warnings
    by_code: dict[str, list[tuple[str, Notice]]] = defaultdict(list)
    for profile in findings.profiles:
        for notice in profile.warnings:
            by_code[notice.code].append((profile.source, notice))
    gathered = []
    for code, ((source, first), *rest) in by_code.items():
        more = f" (and {len(rest):,} more of this kind)" if rest else ""
        gathered.append(Notice(code, f"{source}{more}: {first.message}"))
    return gathered
