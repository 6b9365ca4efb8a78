"""The classification as CSV and as Markdown."""

from __future__ import annotations

from collections.abc import Iterator

from gpuanat.core import units
from gpuanat.core.columns import CORE_METRICS
from gpuanat.core.results.findings import By, Findings, Place, ProfileFindings
from gpuanat.core.titles import device_title, profile_title
from gpuanat.render.text import csv_table, markdown, markdown_code, markdown_table
from gpuanat.render.wording import phrases, places

_KERNEL_FIELDS = (
    "name",
    "short_name",
    "id",
    "launches",
    "time_ns",
    "share",
    "bound",
    "limiter",
    "confidence",
    "basis",
)
_MODEL_FIELDS = ("op", "op_shapes", "module", "time_lost_ns")
_LEVER_RANGE_FIELDS = ("speedup_low", "speedup_high", "gain_low", "gain_high", "confidence")
_MARKDOWN_LEVERS = 5


def kernel_records(findings: Findings) -> list[dict[str, object]]:
    """A flat record for each row of every profile."""
    return list(each_kernel_record(findings))


def each_kernel_record(findings: Findings) -> Iterator[dict[str, object]]:
    return (
        {
            "source": profile.source,
            "profile": place,
            "rank": profile.rank,
            "process": profile.process,
            "gpu": profile.device.index,
            "device": profile.device.id or profile.device.name,
            **{field: getattr(kernel, field) for field in _KERNEL_FIELDS},
            **{metric: kernel.metrics[metric] for metric in CORE_METRICS},
            "lever": kernel.levers[0].id if kernel.levers else None,
            "lever_speedup": kernel.levers[0].speedup if kernel.levers else None,
            "lever_gain": kernel.levers[0].gain if kernel.levers else None,
            "evidence": "; ".join(kernel.evidence),
            **{
                f"lever_{field}": getattr(kernel.levers[0], field) if kernel.levers else None
                for field in _LEVER_RANGE_FIELDS
            },
            **{field: getattr(kernel, field) for field in _MODEL_FIELDS},
        }
        for place, profile in enumerate(findings.profiles)
        for kernel in profile.kernels
    )


def classification_csv(findings: Findings) -> str:
    records = kernel_records(findings)
    return csv_table(list(records[0]), (list(r.values()) for r in records)) if records else ""


def classification_markdown(findings: Findings, by: By, top: int) -> str:
    blocks = [
        block
        for profile in findings.profiles
        for block in _profile(profile, profile_title(profile, findings.profiles), by, top)
    ]
    if findings.errors:
        blocks.append("## Not read\n")
        blocks.append("".join(f"- {_one_line(error.message)}\n" for error in findings.errors))
    return "\n".join(blocks)


def _one_line(text: str) -> str:
    return markdown(" ".join(text.split()))


def _place_item(place: Place) -> str:
    text = f"   - At {markdown(places.label(place))} ({markdown(places.weight(place))})"
    return text + (f": {markdown_code(places.code(place))}\n" if places.code(place) else "\n")


def _profile(profile: ProfileFindings, title: str, by: By, top: int) -> Iterator[str]:
    shares = ", ".join(f"{bound} {share}" for bound, share in phrases.split(profile.workload))
    yield f"## {markdown(title)}\n"
    yield (
        f"**{phrases.bound_label(profile.workload.bound)}** ({markdown(shares)}) on "
        f"{markdown(device_title(profile.device))}: {phrases.totals(profile)}.\n"
    )
    if rows := phrases.overview_rows(profile):
        yield "".join(f"{f'- {name}:' if name else ' '} {markdown(text)}\n" for name, text in rows)
    shown = phrases.top_rows(profile, top)
    count = "id" if by == "launch" else "calls"
    name = "kernel" if by == "launch" else by
    yield markdown_table(
        [name, count, "time", "share", "bound", "limiter", "of roof", "confidence", "evidence"],
        (
            [
                phrases.row_name(kernel, by),
                str(kernel.id if by == "launch" and kernel.id is not None else kernel.launches),
                units.duration(kernel.time_ns),
                units.share(kernel.share),
                kernel.bound,
                kernel.limiter or units.MISSING,
                units.percent(kernel.metrics["busiest_pct"]),
                kernel.confidence,
                "; ".join(kernel.evidence[:2]),
            ]
            for kernel in shown
        ),
    )
    for note in (
        phrases.coverage(shown, profile),
        phrases.table_span(profile, by),
        phrases.slow_operators(profile),
        phrases.over_roof(shown),
        phrases.missing_evidence(profile),
    ):
        if note:
            yield f"{markdown(note)}\n"
    if levers := phrases.first_levers(profile, _MARKDOWN_LEVERS):
        yield f"### {phrases.levers_heading(profile)}\n"
        yield "".join(
            f"{place}. **{lever.title}**: "
            + markdown(f"{phrases.worth(lever)}. Seen: {lever.why}. {lever.change}")
            + "\n"
            + "".join(map(_place_item, lever.where))
            for place, lever in enumerate(levers, 1)
        )
    if profile.warnings:
        yield "### Warnings\n"
        yield "".join(f"- {_one_line(warning.message)}\n" for warning in profile.warnings)
