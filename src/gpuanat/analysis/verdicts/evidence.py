"""The values behind one launch's verdict, in words."""

from __future__ import annotations

from collections.abc import Iterator

import msgspec

from gpuanat.analysis.metrics.memory_access import access_patterns
from gpuanat.analysis.metrics.occupancy import occupancy_cap
from gpuanat.analysis.metrics.table import Row
from gpuanat.analysis.metrics.utilization import COMPUTE_UNITS, MEMORY_UNITS
from gpuanat.analysis.verdicts.bounds import Verdict
from gpuanat.core import units
from gpuanat.core.hardware import Device
from gpuanat.core.taxonomy import Taxonomy

_HEADLINES = {
    "unnamed_compute": "SM (pipe not in the file)",
    "unsplit_sm": "SM (arithmetic or load/store)",
    "unnamed_memory": "memory system (level not in the file)",
}
# Pipes that seldom limit a kernel. They are named only where they are busy.
_OTHER_PIPES = {
    "adu": "ADU pipe",
    "branch_unit": "branch unit",
    "uniform": "uniform pipe",
    "tma": "TMA unit",
    "tensor_memory": "tensor-memory pipe",
}
# The stalls as verdicts and levers group them.
_WAITS = {
    "memory_wait_pct": "for memory",
    "result_wait_pct": "for earlier results",
    "stall_shared_queue_pct": "for room in the shared-memory queue",
    "stall_pipe_pct": "for a busy pipe",
    "stall_barrier_pct": "at barriers",
    "stall_fetch_pct": "for instructions or constants",
}
STALL_TITLES = {
    "stall_memory_pct": "for data from memory",
    "stall_memory_queue_pct": "for room in a memory queue",
    "stall_wait_pct": "for data or at a barrier",
    "stall_shared_pct": "for shared memory or a special function",
    "stall_shared_queue_pct": "for room in the shared-memory queue",
    "stall_pipe_pct": "for a busy pipe",
    "stall_barrier_pct": "at a barrier",
    "stall_dependency_pct": "for an earlier result",
    "stall_fetch_pct": "for instructions or constants",
}


class LaunchVerdict(msgspec.Struct, frozen=True):
    """One launch with its verdict."""

    row: Row
    verdict: Verdict
    texts: dict[str, str | None]  # its text columns


