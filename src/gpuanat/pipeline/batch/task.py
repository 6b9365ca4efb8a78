"""The work on one input, wherever it runs."""

from __future__ import annotations

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

from gpuanat import parsers
from gpuanat.analysis.join.launches import join_input
from gpuanat.analysis.join.plan import InputSummary, summarize
from gpuanat.analysis.summary.findings import with_groupings
from gpuanat.catalog.taxonomy import load_taxonomy
from gpuanat.core.errors import GpuanatError
from gpuanat.core.profile import Profile
from gpuanat.core.results.findings import By, ProfileFindings
from gpuanat.pipeline.findings import analyse_all, findings_of
from gpuanat.pipeline.loading import LoadOptions, ReadContext, read_input, select

if TYPE_CHECKING:
    from gpuanat.analysis.timeline.collectives import CollectiveLog


@dataclass(frozen=True)
class Task:
    input: parsers.Input
    load_options: LoadOptions
    by: By
    donors: Mapping[int, parsers.Input] = field(default_factory=dict)  # to join, by their keys


@dataclass(frozen=True)
class TaskResult:
    profiles: Sequence[ProfileFindings] = ()
    collectives: Sequence[CollectiveLog | None] = ()  # of each profile, to match across ranks
    error: GpuanatError | None = None
    unmatched: GpuanatError | None = None  # it was read, but --kernel or --phase left nothing
    summary: InputSummary | None = None  # from which the joins are planned
    gave_counters: Collection[int] = ()  # the keys of those donors


Reader = Callable[[parsers.Input, ReadContext], list[Profile]]


def classify_input(task: Task, read: Reader = read_input) -> TaskResult:
    try:
        context = task.load_options.context()
        profiles = read(task.input, context)
        result = TaskResult()
        if task.donors:
            donors = {key: read(donor, context) for key, donor in task.donors.items()}
            profiles, gave_counters = join_input(profiles, donors, load_taxonomy())
            result = TaskResult(gave_counters=gave_counters)
        try:
            profiles = select(profiles, task.load_options)
        except GpuanatError as error:
            return replace(result, unmatched=error)
        analysis = analyse_all(profiles)
        options = task.load_options
        found = findings_of(analysis, task.by, options.hotspots, options.streamed).profiles
        if options.groupings:
            found = list(map(with_groupings, found, analysis))
        return replace(result, profiles=found, collectives=[one.collectives for one in analysis])
    except GpuanatError as error:
        return failed(task, error.cause, error.remedy, error.source, error.line)


def classify_on_worker(task: Task, read: Reader = read_input) -> TaskResult:
    """Also summarizes the input for the join. Even a bug of ours costs only this input."""
    summary = None

    def read_and_summarize(one: parsers.Input, context: ReadContext) -> list[Profile]:
        nonlocal summary
        profiles = read(one, context)
        if not task.donors:
            summary = summarize(one.name, profiles)
        return profiles

    try:
        result = classify_input(task, read_and_summarize)
        return replace(result, summary=summary)
    except MemoryError:
        return failed(task, "its worker ran out of memory", "try again with fewer --jobs")
    except Exception as error:
        cause = f"gpuanat itself failed on it ({type(error).__name__}: {error})"
        return failed(task, cause, "classify it alone to get a traceback for a bug report")


def failed(
    task: Task, cause: str, remedy: str, source: str | None = None, line: int | None = None
) -> TaskResult:
    return TaskResult(error=GpuanatError(cause, remedy, source or task.input.name, line))
