"""Numbers as tools and people write them.

Most cells can be read in only one way (`50,46`, `1,234.5`, `1 234`). Only those like `1,234` and
`1.234` depend on the file's number format, which a `NumberReader` settles from the other cells.
"""

from __future__ import annotations

import math
import re
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from decimal import Decimal
from functools import cached_property, lru_cache
from typing import Any, NamedTuple

import msgspec
import numpy as np
import pandas as pd
from numpy.typing import NDArray

from gpuanat.core.errors import GpuanatError, Notice
from gpuanat.core.profile import Numbers

_MISSING = re.compile(r"(\(!\) )?(|-+|[\u2013\u2014?]|#?n/?a|<na>|-?nan(\(ind\))?|none|null)")
_SPACERS = " '\u00a0\u202f\u2009\u2019_"
_NUMBER = re.compile(rf"([-+]?)([0-9.,][0-9.,{_SPACERS}]{{0,400}})([eE][-+]?[0-9]{{1,4}})?")
# Groups of three, or India's groups of two before the last.
_GROUPED = re.compile(
    rf"[1-9][0-9]{{0,2}}([.,{_SPACERS}])(?:(?:[0-9]{{3}}\1)*|(?:[0-9]{{2}}\1)*)[0-9]{{3}}"
)
_EITHER_WAY = re.compile(r"[1-9][0-9]{0,2}[.,][0-9]{3}")
# Most cells look like 1.25, 1,234.5 or 1,234,567, and can skip `_read`. 1.250 cannot.
_PLAINLY_POINT = re.compile(
    r"[0-9]+\.(?:[0-9]{1,2}|[0-9]{4,})|[1-9][0-9]{0,2}(?:,[0-9]{3})+(?:\.[0-9]+|,[0-9]{3})"
)
# A column of such cells, counts and empty cells, joined by NUL characters.
_ALL_POINT = re.compile(r"(?:(?:(?:[0-9]++|[1-9][0-9]{0,2}+(?:,[0-9]{3})++)(?:\.[0-9]++)?+)?\0)*+")
_PROVES_POINT = re.compile(r"\.(?:[0-9]{1,2}|[0-9]{4,})\0|,[0-9]{3}[.,]")
# The minus sign, and the full-width forms of East Asian keyboards.
_TO_ASCII = {0x2212: ord("-")} | {code + 0xFEE0: code for code in b"0123456789.,+-"}
_DECISIVE_LEAD = 30
_EXACT_DIGITS = 19  # of an int64
_UNGROUPED = re.compile(r"[0-9]{4,}")
_OTHER_MARK = {".": ",", ",": "."}
_DECIMAL_REMEDY = "say which mark is the decimal one with `--decimal point` or `--decimal comma`"


class ParsedNumber(NamedTuple):
    digits: str  # as float() takes them
    decimal: str | None = None  # the decimal mark that the cell proves
    doubtful: str | None = None  # a mark that may be either; `digits` takes it as decimal


def _read(cell: str) -> ParsedNumber | None:
    text = cell.strip().removesuffix("%").rstrip().translate(_TO_ASCII)
    match = _NUMBER.fullmatch(text.removeprefix("'").removeprefix('="').removesuffix('"'))
    if not match:
        word = text.lower()
        if _MISSING.fullmatch(word):
            return ParsedNumber("nan")
        return ParsedNumber(word) if word in ("inf", "+inf", "-inf") else None
    sign, body, exponent = match.groups("")
    if body.isdigit():
        return ParsedNumber(sign + body + exponent)
    if not exponent and _EITHER_WAY.fullmatch(body):
        return ParsedNumber(sign + body.replace(",", "."), doubtful=body[-4])
    if not exponent and (grouped := _GROUPED.fullmatch(body)):
        return ParsedNumber(sign + body.replace(grouped[1], ""), _OTHER_MARK.get(grouped[1]))
    mark = "," if body.rfind(",") > body.rfind(".") else "."
    whole, found, fraction = body.rpartition(mark)
    if (grouped := _GROUPED.fullmatch(whole)) and grouped[1] != mark:
        whole = whole.replace(grouped[1], "")
    if found and (whole + fraction).isdigit():
        return ParsedNumber(f"{sign}{whole}.{fraction}{exponent}", mark)
    return None


@lru_cache(maxsize=256)  # detection asks again and again about the first rows
def is_number(cell: str) -> bool:
    """Whether the cell holds a number in any number format; `n/a` does not."""
    reading = _read(cell)
    return reading is not None and reading.digits != "nan"


