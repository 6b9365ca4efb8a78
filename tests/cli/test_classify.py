import csv
import io
import json
import os
import subprocess
import sys

import pytest

import gpuanat
from tests.verdicts.exports import classified, launch, raw_csv, run, run_json, write

HOSTILE = [
    "\x1b[2J\x1b]0;owned\x07wipe",
    "[bold red]markup[/]",
    "=HYPERLINK(1)",
    "a|b <img src=x> **c** [d](e)",
    "\u202edesrever",
]
ELEMENTWISE = (
    "void at::native::vectorized_elementwise_kernel<4, at::native::BinaryFunctor<float, float, "
    "float, at::native::binary_internal::{}<float> >, std::array<char*, 3ul> >(int, {})"
)


@pytest.fixture
def twelve_kernels(tmp_path):
    return write(tmp_path, *(launch(name=f"k{n}", us=100 * n, dram=90) for n in range(1, 13)))


def table_names(output):
    lines = output[output.index("\nkernel ") + 1 :].split("\n\n")[0].splitlines()
    return [line[: lines[0].index("calls")].strip() for line in lines[1:]]


def test_the_first_screen_says_where_the_time_goes_and_what_to_change(examples):
    screen = run("classify", examples / "nvidia/a100-raw.csv").stdout.splitlines()
    assert max(map(len, screen)) <= 80
    for wanted in ("A100", "Workload", "sgemm_naive", "Do first", "shared memory"):
        assert wanted in "\n".join(screen[:24])


def test_a_wide_terminal_shows_the_evidence_beside_each_kernel(twelve_kernels):
    row = next(
        x for x in run("classify", twelve_kernels, columns=140).stdout.split("\n") if "k7" in x
    )
    assert row.split()[:8] == ["k7", "1", "700", "us", "9%", "memory", "dram", "90%"]
    assert "DRAM at 90% of peak" in row


def test_a_cut_off_table_says_what_it_covers_and_json_holds_all(twelve_kernels):
    # 12 + 11 + 10 of the 78 time units.
    assert "3 of 12 rows hold 42%" in run("classify", twelve_kernels, "--top", 3).stdout
    assert len(run_json("classify", twelve_kernels, "--top", 3)["profiles"][0]["kernels"]) == 12


def test_kernels_come_costliest_first_and_launches_in_the_files_order(twelve_kernels):
    assert classified(twelve_kernels)["kernels"][0]["name"] == "k12"
    assert [k["id"] for k in classified(twelve_kernels, by="launch")["kernels"]] == list(range(12))


@pytest.mark.parametrize(
    ("name", "short"),
    [
        ("_Z6vecAddIfEvPT_S1_", "vecAdd<float>"),
        ("void ns::gemm<(int)32, (bool)1>(const float *, float *)", "gemm<32, 1>"),
        ("unnamed>::saxpy(float, float *)", "saxpy"),
        ("std::enable_if<!(false), void>::type detail::gemv<int>(Params<int>)", "gemv<int>"),
        (ELEMENTWISE.format("MulFunctor", "x" * 2000), "vectorized_elementwise_kernel<MulFunctor>"),
        (
            "void wrap<4, silu(Base &)::operator ()() lambda(float) (instance 1)]>(int)",
            "wrap<silu>",
        ),
        ("Rotary embedding", "Rotary embedding"),
        ("gemm(128)", "gemm(128)"),
    ],
)
def test_names_are_demangled_and_shortened(tmp_path, name, short):
    kernel = classified(write(tmp_path, launch(name=name)))["kernels"][0]
    assert (kernel["name"], kernel["short_name"]) == (name, short)


def test_two_kernels_never_look_the_same(tmp_path):
    names = [
        *(f"Cijk_{'Ailk_' * 30}{tail}" for tail in ("MT64", "MT128")),
        *(f"sm90_xmma_gemm_bf16bf16_bf16f32_f32_{layout}_n" for layout in ("tn", "nn")),
        *("f(int)", "f(float)", "a::g()", "b::g()"),
    ]
    path = write(tmp_path, *(launch(name=name, dram=90) for name in names))
    shown = table_names(run("classify", path).stdout)
    assert len(set(shown)) == len(shown) == len(names)


def test_a_glob_picks_kernels_by_their_bare_name(tmp_path):
    path = write(tmp_path, launch(name="void ns::blur<3>(float *)"), launch(name="blur_rows"))
    for glob, launches in (("blur", 1), ("BLUR*", 2), ("*<3>*", 1)):
        assert classified(path, kernel=glob)["launches"] == launches
    result = run("classify", path, "--kernel", "sharpen")
    assert (result.exit_code, "no kernel matches" in result.stderr) == (2, True)


