"""Takes exports out of logs: removes each line's prefix, and separates interleaved writers.

A prefix is removed only if the lines that have it then hold an export. So text that merely looks
like a prefix, such as `[4242] app` in Nsight Compute's output, is left alone.
"""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Sequence
from enum import IntEnum
from typing import NamedTuple

import msgspec

from gpuanat.parsers import detection
from gpuanat.parsers.excerpt import Excerpt
from gpuanat.parsers.source import Source
from gpuanat.parsers.text import encoding, prefixes
from gpuanat.parsers.text.prefixes import Prefix

_MOST_LAYERS = 6  # of prefixes on one line
_WRITERS_TRIED = 32  # for a kind of prefix, before it is given up
_MOST_TRIALS = 400  # that find nothing, so that an odd log cannot take long


class _Holds(IntEnum):
    NOTHING = 0
    PROFILER_ERROR = 1
    PLAIN_TABLE = 2
    EXPORT = 3


class _Lines(msgspec.Struct):
    lines: list[str] = []
    numbers: list[int] = []
    labels: tuple[str, ...] = ()
    rank: int | None = None
    holds: _Holds = _Holds.NOTHING


class Log(NamedTuple):
    exports: list[Excerpt]
    failures: list[Excerpt]  # writers whose profiler printed only an error
    messages: list[Excerpt]  # all other lines
    open_line: int | None  # a last line with no line end, unless it is part of an export


def find_exports(source: Source) -> Log | None:
    """None for a file that can be read as it is. A large file is judged by its beginning."""
    head = prefixes.with_whole_lines(source.text_head)
    is_altered = head != source.text_head or (bool(head) and b"\x1b" in source.head)
    found = detection.detect(source) if source.is_json and not is_altered else None
    if found and found.id.endswith("-json"):
        return None
    if not (is_altered or prefixes.may_hide_export(head)):
        return None
    log = _Separator(source).log(head, is_altered)
    if log is None or source.text_head_is_whole:
        return log
    return _Separator(source).log(prefixes.with_whole_lines(source.text()), is_altered=True)


class _Separator:
    def __init__(self, source: Source) -> None:
        self._source, self._trials_left = source, _MOST_TRIALS

    def log(self, text: str, is_altered: bool) -> Log | None:
        if is_altered:  # Docker's records spell out escapes and carriage returns
            text = encoding.without_escapes(
                b"".join(encoding.plain_line_ends([text.encode()]))
            ).decode()
        lines = text.removesuffix("\n").split("\n")
        whole = _Lines(lines, list(range(1, len(lines) + 1)))
        parts = self._without_prefix(whole, _MOST_LAYERS) or ([self._judged(whole)] * is_altered)
        best = max((part.holds for part in parts), default=_Holds.NOTHING)
        if not best:
            return None
        open_line = None if text.endswith("\n") else len(lines)
        exports = sorted((part for part in parts if part.holds == best), key=_order)
        ranks = {part.rank for part in exports}
        log = Log([], [], [], open_line)
        for part in [*exports, *(part for part in parts if part.holds != best)]:
            is_open = part.numbers[-1] == open_line and bool(part.lines[-1])
            excerpt = Excerpt(
                self._source,
                "\n".join(part.lines) + ("" if is_open else "\n"),
                part.numbers,
                " ".join(part.labels),
                part.rank if len(ranks) == len(exports) else None,
            )
            if part.holds == best:
                log.exports.append(excerpt)
                log = log._replace(open_line=None) if is_open else log
            elif part.holds == _Holds.PROFILER_ERROR and "==ERROR==" in excerpt.text:
                log.failures.append(excerpt)
            else:
                log.messages.append(excerpt)
        return log

    def _separated(self, part: _Lines, layers: int) -> list[_Lines]:
        if not any(map(prefixes.EXPORT_WORD.search, part.lines)):
            return [part]
        return self._without_prefix(part, layers) or [self._judged(part)]

    def _without_prefix(self, part: _Lines, layers: int) -> list[_Lines]:
        """The lines by writer, under the first kind of prefix that hides an export; else empty."""
        if not layers or self._trials_left <= 0:
            return []
        for prefix in prefixes.candidates(part.lines, "\n".join(part.lines)):
            writers, others = _by_writer(part, prefix)
            if not (found := self._exports_of(writers, layers - 1, prefix is prefixes.STAMP)):
                continue
            if not others.lines:
                return found
            if prefix is prefixes.STAMP:  # a logger stamps only the first line of a message
                return self._separated(_merged(writers[0], others), layers - 1)
            return found + self._separated(others, layers - 1)
        return []

    def _exports_of(self, writers: Sequence[_Lines], layers: int, is_stamp: bool) -> list[_Lines]:
        found: list[_Lines] = []
        for tried, writer in enumerate(writers):
            if tried == _WRITERS_TRIED and not any(part.holds for part in found):
                return []
            has_rows = is_stamp or any(line != writer.lines[0] for line in writer.lines)
            found += self._separated(writer, layers) if has_rows else [writer]
        return found if any(part.holds for part in found) else []

    def _judged(self, part: _Lines) -> _Lines:
        if self._trials_left > 0:
            source = Source(self._source.name, "\n".join([*part.lines, ""]).encode())
            if found := detection.detect(source):
                part.holds = _Holds.PLAIN_TABLE if found.id == "plain-csv" else _Holds.EXPORT
            elif detection.profiler_error(source) or detection.other_report(source):
                part.holds = _Holds.PROFILER_ERROR
        self._trials_left -= not part.holds
        return part


def _by_writer(part: _Lines, prefix: Prefix) -> tuple[list[_Lines], _Lines]:
    """The lines of each writer without this prefix, the longest first, and the lines without it."""
    writers: dict[tuple[str, ...], _Lines] = defaultdict(_Lines)
    others = _Lines(labels=part.labels, rank=part.rank)
    pattern = re.compile(prefix.pattern)
    for number, line in zip(part.numbers, part.lines, strict=True):
        match = pattern.match(line)
        into = writers[match.groups()] if match else others
        into.lines.append(line[match.end() :] if match else line)
        into.numbers.append(number)
    for groups, writer in writers.items():
        writer.labels, writer.rank = (*part.labels, *groups), part.rank
        if prefix.is_rank:
            writer.rank = int(re.findall(r"\d+", groups[-1])[-1][:9])
        filled = (line for line in writer.lines if line.strip())
        if gap := min((len(line) - len(line.lstrip(" \t")) for line in filled), default=0):
            writer.lines = [line[gap:] for line in writer.lines]
    return sorted(writers.values(), key=lambda writer: -len(writer.lines)), others


def _merged(one: _Lines, other: _Lines) -> _Lines:
    pairs = sorted(zip(one.numbers + other.numbers, one.lines + other.lines, strict=True))
    return _Lines(
        [line for _, line in pairs], [number for number, _ in pairs], one.labels, one.rank
    )


def _order(part: _Lines) -> tuple[int, tuple[str, ...]]:
    return part.rank or 0, part.labels
