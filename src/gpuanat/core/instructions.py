"""Counters for each instruction of a kernel, in terms that hold for every vendor."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from enum import StrEnum, auto
from typing import NamedTuple, Protocol

import msgspec
import numpy as np
from numpy.typing import NDArray

from gpuanat.core.errors import Notice

# The formats that hold instruction tables and nothing else.
TABLE_FORMATS = ("ncu-source-csv", "rocprofv3-pc-sampling", "rocprofv3-thread-trace")
UNNAMED = "(unnamed kernel)"  # in a file of instruction tables that does not name its kernels
UNDECODED = "???"  # the text of an instruction that the profiler could not disassemble


class Category(StrEnum):
    """What an instruction does."""

    GLOBAL_LOAD = auto()  # texture reads too
    GLOBAL_STORE = auto()
    ASYNC_COPY = auto()  # between global and shared memory, past the registers
    SHARED_LOAD = auto()
    SHARED_STORE = auto()
    LOCAL_LOAD = auto()  # spills and stack
    LOCAL_STORE = auto()
    CONSTANT_LOAD = auto()  # AMD's scalar loads too
    GLOBAL_ATOMIC = auto()
    SHARED_ATOMIC = auto()
    SHUFFLE = auto()
    BARRIER = auto()
    WAIT = auto()  # for earlier memory operations of the same warp
    BRANCH = auto()
    MATRIX = auto()
    FP64 = auto()  # conversions to and from FP64 too
    FLOAT = auto()
    SPECIAL = auto()
    CONVERSION = auto()
    INTEGER = auto()
    MOVE = auto()
    OTHER = auto()


WIDE_BITS = 128  # the widest access of one thread on most GPUs
GLOBAL_READS = frozenset({Category.GLOBAL_LOAD, Category.ASYNC_COPY})
GLOBAL_ACCESSES = GLOBAL_READS | {Category.GLOBAL_STORE, Category.GLOBAL_ATOMIC}
SHARED_ACCESSES = frozenset({Category.SHARED_LOAD, Category.SHARED_STORE, Category.SHARED_ATOMIC})
LOCAL_ACCESSES = frozenset({Category.LOCAL_LOAD, Category.LOCAL_STORE})
ATOMICS = frozenset({Category.GLOBAL_ATOMIC, Category.SHARED_ATOMIC})


class Opcode(NamedTuple):
    """What an instruction's name alone tells."""

    category: Category
    bits: int = 32  # that a thread loads or stores
    is_generic: bool = False  # the address decides between global, shared and local memory
    is_division: bool = False  # it occurs once in the code that a division compiles to


class Instruction(NamedTuple):
    text: str
    opcode: Opcode
    reads: frozenset[str] = frozenset()  # registers
    writes: frozenset[str] = frozenset()
    address: frozenset[str] = frozenset()  # those of `reads` that hold a memory address
    is_conditional: bool = False
    target: int | None = None  # the offset that a branch goes to
    falls_through: bool = True  # whether the next instruction can follow it
    # For AMD's waits: the operations that it counts, and how many of them may still be running.
    waits: tuple[tuple[frozenset[Category], int], ...] = ()
    guard: str | None = None  # the predicate that switches some of its lanes off
    predicates: frozenset[str] = frozenset()  # those that it sets

    @property
    def name(self) -> str:
        """With its modifiers, and without a predicate."""
        return next((word for word in self.text.split(" ", 2) if not word.startswith("@")), "")


class SourceLine(NamedTuple):
    file: str
    line: int


# A sample is one look at one warp. AMD's thread trace gives cycles instead.
INSTRUCTION_COUNTERS = {
    "executed": "How often a warp ran it.",
    "thread_executed": "How often a thread ran it, less the threads that a predicate switched off.",
    "samples": "All samples that fell on it.",
    "issuing": "Samples in which the warp issued it, or was ready to.",
    "stall_memory": "Samples in which it waited for global, local or texture data.",
    "stall_memory_queue": "Samples in which it waited for room in the queue to global memory.",
    "stall_drain": "Samples in which an ended warp waited for its stores.",
    "stall_shared": "Samples in which it waited for shared memory or another slow result.",
    "stall_shared_queue": "Samples in which it waited for room in the queue to shared memory.",
    "stall_barrier": "Samples in which the warp waited for others at a barrier or fence.",
    "global_sectors": "The 32-byte sectors of global memory that it asked for.",
    "ideal_sectors": "The fewest sectors that could hold those bytes.",
    "shared_wavefronts": "The cycles that shared memory spent on it.",
    "ideal_wavefronts": "Those cycles, had there been no bank conflicts.",
    "local_sectors": "The sectors of local memory that it asked for.",
    "divergent_branches": "How often a warp's threads went different ways at it.",
}


