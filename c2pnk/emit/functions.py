"""A lowered function → its Pancake tree."""

from collections.abc import Iterator

from c2pnk.base.diagnostics import Location
from c2pnk.emit.file_scope import FileScope
from c2pnk.emit.names import Names
from c2pnk.ir import build
from c2pnk.ir.nodes import (
    Address,
    Assign,
    Barrier,
    Binary,
    Block,
    Body,
    Call,
    CodeAddress,
    Const,
    Continue,
    Exit,
    Expr,
    Foreign,
    If,
    Load,
    Loop,
    Note,
    Read,
    Return,
    Stmt,
    Store,
    Var,
    Wrap,
)  # fmt: skip
from c2pnk.ir.symbols import BASE, Definition, Function, Symbol
from c2pnk.ir.types import BOOL, WORD_BYTES
from c2pnk.pancake import tree
from c2pnk.passes.lower.memory import is_aligned, is_plain_32, phase

_ZERO = tree.Number(0)
Tree = tuple[tree.Stmt, ...]


def function(symbol: Function, definition: Definition, scope: FileScope, fast: bool) -> tree.Function:
    writer = _Writer(scope, fast and not symbol.is_routine)
    parameters = tuple((writer.declare(parameter), 1) for parameter in definition.parameters)
    body = (*map(tree.Annotation, symbol.specs), *writer.block(definition.body, bare=True))
    ending = () if _returns(body) else (tree.Return(_ZERO),)
    scope.variables[symbol] = {} if symbol.is_support else writer.from_c
    name, where = scope.functions[symbol], symbol.location
    return tree.Function(name, parameters, body + ending, 1, symbol.is_inline, symbol.is_entry, location=where)


def _returns(body: Tree) -> bool:
    """As cake judges it, which never trusts a loop."""
    last = next((stmt for stmt in reversed(body) if not isinstance(stmt, tree.Comment)), None)
    if isinstance(last, tree.If):
        return _returns(last.then) and _returns(last.otherwise)
    return _returns(last.body) if isinstance(last, tree.Block) else isinstance(last, tree.Return)


