"""The kind, size and group of each collective in an Nsight Systems export.

NCCL marks each of its calls with an NVTX range, and the range's payload holds the message's size.
Calls in a group, such as the sends and receives of an all-to-all, share one kernel.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from math import isnan, nan
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from gpuanat.core.arrays import Indices, contains
from gpuanat.core.collectives import collective_kind
from gpuanat.parsers import sqlite
from gpuanat.parsers.traces.activity import Columns, is_communication

if TYPE_CHECKING:
    from sqlite3 import Connection

_SIZE, _RANKS, _COMMUNICATOR = "Message size [bytes]", "No. of ranks", "NCCL communicator ID"
_FIELD_BYTES = {_SIZE: 8, _RANKS: 4, _COMMUNICATOR: 8}
# A payload starts with four 64-bit numbers, of which the first two are its domain and its schema.
_HEADER_BYTES = 32
# For these kinds, NCCL's message is one rank's part of the buffer.
_PER_RANK = ("all-gather", "reduce-scatter", "all-to-all")
Payload = dict[str, int]


class _NcclCall(NamedTuple):
    name: str
    bytes: float
    ranks: float
    communicator: int | None


def collective_columns(
    connection: Connection, annotations: Columns, kernels: Columns, threads: Indices
) -> Columns:
    """The launch columns of collectives. `annotations["row"]` is each range's rowid."""
    rows = np.flatnonzero(is_communication(kernels["name"]) & ~np.isnan(kernels["call_ns"]))
    if not len(rows):
        return {}
    size = len(kernels["name"])
    columns: Columns = {key: np.full(size, None) for key in ("collective", "collective_group")}
    columns |= {key: np.full(size, nan) for key in ("collective_bytes", "collective_ranks")}
    calls = dict(_nccl_calls(annotations, _payloads(connection)))
    # On each thread, a kernel carries out the NCCL calls that were made since the kernel before.
    events = [(annotations["thread"][at], annotations["start_ns"][at], False, at) for at in calls]
    events += [(threads[row], kernels["call_ns"][row], True, row) for row in rows.tolist()]
    pending: dict[int, list[_NcclCall]] = defaultdict(list)
    for thread, _, is_kernel, place in sorted(events):
        if not is_kernel:
            pending[thread].append(calls[place])
        elif grouped := pending.pop(thread, None):
            for key, value in zip(columns, _collective(grouped), strict=True):
                columns[key][place] = value
    return columns


def _collective(calls: Sequence[_NcclCall]) -> tuple[str | None, str | None, float, float]:
    """The kind, group, size and number of ranks of the calls that share a kernel."""
    last = calls[-1]
    kind, ranks = collective_kind(last.name), last.ranks
    group = None if last.communicator is None else f"communicator {last.communicator:x}"
    if any(call.communicator != last.communicator for call in calls):
        return kind, None, nan, nan  # several kernels share these calls
    if kind == "send-recv":
        sent, received = ([c.bytes for c in calls if word in c.name] for word in ("Send", "Recv"))
        with_all = len(sent) == len(received) == ranks
        return "all-to-all" if with_all else kind, group, max(sum(sent), sum(received)), ranks
    size = sum(call.bytes for call in calls if call.name == last.name)
    return kind, group, size * ranks if kind in _PER_RANK else size, ranks


def _nccl_calls(
    annotations: Columns, payloads: Mapping[int, Payload]
) -> Iterator[tuple[int, _NcclCall]]:
    # Older versions of NCCL do not say which communicator a call uses.
    sizes: dict[int | None, set[int]] = defaultdict(set)
    for payload in payloads.values():
        if _RANKS in payload:
            sizes[payload.get(_COMMUNICATOR)].add(payload[_RANKS])
    for at in np.flatnonzero(contains(annotations["name"], r"^nccl[A-Z]\w+$")).tolist():
        name, row = annotations["name"][at], annotations["row"][at]
        if collective_kind(name) and not isnan(annotations["start_ns"][at]):
            payload = payloads.get(int(row), {})
            known = sizes[payload.get(_COMMUNICATOR)]
            ranks = min(known) if len(known) == 1 else nan
            yield at, _NcclCall(name, payload.get(_SIZE, nan), ranks, payload.get(_COMMUNICATOR))


def _payloads(connection: Connection) -> dict[int, Payload]:
    """The fields that we use, for each NVTX event that has any, by its rowid."""
    entries = sqlite.column_names(connection, "NVTX_PAYLOAD_SCHEMA_ENTRIES")
    has_payloads = "binaryData" in sqlite.column_names(connection, "NVTX_EVENTS")
    if not has_payloads or not {"domainId", "schemaId", "name", "offset"} <= set(entries):
        return {}
    offsets: dict[tuple[int, int], dict[str, int]] = defaultdict(dict)
    query = (
        'SELECT domainId, schemaId, name, CAST(IFNULL("offset", 0) AS INTEGER) '
        "FROM NVTX_PAYLOAD_SCHEMA_ENTRIES"
    )
    for domain, schema, name, offset in connection.execute(query):
        if name in _FIELD_BYTES and offset >= 0:
            offsets[domain, schema][name] = _HEADER_BYTES + offset
    query = "SELECT rowid, CAST(binaryData AS BLOB) FROM NVTX_EVENTS WHERE binaryData IS NOT NULL"
    return {
        row: {
            name: _number(data, at, _FIELD_BYTES[name])
            for name, at in fields.items()
            if at + _FIELD_BYTES[name] <= len(data)
        }
        for row, data in connection.execute(query)
        if (fields := offsets.get((_number(data, 0, 8), _number(data, 8, 8))))
    }


def _number(data: bytes, start: int, length: int) -> int:
    return int.from_bytes(data[start : start + length], "little")
