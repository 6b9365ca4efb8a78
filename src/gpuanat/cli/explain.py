"""gpuanat explain"""

from __future__ import annotations

from typing import TYPE_CHECKING

import click

from gpuanat.cli.options import format_option, reading_options, source_root_option

if TYPE_CHECKING:
    from gpuanat.pipeline.loading import LoadOptions


@click.command()
@click.argument("paths", metavar="PATH...", nargs=-1, required=True)
@click.option(
    "--id",
    "launch_id",
    type=int,
    metavar="ID",
    help="One launch, by the profiler's id.",
)
@format_option()
@reading_options
@source_root_option
def explain(
    paths: tuple[str, ...], launch_id: int | None, output: str, load_options: LoadOptions
) -> None:
    """Show the anatomy of one kernel.

    It is the costliest of those that --kernel and --phase leave, unless --id picks a launch.
    """
    from gpuanat.cli.output import emit, show, terminal_width, warn
    from gpuanat.pipeline.explain import explain_paths
    from gpuanat.render.terminal.explain import explanation
    from gpuanat.render.text import json_text

    found = explain_paths(paths, load_options, launch_id)
    if output == "json":
        emit(json_text(found))
    else:
        show(explanation(found, terminal_width()))
    warn(found.warnings)
