"""What the page's search looks through: every profile, kernel and lever, with their whole names."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence

from markupsafe import Markup

from gpuanat.core import units
from gpuanat.core.results.findings import Kernel
from gpuanat.core.results.overview import Report
from gpuanat.core.titles import device_title
from gpuanat.render.html import addresses, markup
from gpuanat.render.wording import phrases


def search_index(report: Report, names: Sequence[str], keys: Sequence[str]) -> Markup:
    profiles = [
        {"key": key, "title": markup.plain(name), "device": markup.plain(device_title(one.device))}
        for one, name, key in zip(report.profiles, names, keys, strict=True)
    ]
    return markup.json_data(
        {"profiles": profiles, "kernels": _kernels(report), "levers": _levers(report)}
    )


def _kernels(report: Report) -> list[dict[str, object]]:
    """In the overview's order. Kernels with no durations come last."""
    times = {kernel.name: kernel.time_ns for kernel in report.overview.kernels}
    uses: dict[str, list[tuple[int, Kernel]]] = {name: [] for name in times}
    for place, profile in enumerate(report.profiles):
        for kernel in profile.kernels:
            uses.setdefault(kernel.name, []).append((place, kernel))
    return [_kernel(name, found, times.get(name)) for name, found in uses.items()]


def _kernel(name: str, uses: list[tuple[int, Kernel]], time_ns: float | None) -> dict[str, object]:
    uses.sort(key=lambda use: -(use[1].time_ns or 0))
    aliases = (
        alias
        for _, row in uses
        for alias in (row.title, row.short_name, row.op, row.module)
        if alias
    )
    return {
        "key": addresses.row_key(name),
        "name": markup.plain(name),
        "title": markup.plain(uses[0][1].title),
        "aliases": markup.plain(" ".join(dict.fromkeys(aliases))),
        "time": units.duration(time_ns),
        "uses": [
            (
                place,
                f"{units.duration(row.time_ns)} ({units.share(row.share)}), {phrases.verdict(row)}",
            )
            for place, row in uses
        ],
    }


def _levers(report: Report) -> list[dict[str, object]]:
    savings: dict[str, dict[int, str]] = defaultdict(dict)
    for place, profile in enumerate(report.profiles):
        for lever in profile.levers:
            savings[lever.id][place] = phrases.saving(lever)
    return [
        {
            "key": lever.id,
            "title": lever.title,
            "time": units.duration(lever.saved_ns),
            "uses": [(place, savings[lever.id][place]) for place in lever.profiles],
        }
        for lever in report.overview.levers
    ]
