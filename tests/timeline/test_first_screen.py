"""The first screen of a trace explains the numbers that would seem to disagree."""

import pytest

import gpuanat
from tests.report.batches import run
from tests.timeline.loops import BIG, loop, model, multiply, profile_of
from tests.traces.builder import Trace


@pytest.fixture
def screen(tmp_path, monkeypatch):
    def words(trace, command="classify", *options, columns=80):
        monkeypatch.setenv("COLUMNS", str(columns))
        result = run(command, trace.write(tmp_path / "trace.json"), *options)
        assert result.exit_code == 0, result.output
        return " ".join(result.stdout.split())

    return words


def busy(trace, _):
    model(trace)


def waiting(trace, _):
    model(trace)
    trace.idle(3000)


def test_a_late_host_is_named_beside_the_shares_and_the_savings(screen):
    late, prompt = screen(loop(waiting)), screen(loop(busy))
    for words in ("idle time counts as latency", "Host The GPU waits for the host"):
        assert words in late
        assert words not in prompt


def test_the_json_says_when_the_host_is_a_limit(tmp_path):
    # A pass takes 1,100 us, and the host starts the next one 3,000 us after it has issued this one.
    late, prompt = (profile_of(loop(body), tmp_path) for body in (waiting, busy))
    assert late["host_bound_share"] == pytest.approx(1 - 1100 / 3040, abs=0.02)
    assert prompt["host_bound_share"] is None


def test_the_table_says_that_it_sums_the_steps(screen):
    text = screen(loop(busy, steps=6))
    assert "Calls and times are totals of the whole trace, not of one step." in text
    assert "ProfilerStep#" not in text


def test_kernels_before_the_only_step_are_named_as_left_out(screen):
    trace = Trace()
    trace.kernel("earlier_work", 500)
    with trace.annotation("ProfilerStep#1"):
        model(trace)
    assert "Left out 500 us of kernels outside the measured steps" in screen(trace)


def test_uneven_steps_give_the_mean_that_the_split_is_of(screen):
    def sometimes_late(trace, step):
        model(trace)
        trace.synchronize()
        trace.idle(2000 * (step % 3 == 0))

    assert "the mean step takes" in screen(loop(sometimes_late, steps=12))
    assert "the mean step takes" not in screen(loop(busy))


@pytest.mark.parametrize("by", ["kernel", "launch"])
def test_a_collective_keeps_the_name_of_its_kernel(screen, by):
    trace = Trace()
    multiply(trace)
    trace.run("record_param_comms", kernel="ncclDevKernel_AllReduce")
    text = screen(trace, "classify", "--by", by)
    assert "ncclDevKernel_AllReduce" in text
    assert "record_param_comms" not in text


def test_collectives_have_a_plain_title_among_operators(screen):
    trace = Trace()
    multiply(trace)
    trace.run("record_param_comms", kernel="ncclDevKernel_AllReduce")
    text = screen(trace, "classify", "--by", "op")
    assert "(collectives)" in text
    assert "record_param_comms" not in text


def test_a_hidden_collective_is_not_the_kernel_that_is_explained(screen):
    trace = Trace()
    trace.kernel("ncclDevKernel_AllReduce", 700, stream=9)
    multiply(trace, 500)
    trace.kernel("layer_norm_kernel", 300)
    text = screen(trace)
    assert "Why mm [4096,4096]" in text
    assert "hidden collectives do not count" in text


def test_evidence_beside_long_names_loses_no_letters(screen, tmp_path):
    trace = Trace()
    for length in (5, 30, 90):
        trace.kernel("k" * length, 1000 + length)
    row = profile_of(trace, tmp_path)["kernels"][0]
    evidence = row["evidence"][0].split(maxsplit=5)[-1]  # less the launch's own time
    for columns in range(130, 150, 3):
        text = screen(trace, columns=columns).partition("Why")[0]
        assert text.count(evidence) == 3


def test_explain_and_the_overview_name_the_operator(screen, tmp_path):
    trace = Trace()
    with trace.python("nn.Module: Linear_0"):
        multiply(trace)
        multiply(trace)
    assert "Operator mm [4096,4096] bf16 in Linear_0" in screen(trace, "explain")
    other = trace.write(tmp_path / "other.json")
    overview = screen(trace, "classify", other, trace.write(tmp_path / "third.json"))
    assert "mm [4096,4096] bf16" in overview
    assert "nvjet_gemm" not in overview


def test_a_lever_points_only_at_the_lines_of_its_own_kernels(tmp_path):
    trace = Trace()
    odd = BIG | {"dims": [4097, 4097]}
    with trace.python("model.py(10): padded"):
        trace.run("aten::mm", odd, odd, kernel="nvjet_odd", duration=900)
    with trace.python("model.py(20): tuned"):
        multiply(trace, 400)
    profile = gpuanat.classify(trace.write(tmp_path / "trace.json")).to_dict()["profiles"][0]
    pad = next(lever for lever in profile["levers"] if lever["title"] == "Pad the sizes")
    assert pad["kernels"] == ["nvjet_odd"]
    assert [place["line"] for place in pad["where"]] == [10]


def test_a_trace_without_durations_gives_no_numpy_warning(screen, recwarn):
    trace = Trace()
    for _ in range(3):
        trace.kernel("lost", 0)
        trace.idle(20)
    assert "unknown" in screen(trace)
    assert not [one for one in recwarn if one.category is RuntimeWarning]
