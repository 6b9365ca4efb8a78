"""Fit the constants of `gpuanat model` to measured timings, and write taxonomy/calibration.yaml.

    python scripts/calibrate.py FOLDER

FOLDER holds these tables, of which only the first is needed. Each row also has a `device` id and
a `time_us`.

    gemm.csv       dtype, batch, m, n, k
    attention.csv  dtype, batch, heads, kv_heads, head_dim, q_len, kv_len, causal
    llm.csv        phase, weight_dtype, engine, batch, tokens, layers, hidden, ffn, heads,
                   kv_heads, vocab

Each constant is its starting value times up to three factors: one for all GPUs, one for the
architecture and one for the board. The last two are pulled towards 1, so a GPU with few rows stays
near its relatives. Whole steps (llm.csv) set only the constants in FROM_STEPS.
"""

import argparse
from dataclasses import asdict, replace
from pathlib import Path

import numpy as np
import pandas as pd

from gpuanat.analysis.model.sizes import resolved
from gpuanat.analysis.model.timing import attentions_of, kernel_times, multiplies_of, pipe_of
from gpuanat.analysis.model.work import expand, memory_bytes
from gpuanat.analysis.operators.timing.attention import attention_times
from gpuanat.analysis.operators.timing.rates import AchievableRates
from gpuanat.analysis.operators.timing.tiling import best_plans
from gpuanat.catalog import calibrated_catalog
from gpuanat.catalog.calibration import Calibration
from gpuanat.catalog.files import taxonomy_folder
from gpuanat.catalog.taxonomy import load_taxonomy
from gpuanat.catalog.workloads import load_modellable
from gpuanat.core.hardware import LibraryCosts

STARTING_COSTS = asdict(LibraryCosts())
FROM_STEPS = ("unpack_cycles", "cold_start_ns")
SHARES = ("dram", "matrix", "vector")
# How far each factor is expected to stray from 1, as the standard deviation of its logarithm.
COMMON_SPREADS = {
    name: 1.0 for name in STARTING_COSTS if name not in (*FROM_STEPS, "unpacking_share")
}
ARCHITECTURE_SPREADS = {
    "start_ns": 1.0,
    "block_cycles": 0.5,
    "step_cycles": 0.4,
    "load_bytes_per_clock": 0.3,
    "store_bytes_per_clock": 0.3,
    "l2_share": 0.5,
    "attention_share": 0.2,
    "attention_dram_share": 0.05,
    "attention_block_cycles": 0.5,
    "dram": 0.02,
    "matrix": 0.05,
}
BOARD_SPREADS = {"dram": 0.03, "matrix": 0.07, "vector": 0.2}
# Targets that run the same library kernels share one fit.
SAME_KERNELS = (("6.0", "6.1"), ("8.6", "8.7"), ("10.0", "10.3"), ("12.0", "12.1"))
NOISE = 0.08  # two measurements of one shape differ by about this; larger errors weigh less
NUDGE = 0.02  # the step by which derivatives are taken
ROUNDS = 8
SHORTEST_SHARE = 0.9  # of the shortest multiply, the most that a launch can take

HEADER = """\
schema: 1
# Written by scripts/calibrate.py, which explains the fit. LibraryCosts in core/hardware.py says
# what each constant under `library` means. A board's `achievable` shares take the place of its
# architecture's, both take the place of the listed ones, and a user's spec overrides all three.
source: >-
  Fitted to {rows:,} published timings on {boards} GPUs, from ai-dynamo/aiconfigurator,
  microsoft/vidur, ROCm/aiter, baidu-research/DeepBench, argonne-lcf/LLM-Inference-Bench and
  XiongjieDai/GPU-Benchmarks-on-LLM-Inference.
"""


def targets_like(device):
    target = device.architecture.target
    return next((group for group in SAME_KERNELS if target in group), (target,))


