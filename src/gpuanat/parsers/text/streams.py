"""Streams of bytes, handled as iterators of blocks so that memory stays bounded."""

from __future__ import annotations

import io
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any, BinaryIO, TypeVar

from gpuanat.core import limits
from gpuanat.core.errors import GpuanatError

BLOCK_BYTES = 2**18
# A second thread needs memory of its own, and filling that costs more than it saves at first.
_ITEMS_BEFORE_THREAD = 8


class _BlockReader(io.RawIOBase):
    def __init__(self, blocks: Iterator[bytes]) -> None:
        self._blocks = blocks
        self._pending = memoryview(b"")

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        if not self._pending:
            self._pending = memoryview(next(filter(None, self._blocks), b""))
        size = min(len(buffer), len(self._pending))
        buffer[:size] = self._pending[:size]
        self._pending = self._pending[size:]
        return size

    def readall(self) -> bytes:
        whole = io.BytesIO()
        whole.write(self._pending)
        whole.writelines(self._blocks)
        self._pending = memoryview(b"")
        return whole.getvalue()


T = TypeVar("T")


def as_stream(blocks: Iterator[bytes]) -> BinaryIO:
    return io.BufferedReader(_BlockReader(blocks))


def take(blocks: Iterable[bytes], size: int) -> bytes:
    """Whole blocks from the start, until they hold `size` bytes."""
    taken = bytearray()
    for block in blocks:
        taken += block
        if len(taken) >= size:
            break
    return bytes(taken)


def check_size(size: int, name: str) -> None:
    if size > limits.MAX_INPUT_BYTES:
        raise GpuanatError(
            f"the input is larger than the limit of {limits.MAX_INPUT_BYTES / 2**30:g} GiB",
            "profile a shorter run, or fewer launches",
            name,
        )


def whole_lines(blocks: Iterable[bytes], size: int, name: str) -> Iterator[bytes]:
    """Blocks of about `size` bytes that hold whole lines. The last line may lack its end."""
    held: list[bytes] = []
    held_bytes = open_line_bytes = 0
    for block in blocks:
        end = block.rfind(b"\n") + 1
        if open_line_bytes + (block.find(b"\n") if end else len(block)) > limits.MAX_LINE_BYTES:
            raise GpuanatError(
                f"a line is longer than the limit of {limits.MAX_LINE_BYTES / 2**20:g} MiB",
                "check that this is the profiler's export; export it again if so",
                name,
            )
        open_line_bytes = len(block) - end if end else open_line_bytes + len(block)
        if end and held_bytes + len(block) >= size:
            yield b"".join([*held, memoryview(block)[:end]])
            held, held_bytes = [block[end:]], open_line_bytes
        else:
            held.append(block)
            held_bytes += len(block)
    if held_bytes:
        yield b"".join(held)


def read_ahead(items: Iterator[T]) -> Iterator[T]:
    """Produces each later item on a second thread while the previous one is in use.

    File reads and numpy release the GIL, so finding cells overlaps with decoding them.
    """
    yield from islice(items, _ITEMS_BEFORE_THREAD)
    if (item := next(items, None)) is None:
        return
    from concurrent.futures import ThreadPoolExecutor

    with ThreadPoolExecutor(1) as thread:
        while item is not None:
            coming = thread.submit(next, items, None)
            yield item
            item = coming.result()
