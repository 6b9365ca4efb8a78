"""Works out the cost of an operator that is declared as data (taxonomy/operators.yaml)."""

from __future__ import annotations

import ast
import math
from collections.abc import Sequence
from functools import cache

from gpuanat.analysis.operators.call import Call, OperatorCost, UnknownCost, require
from gpuanat.analysis.operators.costs import Cost
from gpuanat.core.columns import MULTIPLYING_FAMILIES
from gpuanat.core.expressions import parse_expression
from gpuanat.core.names import glob_pattern
from gpuanat.core.operator_specs import (
    NUMBER_FUNCTIONS,
    OPERATIONS,
    Expression,
    OperatorSpec,
    globs,
)
from gpuanat.core.operators import ELEMENT_BYTES, Argument, Tensor

_pattern = cache(glob_pattern)


def matches(patterns: str | list[str] | None, name: str) -> bool:
    # Compiling all of the taxonomy's patterns takes long, so a glob's plain parts are tried first.
    lower = name.lower()
    return any(
        all(part in lower for part in glob.lower().replace("?", "*").split("*"))
        and _pattern(glob).match(name)
        for glob in globs(patterns)
    )


def experts_reached(experts: float, rows: float) -> float:
    """How many of the experts get at least one of the rows, if routing is even."""
    require(experts >= 1 and rows >= 0)
    return float(experts * (1 - (1 - 1 / experts) ** rows))


def declared_cost(spec: OperatorSpec, call: Call) -> OperatorCost:
    require(spec.kernel is None or matches(spec.kernel, call.kernel))
    scope = _Scope(spec, call)
    require(spec.when is None or scope.value(spec.when))
    flops = math.nan if spec.flops is None else scope.value(spec.flops)
    cost = Cost(flops, scope.value(spec.read or 0), scope.value(spec.written or 0))
    require(cost.read_bytes >= 0)
    dtype = spec.dtype or call.largest_tensor().dtype
    if dtype in scope.arguments:
        dtype = scope.tensor(dtype).dtype
    return OperatorCost(
        cost,
        "fp4" if dtype == "fp4x2" else dtype,
        multiplies=spec.family in MULTIPLYING_FAMILIES,
        note=spec.note or "",
        rough=spec.family in MULTIPLYING_FAMILIES,
        sizes=scope.multiply_sizes() if spec.family == "gemm" else (),
        whole_context=scope.used_lengths,
        shown=tuple(a.tensor for name, a in scope.arguments.items() if a.tensor and name != "_"),
    )


def _matrices(tensors: Sequence[Tensor]) -> list[Argument]:
    return [Argument(tensor) for tensor in tensors if len(tensor.shape) > 1]


class _Scope:
    """The names that a spec's expressions may use. The catalog has checked their grammar."""

    def __init__(self, spec: OperatorSpec, call: Call) -> None:
        self._call = call
        self._known: dict[str, float] = {}
        self.used_lengths = False
        self.arguments: dict[str, Argument] = {}
        for names, given in (
            (spec.arguments, call.arguments),
            (spec.tensors, _matrices(call.tensors())),
            (spec.forward_tensors, _matrices(call.nearby)),
        ):
            for position, name in enumerate(names or ()):
                self.arguments[name] = given[position] if position < len(given) else Argument()
        for name, expression in (spec.sizes or {}).items():
            self._known[name] = self.value(expression)

    def value(self, expression: Expression) -> float:
        value = self._value(parse_expression(expression))
        require(math.isfinite(value))
        return value

    def multiply_sizes(self) -> tuple[int, ...]:
        """M, N and K, if the spec defines sizes of those names."""
        sizes = tuple(round(self._known.get(name, 0)) for name in "mnk")
        return sizes if min(sizes) > 0 else ()

    def tensor(self, name: str) -> Tensor:
        if (tensor := self.arguments[name].tensor) is None:
            raise UnknownCost
        return tensor

    def _value(self, node: ast.expr) -> float:
        match node:
            case ast.Constant(value=int() | float() as number):
                return float(number)
            case ast.Name(id=name):
                value = self._known[name] if name in self._known else self.arguments[name].value
                if not isinstance(value, int | float):
                    raise UnknownCost
                return float(value)
            case ast.Subscript(value=ast.Name(id=name), slice=index):
                shape, axis = self.tensor(name).shape, self._value(index)
                require(-len(shape) <= axis < len(shape))
                return float(shape[int(axis)])
            case ast.Call(func=ast.Name(id=function), args=arguments):
                return float(self._function(function, arguments))
            case ast.UnaryOp(operand=operand):
                return -self._value(operand)
            case (
                ast.BinOp(left=left, op=op, right=right)
                | ast.Compare(left=left, ops=[op], comparators=[right])
            ):
                first, second = self._value(left), self._value(right)
                require(second or not isinstance(op, ast.Div | ast.FloorDiv | ast.Mod))
                require(math.isfinite(result := OPERATIONS[type(op)](first, second)))
                return float(result)
            case ast.BoolOp(values=conditions):
                return float(all(map(self._value, conditions)))
        raise AssertionError(ast.dump(node))

    def _function(self, function: str, arguments: Sequence[ast.expr]) -> float:
        if function in NUMBER_FUNCTIONS:
            return self._of_numbers(function, [self._value(argument) for argument in arguments])
        name = ast.unparse(arguments[0])
        if function in ("bytes", "elements") and self.arguments[name].tensor is None:
            return 0  # an optional tensor that was not given
        tensor = self.tensor(name)
        return {
            "elements": tensor.elements,
            "bytes": tensor.bytes,
            "rows": math.prod(tensor.shape[:-1]),
            "axes": len(tensor.shape),
            "itemsize": ELEMENT_BYTES[tensor.dtype],
        }[function]

    def _of_numbers(self, function: str, values: Sequence[float]) -> float:
        require(all(map(math.isfinite, values)))
        if function == "reached":
            return experts_reached(*values)
        if function in ("scores", "cached"):
            requests = self._call.step.requests(values[0]) if self._call.step else None
            if requests is None:
                raise UnknownCost
            self.used_lengths = True
            return requests.scores if function == "scores" else requests.keys
        return {"min": min(values), "max": max(values), "ceil": math.ceil(values[0])}[function]
