"""Finds a source's format from its content, or says why it has none."""

from __future__ import annotations

import re
from collections.abc import Iterator
from importlib import import_module

from gpuanat.core.errors import EmptyProfile, GpuanatError
from gpuanat.parsers.base import Format
from gpuanat.parsers.crashes import find_crash
from gpuanat.parsers.source import Source
from gpuanat.parsers.sqlite import is_database

FORMATS_REMEDY = (
    "give an export of Nsight Compute (`ncu --csv`), rocprof, Nsight Systems or the profiler of "
    "PyTorch or JAX, or a table with the columns `kernel` and `time_ms`"
)
LFS_POINTER = b"version https://git-lfs"
ZIP = b"PK\x03\x04"
_PARTS_OF_SPREADSHEETS = (b"[Content_Types].xml", b"xl/work", b"_rels/.rels", b"opendocument")
_PACKAGES = ("nvidia", "amd", "traces", "summaries")
_ROCPROF_HEADER = re.compile(r".{0,200}Dispatch_I[dD].{0,400}Kernel_Name")
_UNPACK = "unpack it first"
_NOT_READ = {
    b"7z\xbc\xaf": ("a 7z archive", _UNPACK),
    b"\x1f\x8b": ("compressed twice", "unpack it once with `gunzip`"),
    b"Rar!\x1a": ("a RAR archive", _UNPACK),
    b"\xd0\xcf\x11\xe0": ("a spreadsheet or another Office file", "save the sheet as CSV"),
    LFS_POINTER: (
        "a Git LFS pointer, not the file itself",
        "fetch the file with `git lfs pull`",
    ),
}


_PRINTED_REPORTS = {
    "System Speed-of-Light": (
        "rocprof-compute's printed analysis",
        "give the workload folder that holds pmc_perf.csv",
    ),
}


def _tool_formats(source: Source) -> Iterator[Format]:
    # One package at a time, so that a small file does not pay for importing them all.
    for package in dict.fromkeys((_likeliest_package(source), *_PACKAGES)):
        yield from import_module(f"{__package__}.{package}").FORMATS


def _likeliest_package(source: Source) -> str:
    if source.is_json:
        return "traces"
    return "amd" if _ROCPROF_HEADER.match(source.text_head) else "nvidia"


def detect(source: Source) -> Format | None:
    """The plain table comes last: a program may print one above the profiler's own output."""
    if "format" not in source.cache:
        found = _detect(source)
        source.cache["format"] = found
    known: Format | None = source.cache["format"]
    return known


def _detect(source: Source) -> Format | None:
    while True:
        for candidate in _tool_formats(source):
            if candidate.recognises(source):
                return candidate
        if not source.look_further():
            break
    from gpuanat.parsers import plain

    return plain.FORMAT if plain.FORMAT.recognises(source) and not other_report(source) else None


def profiler_error(source: Source) -> GpuanatError | None:
    from gpuanat.parsers import nvidia

    return nvidia.diagnose(source)


def other_report(source: Source) -> GpuanatError | None:
    """The error for a profiler's report that lists no kernels, and must not pass for a table."""
    from gpuanat.parsers.summaries import torch_table
    from gpuanat.parsers.traces.nsys import report_kinds

    if report_kinds.is_output(source):
        return report_kinds.no_kernels(source)
    return torch_table.without_gpu_times(source)


def is_archive(source: Source) -> bool:
    """A spreadsheet is a zip file too, but does not count."""
    if source.head.startswith(ZIP):
        return not any(part in source.head[:2000] for part in _PARTS_OF_SPREADSHEETS)
    return source.head[257:263] in (b"ustar\0", b"ustar ")


def is_other_kind_of_file(source: Source) -> bool:
    return _other_kind_of_file(source) is not None


def require_format(source: Source) -> Format:
    if error := _other_kind_of_file(source):
        raise error
    if found := detect(source):
        return found
    if error := profiler_error(source) or other_report(source):
        raise error
    if is_database(source):
        raise GpuanatError(
            "this database is neither an export of Nsight Systems nor rocprofv3's",
            "for rocprof v1's results.db, give the results.csv beside it",
            source.name,
        )
    if source.name.endswith((".ncu-rep", ".ncu-repz")) and not source.is_text:
        cause = "the report is damaged: it does not begin as Nsight Compute's reports do"
        raise GpuanatError(cause, "copy it again, in binary mode", source.name)
    if crash := find_crash([(1, source.text_head)]):
        cause = f"this holds an error message and no profile: {crash.cause}"
        raise GpuanatError(cause, "fix the error, then profile again", source.name, crash.line)
    if not source.is_text:
        raise GpuanatError(
            "this binary file is not a profile that gpuanat reads", FORMATS_REMEDY, source.name
        )
    from gpuanat.parsers import plain

    if error := plain.unknown_time_unit(source):
        raise error
    for sign, (cause, remedy) in _PRINTED_REPORTS.items():
        if sign in source.text_head:
            raise GpuanatError(f"this is {cause}", remedy, source.name)
    raise GpuanatError("this is not a profile that gpuanat reads", FORMATS_REMEDY, source.name)


def is_empty(source: Source) -> bool:
    return not source.head.strip(b"\0\xef\xbb\xbf\xff\xfe \t\r\n") and (
        not source.is_text or source.text_head_is_whole
    )


def _other_kind_of_file(source: Source) -> GpuanatError | None:
    head = source.head
    if is_empty(source):
        return EmptyProfile(
            "the file is empty",
            "check that the profiler ran to its end, and where it wrote",
            source.name,
        )
    found = next((why for magic, why in _NOT_READ.items() if head.startswith(magic)), None)
    if head.startswith(ZIP):
        found = ("a spreadsheet", "save the sheet as CSV")
    return GpuanatError(f"this is {found[0]}", found[1], source.name) if found else None
