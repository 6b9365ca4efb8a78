"""One kernel's anatomy in the terminal."""

from __future__ import annotations

from collections.abc import Iterator

from rich.console import Group, RenderableType
from rich.table import Table
from rich.text import Text

from gpuanat.core import units
from gpuanat.core.results.anatomy import Anatomy, InFlight, Share
from gpuanat.core.titles import device_title
from gpuanat.render.terminal.classify import lever_list
from gpuanat.render.terminal.hotspots import hotspot_list
from gpuanat.render.terminal.layout import BOUND_STYLES, bar, heading, labelled, plain, table
from gpuanat.render.terminal.roofline import roofline
from gpuanat.render.wording import phrases

_UNMEASURED = "The file does not have this."
_LEAST_STALL_PCT = 1
_LEAST_MIX_PCT = 1
_MOST_COUNTERS = 4
_MIX_TITLES = {
    "float": "floating-point arithmetic",
    "matrix": "matrix multiplies",
    "integer": "integer and index arithmetic",
    "move": "register moves",
    "conversion": "type conversions",
    "division": "divisions (each takes several more)",
    "global": "global-memory accesses",
    "shared": "shared-memory accesses",
    "shuffle": "warp shuffles",
}


def explanation(found: Anatomy, width: int) -> RenderableType:
    kernel = found.kernel
    stalls = [stall for stall in found.stalls if stall.pct >= _LEAST_STALL_PCT]
    sections: dict[str, RenderableType | None] = {
        "What to change": lever_list(kernel.levers, watch=True) if kernel.levers else _none(found),
        "What will not help": _bullets(kernel.will_not_help) if kernel.will_not_help else "",
        "Hotspots": hotspot_list(found.hotspots) if found.hotspots else "",
        "Instruction mix": _bars(mix) if (mix := _mix(found)) else "",
        "Units, as a share of their peak": _bars(found.units) if found.units else None,
        "Memory": _memory(found) if found.memory or found.patterns else None,
        "Occupancy": plain(f"{found.occupancy}.") if found.occupancy else None,
        "Warps wait": _bars(stalls) if stalls else None,
        "Bytes in flight": plain(_in_flight(found.in_flight)) if found.in_flight else None,
        "Roofline": _roofline(found, width),
        "Stages": _stages(found),
        "Counters behind the values": _counters(found) if found.counters else "",
    }
    parts: list[RenderableType] = [labelled(_summary(found))]
    for title, body in sections.items():
        if body != "":
            parts += [Text(), heading(title), plain(_UNMEASURED, "dim") if body is None else body]
    return Group(*parts)


def _summary(found: Anatomy) -> Iterator[tuple[str, Text | str]]:
    kernel = found.kernel
    cost = f"{units.counted(kernel.launches, 'launch')}, {units.share(kernel.share)} of the profile"
    if kernel.time_ns is not None:
        cost = f"{units.duration(kernel.time_ns)} in {cost}"
    yield "Kernel", kernel.short_name
    if kernel.label and kernel.label != kernel.short_name:
        yield "Operator", phrases.row_name(kernel, "kernel")
    yield (
        "Cost",
        cost + (f"; the values are from launch {kernel.id}" if kernel.id is not None else ""),
    )
    yield "GPU", device_title(found.device)
    yield (
        "Verdict",
        Text.assemble(
            plain(phrases.verdict(kernel), f"bold {BOUND_STYLES[kernel.bound]}"),
            f", {kernel.confidence} confidence, {phrases.BASES[kernel.basis]}",
        ),
    )
    for place, line in enumerate(kernel.evidence):
        yield "" if place else "Evidence", line
    if kernel.shapes:
        yield "Split", phrases.shape_split(kernel)
    if kernel.at_roof:
        yield "Near peak", phrases.LESS_WORK
    if found.vendor_difference:
        yield "Vendor", found.vendor_difference
    if kernel.collect:
        yield "Unsure", f"To find out: {kernel.collect}"


def _none(found: Anatomy) -> Text:
    known = found.kernel.bound != "unknown"
    return plain("The values show nothing worth changing." if known else "The file cannot tell.")


