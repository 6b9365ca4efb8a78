"""What the analysis finds, as plain data. These types are the JSON output, field for field."""

from __future__ import annotations

from typing import Annotated, Literal

import msgspec

from gpuanat.core.errors import GpuanatError, Notice
from gpuanat.core.results.steps import Collective, Communication, Steps

SCHEMA_VERSION = 1
BOUNDS = ("compute", "memory", "latency", "mixed", "unknown")
CONFIDENCES = ("low", "medium", "high")
BASES = ("timing", "modelled", "measured")
HOTSPOT_KINDS = ("stall", "uncoalesced", "bank-conflicts", "fp64", "spill", "atomics", "divergence")

HotspotKind = Annotated[str, msgspec.Meta(extra_json_schema={"enum": list(HOTSPOT_KINDS)})]
BoundName = Annotated[str, msgspec.Meta(extra_json_schema={"enum": list(BOUNDS)})]
Confidence = Annotated[str, msgspec.Meta(extra_json_schema={"enum": list(CONFIDENCES)})]
Basis = Annotated[str, msgspec.Meta(extra_json_schema={"enum": list(BASES)})]
By = Literal["kernel", "launch", "op", "module", "phase"]


class Finding(msgspec.Struct, frozen=True, kw_only=True):
    """Base of the output types."""


MOST_PLACES = 3  # in the `where` of one lever


class Place(Finding, frozen=True, kw_only=True):
    """A place in the user's code. Without line information, only the instruction is known."""

    file: str | None
    line: int | None
    share: float  # of the cost that the lever attacks, from 0 to 1
    source: str | None = None  # the text of the line, or the Python function that it is in
    instruction: str | None = None
    offset: int | None = None  # of the instruction, in bytes from the start of its kernel
    similar: int = 0  # without a line: how many more instructions like it the share includes


class ContextLine(Finding, frozen=True, kw_only=True):
    line: int
    text: str


class Hotspot(Finding, frozen=True, kw_only=True):
    """A source line that causes a part of one kind of cost, or an instruction if it has no line."""

    kind: HotspotKind
    file: str | None
    line: int | None
    share: float  # of the kernel's cost of this kind, from 0 to 1
    source: str | None  # the text of the line
    instruction: str  # the line's worst
    offset: int | None  # of that instruction, in bytes from the start of the kernel
    similar: int  # without a line: how many more instructions like it the share includes
    total: int  # the kernel's cost of this kind
    unit: str  # of the total
    inlined_from: str | None  # the library's file and line, where the user's line is given instead
    context: list[ContextLine]  # the line and those around it; empty where the text is not known


class Lever(Finding, frozen=True, kw_only=True):
    """A change worth trying."""

    id: str
    title: str
    speedup: float | None  # of the kernels that it applies to; null for a lever of the timeline
    # The range should hold the outcome four times in five. It is null where there is no estimate.
    speedup_low: float | None = None
    speedup_high: float | None = None
    gain: float  # the share of a step that it would save; of the profile, if it has no steps
    gain_low: float | None = None
    gain_high: float | None = None
    # High where the fault was measured, medium where other values point to it, low for a guess.
    confidence: Confidence = "high"
    # What levers are ranked by: the gain times the chance that this is the right next step.
    # Where it is null, the gain itself ranks the lever.
    expected_gain: float | None = None
    why: str
    change: str
    watch: str
    kernels: list[str] = []  # short names, by gain; empty in a kernel's own levers
    operators: list[str] = []  # the same kernels by their operators, where the trace has those
    where: list[Place] = []  # the places to change, the largest share first


class ShapeSplit(Finding, frozen=True, kw_only=True):
    """The launches of a kernel that share a launch shape and a verdict."""

    blocks: int | None
    threads_per_block: int | None
    launches: int
    time_ns: float | None
    bound: BoundName
    limiter: str | None


class Kernel(Finding, frozen=True, kw_only=True):
    """All launches of one name, or one launch. Evidence and metrics are a typical launch's."""

    name: str
    short_name: str
    id: int | None
    launches: int
    time_ns: float | None
    share: float
    bound: BoundName
    limiter: str | None
    confidence: Confidence
    basis: Basis
    evidence: list[str]
    metrics: dict[str, float | None]
    levers: list[Lever]
    will_not_help: list[str]
    at_roof: bool  # only less work can make it faster
    collect: str | None  # how to get the evidence that an unknown or doubtful verdict lacks
    shapes: list[ShapeSplit]  # empty unless the launches' verdicts differ
    collective: Collective | None = None
    hotspots: list[Hotspot] = []  # by kind, the worst first; only the costliest rows have them
    # What a trace knows of the model. Each is null unless it holds for most of the row's time.
    op: str | None = None
    op_shapes: str | None = None
    module: str | None = None
    time_lost_ns: float | None = None  # against what a tuned library would take
    label: str | None = None  # the operator and its shapes, which reports show in place of the name

    @property
    def title(self) -> str:
        return self.label or self.short_name


