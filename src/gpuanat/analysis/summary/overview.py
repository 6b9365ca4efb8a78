"""The costliest kernels and the most valuable levers of a batch."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from msgspec import structs

from gpuanat.analysis.timeline.stragglers import find_jobs
from gpuanat.core.results.findings import Findings, Kernel, ProfileFindings
from gpuanat.core.results.overview import BatchKernel, BatchLever, Overview, Report
from gpuanat.core.taxonomy import Taxonomy


def report_of(findings: Findings, taxonomy: Taxonomy) -> Report:
    profiles = findings.profiles
    total_ns = sum(profile.kernel_time_ns or 0 for profile in profiles)
    overview = Overview(
        kernel_time_ns=total_ns,
        time_ns=sum(map(_time_ns, profiles)),
        kernels=_kernels(profiles, total_ns),
        levers=_levers(profiles),
        jobs=find_jobs(profiles, taxonomy),
    )
    return Report(errors=findings.errors, profiles=profiles, overview=overview)


def _kernels(profiles: Sequence[ProfileFindings], total_ns: float) -> list[BatchKernel]:
    rows: dict[str, list[tuple[float, int, Kernel]]] = defaultdict(list)
    for place, profile in enumerate(profiles):
        for kernel in profile.kernels:
            if kernel.time_ns and total_ns:
                rows[kernel.name].append((kernel.time_ns, place, kernel))
    pooled = [_pooled(named, total_ns) for named in rows.values()]
    return list(_told_apart(sorted(pooled, key=lambda kernel: (-kernel.time_ns, kernel.name))))


def _told_apart(kernels: list[BatchKernel]) -> Iterator[BatchKernel]:
    """Titles differ within one profile, but kernels of different profiles may share one."""
    uses: Counter[str] = Counter()
    for kernel in kernels:
        uses[kernel.title] += 1
        repeat = uses[kernel.title]
        yield structs.replace(kernel, label=f"{kernel.title} ({repeat})") if repeat > 1 else kernel


def _pooled(rows: list[tuple[float, int, Kernel]], total_ns: float) -> BatchKernel:
    by_bound: dict[str, float] = defaultdict(float)
    by_profile: dict[int, float] = defaultdict(float)
    for time_ns, place, kernel in rows:
        by_bound[kernel.bound] += time_ns
        by_profile[place] += time_ns
    _, _, leader = max(rows, key=lambda row: (by_bound[row[2].bound], row[0]))
    time_ns = sum(by_profile.values())
    return BatchKernel(
        name=leader.name,
        short_name=leader.short_name,
        profiles=_largest_first(by_profile),
        launches=sum(kernel.launches for _, _, kernel in rows),
        time_ns=time_ns,
        share=time_ns / total_ns,
        bound=leader.bound,
        limiter=leader.limiter,
        label=leader.label,
    )


def _levers(profiles: Sequence[ProfileFindings]) -> list[BatchLever]:
    times = [_time_ns(profile) for profile in profiles]
    saved: dict[str, dict[int, float]] = defaultdict(dict)
    titles = {}
    for place, (profile, time_ns) in enumerate(zip(profiles, times, strict=True)):
        for lever in profile.levers if time_ns else ():
            saved[lever.id][place] = lever.gain * time_ns
            titles[lever.id] = lever.title
    levers = [
        BatchLever(
            id=name,
            title=titles[name],
            profiles=_largest_first(by_profile),
            saved_ns=sum(by_profile.values()),
            gain=sum(by_profile.values()) / sum(times),
        )
        for name, by_profile in saved.items()
    ]
    return sorted(levers, key=lambda lever: (-lever.saved_ns, lever.id))


def _time_ns(profile: ProfileFindings) -> float:
    """The time that a lever's gain is a share of."""
    if timeline := profile.timeline:
        return timeline.counted_ns
    return profile.kernel_time_ns or 0


def _largest_first(by_profile: dict[int, float]) -> list[int]:
    return sorted(by_profile, key=lambda place: -by_profile[place])
