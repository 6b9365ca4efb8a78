"""gpuanat check"""

from __future__ import annotations

import os
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import click

from gpuanat.cli.diff import pair_option
from gpuanat.cli.options import format_option, reading_options
from gpuanat.core.errors import GpuanatError

if TYPE_CHECKING:
    from gpuanat.core.results.gate import Check
    from gpuanat.pipeline.check import Request


@click.command()
@click.argument("paths", metavar="PATH...", nargs=-1, required=True)
@click.option(
    "--baseline",
    "baselines",
    metavar="PATH",
    multiple=True,
    help="An export or a saved baseline. Several give the spread between runs.",
)
@click.option(
    "--max-slowdown",
    metavar="5%",
    help="The largest slowdown that is allowed.  [default: 5%]",
)
@click.option("--policy", metavar="YAML", help="Rules for the workload and for kernels.")
@click.option(
    "--save-baseline",
    metavar="FILE",
    help="Write a baseline to commit, unless a result fails or is unsure.",
)
@click.option(
    "--accept-unsure", is_flag=True, help="Save the baseline even if some results are unsure."
)
@click.option(
    "--init",
    is_flag=True,
    help="Write a first policy from the profile, to --policy or to standard output.",
)
@click.option(
    "--skip-first",
    type=click.IntRange(min=0),
    default=0,
    metavar="N",
    help="Leave out each kernel's first N launches, as warm-up.",
)
@pair_option
@click.option("--strict", is_flag=True, help="Fail where the result is unsure, too.")
@click.option("--junit", metavar="FILE", help="Also write the result as JUnit XML.")
@click.option(
    "--annotate", is_flag=True, help="Also print GitHub Actions annotations to standard error."
)
@format_option("markdown", "junit")
@reading_options
def check(
    paths: tuple[str, ...],
    baselines: tuple[str, ...],
    pairs: tuple[str, ...],
    init: bool,
    annotate: bool,
    output: str,
    **options: Any,
) -> None:
    """Fail a build when a kernel or a step slows down, or a rule is broken.

    \b
      gpuanat check main.csv --save-baseline baseline.json
      gpuanat check branch.csv --baseline baseline.json --max-slowdown 5%

    Exit status: 0 passed, 1 a check failed, 2 it could not check.
    """
    from gpuanat.pipeline.check import Request
    from gpuanat.pipeline.diff import parse_pairs

    runs = [[path] for path in baselines]
    try:
        request = Request(paths, baselines=runs, pairs=parse_pairs(pairs), **options)
    except GpuanatError as error:
        _replace_report(options["junit"], error)
        raise
    if not init:
        _check(request, output, annotate)
    elif baselines or request.junit or request.save_baseline or request.max_slowdown:
        raise click.UsageError("--init only writes a policy; run the check by itself.")
    else:
        _init(request)


def note_usage_error(arguments: Sequence[str], error: click.ClickException) -> None:
    """Click gives no values after a usage error, so --junit is looked for in the raw arguments."""
    if "check" not in arguments:
        return
    for word, following in zip(arguments, [*arguments[1:], ""], strict=True):
        flag, equals, value = word.partition("=")
        if flag == "--junit":
            _replace_report(value if equals else following, GpuanatError(error.format_message()))


def _replace_report(path: str | None, error: GpuanatError) -> None:
    from gpuanat.pipeline.junit import replace_earlier_report
    from gpuanat.render.documents.check_reports import junit

    replace_earlier_report(path, error, junit)


def _init(request: Request) -> None:
    from gpuanat.cli.output import emit, warn
    from gpuanat.pipeline.check import draft_policy
    from gpuanat.render.text import printable

    text, warnings = draft_policy(request)
    if request.policy is not None:
        text = f"Wrote a first policy to {printable(os.fspath(request.policy))}.\n"
    emit(text)
    warn(warnings)


def _check(request: Request, output: str, annotate: bool) -> None:
    from gpuanat.cli.output import CHECK_FAILED, emit, warn, write_ci_commands
    from gpuanat.pipeline.check import run_check
    from gpuanat.render.documents.check_reports import error_markdown, github_annotations, junit

    try:
        result = run_check(request, junit)
    except GpuanatError as error:
        if annotate:
            write_ci_commands(github_annotations(error))
        if output in ("markdown", "junit"):
            emit(error_markdown(str(error)) if output == "markdown" else junit(error))
        raise
    _print(result, request, output)
    warn(result.warnings)
    if annotate:
        write_ci_commands(github_annotations(result))
    if not result.passed:
        raise click.exceptions.Exit(CHECK_FAILED)


def _print(result: Check, request: Request, output: str) -> None:
    from gpuanat.cli.output import emit, show
    from gpuanat.render import text
    from gpuanat.render.documents import check_reports

    if output == "json":
        emit(text.json_text(result))
    elif output == "markdown":
        emit(check_reports.check_markdown(result))
    elif output == "junit":
        emit(check_reports.junit(result))
    else:
        from gpuanat.render.terminal.check import check_report

        if result.outcomes or request.save_baseline is None:
            show(check_report(result))
        if request.save_baseline is not None:
            verb = "Saved" if result.passed else "Did not save"
            emit(f"{verb} the baseline {text.printable(os.fspath(request.save_baseline))}.\n")
            only_unsure = all(one.status != "failed" for one in result.outcomes)
            if not result.passed and only_unsure and not (request.accept_unsure or request.strict):
                emit("Nothing failed for sure. To save it anyway, add --accept-unsure.\n")
