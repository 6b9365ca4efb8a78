"""The text that launchers, containers, CI systems and loggers put before each line."""

from __future__ import annotations

import json
import os
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import NamedTuple

_CLOCK = r"\d\d?:\d\d:\d\d(?:[.,]\d++)?+(?: [AP]M\b)?+(?:Z| ?[-+]\d\d:?\d\d| UTC)?+"
_DAY = r"(?:[A-Z][a-z]{2} )?[A-Z][a-z]{2} [ \d]?\d "
_DATE = rf"(?:\d{{2,4}}+[-/.]\d\d[-/.]\d{{2,4}}+[T _-]|{_DAY}|\d\d-\d\d )"
_TIME = rf"{_DATE}?{_CLOCK}(?: \d{{4}}(?=[\[\]<]))?"
_LEVEL = "(?:DEBUG|INFO|WARNING|WARN|ERROR)"
_STAMPS = (
    rf"\[{_TIME}\](?:[ iWE]?:)?",  # Jenkins, TeamCity, trtexec
    # `docker logs -t` and GitHub; then Kubernetes' and GitLab's marks for the stream
    rf"{_TIME}(?: std(?:out|err) F| [0-9a-f]{{2}}[OE]\b| \||:)?(?=[ \[<]|$)",
    r"\[ *+\d++\.\d++s?\]",
    r"\d{10}\.\d++(?= |$)",
    rf"[IWEF]\d{{4,8}} {_CLOCK} ++\d++ \S+:\d++\]",  # glog
    rf"(?:- \S++ )?- {_LEVEL} -",
    rf"{_LEVEL} ++\| \S++ -",  # loguru
    rf"\[(?:{_LEVEL}|[IWEV])\]:?",
    rf"{_LEVEL}(?::[\w.]++:|:| -|(?= ))",
    r"<std(?:out|err)>:",
    r">(?= |$)",  # a quotation in Markdown or mail
)


class Prefix(NamedTuple):
    """A kind of prefix. If `pattern` has groups, they say who wrote the line."""

    pattern: str  # compiled only when a file may have it, which saves time at the start
    is_rank: bool = False  # whether the last number in those groups is a rank


STAMP = Prefix("|".join(_STAMPS))
_LABELS = (
    Prefix(r" {0,5}+((?:P\d++ ++)?\d{1,6}+):(?= |$)", True),  # srun, flux, ctest
    Prefix(r"\[((?:[^\]\s]*[,@])?\d++)\]<std(?:out|err)>:", True),  # Open MPI, Horovod
    Prefix(r"\[((?:rank|default|trainer)? ?\d{1,6}+)\]:?", True),  # torchrun, MPICH
    Prefix(r"\[([^\]\n]{1,120}+)\]:?(?: {2,}+\|(?= |$))?"),  # kubectl, act
    Prefix(r"\(([^()\n]{0,80}?pid=\d++[^()\n]{0,80}+)\)"),  # Ray, vLLM
    Prefix(r"([\w.-]{1,80}+) ++\|(?= |$)"),  # Docker Compose
    Prefix(r"(#\d++) \d++\.\d++(?= |$)"),  # BuildKit
    Prefix(r"[\w.-]{1,80}+ (\d{1,6}+):(?= |$)", True),  # Cray's mpiexec
    Prefix(r"([\w.-]{1,80}+(?: [\w.-]++\[\d++\])?):(?= |$)"),  # pdsh, syslog
    Prefix(rf"{_TIME}\t| {{2,5}}+\d++\t"),  # CloudWatch, `cat -n`
    Prefix(r"([^\t\n]{1,200}+)\t[^\t\n]{0,200}+\t(?=\d{4}-\d\d-\d\dT)"),  # gh run view
)
_ANY_PREFIXED_LINE = re.compile(
    # The two look-aheads dismiss a table's rows and indented text quickly.
    r'\n(?! ++\D)(?=[\[(]|[^\n,";:|\t> ]*+[:|\t> ])'
    + "(?:{})(?P<rest>.*+)".format("|".join(kind.pattern for kind in (STAMP, *_LABELS))),
    re.MULTILINE,
)
# Every layout has one of these in its header or its messages.
EXPORT_WORD = re.compile(
    r'(?i)name|kernel|metric|section|time|duration|throughput|"ph"|==(?:ERROR|PROF|WARNING)=='
    r"|operat|\bop\b|function|benchmark|layer|shader"
)
_HEADER_WORD = re.compile("ame|AME|ernel|peration|unction|enchmark|GPU Time|Layer")
_HEADER_REST = re.compile(r"(?!.*?(?<![\w\[.])\d++(?![\w\]])).*?\S(?: ?[,;\t|]|  )")
_UNQUOTED_LINE = re.compile(r'\n(?!")')
_NUMBER = re.compile(r" *+\d++")
_PREFIX_END = re.compile(r'(?!==)[^",;]*(?:[^\s",;](?=\s)|[:>\]|])')
_LONGEST_PREFIX = 200
_HEADERS_TRIED = 100
_RANKS_PASSED = 16
_DOCKER_RECORD = re.compile(r'\{"log": ?("(?:[^"\\]|\\.)*+"), ?"stream"')
# Kubernetes and GitLab break long lines, and Open MPI repeats its tag inside them.
_CONTINUED = re.compile(
    r"(?m)^(\S++) std(?:out|err) P ((?:.*+\n\S++ std(?:out|err) P )*+.*+\n\S++ std(?:out|err) F )"
)
_CONTINUATION = re.compile(r"\n\S++ (?:std(?:out|err) [PF] |[0-9a-f]{2}[OE]\+)")
_GITLAB_CONTINUATION = re.compile(r"\n\d{4}-\S++ [0-9a-f]{2}[OE]\+")
_INNER_TAG = re.compile(r"(?<=[^\n\d])\[\d++,\d++\]<stdout>:")


