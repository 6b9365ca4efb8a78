import pytest
from rich.console import Console

from gpuanat.pipeline.batch import classify_batch, with_overview
from gpuanat.pipeline.inputs import find_inputs
from gpuanat.pipeline.loading import LoadOptions
from gpuanat.render.terminal.overview import overview
from tests.report.batches import A100, multiplying, rank_trace, report_json, run, streaming, table


def test_a_kernels_time_is_summed_over_the_batch_and_takes_its_heaviest_verdict(tmp_path):
    table(tmp_path / "a.csv", streaming("shared", 1, calls=3), multiplying("gemm", 5))
    table(tmp_path / "b.csv", multiplying("shared", 2))
    table(tmp_path / "c.csv", multiplying("shared", 2))
    found = report_json(tmp_path, tmp_path, *A100)["overview"]
    shared, gemm = found["kernels"]
    assert found["kernel_time_ns"] == 12e6
    assert (shared["name"], shared["time_ns"], shared["launches"]) == ("shared", 7e6, 5)
    assert (shared["bound"], shared["profiles"]) == ("compute", [0, 1, 2])
    assert gemm["share"] == pytest.approx(5 / 12)


def test_levers_rank_by_the_time_saved_and_not_by_a_small_profiles_share(tmp_path, examples):
    sources = examples / "nvidia/a100-raw.csv", examples / "traces/llm-h100.json"
    report = report_json(tmp_path, *sources)
    counters, trace = report["profiles"]
    times = counters["kernel_time_ns"], trace["timeline"]["span_ns"]
    saved = {}
    for profile, time in zip((counters, trace), times, strict=True):
        for lever in profile["levers"]:
            saved[lever["id"]] = saved.get(lever["id"], 0) + lever["gain"] * time
    levers = report["overview"]["levers"]
    assert {lever["id"]: lever["saved_ns"] for lever in levers} == pytest.approx(saved)
    assert levers[0]["gain"] == pytest.approx(max(saved.values()) / sum(times))


def jobs(folder):
    return report_json(folder, folder)["overview"]["jobs"]


def test_the_straggler_is_the_rank_with_the_least_time_in_collectives(tmp_path):
    for rank, work_us in enumerate([1000, 1000, 1800, 1000]):
        rank_trace(tmp_path / f"rank{rank}.json", rank, work_us)
    [job] = jobs(tmp_path)
    [straggler] = job["stragglers"]
    assert (job["profiles"], straggler["profile"]) == ([0, 1, 2, 3], 2)
    assert (straggler["delay_ns"], straggler["share"]) == pytest.approx((8e6, 0.4))
    assert (straggler["cause"], straggler["kernel"]) == ("kernels", "layer")
    run("report", tmp_path, "-o", tmp_path / "report.md")
    assert "rank2.json (rank 2) holds up a job of 4 ranks" in (tmp_path / "report.md").read_text()


def test_a_rank_whose_host_is_slow_straggles_though_it_has_the_least_kernel_time(tmp_path):
    rank_trace(tmp_path / "node-a/trace.json", 0, 1000)
    rank_trace(tmp_path / "node-b/trace.json", 1, 1000, idle_us=700)
    [straggler] = jobs(tmp_path)[0]["stragglers"]
    assert (straggler["profile"], straggler["cause"], straggler["kernel"]) == (1, "idle", None)


def test_both_ranks_of_a_slow_node_straggle(tmp_path):
    for rank, work_us in enumerate([1000, 1000, 1500, 1600]):
        rank_trace(tmp_path / f"rank{rank}.json", rank, work_us)
    assert [one["profile"] for one in jobs(tmp_path)[0]["stragglers"]] == [3, 2]


def test_jitter_or_a_shorter_recording_makes_no_straggler(tmp_path):
    rank_trace(tmp_path / "rank0.json", 0, 1000)
    rank_trace(tmp_path / "rank1.json", 1, 1040)
    rank_trace(tmp_path / "rank2.json", 2, 1000, steps=5)
    assert [(job["profiles"], job["stragglers"]) for job in jobs(tmp_path)] == [([0, 1, 2], [])]


def test_without_collectives_the_rank_that_works_longest_straggles(tmp_path):
    for rank, work_us in enumerate([1000, 1300, 1000]):
        rank_trace(tmp_path / f"rank{rank}.json", rank, work_us, step_us=0)
    [straggler] = jobs(tmp_path)[0]["stragglers"]
    assert (straggler["profile"], straggler["basis"]) == (1, "kernel-time")
    assert straggler["delay_ns"] == pytest.approx(3e6)


@pytest.mark.parametrize("separator", ["/", "-"])
def test_two_runs_are_two_jobs(tmp_path, separator):
    for name, work_us in (("after", 500), ("before", 1500)):
        for rank in (0, 1):
            rank_trace(tmp_path / f"{name}{separator}{rank}.json", rank, work_us)
    assert jobs(tmp_path) == [
        {"profiles": p, "stragglers": [], "waiting": None} for p in ([0, 1], [2, 3])
    ]


def test_ranks_of_different_programs_are_no_job(tmp_path):
    rank_trace(tmp_path / "a.json", 0, 1000, kernel="conv")
    rank_trace(tmp_path / "b.json", 1, 1800, kernel="attention")
    assert jobs(tmp_path) == []


@pytest.mark.parametrize(("width", "home"), [(80, "#2"), (140, "second.csv")])
def test_the_terminal_overview_fits_and_says_where_a_kernel_costs_most(tmp_path, width, home):
    table(tmp_path / "first.csv", streaming("copy", 1))
    table(tmp_path / "second.csv", streaming("copy", 3))
    report = with_overview(classify_batch(find_inputs([tmp_path]), LoadOptions(device=A100[1])))
    console = Console(width=width, color_system=None)
    with console.capture() as shown:
        console.print(overview(report, "kernel", 10, width))
    [row] = [line for line in shown.get().splitlines() if line.startswith("copy")]
    assert " ".join(row.split()).endswith(f"4 ms 100% memory dram {home} and 1 more")
