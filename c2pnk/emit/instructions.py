"""The body of each foreign operation's stub, in assembly: load the operands, run the instructions, store the results.

It is called as C's `ffiNAME` would be. The operation's own lines come between the marks `BEGIN` and `END`.
"""

import re
import tomllib
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import count
from typing import Any

from c2pnk.base.resources import RULES
from c2pnk.ir import build
from c2pnk.ir.foreign import ORDERS, RELAXED, Assembly, Atomic, CallOut, Fence, Operand, Repeat, Series
from c2pnk.ir.types import WORD, WORD_BYTES, Int, Pointer, Type, Void, as_int

BEGIN, END = "/* begin */", "/* end */"
_PLACEHOLDER = re.compile(r"%(?:(%)|(=)|([a-zA-Z]?)(\d+))")


class NoStub(Exception):
    """Its text says what the operation uses."""


@cache
def table(architecture: str) -> dict[str, Any]:
    found: dict[str, Any] = tomllib.loads((RULES / "whole" / "stubs.toml").read_text(encoding="utf-8"))[architecture]
    return found


def is_plain(call: CallOut) -> bool:
    """Whether all that crosses goes in the integer registers, in order."""
    types = (*call.types, *(() if isinstance(call.result, Void) else (call.result,)))
    return len(call.types) <= 8 and all(isinstance(type_, Int | Pointer) for type_ in types)


