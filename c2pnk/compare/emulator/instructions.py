"""Finding the machine instructions whose effect does not show in memory, whichever way they came to be there."""

import re
from collections.abc import Callable, Iterator
from functools import lru_cache
from typing import Literal

import capstone
from unicorn import arm64_const, riscv_const, x86_const

from c2pnk.base.frozen import frozen
from c2pnk.compare.emulator.image import Image

Read = Callable[[int], int]  # a processor register's value
Value = Callable[[Read], int]


@frozen
class Instruction:
    address: int
    size: int
    name: str  # without the processor's registers, which the two sides choose differently
    operands: tuple[Value, ...] = ()
    # One that reads or writes a system register or a port has these too.
    register: Callable[[Read], str] | None = None
    results: tuple[tuple[int, int, int], ...] = ()  # where what is read goes: register, shift, bits
    update: Literal["write", "set", "clear"] | None = None  # with the first operand
    runs: bool = False  # the emulator carries it out, unless the scenario gives the register a value


@lru_cache(maxsize=2)  # each trial loads both images afresh
def find(image: Image) -> list[Instruction]:
    decode = {"aarch64": _aarch64, "riscv64": _riscv64, "x86_64": _x86_64}[image.architecture]
    routines = (r for r in image.routines if r.start < r.end and not r.name.startswith(("cml_", "cake_")))
    return [found for r in routines for found in decode(r.start, image.bytes_at(r.start, r.end - r.start))]


def _register(number: int) -> Value:
    return lambda read: read(number)


def _fixed(value: int) -> Value:
    return lambda _: value


def _named(name: str) -> Callable[[Read], str]:
    return lambda _: name


# Compilers use these by themselves.
_AARCH64_ORDINARY = re.compile(r"nop|bti|hint|x?pac|aut|.*\b(nzcv|tpidr_el0)\b")
_AARCH64_REGISTER = re.compile(r"(?:, )?\b[xw](\d+|zr)\b(?:, )?")


def _aarch64(start: int, code: bytes) -> Iterator[Instruction]:
    disassembler = capstone.Cs(capstone.CS_ARCH_ARM64, capstone.CS_MODE_ARM)
    for at in (at for at in range(0, len(code) - 3, 4) if code[at + 3] in (0xD4, 0xD5)):
        for address, size, mnemonic, rest in disassembler.disasm_lite(code[at : at + 4], start + at):
            number = code[at] & 31
            rt: int = getattr(arm64_const, f"UC_ARM64_REG_X{'ZR' if number == 31 else number}")
            operands = (_fixed(0) if number == 31 else _register(rt),) if _AARCH64_REGISTER.search(rest) else ()
            subject = _AARCH64_REGISTER.sub("", rest).lower()
            name = f"{mnemonic} {subject}".strip()
            if mnemonic in ("svc", "brk") or _AARCH64_ORDINARY.match(name):
                continue
            if mnemonic == "mrs":
                yield Instruction(address, size, name, (), _named(subject), ((rt, 0, 64),) * (number != 31), runs=True)
            elif mnemonic == "msr" and operands:
                yield Instruction(address, size, name, operands, _named(subject), update="write")
            elif mnemonic in ("hvc", "smc"):
                yield Instruction(address, size, name, (_register(arm64_const.UC_ARM64_REG_X0),))
            else:
                yield Instruction(address, size, name, operands, runs=name == "dc zva")


_RISCV_REGISTERS = {0xC00: "cycle", 0xC01: "time", 0xC02: "instret"}
_RISCV_UPDATES: dict[int, Literal["write", "set", "clear"]] = {1: "write", 2: "set", 3: "clear"}
_RISCV_SYSTEM, _RISCV_FENCE, _RISCV_CUSTOM = 0x73, 0x0F, 0x0B
_RISCV_TRAPS = (0x73, 0x100073, 0xC0001073)  # ecall, ebreak, unimp


