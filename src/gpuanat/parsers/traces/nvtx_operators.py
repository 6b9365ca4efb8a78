"""PyTorch's `emit_nvtx` puts a range around every operator. Those are operators, not phases.

A range reads `aten::mm, seq = 7, op_id = 41, sizes = [[64, 512], [512, 64]]`. It has no types and
no scalars, so an operator's type is taken from the name of its kernel.
"""

from __future__ import annotations

import re
from dataclasses import replace
from functools import cache
from math import prod
from typing import Any

import msgspec
import numpy as np
import pandas as pd

from gpuanat.core.operators import FOLLOWERS, Argument, Tensor, sound_shape
from gpuanat.core.profile import Profile, launch_frame, numbers, operator_frame

_FIELDS = re.compile(r", (?:seq|op_id|sizes) = ")
_SIZES = re.compile(r", sizes = (\[[\[\]\d, ]{0,4000}\])")
_OPERATOR = re.compile(r"\w+::|triton_|\w+Backward\d*$|record_param_comms")
# The first match wins. A kernel that mixes types, such as a cast, gets the narrower one.
_TYPE_IN_KERNEL = {
    "fp8": r"e4m3|e5m2|Float8|nvjet_\w*q",
    "bf16": r"(?i)bfloat16|bf16|nvjet_\w*tst|Cijk_\w+_BBS",
    "fp16": r"(?i)half|fp16|f16|h\d+gemm|hgemm|nvjet_\w*hsh|Cijk_\w+_HHS",
    "fp32": r"float|f32|sgemm|scudnn|s168\d*gemm|Cijk_\w+_SB?_",
    "fp64": r"double|f64|dgemm",
}
_NOTE = "the type is taken from the kernel's name, since NVTX ranges have none"


def with_nvtx_operators(profile: Profile) -> Profile:
    launches = profile.launches
    if profile.operators is not None or "phase" not in launches:
        return profile
    codes, paths = pd.factorize(launches["phase"])
    if not any(_FIELDS.search(path) for path in paths):
        return profile
    split = [_split(path) for path in paths]
    phases, ranges = (
        np.array([*part, None], dtype=object)[codes] for part in zip(*split, strict=True)
    )
    op_ids, longest = _calls(launches, ranges)
    # Counters are better than a model, so an export that has them gets only the names.
    counted = any(name.endswith(("_pct", "flops", "dram_bytes")) for name in launches.columns)
    kernels = launches["name"].to_numpy(dtype=object)[longest]
    arguments = [
        () if counted else _arguments(found[1], _dtype(kernel)) if found else ()
        for found, kernel in zip(map(_SIZES.search, ranges[longest]), kernels, strict=True)
    ]
    names = [_name(text) for text in ranges[longest]]
    nearby = [
        _first_tensors(arguments[row + 1 : row + 1 + FOLLOWERS]) if "conv" in name else ()
        for row, name in enumerate(names)
    ]
    columns: dict[str, Any] = {name: launches[name].array for name in launches.columns}
    if any(arguments):
        has_shapes = np.array([*map(bool, arguments), False])[op_ids]
        columns["note"] = np.where(has_shapes, _NOTE, np.array(None))
    columns |= {"phase": phases, "op_id": np.where(op_ids < 0, np.nan, op_ids)}
    ranges_left = _with_kinds(profile.ranges)
    return replace(
        profile,
        launches=launch_frame(columns),
        operators=operator_frame(name=names, arguments=arguments, nearby=nearby),
        ranges=ranges_left[ranges_left["kind"] != "operator"].reset_index(drop=True),
        host_events=None if profile.host_events is None else _with_kinds(profile.host_events),
    )


def _name(text: str) -> str:
    return _FIELDS.split(text, maxsplit=1)[0]


def _is_operator(text: str) -> bool:
    """A user's `record_function` gets the same fields, but no sequence number."""
    has_fields = _FIELDS.search(text) or text.startswith("aten::")
    return bool(has_fields and (", seq = " in text or _OPERATOR.match(_name(text))))


def _split(path: str) -> tuple[str | None, str | None]:
    """The path without its operators, and the range of the innermost operator."""
    parts = path.split("/")
    operators = [part for part in parts if _is_operator(part)]
    phase = "/".join(_name(part) for part in parts if part not in operators)
    return phase or None, operators[-1] if operators else None


def _calls(launches: pd.DataFrame, ranges: Any) -> tuple[Any, Any]:
    """Each launch's call, or -1, and each call's longest launch. Calls are in running order."""
    op_ids, kernels = np.full(len(launches), -1), launches["name"].tolist()
    times = np.nan_to_num(numbers(launches, "time_ns")).tolist()
    longest: list[int] = []
    call_of: dict[str, int] = {}
    seen: set[str] = set()
    for launch in np.argsort(np.nan_to_num(numbers(launches, "start_ns")), kind="stable").tolist():
        if (text := ranges[launch]) is None:
            continue
        call = call_of.get(text, -1)
        # Old versions number no calls. One then ends at another range, or when a kernel repeats.
        if call < 0 or (
            ", op_id = " not in text and (call < len(longest) - 1 or kernels[launch] in seen)
        ):
            call, seen = len(longest), set()
            call_of[text] = call
            longest.append(launch)
        elif times[launch] > times[longest[call]]:
            longest[call] = launch
        op_ids[launch] = call
        seen.add(kernels[launch])
    return op_ids, np.array(longest, dtype=np.intp)


@cache
def _dtype(kernel: str) -> str | None:
    return next((dtype for dtype, sign in _TYPE_IN_KERNEL.items() if re.search(sign, kernel)), None)


@cache
def _arguments(sizes: str, dtype: str | None) -> tuple[Argument, ...]:
    try:
        listed = msgspec.json.decode(sizes, type=list[list[int | list[int]]])
    except msgspec.DecodeError:
        return ()
    return tuple(_argument(entry, dtype) for entry in listed) if dtype else ()


def _argument(entry: list[int | list[int]], dtype: str) -> Argument:
    if shape := sound_shape(entry):
        return Argument(Tensor(shape, dtype, prod(shape)))
    return Argument(shapes=tuple(filter(None, map(sound_shape, entry))))


def _first_tensors(calls: list[tuple[Argument, ...]]) -> tuple[Tensor, ...]:
    return tuple(call[0].tensor for call in calls if call and call[0].tensor)


def _with_kinds(spans: pd.DataFrame) -> pd.DataFrame:
    """With plain names, and with the kind `operator` for the annotations that are operators."""
    codes, texts = pd.factorize(spans["name"])
    operators = np.array([*map(_is_operator, texts), False])[codes]
    return spans.assign(
        name=np.array([*map(_name, texts), None], dtype=object)[codes],
        kind=np.where(operators, "operator", spans["kind"].to_numpy(dtype=object)),
    )