class Writer:
    def __init__(self, architecture: str) -> None:
        self.table, self.is_arm = table(architecture), architecture == "aarch64"
        names, prefixes = self.table["names"], self.table["prefixes"]
        self.names: list[str] = names or [f"{prefixes[0]}{number}" for number in range(31)]
        self.numbers = {f"{prefix}{n}": n for prefix in prefixes for n in range(len(self.names))}
        self.numbers |= {name: number for number, name in enumerate(names)}
        self._unique = count()

    def lines(self, operation: CallOut | Fence | Atomic | Assembly | Repeat | Series, callee: str = "") -> list[str]:
        match operation:
            case CallOut():
                return self._call(operation, callee)
            case Series(steps):  # one is a barrier, which leaves the registers alone
                return [line for step in steps for line in self.lines(step)]
            case Repeat():
                return self._repeat(operation)
            case Fence(order):
                operation = Assembly(self.table["fences"][ORDERS[order]], (), ())
            case Atomic():
                operation = self._atomic(operation)
        return self._assembly(operation)

    def _repeat(self, repeat: Repeat) -> list[str]:
        table = self.table["repeat"]
        text = self._filled(repeat.assembly.template, repeat.assembly.operands, [self.numbers[table["counter"]]])
        return [*table["before"].splitlines(), BEGIN, text, END, *table["after"].format(step=repeat.step).splitlines()]

    def _line(self, kind: str, *operands: object) -> str:
        return str(self.table[kind].format(*operands))

    def _extend(self, register: str, type_: Type) -> list[str]:
        """A variable never holds a value outside its type."""
        bits = type_.size * 8
        text = self.table["extend"]["signed" if as_int(type_).signed else "unsigned"]
        return [text.format(register, bits=bits, rest=64 - bits)] if bits < 64 else []

    def _constant(self, register: str, value: int) -> list[str]:
        if not self.is_arm or -(1 << 16) <= value < 1 << 16:
            return [f"{'mov' if self.is_arm else 'li'} {register}, {value}"]
        parts = [(shift, value >> shift & 0xFFFF) for shift in range(0, 64, 16) if value >> shift & 0xFFFF]
        return [f"mov{'k' if n else 'z'} {register}, {part}, lsl {shift}" for n, (shift, part) in enumerate(parts)]

    def _call(self, call: CallOut, callee: str) -> list[str]:
        registers = [self.names[number] for number in self.table["arguments"]]
        saved, first, second = (self.names[self.table["link"]], registers[2]), registers[0], registers[2]
        lines = [self._line("push", register) for register in saved]
        for index, type_ in reversed(list(enumerate(call.types))):
            lines.append(self._line("load", registers[index], first, index * WORD_BYTES))
            # RISC-V passes any 32-bit value with its sign extended.
            lines += self._extend(registers[index], Int(32, True)) if type_.size == 4 and not self.is_arm else ()
        lines += (BEGIN, self._line("call", callee), END, *(self._line("pop", register) for register in saved[::-1]))
        if not isinstance(call.result, Void):
            lines += (*self._extend(first, call.result), self._line("store", first, second, 0))
        return lines

    def _atomic(self, atomic: Atomic) -> Assembly:
        table, type_ = self.table["atomic"], atomic.type
        if str(type_.bits) not in table["sizes"]:
            raise NoStub(f"an atomic update of {type_.bits} bits")
        orders = {ORDERS[order].replace("consume", "acquire") for order in (atomic.order, atomic.failure_order)}
        orders = orders - {ORDERS[RELAXED]} or orders
        acquire, release = table["orders"][min(orders) if len(orders) == 1 else "seq_cst"]
        size, width = table["sizes"][str(type_.bits)]
        step = table[atomic.operation].format(less=table["less"]["signed" if type_.signed else "unsigned"])
        extend = "".join(self._extend("%0", type_))
        text = table["loop"].format(acquire=acquire, release=release, size=size, width=width, extend=extend, step=step)
        given = [Operand("r", WORD)] * (3 if atomic.operation == "compare_exchange" else 2)
        return Assembly(text.replace("; ; ", "; "), (Operand("=&r", WORD), *given), tuple(table["scratch"]))

    def _registers(self, assembly: Assembly, free: Iterator[int]) -> list[int | None]:
        """The register of each operand, or None for an immediate."""
        found: list[int | None] = []
        for operand in assembly.operands:
            letters = operand.constraint.lstrip("=+&%")
            if operand.register:
                if operand.register not in self.numbers:
                    raise NoStub(f"the register {operand.register}")
                found.append(self.numbers[operand.register])
            elif letters.isdigit():
                found.append(found[int(letters)])
            elif operand.constant is not None and operand.must_be_constant:
                found.append(None)
            elif not (operand.in_memory or set(letters) & set("rgp")):
                raise NoStub(f"the constraint '{operand.constraint}'")
            else:
                found.append(_take(free))
        return found

    def _assembly(self, assembly: Assembly) -> list[str]:
        operands, (first, _, second, *_) = assembly.operands, self.table["arguments"]
        words = (*re.findall(r"\w+", _PLACEHOLDER.sub(" ", assembly.template)), *assembly.clobbers)
        used = {self.numbers[name] for name in (*words, *(o.register for o in operands)) if name in self.numbers}
        free = (number for number in self.table["spare"] if number not in used)
        registers = self._registers(assembly, free)
        saved = [self.names[number] for number in sorted(used) if number in self.table["kept"]]
        lines = [self._line("push", name) for name in saved]
        if second in (*used, *registers) and any(operand.is_result for operand in operands):
            old, second = second, _take(free)
            lines.append(self._line("move", self.names[second], self.names[old]))

        given, results = count(0, WORD_BYTES), count(0, WORD_BYTES)
        loads: list[tuple[bool, list[str]]] = []
        stores: list[str] = []
        for operand, number in zip(operands, registers, strict=True):
            name = self.names[number or 0]
            if operand.is_given:
                load = [self._line("load", name, self.names[first], next(given))]
                is_half = operand.type.size == 4 and not (self.is_arm or operand.in_memory)
                loads.append((number == first, load + (self._extend(name, Int(32, True)) if is_half else [])))
            elif operand.constant is not None and number is not None:
                loads.append((number == first, self._constant(name, build.signed(operand.constant))))
            if operand.is_result:
                stores += (
                    *self._extend(name, operand.type),
                    self._line("store", name, self.names[second], next(results)),
                )
        lines += (
            line for _, load in sorted(loads, key=lambda entry: entry[0]) for line in load
        )  # the pointer goes last
        text = self._filled(assembly.template, operands, registers)
        lines += (BEGIN, *filter(None, map(str.strip, text.splitlines())), END, *stores)
        return [*lines, *(self._line("pop", name) for name in reversed(saved))]

    def _filled(self, template: str, operands: Sequence[Operand], registers: Sequence[int | None]) -> str:
        unique = str(next(self._unique))

        def text(found: re.Match[str]) -> str:
            percent, is_unique, modifier, index = found.groups()
            if percent or is_unique:
                return percent or unique
            operand, number = operands[int(index)], registers[int(index)]
            if modifier not in (("", "c", "w", "x") if self.is_arm else ("", "c", "z")):
                raise NoStub(f"the operand modifier '{modifier}'")
            if number is None:
                zero = {"w": "wzr", "x": "xzr", "z": "zero"}.get(modifier) if operand.constant == 0 else None
                return zero or str(operand.constant)
            name = f"w{number}" if modifier == "w" else self.names[number]
            return self._line("memory", name) if operand.in_memory else name

        return _PLACEHOLDER.sub(text, template)


def _take(free: Iterator[int]) -> int:
    if (number := next(free, None)) is None:
        raise NoStub("more registers than a stub has to spare")
    return number
