"""Places and hotspots in the terminal."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from rich.console import Console, ConsoleOptions, Group, RenderableType, RenderResult
from rich.measure import Measurement
from rich.padding import Padding
from rich.table import Table
from rich.text import Text

from gpuanat.core.results.findings import Hotspot, Place
from gpuanat.render.terminal.layout import plain
from gpuanat.render.wording import places

_SHOWN = 3  # of each kind; JSON has more


class PlaceLine:
    """Code that does not fit beside its place goes below it, where it can stay whole."""

    def __init__(self, place: Place) -> None:
        label = plain(places.label(place), "bold")
        self._code = plain(places.code(place))
        self._head = Text.assemble("At ", label, f" ({places.weight(place)})")
        self._whole = Text.assemble(self._head, ": ", self._code) if self._code else self._head

    def __rich_measure__(self, console: Console, options: ConsoleOptions) -> Measurement:
        return Measurement.get(console, options, self._whole)

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        if self._whole.cell_len <= options.max_width or not self._code:
            yield self._whole
        else:
            yield Text.assemble(self._head, ":")
            yield Padding(self._code, (0, 0, 0, 2), expand=False)


def hotspot_list(hotspots: Sequence[Hotspot]) -> RenderableType:
    """Each kind's worst line is shown among its neighbours, and the next ones alone."""
    parts: list[RenderableType] = []
    for group in places.hotspot_groups(hotspots):
        grid = Table.grid(padding=(0, 1, 0, 0))
        grid.add_column(justify="right", no_wrap=True, min_width=4)
        grid.add_column(overflow="fold")
        for rank, hotspot in enumerate(group.hotspots[:_SHOWN]):
            grid.add_row(places.share(hotspot), Group(*_hotspot(hotspot, with_context=not rank)))
        title = Text.assemble(group.title, plain(f", as a share of {group.total}", "dim"))
        parts += [title, Padding(grid, (0, 0, 0, 1), expand=False)]
    return Group(*parts)


def _hotspot(hotspot: Hotspot, with_context: bool) -> Iterator[RenderableType]:
    note = plain(places.instruction_note(hotspot), "dim" if hotspot.context else "")
    yield Text.assemble(plain(places.label(hotspot), "bold"), "  ", note)
    listing = Table.grid(padding=(0, 1, 0, 0))
    listing.add_column(justify="right", no_wrap=True, style="dim")
    listing.add_column(overflow="fold")
    for one in hotspot.context:
        if one.line == hotspot.line:
            listing.add_row(f"> {one.line}", plain(one.text if with_context else one.text.strip()))
        elif with_context:
            listing.add_row(str(one.line), plain(one.text, "dim"))
    if hotspot.context:
        yield listing
