"""Gives a graph's replayed kernels the operators that were recorded when it was captured.

The nth launch call of a capture is the nth kernel of each of its replays.
"""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache

import numpy as np
import pandas as pd

from gpuanat.analysis.kernel_names import family_of
from gpuanat.analysis.operators import formulas
from gpuanat.core.arrays import Indices
from gpuanat.core.columns import MULTIPLYING_FAMILIES
from gpuanat.core.errors import Notice
from gpuanat.core.names import demangled
from gpuanat.core.operators import Capture
from gpuanat.core.profile import Profile, numbers, operator_frame
from gpuanat.core.serving import serving_step
from gpuanat.core.taxonomy import Taxonomy

Names = tuple[str, ...]

# In a graph, the runtime may carry out a copy or a memset as a kernel, which no launch call made.
_RUNTIME_KERNEL = re.compile(r"^(__amd_rocclr_|mem(cpy|set)\d*(_|$))")
_ORDER_IN_DOUBT = Notice(
    "graph-order-unsure",
    "a graph runs on several streams, and its capture has no kernel names, so kernels that ran "
    "side by side may have each other's operators",
)


def with_captured_operators(profile: Profile, taxonomy: Taxonomy) -> tuple[Profile, Counter[str]]:
    """The profile, and for each capture's file the kernel time that got its operators from it."""
    launches = profile.launches
    op_ids = np.array(numbers(launches, "op_id"))
    times = np.nan_to_num(numbers(launches, "time_ns"))
    tables = [operator_frame(name=[]) if profile.operators is None else profile.operators]
    size, last, covered = len(tables[0]), -1, Counter[str]()
    streams, order_in_doubt = numbers(launches, "stream"), False
    fitting = cache(_Matcher(profile.captures, taxonomy).fitting)
    for rows, names, tokens in _replays(launches):
        if not (fits := fitting(names, tokens)):
            continue
        # The graphs of equal layers fit alike. They are replayed in the order of their capture.
        last = next((number for number in fits if number > last), min(fits))
        capture = profile.captures[last]
        order_in_doubt |= not any(capture.kernels) and bool(np.ptp(streams[rows]) > 0)
        captured = np.append(capture.op_ids, np.nan)[fits[last]]
        found = rows[~np.isnan(captured)]
        # Each replay is a call of its own, so it gets rows of its own.
        used, codes = np.unique(captured[~np.isnan(captured)], return_inverse=True)
        op_ids[found] = size + codes
        tables.append(capture.operators.iloc[used.astype(np.intp)])
        size += len(used)
        covered[capture.source] += int(times[found].sum())
    if len(tables) == 1:
        return profile, covered
    operators = pd.concat([table for table in tables if len(table)] or tables, ignore_index=True)
    warnings = (*profile.warnings, *([_ORDER_IN_DOUBT] if order_in_doubt else []))
    launches = launches.assign(op_id=op_ids)
    return replace(profile, launches=launches, operators=operators, warnings=warnings), covered


def _replays(launches: pd.DataFrame) -> Iterator[tuple[Indices, Names, int | None]]:
    """Each replay's launches in order, their names, and the number of tokens in its step."""
    ids = numbers(launches, "id")
    codes, names = pd.factorize(launches["name"], use_na_sentinel=False)
    made_by_runtime = np.array([bool(_RUNTIME_KERNEL.search(str(name))) for name in names])[codes]
    rows = np.flatnonzero((numbers(launches, "in_graph") == 1) & (ids >= 0) & ~made_by_runtime)
    rows = rows[np.lexsort((numbers(launches, "start_ns")[rows], ids[rows]))]
    spelt = np.array([_spelling(str(name)) for name in names], dtype=object)
    for replay in np.split(rows, np.flatnonzero(np.diff(ids[rows])) + 1) if len(rows) else ():
        phase = launches["phase"].iloc[replay[0]] if "phase" in launches else None
        step = serving_step(phase) if isinstance(phase, str) else None
        yield replay, tuple(spelt[codes[replay]]), step.tokens if step else None


@cache
def _spelling(name: str) -> str:
    return demangled(name.removesuffix(" [clone .kd]").removesuffix(".kd"))


class _Matcher:
    def __init__(self, captures: Sequence[Capture], taxonomy: Taxonomy) -> None:
        self._captures, self._taxonomy = captures, taxonomy
        self._names = [tuple(name and _spelling(name) for name in c.kernels) for c in captures]
        self._calls = cache(self._calls_of)

    def fitting(self, names: Names, tokens: int | None) -> dict[int, Indices]:
        """The captures that fit best, by number, each with the call of every launch, or -1."""
        aligned, scores = {}, {}
        for number, capture in enumerate(self._captures):
            if tokens and capture.batch_size and capture.batch_size < tokens:
                continue
            align = self._by_name if any(capture.kernels) else self._by_order
            if (calls := align(names, number)) is not None:
                aligned[number] = calls
                # An engine pads a step to the smallest batch that it has a graph for.
                padding = -(capture.batch_size or np.inf) if tokens else 0
                scores[number] = (int((calls >= 0).sum()), padding, -len(capture.kernels))
        best = max(scores.values(), default=None)
        fits = {number: calls for number, calls in aligned.items() if scores[number] == best}
        shapes = {tuple(self._calls(n)[call] for call in fits[n] if call >= 0) for n in fits}
        if len(shapes) > 1 and not self._is_one_series(list(fits)):
            return {}  # graphs of several sizes fit, and nothing tells which one ran
        return fits

    def _is_one_series(self, numbers: list[int]) -> bool:
        """Piecewise graphs of one batch size: their order tells them apart."""
        batches = {(self._captures[n].source, self._captures[n].batch_size) for n in numbers}
        return len(batches) == 1 and self._captures[numbers[0]].batch_size is not None

    def _calls_of(self, number: int) -> list[tuple[str | None, object]]:
        """The operator and the arguments of each launch call."""
        capture = self._captures[number]
        calls = [*zip(capture.operators["name"], capture.operators["arguments"], strict=True)]
        return [(None, ()) if np.isnan(row) else calls[int(row)] for row in capture.op_ids.tolist()]

    def _by_name(self, names: Names, number: int) -> Indices | None:
        """Names are paired in their order, so a lost launch or a second stream shifts nothing."""
        captured = self._names[number]
        if captured[: len(names)] == names:
            calls = np.arange(len(names))
        else:
            calls, theirs = np.full(len(names), -1), _positions(captured)
            for name, own in _positions(names).items():
                others = theirs.get(name, [])
                if len(others) == len(own):
                    calls[own] = others
                elif len(own) < len(others) and len({self._calls(number)[i] for i in others}) == 1:
                    calls[own] = others[: len(own)]
        needed = self._taxonomy.threshold("capture_match_share") * max(len(names), len(captured))
        return calls if (calls >= 0).sum() >= needed else None

    def _by_order(self, names: Names, number: int) -> Indices | None:
        """With no names, the counts must agree, and each multiply must meet a multiply."""
        if len(names) != len(self._names[number]):
            return None
        for kernel, operator in {*zip(names, (c[0] for c in self._calls(number)), strict=True)}:
            if operator and operator.startswith("aten::"):
                ran, called = (
                    family_of(kernel, self._taxonomy.names),
                    formulas.operator(operator).family,
                )
                if ran in MULTIPLYING_FAMILIES and called not in (*MULTIPLYING_FAMILIES, "other"):
                    return None
        return np.arange(len(names))


def _positions(names: Sequence[str | None]) -> dict[str | None, list[int]]:
    positions = defaultdict(list)
    for position, name in enumerate(names):
        positions[name].append(position)
    return positions
