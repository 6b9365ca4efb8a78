"""A device's roofs, as a chart shows them: equal ones share a line and a label."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from gpuanat.core.hardware import MEMORY_LEVELS, PIPES
from gpuanat.core.results.findings import DeviceInfo

_LEVELS = {"dram": "DRAM", "shared": "shared", "infinity_cache": "Infinity Cache"}
_PIPE_FLOPS = [(pipe, f"{pipe}_flops") for pipe in PIPES]
Metrics = Mapping[str, float | None]  # of one kernel
_LEAST_PIPE_SHARE = 0.1  # of the FLOPs
_SAME = 1.02  # values this close differ by a data sheet's rounding


class Roof(NamedTuple):
    names: tuple[str, ...]  # a line each
    rate: float
    leading: bool  # it is the roof of some of the kernels
    measured: bool = False


def compute_roofs(device: DeviceInfo, kernels: Sequence[Metrics]) -> list[Roof]:
    used = {pipe for kernel in kernels for pipe in _main_pipes(kernel)}
    roofs = _roofs(device, device.peaks, PIPES, used or {"vector_fp32"}, _pipe_names)
    return roofs or _own_roof(kernels, "peak_flops_per_s", "the export's peak")


def memory_roofs(device: DeviceInfo, kernels: Sequence[Metrics]) -> list[Roof]:
    roofs = _roofs(device, device.bandwidths, MEMORY_LEVELS, {"dram"}, _level_names)
    if device.bandwidths.get("dram"):
        return roofs
    return roofs + _own_roof(kernels, "peak_dram_bytes_per_s", "DRAM")


def _main_pipes(kernel: Metrics) -> list[str]:
    """A pipe that does only a small part of a kernel's work is not its roof."""
    least = _LEAST_PIPE_SHARE * (kernel.get("flops") or 0)
    return [pipe for pipe, name in _PIPE_FLOPS if (kernel.get(name) or 0) > least]


def _roofs(
    device: DeviceInfo,
    nominal: Mapping[str, float],
    kinds: Sequence[str],
    leading: set[str],
    naming: Callable[[list[str]], list[str]],
) -> list[Roof]:
    roofs = []
    for rates, measured in ((nominal, False), (device.measured, True)):
        groups: list[list[str]] = []
        for kind in sorted((k for k in kinds if rates.get(k)), key=lambda kind: -rates[kind]):
            if groups and rates[groups[-1][0]] / rates[kind] < _SAME:
                groups[-1].append(kind)
            else:
                groups.append([kind])
        roofs += [
            Roof(tuple(naming(group)), rates[group[0]], not leading.isdisjoint(group), measured)
            for group in groups
        ]
    return roofs


def _own_roof(kernels: Sequence[Metrics], metric: str, name: str) -> list[Roof]:
    rate = max(kernel.get(metric) or 0 for kernel in kernels)
    return [Roof((name,), rate, leading=True)] if rate > 0 else []


def _pipe_names(pipes: list[str]) -> list[str]:
    types = defaultdict(list)
    for pipe in pipes:
        unit, _, kind = pipe.partition("_")
        types[unit].append(kind.upper())
    return [f"{unit} {'/'.join(kinds)}" for unit, kinds in types.items()]


def _level_names(levels: list[str]) -> list[str]:
    return ["/".join(_LEVELS.get(level, level.upper()) for level in levels)]
