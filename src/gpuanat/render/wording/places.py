"""Wording for places in the user's code, which the terminal, Markdown and HTML share."""

from __future__ import annotations

import re
from collections.abc import Sequence
from itertools import groupby
from typing import NamedTuple

from gpuanat.core import units
from gpuanat.core.instructions import UNDECODED
from gpuanat.core.results.comparison import HotspotChange
from gpuanat.core.results.findings import Hotspot, Place
from gpuanat.core.units import shortened

_LONGEST_PATH = 30
_LONGEST_CODE = 160
_CHANGE_TITLES = {"went": "Gone", "stayed": "Still", "came": "New"}
_MOST_CHANGES = 3  # of each outcome; JSON has all
_CONVERSION = re.compile(r"(?:@\S+ )?(?:[FI]2[FI]|v_cvt_)")
_KIND_TITLES = {
    "stall": "Stalls",
    "uncoalesced": "Uncoalesced accesses",
    "bank-conflicts": "Bank conflicts",
    "fp64": "FP64 instructions",
    "spill": "Spills and local memory",
    "atomics": "Atomics",
    "divergence": "Divergence",
}


class HotspotGroup(NamedTuple):
    title: str
    total: str
    hotspots: list[Hotspot]


def short_path(path: str) -> str:
    """The file's name, with as many of its folders as stay short."""
    if len(path) <= _LONGEST_PATH:
        return path
    starts = [found.end() for found in re.finditer(r"[/\\]", path)] or [0]
    return path[next((at for at in starts if len(path) - at <= _LONGEST_PATH), starts[-1]) :]


def label(place: Place | Hotspot) -> str:
    if place.file is None:
        first = "an instruction" if place.offset is None else f"offset {place.offset:#x}"
        return first + (f" and {place.similar} like it" if place.similar else "")
    return short_path(place.file) + ("" if place.line is None else f":{place.line}")


def code(place: Place | Hotspot) -> str:
    """The line's text or, where that is not known, its instruction."""
    text = place.source or (place.instruction or "").removeprefix(UNDECODED)
    return shortened(text, _LONGEST_CODE)


def instruction_note(hotspot: Hotspot) -> str:
    has_offset = hotspot.offset is not None and hotspot.file is not None
    instruction = "an instruction" if hotspot.instruction == UNDECODED else hotspot.instruction
    note = instruction + (f" at offset {hotspot.offset:#x}" if has_offset else "")
    return note + (
        f", inlined from {short_path(hotspot.inlined_from)}" if hotspot.inlined_from else ""
    )


def kind_title(kind: str) -> str:
    return _KIND_TITLES[kind]


def hotspot_groups(hotspots: Sequence[Hotspot]) -> list[HotspotGroup]:
    kinds = [list(found) for _, found in groupby(hotspots, lambda hotspot: hotspot.kind)]
    return [
        HotspotGroup(kind_title(kind[0].kind), f"{kind[0].total:,} {kind[0].unit}", kind)
        for kind in kinds
    ]


def share(place: Place | Hotspot) -> str:
    return units.share(place.share)


def weight(place: Place) -> str:
    """The share, and what costs it where the line's text would not tell."""
    if place.source and _CONVERSION.match(place.instruction or ""):
        return f"{share(place)}, converting types"
    if place.source and place.source.rstrip(";") == "}":
        return f"{share(place)}, the end of the block"
    return share(place)


def change_lines(changes: Sequence[HotspotChange]) -> list[tuple[str, str]]:
    """A labelled line for each hotspot. Waste that is counted comes before the stalls it causes."""
    lines = []
    for outcome, title in _CHANGE_TITLES.items():
        chosen = [change for change in changes if change.outcome == outcome]
        chosen.sort(key=lambda change: change.kind == "stall")
        lines += [(title, _change(one)) for one in chosen[:_MOST_CHANGES]]
    return lines


def _change(change: HotspotChange) -> str:
    sides = [side for side in (change.before, change.after) if side]
    last = sides[-1]
    # Each run has its own sampling interval, so only the shares of samples can be compared.
    if last.unit in ("samples", "cycles"):
        size = " -> ".join(map(share, sides)) + " of them"
    else:
        size = (
            " -> ".join(f"{round(side.share * side.total):,}" for side in sides) + f" {last.unit}"
        )
    return f"{kind_title(change.kind)} at {label(last)} ({size}): {code(last)}"
