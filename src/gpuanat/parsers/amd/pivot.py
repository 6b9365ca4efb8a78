"""From a row for each launch and counter to a column for each counter."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from gpuanat.core.profile import Numbers
from gpuanat.parsers.amd.names import MEANS, parse_name
from gpuanat.parsers.amd.passes import Pass, Rows, bare_hint, groups, launch_table

LAUNCH_KEYS = ("process", "gpu", "id", "name")


def pivoted_passes(
    format_id: str,
    launches: pd.DataFrame,
    launch: Rows,
    counter: Rows,
    names: Sequence[str],
    values: Numbers,
) -> list[Pass]:
    """Each of `values` belongs to the row `launch` of `launches`, and to `names[counter]`."""
    keys = [key for key in LAUNCH_KEYS if key in launches]
    # A table without process ids tells its passes apart only by giving a launch again.
    repeat = launches.groupby(keys, observed=True, sort=False).cumcount().to_numpy()
    found = list(groups(launches.assign(repeat=repeat), "repeat"))
    pass_of, position = (np.empty(len(launches), dtype=np.int32) for _ in range(2))
    for number, (_, _, rows) in enumerate(found):
        pass_of[rows], position[rows] = number, np.arange(len(rows))
    readings: Sequence[Rows | slice] = [slice(None)]
    if len(found) > 1:
        order = np.argsort(pass_of[launch], kind="stable")
        sizes = np.bincount(pass_of[launch], minlength=len(found))
        readings = np.split(order, np.cumsum(sizes)[:-1])
    passes = []
    for (process, gpu, rows), own in zip(found, readings, strict=False):
        codes = counter[own]
        collected = {code: names[code] for code in pd.unique(codes).tolist()}
        columns = _columns(position[launch[own]], codes, values[own], collected, len(rows))
        signature = frozenset(name.lower() for name in collected.values())
        table = launch_table(launches.iloc[rows])
        passes.append(Pass(format_id, process, gpu, table, columns, signature, bare_hint(gpu)))
    return passes


def _columns(
    launch: NDArray[np.int32], counter: Rows, values: Numbers, names: dict[int, str], size: int
) -> dict[str, Numbers]:
    wanted = {code: spelling for code, name in names.items() if (spelling := parse_name(name))}
    if not wanted:
        return {}
    # Counters that we do not read all go to one spare row.
    row_of = np.full(max(names) + 1, len(wanted))
    row_of[list(wanted)] = np.arange(len(wanted))
    cell = (row_of * size)[counter]
    cell += launch  # in place, since there may be millions of readings
    # Readings of one counter in a row are its hardware instances. Any other repeat is a copy.
    is_first = np.ones(len(cell), dtype=bool)
    np.not_equal(cell[1:], cell[:-1], out=is_first[1:])
    if not is_first.all():
        firsts = np.flatnonzero(is_first)
        is_mean = np.array([spelling.counter in MEANS for spelling in wanted.values()] + [False])
        cell, instances = cell[firsts], np.diff(firsts, append=len(values))
        with np.errstate(all="ignore"):
            values = np.add.reduceat(values, firsts) / np.where(is_mean[cell // size], instances, 1)
    table = np.full((len(wanted) + 1, size), np.nan)
    table.reshape(-1)[cell] = values
    return {names[code]: table[row] for row, code in enumerate(wanted)}
