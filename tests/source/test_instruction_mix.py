"""Advice from the instruction mix, debug builds, and hotspots in a diff. Tables are synthetic."""

import pytest

from tests.source.tables import (
    CONFLICTED,
    TRANSPOSE,
    TRANSPOSE_SOURCE,
    at,
    codes,
    cuda_page,
    lever_of,
    run_files,
    sass,
    sass_page,
)
from tests.verdicts.exports import RTX_4090, launch, lever_ids, run, run_json, write

ISSUE_BOUND = launch(issue=85, alu=70, fma=20, dram=15)
ARITHMETIC = sass("FFMA R0, R1, R2, R0", 1)


def profile_of(folder, code, counters):
    (profile,) = run_json("classify", *run_files(folder, cuda_page(code), counters))["profiles"]
    return profile


def test_the_mix_is_counted_by_how_often_each_instruction_ran(tmp_path):
    code = [
        sass("LDG.E.128 R4, [R2.64]", 1),
        sass("LDGSTS.E [R1], [R2.64]", 1, runs=3000),
        sass("IMAD.MOV.U32 R1, RZ, RZ, R2", 1, runs=2000),
        sass("HMMA.16816.F32 R8, R4, R6, R8", 1, runs=3000),
    ]
    metrics = profile_of(tmp_path, code, ISSUE_BOUND)["kernels"][0]["metrics"]
    assert (metrics["wide_load_pct"], metrics["async_copy_pct"]) == (25, 75)
    assert (metrics["move_instruction_pct"], metrics["matrix_instruction_pct"]) == (20, 30)


@pytest.mark.parametrize(("load", "is_debug"), [("LD.E", True), ("LDG.E", False)])
def test_many_moves_with_generic_loads_mean_a_debug_build(tmp_path, load, is_debug):
    code = [sass("MOV R1, R2", 1, runs=5000), sass(f"{load} R4, [R2.64]", 1), ARITHMETIC]
    profile = profile_of(tmp_path, code, launch(blocks=8, dram=3))
    assert (codes(profile)[:1] == ["debug-build"]) == is_debug
    assert (lever_ids(profile)[0] == "use-release-build") == is_debug


def test_ncus_text_says_which_launch_is_a_debug_build(tmp_path):
    rule = "    " + "-" * 30 + "\n"
    warning = "  Warning: This kernel was compiled in debug mode. Behavior can differ.\n"
    text = "".join(
        f"{above}  {name}(float *) (8, 1, 1)x(256, 1, 1), Context 1, Stream 7, Device 0, CC 8.0\n"
        f"    Section: GPU Speed Of Light Throughput\n{rule}    Duration ms {time}\n"
        f"    Compute (SM) Throughput % 4.0\n    Memory Throughput % 3.0\n{rule}\n"
        for above, name, time in ((warning, "slow", "9.0"), ("", "quick", "1.0"))
    )
    (path := tmp_path / "ncu.txt").write_text(text)
    (profile,) = run_json("classify", path)["profiles"]
    slow, quick = profile["kernels"]
    assert lever_ids(profile)[0] == lever_ids(slow)[0] == "use-release-build"
    assert "use-release-build" not in lever_ids(quick)
    assert "debug build (-G) of slow." in profile["warnings"][0]["message"]


@pytest.mark.parametrize(
    ("overhead", "said"),
    [
        (sass("IMAD.HI.U32 R1, R2, R3, RZ", 7, runs=200), "division"),
        (sass("I2F R1, R2", 7), "convert between types"),
        (sass("IADD3 R1, R2, R3, RZ", 7, runs=6000), "index arithmetic"),
    ],
)
def test_the_costly_overhead_is_named_with_its_line(tmp_path, overhead, said):
    code = [ARITHMETIC, sass("LEA R5, R1, R2, 0x2", 2, runs=400), overhead]
    lever = lever_of(profile_of(tmp_path, code, ISSUE_BOUND), "reduce-instructions")
    assert said in lever["why"]
    assert lever["where"][0]["line"] == 7


