"""gpuanat.diff"""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, get_args

import pandas as pd

from gpuanat.api import inputs
from gpuanat.api.inputs import Sources, Specs
from gpuanat.api.profile import document
from gpuanat.core import units
from gpuanat.core.errors import GpuanatError
from gpuanat.core.results.comparison import Diff, DiffBy
from gpuanat.pipeline.diff import checked_shares, diff_runs, parse_share
from gpuanat.render.documents.diff import kernel_records
from gpuanat.render.notebook import comparison_html

_STEP_FIELDS = ("source", "kernel_time_ns", "speedup", "cumulative_speedup", "weighted_speedup")


class Comparison:
    """Two profiles, kernel by kernel. A speed-up above 1 means that the later one is faster."""

    def __init__(self, diff: Diff) -> None:
        self._diff = diff

    def __repr__(self) -> str:
        sources = f"{self._diff.before.source} -> {self._diff.after.source}"
        if wall := self._diff.wall:
            return f"<Comparison {sources}: {units.speedup(wall.speedup)} for each {wall.per}>"
        return f"<Comparison {sources}: {units.speedup(self.speedup)}>"

    def _repr_html_(self) -> str:
        return comparison_html(self._diff)

    @property
    def speedup(self) -> float | None:
        """The ratio of the summed kernel times; None where a profile has no durations."""
        return self._diff.speedup

    @property
    def wall(self) -> dict[str, Any] | None:
        """The time of a step, or else of the run, as in the JSON; None without two timelines."""
        return document(self._diff.wall) if self._diff.wall else None

    @property
    def speedup_range(self) -> tuple[float, float] | None:
        """A prediction's least and most speed-up; None for two measured profiles."""
        return self._diff.speedup_range or None

    @property
    def weighted_speedup(self) -> float | None:
        """The model's gain by Amdahl's law; None without weights."""
        return self._diff.weighted.speedup if self._diff.weighted else None

    @property
    def kernels(self) -> pd.DataFrame:
        """A row for each kernel, with the columns of `--format csv`."""
        return pd.DataFrame(kernel_records(self._diff))

    @property
    def steps(self) -> pd.DataFrame:
        """A row for each profile after the first, where there are more than two."""
        rows = [[getattr(step, field) for field in _STEP_FIELDS] for step in self._diff.steps]
        return pd.DataFrame(rows, columns=list(_STEP_FIELDS))

    @property
    def warnings(self) -> pd.DataFrame:
        rows = [(notice.code, notice.message) for notice in self._diff.warnings]
        return pd.DataFrame(rows, columns=["code", "message"])

    def to_dict(self) -> dict[str, Any]:
        """What `--format json` prints."""
        return document(self._diff)


def diff(
    before: Sources,
    after: Sources | None = None,
    *later: Sources,
    by: DiffBy = "kernel",
    pairs: Mapping[str, str] | None = None,
    weights: Mapping[str, float | str] | None = None,
    device: str | None = None,
    spec: Specs = None,
    kernel: str | None = None,
    phase: str | None = None,
    decimal: str | None = None,
) -> Comparison:
    """Compare exports, saved baselines, or the profiles that `load` returned.

    `by` is "kernel", "op" or "module", and says what the rows stand for.
    `pairs` maps old names or globs to new ones; without `after`, both are kernels of `before`.
    `weights` maps globs to shares of a model's time, as 0.6 or "60%".
    Raises GpuanatError for bad input.
    """
    if by not in get_args(DiffBy):
        raise GpuanatError(f"by={by!r} is not known", "use 'kernel', 'op' or 'module'")
    runs = [inputs.sources(run) for run in (before, after, *later) if run is not None]
    load_options = inputs.load_options(device, spec, kernel, phase, decimal)
    named = _items(weights, "`weights` takes a dict of globs, as in {'gemm*': '60%'}")
    shares = checked_shares([(glob, parse_share(share)) for glob, share in named])
    return Comparison(diff_runs(runs, load_options, kernel_pairs(pairs), shares, by))


def kernel_pairs(pairs: object) -> list[tuple[str, str]]:
    return _items(pairs, "`pairs` takes a dict of names or globs, as in {'old': 'new'}", str)


def _items(given: object, expected: str, values: type = object) -> list[tuple[str, Any]]:
    if given is None:
        return []
    if not isinstance(given, Mapping) or not all(
        isinstance(key, str) and isinstance(value, values) for key, value in given.items()
    ):
        raise GpuanatError(expected)
    return list(given.items())
