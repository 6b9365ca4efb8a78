"""Users' own hardware files, good and bad."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gpuanat.catalog import load_catalog
from gpuanat.core.errors import GpuanatError
from gpuanat.core.hardware import DeviceHint

MINIMAL = """schema: 1
devices:
  - id: mine
    peaks:
      vector_fp32: 1e12
    bandwidths: {dram: 100 GB/s}
"""


@pytest.fixture
def load(tmp_path):
    def load(text, encoding="utf-8"):
        path = tmp_path / "spec.yaml"
        path.write_bytes(text.encode(encoding))
        return load_catalog([path])

    return load


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "cp1252"])
def test_a_minimal_device_loads_however_it_was_saved(load, encoding):
    device = load((MINIMAL + "# café\n").replace("\n", "\r\n"), encoding).device("mine")
    assert (device.peaks, device.bandwidths) == ({"vector_fp32": 1e12}, {"dram": 1e11})


def test_a_lone_device_applies_only_where_the_file_names_none(load):
    resolve = load(MINIMAL).resolver()
    assert resolve(DeviceHint()).id == "mine"
    assert resolve(DeviceHint(target="8.6")).architecture.family == "ampere"
    assert resolve(DeviceHint(name="Tesla T4")).id == "t4"
    assert "mine" not in load_catalog().devices


def test_a_lone_device_that_the_file_contradicts_is_not_used(load):
    device = load(MINIMAL + "    target: 9.0\n").resolver()(DeviceHint(target="7.5"))
    assert (device.id, device.warnings[0].code) == (None, "device-mismatch")


@pytest.mark.parametrize("target", ["12.0", '"12.0"', "12", "8.6", "sm_86"])
def test_target_units_and_clock_give_the_peaks(load, target):
    text = f"schema: 1\ndevices: [{{id: x, target: {target}, units: 10, clock: 2 GHz}}]"
    assert load(text).device("x").peaks["vector_fp32"] == 10 * 256 * 2e9


def test_the_example_adds_varies_and_amends(examples):
    catalog = load_catalog([examples / "my-gpu.yaml"])
    capped = catalog.device("a100-capped")
    assert capped.peaks["matrix_fp16"] == pytest.approx(312e12 * 1200 / 1410)
    assert capped.bandwidths["dram"] == 1555e9
    t4 = catalog.resolver()(DeviceHint(name="Tesla T4"))
    assert (t4.measured["dram"], t4.bandwidths["dram"]) == (260e9, 320e9)
    assert catalog.resolver()(DeviceHint(name="A100-SXM4-40GB")).id == "a100-sxm4-40gb"


def test_a_spec_adds_architectures_and_cpus(load):
    catalog = load(
        "schema: 1\narchitectures: [{target: 13.0, like: 12.0, family: next}]\n"
        "cpus: [{id: host, like: epyc-7452, units: 64}]"
    )
    assert catalog.resolver()(DeviceHint(target="13.0")).architecture.family == "next"
    assert (catalog.device("host").kind, catalog.device("host").peaks["vector_fp32"]) == (
        "cpu",
        4.82e12,
    )


@pytest.mark.parametrize(
    ("old", "new", "told"),
    [
        ("schema: 1\n", "", "schema: 1"),
        ("schema: 1", "schema: 2", "upgrade gpuanat"),
        ("bandwidths", "bandwith", r"(?s):6: devices\[0\]: unknown key.*mean `bandwidths`"),
        ("vector_fp32", "vector_f32", "(?s):5: .*mean `vector_fp32`"),
        ("1e12", "19.5", r":5: devices\[0\].peaks.vector_fp32: 19.5 has no unit"),
        ("1e12", "1e12\n      vector_fp16: -1\n      vector_fp64: 0", ":6: .*vector_fp16"),
        ("100 GB/s", "100 Gb/s", ":6: .*dram: cannot read"),
        ("1e12", "1e12\n      vector_fp32: 2e12", ":6: .*given twice"),
        ("id: mine", "id: 4090", "(?s):3: .*expected text.*quotes"),
        ("id: mine", "units: 4", "`id` is missing"),
        ("id: mine", "id: mine\n    like: a100", "spec.yaml:3: like: .*fits several"),
        ("id: mine", "id: mine\n    target: gfx7", "unknown target"),
        ("id: mine", "id: mine\n    measured: {dram: 3 TFLOP/s}", "measured.dram"),
        ("id: mine", "id: typo\n  - id: mine", "no peak or bandwidth"),
        ("id: mine", "id: mine\n  - id: mine", "defined twice"),
        ("    peaks", "\tpeaks", ":4: not valid YAML"),
        ("1e12", "!!python/name:os.getcwd x", "not allowed"),
        ("1e12", "&a [*a]", "no finished anchor"),
        pytest.param("1e12", "[" * 200_000, "levels deep|nesting depth", id="deep"),
        pytest.param(MINIMAL, "#" * (16 * 2**20 + 1), "larger than 16 MiB", id="large"),
        (MINIMAL, "", "empty"),
        (MINIMAL, "schema: 1", "no hardware"),
        (MINIMAL, MINIMAL + "---\n" + MINIMAL, "second document"),
    ],
)
def test_a_faulty_spec_is_refused_with_its_place_and_cause(load, old, new, told):
    with pytest.raises(GpuanatError, match=told):
        load(MINIMAL.replace(old, new))


@pytest.mark.parametrize(("width", "levels", "told"), [(10, 12, "aliases"), (1, 99, "deep")])
def test_aliases_count_as_if_expanded(load, width, levels, told):
    lines = [f"a{n + 1}: &a{n + 1} [{', '.join([f'*a{n}'] * width)}]" for n in range(levels)]
    with pytest.raises(GpuanatError, match=told):
        load("\n".join(["schema: 1", "a0: &a0 x", *lines]))


def test_aliases_of_long_text_count_by_its_length(load):
    with pytest.raises(GpuanatError, match="aliases"):
        load(f"schema: 1\na: &a {'x' * 100_000}\nb: [{'*a, ' * 1000}]")


def test_modest_aliases_and_merges_work(load):
    text = MINIMAL.replace("- id", "- &base\n    id") + "  - {<<: *base, id: twin}\n"
    assert load(text).device("twin").bandwidths == {"dram": 1e11}


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(GpuanatError, match=r"absent\.yaml: cannot be read"):
        load_catalog([tmp_path / "absent.yaml"])


@given(st.integers(0, len(MINIMAL)), st.text("{}[]:-&*!|>'\"#\n\0 0e.x", max_size=5))
def test_a_damaged_spec_loads_or_is_refused_by_name(load, place, junk):
    try:
        assert load(MINIMAL[:place] + junk + MINIMAL[place:]).listing.spec_of
    except GpuanatError as error:
        assert error.source.endswith("spec.yaml") and error.remedy
