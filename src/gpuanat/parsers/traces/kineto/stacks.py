"""The Python around a launch (`with_stack`): the model's modules, and the user's own frames."""

from __future__ import annotations

import re
import sys
from collections.abc import Sequence
from functools import lru_cache
from typing import TYPE_CHECKING

import numpy as np

from gpuanat.core.arrays import each_distinct, texts
from gpuanat.core.operators import StackFrame
from gpuanat.parsers.traces.activity import Columns, rows_of
from gpuanat.parsers.traces.chrome_events import Event

if TYPE_CHECKING:
    from gpuanat.parsers.traces.kineto.tables import Tabulator

MODULE_PREFIX = "nn.Module: "
_COMPILER_MODULES = ("GraphModule_", "OptimizedModule_")
_FRAME = re.compile(r"([^<].{0,1000})\((\d{1,9})\): (.*)", re.DOTALL)
# The profiler drops these from the start of a path in most versions, but not in all.
_IMPORT_ROOT = re.compile(r".*/(?:(?:site|dist)-packages|python3[.\d]*|Lib)/")
# Code that only carries a call to the GPU. A model's code is worth showing, whoever wrote it.
_PLUMBING = frozenset(
    """torch torch_guard triton triton_kernels aiter flash_attn flashinfer sgl_kernel xformers
    transformer_engine apex deep_gemm fbgemm_gpu tvm_ffi einops numpy scipy PIL tqdm
    typing_extensions wrapt""".split()  # noqa: SIM905
)
_GLUE = re.compile(r"torchinductor_|torch_compile_cache|/_\w+_ops\.py|^csrc/|vllm/compilation/")


@lru_cache(maxsize=65536)
def user_frame(text: str) -> StackFrame | None:
    """The frame that `train.py(12): main` names; None for PyTorch's and Python's own frames."""
    if not (found := _FRAME.fullmatch(text)):
        return None
    path = _IMPORT_ROOT.sub("", found[1].replace("\\", "/"), count=1)
    package = path.partition("/")[0].removesuffix(".py")
    if package in _PLUMBING or package in sys.stdlib_module_names or _GLUE.search(path):
        return None
    return StackFrame(found[1], int(found[2]), found[3])


def is_kept(name: str) -> bool:
    """Whether a Python event tells anything. Nine in ten do not, and are dropped on reading."""
    if name.startswith(MODULE_PREFIX):
        return not name.startswith(_COMPILER_MODULES, len(MODULE_PREFIX))
    return user_frame(name) is not None


def user_frames(events: Sequence[Event], tabulator: Tabulator) -> Columns:
    """Spans, with each one's `frame`, and its `file`, `line` and `function` as columns."""
    spans = tabulator.host_spans([e for e in events if not e.name.startswith(MODULE_PREFIX)])
    frames = [frame for name in spans["name"].tolist() if (frame := user_frame(name))]
    return spans | {
        "frame": np.fromiter(frames, object, len(frames)),
        "file": texts(frame.file for frame in frames),
        "line": np.array([frame.line for frame in frames], dtype=np.float64),
        "function": texts(frame.function for frame in frames),
    }


def module_calls(events: Sequence[Event], tabulator: Tabulator) -> Columns:
    """Spans with names such as `Linear_3`: the class, and the number of the instance."""
    spans = tabulator.host_spans([e for e in events if e.name.startswith(MODULE_PREFIX)])
    spans["name"] = each_distinct(spans["name"], lambda name: name.removeprefix(MODULE_PREFIX))
    return rows_of(spans, spans["time_ns"] >= 0)


def innermost_user_frame(call_stack: str) -> StackFrame | None:
    """From an old trace's `Call stack`, which lists frames from the innermost outwards."""
    return next(filter(None, map(user_frame, call_stack.split(";"))), None)
