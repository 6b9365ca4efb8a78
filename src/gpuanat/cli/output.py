"""Results go to standard output; warnings and errors go to standard error."""

from __future__ import annotations

import errno
import io
import os
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING, TextIO

import click

from gpuanat.core.errors import GpuanatError, Notice, one_of_each_kind
from gpuanat.render.ci_commands import inert
from gpuanat.render.text import printable

if TYPE_CHECKING:
    from rich.console import Console, RenderableType

    from gpuanat.core.results.findings import Findings

CHECK_FAILED, BAD_INPUT, INTERRUPTED = 1, 2, 130


def _console() -> Console:
    from rich.console import Console

    # NO_COLOR would leave bold and dim on; people who set it want no escapes at all.
    colours = None if os.environ.get("NO_COLOR") else "auto"
    return Console(color_system=colours, highlight=False, markup=False, emoji=False)  # type: ignore[arg-type]


def terminal_width() -> int:
    return _console().width


def show(renderable: RenderableType) -> None:
    console = _console()
    with console.capture() as captured:
        console.print(renderable)
    lines = captured.get().rstrip("\n").split("\n")
    _print(["".join(line.rstrip(" ") + "\n" for line in lines)])


def emit(document: str) -> None:
    """A redirected document is UTF-8 in every locale, as the files that gpuanat writes are."""
    emit_pieces([document])


def emit_pieces(pieces: Iterable[str]) -> None:
    """A document in pieces of whole lines. No more are made once the reader has gone."""
    if isinstance(sys.stdout, io.TextIOWrapper) and not sys.stdout.isatty():
        sys.stdout.reconfigure(encoding="utf-8")
    _print(pieces)


def _print(pieces: Iterable[str]) -> None:
    try:
        for text in pieces:
            _write(sys.stdout, inert(text))
    except OSError as error:
        output_failed(error)


def output_failed(error: OSError) -> None:
    """A reader that has seen enough, such as `head`, is no error. A closed or full stream is."""
    _discard(sys.stdout)
    if not isinstance(error, BrokenPipeError):
        raise GpuanatError(f"cannot write the result: {error.strerror}") from None


def write_to_stderr(text: str) -> None:
    write_ci_commands(inert(text))


def write_ci_commands(text: str) -> None:
    """Write to standard error as it is. If that stream is broken, the result still stands."""
    try:
        _write(sys.stderr, text)
    except OSError:
        _discard(sys.stderr)


def _write(stream: TextIO | None, text: str) -> None:
    if stream is None or stream.closed:
        raise OSError(errno.EBADF, "the stream is closed")
    encoding = stream.encoding or "utf-8"
    stream.write(text.encode(encoding, "backslashreplace").decode(encoding))
    stream.flush()


def _discard(stream: TextIO | None) -> None:
    """What is still buffered must not fail again when Python flushes it at exit."""
    if stream is not None:
        with suppress(OSError, ValueError):
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


def warn(notices: Iterable[Notice]) -> None:
    """Print one warning of each kind, the most important first. The JSON has them all."""
    for notice in one_of_each_kind(notices):
        write_to_stderr(f"warning: {printable(notice.message)}\n")


@contextmanager
def reported(findings: Findings) -> Iterator[None]:
    """Print the warnings and errors; after the block, exit with 2 if any file was not read."""
    from gpuanat.pipeline.inputs import only_reports
    from gpuanat.render.wording.batch_phrases import gathered_warnings

    warn(gathered_warnings(findings))
    for failure in findings.errors:
        report_error(failure.message)
    if not findings.profiles and not findings.errors:
        raise only_reports()
    yield
    if findings.errors:
        raise click.exceptions.Exit(BAD_INPUT)


def report_error(message: str) -> None:
    lines = "\n  ".join(printable(line) for line in message.split("\n  "))
    write_to_stderr(f"error: {lines}\n")
