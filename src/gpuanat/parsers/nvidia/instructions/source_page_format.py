"""Recognises Nsight Compute's source page. Its reader is large, and is loaded only for one."""

from __future__ import annotations

import re

from gpuanat.parsers.base import lazy_format
from gpuanat.parsers.nvidia.instructions.spreadsheet import SpreadsheetChanges
from gpuanat.parsers.source import Source

# A search for a line end is many times quicker than one for `^`, and every file is searched.
_OPENING = re.compile(
    r'\n[ "]{0,3}(?:(?:kernel name|function name|file name|file path)[ "]{0,3}[,;\t|].*\n\s{0,20}'
    r'"{0,3}(?:address|line no|#)[ "]{0,3}[,;\t|]'
    r'|file (?:name|path)[ "]{0,3}[,;\t|].*\n\s{0,20}"{0,3}function name[ "]{0,3}[,;\t|])',
    re.IGNORECASE,
)
_CUT_OPENING = re.compile(
    r'\s*"(?:Kernel Name|File Path)","[^"]*(?:",?\s*(?:"[A-Z][\w ]{0,12}"?)?)?'
)
_FIRST_TITLES = ('"Kernel Name","', '"File Path","')
_SAMPLE_CHARACTERS = 4096


def is_cut_title(row: str) -> bool:
    return bool(row) and any(title.startswith(row) for title in _FIRST_TITLES)


def _recognises(source: Source) -> bool:
    start = source.text_head[:_SAMPLE_CHARACTERS]  # every text file comes here, so look at little
    text = SpreadsheetChanges(start).undone(source.text_head)
    is_cut = _CUT_OPENING.fullmatch(text) or (text[1:] and is_cut_title(text))
    return bool(_OPENING.search("\n" + text) or (source.text_head_is_whole and is_cut))


FORMAT = lazy_format(__package__, "ncu-source-csv", _recognises, "source_page")
