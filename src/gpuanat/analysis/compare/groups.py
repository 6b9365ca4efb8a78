"""Compares operators or modules, which stay the same when a change replaces the kernels."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Callable, Sequence

import msgspec
import numpy as np
import pandas as pd

from gpuanat.analysis.compare.matching import LIBRARY_FAMILIES, Match, Matching
from gpuanat.analysis.compare.snapshots import as_group, step_totals
from gpuanat.analysis.operators.modules import module_labels
from gpuanat.analysis.profile_analysis import ProfileAnalysis
from gpuanat.analysis.summary.breakdown import family_names
from gpuanat.analysis.summary.kernels import Grouping, summarise
from gpuanat.analysis.summary.operators import OUTSIDE_MODULES
from gpuanat.core.arrays import Indices
from gpuanat.core.baseline import KernelRecord, Snapshot
from gpuanat.core.errors import GpuanatError
from gpuanat.core.results.comparison import DiffBy

Rows = Sequence[KernelRecord]

_COMPILED = re.compile(r"triton_\w+?_fused")
_KERNEL_NUMBER = re.compile(r"^(triton_\w+?)_\d+$")
# Compiling or distributing a model wraps it in these, and changes nothing else in its tree.
_WRAPPER = re.compile(
    r"(OptimizedModule|(Distributed|FullySharded)?DataParallel|CheckpointWrapper)(_\d+)?"
)
_INSTANCE = re.compile(r"(_\d+|\[\d+\])(?=/|$)")


class GroupRecord(KernelRecord, frozen=True, kw_only=True):
    """The launches of one operator or module. It is never stored."""

    main_kernel: str  # the short name of the kernel that takes most of the time
    dtype: str | None


def grouped(analysis: ProfileAnalysis, snapshot: Snapshot, by: DiffBy) -> Snapshot:
    """The snapshot with a row for each operator or module in place of each kernel."""
    labels = _operator_labels(analysis) if by == "op" else _module_labels(analysis)
    codes, distinct = pd.factorize(labels)
    names, launches = list(distinct), analysis.launches
    in_a_step = step_totals(analysis, codes, names)
    longest = _longest_launches(analysis, codes)
    families, dtypes = family_names(analysis)[longest], launches.texts("op_dtype", longest)
    rows: list[KernelRecord] = [
        GroupRecord(
            name=row.name,
            short_name=row.name,
            launches=row.launches,
            time_ns=row.time_ns,
            step_launches=in_a_step.get(row.name, (None, None))[0],
            step_time_ns=in_a_step.get(row.name, (None, None))[1],
            bound=row.bound,
            limiter=row.limiter,
            family=families[code],
            main_kernel=analysis.short_names[launches.kernel[longest[code]]],
            dtype=dtypes[code],
        )
        for code, row in enumerate(summarise(analysis, Grouping(codes, names, names)))
    ]
    return msgspec.structs.replace(snapshot, kernels=rows)


def _longest_launches(analysis: ProfileAnalysis, codes: Indices) -> Indices:
    """For each group, the longest launch of its costliest kernel."""
    launches = analysis.launches
    pairs = pd.factorize(codes * len(launches.names) + launches.kernel)[0]
    order = np.lexsort((launches.weight, np.bincount(pairs, launches.weight)[pairs], codes))
    return order[np.cumsum(np.bincount(codes)) - 1]


def _relabelled(analysis: ProfileAnalysis, column: str, label: Callable[[str], str]) -> np.ndarray:
    """A label for each launch; None where the column is empty."""
    if column not in analysis.profile.launches:
        return np.full(analysis.launches.size, None)
    codes, texts = pd.factorize(analysis.profile.launches[column])
    return np.array([*map(label, texts), None], dtype=object)[codes]


def _operator_labels(analysis: ProfileAnalysis) -> np.ndarray:
    # The compiler numbers its kernels anew after every change.
    labels = _relabelled(analysis, "op", lambda name: _KERNEL_NUMBER.sub(r"\1", name))
    return np.where(pd.isna(labels), "(" + family_names(analysis) + " kernels)", labels)


def _module_labels(analysis: ProfileAnalysis) -> np.ndarray:
    def unwrapped(path: str) -> str:
        return "/".join(part for part in path.split("/") if not _WRAPPER.fullmatch(part))

    if "module" not in analysis.profile.launches:
        remedy = "record a PyTorch trace with `with_stack=True`, or use --by op"
        raise GpuanatError("it does not say which module ran", remedy, analysis.profile.source)
    paths = set(map(unwrapped, analysis.profile.launches["module"].dropna().unique())) - {""}
    known = module_labels(paths)
    labels = _relabelled(
        analysis, "module", lambda path: known.get(unwrapped(path), OUTSIDE_MODULES)
    )
    return np.where(pd.isna(labels), OUTSIDE_MODULES, labels)


def match_groups(before: Rows, after: Rows, by: DiffBy) -> Matching:
    """Rows match by name. Those whose work moved to another name are compared as one."""
    key = _operator_key(before, after) if by == "op" else _module_key(before, after)
    groups: dict[tuple[str, str], tuple[list[KernelRecord], list[KernelRecord]]]
    groups = defaultdict(lambda: ([], []))
    for side, rows in enumerate((before, after)):
        for row in rows:
            groups[key(row)][side].append(row)
    found = Matching([], [], [])
    for (rule, _), (old, new) in groups.items():
        if old and new:
            same = len(old) == len(new) == 1 and old[0].name == new[0].name
            found.matches.append(Match(as_group(old), as_group(new), "name" if same else rule))
        else:
            found.vanished.extend(old)
            found.appeared.extend(new)
    return found


def _operator_key(before: Rows, after: Rows) -> Callable[[KernelRecord], tuple[str, str]]:
    one_sided = {row.name for row in before} ^ {row.name for row in after}
    # `addmm` becomes `mm`, or `cudnn_convolution` becomes `miopen_convolution`.
    moved = {row.family for row in (*before, *after) if row.name in one_sided}
    families = {row.name: row.family for row in (*before, *after)}
    fused = "_".join(name for name in one_sided if _COMPILED.match(name)) + "_"

    def key(row: KernelRecord) -> tuple[str, str]:
        family = families[row.name] or ""
        if family in LIBRARY_FAMILIES:
            return ("family", family) if family in moved else ("name", row.name)
        # A compiled kernel is named after the operators that it replaced.
        in_a_name = f"_{row.name.rpartition('::')[2].strip('_')}_" in fused
        if fused != "_" and (row.name in one_sided or in_a_name):
            return "fusion", ""
        return ("family", family) if row.name in one_sided else ("name", row.name)

    return key


def _module_key(before: Rows, after: Rows) -> Callable[[KernelRecord], tuple[str, str]]:
    def classes(name: str) -> str:
        return "" if name == OUTSIDE_MODULES else _INSTANCE.sub("", name)

    def ancestors(path: str) -> list[str]:
        parts = path.split("/") if path else []
        return ["/".join(parts[:depth]) for depth in range(len(parts))]

    # A compiled module runs as a whole, so its trace no longer shows the modules inside it.
    wholes: set[str] = set()
    for rows in (before, after):
        paths = {classes(row.name) for row in rows}
        wholes |= paths - {ancestor for path in paths for ancestor in ancestors(path)}
    paths = {classes(row.name) for row in (*before, *after)}
    wholes &= {ancestor for path in paths for ancestor in ancestors(path)}
    one_sided = {row.name for row in before} ^ {row.name for row in after}

    def key(row: KernelRecord) -> tuple[str, str]:
        path = classes(row.name)
        for whole in (*ancestors(path), path):
            if whole in wholes:
                return "parent", whole
        return ("class", path) if row.name in one_sided else ("name", row.name)

    return key


def group_reasons(before: KernelRecord, after: KernelRecord) -> list[str]:
    if not (isinstance(before, GroupRecord) and isinstance(after, GroupRecord)):
        return []
    changes = {
        "type": (before.dtype, after.dtype),
        "main kernel": (before.main_kernel, after.main_kernel),
    }
    return [
        f"{what} {old} -> {new}"
        for what, (old, new) in changes.items()
        if old and new and old != new
    ]
