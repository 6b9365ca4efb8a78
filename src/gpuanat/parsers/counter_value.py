"""Arithmetic on counters that remembers which of the vendor's counters went into each result."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import Any

import msgspec
import numpy as np

from gpuanat.core.profile import (
    Mask,
    Numbers,
    all_unknown,
    first_known,
    known_max,
    known_sum,
    ratio,
)


class CounterValue(msgspec.Struct, frozen=True, eq=False):
    """A value for each launch, or one for all. Make one with `counter_value`.

    What was not measured is ABSENT, which is false. Whatever is worked out from ABSENT is ABSENT
    too, and `a | b` falls back on `b` for the launches that lack `a`.
    """

    values: Numbers
    names: tuple[str, ...] = ()

    def __bool__(self) -> bool:
        return self is not ABSENT

    def __add__(self, other: Operand) -> CounterValue:
        return self.combine(other, np.add)

    def __sub__(self, other: Operand) -> CounterValue:
        return self.combine(other, np.subtract)

    def __mul__(self, other: Operand) -> CounterValue:
        return self.combine(other, np.multiply)

    __rmul__ = __mul__

    def __truediv__(self, other: Operand) -> CounterValue:
        return self.combine(other, ratio)

    def __or__(self, other: Operand) -> CounterValue:
        return first(self, _operand(other))

    def minus_clamped(self, part: Operand) -> CounterValue:
        """Never negative, for counters that may come from different runs of the program."""
        return self.combine(part, lambda whole, less: np.maximum(whole - less, 0))

    def combine(self, other: Operand, operation: Callable[[Any, Any], Any]) -> CounterValue:
        if self is ABSENT or (right := _operand(other)) is ABSENT:
            return ABSENT
        with np.errstate(all="ignore"):
            return counter_value(operation(self.values, right.values), self.names + right.names)

    @property
    def known(self) -> Mask:
        return ~np.isnan(self.values)

    def where(self, keep: Mask) -> CounterValue:
        if self is ABSENT:
            return self
        return counter_value(np.where(keep, self.values, np.nan), self.names)

    def positive(self) -> CounterValue:
        """For counters that read 0 where they have nothing to measure."""
        return self.where(self.values > 0) if self else self

    def ever_positive(self) -> bool:
        return bool(np.any(self.values > 0))

    def at_most(self, limit: Operand) -> CounterValue:
        """Capped wherever the limit is known."""
        if not self:
            return self
        cap = _operand(limit).values
        return CounterValue(np.where(self.values > cap, cap, self.values), self.names)


Operand = CounterValue | float | None
ABSENT = CounterValue(np.array(np.nan))


def counter_value(values: Numbers | float, names: Iterable[str] = ()) -> CounterValue:
    if all_unknown(values):
        return ABSENT
    if not (isinstance(names, tuple) and len(names) < 2):
        names = tuple(dict.fromkeys(names))
    return CounterValue(np.asarray(values), names)


def _operand(operand: Operand) -> CounterValue:
    if isinstance(operand, CounterValue):
        return operand
    return ABSENT if operand is None else CounterValue(np.asarray(operand))


def first(*choices: CounterValue) -> CounterValue:
    """For each launch, the first choice that is known."""
    best = ABSENT
    for choice in choices:
        if choice is ABSENT:
            continue
        if best is ABSENT:
            best = choice
        elif np.count_nonzero(np.isnan(best.values) > np.isnan(choice.values)):  # it fills a gap
            best = counter_value(first_known(best.values, choice.values), best.names + choice.names)
    return best


def largest(*choices: CounterValue) -> CounterValue:
    """For each launch, the largest that is known. Only the winners are named."""
    known = list(filter(None, choices))
    if len(known) < 2:
        return first(*known)
    values = known_max(*(choice.values for choice in known))
    winners = (choice for choice in known if (choice.values == values).any())
    return counter_value(values, (name for choice in winners for name in choice.names))


def total(*parts: CounterValue) -> CounterValue:
    """For each launch, the sum of the parts that are known."""
    known = list(filter(None, parts))
    if len(known) < 2:
        return first(*known)
    values = known_sum(*(part.values for part in known))
    return counter_value(values, (name for part in known for name in part.names))
