"""Splits a file in which exports of different layouts, or JSON documents, stand end to end.

Exports of one table layout need no splitting, since the table reader follows repeated headers.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from itertools import accumulate, groupby, pairwise
from typing import NamedTuple

import numpy as np
import pandas as pd

from gpuanat.core.profile import Numbers, Profile
from gpuanat.parsers import detection, logs
from gpuanat.parsers.excerpt import Excerpt
from gpuanat.parsers.source import Source
from gpuanat.parsers.text.rows import JSON_OPENING

_GAP = r'"?[,;\t] ?"?'
# For each layout, something in lower case that only its header has. The first match on a line wins.
_HEADERS = {
    "ncu-long": rf"metric name{_GAP}metric unit",
    "ncu-raw": rf"kernel name{_GAP}.{{0,400}}?[a-z]__[a-z]",
    "ncu-gui": rf"{_GAP}function name{_GAP}",
    "ncu-transposed": rf'(?m)^"?id{_GAP}\d',
    "ncu-text": r", context \d++, stream \d|section: .*+\n\s*+-----",
    "nsys-csv": rf"corrid{_GAP}grdx|\){_GAP}(?:instances|num calls){_GAP}|nvtx inst{_GAP}",
    "nsys-text": r"corrid[ |]++grdx|\)[ |]++(?:instances|num calls) |nvtx inst[ |]",
    "nvprof-trace": r'duration[ ",;\t]++grid (?:x|size)',
    "nvprof-summary": r'time\(%\)[ ",;\t]++time[ ",;\t]++calls',
    "nvprof-metrics": r'invocations[ ",;\t]++metric name',
    "rocprof-counters": rf"counter_name{_GAP}counter_value",
    "rocprof-v1": rf"index{_GAP}kernelname",
    "rocprof-v2": rf"dispatch_id{_GAP}gpu_id",
    "rocprof-trace": rf"kind{_GAP}agent_id{_GAP}queue_id",
    "rocprof-stats": rf"calls{_GAP}totaldurationns",
    "torch": r"self cpu (?:total )?%",
    "nvbench": r'cpu time(?: \(sec\))?[ |",;\t]++noise',
    "trtexec": r"=== profile \(\d",
    "plain": rf'(?m)^"?(?:kernel(?:[ _]name)?|name){_GAP}(?:[a-z_ ()]{{1,30}}{_GAP}){{0,6}}?'
    r"(?:time|duration)[ _(]",
}
# A word of each pattern, which is far quicker to search for.
_HINTS = {
    "plain": ("time", "duration"),
    "ncu-gui": ("function name",),
    "ncu-transposed": ("function name", "demangled name"),
    "ncu-text": (", context ", "section: "),
    "nsys-csv": ("corrid", "instances", "num calls", "nvtx inst"),
    "nsys-text": ("corrid", "instances", "num calls", "nvtx inst"),
}
# A program may print these itself. Under Nsight Compute's replay, their times mean nothing.
_PRINTED_BY_PROGRAMS = frozenset(("torch", "nvbench", "trtexec", "plain"))
_DOCUMENT_START = re.compile(rf"[}}\]\n](?={JSON_OPENING})")
# A table's row may end in a comma too, so a comma counts only after an object or a list.
_BEFORE_INNER_VALUE = re.compile(r"(?:[:\[]|[}\]]\s*+,)\s*+$")
_OBJECT_KEYS = re.compile(r'"(?:traceEvents|rocprofiler-sdk-tool|benchmarks)"\s*+:')
_LIST_KEYS = re.compile(r'"(?:ph|frame|averageMs|CorrId|Instances)"\s*+:')
_HEADING = re.compile(r'[ "]*+(?:$|==|#|\*\* |\[\d++\] |ID[",;\t]|Device \d)')
_MOST_HEADING_LINES = 30
_MOST_STARTS = 1000
_MOST_BYTES_AFTER_ERROR = 2**27
_SAME_TIME = 1e-3  # tools print five digits or more


class _Start(NamedTuple):
    position: int
    layout: str


def may_hold_several(source: Source, failed: bool = False) -> bool:
    """After reading: whether the text that the parser passed over has another export's header."""
    if failed:  # the parser may have stopped anywhere, but the text has to fit in memory
        blocks = accumulate(map(len, iter(partial(source.open_bytes().read, 2**20), b"")))
        return all(size < _MOST_BYTES_AFTER_ERROR for size in blocks)
    if source.after_json:
        return any(_starts(source.after_json))
    layouts = {start.layout for _, text in source.log_text() for start in _starts(text, True)}
    # A plain table may match no pattern, so one document below it is already a second export.
    is_table = source.outside_rows is not None
    return len(layouts) > 1 or (is_table and any(name.startswith("json") for name in layouts))


