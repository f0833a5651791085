"""The functions that a component calls but does not define.

The C library's memory routines are carried out, and show only by their effect. ThreadSanitizer's calls announce
volatile accesses, atomics and fences. Every other call goes into the trace, and the scenario may answer it.
"""

import operator
import re
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from typing import Any

from c2pnk.base.diagnostics import Location
from c2pnk.compare.bits import signed
from c2pnk.compare.emulator import addresses
from c2pnk.compare.emulator.build import ASSEMBLY, STOP
from c2pnk.compare.emulator.debug_info import CType, Prototype, Scalar
from c2pnk.compare.emulator.machine import Machine
from c2pnk.compare.emulator.trace import Stopped

_ORDERS = ("relaxed", "acquire", "acquire", "release", "acq_rel", "seq_cst")
# A whole domain's stub shows as the instruction that a compiler makes of each.
_FENCES = {
    "aarch64": {"acquire": "dmb ishld", "release": "dmb ish", "acq_rel": "dmb ish", "seq_cst": "dmb ish"},
    "riscv64": {
        "acquire": ".insn 0x230000f",
        "release": ".insn 0x310000f",
        "acq_rel": ".insn 0x8330000f",
        "seq_cst": ".insn 0x330000f",
    },
}
_ATOMIC = re.compile(r"__tsan_atomic(8|16|32|64)_(\w+)")
_UPDATES: dict[str, Callable[[int, int], int]] = {
    "exchange": lambda _, new: new,
    "fetch_add": operator.add,
    "fetch_sub": operator.sub,
    "fetch_and": operator.and_,
    "fetch_or": operator.or_,
    "fetch_xor": operator.xor,
    "fetch_nand": lambda old, operand: ~(old & operand),
}
_NEVER_RETURN = frozenset(["abort", "exit", "_Exit", "__assert_fail", "_assert_fail", "microkit_internal_crash"])
_CONVERSION = re.compile(rb"%([-+ #0-9.*]*)([hlzjtL]*)(.)")
_STRING, _INT, _WORD = Scalar(8, kind="string"), Scalar(4, signed=True), Scalar(8)


def connect(machine: Machine, models: Mapping[str, Any]) -> None:
    """`models` holds the scenario's functions by name. It is consulted at each call."""
    outside = _Outside(machine, models)
    for name in machine.image.outside:
        if handler := outside.handler(name):
            machine.intercept(name, handler)


def as_value(word: int, ctype: CType) -> int:
    bits = 8 * min(ctype.size, 8)
    value = word & (1 << bits) - 1
    return signed(value, bits) if isinstance(ctype, Scalar) and ctype.signed else value


