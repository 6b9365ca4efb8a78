"""Nsight Compute's `--page source --csv`, in its `sass` and `cuda,sass` forms.

The first has a block for each launch. The second has one for each launch and source file, in which
each line's row is followed by its instructions. Neither holds times or launch ids.
"""

from __future__ import annotations

import csv
import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import pairwise

import numpy as np

from gpuanat.core.errors import GpuanatError
from gpuanat.core.instructions import (
    UNDECODED,
    UNNAMED,
    DamagedTable,
    InstructionTable,
    SourceLine,
)
from gpuanat.core.profile import Profile
from gpuanat.parsers.base import Context
from gpuanat.parsers.instruction_profile import damaged_profile, table_profile
from gpuanat.parsers.nvidia.instructions import counters
from gpuanat.parsers.nvidia.instructions.sass import INSTRUCTION_BYTES
from gpuanat.parsers.nvidia.instructions.source_page_format import FORMAT, is_cut_title
from gpuanat.parsers.nvidia.instructions.spreadsheet import SpreadsheetChanges
from gpuanat.parsers.source import Source

_BLOCK_BYTES = 2**22
# A row of two cells that opens a block. A spreadsheet pads it with empty cells.
_TITLE = re.compile(
    rb'^[ "]{0,3}(kernel name|file path|file name|function name)[ "]{0,3}([,;\t|])(.*)$',
    re.IGNORECASE | re.MULTILINE,
)
_ADDRESS = re.compile(r"0x[0-9a-f]{1,16}|[0-9a-f]{8,16}", re.IGNORECASE)
_COUNT = re.compile(r"(\d{1,3}(?:[,. '\xa0\u202f]\d{3})+|\d{1,20})(?:[.,]0{1,2})?")
_SCIENTIFIC = re.compile(r"\d[.,]?\d{0,17}e\+?\d{1,2}", re.IGNORECASE)
_INNER_BREAK = re.compile(r'\n{1,2}(?="(?:[,;\t|]"?-"?[,;\t|]|$))', re.MULTILINE)
_LINE_NUMBER = re.compile(r"(\d{1,9})(?:[.,]0+)?")
_NO_SOURCE = "<Unable to open source file>"
_EXECUTED = "instructions executed"
_ROUNDING = 0.01  # a spreadsheet may save a large count with three digits


@dataclass
class _Block:
    """Where the rows of one launch and one source file lie in the file's text."""

    file: str | None
    separator: str
    start: int
    end: int


@dataclass
class _Launch:
    name: str
    blocks: list[_Block] = field(default_factory=list)


class SourcePage:
    """A first pass finds the launches. Only those that are asked for are parsed."""

    pools = False

    def __init__(self, source: Source) -> None:
        self.name, self._source = source.name, source
        self.launches: list[_Launch] = []
        file, block, size, text = None, None, 0, b""
        for text in _line_blocks(source):
            for title in _TITLE.finditer(text):
                label, separator = title[1].decode().lower(), title[2].decode()
                value = "".join(_cells(title[3].decode().strip(), separator)[:1])
                if block:
                    block.end, block = size + title.start(), None
                if label.startswith("file"):
                    file = value
                else:
                    block = _Block(file, separator, size + title.end(), size + title.end())
                    self._add(value, block)
                    file = None
            size += len(text)
        if block:
            block.end = size
        last_row = text.rstrip().rpartition(b"\n")[2].decode(errors="replace")
        self.ends_in_title = file is not None or is_cut_title(last_row)

    def _add(self, name: str, block: _Block) -> None:
        last = self.launches[-1] if self.launches else None
        # A launch has one block for each file, so a file that comes again starts the next launch.
        is_same = last and block.file and last.name == name
        if not (last and is_same) or any(one.file in (block.file, None) for one in last.blocks):
            self.launches.append(_Launch(name or UNNAMED))
        self.launches[-1].blocks.append(block)

    def read(self, keys: Sequence[int]) -> InstructionTable | None:
        return self.rows(keys[0]).table()

    def rows(self, key: int) -> LaunchInstructions:
        rows, blocks = LaunchInstructions(), self.launches[key].blocks
        start = blocks[0].start
        text = self._text(start, blocks[-1].end)
        for block in blocks:
            part = text[block.start - start : block.end - start]
            rows.add_block(part.decode(errors="replace"), block.separator, block.file)
        return rows

    def _text(self, start: int, end: int) -> bytes:
        parts, size = [], 0
        try:
            for text in _line_blocks(self._source):
                parts.append(text[max(start - size, 0) : end - size])
                if (size := size + len(text)) >= end:
                    break
        except GpuanatError as error:
            raise DamagedTable(error.cause) from None
        return b"".join(parts)


