"""gpuanat show"""

from __future__ import annotations

import click

from gpuanat.cli.options import format_option, spec_option

_TOPICS = ["devices", "architectures", "levers", "patterns", "workloads", "bounds", "thresholds"]


@click.command()
@click.argument("topic", type=click.Choice(_TOPICS, case_sensitive=False))
@click.argument("name", required=False)
@spec_option
@format_option()
def show(topic: str, name: str | None, specs: tuple[str, ...], output: str) -> None:
    """List what gpuanat knows, or give one entry in full.

    \b
      gpuanat show devices
      gpuanat show architectures hopper
    """
    from gpuanat.cli import output as out
    from gpuanat.pipeline.show import records

    found = records(topic, name, specs)
    if output == "json":
        from gpuanat.render.text import json_text

        out.emit(json_text({"schema": 1, topic: found}))
    else:
        from gpuanat.render.terminal.show import details, overview

        out.show(overview(topic, found) if name is None else details(found))
