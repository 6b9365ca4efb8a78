"""A Nsight Compute report with many launches, made from one of the samples that come with ncu."""

from __future__ import annotations

import shutil
from collections.abc import Iterator
from pathlib import Path

_NAMES = 20  # more than any command shows
_SIZE_BYTES = 4
# Field numbers of a block's header.
_RESULT_COUNT, _STRING_TABLE, _PAYLOAD_SIZE = 2, 4, 5


def find_sample() -> Path | None:
    if not (ncu := shutil.which("ncu")):
        return None
    sample = "extras/samples/uncoalescedGlobalAccesses/addConstDouble3.ncu-rep"
    folders = Path(ncu).resolve().parents[:2]
    found = (
        p for one in folders for start in ("", "nsight-compute*/") for p in one.glob(start + sample)
    )
    return next(found, None)


def write_report(path: Path, sample: Path, launches: int) -> None:
    """The sample's launch is repeated under several names. Each needs its own table to be read."""
    data, kernel = sample.read_bytes(), sample.stem.encode()
    start = 2 * _SIZE_BYTES + int.from_bytes(data[_SIZE_BYTES : 2 * _SIZE_BYTES], "little")
    with path.open("wb") as file:
        file.write(data)
        while start < len(data):
            size = int.from_bytes(data[start : start + _SIZE_BYTES], "little")
            start += _SIZE_BYTES + size
            fields = {
                number: (value, raw) for number, value, raw in _fields(data[start - size : start])
            }
            payload = data[start : start + fields[_PAYLOAD_SIZE][0]]
            start += len(payload)
            if fields[_RESULT_COUNT][0]:
                header = b"".join(raw for n, (_, raw) in fields.items() if n != _STRING_TABLE)
                for launch in range(1, launches):
                    name = kernel[:-2] + b"%02d" % (launch % _NAMES)
                    file.write(len(header).to_bytes(_SIZE_BYTES, "little") + header)
                    file.write(payload.replace(kernel, name))


def _fields(message: bytes) -> Iterator[tuple[int, int, bytes]]:
    """Each protobuf field's number, its value or length, and its bytes."""
    position = 0
    while position < len(message):
        start, key, value, shift = position, message[position], 0, 0
        while True:
            position += 1
            value, shift = value | (message[position] & 0x7F) << shift, shift + 7
            if message[position] < 0x80:
                break
        position += 1 + (value if key & 7 == 2 else 0)
        yield key >> 3, value, message[start:position]
