"""A comparison or a prediction, in the terminal."""

from __future__ import annotations

from collections.abc import Iterator

from rich.console import Group, RenderableType
from rich.table import Table
from rich.text import Text

from gpuanat.core.results.comparison import Diff, KernelChange
from gpuanat.render.terminal.layout import bound_text, fitted, heading, labelled, plain, table
from gpuanat.render.wording import diff_phrases as words
from gpuanat.render.wording.wall_phrases import account

_WIDE = 110  # columns from which the limiters fit beside the bounds
_NARROW = 72  # columns under which only the speed-up does
_EXPLAINED = 5
_GAP = 2  # between columns
_ARROW = " ->"


def comparison(diff: Diff, top: int, width: int) -> RenderableType:
    return Group(*_parts(diff, top, width))


def _parts(diff: Diff, top: int, width: int) -> Iterator[RenderableType]:
    yield labelled(words.summary(diff))
    yield Text()
    tables = [account(diff.wall)] if diff.wall else []
    for header, rows in tables + ([words.series(diff)] if diff.steps else []):
        grid = table(header, right=header[1:], wrap=header[:1])
        for row in rows:
            grid.add_row(*map(plain, row))
        yield grid
        yield Text()
    shown = words.top_kernels(diff, top)
    yield _kernel_table(diff, shown, width)
    for note in words.notes(diff, shown):
        yield plain(note, "dim")
    explained = [(kernel, lines) for kernel in shown if (lines := words.explanation(kernel))]
    for kernel, lines in explained[: _EXPLAINED if top else None]:
        yield Text()
        yield heading(words.title(kernel))
        yield labelled(lines)


def _kernel_table(diff: Diff, kernels: list[KernelChange], width: int) -> Table:
    columns = words.columns(kernels)
    if width < _NARROW:
        columns = [name for name in columns if name not in ("before", "after", "per launch")]
    header = words.headings(diff, columns)
    grid = table(header, right=header[1:-1], wrap=[header[0], "bound"])
    rows = [{name: plain(text) for name, text in words.cells(k).items()} for k in kernels]
    for kernel, cells in zip(kernels, rows, strict=True):
        cells["bound"] = Text(" -> ").join(
            bound_text(bound, f" ({limiter})" if limiter else "")
            for bound, limiter in words.verdicts(kernel, limiters=width >= _WIDE)
        )
    room = width - sum(
        _GAP + max([len(name), *(len(cells[name]) for cells in rows)]) for name in columns[1:]
    )
    names = [name for kernel in kernels for name in words.names(kernel)]
    arrow = len(_ARROW) * (len(names) > len(kernels))
    cut = dict(zip(names, fitted(names, room - arrow), strict=True))
    # Where the names need more than the room, the bounds wrap.
    room = max(room, min(max(map(len, cut.values()), default=0) + arrow, width // 3))
    for kernel, cells in zip(kernels, rows, strict=True):
        sides = [plain(cut[name]) for name in words.names(kernel)]
        one_line = Text(f"{_ARROW} ").join(sides)
        cells["kernel"] = one_line if len(one_line) <= room else Text(f"{_ARROW}\n").join(sides)
        grid.add_row(*(cells[name] for name in columns))
    grid.columns[0].width = min(room, max([len(header[0]), *(len(row["kernel"]) for row in rows)]))
    return grid
