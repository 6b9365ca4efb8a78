"""From paths to a comparison."""

from __future__ import annotations

import math
import os
import re
from collections.abc import Iterable, Sequence
from numbers import Real

import msgspec

from gpuanat.analysis.compare import conditions
from gpuanat.analysis.compare.changes import Side
from gpuanat.analysis.compare.groups import grouped
from gpuanat.analysis.compare.matching import Pair
from gpuanat.analysis.compare.series import Share, compare_series
from gpuanat.analysis.compare.snapshots import pooled
from gpuanat.analysis.profile_analysis import ProfileAnalysis
from gpuanat.analysis.summary.findings import device_info
from gpuanat.catalog import load_catalog
from gpuanat.catalog.taxonomy import load_taxonomy
from gpuanat.core import units
from gpuanat.core.errors import GpuanatError, Notice, by_importance
from gpuanat.core.profile import Profile
from gpuanat.core.results.comparison import DeviceSide, Diff, DiffBy
from gpuanat.core.results.findings import DeviceInfo
from gpuanat.pipeline.baselines import Input, Recorded, read_run
from gpuanat.pipeline.loading import LoadOptions

# These say how times differ from a real run's, which is the same on both sides or warned of.
_SHARED_DISTORTIONS = ("clocks-locked", "caches-flushed", "timed-while-counting", "infinity-cache")
_SHARE = re.compile(r"\s*(\d{1,9}\.?\d{0,17}|\.\d{1,17})\s*(%?)\s*")
_ROUNDING = 1.011  # shares that were rounded may sum to a little over the whole


def diff_runs(
    runs: Sequence[Input],
    load_options: LoadOptions,
    pairs: Sequence[Pair],
    shares: Sequence[Share],
    by: DiffBy = "kernel",
) -> Diff:
    return diff_with_device(runs, load_options, pairs, shares, by)[0]


def diff_with_device(
    runs: Sequence[Input],
    load_options: LoadOptions,
    pairs: Sequence[Pair],
    shares: Sequence[Share],
    by: DiffBy,
) -> tuple[Diff, DeviceInfo]:
    """Also gives the last run's GPU with its roofs, which the charts need."""
    if by != "kernel" and (pairs or shares):
        raise GpuanatError(f"--pair and --weights name kernels, so they do not go with --by {by}")
    if pairs and len(runs) == 2 and _identity(runs[0]) == _identity(runs[1]):
        runs = runs[:1]
    if len(runs) == 1 and not pairs:
        remedy = "give a second profile, or two of its kernels with --pair OLD=NEW"
        raise GpuanatError("there is nothing to compare the profile with", remedy)
    recorded = [read_run(run, load_options) for run in runs]
    sides = [
        _side(_title(run, found), found, by) for run, found in zip(runs, recorded, strict=True)
    ]
    diff = compare_series(sides, load_taxonomy(), pairs, shares)
    own = [n for side, found in zip(sides, recorded, strict=True) for n in _pooling(side, found)]
    own += input_warnings(one for found in recorded for one in found)
    diff = msgspec.structs.replace(diff, warnings=by_importance(diff.warnings + own))
    before, after = (_with_tables(found) for found in (recorded[0], recorded[-1]))
    if by == "kernel" and before and after:
        from gpuanat.pipeline.hotspots.changes import diff_with_hotspots

        diff = diff_with_hotspots(diff, before, after, load_options.hotspots)
    return diff, _device(recorded[-1][0], diff.after.device, load_options)


def _device(found: Recorded, named: DeviceSide, load_options: LoadOptions) -> DeviceInfo:
    """A saved baseline holds no roofs, so they come from the catalog."""
    if found.run:
        return device_info(found.run.analysis.profile.device)
    listed = load_catalog(load_options.specs).devices.get(named.id or "")
    return device_info(listed) if listed else named.without_roofs()


def _with_tables(found: Sequence[Recorded]) -> list[ProfileAnalysis]:
    analyses = (one.run.analysis for one in found if one.run)
    return [one for one in analyses if "instruction_table" in one.profile.launches]


