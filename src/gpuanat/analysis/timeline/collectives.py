"""A profile's collectives: their sizes, their bus bandwidth, and how long they should take."""

from __future__ import annotations

import re
from dataclasses import dataclass

import numpy as np
import pandas as pd

from gpuanat.analysis.metrics.table import LaunchMetrics
from gpuanat.analysis.timeline.breakdown import TimelineBreakdown
from gpuanat.analysis.timeline.spans import Spans
from gpuanat.core.arrays import Indices, Texts, texts
from gpuanat.core.collectives import collective_kind
from gpuanat.core.hardware import Device
from gpuanat.core.names import name_parts
from gpuanat.core.profile import Mask, Numbers, first_known, ratio

# The ranges and calls of NCCL, RCCL and PyTorch that are named after their collective.
_NAMING_EVENTS = ("^:?[nr]ccl", "^c10d::")


@dataclass(frozen=True)
class CollectiveLog:
    """One rank's collectives, in the order of their launch. It is small, and holds no frames."""

    device: Device
    launch: Indices
    kind: Texts
    group: Texts  # the list of the ranks that take part, or a name for it
    step: Texts  # the name of its profiler step, "" if there are none, or None if it is unknown
    bytes: Numbers
    ranks: Numbers
    bus_bytes: Numbers  # what each rank's link must carry
    peak_bytes_per_s: Numbers
    time_ns: Numbers
    ideal_ns: Numbers  # the time on a healthy link, with no wait
    exposed_ns: Numbers  # 0 outside the steady steps
    counted: Mask  # it lies in the steady steps
    before_ns: dict[str, Numbers]  # what the GPU did since the collective before it
    whole_ns: float  # the time that gains are shares of
    step_count: int

    @property
    def bus_bytes_per_s(self) -> Numbers:
        return ratio(1e9 * self.bus_bytes, self.time_ns)

    @property
    def fastest_alike_ns(self) -> Numbers:
        """The time of the fastest collective of the same kind, size and group."""
        keys = [pd.factorize(key)[0] for key in (self.kind, self.group, self.bytes, self.ranks)]
        fastest = pd.Series(self.time_ns).groupby(keys).transform("min").to_numpy()
        return np.where(np.isnan(self.bytes), self.time_ns, fastest)


def collective_log(
    launches: LaunchMetrics, rows: Indices, split: TimelineBreakdown | None
) -> CollectiveLog:
    """`rows` are the launches that are collectives."""
    order = first_known(launches["call_ns"], launches["start_ns"])[rows]
    rows = rows[np.lexsort((launches["start_ns"][rows], order))]
    kind, group = _kinds(launches, split, rows), _text_column(launches, "collective_group", rows)
    size, ranks = launches["collective_bytes"][rows], launches["collective_ranks"][rows]
    bus_bytes = size * _bus_factor(kind, ranks)
    peak = _link_peak(launches, ranks, group)
    rate = first_known(
        peak * launches.threshold("achievable_bus_share"),
        launches.threshold("network_bytes_per_s"),
    )
    counted = split.counted_launches[rows] if split else np.ones(len(rows), dtype=bool)
    return CollectiveLog(
        device=launches.device,
        launch=rows,
        kind=kind,
        group=group,
        step=_step_names(launches, split, rows),
        bytes=size,
        ranks=ranks,
        bus_bytes=bus_bytes,
        peak_bytes_per_s=peak,
        time_ns=launches["time_ns"][rows],
        ideal_ns=launches.threshold("collective_latency_ns") + 1e9 * bus_bytes / rate,
        exposed_ns=split.exposed_ns[rows] * counted if split else launches.nothing[rows],
        counted=counted,
        before_ns=_since_previous(launches, split, rows) if split else {},
        whole_ns=split.counted_ns if split else float(launches.weight.sum()) or 1.0,
        step_count=int(split.series.steady.sum()) if split and split.series else 1,
    )


def _text_column(launches: LaunchMetrics, column: str, rows: Indices) -> Texts:
    return texts(launches.texts(column, rows))


