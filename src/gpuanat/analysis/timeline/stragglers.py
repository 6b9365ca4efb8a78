"""Finds the ranks of one job, and those that the others wait for.

A collective ends when its last rank has arrived, so every rank's span is the same and tells
nothing. The straggler is the rank with the *least* time in collectives: it arrives last and
waits for nobody. Only a job with no collectives is judged by who works longest.
"""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from pathlib import PurePath
from statistics import fmean, median

import msgspec
from msgspec import structs

from gpuanat.core.results.findings import ProfileFindings
from gpuanat.core.results.overview import Job, JobWaiting, Straggler
from gpuanat.core.taxonomy import Taxonomy


class _Rank(msgspec.Struct, frozen=True):
    place: int
    time_ns: float
    collective_ns: float
    spent_ns: dict[str, float]  # outside collectives, by cause
    kernel_ns: dict[str, float]  # by name


def find_jobs(profiles: Sequence[ProfileFindings], taxonomy: Taxonomy) -> list[Job]:
    return [
        Job(
            profiles=places,
            stragglers=_stragglers(profiles, places, taxonomy),
            waiting=_waiting(profiles, places),
        )
        for places in jobs_of(profiles, taxonomy)
        if len(places) > 1
    ]


def _waiting(profiles: Sequence[ProfileFindings], places: list[int]) -> JobWaiting | None:
    """The mean rank's waiting and transfer, and the rank that the others wait for longest."""
    ranks = [c for at in places if (c := profiles[at].communication) and c.waiting_ns is not None]
    waited: dict[int, float] = defaultdict(float)
    late = {rank.late_rank.profile: rank.late_rank for rank in ranks if rank.late_rank}
    for one in filter(None, (rank.late_rank for rank in ranks)):
        waited[one.profile] += one.waited_ns / len(ranks)
    if not waited:
        return None
    latest = max(waited, key=waited.__getitem__)
    return JobWaiting(
        waiting_ns=fmean(rank.waiting_ns or 0 for rank in ranks),
        transfer_ns=fmean(rank.transfer_ns or 0 for rank in ranks),
        late_rank=structs.replace(late[latest], waited_ns=waited[latest]),
    )


def jobs_of(profiles: Sequence[ProfileFindings], taxonomy: Taxonomy) -> Iterator[list[int]]:
    """Neighbours on one kind of GPU that run much the same kernels, with no rank twice."""
    for places in _neighbours(profiles):
        jobs: list[tuple[set[str], dict[object, int]]] = []
        for place in places:
            profile = profiles[place]
            names = {k.name for k in profile.kernels if k.limiter != "communication"}
            rank = (profile.process, profile.device.index) if profile.rank is None else profile.rank
            for known, members in jobs:
                enough = taxonomy.threshold("job_common_kernels_share") * min(
                    len(names), len(known)
                )
                if rank not in members and len(names & known) >= enough:
                    members[rank] = place
                    break
            else:
                jobs.append((names, {rank: place}))
        yield from (list(members.values()) for _, members in jobs)


def _neighbours(profiles: Sequence[ProfileFindings]) -> Iterable[list[int]]:
    ranks_in: dict[PurePath, set[int]] = defaultdict(set)
    for profile in profiles:
        if profile.rank is not None:
            ranks_in[PurePath(profile.source).parent].add(profile.rank)
    groups: dict[object, list[int]] = defaultdict(list)
    for place, profile in enumerate(profiles):
        home = PurePath(profile.source)
        if profile.rank is not None:
            # A folder with one rank in it is that rank's, and the job's is the one above.
            home = home.parent if len(ranks_in[home.parent]) > 1 else home.parent.parent
        # Without a rank, only collectives tell that the GPUs of one file work together.
        if profile.kernel_time_ns and (profile.rank is not None or _collectives(profile)):
            groups[home, profile.format, profile.device.id or profile.device.name].append(place)
    return groups.values()


def _collectives(profile: ProfileFindings) -> int:
    return sum(kernel.launches for kernel in profile.kernels if kernel.limiter == "communication")


def _rank(place: int, profile: ProfileFindings, scale: float) -> _Rank:
    collective_ns, kernel_ns = 0.0, defaultdict[str, float](float)
    for kernel in profile.kernels:
        if kernel.limiter == "communication":
            collective_ns += scale * (kernel.time_ns or 0)
        else:
            kernel_ns[kernel.name] += scale * (kernel.time_ns or 0)
    spent_ns = {"kernels": sum(kernel_ns.values())}
    time_ns = collective_ns + spent_ns["kernels"]
    if timeline := profile.timeline:
        spent_ns["copies"] = scale * timeline.copy_ns
        spent_ns["idle"] = scale * (timeline.idle_ns + timeline.paused_ns)
        time_ns = scale * timeline.span_ns
    return _Rank(place, time_ns, collective_ns, spent_ns, kernel_ns)


def _stragglers(
    profiles: Sequence[ProfileFindings], places: list[int], taxonomy: Taxonomy
) -> list[Straggler]:
    counts = {place: _collectives(profiles[place]) for place in places}
    # Ranks that recorded more steps than the rest are brought to the usual number of collectives.
    usual = Counter(counts.values()).most_common(1)[0][0]
    ranks = [
        _rank(place, profiles[place], usual / count if usual and count else 1)
        for place, count in counts.items()
    ]
    basis = "collectives" if all(counts.values()) else "kernel-time"
    found = [
        _straggler(profiles[rank.place], rank, [r for r in ranks if r is not rank], basis, taxonomy)
        for rank in ranks
    ]
    # A rank with no cause to show stays only if matched collectives confirm that it comes last.
    matched = [c for place in places if (c := profiles[place].communication)]
    if late := {one.late_rank.profile for one in matched if one.late_rank}:
        found = [one for one in found if one and (one.profile in late or one.cause != "unknown")]
    return sorted(filter(None, found), key=lambda straggler: -straggler.delay_ns)


def _straggler(
    profile: ProfileFindings, rank: _Rank, others: list[_Rank], basis: str, taxonomy: Taxonomy
) -> Straggler | None:
    excess = {
        cause: spent - median(other.spent_ns.get(cause, spent) for other in others)
        for cause, spent in rank.spent_ns.items()
    }
    if basis == "collectives":
        delay_ns = median(other.collective_ns for other in others) - rank.collective_ns
        cause = max(excess, key=excess.__getitem__)
    else:
        delay_ns, cause = excess["kernels"], "kernels"
    time_ns = median(other.time_ns for other in others)
    if not time_ns or delay_ns < taxonomy.threshold("straggler_delay_share") * time_ns:
        return None
    explained = excess[cause] >= taxonomy.threshold("straggler_explained_share") * delay_ns
    return Straggler(
        profile=rank.place,
        delay_ns=delay_ns,
        share=delay_ns / time_ns,
        basis=basis,
        cause=cause if explained else "unknown",
        excess_ns=excess[cause] if explained else None,
        kernel=_slowest(profile, rank, others) if explained and cause == "kernels" else None,
    )


def _slowest(profile: ProfileFindings, rank: _Rank, others: list[_Rank]) -> str:
    def excess(name: str) -> float:
        return rank.kernel_ns[name] - median(other.kernel_ns.get(name, 0) for other in others)

    slowest = max(rank.kernel_ns, key=excess)
    return next(kernel.short_name for kernel in profile.kernels if kernel.name == slowest)
