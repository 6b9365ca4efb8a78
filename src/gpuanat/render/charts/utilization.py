"""The busiest compute unit against the busiest memory unit. It needs no FLOPs."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cache

from gpuanat.core import units
from gpuanat.render.charts import svg
from gpuanat.render.charts.plot import (
    BOTTOM,
    LEFT,
    NARROW_WIDTH,
    TOP,
    Axis,
    Chart,
    Dot,
    Plot,
    left_out,
    tooltip,
)
from gpuanat.render.charts.subjects import Subject

_RIGHT = NARROW_WIDTH - 20


def utilization(subjects: Sequence[Subject]) -> Chart | None:
    dots = [dot for subject in subjects if (dot := _dot(subject))]
    if not dots:
        return None
    note = (
        "Near the top, arithmetic is the limit. Near the right, memory is. At the lower left, "
        "neither is busy."
    )
    if any(dot.hollow for dot in dots):
        note += " A hollow mark's compute utilization is an upper bound."
    note += left_out(dots, subjects, "their utilizations")
    plot, backdrop = _backdrop()
    return Chart("Compute against memory", NARROW_WIDTH, backdrop, plot.marks(dots), note)


@cache
def _backdrop() -> tuple[Plot, str]:
    plot = Plot(
        Axis("Busiest memory unit, share of its peak", 0, 100, units.percent, LEFT, _RIGHT),
        Axis("Busiest compute unit, share of its peak", 0, 100, units.percent, BOTTOM, TOP),
    )
    diagonal = svg.stroke([(LEFT, BOTTOM), (_RIGHT, TOP)], opacity=0.25, stroke_dasharray="2 4")
    return plot, plot.frame() + diagonal


def _dot(subject: Subject) -> Dot | None:
    metrics = subject.metrics
    # NVIDIA's SM headline includes the load/store pipe, so arithmetic may lie far below it.
    headline_only = metrics.get("compute_side_pct") is None
    compute = metrics.get("sm_pct" if headline_only else "compute_side_pct")
    memory = metrics.get("memory_side_pct")
    if memory is None or compute is None:
        return None
    busy = "at most " * headline_only + units.percent(compute)
    words = tooltip(subject, f"compute {busy}, memory {units.percent(memory)} of peak")
    return Dot(subject, _on_scale(memory), _on_scale(compute), words, hollow=headline_only)


def _on_scale(pct: float) -> float:
    return min(max(pct, 0), 100)