@pytest.mark.parametrize(("load", "is_advised"), [("LDG.E", True), ("LDG.E.128", False)])
def test_wide_loads_are_not_advised_to_a_kernel_that_has_them(tmp_path, load, is_advised):
    code = [sass(f"{load} R4, [R2.64]", 1), ARITHMETIC]
    profile = profile_of(tmp_path, code, launch(lsu=90, dram=30))
    assert ("vectorize-accesses" in lever_ids(profile)) == is_advised


@pytest.mark.parametrize(("load", "is_advised"), [("LDG.E R4,", True), ("LDGSTS.E [R1],", False)])
def test_asynchronous_copies_are_not_advised_to_a_kernel_that_has_them(tmp_path, load, is_advised):
    code = [sass(f"{load} [R2.64]", 1), ARITHMETIC]
    counters = launch(dram=20, shared=20, shared_kb=16, wait_memory=70)
    advice = " ".join(lever["change"] for lever in profile_of(tmp_path, code, counters)["levers"])
    assert ("cp.async" in advice) == is_advised


def test_leaving_fp64_is_sized_by_its_samples(tmp_path):
    def speedup(fp64_samples):
        code = [sass("DFMA R0, R2, R4, R0", 1, math=fp64_samples), sass("NOP", 2, math=500)]
        profile = profile_of(tmp_path, code, launch(fp64=70, **RTX_4090))
        return lever_of(profile, "lower-precision")["speedup"]

    # Half of the samples can give at most 2x, and nine tenths at most 10x.
    assert 1.6 < speedup(500) < 2
    assert 6 < speedup(4500) < 10


def test_a_reduction_loop_is_sized_by_its_samples(tmp_path):
    code = [
        sass("LDG.E R4, [R2.64]", 1, math=250),
        sass("LDS R1, [R6]", 2),
        sass("STS [R6], R1", 2),
        sass("BAR.SYNC 0x0", 3),
        sass(f"@P0 BRA {at(1)}", 4, barrier=750),
    ]
    profile = profile_of(tmp_path, code, launch(wait_barrier=60, dram=5, shared=20))
    lever = lever_of(profile, "reduce-synchronization")
    # Four fifths of the loop's 75% go.
    assert lever["speedup"] == pytest.approx(1 / (1 - 0.6), rel=0.02)
    assert lever["where"][0]["line"] == 3


def changes(folder, before, after):
    run_files(folder / "before", before)
    run_files(folder / "after", after, CONFLICTED | {"us": 500})
    (kernel,) = run_json("diff", folder / "before", folder / "after")["kernels"]
    return [
        (one["kind"], one["outcome"], (one["after"] or one["before"])["line"])
        for one in kernel["hotspots"]
    ]


def test_diff_follows_lines_by_their_text_and_says_what_went_stayed_and_came(tmp_path):
    padded = [one | {"line": one["line"] + 5} for one in TRANSPOSE]
    padded[3] |= {"wavefronts": 1000}
    padded[4] |= {"sectors": 32_000}
    moved = {line + 5: text for line, text in TRANSPOSE_SOURCE.items()}
    pages = cuda_page(TRANSPOSE, source=TRANSPOSE_SOURCE), cuda_page(padded, source=moved)
    found = changes(tmp_path, *pages)
    assert [one for one in found if one[0] != "stall"] == [
        ("uncoalesced", "came", 18),
        ("bank-conflicts", "went", 12),
    ]
    assert ("stall", "stayed", 15) in found
    text = " ".join(run("diff", tmp_path / "before", tmp_path / "after").stdout.split())
    assert "Gone Bank conflicts at /home/user/app/kernels.cu:12 (31,000 excess wavefronts)" in text


def test_a_counter_that_was_not_collected_is_not_a_hotspot_that_went(tmp_path):
    without_memory_counters = sass_page(TRANSPOSE).replace("Ideal", "Other")
    found = changes(tmp_path, sass_page(TRANSPOSE), without_memory_counters)
    assert {kind for kind, _, _ in found} == {"stall"}


def test_diff_with_tables_on_one_side_compares_only_the_rest(tmp_path):
    run_files(tmp_path / "before")
    after = write(tmp_path, CONFLICTED | {"us": 500})
    (kernel,) = run_json("diff", tmp_path / "before", after)["kernels"]
    assert (kernel["speedup"], kernel["hotspots"]) == (2, [])
