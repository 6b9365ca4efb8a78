"""Finds the cells in a block of delimited text, and reads a column at a time, all in numpy.

Profilers repeat a long kernel name on every row. `pandas.read_csv` copies each byte of those, and
cannot say which rows were ragged; here only the columns that are asked for are touched.
"""

from __future__ import annotations

import copy
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from gpuanat.core.profile import Mask, Numbers

Positions = NDArray[np.intp]
Words = NDArray[np.uint64]

_QUOTE, _SPACE, _ZERO, _POINT = b'" 0.'
_MARGIN = 256  # zero bytes around the text; also the widest cell that one fetch can take
_FEW_ROWS = 200  # below this, a loop beats the fixed cost of a dozen array operations
_FEW_CELLS = 20  # these are quicker to unquote one by one
_SHORT_BYTES = 160  # longer cells are compared faster as Python's bytes than as padded rows
_MAX_DIGITS = 19
_MAX_FLOAT_BYTES = 32
_WORD = np.dtype("<u8")
_ZEROS = 0x3030303030303030


def _bits(data: NDArray[np.uint8], characters: bytes) -> list[Words]:
    """For each character, one bit for each byte that holds it."""
    matches = np.zeros(len(data) // 64 * 64 + 64, bool)
    masks = []
    for character in characters:
        np.equal(data, character, out=matches[: len(data)])
        masks.append(np.packbits(matches, bitorder="little").view(_WORD))
    return masks


def _between(quotes: Words) -> Words:
    """The bits that follow an odd number of quotes: a running XOR, within words and then across."""
    inside = quotes.copy()
    for shift in (1, 2, 4, 8, 16, 32):
        inside ^= inside << np.uint64(shift)
    inside[1:] ^= -np.bitwise_xor.accumulate(inside[:-1] >> np.uint64(63))
    return inside


def _positions(bits: Words) -> Positions:
    return np.flatnonzero(np.unpackbits(bits.view(np.uint8), bitorder="little").view(bool))


class Grid:
    """`text` ends in a line end, and holds no zero bytes.

    With `by_line`, a quote left open closes at the end of its line.
    `field_counts` has an entry for each row, and `open_lines` lists those closed in that way.
    """

    def __init__(self, text: bytes, separator: str, *, by_line: bool = False) -> None:
        self._text = b"".join((bytes(_MARGIN), text, bytes(_MARGIN)))
        self._bytes = np.frombuffer(self._text, np.uint8)
        quotes, newlines, separators = _bits(self._bytes, b'"\n' + separator.encode())
        inside = _between(quotes)
        self.open_lines: Positions = np.empty(0, np.intp)
        if by_line and (inside & newlines).any():
            ends = _positions(newlines)
            self.open_lines = np.flatnonzero(
                np.diff(np.isin(ends, _positions(inside & newlines)), prepend=False)
            )
            closing = np.zeros(64 * len(quotes), bool)
            closing[ends[self.open_lines]] = True
            inside = _between(quotes | np.packbits(closing, bitorder="little").view(_WORD))
        bounds = (newlines | separators) & ~inside
        bounds[_MARGIN // 64 - 1] = 2**63  # as if a line had ended just before the text
        self._bounds = _positions(bounds)
        row_ends = np.flatnonzero(self._bytes.take(self._bounds) != ord(separator))
        self._first_bound = row_ends[:-1]
        self.field_counts: Positions = np.diff(row_ends)
        self._fewest_fields = int(self.field_counts.min(initial=len(text)))

    def __len__(self) -> int:
        return len(self.field_counts)

    def take(self, rows: Positions) -> Grid:
        """Only these rows. The text is shared."""
        part = copy.copy(self)
        part._first_bound, part.field_counts = self._first_bound[rows], self.field_counts[rows]
        return part

    @property
    def _row_starts(self) -> Positions:
        return self._bounds.take(self._first_bound) + 1

    def _span(self, first: int, last: int) -> tuple[Positions, Positions]:
        """Where these columns start and end in each row. Missing cells are empty."""
        if last < self._fewest_fields:
            bound = self._first_bound
            return self._bounds[first:].take(bound) + 1, self._bounds[last + 1 :].take(bound)
        ends = self._bounds.take(self._first_bound + np.minimum(self.field_counts, last + 1))
        starts = self._bounds.take(self._first_bound + np.minimum(self.field_counts, first)) + 1
        return np.minimum(starts, ends), ends

    def _unquoted_span(self, column: int) -> tuple[Positions, Positions]:
        starts, ends = self._span(column, column)
        quoted = self._bytes.take(starts) == _QUOTE
        if not quoted.any():
            return starts, ends
        quoted &= (self._bytes.take(ends - 1) == _QUOTE) & (ends - starts > 1)
        return starts + quoted, ends - quoted

    def starts_with_quote(self) -> Mask:
        return np.equal(self._bytes[self._row_starts], _QUOTE)

    def rows_starting_with(self, *prefixes: bytes) -> Mask:
        """Each prefix is four bytes long."""
        firsts = self._fetch(self._row_starts, 8).view("<u4")[:, 0]
        wanted = np.frombuffer(b"".join(prefixes), "<u4")
        found: Mask = (wanted[:, np.newaxis] == firsts).any(axis=0)
        return found

    def starts_with_digit(self, columns: Any, rows: Any = slice(None)) -> Mask:
        """Tests each cell, after a leading quote or space. The two indexes broadcast."""
        starts = self._bounds.take(self._first_bound[rows] + columns, mode="clip") + 1
        first = self._bytes[starts]
        first = np.where((first == _QUOTE) | (first == _SPACE), self._bytes[starts + 1], first)
        found: Mask = (first - np.uint8(_ZERO) < 10) & (columns < self.field_counts[rows])
        return found

    def _fetch(self, starts: Positions, size: int) -> Words:
        """`size` bytes from each start, as a row of words."""
        windows: NDArray[Any] = np.ndarray(
            (len(self._text) - size + 1,), f"V{size}", self._text, strides=(1,)
        )
        return windows[starts].view(_WORD).reshape(len(starts), size // 8)

    def _left_aligned(self, starts: Positions, lengths: Positions) -> Words:
        size = (int(lengths.max()) // 8 + 1) * 8
        words = self._fetch(starts, size)
        # Row n of these overlapping windows is n bytes of ones, then zeros.
        masks: NDArray[Any] = np.ndarray(
            (size + 1,), f"V{size}", b"\xff" * size + bytes(size), offset=size, strides=(-1,)
        )
        words &= masks[lengths].view(_WORD).reshape(words.shape)
        return words

    def _short_words(self, starts: Positions, ends: Positions) -> Words | None:
        """The spans padded with zeros, where there are many and all are short."""
        if len(starts) < _FEW_ROWS or (lengths := ends - starts).max() > _SHORT_BYTES:
            return None
        return self._left_aligned(starts, lengths)

    def _slices(self, starts: Positions, ends: Positions) -> list[bytes]:
        if (words := self._short_words(starts, ends)) is not None:
            return _as_bytes(words)
        text = self._text
        return [text[start:end] for start, end in zip(starts.tolist(), ends.tolist(), strict=True)]

    def changes(self, first: int, last: int) -> Mask:
        """The rows in which the text of these columns differs from the row above."""
        starts, ends = self._span(first, last)
        changed: Mask = np.arange(len(self)) == 0
        if (words := self._short_words(starts, ends)) is not None:
            changed[np.flatnonzero(words[1:] != words[:-1]) // words.shape[1] + 1] = True
            return changed
        text, above = self._text, b""
        for row, (start, end) in enumerate(zip(starts.tolist(), ends.tolist(), strict=True)):
            if (span := text[start:end]) != above:
                changed[row], above = True, span
        return changed

    def kinds(self, first: int, last: int) -> tuple[Positions, Positions]:
        """A code for each row's text in these columns, and one example row for each code."""
        starts, ends = self._span(first, last)
        if (words := self._short_words(starts, ends)) is not None:
            codes, examples = _with_examples(pd.factorize(_hashed(words))[0])
            if np.array_equal(words, words[examples].take(codes, axis=0)):
                return codes, examples
        seen: dict[bytes, int] = {}
        found = [seen.setdefault(span, len(seen)) for span in self._slices(starts, ends)]
        return _with_examples(np.array(found, np.intp))

    def cells(self, column: int) -> list[str]:
        """Each row's cell, without quotes and padding."""
        if len(self) <= _FEW_CELLS:
            return list(map(_bare, self._slices(*self._span(column, column))))
        joined = b"\0".join(self._slices(*self._unquoted_span(column))).decode()
        if '"' in joined or "\u00a0" in joined:
            return list(map(_bare, self._slices(*self._span(column, column))))
        return list(map(str.strip, joined.split("\0")))

    def text(self, column: int) -> tuple[Positions, list[str]]:
        """A code for each row, and the distinct cells."""
        kinds, examples = self.kinds(column, column)
        cells: dict[str, int] = {}
        codes = [cells.setdefault(cell, len(cells)) for cell in self.take(examples).cells(column)]
        return np.array(codes, np.intp)[kinds], list(cells)

    def integers(self, column: int) -> tuple[NDArray[np.int64], Mask] | None:
        """The cells, and which are empty; None unless all are bare digits that fit an int64."""
        starts, ends = self._unquoted_span(column)
        values = self._digits(starts, ends)
        return None if values is None else (values, starts == ends)

    def _digits(self, starts: Positions, ends: Positions) -> NDArray[np.int64] | None:
        lengths = ends - starts
        if not len(self) or (longest := int(lengths.max())) > _MAX_DIGITS:
            return None
        values = np.zeros(len(self), np.uint64)
        size = max(-(-longest // 8), 1) * 8
        words = self._fetch(ends - size, size)
        for offset in range(0, size, 8):
            unused = np.maximum(8 * (offset + 8 - lengths), 0).view(np.uint64)
            digits = (words[:, -1 - offset // 8] ^ _ZEROS) >> unused << unused
            if ((digits | (digits + 0x7676767676767676)) & 0x8080808080808080).any():
                return None
            values += _eight_digits(digits) * np.uint64(10**offset)
        return None if values.max() >= 2**63 else values.view(np.int64)

    def _padded_counts(self, starts: Positions, ends: Positions) -> NDArray[np.int64] | None:
        """Integers that all have the same ending, such as `.000000` in rocprof's counters."""
        first = self._text[starts[0] : ends[0]]
        size = len(first) - len(first.rstrip(b"0").removesuffix(b"."))
        if not 0 < size <= min(8, (ends - starts).min() - 1) or first[-size] != _POINT:
            return None
        endings = self._fetch(ends - 8, 8)[:, 0] >> np.uint64(64 - 8 * size)
        return self._digits(starts, ends - size) if (endings == endings[0]).all() else None

    def floats(self, column: int) -> Numbers | None:
        """The cells, NaN where empty; None unless Python's `float` takes them all."""
        starts, ends = self._unquoted_span(column)
        lengths = ends - starts
        if not len(self) or lengths.max() > _MAX_FLOAT_BYTES:
            return None
        if (counts := self._padded_counts(starts, ends)) is not None:
            return counts.astype(np.float64)
        words = self._left_aligned(starts, lengths)
        cells = words.view(f"S{8 * words.shape[1]}")[:, 0]
        cells[lengths == 0] = b"nan"
        try:
            return np.fromiter(map(float, cells.tolist()), np.float64, len(cells))
        except ValueError:
            return None


def _as_bytes(words: Words) -> list[bytes]:
    spans: list[bytes] = words.view(f"S{8 * words.shape[1]}")[:, 0].tolist()
    return spans


def _with_examples(codes: Positions) -> tuple[Positions, Positions]:
    examples = np.empty(codes.max(initial=-1) + 1, np.intp)
    examples[codes] = np.arange(len(codes))
    return codes, examples


def _bare(cell: bytes) -> str:
    text = cell.decode().replace("\u00a0", " ").strip()  # web pages swap in no-break spaces
    if len(text) > 1 and text[0] == '"' == text[-1]:
        return text[1:-1].replace('""', '"').strip()
    return text


def _hashed(words: Words) -> Words:
    """Equal rows hash alike. The caller checks for collisions, so they only cost time."""
    factors = np.cumprod(np.full(words.shape[1], 0x9E3779B97F4A7C15, np.uint64))
    hashes: NDArray[Any] = (words ^ (words >> np.uint64(29))) @ factors
    return hashes


def _eight_digits(digits: Words) -> Words:
    """Each word holds eight digits, the first in its lowest byte. Joins pairs, fours, eights."""
    for bits, mask in ((8, 0x00FF00FF00FF00FF), (16, 0x0000FFFF0000FFFF), (32, 0xFFFFFFFF)):
        joined: NDArray[Any] = digits * np.uint64(10 ** (bits // 8)) + (digits >> np.uint64(bits))
        digits = joined & np.uint64(mask)
    return digits
