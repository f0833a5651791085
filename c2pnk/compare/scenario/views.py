"""How a script sees memory: as words of a given width, or as C objects with their fields."""

from collections.abc import Iterable
from typing import Any

from c2pnk.base.frozen import frozen
from c2pnk.base.text import suggestion
from c2pnk.compare.bits import signed
from c2pnk.compare.emulator.debug_info import Array, CType, Record, Scalar
from c2pnk.compare.emulator.memory import Memory


@frozen
class Words:
    memory: Memory
    size: int

    def __getitem__(self, address: int) -> int:
        return self.memory.load(address, self.size)

    def __setitem__(self, address: int, value: int) -> None:
        self.memory.store(address, self.size, value)


@frozen
class CObject:
    memory: Memory
    name: str
    address: int
    ctype: CType

    def __getitem__(self, key: str | int) -> "int | CObject":
        return self._member(key).value()

    def __setitem__(self, key: str | int, value: Any) -> None:
        self._member(key).assign(value)

    def _member(self, key: str | int) -> "CObject":
        match self.ctype:
            case Record(fields=fields) if isinstance(key, str):
                if key not in fields:
                    raise ValueError(f"{self.name} has no field '{key}'{hint(key, fields)}")
                return CObject(self.memory, f"{self.name}.{key}", self.address + fields[key][0], fields[key][1])
            case Array(element, count) if isinstance(key, int):
                if not 0 <= key < count:
                    raise IndexError(f"{self.name} has {count} elements, so none at {key}")
                return CObject(self.memory, f"{self.name}[{key}]", self.address + key * element.size, element)
        raise ValueError(f"{self.name} is not {'a struct' if isinstance(key, str) else 'an array'}")

    def value(self) -> "int | CObject":
        if not isinstance(self.ctype, Scalar):
            return self
        shift, width = self.ctype.bits or (0, 8 * self.ctype.size)
        value = self.memory.load(self.address, self.ctype.size) >> shift & (1 << width) - 1
        return signed(value, width) if self.ctype.signed else value

    def assign(self, value: Any) -> None:
        """A dict sets the fields that it names, and a list, bytes or string the first elements."""
        if isinstance(value, dict | list | tuple | bytes | str):
            members = value.encode() if isinstance(value, str) else value
            for key, member in members.items() if isinstance(members, dict) else enumerate(members):
                self[key] = member
            return
        if not isinstance(self.ctype, Scalar) or self.ctype.kind == "float" or not isinstance(value, int):
            raise ValueError(f"{self.name} cannot be set to {value!r}")
        shift, width = self.ctype.bits or (0, 8 * self.ctype.size)
        if not -(1 << width - 1) <= value < 1 << width:
            raise ValueError(f"{value} does not fit the {width} bits of {self.name}")
        mask = (1 << width) - 1 << shift
        kept = self.memory.load(self.address, self.ctype.size) & ~mask
        self.memory.store(self.address, self.ctype.size, kept | value << shift & mask)


def hint(name: str, known: Iterable[str]) -> str:
    """To end a message about a name that is not known."""
    return f"; {found}" if (found := suggestion(name, known)) else ""
