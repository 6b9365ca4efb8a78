"""The outcomes of a check, in words and cells."""

from __future__ import annotations

from collections import Counter

from gpuanat.core.results.gate import FAILED, PASSED, UNSURE, Check, Outcome

HEADER = ["result", "kernel", "rule", "value and limit", "likely cause"]
MOST_ROWS = 50  # of each table; a pull request's comment holds 65,536 characters


def subject(outcome: Outcome, with_source: bool) -> str:
    name = "the workload" if outcome.short_name is None else outcome.short_name
    return f"{name} in {outcome.source}" if with_source else name


def tally(check: Check) -> str:
    counts = Counter(outcome.status for outcome in check.outcomes)
    parts = [
        f"{counts[status]:,} {status}" for status in (FAILED, UNSURE, PASSED) if counts[status]
    ]
    verdict = "passed" if check.passed else "failed"
    text = f"The check {verdict}. Results: {', '.join(parts) or 'none'}."
    if counts[UNSURE]:
        text += " Unsure results " + (
            "count as failures here." if check.strict else "fail only under --strict."
        )
    return text


def outcome_rows(check: Check, outcomes: list[Outcome]) -> list[list[str]]:
    """The cells under HEADER, for as many of the outcomes as a table holds."""
    several = len({outcome.source for outcome in check.outcomes}) > 1
    return [
        [o.status, subject(o, several), o.rule, o.message, o.cause or ""]
        for o in outcomes[:MOST_ROWS]
    ]
