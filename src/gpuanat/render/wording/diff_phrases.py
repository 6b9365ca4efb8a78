"""A comparison or a prediction in words and cells."""

from __future__ import annotations

import os
from collections.abc import Iterator

from msgspec import UNSET, structs

from gpuanat.core import units
from gpuanat.core.results.comparison import (
    Diff,
    KernelChange,
    KernelSide,
    LeverOutcome,
    ProfileSide,
)
from gpuanat.core.results.prediction import Prediction
from gpuanat.core.results.wall import Wall
from gpuanat.render.wording import places
from gpuanat.render.wording.wall_phrases import (
    SAME_RATIO,
    gain,
    headline,
    hides_kernels,
    is_same,
)

_MATCHES = {
    "template": "as the same function with other template arguments",
    "generated-name": "as the names differ only in numbers or hashes",
    "first-word": "by the first word of the name alone; --pair overrides it",
    "launch-shape": "by launch shape alone; --pair overrides it",
    "family": "as one family of work, which has other names on each side",
    "fusion": "as the compiler's kernels and the operators that they replaced",
    "class": "by the classes of the modules, since their numbers differ",
    "parent": "as a whole, since one side does not show the modules inside it",
}
_OUTCOMES = {
    "delivered": "the change delivered that",
    "partly": "the change delivered part of that",
    "not-delivered": "the change did not deliver that",
    "not-applied": "its own metrics did not move, so the gain came from another change",
    "unverified": "the files lack its own metrics, so the gain may come from another change",
}


def summary(diff: Diff) -> list[tuple[str, str]]:
    total = gain(diff.speedup)
    if diff.noise and not is_same(diff.speedup):
        total += ", which is noise: it is within the spread between launches"
    if diff.speedup_range and diff.speedup and (span := _span(*diff.speedup_range)):
        total += f" ({span})"
    if not diff.wall:
        total += _against_the_total(diff)
    if other_step_counts(diff):
        total = f"{gain(diff.step_speedup)} in one step"
    if hides_kernels(diff.wall):
        total = "cannot be compared, since the kernels inside graph replays are not listed"
    rows = [("Before", _side(diff.before)), ("After", _side(diff.after))]
    rows += [_wall_row(diff, diff.wall), ("Kernels", total)] if diff.wall else [("Total", total)]
    if diff.unprojected_share is not UNSET and diff.unprojected_share > 0:
        share = units.share(diff.unprojected_share)
        rows.append(("Unsure", f"{share} of the time could not be projected"))
    if weighted := diff.weighted:
        shares = ", ".join(f"{w.match} {units.share(w.share)}" for w in weighted.weights)
        rows.append(("Model", f"{gain(weighted.speedup)} by Amdahl's law, with {shares}"))
    return rows


def _against_the_total(diff: Diff) -> str:
    """Another number of launches can make a faster kernel look slower in total, or the reverse."""
    kernel = diff.kernels[0] if diff.kernels else None
    if not (kernel and kernel.before and kernel.after and kernel.launch_speedup and diff.speedup):
        return ""
    counts = kernel.before.launches, kernel.after.launches
    agrees = (kernel.launch_speedup > 1) == (diff.speedup > 1) and not is_same(diff.speedup)
    if counts[0] == counts[1] or agrees or kernel.noise or is_same(kernel.launch_speedup):
        return ""
    name = f" of {kernel.after.short_name}" if len(diff.kernels) > 1 else ""
    return (
        f", but each launch{name} is {gain(kernel.launch_speedup)} "
        f"({counts[0]:,} -> {counts[1]:,} launches)"
    )


def _wall_row(diff: Diff, wall: Wall) -> tuple[str, str]:
    label, text = headline(wall)
    ends = diff.wall_speedup_range if isinstance(diff, Prediction) else None
    span = ends and _span(*ends)
    return label, f"{text}; range {span}" if span else text


def other_step_counts(diff: Diff) -> bool:
    return diff.wall is not None and diff.wall.before_steps != diff.wall.after_steps


def _side(side: ProfileSide) -> str:
    time = "no durations" if side.kernel_time_ns is None else units.duration(side.kernel_time_ns)
    device = f" on {side.device.title}" if side.device.title else ""
    return f"{side.source}: {units.counted(side.launches, 'launch')}, {time}{device}"


