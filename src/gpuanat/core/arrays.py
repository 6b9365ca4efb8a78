"""Arrays of text and of positions, which parsers and analysis both build columns from."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Sequence
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import NDArray

Indices = NDArray[np.intp]
Texts = NDArray[np.object_]
Values: TypeAlias = "Sequence[Any] | NDArray[Any] | pd.Series[Any]"


def texts(values: Iterable[str | None]) -> Texts:
    return np.array(list(values), dtype=object)


def picked(values: NDArray[Any], positions: Indices) -> NDArray[Any]:
    """`values[positions]`, where -1 gives None for text and NaN for numbers."""
    return np.append(values, np.array([None if values.dtype == object else np.nan]))[positions]


def each_distinct(values: Values, convert: Callable[[Any], Any]) -> Texts:
    """`convert` for every value, worked out once for each distinct one. None stays None."""
    codes, distinct = pd.factorize(
        values if isinstance(values, pd.Series) else np.asarray(values, dtype=object)
    )
    return np.array([*map(convert, distinct), None], dtype=object)[codes]


def contains(values: Values, pattern: str | re.Pattern[str]) -> NDArray[np.bool_]:
    """Whether each text holds the pattern. A missing one does not."""
    return each_distinct(values, lambda text: bool(re.search(pattern, str(text)))).astype(bool)