def test_a_name_copied_from_the_table_picks_its_kernel(tmp_path):
    names = [ELEMENTWISE.format(functor, "int") for functor in ("MulFunctor", "DivFunctor")]
    path = write(tmp_path, *(launch(name=name, dram=90) for name in names))
    shown = table_names(run("classify", path).stdout)
    picked = [classified(path, kernel=name)["kernels"] for name in shown]
    assert sorted(kernel["name"] for [kernel] in picked) == sorted(names)


@pytest.mark.parametrize("output", ["table", "markdown", "csv", "json"])
def test_hostile_names_drive_no_terminal(tmp_path, output):
    path = write(tmp_path, *(launch(name=name, dram=90) for name in HOSTILE))
    result = run("classify", path, "--format", output, columns=200)
    assert result.exit_code == 0
    assert not {"\x1b", "\x07", "\u202e"} & set(result.output)


def test_hostile_names_stay_text_in_each_format(tmp_path):
    path = write(tmp_path, *(launch(name=name, dram=90) for name in HOSTILE))
    names = {k["name"] for k in run_json("classify", path)["profiles"][0]["kernels"]}
    # A terminal's escape sequences are removed on reading, as they are from a coloured log.
    assert names == {"wipe" if "\x1b" in name else name for name in HOSTILE}
    assert "[bold red]markup[/]" in run("explain", path, "--id", 1).stdout.replace("\n", "")
    rows = list(csv.DictReader(io.StringIO(run("classify", path, "--format", "csv").stdout)))
    assert "'=HYPERLINK(1)" in [row["name"] for row in rows]
    assert (
        r"a\|b &lt;img src=x&gt; \*\*c\*\* \[d\](e)"
        in run("classify", path, "--format", "markdown").stdout
    )


def test_colour_is_dropped_under_no_color(twelve_kernels):
    terminal = {"FORCE_COLOR": "1", "TERM": "xterm"}
    assert "\x1b[" in run("classify", twelve_kernels, env=terminal).stdout
    assert "\x1b[" not in run("classify", twelve_kernels, env=terminal | {"NO_COLOR": "1"}).stdout


def test_a_repeated_filter_is_refused_not_dropped(twelve_kernels):
    result = run("classify", twelve_kernels, "--kernel", "k1", "--kernel", "k2")
    assert (result.exit_code, "only once" in result.stderr) == (2, True)


def test_standard_input_is_read():
    result = run("classify", "-", "--format", "json", input=raw_csv([launch(dram=90)]))
    assert json.loads(result.stdout)["profiles"][0]["workload"]["bound"] == "memory"


def test_a_bad_file_is_listed_while_the_good_one_is_reported(tmp_path, twelve_kernels):
    (empty := tmp_path / "empty.csv").touch()
    result = run("classify", empty, twelve_kernels, "--format", "json")
    document = json.loads(result.stdout)
    assert (result.exit_code, len(document["profiles"])) == (2, 1)
    assert [error["source"] for error in document["errors"]] == [str(empty)]
    assert "empty" in result.stderr


def test_a_closed_pipe_is_no_error(twelve_kernels):
    reader, writer = os.pipe()
    os.close(reader)
    command = [sys.executable, "-m", "gpuanat", "classify", twelve_kernels]
    done = subprocess.run(command, stdout=writer, stderr=subprocess.PIPE, check=False)
    os.close(writer)
    assert (done.returncode, done.stderr) == (0, b"")


@pytest.mark.parametrize("encoding", ["ascii", "cp1252"])
def test_a_redirected_document_is_utf8_in_any_locale(tmp_path, encoding):
    name = "r\u00e9duire_\u03b1"
    path = write(tmp_path, launch(name=name, us=100, dram=90))
    command = [sys.executable, "-m", "gpuanat", "classify", path, "--format", "csv"]
    locale = os.environ | {"PYTHONIOENCODING": encoding}
    done = subprocess.run(command, env=locale, capture_output=True, check=True)
    assert name in done.stdout.decode("utf-8")


def test_help_and_version_load_no_pandas():
    for option, said in (("--help", "classify"), ("--version", gpuanat.__version__)):
        command = [sys.executable, "-X", "importtime", "-m", "gpuanat", option]
        done = subprocess.run(command, capture_output=True, text=True, check=True)
        assert said in done.stdout
        assert "click" in done.stderr
        assert "pandas" not in done.stderr


@pytest.mark.parametrize(
    ("name", "unused"),
    [
        ("nvidia/a100-raw.csv", ["analysis.timeline.gaps", "analysis.levers.host", "parsers.amd"]),
        ("amd/mi300x-counters/pmc_1", ["analysis.timeline.gaps", "analysis.levers.host"]),
    ],
)
def test_a_counter_export_does_not_load_what_only_other_files_need(examples, name, unused):
    """The start-up time depends on this, and one import at the top of a module would undo it."""
    command = [sys.executable, "-X", "importtime", "-m", "gpuanat", "classify", examples / name]
    imported = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    assert "gpuanat.analysis.verdicts" in imported
    assert [module for module in unused if f"gpuanat.{module}" in imported] == []
