"""A modelled workload in the terminal: in full, beside other devices, or along a sweep."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

import msgspec
from rich.console import Group, RenderableType
from rich.table import Table
from rich.text import Text

from gpuanat.core import units
from gpuanat.core.results.findings import Findings, Kernel
from gpuanat.core.results.model import GemmAnatomy, ModelFindings, ModelledProfile, Serving, Sweep
from gpuanat.core.titles import device_title
from gpuanat.render.terminal.classify import classification
from gpuanat.render.terminal.layout import bound_text, fitted, heading, labelled, plain, table
from gpuanat.render.terminal.predict import offload_table
from gpuanat.render.wording import phrases

_SIDES = ("compute", "memory", "latency", "mixed")
_UNSAID = (("weight_dtype", "dtype"), ("kv_dtype", "dtype"), ("tensor_parallel", 1))
_DEVICES_ABREAST, _DEVICE_WIDTH, _NAME_WIDTH = 2, 19, 20


def modelled(findings: ModelFindings, top: int, width: int) -> RenderableType:
    parts: list[RenderableType] = []
    for name in dict.fromkeys(profile.model.workload for profile in findings.profiles):
        own = [profile for profile in findings.profiles if profile.model.workload == name]
        parts += [Text()] * bool(parts)
        if findings.sweep:
            parts += _sweep(own, findings.sweep)
        elif len(own) == 1:
            parts += _alone(own[0], top, width)
        else:
            parts += _abreast(own, top, width)
    if findings.offload:
        parts += [Text(), offload_table(findings.offload, top, width)]
    return Group(*parts)


def _header(profiles: Sequence[ModelledProfile]) -> Table:
    """What the profiles have in common."""
    first = profiles[0].model
    shared = [
        f"{name}={value}"
        for name, value in first.parameters.items()
        if all(profile.model.parameters[name] == value for profile in profiles)
        and (name, value) not in _UNSAID
    ]
    rows = [("Model", f"{first.title}, modelled"), ("Sizes", " ".join(shared) or units.MISSING)]
    if len({profile.model.memory_bytes for profile in profiles}) == 1:
        each = " on each GPU" if first.serving and first.serving.gpus > 1 else ""
        rows.append(("Memory", f"at least {units.size(first.memory_bytes)}{each}"))
    if len(profiles) == 1 and first.serving:
        rows.append(("Speed", _speed(first.serving)))
    if reference := profiles[0].reference:
        rows.append(("Expected", f"{' or '.join(reference.expected)} {first.condition}".strip()))
    return labelled(rows)


def _token_rate(serving: Serving) -> str:
    rate = serving.tokens_per_s
    return f"{rate:,.0f}" if rate >= 100 else units.three_digits(rate)


def _speed(serving: Serving) -> str:
    first = f"the first token after {units.duration(serving.time_to_first_token_ns)}"
    if serving.time_per_token_ns is None:
        return f"{_token_rate(serving)} prompt tokens/s; {first}"
    step = units.duration(serving.time_per_token_ns)
    return f"{_token_rate(serving)} tokens/s; {first}, and then one every {step}"


def _serving_cells(profile: ModelledProfile) -> dict[str, Text]:
    if not (serving := profile.model.serving):
        return {}
    cells = {"tokens/s": plain(_token_rate(serving))}
    if serving.time_per_token_ns:  # a prefill's time is the time to the first token
        cells["first token"] = plain(units.duration(serving.time_to_first_token_ns))
    return cells


def _alone(profile: ModelledProfile, top: int, width: int) -> Iterator[RenderableType]:
    yield from (_header([profile]), Text())
    # The header gives the expectation, and nothing here was measured.
    bare = msgspec.structs.replace(profile, reference=None, basis_shares={})
    yield classification(Findings(profiles=[bare]), "kernel", top, width)
    if profile.model.gemm:
        yield from (Text(), *_anatomy(profile.model.gemm))


def _by(sides: tuple[int, int]) -> str:
    return f"{sides[0]:,} x {sides[1]:,}"


def _anatomy(anatomy: GemmAnatomy) -> Iterator[RenderableType]:
    tiling = anatomy.tiling
    split = f", with k split {tiling.split_k} ways" if tiling.split_k > 1 else ""
    yield labelled(
        [
            ("Grid", f"{_by(tiling.grid)} tiles{split}: {units.counted(tiling.blocks, 'block')}"),
            (
                "Block",
                f"{_by(tiling.block)}; {units.share(tiling.tile_share)} of the tiles' area is used",
            ),
            ("Warp", _by(tiling.warp)),
            (
                "Waves",
                f"{units.three_digits(tiling.waves)}; {units.share(tiling.wave_share)} of "
                "their slots are used",
            ),
        ]
    )
    yield Text()
    grid = table(["stage", "time", "what"], right=["time"], wrap=["what"])
    for place, stage in enumerate(anatomy.stages, 1):
        style, mark = ("bold", " *") if stage.limiting else ("", "")
        cells = (f"{place} {stage.title}{mark}", units.duration(stage.time_ns), stage.detail)
        grid.add_row(*(plain(cell, style) for cell in cells))
    yield grid
    yield plain(
        "* is the kernel's longest stage; 3 to 6 overlap. With its copies, a lone call takes "
        f"{units.duration(anatomy.with_copies_ns)}.",
        "dim",
    )


def _shares(profile: ModelledProfile) -> list[Text]:
    shares = profile.workload.shares
    return [plain(units.share(shares[side] or None)) for side in _SIDES]


def _abreast(profiles: list[ModelledProfile], top: int, width: int) -> Iterator[RenderableType]:
    yield from (_header(profiles), Text())
    numbers = ["time", "speed-up", *_serving_cells(profiles[0])]
    family = [] if profiles[0].model.serving else ["family"]
    columns = ["device", *family, *numbers, "bound", "first lever"]
    grid = table(columns, right=numbers, wrap=["device", "first lever"])
    for profile in profiles:
        gain = (profiles[0].kernel_time_ns or 0) / (profile.kernel_time_ns or 1)
        grid.add_row(
            plain(str(profile.device.id)),
            *[plain(profile.device.architecture or profile.device.kind.upper())] * len(family),
            plain(units.duration(profile.kernel_time_ns)),
            plain(units.speedup(gain)),
            *_serving_cells(profile).values(),
            bound_text(profile.workload.bound),
            plain(profile.levers[0].id if profile.levers else units.MISSING),
        )
    yield grid
    if len(profiles[0].kernels) > 1:
        fitting = max(_DEVICES_ABREAST, (width - _NAME_WIDTH) // _DEVICE_WIDTH)
        rows = phrases.top_rows(profiles[0], top)
        for start in range(0, len(profiles), fitting):
            yield from (Text(), _kernels_abreast(rows, profiles[start:][:fitting], width))
        if coverage := phrases.coverage(rows, profiles[0]):
            yield plain(coverage, "dim")


def _kernels_abreast(rows: Sequence[Kernel], profiles: list[ModelledProfile], width: int) -> Table:
    grid = table(["kernel"], wrap=["kernel"])
    for profile in profiles:
        grid.add_column(plain(str(profile.device.id)), no_wrap=True)
    by_name = [{kernel.name: kernel for kernel in profile.kernels} for profile in profiles]
    taken = sum(max(len(f"{profile.device.id}  "), _DEVICE_WIDTH) for profile in profiles)
    names = fitted([row.short_name for row in rows], width - taken)
    for row, name in zip(rows, names, strict=True):
        cells = (
            Text.assemble(f"{units.duration(kernel.time_ns):>7} ", bound_text(kernel.bound))
            for kernel in (kernels[row.name] for kernels in by_name)
        )
        grid.add_row(plain(name), *cells)
    return grid


def _sweep(profiles: list[ModelledProfile], sweep: Sweep) -> Iterator[RenderableType]:
    yield _header(profiles)
    for device in dict.fromkeys(profile.device.id for profile in profiles):
        series = [profile for profile in profiles if profile.device.id == device]
        rate = list(_serving_cells(series[0]))[:1]
        grid = table(["", "time", *rate, "bound", *_SIDES], right=["", "time", *rate, *_SIDES])
        grid.columns[0].header = plain(sweep.parameter)
        for profile in series:
            fits = all(notice.code != "does-not-fit" for notice in profile.warnings)
            grid.add_row(
                plain(f"{profile.model.parameters[sweep.parameter]}"),
                plain(units.duration(profile.kernel_time_ns)),
                *(_serving_cells(profile)[name] for name in rate),
                bound_text(profile.workload.bound),
                *_shares(profile),
                *([] if fits else [plain("does not fit", "dim")]),
            )
        yield from (Text(), heading(device_title(series[0].device)), grid)
        lines = [
            f"It turns from {flip.before} to {flip.after} at {sweep.parameter}={flip.at}."
            for flip in sweep.flips
            if (flip.workload, flip.device) == (series[0].model.workload, device)
        ]
        steady = f"It is {phrases.bound_label(series[0].workload.bound)} throughout."
        yield from map(plain, lines or [steady])
