"""Rules for collectives that wait for another rank, or that are slow on their link."""

from __future__ import annotations

from typing import NamedTuple

import msgspec
import numpy as np

from gpuanat.analysis.levers.host.registry import RuleSet
from gpuanat.analysis.levers.host.savings import TimelineSaving, as_lever, step_prefix
from gpuanat.analysis.timeline.collectives import CollectiveLog
from gpuanat.core import units
from gpuanat.core.arrays import Indices
from gpuanat.core.profile import Numbers, first_known
from gpuanat.core.results.findings import Lever
from gpuanat.core.taxonomy import Taxonomy

_COMMUNICATION_LEVERS = ("balance-ranks", "speed-up-collectives")


class LostTime(NamedTuple):
    """For each collective, the time that it takes beyond the ideal."""

    waiting_ns: Numbers  # for a late rank
    slow_ns: Numbers  # in a transfer that is far below the link's rate
    transfer_ns: Numbers
    is_measured: bool  # the other ranks' traces show the waiting


class CollectiveContext(NamedTuple):
    """The collectives that a rule looks at: those of a profile, or those of one kernel."""

    log: CollectiveLog
    lost: LostTime
    rows: Indices
    steps: int
    taxonomy: Taxonomy
    late_rank: str = ""  # in words

    @property
    def exposed_ns(self) -> Numbers:
        return np.nan_to_num(self.log.exposed_ns[self.rows])

    @property
    def exposed_wait_ns(self) -> Numbers:
        return np.minimum(self.exposed_ns, self.lost.waiting_ns[self.rows])

    @property
    def confidence(self) -> str:
        return "high" if self.lost.is_measured else "medium"


collective_rule = RuleSet[CollectiveContext]()


def other_levers(levers: list[Lever]) -> list[Lever]:
    """The levers that are not about collectives."""
    return [lever for lever in levers if lever.id not in _COMMUNICATION_LEVERS]


def lost_time(
    log: CollectiveLog, taxonomy: Taxonomy, matched_ns: Numbers | None = None
) -> LostTime:
    """With one rank, the fastest collective of each size stands for the transfer."""
    transfer = log.fastest_alike_ns
    transfer = transfer if matched_ns is None else first_known(matched_ns, transfer)
    is_slow = transfer > log.ideal_ns * taxonomy.threshold("slow_collective_factor")
    return LostTime(
        waiting_ns=np.nan_to_num(log.time_ns - transfer),
        slow_ns=np.where(is_slow, transfer - log.ideal_ns, 0.0),
        transfer_ns=transfer,
        is_measured=matched_ns is not None,
    )


def communication_levers(
    log: CollectiveLog, lost: LostTime, taxonomy: Taxonomy, late_rank: str = ""
) -> list[Lever]:
    """The profile's levers. Only the time that no other kernel hides is a gain."""
    rows, prefix = np.flatnonzero(log.counted), step_prefix(log.step_count)
    run = CollectiveContext(log, lost, rows, log.step_count, taxonomy, late_rank)
    levers = (
        as_lever(rule, saving, log.whole_ns, taxonomy, log.device, prefix)
        for rule, saving in collective_rule.savings(run, taxonomy)
    )
    return [lever for lever in levers if lever]


def kernel_levers(
    log: CollectiveLog, lost: LostTime, rows: Indices, taxonomy: Taxonomy
) -> list[Lever]:
    """The levers of one kernel's launches. A hidden collective gets a speed-up, and no gain."""
    time_ns, levers = float(np.nansum(log.time_ns[rows])), []
    run = CollectiveContext(log, lost, rows, 1, taxonomy)
    for rule, saving in collective_rule.savings(run, taxonomy):
        low_share = saving.share * taxonomy.threshold("low_end_of_host_gain")
        speedups = [
            time_ns / max(time_ns - share * saving.own_ns, 1.0)
            for share in (low_share, saving.share, 1)
        ]
        worthwhile = speedups[1] >= taxonomy.threshold("worthwhile_speedup")
        if worthwhile and (
            lever := as_lever(rule, saving, log.whole_ns, taxonomy, log.device, least_gain=0)
        ):
            low, speedup, high = speedups
            levers.append(
                msgspec.structs.replace(lever, speedup=speedup, speedup_low=low, speedup_high=high)
            )
    return sorted(levers, key=lambda lever: -(lever.speedup or 0))


@collective_rule("balance-ranks")
def waits_for_a_late_rank(run: CollectiveContext) -> TimelineSaving | None:
    """The other ranks' traces show that this rank arrives early, and waits."""
    return _waiting(run) if run.lost.is_measured else None


@collective_rule("balance-ranks")
def varying_collectives(run: CollectiveContext) -> TimelineSaving | None:
    """In one rank's trace, collectives of the same size take different times."""
    return None if run.lost.is_measured else _waiting(run)


@collective_rule("speed-up-collectives")
def slow_transfers(run: CollectiveContext) -> TimelineSaving | None:
    """Even without waiting, a collective stays far below the rate of its link."""
    log, slow = run.log, run.lost.slow_ns[run.rows]
    if not slow.any():
        return None
    worst = run.rows[slow.argmax()]
    rate = units.bandwidth(1e9 * log.bus_bytes[worst] / run.lost.transfer_ns[worst])
    example = f"the {units.size(log.bytes[worst])} {log.kind[worst]} reaches at best {rate}"
    if np.isfinite(peak := log.peak_bytes_per_s[worst]):
        example += f", on a link of {units.bandwidth(peak)}"
    return TimelineSaving(
        np.minimum(run.exposed_ns - run.exposed_wait_ns, slow).sum(),
        run.taxonomy.threshold("slow_transfer_saved_share"),
        {"time_ns": slow.sum() / run.steps},
        lambda: (example, []),
        run.confidence,
        own_ns=float(slow.sum()),
    )


def _waiting(run: CollectiveContext) -> TimelineSaving | None:
    waiting_ns, exposed_ns = run.lost.waiting_ns[run.rows], run.exposed_wait_ns.sum()
    if not waiting_ns.any():
        return None
    return TimelineSaving(
        exposed_ns,
        run.taxonomy.threshold("waiting_saved_by_balancing"),
        {"time_ns": waiting_ns.sum() / run.steps, "exposed_ns": exposed_ns / run.steps},
        lambda: (run.late_rank, []),
        run.confidence,
        own_ns=float(waiting_ns.sum()),
    )
