"""Time and peak memory of whole processes, as ratios to a baseline in the same run.

python -m benchmarks.speed [--quick] [--corpus DIR] [--hta-python PATH] [--older REV] [JOB...]
"""

from __future__ import annotations

import argparse
import gzip
import multiprocessing
import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

from benchmarks.exports import write_counters, write_details, write_kernel_trace
from benchmarks.measure import Cost, compare
from benchmarks.older import older_command
from benchmarks.reports import find_sample, write_report
from benchmarks.traces import write_trace

_GPUANAT = [sys.executable, "-m", "gpuanat"]
_READ_CSV = [sys.executable, "-c", "import sys, pandas; pandas.read_csv(sys.argv[1])"]
_LOAD_JSON = [sys.executable, "-c", "import sys, json; json.load(open(sys.argv[1]))"]
_CORPUS_TRACE = "traces/files/diffusion-sd35-compiled-mi300x.json.gz"
_SOURCE = Path(__file__).resolve().parent.parent / "src"
_RELEASE = "533ce4b"  # 0.1.0
_SMALL_MEGABYTES = 0.1  # five launches
_QUICK_SCALE = 0.03
_ROW = "{:<18}{:>18}{:>18}{:>22}{:>22}{:>26}"
Commands = tuple[list[str], list[str]]  # ours, and the baseline


@dataclass(frozen=True)
class Setting:
    folder: Path
    scale: float
    corpus: Path | None
    hta_python: str | None
    older: str


def _startup(setting: Setting) -> Commands:
    write_details(path := setting.folder / "small.csv", _SMALL_MEGABYTES)
    return [*_GPUANAT, "classify", str(path)], [sys.executable, "-c", "import pandas"]


def _details(megabytes: float, setting: Setting) -> Commands:
    write_details(path := setting.folder / "details.csv", megabytes * setting.scale)
    return [*_GPUANAT, "classify", str(path)], [*_READ_CSV, str(path)]


def _counters(rows: int, setting: Setting) -> Commands:
    write_counters(path := setting.folder / "counter_collection.csv", round(rows * setting.scale))
    return [*_GPUANAT, "classify", str(path), "--device", "mi300x"], [*_READ_CSV, str(path)]


def _trace(megabytes: float | None, setting: Setting) -> Commands:
    """With no size: the corpus's diffusion trace, or else a generated one as large."""
    path = setting.folder / "trace.json"
    if megabytes is None and setting.corpus:
        with gzip.open(setting.corpus / _CORPUS_TRACE) as packed, path.open("wb") as unpacked:
            shutil.copyfileobj(packed, unpacked)
    else:
        write_trace(path, (megabytes or 62) * setting.scale)
    return [*_GPUANAT, "classify", str(path)], [*_LOAD_JSON, str(path)]


def _hta(setting: Setting) -> Commands:
    script = Path(__file__).with_name("hta_baseline.py")
    return _trace(None, setting)[0], [str(setting.hta_python), str(script), str(setting.folder)]


def _small_exports(count: int, setting: Setting) -> Path:
    (folder := setting.folder / "exports").mkdir()
    for seed in range(round(count * setting.scale)):
        write_details(folder / f"{seed}.csv", _SMALL_MEGABYTES, seed)
    return folder


def _against_older(command: str, setting: Setting) -> Commands:
    older = older_command(setting.older, setting.folder / "older")
    folder = _small_exports(1000, setting)
    saved, options = str(setting.folder / "baseline.json"), ["-o", str(setting.folder / "a.html")]
    # `check` needs a baseline that both can read. For `report`, this only fills the bytecode cache.
    given = folder if command == "check" else folder / "0.csv"
    _run_once([*older, "check", str(given), "--save-baseline", saved])
    arguments = [command, str(folder), *(["--baseline", saved] if command == "check" else options)]
    return [*_GPUANAT, *arguments], [*older, *arguments]


def _by_launch(launches: int, counters: bool, setting: Setting) -> Commands:
    """The baseline reads and analyses the same file, but writes only a row for each kernel."""
    launches = round(launches * setting.scale)
    if counters:
        write_counters(path := setting.folder / "counter_collection.csv", 9 * launches)
    else:
        write_kernel_trace(path := setting.folder / "kernel_trace.csv", launches)
    by_kernel = [*_GPUANAT, "classify", str(path), "--device", "mi300x", "--format", "json"]
    return [*by_kernel, "--by", "launch"], by_kernel


def _run_once(command: list[str]) -> None:
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)


def _fill_caches() -> None:
    """An installed gpuanat has its bytecode cached, so the benchmark must have it too."""
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    _run_once([sys.executable, "-m", "compileall", "-q", str(_SOURCE)])
    _run_once([*_GPUANAT, "show", "levers"])


def _report(setting: Setting) -> Commands:
    folder = _small_exports(200, setting)
    ours = [*_GPUANAT, "report", str(folder), "-o", str(setting.folder / "report.html")]
    return ours, [*_GPUANAT, "classify", str(folder / "0.csv")]