def split(source: Source) -> list[Excerpt]:
    """The exports in their order. Empty if the file is one export that can be read as it is."""
    text = source.text()
    starts = sorted(_starts(text))
    if "==PROF==" in text:
        starts = [start for start in starts if start.layout not in _PRINTED_BY_PROGRAMS]
    starts = _changes(starts)[:_MOST_STARTS]
    bounds = pairwise([*(_above_headings(text, start) for start in starts), len(text)])
    starts = _changes(
        start
        for start, (begin, end) in zip(starts, bounds, strict=True)
        if _holds_export(Source(source.name, text[begin:end].encode()))
    )
    positions = [_above_headings(text, start) for start in starts]
    if starts and not starts[0].layout.startswith("json"):
        positions[0] = 0
    if positions in ([], [0]):
        return []
    excerpts: list[Excerpt] = []
    line = 1 + text.count("\n", 0, positions[0])
    for start, end in pairwise([*positions, len(text)]):
        part = text[start:end]
        numbers = range(line, line + part.count("\n") + 1)
        excerpts.append(Excerpt(source, part, numbers, f"export {len(excerpts) + 1}"))
        line = numbers[-1]
    return excerpts


def _holds_export(part: Source) -> bool:
    return bool(detection.detect(part) or logs.find_exports(part))


def _starts(text: str, first_only: bool = False) -> Iterator[_Start]:
    lower = text.encode("ascii", "replace").lower().decode()  # keeps every position
    lines: set[int] = set()
    for layout, pattern in _HEADERS.items():
        hints = _HINTS.get(layout) or [re.split(r"[^a-z_ =]", pattern)[0]]
        for found in re.finditer(pattern, lower) if any(hint in lower for hint in hints) else ():
            if (position := _line_start(text, found.start())) not in lines:
                lines.add(position)
                yield _Start(position, layout)
                if first_only:
                    break
    yield from _documents(text)


def _line_start(text: str, position: int) -> int:
    """A JSON document ends without a newline, so a header may follow its last brace directly."""
    start = text.rfind("\n", 0, position) + 1
    brace = text.rfind("}", start, position)
    return brace + 1 if brace >= 0 and text[start : brace + 1].lstrip()[0] in "{]}" else start


def _documents(text: str) -> Iterator[_Start]:
    found = [
        (match.start(), bool(match[1]))
        for match in _DOCUMENT_START.finditer("\n" + text)
        if not _BEFORE_INNER_VALUE.search(text, max(match.start() - 200, 0), match.start())
    ]
    for (start, is_list), (end, _) in pairwise([*found, (len(text), False)]):
        if (_LIST_KEYS if is_list else _OBJECT_KEYS).search(text, start, end):
            yield _Start(start, f"json@{start}")


def _changes(starts: Iterable[_Start]) -> list[_Start]:
    return [next(run) for _, run in groupby(starts, lambda start: start.layout)]


def _above_headings(text: str, start: _Start) -> int:
    """The profiler's messages and titles above a header belong to its export."""
    position = start.position
    for _ in range(0 if start.layout.startswith("json") else _MOST_HEADING_LINES):
        above = text.rfind("\n", 0, max(position - 1, 0)) + 1
        if not position or not _HEADING.match(text[above:position]):
            break
        position = above
    return position


def repeats(summary: Profile, others: Sequence[Profile]) -> bool:
    """Whether a summary describes launches that `others` hold already."""
    if summary.timing != "summary" or not others:
        return False
    ours, theirs = _totals([summary]), _totals(others)
    same = np.isclose(ours[:2, np.newaxis], theirs, rtol=_SAME_TIME, atol=0)
    return bool(same.all(axis=2).any())


def _totals(profiles: Sequence[Profile]) -> Numbers:
    """Launches and their time: in all, and then for each kernel, the longest first."""
    rows = pd.concat([profile.launches[["name", "count", "time_ns"]] for profile in profiles])
    rows = rows.assign(time_ns=rows["time_ns"] * rows["count"])
    kernels = rows.groupby("name", observed=True).sum().sort_values("time_ns", ascending=False)
    return np.vstack([kernels.sum().to_numpy(float), kernels.to_numpy(float)])
