"""Inline assembly. The statement moves into a wrapper in the glue, and its operands go through the buffer."""

import re

from c2pnk.frontend import places
from c2pnk.frontend.context import Context
from c2pnk.frontend.libclang import STATE_REGISTERS, Kind, Node
from c2pnk.frontend.places import Place
from c2pnk.frontend.unsupported import Unsupported
from c2pnk.ir import build, wrappers
from c2pnk.ir.nodes import Assign, Expr, Foreign, Var
from c2pnk.ir.symbols import Wrapper
from c2pnk.ir.types import is_scalar

_LLVM_SYNTAX = re.compile(r"\$\$|\$\{:uid\}|\$\{(\d+):(\w)\}|\$(\d+)|\$[(|)]|%")
_GCC_SYNTAX = {"$$": "$", "${:uid}": "%=", "$(": "{", "$|": "|", "$)": "}", "%": "%%"}
_MEMORY = re.compile(r"[=+&]*[mQAoV]+")
# These mean something else in the wrapper than in the function that they were written in.
_FRAME = re.compile(r"\b(w?sp|lr|x29|x30|fp|ra|[er][sb]p|retq?|eret)\b(?!\.[wd]\b)")


def _quoted(text: str) -> str:
    data = text.encode(errors="surrogateescape")
    return '"' + "".join(chr(b) if 32 <= b < 127 and chr(b) not in '"\\?' else f"\\{b:03o}" for b in data) + '"'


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
    before, after, texts = [], [], []

    def passed(value: Expr) -> str:
        arguments.append(cx.keep(value, "operand"))
        return f"c2pnk_in[{len(arguments) - 1}]"

    for index, (constraint, operand) in enumerate(outputs + inputs):
        type_, name = cx.type_of(operand), f"c2pnk_operand{index}"
        c_type = wrappers.spelling(type_) if is_scalar(type_) else f"char[{type_.size}]"
        if "[" in constraint:
            raise Unsupported(node, "a matching constraint by name")
        if _MEMORY.fullmatch(constraint):
            name = f"*(__typeof__({c_type}) *){passed(cx.memory(operand.bare).address)}"
        elif not is_scalar(type_):
            raise Unsupported(operand, "an assembly operand that is not an integer or a pointer")
        else:
            register, start = _register(cx, operand), ""
            if index >= len(outputs):
                value = cx.value(operand)
                if not register and (number := build.value_of(value)) is not None:
                    texts.append(f"{_quoted(constraint)}(({c_type}){number & build.ALL_BITS}ul)")
                    continue
                start = f" = ({c_type}){passed(value)}"
            else:
                place = places.pinned_down(cx, cx.place(operand))
                if constraint.startswith("+"):
                    start = f" = ({c_type}){passed(places.read(cx, place))}"
                after.append(f"c2pnk_out[{len(written)}] = (c2pnk_word){name};")
                written.append((place, cx.variable(place.name or "output", type_)))
            tie = f" __asm__({_quoted(register)})" if register else ""
            before.append(f"{'register ' * bool(register)}{c_type} {name}{tie}{start};")
        texts.append(f"{_quoted(constraint)}({name})")

    sections = (texts[: len(outputs)], texts[len(outputs) :], [_quoted(clobber) for clobber in clobbers])
    text = " : ".join([_quoted(_template(template)), *(", ".join(section) for section in sections)])
    words = re.findall(r"[a-z]\w*", template.lower())[:3]
    name = "_".join(words) or "compiler_barrier"
    wrapper = Wrapper(
        name, (*before, f"__asm__ volatile({text});", *after), "assembly" if texts else "fence", results=len(written)
    )
    cx.emit(Foreign(tuple(var for _, var in written), wrapper, tuple(arguments), node.location))
    for place, var in written:
        if isinstance(place, Var):
            cx.emit(Assign(place, var))
        else:
            places.write(cx, place, var)
