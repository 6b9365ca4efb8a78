"""The errors of `model` and `predict` on real PyTorch traces.

    python benchmarks/accuracy.py FOLDER

FOLDER is searched for traces that recorded shapes. Files that are named alike up to their last `-`
hold the same job on different GPUs, such as bert-h100.json.gz and bert-mi300x.json.gz.
"""

import argparse
import itertools
import re
from pathlib import Path

import numpy as np
import pandas as pd

import gpuanat
from gpuanat.analysis.operators.timing.library import library_gemm_ns
from gpuanat.catalog.taxonomy import load_taxonomy
from gpuanat.pipeline.loading import LoadOptions, load_all

KEY = ["op", "op_shapes", "op_dtype"]
FIRST_OPERAND = {"aten::mm": 0, "aten::bmm": 0, "aten::addmm": 1, "aten::baddbmm": 1}


def traces(folder):
    for path in sorted(folder.rglob("*.json*")):
        try:
            profile = load_all([path], LoadOptions())[0]
        except gpuanat.GpuanatError:
            continue
        if profile.device.id and "op_shapes" in profile.launches:
            yield path, profile


def multiplies(profile):
    """For each distinct plain multiply: its median measured time, and the model's."""
    columns = [*KEY, "op_id", "time_ns", "flops", "matrix_tf32_flops"]
    launches = profile.launches.reindex(columns=columns).astype(dict.fromkeys(KEY, object))
    calls = launches.groupby([*KEY, "op_id"]).sum().groupby(KEY).median()
    for (op, shapes, dtype), call in calls.iterrows():
        tensors = [[*map(int, dims.split(","))] for dims in re.findall(r"\[([\d,]+)\]", shapes)]
        if op not in FIRST_OPERAND or len(tensors) < FIRST_OPERAND[op] + 2:
            continue
        (*leading, m, k), (*_, n) = tensors[FIRST_OPERAND[op] :][:2]
        batch, arithmetic = np.prod(leading), "tf32" if call["matrix_tf32_flops"] else dtype
        if 2 * batch * m * n * k == call["flops"]:
            (time_ns,) = library_gemm_ns(
                profile.device, load_taxonomy(), m, n, k, arithmetic, batch
            )
            yield profile.device.id, call["time_ns"], time_ns


def print_model_errors(profiles):
    rows = [row for profile in profiles.values() for row in multiplies(profile)]
    found = pd.DataFrame(rows, columns=["device", "measured", "model"])
    print("| GPU | shapes | median error | median of model over measured |\n|---|---|---|---|")
    for device, group in found.groupby("device"):
        ratios = group["model"] / group["measured"]
        error = (ratios - 1).abs().median()
        print(f"| {device} | {len(group)} | {error:.0%} | {ratios.median():.2f} |")


def step_and_kernel_ns(path):
    found = gpuanat.classify(path).to_dict()["profiles"][0]
    return np.array([found["steps"]["period_ns"], found["kernel_time_ns"]])


def print_predict_errors(profiles):
    print("\n| job | to | step | range | measured | kernels | range | measured |\n|" + "---|" * 8)
    errors = []
    for source, target in itertools.permutations(profiles, 2):
        job = source.name.rpartition("-")[0]
        if job != target.name.rpartition("-")[0]:
            continue
        device = profiles[target].device.id
        found = gpuanat.predict(source, on=device).to_dict()
        if not (found["wall"] and found["wall"]["per"] == "step"):
            print(f"| {job} | {device} | no step was predicted |")
            continue
        measured = step_and_kernel_ns(source) / step_and_kernel_ns(target)
        predicted = found["wall"]["speedup"], found["speedup"]
        ranges = found["wall_speedup_range"], found["speedup_range"]
        cells = (
            f"{speedup:.2f}x | {low:.2f}-{high:.2f}x | {truth:.2f}x"
            for speedup, (low, high), truth in zip(predicted, ranges, measured, strict=True)
        )
        print(f"| {job} | {device} | {' | '.join(cells)} |")
        errors.append(np.abs(measured / predicted - 1))
    for name, error in zip(("step", "kernel"), np.transpose(errors), strict=False):
        print(f"\nError of the {name} time: median {np.median(error):.0%}, worst {error.max():.0%}")


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path)
    profiles = dict(traces(parser.parse_args().folder))
    if not profiles:
        parser.error("the folder holds no PyTorch trace with shapes and a known GPU")
    print_model_errors(profiles)
    print_predict_errors(profiles)


if __name__ == "__main__":
    main()
