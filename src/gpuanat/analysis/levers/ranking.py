"""From each launch's estimates to a kernel's advice: its levers, and what will not help."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Iterator
from typing import Any, NamedTuple

import msgspec
import numpy as np
from numpy.typing import NDArray

from gpuanat.analysis.levers import wording
from gpuanat.analysis.levers.estimate import EVERY_UNIT, GUESS, saving
from gpuanat.analysis.levers.registry import RULES
from gpuanat.analysis.levers.rules import PLACES_FOR_GUESSES, LeverEstimate
from gpuanat.analysis.metrics.table import Row, sums
from gpuanat.analysis.profile_analysis import ProfileAnalysis
from gpuanat.analysis.verdicts.evidence import EvidenceWriter, LaunchVerdict
from gpuanat.core import units
from gpuanat.core.arrays import Indices
from gpuanat.core.profile import Mask, Numbers, first_known, ratio
from gpuanat.core.results.findings import CONFIDENCES, Lever

# Waste that other tools flag, so it is worth saying when fixing it would gain nothing.
_WASTE = {"coalesce-accesses", "avoid-bank-conflicts", "avoid-register-spills", "reduce-divergence"}
_ANY_SIGN = ["the busiest unit is at {busiest_pct}"]
_LATER = "; this is a later step"


class _Offer(NamedTuple):
    """One lever's best rule for each of the launches that it applies to."""

    launch: Indices
    rule: Indices  # a place among the lever's rules
    speedup: Numbers
    low: Numbers
    high: Numbers
    chance: Numbers  # that the change is the right next step
    confidence: Indices
    later: Mask
    next_limit: Indices


def group_levers(
    analysis: ProfileAnalysis, codes: Indices, typical: Indices
) -> tuple[dict[int, list[Lever]], dict[int, list[str]]]:
    """Each group's levers by expected gain, and the waste in it that is not worth fixing."""
    by_lever: dict[str, list[LeverEstimate]] = defaultdict(list)
    for estimate in analysis.estimates:
        by_lever[estimate.lever].append(estimate)
    weights = sums(codes, analysis.launches.weight)
    levers: dict[int, list[tuple[float, Lever]]] = defaultdict(list)
    futile: dict[int, list[str]] = defaultdict(list)
    for name, rules in by_lever.items():
        offer = _best_offer(analysis, rules)
        offered = dict(_levers(analysis, rules, offer, codes, typical, weights))
        for code, lever in offered.items():
            levers[code].append(lever)
        if name in _WASTE:
            seen = (typical[codes[offer.launch]] == offer.launch) & (offer.confidence != GUESS)
            places = np.flatnonzero(seen & ~np.isin(codes[offer.launch], list(offered)))
            for place, row in zip(
                places, analysis.launches.rows(offer.launch[places]), strict=True
            ):
                line = _dismissal(analysis, name, offer.next_limit[place], row)
                futile[int(codes[offer.launch[place]])].append(line)
    return {code: _ranked(offered) for code, offered in levers.items()}, futile


def _ranked(offered: list[tuple[float, Lever]]) -> list[Lever]:
    """By the share of the kernel's own time that each is expected to save."""
    ordered = [lever for _, lever in sorted(offered, key=lambda one: -round(one[0], 6))]
    ordered[0] = msgspec.structs.replace(ordered[0], why=ordered[0].why.removesuffix(_LATER))
    return [
        lever
        for place, lever in enumerate(ordered)
        if place < PLACES_FOR_GUESSES or lever.confidence != CONFIDENCES[GUESS]
    ]


def _best_offer(analysis: ProfileAnalysis, rules: list[LeverEstimate]) -> _Offer:
    launches = analysis.launches
    at = np.flatnonzero(np.any([~np.isnan(rule.speedup) for rule in rules], axis=0))

    def stacked(field: str) -> NDArray[Any]:
        values = (np.asarray(getattr(rule, field)) for rule in rules)
        return np.array([one[at] if one.ndim else np.full(len(at), one) for one in values])

    def by_confidence(prefix: str) -> Numbers:
        return np.array([launches.threshold(f"{prefix}_{level}") for level in CONFIDENCES])

    speedups, confidences, later = (
        stacked("speedup"),
        stacked("confidence"),
        stacked("steps_before"),
    )
    chances = by_confidence("chance")[confidences]
    chances = chances * launches.threshold("chance_of_later_step") ** later
    expected = chances * saving(speedups)
    best = first_known(expected, -1.0).argmax(axis=0), np.arange(len(at))
    spread = by_confidence("spread")[confidences[best]]
    # A range that would pass the best case moves down, and keeps its width.
    high = np.fmin(speedups[best] * spread, stacked("best_case")[best])
    return _Offer(
        launch=at,
        rule=best[0],
        speedup=speedups[best],
        low=np.fmax(high / spread**2, 1),
        high=high,
        chance=chances[best],
        confidence=confidences[best],
        later=later[best] > 0,
        next_limit=stacked("next_limit")[best],
    )


