"""The header's rows about a trace's steps, its timeline and its collectives."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from gpuanat.core import units
from gpuanat.core.results.findings import ProfileFindings, Timeline
from gpuanat.core.results.steps import CAUSE_TITLES, CollectiveGroup, Communication, Steps

_LEAST_SHARE = 0.005
_NOTABLE_SHARE = 0.05
_LEAST_FLOPS_COVERAGE = 0.5  # with less, the rate says more about the trace than about the model
_NAMED_GROUPS = 2
_MOST_KERNELS = 0.5
_OTHER_MEAN = 0.1  # the mean step is mentioned when it is this far from the median
_BUSY_TITLES = {
    "kernels": "kernels",
    "graphs": "unlisted graph replays",
    "communication": "exposed collectives",
    "copies": "copies",
}
_PAUSES = {
    "compilation": "while compiling or loading code",
    "warm-up": "in the warm-up",
    "cut-step": "behind an earlier step that the trace lacks",
    "isolated": "in pauses that do not recur",
}


class TimePart(NamedTuple):
    kind: str
    title: str
    time_ns: float
    share: float


def trace_rows(profile: ProfileFindings) -> Iterator[tuple[str, str]]:
    steps, timeline = profile.steps, profile.timeline
    if timeline is None:
        return
    if steps:
        yield "Step", step_time(steps)
        mean_ns = steps.counted_ns
        uneven = abs(mean_ns - steps.period_ns) > _OTHER_MEAN * steps.period_ns
        lead = f"the mean step takes {units.duration(mean_ns)}: " if uneven else ""
        yield "", lead + _split(steps, mean_ns)
        if rate := _flop_rate(steps):
            yield "", rate
    else:
        yield (
            "Timeline",
            f"{units.duration(timeline.counted_ns)}: {_split(timeline, timeline.counted_ns)}",
        )
    if apart := _set_apart(steps, timeline):
        yield "Left out", apart
    if communication := profile.communication:
        whole_ns = steps.counted_ns * steps.steady if steps else timeline.counted_ns
        lines = _collectives(communication, whole_ns, steps.steady if steps else 1)
        yield from (("" if place else "Comms", line) for place, line in enumerate(lines))


def host_note(profile: ProfileFindings) -> str | None:
    """Why the kernels' levers save less than their speed-ups suggest."""
    if (share := profile.host_bound_share) is None:
        return None
    return (
        f"The GPU waits for the host for {units.share(share)} of the time. Until that is fixed, "
        "a faster kernel may only make the wait longer, and the savings allow for that."
    )


def step_time(steps: Steps) -> str:
    period = units.duration(steps.period_ns)
    if len(steps.kinds) > 1:
        kinds = (f"{k.name} {units.duration(k.period_ns)} ({k.count:,})" for k in steps.kinds)
        return f"{', '.join(kinds)}: medians, from {steps.found_from}"
    kind = f"{steps.kinds[0].name} " if steps.kinds else ""
    if steps.steady == 1:
        return f"{period} (one {kind}step, from {steps.found_from})"
    spread = f"{units.duration(steps.min_ns)} to {units.duration(steps.max_ns)}"
    return f"{period} (median of {steps.steady:,} {kind}steps, {spread}, from {steps.found_from})"


def _shares(times: Mapping[str, float], whole_ns: float) -> str:
    shares = ((name, time / whole_ns) for name, time in times.items())
    return ", ".join(
        f"{name} {units.share(share)}" for name, share in shares if share >= _LEAST_SHARE
    )


def _busy(times: Steps | Timeline) -> dict[str, float]:
    return {
        "kernels": times.kernel_ns,
        "graphs": times.graph_ns,
        "communication": times.communication_ns,
        "copies": times.copy_ns,
    }


def time_parts(profile: ProfileFindings) -> list[TimePart]:
    """The parts of the mean step, or of the timeline, that the header's rows name."""
    times = profile.steps or profile.timeline
    if times is None:
        return []
    whole_ns = times.counted_ns
    parts = [(part, _BUSY_TITLES[part], time) for part, time in _busy(times).items()]
    by_size = sorted(times.idle_by_cause_ns.items(), key=lambda item: -item[1])
    parts += [(f"idle-{cause}", f"idle: {CAUSE_TITLES[cause]}", time) for cause, time in by_size]
    if not by_size:
        parts.append(("idle-other", "idle", times.idle_ns))
    found = (TimePart(*part, part[2] / whole_ns) for part in parts)
    return [part for part in found if part.share >= _LEAST_SHARE]


