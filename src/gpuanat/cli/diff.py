"""gpuanat diff"""

from __future__ import annotations

from typing import TYPE_CHECKING

import click

from gpuanat.cli.options import format_option, reading_options, source_root_option, top_option
from gpuanat.cli.report import PAGE_EXTENSIONS, output_extension

if TYPE_CHECKING:
    from gpuanat.core.results.comparison import Diff, DiffBy
    from gpuanat.pipeline.loading import LoadOptions

pair_option = click.option(
    "--pair",
    "pairs",
    metavar="OLD=NEW",
    multiple=True,
    help="Match kernels by hand; each side is a name or a glob. Repeatable.",
)


@click.command()
@click.argument("paths", metavar="BEFORE AFTER [LATER...]", nargs=-1, required=True)
@click.option(
    "--by",
    type=click.Choice(["kernel", "op", "module"]),
    default="kernel",
    show_default=True,
    help="What each row stands for. Operators and modules still match if the kernels change.",
)
@pair_option
@click.option(
    "--weights",
    metavar="GLOB=SHARE,...",
    multiple=True,
    help="The kernels' shares of a model's time, for its gain by Amdahl's law. "
    "Shares without a glob follow the order of the kernels in BEFORE.",
)
@top_option
@format_option("csv", "markdown")
@click.option(
    "-o",
    "--output",
    "page",
    metavar="FILE.html",
    help="Also write the comparison as a page, with each kernel's move on the roofline.",
)
@reading_options
@source_root_option
def diff(
    paths: tuple[str, ...],
    by: DiffBy,
    pairs: tuple[str, ...],
    weights: tuple[str, ...],
    top: int,
    output: str,
    page: str | None,
    load_options: LoadOptions,
) -> None:
    """Say what a change gained, for the step and kernel by kernel, and why.

    Each path is an export, a folder or a saved baseline. With one path, --pair compares two of
    its kernels.

    \b
      gpuanat diff before.csv after.csv
      gpuanat diff before.json after.json -o change.html
      gpuanat diff ladder.csv --pair sgemm_naive=sgemm_tiled
    """
    from gpuanat.pipeline.diff import diff_with_device, parse_pairs, parse_weights

    if page is not None:
        remedy = "end its name in .html; for other formats, use --format and redirect the output"
        output_extension(page, PAGE_EXTENSIONS, remedy)
    runs = [[path] for path in paths]
    found, device = diff_with_device(
        runs, load_options, parse_pairs(pairs), parse_weights(weights), by
    )
    if page is not None:
        from gpuanat.pipeline.saving import save
        from gpuanat.render.html import diff_page

        save(page, diff_page(found, device, top), [*paths, *load_options.specs])
    print_diff(found, top, output)


def print_diff(found: Diff, top: int, output: str) -> None:
    """Print the comparison, and its warnings on standard error."""
    from gpuanat.cli.output import emit, show, terminal_width, warn
    from gpuanat.render import text
    from gpuanat.render.documents.diff import comparison_csv, comparison_markdown

    if output == "json":
        emit(text.json_text(found))
    elif output == "csv":
        emit(comparison_csv(found))
    elif output == "markdown":
        emit(comparison_markdown(found, top))
    else:
        from gpuanat.render.terminal.diff import comparison

        show(comparison(found, top, terminal_width()))
    warn(found.warnings)
