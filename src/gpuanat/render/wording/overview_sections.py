"""The tables of a batch's overview, for the terminal and for Markdown."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from gpuanat.core import units
from gpuanat.core.results.findings import By, ProfileFindings
from gpuanat.core.results.overview import Report
from gpuanat.core.titles import device_title
from gpuanat.render.wording import batch_phrases, phrases

_LEVERS = 5
_LONGEST_REPEATED = 40  # a longer name of a profile is printed only once


class Section(NamedTuple):
    title: str
    rows: list[dict[str, str]]
    note: str | None = None


def sections(report: Report, by: By, top: int, wide: bool) -> Iterator[Section]:
    names = batch_phrases.titles(report.profiles)
    profiles = [_profile_row(*pair, wide) for pair in zip(report.profiles, names, strict=True)]
    if not any(profile.steps for profile in report.profiles):
        profiles = [{key: cell for key, cell in row.items() if key != "step"} for row in profiles]
    if not wide or max(map(len, names)) > _LONGEST_REPEATED:
        # With no room for their names, the tables below refer to profiles by number.
        names = [f"#{place + 1}" for place in range(len(names))]
        profiles = [{"#": name[1:]} | row for name, row in zip(names, profiles, strict=True)]
    yield Section(batch_phrases.summary(report), profiles)
    noun = "kernel" if by == "launch" else by
    kernels = [
        {
            noun: kernel.title,
            "calls": f"{kernel.launches:,}",
            "time": units.duration(kernel.time_ns),
            "share": units.share(kernel.share),
            "bound": kernel.bound,
            "limiter": kernel.limiter or units.MISSING,
            "most in": batch_phrases.where(kernel.profiles, names),
        }
        for kernel in report.overview.kernels[: top or None]
    ]
    if kernels:
        coverage = batch_phrases.kernel_coverage(report, len(kernels))
        yield Section(f"Costliest {noun}s", kernels, coverage)
    levers = [
        {
            "lever": lever.title,
            "saves": units.duration(lever.saved_ns),
            "of batch": units.share(lever.gain),
            "most in": batch_phrases.where(lever.profiles, names),
        }
        for lever in report.overview.levers[:_LEVERS]
    ]
    if levers:
        yield Section("Most valuable levers", levers, batch_phrases.lever_total(report))


def _profile_row(profile: ProfileFindings, name: str, wide: bool) -> dict[str, str]:
    shares = [f"{bound} {share}" for bound, share in phrases.split(profile.workload)]
    first = phrases.first_levers(profile, 1)
    return {
        "profile": name,
        "GPU": profile.device.id or device_title(profile.device),
        "time": units.duration(profile.kernel_time_ns),
        "step": units.duration(profile.steps.period_ns if profile.steps else None),
        "bound": profile.workload.bound,
        "split": ", ".join(shares if wide else shares[:2]),
        "first lever": first[0].id if first else units.MISSING,
    }


def straggler_lines(report: Report) -> list[str]:
    names = batch_phrases.titles(report.profiles)
    return [line for job in report.overview.jobs for line in batch_phrases.job_lines(job, names)]
