"""Gives each launch its operator's name, family, shapes, FLOPs and bytes."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Callable
from functools import partial
from math import gcd, inf, nan
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from gpuanat.analysis.operators.call import Call, OperatorCost
from gpuanat.analysis.operators.formulas import Formulas, choose_pipe
from gpuanat.analysis.operators.frames import text_values, with_launch_columns
from gpuanat.analysis.operators.timing.tuned import tuned_times_ns
from gpuanat.core.arrays import Indices, contains, picked, texts
from gpuanat.core.hardware import Device
from gpuanat.core.operators import Argument, describe_shapes
from gpuanat.core.profile import Numbers, Profile, numbers
from gpuanat.core.serving import serving_step
from gpuanat.core.taxonomy import Taxonomy

_LARGEST_TILE = 256
_ROUNDING_NS = 1000  # old traces round durations to whole microseconds
# cuDNN and MIOpen run these around a convolution. They do none of its arithmetic.
LAYOUT_CONVERSION = re.compile(r"nchwToNhwc|nhwcToNchw|^batched_transpose_")
_CONVERSION_NOTE = "it converts a convolution's tensors between layouts, which channels_last avoids"
_WINDOW_NOTE = (
    "it is much faster than other layers of its step, so it probably has a sliding window, "
    "whose size is not recorded"
)
_TOO_BRIEF_NOTE = "it ran too briefly to touch all the tensors that it lists"


class _PricedCall(NamedTuple):
    shapes: str | None = None
    dtype: str | None = None
    note: str | None = None
    pipe: str | None = None  # None if the operator is not modelled
    flops: float = nan
    read_bytes: float = nan
    written_bytes: float = nan
    size_multiple: float = nan
    tuned_ns: float = nan


def price_operators(profile: Profile, formulas: Formulas, taxonomy: Taxonomy) -> Profile:
    """The profile, with launch columns for all that follows from its `operators` frame."""
    if profile.operators is None or "op_id" not in profile.launches:
        return profile
    launches, operators = profile.launches, profile.operators
    rows = np.nan_to_num(numbers(launches, "op_id"), nan=-1).astype(np.intp)
    codes, names = pd.factorize(operators["name"])
    families = texts([formulas.family(name) for name in names])
    family = picked(picked(families, codes), rows)
    communicates = text_values(launches, "op_family") == "communication"
    converts = (family == "convolution") & contains(launches["name"], LAYOUT_CONVERSION)
    family[converts], family[communicates] = "copy", "communication"

    longest, group, time_ns = _grouped(np.where(communicates | converts, -1, rows), launches)
    priced, results = _price_calls(profile, rows[longest], longest, time_ns, formulas, taxonomy)
    columns: dict[str, Any] = {
        "op": picked(operators["name"].to_numpy(dtype=object), rows),
        "op_family": family,
        "module": picked(operators["module"].to_numpy(dtype=object), rows),
        "op_id": np.where(converts | (rows < 0), np.nan, rows),
    }
    if len(priced) > 1:
        columns |= _cost_columns(priced, np.append(results, -1)[group], longest)
    notes = columns.get("note", np.full(len(rows), None))
    if "note" in launches:  # what the parser assumed
        pairs = zip(text_values(launches, "note"), notes, strict=True)
        notes = texts("; ".join(filter(None, pair)) or None for pair in pairs)
    columns["note"] = np.where(converts, _CONVERSION_NOTE, notes)
    return with_launch_columns(profile, columns)


def _grouped(rows: Indices, launches: pd.DataFrame) -> tuple[Indices, Indices, Numbers]:
    """Each call's longest launch; each launch's call, or -1; and each call's time."""
    time_ns = np.nan_to_num(numbers(launches, "time_ns"))
    owned = np.flatnonzero(rows >= 0)
    owned = owned[np.argsort(-time_ns[owned], kind="stable")]
    _, firsts, codes = np.unique(rows[owned], return_index=True, return_inverse=True)
    group = np.full(len(rows), -1)
    group[owned] = codes
    return owned[firsts], group, np.bincount(codes, time_ns[owned]).astype(np.float64)


def _price_calls(
    profile: Profile,
    rows: Indices,
    longest: Indices,
    time_ns: Numbers,
    formulas: Formulas,
    taxonomy: Taxonomy,
) -> tuple[list[_PricedCall], Indices]:
    """The distinct results, and each call's place among them."""
    groups: list[tuple[_PricedCall, OperatorCost | None, Indices]] = []
    distinct = _distinct_calls(profile, rows, longest)
    # A step's layers call one operator alike, but those with a window may use another kernel.
    layers: dict[tuple[Any, ...], list[int]] = defaultdict(list)
    for name, call, positions in distinct:
        if call.step:
            layers[name, call.arguments, call.step] += positions
    for name, call, positions in distinct:
        found, members = formulas.estimate(name, call), np.array(positions)
        dtype = found.dtype if found else next((t.dtype for t in call.tensors()), None)
        shown = [*map(Argument, found.shown)] if found and found.shown else call.arguments
        unpriced = _PricedCall(dtype and describe_shapes(shown, dtype), dtype)
        if found is None:
            groups.append((unpriced, None, members))
            continue
        if found.whole_context and call.step:
            alike_ns = time_ns[layers[name, call.arguments, call.step]]
            slow = np.quantile(alike_ns, taxonomy.threshold("full_attention_quantile"))
            windowed = time_ns[members] < taxonomy.threshold("sliding_window_time_share") * slow
            groups.append((unpriced._replace(note=_WINDOW_NOTE), None, members[windowed]))
            members = members[~windowed]
        members = members[np.argsort(time_ns[members])]
        outcome = partial(_on_device, call, found, unpriced, profile.device)
        groups += [(one, found, part) for one, part in _by_outcome(outcome, members, time_ns)]
    modelled = [(found, one.pipe) for one, found, _ in groups if found and one.pipe]
    tuned = iter(tuned_times_ns(modelled, profile.device, taxonomy).tolist())
    priced, codes = [_PricedCall()], np.zeros(len(rows), dtype=np.intp)
    for one, _, members in groups:
        codes[members] = len(priced)
        priced.append(one._replace(tuned_ns=next(tuned)) if one.pipe else one)
    return priced, codes


