"""The classification in the terminal."""

from __future__ import annotations

from collections.abc import Iterator

from rich.console import Group, RenderableType
from rich.table import Table
from rich.text import Text

from gpuanat.core.results.findings import By, Findings, Kernel, Lever, ProfileFindings
from gpuanat.core.titles import device_title, profile_title
from gpuanat.core.units import shortened
from gpuanat.render.terminal.hotspots import PlaceLine
from gpuanat.render.terminal.layout import (
    BOUND_STYLES,
    bound_text,
    fitted,
    heading,
    labelled,
    plain,
    table,
)
from gpuanat.render.wording import phrases

_WIDE = 130  # columns from which the deciding evidence fits beside each kernel
_WITH_MODULES = 100  # columns from which a kernel's module fits beside it
_LEAST_LABEL = 16
_NARROW = 72  # columns under which only the verdict does


def classification(findings: Findings, by: By, top: int, width: int) -> RenderableType:
    parts: list[RenderableType] = []
    for profile in findings.profiles:
        title = profile_title(profile, findings.profiles)
        parts += [Text()] * bool(parts) + list(_profile(profile, title, by, top, width))
    return Group(*parts)


def _profile(
    profile: ProfileFindings, title: str, by: By, top: int, width: int
) -> Iterator[RenderableType]:
    yield labelled(summary_rows(profile, title))
    yield Text()
    shown = phrases.top_rows(profile, top)
    yield _kernel_table(shown, by, width)
    if any(map(phrases.is_doubtful, shown)):
        yield plain("? marks a verdict of low confidence.", "dim")
    if coverage := phrases.coverage(shown, profile):
        yield plain(coverage, "dim")
    if span := phrases.table_span(profile, by):
        yield plain(span, "dim")
    yield Text()
    if levers := phrases.first_levers(profile, phrases.FIRST_LEVERS):
        yield heading(phrases.levers_heading(profile))
        yield lever_list(levers)
        yield Text()
    yield labelled(phrases.notes(profile, shown))


def summary_rows(profile: ProfileFindings, title: str) -> list[tuple[str, Text | str]]:
    workload = profile.workload
    shares = Text(", ").join(
        bound_text(bound, f" {share}") for bound, share in phrases.split(workload)
    )
    label = Text(phrases.bound_label(workload.bound), f"bold {BOUND_STYLES[workload.bound]}")
    return [
        ("Profile", f"{title}: {phrases.totals(profile)}"),
        (profile.device.kind.upper(), device_title(profile.device)),
        ("Workload", Text.assemble(label, ": ", shares, phrases.split_basis(profile))),
        *phrases.overview_rows(profile),
    ]


def _kernel_table(kernels: list[Kernel], by: By, width: int) -> Table:
    count = "id" if by == "launch" and any(k.id is not None for k in kernels) else "calls"
    name = "kernel" if by == "launch" else by
    columns = [name, count, "time", "share", "bound", "limiter", "of roof", "evidence"]
    beside = "evidence" if width >= _WIDE else None
    if by in ("kernel", "launch") and width >= _WITH_MODULES and any(k.module for k in kernels):
        beside = "module"
        columns.insert(1, "module")
    if by in ("op", "module") and any(kernel.time_lost_ns for kernel in kernels):
        columns.insert(columns.index("share") + 1, "lost")
        if width < _WITH_MODULES:
            columns = [column for column in columns if column not in (count, "of roof")]
    if beside != "evidence":
        columns.remove("evidence")
    if width < _NARROW:
        columns = [name, "share", "bound", "limiter"]
    grid = table(
        columns, right=[count, "time", "share", "lost", "of roof"], wrap=[name, "evidence"]
    )
    rows = []
    for kernel in kernels:
        words = phrases.row_cells(kernel)
        cells = {column: plain(text) for column, text in words.items()} | {
            "module": plain(_module_cell(kernel.module, width)),
            name: plain(kernel.title),
            "bound": plain(words["bound"], BOUND_STYLES[kernel.bound]),
            "evidence": plain(kernel.evidence[0], "dim"),
        }
        rows.append([cells[column] for column in columns])
    room = width - sum(
        max(len(column), *(len(row[at]) for row in rows)) + 2
        for at, column in enumerate(columns)
        if column not in (name, "evidence")
    )
    names = _row_names(kernels, room // 2 if beside == "evidence" else room)
    grid.columns[0].min_width = min(max(map(len, names)), max(room, 1))
    if beside == "evidence":
        # Rich would give it more than the names leave, and then crop the line.
        grid.columns[-1].max_width = max(room - max(*map(len, names), len(name)) - 2, 1)
    for row, short in zip(rows, names, strict=True):
        grid.add_row(plain(short), *row[1:])
    return grid


def _module_cell(path: str | None, width: int) -> str:
    """The module with its parent if they fit, or else as much of the module as fits."""
    most = width // 5
    if len(both := phrases.module_end(path)) <= most:
        return both
    return shortened(phrases.module_end(path, 1), most)


def _row_names(rows: list[Kernel], room: int) -> list[str]:
    """An operator's name comes first in its label, so a label loses only its end."""
    names = fitted([row.title for row in rows], room)
    cut = [shortened(row.label, max(room, _LEAST_LABEL)) if row.label else None for row in rows]
    return [short or name for short, name in zip(cut, names, strict=True)]


def lever_list(levers: list[Lever], watch: bool = False) -> Table:
    rows: list[tuple[str, RenderableType]] = []
    for place, lever in enumerate(levers, 1):
        rows += [
            (f"{place}.", Text.assemble(heading(lever.title), plain(f": {phrases.worth(lever)}"))),
            ("", f"Seen: {lever.why}."),
            *(("", PlaceLine(one)) for one in lever.where),
            ("", lever.change),
        ]
        if watch:
            rows.append(("", f"Afterwards: {lever.watch}."))
    return labelled(rows)
