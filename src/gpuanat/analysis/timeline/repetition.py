"""Finds the steps of a trace that marks none, from the repetition of its kernels.

A kernel that runs once in each step cuts the trace into cycles that hold the same kernels. The
layers of a model also repeat, so the longest such cycle is taken, and it needs some sign that it
is an iteration of the program's loop and not a layer.
"""

from __future__ import annotations

import re
from collections import Counter

import numpy as np
import pandas as pd

from gpuanat.analysis.metrics.table import LaunchMetrics
from gpuanat.analysis.timeline.host import HostEvents
from gpuanat.analysis.timeline.work import COLLECTIVE, GRAPH, HOST_COPY, KERNEL, GpuWork
from gpuanat.core.arrays import Indices
from gpuanat.core.columns import MULTIPLYING_FAMILIES
from gpuanat.core.profile import Numbers

_LEAST_OCCURRENCES = 3  # which make two cycles, the fewest that can be compared
_ANCHORS_FOR_EACH_COUNT, _MOST_ANCHORS, _COMPARED_CYCLES = 3, 200, 20  # these only bound the work
_ITERATION = re.compile(r"forward|backward|step|iter|token|infer", re.IGNORECASE)
_LAYER = re.compile(r"layer|block", re.IGNORECASE)


def repeated_steps(
    launches: LaunchMetrics, work: GpuWork, host: HostEvents
) -> tuple[Indices, int] | None:
    """Each piece of work's step, and the number of steps. Work after the last has that number."""
    sequence = _Sequence(launches, work, host)
    best: Indices | None = None
    for anchors in sequence.candidates():
        if best is None:
            best = anchors if sequence.is_cycle(anchors) and sequence.is_loop(anchors) else None
        elif len(anchors) >= 2 * len(best):
            best = anchors if sequence.is_finer_loop(anchors) else best
        elif (
            len(anchors) > len(best) and _same_length(anchors, best) and sequence.is_cycle(anchors)
        ):
            best = anchors  # the rarer kernel is missing from some steps
    if best is None:
        return None
    return sequence.steps_of_work(sequence.aligned_to_end(best)), len(best)


def _same_length(anchors: Indices, others: Indices) -> bool:
    return bool(np.median(np.diff(anchors)) == np.median(np.diff(others)))


