"""Charts as SVG. The page, the notebook and saved pictures all show the same drawing."""

from __future__ import annotations

import os
import textwrap
from collections.abc import Iterator, Sequence
from pathlib import Path

from gpuanat.core.errors import GpuanatError
from gpuanat.core.results.comparison import KernelChange
from gpuanat.core.results.findings import DeviceInfo, Findings, Kernel, ProfileFindings
from gpuanat.core.titles import device_title
from gpuanat.render.charts import subjects, svg
from gpuanat.render.charts.plot import HEIGHT, Chart
from gpuanat.render.charts.roofline import roofline
from gpuanat.render.charts.utilization import utilization
from gpuanat.render.wording import batch_phrases

_MOST_PANELS = 6
_MOST_DOTS = 300
_HALO = "text{paint-order:stroke;stroke:#fff;stroke-width:3;stroke-linejoin:round}"
_MARGIN, _HEADING, _NOTE_LINE = 18, 48, 16


def charts_of(kernels: Sequence[Kernel], device: DeviceInfo) -> list[Chart]:
    """The charts that these kernels have the values for, the roofline first."""
    return _charts(subjects.of_kernels(kernels), device)


def charts_of_changes(changes: Sequence[KernelChange], device: DeviceInfo) -> list[Chart]:
    """The same charts, with an arrow from each kernel's old place to its new one."""
    return _charts(subjects.of_changes(changes), device)


def _charts(marked: Sequence[subjects.Subject], device: DeviceInfo) -> list[Chart]:
    return [chart for chart in (roofline(marked, device), utilization(marked)) if chart]


def picture_format(path: str | os.PathLike[str]) -> str:
    """`.svg` or `.png`. Call it early, so that a wrong name fails before the work is done."""
    if (extension := Path(path).suffix.lower()) not in (".svg", ".png"):
        remedy = "end its name in .svg or .png"
        raise GpuanatError("the extension names no picture format", remedy, os.fspath(path))
    return extension


def picture(findings: Findings, path: str | os.PathLike[str]) -> str | bytes:
    """What to save at `path`: a roofline for each kind of GPU, or else its utilization chart."""
    extension = picture_format(path)
    panels = list(_panels(findings.profiles))
    if not panels:
        raise GpuanatError(
            "nothing to plot: no kernel has FLOPs and bytes, or compute and memory utilization",
            "`gpuanat recipe` prints the command that collects them",
            os.fspath(path),
        )
    drawing = _document(panels)
    return drawing if extension == ".svg" else _rasterised(drawing, path)


def _panels(profiles: Sequence[ProfileFindings]) -> Iterator[tuple[Chart, str]]:
    """A chart, and whose kernels it shows. Profiles of one kind of GPU share one."""
    names = batch_phrases.titles(profiles)
    by_device: dict[object, list[int]] = {}
    for place, profile in enumerate(profiles):
        device = profile.device
        by_device.setdefault((device_title(device), device.units), []).append(place)
    for places in by_device.values():
        kernels = [kernel for place in places for kernel in profiles[place].kernels]
        kernels.sort(key=lambda kernel: -(kernel.time_ns or 0))
        device = profiles[places[0]].device
        for chart in charts_of(kernels[:_MOST_DOTS], device)[:1]:
            title = f"{chart.title}: {device_title(device)}"
            whose = batch_phrases.where(places, names)
            if len(kernels) > _MOST_DOTS:
                whose += f"; the {_MOST_DOTS} costliest of {len(kernels):,} rows"
            yield chart._replace(title=title), whose


def _document(panels: list[tuple[Chart, str]]) -> str:
    width = max(chart.width for chart, _ in panels) + 2 * _MARGIN
    letters = int((width - 2 * _MARGIN) / svg.text_width("n"))
    parts, top = [], _MARGIN
    for chart, whose in panels[:_MOST_PANELS]:
        title = svg.clipped(chart.title, letters * 3 // 4)
        parts.append(svg.text(title, _MARGIN, top + 14, font_size=15, font_weight=600))
        parts.append(svg.text(svg.clipped(whose, letters), _MARGIN, top + 33, opacity=0.7))
        parts.append(
            svg.element(
                "g", chart.backdrop, chart.marks, transform=f"translate({_MARGIN} {top + _HEADING})"
            )
        )
        top += _HEADING + HEIGHT + 4
        for line in textwrap.wrap(chart.note, letters):
            top += _NOTE_LINE
            parts.append(svg.text(line, _MARGIN, top, font_size=11, opacity=0.7))
        top += _MARGIN
    if more := len(panels[_MOST_PANELS:]):
        note = f"{more} more kinds of GPU are left out; `gpuanat report` shows all."
        parts.append(svg.text(note, _MARGIN, top + 4, opacity=0.7))
        top += _MARGIN
    return _svg(width, top, svg.element("style", _HALO), *parts)


def _svg(width: int, height: int, *parts: str) -> str:
    return (
        svg.element(
            "svg",
            svg.element("rect", width=width, height=height, fill="#fff"),
            *parts,
            xmlns="http://www.w3.org/2000/svg",
            width=width,
            height=height,
            viewBox=f"0 0 {width} {height}",
            color="#1c2128",
            fill="currentColor",
            font_family=svg.FONTS,
            font_size=svg.FONT_SIZE,
        )
        + "\n"
    )


def _rasterised(drawing: str, path: str | os.PathLike[str]) -> bytes:
    from resvg_py import svg_to_bytes

    # With no font to use, resvg leaves all text out in silence.
    if svg_to_bytes(_svg(16, 16, svg.text("A", 2, 12))) == svg_to_bytes(_svg(16, 16)):
        remedy = "install DejaVu Sans or Liberation Sans, or save it as .svg"
        raise GpuanatError("no font is installed to letter a PNG", remedy, os.fspath(path))
    return bytes(svg_to_bytes(drawing, zoom=2))
