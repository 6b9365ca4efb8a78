"""One input, which can be read any number of times however it was stored."""

from __future__ import annotations

import io
import os
import re
import stat
import sys
import weakref
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import cached_property, partial
from pathlib import Path
from typing import Any, BinaryIO

from gpuanat.core import limits
from gpuanat.core.errors import GpuanatError
from gpuanat.parsers.text import compression, encoding, streams

STANDARD_INPUT = "-"
_HEAD_BYTES = 2**18
_NEARBY_LINES = 1000
_JSON_START = re.compile(r'\s*+(?:\[\s*+)?\{\s*+"')


class Source:
    """A file, a pipe or standard input (`-`), decompressed where necessary.

    `name` is as the user typed it, and `path` is None for standard input and pipes. `head` holds
    the first bytes after decompression. `cache` keeps what several recognizers need.
    With `content`, the source is those bytes, and `path` only names it.

    Reading fills in three attributes. `cut_off` is true if compressed data ended early. `ending`
    holds the last line's number and the last lines, if that line has no line end.
    `outside_rows` has the text that a table reader did not take as rows, by its first line.
    """

    def __init__(self, path: str | os.PathLike[str], content: bytes | None = None) -> None:
        self.name = os.fspath(path)
        self.path: Path | None = None
        self.cut_off = self._within_limits = self._read_by_line = False
        self.ending: tuple[int, list[str]] | None = None
        self.outside_rows: dict[int, bytes] | None = None
        self.after_json = ""  # what follows the main list of a JSON file that was read as a stream
        self.cache: dict[str, Any] = {}
        self._text_head_bytes, self._text_head_is_whole = _HEAD_BYTES, True
        with self._reporting_os_errors():
            self._stored = self._store() if content is None else content
            with self._open_stored() as file:
                # NVIDIA's readers decompress their own reports.
                is_report = self.name.endswith(".ncu-repz")
                self._codec = None if is_report else compression.codec_of(file.read(8))
        self.head = streams.take(self._blocks(), _HEAD_BYTES)
        self._encoding = encoding.detect_encoding(self.head)

    @cached_property
    def is_text(self) -> bool:
        return encoding.is_text(b"".join(encoding.to_utf8([self.head[:8192]], self._encoding)))

    @cached_property
    def text_head(self) -> str:
        """The beginning, with LF line ends; empty for a binary file. It may end in mid-line.

        When no format knows the first 256 kB, detection calls `look_further` and asks again, so a
        recogniser need not care how long a log above the profile is.
        """
        if not self.is_text:
            return ""
        head = streams.take(self._text_blocks(), self._text_head_bytes)
        self._text_head_is_whole = len(head) < self._text_head_bytes
        return encoding.without_escapes(head).decode()

    @property
    def text_head_is_whole(self) -> bool:
        return not self.text_head or self._text_head_is_whole

    def look_further(self) -> bool:
        """Lengthens `text_head`. False if it already holds the whole text or is at its limit."""
        if self.text_head_is_whole or self._text_head_bytes > limits.MAX_PREAMBLE_BYTES:
            return False
        self._text_head_bytes = min(self._text_head_bytes * 12, limits.MAX_PREAMBLE_BYTES + 1)
        del self.text_head
        self.cache.clear()
        return True

    def open_utf8(self) -> BinaryIO:
        """Valid UTF-8 with no byte-order mark, and lines of any length. It cannot seek."""
        return streams.as_stream(encoding.to_utf8(self._blocks(), self._encoding))

    def text(self) -> str:
        """The whole text, in the form of `text_head`."""
        return encoding.without_escapes(b"".join(self._text_blocks())).decode()

    @property
    def is_json(self) -> bool:
        return _JSON_START.match(self.text_head) is not None

    def open_bytes(self) -> BinaryIO:
        """The decompressed bytes. The stream cannot seek."""
        return streams.as_stream(self._blocks())

    def lines(self) -> Iterator[str]:
        """Every line, without its line end."""
        count, lines = 0, list[str]()
        for block in self.line_blocks(streams.BLOCK_BYTES):
            above, lines = lines, block.decode().removesuffix("\n").split("\n")
            count += len(lines)
            self.ending = None if block.endswith(b"\n") else (count, above + lines)
            yield from lines
        self._read_by_line = True

    def line_blocks(self, size: int) -> Iterator[bytes]:
        """UTF-8 with LF line ends and no colour codes, in blocks of whole lines."""
        blocks = streams.whole_lines(self._text_blocks(size), size, self.name)
        return map(encoding.without_escapes, blocks)

    def log_text(self) -> Iterator[tuple[int, str]]:
        """After reading: the text that may hold messages, as pieces with their first line numbers.

        A table's rows and the inside of a JSON file are not searched again.
        """
        if (lines := self.outside_rows) is not None:
            yield from _joined_pieces(lines)
            return
        if self.text_head_is_whole or not self._read_by_line:
            yield 1, self.after_json or self.text_head
            return
        line = 1
        for block in self.line_blocks(streams.BLOCK_BYTES):
            yield line, block.decode()
            line += block.count(b"\n")

    @contextmanager
    def local_path(self) -> Iterator[Path]:
        """A real, uncompressed file with these contents. It may be the user's own: only read it."""
        if isinstance(self._stored, Path) and not self._codec:
            yield self._stored
            return
        with self._reporting_os_errors():
            copy = self._spool(self._blocks())
        try:
            yield copy
        finally:
            copy.unlink()

    @property
    def stored_bytes(self) -> int:
        """The size before decompression."""
        return self._stored.stat().st_size if isinstance(self._stored, Path) else len(self._stored)

    def _open_stored(self) -> BinaryIO:
        stored = self._stored
        return stored.open("rb") if isinstance(stored, Path) else io.BytesIO(stored)

    def _text_blocks(self, size: int = streams.BLOCK_BYTES) -> Iterator[bytes]:
        return encoding.plain_line_ends(encoding.to_utf8(self._blocks(size), self._encoding))

    def _blocks(self, size: int = streams.BLOCK_BYTES) -> Iterator[bytes]:
        with self._reporting_os_errors(), self._open_stored() as file:
            if self._codec:
                complete = yield from compression.decompress(
                    self._codec, _blocks_of(file), self.name, self._check_limits
                )
                self.cut_off = not complete
            else:
                yield from _blocks_of(file, size)

    def _check_limits(self) -> None:
        """Decompressing is far quicker than parsing, so a dry run finds an oversized file early."""
        if self._codec and not self._within_limits:
            with self._open_stored() as file:
                for _ in compression.decompress(self._codec, _blocks_of(file), self.name):
                    pass
            self._within_limits = True

    def _store(self) -> Path:
        """The file that holds the bytes. A pipe can be read only once, so it is copied."""
        if self.name == STANDARD_INPUT:
            if sys.stdin is None or sys.stdin.isatty():
                raise GpuanatError(
                    "nothing is piped to standard input", "pipe a profile in, or name a file", "-"
                )
            return self._spool(_arriving_blocks(sys.stdin.buffer))
        path = Path(self.name)
        status = path.stat()
        if stat.S_ISREG(status.st_mode):
            streams.check_size(status.st_size, self.name)
            self.path = path
            return path
        if not stat.S_ISFIFO(status.st_mode):
            raise GpuanatError("this is not a file or a pipe", "name a profile's file", self.name)
        with path.open("rb") as pipe:
            return self._spool(_arriving_blocks(pipe))

    def _spool(self, blocks: Iterable[bytes]) -> Path:
        import tempfile

        handle, name = tempfile.mkstemp(prefix="gpuanat-")
        weakref.finalize(self, Path(name).unlink, missing_ok=True)
        with os.fdopen(handle, "wb") as copy:
            for block in blocks:
                copy.write(block)
                streams.check_size(copy.tell(), self.name)
        return Path(name)

    @contextmanager
    def _reporting_os_errors(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise unreadable(error, self.name) from None


def _joined_pieces(pieces: dict[int, bytes]) -> Iterator[tuple[int, str]]:
    """Joins nearby pieces with empty lines between them, since each search has a fixed cost."""
    text, first, last = bytearray(), 0, 0
    for number in sorted(pieces):
        if text and (number - last > _NEARBY_LINES or len(text) > _HEAD_BYTES):
            yield first, text.decode()
            text.clear()
        if not text:
            first = last = number
        text += b"\n" * (number - last) + pieces[number]
        last = number + pieces[number].count(b"\n")
    yield first, text.decode()


def _arriving_blocks(pipe: BinaryIO) -> Iterator[bytes]:
    """`read` waits for a whole block, and a signal that came meanwhile would wait with it."""
    return iter(partial(getattr(pipe, "read1", pipe.read), streams.BLOCK_BYTES), b"")


def _blocks_of(file: BinaryIO, size: int = streams.BLOCK_BYTES) -> Iterator[bytes]:
    return iter(partial(file.read, size), b"")


def unreadable(error: OSError, name: str) -> GpuanatError:
    if isinstance(error, FileNotFoundError | NotADirectoryError):
        if os.path.islink(name):  # noqa: PTH114  (never raises)
            return GpuanatError("this link points to no file", "restore its target", name)
        return GpuanatError("no such file or folder", "check the path", name)
    remedy = (
        "check its permissions"
        if isinstance(error, PermissionError)
        else "check the path and the disk"
    )
    return GpuanatError(f"cannot be read: {(error.strerror or str(error)).lower()}", remedy, name)