def _kinds(launches: LaunchMetrics, split: TimelineBreakdown | None, rows: Indices) -> Texts:
    """The recorded kind, or that of the range around the launch, or else the kernel's name.

    The name comes last because NCCL runs many kinds of collective as SendRecv or Generic.
    """
    kinds = _text_column(launches, "collective", rows)
    if split and pd.isna(kinds).any() and (naming := split.host.named(_NAMING_EVENTS)).any():
        host, call_ns = split.host, launches["call_ns"][rows]
        events = host.innermost(naming, call_ns, host.threads_of(host.calls_at(call_ns)))
        names = host.names_of(events)
        of_name = {name: collective_kind(name) for name in set(names)}
        kinds = np.where(pd.isna(kinds), np.array([of_name[name] for name in names]), kinds)
    by_name = [collective_kind(name_parts(name).function) for name in launches.names]
    return np.where(pd.isna(kinds), np.array(by_name, dtype=object)[launches.kernel[rows]], kinds)


def _bus_factor(kind: Texts, ranks: Numbers) -> Numbers:
    """The part of the buffer that crosses each rank's link, as nccl-tests counts it."""
    others = ratio(ranks - 1, ranks)
    shares_out = (kind == "all-gather") | (kind == "reduce-scatter") | (kind == "all-to-all")
    passes_whole = (kind == "broadcast") | (kind == "send-recv")
    return np.select(
        [kind == "all-reduce", shares_out, passes_whole], [2 * others, others, 1], np.nan
    )


def _link_peak(launches: LaunchMetrics, ranks: Numbers, group: Texts) -> Numbers:
    """NVLink or xGMI if the GPU has it, or else PCIe. NaN for a group that spans machines."""
    device, per_machine = launches.device, launches.threshold("gpus_in_machine")
    peak = np.full(len(ranks), device.peer_bytes_per_s or device.link_bytes_per_s or np.nan)
    if device.peer_bytes_per_s and device.vendor == "amd":
        # AMD's GPUs have one link to each peer, so a small group uses only some of the links.
        peak *= first_known((ranks - 1) / (per_machine - 1), 1.0)
    machines = {
        listed: len({rank // per_machine for rank in _listed_ranks(listed)})
        for listed in set(group)
    }
    spans_machines = (ranks > per_machine) | np.array([machines[listed] > 1 for listed in group])
    return np.where(spans_machines | ~(peak > 0), np.nan, peak)


def _listed_ranks(group: str | None) -> list[int]:
    """The ranks in text such as `[0, 8, 16]`. A group can also be known by a name alone."""
    return [*map(int, re.findall(r"\d{1,9}", group))] if group and group.startswith("[") else []


def _step_names(launches: LaunchMetrics, split: TimelineBreakdown | None, rows: Indices) -> Texts:
    names = np.full(launches.size, "", dtype=object)
    if split and split.series and split.series.marker.source == "profiler-step":
        is_launch = split.work.launch >= 0
        labels = np.array([None, *split.series.names, None], dtype=object)
        names[split.work.launch[is_launch]] = labels[split.series.of_work[is_launch] + 1]
    elif launches.known("call_ns").any():
        names[~launches.known("call_ns")] = None
    return names[rows]


def _since_previous(
    launches: LaunchMetrics, split: TimelineBreakdown, rows: Indices
) -> dict[str, Numbers]:
    """All ranks end a collective together, so these times show why one came late to the next."""
    starts = np.nan_to_num(launches["start_ns"][rows])
    ends = np.sort(starts + np.nan_to_num(launches["time_ns"][rows]))
    previous = np.append(split.work.spans.start[0], ends)[np.searchsorted(ends, starts, "right")]
    windows = Spans(np.minimum(previous, starts), starts)
    _, kernels, with_collectives, busy = (layer.inside(windows) for layer in split.layers)
    first, last = np.searchsorted(split.gaps.spans.end, windows, side="right")
    idle = {cause: np.append(0, np.cumsum(t)) for cause, t in split.gaps.by_cause_ns.items()}
    return {"kernels": kernels, "copies": busy - with_collectives} | {
        cause: total[last] - total[first] for cause, total in idle.items()
    }
