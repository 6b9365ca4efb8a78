"""Wording that the terminal, Markdown and HTML reports share."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import TYPE_CHECKING

from gpuanat.core import units
from gpuanat.core.names import PROFILER_STEP
from gpuanat.core.operators import brief_shapes, operator_title
from gpuanat.core.results.findings import (
    By,
    Kernel,
    Lever,
    Part,
    ProfileFindings,
    Workload,
)
from gpuanat.render.wording.step_phrases import host_note, trace_rows

if TYPE_CHECKING:
    from gpuanat.core.results.comparison import KernelSide

FIRST_LEVERS = 3
LESS_WORK = "To go faster, reduce the work (fusion, lower precision)."
_SPLIT_KERNELS, _DIVIDED_SHARE = 2, 0.1
_NAMED_KERNELS = 2
_NAMED_PARTS = 5
_WHOLE_RUN = 0.9
_NOTABLE_SHARE = 0.05
_LEAST_GAIN = 0.01
_LEAST_SHOWN_GAIN = 0.0005  # a smaller one has no digit to show
_LEAST_DOUBT = 0.01  # of the kernel time; less is not worth another profile
_VISIBLY_AT_ROOF_PCT = 70
_MOST_GAIN = 0.99  # a larger one would be rounded to all of the time
_VISIBLY_OVER_ROOF_PCT = 100.5  # less is rounded to 100%
NO_GAIN = "the work is outside the steps that count, or other work hides it"
BASES = {
    "measured": "from counters",
    "modelled": "judged by modelled FLOPs and bytes",
    "timing": "from durations and launch sizes alone",
}


def bound_label(bound: str) -> str:
    return bound if bound in ("mixed", "unknown") else f"{bound}-bound"


def split(workload: Workload) -> list[tuple[str, str]]:
    """Each bound that holds any time, with its share in words, the largest first."""
    shares = sorted(workload.shares.items(), key=lambda item: -item[1])
    return [(bound, units.share(share)) for bound, share in shares if share > 0]


def split_basis(profile: ProfileFindings) -> str:
    """Why the workload's shares are not those of the table, where the two differ much."""
    timeline = profile.timeline
    if timeline is None:
        return ""
    if timeline.idle_ns >= _NOTABLE_SHARE * timeline.counted_ns:
        return " (of the whole trace; idle time counts as latency)"
    if (talk := profile.communication) and (
        talk.time_ns - talk.exposed_ns >= _NOTABLE_SHARE * timeline.counted_ns
    ):
        return " (hidden collectives do not count)"
    return ""


def totals(profile: ProfileFindings) -> str:
    launches = units.counted(profile.launches, "launch")
    if profile.kernel_time_ns is None:
        return f"{launches} with no durations, so shares are of the launch count"
    return f"{launches}, {units.duration(profile.kernel_time_ns)} of kernel time"


def parts_split(parts: list[Part]) -> str:
    return units.listed(
        [f"{p.name} {units.share(p.share)} ({p.bound})" for p in parts], _NAMED_PARTS
    )


def overview_rows(profile: ProfileFindings) -> list[tuple[str, str]]:
    """What a trace adds to the workload's label."""
    rows = list(trace_rows(profile))
    # PyTorch marks only its optimizer, which does not divide a run into phases.
    divided = len(profile.phases) > 1
    if profile.steps and divided:
        own = [p for p in profile.phases if not re.match(PROFILER_STEP, p.name)]
        divided = len(own) > 1 and profile.phases[0].share <= _WHOLE_RUN
    if divided:
        rows.append(("Phases", parts_split(profile.phases)))
    modelled = profile.basis_shares.get("modelled")
    if len(profile.families) > 1 and profile.timing in ("trace", "summary", "model"):
        rows.append(("Families", parts_split(profile.families)))
    if modelled:
        rows.append(("Basis", f"{units.share(modelled)} of kernel time is {BASES['modelled']}"))
    if reference := profile.reference:
        outcome = {True: "which agrees", False: "which differs", None: "so it cannot be checked"}
        rows.append(
            (
                "Expected",
                f"{' or '.join(reference.expected)} for {reference.id}; measured "
                f"{profile.workload.bound}, {outcome[reference.agrees]}",
            )
        )
        rows += [("", f"- {difference}") for difference in reference.differences]
    return rows


