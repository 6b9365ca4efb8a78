"""Gives launches that have no operator the operator of an equal launch that has one.

Kernels lack an operator when a graph replays them, or when they were queued before the recording
began. Two launches are equal if they have the same kernel, grid and block, and a similar time.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from gpuanat.analysis.operators.frames import text_values, with_launch_columns
from gpuanat.analysis.operators.modules import shared_path
from gpuanat.core.arrays import Indices
from gpuanat.core.columns import PORTABLE_COUNTS, TEXT_COLUMNS
from gpuanat.core.profile import Mask, Numbers, Profile, numbers
from gpuanat.core.taxonomy import Taxonomy

_COPIED = [
    *PORTABLE_COUNTS,
    *("op", "op_family", "op_shapes", "op_dtype"),
    *("modelled", "size_multiple", "tuned_time_ns"),
]
_CONTEXT = 2  # how many launches on each side must agree, where kernel and grid are not enough


class _Pattern(NamedTuple):
    """Calls of one operator with the same shapes and the same kernels."""

    launches: list[int]  # of one of the calls, in order
    longest: int  # the position in `launches` of the one that carries the FLOPs and bytes
    work: tuple[float, float]  # FLOPs and bytes
    log_time: float  # the median, of the longest launch
    contexts: set[tuple[int, ...]]
    module: str | None
    frame: Any


def without_operator(profile: Profile) -> Mask:
    launches = profile.launches
    unseen = np.not_equal(numbers(launches, "in_graph"), 0)  # NaN: the launch call is not there
    return np.asarray(unseen & pd.isna(_values(launches, "op")) & (numbers(launches, "count") == 1))


def borrow_operators(
    target: Profile, donor: Profile, lacking: Mask, origin: str, taxonomy: Taxonomy
) -> tuple[Profile, Mask]:
    """The target, and those of the `lacking` launches that got an operator. Both are priced."""
    found = np.zeros(len(lacking), dtype=bool)
    if donor.operators is None or "modelled" not in donor.launches or not lacking.any():
        return target, found
    own, theirs = _kernel_codes(target.launches, donor.launches)
    patterns = _patterns(donor, theirs, set(own[lacking].tolist()))
    calls = list(_matching_calls(target.launches, own, theirs, lacking, patterns, taxonomy))
    if not calls:
        return target, found
    source, call_of = np.full(len(own), -1), np.full(len(own), -1)
    for number, (_, pairs) in enumerate(calls):
        for launch, donor_launch in pairs:
            source[launch], call_of[launch] = donor_launch, number
    used = [pattern for pattern, _ in calls]
    rows = numbers(donor.launches, "op_id")[[pattern.launches[0] for pattern in used]]
    added = donor.operators.iloc[rows.astype(np.intp)].assign(
        module=np.array([pattern.module for pattern in used], dtype=object),
        frame=np.fromiter((pattern.frame for pattern in used), object, len(used)),
    )
    tables = [t.astype(object) for t in (target.operators, added) if t is not None and len(t)]
    first_row = sum(map(len, tables[:-1]))
    notes = _values(donor.launches, "note")[source]
    columns = {name: _values(donor.launches, name)[source] for name in _COPIED} | {
        "op_id": first_row + call_of,
        "module": added["module"].to_numpy(dtype=object)[call_of],
        "note": np.array([f"{origin}; {note}" if note else origin for note in notes], dtype=object),
    }
    found = source >= 0
    columns = {
        name: np.where(found, values, _values(target.launches, name))
        for name, values in columns.items()
    }
    operators = pd.concat(tables, ignore_index=True)
    return replace(with_launch_columns(target, columns), operators=operators), found


def _values(launches: pd.DataFrame, name: str) -> Any:
    return text_values(launches, name) if name in TEXT_COLUMNS else numbers(launches, name)


def _kernel_codes(target: pd.DataFrame, donor: pd.DataFrame) -> tuple[Indices, Indices]:
    """A number for each kernel and grid. ROCm records no grid in a replay; then names must do."""
    keys = ["name"]
    has_grid = np.isfinite(numbers(target, "blocks")[numbers(target, "in_graph") != 0])
    if has_grid.all():
        keys += [key for key in ("blocks", "threads_per_block") if key in target and key in donor]
    both = pd.DataFrame({k: np.concatenate([_values(target, k), _values(donor, k)]) for k in keys})
    codes = both.groupby(keys, dropna=False, sort=False).ngroup().to_numpy().astype(np.intp)
    return codes[: len(target)], codes[len(target) :]


def _running_order(launches: pd.DataFrame) -> Indices:
    return np.lexsort([np.nan_to_num(numbers(launches, key)) for key in ("start_ns", "stream")])


def _contexts(codes: Indices) -> np.ndarray:
    """For each of a sequence of kernels, those just before and after it."""
    padded = np.pad(codes, _CONTEXT, constant_values=-1)
    return np.lib.stride_tricks.sliding_window_view(padded, 2 * _CONTEXT + 1)


def _log_times(launches: pd.DataFrame) -> Numbers:
    return np.asarray(np.log(np.maximum(numbers(launches, "time_ns"), 1)))


def _patterns(donor: Profile, codes: Indices, wanted: set[int]) -> dict[int, list[_Pattern]]:
    """The donor's distinct calls, by the kernel and grid of their longest launch."""
    assert donor.operators is not None
    launches, order = donor.launches, _running_order(donor.launches)
    op_ids, size = numbers(launches, "op_id"), numbers(launches, "dram_bytes")
    flops = np.nan_to_num(numbers(launches, "flops"))
    contexts = _contexts(codes[order])[np.argsort(order)]
    carriers = np.flatnonzero((size > 0) & (op_ids >= 0) & np.isin(codes, list(wanted)))
    members = defaultdict(list)
    in_calls = order[np.isin(op_ids[order], op_ids[carriers])]
    for launch, op_id in zip(in_calls.tolist(), op_ids[in_calls].tolist(), strict=True):
        members[op_id].append(launch)
    names, kernels = _values(launches, "op"), codes.tolist()
    alike = defaultdict(list)
    for launch in carriers.tolist():
        sequence = tuple(kernels[member] for member in members[op_ids[launch]])
        alike[kernels[launch], names[launch], flops[launch], size[launch], sequence].append(launch)
    log_times, patterns = _log_times(launches), defaultdict(list)
    modules, frames = (donor.operators[name].to_numpy() for name in ("module", "frame"))
    for (kernel, _, *work, _), calls in alike.items():
        rows, first = op_ids[calls].astype(np.intp), members[op_ids[calls[0]]]
        pattern = _Pattern(
            launches=first,
            longest=first.index(calls[0]),
            work=(work[0], work[1]),
            log_time=float(np.median(log_times[calls])),
            contexts=set(map(tuple, contexts[calls].tolist())),
            module=shared_path(set(modules[rows])),
            frame=frames[rows[0]] if len(set(frames[rows])) == 1 else None,
        )
        patterns[kernel].append(pattern)
    return patterns


