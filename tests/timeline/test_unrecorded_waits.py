"""What a faster kernel is worth in a file that has launch times, but none of the host's calls."""

import pytest
from pytest import approx

import gpuanat

HEADER = "Index,KernelName,gpu-id,pid,grd,wgr,"
TIME_NS = 2_000_000


@pytest.mark.parametrize(
    ("gap_ns", "credit"),
    [
        (30_000, 1),  # the host follows each kernel at once, so it had waited for it
        (800_000, 0.25),  # the host is the limit
    ],
)
def test_a_brief_gap_after_a_long_kernel_is_a_wait_and_no_late_host(tmp_path, gap_ns, credit):
    starts = [10**12 + at * (TIME_NS + gap_ns) for at in range(200)]
    launch = "{},add,0,1,134217728,256,".format
    times = (f"{launch(at)}{ns - 5000},{ns},{ns + TIME_NS}\n" for at, ns in enumerate(starts))
    paths = tmp_path / "times.csv", tmp_path / "counters.csv"
    paths[0].write_text(f"{HEADER}DispatchNs,BeginNs,EndNs\n{''.join(times)}")
    paths[1].write_text(f"{HEADER}FETCH_SIZE,WRITE_SIZE\n{launch(0)}1750000,875000\n")
    [profile] = gpuanat.classify(paths, device="mi250").to_dict()["profiles"]
    lever = profile["kernels"][0]["levers"][0]
    busy = TIME_NS / (TIME_NS + gap_ns)
    assert lever["gain"] == approx(credit * busy * (1 - 1 / lever["speedup"]), rel=0.03)
