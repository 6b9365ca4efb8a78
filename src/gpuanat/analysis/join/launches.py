"""Copies counters or shapes onto the matching launches of a trace."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from gpuanat.analysis.join.tables import join_tables, with_tables_of
from gpuanat.analysis.kernel_names import stem
from gpuanat.core import units
from gpuanat.core.arrays import Indices
from gpuanat.core.columns import (
    ACCESS,
    INSTRUCTION_MIX,
    OCCUPANCY,
    PORTABLE_COUNTS,
    STALLS,
    TEXT_COLUMNS,
    UNIT_UTILIZATION,
)
from gpuanat.core.errors import Notice
from gpuanat.core.hardware import Device
from gpuanat.core.profile import Mask, Profile, launch_frame, numbers
from gpuanat.core.taxonomy import Taxonomy

_COUNTERS = [
    *PORTABLE_COUNTS,
    *UNIT_UTILIZATION,
    *OCCUPANCY,
    *STALLS,
    *ACCESS,
    "waves",
    "vendor_bound",
]
_COUNTERS += [*INSTRUCTION_MIX, "debug_build"]

GpuTraits = tuple[str | None, ...]  # the device's id, vendor and family, where each is known


def join_input(
    targets: Sequence[Profile], donors: Mapping[int, Sequence[Profile]], taxonomy: Taxonomy
) -> tuple[list[Profile], set[int]]:
    """One input's profiles with what the donors can give, and the donors that gave counters.

    Instruction tables count as counters. They go to a counter export first, whose launches they
    follow one by one, and reach a trace through it.
    """
    givers = {key: join_tables(donors[key], donors, taxonomy)[0] for key in donors}
    joined, gave_counters = _join_counters(targets, givers, taxonomy)
    joined, gave_tables = join_tables(joined, donors, taxonomy)
    return joined, gave_counters | gave_tables


def _join_counters(
    targets: Sequence[Profile], donors: Mapping[int, Sequence[Profile]], taxonomy: Taxonomy
) -> tuple[list[Profile], set[int]]:
    joined, gave_counters = [], set()
    for target in targets:
        offers = [(key, donor) for key in donors for donor in _nearest_first(donors[key], target)]
        for _, donor in offers:
            target = _with_shapes(target, donor, taxonomy)
        # Counters come last, because they replace shapes: they are measured.
        lacking = lacks_counters(target)
        for key, donor in offers:
            if result := _with_counters(target, donor, lacking, taxonomy):
                target, found = result
                lacking = lacking & ~found
                gave_counters.add(key)
        joined.append(target)
    return joined, gave_counters


def _nearest_first(donors: Sequence[Profile], target: Profile) -> list[Profile]:
    """Of one input's profiles, the target's own rank and GPU come first."""
    return sorted(
        donors, key=lambda one: (one.rank != target.rank, one.device.index != target.device.index)
    )


def has_shapes(profile: Profile) -> Mask:
    return np.equal(numbers(profile.launches, "modelled"), 1)


def has_counters(profile: Profile) -> Mask:
    frame = profile.launches
    known = np.zeros(len(frame), dtype=bool)
    for name in {*UNIT_UTILIZATION, "dram_bytes", "flops"}.intersection(frame.columns.tolist()):
        known |= ~np.isnan(numbers(frame, name))
        if known.all():
            break
    return known & ~has_shapes(profile)


def lacks_counters(profile: Profile) -> Mask:
    """All launches of a profile that has true times and no counters; otherwise none."""
    wanted = profile.timing in ("trace", "summary") and not has_counters(profile).any()
    return np.full(len(profile.launches), wanted)


def lacks_shapes(profile: Profile) -> Mask:
    replayed = np.equal(numbers(profile.launches, "in_graph"), 1)
    return replayed & ~has_shapes(profile) & lacks_counters(profile)


def gpu_traits(profile: Profile) -> GpuTraits:
    device = profile.device
    return device.id, device.vendor, device.architecture.family if device.architecture else None


def same_gpu(one: GpuTraits, other: GpuTraits) -> bool:
    return all(a == b for a, b in zip(one, other, strict=True) if a and b)


def _with_shapes(target: Profile, donor: Profile, taxonomy: Taxonomy) -> Profile:
    lacking = lacks_shapes(target)
    if not lacking.any() or not same_gpu(gpu_traits(target), gpu_traits(donor)):
        return target
    from gpuanat.analysis.operators.borrowing import borrow_operators

    origin = f"shapes from {donor.source}"
    joined, found = borrow_operators(target, donor, lacking, origin, taxonomy)
    used = donor.launches["name"].isin(target.launches["name"][found].unique())
    share = _time_share(target, found)
    if not found.any() or max(share, used[has_shapes(donor)].mean()) < taxonomy.threshold(
        "known_share"
    ):
        return target
    notice = Notice(
        "shapes-borrowed", f"{units.share(share)} of the kernel time takes its {origin}."
    )
    joined = replace(joined, device=_device(target, donor), warnings=(*target.warnings, notice))
    # Imported late: most runs join nothing, and the cost formulas are slow to load.
    from gpuanat.analysis.operators.attribution import with_current_warnings

    return with_current_warnings(joined, taxonomy)


def _with_counters(
    target: Profile, donor: Profile, lacking: Mask, taxonomy: Taxonomy
) -> tuple[Profile, Mask] | None:
    """The target with the donor's counters, and the launches that got them; None if too few do."""
    if not lacking.any() or not same_gpu(gpu_traits(target), gpu_traits(donor)):
        return None
    offered = has_counters(donor)
    if not offered.any():
        return None
    source = _match_launches(target, donor, offered, taxonomy)
    found = lacking & (source >= 0)
    if not found.any():
        return None
    share = _time_share(target, found)
    # A counter run often covers only a few kernels, but then those must be the trace's.
    used = donor.launches["name"].isin(donor.launches["name"].iloc[source[found]].unique())
    if max(share, used[offered].mean()) < taxonomy.threshold("known_share"):
        return None
    message = f"{units.share(share)} of the kernel time takes its counters from {donor.source}."
    joined = replace(
        target,
        launches=_filled(target.launches, donor.launches, source, found, donor.source),
        device=_device(target, donor),
        counters={**target.counters, **donor.counters},
        warnings=(*target.warnings, Notice("counters-borrowed", message), *donor.warnings),
    )
    return with_tables_of(joined, donor, source, found), found


