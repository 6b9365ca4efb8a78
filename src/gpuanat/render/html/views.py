"""Values arranged for the templates."""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Sequence
from pathlib import PurePath
from typing import NamedTuple

from markupsafe import Markup

from gpuanat.core import units
from gpuanat.core.results.findings import Kernel, Lever, ProfileFindings
from gpuanat.core.results.overview import Job
from gpuanat.core.results.steps import Collective
from gpuanat.render.html import markup
from gpuanat.render.wording import batch_phrases, step_phrases
from gpuanat.render.wording.step_phrases import TimePart

_LINKED_KERNELS = 4
_LONGEST_TITLE = 48


class Rank(NamedTuple):
    """One profile of a job, beside the others."""

    place: int
    title: str
    time_ns: float | None  # of a step, of the timeline, or of the kernels
    parts: list[TimePart]
    length: float  # of its bar, as a share of the job's longest
    waiting_ns: float | None
    transfer_ns: float | None
    is_straggler: bool


def short_titles(titles: Sequence[str]) -> list[str]:
    """A long title keeps only its file's name, and the folders that tell it from the others."""
    parts = [title.split(os.sep) for title in titles]  # noqa: PTH206  (titles are not paths)
    short = list(titles)
    for depth in range(max(map(len, parts)) - 1, 0, -1):
        ends = [os.sep.join(one[-depth:]) for one in parts]  # noqa: PTH118
        uses = Counter(ends)
        short = [
            end if uses[end] == 1 and len(old) > _LONGEST_TITLE else old
            for end, old in zip(ends, short, strict=True)
        ]
    return short


def devices(profiles: Sequence[ProfileFindings]) -> int:
    return len({(p.device.id or p.device.name, p.device.target) for p in profiles})


def time_bar(parts: Sequence[TimePart], length: float = 1) -> Markup:
    words = (f"{p.title} {units.duration(p.time_ns)} ({units.share(p.share)})" for p in parts)
    return markup.bar(
        ((p.kind, text, p.share) for p, text in zip(parts, words, strict=True)), length
    )


def ranks(job: Job, profiles: Sequence[ProfileFindings], names: Sequence[str]) -> list[Rank]:
    stragglers = {one.profile for one in job.stragglers}
    times = {place: _time_ns(profiles[place]) for place in job.profiles}
    longest = max(time or 0 for time in times.values()) or 1
    found = []
    for place in sorted(job.profiles, key=lambda place: profiles[place].rank or 0):
        profile = profiles[place]
        steps = profile.steps.steady if profile.steps else 1
        split = profile.communication and step_phrases.waiting_and_transfer(
            profile.communication, steps
        )
        waiting_ns, transfer_ns = split or (None, None)
        found.append(
            Rank(
                place,
                names[place] if profile.rank is None else f"rank {profile.rank}",
                times[place],
                step_phrases.time_parts(profile),
                (times[place] or 0) / longest,
                waiting_ns,
                transfer_ns,
                place in stragglers,
            )
        )
    return found


def _time_ns(profile: ProfileFindings) -> float | None:
    if profile.steps:
        return profile.steps.period_ns
    return profile.timeline.counted_ns if profile.timeline else profile.kernel_time_ns


def time_title(profile: ProfileFindings) -> str:
    return "Step" if profile.steps else "Timeline" if profile.timeline else "Kernel time"


def job_title(job: Job, profiles: Sequence[ProfileFindings]) -> str:
    """The folder or the file that holds its ranks."""
    members = [profiles[place] for place in job.profiles]
    if len({one.source for one in members}) == 1:
        return PurePath(members[0].source).name
    return PurePath(batch_phrases.common_folder(members)).name


def legend(found: Sequence[Rank]) -> dict[str, str]:
    return {part.kind: part.title for rank in found for part in rank.parts}


def kernels_of(lever: Lever, profile: ProfileFindings) -> list[Kernel]:
    """The first rows that a profile's lever applies to."""
    wanted = lever.kernels[:_LINKED_KERNELS]
    found = {row.short_name: row for row in profile.kernels if row.short_name in wanted}
    return [found[name] for name in wanted if name in found]


def collective(one: Collective) -> str:
    facts = [
        one.kind,
        one.bytes and units.size(one.bytes),
        one.ranks and units.counted(one.ranks, "rank"),
        one.bus_bytes_per_s and f"{units.bandwidth(one.bus_bytes_per_s)} on the bus",
        one.exposed_ns and f"{units.duration(one.exposed_ns)} exposed in all",
    ]
    return ", ".join(str(fact) for fact in facts if fact) or "the trace gives no details"