class LaunchInstructions:
    """Gathers one launch's instructions by address. One may be listed under several lines."""

    def __init__(self) -> None:
        self.texts: dict[int, str] = {}
        self.values: dict[str, dict[int, float]] = defaultdict(dict)
        self.lines: dict[int, list[SourceLine]] = defaultdict(list)
        self.source: dict[str, dict[int, str]] = defaultdict(dict)

    def add_block(self, text: str, separator: str, file: str | None) -> None:
        lines = without_inner_breaks(text).split("\n")
        rows = (row for row in lines if separator in row and not row.startswith("=="))
        found = (_keys(row, separator) for row in rows)
        header = next((keys for keys in found if "address" in keys), [])
        if "address" not in header[:-1]:
            raise DamagedTable("a table has no column Address")
        first = header.index("address")
        counted = [(at, name) for at, name in enumerate(header) if name in counters.NAMES]
        executed = header.index(_EXECUTED) if _EXECUTED in header else None
        stated: dict[SourceLine, float] = defaultdict(float)
        listed: dict[SourceLine | None, float] = defaultdict(float)
        line = None
        for cells in _table_rows(rows, separator, len(header), first):
            runs = _count(cells[executed]) if executed else 0
            if file is not None and first and (number := _LINE_NUMBER.fullmatch(cells[0])):
                line = SourceLine(file, int(number[1]))
                stated[line] += runs
                if first > 1 and cells[1] != _NO_SOURCE:
                    self.source[file][line.line] = cells[1]
            elif _ADDRESS.fullmatch(cells[first]):
                address = int(cells[first], 16)
                self.texts[address] = cells[first + 1]
                listed[line] += runs
                if line and line.line:
                    self.lines[address].append(line)
                for at, name in counted:
                    self.values[name][address] = _count(cells[at])
            elif cells[first] not in ("...", "-", ""):
                raise DamagedTable(f"{cells[first][:20]!r} is not an address")
        # A lost row would move instructions to the line above. Each line's total shows that.
        for line, total in stated.items():
            if not math.isclose(total, listed[line], rel_tol=_ROUNDING):
                raise DamagedTable(f"the rows of line {line.line} do not add up to its total")

    def table(self) -> InstructionTable | None:
        if not (addresses := sorted(self.texts)):
            raise DamagedTable("a kernel has no instructions")
        if not self.values:
            return None
        values = {
            name: np.array([found.get(address, 0) for address in addresses], dtype=np.float64)
            for name, found in self.values.items()
        }
        texts = [self.texts[address] for address in addresses]
        # The page does not say which of an instruction's lines is the innermost. A line that
        # encloses another has more instructions.
        sizes = Counter(line for lines in self.lines.values() for line in lines)
        lines = [tuple(sorted(self.lines.get(at, ()), key=sizes.__getitem__)) for at in addresses]
        table = counters.build_table(addresses, texts, lines, values, self.source)
        _check_whole(table)
        return table


def _keys(row: str, separator: str) -> list[str]:
    keys = [cell.lower() for cell in _cells(row, separator)]
    while keys and not keys[-1]:
        keys.pop()
    return [key.replace(" ", "_") if key.startswith("stall ") else key for key in keys]


def without_inner_breaks(text: str) -> str:
    """Source text from Windows keeps its carriage returns, which break a row inside its cell."""
    return _INNER_BREAK.sub("", text)


