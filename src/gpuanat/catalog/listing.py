"""The hardware that is listed, built in or by `--spec`, and the ways to look it up."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from fnmatch import fnmatchcase
from functools import cached_property
from itertools import islice
from typing import TypeVar

from msgspec import structs

from gpuanat.catalog import device_specs, names
from gpuanat.catalog.calibration import Calibration
from gpuanat.catalog.entries import (
    ArchitectureEntry,
    DeviceEntry,
    HardwareEntry,
    HardwareFile,
    Product,
    overlaid,
)
from gpuanat.catalog.files import error_at
from gpuanat.core.errors import GpuanatError
from gpuanat.core.hardware import Device

E = TypeVar("E", bound=HardwareEntry)


@dataclass(frozen=True)
class HardwareListing:
    defaults: dict[str, HardwareEntry]
    products: tuple[Product, ...]
    calibration: Calibration = field(default_factory=Calibration)
    architectures: dict[str, ArchitectureEntry] = field(default_factory=dict)
    devices: dict[str, DeviceEntry] = field(default_factory=dict)  # CPUs too
    cpu_ids: frozenset[str] = frozenset()
    # By id, the user's file that defines or amends an entry.
    spec_of: dict[str, str] = field(default_factory=dict)

    def extended(self, file: HardwareFile, path: str, *, own: bool = False) -> HardwareListing:
        """This listing with the entries of the file at `path`. `own` marks a user's file."""
        spec = path if own else None
        entries = (*file.devices, *file.cpus)
        _refuse_repeats([str(entry.target) for entry in file.architectures], spec)
        _refuse_repeats([entry.id for entry in entries], spec)
        grown = replace(
            self,
            architectures=dict(self.architectures),
            devices=dict(self.devices),
            cpu_ids=self.cpu_ids | {entry.id for entry in file.cpus},
            spec_of=self.spec_of | {entry.id: spec for entry in entries if spec},
        )
        targets = [str(architecture.target) for architecture in file.architectures]
        for at, architecture in enumerate(file.architectures):
            with _placed(path, ("architectures", at), architecture, islice(targets, at + 1, None)):
                grown._add_architecture(_cited(architecture, file), spec)
        ids = [entry.id for entry in entries]
        places = [("devices", at) for at in range(len(file.devices))]
        places += [("cpus", at) for at in range(len(file.cpus))]
        for at, entry in enumerate(entries):
            with _placed(path, places[at], entry, islice(ids, at + 1, None)):
                grown._add_device(_cited(entry, file), self, spec)
        return grown

    def _add_architecture(self, entry: ArchitectureEntry, spec: str | None) -> None:
        target = str(entry.target)
        base = self.architectures.get(names.canonical_target(entry.like or target))
        if base is None and (entry.like or not (entry.family and entry.vendor and entry.warp_size)):
            raise GpuanatError(
                f"architecture {target!r} needs a family, a vendor and a warp_size",
                "give them, or name a listed target in `like:` (`gpuanat show architectures`)",
                spec,
            )
        if base and entry.like:
            base = structs.replace(base, covers=(), notes="")
        self.architectures[target] = overlaid(base, entry) if base else entry

    def _add_device(self, entry: DeviceEntry, earlier: HardwareListing, spec: str | None) -> None:
        if entry.like is not None:
            like = str(entry.like)
            base = self.devices[like if like in self.devices else earlier._liked(like, spec)]
            blank = structs.replace(base, names=(), pci_ids=(), notes="")
            entry = device_specs.varied(blank, structs.replace(entry, like=base.id))
        elif entry.id in self.devices:
            entry = device_specs.varied(self.devices[entry.id], entry)
        if spec:
            self._check_own(entry, spec)
        self.devices[entry.id] = entry

    def _liked(self, like: str, spec: str | None) -> str:
        try:
            return self.entry(like).id
        except GpuanatError as error:
            raise GpuanatError(f"like: {error.cause}", error.remedy, spec) from None

    def _check_own(self, entry: DeviceEntry, spec: str) -> None:
        if entry.target and not self.architecture(str(entry.target)):
            raise GpuanatError(
                f"device {entry.id!r} has the unknown target {entry.target!r}",
                "choose one from `gpuanat show architectures`, or add it under `architectures:`",
                spec,
            )
        device = self.build(entry)
        if not (any(device.peaks.values()) or device.bandwidths):
            raise GpuanatError(
                f"device {entry.id!r} is not a listed id, and has no peak or bandwidth",
                "give `peaks: {vector_fp32: 19.5 TFLOP/s}` and `bandwidths: {dram: 1555 GB/s}`, "
                "or start from a listed device with `like:`",
                spec,
            )

    def is_cpu(self, entry: DeviceEntry) -> bool:
        return entry.id in self.cpu_ids or entry.like in self.cpu_ids

    def build(self, entry: DeviceEntry) -> Device:
        kind = "cpu" if self.is_cpu(entry) else "gpu"
        architecture = self.architecture(str(entry.target)) if entry.target else None
        device = device_specs.device_of(entry, architecture, self.defaults_for(entry), kind)
        library = self.calibration.library_costs(str(entry.target))
        return replace(device, library=library, spec_file=self.spec_of.get(entry.id))

    def defaults_for(self, entry: DeviceEntry) -> HardwareEntry:
        if self.is_cpu(entry):
            return self.defaults["cpu"]
        return self.defaults.get(self.vendor_of(entry) or "", self.defaults["gpu"])

    def vendor_of(self, entry: DeviceEntry) -> str | None:
        architecture = self.architecture(str(entry.target)) if entry.target else None
        return entry.vendor or (architecture.vendor if architecture else None)

    def architecture(self, target: str) -> ArchitectureEntry | None:
        """A listed target, or its family's nearest one."""
        if target in self.architectures:
            return self.architectures[target]
        for entry in self.architectures.values():
            if any(fnmatchcase(target, glob) for glob in entry.covers):
                # Within a family, fp64 is what differs most from one target to the next.
                rates = {k: v for k, v in entry.flops_per_clock.items() if "fp64" not in k}
                return structs.replace(entry, target=target, flops_per_clock=rates)
        return None

    def product(self, name: str) -> Product:
        """What the name of an unlisted GPU tells; the first pattern that fits counts."""
        text = " ".join(names.words(name))
        return next((p for p in self.products if re.search(p.pattern, text)), Product(""))

    @cached_property
    def gpus(self) -> list[DeviceEntry]:
        return [e for e in self.devices.values() if not self.is_cpu(e)]

    @cached_property
    def _by_key(self) -> dict[str, list[DeviceEntry]]:
        index: dict[str, list[DeviceEntry]] = {}
        for entry in self.devices.values():
            for key in {names.key(name) for name in (entry.id, *entry.names)} - {""}:
                index.setdefault(key, []).append(entry)
        return index

    def named(self, name: str) -> list[DeviceEntry]:
        """The parts that go by this whole name."""
        return self._by_key.get(names.key(name), [])

    def abbreviated(self, name: str) -> list[DeviceEntry]:
        return [e for e in self.devices.values() if names.is_short_for(name, (e.id, *e.names))]

    def spelt(self, name: str) -> list[DeviceEntry]:
        """The devices that a user may mean by `name`: at least one."""
        if exact := self.devices.get(name) or self.devices.get(name.strip().lower()):
            return [exact]
        if found := self.named(name) or self.abbreviated(name):
            return found
        import difflib  # only a mistake needs it

        keys = difflib.get_close_matches(names.key(name), self._by_key, n=4, cutoff=0.55)
        near = dict.fromkeys(entry.id for key in keys for entry in self._by_key[key])
        guess = f"did you mean {', '.join(list(near)[:4])}? " if near else ""
        remedy = f"{guess}`gpuanat show devices` lists them, and --spec adds your own"
        raise GpuanatError(f"unknown device {name[:80]!r}", remedy)

    def entry(self, name: str) -> DeviceEntry:
        return only(self.without_variants(self.spelt(name)), name)

    def without_variants(self, entries: list[DeviceEntry]) -> list[DeviceEntry]:
        """Leave out a rare built-in edition of a GPU if the usual one is listed too."""
        ids = {entry.id for entry in entries}
        return [e for e in entries if e.like not in ids or e.id in self.spec_of]


def only(entries: list[DeviceEntry], name: str) -> DeviceEntry:
    if len(entries) > 1:
        ids = ", ".join(entry.id for entry in entries)
        raise GpuanatError(f"{name!r} fits several devices", f"choose one of: {ids}")
    return entries[0]


def _cited(entry: E, file: HardwareFile) -> E:
    return structs.replace(entry, sources=tuple(file.sources.get(s, s) for s in entry.sources))


def _refuse_repeats(ids: Iterable[str], spec: str | None) -> None:
    seen = set()
    for name in ids:
        if name in seen:
            raise GpuanatError(f"{name!r} is defined twice", "keep one entry for it", spec)
        seen.add(name)


@contextmanager
def _placed(
    path: str, keys: tuple[str, int], entry: HardwareEntry, later: Iterable[str]
) -> Iterator[None]:
    """Give an error in one entry its line. `later` names the entries that follow it."""
    try:
        yield
    except GpuanatError as error:
        if entry.like is not None and str(entry.like) in later:
            cause = f"`like:` names {str(entry.like)!r}, which comes later in the file"
            raise error_at(path, (*keys, "like"), cause, "move that entry above this one") from None
        raise error_at(path, keys, error.cause, error.remedy) from None
