"""Contracts as annotations for au-ts/pancake-transpiler, and the declarations that they need."""

from collections.abc import Iterator, Mapping

from c2pnk.contracts.claims import RESULT
from c2pnk.emit.work import Work
from c2pnk.ir import build, walk
from c2pnk.ir.nodes import Address, Binary, Const, Expr, Load, Note, Origin, Var, Wrap
from c2pnk.pancake import tree
from c2pnk.request import system_file

_SHARED = "c2pnk_shared"
_FIELD = "c2pnk_field"
_TRUTHS = ("==", "!=", "<", "<=", ">", ">=", "<+", "<=+", ">+", ">=+", "&&", "||")
_SHIFTS = ("<<", ">>", ">>>")


class _Unnamed(Exception):
    """The Pancake has no name for something that the contract mentions."""


def of(note: Note, work: Work, names: Mapping[Var, str]) -> tree.Annotation | tree.Comment:
    """One that cannot be put in the Pancake's terms stays a comment in C's."""
    assert note.claim is not None
    try:
        return tree.Annotation(f"{note.text.split()[0]} {_Printer(work, names).truth(note.claim, bare=True)}")
    except _Unnamed:
        return tree.Comment(note.text)


def declarations(work: Work) -> Iterator[tree.Annotation]:
    notes = [stmt for stmt in walk.statements(work.program.statements()) if isinstance(stmt, Note) and stmt.claim]
    if not notes:
        return
    scale = " : ".join(f"address % 8 == {byte} ? {256**byte}" for byte in range(7))
    head = f"function {_FIELD}(word: Int, address: Int, limit: Int): Int requires limit > 0"
    yield tree.Annotation(f"{head} {{ word / ({scale} : {256**7}) % limit }}")
    yield tree.Annotation(f"model field {_SHARED}")
    yield from (tree.Annotation(f"extern field u{bits}: Seq[Int]") for bits in (8, 16, 32, 64))
    for name, start, size, is_writable in system_file.regions(work.request.systems, work.request.name):
        for bits in (8, 16, 32, 64):
            span = f"{start:#x}..{start + size:#x}:{bits // 8}"
            yield tree.Annotation(f"shared r{'w' * is_writable} u{bits} {name}_u{bits}[{span}]")


class _Printer:
    """The verifier keeps truth values apart from numbers, and its numbers do not wrap."""

    def __init__(self, work: Work, names: Mapping[Var, str]) -> None:
        self.work, self.names = work, {RESULT: "retval", **names}
        self.globals = {item: f"gv.{work.scope.globals[var]}" for var, item in work.program.globals}

    def truth(self, expr: Expr, bare: bool = False) -> str:
        match expr:
            case Binary("&&" | "||" as operator, left, right):
                parts = (self.truth(x, isinstance(x, Binary) and x.operator == operator) for x in (left, right))
                text = f" {operator} ".join(parts)
            case Binary("==" | "!=" as operator, Binary(inner) as left, Const(0)) if inner in _TRUTHS:
                return self.truth(left, bare) if operator == "!=" else f"!({self.truth(left, True)})"
            case Binary(operator, left, right) if operator in _TRUTHS:
                return f"{self.number(left)} {operator} {self.number(right)}"
            case _:
                return f"{self.number(expr)} != 0"
        return text if bare else f"({text})"

    def number(self, expr: Expr) -> str:
        match expr:
            case Const(value) if value == -(1 << 63):  # the verifier reads the digits first, as a signed word
                return f"({value + 1} - 1)"
            case Const(value):
                return str(value) if value >= 0 else f"({value})"
            case Var() if expr in self.names:
                return self.names[expr]
            case Origin(operand) | Binary("+", operand, Const(0)):
                return self.number(operand)
            case Wrap(operand, type_):
                text, half = self.number(operand), 1 << type_.bits - 1
                wrapped = f"(({text} + {half}) % {2 * half} - {half})" if type_.signed else f"({text} % {2 * half})"
                return text if type_.bits == 64 else wrapped
            case Binary("old", operand):
                return f"old({self.number(operand)})"
            case Binary("?", test, Binary(":", yes, no)):
                return f"(({self.truth(test, True)}) ? {self.number(yes)} : {self.number(no)})"
            case Binary(operator) if operator in _TRUTHS:
                return f"(({self.truth(expr, True)}) ? 1 : 0)"
            case Binary("/" | "%" as operator, left, right):  # C rounds towards zero
                a, b = self.number(left), self.number(right)
                return f"(({a} >= 0) ? {a} {operator} {b} : 0 - (0 - {a}) {operator} {b})"
            case Binary(operator, left, right) if operator not in _SHIFTS or isinstance(right, Const):
                sign = operator[0] if operator in ("/+", "%+") else operator
                return f"({self.number(left)} {sign} {self.number(right)})"
            case Address(item) if item in self.work.heap.placed:
                place = f"(@base + {self.work.scope.offsets[item]})"
                return place if self.work.heap.placed[item].kind == "object" else f"heap[{place} / 8]"
            case Load():
                return self._load(expr)
        raise _Unnamed

    def _load(self, load: Load) -> str:
        size, place = load.access.size, build.direct(walk.without_origins(load.address))
        if place and place[0] in self.globals and (place[1], size) == (0, place[0].size):
            name = self.globals[place[0]]
            return name if size == 8 else f"({name} % {256**size})"
        address, targets = self.number(load.address), self.work.facts.targets(load.address)
        space = self.work.homes.space(targets) if targets else ""
        if space == "shared":
            return f"{_SHARED}.u{8 * size}[{address}]"
        if space != "heap" or not load.access.aligned:
            raise _Unnamed
        word = f"heap[{address} / 8]"
        return word if size == 8 else f"{_FIELD}({word}, {address}, {256**size})"