class SlowOperator(Finding, frozen=True, kw_only=True):
    """The calls of an operator with one set of shapes, which a tuned library would do sooner."""

    op: str
    op_shapes: str
    module: str | None
    calls: int
    time_ns: float
    time_lost_ns: float
    gain: float  # the time lost, as a share of the profile's time


class DeviceInfo(Finding, frozen=True, kw_only=True):
    index: int | None
    id: str | None
    name: str | None
    architecture: str | None
    kind: str  # "gpu" or "cpu"
    vendor: str | None
    target: str | None
    units: int | None
    peaks: dict[str, float]  # nominal FLOP/s, by pipe
    bandwidths: dict[str, float]  # nominal bytes/s, by memory level
    measured: dict[str, float]  # measured roofs, by pipe or level


class Timeline(Finding, frozen=True, kw_only=True):
    """Where the GPU's time went. Streams that overlap count once.

    kernel + graph + copy + communication = busy, and busy + idle + paused = span.
    """

    span_ns: float
    busy_ns: float
    kernel_ns: float  # some listed kernel other than a collective is running
    graph_ns: float  # only graph replays whose kernels are not listed are
    copy_ns: float  # only copies or memsets are
    communication_ns: float  # collectives that no other kernel hides
    idle_ns: float  # recurring gaps
    # "launch", "host-wait", "pageable-copy", "data-loading", "compilation", "allocation",
    # "host-compute", "communication" and "other"
    idle_by_cause_ns: dict[str, float]
    paused_ns: float  # gaps that will not recur, which shares and gains leave out
    # "compilation", "warm-up", "cut-step" and "isolated"
    paused_by_cause_ns: dict[str, float] = {}
    profiler_ns: float = 0.0  # the part of the idle time that may be the profiler's own

    @property
    def counted_ns(self) -> float:
        """The time that shares and gains are taken of; never 0."""
        return (self.span_ns - self.paused_ns) or 1.0


class Workload(Finding, frozen=True, kw_only=True):
    bound: BoundName
    shares: dict[str, float]  # by bound; of the time, or of the launches where there are no times


class Part(Finding, frozen=True, kw_only=True):
    """An operator family or a phase, labelled as a workload is."""

    name: str
    launches: int
    time_ns: float | None  # of its kernels
    share: float  # of all kernel time
    bound: BoundName
    shares: dict[str, float]  # a phase's include the idle time before its launches


class Reference(Finding, frozen=True, kw_only=True):
    """The measured workload beside the textbook's expectation."""

    id: str
    title: str
    expected: list[str]
    agrees: bool | None  # null where the measured label is unknown
    differences: list[str]
    levers: list[str]  # the textbook's


class ProfileFindings(Finding, frozen=True, kw_only=True):
    source: str
    format: str
    rank: int | None
    process: int | None
    timing: str
    device: DeviceInfo
    launches: int
    kernel_time_ns: float | None
    timeline: Timeline | None
    steps: Steps | None = None
    communication: Communication | None = None
    workload: Workload
    levers: list[Lever]
    kernels: list[Kernel]
    warnings: list[Notice]
    basis_shares: dict[str, float] = {}  # of kernel time: measured, modelled and timing
    doubtful_share: float = 0.0  # of kernel time: unknown, or of low confidence
    # The share of a step, or of the timeline, in which the GPU waits for the host; null if small.
    host_bound_share: float | None = None
    slow_operators: list[SlowOperator] = []  # by the time that they lose
    families: list[Part] = []
    phases: list[Part] = []
    reference: Reference | None = None


class Failure(Finding, frozen=True, kw_only=True):
    """A file that could not be read."""

    source: str
    line: int | None
    cause: str
    remedy: str
    message: str  # all of them, as the terminal shows it

    @classmethod
    def of(cls, error: GpuanatError) -> Failure:
        return cls(
            source=error.source or "",
            line=error.line,
            cause=error.cause,
            remedy=error.remedy,
            message=str(error),
        )


class Findings(Finding, frozen=True, kw_only=True):
    schema: int = SCHEMA_VERSION
    by: By = "kernel"  # what the rows of each profile's `kernels` stand for
    errors: list[Failure] = []
    profiles: list[ProfileFindings]
