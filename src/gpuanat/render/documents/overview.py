"""A batch's overview and its report as Markdown."""

from __future__ import annotations

from gpuanat.core.results.findings import By
from gpuanat.core.results.overview import Report
from gpuanat.render.documents import tables
from gpuanat.render.text import markdown, markdown_table
from gpuanat.render.wording.overview_sections import sections, straggler_lines

_MARKDOWN_ROWS = 10


def report_markdown(report: Report, top: int | None, narrowing: str | None) -> str:
    top = _MARKDOWN_ROWS if top is None else top
    blocks = ["# gpuanat report\n", *([f"{markdown(narrowing)}\n"] if narrowing else [])]
    if len(report.profiles) > 1:
        blocks.append(overview_markdown(report, "kernel", top))
    return "\n".join([*blocks, tables.classification_markdown(report, "kernel", top)])


def overview_markdown(report: Report, by: By, top: int) -> str:
    blocks = []
    for title, rows, note in sections(report, by, top, wide=True):
        blocks.append(f"## {markdown(title)}\n")
        blocks.append(markdown_table(list(rows[0]), (list(row.values()) for row in rows)))
        blocks += [f"{markdown(note)}\n"] if note else []
    if lines := straggler_lines(report):
        blocks += ["## Stragglers\n", "".join(f"- {markdown(line)}\n" for line in lines)]
    return "\n".join(blocks)
