import importlib.util
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import gpuanat
from gpuanat.analysis.operators import costs
from gpuanat.analysis.operators.timing.library import library_gemm_ns
from gpuanat.catalog import calibrated_catalog, load_catalog
from gpuanat.catalog.calibration import Calibration
from gpuanat.catalog.files import read_yaml
from gpuanat.catalog.taxonomy import load_taxonomy


def time_ns(workload, device="h100-sxm5-80gb", **keywords):
    return gpuanat.model(workload, device=device, **keywords).kernels["time_ns"].sum()


def test_one_more_key_does_not_switch_the_causal_mask_off():
    square, longer = (
        time_ns("attention", mask="causal", queries=4096, sequence=keys) for keys in (4096, 4097)
    )
    assert longer == pytest.approx(square, rel=0.01)
    assert square < 0.65 * time_ns("attention", mask="none")


@pytest.mark.parametrize(
    ("queries", "keys", "options", "scores"),
    [
        (10, 100, {}, 10 * 90 + 50),
        (10, 100, {"top_left": True}, 50),
        (100, 10, {}, 50),
        (100, 10, {"top_left": True}, 50 + 90 * 10),
        (10, 100, {"window": 20}, 10 * 20),
        (1, 100, {}, 100),
    ],
)
def test_a_causal_mask_leaves_a_triangle_and_a_rectangle(queries, keys, options, scores):
    assert (
        costs.attention(1, 1, queries, keys, 8, "fp16", causal=True, **options).flops == 32 * scores
    )


def test_many_short_sequences_pay_for_their_blocks():
    # The same 4 MB of tensors would cross DRAM in 2 us; 4,096 blocks take 31 turns on 132 SMs.
    assert time_ns("attention", batch=128, sequence=2, head_size=64) > 31 * 1000


def test_a_users_spec_overrides_the_fitted_values(tmp_path):
    spec = tmp_path / "spec.yaml"
    spec.write_text(
        "schema: 1\ndevices:\n  - {id: l40s, achievable: {matrix: 90%}, launch: 9 us}\n"
        "  - {id: twin, like: b200}\n"
    )
    side = 16384
    large = time_ns("gemm", "l40s", spec=spec, m=side, n=side, k=side)
    assert large == pytest.approx(2 * side**3 / (0.9 * 362e3), rel=0.04)
    assert 9000 < time_ns("gemm", "l40s", spec=spec, m=8, n=8, k=8) < 11_000
    assert time_ns("gemm", "twin", spec=spec) == time_ns("gemm", "b200")


def test_the_library_time_is_the_models():
    device = load_catalog().device("mi300x")
    found = library_gemm_ns(device, load_taxonomy(), [1, 4096], 8192, 8192, "fp16")
    assert found == pytest.approx([time_ns("gemm", "mi300x", m=m) for m in (1, 4096)])


def test_the_script_recovers_the_share_that_made_the_timings(tmp_path):
    path = Path(__file__).parents[2] / "scripts/calibrate.py"
    spec = importlib.util.spec_from_file_location("calibrate", path)
    script = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(script)
    listed = calibrated_catalog(Calibration()).device("a40")
    slow = replace(listed, achievable={**listed.achievable, "matrix": 0.6})
    m, n, k = 2 ** np.random.default_rng(0).integers(6, 15, (3, 150))
    times_ns = library_gemm_ns(slow, load_taxonomy(), m, n, k, "fp16", repeated=True)
    rows = {"device": "a40", "dtype": "fp16", "batch": 1, "m": m, "n": n, "k": k}
    pd.DataFrame(rows | {"time_us": times_ns / 1e3}).to_csv(tmp_path / "gemm.csv")
    written = tmp_path / "calibration.yaml"
    written.write_text(script.calibration_text(script.read_rows(tmp_path), rounds=5))
    fitted = calibrated_catalog(read_yaml(written, Calibration)).device("a40")
    assert listed.achievable["matrix"] > 0.75
    assert fitted.achievable["matrix"] == pytest.approx(0.6, abs=0.02)
