"""The emulator's memory, which Python reads and writes without going through unicorn."""

import ctypes
import mmap
from bisect import bisect_right
from dataclasses import field
from typing import Any

import unicorn

from c2pnk.base.frozen import frozen
from c2pnk.compare.emulator import addresses
from c2pnk.compare.emulator.trace import Stopped

_LONGEST_STRING = 4096


@frozen
class Area:
    name: str
    start: int
    data: mmap.mmap
    device: bool = False
    ignored: dict[int, int] = field(default_factory=dict)  # by address, the bits whose value means nothing


class Memory:
    def __init__(self, engine: Any, externs: dict[str, int]) -> None:
        self._engine = engine
        self._externs = externs
        self._areas: list[Area] = []
        self._starts: list[int] = []
        self._next_region = addresses.REGIONS

    def map(self, name: str, start: int, size: int, device: bool = False, code: bool = False) -> int:
        """unicorn is slow to write to memory that may also run."""
        data = mmap.mmap(-1, addresses.whole_pages(size))
        rights = unicorn.UC_PROT_READ | (unicorn.UC_PROT_EXEC if code else unicorn.UC_PROT_WRITE)
        self._engine.mem_map_ptr(start, len(data), rights, ctypes.addressof(ctypes.c_char.from_buffer(data)))
        index = bisect_right(self._starts, start)
        self._starts.insert(index, start)
        self._areas.insert(index, Area(name, start, data, device))
        return start

    def add_region(self, name: str, size: int, device: bool = False) -> int:
        """Regions lie a page apart, so that running off the end of one is a fault."""
        start, end = self._next_region, self._next_region + addresses.whole_pages(size) + addresses.PAGE
        if size <= 0 or end > addresses.SHARED_END:
            room = (addresses.SHARED_END - addresses.REGIONS) >> 20
            raise ValueError(f"a region needs a positive size, and all together may have {room} MiB")
        self._next_region = end
        return self.map(str(name), start, size, bool(device))

    def has(self, address: int) -> bool:
        return any(0 <= address - area.start < len(area.data) for area in self._areas)

    def area(self, address: int, size: int = 1) -> Area:
        area = self._areas[bisect_right(self._starts, address) - 1]
        if not area.start <= address <= address + size <= area.start + len(area.data):
            raise Stopped(f"touches {address:#x}, which is in no region")
        return area

    def read(self, address: int, size: int) -> bytes:
        area = self.area(address, size)
        return area.data[address - area.start : address - area.start + size]

    def write(self, address: int, data: bytes) -> None:
        area = self.area(address, len(data))
        area.data[address - area.start : address - area.start + len(data)] = data

    def load(self, address: int, size: int) -> int:
        return int.from_bytes(self.read(address, size), "little")

    def store(self, address: int, size: int, value: int) -> None:
        self.write(address, (value & (1 << 8 * size) - 1).to_bytes(size, "little"))

    def string(self, address: int, limit: int = _LONGEST_STRING) -> bytes:
        area = self.area(address)
        start = address - area.start
        end = area.data.find(b"\0", start, start + limit)
        return area.data[start : end if end >= 0 else start + limit]

    def describe(self, address: int) -> str:
        """A shared address by its region's name, and any other word as a number."""
        area = self._areas[bisect_right(self._starts, address) - 1]
        if not addresses.is_shared(address) or not 0 <= address - area.start <= len(area.data):
            return str(address) if address < 4096 else hex(address)
        name, start = area.name, area.start
        if start == addresses.EXTERNS and self._externs:
            start, name = max((start, name) for name, start in self._externs.items() if start <= address)
        return f"{name}+{address - start:#x}" if address > start else name
