"""A batch's overview in the terminal."""

from __future__ import annotations

from rich.console import Group, RenderableType
from rich.text import Text

from gpuanat.core.results.findings import By
from gpuanat.core.results.overview import Report
from gpuanat.render.terminal.layout import bound_text, heading, labelled, plain, table
from gpuanat.render.wording.overview_sections import sections, straggler_lines

_WIDE = 110  # columns from which a table has room for all that it could say
_NUMERIC = ("#", "time", "step", "share", "calls", "saves", "of batch")
_WRAPPED = ("profile", "GPU", "split", "kernel", "op", "phase", "lever", "first lever", "most in")
_WIDE_ONLY = ("first lever", "calls")


def overview(report: Report, by: By, top: int, width: int) -> RenderableType:
    """Every profile, and the batch's `top` costliest rows; 0 means all."""
    parts: list[RenderableType] = []
    if lines := straggler_lines(report):
        parts += [heading("Stragglers"), labelled(("-", line) for line in lines), Text()]
    wide = width >= _WIDE
    for title, rows, note in sections(report, by, top, wide):
        columns = [name for name in rows[0] if wide or name not in _WIDE_ONLY]
        grid = table(columns, right=_NUMERIC, wrap=_WRAPPED)
        for row in rows:
            grid.add_row(*((bound_text if c == "bound" else plain)(row[c]) for c in columns))
        parts += [heading(title), grid, *([plain(note, "dim")] if note else []), Text()]
    return Group(*parts)
