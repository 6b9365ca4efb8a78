"""rocprofv3's counter collection, and rocprofiler-compute's long form of it."""

from __future__ import annotations

from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import union_categoricals

from gpuanat.parsers.amd.passes import Pass, no_launches
from gpuanat.parsers.amd.pivot import LAUNCH_KEYS, pivoted_passes
from gpuanat.parsers.amd.tables import LAUNCH_FIELDS, field_arrays, field_blocks, has
from gpuanat.parsers.text.table import Table

FORMAT = "rocprofv3-counters-csv"
# Every row repeats its launch's fields, so those that only a timeline needs are not worth reading.
_FIELDS = {
    **{
        key: keys
        for key, keys in LAUNCH_FIELDS.items()
        if key not in ("correlation", "stream", "thread")
    },
    "counter": ("counter_name",),
    "value": ("counter_value",),
}
_KEYS = (*LAUNCH_KEYS, "start")
_READING = frozenset({"counter", "value"})


def matches(keys: tuple[str, ...]) -> bool:
    return has(keys, "counter", "value", "id", "name", spellings=_FIELDS)


def first_counters(table: Table) -> frozenset[str]:
    """The counters of the first launches, without reading the rest."""
    block = next(field_blocks(table, _FIELDS), None)
    names = [] if block is None else block.kinds(["counter"])[1].cells("counter")
    return frozenset(map(str.lower, names))


def read(table: Table) -> list[Pass]:
    # A launch's rows mostly lie together, and only the first of each such stretch is kept whole.
    heads, lengths, counters, values = [], [], [], []
    for block in filter(len, field_blocks(table, _FIELDS)):
        # The name is most of a row, and cannot change while the dispatch and its start stay.
        implied = {"name"} if "start" in block else set()
        starts = np.flatnonzero(block.changes(set(_KEYS) - implied, varying=_READING | implied))
        heads.append(field_arrays(table, block.take(starts), _FIELDS.keys() - _READING))
        lengths.append(np.diff(starts, append=len(block)))
        readings = field_arrays(table, block, _READING)
        counters.append(readings["counter"])
        values.append(readings["value"])
    if not heads:
        raise no_launches(table.source.name, table.line, table.warnings)
    stretches, counter = _stacked(heads), union_categoricals(counters)
    all_values = np.concatenate(values)
    del heads, counters, values  # the pivot needs their memory
    keys = [key for key in _KEYS if key in stretches]
    numbers = stretches.groupby(keys, observed=True, sort=False, dropna=False).ngroup().to_numpy()
    launches = stretches.take(np.unique(numbers, return_index=True)[1])
    del stretches
    launch = np.repeat(numbers.astype(np.int32), np.concatenate(lengths))
    kept: Any = slice(None)
    if table.cut_off and (launch == len(launches) - 1).sum() < (launch == 0).sum():
        launches, kept = launches.iloc[:-1], launch < len(launches) - 1
    codes, names = np.asarray(counter.codes), list(counter.categories)
    return pivoted_passes(FORMAT, launches, launch[kept], codes[kept], names, all_values[kept])


def _stacked(blocks: list[dict[str, Any]]) -> pd.DataFrame:
    """Every block has at least the first one's columns."""
    columns: dict[str, Any] = {}
    for key, first in blocks[0].items():
        parts = [block[key] for block in blocks]
        is_text = isinstance(first, pd.Categorical)
        columns[key] = union_categoricals(parts) if is_text else np.concatenate(parts)
    return pd.DataFrame(columns, copy=False)
