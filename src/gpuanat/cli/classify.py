"""gpuanat classify"""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

import click

from gpuanat.cli.batch import batch_options, progress_bar
from gpuanat.cli.options import format_option, reading_options, source_root_option, top_option

if TYPE_CHECKING:
    from gpuanat.core.results.findings import By, Findings
    from gpuanat.pipeline.loading import LoadOptions

_MOST_IN_FULL = 2  # profiles; more of them get the overview instead


@click.command()
@click.argument("paths", metavar="PATH...", nargs=-1, required=True)
@click.option(
    "--by",
    type=click.Choice(["kernel", "launch", "op", "module", "phase"]),
    default="kernel",
    help="What a row stands for.",
)
@click.option("--workload", metavar="ID", help="Compare the result with a reference workload.")
@click.option("--plot", metavar="FILE", help="Also save the roofline, as .svg or .png.")
@top_option
@format_option("csv", "markdown")
@reading_options
@source_root_option
@batch_options
def classify(
    paths: tuple[str, ...],
    by: By,
    workload: str | None,
    plot: str | None,
    top: int,
    output: str,
    load_options: LoadOptions,
    jobs: int | None,
    scheduler: str | None,
) -> None:
    """Label each kernel, and say what to change first.

    PATH is a profiler's export, a folder of them, or - for standard input. Give a trace and a
    counter export of one program to get the times of one and the verdicts of the other.
    """
    from gpuanat.cli.output import reported
    from gpuanat.core.results.findings import Findings
    from gpuanat.pipeline.classify import classify_paths
    from gpuanat.pipeline.findings import with_reference

    with_reference(Findings(profiles=[]), workload)  # a misspelt name fails before the work
    if plot:
        from gpuanat.render.charts import picture_format

        picture_format(plot)
    # Only JSON shows the hotspots of each row, and reading them takes time.
    rows = (top or None) if output == "json" else 0
    # Workers would have to send all their rows back, so only this process can stream them.
    needs_all_rows = bool(plot or workload or jobs or scheduler)
    streamed = by == "launch" and output in ("json", "csv") and not needs_all_rows
    hotspots = replace(load_options.hotspots, rows=rows)
    load_options = replace(load_options, hotspots=hotspots, streamed=streamed)
    with progress_bar() as progress:
        findings = classify_paths(paths, load_options, by, jobs, scheduler, progress, plot)
    findings = with_reference(findings, workload)
    many = len(findings.profiles) > _MOST_IN_FULL and by != "launch" and not workload
    if many and output in ("table", "markdown"):
        _print_overview(findings, by, top, output)
    else:
        print_findings(findings, by, top, output)
    with reported(findings):
        if plot and findings.profiles:
            from gpuanat.pipeline.saving import save
            from gpuanat.render.charts import picture

            save(plot, picture(findings, plot), load_options.specs)


def _print_overview(findings: Findings, by: By, top: int, output: str) -> None:
    from gpuanat.cli.output import emit, show, terminal_width
    from gpuanat.pipeline.batch import with_overview
    from gpuanat.render.documents.overview import overview_markdown
    from gpuanat.render.terminal.overview import overview

    if output == "markdown":
        emit(overview_markdown(with_overview(findings), by, top))
    else:
        show(overview(with_overview(findings), by, top, terminal_width()))


def print_findings(findings: Findings, by: By, top: int, output: str) -> None:
    from gpuanat.cli.output import emit, emit_pieces, show, terminal_width
    from gpuanat.render.documents import streams, tables

    if output == "json":
        emit_pieces(streams.json_pieces(findings))
    elif not findings.profiles:
        return
    elif output == "csv":
        emit_pieces(streams.csv_pieces(findings))
    elif output == "markdown":
        emit(tables.classification_markdown(findings, by, top))
    else:
        from gpuanat.render.terminal.classify import classification

        show(classification(findings, by, top, terminal_width()))
