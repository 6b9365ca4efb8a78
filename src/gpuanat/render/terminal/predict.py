"""What a prediction shows beyond a comparison, in the terminal."""

from __future__ import annotations

from collections.abc import Sequence

from rich.console import Group, RenderableType
from rich.text import Text

from gpuanat.core import units
from gpuanat.core.results.findings import Workload
from gpuanat.core.results.model import Offload
from gpuanat.core.results.prediction import Prediction
from gpuanat.render.terminal.diff import comparison
from gpuanat.render.terminal.layout import fitted, heading, labelled, plain, table
from gpuanat.render.wording import phrases

_QUICKER = {"cpu": "CPU", "cpu-with-copies": "CPU*", "gpu": "GPU"}
_NUMBERS_WIDTH = 60


def prediction(found: Prediction, top: int, width: int) -> RenderableType:
    rows = [
        ("Bound before", _label(found.workload_before)),
        ("Bound after", _label(found.workload_after)),
    ]
    if found.wall:
        rows.append(("Host", "It is assumed to be as fast as the one that was traced."))
    parts = [comparison(found, top, width), Text(), labelled(rows)]
    if found.offload:
        parts += [Text(), offload_table(found.offload, top, width)]
    return Group(*parts)


def _label(workload: Workload) -> str:
    label, split = phrases.bound_label(workload.bound), list(phrases.split(workload))
    shares = ", ".join(f"{bound} {share}" for bound, share in split)
    return label if len(split) == 1 else f"{label}: {shares}"


def _below(size_bytes: float | None) -> str:
    return "any" if size_bytes is None else units.size(size_bytes) if size_bytes else "never"


def offload_table(offloads: Sequence[Offload], top: int, width: int) -> RenderableType:
    columns = ["kernel", "size", "GPU", "copies", "CPU", "wins", "below", "below*"]
    parts: list[RenderableType] = []
    for gpu, cpu in dict.fromkeys((row.gpu, row.cpu) for row in offloads):
        rows = [row for row in offloads if (row.gpu, row.cpu) == (gpu, cpu)]
        grid = table(columns, right=[*columns[1:5], *columns[6:]], wrap=["kernel"])
        shown = rows[: top or None]
        names = fitted([row.short_name for row in shown], width - _NUMBERS_WIDTH)
        for row, name in zip(shown, names, strict=True):
            times = map(units.duration, (row.gpu_ns, row.copy_ns, row.cpu_ns))
            sizes = map(_below, (row.below_bytes, row.below_bytes_with_copies))
            cells = (name, units.size(row.bytes), *times, _QUICKER[row.quicker], *sizes)
            grid.add_row(*map(plain, cells))
        parts += [Text()] * bool(parts) + [heading(f"One call on {gpu} and on {cpu}"), grid]
    note = (
        "The CPU wins below the sizes given. * counts the copies that the GPU needs when the data "
        "starts and ends on the host."
    )
    return Group(*parts, plain(note, "dim"))
