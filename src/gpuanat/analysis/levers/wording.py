"""Puts a lever into words, with the values that led to it."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence

from gpuanat.core import units
from gpuanat.core.hardware import Device
from gpuanat.core.results.findings import Lever
from gpuanat.core.taxonomy import LeverAdvice, RuleWording, Taxonomy

_LONE_PLURAL = re.compile(r"(?<![\d.,])(1 (?:block|thread|wave|sector|time|gap|load|launch))e?s\b")
_SM = re.compile(r"\b(an )?SM(s?)\b")
_NO_WORDING = RuleWording(seen=[])
_FIELD = re.compile(r"\{(\w+)\}")


def lever(
    taxonomy: Taxonomy,
    device: Device,
    name: str,
    why: str,
    speedup: float | None,
    gain: float,
    rule: str = "",
) -> Lever:
    """The lever with the advice that fits the device, in the words of `rule` if it has its own."""
    entry = taxonomy.levers[name]
    own = entry.rules.get(rule, _NO_WORDING)
    return Lever(
        id=name,
        title=_in_vendors_words(own.title or entry.title, device),
        speedup=speedup,
        gain=gain,
        why=_in_vendors_words(why, device),
        change=_in_vendors_words(_advice(own.change or entry.change, device), device),
        watch=own.watch or entry.watch,
    )


def _in_vendors_words(text: str, device: Device) -> str:
    """The taxonomy says SM, which AMD calls a compute unit."""
    if device.vendor in ("amd", "nvidia"):
        text = text.replace("SMs or CUs", "SMs")
    if device.vendor == "amd":
        text = _SM.sub(lambda found: f"{'a ' if found[1] else ''}CU{found[2]}", text)
    return text


def _advice(choices: Sequence[LeverAdvice], device: Device) -> str:
    features = device.architecture.features if device.architecture else frozenset()
    vendor = device.vendor if device.kind == "gpu" else None
    return next(
        advice.text
        for advice in choices
        if advice.vendor in (None, vendor) and advice.feature in (None, *features)
    )


def seen(clauses: Sequence[str], values: Mapping[str, float]) -> str:
    """The clauses whose values are known, filled in and joined."""
    text = "; ".join(
        _FIELD.sub(lambda field: _in_words(field[1], values[field[1]]), clause)
        for clause in clauses
        if all(_can_be_quoted(name, values) for name in _FIELD.findall(clause))
    )
    return _LONE_PLURAL.sub(r"\1", text)


def _can_be_quoted(name: str, values: Mapping[str, float]) -> bool:
    """An export rounds the waves of a tiny grid to 0."""
    return name in values and (name != "waves" or values[name] > 0)


def _in_words(name: str, value: float) -> str:
    """Modelled bytes can pass DRAM's peak, since caches serve some of them."""
    return "its peak" if name == "dram_pct" and value > 100 else units.by_name(name, value)
