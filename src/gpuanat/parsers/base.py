"""The interface of a format's parser."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from importlib import import_module
from typing import TYPE_CHECKING

import msgspec

from gpuanat.core.errors import GpuanatError, Notice

if TYPE_CHECKING:
    from gpuanat.core.hardware import Device, DeviceHint
    from gpuanat.core.profile import Profile
    from gpuanat.parsers.source import Source


class NoKernels(GpuanatError):
    """A sound report that is about something other than kernels, such as API calls."""


class Context(msgspec.Struct, frozen=True):
    """The user's choices for reading."""

    # Turns what a file says of its GPU into a device; --device and --spec act through it.
    resolve_device: Callable[[DeviceHint], Device]
    decimal: str | None = None  # "." or ",", where the user has settled the number format


class Format(msgspec.Struct, frozen=True):
    """A layout. `recognises` tests the content; `read` raises an error if the file is broken."""

    id: str
    recognises: Callable[[Source], bool]
    read: Callable[[Source, Context], list[Profile]]


def with_first_warning(cause: str, warnings: Sequence[Notice]) -> str:
    """When nothing could be read, a warning from the reading usually says why."""
    return f"{cause}: {warnings[0].message}" if warnings else cause


def lazy_format(package: str, id: str, recognises: Callable[[Source], bool], module: str) -> Format:
    """A format whose module, with its function `read`, is imported only when it is needed."""

    def read(source: Source, context: Context) -> list[Profile]:
        profiles: list[Profile] = import_module(f"{package}.{module}").read(source, context)
        return profiles

    return Format(id, recognises, read)
