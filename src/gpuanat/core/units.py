"""Numbers in words for people. Data keeps base units; only text is scaled and rounded."""

import math
from collections.abc import Sequence

_TIME = ((1e9, "s"), (1e6, "ms"), (1e3, "us"), (1.0, "ns"))
_PREFIXES = ((1e15, "P"), (1e12, "T"), (1e9, "G"), (1e6, "M"), (1e3, "k"), (1.0, ""))
MISSING = "-"


def three_digits(value: float) -> str:
    """Three significant digits, and never an exponent for a large value."""
    return f"{value:,.0f}" if abs(value) >= 999.5 else f"{value:.3g}"


def _scaled(value: float | None, steps: tuple[tuple[float, str], ...], unit: str = "") -> str:
    if value is None or not math.isfinite(value):
        return MISSING
    scale, prefix = next((step for step in steps if abs(value) >= step[0] * 0.9995), steps[-1])
    return f"{three_digits(value / scale)} {prefix}{unit}"


def duration(time_ns: float | None) -> str:
    return _scaled(time_ns, _TIME)


def size(size_bytes: float | None) -> str:
    return _scaled(size_bytes, _PREFIXES, "B")


def bandwidth(bytes_per_s: float | None) -> str:
    return _scaled(bytes_per_s, _PREFIXES, "B/s")


def flop_rate(flops_per_s: float | None) -> str:
    return _scaled(flops_per_s, _PREFIXES, "FLOP/s")


def frequency(hz: float | None) -> str:
    return _scaled(hz, _PREFIXES, "Hz")


def percent(pct: float | None) -> str:
    """A value on the 0-100 scale. A small one keeps a decimal, so that it does not read as 0."""
    if pct is None or not math.isfinite(pct):
        return MISSING
    if 0 < pct < 0.05:
        return "<0.1%"
    return f"{pct:.1f}%" if 0 < abs(pct) < 0.95 else f"{pct:.0f}%"


def share(fraction: float | None) -> str:
    return percent(None if fraction is None else 100 * fraction)


def speedup(factor: float | None) -> str:
    return MISSING if factor is None or not math.isfinite(factor) else f"{three_digits(factor)}x"


def counted(count: float, noun: str) -> str:
    """`1 launch`, `2,048 launches`."""
    ending = "" if count == 1 else "es" if noun.endswith(("ch", "ss")) else "s"
    return f"{count:,.0f} {noun}{ending}"


def listed(names: Sequence[str], most: int, between: str = ", ") -> str:
    """`a, b and 3 more`."""
    more = len(names) - most
    return between.join(names[:most]) + (f" and {more:,} more" if more > 0 else "")


def by_name(name: str, value: float | None) -> str:
    """A column's value, in the unit that its name ends in."""
    endings = (
        ("_pct", percent),
        ("_ns", duration),
        ("_hz", frequency),
        ("_bytes", size),
        ("bytes_per_s", bandwidth),
        ("flops_per_s", flop_rate),
    )
    for ending, in_words in endings:
        if name.endswith(ending):
            return in_words(value)
    return MISSING if value is None else three_digits(value)


def shortened(text: str, most: int) -> str:
    return text if len(text) <= most else f"{text[: most - 2]}.."


def whole_or_none(value: float | None) -> int | None:
    return round(value) if value is not None and math.isfinite(value) else None