def _span(low: float, high: float) -> str | None:
    """A range of speed-ups in the words of `gain`; None where its ends read the same."""
    if gain(low) == gain(high):
        return None
    if high <= 1 - SAME_RATIO:
        return f"{_range((1 / high, 1 / low))} slower"
    return (
        f"{_range((low, high))} faster" if low >= 1 + SAME_RATIO else f"{gain(low)} to {gain(high)}"
    )


def _range(bounds: tuple[float, float]) -> str:
    return "-".join(dict.fromkeys(map(units.three_digits, bounds))) + "x"


def series(diff: Diff) -> tuple[list[str], list[list[str]]]:
    header = ["profile", "time", "speed-up", "cumulative", "model"]
    sources = [diff.before.source, *(step.source for step in diff.steps)]
    folders = {source[: source.rfind(os.sep) + 1] for source in sources}
    folder = len(folders.pop()) if len(folders) == 1 else 0
    rows = [[sources[0][folder:], units.duration(diff.before.kernel_time_ns), "", "", ""]]
    for step in diff.steps:
        gains = (step.speedup, step.cumulative_speedup, step.weighted_speedup)
        time = units.duration(step.kernel_time_ns)
        rows.append([step.source[folder:] or step.source, time, *map(units.speedup, gains)])
    width = len(header) - (diff.weighted is None)
    header, rows = header[:width], [row[:width] for row in rows]
    walls = [
        step.wall
        for step in diff.steps
        if step.wall and diff.wall and step.wall.per == diff.wall.per
    ]
    if len(walls) == len(diff.steps):
        times = [walls[0].before_ns, *(wall.after_ns for wall in walls)]
        header = [header[0], f"{walls[0].per} time", "kernel time", *header[2:]]
        rows = [[row[0], units.duration(ns), *row[1:]] for row, ns in zip(rows, times, strict=True)]
    return header, rows


def top_kernels(diff: Diff, top: int) -> list[KernelChange]:
    """The rows to show. If the runs differ in their number of steps, the times are for one."""
    if not other_step_counts(diff):
        return diff.kernels[: top or None]
    rows = sorted(
        map(_in_one_step, diff.kernels), key=lambda row: -max(s.time_ns or 0 for s in _sides(row))
    )
    return rows[: top or None]


def _in_one_step(kernel: KernelChange) -> KernelChange:
    before, after = (
        side and structs.replace(side, time_ns=side.step_time_ns)
        for side in (kernel.before, kernel.after)
    )
    return structs.replace(kernel, before=before, after=after, speedup=kernel.step_speedup)


def headings(diff: Diff, names: list[str]) -> list[str]:
    """The first column is called after what its rows stand for."""
    return [{"op": "operator"}.get(diff.by, diff.by), *names[1:]]


def _sides(kernel: KernelChange) -> list[KernelSide]:
    return [side for side in (kernel.before, kernel.after) if side]


def names(kernel: KernelChange) -> list[str]:
    return list(dict.fromkeys(side.short_name for side in _sides(kernel)))


def title(kernel: KernelChange) -> str:
    return " -> ".join(names(kernel))


def verdicts(kernel: KernelChange, limiters: bool = True) -> list[tuple[str, str | None]]:
    return list(dict.fromkeys((s.bound, s.limiter if limiters else None) for s in _sides(kernel)))


def _verdict_text(kernel: KernelChange) -> str:
    return " -> ".join(b + (f" ({limiter})" if limiter else "") for b, limiter in verdicts(kernel))


def columns(kernels: list[KernelChange]) -> list[str]:
    ranged = any(kernel.speedup_range for kernel in kernels)
    # Launch counts, a warm-up or outliers can set the typical launch apart from the sum.
    by_launch = not ranged and any(
        k.speedup and k.launch_speedup and abs(k.launch_speedup / k.speedup - 1) > 10 * SAME_RATIO
        for k in kernels
    )
    extra = ["range"] * ranged + ["per launch"] * by_launch
    return ["kernel", "before", "after", "speed-up", *extra, "bound"]


