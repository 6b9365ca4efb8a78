"""What a row under one header looks like, and how to treat a line that looks different."""

from __future__ import annotations

import re

import numpy as np

from gpuanat.core.profile import Mask
from gpuanat.parsers.text.grid import Grid
from gpuanat.parsers.text.headers import Header, split_cells, unwrapped
from gpuanat.parsers.text.last_line import TIMESTAMP_DIGITS, has_open_bracket
from gpuanat.parsers.text.numbers import is_number

_LOG_LINE = re.compile(rb'"?(==\w+==|# )')
_RULE_CHARACTERS = b' -=:+"'
# A row of sums that someone added in a spreadsheet. In lower case it could be a kernel's name.
_SUM_ROW = re.compile(rb'[,;\t|" *]*+(Grand [Tt]otal|Totals?|TOTALS?)[:"* ]*+[,;\t|]')
_OPEN_QUOTE = -1
# A spreadsheet pads a log line to the table's width. With this many cells filled it is a row.
_FILLED_CELLS = 4
_SAMPLE_ROWS = 200


def _is_name_and_numbers(cells: list[str]) -> bool:
    return len(cells) > 2 and all(map(is_number, cells[1:]))


class Layout:
    def __init__(self, header: Header, fold_into: str | None, min_fields: int | None) -> None:
        self._header, self._width = header, len(header.keys)
        self._separator = header.separator.encode()
        self._fold_at = header.keys.index(fold_into) if fold_into in header.keys else None
        min_fields = min_fields or self._width // 2 + 1
        self._fitting = range(max(min_fields, 2), self._width + 1)
        self._min_filled = min(min_fields, _FILLED_CELLS)
        self._fewest_fields = self._width
        self._rows_are_quoted = False
        self._side_table_fields = 0

    def _field_count(self, line: bytes) -> int:
        parts = line.split(b'"')
        return b"".join(parts[::2]).count(self._separator) + 1 if len(parts) % 2 else _OPEN_QUOTE

    def _cells(self, line: bytes) -> list[str]:
        return split_cells(line.decode(), self._header.separator)

    def fits(self, line: bytes) -> bool:
        return self._field_count(line) in self._fitting

    def without_padding(self, block: bytes) -> bytes:
        """Separators after the last column would send every row down the slow path."""
        first = block[: block.index(b"\n")]
        padding = self._separator * (self._field_count(first) - self._width)
        return (
            block.replace(padding + b"\n", b"\n") if padding and first.endswith(padding) else block
        )

    def suspects(self, grid: Grid) -> set[int]:
        """The few lines that may not be plain rows, found with array operations only."""
        counts = grid.field_counts
        plain = (counts >= self._fitting.start) & (counts <= self._width)
        plain[grid.open_lines] = False
        plain[grid.rows_starting_with(b"Tota", b'"Tot', b"TOTA", b'"TOT', b"Gran", b'"Gra')] = False
        plain &= self._has_usual_numbers(grid, plain)
        quoted = grid.starts_with_quote()
        if (plain & quoted).sum() * 2 > plain.sum():
            self._rows_are_quoted = self._width > 2 * _FILLED_CELLS
            plain &= quoted | (counts == self._width)
        self._fewest_fields = int(counts[plain].min(initial=self._fewest_fields))
        return set(np.flatnonzero(~plain).tolist())

    def _has_usual_numbers(self, grid: Grid, fitting: Mask) -> Mask:
        """A header, a message or a padded title has no digits where nearly all rows have them."""
        rows = np.flatnonzero(fitting)
        # Take consecutive rows: a regular stride could always hit the same kind of row.
        sample = rows[max(len(rows) - _SAMPLE_ROWS, 0) // 2 :][:_SAMPLE_ROWS, np.newaxis]
        votes = grid.starts_with_digit(np.arange(self._width), sample).sum(axis=0)
        votes[[cell[:1].isdigit() for cell in self._header.cells]] = 0
        usual = np.flatnonzero(votes == votes.max())
        if not votes.any():
            return np.zeros(len(grid), bool)
        return grid.starts_with_digit(usual[0]) & grid.starts_with_digit(usual[-1])

    def _lacks_quotes(self, line: bytes) -> bool:
        return self._rows_are_quoted and b'"' not in line and self._field_count(line) != self._width

    def _is_noise(self, line: bytes) -> bool:
        if _LOG_LINE.match(line) or _SUM_ROW.match(line):
            return True
        return not line.strip(_RULE_CHARACTERS + self._separator)

    def _matches_cells(self, text: bytes, last_cell: bytes) -> bool:
        cell = rb'(?: *+"(?:[^"]++|"")*+" *+|(?! *+")[^\n%s]*+)' % re.escape(self._separator)
        pattern = b"(?:%s%s)*+(?:%s)" % (cell, re.escape(self._separator), last_cell or cell)
        return re.fullmatch(pattern, text) is not None

    def ends_in_open_cell(self, text: bytes) -> bool:
        return text.count(b'"') % 2 == 1 and self._matches_cells(text, rb' *+"(?:[^"]++|"")*+')

    def is_well_quoted(self, text: bytes) -> bool:
        """Whether quotes stand only around cells. The last cell may be still open."""
        return self._matches_cells(text, b"") or self.ends_in_open_cell(text)

    def repaired(self, line: bytes) -> bytes | None:
        """The line as a well-formed row; empty if it is noise; None if it cannot be repaired."""
        if self._is_noise(line) or self._lacks_quotes(line):
            return b""
        line = self._unwrapped(line)
        cells = self._cells(line)
        fields = len(cells)
        while cells and not cells[-1]:
            cells.pop()
        begins_as_row = len(cells) > 1 and (is_number(cells[0]) or _is_name_and_numbers(cells))
        if len(cells) < self._min_filled and not begins_as_row:
            return b""
        cells = self._folded(cells)
        if len(cells) > self._width:
            return None
        if self.ends_in_open_cell(line):
            return None if fields > 1 else b""
        if fields < self._fitting.start:
            return None if self._is_short_row(line, cells) else b""
        self._fewest_fields = min(self._fewest_fields, fields)
        cells += [""] * (min(fields, self._width) - len(cells))
        quoted = ('"' + cell.replace('"', '""') + '"' for cell in cells)
        return self._header.separator.join(quoted).encode()

    def _is_short_row(self, line: bytes, cells: list[str]) -> bool:
        """False for a log line, and for the small tables that Nsight Compute puts among rows."""
        if not any(map(is_number, cells)):
            self._side_table_fields = len(cells)
        begins_as_row = line.startswith(b'"') or is_number(cells[0]) or _is_name_and_numbers(cells)
        return len(cells) != self._side_table_fields and begins_as_row

    def _unwrapped(self, line: bytes) -> bytes:
        inner = unwrapped(line.decode()).encode() if line.startswith(b'"') else line
        # Padding after the quote means a row with one cell filled, not a row inside one cell.
        padded = line.endswith(self._separator) and self._field_count(line) == self._width
        return inner if not padded and self._field_count(inner) >= self._fitting.start else line

    def _folded(self, cells: list[str]) -> list[str]:
        """Rejoins a C++ name that was split at its unquoted commas."""
        if len(cells) <= self._width or self._fold_at is None:
            return cells
        start, end = self._fold_at, self._fold_at + len(cells) - self._width + 1
        name = f"{self._header.separator} ".join(cells[start:end])
        if is_number(cells[end - 1]) or not re.search(r"[<(\[]", name):
            return cells
        return [*cells[:start], name, *cells[end:]]

    def is_cut(self, line: bytes, row_before: bytes, above: list[str]) -> bool:
        """Whether a last line with no line end is the start of a row, rather than all of one."""
        if self._is_noise(line) or self._lacks_quotes(line):
            return line == b'"'
        line = self._unwrapped(line)
        cells, before = self._cells(line), self._cells(row_before)
        if self.ends_in_open_cell(line):
            return True
        if len(cells) < self._fewest_fields:
            return line.startswith(b'"') or is_number(cells[0]) or len(cells) >= self._fitting.start
        if line.endswith(b'"'):
            return False
        if has_open_bracket(cells[-1]) and above:
            return not any(has_open_bracket(self._cells(row.encode())[-1]) for row in above)
        if not cells[-1]:  # a table whose rows may be short has optional columns
            return (
                self._min_filled > 1
                and not row_before.endswith(self._separator)
                and len(cells) == len(before)
            )
        timestamp = before[-1].isdigit() and len(before[-1]) >= TIMESTAMP_DIGITS
        is_time = re.search("timestamp|ns$|_ts$", self._header.keys[-1])
        return bool(timestamp and is_time and self._min_filled > 1) and len(cells[-1]) < len(
            before[-1]
        )
