"""Collectives: their sizes, their bandwidth and the ranks that they wait for."""

import struct

import pytest

import gpuanat
from tests.amd import exports as amd
from tests.timeline.loops import lever, loop, multiply, profile_of
from tests.traces import test_nsys_sqlite as nsys
from tests.traces.builder import Trace, tensor
from tests.verdicts.exports import classified, run, run_json

GENERIC = "ncclDevKernel_Generic(ncclDevKernelArgsStorage<4096ul>)"
LOADER = "enumerate(DataLoader)#_SingleProcessDataLoaderIter.__next__"


def recorded(name="allreduce", elements=(4_000_000, 4_000_000), ranks=4, dtype="BFloat16"):
    return {
        "Collective name": name,
        "In msg nelems": elements[0],
        "Out msg nelems": elements[1],
        "Group size": ranks,
        "dtype": dtype,
        "Process Group Ranks": str(list(range(int(ranks)))),
    }


def collective_of(trace, tmp_path):
    found = profile_of(trace, tmp_path, by="launch")["kernels"][-1]["collective"]
    return [found[key] for key in ("kind", "bytes", "ranks", "bus_bytes_per_s")]


@pytest.mark.parametrize(
    ("args", "expected"),
    [
        (recorded(), ["all-reduce", 8e6, 4, 120e9]),
        (recorded("_allgather_base", (10**6, 4 * 10**6)), ["all-gather", 8e6, 4, 60e9]),
        (recorded("_reduce_scatter_base", (4 * 10**6, 10**6)), ["reduce-scatter", 8e6, 4, 60e9]),
        (recorded("all_to_allv", ("1000000", "999"), "8", "Float"), ["all-to-all", 4e6, 8, 35e9]),
        (recorded("broadcast", dtype="Byte"), ["broadcast", 4e6, 4, 40e9]),
        (recorded("send", dtype="Long"), ["send-recv", 32e6, 4, 320e9]),
        (recorded(dtype="NotAType"), ["all-reduce", None, 4, None]),
        ({}, [None, None, None, None]),
    ],
)
def test_bus_bandwidth_is_counted_as_nccl_tests_counts_it(tmp_path, args, expected):
    trace = Trace()
    trace.kernel(GENERIC, 100, **args)
    assert collective_of(trace, tmp_path) == pytest.approx(expected)


def test_older_traces_give_the_size_and_the_group_by_their_shapes(tmp_path):
    trace = Trace(distributedInfo={"rank": 0, "world_size": 16})
    whole, part = tensor(8000, 100, dtype="float"), tensor(1000, 100, dtype="float")
    with trace.operator("c10d::_allgather_base_", whole, part):
        trace.kernel("ncclKernel_SendRecv_RING_SIMPLE_Sum_int8_t", 100, stream=20)
    assert collective_of(trace, tmp_path) == pytest.approx(["all-gather", 3.2e6, 8, 28e9])
    for stream, ranks in ((20, 8), (21, 16)):
        with trace.operator("nccl:all_reduce", part):
            trace.kernel("ncclKernel_SendRecv_RING_SIMPLE_Sum_int8_t", 100, stream=stream)
        assert collective_of(trace, tmp_path)[:3] == ["all-reduce", 400_000, ranks]


def test_nccls_payloads_in_an_nsys_export_give_the_size_and_the_group(tmp_path):
    def nvtx(start, text, schema, payload):
        data = struct.pack("<4Q", 1, schema, len(payload), 32 + len(payload)) + payload
        thread = nsys.global_id(10, 10)
        return nsys.span(
            start, start + 10, eventType=59, globalTid=thread, text=text, binaryData=data
        )

    fields = [(1, "NCCL communicator ID", None), (1, "No. of ranks", 8)]
    fields += [(2, "NCCL communicator ID", None), (2, "Message size [bytes]", 8)]
    path = nsys.export(
        tmp_path / "run.sqlite",
        names=["ncclDevKernel_Generic", "cudaLaunchKernel_v7000"],
        kernel=[nsys.kernel(1000, 101_000)],
        runtime=[nsys.call(900, 950, 2, 1)],
        NVTX_EVENTS=[
            nvtx(10, "ncclCommInitRank", 1, struct.pack("<QI", 0xABC, 4)),
            nvtx(800, "ncclAllGather", 2, struct.pack("<QQ", 0xABC, 10**6)),
        ],
        NVTX_PAYLOAD_SCHEMA_ENTRIES=[
            {"domainId": 1, "schemaId": schema, "name": name, "offset": offset}
            for schema, name, offset in fields
        ],
    )
    found = classified(path)["kernels"][0]["collective"]
    assert list(found.values())[:4] == pytest.approx(["all-gather", 4e6, 4, 30e9])


def all_reducing(duration, stream=7, ranks=4):
    def body(trace, _):
        trace.kernel(GENERIC, duration, stream=stream, blocks=4, **recorded(ranks=ranks))
        for _ in range(15):
            multiply(trace)
        trace.synchronize()

    return loop(body)


