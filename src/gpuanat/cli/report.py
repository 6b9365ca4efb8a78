"""gpuanat report"""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import click

from gpuanat.cli.batch import batch_options, progress_bar
from gpuanat.cli.options import reading_options, source_root_option
from gpuanat.core.errors import GpuanatError

if TYPE_CHECKING:
    from gpuanat.core.results.overview import Report
    from gpuanat.pipeline.loading import LoadOptions

PAGE_EXTENSIONS = (".html", ".htm")
_EXTENSIONS = (*PAGE_EXTENSIONS, ".md", ".markdown", ".csv", ".json")


@click.command()
@click.argument("paths", metavar="PATH...", nargs=-1, required=True)
@click.option(
    "-o",
    "--output",
    metavar="FILE",
    required=True,
    help="Where to write it. The extension picks the format: .html, .md, .csv or .json.",
)
@click.option(
    "--top",
    type=click.IntRange(min=0),
    metavar="N",
    help="Show each profile's N costliest kernels with their evidence; 0 shows all. By default a "
    "page has as many as keep it quick, and Markdown has 10. JSON and CSV always hold all.",
)
@batch_options
@reading_options
@source_root_option
def report(
    paths: tuple[str, ...],
    output: str,
    top: int | None,
    jobs: int | None,
    scheduler: str | None,
    load_options: LoadOptions,
) -> None:
    """Write one page on many profiles, to read offline and to share.

    PATH is a profiler's export, a folder of them, or a quoted glob such as 'runs/**/*.csv'.
    """
    from gpuanat.cli.output import reported
    from gpuanat.pipeline.batch import with_overview
    from gpuanat.pipeline.classify import classify_paths
    from gpuanat.pipeline.saving import save

    extension = output_extension(output, _EXTENSIONS, "end its name in .html, .md, .csv or .json")
    load_options = replace(load_options, groupings=extension in PAGE_EXTENSIONS)
    with progress_bar() as progress:
        result = classify_paths(paths, load_options, "kernel", jobs, scheduler, progress, output)
    with reported(result):
        # A report of nothing is no reason to lose the last one.
        if result.profiles:
            save(
                output,
                _rendered(with_overview(result), extension, top, load_options),
                load_options.specs,
            )


def output_extension(output: str, allowed: tuple[str, ...], remedy: str) -> str:
    """Call it first, so that a wrong name fails before the work is done."""
    extension = Path(output).suffix.lower()
    if extension not in allowed:
        raise GpuanatError("the extension names no format", remedy, output)
    if not Path(output).parent.is_dir():
        raise GpuanatError("its folder does not exist", "create the folder first", output)
    return extension


def _rendered(result: Report, extension: str, top: int | None, load_options: LoadOptions) -> str:
    from gpuanat.render import text
    from gpuanat.render.documents import tables
    from gpuanat.render.documents.overview import report_markdown
    from gpuanat.render.wording import batch_phrases

    if extension == ".json":
        return text.json_text(result)
    if extension == ".csv":
        return tables.classification_csv(result)
    narrowing = batch_phrases.narrowing(load_options.kernel, load_options.phase)
    if extension in (".md", ".markdown"):
        return report_markdown(result, top, narrowing)
    from gpuanat.render.html import page

    return page(result, top, narrowing)
