"""What a trace records about a call of an operator, in terms that fit any framework."""

from __future__ import annotations

from collections.abc import Sequence
from math import prod
from typing import TYPE_CHECKING, NamedTuple

import msgspec

if TYPE_CHECKING:
    import numpy as np
    import pandas as pd
    from numpy.typing import NDArray

Shape = tuple[int, ...]
Scalar = bool | int | float | str

# Far more than any real tensor has, and small enough that a product of sizes fits in a float.
_MAX_AXES, _MAX_SIZE = 16, 2**48

ELEMENT_BYTES: dict[str, float] = {
    "complex128": 16,
    "complex64": 8,
    "fp64": 8,
    "fp32": 4,
    "tf32": 4,
    "fp16": 2,
    "bf16": 2,
    "fp8": 1,
    "fp4": 0.5,
    "fp4x2": 1,  # two FP4 values in a byte; the shape counts the bytes
    "int64": 8,
    "int32": 4,
    "int16": 2,
    "int8": 1,
    "bool": 1,
}

FOLLOWERS = 6  # how many later operators may show a convolution's result

# `Profile.operators` has a row for each call. A launch's `op_id` is the number of its row.
OPERATOR_COLUMNS = {
    "name": "The operator's name. None for a kernel that Python launched with no operator.",
    "arguments": "A tuple of `Argument`. It is empty if shapes were not recorded.",
    "nearby": "A tuple of `Tensor` from nearby operators, where the call's own are not enough.",
    "module": "The model's modules around the call, outermost first, joined by `/`.",
    "frame": "The innermost `StackFrame` in the user's own code, or None.",
}


class Tensor(NamedTuple):
    shape: Shape
    dtype: str  # a key of ELEMENT_BYTES
    stored: int  # elements in memory: an axis that was broadcast counts once

    @property
    def elements(self) -> int:
        return prod(self.shape)

    @property
    def bytes(self) -> float:
        return self.stored * ELEMENT_BYTES[self.dtype]

    @property
    def is_integer(self) -> bool:
        return self.dtype.startswith(("int", "bool"))


class Argument(NamedTuple):
    """At most one field is set. None is set for an argument that is absent or not recorded."""

    tensor: Tensor | None = None
    shapes: tuple[Shape, ...] = ()  # of a tensor list, whose type is not recorded
    value: Scalar | tuple[Scalar, ...] | None = None


class StackFrame(NamedTuple):
    file: str
    line: int
    function: str


class Capture(NamedTuple):
    """The launch calls that were recorded into one graph, in order."""

    source: str
    batch_size: int | None
    kernels: Sequence[str | None]  # CUDA's traces do not record the names
    op_ids: NDArray[np.float64]  # rows of `operators`; NaN for a call that has none
    operators: pd.DataFrame


def sound_shape(dims: object) -> Shape | None:
    """None unless it is a shape. A tool that saved a trace again may write 8 as `8.0` or `"8"`."""
    try:
        shape = msgspec.convert(dims, tuple[int, ...], strict=False)
    except msgspec.ValidationError:
        return None
    sound = len(shape) <= _MAX_AXES and all(0 <= size < _MAX_SIZE for size in shape)
    return shape if sound and prod(shape) < _MAX_SIZE**2 else None


def describe_shapes(arguments: Sequence[Argument], dtype: str, most: int = 4) -> str:
    """The first few tensors, for people: `[8,512] [512,64] bf16`."""
    shapes = [
        shape
        for item in arguments
        for shape in ((item.tensor.shape,) if item.tensor else item.shapes)
        if shape and shape != (0,)
    ]
    words = [f"[{','.join(map(str, shape))}]" for shape in shapes[:most]]
    return " ".join([*words, *(["..."] if len(shapes) > most else []), dtype])


def brief_shapes(description: str) -> str:
    """A description with only its first two different shapes, and its type."""
    *shapes, dtype = description.split(" ")
    # A vector is mostly a bias or a norm's weight.
    telling = [shape for shape in shapes if "," in shape] or shapes[:1]
    return " ".join([*list(dict.fromkeys(telling))[:2], dtype])


def operator_title(name: str) -> str:
    """Without the namespace, which says only which library the operator is in."""
    return name.rpartition("::")[2].removeprefix("evaluate_function: ") or name
