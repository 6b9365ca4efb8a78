"""Decides which inputs give counters or shapes to which, from a small summary of each.

A batch reads its inputs in separate workers, so the decision cannot wait for whole profiles.
"""

from __future__ import annotations

import math
import re
from bisect import bisect
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from functools import cache
from pathlib import PurePath
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from gpuanat.analysis.join import launches, tables
from gpuanat.analysis.kernel_names import stem
from gpuanat.analysis.metrics.table import sums
from gpuanat.core.errors import Notice
from gpuanat.core.instructions import UNNAMED
from gpuanat.core.profile import FEW_LAUNCHES, Mask, Profile, first_known, launch_names, numbers
from gpuanat.core.taxonomy import Taxonomy

# The mean duration for each kernel name and number of blocks. An unknown number is 0.
KernelTimes = Mapping[tuple[str, int], float]

# Only this many inputs on either side are considered, so that time stays linear in a large batch.
_NEIGHBOURS = 32


class InputSummary(NamedTuple):
    """What one input lacks, and what it can give."""

    name: str
    gpus: list[launches.GpuTraits]
    lacks_counters: KernelTimes
    has_counters: KernelTimes
    lacks_shapes: KernelTimes
    has_shapes: KernelTimes
    lacks_tables: frozenset[str] = frozenset()  # the names of kernels with no instruction table
    has_tables: frozenset[str] = frozenset()  # those of a file that holds nothing else

    @property
    def only_counters(self) -> bool:
        """Once such an input has given its counters, it has nothing of its own to show."""
        return not self.lacks_counters


class Join(NamedTuple):
    """The inputs that one input should take from, by their keys, the best match first."""

    donors: list[int]
    # Why it has no counters, should none of the donors give any; None where none were offered.
    notice: Notice | None


def summarize(name: str, profiles: Sequence[Profile]) -> InputSummary:
    def times(chosen: Callable[[Profile], Mask]) -> KernelTimes:
        return {key: time for one in profiles for key, time in _times(one, chosen(one)).items()}

    def kernel_names(chosen: Iterable[Profile]) -> frozenset[str]:
        return frozenset(str(name) for one in chosen for name in launch_names(one.launches)[1])

    only_tables = tables.holds_only_tables
    return InputSummary(
        name,
        [launches.gpu_traits(profile) for profile in profiles],
        times(launches.lacks_counters),
        times(launches.has_counters),
        times(launches.lacks_shapes),
        times(launches.has_shapes),
        kernel_names(one for one in profiles if not (one.instruction_tables or only_tables(one))),
        kernel_names(filter(only_tables, profiles)),
    )


