"""A row for each launch, made a few thousand at a time so that a million need not fit in memory."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from gpuanat.analysis.profile_analysis import ProfileAnalysis
from gpuanat.analysis.summary import operators
from gpuanat.analysis.summary.communication import with_collectives
from gpuanat.analysis.summary.kernels import Grouping, kernel_rows
from gpuanat.core.results.findings import Kernel

_ROWS_AT_ONCE = 2000


class LaunchRows:
    """The rows in the file's order. Each iteration makes them again."""

    def __init__(self, analysis: ProfileAnalysis) -> None:
        self._analysis = analysis

    def __iter__(self) -> Iterator[Kernel]:
        analysis, launches = self._analysis, self._analysis.launches
        every = np.arange(launches.size)
        labels = operators.launch_labels(analysis)
        row_operators = operators.row_operators(analysis, every)
        for start in range(0, launches.size, _ROWS_AT_ONCE):
            part = slice(start, start + _ROWS_AT_ONCE)
            kernels = launches.kernel[part].tolist()
            grouping = Grouping(
                every[: len(kernels)],
                [launches.names[kernel] for kernel in kernels],
                [analysis.short_names[kernel] for kernel in kernels],
                labels and labels[part],
            )
            rows = kernel_rows(analysis.part(part), grouping, grouping.codes, row_operators[part])
            yield from with_collectives(analysis, rows, every, every, first_code=start)
