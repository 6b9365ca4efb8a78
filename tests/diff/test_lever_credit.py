"""A lever gets no credit for a gain that another change explains."""

import pytest

from tests.diff.runs import run_json
from tests.traces.builder import Trace, tensor


def added(path, rows, dtype, duration):
    """A trace of sums of two arrays, which stream through DRAM and so could be fused."""
    trace, values = Trace(), tensor(rows, 8192, dtype=dtype)
    for _ in range(8):
        options = {"kernel": "elementwise_add", "duration": duration, "blocks": 8 * rows}
        trace.run("aten::add", values, values, **options)
    return trace.write(path)


@pytest.fixture
def lever_after(tmp_path):
    def lever(*change):
        # 805 MB in 270 us is 89% of an H100's DRAM rate.
        before = added(tmp_path / "before.json", 8192, "float", 270)
        assert run_json("classify", before)["profiles"][0]["levers"][0]["id"] == "fuse-kernels"
        [kernel] = run_json("diff", before, added(tmp_path / "after.json", *change))["kernels"]
        return kernel["lever"]

    return lever


def test_smaller_tensors_are_no_lever(lever_after):
    assert lever_after(1024, "float", 35) is None


def test_a_narrower_type_is_not_taken_for_fusion(lever_after):
    lever = lever_after(8192, "c10::BFloat16", 135)
    assert (lever["id"], lever["outcome"]) == ("lower-precision", "delivered")
