"""The part of a page's address after `#`. It depends on names alone, so a rebuild keeps it."""

from __future__ import annotations

import hashlib
import re
from collections import Counter
from collections.abc import Sequence
from functools import lru_cache
from urllib.parse import quote

from gpuanat.core.results.findings import ProfileFindings
from gpuanat.render.text import printable
from gpuanat.render.wording import batch_phrases

_PLAIN_NAME = re.compile(r"[\w.:/-]{1,80}", re.ASCII)
_FUNCTION = re.compile(r"\b(\w{1,40})[<(]", re.ASCII)


def profile_keys(profiles: Sequence[ProfileFindings]) -> list[str]:
    """Each profile's path as it was given, with its rank, process or GPU."""
    folder = batch_phrases.common_folder(profiles)
    seen: Counter[str] = Counter()
    keys = []
    for title in batch_phrases.titles(profiles):
        seen[title] += 1
        keys.append(printable(folder + title) + (f" {seen[title]}" if seen[title] > 1 else ""))
    return keys


def of_profile(key: str) -> str:
    return f"profile={quote(key)}"


@lru_cache(maxsize=4096)
def row_key(name: str) -> str:
    """The name of a kernel, an operator or a module if it is plain, and else a word and a hash."""
    if _PLAIN_NAME.fullmatch(name):
        return name
    digest = hashlib.blake2s(name.encode(errors="backslashreplace"), digest_size=5).hexdigest()
    function = _FUNCTION.search(name[:200])
    return f"{function[1]}-{digest}" if function else digest
