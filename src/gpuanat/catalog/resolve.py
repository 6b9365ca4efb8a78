"""Finds the device that ran a profile, and says what had to be assumed on the way."""

from __future__ import annotations

from dataclasses import dataclass, field, replace

from msgspec import structs

from gpuanat.catalog import device_specs, hints, names
from gpuanat.catalog.entries import DeviceEntry
from gpuanat.catalog.listing import HardwareListing, only
from gpuanat.catalog.typical import with_typical_rates
from gpuanat.core import units
from gpuanat.core.errors import Notice
from gpuanat.core.hardware import Device, DeviceHint

_SETTLE = "To be sure, pass --device or --spec."


def resolve(listing: HardwareListing, asked: str | None, hint: DeviceHint) -> Device:
    """The device for `hint`. `asked` is the user's `--device`, which overrides the file."""
    search = _Search(listing, hints.tidy(hint))
    device = listing.build(search.found() if asked is None else search.chosen(asked))
    return replace(
        device,
        index=hint.index,
        measured={**search.hint.measured, **device.measured},
        warnings=tuple(search.notices),
    )


def _ids(entries: list[DeviceEntry]) -> str:
    *others, last = (entry.id for entry in entries)
    return f"{', '.join(others)} or {last}" if others else last


@dataclass
class _Search:
    listing: HardwareListing
    hint: DeviceHint
    notices: list[Notice] = field(default_factory=list)

    def __post_init__(self) -> None:
        self.name = hints.product_name(self.hint)

    def warn(self, code: str, message: str) -> None:
        self.notices.append(Notice(f"device-{code}", message))

    def chosen(self, asked: str) -> DeviceEntry:
        """The user's choice, whatever the file says."""
        identified = self.identified()
        entries = self.listing.spelt(asked)
        entries = hints.narrowed([e for e in entries if e in identified] or entries, self.hint)
        entry = only(self.listing.without_variants(entries), asked)
        if conflict := self.conflict(entry, identified):
            self.warn("mismatch", f"The roofs are those of {entry.id}, but the file {conflict}.")
            return entry
        return self.completed(self.part(entry) or entry)

    def found(self) -> DeviceEntry:
        identified = self.identified()
        own = [entry for entry in self.listing.gpus if entry.id in self.listing.spec_of]
        if len(own) == 1 and not self.name and not identified:
            conflict = self.conflict(own[0], [])
            if not conflict:
                return self.completed(self.part(own[0]) or own[0])
            self.warn("mismatch", f"{own[0].id} from --spec is not used: the file {conflict}.")
        if fitting := self.fitting(identified):
            return self.listed(fitting, certain=True)
        if self.name and (fitting := self.fitting(self.listing.abbreviated(self.name))):
            return self.listed(fitting, certain=False)
        return self.unlisted()

    def identified(self) -> list[DeviceEntry]:
        """The parts with this PCI id or this whole name. The id counts for more."""
        named = self.listing.named(self.name) if self.name else []
        by_id = [entry for entry in self.listing.gpus if self.hint.pci_id in entry.pci_ids]
        by_id = [e for e in by_id if self.hint.vendor in (None, self.listing.vendor_of(e))]
        own = [entry for entry in named if entry.id in self.listing.spec_of]
        return [e for e in named if e in by_id or (e in own and not e.pci_ids)] or by_id or named

    def fitting(self, entries: list[DeviceEntry]) -> list[DeviceEntry]:
        """Those of which the file can be the whole, or failing that a part."""
        entries = [entry for entry in entries if hints.target_fits(entry, self.hint)]
        whole = [entry for entry in entries if hints.units_fit(entry, self.hint)]
        return whole or [e for e in entries if hints.part_that_ran(self.listing, e, self.hint)]

    def conflict(self, entry: DeviceEntry, identified: list[DeviceEntry]) -> str | None:
        hint, vendor = self.hint, self.listing.vendor_of(entry)
        if identified and not {entry.id, entry.like} & {other.id for other in identified}:
            if entry.id not in self.listing.spec_of:
                return f"names {hint.name or _ids(identified)}"
        elif hint.vendor and vendor and hint.vendor != vendor:
            return f"comes from an {hint.vendor.upper()} GPU"
        if hint.target and self.listing.is_cpu(entry):
            return "comes from a GPU"
        if not hints.target_fits(entry, hint):
            return f"gives the target {hint.target}, not {entry.target}"
        if hints.part_that_ran(self.listing, entry, hint):
            return None
        if not hints.units_fit(entry, hint):
            return f"gives {hint.units} SMs or CUs, not {entry.units}"
        if vendor == "nvidia" and not hints.memory_fits(entry, hint):
            return f"gives {(hint.memory_bytes or 0) / 2**30:.0f} GiB of memory"
        return None

    def part(self, whole: DeviceEntry) -> DeviceEntry | None:
        part = hints.part_that_ran(self.listing, whole, self.hint)
        if part is None:
            return None
        dram = units.bandwidth(part.bandwidths.get("dram"))
        self.warn(
            "assumed",
            f"The kernels ran on a part of the GPU, {part.units} of its {whole.units} SMs or CUs. "
            f"The roofs are that part's, with {dram} as its share of the memory bandwidth.",
        )
        return part

    def settled(self, entries: list[DeviceEntry]) -> tuple[DeviceEntry, list[DeviceEntry]]:
        """The values to go on, and the entries that still fit."""
        entries = hints.narrowed(entries, self.hint)
        entries = [entry for entry in entries if entry.id in self.listing.spec_of] or entries
        usual = self.listing.without_variants(entries)
        return usual[0] if len(usual) == 1 else device_specs.agreed(usual), entries

    def listed(self, entries: list[DeviceEntry], certain: bool) -> DeviceEntry:
        entry, entries = self.settled(entries)
        if len(entries) > 1 or not certain:
            self.warn("assumed", f"The GPU may be {_ids(entries)}. {self.outcome(entry)} {_SETTLE}")
        # AMD's tools print codes such as MI300X_A1, and at times the wrong one.
        keeps_name = not entry.id or self.listing.vendor_of(entry) != "amd"
        if self.name and self.hint.name and keeps_name:
            entry = structs.replace(entry, names=(self.hint.name,))
        if part := self.part(entry):
            return part
        return self.completed(entry if entry.id in self.listing.spec_of else self.edition(entry))

    def outcome(self, entry: DeviceEntry) -> str:
        if entry.id:
            return f"The roofs are those of {entry.id}."
        return "Only the values on which they agree within 12% are used."

    def edition(self, entry: DeviceEntry) -> DeviceEntry:
        """One name covers cards with other memory, and laptops with lower clocks."""
        hint = self.hint
        if self.listing.vendor_of(entry) != "nvidia":
            return entry  # AMD's tools misreport clocks and bandwidth, so the chip id decides
        if not hints.memory_fits(entry, hint):
            entry = device_specs.changed(entry, sizes={"dram": hint.memory_bytes})
        if self.reported_bandwidth(entry) and not hints.bandwidth_fits(entry, hint):
            stated = units.bandwidth(hint.dram_bytes_per_s)
            listed = units.bandwidth(entry.bandwidths["dram"])
            self.warn("assumed", f"The file's DRAM peak, {stated}, replaces the listed {listed}.")
            entry = device_specs.changed(entry, bandwidths={"dram": hint.dram_bytes_per_s})
        if not hints.within(hint.clock_hz, entry.clock, 0.9, float("inf")):
            stated, listed = units.frequency(hint.clock_hz), units.frequency(entry.clock)
            self.warn("assumed", f"The file's top clock, {stated}, replaces the listed {listed}.")
            entry = device_specs.changed(entry, clock=hint.clock_hz)
        elif not hint.clock_hz and names.is_laptop(self.name):
            self.warn(
                "assumed", "A laptop's clock depends on its power limit; the top one is used."
            )
        return entry

    def reported_bandwidth(self, entry: DeviceEntry) -> float | None:
        """The export's DRAM peak, except on a part whose driver is known to get it wrong."""
        architecture = self.listing.architecture(str(entry.target))
        integrated = architecture and "unified_memory" in architecture.features
        return None if integrated else self.hint.dram_bytes_per_s

    def completed(self, entry: DeviceEntry) -> DeviceEntry:
        """The entry, with the file's own values wherever it has none."""
        hint = self.hint
        entry = structs.replace(entry, target=entry.target or hint.target)
        # AMD reports the L2 of one die.
        l2_bytes = None if str(entry.target).startswith("gfx94") else hint.l2_bytes
        sizes = {"dram": hint.memory_bytes, "l2": l2_bytes}
        dram = self.reported_bandwidth(entry)
        return structs.replace(
            entry,
            vendor=self.listing.vendor_of(entry) or hint.vendor,
            units=entry.units or hint.units,
            clock=entry.clock or hint.clock_hz,
            sizes={level: size for level, size in sizes.items() if size} | entry.sizes,
            bandwidths=({"dram": dram} if dram else {}) | entry.bandwidths,
        )

    def unlisted(self) -> DeviceEntry:
        hint = self.hint
        product = self.listing.product(self.name) if self.name else None
        entry = DeviceEntry(id="", names=(hint.name,) if hint.name else (), target=hint.target)
        if product and hint.target in (None, product.target):
            entry = device_specs.changed(
                entry,
                target=product.target,
                matrix_rate=product.matrix_rate,
                fp32_accumulate_rate=product.fp32_accumulate_rate,
            )
        if relatives := self.relatives(entry):
            return self.borrowed(entry, relatives)
        entry = self.completed(entry)
        if estimated := with_typical_rates(self.listing, entry, hint):
            clock, dram = units.frequency(estimated.clock), estimated.bandwidths["dram"]
            self.warn(
                "unknown",
                f"{self.describe(estimated)} Its roofs are estimates from listed GPUs of its kind: "
                f"a clock of {clock} and {units.bandwidth(dram)} of memory bandwidth. Verdicts "
                "that rest on them have low confidence. To be sure, describe the GPU with --spec.",
            )
            return estimated
        self.warn("unknown", f"{self.describe(entry)} {self.what_is_known(entry)}")
        return entry

    def relatives(self, entry: DeviceEntry) -> list[DeviceEntry]:
        """Listed devices of the same target, unit count and memory."""
        hint = self.hint
        if not (entry.target and hint.units) or hints.is_mig(hint):
            return []
        same = [e for e in self.listing.gpus if (e.target, e.units) == (entry.target, hint.units)]
        if self.name:
            # A name that is not listed is another product, so the unit count alone is too little.
            if names.is_laptop(self.name) or not (hint.memory_bytes or hint.dram_bytes_per_s):
                return []
            rates = (entry.matrix_rate, entry.fp32_accumulate_rate)
            same = [e for e in same if (e.matrix_rate, e.fp32_accumulate_rate) == rates]
        same = [e for e in same if hints.memory_fits(e, hint)]
        if hint.vendor == "amd" or not self.reported_bandwidth(entry):
            return same
        return [e for e in same if hints.bandwidth_fits(e, hint)]

    def borrowed(self, unlisted: DeviceEntry, relatives: list[DeviceEntry]) -> DeviceEntry:
        entry, relatives = self.settled(relatives)
        self.warn(
            "assumed",
            f"{self.describe(unlisted)} With {self.hint.units} SMs or CUs on {entry.target}, it "
            f"matches {_ids(relatives)}. {self.outcome(entry)} {_SETTLE}",
        )
        if self.name:
            entry = structs.replace(entry, id="", names=unlisted.names)
        return self.completed(self.edition(entry))

    def describe(self, entry: DeviceEntry) -> str:
        if not self.name:
            return "The file does not name its GPU."
        count = f" with {entry.units} SMs or CUs" if entry.units else ""
        return f"{self.hint.name}{count} is not a listed GPU."

    def what_is_known(self, entry: DeviceEntry) -> str:
        architecture = self.listing.architecture(str(entry.target))
        remedy = "--device or --spec would give the rest."
        if architecture is None:
            return f"Only the roofs in the file are used. {remedy}"
        if not (entry.units and entry.clock):
            return f"It is of the {architecture.family} family, but has no compute roofs. {remedy}"
        return f"Roofs come from the file and from {architecture.family}'s usual rates. {remedy}"
