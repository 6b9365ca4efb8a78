"""Hints can be run as they stand, and no line quotes a value that would puzzle its reader."""

import shlex

import pytest

import gpuanat
from tests.diff.runs import run, run_json, table


def test_the_recipe_for_a_device_of_ones_own_can_be_run(tmp_path):
    (spec := tmp_path / "my spec.yaml").write_text(
        "schema: 1\ndevices:\n  - {id: mine, like: a100-sxm4-40gb}\n"
    )
    times = table(tmp_path / "times.csv", {"solve": 900})
    [profile] = run_json("classify", times, "--spec", spec, "--device", "mine")["profiles"]
    program, *arguments = shlex.split(profile["kernels"][0]["collect"])
    assert (program, run_json(*arguments)["device"]) == ("gpuanat", "mine")


def test_a_lever_does_not_put_dram_above_its_peak(tmp_path):
    # 2 GB in 1 ms, on a GPU that moves 1,555 GB/s.
    (path := tmp_path / "t.csv").write_text("kernel,time_ms,flops,bytes\nadd,1,1e8,2e9\n")
    [profile] = gpuanat.classify(path, device="a100-sxm4-40gb").to_dict()["profiles"]
    reasons = [lever["why"] for lever in profile["levers"] if "DRAM is at" in lever["why"]]
    assert reasons and all("DRAM is at its peak" in why for why in reasons)


def test_kernels_of_different_profiles_get_different_titles(tmp_path):
    for number, name in enumerate(("scale(float*)", "scale(double*)", "other")):
        table(tmp_path / f"{number}.csv", {name: 900 - 100 * number})
    text = run("classify", tmp_path).stdout.partition("Costliest kernels")[2]
    assert [line.split("  ")[0] for line in text.splitlines() if line.startswith("scale")] == [
        "scale",
        "scale (2)",
    ]


@pytest.mark.parametrize("launch", [99, 10**400])
def test_an_absent_launch_id_is_an_error(examples, launch):
    result = run("explain", examples / "nvidia/a100-raw.csv", "--id", launch)
    assert result.exit_code == 2 and "no launch has the id" in result.stderr


def test_a_summary_row_with_time_but_no_calls_is_reported(examples, tmp_path):
    text = (examples / "traces/nsys-kernel-summary.csv").read_text()
    (path := tmp_path / "sum.csv").write_text(text.replace("1640000,40,", "1640000,0,"))
    [profile] = run_json("classify", path)["profiles"]
    [warning] = [one for one in profile["warnings"] if one["code"] == "impossible-values"]
    assert "bias_relu" in warning["message"]
