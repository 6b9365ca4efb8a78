"""gpuanat predict"""

from __future__ import annotations

from typing import TYPE_CHECKING

import click

from gpuanat.cli.options import format_option, once, reading_options, top_option

if TYPE_CHECKING:
    from gpuanat.pipeline.loading import LoadOptions


@click.command()
@click.argument("paths", metavar="PATH...", nargs=-1, required=True)
@click.option("--on", metavar="ID", required=True, **once, help="The GPU or CPU to project to.")
@top_option
@format_option("csv", "markdown")
@reading_options
def predict(
    paths: tuple[str, ...], on: str, top: int, output: str, load_options: LoadOptions
) -> None:
    """Project a measured profile to another GPU, or to a CPU.

    PATH is an export or a folder. A second one may supply its counters or shapes to a trace.

    \b
      gpuanat predict results.csv --on h200-sxm
      gpuanat predict trace.json --on epyc-7452
    """
    from gpuanat.cli import output as out
    from gpuanat.cli.diff import print_diff
    from gpuanat.pipeline.predict import predict_paths

    found = predict_paths(paths, on, load_options)
    if output != "table":
        print_diff(found, top, output)
        return
    from gpuanat.render.terminal.predict import prediction

    out.show(prediction(found, top, out.terminal_width()))
    out.warn(found.warnings)
