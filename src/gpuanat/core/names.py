"""Taking C++ kernel names apart, and matching them against users' patterns."""

from __future__ import annotations

import fnmatch
import re
from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple

PROFILER_STEP = r"^ProfilerStep#\d+$"  # the range that PyTorch's profiler puts around each step
# The demangler recurses, and a name's tail adds nothing that people would read.
_LONGEST_PARSED = 8192
_ANONYMOUS = re.compile(r"\(anonymous namespace\)::|<?unnamed>::|_GLOBAL__N_\w*::")
# A return type whose condition may hold a `>`, which would unbalance the brackets.
_ENABLE_IF = re.compile(r"\A(?:typename )?(?:\w+::)*enable_if<.*?>::type (?=\w)")
_SIGNATURE = re.compile(r"(?:void|int|auto|static|typename) |[\w.$]*::|[\w.$]+[<(\[]")
_TOKENS = re.compile(r"[<>()\[\], ]|[^<>()\[\], ]+")
_SCOPES = re.compile(r"\b\w+::")
_CASTS = re.compile(r"\((?:unsigned |long )*(?:int|long|bool|short|char)\)")


class NameParts(NamedTuple):
    function: str  # with no return type, namespace or arguments
    template: str  # what stands between its angle brackets, with no namespaces


def demangled(name: str) -> str:
    if not name.startswith("_Z") or len(name) > _LONGEST_PARSED:
        return name
    import pycxxfilt

    try:
        return pycxxfilt.demangle(name) or name
    except ValueError:
        return name


@lru_cache(maxsize=65536)
def name_parts(name: str) -> NameParts:
    """The function and its template arguments. Text that is not a C++ signature stays whole."""
    text = _ANONYMOUS.sub("", demangled(name)[:_LONGEST_PARSED]).strip()
    text = _ENABLE_IF.sub("void ", text)
    if not _SIGNATURE.match(text):
        return NameParts(text, "")
    function, template = "", list[str]()
    # Only angle brackets nest: ncu's simplified names leave the other kinds unbalanced.
    depth, word_starts = 0, True
    for token in _TOKENS.findall(text):
        depth -= token == ">" and depth > 0
        if depth > 0:
            template.append(token)
        elif token in "([," and function:
            break
        elif token == " ":
            word_starts = True
        elif token not in "<>()[]," and (word_starts or token.startswith("::")):
            function, template, word_starts = token, [], False
        depth += token == "<"
    arguments = _CASTS.sub("", _SCOPES.sub("", "".join(template))).strip()
    return NameParts(function.rpartition("::")[2] or text, arguments)


def glob_pattern(glob: str) -> re.Pattern[str]:
    """Matches in any case. `*` and `?` are the only wildcards, as brackets are common in names."""
    return re.compile(fnmatch.translate(glob.replace("[", "[[]")), re.IGNORECASE)


def spellings(name: str) -> tuple[str, ...]:
    """The texts by which a glob can pick a kernel."""
    function, template = name_parts(name)
    return name, demangled(name), function, f"{function}<{template}>"


def matching(names: Iterable[str], pattern: str) -> list[str]:
    """The names that a glob picks: by the whole name, demangled too, or by the bare function."""
    glob = glob_pattern(pattern)
    return [name for name in names if any(glob.match(text) for text in spellings(name))]
