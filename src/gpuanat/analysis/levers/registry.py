"""The `@rule` decorator, and the check that the rules and the taxonomy agree.

A rule is a function that looks at all launches at once and returns an `Effect`:

    @rule("register-blocking")
    def reloads_from_shared_memory(kernel: RuleContext, blocking_speedup: float) -> Effect:
        ...

Its wording stands under its function's name in the lever's `rules`. Each parameter after the
first is an assumption, and gets the value of the threshold of that name.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import TypeVar

from gpuanat.analysis.levers.estimate import Effect, RuleContext
from gpuanat.core.errors import GpuanatError
from gpuanat.core.taxonomy import Taxonomy

RuleFunction = TypeVar("RuleFunction", bound=Callable[..., Effect])


@dataclass(frozen=True)
class Rule:
    lever: str
    function: Callable[..., Effect]
    needs_source: bool
    reduces_work: bool
    fallback: bool

    @cached_property
    def name(self) -> str:
        return self.function.__name__

    @cached_property
    def assumptions(self) -> tuple[str, ...]:
        code = self.function.__code__
        return code.co_varnames[1 : code.co_argcount]

    def effect(self, kernel: RuleContext) -> Effect:
        return self.function(kernel, *map(kernel.threshold, self.assumptions))


RULES: dict[tuple[str, str], Rule] = {}


def rule(
    lever: str, *, needs_source: bool = False, reduces_work: bool = False, fallback: bool = False
) -> Callable[[RuleFunction], RuleFunction]:
    """Declare a rule that offers `lever`.

    A rule that `needs_source` is for the user's own kernels, and only where counters were read.
    A rule that `reduces_work` changes what is computed, so it waits until no fault is left.
    A `fallback` is a likely change that only takes a place that the other rules leave free.
    """

    def register(function: RuleFunction) -> RuleFunction:
        RULES[lever, function.__name__] = Rule(
            lever, function, needs_source, reduces_work, fallback
        )
        return function

    return register


@lru_cache(maxsize=2)  # a batch asks for each of its files
def checked_rules(taxonomy: Taxonomy) -> list[Rule]:
    """The rules in the taxonomy's order. A mismatch is an error, whether or not the rule fires."""
    for declared in RULES.values():
        _check_rule(declared, taxonomy)
    worded = [(lever, name) for lever, entry in taxonomy.levers.items() for name in entry.rules]
    for lever, name in worded:
        if (lever, name) not in RULES:
            raise GpuanatError(
                f"there is no rule {name!r} for the lever {lever!r}",
                "name the wording after a function that is declared with @rule",
                *taxonomy.locate_lever(lever, ("rules", name)),
            )
    return [RULES[key] for key in worded]


def _check_rule(declared: Rule, taxonomy: Taxonomy) -> None:
    code, entry = declared.function.__code__, taxonomy.levers.get(declared.lever)
    if entry is None or declared.name not in entry.rules:
        raise GpuanatError(
            f"the taxonomy has no wording for the rule {declared.name!r} of {declared.lever!r}",
            "add it under the lever's `rules` in taxonomy/levers/",
            code.co_filename,
            code.co_firstlineno,
        )
    for name in declared.assumptions:
        if name not in taxonomy.thresholds:
            raise GpuanatError(
                f"the rule {declared.name!r} assumes {name!r}, which the taxonomy does not define",
                "add it in taxonomy/thresholds/",
                code.co_filename,
                code.co_firstlineno,
            )