class InstructionTable(msgspec.Struct, frozen=True, eq=False):
    """The instructions of one launch. Every sequence has an item for each instruction."""

    instructions: Sequence[Instruction]
    # In bytes from the kernel's start, ascending. None where the file does not give the order.
    offsets: Sequence[int] | None
    # The lines that an instruction belongs to: none, one, or a chain of inlined calls.
    lines: Sequence[tuple[SourceLine, ...]]
    counters: Mapping[str, NDArray[np.float64]]  # those of INSTRUCTION_COUNTERS that were collected
    embedded_source: Mapping[str, Mapping[int, str]] = {}  # by file, line
    sample_unit: str = "samples"
    counts_all_warps: bool = True  # false where only a part of the GPU was watched

    def counter(self, name: str) -> NDArray[np.float64]:
        """Zeros where it was not collected."""
        if name not in INSTRUCTION_COUNTERS:
            raise KeyError(name)
        return self.counters.get(name, np.zeros(len(self.instructions)))

    def has_category(self, categories: frozenset[Category] | set[Category]) -> NDArray[np.bool_]:
        return np.array([one.opcode.category in categories for one in self.instructions], bool)


class DamagedTable(Exception):
    """An instruction table that cannot be trusted. The message says why."""


def unusable_tables(file: str, reason: str) -> Notice:
    return Notice(
        "bad-source-table",
        f"The counters for each instruction in {file} cannot be used: {reason}. "
        "No source lines are shown. Export them again from the same run.",
    )


class TableReader(Protocol):
    """Reads the instruction tables of one file. A table is slow to read, so none is read early."""

    name: str
    pools: bool  # each table holds only a few samples, so those of one kernel are added up

    def read(self, keys: Sequence[int]) -> InstructionTable | None:
        """The table of the one key or, if the reader `pools`, of all the keys together.

        None where the launch has no counters for its instructions. Raises DamagedTable.
        """


class TableRef(NamedTuple):
    reader: TableReader
    key: int
    has_lines: bool = True  # false where the file's layout has no place for them
    is_joined: bool = False  # it is from another file than the launch, and so may be another run's


def instruction_mix(executed: Mapping[Opcode, float]) -> dict[str, float]:
    """The launch columns that follow from how often each kind of instruction ran."""
    counts = dict.fromkeys(Category, 0.0)
    wide = dict.fromkeys(Category, 0.0)
    generic = divisions = 0.0
    for opcode, count in executed.items():
        counts[opcode.category] += count
        wide[opcode.category] += count * (opcode.bits >= WIDE_BITS)
        generic += count * opcode.is_generic
        divisions += count * opcode.is_division

    def count_of(*categories: Category) -> float:
        return sum(counts[category] for category in categories)

    def pct(part: float, whole: float = sum(counts.values())) -> float:
        return 100 * part / whole if whole else np.nan

    reads, accesses = count_of(*GLOBAL_READS), count_of(*GLOBAL_ACCESSES, *SHARED_ACCESSES)
    return {
        "float_instruction_pct": pct(count_of(Category.FLOAT, Category.FP64, Category.SPECIAL)),
        "fp64_instruction_pct": pct(counts[Category.FP64]),
        "matrix_instruction_pct": pct(counts[Category.MATRIX]),
        "integer_instruction_pct": pct(counts[Category.INTEGER]),
        "move_instruction_pct": pct(counts[Category.MOVE]),
        "conversion_instruction_pct": pct(counts[Category.CONVERSION]),
        "division_instruction_pct": pct(divisions),
        "shuffle_instruction_pct": pct(counts[Category.SHUFFLE]),
        "global_instruction_pct": pct(count_of(*GLOBAL_ACCESSES)),
        "shared_instruction_pct": pct(count_of(*SHARED_ACCESSES)),
        "async_copy_pct": pct(counts[Category.ASYNC_COPY], reads),
        "wide_load_pct": pct(sum(wide[category] for category in GLOBAL_READS), reads),
        "wide_shared_load_pct": pct(wide[Category.SHARED_LOAD], counts[Category.SHARED_LOAD]),
        "generic_access_pct": pct(generic, accesses),
    }
