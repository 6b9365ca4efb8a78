"""gpuanat model"""

from __future__ import annotations

from typing import TYPE_CHECKING

import click
from click.core import ParameterSource

from gpuanat.cli.options import format_option, once, spec_option, top_option

if TYPE_CHECKING:
    from gpuanat.core.errors import Notice
    from gpuanat.core.results.model import ModelFindings


# Each workload has parameters of its own, so the options that click does not know are those.
@click.command(context_settings={"ignore_unknown_options": True})
@click.argument("words", metavar="WORKLOAD [--PARAMETER VALUE]...", nargs=-1, required=True)
@click.option(
    "--device",
    "devices",
    metavar="ID",
    multiple=True,
    help="A GPU or a CPU. Repeat it to compare several.",
)
@click.option(
    "--set",
    "assignments",
    metavar="NAME=VALUE",
    multiple=True,
    help="Set a parameter, even one named like an option. Repeatable.",
)
@click.option(
    "--sweep",
    metavar="NAME=VALUES",
    **once,
    help="Vary a parameter: batch=1..512 doubles, 8..64:8 counts in steps, 1,3,10 lists.",
)
@click.option(
    "--config",
    metavar="FILE",
    **once,
    help="A Hugging Face config.json, whose model `prefill` or `decode` then runs.",
)
@top_option
@format_option("csv", "markdown")
@spec_option
def model(
    words: tuple[str, ...],
    devices: tuple[str, ...],
    assignments: tuple[str, ...],
    sweep: str | None,
    config: str | None,
    top: int,
    output: str,
    specs: tuple[str, ...],
) -> None:
    """Estimate the time of an operation or a model, and what will limit it.

    WORKLOAD is an operation (gemm, conv, attention, norm, softmax, elementwise, embedding), a
    reference workload (bert, prefill, decode, resnet50, diffusion) or a YAML file of your own.
    `gpuanat show workloads NAME` lists its parameters, such as m, batch, sequence and dtype.
    --NAME VALUE is short for --set NAME=VALUE.

    \b
      gpuanat model gemm --m 4096 --n 4096 --k 4096 --dtype fp16 --device t4
      gpuanat model decode --sweep batch=1..512 --device h200-sxm
      gpuanat model decode --config config.json --weight-dtype int4 --device l40s
      gpuanat model attention --attention unfused --device t4 --device mi300x
    """
    from gpuanat.cli import output as out
    from gpuanat.cli.classify import print_findings
    from gpuanat.pipeline.model import model_workload

    workload, settings = _parameters(words, assignments)
    options = _given_options()
    findings, _ = model_workload(workload, devices, settings, sweep, specs, options, config)
    if output == "table":
        from gpuanat.render.terminal.model import modelled

        out.show(modelled(findings, top, out.terminal_width()))
    else:
        print_findings(findings, "kernel", top, output)
    out.warn(_first_warnings(findings))


def _parameters(words: tuple[str, ...], assignments: tuple[str, ...]) -> tuple[str, dict[str, str]]:
    names, written, rest = [], list(assignments), iter(words)
    for word in rest:
        if not word.startswith("--"):
            names.append(word)
        elif "=" in word:
            written.append(word[2:])
        elif (value := next(rest, "--")).startswith("--"):
            raise click.UsageError(f"Option '{word}' requires a value.")
        else:
            written.append(f"{word[2:]}={value}")
    if len(names) != 1:
        raise click.UsageError("Give one WORKLOAD, and its parameters as --NAME VALUE.")
    settings: dict[str, str] = {}
    for assignment in written:
        name, equals, value = (part.strip() for part in assignment.partition("="))
        if not (name and equals):
            raise click.UsageError(f"Write --set NAME=VALUE, not {assignment[:60]!r}.")
        if settings.setdefault(name.replace("-", "_"), value) != value:
            raise click.UsageError(f"The parameter {name[:40]!r} can be given only once.")
    return names[0], settings


def _given_options() -> dict[str, str]:
    """The options on this command line, by the name of the parameter that each would hide."""
    context = click.get_current_context()
    names = (
        flag.removeprefix("--").replace("-", "_")
        for option in context.command.params
        if context.get_parameter_source(str(option.name)) is ParameterSource.COMMANDLINE
        for flag in option.opts
        if flag.startswith("--")
    )
    return {name: f"--set {name}=VALUE" for name in names}


def _first_warnings(findings: ModelFindings) -> list[Notice]:
    """A sweep would repeat a warning at every step."""
    from msgspec.structs import replace

    first: dict[tuple[str, str | None, str], Notice] = {}
    for profile in findings.profiles:
        place = f"{profile.source}: " if findings.sweep else ""
        for notice in profile.warnings:
            key = (profile.model.workload, profile.device.id, notice.code)
            first.setdefault(key, replace(notice, message=place + notice.message))
    return list(first.values())
