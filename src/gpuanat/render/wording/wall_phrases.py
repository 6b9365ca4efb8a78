"""The change in the step's or the run's time, in words and cells."""

from __future__ import annotations

from gpuanat.core import units
from gpuanat.core.results.wall import Wall

SAME_RATIO = 0.005  # a ratio this near 1 reads as 1 in three digits
_OTHER_MEAN = 0.1  # the mean step is mentioned when its speed-up differs by this much
_NOTABLE_REPLAYS = 0.05  # of the time


def is_same(speedup: float | None) -> bool:
    return speedup is not None and abs(speedup - 1) < SAME_RATIO


def gain(speedup: float | None) -> str:
    if speedup is None:
        return "unknown"
    if is_same(speedup):
        return "no change"
    if speedup > 1:
        return f"{units.speedup(speedup)} faster"
    return f"{units.speedup(1 / speedup)} slower"


def headline(wall: Wall) -> tuple[str, str]:
    text = f"{gain(wall.speedup)}: {units.duration(wall.before_ns)} -> "
    text += units.duration(wall.after_ns)
    if wall.per == "run":
        return "Run", text + _pauses(wall)
    steps = units.counted(wall.after_steps or 0, "step")
    both = "" if wall.before_steps == wall.after_steps else f"{wall.before_steps:,} and "
    single = wall.before_steps == wall.after_steps == 1
    text += " (one step)" if single else f" (the median of {both}{steps})"
    if wall.mean_speedup and abs(wall.mean_speedup / wall.speedup - 1) > _OTHER_MEAN:
        text += f". Some steps are far from the median. By the mean: {gain(wall.mean_speedup)}"
    elif wall.noise and not is_same(wall.speedup):
        text += ". That is noise: it is within the spread between steps"
    return "Step", text + _pauses(wall)


def _pauses(wall: Wall) -> str:
    if not (wall.before_paused_ns or wall.after_paused_ns):
        return ""
    times = " -> ".join(map(units.duration, (wall.before_paused_ns, wall.after_paused_ns)))
    return f". That leaves out warm-up and one-off pauses ({times})"


def account(wall: Wall) -> tuple[list[str], list[list[str]]]:
    """A table of the parts that add up to the difference. The smallest ones share a row."""
    least_ns = SAME_RATIO * max(wall.before_ns, wall.after_ns)
    parts = [(part.title, part.before_ns, part.after_ns) for part in wall.parts]
    small = [part for part in parts if max(part[1:]) < least_ns]
    if len(small) > 1:
        parts = [part for part in parts if part not in small]
        parts.append(("the rest", sum(part[1] for part in small), sum(part[2] for part in small)))
    rows = [
        [
            title,
            units.duration(before or None),
            units.duration(after or None),
            _signed(after - before),
        ]
        for title, before, after in parts
    ]
    return [
        f"time in {'a step' if wall.per == 'step' else 'the run'}",
        "before",
        "after",
        "change",
    ], rows


def _signed(time_ns: float) -> str:
    return (
        "0" if abs(time_ns) < 1 else f"{'+' if time_ns > 0 else '-'}{units.duration(abs(time_ns))}"
    )


def hides_kernels(wall: Wall | None) -> bool:
    """Whether one side has graph replays whose kernels are not listed, and so not counted."""
    return wall is not None and any(
        part.part == "graphs"
        and max(part.before_ns / wall.before_ns, part.after_ns / wall.after_ns) > _NOTABLE_REPLAYS
        for part in wall.parts
    )