def _table_rows(rows: Iterator[str], separator: str, size: int, first: int) -> Iterator[list[str]]:
    """Each row's cells. Log lines and empty rows are passed over."""
    for row in rows:
        cells = _cells(row, separator)
        is_source = first > 0 and _LINE_NUMBER.fullmatch(cells[0])
        bare = row.strip().removesuffix(f'{separator}""').rstrip(separator)
        if is_source and row.startswith('"') and bare.count(f'"{separator}"') >= size - 1:
            # ncu does not escape quotes in source text, so the other cells count from the right.
            head, *rest = bare[1:-1].rsplit(f'"{separator}"', size - 2)
            text = cells[1] if len(cells) == size and '""' in head else head.partition('"')[2][2:]
            yield [cells[0], text, *rest]
        elif len(cells) == size and row.startswith('"') and row.endswith(f'"{separator}'):
            raise DamagedTable("a row lacks its last cell, so the file may be cut off")
        elif len(cells) >= size and not any(cells[size:]) and row.count('"') % 2 == 0:
            yield cells
        elif is_source or any(_ADDRESS.fullmatch(cell) for cell in cells[: first + 1]):
            raise DamagedTable(f"a row has {len(cells)} cells, but its header has {size}")


def _line_blocks(source: Source) -> Iterator[bytes]:
    changes = SpreadsheetChanges(source.text_head)
    for block in source.line_blocks(_BLOCK_BYTES):
        yield changes.undone(block.decode()).encode() if changes else block


def _cells(row: str, separator: str) -> list[str]:
    try:
        cells = next(csv.reader([row], delimiter=separator, skipinitialspace=True), [])
    except csv.Error:  # a line of generated code can be longer than the module allows
        cells = [cell.strip('"') for cell in row.split(separator)]
    return [cell.strip() for cell in cells] or [""]


def _count(cell: str) -> float:
    """All of these counters are whole numbers, so any mark inside one sets thousands apart."""
    if cell in ("0", "-", ""):
        return 0
    if whole := _COUNT.fullmatch(cell):
        return int(re.sub(r"\D", "", whole[1]))
    if _SCIENTIFIC.fullmatch(cell):
        return float(cell.replace(",", "."))
    raise DamagedTable(f"{cell[:20]!r} is not a count")


def _check_whole(table: InstructionTable) -> None:
    """A table that is cut between two rows shows it only by the instructions that it lacks."""
    offsets = table.offsets or ()
    ends = ("NOP", "BPT", UNDECODED)
    runs_on = [one.falls_through and not one.text.startswith(ends) for one in table.instructions]
    gaps = [later - earlier > INSTRUCTION_BYTES for earlier, later in pairwise(offsets)]
    targets = {
        one.target
        for one in table.instructions
        if one.target is not None and one.name.startswith(("BRA", "CALL.REL"))
    }
    leaves = not targets.issubset(offsets)
    if leaves or any(gap and more for gap, more in zip([*gaps, True], runs_on, strict=True)):
        raise DamagedTable("some of a kernel's instructions are missing, so it may be cut off")


def read(source: Source, context: Context) -> list[Profile]:
    page = SourcePage(source)
    names = [launch.name for launch in page.launches]
    if not any(block.end > block.start + 1 for one in page.launches for block in one.blocks):
        reason = "the file is cut off, or has the form `--print-source cuda`, not `cuda,sass`"
        return [damaged_profile(source.name, FORMAT.id, "nvidia", context, reason)]
    if page.ends_in_title:
        return [
            damaged_profile(source.name, FORMAT.id, "nvidia", context, "the file is cut off", names)
        ]
    try:
        page.read([len(names) - 1])  # a cut shows in the last launch, which may never be asked for
    except DamagedTable as error:
        return [damaged_profile(source.name, FORMAT.id, "nvidia", context, str(error), names)]
    has_lines = page.launches[0].blocks[0].file is not None
    ids = range(len(names))
    return [table_profile(page, FORMAT.id, "nvidia", context, names, ids, has_lines=has_lines)]
