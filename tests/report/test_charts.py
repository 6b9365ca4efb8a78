import math
import re
from xml.etree import ElementTree

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gpuanat.core.errors import GpuanatError
from gpuanat.pipeline.batch import classify_batch
from gpuanat.pipeline.inputs import find_inputs
from gpuanat.pipeline.loading import LoadOptions
from gpuanat.render.charts import picture
from gpuanat.render.html import notebook_html
from tests.report.batches import HOSTILE, multiplying, streaming, table


def findings(*paths, device=None):
    return classify_batch(find_inputs(paths), LoadOptions(device=device))


def on_a100(folder, *kernels):
    return findings(table(folder / "a.csv", *kernels), device="a100-sxm4-40gb")


def drawing(found):
    return ElementTree.fromstring(picture(found, "chart.svg"))


def words(root):
    return [text.text for text in root.iterfind(".//{*}text")]


def titled(root, start):
    groups = root.iterfind(".//{*}g[{*}title]")
    return [group for group in groups if group.find("{*}title").text.startswith(start)]


def test_marks_lie_at_their_intensity_and_rate_with_an_area_that_shows_time(tmp_path):
    root = drawing(on_a100(tmp_path, streaming("long", 4), streaming("short", 1)))
    long, short = (titled(root, name)[0].find("{*}circle") for name in ("long", "short"))
    ticks = {text.text: text for text in root.iterfind(".//{*}text")}

    def between(low, high, coordinate, fraction):
        low, high = (float(ticks[tick].get(coordinate)) for tick in (low, high))
        return low + fraction * (high - low)

    across = between("0.1", "1", "x", math.log10(2.5))  # 0.25 FLOP/byte
    up = between("1 T", "10 T", "y", math.log10(0.35)) - 4  # 350 GFLOP/s; text sits lower
    assert (float(long.get("cx")), float(long.get("cy"))) == pytest.approx((across, up), abs=1)
    assert float(long.get("r")) == pytest.approx(2 * float(short.get("r")))


def test_there_is_a_roof_for_each_precision_and_memory_level(tmp_path):
    labels = words(drawing(on_a100(tmp_path, multiplying("gemm", 1))))
    expected = {"vector FP64", "vector FP32", "matrix TF32", "matrix FP16/BF16", "matrix INT8"}
    assert expected | {"312 T", "19.5 T", "DRAM 1.55 TB/s"} <= set(labels)
    assert any(label.startswith("L2 ") for label in labels)


def test_measured_roofs_are_dashed_beside_the_nominal(examples):
    roofs = titled(drawing(findings(examples / "amd/mi300x-workload")), "DRAM")
    dashed = {roof[0].text: bool(roof[1].get("stroke-dasharray")) for roof in roofs}
    assert dashed == {"DRAM\n5.3 TB/s, nominal": False, "DRAM\n4.15 TB/s, measured": True}


def test_kernels_that_cannot_be_drawn_are_counted(tmp_path):
    root = drawing(on_a100(tmp_path, streaming("copy", 3), ("timed", 1, 1, "", "")))
    assert "1 of these 2 kernels (25% of their time)" in " ".join(words(root))


def test_an_export_without_flops_gets_the_utilization_chart(examples):
    root = drawing(findings(examples / "nvidia/a100-details.csv"))
    assert words(root)[0].startswith("Compute against memory")
    # Its SM headline is the load/store pipe, and the file does not say what arithmetic does.
    assert "compute at most" in titled(root, "sgemm_naive")[0][0].text


def test_durations_alone_give_no_picture_and_say_why(tmp_path):
    with pytest.raises(GpuanatError, match="nothing to plot"):
        picture(on_a100(tmp_path, ("timed", 1, 1, "", "")), "chart.svg")


def test_the_extension_picks_the_picture_format(tmp_path):
    found = on_a100(tmp_path, streaming("copy", 1))
    assert picture(found, "chart.PNG").startswith(b"\x89PNG")
    with pytest.raises(GpuanatError, match=r"\.svg or \.png"):
        picture(found, "chart.jpg")


@given(
    name=st.text(st.characters(codec="utf-8", exclude_characters="\0"), max_size=12),
    figures=st.tuples(*[st.floats(1e-6, 1e18)] * 3),
    device=st.sampled_from([None, "a100-sxm4-40gb", "mi300x"]),
)
def test_any_name_and_figures_give_a_well_formed_picture(tmp_path, name, figures, device):
    path = table(tmp_path / "a.csv", streaming("copy", 1), (f"k{name}\x1b\uffff", 1, *figures))
    for mark in drawing(findings(path, device=device)).iterfind(".//{*}circle"):
        assert 0 < float(mark.get("cx")) < 760
        assert 0 < float(mark.get("cy")) < 470


def test_a_notebook_gets_a_table_and_a_chart_and_nothing_that_runs(tmp_path):
    html = notebook_html(on_a100(tmp_path, streaming(HOSTILE, 1), multiplying("gemm", 1)))
    tags = set(re.findall(r"</?(\w+)", html))
    assert {"table", "svg"} <= tags
    assert not tags & {"script", "img"}
    assert ">gemm</td>" in html
