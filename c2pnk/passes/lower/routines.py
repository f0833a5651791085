"""Adds the functions of rules/routines.pnk that a program calls. From here on they are like any other."""

from collections import Counter
from dataclasses import replace

from c2pnk.analysis.call_graph import CallGraph
from c2pnk.base import rules
from c2pnk.base.diagnostics import Location
from c2pnk.ir import build, foreign, walk
from c2pnk.ir.nodes import (
    Access,
    Address,
    Assign,
    Binary,
    Body,
    Call,
    Const,
    Exit,
    Expr,
    Foreign,
    If,
    Label,
    Load,
    Loop,
    Read,
    Return,
    Routine,
    Stmt,
    Store,
    Target,
    Var,
    Wrap,
)
from c2pnk.ir.symbols import BASE, OUTSIDE, Definition, Function, Object, Program
from c2pnk.ir.types import WORD, WORD_BYTES, Code, Int
from c2pnk.pancake import parser, preprocess, tree

# To the parser, a load that need not be aligned is given as one whose shape is its size in bytes.
_MACROS = "#define U32(x) ((x) & 4294967295)\n" + "".join(f"#define LOAD{n * 8}(a) (lds {n} a)\n" for n in (2, 4, 8))
_ALIGNED, _ANY_BYTE = frozenset({Target(BASE, 0, WORD_BYTES)}), frozenset({Target(BASE, 0, 1)})
_SHARED = frozenset({Target(OUTSIDE)})
_STOPS = {"division_by_zero": foreign.stop("division_by_zero", "division by zero")}
_HERE = Location("")


def mark_inline(program: Program) -> Program:
    """Those that always are; and a copy or a fill that is called at just one place, which events reach."""
    hot = CallGraph(program).reached_from(program.phases.events)
    used = [(f, s.name) for f, d in program.functions.items() for s in walk.statements(d.body) if type(s) is Routine]
    counts = Counter(name for _, name in used) + Counter(inner for _, name in set(used) for inner in _needs(name))
    straight = {name for name in counts if f"inline fun {name}(" in rules.paragraphs()[name]}
    copies = {name for f, name in used if f in hot and counts[name] == 1 and _is_plain_copy(name)}

    def statement(stmt: Stmt) -> Body:
        if type(stmt) is Routine and stmt.name in straight | copies:
            return (replace(stmt, inline="loop" if stmt.name in copies else "straight"),)
        return (stmt,)

    return program.rewrite(lambda body: walk.expand(body, statement)) if straight or copies else program


def _needs(name: str) -> set[str]:
    return rules.support([name]).keys() - {name}


def _is_plain_copy(name: str) -> bool:
    """The others call further routines, or return from inside a loop, which cake does not inline."""
    return name.startswith(("memcpy", "memset")) and not _needs(name)


def link(program: Program, heap_size: int) -> Program:
    uses = [stmt for stmt in walk.statements(program.statements()) if isinstance(stmt, Routine)]
    texts = rules.support({stmt.name for stmt in uses})
    code = "\n".join(text for text in texts.values() if not text.startswith("#define"))
    declarations = parser.parse(preprocess.preprocess(_MACROS + code, "routines.pnk")) if code else ()
    lifter = _Lifter(heap_size)
    for node in declarations:
        if isinstance(node, tree.Declare):
            lifter.globals[node.name] = Var(node.name, is_global=True)
        elif isinstance(node, tree.Function):
            signature = Code(WORD, (WORD,) * len(node.parameters), False, True)
            comment = " ".join(line[3:] for line in texts[node.name].splitlines() if line.startswith("// "))
            inline = node.inline or any(use.inline for use in uses if use.name == node.name)
            lifter.functions[node.name] = Function(
                node.name, signature, _HERE, comment, is_support=True, is_inline=inline, is_routine=True
            )

    def call(stmt: Stmt) -> Body:
        if isinstance(stmt, Routine):
            return (Call(stmt.result, lifter.functions[stmt.name], stmt.arguments, stmt.location),)
        return (stmt,)

    functions = program.rewrite(lambda body: walk.expand(body, call)).functions
    functions |= {lifter.functions[n.name]: lifter.function(n) for n in declarations if isinstance(n, tree.Function)}
    why = "ld32 and st32 cannot mention a local variable."
    made = tuple(
        (var, Object(var.name, WORD, WORD_BYTES, kind="static", comment=why * (not n)))
        for n, var in enumerate(lifter.globals.values())
    )
    return replace(program, functions=functions, globals=program.globals + made)


