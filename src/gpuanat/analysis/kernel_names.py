"""Short names for kernels, and what a name tells of its kernel."""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from functools import lru_cache

from gpuanat.core.collectives import COLLECTIVE_WORDS, is_communication_kernel
from gpuanat.core.names import demangled, name_parts
from gpuanat.core.taxonomy import NameRules
from gpuanat.core.units import shortened

_LONGEST = 52
_LONGEST_TEMPLATE = 24
_LONGEST_MARK = 20
_NAMES_REMEMBERED = 16384  # the files of a batch mostly repeat the same kernels
_WORDS = re.compile(r"[A-Za-z_]\w*|\d+")
_FUNCTOR = re.compile(r"[A-Za-z_]{4}<")
_LABEL = re.compile(r"\w+[(\[]\d[\w ,.]*[)\]]")  # such as gemm(128): a size, not a signature
_PIECES = re.compile(r"[A-Za-z0-9]+")


def short_names(names: Iterable[str], rules: NameRules) -> dict[str, str]:
    """A recognisable short name for each name. No two are the same."""
    sharing: dict[str, list[str]] = defaultdict(list)
    for name in sorted(set(names)):
        sharing[stem(name, rules)].append(name)
    short: dict[str, str] = {}
    taken = {shared for shared, alike in sharing.items() if len(alike) == 1}
    for shared, alike in sharing.items():
        if len(alike) == 1:
            short[alike[0]] = shared
            continue
        repeats: Counter[str] = Counter()
        for name, mark in zip(alike, _marks(alike), strict=True):
            label = marked = f"{shared} [{shortened(mark, _LONGEST_MARK)}]" if mark else shared
            while label in taken:
                repeats[marked] += 1
                label = f"{marked} #{repeats[marked] + 1}"
            taken.add(label)
            short[name] = label
    return short


def stem(name: str, rules: NameRules) -> str:
    """A name's short form, which other kernels may share."""
    return _stem(name, rules.filler_words)


@lru_cache(maxsize=_NAMES_REMEMBERED)
def _stem(name: str, filler_words: str) -> str:
    if len(name) <= _LONGEST and _LABEL.fullmatch(name):
        return name
    function, template = name_parts(name)
    wraps_functor = _FUNCTOR.search(template) is not None
    if len(template) > _LONGEST_TEMPLATE or wraps_functor:
        # A generic wrapper is known by the functor that it wraps.
        filler = filler_words.split()
        telling = (w for w in _WORDS.findall(template) if len(w) > 3 and w not in filler)
        template = next(telling, shortened(template, _LONGEST_TEMPLATE))
    if not template:
        return shortened(function, _LONGEST) or "(unnamed)"
    room = max(_LONGEST - len(function) - 2, _LONGEST_TEMPLATE)
    return f"{shortened(function, _LONGEST - 10)}<{shortened(template, room)}>"


def _marks(alike: Sequence[str]) -> list[str]:
    """For each name, the piece of it that the fewest of the others have."""
    pieces = [_PIECES.findall(demangled(name)) for name in alike]
    spread = Counter(piece for own in pieces for piece in set(own))
    return [
        min((p for p in own if spread[p] < len(alike)), key=spread.__getitem__, default="")
        for own in pieces
    ]


def family_of(name: str, rules: NameRules) -> str | None:
    """The family that a name suggests. The function's own name outranks its template's words."""
    return _family_of(name, tuple(rules.families.items()))


@lru_cache(maxsize=_NAMES_REMEMBERED)
def _family_of(name: str, families: tuple[tuple[str, str], ...]) -> str | None:
    if is_communication_kernel(name):
        return "communication"
    for text in name_parts(name):
        if COLLECTIVE_WORDS.search(text.lower()):
            return "communication"
        for family, pattern in families:
            if re.search(pattern, text.lower()):
                return family
    return None


def has_trait(name: str, trait: str, rules: NameRules) -> bool:
    return _shows(name, rules.traits[trait])


@lru_cache(maxsize=_NAMES_REMEMBERED)
def _shows(name: str, pattern: str) -> bool:
    return re.search(pattern, demangled(name).lower()) is not None