def cells(kernel: KernelChange) -> dict[str, str]:
    before, after = kernel.before, kernel.after
    speedup, by_launch = units.speedup(kernel.speedup), units.speedup(kernel.launch_speedup)
    if not (before and after):
        speedup = "gone" if before else "new"
    elif kernel.launch_speedup and not (before.time_ns and after.time_ns):
        speedup = "not in a step"
    elif kernel.noise and before.launches == after.launches:
        speedup = f"{speedup} (noise)"
    elif kernel.noise:
        by_launch = f"{by_launch} (noise)"
    return {
        "kernel": title(kernel),
        "before": units.duration(before.time_ns if before else None),
        "after": units.duration(after.time_ns if after else None),
        "speed-up": speedup,
        "range": _range(kernel.speedup_range) if kernel.speedup_range else units.MISSING,
        "per launch": by_launch,
        "bound": _verdict_text(kernel),
    }


def notes(diff: Diff, shown: list[KernelChange]) -> Iterator[str]:
    every = top_kernels(diff, 0)
    if other_step_counts(diff):
        yield "The times are those of one step."
    if len(shown) < len(every):
        times = [sum(s.time_ns or 0 for k in ks for s in _sides(k)) for ks in (shown, every)]
        covered = (
            f" hold {units.share(times[0] / times[1])} of the time" if times[1] else " are shown"
        )
        yield f"These {len(shown):,} of {len(diff.kernels):,} rows{covered}. --top 0 shows all."
    gone = [kernel.before for kernel in every if kernel.before and not kernel.after]
    new = [kernel.after for kernel in every if kernel.after and not kernel.before]
    lone = [
        f"{units.counted(len(sides), headings(diff, [])[0])} {verb} "
        f"({units.duration(sum(side.time_ns or 0 for side in sides) or None)})"
        for sides, verb in ((gone, "vanished"), (new, "appeared"))
        if sides
    ]
    if hides_kernels(diff.wall):
        yield "A kernel that is shown as gone or new may run inside the unlisted graph replays."
    elif lone:
        hint = " --pair OLD=NEW matches kernels by hand." * bool(
            gone and new and diff.by == "kernel"
        )
        yield f"{' and '.join(lone)}; the total counts that time.{hint}"


def explanation(kernel: KernelChange) -> list[tuple[str, str]]:
    """Labelled lines on a kernel that changed; none for one that did not."""
    lines = []
    if kernel.matched_by in _MATCHES:
        lines.append(("Match", f"They were paired {_MATCHES[kernel.matched_by]}."))
    # A verdict that one profile cannot give is no change in the kernel.
    judged = all(bound != "unknown" for bound, _ in verdicts(kernel))
    if len(verdicts(kernel)) > 1 and judged:
        lines.append(("Bound", _verdict_text(kernel)))
    unchanged = kernel.noise or is_same(kernel.launch_speedup)
    # Outliers or a new mix can move the sum of as many launches, and leave the typical one.
    same_count = len({side.launches for side in _sides(kernel)}) == 1
    sum_moved = same_count and not kernel.noise and abs((kernel.speedup or 1) - 1) >= SAME_RATIO
    if kernel.why and (sum_moved or not unchanged):
        lines.append(("Why", "; ".join(kernel.why)))
    if kernel.lever and (kernel.lever.moved or (judged and not unchanged)):
        lines.append(("Lever", _lever(kernel.lever, kernel.launch_speedup)))
    # Where the time is the same, hotspots that are the same too are no news.
    if not unchanged or any(change.outcome != "stayed" for change in kernel.hotspots):
        lines += places.change_lines(kernel.hotspots)
    return lines


def _lever(lever: LeverOutcome, achieved: float | None) -> str:
    again = " It is still recommended." if lever.still_recommended else ""
    if lever.outcome == "no-effect":
        text = f'"{lever.title}" was applied ({lever.moved}), but the time did not change.'
    elif lever.outcome == "not-delivered" and not lever.moved:
        text = (
            f'"{lever.title}" was estimated at {units.speedup(lever.estimated_speedup)}; nothing '
            f"shows that it was applied, and a launch is no faster ({units.speedup(achieved)})."
        )
    else:
        applied = f" was applied ({lever.moved}). It" if lever.moved else ""
        is_more = lever.outcome == "delivered" and lever.against_range == "above"
        outcome = "the change delivered more" if is_more else _OUTCOMES[lever.outcome]
        text = (
            f'"{lever.title}"{applied} was estimated at {units.speedup(lever.estimated_speedup)}; '
            f"{outcome} ({units.speedup(achieved)})."
        )
    if lever.against_range in ("below", "above"):
        low, high = map(units.speedup, (lever.estimated_speedup_low, lever.estimated_speedup_high))
        text += f" That is {lever.against_range} the estimated range of {low} to {high}."
    return text + again