class EvidenceWriter:
    """Gives the evidence for the launches of one profile, the deciding value first."""

    def __init__(self, taxonomy: Taxonomy, device: Device) -> None:
        self.taxonomy, self.device = taxonomy, device
        self.sm = "CU" if device.vendor == "amd" else "SM"

    def evidence(self, launch: LaunchVerdict) -> list[str]:
        row, verdict = launch.row, launch.verdict
        if verdict.step == "failed":
            return [
                launch.texts["failure"] or "its values are all zero, or impossible on this device"
            ]
        lines = [*self._deciding(row, verdict), *self._roofline(row), *self._waste(row)]
        if launch.texts["op_shapes"]:
            origin = "modelled from" if verdict.basis == "modelled" else "launched by"
            lines.append(f"{origin} {launch.texts['op']} {launch.texts['op_shapes']}")
        if launch.texts["note"]:
            lines.append(launch.texts["note"])
        return lines

    def utilization(self, row: Row) -> list[tuple[str, float]]:
        """Every unit whose utilization is known, by id, the busiest first."""
        limit = self.taxonomy.threshold
        others = {pipe: row[f"{pipe}_pct"] for pipe in _OTHER_PIPES if f"{pipe}_pct" in row}
        busy = {pipe: pct for pipe, pct in others.items() if pct >= limit("worth_a_lever_pct")}
        ids = (*COMPUTE_UNITS, *MEMORY_UNITS, *busy, *_HEADLINES)
        known = [unit for unit in ids if f"{unit}_pct" in row]
        if busy and max(busy.values()) >= row.get("sm_pct", 0) - limit("same_unit_within_pct"):
            known = [unit for unit in known if unit not in ("unnamed_compute", "unsplit_sm")]
        return sorted(((unit, row[f"{unit}_pct"]) for unit in known), key=lambda pair: -pair[1])

    def title(self, unit: str) -> str:
        title = _HEADLINES.get(unit) or _OTHER_PIPES.get(unit)
        return title or self.taxonomy.limiter_title(unit, self.device.vendor)

    def sm_headline_is_load_store(self, row: Row) -> bool:
        """Whether a high SM headline would pass memory work off as arithmetic."""
        limit, headline = self.taxonomy.threshold, row.get("sm_pct", 0)
        is_pipe = row.get("load_store_pct", 0) >= headline - limit("same_unit_within_pct")
        return is_pipe and headline >= limit("busy_pct") > row.get("compute_side_pct", 0)

    def _deciding(self, row: Row, verdict: Verdict) -> Iterator[str]:
        if verdict.step == "collective":
            yield "its name marks a collective, whose time includes the wait for other ranks"
            return
        if verdict.step == "one-way":
            seen, missing = ("reads", "writes") if "dram_read_bytes" in row else ("writes", "reads")
            floor = units.percent(row["dram_floor_pct"])
            yield f"{seen} alone keep DRAM at {floor} of peak, and {missing} were not counted"
        if verdict.bound == "latency":
            yield from self._why_idle(row, verdict)
        elif verdict.bound == "unknown":
            yield self._why_unknown(row)
        yield from self._busiest(row, verdict)
        if verdict.step == "ridge":
            yield (
                "it is below both roofs, so its FLOPs per byte decide the verdict; "
                f"its roof is {units.speedup(100 / max(row['busiest_pct'], 1e-3))} higher"
            )
        elif (
            verdict.step == "busy" and "compute_side_pct" not in row and verdict.basis == "measured"
        ):
            yield "the compute pipes were not measured one by one"
        elif verdict.step == "busy" and "memory_side_pct" not in row:
            yield "the memory system was not measured"
        elif verdict.step == "idle" and self._misses_matrix_pipe(row):
            yield "these counters do not see the matrix pipe"

    def _misses_matrix_pipe(self, row: Row) -> bool:
        return (
            self.device.peaks.get("matrix_fp16") != 0 and not {"matrix_pct", "sm_pct"} & row.keys()
        )

    def _busiest(self, row: Row, verdict: Verdict) -> Iterator[str]:
        utilization = self.utilization(row)
        if utilization and verdict.step in ("busy", "mixed", "ridge"):
            # NVIDIA's shared memory lies in L1, whose utilization is then the one that counts.
            within = verdict.limiter == "shared" and utilization[0][0] != "shared"
            unit, pct = next(
                (x for x in utilization if x[0] == verdict.limiter and not within), utilization[0]
            )
            mostly = f", mostly {self.title('shared')}" if within else ""
            yield f"{self.title(unit)} at {units.percent(pct)} of peak{mostly}"
            utilization.remove((unit, pct))
            if self.sm_headline_is_load_store(row):
                yield "Nsight Compute's SM% is the load/store pipe here, not arithmetic"
        # DRAM is what people suspect first, so it is always given.
        if shown := utilization[:3] + [pair for pair in utilization[3:] if pair[0] == "dram"]:
            yield ", ".join(f"{self.title(unit)} at {units.percent(pct)}" for unit, pct in shown)

    def _why_idle(self, row: Row, verdict: Verdict) -> Iterator[str]:
        if verdict.limiter == "launch":
            time, chip = units.duration(row["time_ns"]), self.device.kind.upper()
            yield f"it takes {time}, too short to fill the {chip}"
        elif verdict.limiter == "small-grid":
            yield self._grid(row)
        stalls = [(row[name], title) for name, title in _WAITS.items() if name in row]
        lines = []
        if stalls and verdict.limiter != "launch":
            share, title = max(stalls)
            lines.append(f"warps wait {title} {units.percent(share)} of the time")
        if "occupancy_pct" in row:
            lines.insert(0 if verdict.limiter == "occupancy" else len(lines), self._occupancy(row))
        if verdict.limiter is None:
            lines.insert(0, "no unit is busy, and the file has no stall reasons to say why")
        yield from lines

    def _grid(self, row: Row) -> str:
        text = units.counted(row["blocks"], "block") if "blocks" in row else "the grid"
        if "units" in row:
            text += f" for {units.counted(row['units'], self.sm)}"
        if not row.get("waves"):  # an export rounds a tiny share to 0
            return text
        return f"{text}: {units.share(row['waves'])} of what the GPU can run at once"

    def _occupancy(self, row: Row) -> str:
        text = f"occupancy {units.percent(row['occupancy_pct'])}"
        limit, cap = row.get("occupancy_limit_pct", 100), occupancy_cap(row)
        return f"{text}, capped at {units.percent(limit)} by {cap}" if cap and limit < 99 else text

    def _why_unknown(self, row: Row) -> str:
        if row.get("unsplit_sm_pct", 0) >= self.taxonomy.threshold("busy_pct"):
            return "SM% alone cannot tell arithmetic from loads and stores"
        if {"dram_bytes", "flops"} & row.keys() and "busiest_pct" not in row:
            if "time_ns" not in row:
                return "it has counts but no duration, so its rates are unknown"
            return "the device's peaks are unknown (name it with --device)"
        if row.get("modelled") and "flops_per_s" not in row:
            return "its FLOPs cannot be counted, and its bytes are only a lower limit"
        if {"busiest_pct", "sm_pct"} & row.keys():
            return "the measured units are not busy, and the others were not measured"
        if "time_ns" in row:
            return (
                f"it takes {units.duration(row['time_ns'])}, but the file has no utilization, "
                "FLOPs or bytes"
            )
        return "the file has no duration, utilization, FLOPs or bytes"

    def _roofline(self, row: Row) -> Iterator[str]:
        rates = [
            units.by_name(name, row[name])
            + (f" of {units.by_name(name, row[f'peak_{name}'])}" if f"peak_{name}" in row else "")
            for name in ("flops_per_s", "dram_bytes_per_s")
            if row.get(name)
        ]
        if row.get("flops_per_byte"):
            ridge = row.get("ridge_flops_per_byte")
            rates.append(
                f"{units.three_digits(row['flops_per_byte'])} FLOP/byte"
                + (f" (ridge {units.three_digits(ridge)})" if ridge else "")
            )
        if rates:
            yield ", ".join(rates)
        if row.get("modelled") and row.get("dram_pct", 0) > 100:
            yield "above the DRAM peak, so caches serve part of the modelled bytes"

    def _waste(self, row: Row) -> Iterator[str]:
        limit, patterns = self.taxonomy.threshold, access_patterns(row, self.taxonomy)
        for pattern in {"strided", "random"}.intersection(patterns):
            used = units.percent(row["sector_efficiency_pct"])
            yield f"{pattern} access: threads use {used} of the bytes that they touch"
        if "bank-conflicted" in patterns:
            yield f"bank conflicts take {units.percent(row['bank_conflict_pct'])} of shared cycles"
        if row.get("spill_pct", 0) >= 100 * limit("spill_share"):
            yield f"local memory (spills) is {units.percent(row['spill_pct'])} of L1's traffic"
        if row.get("active_lanes_pct", 100) < limit("converged_pct"):
            yield f"{units.percent(row['active_lanes_pct'])} of lanes are active"
        if row.get("atomic_request_pct", 0) >= 100 * limit("atomic_share"):
            yield f"atomics are {units.percent(row['atomic_request_pct'])} of global requests"
