"""A comparison or a prediction as CSV and as Markdown."""

from __future__ import annotations

from msgspec import UNSET

from gpuanat.core.results.comparison import Diff
from gpuanat.render.text import csv_table, markdown, markdown_table
from gpuanat.render.wording import diff_phrases as words
from gpuanat.render.wording.wall_phrases import account

_SIDE_FIELDS = ("name", "short_name", "launches", "time_ns", "bound", "limiter")


def kernel_records(diff: Diff) -> list[dict[str, object]]:
    """A flat record for each kernel."""
    ranged = any(kernel.speedup_range is not UNSET for kernel in diff.kernels)
    records = []
    for kernel in diff.kernels:
        low, high = kernel.speedup_range or (None, None)
        sides = {"before": kernel.before, "after": kernel.after}
        record: dict[str, object] = {
            f"{when}_{field}": getattr(side, field, None)
            for when, side in sides.items()
            for field in _SIDE_FIELDS
        }
        record["speedup"] = kernel.speedup
        record |= {"speedup_low": low, "speedup_high": high} if ranged else {}
        record |= {
            name: getattr(kernel, name) for name in ("launch_speedup", "noise", "matched_by")
        }
        record["why"] = "; ".join(kernel.why)
        record["lever"] = kernel.lever and kernel.lever.id
        record["lever_estimated_speedup"] = kernel.lever and kernel.lever.estimated_speedup
        record["lever_outcome"] = kernel.lever and kernel.lever.outcome
        if diff.step_speedup:
            record |= {
                f"{when}_step_time_ns": side and side.step_time_ns for when, side in sides.items()
            }
            record["step_speedup"] = kernel.step_speedup
        records.append(record)
    return records


def comparison_csv(diff: Diff) -> str:
    records = kernel_records(diff)
    return csv_table(list(records[0]), (list(record.values()) for record in records))


def comparison_markdown(diff: Diff, top: int) -> str:
    shown = words.top_kernels(diff, top)
    header = words.columns(shown)
    blocks = ["".join(f"- **{label}**: {markdown(text)}\n" for label, text in words.summary(diff))]
    if diff.wall:
        blocks.append(markdown_table(*account(diff.wall)))
    if diff.steps:
        blocks.append(markdown_table(*words.series(diff)))
    blocks.append(
        markdown_table(
            words.headings(diff, header), ([words.cells(k)[name] for name in header] for k in shown)
        )
    )
    blocks += [f"{markdown(note)}\n" for note in words.notes(diff, shown)]
    for kernel in shown:
        if lines := words.explanation(kernel):
            blocks.append(f"### {markdown(words.title(kernel))}\n")
            blocks.append("".join(f"- {label}: {markdown(text)}\n" for label, text in lines))
    if diff.warnings:
        blocks.append("### Warnings\n")
        blocks.append("".join(f"- {markdown(notice.message)}\n" for notice in diff.warnings))
    return "\n".join(blocks)