class _Lifter:
    def __init__(self, heap_size: int) -> None:
        self.known: dict[str, Expr] = {"HEAP_SIZE": Const(heap_size, "HEAP_SIZE", BASE), "true": build.ONE}
        self.functions: dict[str, Function] = {}
        self.globals: dict[str, Var] = {}
        self.variables: dict[str, Var] = {}

    def function(self, node: tree.Function) -> Definition:
        self.variables = self.globals | {name: Var(name) for name, _ in node.parameters}
        return Definition(tuple(self.variables[name] for name, _ in node.parameters), self.body(node.body, None))

    def body(self, body: tuple[tree.Stmt, ...], loop: Label | None) -> Body:
        return tuple(made for node in body for made in self.statement(node, loop))

    def statement(self, node: tree.Stmt, loop: Label | None) -> Body:
        match node:
            case tree.Declare():
                self.variables[node.name] = Var(node.name)
                return (self.assign(self.variables[node.name], node.value),)
            case tree.Assign():
                return (self.assign(self.variables[node.name], node.value),)
            case tree.Return(tree.Call()):
                return (self.assign(result := Var("result"), node.value), Return(result))
            case tree.Return(value) if not isinstance(value, tree.Call):
                return (Return(self.value(value)),)
            case tree.Call():
                return (Call(None, self.functions[node.function], tuple(map(self.value, node.arguments))),)
            case tree.Store() | tree.SharedStore():
                access = Access(node.bits // 8, targets=_ALIGNED if isinstance(node, tree.Store) else _SHARED)
                return (Store(self.value(node.address), self.value(node.value), access),)
            case tree.SharedLoad():
                return (
                    Read(self.variables[node.name], self.value(node.address), Access(node.bits // 8, targets=_SHARED)),
                )
            case tree.ForeignCall():
                return (Foreign((), _STOPS[node.name], ()),)
            case tree.If():
                return (If(self.value(node.condition), self.body(node.then, loop), self.body(node.otherwise, loop)),)
            case tree.While():
                label, test = Label("loop"), self.value(node.condition)
                guard = () if test == build.ONE else (If(build.negate(test), (Exit(label),)),)
                return (Loop(label, (*guard, *self.body(node.body, label))),)
        assert node == tree.Keyword("break") and loop, node
        return (Exit(loop),)

    def assign(self, var: Var, value: tree.Expr | tree.Call) -> Stmt:
        if isinstance(value, tree.Call):
            return Call(var, self.functions[value.function], tuple(map(self.value, value.arguments)))
        return Assign(var, self.value(value))

    def value(self, node: tree.Expr) -> Expr:
        match node:
            case tree.Number():
                return build.const(node.value)
            case tree.Name():
                return self.variables.get(node.name) or self.known[node.name]
            case tree.Binary("&", operand, tree.Number(0xFFFFFFFF)):
                return Wrap(self.value(operand), Int(32, False))
            case tree.Binary():
                return Binary(node.operator, self.value(node.left), self.value(node.right))
            case tree.Load(int(size), address) if size > 1:
                return Load(self.value(address), Access(size, aligned=False, targets=_ANY_BYTE))
            case tree.Load() | tree.NarrowLoad():
                size = node.bits // 8 if isinstance(node, tree.NarrowLoad) else WORD_BYTES
                return Load(self.value(node.address), Access(size, targets=_ALIGNED))
        assert isinstance(node, tree.Base), node
        return Address(BASE)