def whole_number(cell: str) -> int | None:
    """A count or an id in any number format, such as `1.024`, `301.0` or `3.01E+02`."""
    if cell.isascii() and cell.isdigit() and len(cell) < _EXACT_DIGITS:
        return int(cell)
    reading = _read(cell)
    if reading is None or not 0 <= float(reading.digits) < 2**63:
        return None
    return _exact(reading.digits.replace(".", "") if reading.doubtful else reading.digits)


def is_missing(cell: str) -> bool:
    """Whether the cell is empty, or says in some way that there is no value."""
    return _MISSING.fullmatch(cell.strip().lower()) is not None


def split_unit(cell: str) -> tuple[str, str]:
    """`12,5 ms` as `12,5` and `ms`. With no digit, the whole cell is the first part."""
    end = max(map(cell.rfind, "0123456789")) + 1 or len(cell)
    return cell[:end], cell[end:].strip()


def decimal_marks(cells: Iterable[str]) -> Counter[str]:
    """Counts the different cells that prove each decimal mark, and stops when one clearly leads.

    A spreadsheet rewrites bare numbers but not `2.5 ms`, so those count only if nothing else does.
    """
    marks: Counter[str] = Counter()
    before_units: Counter[str] = Counter()
    seen: set[str] = set()
    for cell in cells:
        if ("." in cell or "," in cell) and cell not in seen:
            seen.add(cell)
            number, unit = split_unit(cell)
            if (reading := _read(number)) and reading.decimal:
                (before_units if unit else marks)[reading.decimal] += 1
            if abs(marks["."] - marks[","]) >= _DECISIVE_LEAD:
                break
    return marks or before_units


