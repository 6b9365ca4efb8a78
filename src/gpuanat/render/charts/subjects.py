"""What the marks of a chart stand for: the kernels of a profile, or both sides of a comparison."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from gpuanat.core import units
from gpuanat.core.results.comparison import KernelChange
from gpuanat.core.results.findings import Kernel
from gpuanat.render.charts import svg
from gpuanat.render.wording import phrases

_LABEL_LETTERS = 26


class Subject(NamedTuple):
    row: int  # its place in the table beside the chart
    name: str
    label: str  # the name, short enough to stand beside its mark
    bound: str
    weight: float
    metrics: Mapping[str, float | None]
    lines: Sequence[str]  # of its tooltip, after the name
    is_before: bool = False  # an arrow leads from it to the other subject of its row


def of_kernels(kernels: Sequence[Kernel]) -> list[Subject]:
    return [
        Subject(
            row,
            kernel.title,
            _label(kernel),
            kernel.bound,
            kernel.share if kernel.time_ns is None else kernel.time_ns,
            kernel.metrics,
            (
                f"{phrases.verdict(kernel)}, {kernel.confidence} confidence",
                f"{units.duration(kernel.time_ns)} ({units.share(kernel.share)}) in "
                + units.counted(kernel.launches, "launch"),
                *_of_roof(kernel.metrics),
            ),
        )
        for row, kernel in enumerate(kernels)
    ]


def of_changes(changes: Sequence[KernelChange]) -> list[Subject]:
    return [
        Subject(
            row,
            side.short_name,
            svg.clipped(side.short_name, _LABEL_LETTERS),
            side.bound,
            side.time_ns or 0,
            side.metrics,
            (
                f"{when}: {units.duration(side.time_ns)}, {phrases.verdict(side)}",
                *_of_roof(side.metrics),
            ),
            is_before=when == "Before",
        )
        for row, change in enumerate(changes)
        for when, side in (("Before", change.before), ("After", change.after))
        if side
    ]


def _label(kernel: Kernel) -> str:
    """An operator and its shapes lose their end, and a kernel's name loses its middle."""
    if kernel.label and len(kernel.label) > _LABEL_LETTERS:
        return f"{kernel.label[: _LABEL_LETTERS - 1]}…"
    return svg.clipped(kernel.title, _LABEL_LETTERS)


def _of_roof(metrics: Mapping[str, float | None]) -> Iterator[str]:
    """The same value as the table's column."""
    if (pct := metrics.get("busiest_pct")) is not None:
        yield f"{units.percent(pct)} of roof, in its busiest unit"