def _times(profile: Profile, chosen: Mask) -> KernelTimes:
    if not chosen.any():
        return {}
    frame = profile.launches
    codes, names = launch_names(frame)
    grids, blocks = _factorized(first_known(numbers(frame, "blocks")[chosen], 0.0))
    groups, keys = _factorized(codes[chosen].astype(np.int64) * len(blocks) + grids)
    means = sums(groups, numbers(frame, "time_ns")[chosen]) / np.bincount(groups)
    spelt = list(map(str, names))
    return {
        (spelt[key // len(blocks)], int(blocks[key % len(blocks)])): mean
        for key, mean in zip(keys, means.tolist(), strict=True)
    }


def _factorized(values: NDArray[Any]) -> tuple[NDArray[np.intp], list[Any]]:
    """A code for each value, and the distinct values in order of appearance."""
    if len(values) > FEW_LAUNCHES:
        codes, distinct = pd.factorize(values)
        return codes, distinct.tolist()
    places: dict[Any, int] = {}
    found = [places.setdefault(value, len(places)) for value in values.tolist()]
    return np.array(found, dtype=np.intp), list(places)


def plan_joins(inputs: Mapping[int, InputSummary], taxonomy: Taxonomy) -> dict[int, Join]:
    """A Join for each input that may take something. Keys follow the order of the inputs."""
    short = cache(lambda name: stem(name, taxonomy.names))
    counters = _Donors(inputs, lambda one: one.has_counters, short)
    shapes = _Donors(inputs, lambda one: one.has_shapes, str)
    table_donors = _table_donors(inputs, short)
    joins = {}
    for key, one in inputs.items():
        counter_donors = counters.covering(key, one.lacks_counters)
        donors = list(dict.fromkeys(shapes.covering(key, one.lacks_shapes) + counter_donors))
        with_tables = [table for run in (key, *counter_donors) for table in table_donors[run]]
        donors += dict.fromkeys(with_tables)
        offered = counter_donors or (counters.beside(key) if one.lacks_counters else [])
        if donors or offered:
            joins[key] = Join(donors, _not_joined(inputs[offered[0]].name) if offered else None)
    return joins


def listed_after_joins(
    keys: Iterable[int],
    inputs: Mapping[int, InputSummary],
    joins: Mapping[int, Join],
    gave_counters: Mapping[int, Collection[int]],
) -> dict[int, list[Notice]]:
    """The inputs to list, each with its warning if the counters on offer did not fit it.

    `gave_counters` names, for each input, the donors that gave it counters. Such a donor is not
    listed if it has nothing else to show.
    """
    used = {donor for donors in gave_counters.values() for donor in donors}
    listed = {}
    for key in keys:
        notice = joins[key].notice if key in joins and not gave_counters.get(key) else None
        if not (key in used and inputs[key].only_counters):
            listed[key] = [notice] if notice else []
    return listed


def _table_donors(
    inputs: Mapping[int, InputSummary], short: Callable[[str], str]
) -> defaultdict[int, list[int]]:
    """Each file of instruction tables goes to the nearest inputs that have one of its kernels."""
    runs = [key for key in sorted(inputs) if inputs[key].lacks_tables]
    stems = cache(lambda key: set(map(short, inputs[key].lacks_tables | inputs[key].has_tables)))
    donors = defaultdict(list)

    def fits(table: int, run: int) -> bool:
        vendors = {gpu[1] for key in (table, run) for gpu in inputs[key].gpus if gpu[1]}
        if len(vendors) > 1:
            return False
        if inputs[table].has_tables != {UNNAMED}:
            return not stems(table).isdisjoint(stems(run))
        # With no name to go by, only its place tells which run it is from.
        home = PurePath(inputs[run].name)
        folders = PurePath(inputs[table].name).parents
        return len(inputs) == 2 or home in folders or home.parent == folders[0]

    for table in (key for key in sorted(inputs) if inputs[key].has_tables):
        distances = {
            run: _path_distance(inputs[table].name, inputs[run].name)
            for run in _around(runs, table)
            if fits(table, run)
        }
        for run, distance in distances.items():
            if distance == min(distances.values()):
                donors[run].append(table)
    return donors


def _not_joined(source: str) -> Notice:
    reason = "no kernels of one name, grid and kind of GPU hold enough of the time"
    return Notice("not-joined", f"No counters were taken from {source}: {reason}.")


class _Donors:
    """The inputs that can give one thing, counters or shapes, looked up by kernel name."""

    def __init__(
        self,
        inputs: Mapping[int, InputSummary],
        offered: Callable[[InputSummary], KernelTimes],
        spell: Callable[[str], str],
    ) -> None:
        self._inputs, self._spell = inputs, spell
        self._offers = {key: offered(inputs[key]) for key in sorted(inputs) if offered(inputs[key])}
        self._keys = list(self._offers)
        self._kernels = cache(self._by_name)
        self._with_name: dict[str, list[int]] | None = None

    def beside(self, key: int) -> list[int]:
        """Donors that the user probably meant for this input: in its folder, or its only peer."""
        folder = PurePath(self._inputs[key].name).parent
        return [
            other
            for other in _around(self._keys, key)
            if len(self._inputs) == 2 or PurePath(self._inputs[other].name).parent == folder
        ]

    def covering(self, key: int, lacking: KernelTimes) -> list[int]:
        """The nearest donor that has any of these kernels, then the nearest for the rest."""
        if not (lacking and self._offers):
            return []
        target = self._inputs[key]
        names = {self._spell(name) for name, _ in lacking}
        candidates = {other for name in names for other in _around(self._holders(name), key)}
        matches = {
            other: self._time_gaps(lacking, other)
            for other in sorted(candidates)
            if any(launches.same_gpu(a, b) for a in target.gpus for b in self._inputs[other].gpus)
        }

        def distance(other: int) -> tuple[int, int, float]:
            gaps = matches[other].values()
            return *_path_distance(target.name, self._inputs[other].name), sum(gaps) / len(gaps)

        chosen: list[int] = []
        covered: set[tuple[str, int]] = set()
        for other in sorted(filter(matches.get, matches), key=distance):
            if not covered.issuperset(matches[other]):
                chosen.append(other)
                covered.update(matches[other])
        return chosen

    def _holders(self, name: str) -> list[int]:
        # Built on first use: shortening names costs time, and most batches need no join.
        if self._with_name is None:
            self._with_name = defaultdict(list)
            for key in self._offers:
                for spelt in self._kernels(key):
                    self._with_name[spelt].append(key)
        return self._with_name.get(name, [])

    def _by_name(self, key: int) -> dict[str, dict[int, float]]:
        kernels: dict[str, dict[int, float]] = defaultdict(dict)
        for (name, blocks), time_ns in self._offers[key].items():
            kernels[self._spell(name)][blocks] = time_ns
        return kernels

    def _time_gaps(self, lacking: KernelTimes, donor: int) -> dict[tuple[str, int], float]:
        """For each kernel that the donor has too, the log of the ratio of their durations."""
        gaps = {}
        for (name, blocks), time_ns in lacking.items():
            theirs = self._kernels(donor).get(self._spell(name), {})
            times = [theirs[n] for n in (blocks, 0) if n in theirs] if blocks else theirs.values()
            if times:
                gaps[name, blocks] = min(abs(math.log(max(t, 1) / max(time_ns, 1))) for t in times)
        return gaps


def _around(keys: list[int], key: int) -> list[int]:
    at = bisect(keys, key)
    return [other for other in keys[max(at - _NEIGHBOURS, 0) : at + _NEIGHBOURS] if other != key]


def _path_distance(one: str, other: str) -> tuple[int, int]:
    """Smaller for files in one folder, and then for names that share words such as `before`."""
    paths = PurePath(one), PurePath(other)
    folders = [{path.parent, *path.parent.parents} for path in paths]
    words = [set(re.findall(r"[a-z]+|\d+", path.stem.lower())) for path in paths]
    return len(folders[0] ^ folders[1]), -len(words[0] & words[1])