def works_of(table, row):
    """The kernels that `gpuanat model` would time for a row."""
    name, sizes = table, {"batch": row.batch}
    if table == "gemm":
        sizes |= {"m": row.m, "n": row.n, "k": row.k, "dtype": row.dtype}
    elif table == "attention":
        sizes |= {"heads": row.heads, "key_heads": row.kv_heads, "head_size": row.head_dim}
        sizes |= {"queries": row.q_len, "sequence": row.kv_len, "dtype": row.dtype}
        sizes["mask"] = "causal" if row.causal else "none"
    else:
        name = row.phase
        sizes |= {"sequence": row.tokens, "layers": row.layers, "hidden": row.hidden}
        sizes |= {"intermediate": row.ffn, "heads": row.heads, "key_heads": row.kv_heads}
        sizes |= {"vocabulary": row.vocab, "weight_dtype": row.weight_dtype}
        sizes["attention"] = "unfused" if row.engine == "llama.cpp" else "flash"
    workload = load_modellable()[name]
    return expand(workload.operations, resolved(workload.parameters | sizes, {}))


class Timings:
    """The rows of one table that share a GPU and a type, which are modelled at once."""

    def __init__(self, table, rows, device):
        self.table, self.rows, self.device = table, rows, device
        self.works = list(rows["works"])
        if table != "llm":
            shapes_of = multiplies_of if table == "gemm" else attentions_of
            self.shapes = shapes_of([works[0] for works in self.works])

    def modelled_ns(self, device):
        rates, first = AchievableRates(device, load_taxonomy()), self.works[0][0]
        if self.table == "gemm":
            return best_plans(self.shapes, first.dtype, pipe_of(first, device), rates).time_ns
        if self.table == "attention":
            return attention_times(self.shapes, pipe_of(first, device), rates)[0]
        return np.array([step_ns(works, device) for works in self.works])

    def log_errors(self, factors):
        measured_ns = 1e3 * self.rows["time_us"].to_numpy()
        return np.log(self.modelled_ns(fitted(self.device, factors)) / measured_ns)


def step_ns(works, device):
    timed = kernel_times(works, device, memory_bytes(works), load_taxonomy())
    return sum(one.time_ns * work.count for one, work in zip(timed, works, strict=True))


def factor(factors, name, *levels):
    return float(np.exp(sum(factors.get((level, name), 0.0) for level in levels)))


def levels_of(device):
    return "all", targets_like(device), device.id


def fitted(device, factors):
    """`factors` holds logarithms, by level and name."""
    levels = levels_of(device)
    costs = {name: start * factor(factors, name, *levels) for name, start in STARTING_COSTS.items()}
    shares = {n: min(device.achievable[n] * factor(factors, n, *levels), 1) for n in SHARES}
    return replace(device, library=LibraryCosts(**costs), achievable=shares)


def least_squares(groups, spreads, start, rounds):
    """Levenberg-Marquardt on the logarithms of the errors, with a soft absolute loss."""
    keys = list(spreads)
    pull = 2 / np.array(list(spreads.values())) ** 2

    def factors_of(values):
        return start | dict(zip(keys, values.tolist(), strict=True))

    def loss(values):
        errors = np.concatenate([group.log_errors(factors_of(values)) for group in groups])
        return 2 * np.sqrt(1 + (errors / NOISE) ** 2).sum() + pull @ values**2

    values, damping = np.array([start.get(key, 0.0) for key in keys]), 10.0
    lowest = loss(values)
    for _ in range(rounds):
        curvature, slope = np.diag(pull), pull * values
        for group in groups:
            errors, changes = jacobian(group, factors_of(values), keys)
            weights = 1 / np.sqrt(1 + (errors / NOISE) ** 2) / NOISE**2
            curvature += changes.T @ (changes * weights[:, None])
            slope += changes.T @ (weights * errors)
        while damping < 1e6:
            tried = values - np.linalg.solve(curvature + damping * np.eye(len(keys)), slope)
            if (found := loss(tried)) < lowest:
                values, lowest, damping = tried, found, damping / 3
                break
            damping *= 5
    return factors_of(values)


def jacobian(group, factors, keys):
    errors, by_name = group.log_errors(factors), {}
    changes, levels = np.zeros((len(errors), len(keys))), levels_of(group.device)
    for place, (level, name) in enumerate(keys):
        if level in levels:
            if name not in by_name:
                nudged = factors | {(level, name): factors[level, name] - NUDGE}
                by_name[name] = (errors - group.log_errors(nudged)) / NUDGE
            changes[:, place] = by_name[name]
    return errors, changes


def grouped(rows, devices):
    groups = rows.groupby(["table", "device", "dtype"])
    return [Timings(table, part, devices[device]) for (table, device, _), part in groups]