def _side(title: str, found: Sequence[Recorded], by: DiffBy) -> Side:
    if by == "kernel":
        return Side(title, pooled([one.side.in_full() for one in found]))
    if not all(runs := [one.run for one in found]):
        cause = f"a saved baseline holds only kernels, so it cannot be compared --by {by}"
        raise GpuanatError(cause, "give the trace that it was saved from", title)
    groups = pooled([grouped(run.analysis, run.snapshot, by) for run in runs if run]).kernels
    return Side(title, pooled([one.side.snapshot for one in found]), by=by, groups=groups)


def _identity(run: Input) -> list[object]:
    return [item if isinstance(item, Profile) else os.path.realpath(item) for item in run]


def _title(run: Input, found: Sequence[Recorded]) -> str:
    sources = list(dict.fromkeys(one.side.source for one in found))
    if len(sources) > 1 and len(run) == 1 and not isinstance(run[0], Profile):
        return os.fspath(run[0])
    return units.listed(sources, conditions.NAMED)


def _pooling(side: Side, found: Sequence[Recorded]) -> list[Notice]:
    if len(found) == 1:
        return []
    gpus = dict.fromkeys(
        conditions.device(one.side.snapshot.gpu).title or "unnamed" for one in found
    )
    unlike = f" They ran on different GPUs: {', '.join(gpus)}." if len(gpus) > 1 else ""
    timed = any(one.side.snapshot.run for one in found)
    waited = " The time of the step or run is that of the slowest." * timed
    message = (
        f"{side.source} holds {len(found)} profiles (GPUs, processes or files), "
        f"whose times are summed for each kernel.{waited}{unlike}"
    )
    return [Notice("several-profiles", message)]


def input_warnings(found: Iterable[Recorded]) -> list[Notice]:
    """The profiles' own warnings that bear on a comparison, each once, with its sources."""
    sources: dict[Notice, dict[str, None]] = {}
    for one in found:
        for notice in one.warnings:
            sources.setdefault(notice, {})[one.side.source] = None
    return [
        Notice(notice.code, f"{notice.message} (in {units.listed(list(names), conditions.NAMED)})")
        for notice, names in sources.items()
        if notice.code not in _SHARED_DISTORTIONS
    ]


def parse_pairs(texts: Iterable[str]) -> list[Pair]:
    pairs = []
    for text in texts:
        old, _, new = (part.strip() for part in text.partition("="))
        if not old or not new:
            raise GpuanatError(f"cannot read --pair {text!r}", "write it as OLD=NEW")
        pairs.append((old, new))
    return pairs


def parse_weights(texts: Iterable[str]) -> list[Share]:
    """`60,10,30` or `gemm=60%,norm=10%`. A name may hold commas, since a share ends each item."""
    items: list[tuple[str | None, float, bool]] = []
    for text in texts:
        start: list[str] = []
        for piece in text.split(","):
            name, equals, number = piece.rpartition("=")
            if (share := _SHARE.fullmatch(number)) and (equals or not (start or "=" in text)):
                glob = ",".join([*start, name]).strip()
                items.append((glob or None, float(share[1]), bool(share[2])))
                start = []
            else:
                start.append(piece)
        if start:
            remedy = "write shares like 'gemm=60%,norm=10%', or 60,10,30 in the first file's order"
            raise GpuanatError(f"cannot read --weights {','.join(start)!r}", remedy)
    # Bare numbers are fractions if they can be.
    percent = any(number > 1 for _, number, marked in items if not marked)
    return checked_shares(
        [(glob, number / 100 if marked or percent else number) for glob, number, marked in items]
    )


def parse_share(given: object) -> float:
    """From Python: 0.6 or `60%`."""
    if isinstance(given, Real):
        return float(given)
    if isinstance(given, str) and (share := _SHARE.fullmatch(given)):
        return float(share[1]) / (100 if share[2] else 1)
    raise GpuanatError(f"weights: {given!r} is not a share", "write it like 0.6 or '60%'")


def checked_shares(shares: Sequence[Share]) -> list[Share]:
    total = sum(share for _, share in shares)
    if len({glob is None for glob, _ in shares}) > 1:
        raise GpuanatError("--weights names some kernels and not others", "name all or none")
    if any(not math.isfinite(share) or share < 0 for _, share in shares) or total > _ROUNDING:
        cause = f"--weights sum to {100 * total:.4g}%"
        raise GpuanatError(cause, "give shares of the model's time: none negative, 100% at most")
    return [(glob, share / max(total, 1)) for glob, share in shares]
