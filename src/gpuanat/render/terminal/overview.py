"""A batch's overview, in the terminal and as Markdown."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from rich.console import Group, RenderableType
from rich.text import Text

from gpuanat.core import units
from gpuanat.core.results.findings import By, ProfileFindings
from gpuanat.core.results.overview import Report
from gpuanat.core.titles import device_title
from gpuanat.render.documents import tables
from gpuanat.render.terminal.layout import bound_text, heading, labelled, plain, table
from gpuanat.render.text import markdown, markdown_table
from gpuanat.render.wording import batch_phrases, phrases

_LEVERS = 5
_MARKDOWN_ROWS = 10
_LONGEST_REPEATED = 40  # a longer name of a profile is printed only once
_WIDE = 110  # columns from which a table has room for all that it could say
_FIGURES = ("#", "time", "step", "share", "calls", "saves", "of batch")
_WRAPPED = ("profile", "GPU", "split", "kernel", "op", "phase", "lever", "first lever", "most in")
_WIDE_ONLY = ("first lever", "calls")


class _Section(NamedTuple):
    title: str
    rows: list[dict[str, str]]
    note: str | None = None


def overview(report: Report, by: By, top: int, width: int) -> RenderableType:
    """Every profile, and the batch's `top` costliest rows; 0 means all."""
    parts: list[RenderableType] = []
    wide = width >= _WIDE
    for title, rows, note in _sections(report, by, top, wide):
        columns = [name for name in rows[0] if wide or name not in _WIDE_ONLY]
        grid = table(columns, right=_FIGURES, wrap=_WRAPPED)
        for row in rows:
            grid.add_row(*((bound_text if c == "bound" else plain)(row[c]) for c in columns))
        parts += [heading(title), grid, *([plain(note, "dim")] if note else []), Text()]
    if lines := _stragglers(report):
        parts += [heading("Stragglers"), labelled(("-", line) for line in lines)]
    return Group(*parts)


def report_markdown(report: Report, top: int | None, narrowing: str | None) -> str:
    top = _MARKDOWN_ROWS if top is None else top
    blocks = ["# gpuanat report\n", *([f"{markdown(narrowing)}\n"] if narrowing else [])]
    if len(report.profiles) > 1:
        blocks.append(overview_markdown(report, "kernel", top))
    return "\n".join([*blocks, tables.classification_markdown(report, "kernel", top)])


def overview_markdown(report: Report, by: By, top: int) -> str:
    blocks = []
    for title, rows, note in _sections(report, by, top, wide=True):
        blocks.append(f"## {markdown(title)}\n")
        blocks.append(markdown_table(list(rows[0]), (list(row.values()) for row in rows)))
        blocks += [f"{markdown(note)}\n"] if note else []
    if lines := _stragglers(report):
        blocks += ["## Stragglers\n", "".join(f"- {markdown(line)}\n" for line in lines)]
    return "\n".join(blocks)


def _sections(report: Report, by: By, top: int, wide: bool) -> Iterator[_Section]:
    names = batch_phrases.titles(report.profiles)
    profiles = [_profile_row(*pair, wide) for pair in zip(report.profiles, names, strict=True)]
    if not any(profile.steps for profile in report.profiles):
        profiles = [{key: cell for key, cell in row.items() if key != "step"} for row in profiles]
    if not wide or max(map(len, names)) > _LONGEST_REPEATED:
        # With no room for their names, the tables below refer to profiles by number.
        names = [f"#{place + 1}" for place in range(len(names))]
        profiles = [{"#": name[1:]} | row for name, row in zip(names, profiles, strict=True)]
    yield _Section(batch_phrases.summary(report), profiles)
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
        yield _Section(f"Costliest {noun}s", kernels, coverage)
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
        yield _Section("Most valuable levers", levers, batch_phrases.lever_total(report))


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


def _stragglers(report: Report) -> list[str]:
    names = batch_phrases.titles(report.profiles)
    return [line for job in report.overview.jobs for line in batch_phrases.job_lines(job, names)]
