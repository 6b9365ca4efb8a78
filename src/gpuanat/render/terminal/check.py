"""A check in the terminal."""

from __future__ import annotations

from collections.abc import Iterator

from rich.console import Group, RenderableType
from rich.text import Text

from gpuanat.core.results.gate import FAILED, PASSED, Check
from gpuanat.render.terminal.layout import labelled, plain
from gpuanat.render.wording.check_phrases import subject, tally


def check_report(check: Check) -> RenderableType:
    return Group(*_parts(check))


def _parts(check: Check) -> Iterator[RenderableType]:
    several = len({outcome.source for outcome in check.outcomes}) > 1
    for outcome in check.outcomes:
        if outcome.status != PASSED:
            style = "bold red" if outcome.status == FAILED else "bold yellow"
            title = plain(f" {subject(outcome, several)}: {outcome.rule}", "bold")
            yield Text.assemble((outcome.status.upper(), style), title)
            rows = [("  Seen", outcome.message), ("  Cause", outcome.cause or "")]
            place = [("  Where", f"{outcome.file}:{outcome.line}")] if outcome.file else []
            yield labelled(rows + place)
            yield Text()
    yield plain(tally(check), "bold green" if check.passed else "bold red")
