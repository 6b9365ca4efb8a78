"""The tables of a profile's kernels, operators and modules."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from markupsafe import Markup
from msgspec import structs

from gpuanat.core import units
from gpuanat.core.results.findings import By, Kernel, Lever, ProfileFindings
from gpuanat.core.results.groupings import ProfileWithGroupings
from gpuanat.render.html import addresses, markup
from gpuanat.render.wording import phrases

_NOUNS = {"op": "operator", "launch": "kernel"}
_METRICS: tuple[tuple[str, str, Callable[[float], str]], ...] = (
    ("time_ns", "time", units.duration),
    ("blocks", "blocks", units.three_digits),
    ("threads_per_block", "threads in a block", units.three_digits),
    ("registers", "registers", units.three_digits),
    ("occupancy_pct", "occupancy", units.percent),
    ("compute_side_pct", "busiest compute unit", units.percent),
    ("memory_side_pct", "busiest memory unit", units.percent),
    ("dram_bytes_per_s", "DRAM", units.bandwidth),
    ("l2_hit_pct", "L2 hits", units.percent),
    ("flops_per_s", "arithmetic", units.flop_rate),
    ("flops_per_byte", "FLOP/byte", units.three_digits),
)


class RowTable(NamedTuple):
    by: By
    noun: str
    detailed: list[Kernel]  # these rows open into their evidence and levers
    brief: list[Kernel]  # the page's script makes these from a few words, when they are wanted
    has_lost: bool
    coverage: str | None  # of the rows that show at first


def tables(profile: ProfileFindings, detailed: int, first: int) -> Iterator[RowTable]:
    """`detailed` and `first` are numbers of rows, and 0 means all."""
    yield table(profile, "kernel", detailed, first)
    if isinstance(profile, ProfileWithGroupings):
        for by, kernels in profile.groupings.items():
            yield table(structs.replace(profile, kernels=kernels), by, detailed, first)


def table(profile: ProfileFindings, by: By, detailed: int, first: int) -> RowTable:
    shown = phrases.top_rows(profile, detailed)
    taken = set(map(id, shown))
    return RowTable(
        by,
        _NOUNS.get(by, by),
        shown,
        [row for row in profile.kernels if id(row) not in taken],
        by in ("op", "module") and any(row.time_lost_ns for row in profile.kernels),
        phrases.coverage(phrases.top_rows(profile, first), profile, hint=""),
    )


def _cells(row: Kernel, has_lost: bool) -> list[tuple[str, float | None]]:
    """The terminal's words for each column after the name, with the value that sorts it."""
    words, lever = phrases.row_cells(row), row.levers[0] if row.levers else None
    return [
        (words["calls"], row.launches),
        (words["time"], row.time_ns),
        (words["share"], row.share),
        *[(words["lost"], row.time_lost_ns)] * has_lost,
        (words["bound"], None),
        (words["limiter"], None),
        (words["of roof"], row.metrics["busiest_pct"]),
        (lever.title if lever else "at the roof" if row.at_roof else units.MISSING, None),
        (phrases.gain_cell(lever), lever.gain) if lever else (units.MISSING, None),
    ]


def cells(row: Kernel, has_lost: bool) -> Markup:
    calls, time, _, *lost, bound, limiter, of_roof, lever, saves = _cells(row, has_lost)
    before, after = (
        "".join([markup.number_cell(value, words) for words, value in numbers])
        for numbers in ((calls, time), lost)
    )
    return Markup(
        f"{before}{markup.share_cell(row.share)}{after}<td>{markup.bound(row.bound, bound[0])}</td>"
        f'<td class="word">{markup.escaped(limiter[0])}</td>{markup.number_cell(*of_roof[::-1])}'
        f'<td class="advice">{markup.escaped(lever[0])}</td>{markup.number_cell(*saves[::-1])}'
    )


def brief_rows(rows: RowTable) -> Markup:
    return markup.json_data(
        [
            (
                addresses.row_key(row.name),
                markup.plain(row.title),
                row.bound,
                [(words, value and round(value, 9)) for words, value in _cells(row, rows.has_lost)],
            )
            for row in rows.brief
        ]
    )


def has_lever_without_gain(found: Sequence[RowTable]) -> bool:
    rows = (row for one in found for row in (*one.detailed, *one.brief))
    return any(row.levers and not row.levers[0].gain for row in rows)


def list_items(lines: Sequence[str]) -> Markup:
    return Markup("".join([f"<li>{markup.prose(line)}</li>" for line in lines]))


def advice(lever: Lever, where: str) -> Markup:
    """What a lever's list item says. `where` is the markup of its places."""
    return Markup(
        f"<b>{markup.escaped(lever.title)}</b> "
        f'<span class="worth">{markup.escaped(phrases.worth(lever))}</span>'
        f'<p class="soft">Seen: {markup.prose(lever.why)}.</p>{where}'
        f"<p>{markup.prose(lever.change)}</p>"
        f'<p class="soft">Afterwards: {markup.prose(lever.watch)}.</p>'
    )


def main_metrics(row: Kernel) -> Markup:
    """A typical launch's main metrics, as the items of a description list."""
    return Markup(
        "".join(
            [
                f"<div><dt>{label}<dd>{markup.escaped(in_words(value))}</div>"
                for name, label, in_words in _METRICS
                if (value := row.metrics.get(name)) is not None
            ]
        )
    )
