"""Reports and comparisons as self-contained pages, and results as they show in a notebook."""

from __future__ import annotations

from typing import TYPE_CHECKING

from gpuanat.core.results.findings import By, DeviceInfo, Findings
from gpuanat.core.results.overview import Report
from gpuanat.render.html import addresses, templates, views
from gpuanat.render.html.search_index import search_index
from gpuanat.render.wording import batch_phrases

if TYPE_CHECKING:
    from gpuanat.core.results.comparison import Diff

# Past this many profiles, each section is kept as text until it is opened.
_MOST_BUILT = 20
# Rows with evidence and levers: on the whole page, and the fewest and the most in one table.
_ROW_BUDGET, _FEWEST_ROWS, _MOST_ROWS = 5000, 10, 500
_FIRST_ROWS = 20  # that a table shows until the reader asks for all
_NOTEBOOK_ROWS, _NOTEBOOK_PROFILES = 15, 3


def page(report: Report, top: int | None, narrowing: str | None) -> str:
    """`top` is how many rows a table shows in full: 0 for all, None for what keeps it quick."""
    profiles = report.profiles
    detailed = min(max(_ROW_BUDGET // len(profiles), _FEWEST_ROWS), _MOST_ROWS)
    names = views.short_titles(batch_phrases.titles(profiles))
    keys = addresses.profile_keys(profiles)
    return templates.render_page(
        "page.html",
        report=report,
        names=names,
        keys=keys,
        links=[addresses.of_profile(key) for key in keys],
        index=search_index(report, names, keys),
        detailed=detailed if top is None else top,
        first_rows=min(detailed, _FIRST_ROWS) if top is None else top,
        narrowing=narrowing,
        deferred=len(profiles) > _MOST_BUILT,
    )


def diff_page(diff: Diff, device: DeviceInfo, top: int) -> str:
    """The page holds every row, and shows the `top` costliest at first; 0 means all."""
    from gpuanat.render.html import diff_views
    from gpuanat.render.wording import diff_phrases, wall_phrases

    return templates.render_page(
        "diff.html",
        diff=diff,
        device=device,
        first_rows=top,
        most_marks=_MOST_ROWS,
        words=diff_phrases,
        wall_words=wall_phrases,
        diff_views=diff_views,
    )


def notebook_html(findings: Findings, by: By = "kernel") -> str:
    """Tables and a chart with no script, in the notebook's own colours."""
    return templates.render(
        "notebook.html",
        findings=findings,
        names=batch_phrases.titles(findings.profiles),
        by=by,
        top=_NOTEBOOK_ROWS,
        most_profiles=_NOTEBOOK_PROFILES,
        style=templates.assets("shared.css"),
    )
