"""Classifies many inputs at once. One that fails, or kills its worker, spoils no other."""

from __future__ import annotations

import os
from collections.abc import Callable, Generator, Mapping, Sequence
from contextlib import closing
from dataclasses import replace

from msgspec import structs

from gpuanat.analysis.join.plan import listed_after_joins, plan_joins, summarize
from gpuanat.analysis.summary.overview import report_of
from gpuanat.catalog.taxonomy import load_taxonomy
from gpuanat.core.errors import GpuanatError, Notice
from gpuanat.core.profile import Profile
from gpuanat.core.results.findings import By, Failure, Findings
from gpuanat.core.results.overview import Report
from gpuanat.parsers import Input
from gpuanat.pipeline.batch.task import Task, TaskResult, classify_input, failed
from gpuanat.pipeline.findings import with_ranks_compared
from gpuanat.pipeline.inputs import is_stored
from gpuanat.pipeline.loading import LoadOptions, ReadContext, read_input

__all__ = ["classify_batch", "with_overview"]

Progress = Callable[[int, int], None]  # inputs done, and inputs in all


def classify_batch(
    found: Sequence[Input | GpuanatError],
    load_options: LoadOptions,
    by: By = "kernel",
    jobs: int | None = None,
    scheduler: str | None = None,
    progress: Progress | None = None,
) -> Findings:
    """The findings of the inputs in their order. `jobs` defaults to the processors at hand."""
    context = load_options.context()  # a bad option fails once, and not for each file
    tasks = {
        at: Task(one, load_options, by) for at, one in enumerate(found) if isinstance(one, Input)
    }
    results = {
        at: TaskResult(error=one) for at, one in enumerate(found) if isinstance(one, GpuanatError)
    }
    # Standard input and pipes belong to this process, and one or two inputs need no worker.
    few = (len(tasks) <= 2 and not scheduler) or load_options.streamed
    held: dict[Input, list[Profile]] = {}
    for at, task in tasks.items():
        if few or not is_stored(task.input):
            try:
                held[task.input] = read_input(task.input, context)
            except GpuanatError as error:
                results[at] = failed(task, error.cause, error.remedy, error.source, error.line)

    def run(some: Mapping[int, Task]) -> None:
        with closing(_run(some, held, jobs, scheduler)) as finished:
            if progress:
                progress(len(results), len(found))
            for at, result in finished:
                results[at] = result
                if progress:
                    progress(len(results), len(found))

    # Workers classify their inputs at once. Only those that turn out to have donors go again.
    run({at: task for at, task in tasks.items() if at not in results and task.input not in held})
    summaries = {at: result.summary for at, result in results.items() if result.summary}
    here = {at: task for at, task in tasks.items() if task.input in held}
    if len(tasks) > 1:
        summaries |= {at: summarize(t.input.name, held[t.input]) for at, t in here.items()}
    joins = plan_joins(summaries, load_taxonomy())
    joining = {
        at: replace(tasks[at], donors={donor: tasks[donor].input for donor in join.donors})
        for at, join in joins.items()
        if join.donors
    }
    run(here | joining)
    gave_counters = {at: result.gave_counters for at, result in results.items()}
    listed = listed_after_joins(sorted(results), summaries, joins, gave_counters)
    return _gathered([_with_warnings(results[at], notices) for at, notices in listed.items()], by)


def _with_warnings(result: TaskResult, notices: list[Notice]) -> TaskResult:
    if not notices:
        return result
    warned = [structs.replace(p, warnings=[*p.warnings, *notices]) for p in result.profiles]
    return replace(result, profiles=warned)


def _run(
    tasks: Mapping[int, Task],
    held: Mapping[Input, list[Profile]],
    jobs: int | None,
    scheduler: str | None,
) -> Generator[tuple[int, TaskResult], None, None]:
    def read(one: Input, context: ReadContext) -> list[Profile]:
        return held[one] if one in held else read_input(one, context)

    away = {
        at: task
        for at, task in tasks.items()
        if held.keys().isdisjoint((task.input, *task.donors.values()))
    }
    yield from ((at, classify_input(task, read)) for at, task in tasks.items() if at not in away)
    if away and scheduler:
        from gpuanat.pipeline.batch import cluster

        yield from cluster.run(away, scheduler)
    elif away:
        from gpuanat.pipeline.batch import local

        load_taxonomy()  # once here, rather than once in each worker
        yield from local.run(away, jobs or _processors())


def _processors() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def _gathered(outcomes: list[TaskResult], by: By) -> Findings:
    profiles = [profile for outcome in outcomes for profile in outcome.profiles]
    logs = [log for outcome in outcomes for log in outcome.collectives]
    profiles = with_ranks_compared(profiles, logs)
    errors = [outcome.error for outcome in outcomes if outcome.error]
    unmatched = next((outcome.unmatched for outcome in outcomes if outcome.unmatched), None)
    if unmatched and not profiles:
        if len(outcomes) > 1:
            unmatched = GpuanatError(unmatched.cause, unmatched.remedy)
        if not errors:
            raise unmatched
        errors.append(unmatched)
    return Findings(by=by, errors=[*map(Failure.of, errors)], profiles=profiles)


def with_overview(findings: Findings) -> Report:
    return report_of(findings, load_taxonomy())