def _riscv64(start: int, code: bytes) -> Iterator[Instruction]:
    at = 0
    while at < len(code):
        word, address = int.from_bytes(code[at : at + 4], "little"), start + at
        at += 4 if word & 3 == 3 else 2
        opcode, rd, kind, rs1, number = word & 127, word >> 7 & 31, word >> 12 & 7, word >> 15 & 31, word >> 20
        source = _register(riscv_const.UC_RISCV_REG_X0 + rs1)
        if opcode not in (_RISCV_SYSTEM, _RISCV_FENCE, _RISCV_CUSTOM) or word in _RISCV_TRAPS:
            continue
        if opcode == _RISCV_SYSTEM and kind & 3:
            name = _RISCV_REGISTERS.get(number, f"csr_{number:#x}")
            update = _RISCV_UPDATES[kind & 3] if rs1 or kind & 3 == 1 else None
            operands = (_fixed(rs1) if kind & 4 else source,) if update else ()
            results = ((riscv_const.UC_RISCV_REG_X0 + rd, 0, 64),) if rd else ()
            yield Instruction(address, 4, f"{update or 'read'} {name}", operands, _named(name), results, update)
        else:
            yield Instruction(address, 4, f".insn {word & ~(31 << 15):#x}", (source,) if rs1 else ())


_X86_OBSERVED = re.compile(r"[lms]fence|pause|clflush.*|clwb|wbinvd|invlpg|cli|sti|hlt|cpuid|swapgs|vm.*call")
_RAX, _RCX, _RDX = x86_const.UC_X86_REG_RAX, x86_const.UC_X86_REG_RCX, x86_const.UC_X86_REG_RDX
_HALVES = ((_RAX, 0, 32), (_RDX, 32, 32))


def _x86_register(name: str) -> int:
    return int(getattr(x86_const, f"UC_X86_REG_{name.upper()}"))


def _x86_64(start: int, code: bytes) -> Iterator[Instruction]:
    def numbered(kind: str, number: Value) -> Callable[[Read], str]:
        return lambda read: f"{kind}_{number(read):#x}"

    def joined(read: Read) -> int:
        return read(_RDX) % 2**32 << 32 | read(_RAX) % 2**32

    disassembler = capstone.Cs(capstone.CS_ARCH_X86, capstone.CS_MODE_64)
    ecx = _register(x86_const.UC_X86_REG_ECX)
    for address, size, mnemonic, rest in disassembler.disasm_lite(code, start):
        if mnemonic in ("in", "out"):
            data, port = rest.split(", ")[:: 1 if mnemonic == "in" else -1]
            register = numbered("port", _register(_x86_register(port)) if port == "dx" else _fixed(int(port, 0)))
            name, held = f"{mnemonic} {data}", _x86_register(data)
            if mnemonic == "in":
                yield Instruction(address, size, name, (), register, ((_RAX if data == "eax" else held, 0, 32),))
            else:
                yield Instruction(address, size, name, (_register(held),), register, update="write")
        elif mnemonic in ("rdtsc", "rdtscp"):
            yield Instruction(address, size, mnemonic, (), _named("tsc"), _HALVES + ((_RCX, 0, 0),) * (size == 3))
        elif mnemonic in ("rdmsr", "rdpmc"):
            yield Instruction(address, size, mnemonic, (), numbered(mnemonic[2:], ecx), _HALVES)
        elif mnemonic == "wrmsr":
            yield Instruction(address, size, mnemonic, (joined,), numbered("msr", ecx), update="write")
        elif mnemonic == "cpuid":
            yield Instruction(address, size, mnemonic, (_register(x86_const.UC_X86_REG_EAX),), runs=True)
        elif _X86_OBSERVED.fullmatch(mnemonic):
            inside = re.search(r"\[(.*)\]", rest)
            yield Instruction(address, size, mnemonic, (_x86_address(inside[1], address + size),) if inside else ())


def _x86_address(text: str, following: int) -> Value:
    def factor(name: str, read: Read) -> int:
        return following if name == "rip" else read(_x86_register(name)) if name[0].isalpha() else int(name, 0)

    terms = [(term + "*1").split("*") for term in text.replace("- ", "+ -").split(" + ")]
    return lambda read: sum(factor(term[0], read) * factor(term[1], read) for term in terms) % 2**64