def with_whole_lines(text: str) -> str:
    """Undoes what container runtimes and launchers do to lines, other than adding a prefix."""
    if _DOCKER_RECORD.match(text):
        return "".join(map(_docker_text, text.split("\n")))
    if " stdout P " in text:
        text = _CONTINUED.sub(lambda m: f"{m[1]} stdout F {_CONTINUATION.sub('', m[2])}", text)
    if "+" in text and "O+" in text:  # one character is found many times faster than two
        text = _GITLAB_CONTINUATION.sub("", text)
    if text.startswith("[") and "]<stdout>:" in text:
        lines = text.split("\n")
        text = "\n".join(line[:100] + _INNER_TAG.sub("", line[100:]) for line in lines)
    return text


def _docker_text(record: str) -> str:
    found = _DOCKER_RECORD.match(record)
    try:
        return str(json.loads(found[1])).encode(errors="replace").decode() if found else record
    except ValueError:
        return record


def may_hide_export(text: str) -> bool:
    """A quick test, which nearly all clean exports fail."""
    rests = (found["rest"] for found in _ANY_PREFIXED_LINE.finditer("\n" + text))
    return any(map(EXPORT_WORD.search, rests)) or bool(next(_shared_starts(text), None))


def candidates(lines: Sequence[str], text: str) -> Iterator[Prefix]:
    """The kinds of prefix that these lines may have. `text` is the lines, joined."""
    if _ANY_PREFIXED_LINE.search("\n" + text):
        yield from (STAMP, *_LABELS)
    for shape in islice(dict.fromkeys(_shared_starts(text)), 3):
        yield _with_writers(shape, lines)


def _shared_starts(text: str) -> Iterator[str]:
    """For prefixes of unlisted kinds: what a header and the line below it both begin with.

    Numbers are replaced by `0`. In a clean table, a header and a row begin differently.
    """
    end, tries = 0, Counter[str]()
    for _ in range(_HEADERS_TRIED):
        # A line that begins with a quote has no prefix.
        unquoted = _UNQUOTED_LINE.search(text, end - 1) if end else None
        if end and not unquoted:
            return
        if not (word := _HEADER_WORD.search(text, unquoted.end() if unquoted else 0)):
            return
        start, end = text.rfind("\n", 0, word.start()) + 1, text.find("\n", word.end()) + 1
        if not end:
            return
        # Most lines of a clean export fail here: they begin with a quote, or with a cell.
        if _PREFIX_END.match(text, start, min(word.start(), start + _LONGEST_PREFIX)):
            tries[shape := _shape_at(text, start)] += 1
            if tries[shape] <= 2 and (prefix := _shared_start(text, start, end, shape)):
                yield prefix


def _shared_start(text: str, start: int, end: int, shape: str) -> str | None:
    below = end
    for _ in range(_RANKS_PASSED):  # the same header may follow, from other ranks
        if (other := _shape_at(text, below)) != shape or not (below := text.find("\n", below) + 1):
            break
    common = os.path.commonprefix([shape, other])  # noqa: RUF071  (these are not paths)
    common += " " * (shape[len(common) : len(common) + 1] == " ")  # a number hides its space
    if not (found := _PREFIX_END.match(common)) or not found[0].strip(" \t|#*+-"):
        return None
    is_markdown = text[start:end].rstrip().endswith("|")
    prefix = found[0].removesuffix("|").rstrip() if is_markdown else found[0]
    match = re.compile(_as_pattern(prefix)).match(text, start, end)
    is_header = match and _HEADER_REST.match(text, match.end(), min(end, match.end() + 2000))
    return prefix if is_header else None


def _shape_at(text: str, start: int) -> str:
    return _NUMBER.sub("0", text[start : start + _LONGEST_PREFIX].partition("\n")[0])


def _as_pattern(shape: str, groups: Sequence[bool] | None = None) -> str:
    first, *parts = map(re.escape, shape.split("0"))
    kept = groups or [False] * len(parts)
    numbers = (r" *+(\d++)" if keep else r" *+\d++" for keep in kept)
    return first + "".join(map(str.__add__, numbers, parts))


def _with_writers(shape: str, lines: Sequence[str]) -> Prefix:
    """A number tells writers apart if each of its values also stands before a header."""
    count = shape.count("0")
    matches = list(filter(None, map(re.compile(_as_pattern(shape, [True] * count)).match, lines)))
    headers = [
        match
        for match in matches
        if _HEADER_WORD.search(match.string, match.end())
        and _HEADER_REST.match(match.string, match.end(), match.end() + 2000)
    ]
    groups: list[bool] = []
    is_clock = False
    for group, before in enumerate(shape.split("0")[:-1], 1):
        writers = {match[group] for match in headers}
        changes = sum(map(str.__ne__, values := [match[group] for match in matches], values[1:]))
        # A clock never returns to a value, but interleaved writers do.
        # Only its lower fields do, such as the tenths in `12.3s`.
        is_lower_field = is_clock and before in (".", ",", ":")
        groups.append(not is_lower_field and len(set(values)) == len(writers) <= changes)
        is_clock = changes > 0 and not groups[-1]
    return Prefix(_as_pattern(shape, groups))
