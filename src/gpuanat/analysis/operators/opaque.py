"""Traffic of compiled kernels and custom operators, of which only the tensors are known."""

from __future__ import annotations

import re
from itertools import accumulate, pairwise
from math import nan
from operator import mul

from gpuanat.analysis.operators import costs
from gpuanat.analysis.operators.call import Call, OperatorCost, UnknownCost, require
from gpuanat.analysis.operators.costs import Cost
from gpuanat.core.columns import MULTIPLYING_FAMILIES
from gpuanat.core.operators import ELEMENT_BYTES, Tensor

# A name only picks the family. The first match wins.
_FAMILY_WORDS = {
    "attention": r"attn|attention|(?<![a-z])(f?mha|mla)(?![a-z])|paged",
    "gemm": r"(?<!fb)gemm|gemv|matmul|linear|(?<![a-z])(add|b)?mm(?![a-z])|marlin|splitk"
    r"|experts|fmoe|fused_moe|moe_forward|moe_stage|machete|llmm",
    "convolution": r"conv(?!er)",
    "embedding": r"(?<!rotary_)embedding|lookup",
    "norm": r"norm(?!al)",
    "softmax": r"softmax",
}


def named_family(name: str) -> str:
    name = name.lower()
    return next(
        (family for family, words in _FAMILY_WORDS.items() if re.search(words, name)), "other"
    )


def triton_family(name: str) -> str:
    """A compiled kernel's name lists the operators near it too, so its prefix comes first."""
    if name.startswith("triton_tem"):
        return family if (family := named_family(name)) in MULTIPLYING_FAMILIES else "gemm"
    if name.startswith(("triton_poi", "triton_for")):
        return "elementwise"
    if "softmax" in name:
        return "softmax"
    return "norm" if "norm" in name or "rsqrt" in name else "reduction"


def triton_kernel(call: Call) -> OperatorCost:
    """Inductor lists the buffers that are rewritten, then inputs, then outputs, then sizes."""
    if call.name.startswith("triton_tem"):
        return _triton_template(call)
    require(tensors := call.tensors())
    largest = max(tensors, key=lambda tensor: tensor.stored)
    steps = _steps(call, largest.elements)
    # A buffer far larger than the loop is being sliced or looked up in.
    sizes = [t.bytes if t.stored <= 2 * steps else steps * ELEMENT_BYTES[t.dtype] for t in tensors]
    if call.name.startswith("triton_poi") and _rewrites_first(tensors, steps):
        cost = Cost(steps, sum(sizes), sizes[0])
        note = "each listed buffer counted once, and the first taken as rewritten in place"
    else:
        cost, note = Cost(steps, sum(sizes[:-1]), sizes[-1]), "each listed buffer counted once"
    return OperatorCost(cost, largest.dtype, note=note, rough=True)


def _steps(call: Call, most: int) -> int:
    """The size of the kernel's loop: the product of its last one to three scalars."""
    products = accumulate(call.counts()[:-4:-1], mul)
    return max((steps for steps in products if steps <= most), default=most)


def _rewrites_first(tensors: list[Tensor], steps: int) -> bool:
    first, last = tensors[0], tensors[-1]
    if len(tensors) == 1 or first.elements < steps:
        return False
    # An output has the loop's size and the operator's own shape; a flattened buffer in last
    # place is a multiply's result, which is being read.
    flattened = last.elements == first.elements and len(last.shape) == 2 < len(first.shape)
    return last.elements < steps or flattened


def _triton_template(call: Call) -> OperatorCost:
    tensors = call.tensors()
    floor = custom_operator(call)
    if triton_family(call.name) == "gemm":
        for left, right in pairwise(tensors[:-1]):
            if len(left.shape) > 1 < len(right.shape) and left.shape[-1] == right.shape[-2]:
                k, n = right.shape[-2:]
                if k and tensors[-1].elements * k == left.elements * n:
                    flops = costs.gemm(left.elements / k, n, k, left.dtype).flops
                    read = sum(tensor.bytes for tensor in tensors[:-1])
                    return OperatorCost(Cost(flops, read, tensors[-1].bytes), left.dtype, True)
    return floor


def custom_operator(call: Call) -> OperatorCost:
    """A floor on bytes. The FLOPs stay unknown."""
    family = named_family(call.name)
    tensors = [tensor for tensor in call.tensors() if tensor.shape and tensor.elements]
    floats = [tensor for tensor in tensors if not tensor.is_integer]
    indices = [tensor for tensor in tensors if tensor.dtype in ("int32", "int64")]
    if not tensors or (family == "embedding" and indices):
        raise UnknownCost
    if indices and floats:
        # With indices about, a tensor that has not a row for each item is a table or a cache,
        # of which any part may be used.
        rows = floats[0].shape[0]
        tensors = [t for t in tensors if t.is_integer or t.shape[0] == rows]
    largest, *others = sorted(tensors, key=lambda tensor: -tensor.bytes)
    read = sum(tensor.bytes for tensor in tensors)
    alone = largest is tensors[0] and all(8 * tensor.bytes < largest.bytes for tensor in others)
    if alone and family not in (*MULTIPLYING_FAMILIES, "embedding"):
        note = "FLOPs unknown; its one large tensor is taken as read once and written once"
        return OperatorCost(Cost(nan, read, largest.bytes), largest.dtype, note=note, rough=True)
    note = "FLOPs unknown; bytes are a floor, with each tensor counted once"
    return OperatorCost(Cost(nan, read), largest.dtype, note=note, rough=True)
