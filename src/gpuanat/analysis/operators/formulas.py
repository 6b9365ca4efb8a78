"""Which family and which cost formula an operator's name stands for."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Sequence
from functools import cache, lru_cache, partial
from math import inf
from typing import NamedTuple

from gpuanat.analysis.operators import (
    attention,
    costs,
    declared,
    experts,
    hlo,
    multiplies,
    opaque,
    streaming,
)
from gpuanat.analysis.operators.call import Call, OperatorCost, UnknownCost
from gpuanat.core.collectives import COLLECTIVE_WORDS
from gpuanat.core.hardware import Device
from gpuanat.core.hlo import PREFIX as XLA_PREFIX
from gpuanat.core.operator_specs import OperatorSpec

Formula = Callable[[Call], OperatorCost]

# Patterns for whole names, less `aten::`. The first match wins.
_BUILT_IN: tuple[tuple[str, str, Formula | None], ...] = (
    (
        "gemm",
        r"(add|b|addb|baddb)?mm_?|(add)?mv_?|v?dot|linear|matmul|_addmm_activation|_int_mm"
        r"|_scaled_mm(_v2)?|_weight_int8pack_mm",
        multiplies.matrix_multiply,
    ),
    ("gemm", r"(_scaled)?_grouped_mm(_v2)?", multiplies.grouped_multiply),
    ("gemm", r"_weight_int4pack_mm", multiplies.int4_multiply),
    (
        "convolution",
        r"\w*conv(?!er)\w*_backward(_input|_weight|_overrideable)?",
        multiplies.convolution_backward,
    ),
    ("copy", r"copy_|flip|roll|_transform_bias_rescale_qkv", streaming.copy),
    ("copy", r"_?cat|stack", streaming.concatenation),
    (
        "elementwise",
        r"(fill|zero|normal|uniform|bernoulli|random|exponential)_|arange",
        streaming.fill,
    ),
    ("elementwise", r"native_dropout|_fused_dropout", streaming.dropout),
    ("elementwise", r"_foreach_\w+|_fused_(adamw?|sgd|adagrad)_?", streaming.for_each),
    ("elementwise", r"_?upsample_\w+", streaming.resampling),
    ("reduction", r"batch_norm_stats", streaming.reduction),
    ("norm", r"batch_norm_(gather|update|backward_reduce)\w*", None),
    ("norm", r"\w*(layer|batch|group|rms|instance)_norm\w*", streaming.norm),
    ("softmax", r"_?(log_|safe_|masked_)?softmax(_backward(_data)?)?", streaming.softmax),
    (
        "reduction",
        r"(nan)?sum|mean|prod|a?(max|min)|aminmax|arg(max|min)|all|any|(var|std)(_mean)?"
        r"|(linalg_vector_)?norm|count_nonzero",
        streaming.reduction,
    ),
    ("reduction", r"_?(cumsum|cumprod|logcumsumexp)_?", streaming.scan),
    ("reduction", r"_?(adaptive_)?(max|avg)_pool[23]d\w*", streaming.pooling),
    (
        "embedding",
        r"embedding|_?embedding_bag(_forward_only)?|index_select|gather|take|nll_loss(2d)?_forward",
        streaming.lookup,
    ),
    (
        "embedding",
        r"embedding_dense_backward|_embedding_bag_dense_backward",
        streaming.lookup_backward,
    ),
    (
        "embedding",
        r"scatter(_add|_reduce)?_?|index_(add|copy|put|reduce)_?|_index_put_impl_",
        streaming.scatter,
    ),
    ("embedding", r"(_unsafe_)?index", streaming.indexing),
)
# Frames of the autograd engine and the compiler, whose tensors say nothing of any one kernel.
_WRAPPER = re.compile(r"autograd::engine|Compiled|Torch-?Dynamo|Checkpoint|\w+Backward\d+$")
_TF32_KERNEL = re.compile(
    r"tf32|xf32|tensorop_s|s168\d*(gemm|fprop|dgrad|wgrad)|_S_MX_|fmha_cutlass"
)
_FP32_KERNEL = re.compile(r"(?i)sgemm|scudnn|f32f32_f32f32|simt|ffma|gemv|winograd|fft")


class Operator(NamedTuple):
    family: str
    formula: Formula | None


@lru_cache(maxsize=4096)
def operator(full_name: str) -> Operator:
    name = full_name.removeprefix("aten::")
    if name.startswith(XLA_PREFIX):
        return Operator(hlo.family(name), hlo.instruction_cost)
    if re.match("triton_(poi|red|per|spl|for|tem)_", name):
        return Operator(opaque.triton_family(name), opaque.triton_kernel)
    if attention.FUSED.fullmatch(name):
        return Operator("attention", attention.fused_attention)
    if experts.OPERATOR.fullmatch(name):
        return Operator("gemm", experts.expert_multiply)
    if name == full_name:
        # A collective's time goes to the links and to waiting, whatever its tensors hold.
        if _WRAPPER.match(name) or COLLECTIVE_WORDS.search(name.lower()):
            return Operator("other", None)
        return Operator(opaque.named_family(name), opaque.custom_operator)
    if name in streaming.OPERANDS or name.removesuffix("_") in streaming.OPERANDS:
        return Operator("elementwise", streaming.elementwise)
    if name in multiplies.CONVOLUTIONS:
        return Operator("convolution", multiplies.convolution)
    for family, pattern, formula in _BUILT_IN:
        if re.fullmatch(pattern, name):
            return Operator(family, formula)
    return Operator(opaque.named_family(name), None)


class Formulas:
    """The user's operators come first, then the taxonomy's, then those that are written in code."""

    def __init__(
        self,
        own: Sequence[OperatorSpec] = (),
        built_in: Callable[[], Iterable[OperatorSpec]] = tuple,
    ) -> None:
        self._own, self._built_in = own, built_in
        self._specs = cache(self._matching)

    def _matching(self, name: str) -> list[OperatorSpec]:
        # Most traces hold only PyTorch's operators, and need not wait for the taxonomy's file.
        in_code = name.startswith(("aten::", "triton_", XLA_PREFIX)) or _WRAPPER.match(name)
        specs = [*self._own, *(() if in_code else self._built_in())]
        return [spec for spec in specs if declared.matches(spec.match, name)]

    def family(self, name: str) -> str:
        return next((s.family for s in self._specs(name) if s.family), operator(name).family)

    def estimate(self, name: str, call: Call) -> OperatorCost | None:
        """None if the operator has no formula, or its arguments are not those that it expects."""
        formulas = [partial(declared.declared_cost, spec) for spec in self._specs(name)]
        results = (_apply(f, call) for f in (*formulas, operator(name).formula) if f)
        return next(filter(None, results), None)


def _apply(formula: Formula, call: Call) -> OperatorCost | None:
    try:
        found = formula(call)
    except UnknownCost:
        if formula in (attention.fused_attention, experts.expert_multiply):
            return _apply(opaque.custom_operator, call)
        return None
    cost = found.cost
    sound = cost.bytes > 0 and cost.written_bytes >= 0 and not cost.flops < 0
    return found if sound else None


def choose_pipe(
    found: OperatorCost, kernel: str, device: Device, seconds: float
) -> tuple[str, str]:
    """The pipe that does the work, and a note where the operands' type did not settle it."""
    if not found.multiplies:
        return costs.vector_pipe(found.dtype), ""
    plain = costs.multiply_pipe(found.dtype, device)
    if found.dtype == "fp32" and costs.multiply_pipe("tf32", device) == "matrix_tf32":
        if _TF32_KERNEL.search(kernel):
            return "matrix_tf32", "FP32 operands on the TF32 units, going by its kernel's name"
        too_fast = found.cost.flops > device.peaks.get(plain, inf) * seconds
        if too_fast and not _FP32_KERNEL.search(kernel):
            return "matrix_tf32", "taken to use the TF32 units, since it outruns the FP32 ones"
    return plain, ""
