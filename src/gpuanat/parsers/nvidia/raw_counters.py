"""What a layout's module reads out of a file, before it is translated into launch columns."""

from __future__ import annotations

from collections.abc import Iterable, Mapping

import msgspec
import numpy as np
from numpy.typing import NDArray

from gpuanat.core.profile import Numbers
from gpuanat.parsers.counter_value import ABSENT, CounterValue, counter_value, first, largest
from gpuanat.parsers.nvidia import metrics as m


class LaunchIdentity(msgspec.Struct):
    """What a file says of a launch apart from its metrics. None where it says nothing."""

    name: str
    id: float | None = None
    process: int | None = None
    device: int | None = None
    target: str | None = None
    device_name: str | None = None
    stream: float | None = None
    blocks: float | None = None
    threads: float | None = None
    phase: str | None = None
    count: float = 1
    min_time_ns: float | None = None
    max_time_ns: float | None = None
    code: Mapping[str, float] | None = None  # the launch columns that describe its machine code


class RawCounters(msgspec.Struct):
    """Launches, and their metrics by canonical name, in ns, bytes, hertz and per second."""

    launches: list[LaunchIdentity]
    by_name: dict[str, CounterValue] = {}

    def add(self, name: str, spelling: str, values: Numbers) -> None:
        """Keep a metric's values. Where it is known already, the earlier spelling stands."""
        finite = np.where(np.isfinite(values), values, np.nan)
        value = counter_value(finite, [spelling])
        # Several rows of a pipe table can stand for one unit, which is as busy as its busiest.
        choose = largest if "pct_of_peak" in name else first
        self.by_name[name] = choose(self.by_name[name], value) if name in self.by_name else value

    def __getitem__(self, names: Iterable[str]) -> CounterValue:
        found = ABSENT
        for name in names:
            if name in self.by_name:
                found = first(found, self.by_name[name])
        return found

    def take(self, rows: NDArray[np.intp]) -> RawCounters:
        if len(rows) == len(self.launches):
            return self
        by_name = {k: v and counter_value(v.values[rows], v.names) for k, v in self.by_name.items()}
        return RawCounters([self.launches[row] for row in rows], by_name)

    def column(self, attribute: str, spelling: str) -> CounterValue:
        """A numeric attribute of the launches."""
        values = [getattr(launch, attribute) for launch in self.launches]
        return counter_value(np.array(values, dtype=np.float64), [spelling])

    def cycles(self) -> CounterValue:
        return first(self[m.SM_CYCLES], self[m.CLOCK] * self[m.TIME] / 1e9, self[m.GPC_CYCLES])

    def time_ns(self) -> CounterValue:
        from_cycles = self[m.SM_CYCLES + m.GPC_CYCLES] * 1e9 / self[m.CLOCK]
        return first(self[m.TIME], from_cycles).positive()

    def seconds(self) -> CounterValue:
        return self.time_ns() / 1e9

    def count(self, count: m.Count) -> CounterValue:
        """A launch's total, from a rate if the file holds only that."""
        result = self[count.sums]
        if per_cycle := self[count.per_cycle]:
            result = first(result, per_cycle * self.cycles())
        if per_second := self[count.per_second]:
            result = first(result, per_second * self.seconds())
        return result


Columns = Mapping[str, CounterValue]
