"""Keeps users' text (kernel names, paths) as text in every output."""

from __future__ import annotations

import csv
import io
import re
from collections.abc import Iterable, Sequence

import msgspec

from gpuanat.render.ci_commands import with_hash_escaped

# Control characters, line separators, marks that reorder text, and halves of surrogate pairs.
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")
_MARKDOWN = re.compile(r"([\\`*_\[\]|~$#!@:])|([<>&])")
_ENTITIES = {"<": "&lt;", ">": "&gt;", "&": "&amp;"}
_FORMULA_STARTS = ("=", "+", "-", "@")


def printable(text: str) -> str:
    """The text with whatever could drive a terminal spelt out, as in `\\x1b`."""
    return _UNPRINTABLE.sub(lambda match: ascii(match[0])[1:-1], text)


def markdown(text: str) -> str:
    def escaped(match: re.Match[str]) -> str:
        if match[2]:
            return _ENTITIES[match[2]]
        before, after = (
            match.string[max(match.start() - 1, 0) : match.start()],
            match.string[match.end() : match.end() + 1],
        )
        # These are markup only in some places, and escaping them everywhere hurts the source.
        harmless = (match[1] == "_" and before.isalnum() and after.isalnum()) or (
            match[1] == ":" and after in (" ", "")
        )
        return match[1] if harmless else "\\" + match[1]

    return _MARKDOWN.sub(escaped, printable(text))


def markdown_code(text: str) -> str:
    """A code span, whose fence is longer than any run of backticks in the text."""
    fence = "`" * (max(map(len, re.findall("`+", text)), default=0) + 1)
    padding = " " * (len(fence) > 1)
    return f"{fence}{padding}{printable(text)}{padding}{fence}"


def markdown_table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = [header, ["---"] * len(header), *([markdown(cell) for cell in row] for row in rows)]
    return "".join(f"| {' | '.join(line)} |\n" for line in lines)


def csv_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    return csv_lines([header]) + csv_lines(rows)


def csv_lines(rows: Iterable[Iterable[object]]) -> str:
    out = io.StringIO()
    writer = csv.writer(out, lineterminator="\n")
    writer.writerows([_csv_cell(cell) for cell in row] for row in rows)
    return out.getvalue()


def _csv_cell(cell: object) -> object:
    if not isinstance(cell, str):
        return cell
    # A leading apostrophe stops a spreadsheet from running the cell as a formula.
    text = printable(cell)
    return f"'{text}" if text.lstrip().startswith(_FORMULA_STARTS) else text


def json_text(document: object) -> str:
    """Strict JSON: NaN becomes null, and nothing in it can drive a terminal or a CI system."""
    text = with_hash_escaped(
        msgspec.json.format(json_bytes(document), indent=2).decode(), "\\u0023"
    )
    if not text.isascii() or "\x7f" in text:
        text = re.sub("[\x7f-\U0010ffff]", _json_escape, text)
    return text + "\n"


def json_bytes(document: object) -> bytes:
    try:
        return msgspec.json.encode(document)
    except UnicodeEncodeError:
        return msgspec.json.encode(_valid_unicode(msgspec.to_builtins(document)))


def _valid_unicode(value: object) -> object:
    """A file name that is not UTF-8 holds halves of surrogate pairs. They are spelt out."""
    if isinstance(value, dict):
        return {_valid_unicode(key): _valid_unicode(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_valid_unicode(item) for item in value]
    return value.encode("utf-8", "backslashreplace").decode() if isinstance(value, str) else value


def _json_escape(match: re.Match[str]) -> str:
    halves = match[0].encode("utf-16-be").hex()
    return "".join(f"\\u{halves[at : at + 4]}" for at in range(0, len(halves), 4))
