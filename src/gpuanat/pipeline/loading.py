"""From paths to profiles, narrowed to what the user asked for."""

from __future__ import annotations

import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cache

import pandas as pd

from gpuanat import parsers
from gpuanat.analysis.kernel_names import short_names
from gpuanat.analysis.timeline.phases import NO_PHASES_REMEDY, range_names, within_phase
from gpuanat.catalog import load_catalog
from gpuanat.catalog.operators import built_in_operators
from gpuanat.catalog.taxonomy import load_taxonomy
from gpuanat.core.errors import GpuanatError
from gpuanat.core.names import glob_pattern, matching
from gpuanat.core.operator_specs import UserSpecs
from gpuanat.core.operators import brief_shapes, operator_title
from gpuanat.core.profile import Profile
from gpuanat.parsers.base import Context
from gpuanat.pipeline.inputs import as_one_error, find_inputs, only_reports

Path = str | os.PathLike[str]
_LISTED_PHASES = 8
_DECIMAL_MARKS = {None: None, "point": ".", "comma": ","}


@dataclass(frozen=True)
class HotspotOptions:
    """Where source text may come from, and how many of the costliest rows get hotspots."""

    source_root: str | None = None
    rows: int | None = 10  # None stands for all


class ReadContext(Context, frozen=True, kw_only=True):
    """What the parsers need, and what is applied to their profiles afterwards."""

    user_specs: UserSpecs


@dataclass(frozen=True)
class LoadOptions:
    """The options of every command that reads profiles."""

    device: str | None = None
    specs: tuple[Path, ...] = ()
    kernel: str | None = None
    phase: str | None = None
    decimal: str | None = None  # "point" or "comma"
    hotspots: HotspotOptions = field(default_factory=HotspotOptions)
    groupings: bool = False  # also give the rows by operator and by module
    streamed: bool = False  # the rows by launch can only be iterated, and only in this process

    def context(self) -> ReadContext:
        if self.decimal not in _DECIMAL_MARKS:
            raise GpuanatError(f"{self.decimal!r} is no decimal mark", "use 'point' or 'comma'")
        catalog = load_catalog(self.specs)
        resolver, decimal = catalog.resolver(self.device), _DECIMAL_MARKS[self.decimal]
        return ReadContext(resolver, decimal, user_specs=catalog.user_specs)


@dataclass
class Loaded:
    profiles: list[Profile]
    errors: list[GpuanatError]


def load_each(paths: Sequence[Path | Profile], load_options: LoadOptions) -> Loaded:
    """Read what can be read: one bad file does not spoil the others."""
    context, errors = load_options.context(), []
    inputs = [(given.source, [given]) for given in paths if isinstance(given, Profile)]
    if inputs and (load_options.device or load_options.decimal):
        raise GpuanatError("a loaded profile keeps its device and values", "give these to load()")
    for one in find_inputs([given for given in paths if not isinstance(given, Profile)]):
        try:
            if isinstance(one, GpuanatError):
                raise one
            inputs.append((one.name, read_input(one, context)))
        except GpuanatError as error:
            errors.append(error)
    return Loaded(select(_joined(inputs), load_options), errors)


def read_input(one: parsers.Input, context: ReadContext) -> list[Profile]:
    """The profiles of one input. Every command and every worker reads through this."""
    profiles = parsers.read(one, context)
    if any(profile.timing == "trace" for profile in profiles):
        from gpuanat.analysis.timeline.timestamps import with_sound_timestamps

        profiles = [with_sound_timestamps(profile, load_taxonomy()) for profile in profiles]
    if any("phase" in profile.launches and profile.operators is None for profile in profiles):
        from gpuanat.parsers.traces.nvtx_operators import with_nvtx_operators

        profiles = [with_nvtx_operators(profile) for profile in profiles]
    if any(profile.operators is not None for profile in profiles):
        from gpuanat.analysis.operators.attribution import attribute
        from gpuanat.analysis.operators.formulas import Formulas

        formulas = Formulas(context.user_specs.operators, lambda: built_in_operators().values())
        profiles = [attribute(profile, formulas, load_taxonomy()) for profile in profiles]
    if context.user_specs.kernels:
        from gpuanat.analysis.operators.nicknames import with_nicknames

        profiles = [with_nicknames(profile, context.user_specs.kernels) for profile in profiles]
    return profiles