def coverage(
    shown: list[Kernel], profile: ProfileFindings, hint: str = ". --top 0 shows all"
) -> str | None:
    """What a cut-off table leaves out."""
    if len(shown) == len(profile.kernels):
        return None
    whole = _whole(profile)
    covered = units.share(sum(kernel.share for kernel in shown)).replace("100%", "over 99%")
    return (
        f"These {len(shown):,} of {len(profile.kernels):,} rows hold {covered} of the {whole}"
        f"{hint}."
    )


def table_span(profile: ProfileFindings, by: By) -> str | None:
    """The lines above a table speak of one step, so its times are easily taken for a step's."""
    if profile.steps and profile.steps.count > 1 and by != "launch":
        return "Calls and times are totals of the whole trace, not of one step."
    return None


def levers_heading(profile: ProfileFindings) -> str:
    return "Do first (savings are shares of a step)" if profile.steps else "Do first"


def first_levers(profile: ProfileFindings, count: int) -> list[Lever]:
    """The leading levers, without those that would not show in the profile's time."""
    return [lever for lever in profile.levers[:count] if lever.gain >= _LEAST_GAIN]


def worth(lever: Lever) -> str:
    """Such as `saves about 50% (2x on gemm; range 1.4x to 2.9x)`."""
    details = []
    if lever.speedup:
        names = lever.operators or lever.kernels
        on = f" on {units.listed(names, _NAMED_KERNELS)}" if names else ""
        details.append(units.speedup(lever.speedup) + on)
    if lever.speedup_low and lever.speedup_high:
        details.append(
            f"range {units.speedup(lever.speedup_low)} to {units.speedup(lever.speedup_high)}"
        )
    elif lever.gain_low is not None and (lever.gain_high or 0) >= _LEAST_SHOWN_GAIN:
        low = "0%" if lever.gain_low < _LEAST_SHOWN_GAIN else units.share(lever.gain_low)
        details.append(f"range {low} to {units.share(lever.gain_high)}")
    return saving(lever) + (f" ({'; '.join(details)})" if details else "")


def saving(lever: Lever) -> str:
    if lever.gain == 0:
        return f"saves no time, because {NO_GAIN}"
    is_guess = lever.confidence == "low"
    if lever.gain < _LEAST_SHOWN_GAIN:
        amount = "less than 0.1%"
    else:
        amount = "about " * (not is_guess) + units.share(shown_gain(lever))
    verb = "a guess that may save" if is_guess else "saves"
    return f"{verb} {amount}"


def shown_gain(lever: Lever) -> float:
    return min(lever.gain, _MOST_GAIN)


def gain_cell(lever: Lever) -> str:
    return units.share(shown_gain(lever)) if lever.gain else "none"


def is_doubtful(row: Kernel) -> bool:
    return row.confidence == "low" and row.bound != "unknown"


def row_cells(row: Kernel) -> dict[str, str]:
    """The cells of a table's row, by column."""
    return {
        "id": units.MISSING if row.id is None else str(row.id),
        "calls": f"{row.launches:,}",
        "time": units.duration(row.time_ns),
        "share": units.share(row.share),
        "lost": units.duration(row.time_lost_ns),
        "bound": row.bound + "?" * is_doubtful(row),
        "limiter": row.limiter or units.MISSING,
        "of roof": units.percent(row.metrics["busiest_pct"]),
    }


def module_end(path: str | None, depth: int = 2) -> str:
    """The innermost modules of a path."""
    return "/".join((path or "").split("/")[-depth:])


def row_name(row: Kernel, by: By) -> str:
    """The row's title, and its module where the title does not already say it."""
    placed = row.module and by in ("kernel", "launch")
    return f"{row.title} in {module_end(row.module)}" if placed else row.title


def slow_operators(profile: ProfileFindings, most: int = 3) -> str | None:
    losses = [
        f"{operator_title(slow.op)} {brief_shapes(slow.op_shapes)}"
        + (f" in {module_end(slow.module, 1)}" if slow.module else "")
        + f" loses {units.duration(slow.time_lost_ns)} of {units.duration(slow.time_ns)}"
        for slow in profile.slow_operators[:most]
    ]
    return f"Compared with a tuned library, {'; '.join(losses)}." if losses else None


def verdict(kernel: Kernel | KernelSide) -> str:
    return bound_label(kernel.bound) + (f" ({kernel.limiter})" if kernel.limiter else "")


