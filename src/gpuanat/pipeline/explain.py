"""From a path to the anatomy of one kernel."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from gpuanat.analysis.metrics.table import sums
from gpuanat.analysis.profile_analysis import ProfileAnalysis
from gpuanat.analysis.summary.anatomy import anatomy
from gpuanat.core.errors import GpuanatError
from gpuanat.core.profile import Mask
from gpuanat.core.results.anatomy import Anatomy
from gpuanat.pipeline.findings import analyse_all
from gpuanat.pipeline.loading import LoadOptions, load_all, select


def explain_paths(
    paths: tuple[str, ...], load_options: LoadOptions, launch_id: int | None
) -> Anatomy:
    """The costliest kernel, or the longest launch that has this id."""
    # --kernel only picks here, so that shares and gains stay those of the whole profile.
    profiles = load_all(paths, replace(load_options, kernel=None))
    narrowed = select(profiles, LoadOptions(kernel=load_options.kernel))
    names = {name for profile in narrowed for name in profile.launches["name"].unique()}
    candidates = [
        (analysis, chosen)
        for analysis in analyse_all(profiles)
        if (chosen := _choice(analysis, names, launch_id)).any()
    ]
    if not candidates:
        raise GpuanatError(
            f"no launch has the id {launch_id}", "`classify --by launch` lists the ids", paths[0]
        )
    analysis, chosen = max(candidates, key=lambda found: found[0].launches.weight[found[1]].sum())
    if "instruction_table" not in analysis.profile.launches:
        return anatomy(analysis, chosen)
    from gpuanat.pipeline.hotspots.places import anatomy_with_hotspots

    root = load_options.hotspots.source_root
    return anatomy_with_hotspots(anatomy(analysis, chosen), analysis, chosen, root)


def _choice(analysis: ProfileAnalysis, names: set[str], launch_id: int | None) -> Mask:
    launches = analysis.launches
    allowed: Mask = np.array([name in names for name in launches.names])[launches.kernel]
    groups = launches.kernel
    if launch_id is not None:
        has_id = abs(launch_id) < 2**63 and np.equal(launches["id"], launch_id)
        allowed, groups = allowed & has_id, np.arange(launches.size)
    costs = np.where(allowed, sums(groups, launches.weight)[groups], -1)
    chosen: Mask = allowed & (groups == groups[costs.argmax()])
    return chosen