def _levers(
    analysis: ProfileAnalysis,
    rules: list[LeverEstimate],
    offer: _Offer,
    codes: Indices,
    typical: Indices,
    weights: Numbers,
) -> Iterator[tuple[int, tuple[float, Lever]]]:
    """The lever for each group in which it is worthwhile, with the share that it should save."""
    launches, name = analysis.launches, rules[0].lever
    group, weight = codes[offer.launch], launches.weight[offer.launch]
    saved = weight * saving(offer.speedup)
    each = (saved, weight * saving(offer.low), weight * saving(offer.high), saved * offer.chance)
    speedups = ratio(weights, weights - [sums(group, part, len(weights)) for part in each[:3]])
    groups = np.flatnonzero(speedups[0] >= launches.threshold("worthwhile_speedup"))
    if not len(groups):
        return
    worth = analysis.gain_weights[offer.launch]
    gains = np.array([sums(group, part * worth, len(weights)) for part in each])
    # The values quoted are the typical launch's, or else those of the launch that gains most.
    preference = np.where((typical[group] == offer.launch) & (saved > 0), np.inf, saved)
    most = np.full(len(weights), -np.inf)
    np.fmax.at(most, group, preference)
    leaders = np.flatnonzero(preference == most[group])
    first_leader = np.full(len(weights), len(group))
    np.minimum.at(first_leader, group[leaders], leaders)
    quoted = first_leader[groups]
    expected_shares = ratio(sums(group, each[3], len(weights)), weights).tolist()
    worded = launches.taxonomy.levers[name].rules
    for code, place, row, (speedup, low, high), (gain, gain_low, gain_high, expected) in zip(
        groups.tolist(),
        quoted.tolist(),
        launches.rows(offer.launch[quoted]),
        speedups[:, groups].T.tolist(),
        gains[:, groups].T.tolist(),
        strict=True,
    ):
        rule = rules[offer.rule[place]].rule
        why = wording.seen(worded[rule].seen, row) or wording.seen(_ANY_SIGN, row)
        why += _LATER if offer.later[place] else ""
        lever = wording.lever(launches.taxonomy, launches.device, name, why, speedup, gain, rule)
        ranged = msgspec.structs.replace(
            lever,
            speedup_low=low,
            speedup_high=high,
            gain_low=gain_low,
            gain_high=gain_high,
            confidence=CONFIDENCES[offer.confidence[place]],
            expected_gain=expected,
        )
        yield code, (expected_shares[code], ranged)


def _dismissal(analysis: ProfileAnalysis, lever: str, next_limit: int, row: Row) -> str:
    taxonomy = analysis.launches.taxonomy
    reason = "it takes too little of the time"
    if next_limit >= 0:
        unit = EVERY_UNIT[next_limit]
        writer = EvidenceWriter(taxonomy, analysis.launches.device)
        title = "load/store pipe" if unit == "load_store" else writer.title(unit)
        reason = f"the next limit ({title}, at {units.percent(row[f'{unit}_pct'])}) would remain"
    return f"{taxonomy.levers[lever].title}: the waste is there, but {reason}."


def will_not_help(analysis: ProfileAnalysis, launch: LaunchVerdict) -> list[str]:
    taxonomy, row = analysis.launches.taxonomy, launch.row
    limiter = taxonomy.limiters.get(launch.verdict.limiter or "")
    lines = []
    has_body = row.get("time_ns", 0) > taxonomy.threshold("launch_bound_ns")
    if launch.verdict.limiter == "launch" and has_body:
        return []
    saturated = row.get("busiest_pct", 0) >= taxonomy.threshold("saturated_pct")
    sure_of_latency = launch.verdict.bound == "latency" and launch.verdict.confidence != "low"
    if launch.verdict.bound == "mixed":
        lines.append("Relieving one side alone, because the other is nearly as busy.")
    elif limiter and limiter.will_not_help and (saturated or sure_of_latency):
        lines.append(limiter.will_not_help)
    if saturated and row.get("occupancy_pct", 100) < taxonomy.threshold("roomy_occupancy_pct"):
        lines.append(
            f"Raising occupancy from {units.percent(row['occupancy_pct'])}, "
            "because a unit is already saturated."
        )
    return lines


def at_roof(analysis: ProfileAnalysis, launch: LaunchVerdict, levers: list[Lever]) -> bool:
    """A unit that does the kernel's own work is saturated, and there is no waste to fix."""
    limit, row = analysis.launches.threshold, launch.row
    limiter = launch.verdict.limiter
    # On a part with little FP64, a full FP64 pipe is the fault, not the goal.
    essential = limiter in ("dram", "matrix", "fp32", "fp16") or (
        limiter == "fp64" and row.get("fp32_over_fp64", math.inf) <= limit("scarce_fp64_factor")
    )
    essential |= row.get("matrix_pct", 0) >= limit("saturated_pct")
    roof = min(limit("saturated_pct"), row["achievable_pct"])
    reached = roof <= row.get("busiest_pct", 0) <= limit("impossible_pct")
    if not (essential and reached):
        return False
    less_work = {rule.lever for rule in RULES.values() if rule.reduces_work}
    return all(lever.id in less_work for lever in levers)