def _bullets(lines: list[str]) -> Table:
    return labelled(("-", line) for line in lines)


def _bars(shares: list[Share]) -> Table:
    grid = table(["title", "bar", "pct", "mark"], right=["pct"], wrap=["title"])
    grid.show_header = False
    for share in shares:
        grid.add_row(
            share.title,
            bar(share.pct),
            units.percent(share.pct),
            "<- limit" if share.limiting else "",
            style="bold" if share.limiting else None,
        )
    return grid


def _mix(found: Anatomy) -> list[Share]:
    pcts = {name: found.kernel.metrics.get(f"{name}_instruction_pct") or 0 for name in _MIX_TITLES}
    return [
        Share(id=name, title=_MIX_TITLES[name], pct=pct)
        for name, pct in sorted(pcts.items(), key=lambda item: -item[1])
        if pct >= _LEAST_MIX_PCT
    ]


def _memory(found: Anatomy) -> RenderableType:
    grid = table(["level", "traffic", "rate", "hit rate"], right=["traffic", "rate", "hit rate"])
    for level in found.memory:
        grid.add_row(
            level.title,
            units.size(level.bytes),
            units.bandwidth(level.bytes_per_s),
            units.percent(level.hit_pct),
        )
    patterns = [
        (f"{seen.id.capitalize()}:", f"{seen.cost} {seen.remedy}") for seen in found.patterns
    ]
    return Group(*[grid] * bool(found.memory), *[labelled(patterns)] * bool(patterns))


def _in_flight(flight: InFlight) -> str:
    text = (
        f"Hiding DRAM's {units.duration(flight.latency_ns)} of latency takes "
        f"{units.size(flight.needed_bytes)} in flight. The kernel keeps "
        f"{units.size(flight.achieved_bytes)}, which is "
    )
    if flight.enough:
        return f"{text}enough."
    text += "too little to fill DRAM"
    if not flight.matters:
        return f"{text}, but that is not what limits it."
    if flight.loads_per_warp is None:
        return f"{text}."
    loads = units.three_digits(round(flight.loads_per_warp, 1))
    return f"{text}: each resident warp would need {loads} loads outstanding."


def _roofline(found: Anatomy, width: int) -> RenderableType | None:
    names = ("flops_per_byte", "flops_per_s", "peak_flops_per_s", "peak_dram_bytes_per_s")
    intensity, rate, peak, bandwidth = (found.kernel.metrics.get(name) or 0 for name in names)
    if found.kernel.metrics["flops_per_s"] == 0:
        return plain("It does no floating-point work, so it has no place on a roofline.")
    if min(intensity, rate, peak, bandwidth) <= 0:
        return None
    caption = (
        f"@ is the kernel: {units.three_digits(intensity)} FLOP/byte, "
        f"{units.percent(found.kernel.metrics['roof_pct'])} of the roof above it. "
        f"The ridge is at {units.three_digits(peak / bandwidth)} FLOP/byte."
    )
    measured = [
        f"{roof} {units.bandwidth(value) if '_' not in roof else units.flop_rate(value)}"
        for roof, value in found.device.measured.items()
        if roof in ("dram", "vector_fp32", "vector_fp64", "matrix_fp16")
    ]
    if measured:
        caption += f" Measured roofs: {', '.join(measured)}."
    lines = roofline(intensity, rate, peak, bandwidth, width)
    return Group(Text("\n".join(lines), no_wrap=True, overflow="crop"), plain(caption))


def _stages(found: Anatomy) -> Table:
    styles = {"limiting": "bold", "unmeasured": "dim"}
    return labelled(
        (
            f"{'->' if stage.state == 'limiting' else '  '} {place} {stage.title}",
            plain(stage.seen, styles.get(stage.state, "")),
        )
        for place, stage in enumerate(found.stages, 1)
    )


def _counters(found: Anatomy) -> Text:
    metrics = found.kernel.metrics
    return Text("\n").join(
        Text.assemble(f"{name}: ", plain(units.listed(names, _MOST_COUNTERS), "dim"))
        for name, names in found.counters.items()
        if metrics.get(name)
    )
