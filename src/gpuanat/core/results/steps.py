"""A trace's steps and collectives, as plain data. These types are JSON, field for field."""

from __future__ import annotations

from msgspec import Struct

# Why the GPU may idle, in the order of `idle_by_cause_ns`.
GAP_CAUSES = (
    "launch",
    "host-wait",
    "pageable-copy",
    "other",
    "data-loading",
    "compilation",
    "allocation",
    "host-compute",
    "communication",
)
HOST_CAUSES = tuple(cause for cause in GAP_CAUSES if cause not in ("communication", "other"))
# The causes of idle time in words, and the GPU's work that can make a rank late.
CAUSE_TITLES = {
    "launch": "launch overhead",
    "host-wait": "synchronizing calls",
    "pageable-copy": "pageable copies",
    "data-loading": "data loading",
    "compilation": "compilation",
    "allocation": "allocation",
    "host-compute": "host work",
    "communication": "waits for collectives",
    "other": "unexplained",
    "kernels": "kernels",
    "copies": "copies",
}


class StepKind(Struct, frozen=True, kw_only=True):
    """A server's steady steps of one kind."""

    name: str  # "prefill" or "decode"
    count: int
    period_ns: float


class Steps(Struct, frozen=True, kw_only=True):
    """The iterations of the program's main loop. Times and rates are of the steady steps."""

    count: int  # steady + warm_up + cut
    steady: int
    warm_up: int  # leading steps that are far slower than the later ones
    cut: int  # steps whose start or end is not in the trace
    source: str  # "profiler-step", "annotation" or "repetition"
    found_from: str  # the same, in words
    period_ns: float  # the median time between the GPU ends of successive steps
    min_ns: float
    max_ns: float
    spread: float | None  # the interquartile range over the period; null for a lone step
    flops_per_s: float | None  # the known FLOPs over the steps' whole time
    flops_pct: float | None  # of the peak of the pipe that does most of them (MFU)
    flops_coverage: float  # the share of the kernel time whose work is known
    # The mean step. These five add up to its time.
    kernel_ns: float
    graph_ns: float
    copy_ns: float
    communication_ns: float
    idle_ns: float
    idle_by_cause_ns: dict[str, float]
    profiler_ns: float  # the part of the idle time that may be the profiler's own
    kinds: list[StepKind] = []

    @property
    def counted_ns(self) -> float:
        """The mean step, of which shares are taken; never 0."""
        busy_ns = self.kernel_ns + self.graph_ns + self.communication_ns + self.copy_ns
        return (busy_ns + self.idle_ns) or 1.0


class Collective(Struct, frozen=True, kw_only=True):
    """A communication kernel's typical launch. What the trace does not give is null."""

    kind: str | None
    bytes: int | None  # the whole buffer, as nccl-tests counts it
    ranks: int | None
    bus_bytes_per_s: float | None  # the time includes any wait for other ranks
    peak_bytes_per_s: float | None = None  # of the link; null if the group spans machines
    exposed_ns: float | None = None  # of all its launches: the time that no other kernel hides


class CollectiveGroup(Collective, frozen=True, kw_only=True):
    """The collectives of one kind and group size. `bytes` is their mean size."""

    launches: int
    time_ns: float


class LateRank(Struct, frozen=True, kw_only=True):
    """The rank that this one waits for most."""

    profile: int  # its place in `profiles`
    title: str  # such as "rank 7"
    waited_ns: float  # how long this rank's collectives wait for it
    # What it does more of than the others before those collectives: "kernels", "copies" or a
    # cause of idle time. It is null if nothing stands out.
    doing: str | None


class Communication(Struct, frozen=True, kw_only=True):
    """A profile's collectives. Times are totals over the steady steps, or over the whole run."""

    time_ns: float
    exposed_ns: float
    groups: list[CollectiveGroup]  # the costliest first
    # These need the traces of several ranks. They cover the collectives that could be matched.
    ranks_compared: int = 1
    waiting_ns: float | None = None
    transfer_ns: float | None = None
    late_rank: LateRank | None = None
