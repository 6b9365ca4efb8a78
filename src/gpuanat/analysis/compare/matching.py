"""Finds which kernel after a change is which kernel before it."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import NamedTuple

from gpuanat.analysis.compare.finder import KernelFinder, Kernels
from gpuanat.analysis.compare.snapshots import as_group
from gpuanat.core.baseline import KernelRecord
from gpuanat.core.columns import MULTIPLYING_FAMILIES
from gpuanat.core.names import demangled, name_parts

Pair = tuple[str, str]  # globs for the old and the new name

_WORDS = re.compile(r"[A-Za-z_]\w*|\d+")
_FOLDERS = re.compile(r"(?<![\w/.])(?:[A-Za-z]:[\\/]|/)(?:[^\s/\\<>(),]{1,255}[\\/])+")
_FIRST_WORD = re.compile(r"_*([A-Za-z][a-z]{2,})")
_HASH = re.compile(r"(?<![0-9A-Za-z])(?=[a-f]{0,64}\d)[0-9a-f]{6,64}(?![0-9A-Za-z])")
_NUMBERS = re.compile(r"[_.]?\d+(?:[xde]\d+)*[de]?(?![a-z])|\d+")
# Template words that tune a kernel, and do not tell what it computes.
_SETTINGS = re.compile(
    r"_*(true|false|const|(un)?signed|bool|char|short|long|u?int|float|double|half|nv_|b?fp?\d"
    r"|bfloat|hip_)\w*|\d+|u?l{0,2}",
    re.IGNORECASE,
)
_MOST_CANDIDATES = 40_000  # pairs scored for one key; past it the kernels stay unmatched
# Families whose kernels are a library's choice, and so have other names on another GPU.
LIBRARY_FAMILIES = (*MULTIPLYING_FAMILIES, "communication")


class Match(NamedTuple):
    before: KernelRecord
    after: KernelRecord
    by: str


class Matching(NamedTuple):
    matches: list[Match]
    vanished: list[KernelRecord]
    appeared: list[KernelRecord]


def match_kernels(
    before: Kernels, after: Kernels, pairs: Sequence[Pair] = (), other_gpu: bool = False
) -> Matching:
    """Apply the surest rule first, and each later rule to the kernels that are still unmatched."""
    found = Matching([], list(before), list(after))
    for old, new in _chosen_groups(before, after, pairs):
        found = _with_matches(found, [(old, new)], "pair")
    keys: list[tuple[str, Callable[[KernelRecord], Hashable]]] = [
        ("name", lambda kernel: kernel.name),
        ("name", lambda kernel: without_folders(demangled(kernel.name))),
        ("name", lambda kernel: name_parts(without_folders(kernel.name))),
        ("template", lambda kernel: (name_parts(kernel.name).function, _functor_words(kernel))),
        ("generated-name", lambda kernel: (_name_stem(kernel), _functor_words(kernel))),
    ]
    for by, key in keys:
        best = (pair for group in _grouped(found, key) for pair in _best_pairs(*group))
        found = _with_matches(found, best, by)
    found = _with_matches(found, _only_instances(found, before, after), "template")
    if len(before) == len(after) == 1:
        found = _with_matches(found, _grouped(found, lambda kernel: True), "only-kernel")
    if other_gpu:
        wrapped = (pair for group in _grouped(found, _wrapper_key) for pair in _by_count(*group))
        found = _with_matches(found, wrapped, "template")
        return _with_matches(found, _grouped(found, _library_family), "family")
    # Unequal numbers mean a fusion or a split, whose parts may well share a word or a shape.
    if len(found.vanished) == len(found.appeared):
        found = _with_matches(found, _unique(_grouped(found, _first_word)), "first-word")
        found = _with_matches(found, _unique(_grouped(found, _grids)), "launch-shape")
    return found


def without_folders(name: str) -> str:
    """Some compilers name a lambda after the path of its source file."""
    return _FOLDERS.sub("", name) if "/" in name or "\\" in name else name


Group = tuple[list[KernelRecord], list[KernelRecord]]


def _chosen_groups(before: Kernels, after: Kernels, pairs: Sequence[Pair]) -> list[Group]:
    """Pairs that share a kernel become one group, as `a=fused` and `b=fused` do."""
    groups: list[tuple[set[str], set[str]]] = []
    finders = KernelFinder(before), KernelFinder(after)
    for old_glob, new_glob in pairs:
        old = {kernel.name for kernel in finders[0].find(old_glob)}
        new = {kernel.name for kernel in finders[1].find(new_glob)}
        if not old or not new:
            continue
        for other in [group for group in groups if group[0] & old or group[1] & new]:
            groups.remove(other)
            old, new = old | other[0], new | other[1]
        groups.append((old, new))
    return [
        ([k for k in before if k.name in old], [k for k in after if k.name in new])
        for old, new in groups
    ]


def _with_matches(found: Matching, groups: Iterable[Group], by: str) -> Matching:
    groups = list(groups)
    old = {id(kernel) for group in groups for kernel in group[0]}
    new = {id(kernel) for group in groups for kernel in group[1]}
    return Matching(
        [*found.matches, *(Match(as_group(a), as_group(b), by) for a, b in groups)],
        [kernel for kernel in found.vanished if id(kernel) not in old],
        [kernel for kernel in found.appeared if id(kernel) not in new],
    )


def _grouped(found: Matching, key: Callable[[KernelRecord], Hashable]) -> list[Group]:
    """Group the unmatched kernels of both sides by key. A key of None matches nothing."""
    groups: dict[Hashable, Group] = defaultdict(lambda: ([], []))
    if found.vanished and found.appeared:
        for side, kernels in enumerate((found.vanished, found.appeared)):
            for kernel in kernels:
                groups[key(kernel)][side].append(kernel)
    return [group for shared, group in groups.items() if shared is not None and all(group)]


def _unique(groups: Iterable[Group]) -> list[Group]:
    return [group for group in groups if len(group[0]) == len(group[1]) == 1]


def _only_instances(found: Matching, before: Kernels, after: Kernels) -> list[Group]:
    """If each side has one instance of a template, they match whatever their arguments are."""

    def function(kernel: KernelRecord) -> str:
        return name_parts(kernel.name).function

    if not (groups := _grouped(found, function)):
        return []
    everywhere = _unique(_grouped(Matching([], list(before), list(after)), function))
    once = {function(old[0]) for old, _ in everywhere}
    return [group for group in groups if function(group[0][0]) in once]


def _best_pairs(old: list[KernelRecord], new: list[KernelRecord]) -> list[Group]:
    """Pair one to one: by launch shape, then by the words of the name, then by file order."""
    if len(old) == len(new) == 1:
        return [(old, new)]
    if len(old) * len(new) > _MOST_CANDIDATES:
        return []
    then, now = ([(_grids(k) or frozenset(), _words(k)) for k in side] for side in (old, new))
    scored = sorted(
        (-overlap(a[0], b[0]), -overlap(a[1], b[1]), abs(i - j), i, j)
        for i, a in enumerate(then)
        for j, b in enumerate(now)
    )
    partner: dict[int, int] = {}
    taken: set[int] = set()
    for *_, i, j in scored:
        if i not in partner and j not in taken:
            partner[i] = j
            taken.add(j)
    return [([old[i]], [new[j]]) for i, j in partner.items()]


def _by_count(old: list[KernelRecord], new: list[KernelRecord]) -> list[Group]:
    """Pair by launch count. Launch shapes differ between GPUs, but the counts do not."""
    ranked = (sorted(side, key=lambda kernel: -kernel.launches) for side in (old, new))
    return [([a], [b]) for a, b in zip(*ranked, strict=False)]


def overlap(one: frozenset[Hashable], other: frozenset[Hashable]) -> float:
    return len(one & other) / (len(one | other) or 1)


def _words(kernel: KernelRecord) -> frozenset[Hashable]:
    return frozenset(enumerate(_WORDS.findall(" ".join(name_parts(kernel.name)))))


def _functor_words(kernel: KernelRecord) -> frozenset[str]:
    """The template words that say what is computed: `Add` in `elementwise<4, Add, float>`."""
    words = _WORDS.findall(name_parts(without_folders(kernel.name)).template)
    return frozenset(_NUMBERS.sub("", word) for word in words if not _SETTINGS.fullmatch(word))


def _wrapper_key(kernel: KernelRecord) -> tuple[str, frozenset[str]] | None:
    """A key for a wrapper and its functor. Each vendor has its own variant of the wrapper."""
    functor = _functor_words(kernel)
    return (name_parts(kernel.name).function.partition("_")[0], functor) if functor else None


def _name_stem(kernel: KernelRecord) -> str:
    """The function's name without the counters, hashes and tile sizes that generators put in it."""
    return _NUMBERS.sub("", _HASH.sub("", name_parts(kernel.name).function)).strip("_.")


def _first_word(kernel: KernelRecord) -> str | None:
    """People name the next attempt `sgemm_tiled` after `sgemm_naive`."""
    word = _FIRST_WORD.match(name_parts(kernel.name).function)
    return word[1] if word and not _functor_words(kernel) else None


def _grids(kernel: KernelRecord) -> frozenset[Hashable] | None:
    return frozenset(s.key for s in kernel.shapes if s.blocks is not None) or None


def _library_family(kernel: KernelRecord) -> str | None:
    return kernel.family if kernel.family in LIBRARY_FAMILIES else None