class _Sequence:
    """The kernels and graph replays in the order of their starts. Anchors are places in it."""

    def __init__(self, launches: LaunchMetrics, work: GpuWork, host: HostEvents) -> None:
        self._launches, self._work, self._host = launches, work, host
        self._threshold = launches.threshold
        self._rows = np.flatnonzero(work.of_kind(KERNEL, COLLECTIVE, GRAPH))
        launch = work.launch[self._rows]
        self._codes: Indices = np.append(launches.kernel, len(launches.names))[launch]
        self._blocks = np.nan_to_num(np.append(launches["blocks"], 0)[launch])
        self._spans = work.spans.where(self._rows)
        self._time_before = np.concatenate([[0.0], np.cumsum(self._spans.lengths)])
        self._waits = np.sort(host.spans.end[host.of_kind("wait")])
        self._host_copies = work.spans_of(HOST_COPY).start

    def candidates(self) -> list[Indices]:
        """The occurrences of a kernel, or of a kernel with one grid, the rarest first."""
        grids = pd.factorize(self._blocks)[0]
        with_grid = pd.factorize(self._codes * (grids.max(initial=0) + 1) + grids)[0]
        found = []
        for keys in (self._codes, with_grid):
            order, counts = np.argsort(keys, kind="stable"), np.bincount(keys)
            ends = np.cumsum(counts)
            tried: Counter[int] = Counter()
            # Start-up code is listed early, so the latest kernels come first among equals.
            for key in np.flatnonzero(counts >= _LEAST_OCCURRENCES)[::-1].tolist():
                anchors = order[ends[key] - counts[key] : ends[key]]
                if tried[len(anchors)] < _ANCHORS_FOR_EACH_COUNT and self._is_widespread(anchors):
                    tried[len(anchors)] += 1
                    found.append(anchors)
        return sorted(found, key=len)[:_MOST_ANCHORS]

    def _is_widespread(self, anchors: Indices) -> bool:
        """Whether steps at these anchors could hold most of the launches or of their time."""
        first, last = anchors[0], anchors[-1]
        time = (self._time_before[last] - self._time_before[first]) / (self._time_before[-1] or 1)
        share = max(time, (last - first) / len(self._codes)) * len(anchors) / (len(anchors) - 1)
        return bool(share >= self._threshold("steps_least_share"))

    def is_cycle(self, anchors: Indices, common_share: str = "cycle_common_kernels_share") -> bool:
        """Whether the stretches between the anchors are alike, and are most of the trace."""
        lengths, alike = np.diff(anchors), self._threshold("cycle_likeness")
        usual = np.median(lengths)
        regular = np.flatnonzero(np.minimum(lengths, usual) >= alike * np.maximum(lengths, usual))
        if len(regular) < max(2, self._threshold("regular_cycles_share") * len(lengths)):
            return False
        sizes = np.array([lengths, np.diff(self._time_before[anchors])])[:, regular]
        totals = np.array([len(self._codes), self._time_before[-1] or 1.0])
        shares = (sizes.sum(axis=1) + np.median(sizes, axis=1)) / totals
        if shares.max() < self._threshold("steps_least_share"):
            return False
        sample = regular[:: -(-len(regular) // _COMPARED_CYCLES)]
        kinds = len(self._launches.names) + 1
        counts = np.array(
            [
                np.bincount(self._codes[anchors[at] : anchors[at + 1]], minlength=kinds)
                for at in sample
            ]
        )
        common = np.minimum(counts[1:], counts[:-1]).sum(axis=1)
        return bool(np.median(common) >= self._threshold(common_share) * usual)

    def _inside_one_call(self, anchors: Indices) -> bool:
        """Whether the cycles are the loop of one operator or optimizer over its tensors."""
        host, calls = self._host, self._work.call[self._rows[anchors[[0, -1]]]]
        if (calls < 0).any():
            return False
        first, last = host.spans.start[calls]
        around = (host.spans.start <= first) & (host.spans.end >= last)
        around &= host.thread == host.thread[calls[0]]
        return bool((around & host.named([r"^Optimizer\.", "^aten::"])).any())

    def is_loop(self, anchors: Indices) -> bool:
        if self._inside_one_call(anchors):
            return False
        if self._meets_host(anchors):
            return True
        # A longer cycle than usual may hold the end of one pass and the start of the next.
        usual = np.argsort(np.diff(anchors), kind="stable")[(len(anchors) - 2) // 2]
        cycle = slice(anchors[usual], anchors[usual + 1])
        inside = np.unique(self._codes[cycle])
        if len(inside) < 2 and not (self._work.kind == GRAPH).any():
            return False
        # A model has kernels before and after its layers that the layers do not have.
        nothing_else = len(inside) == len(np.unique(self._codes))
        return bool(
            nothing_else
            or len(anchors) > self._threshold("most_layers")
            or np.median(np.diff(anchors)) > self._threshold("most_launches_in_layer")
            or self._matches_annotation(anchors)
            or not self._could_be_layer(self._work.launch[self._rows[cycle]])
        )

    def _could_be_layer(self, cycle: Indices) -> bool:
        """A layer has a matrix multiply, and none of the kernels that begin or end a pass."""
        launches, cycle = self._launches, cycle[cycle >= 0]
        names = {launches.names[kernel] for kernel in launches.kernel[cycle].tolist()}
        names |= set(filter(None, launches.texts("op", cycle)))
        is_whole_pass = re.compile(launches.taxonomy.traces.once_in_a_pass, re.IGNORECASE).search
        multiplies = launches.in_family(MULTIPLYING_FAMILIES)[cycle]
        return bool(multiplies.any()) and not any(map(is_whole_pass, names))

    def is_finer_loop(self, anchors: Indices) -> bool:
        """Whether the longer cycle only adds a little work, such as logging every tenth step."""
        lengths = np.diff(anchors)
        even = lengths.max() * self._threshold("cycle_likeness") <= np.median(lengths)
        same = "finer_cycle_common_kernels_share"
        return bool(even) and self._meets_host(anchors) and self.is_cycle(anchors, same)

    def _meets_host(self, anchors: Indices) -> bool:
        """Whether the host waits for the GPU, or copies to or from it, in most cycles."""
        edges, least = self._spans.start[anchors], self._threshold("regular_cycles_share")
        return any(_share_of_cycles(at, edges) >= least for at in (self._waits, self._host_copies))

    def _matches_annotation(self, anchors: Indices) -> bool:
        names = self._host.frame["name"][self._host.of_kind("annotation")].value_counts()
        counts: Counter[str] = Counter()
        for name, count in names[names > 0].items():
            counts[re.sub(r"\d+", "", str(name))] += count
        matching = [name for name, count in counts.items() if count == len(anchors)]
        return any(map(_ITERATION.search, matching)) and not any(map(_LAYER.search, matching))

    def aligned_to_end(self, anchors: Indices) -> Indices:
        """The last launch of each step. The last step ends where the repetition ends."""
        tail = self._codes[anchors[-1] : anchors[-1] + np.diff(anchors)[-1]]
        differs = tail != self._codes[anchors[-2] :][: len(tail)]
        length = int(differs.argmax()) if differs.any() else len(tail)
        return np.asarray(
            np.minimum(anchors + length, np.append(anchors[1:], len(self._codes))) - 1
        )

    def steps_of_work(self, ends: Indices) -> Indices:
        return np.searchsorted(self._rows[ends], np.arange(len(self._work.kind)))


def _share_of_cycles(moments: Numbers, edges: Numbers) -> float:
    """The share of the stretches between the edges that hold one of the sorted moments."""
    return float((np.diff(np.searchsorted(moments, edges)) > 0).mean())