def _joined(inputs: Sequence[tuple[str, list[Profile]]]) -> list[Profile]:
    """The inputs' profiles after the join. An export that gave its counters is not listed."""
    if len(inputs) < 2:
        return [profile for _, profiles in inputs for profile in profiles]
    from gpuanat.analysis.join.launches import join_input
    from gpuanat.analysis.join.plan import listed_after_joins, plan_joins, summarize

    taxonomy = load_taxonomy()
    results = [profiles for _, profiles in inputs]
    summaries = {key: summarize(*one) for key, one in enumerate(inputs)}
    joins, gave_counters = plan_joins(summaries, taxonomy), {}
    for key, join in joins.items():
        donors = {donor: inputs[donor][1] for donor in join.donors}
        results[key], gave_counters[key] = join_input(results[key], donors, taxonomy)
    return [
        replace(profile, warnings=(*profile.warnings, *notices)) if notices else profile
        for key, notices in listed_after_joins(summaries, summaries, joins, gave_counters).items()
        for profile in results[key]
    ]


def load_all(paths: Sequence[Path | Profile], load_options: LoadOptions) -> list[Profile]:
    """Read every path, or raise an error that lists those that cannot be read."""
    loaded = load_each(paths, load_options)
    if loaded.errors:
        raise as_one_error(loaded.errors)
    if not loaded.profiles:
        raise only_reports()
    return loaded.profiles


def select(profiles: list[Profile], load_options: LoadOptions) -> list[Profile]:
    """The profiles narrowed by --phase and --kernel, less those that have nothing left."""
    if not profiles:
        return profiles
    source = profiles[0].source if len(profiles) == 1 else None
    if load_options.phase is not None:
        names = [name for profile in profiles for name in range_names(profile)]
        profiles = _not_empty(within_phase(profile, load_options.phase) for profile in profiles)
        if not profiles:
            listed = ", ".join(list(dict.fromkeys(names))[:_LISTED_PHASES])
            remedy = f"its ranges include {listed}" if names else NO_PHASES_REMEDY
            raise GpuanatError(f"no phase matches {load_options.phase!r}", remedy, source)
    if load_options.kernel is not None:
        profiles = _not_empty(_with_kernels(profile, load_options.kernel) for profile in profiles)
        if not profiles:
            remedy = (
                "a glob must match the whole name or the bare function; put * around a part of it"
            )
            raise GpuanatError(f"no kernel matches {load_options.kernel!r}", remedy, source)
    return profiles


def _not_empty(profiles: Iterable[Profile]) -> list[Profile]:
    return [profile for profile in profiles if len(profile.launches)]


def _named(names: list[str], glob: str) -> list[str]:
    if found := matching(names, glob):
        return found
    # People also paste what a report showed them, where `..` stands for what was cut.
    pattern = glob_pattern(glob.replace("..", "*"))
    shown = short_names(names, load_taxonomy().names)
    return [name for name in names if pattern.match(shown[name])]


def _by_other_names(launches: pd.DataFrame, glob: str) -> pd.Series[bool]:
    """Reports also show a kernel by its nickname, or by its operator with or without shapes."""
    pattern = glob_pattern(glob.replace("..", "*"))

    @cache
    def matches(nickname: str, op: str, shapes: str) -> bool:
        title = operator_title(op)
        names = (nickname, op, title, f"{title} {brief_shapes(shapes)}".strip())
        return any(pattern.match(name) for name in names if name)

    texts = launches.reindex(columns=["nickname", "op", "op_shapes"])
    return pd.Series(
        [matches(*row) for row in texts.astype(object).to_numpy(na_value="").tolist()],
        launches.index,
        bool,
    )


def _with_kernels(profile: Profile, glob: str) -> Profile:
    launches = profile.launches
    chosen = launches["name"].isin(_named(list(launches["name"].dropna().unique()), glob))
    if not chosen.any():
        chosen = _by_other_names(launches, glob)
    if chosen.all():
        return profile
    # The gaps between some of the kernels are not idle time, so the timeline goes.
    timing = "summary" if profile.timing == "trace" else profile.timing
    return replace(profile, launches=launches[chosen].reset_index(drop=True), timing=timing)
