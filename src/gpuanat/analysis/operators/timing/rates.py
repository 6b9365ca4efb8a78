"""The rates that a GPU reaches, with typical values for what its entry does not give."""

from __future__ import annotations

from gpuanat.analysis.metrics.achievable import achievable_rate, nominal_rate
from gpuanat.analysis.metrics.cpu_time import link_rate
from gpuanat.core.hardware import Architecture, Device
from gpuanat.core.profile import Numbers
from gpuanat.core.taxonomy import Taxonomy

# Typical of recent GPUs (RRZE-HPC/gpu-benches).
_L2_BYTES_PER_CLOCK = 32.0
_DRAM_LATENCY_CYCLES = 600.0
_SHARED_BYTES_PER_CLOCK = 128.0
_FP32_FLOPS_PER_CLOCK = 256.0
_REGISTERS = 65536
_MAX_WARPS = 48
_CLOCK_HZ = 1.5e9
# The width of an SM's port to L2, on NVIDIA and AMD alike.
_PORT_BYTES_PER_CLOCK = 64.0
_XGMI_LINKS = 7


class AchievableRates:
    """Rates are in bytes, operations or cycles a nanosecond."""

    def __init__(self, device: Device, taxonomy: Taxonomy) -> None:
        architecture = device.architecture or Architecture("", "", "", warp_size=32)
        per_clock = architecture.bytes_per_clock
        self._taxonomy = taxonomy
        self.clock = (device.clock_hz or _CLOCK_HZ) / 1e9
        self.device, self.features, self.library = device, architecture.features, device.library
        usual_unit = 1e9 * _FP32_FLOPS_PER_CLOCK * self.clock
        self.units = device.units or max(round(device.peaks.get("vector_fp32", 0) / usual_unit), 1)
        self.warp_size = architecture.warp_size
        self.warps = architecture.max_warps or _MAX_WARPS
        self.register_bytes = 4 * (architecture.registers or _REGISTERS)
        self.launch_ns = taxonomy.launch_overhead_ns(device)
        self.latency_ns = architecture.latency_cycles.get("dram", _DRAM_LATENCY_CYCLES) / self.clock
        self.dram = achievable_rate(device, "dram") / 1e9
        l2 = max(per_clock.get("l2", _L2_BYTES_PER_CLOCK) * self.clock, self.dram / self.units)
        self.port = max(_PORT_BYTES_PER_CLOCK * self.clock, l2)
        self.shared = max(per_clock.get("shared", _SHARED_BYTES_PER_CLOCK) * self.clock, self.port)

    def flops(self, pipe: str, share: float = 1.0) -> float:
        """What one SM reaches, in a kernel that gets this share of the achievable rate."""
        return self._reached(pipe, share) / self.units

    def dram_at(self, share: float) -> float:
        return self._reached("dram", share)

    def all_reduce(self, ranks: int) -> tuple[float, float]:
        """The fixed cost of an all-reduce in one node, and its bus bandwidth."""
        device, assumed = self.device, self._taxonomy.threshold
        if not device.peer_bytes_per_s:
            over_pcie = min(link_rate(device) / 1e9, self.dram)
            return assumed("pcie_all_reduce_ns"), assumed("all_reduce_share") * over_pcie
        # AMD's GPUs have one link to each other GPU, where NVIDIA's go through a switch.
        links = min((ranks - 1) / _XGMI_LINKS, 1) if device.vendor == "amd" else 1
        rate = assumed("all_reduce_share") * links * device.peer_bytes_per_s / 1e9
        return assumed("all_reduce_ns"), rate

    def _reached(self, roof: str, share: float) -> float:
        best = achievable_rate(self.device, roof)
        # A fitted share may pass 1, but it never lifts a rate past the datasheet's.
        return min(share * best, max(best, nominal_rate(self.device, roof))) / 1e9


def overlapped_ns(first_ns: Numbers, second_ns: Numbers, overlap: float) -> Numbers:
    """The time of two activities that overlap in part: their p-norm, with `overlap` as p.

    It is near the longer time if the two differ much, and well above it if they are alike.
    """
    found: Numbers = (first_ns**overlap + second_ns**overlap) ** (1 / overlap)
    return found