def _by_outcome(
    outcome: Callable[[float], _PricedCall], members: Indices, time_ns: Numbers
) -> list[tuple[_PricedCall, Indices]]:
    """Splits calls, sorted by time, into runs that are priced alike. Nearly always there is one."""
    if not len(members):
        return []
    shortest, longest = (outcome(float(time_ns[members[end]])) for end in (0, -1))
    if (shortest.pipe, shortest.note) == (longest.pipe, longest.note):
        return [(shortest, members)]
    halves = np.array_split(members, 2)
    return [run for half in halves for run in _by_outcome(outcome, half, time_ns)]


def _distinct_calls(
    profile: Profile, rows: Indices, longest: Indices
) -> list[tuple[str, Call, list[int]]]:
    """Each distinct call that has arguments: its operator, and its positions in `rows`."""
    assert profile.operators is not None
    launches, calls = profile.launches, profile.operators.iloc[rows]
    sizes = (numbers(launches, name)[longest].tolist() for name in ("blocks", "threads_per_block"))
    recorded = zip(
        *(calls[column].tolist() for column in ("name", "arguments", "nearby")),
        *(text_values(launches, column)[longest].tolist() for column in ("name", "phase")),
        zip(*sizes, strict=True),
        strict=True,
    )
    distinct: dict[tuple[Any, ...], tuple[str, Call, list[int]]] = {}
    for position, (name, arguments, nearby, kernel, phase, grid) in enumerate(recorded):
        if not arguments:
            continue
        grid = grid if name.endswith("index") and grid[0] * grid[1] > 0 else None
        step = serving_step(phase) if phase and not name.startswith("aten::") else None
        # Parsers share one tuple among equal arguments, and its identity is much faster to hash.
        key = (name, id(arguments), nearby, kernel, grid, step)
        if key not in distinct:
            call = Call(name.removeprefix("aten::"), arguments, kernel, nearby, grid, step)
            distinct[key] = name, call, []
        distinct[key][2].append(position)
    return list(distinct.values())


def _on_device(
    call: Call, found: OperatorCost, unpriced: _PricedCall, device: Device, time_ns: float
) -> _PricedCall:
    cost, seconds = found.cost, (time_ns + _ROUNDING_NS) / 1e9
    pipe, note = choose_pipe(found, call.kernel, device, seconds)
    if found.rough and (
        cost.bytes > _most_bytes(device, seconds)
        or (found.multiplies and cost.flops > (device.peaks.get(pipe) or inf) * seconds)
    ):
        return unpriced._replace(note=_TOO_BRIEF_NOTE)
    notes = "; ".join(filter(None, (found.note, note))) or None
    multiple = gcd(*found.sizes, _LARGEST_TILE) if found.sizes else nan
    counts = cost.flops, cost.read_bytes, cost.written_bytes, multiple
    return _PricedCall(unpriced.shapes, unpriced.dtype, notes, pipe, *counts)


def _most_bytes(device: Device, seconds: float) -> float:
    """What the device could move in that time, if its largest cache already held some of it."""
    cached = max(device.sizes.get(level, 0) for level in ("l2", "infinity_cache"))
    return device.bandwidths.get("dram", np.inf) * seconds + 2 * cached


def _cost_columns(priced: list[_PricedCall], group: Indices, longest: Indices) -> dict[str, Any]:
    """`group` is each launch's place in `priced`. Only the `longest` launches carry the counts."""
    shapes, dtypes, notes, pipes, *counts = zip(*priced, strict=True)
    flops, read, written, multiple, tuned = np.array(counts, dtype=np.float64)
    carrier = np.full(len(group), -1)
    carrier[longest] = group[longest]
    pipe_of = texts(pipes)
    return {
        "op_shapes": picked(texts(shapes), group),
        "op_dtype": picked(texts(dtypes), group),
        "note": picked(texts(notes), group),
        "modelled": picked(np.where(pipe_of.astype(bool), 1.0, np.nan), group),
        "tuned_time_ns": picked(tuned, group),
        "size_multiple": picked(multiple, group),
        "dram_read_bytes": picked(read, carrier),
        "dram_write_bytes": picked(written, carrier),
    } | {
        f"{pipe}_flops": picked(np.where(pipe_of == pipe, flops, np.nan), carrier)
        for pipe in set(pipes) - {None}
    }
