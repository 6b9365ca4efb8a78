"""Comparisons and checks as small HTML tables with no script, in a notebook's own colours."""

from __future__ import annotations

import html
from collections.abc import Iterable, Sequence

from gpuanat.core.errors import Notice
from gpuanat.core.results.comparison import Diff, KernelChange
from gpuanat.core.results.gate import Check
from gpuanat.render.text import printable
from gpuanat.render.wording import check_phrases, diff_phrases, wall_phrases

_KERNELS = 20


def comparison_html(diff: Diff) -> str:
    shown = diff_phrases.top_kernels(diff, _KERNELS)
    header = diff_phrases.columns(shown)
    rows = [
        [*map(diff_phrases.cells(kernel).__getitem__, header), _explained(kernel)]
        for kernel in shown
    ]
    parts = [_table([], diff_phrases.summary(diff))]
    parts += [_table(*wall_phrases.account(diff.wall))] if diff.wall else []
    parts += [_table(*diff_phrases.series(diff))] if diff.steps else []
    parts.append(_table([*diff_phrases.headings(diff, header), "why"], rows))
    return _block(parts, len(diff.kernels) - len(shown), "kernels", diff.warnings)


def _explained(kernel: KernelChange) -> str:
    return dict(diff_phrases.explanation(kernel)).get("Why", "")


def check_html(check: Check) -> str:
    rows = check_phrases.outcome_rows(check, check.outcomes)
    parts = [f"<p><b>{_text(check_phrases.tally(check))}</b></p>"]
    parts += [_table(check_phrases.HEADER, rows)] if rows else []
    return _block(parts, len(check.outcomes) - len(rows), "outcomes", check.warnings)


def _block(parts: list[str], left_out: int, frame: str, warnings: Iterable[Notice]) -> str:
    notes = [f"And {left_out:,} more in .{frame}."] * (left_out > 0)
    notes += [f"Warning: {notice.message}" for notice in warnings]
    paragraphs = (f"<p>{_text(note)}</p>" for note in notes)
    # The classes keep a notebook from reading text between dollar signs as mathematics.
    return f'<div class="tex2jax_ignore mathjax_ignore">{"".join([*parts, *paragraphs])}</div>'


def _table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    head = f"<thead>{_row('th', header)}</thead>" if header else ""
    return f"<table>{head}<tbody>{''.join(_row('td', row) for row in rows)}</tbody></table>"


def _row(tag: str, cells: Sequence[str]) -> str:
    inner = "".join(f'<{tag} style="text-align:left">{_text(cell)}</{tag}>' for cell in cells)
    return f"<tr>{inner}</tr>"


def _text(text: str) -> str:
    return html.escape(printable(text))
