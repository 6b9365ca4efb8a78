"""Decides whether a last line that has no line end is complete.

Many whole exports lack the final newline, and so does every file that was cut inside a line. The
last line counts as complete only if its form, compared with the lines above it, shows that.
"""

from __future__ import annotations

import re
from collections.abc import Sequence

from gpuanat.core.errors import Notice
from gpuanat.parsers.source import Source
from gpuanat.parsers.text import units
from gpuanat.parsers.text.headers import split_cells, unwrapped
from gpuanat.parsers.text.numbers import is_number, split_unit

LINES_COMPARED = 2000
_RULE = re.compile(r"[ +|]*+---[-+| ]*+")
_SENTENCE = re.compile(r" *+(?:\S++ ++){3,}\S*?[a-z)]\.")
_COLUMN_GAP = re.compile(r" {2,}|\t")
_DECIMALS = re.compile(r"[.,](\d++)$")
_ELLIPSES = ("...", "\u2026")
TIMESTAMP_DIGITS = 10


def doubt(line: int) -> Notice:
    message = (
        f"line {line}: it has no line end and may be incomplete; if the file is whole, "
        "add a newline to its end"
    )
    return Notice("no-final-newline", message)


def last_line_warnings(source: Source, separator: str | None = None) -> list[Notice]:
    """For a parser that has read all of `source.lines()`. Without `separator`, text is aligned."""
    if source.ending is None or source.cut_off:
        return []
    number, (*above, last) = source.ending
    above = above[-LINES_COMPARED:]
    is_whole = is_whole_row(last, above, separator) if separator else _is_whole_line(last, above)
    return [] if is_whole else [doubt(number)]


def is_whole_row(line: str, above: Sequence[str], separator: str, width: int = 0) -> bool:
    """For a row of a delimited table. `width` is the header's number of cells, if it is known."""
    cells = split_cells(unwrapped(line), separator)
    rows = [split_cells(unwrapped(row), separator) for row in dict.fromkeys(above)]
    last = len(cells) - 1
    if line.count('"') % 2:
        return False
    if len(cells) < width or not width or not cells[last]:
        # Rows may differ in length, so compare with those that fill the same cells.
        filled = list(map(bool, cells))
        alike = [
            row for row in rows if len(row) > last and list(map(bool, row[:last])) == filled[:last]
        ]
        is_closed = line.endswith('"') and len(cells) >= width > 0
        if not is_closed and not (alike and all(len(row) == len(cells) for row in alike)):
            return separator == "|" and len(cells) > width > 0
        if not cells[last] and not line.endswith('"'):
            return not any(row[last] for row in alike)
    column = [row[last] for row in rows if len(row) == len(cells) and row[last]]
    if not column and last and len(cells[last - 1]) >= TIMESTAMP_DIGITS:
        column = [cells[last - 1]]  # in a table of one row, the timestamp beside it
    return line.endswith('"') or _is_whole_cell(cells[last], column)


def has_open_bracket(name: str) -> bool:
    """Whether a kernel's name stops inside brackets, with no `...` to say that it was shortened."""
    is_open = name.count("(") > name.count(")") or name.count("[") > name.count("]")
    return is_open and not name.endswith(_ELLIPSES)


def _is_whole_line(line: str, above: Sequence[str]) -> bool:
    if not line.strip():
        return False
    if _RULE.fullmatch(line):
        rules = (rule for rule in reversed(above) if _RULE.fullmatch(rule))
        return line.split() == next(rules, "").split()
    before = above[-1] if above else ""
    if len(line) == len(before) and (before.endswith(" ") or _RULE.fullmatch(before)):
        return True  # the tool pads its lines to one width
    if line.endswith("  ") and line.rstrip().endswith("."):  # a padded message of one line
        return len(line) == max((len(other) for other in above if other.endswith("  ")), default=0)
    if line.endswith(" ") or before.endswith("  "):
        return False
    if _SENTENCE.fullmatch(line) and not has_open_bracket(line):
        return True
    *others, cell = _COLUMN_GAP.split(line.strip())
    rows = (_COLUMN_GAP.split(row.strip()) for row in above)
    column = [row[-1] for row in rows if len(row) > 1]
    if is_number(cell):  # numbers are aligned on the right
        return bool(others) and len(line) == len(before) and before[-1].isdigit()
    is_value = is_number(split_unit(cell)[0])  # more columns may follow one
    return bool(others) and not is_value and _is_whole_cell(cell, column)


def _is_whole_cell(cell: str, column: Sequence[str]) -> bool:
    """`column` holds the cells above it."""
    if any(other != cell and other.startswith(cell) for other in column):
        return False
    if is_number(cell) and cell[-1].isdigit():
        return _is_whole_number(cell, [other for other in column if is_number(other)])
    number, unit = split_unit(cell)
    if is_number(number):
        return unit == "%" or bool(units.time_scale(unit) or units.rate_scale(unit))
    if cell in column or cell.endswith(_ELLIPSES):
        return True
    # nvprof follows each name with the launch's id in brackets.
    closing = "]" if any(") [" in other for other in column) else (")", "]")
    is_closed = cell.endswith(closing) and not has_open_bracket(cell)
    return is_closed and cell.count("<") <= cell.count(">") and not cell.endswith("namespace)")


def _is_whole_number(cell: str, column: Sequence[str]) -> bool:
    """True for a timestamp of the usual length, or a fraction with the column's fixed digits."""
    if cell == "0":
        return bool(column) and all(map(str.isdigit, column))
    if cell.isdigit():
        return len(cell) >= TIMESTAMP_DIGITS and {len(other) for other in column} == {len(cell)}
    decimals = {len(found[1]) if (found := _DECIMALS.search(x)) else 0 for x in (cell, *column)}
    return len(column) > 2 and len(decimals) == 1 and decimals.isdisjoint({0, 3})
