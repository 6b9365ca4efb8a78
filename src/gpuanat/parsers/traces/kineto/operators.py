"""Builds the table of the operator calls that launched kernels."""

from __future__ import annotations

import re
from collections.abc import Sequence
from functools import cached_property
from typing import Any

import msgspec
import numpy as np
import pandas as pd

from gpuanat.core.arrays import Indices, contains, picked
from gpuanat.core.nesting import joined_names
from gpuanat.core.operators import FOLLOWERS, Argument, Tensor
from gpuanat.core.profile import Numbers, first_known, operator_frame
from gpuanat.parsers.traces import host
from gpuanat.parsers.traces.activity import Columns, rows_of
from gpuanat.parsers.traces.kineto import stacks, tables
from gpuanat.parsers.traces.kineto.arguments import ArgumentDecoder

_MOST_VIEWS = 64  # of one operator
_BACKWARD = r"^autograd::engine::evaluate_function|^\w+Backward\d*$"


class _Links(msgspec.Struct, gc=False):
    sequence: Any = msgspec.field(default=None, name="Sequence number")
    call_stack: Any = msgspec.field(default=None, name="Call stack")


class OperatorEvents:
    """A trace's operator events, with the Python frames around them."""

    def __init__(self, events: tables.Sorted, tabulator: tables.Tabulator) -> None:
        self._events, self._views, self._tabulator = events.operators, events.views, tabulator
        self.spans = tabulator.host_spans(events.operators)
        self.frames = stacks.user_frames(events.frames, tabulator)
        self._modules = stacks.module_calls(events.frames, tabulator)
        self.has_call_stacks = any(
            re.search(rb'"Call stack":\s*"[^"]', event.args) for event in events.operators[:20]
        )
        self._by_start = np.lexsort((self.spans["start_ns"], self.spans["thread"]))
        self._rank = np.argsort(self._by_start)
        self._decode = ArgumentDecoder()

    def around(self, calls: Columns) -> Indices:
        """The position of the innermost operator around each call, or -1."""
        return host.indexed(self.spans).innermost(host.middles(calls), calls["thread"])

    def table(
        self, owners: Indices, calls: Columns, made_by: Indices
    ) -> tuple[pd.DataFrame, Numbers]:
        """The operators frame, and each launch's row in it.

        `owners` and `made_by` hold the positions of each launch's operator and call, or -1.
        """
        has_stacks = len(self.frames["name"]) or len(self._modules["name"]) or self.has_call_stacks
        # A call that no operator encloses still has its place in the Python code.
        alone = np.where((made_by >= 0) & bool(has_stacks), len(self._events) + made_by, -1)
        keys = np.where(owners >= 0, owners, alone)
        placed = np.flatnonzero(keys >= 0)
        _, firsts, rows = np.unique(keys[placed], return_index=True, return_inverse=True)
        op_ids = np.full(len(keys), np.nan)
        op_ids[placed] = rows
        positions, launched_by = owners[placed[firsts]], made_by[placed[firsts]]
        columns = self._arguments(positions[positions >= 0].tolist(), len(positions))
        if has_stacks:
            columns |= self._places(positions, calls, launched_by)
        return operator_frame(**columns), op_ids

    def _arguments(self, positions: list[int], size: int) -> dict[str, Any]:
        """Rows without an operator come last, because their keys are the largest."""
        events = [self._events[position] for position in positions]
        arguments = self._decode(events)
        nearby = [
            self._nearby(position, event.name, own) if own else ()
            for position, event, own in zip(positions, events, arguments, strict=True)
        ]
        nameless = size - len(positions)
        return {
            "name": [event.name for event in events] + [None] * nameless,
            "arguments": arguments + [()] * nameless,
            "nearby": nearby + [()] * nameless,
        }

    def _places(self, positions: Indices, calls: Columns, made_by: Indices) -> dict[str, Any]:
        """Each row's modules and frame. A backward operator gets those of its forward call."""
        middles = host.middles(self.spans)
        times = first_known(picked(host.middles(calls), made_by), picked(middles, positions))
        threads = np.append(self.spans["thread"], -1)[positions]
        threads = np.where(made_by >= 0, np.append(calls["thread"], -1)[made_by], threads)
        forward = self._forward_calls(times, threads)
        linked = forward >= 0
        times[linked] = middles[forward[linked]]
        threads[linked] = self.spans["thread"][forward[linked]]
        layers = host.indexed(self._modules).layers(times, threads)
        frames = picked(self.frames["frame"], host.indexed(self.frames).innermost(times, threads))
        if self.has_call_stacks:
            call_stacks = self._links["call_stack"][np.where(linked, forward, positions)]
            frames = np.fromiter(map(stacks.innermost_user_frame, call_stacks), object, len(times))
        return {"module": joined_names(self._modules["name"], layers, len(times)), "frame": frames}

    @cached_property
    def _links(self) -> Columns:
        links = tables.decode_args(self._events, _Links)
        call_stacks = [str(link.call_stack or "") for link in links]
        return {
            "sequence": tables.numbers_of(links, "sequence"),
            "call_stack": np.array([*call_stacks, ""], dtype=object),
        }

    @cached_property
    def _forward_of_operators(self) -> Indices:
        return self._forward_calls(host.middles(self.spans), self.spans["thread"])

    def _forward_calls(self, times: Numbers, threads: Indices) -> Indices:
        """For each moment in a backward operator, the forward operator with its sequence number."""
        is_backward = contains(self.spans["name"], _BACKWARD)
        if not is_backward.any():
            return np.full(len(times), -1)
        spans = self.spans | {"sequence": self._links["sequence"]}
        backward = rows_of(spans, is_backward & (spans["sequence"] >= 0))
        wanted = picked(backward["sequence"], host.indexed(backward).innermost(times, threads))
        # Operators carry the next unused number, so the last one that has it is the one that took
        # it. Checkpointing runs forward operators on the backward thread, with numbers of its own.
        forward = np.flatnonzero(~is_backward)
        elsewhere = ~np.isin(spans["thread"][forward], backward["thread"])
        forward = forward[np.lexsort((spans["start_ns"][forward], elsewhere))[::-1]]
        found = host.positions_in(spans["sequence"][forward], wanted)
        return np.asarray(np.append(forward, -1)[found])

    def _nearby(self, position: int, name: str, own: Sequence[Argument]) -> tuple[Tensor, ...]:
        """Tensors that the call works on but does not list."""
        if "moe" in name:
            return self._viewed_inside(position)
        if name.endswith("Backward"):  # an autograd function lists only its gradients
            forward = int(self._forward_of_operators[position])
            return self._tensors(forward) if forward >= 0 else ()
        if "conv" not in name:
            return ()
        # Old traces give a convolution's missing shape only in another operator's inputs.
        if re.search("backward_(input|weight)$", name):
            return self._tensors(self._whole_backward(position))
        if any(argument.value is not None for argument in own):
            return ()
        later = self._by_start[self._rank[position] + 1 :][: 4 * FOLLOWERS]
        end = self.spans["start_ns"][position] + self.spans["time_ns"][position]
        later = later[self.spans["start_ns"][later] >= end][:FOLLOWERS]
        return tuple(tensor for other in later for tensor in self._tensors(other)[:1])

    @cached_property
    def _view_spans(self) -> Columns:
        spans = self._tabulator.host_spans(self._views) | {"event": np.arange(len(self._views))}
        return rows_of(spans, np.argsort(spans["start_ns"], kind="stable"))

    def _viewed_inside(self, position: int) -> tuple[Tensor, ...]:
        """vLLM's mixture-of-experts operator lists no weights, but it makes views of them."""
        views, start = self._view_spans, self.spans["start_ns"][position]
        span = np.searchsorted(views["start_ns"], [start, start + self.spans["time_ns"][position]])
        inside = rows_of(views, np.arange(*span)[:_MOST_VIEWS])
        own = inside["event"][inside["thread"] == self.spans["thread"][position]]
        arguments = self._decode([self._views[event] for event in own.tolist()])
        return tuple(view[0].tensor for view in arguments if view and view[0].tensor)

    def _whole_backward(self, position: int) -> int:
        """The whole backward operator, which begins shortly before each of its halves."""
        name = self._events[position].name.rpartition("_")[0]
        rank = self._rank[position]
        nearby = self._by_start[max(0, rank - 8 * FOLLOWERS) : rank + 2][::-1]
        start = self.spans["start_ns"]
        begun = nearby[(start[nearby] <= start[position]) & (self.spans["name"][nearby] == name)]
        return int(begun[0]) if len(begun) else position

    def _tensors(self, position: int) -> tuple[Tensor, ...]:
        [arguments] = self._decode([self._events[position]])
        return tuple(item.tensor for item in arguments if item.tensor)