class _Writer:
    def __init__(self, scope: FileScope, fast: bool) -> None:
        self.scope = scope
        self.fast = fast  # cake folds a negative offset into an address, but not a subtraction
        self.names = Names()
        self.locals: dict[Var, str] = {}
        self.from_c: dict[str, str] = {}

    def declare(self, var: Var) -> str:
        self.locals[var] = self.names.fresh(var.name, self.scope.visible.taken)
        self.from_c |= {self.locals[var]: var.name} if var.in_c else {}
        return self.locals[var]

    def block(self, body: Body, bare: bool = False) -> Tree:
        outer = len(self.locals)
        done: list[tree.Stmt] = []
        for before, stmt in zip((None, *body), body, strict=False):
            if isinstance(stmt, Return) and isinstance(before, Call) and _is_local(stmt.value, before.result):
                last = done.pop()
                assert isinstance(last, tree.Declare | tree.Assign)
                done.append(tree.Return(last.value, location=last.location))
            else:
                done += (_placed(made, stmt.location) for made in self.statement(stmt))
        self.names.release([self.locals.popitem()[1] for _ in range(len(self.locals) - outer)])
        empty = not bare and all(isinstance(stmt, tree.Comment) for stmt in done)
        return (*done, tree.Keyword("skip")) if empty else tuple(done)

    def statement(self, stmt: Stmt) -> Iterator[tree.Stmt]:
        match stmt:
            case Assign():
                yield self.assign(stmt.var, self.value(stmt.value))
            case Read():
                address = self.value(stmt.address)
                if stmt.var not in self.locals:
                    yield self.assign(stmt.var, _ZERO)
                yield tree.SharedLoad(stmt.access.size * 8, self.locals[stmt.var], address)
            case Store():
                yield self.store(stmt)
            case Call():
                call = tree.Call(self.scope.functions[stmt.callee], tuple(map(self.value, stmt.arguments)))
                yield call if stmt.result is None else self.assign(stmt.result, call)
            case Foreign():
                yield from self.foreign(stmt)
            case If():
                otherwise = stmt.otherwise
                yield tree.If(
                    self.test(stmt.condition), self.block(stmt.then), self.block(otherwise) if otherwise else ()
                )
            case Loop():
                yield self.loop(stmt)
            case Block():
                yield tree.Block(self.block(stmt.body))
            case Exit() | Continue():
                yield tree.Keyword("break" if isinstance(stmt, Exit) else "continue")
            case Return():
                yield tree.Return(_ZERO if stmt.value is None else self.value(stmt.value))
            case Note():
                yield tree.Annotation(stmt.text) if stmt.is_spec else tree.Comment(stmt.text)
            case _:
                assert isinstance(stmt, Barrier), stmt
                yield tree.Comment("A compiler barrier needs no code: cake never moves a shared access.")

    def assign(self, var: Var, value: tree.Expr | tree.Call) -> tree.Stmt:
        if var.is_global or var in self.locals:
            return tree.Assign(self.scope.globals[var] if var.is_global else self.locals[var], value)
        return tree.Declare(self.declare(var), 1, value)

    def loop(self, loop: Loop) -> tree.While:
        first, rest = loop.body[0] if loop.body else None, loop.body[1:]
        if isinstance(first, If):
            leave = (Exit(loop.label),)
            if first.then == leave and not (first.otherwise and rest):
                return tree.While(self.test(build.negate(first.condition)), self.block(first.otherwise + rest))
            if first.otherwise == leave and not rest:
                return tree.While(self.test(first.condition), self.block(first.then))
        return tree.While(tree.Name("true"), self.block(loop.body))

    def store(self, store: Store) -> tree.Stmt:
        address, value, access = self.value(store.address), self.value(store.value), store.access
        bits = access.size * 8
        if self.scope.homes.space(access.targets) == "shared":
            return tree.SharedStore(bits, address, value)
        if bits in (8, 64) or is_plain_32(store):
            return tree.Store(bits, address, value)
        return tree.Call(self.use(f"STORE{bits}_{phase(access)}"), (address, value))

    def foreign(self, call: Foreign) -> Iterator[tree.Stmt]:
        def word(index: int, before: bool = True) -> tree.Expr:
            start = self.value(call.buffer) if call.buffer and before else self.on_heap(self.scope.heap.buffer)
            return tree.Binary("+", start, tree.Number(index * WORD_BYTES)) if index else start

        def span(words: int) -> tuple[tree.Expr, tree.Expr]:
            return (word(0), tree.Number(words * WORD_BYTES)) if words else (_ZERO, _ZERO)

        values = tuple(map(self.value, call.arguments))
        if self.fast and len(values) > 1:
            yield tree.Store(64, word(0), tree.Tuple(values))
        else:
            yield from (tree.Store(64, word(index), value) for index, value in enumerate(values))
        yield tree.ForeignCall(
            self.scope.wrappers[call.wrapper], (*span(len(call.arguments)), *span(call.wrapper.results))
        )
        yield from (
            self.assign(result, tree.Load(1, word(index, before=False))) for index, result in enumerate(call.results)
        )

    def use(self, name: str) -> str:
        self.scope.macros.add(name)
        return name

    def on_heap(self, symbol: Symbol) -> tree.Expr:
        return tree.Binary("+", tree.Base(), tree.Name(self.scope.offsets[symbol]))

    def test(self, expr: Expr) -> tree.Expr:
        if isinstance(expr, Binary) and expr.right == build.ZERO and not getattr(expr.right, "name", ""):
            if expr.operator == "!=":
                return self.test(expr.left)
            if expr.operator == "==" and isinstance(expr.left, Var) and expr.left.type == BOOL:
                return tree.Not(self.value(expr.left))
        return self.value(expr)

    def value(self, expr: Expr) -> tree.Expr:
        match expr:
            case Const() if expr.offset_of:
                return tree.Name(self.scope.offsets[expr.offset_of])
            case Const():
                name = self.scope.constants.get((expr.name, expr.value), expr.name)
                return tree.Name(name) if name else tree.Number(expr.value)
            case Var():
                return tree.Name(self.scope.globals[expr] if expr.is_global else self.locals[expr])
            case Binary("&&" | "||"):
                return tree.Binary(expr.operator, self.test(expr.left), self.test(expr.right))
            case Binary("+", left, Const(number, "")) if -(1 << 63) < number < 0 and not self.fast:
                return tree.Binary("-", self.value(left), tree.Number(-number))
            case Binary():
                return tree.Binary(expr.operator, self.value(expr.left), self.value(expr.right))
            case Wrap():
                return tree.Macro(
                    self.use(f"{'I' if expr.type.signed else 'U'}{expr.type.bits}"), (self.value(expr.operand),)
                )
            case Load():
                return self.load(expr)
            case Address() if expr.object is BASE:
                return tree.Base()
            case CodeAddress() if expr.function in self.scope.tags:
                return tree.Name(self.scope.tags[expr.function])
        assert isinstance(expr, Address | CodeAddress), expr
        symbol = expr.object if isinstance(expr, Address) else expr.function
        place = self.on_heap(symbol)
        return tree.Load(1, place) if self.scope.heap.placed[symbol].kind == "address" else place

    def load(self, load: Load) -> tree.Expr:
        address, access = self.value(load.address), load.access
        bits = access.size * 8
        if bits == 8 or is_plain_32(load):
            return tree.NarrowLoad(bits, address)
        if bits == 64 and is_aligned(access):
            return tree.Load(1, address)
        in_one_word = is_aligned(access) and phase(access) is not None
        return tree.Macro(self.use(f"LOAD{bits}_{phase(access)}" if in_one_word else f"LOAD{bits}"), (address,))


def _placed(stmt: tree.Stmt, location: Location | None) -> tree.Stmt:
    object.__setattr__(stmt, "location", location)  # it is new, and to copy it would be slow
    return stmt


def _is_local(value: Expr | None, var: Var | None) -> bool:
    return var is not None and value is var and not var.is_global
