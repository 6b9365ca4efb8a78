"""Sorts a table's lines into rows, repeated headers and noise."""

from __future__ import annotations

import re
from collections.abc import Generator, Iterator
from itertools import compress
from typing import NamedTuple

import msgspec
import numpy as np

from gpuanat.parsers.source import Source
from gpuanat.parsers.text import last_line
from gpuanat.parsers.text.grid import Grid, Positions
from gpuanat.parsers.text.headers import Header, Matcher, readings
from gpuanat.parsers.text.layout import Layout
from gpuanat.parsers.text.numbers import is_number

_BLOCK_BYTES = 4 * 2**20
_RESERVE_BYTES = 28 * 2**20
_RECENT_BYTES = 2**17  # of rows, kept to compare the last line with
_MAX_LINES_IN_ROW = 200
_NUMBER_CELL = re.compile(rb'(?:^|[,;\t|])[ "]*+\d')
# The start of a JSON document. The group is there if the document is a list.
JSON_OPENING = r'(\[\s*+)?\{\s*+"[\w ()%-]{1,40}+"\s*+:'
_JSON_START = re.compile(rb"\s*+" + JSON_OPENING.encode())
_NAME_KEYS = frozenset(("kernel name", "kernel_name", "kernelname"))


class Rows(NamedTuple):
    """Well-formed rows under one header, and the line on which each begins."""

    section: int
    header: Header
    grid: Grid
    lines: Positions


class Damage(msgspec.Struct):
    """Lines that began like rows but could not be used."""

    cut_off_line: int | None = None
    other_export_line: int | None = None  # the header of launches in another layout
    doubtful_last_line: int | None = None  # it has no line end, and may be incomplete
    skipped_lines: list[int] = []
    short_lines: list[int] = []  # rows that were read, but lack cells


def _keep_freed_memory() -> None:
    """Allocates and frees one large array, so that glibc stops returning memory after each block.

    glibc keeps up to twice the largest freed piece below 32 MiB. Without that reserve, the
    buffers of every block would be paged in again.
    """
    np.empty(_RESERVE_BYTES, np.uint8)


