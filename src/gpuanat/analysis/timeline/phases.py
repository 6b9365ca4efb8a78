"""Phases: the NVTX ranges, annotations and profiler steps that launches lie in."""

from __future__ import annotations

import re
from dataclasses import replace

import numpy as np
import pandas as pd

from gpuanat.analysis.timeline.spans import following_launch
from gpuanat.core.arrays import Indices
from gpuanat.core.names import PROFILER_STEP, glob_pattern
from gpuanat.core.profile import Profile, numbers

OUTSIDE_RANGES = "(outside any range)"
NO_PHASES_REMEDY = "mark them with NVTX or ROCTX ranges, or torch.profiler.record_function"
_COLLECTIVE = re.compile(r"nccl[:A-Z]")  # the library's own range around one launch
_STEP = re.compile(PROFILER_STEP)


def _paths(profile: Profile) -> tuple[Indices, list[list[str]]]:
    """Each launch's place in a list of range paths. The last path is the empty one."""
    if "phase" not in profile.launches:
        return np.zeros(len(profile.launches), dtype=np.intp), [[]]
    codes, paths = pd.factorize(profile.launches["phase"])
    return codes % (len(paths) + 1), [*(path.split("/") for path in paths), []]


def phase_groups(profile: Profile) -> tuple[Indices, list[str]]:
    """Each launch's phase: the outermost range that tells launches apart.

    Profiler steps count only where the user marked nothing that does.
    """
    codes, paths = _paths(profile)
    if paths == [[]] and len(codes):
        return codes, [OUTSIDE_RANGES]
    paths = [[name for name in path if not _COLLECTIVE.match(name)] for path in paths]
    marked = [[name for name in path if not _STEP.fullmatch(name)] for path in paths]
    labels = _first_fork(marked)
    if len({label for label in labels if label != OUTSIDE_RANGES}) < 2:
        by_step = _first_fork(paths)
        labels = by_step if len(set(by_step)) > len(set(labels)) else labels
    groups, names = pd.factorize(np.array(labels, dtype=object)[codes])
    return groups, list(names)


def _first_fork(paths: list[list[str]]) -> list[str]:
    depth = 0
    while len(names := {path[depth] for path in paths if len(path) > depth}) == 1:
        depth += 1
    if not names:
        depth = 0
    return [path[: depth + 1][-1] if path else OUTSIDE_RANGES for path in paths]


def range_names(profile: Profile) -> list[str]:
    return list(dict.fromkeys(name for path in _paths(profile)[1] for name in path))


def within_phase(profile: Profile, glob: str) -> Profile:
    """The launches inside a matching range. Other work stays on the timeline, but as excluded."""
    codes, paths = _paths(profile)
    pattern = glob_pattern(glob)
    whole = glob_pattern(f"*/{glob}/*")
    matches = [
        any(map(pattern.match, path)) or ("/" in glob and bool(whole.match(f"/{'/'.join(path)}/")))
        for path in paths
    ]
    chosen = np.array(matches)[codes]
    launches, starts = profile.launches, numbers(profile.launches, "start_ns")
    narrowed = replace(profile, launches=launches[chosen].reset_index(drop=True))
    if np.isnan(starts).all():
        return narrowed

    def in_phase(frame: pd.DataFrame) -> np.ndarray:
        return chosen[following_launch(starts, frame["start_ns"].to_numpy(dtype=np.float64))]

    transfers, ranges = profile.transfers, profile.ranges
    own_transfers = in_phase(transfers)
    other_graphs = (ranges["kind"] == "graph").to_numpy() & ~in_phase(ranges)
    others = (launches[~chosen], transfers[~own_transfers], ranges[other_graphs])
    excluded = [f[["start_ns", "time_ns"]].assign(kind="excluded") for f in others if len(f)]
    kept = [frame for frame in (ranges[~other_graphs], *excluded) if len(frame)]
    return replace(
        narrowed,
        transfers=transfers[own_transfers],
        ranges=pd.concat(kept, ignore_index=True) if kept else ranges,
    )
