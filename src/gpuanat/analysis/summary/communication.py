"""The collectives in a report: on the kernels' rows, in the header and among the levers."""

from __future__ import annotations

import math
from collections import defaultdict
from typing import TYPE_CHECKING

import numpy as np
from msgspec import structs

from gpuanat.analysis.profile_analysis import ProfileAnalysis
from gpuanat.core import units
from gpuanat.core.arrays import Indices
from gpuanat.core.results.findings import Kernel, Lever
from gpuanat.core.results.steps import (
    Collective,
    CollectiveGroup,
    Communication,
)
from gpuanat.core.units import whole_or_none

if TYPE_CHECKING:
    from gpuanat.analysis.timeline.collectives import CollectiveLog


def with_collectives(
    analysis: ProfileAnalysis,
    rows: list[Kernel],
    codes: Indices,
    typical: Indices,
    first_code: int = 0,
) -> list[Kernel]:
    """The rows whose typical launch is a collective get its values, evidence and levers.

    `rows` may be a part of all rows, which starts at `first_code`.
    """
    if (log := analysis.collectives) is None:
        return rows
    from gpuanat.analysis.levers.host.communication import kernel_levers, lost_time

    taxonomy, rates = analysis.launches.taxonomy, log.bus_bytes_per_s
    lost, place_of = (
        lost_time(log, taxonomy),
        dict(zip(log.launch.tolist(), range(len(rates)), strict=True)),
    )
    split, rows = analysis.time_split, list(rows)
    log_codes = codes[log.launch]
    inside = np.flatnonzero((log_codes >= first_code) & (log_codes < first_code + len(rows)))
    if not len(inside):
        return rows
    order = inside[np.argsort(log_codes[inside], kind="stable")]
    own_codes, firsts = np.unique(log_codes[order], return_index=True)
    for code, members in zip(own_codes.tolist(), np.split(order, firsts[1:]), strict=True):
        if (at := place_of.get(typical[code])) is None:
            continue
        collective = Collective(
            kind=log.kind[at],
            bytes=whole_or_none(log.bytes[at]),
            ranks=whole_or_none(log.ranks[at]),
            bus_bytes_per_s=_known(rates[at]),
            peak_bytes_per_s=_known(log.peak_bytes_per_s[at]),
            exposed_ns=float(split.exposed_ns[log.launch[members]].sum()) if split else None,
        )
        row = rows[code - first_code]
        rows[code - first_code] = structs.replace(
            row,
            collective=collective,
            evidence=_evidence(collective, row.time_ns) + row.evidence,
            levers=row.levers + kernel_levers(log, lost, members, taxonomy),
        )
    return rows


def _evidence(collective: Collective, time_ns: float | None) -> list[str]:
    lines = []
    if collective.bytes and collective.bus_bytes_per_s:
        among = f" among {collective.ranks:,} ranks" if collective.ranks else ""
        rate, peak = collective.bus_bytes_per_s, collective.peak_bytes_per_s
        of_link = f", {units.share(rate / peak)} of the link" if peak else ""
        lines.append(
            f"{collective.kind} of {units.size(collective.bytes)}{among} at a bus bandwidth of "
            f"{units.bandwidth(rate)}{of_link}"
        )
    if collective.exposed_ns is not None and time_ns:
        hidden = units.share(max(1 - collective.exposed_ns / time_ns, 0))
        lines.append(f"other kernels hide {hidden} of its time")
    return lines


def communication_findings(analysis: ProfileAnalysis) -> Communication | None:
    if (log := analysis.collectives) is None or not analysis.time_split or not log.counted.any():
        return None
    members: dict[tuple[str | None, int | None], list[int]] = defaultdict(list)
    for row in np.flatnonzero(log.counted).tolist():
        members[log.kind[row], whole_or_none(log.ranks[row])].append(row)
    groups = [_group(log, *key, np.array(rows)) for key, rows in members.items()]
    return Communication(
        time_ns=sum(group.time_ns for group in groups),
        exposed_ns=float(log.exposed_ns.sum()),
        groups=sorted(groups, key=lambda group: -group.time_ns),
    )


def _group(
    log: CollectiveLog, kind: str | None, ranks: int | None, rows: Indices
) -> CollectiveGroup:
    sized = rows[log.bus_bytes_per_s[rows] > 0]
    rate = (
        float(1e9 * log.bus_bytes[sized].sum() / log.time_ns[sized].sum()) if len(sized) else None
    )
    return CollectiveGroup(
        kind=kind,
        ranks=ranks,
        bytes=whole_or_none(log.bytes[sized].mean()) if len(sized) else None,
        bus_bytes_per_s=rate,
        peak_bytes_per_s=_known(log.peak_bytes_per_s[rows].min()),
        exposed_ns=float(log.exposed_ns[rows].sum()),
        launches=len(rows),
        time_ns=float(np.nansum(log.time_ns[rows])),
    )


def with_communication_levers(analysis: ProfileAnalysis, levers: list[Lever]) -> list[Lever]:
    """The kernels' levers for collectives give way to the profile's, which see all of them."""
    if (log := analysis.collectives) is None:
        return levers
    from gpuanat.analysis.levers.host.communication import (
        communication_levers,
        lost_time,
        other_levers,
    )

    taxonomy = analysis.launches.taxonomy
    return other_levers(levers) + communication_levers(log, lost_time(log, taxonomy), taxonomy)


def _known(value: float) -> float | None:
    return float(value) if math.isfinite(value) else None