def test_an_all_reduce_far_below_its_link_gets_a_lever_and_no_advice_on_its_grid(tmp_path):
    profile = profile_of(all_reducing(4000), tmp_path)
    row = profile["kernels"][0]
    assert row["collective"]["peak_bytes_per_s"] == 450e9
    assert [one["id"] for one in row["levers"]] == ["speed-up-collectives"]
    assert "3 GB/s" in row["evidence"][0]
    # A healthy link needs 30 us and 12 MB at 315 GB/s, which leaves 3,932 us of a 7,010 us step.
    assert lever(profile, "speed-up-collectives")["gain_high"] == pytest.approx(0.561, abs=0.003)


def test_a_fast_or_hidden_all_reduce_gains_nothing(tmp_path):
    assert not profile_of(all_reducing(70), tmp_path)["kernels"][1]["levers"]
    hidden = profile_of(all_reducing(2500, stream=8), tmp_path)
    assert hidden["communication"]["exposed_ns"] < 0.02 * hidden["communication"]["time_ns"]
    assert not lever(hidden, "speed-up-collectives") and not lever(hidden, "overlap-communication")


def test_a_group_that_spans_machines_is_not_set_against_nvlink(tmp_path):
    profile = profile_of(all_reducing(1500, ranks=16), tmp_path)
    assert profile["communication"]["groups"][0]["peak_bytes_per_s"] is None
    assert not lever(profile, "speed-up-collectives")


@pytest.mark.parametrize("space", ["deep_ep", "dpsk::ep"])
def test_expert_parallel_kernels_are_not_told_to_launch_more_blocks(tmp_path, space):
    trace = Trace()
    trace.kernel(f"void {space}::internode::dispatch<false, 8>(int4*)", 900, blocks=20)
    row = profile_of(trace, tmp_path)["kernels"][0]
    assert (row["limiter"], row["collective"]["kind"]) == ("communication", "all-to-all")
    assert not row["levers"]


@pytest.fixture
def job(tmp_path):
    """Rank 2 loads data for 3 ms longer than the others. The transfer takes 100 us."""
    for rank in range(4):

        def body(trace, _, late=rank == 2):
            with trace.annotation(LOADER):
                trace.idle(3100 if late else 100)
            multiply(trace)
            trace.kernel(GENERIC, 100 if late else 3100, **recorded())
            trace.synchronize()

        # Each machine has a clock of its own.
        trace = loop(body, distributedInfo={"rank": rank, "world_size": 4}, start=5e11 + rank * 7e6)
        trace.write(tmp_path / f"rank{rank}.json")
    return tmp_path


def test_several_ranks_split_waiting_from_transfer_and_name_the_late_one(job):
    profiles = run_json("classify", job)["profiles"]
    assert gpuanat.classify(job).to_dict()["profiles"] == profiles
    early, late = profiles[0]["communication"], profiles[2]["communication"]
    assert (early["waiting_ns"], early["transfer_ns"]) == (5 * 3_000_000, 5 * 100_000)
    assert (early["late_rank"]["title"], early["late_rank"]["doing"]) == ("rank 2", "data-loading")
    assert (late["waiting_ns"], late["late_rank"]) == (0, None)
    assert [p["levers"][0]["id"] for p in profiles[1:3]] == ["balance-ranks", "prefetch-data"]
    assert not lever(profiles[0], "speed-up-collectives")
    assert "just before those, it spends more time on data loading" in " ".join(
        run("classify", job).stdout.split()
    )


@pytest.mark.parametrize(("stream", "advised"), [(8, False), (7, True)])
def test_a_kernel_that_leaves_sms_to_a_collective_is_not_told_to_take_them(
    tmp_path, stream, advised
):
    trace = Trace()
    trace.kernel(GENERIC, 900, blocks=20, stream=stream)
    trace.kernel("nvjet_gemm", 1000, blocks=100)
    offered = [one["id"] for one in profile_of(trace, tmp_path)["kernels"][0]["levers"]]
    assert ("increase-parallelism" in offered) == advised


def test_rccls_own_call_names_the_kind_in_a_rocprofv3_trace(tmp_path):
    calls = [("HIP_RUNTIME_API", "hipExtLaunchKernel", 10, -7000, -6000)]
    amd.write_table(tmp_path / "t_hip_api_trace.csv", amd.call_rows(calls))
    calls = [("RCCL_API", "ncclReduceScatter", 9, -8000, -5000)]
    amd.write_table(tmp_path / "t_rccl_api_trace.csv", amd.call_rows(calls))
    rows = amd.trace_rows([amd.Launch(GENERIC, 10_001)])
    path = amd.write_table(tmp_path / "t_kernel_trace.csv", rows)
    assert classified(path)["kernels"][0]["collective"]["kind"] == "reduce-scatter"