def _ncu_report(setting: Setting) -> Commands:
    """JSON is the form that reads the most instruction tables."""
    sample = find_sample()
    assert sample is not None
    write_report(path := setting.folder / "many.ncu-rep", sample, round(1000 * setting.scale))
    arguments = ["classify", str(path), "--format", "json"]
    older = older_command(setting.older, setting.folder / "older")
    _run_once([*older, "classify", str(sample)])  # fills its bytecode cache
    return [*_GPUANAT, *arguments], [*older, *arguments]


class Job(NamedTuple):
    prepare: Callable[[Setting], Commands]
    most_time: float | None = None  # targets, as ratios to the baseline
    most_memory: float | None = None
    most_cpu: float | None = None
    most_megabytes: float | None = None
    most_runs: int | None = None  # a long job varies less, and needs fewer


JOBS = {
    "startup": Job(_startup, 1.6),
    "details-30": Job(partial(_details, 30), 1.3),
    "details-300": Job(partial(_details, 300), 1.0, 0.5),
    "counters-100k": Job(partial(_counters, 100_000), 1.5),
    "counters-1m": Job(partial(_counters, 1_000_000), 1.5),
    "trace-62": Job(partial(_trace, None), 1.0),
    "trace-620": Job(partial(_trace, 620), 1.0, 0.5, most_runs=3),
    "hta": Job(_hta, 0.25, most_runs=3),
    "report-200": Job(_report, 12.0),
    "ncu-rep-1000": Job(_ncu_report, 1.5, most_runs=3),
    "check-1000": Job(partial(_against_older, "check"), most_cpu=0.5, most_runs=3),
    "report-1000": Job(partial(_against_older, "report"), most_cpu=0.5, most_runs=5),
    "launches-200k": Job(partial(_by_launch, 200_000, True), most_megabytes=350, most_runs=1),
    "launches-1m": Job(partial(_by_launch, 10**6, False), most_megabytes=1000, most_runs=1),
}


def _options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("jobs", nargs="*", metavar="JOB", help=f"of {', '.join(JOBS)}; or all")
    parser.add_argument("--quick", action="store_true", help="small inputs, once: only a check")
    parser.add_argument("--runs", type=int, default=5, help="runs to take the median of")
    parser.add_argument("--corpus", type=Path, metavar="DIR", help="use its real 62 MB trace")
    parser.add_argument("--hta-python", metavar="PATH", help="one with HolisticTraceAnalysis")
    parser.add_argument(
        "--older",
        default=_RELEASE,
        metavar="REV",
        help="a git revision or a checkout to compare with",
    )
    options = parser.parse_args()
    if unknown := set(options.jobs) - JOBS.keys():
        parser.error(f"no such job: {', '.join(sorted(unknown))}")
    if options.corpus and not (options.corpus / _CORPUS_TRACE).is_file():
        parser.error(f"{options.corpus} has no {_CORPUS_TRACE}")
    return options


def _measure(job: Job, options: argparse.Namespace) -> tuple[Cost, Cost]:
    scale, runs = (
        (_QUICK_SCALE, 1)
        if options.quick
        else (1, min(options.runs, job.most_runs or options.runs))
    )
    with tempfile.TemporaryDirectory(prefix="gpuanat-speed-") as folder:
        # Linux counts a parent's peak memory towards its child's, so this process stays small.
        with multiprocessing.Pool(1) as pool:
            setting = Setting(
                Path(folder), scale, options.corpus, options.hta_python, options.older
            )
            commands = pool.apply(job.prepare, (setting,))
        return compare(*commands, runs)


def _judged(value: float, most: float | None, quick: bool, unit: str = "x") -> str:
    shown = f"{value:.2f}x" if unit == "x" else f"{value:.0f}{unit}"
    if most is None:
        return shown
    verdict = "" if quick else " met" if value <= most else " MISSED"
    return f"{shown} ({most:g}{unit}){verdict}"


def main() -> int:
    """Exits with 1 if a target is missed."""
    options, missed = _options(), False
    _fill_caches()
    targets = (f"{cost} (target)" for cost in ("CPU", "time", "memory"))
    print(_ROW.format("job", "gpuanat", "baseline", *targets))
    for name in options.jobs or JOBS:
        if name == "hta" and not options.hta_python:
            print(f"{name:<18}skipped: it needs --hta-python")
            continue
        if name == "ncu-rep-1000" and not (find_sample() and find_spec("ncu_report")):
            print(f"{name:<18}skipped: it needs ncu-report, and an ncu with its samples")
            continue
        job = JOBS[name]
        ours, baseline = costs = _measure(job, options)
        row = _ROW.format(
            name,
            *(f"{cost.seconds:.2f} s {cost.peak_bytes / 1e6:5.0f} MB" for cost in costs),
            _judged(ours.cpu_seconds / baseline.cpu_seconds, job.most_cpu, options.quick),
            _judged(ours.seconds / baseline.seconds, job.most_time, options.quick),
            _judged(ours.peak_bytes / 1e6, job.most_megabytes, options.quick, " MB")
            if job.most_megabytes
            else _judged(ours.peak_bytes / baseline.peak_bytes, job.most_memory, options.quick),
        )
        print(row, flush=True)
        missed |= "MISSED" in row
    if options.quick:
        print("Inputs were cut to a few percent, so these ratios say nothing of the targets.")
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