class NumberReader:
    """Converts the cells of one file, and keeps the `warnings` that this gives.

    `decimal` is the user's choice (`Context.decimal`). `evidence` gives the file's cells, numbers
    or not; it is called at most once, and only if a cell is in doubt. `native` is the decimal mark
    of the tool that wrote the file; it is used if no cell contradicts it. `separator` is the
    table's, if there is one.
    """

    def __init__(
        self,
        source: str,
        decimal: str | None = None,
        *,
        evidence: Callable[[], Iterable[str]] = tuple,
        native: str | None = None,
        separator: str | None = None,
    ) -> None:
        self.source, self.decimal, self.native = source, decimal, native
        self._evidence, self._separator = evidence, separator
        self._notices: dict[str, Notice] = {}

    @property
    def warnings(self) -> list[Notice]:
        return list(self._notices.values())

    def number(self, cell: str, line: int | None = None, *, whole: bool = False) -> float:
        """One cell, as `numbers` reads it."""
        return float(self._convert([cell], lambda _: line, whole)[0])

    def numbers(self, cells: pd.Series[Any] | Sequence[str], *, whole: bool = False) -> Numbers:
        """The cells as floats: NaN for `n/a` and the like and, with a warning, for other text.

        A Series' index gives the line numbers. `whole` says that the cells are counts.
        """
        if (plain := self._plain_numbers(cells, whole)) is not None:
            return plain
        return self._any_numbers(cells, whole)

    def numbers_on_lines(self, cells: list[str], lines: NDArray[Any], *, whole: bool) -> Numbers:
        """As `numbers`, but plain cells are spared the cost of a Series."""
        if (plain := self._plain_numbers(cells, whole)) is not None:
            return plain
        return self._any_numbers(pd.Series(cells, index=lines, dtype=object), whole)

    def _any_numbers(self, cells: pd.Series[Any] | Sequence[str], whole: bool) -> Numbers:
        codes, digits = self._distinct_digits(cells, whole)
        return np.array([*map(float, digits), math.nan])[codes]

    def integers(self, cells: pd.Series[Any] | Sequence[str]) -> NDArray[np.int64]:
        """Whole numbers to the last digit, for timestamps; 0 where missing or out of range."""
        codes, digits = self._distinct_digits(cells, whole=True)
        return np.array([*map(_exact, digits), 0], dtype=np.int64)[codes]

    def unknown_unit(self, unit: str, line: int | None = None) -> float:
        """Warns of the unit, and gives NaN as its scale."""
        what = f"the unit {unit[:20]!r} is unknown" if unit else "a value has no unit"
        self._warn("unknown-unit", line, f"{what}, so its values are left out")
        return math.nan

    def _plain_numbers(self, cells: pd.Series[Any] | Sequence[str], whole: bool) -> Numbers | None:
        """Converts all cells at once if each is like `1,234.5` and the point is certain."""
        if isinstance(cells, pd.Series) and cells.dtype != object:
            return None
        texts = cells.tolist() if isinstance(cells, pd.Series) else cells
        text = "\0".join(texts) + "\0"
        if text.count("\0") != len(texts) or not _ALL_POINT.fullmatch(text):
            return None
        marks = {"."} if _PROVES_POINT.search(text) else set()
        if whole and "." in text and not marks:
            return None
        if ("." in text or "," in text) and self._known_decimal(marks) != ".":
            return None
        return _floats(text[:-1].replace(",", "").replace("\0", ","))

    def _distinct_digits(
        self, cells: pd.Series[Any] | Sequence[str], whole: bool
    ) -> tuple[NDArray[np.intp], list[str]]:
        if isinstance(cells, pd.Series):
            values: Any = cells.values
            codes, distinct = pd.factorize(values)
            lines = cells.index
        else:
            codes, distinct = pd.factorize(np.asarray(cells, dtype=object))
            lines = None

        def line_of(position: int) -> int | None:
            return None if lines is None else int(lines[int(np.argmax(codes == position))])

        texts = list(map(str, np.asarray(distinct, dtype=object)))
        return codes, self._convert(texts, line_of, whole)

    def _convert(
        self, cells: list[str], line_of: Callable[[int], int | None], whole: bool
    ) -> list[str]:
        digits = list(cells)
        marks: set[str] = set()
        doubts: dict[str, list[int]] = {}
        for position, cell in enumerate(cells):
            if cell.isdigit() and cell.isascii():
                continue
            if _PLAINLY_POINT.fullmatch(cell):
                digits[position] = cell.replace(",", "")
                marks.add(".")
                continue
            reading = _read(cell)
            digits[position] = reading.digits if reading else "nan"
            if reading is None:
                if "unreadable-number" not in self._notices:
                    self._warn(
                        "unreadable-number",
                        line_of(position),
                        f"{cell[:40]!r} is not a number, so such cells are left out",
                    )
            elif reading.doubtful:
                doubts.setdefault(reading.doubtful, []).append(position)
            elif reading.decimal:
                marks.add(reading.decimal)
        for mark, positions in doubts.items():
            # A count cannot be 16.384, whatever the other columns say.
            is_grouped = whole and not marks and any(digits[at][-3:] != "000" for at in positions)
            decimal = self.decimal or (_OTHER_MARK[mark] if is_grouped else None)
            decimal = decimal or self._known_decimal(marks)
            decimal = decimal or self._likely_decimal(mark, cells, whole)
            decimal = decimal or self._guess(mark, cells[positions[0]], line_of(positions[0]))
            for position in positions if decimal != mark else ():
                digits[position] = digits[position].replace(".", "")
        return digits

    @cached_property
    def _file_marks(self) -> Counter[str]:
        return decimal_marks(self._evidence())

    def _known_decimal(self, column_marks: set[str]) -> str | None:
        """Evidence from the column outranks that from the file, since some exports mix formats."""
        if self.decimal:
            return self.decimal
        if len(column_marks) == 1:
            return next(iter(column_marks))
        points, commas = self._file_marks["."], self._file_marks[","]
        return None if points == commas else "." if points > commas else ","

    def _likely_decimal(self, mark: str, cells: list[str], whole: bool) -> str | None:
        if whole:
            return _OTHER_MARK[mark]
        if self.native and self._separator != ";":
            return self.native
        if any(map(_UNGROUPED.fullmatch, cells)):
            return mark  # the column does not group its thousands
        return "." if mark == "." and self._separator != ";" else None

    def _guess(self, mark: str, cell: str, line: int | None) -> str:
        """Semicolons go with decimal commas, but not always, so the user is told."""
        shown = cell.strip()
        decimal, grouped = shown.replace(",", "."), shown.replace(mark, "")
        if self._separator != ";":
            raise GpuanatError(
                f"{shown!r} may mean {decimal} or {grouped}, and no other number in the file tells",
                _DECIMAL_REMEDY,
                self.source,
                line,
            )
        # Profilers do not print exactly three decimals; people do.
        taken, other = (grouped, decimal) if self.native else (decimal, grouped)
        message = f"{shown!r} was read as {taken}; if it means {other}, {_DECIMAL_REMEDY}"
        self._warn("number-format", line, message)
        return _OTHER_MARK[mark] if self.native else mark

    def _warn(self, code: str, line: int | None, message: str) -> None:
        self._notices.setdefault(code, Notice(code, f"line {line}: {message}" if line else message))


def _floats(listed: str) -> Numbers:
    """Of `1.5,20,3`. A JSON decoder is far quicker, but refuses `007` and empty cells."""
    with suppress(msgspec.DecodeError):
        if listed:
            return np.array(msgspec.json.decode(f"[{listed}]", type=list[float]))
    return np.array([float(cell or "nan") for cell in listed.split(",")])


def _exact(digits: str) -> int:
    if not abs(float(digits)) < 2**63:
        return 0
    whole, _, fraction = digits.partition(".")
    exact = whole.isdigit() and not fraction.strip("0")
    return int(whole[-_EXACT_DIGITS:]) if exact else round(Decimal(digits))
