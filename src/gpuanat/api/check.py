"""gpuanat.check"""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping
from numbers import Integral
from typing import Any

import msgspec
import pandas as pd

from gpuanat.api import inputs
from gpuanat.api.diff import kernel_pairs
from gpuanat.api.inputs import Sources, Specs
from gpuanat.api.profile import Profile, document
from gpuanat.core.errors import GpuanatError
from gpuanat.core.results.gate import Check, Outcome
from gpuanat.pipeline.check import Request, run_check
from gpuanat.pipeline.junit import replace_earlier_report
from gpuanat.pipeline.loading import Path
from gpuanat.render.documents import check_reports
from gpuanat.render.notebook import check_html
from gpuanat.render.text import printable
from gpuanat.render.wording.check_phrases import subject, tally


class CheckResult:
    """What `check` found. It is true when it passed, and prints as the list of its failures."""

    def __init__(self, result: Check) -> None:
        self._check = result

    def __bool__(self) -> bool:
        return self.passed

    def __repr__(self) -> str:
        return f"<CheckResult {tally(self._check)}>"

    def _repr_html_(self) -> str:
        return check_html(self._check)

    def __str__(self) -> str:
        several = len({outcome.source for outcome in self._check.outcomes}) > 1
        lines = [f"{subject(o, several)}: {o.message}; {o.cause}" for o in self._check.failures()]
        return "\n".join([tally(self._check), *map(printable, lines)])

    @property
    def passed(self) -> bool:
        return self._check.passed

    @property
    def outcomes(self) -> pd.DataFrame:
        """A row for each rule and kernel; `status` is "passed", "failed" or "unsure"."""
        return _frame(self._check.outcomes)

    @property
    def failures(self) -> pd.DataFrame:
        """The outcomes that fail the check; with `strict`, the unsure ones too."""
        return _frame(self._check.failures())

    @property
    def warnings(self) -> pd.DataFrame:
        rows = [(notice.code, notice.message) for notice in self._check.warnings]
        return pd.DataFrame(rows, columns=["code", "message"])

    def to_dict(self) -> dict[str, Any]:
        """What `--format json` prints."""
        return document(self._check)


def _frame(outcomes: list[Outcome]) -> pd.DataFrame:
    rows = [msgspec.structs.astuple(outcome) for outcome in outcomes]
    return pd.DataFrame(rows, columns=list(Outcome.__struct_fields__))


def check(
    source: Sources,
    *,
    baseline: Sources | Iterable[Sources] | None = None,
    max_slowdown: str | float | None = None,
    policy: Path | None = None,
    save_baseline: Path | None = None,
    accept_unsure: bool = False,
    junit: Path | None = None,
    skip_first: int = 0,
    pairs: Mapping[str, str] | None = None,
    strict: bool = False,
    device: str | None = None,
    spec: Specs = None,
    kernel: str | None = None,
    phase: str | None = None,
    decimal: str | None = None,
) -> CheckResult:
    """Check profiles against baselines and a policy file. `max_slowdown` is "5%" or 0.05.

    `baseline` is a path, what `load` returned, or a list of those for several runs.
    Raises GpuanatError where the command exits with 2.
    """
    try:
        for name, path in {
            "policy": policy,
            "save_baseline": save_baseline,
            "junit": junit,
        }.items():
            if not isinstance(path, str | os.PathLike | None):
                raise GpuanatError(
                    f"`{name}` takes the path of a file, not a {type(path).__name__}"
                )
        request = Request(
            profiles=inputs.sources(source),
            load_options=inputs.load_options(device, spec, kernel, phase, decimal),
            baselines=[inputs.sources(run) for run in _runs(baseline)],
            max_slowdown=max_slowdown,
            policy=policy,
            pairs=kernel_pairs(pairs),
            skip_first=_launch_count(skip_first),
            strict=strict,
            save_baseline=save_baseline,
            accept_unsure=accept_unsure,
            junit=junit,
        )
    except GpuanatError as error:
        replace_earlier_report(junit, error, check_reports.junit)
        raise
    return CheckResult(run_check(request, check_reports.junit))


def _launch_count(given: object) -> int:
    if not isinstance(given, Integral) or int(given) < 0:
        raise GpuanatError(f"`skip_first` takes a number of launches, not {given!r}")
    return int(given)


def _runs(baseline: Sources | Iterable[Sources] | None) -> list[Sources]:
    if baseline is None:
        return []
    if isinstance(baseline, str | Mapping | pd.DataFrame) or not isinstance(baseline, Iterable):
        return [baseline]
    given: list[Sources] = list(baseline)
    # What `load` returns is one run, though it may have a profile for each GPU.
    loaded = [item for item in given if isinstance(item, Profile)]
    return [loaded] if len(loaded) == len(given) else given