class _Outside:
    def __init__(self, machine: Machine, models: Mapping[str, Any]) -> None:
        self.machine = machine
        self.memory = machine.memory
        self.argument = machine.argument
        self.models = models

    def handler(self, name: str) -> Callable[[], int | None] | None:
        argument = self.argument
        known: dict[str, Callable[[], int | None]] = {
            "memcpy": self._move,
            "memmove": self._move,
            "memset": self._fill,
            "memcmp": lambda: _order(*(self.machine.read_for_caller(argument(n), argument(2)) for n in (0, 1))),
            "strlen": lambda: len(self.memory.string(argument(0), 1 << 30)),
            "strcmp": lambda: _order(*(self.memory.string(argument(n), 1 << 30) for n in (0, 1))),
            "strncmp": lambda: _order(*(self.memory.string(argument(n), min(argument(2), 1 << 30)) for n in (0, 1))),
            "atomic_thread_fence": lambda: self._fence(_ORDERS[argument(0) & 7]),
            ASSEMBLY: lambda: self._note(f"runs asm({self._show(argument(0), _STRING)})"),
            STOP: self._stop,
            "pnk_stop": self._undefined,
            "pnk_allocate": lambda: self.memory.map("scratch", addresses.SCRATCH, argument(0)),
        }
        if name.removeprefix("__tsan_") in known:
            return known[name.removeprefix("__tsan_")]
        if atomic := _ATOMIC.fullmatch(name):
            return partial(self._atomic, int(atomic[1]) // 8, atomic[2])
        if name.startswith("__tsan_"):
            return (lambda: self.machine.volatile.add(argument(0))) if "volatile" in name else None
        return partial(self._foreign, name)

    def _note(self, text: str) -> None:
        self.machine.note(text, self.machine.caller())

    def _move(self) -> int:
        destination, source, size = map(self.argument, range(3))
        self.machine.write_for_caller(destination, self.machine.read_for_caller(source, size))
        return destination

    def _fill(self) -> int:
        address, byte, size = map(self.argument, range(3))
        if size:
            self.memory.area(address, size)
        self.machine.write_for_caller(address, bytes([byte & 255]) * size)
        return address

    def _stop(self) -> None:
        why = self.memory.string(self.argument(0)).decode(errors="replace")
        if self.machine.interface.is_whole and why.startswith("__builtin_trap"):
            raise self.machine.trap("")
        raise Stopped(f"stops: {why}", self.machine.caller())

    def _undefined(self) -> None:
        file, what = (self.memory.string(self.argument(n)).decode(errors="surrogateescape") for n in (0, 3))
        raise Stopped(f"takes an undefined step: {what}", Location(file, self.argument(1), self.argument(2)))

    def _fence(self, order: str) -> None:
        if order != "relaxed" and self.machine.interface.is_whole:
            self._note(f"runs '{_FENCES[self.machine.image.architecture][order]}'")
        elif order != "relaxed":
            self._note(f"has a fence ({order})")

    def _atomic(self, size: int, operation: str) -> int | None:
        """A load or a store is traced as a translation performs it: one access, with fences beside it."""
        machine, address, mask = self.machine, self.argument(0), (1 << 8 * size) - 1

        def load() -> int:
            # RISC-V returns a 32-bit value with its sign extended.
            return int.from_bytes(machine.read_for_caller(address, size, volatile=True), "little", signed=size == 4)

        def store(value: int, at: int = address) -> None:
            machine.write_for_caller(at, (value & mask).to_bytes(size, "little"), volatile=at == address)

        if operation == "store":
            order = _ORDERS[self.argument(2) & 7]
            self._fence("release" if order == "seq_cst" else order)
            store(self.argument(1))
            machine.settle()
            self._fence(order if order == "seq_cst" else "relaxed")
            return None
        if operation == "load":
            order = _ORDERS[self.argument(1) & 7]
            self._fence(order if order == "seq_cst" else "relaxed")
            value = load()
            self._fence("acquire" if order == "seq_cst" else order)
            return value
        old = load()
        if operation in _UPDATES:
            store(_UPDATES[operation](old, self.argument(1)))
        elif operation == "compare_exchange_val":
            if old & mask == self.argument(1) & mask:
                store(self.argument(2))
        elif old & mask == self.memory.load(self.argument(1), size):
            store(self.argument(2))
            return 1
        else:
            store(old, self.argument(1))
            return 0
        return old

    def _foreign(self, name: str) -> int:
        prototype = self.machine.interface.types.get(name)
        types = list(self._argument_types(prototype)) if isinstance(prototype, Prototype) else []
        values = [as_value(self.argument(index), ctype) for index, ctype in enumerate(types)]
        buffers = [
            self.machine.buffer(f"the buffer of argument {number}", value, ctype.target)
            for number, (value, ctype) in enumerate(zip(values, types, strict=True), 1)
            if isinstance(ctype, Scalar) and ctype.target and self.machine.interface.is_traced
        ]
        exact = "" if _STRING in types else f"{name}{values}"
        self.machine.note(
            f"calls {name}({', '.join(map(self._show, values, types))})", self.machine.caller(), exact, buffers
        )
        if name in _NEVER_RETURN:
            raise Stopped("stops", self.machine.caller(), intended=True)
        return int(self.models[name](*values) or 0) if callable(self.models.get(name)) else 0

    def _argument_types(self, prototype: Prototype) -> Iterator[CType]:
        """One type for each word that is passed, as far as the three calling conventions agree."""
        words = 0
        for ctype in prototype.parameters:
            if ctype.size > 16:
                return
            if not (isinstance(ctype, Scalar) and ctype.kind == "float"):
                parts = [ctype] if ctype.size <= 8 else [_WORD, Scalar(ctype.size - 8)]
                words += len(parts)
                yield from parts
        if prototype.variadic and prototype.parameters[-1:] == (_STRING,):
            for width, length, kind in _CONVERSION.findall(self.memory.string(self.argument(words - 1))):
                yield from [_INT] * width.count(b"*")
                if kind in b"sp":
                    yield _STRING if kind == b"s" else _WORD
                elif kind in b"cdiuxXob":
                    yield Scalar(8 if length.strip(b"h") else 4, signed=kind in b"di")

    def _show(self, value: int, ctype: CType) -> str:
        if ctype == _STRING and addresses.is_private(value):
            return ascii(self.memory.string(value).decode("latin-1"))
        return self.machine.describe(value) if ctype.size == 8 else str(value)


def _order(left: bytes, right: bytes) -> int:
    return (left > right) - (left < right)
