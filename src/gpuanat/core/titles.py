"""What to call a device and a profile."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from gpuanat.core import units
from gpuanat.core.results.findings import DeviceInfo, ProfileFindings
from gpuanat.core.results.steps import CAUSE_TITLES, LateRank

if TYPE_CHECKING:
    from gpuanat.core.profile import Profile


def device_title(device: DeviceInfo) -> str:
    if device.name or device.id:
        name = device.name or device.id or ""
        return f"{name} ({device.architecture})" if device.architecture else name
    vendor = {"nvidia": "NVIDIA ", "amd": "AMD "}.get(device.vendor or "", "")
    details = [
        detail
        for detail in (
            device.architecture,
            device.target,
            device.units and units.counted(device.units, "CU" if device.vendor == "amd" else "SM"),
        )
        if detail
    ]
    return f"unnamed {vendor}GPU" + (f" ({', '.join(details)})" if details else "")


def late_rank_text(late: LateRank) -> str:
    """A clause that says which rank the others wait for, and why it is late."""
    text = f"{late.title} delays the collectives of the others most"
    if late.doing:
        cause = CAUSE_TITLES[late.doing]
        text += f": just before those, it spends more time on {cause} than they do"
    return text


def profile_title(
    profile: ProfileFindings | Profile, among: Sequence[ProfileFindings | Profile]
) -> str:
    """The source, with whatever tells this profile from the others of its file."""
    siblings = [other for other in among if other.source == profile.source]
    marks = [f"rank {profile.rank}"] if profile.rank is not None else []
    if len({other.process for other in siblings}) > 1:
        marks.append(f"process {profile.process}")
    if len({other.device.index for other in siblings}) > 1:
        marks.append(f"GPU {profile.device.index}")
    return f"{profile.source} ({', '.join(marks)})" if marks else profile.source
