"""NVIDIA's counter exports: Nsight Compute in all its layouts, and nvprof's metric tables."""

from gpuanat.parsers.base import Format
from gpuanat.parsers.nvidia import console, gui_csv, long_csv, nvprof, raw_csv, report
from gpuanat.parsers.nvidia.failures import diagnose
from gpuanat.parsers.nvidia.instructions import source_page_format

__all__ = ["FORMATS", "diagnose"]

FORMATS: tuple[Format, ...] = (
    report.FORMAT,
    # Its repeated title, "Kernel Name", would pass for the raw page's header.
    source_page_format.FORMAT,
    *long_csv.FORMATS,
    raw_csv.FORMAT,
    gui_csv.FORMAT,
    nvprof.FORMAT,
    console.FORMAT,
)