def _matching_calls(
    launches: pd.DataFrame,
    own: Indices,
    theirs: Indices,
    lacking: Mask,
    patterns: dict[int, list[_Pattern]],
    taxonomy: Taxonomy,
) -> Iterator[tuple[_Pattern, list[tuple[int, int]]]]:
    """Each call that is found, with pairs of a launch of it and the donor's equal launch."""
    order = _running_order(launches)
    kernels, free, log_times = own[order], lacking[order], _log_times(launches)[order]
    contexts = _contexts(kernels)
    tolerance = float(np.log(taxonomy.threshold("same_size_factor")))
    same_work = taxonomy.threshold("same_work_factor")
    candidates = np.flatnonzero(free & np.isin(kernels, list(patterns)))
    # The longest launches go first, so that they claim the helper kernels beside them.
    for at in candidates[np.argsort(-log_times[candidates], kind="stable")].tolist():
        near = [p for p in patterns[kernels[at]] if abs(p.log_time - log_times[at]) <= tolerance]
        if not (free[at] and near):
            continue
        if len(near) > 1:
            context = tuple(contexts[at].tolist())
            near = [pattern for pattern in near if context in pattern.contexts] or near
        if (pattern := _nearest(near, log_times[at], same_work)) is None:
            continue
        pairs = []
        for place, launch in enumerate(pattern.launches, start=at - pattern.longest):
            if 0 <= place < len(order) and free[place] and kernels[place] == theirs[launch]:
                free[place] = False
                pairs.append((int(order[place]), launch))
        yield pattern, pairs


def _nearest(patterns: Sequence[_Pattern], log_time: float, same_work: float) -> _Pattern | None:
    """None if a call that does different work took about as long, so that time cannot decide."""
    best = min(patterns, key=lambda pattern: abs(pattern.log_time - log_time))
    for other in patterns:
        differs = any(
            max(pair) > same_work * min(pair) for pair in zip(best.work, other.work, strict=True)
        )
        if differs and abs(other.log_time - best.log_time) < np.log(same_work):
            return None
    return best
