"""The time of fused attention, as FlashAttention and its relatives run it."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from gpuanat.analysis.operators.timing.rates import AchievableRates, overlapped_ns
from gpuanat.core.hardware import MATRIX_PIPES
from gpuanat.core.profile import Numbers

_QUERY_TILE, _LEAST_QUERY_TILE, _KEY_TILE = 128, 16, 64
_KEYS_PER_BLOCK = 256  # the least that a block gets when few queries share out the keys
# A call also stores the new keys and values, and combines the parts of split keys.
_LAUNCHES = 3
# Blocks differ in length and start as SMs come free, so the last wave is half empty on average.
_TAIL_WAVES = 0.5
_FIXED_BLOCK_SHARE = 0.5  # of a block's fixed cost, the part that does not grow with its queries


class Attentions(NamedTuple):
    """Each field has a value for each call."""

    rows: Numbers  # the queries of all the heads that share one head of keys
    keys: Numbers
    head_size: Numbers
    key_heads: Numbers  # over the whole batch
    groups: Numbers  # the heads that share one head of keys
    flops: Numbers
    traffic_bytes: Numbers


def attention_times(
    calls: Attentions, pipe: str, rates: AchievableRates
) -> tuple[Numbers, Numbers]:
    """Each call's time, with its launches, and its blocks."""
    library, queries = rates.library, calls.rows / calls.groups
    # Heads that share keys also share a tile when decoding, and always in FlashAttention 3.
    packed = (queries == 1) | ("wgmma" in rates.features)
    rows = np.where(packed, calls.rows, queries)
    step = _LEAST_QUERY_TILE if pipe in MATRIX_PIPES else 1
    tile = np.minimum(np.ceil(rows / step) * step, _QUERY_TILE)
    tiles = np.ceil(rows / tile) * calls.key_heads * calls.rows / rows
    # The keys that the average query sees. A tile on the edge of a mask is worked out whole.
    seen = calls.flops / (4 * calls.head_size * calls.rows * calls.key_heads)
    seen = np.maximum(np.minimum(seen + np.minimum(queries, tile) / 2, calls.keys), _KEY_TILE)
    splits = np.maximum(np.minimum(rates.units // tiles, seen // _KEYS_PER_BLOCK), 1)

    score_ns = 4 * calls.head_size / rates.flops(pipe, library.attention_share)
    score_ns += library.softmax_cycles / rates.clock
    fixed_share = _FIXED_BLOCK_SHARE + (1 - _FIXED_BLOCK_SHARE) * tile / _QUERY_TILE
    block_ns = tile * seen / splits * score_ns
    block_ns += fixed_share * library.attention_block_cycles / rates.clock
    waves = tiles * splits / rates.units
    sm_ns = block_ns * np.maximum(np.minimum(waves + _TAIL_WAVES, np.ceil(waves)), 1)
    dram_ns = calls.traffic_bytes / rates.dram_at(library.attention_dram_share)
    body_ns = overlapped_ns(sm_ns, dram_ns, library.attention_overlap)
    return _LAUNCHES * rates.launch_ns + body_ns, tiles * splits