def _split(times: Steps | Timeline, whole_ns: float) -> str:
    parts = {_BUSY_TITLES[part]: time for part, time in _busy(times).items()}
    parts["idle"] = times.idle_ns
    by_size = sorted(times.idle_by_cause_ns.items(), key=lambda item: -item[1])
    causes = _shares({CAUSE_TITLES[cause]: time for cause, time in by_size}, whole_ns)
    if causes and (share := times.profiler_ns / whole_ns) >= _NOTABLE_SHARE:
        causes += f"; the profiler may cause up to {units.share(share)} of all time"
    return _shares(parts, whole_ns) + (f" ({causes})" if causes else "")


def _flop_rate(steps: Steps) -> str | None:
    if not steps.flops_per_s:
        return None
    coverage = units.share(steps.flops_coverage)
    if steps.flops_coverage < _LEAST_FLOPS_COVERAGE:
        return f"FLOP/s unknown: the work of only {coverage} of the kernel time is known"
    of_peak = f", {units.percent(steps.flops_pct)} of the peak (MFU)" if steps.flops_pct else ""
    return f"{units.flop_rate(steps.flops_per_s)}{of_peak}, counting {coverage} of the kernel time"


def _set_apart(steps: Steps | None, timeline: Timeline) -> str:
    parts = []
    if steps and steps.warm_up:
        parts.append(units.counted(steps.warm_up, "warm-up step"))
    if steps and steps.cut:
        parts.append(f"{units.counted(steps.cut, 'step')} at the edge of the trace")
    if steps:
        outside_ns = timeline.kernel_ns - steps.kernel_ns * steps.steady
        # The steps that are named above account for some, but not for a start-up's worth.
        if outside_ns >= (_MOST_KERNELS if parts else _NOTABLE_SHARE) * timeline.kernel_ns > 0:
            outside = f"{units.duration(outside_ns)} of kernels outside the measured steps"
            parts.append(f"{outside} (the table includes them)")
    parts += [
        f"{units.duration(time)} idle {_PAUSES[cause]}"
        for cause, time in timeline.paused_by_cause_ns.items()
        if time >= _LEAST_SHARE * timeline.span_ns > 0
    ]
    return "; ".join(parts)


def _collectives(communication: Communication, whole_ns: float, steps: int) -> Iterator[str]:
    for place, group in enumerate(communication.groups[:_NAMED_GROUPS]):
        if not place or group.time_ns >= _NOTABLE_SHARE * communication.time_ns:
            yield collective_group(group, steps)
    if times := waiting_and_transfer(communication, steps):
        line = f"{units.duration(times[0])} is waiting and {units.duration(times[1])} is transfer"
        late = communication.late_rank
        if late and late.waited_ns >= _LEAST_SHARE * whole_ns:
            doing = f", held up by {CAUSE_TITLES[late.doing]}" if late.doing else ""
            line += f"; the late one is {late.title}{doing}"
        yield line


def waiting_and_transfer(communication: Communication, steps: int) -> tuple[float, float] | None:
    """The two times in one step. They are known only with the traces of several ranks."""
    if communication.waiting_ns is None or communication.transfer_ns is None:
        return None
    return communication.waiting_ns / steps, communication.transfer_ns / steps


def collective_group(group: CollectiveGroup, steps: int) -> str:
    text = f"{units.three_digits(group.launches / steps)} x {group.kind or 'other communication'}"
    if group.bytes:
        text += f" of {units.size(group.bytes)}" + " (mean)" * (group.launches > steps)
    if group.ranks:
        text += f" on {group.ranks:,} ranks"
    exposed = units.share((group.exposed_ns or 0) / (group.time_ns or 1))
    text += f": {units.duration(group.time_ns / steps)}, {exposed} exposed"
    if rate := group.bus_bytes_per_s:
        peak = group.peak_bytes_per_s
        text += f", {units.bandwidth(rate)}" + (
            f" ({units.share(rate / peak)} of the link)" if peak else ""
        )
    return text
