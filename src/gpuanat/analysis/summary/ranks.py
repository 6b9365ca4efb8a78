"""Splits the time of collectives into waiting and transfer, by comparing the ranks of a job."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from msgspec import structs

from gpuanat.analysis.levers.host.communication import communication_levers, lost_time, other_levers
from gpuanat.analysis.metrics.table import sums
from gpuanat.analysis.summary.workload import ranked
from gpuanat.analysis.timeline.collectives import CollectiveLog
from gpuanat.analysis.timeline.ranks import MatchedCollectives, match_ranks
from gpuanat.analysis.timeline.stragglers import jobs_of
from gpuanat.core.results.findings import ProfileFindings
from gpuanat.core.results.steps import LateRank
from gpuanat.core.taxonomy import Taxonomy
from gpuanat.core.titles import late_rank_text


def across_ranks(
    profiles: Sequence[ProfileFindings], logs: Sequence[CollectiveLog | None], taxonomy: Taxonomy
) -> list[ProfileFindings]:
    """The profiles, with waiting split from transfer for those that are ranks of one job."""
    found = list(profiles)
    usable = {at: log for at, log in enumerate(logs) if log and profiles[at].communication}
    for job in jobs_of(profiles, taxonomy):
        places = [place for place in job if place in usable]
        matches = match_ranks([usable[place] for place in places])
        for place, matched in zip(places, matches, strict=True):
            log, own = usable[place], profiles[place].communication
            compared = log.counted & ~np.isnan(matched.transfer_ns)
            if own is None or not compared.any():
                continue
            lost = lost_time(log, taxonomy, matched.transfer_ns)
            waits = sums(matched.late[compared], lost.waiting_ns[compared], len(places))
            at, late = int(waits.argmax()), None
            if waits[at] > 0:
                late = LateRank(
                    profile=places[at],
                    title=_rank_title(profiles[places[at]]),
                    waited_ns=float(waits[at]),
                    doing=_doing(matches[at], taxonomy),
                )
            communication = structs.replace(
                own,
                ranks_compared=len(places),
                waiting_ns=float(waits.sum()),
                transfer_ns=float(matched.transfer_ns[compared].sum()),
                late_rank=late,
            )
            levers = communication_levers(log, lost, taxonomy, late_rank_text(late) if late else "")
            found[place] = structs.replace(
                profiles[place],
                communication=communication,
                levers=ranked(other_levers(profiles[place].levers) + levers),
            )
    return found


def _doing(late: MatchedCollectives, taxonomy: Taxonomy) -> str | None:
    excess = {cause: time for cause, time in late.excess_ns.items() if time > 0}
    cause = max(excess, key=excess.__getitem__, default=None)
    least_ns = taxonomy.threshold("straggler_explained_share") * sum(excess.values())
    return cause if cause and cause != "other" and excess[cause] >= least_ns else None


def _rank_title(profile: ProfileFindings) -> str:
    """What to call one rank of a job."""
    if profile.rank is not None:
        return f"rank {profile.rank}"
    marks = (("process", profile.process), ("GPU", profile.device.index))
    return ", ".join(f"{noun} {n}" for noun, n in marks if n is not None) or profile.source
