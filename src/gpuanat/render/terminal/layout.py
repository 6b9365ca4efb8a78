"""The pieces that terminal reports share. Colour only repeats what the words say."""

from __future__ import annotations

import os
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence

from rich.console import RenderableType
from rich.table import Table
from rich.text import Text

from gpuanat.render.text import printable

_LEAST_NAME, _LEAST_HEAD, _BEFORE_FORK = 20, 9, 3
_TELLING_END = re.compile(r"(?:<[A-Za-z_][\w.]*>|\[[^\[]*\](?: #\d+)?)$")
BOUND_STYLES = {
    "compute": "yellow",
    "memory": "cyan",
    "latency": "magenta",
    "mixed": "green",
    "unknown": "dim",
}


def plain(text: str, style: str = "") -> Text:
    """Text that is never read as markup or escapes."""
    return Text(printable(text), style)


def bound_text(bound: str, suffix: str = "") -> Text:
    return Text(bound + suffix, BOUND_STYLES[bound])


def heading(text: str) -> Text:
    return plain(text, "bold")


def table(columns: Sequence[str], right: Iterable[str] = (), wrap: Iterable[str] = ()) -> Table:
    """A borderless table. Only the `wrap` columns give way on a narrow screen, and lose nothing."""
    grid = Table(box=None, pad_edge=False, padding=(0, 2, 0, 0), header_style="bold")
    right, wrap = set(right), set(wrap)
    for column in columns:
        grid.add_column(
            column,
            justify="right" if column in right else "left",
            no_wrap=column not in wrap,
            overflow="fold",
        )
    return grid


def labelled(rows: Iterable[tuple[str, RenderableType]]) -> Table:
    """Labels on the left, with their text wrapped beside them."""
    grid = Table.grid(padding=(0, 1, 0, 0))
    grid.add_column(no_wrap=True, style="bold")
    grid.add_column(overflow="fold")
    for label, text in rows:
        grid.add_row(plain(label), plain(text) if isinstance(text, str) else text)
    return grid


def fitted(names: Sequence[str], width: int) -> list[str]:
    """The names cut to a width. Those that would then look alike show where they differ."""
    width = max(width, _LEAST_NAME)
    alike: dict[str, list[str]] = defaultdict(list)
    for name in dict.fromkeys(names):
        alike[_elided(name, width)].append(name)
    cut = {}
    for short, group in alike.items():
        fork = max(len(os.path.commonprefix(group)) - _BEFORE_FORK, 0)  # noqa: RUF071
        for name in group:
            forked = f"{name[: width // 2 - 2]}..{name[fork:]}"
            cut[name] = short if len(group) == 1 else _elided(forked, width)
    # Where even that fails, a name stays whole and wraps.
    uses = Counter(cut.values())
    return [cut[name] if uses[cut[name]] == 1 else name for name in names]


def _elided(name: str, width: int) -> str:
    if len(name) <= width:
        return name
    # The functor, or the mark that tells it from its namesakes, says more than the wrapper.
    ending = _TELLING_END.search(name[-width:])
    tail = ending[0] if ending and len(ending[0]) <= width - _LEAST_HEAD else ""
    return f"{name[: width - len(tail) - 2].rstrip('.')}..{tail}"


def bar(pct: float, width: int = 20) -> str:
    filled = round(min(max(pct, 0), 100) / 100 * width)
    return "#" * filled + "." * (width - filled)