def fit(rows, devices, rounds):
    kernels = grouped(rows[rows["table"] != "llm"], devices)
    spreads = {("all", name): spread for name, spread in COMMON_SPREADS.items()}
    for group in kernels:
        _, targets, board = levels_of(group.device)
        spreads |= {(targets, name): spread for name, spread in ARCHITECTURE_SPREADS.items()}
        spreads |= {(board, name): spread for name, spread in BOARD_SPREADS.items()}
    factors = least_squares(kernels, spreads, {}, rounds)
    if steps := grouped(rows[rows["table"] == "llm"], devices):
        spreads = {("all", name): 1.0 for name in FROM_STEPS}
        factors = least_squares(steps, spreads, factors, rounds=3)
    return factors


def listed_devices(rows):
    """The GPUs before the fit. An unmeasured launch cost is cut to fit the shortest multiply."""
    catalog = calibrated_catalog(Calibration())
    devices = {name: catalog.device(name) for name in rows["device"].unique()}
    shortest_us = rows.groupby("device")["time_us"].min()
    launches = {}
    for name, device in devices.items():
        alike = [other for other in devices if targets_like(devices[other]) == targets_like(device)]
        most_ns = round(SHORTEST_SHARE * 1e3 * shortest_us[alike].min(), -2)
        measured = catalog.listing.architectures[device.architecture.target].launch
        if measured is None and most_ns < device.launch_ns:
            launches[targets_like(device)] = most_ns
            devices[name] = replace(device, launch_ns=most_ns)
    return devices, launches


def calibration_text(rows, rounds):
    devices, launches = listed_devices(rows)
    factors = fit(rows, devices, rounds)
    kernels = rows[rows["table"] != "llm"]
    boards = [devices[name] for name in sorted(kernels["device"].unique())]
    listing = calibrated_catalog(Calibration()).listing

    def costs(names, indent, *levels):
        values = {n: STARTING_COSTS[n] * factor(factors, n, "all", *levels) for n in names}
        return [f"{indent}{name}: {float(f'{value:.3g}'):g}" for name, value in values.items()]

    def shares(listed, *levels):
        moved = {name: factor(factors, name, *levels) for name in SHARES}
        found = {n: min(listed[n] * f, 1) for n, f in moved.items() if abs(f - 1) > 1e-6}
        return "{" + ", ".join(f"{name}: {share:.0%}" for name, share in found.items()) + "}"

    lines = [HEADER.format(rows=len(rows), boards=rows["device"].nunique()), "library:"]
    lines += [*costs(STARTING_COSTS, "  "), "", "architectures:"]
    for targets, device in {targets_like(device): device for device in boards}.items():
        entry = listing.architectures[device.architecture.target]
        lines.append("  - targets: [" + ", ".join(f'"{target}"' for target in targets) + "]")
        listed = listing.defaults[entry.vendor].achievable | entry.achievable
        lines.append(f"    achievable: {shares(listed, targets)}")
        if targets in launches:
            lines.append(f"    launch: {launches[targets] / 1e3:.2g} us")
        moved = [name for name in STARTING_COSTS if abs(factors.get((targets, name), 0)) > 0.005]
        lines += ["    library:", *costs(moved, " " * 6, targets)]
    lines += ["", "devices:"]
    lines += [f"  {board.id}: {shares(board.achievable, *levels_of(board))}" for board in boards]
    return "\n".join(lines) + "\n"


def read_rows(folder):
    tables = []
    for table in ("gemm", "attention", "llm"):
        if table != "gemm" and not (folder / f"{table}.csv").exists():
            continue
        rows = pd.read_csv(folder / f"{table}.csv")
        works = [works_of(table, row) for row in rows.itertuples()]
        tables.append(rows.assign(table=table, works=works, dtype=rows.get("dtype", "fp16")))
    return pd.concat(tables, ignore_index=True)


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("folder", type=Path)
    parser.add_argument("--rounds", type=int, default=ROUNDS, help="steps of the optimizer")
    parser.add_argument("--output", type=Path, default=taxonomy_folder() / "calibration.yaml")
    arguments = parser.parse_args()
    try:
        rows = read_rows(arguments.folder)
    except (OSError, AttributeError) as error:
        parser.error(f"a table or a column is missing: {error}")
    arguments.output.write_text(calibration_text(rows, arguments.rounds))


if __name__ == "__main__":
    main()