def shape_split(kernel: Kernel) -> str:
    parts = []
    for bound in dict.fromkeys(shape.bound for shape in kernel.shapes):
        shapes = [shape for shape in kernel.shapes if shape.bound == bound]
        launches = units.counted(sum(shape.launches for shape in shapes), "launch")
        text = f"{bound_label(bound)} in {launches}"
        if grids := sorted({shape.blocks for shape in shapes if shape.blocks is not None}):
            least = f"{grids[0]:,} to " if len(grids) > 1 else ""
            text += f" of {least}{units.counted(grids[-1], 'block')}"
        time = sum(shape.time_ns or 0 for shape in shapes)
        parts.append(f"{text} ({units.duration(time)})" if time else text)
    return "; ".join(parts)


def missing_evidence(profile: ProfileFindings) -> str | None:
    """Where to turn when verdicts or levers are unknown or doubtful."""
    remedy = next((kernel.collect for kernel in profile.kernels if kernel.collect), None)
    if remedy is None:
        return None
    if not profile.doubtful_share:
        return f"The file cannot confirm some of the levers. To find out: {remedy}"
    if profile.doubtful_share < _LEAST_DOUBT:
        return None
    share = f"{units.share(profile.doubtful_share)} of the {_whole(profile)}"
    return f"There is no sure verdict for {share}. To find out: {remedy}"


def over_roof(shown: list[Kernel]) -> str | None:
    """Why a row can read over 100% of its roof. A measured excess has a warning instead."""
    modelled = (row for row in shown if row.basis == "modelled")
    highest = max((row.metrics.get("memory_side_pct") or 0 for row in modelled), default=0)
    if highest < _VISIBLY_OVER_ROOF_PCT:
        return None
    return "A row is over 100% of the DRAM roof when caches serve some of its modelled bytes."


def _whole(profile: ProfileFindings) -> str:
    """What a row's share is of."""
    return "launches" if profile.kernel_time_ns is None else "kernel time"


def top_rows(profile: ProfileFindings, top: int) -> list[Kernel]:
    """The costliest rows, in the report's order. 0 means all."""
    kernels = profile.kernels
    if not top or top >= len(kernels):
        return kernels
    costliest = sorted(range(len(kernels)), key=lambda place: -kernels[place].share)[:top]
    return [kernels[place] for place in sorted(costliest)]


def _is_divided(kernel: Kernel) -> bool:
    """Whether enough of a kernel has another bound to be worth a line on the first screen."""
    other = [shape for shape in kernel.shapes if shape.bound != kernel.bound]
    if kernel.time_ns is None:
        return bool(other)
    return sum(shape.time_ns or 0 for shape in other) >= _DIVIDED_SHARE * kernel.time_ns > 0


def _felt_share(row: Kernel) -> float:
    """The row's share, less the part of a collective that other kernels hide."""
    if row.collective and row.collective.exposed_ns is not None and row.time_ns:
        return row.share * row.collective.exposed_ns / row.time_ns
    return row.share


def _finished(rows: list[Kernel]) -> str:
    """Tuned kernels stay far below some vendors' peaks, so "near peak" alone can look wrong."""
    lowest = min(row.metrics["busiest_pct"] or 0 for row in rows)
    reason = "" if lowest >= _VISIBLY_AT_ROOF_PCT else " Tuned kernels are no faster on this GPU."
    names = ", ".join(dict.fromkeys(row.title for row in rows))
    return f"{names}.{reason} {LESS_WORK}"


def notes(profile: ProfileFindings, shown: list[Kernel]) -> Iterator[tuple[str, str]]:
    """The labelled lines that follow a profile's table and levers."""
    if host := host_note(profile):
        yield "Host", host
    costliest = max(shown, key=_felt_share)
    evidence = "; ".join(costliest.evidence[:3])
    name = costliest.title
    if costliest.label not in (None, costliest.short_name) and costliest.name != costliest.op:
        module = f" in {module_end(costliest.module)}" if costliest.module else ""
        name += (
            f"{module} (kernel {costliest.short_name})"
            if costliest.short_name not in name
            else module
        )
    yield "Why", f"{name} is {verdict(costliest)}: {evidence}."
    if slow := slow_operators(profile):
        yield "Lost", slow
    if done := [kernel for kernel in shown if kernel.at_roof]:
        yield "Near peak", _finished(done)
    if cached := over_roof(shown):
        yield "Cached", cached
    for kernel in [kernel for kernel in shown if _is_divided(kernel)][:_SPLIT_KERNELS]:
        yield "Split", f"{kernel.title} is {shape_split(kernel)}."
    if missing := missing_evidence(profile):
        yield "Unsure", missing
