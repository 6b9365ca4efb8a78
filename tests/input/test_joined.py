"""Exports that stand end to end in one file are all read."""

import gzip
from functools import cache
from itertools import permutations

import pytest

import gpuanat
from tests.input.helpers import EXAMPLES, warning_codes, write

FILES = [
    "nvidia/a100-metrics.csv",
    "nvidia/a100-console.txt",
    "traces/nsys-gpu-trace.csv",
    "traces/nsys-stats.txt",
    "traces/nvprof-summary.txt",
    "amd/rocprof-v2.csv",
    "summaries/trtexec.json",
    "nvidia/a100-gui-transposed.csv",
    "traces/nsys-kernel-summary.json",
    "traces/nvprof-gpu-trace.csv",
]
TRACE = (
    '{"schemaVersion":1,"traceEvents":[{"ph":"X","cat":"kernel","name":"k","pid":0,"tid":7,'
    '"ts":1000,"dur":%d,"args":{"device":0,"stream":7,"correlation":1}}]}'
)


def totals(profiles):
    return [
        (one.format, (one.launches["count"] * one.launches["time_ns"]).sum()) for one in profiles
    ]


@cache
def alone(name):
    return totals(gpuanat.load(EXAMPLES / name))


@pytest.mark.parametrize(
    "name",
    ["traces/nsys-kernel-summary.csv", "amd/rocprofv3_kernel_stats.csv", "amd/sgemm-naive.csv"],
)
def test_a_trace_on_one_line_is_no_row_of_the_table_above(tmp_path, name):
    text = (EXAMPLES / name).read_text() + TRACE % 50 + "\n"
    assert totals(gpuanat.load(write(tmp_path, text))) == [*alone(name), ("kineto-json", 50_000)]


def test_a_trace_below_a_plain_table_is_read(tmp_path):
    text = "kernel,time_ms\nown,1\n" + TRACE % 50 + "\n"
    assert totals(gpuanat.load(write(tmp_path, text))) == [
        ("plain-csv", 1e6),
        ("kineto-json", 50_000),
    ]


def test_a_log_below_a_trace(tmp_path):
    name = "traces/nsys-kernel-summary.csv"
    log = "".join(f"0: {line}\n" for line in (EXAMPLES / name).read_text().splitlines())
    found = totals(gpuanat.load(write(tmp_path, f"{TRACE % 50}\n{log}")))
    assert found == [("kineto-json", 50_000), *alone(name)]


@pytest.mark.parametrize(("first", "second"), list(permutations(FILES, 2)))
def test_two_layouts_are_two_profiles(tmp_path, first, second):
    text = (EXAMPLES / first).read_text() + (EXAMPLES / second).read_text()
    profiles = gpuanat.load(write(tmp_path, text))
    assert totals(profiles) == alone(first) + alone(second)
    assert not {"cut-off", "skipped-rows"} & {c for one in profiles for c in warning_codes(one)}


@pytest.mark.parametrize("gap", ["", "\n"])
def test_two_traces_are_two_profiles(tmp_path, gap):
    members = gzip.compress((TRACE % 100 + gap).encode()) + gzip.compress((TRACE % 9000).encode())
    assert totals(gpuanat.load(write(tmp_path, members))) == [
        ("kineto-json", 100e3),
        ("kineto-json", 9000e3),
    ]


def test_a_second_export_below_a_large_table_is_found(tmp_path):
    *above, row = (EXAMPLES / FILES[5]).read_text().splitlines(keepends=True)
    text = "".join(above) + row * 3000 + (EXAMPLES / FILES[4]).read_text()
    assert totals(gpuanat.load(write(tmp_path, text)))[1:] == alone(FILES[4])


def test_the_summary_of_another_run_is_not_dropped(tmp_path):
    names = ["traces/nsys-gpu-trace.csv", "traces/nsys-kernel-summary.csv"]
    text = "".join((EXAMPLES / name).read_text() for name in names)
    assert totals(gpuanat.load(write(tmp_path, text))) == alone(names[0]) + alone(names[1])


@pytest.mark.parametrize(
    "export", ["nvidia/a100-raw.csv", "amd/rocprof-v1.stats.csv", "traces/nsys-stats.txt"]
)
@pytest.mark.parametrize("order", [1, -1])
def test_a_plain_table_beside_an_export_is_a_profile_of_its_own(tmp_path, export, order):
    texts = [(EXAMPLES / export).read_text(), "kernel,time_ms\nfoo,1.5\nbar,2.5\n"]
    first, plain = totals(gpuanat.load(write(tmp_path, "".join(texts[::order]))))[::order]
    assert ([first], plain[1]) == (totals(gpuanat.load(EXAMPLES / export)), 4e6)
