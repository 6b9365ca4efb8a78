"""The taxonomy's records in the terminal. A key's ending gives the unit of its values."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

from rich.console import Group, RenderableType

from gpuanat.core import units
from gpuanat.render.terminal.layout import heading, labelled, plain, table

Record = Mapping[str, Any]

# For each topic's list: the column's title, and the path of keys to its value.
_COLUMNS = {
    "devices": {
        "id": "id",
        "family": "architecture",
        "units": "units",
        "fp32": "peak_flops_per_s.vector_fp32",
        "matrix fp16": "peak_flops_per_s.matrix_fp16",
        "DRAM": "memory.dram.bytes_per_s",
    },
    "architectures": {"target": "id", "family": "family", "features": "features"},
    "levers": {"id": "id", "what to do": "title"},
    "patterns": {"id": "id", "sign": "sign"},
    "workloads": {"id": "id", "what": "title", "expected": "expected"},
    "bounds": {"id": "id", "signs": "signs", "first move": "first_move"},
    "thresholds": {"id": "id", "value": "value", "why": "why"},
}
_UNIT_ENDING = re.compile(r"_(hz|ns|share|bytes|(flops|bytes)_per_s)$")
_LABELS = {"bytes_per_s": "bandwidth", "unit_flops_per_clock": "FLOPs per unit clock"}
_NOT_SIZES = ("op", "name", "parameters", "operations")
_SHORT_ITEM = 32  # a list of items no longer than this reads well as one run of text


def overview(topic: str, records: Sequence[Record]) -> RenderableType:
    paths = _COLUMNS[topic]
    # A CPU has no architecture to list, so its kind stands there.
    records = [{**r, "architecture": "CPU"} if r.get("kind") == "cpu" else r for r in records]
    values = {title: [_at(record, path) for record in records] for title, path in paths.items()}
    numeric = [t for t in paths if any(isinstance(v, int | float) for v in values[t])]
    grid = table(list(paths), right=numeric, wrap=set(paths) - {*numeric} - _fixed(topic))
    for row in zip(*values.values(), strict=True):
        grid.add_row(*(plain(_words(k, v)) for k, v in zip(paths.values(), row, strict=True)))
    return Group(grid, plain(""), plain(f"`gpuanat show {topic} NAME` gives one in full.", "dim"))


def _fixed(topic: str) -> set[str]:
    """The columns that never wrap. Among a device's values, only its id can give way."""
    return {"family"} if topic == "devices" else {"id", "target", "family"}


def _at(record: Record, path: str) -> Any:
    value: Any = record
    for key in path.split("."):
        value = value.get(key) if value else None
    return value


def details(records: Sequence[Record]) -> RenderableType:
    parts: list[RenderableType] = []
    for record in records:
        rows = [
            (_label(key) + ":" if index == 0 else "", line)
            for key, value in record.items()
            if key not in ("id", "sketches")
            for index, line in enumerate(_lines(key, value))
        ]
        parts += [heading(record["id"]), labelled(rows), plain("")]
        parts += [part for sketch in record.get("sketches", ()) for part in _sketch(sketch)]
    return Group(*parts)


def _sketch(sketch: Record) -> Iterator[RenderableType]:
    yield heading(sketch["language"])
    yield labelled(
        (f"{side}:" if index == 0 else "", line)
        for side in ("before", "after")
        for index, line in enumerate(sketch[side].splitlines())
    )
    yield plain("")


def _label(key: str) -> str:
    return _LABELS.get(key) or _UNIT_ENDING.sub("", key).replace("_", " ")


def _operations(operations: Sequence[Record], indent: str = "") -> Iterator[str]:
    """A line for each, with a block's own operations indented under it."""
    for operation in operations:
        fields = {**operation, **operation.get("parameters", {})}
        sizes = ", ".join(f"{k} = {v}" for k, v in fields.items() if k not in _NOT_SIZES)
        yield f"{indent}{operation.get('name') or operation['op']}: {sizes}"
        yield from _operations(operation.get("operations", []), indent + "  ")


def _lines(key: str, value: Any) -> list[str]:
    if key == "operations":
        return list(_operations(value))
    if isinstance(value, Mapping):
        known = {name: item for name, item in value.items() if item is not None}
        width = max(map(len, known), default=0)
        return [f"{name:<{width}}  {_words(key, item)}" for name, item in known.items()]
    if isinstance(value, list | tuple):
        items = [_words(key, item) for item in value]
        return [", ".join(items)] if items and max(map(len, items)) <= _SHORT_ITEM else items
    return [] if value in (None, "") else [_words(key, value)]


def _words(key: str, value: Any) -> str:
    if isinstance(value, Mapping):
        return _advice(value) if "text" in value else _values_text(value)
    if isinstance(value, list | tuple):
        return ", ".join(_words(key, item) for item in value)
    if isinstance(value, int | float):
        return _in_unit(key)(value)
    return units.MISSING if value is None else str(value)


def _advice(advice: Record) -> str:
    where = " with ".join(filter(None, (advice["vendor"], advice["feature"])))
    return f"({where}) {advice['text']}" if where else str(advice["text"])


def _values_text(values: Record) -> str:
    """A memory level: `40 MiB, 7.22 TB/s, 206 cycles, 1.01 MiB in flight`."""
    suffixes = {"latency_cycles": " cycles", "bytes_per_clock": " B/clock"}
    suffixes["in_flight_bytes"] = " in flight"
    known = {key: value for key, value in values.items() if value is not None}
    return ", ".join(_words(key, value) + suffixes.get(key, "") for key, value in known.items())


def _in_unit(key: str) -> Callable[[float], str]:
    if "flops_per_s" in key:
        return units.flop_rate
    endings: dict[str, Callable[[float], str]] = {
        "bytes_per_s": units.bandwidth,
        "_bytes": _binary_size,
        "_hz": lambda hz: f"{hz / 1e6:.0f} MHz",
        "_ns": units.duration,
        "_share": units.share,
    }
    return next((f for end, f in endings.items() if key.endswith(end)), "{:,.10g}".format)


def _binary_size(size_bytes: float) -> str:
    """Memories come in powers of two, so 40 MiB should not read as 41.9 MB."""
    power = next((n for n in (4, 3, 2, 1) if size_bytes >= 1024**n), 0)
    return f"{units.three_digits(size_bytes / 1024**power)} {('', 'Ki', 'Mi', 'Gi', 'Ti')[power]}B"
