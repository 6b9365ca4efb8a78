"""A log-log roofline drawn in characters."""

from __future__ import annotations

import math

from gpuanat.core import units

_HEIGHT, _WIDEST, _AXIS = 9, 64, 14
_MARGIN = 0.5  # decades beyond the kernel and the ridge


def roofline(intensity: float, rate: float, peak: float, bandwidth: float, width: int) -> list[str]:
    """The lines of a chart with the roof and one kernel on it. All values are positive."""
    columns = max(min(width - _AXIS - 2, _WIDEST), 20)
    x, y, top = math.log10(intensity), math.log10(rate), math.log10(max(peak, rate))
    slope, flat = math.log10(bandwidth), math.log10(peak)
    left, right = min(x, flat - slope - 1) - _MARGIN, max(x, flat - slope + _MARGIN) + _MARGIN
    bottom = min(y, left + slope)
    canvas = [[" "] * columns for _ in range(_HEIGHT)]

    def row_of(height: float) -> int:
        return round((top - height) / (top - bottom) * (_HEIGHT - 1))

    for column in range(columns):
        sloped = left + (right - left) * column / (columns - 1) + slope
        canvas[row_of(min(sloped, flat))][column] = "." if sloped < flat else "-"
    canvas[row_of(y)][round((x - left) / (right - left) * (columns - 1))] = "@"
    labels = {row_of(y): units.flop_rate(rate), row_of(flat): units.flop_rate(peak)}
    low, high = (units.three_digits(10**edge) for edge in (left, right))
    return [
        *(f"{labels.get(at, ''):>{_AXIS - 1}} |{''.join(row)}" for at, row in enumerate(canvas)),
        f"{'':>{_AXIS - 1}} +{'-' * columns}",
        f"{'':>{_AXIS}}{low}{'FLOP/byte':^{max(columns - len(low) - len(high), 11)}}{high}",
    ]