def _time_share(profile: Profile, chosen: Mask) -> float:
    time = np.nan_to_num(numbers(profile.launches, "time_ns") * numbers(profile.launches, "count"))
    return float(time[chosen].sum() / (time.sum() or 1))


def _device(target: Profile, donor: Profile) -> Device:
    return target.device if target.device.peaks or not donor.device.peaks else donor.device


def _match_launches(target: Profile, donor: Profile, offered: Mask, taxonomy: Taxonomy) -> Indices:
    """For each launch, the donor's launch of that kernel and shape that is nearest in time."""

    def keys(profile: Profile, shortened: bool) -> pd.DataFrame:
        launches = profile.launches
        codes, names = pd.factorize(launches["name"].astype(object).fillna(""))
        spelt = [stem(name, taxonomy.names) if shortened else name for name in names]
        time = np.nan_to_num(numbers(launches, "time_ns"))
        return pd.DataFrame(
            {
                "name": np.array(spelt, dtype=object)[codes],
                "blocks": np.nan_to_num(numbers(launches, "blocks")).astype(np.int64),
                "time": np.log(np.maximum(time, 1)),
                "row": np.arange(len(launches)),
            }
        ).sort_values("time")

    both_shaped = all("blocks" in profile.launches for profile in (target, donor))
    # Counter runs stretch short kernels, so there the grid alone says that the size is the same.
    factor = taxonomy.threshold("counting_stretch_factor")
    untimed = "time_ns" in donor.launches and donor.launches["time_ns"].isna().all()
    tolerance = None if both_shaped or untimed else float(np.log(factor))
    matches = np.full(len(target.launches), -1, dtype=np.intp)
    # Tools spell one C++ name differently, so the short form is the second try.
    for shortened in (False, True):
        theirs = keys(donor, shortened)
        pairs = pd.merge_asof(
            keys(target, shortened),
            theirs[offered[theirs["row"]]],
            on="time",
            by=["name", "blocks"] if both_shaped else ["name"],
            direction="nearest",
            tolerance=tolerance,  # type: ignore[arg-type]
        ).sort_values("row_x")
        matches = np.where(matches >= 0, matches, pairs["row_y"].fillna(-1).to_numpy(dtype=np.intp))
    return matches


def _filled(
    own: pd.DataFrame,
    copied: pd.DataFrame,
    source: Indices,
    found: Mask,
    origin: str,
) -> pd.DataFrame:
    columns = {name: own[name].to_numpy() for name in own.columns}

    def put(name: str, values: object) -> None:
        kind = object if name in TEXT_COLUMNS else float
        before = columns.get(name, np.full(len(own), np.nan))
        columns[name] = np.where(found, np.asarray(values, dtype=kind), before.astype(kind))

    for name in [*_COUNTERS, "modelled", "op_shapes", "op_dtype"]:
        if name in copied or name in own:
            put(name, copied[name].to_numpy()[source] if name in copied else np.nan)
    put("op_id", np.nan)
    put("note", f"counters from {origin}")
    return launch_frame(columns)
