"""The shape of the taxonomy's rules: thresholds, bounds, levers, patterns and kernel families."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Literal

import msgspec

from gpuanat.core.hardware import Device


class TaxonomyEntry(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """A piece of the taxonomy. A misspelt key is an error."""


class Threshold(TaxonomyEntry, frozen=True):
    value: float
    why: str
    source: str = "our own judgement"
    # For a fitted constant: our judgement before the fit, and the published pairs behind the value.
    prior: float | None = None
    pairs: int | None = None


class Bound(TaxonomyEntry, frozen=True):
    signs: str
    first_move: str


class Limiter(TaxonomyEntry, frozen=True):
    bound: str
    title: str
    meaning: str
    amd_title: str | None = None
    will_not_help: str | None = None


class LeverAdvice(TaxonomyEntry, frozen=True):
    """What to change. The first advice whose vendor and feature the device has is given."""

    text: str
    vendor: str | None = None
    feature: str | None = None


class RuleWording(TaxonomyEntry, frozen=True):
    """What one rule says. Where it gives no title, change or watch, the lever's own stands."""

    # `{column}` is that value of the launch. A clause whose value was not measured is left out.
    seen: list[str]
    title: str | None = None
    change: list[LeverAdvice] = []
    watch: str | None = None


class LeverEntry(TaxonomyEntry, frozen=True):
    title: str
    change: list[LeverAdvice]
    watch: str
    estimate: str
    # The wording of each kernel rule that offers the lever, by the name of the rule's function.
    rules: dict[str, RuleWording] = {}
    # The clauses of each timeline rule that offers the lever, by the name of the rule's function.
    seen: dict[str, list[str]] = {}
    # What a clause may quote besides a launch's columns. The lever's timeline rules supply these.
    values: list[str] = []
    # The lever applies to architectures that have any of these features; to all, if empty.
    needs: list[str] = []
    also_called: list[str] = []


class Pattern(TaxonomyEntry, frozen=True):
    sign: str
    cost: str
    remedy: str
    levers: list[str] = []


class Stage(TaxonomyEntry, frozen=True):
    title: str
    limited_by: str
    sign: str
    limiters: list[str] = []
    seen: list[str] = []  # clauses, as a lever's


class Fusion(TaxonomyEntry, frozen=True):
    """A computation that can run as one kernel, and the call that does so."""

    lever: str
    title: str
    change: str
    lever_title: str | None = None  # the default is "Fuse" and the titles of all that were found


class NameRules(TaxonomyEntry, frozen=True):
    """What kernels' names tell. Families are tried in order."""

    families: dict[str, str]
    traits: dict[str, str]
    filler_words: str


class StepMarker(TaxonomyEntry, frozen=True):
    """A kind of range that marks the steps of a trace."""

    title: str
    pattern: str
    source: Literal["profiler-step", "annotation", "repetition"] = "annotation"
    marks: Literal["start", "end", "whole"] = "whole"
    least: int = 1
    kinds: dict[str, str] = {}


class TraceNames(TaxonomyEntry, frozen=True):
    """What the names of a trace's ranges, operators and calls tell."""

    schema: int
    step_markers: list[StepMarker]
    host_causes: dict[str, list[str]]
    loader_without_workers: str
    loader_with_workers: str
    once_in_a_pass: str


@dataclass(frozen=True, eq=False)
class Taxonomy:
    thresholds: dict[str, Threshold]
    bounds: dict[str, Bound]
    limiters: dict[str, Limiter]
    levers: dict[str, LeverEntry]
    patterns: dict[str, Pattern]
    stages: dict[str, Stage]
    fusions: dict[str, Fusion]
    names: NameRules
    traces: TraceNames
    host: Device  # the CPU that tiny work is taken to move to
    # The file and line of a lever's entry, or of these keys in it. Only errors need it.
    locate_lever: Callable[[str, Sequence[str]], tuple[str, int | None]]
    # Gives the same taxonomy with advice for JAX. Its file is read only for such a profile.
    with_jax_advice: Callable[[Taxonomy], Taxonomy]

    def threshold(self, name: str) -> float:
        return self.thresholds[name].value

    def launch_overhead_ns(self, device: Device) -> float:
        return device.launch_ns or self.threshold("launch_overhead_ns")

    def limiter_title(self, limiter: str, vendor: str | None) -> str:
        entry = self.limiters[limiter]
        return entry.amd_title if vendor == "amd" and entry.amd_title else entry.title