class RowScanner:
    """One pass over a table. The options are those of `Table.chunks`."""

    def __init__(
        self, header: Header, matches: Matcher, fold_into: str | None, min_fields: int | None
    ) -> None:
        self.headers = [header]
        self.damage = Damage()
        self.siblings: Matcher = lambda _: False
        self.optional_from: str | None = None  # the first of the columns that rows may lack
        self._matches, self._options = matches, (fold_into, min_fields)
        self._layout = Layout(header, *self._options)
        self._in_other_table = False
        self._last_row = self._last_rows = b""
        self._outside_rows: dict[int, bytes] = {}

    def scan(self, source: Source) -> Iterator[Rows]:
        _keep_freed_memory()
        line, carried = 1, b""
        source.outside_rows = self._outside_rows
        for block in source.line_blocks(_BLOCK_BYTES):
            if (above := self.headers[0].line + 1 - line) > 0:
                pieces = block.split(b"\n", above)
                self._outside_rows[line] = b"\n".join(pieces[:above])
                line += len(pieces) - 1
                if len(pieces) <= above and pieces[-1]:  # the header is the last line
                    self.damage.doubtful_last_line = line
                block = pieces[-1] if len(pieces) > above else b""
            block = carried + block
            end = block.rfind(b"\n") + 1
            unfinished, line = yield from self._scan_block(block[:end], line)
            carried = unfinished + block[end:]
        yield from self._scan_end(carried, line, source.cut_off)

    def _scan_end(self, text: bytes, line: int, known_cut: bool) -> Iterator[Rows]:
        """Handles a last line that has no line end, or a last row whose quote is still open."""
        if not text:
            return
        if not (self._in_other_table or b"\n" in text):
            above = self._last_rows.decode(errors="ignore").split("\n")[1:-1]
            if known_cut or self._layout.is_cut(text, self._last_row, above):
                self.damage.cut_off_line = line
                return
        else:
            recent = list(self._outside_rows.values())[-last_line.LINES_COMPARED :]
            above = b"\n".join(recent).decode().split("\n")
        if not text.endswith(b"\n") and not self._is_whole(text.decode(), above):
            self.damage.doubtful_last_line = line + text.count(b"\n")
        unfinished, line = yield from self._scan_block(text.removesuffix(b"\n") + b"\n", line)
        if unfinished and not self._in_other_table:
            self.damage.cut_off_line = line

    def _is_whole(self, line: str, above: list[str]) -> bool:
        header = self.headers[-1]
        width = 0 if self._in_other_table else len(header.keys)
        return last_line.is_whole_row(line, above, header.separator, width)

    def _scan_block(self, block: bytes, first: int) -> Generator[Rows, None, tuple[bytes, int]]:
        """Returns the start of a row that the next block may finish, and the next line's number."""
        if not block:
            return b"", first
        block = self._layout.without_padding(block)
        grid = Grid(block, self.headers[-1].separator, by_line=True)
        suspects, size = self._layout.suspects(grid), len(grid)
        if not suspects and not self._in_other_table:
            yield self._rows(block, grid, np.arange(first, first + size))
            return b"", first + size
        lines = block.split(b"\n")[:-1]
        start, end, after_noise, inspect_all = 0, size, False, self._in_other_table
        for index in range(size):
            if not (index in suspects or after_noise or inspect_all) or not lines[index]:
                after_noise = after_noise or not lines[index]
                continue
            if not self._join_row(lines, index):
                end = index
                break
            if header := self._header_in(lines[index], first + index):
                self._outside_rows[first + index] = lines[index]
                yield from self._kept(lines[start:index], first + start)
                start, after_noise = index + 1, True
                # The suspects were picked under the old header.
                inspect_all |= header[1:] != self.headers[-1][1:]
                self._enter(header)
            else:
                lines[index] = self._repaired(lines[index], first + index)
                after_noise = not lines[index]
        yield from self._kept(lines[start:end], first + start)
        return b"\n".join([*lines[end:], b""]), first + end

    def _enter(self, header: Header) -> None:
        self._in_other_table = not self._matches(header.keys)
        if self._in_other_table and _NAME_KEYS.intersection(header.keys):
            self.damage.other_export_line = self.damage.other_export_line or header.line
        if not self._in_other_table:
            if header[1:] != self.headers[-1][1:]:
                self._layout = Layout(header, *self._options)
            self.headers.append(header)

    def _repaired(self, line: bytes, number: int) -> bytes:
        is_other = self._in_other_table or _JSON_START.match(line)
        row = b"" if is_other else self._layout.repaired(line)
        if row is None:
            self.damage.skipped_lines.append(number)
        if not (row and _NUMBER_CELL.search(line)):
            self._outside_rows[number] = line
        return row or b""

    def _rows(self, text: bytes, grid: Grid, lines: Positions) -> Rows:
        self._last_row = text[text.rfind(b"\n", 0, -1) + 1 : -1]
        self._last_rows = (self._last_rows or b"\n")[-_RECENT_BYTES:] + text[-_RECENT_BYTES:]
        keys = self.headers[-1].keys
        needed = keys.index(self.optional_from) if self.optional_from in keys else len(keys)
        self.damage.short_lines += lines[grid.field_counts < needed].tolist()
        return Rows(len(self.headers) - 1, self.headers[-1], grid, lines)

    def _kept(self, lines: list[bytes], first: int) -> Iterator[Rows]:
        numbers = list(compress(range(first, first + len(lines)), lines))
        if numbers and not self._in_other_table:
            text = b"\n".join([*filter(None, lines), b""])
            yield self._rows(text, Grid(text, self.headers[-1].separator), np.array(numbers))

    def _join_row(self, lines: list[bytes], index: int) -> bool:
        """Joins a row whose quoted cell spans lines. False if the block ends first."""
        if not self._layout.ends_in_open_cell(lines[index]):
            return True
        for last in range(index + 1, index + _MAX_LINES_IN_ROW):
            if last == len(lines):
                # Complete rows below show that the quote was a stray one.
                return self._in_other_table or any(map(self._layout.fits, lines[index + 1 :]))
            if lines[last].count(b'"') % 2:
                row = b"\n".join(lines[index : last + 1])
                if not self._layout.is_well_quoted(row):
                    break
                if row.count(b'"') % 2 == 0:
                    lines[index : last + 1] = [row] + [b""] * (last - index)
                    break
        return True

    def _header_in(self, line: bytes, number: int) -> Header | None:
        """This table's header again, or that of another table which shares columns with it."""
        keys = self.headers[-1].keys
        for header in readings(line.decode(), number):
            if header.keys == keys:
                return header
            shared = set(header.keys).intersection(keys) - {""}
            is_known = len(shared) > 1 or self._matches(header.keys) or self.siblings(header.keys)
            if is_known and not any(map(is_number, header.cells)):
                return header
        return None
