"""Inline assembly. The statement moves into a wrapper in the glue, and its operands go through the buffer."""

import re
from dataclasses import replace

from c2pnk.frontend import places
from c2pnk.frontend.context import Context
from c2pnk.frontend.libclang import STATE_REGISTERS, Kind, Node
from c2pnk.frontend.places import Place
from c2pnk.frontend.unsupported import Unsupported
from c2pnk.ir import build, foreign, walk
from c2pnk.ir.foreign import Assembly, Operand, Wrapper
from c2pnk.ir.nodes import Address, Assign, CodeAddress, Expr, Foreign, Var
from c2pnk.ir.types import Int, Pointer

_LLVM_SYNTAX = re.compile(r"\$\$|\$\{:uid\}|\$\{(\d+):(\w)\}|\$(\d+)|\$[(|)]|%")
_GCC_SYNTAX = {"$$": "$", "${:uid}": "%=", "$(": "{", "$|": "|", "$)": "}", "%": "%%"}
_MEMORY = re.compile(r"[=+&]*[mQAoV]+")
# These mean something else in the wrapper than in the function that they were written in.
_FRAME = re.compile(r"\b(w?sp|lr|x29|x30|fp|ra|[er][sb]p|retq?|eret)\b(?!\.[wd]\b)")


def _template(text: str) -> str:
    """libclang gives the template in LLVM's syntax."""
    return _LLVM_SYNTAX.sub(lambda m: _GCC_SYNTAX.get(m[0]) or f"%{m[2] or ''}{m[1] or m[3]}", text)


def _register(cx: Context, operand: Node) -> str:
    """The register that `register long x0 asm("x0")` ties an operand to."""
    named = operand.bare
    if named.kind != Kind.NAME or not isinstance(cx.locals.get(named.referenced.identity), Var):
        return ""
    return named.referenced.register


def is_machine_state(local: Node) -> bool:
    """gcc lets `register long sp asm("sp")` read that register."""
    return bool(_FRAME.fullmatch(local.register)) or local.register in STATE_REGISTERS


def statement(cx: Context, node: Node) -> None:
    parts = node.assembly()
    if parts is None:
        raise Unsupported(node, "asm goto")
    template, outputs, inputs, clobbers = parts
    if _FRAME.search(template):
        raise Unsupported(node, "assembly that names the stack, frame or return address")
    arguments: list[Expr] = []
    written: list[tuple[Place, Var]] = []
    operands = []
    for index, (constraint, operand) in enumerate(outputs + inputs):
        type_, value = foreign.passed_as(cx.type_of(operand)), None
        if "[" in constraint:
            raise Unsupported(node, "a matching constraint by name")
        found = Operand(constraint, type_, bool(_MEMORY.fullmatch(constraint)), _register(cx, operand))
        if found.in_memory:
            value = cx.memory(operand.bare).address
        elif not isinstance(type_, Int | Pointer):
            raise Unsupported(operand, "an assembly operand that is not an integer or a pointer")
        elif index < len(outputs):
            place = places.pinned_down(cx, cx.place(operand))
            value = places.read(cx, place) if found.is_given else None
            written.append((place, cx.variable(place.name or "output", type_)))
        else:
            value = cx.value(operand)
            found = replace(found, constant=None if found.register else build.value_of(value))
            if found.must_be_constant and any(
                type(part) in (Address, CodeAddress) for part in walk.subexpressions(value)
            ):
                raise Unsupported(operand, "an address as an immediate operand of assembly")
        arguments += [cx.keep(value, "operand")] if value and found.is_given else []
        operands.append(found)

    words = re.findall(r"[a-z]\w*", template.lower())
    name = "system_call" if {"svc", "ecall"}.intersection(words) else "_".join(words[:3]) or "compiler_barrier"
    wrapper = Wrapper(name, Assembly(_template(template), tuple(operands), tuple(clobbers)))
    cx.emit(Foreign(tuple(var for _, var in written), wrapper, tuple(arguments), node.location))
    for place, var in sorted(written, key=lambda output: isinstance(output[0], Var)):  # an address may use a variable
        if isinstance(place, Var):
            cx.emit(Assign(place, var))
        else:
            places.write(cx, place, var)
