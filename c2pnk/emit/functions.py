"""A lowered function → its Pancake tree."""

from collections.abc import Callable, Iterable, Iterator

from c2pnk.base.diagnostics import Location
from c2pnk.emit import annotations
from c2pnk.emit.file_scope import ADDRESSES
from c2pnk.emit.names import Names
from c2pnk.emit.work import Work
from c2pnk.ir import build, walk
from c2pnk.ir.foreign import Wrapper
from c2pnk.ir.nodes import (
    Address,
    Apply,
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
Values = tuple[tree.Expr, ...]
Phrase = tuple[int, Iterable[tree.Stmt]]  # how many statements, and what they become


def _returns(body: Tree) -> bool:
    """As cake judges it, which never trusts a loop."""
    last = next((stmt for stmt in reversed(body) if not isinstance(stmt, tree.Comment)), None)
    if isinstance(last, tree.If):
        return _returns(last.then) and _returns(last.otherwise)
    return _returns(last.body) if isinstance(last, tree.Block) else isinstance(last, tree.Return)


class Writer:
    def __init__(self, work: Work, definition: Definition) -> None:
        self.work, self.scope, self.fast, self.definition = work, work.scope, work.fast, definition
        self.in_brackets: set[Var] = set()  # a macro's parameters
        self.names = Names()
        self.locals: dict[Var, str] = {}
        self.from_c: dict[str, str] = {}

    def function(self, symbol: Function) -> tree.Function:
        parameters = tuple((self.declare(parameter), 1) for parameter in self.definition.parameters)
        body = (*map(tree.Annotation, symbol.specs), *self.block(self.definition.body, bare=True))
        ending = () if _returns(body) else (tree.Return(_ZERO),)
        self.scope.variables[symbol] = {} if symbol.is_support else self.from_c
        name, where = self.scope.functions[symbol], symbol.location
        return tree.Function(name, parameters, body + ending, 1, symbol.is_inline, symbol.is_entry, location=where)

    def macro(self, symbol: Function) -> tree.Define:
        parameters = tuple(map(self.declare, self.definition.parameters))
        self.in_brackets = set(self.definition.parameters)
        *notes, end = self.definition.body
        assert isinstance(end, Return) and end.value is not None
        comment = " ".join(note.text for note in notes if isinstance(note, Note))
        return tree.Define(self.scope.functions[symbol], self.value(end.value), comment, parameters)

    def declare(self, var: Var) -> str:
        self.locals[var] = self.names.fresh(var.name, self.scope.visible.taken)
        self.scope.avoided.add(self.locals[var])
        self.from_c |= {self.locals[var]: var.c_name} if var.c_name else {}
        return self.locals[var]

    def block(self, body: Body, bare: bool = False) -> Tree:
        outer = len(self.locals)
        done: list[tree.Stmt] = []
        at = 0
        while at < len(body):
            before, stmt, count = body[at - 1] if at else None, body[at], 1
            if isinstance(stmt, Return) and isinstance(before, Call | Foreign) and _is_result(stmt.value, before):
                last = done.pop()
                assert isinstance(last, tree.Declare | tree.Assign)
                done.append(tree.Return(last.value, location=last.location))
            else:
                count, phrase = self.phrase(body, at)
                done += (_placed(made, stmt.location) for made in phrase)
            at += count
        self.names.release([self.locals.popitem()[1] for _ in range(len(self.locals) - outer)])
        empty = not bare and all(isinstance(stmt, tree.Comment) for stmt in done)
        return (*done, tree.Keyword("skip")) if empty else tuple(done)

    def phrase(self, body: Body, at: int) -> Phrase:
        return 1, self.statement(body[at])

    def statement(self, stmt: Stmt) -> Iterator[tree.Stmt]:
        match stmt:
            case Assign():
                yield self.assign(stmt.var, self.value(stmt.value))
            case Read():
                address = self.value(stmt.address)
                yield from self.declaration(stmt.var)
                yield tree.SharedLoad(stmt.access.size * 8, self.locals[stmt.var], address)
            case Store():
                yield self.store(stmt)
            case Call():
                call = tree.Call(self.scope.functions[stmt.callee], tuple(map(self.value, stmt.arguments)))
                yield call if stmt.result is None else self.assign(stmt.result, call)
            case Foreign():
                yield from self.foreign(stmt)
            case If() if stmt.otherwise and not walk.without_notes(stmt.then):
                yield tree.If(self.test(stmt.condition), (), self.block(stmt.otherwise), self.use("unless"))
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
            case Note() if stmt.claim:
                yield annotations.of(stmt, self.work, self.locals)
            case Note():
                yield tree.Annotation(stmt.text) if stmt.is_spec else tree.Comment(stmt.text)
            case _:
                assert isinstance(stmt, Barrier), stmt
                yield from () if self.fast else (tree.Call(self.use("compiler_barrier"), ()),)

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

    def declaration(self, var: Var) -> Tree:
        """Of a variable that a read is about to set, unless it has one."""
        return () if var in self.locals else (tree.Declare(self.declare(var), 1, _ZERO, leads_in=not self.fast),)

    def store(self, store: Store) -> tree.Stmt:
        access, address, value = store.access, self.value(store.address), self.argument(store.value)
        if self.scope.homes.space(access.targets) == "shared":
            return tree.SharedStore(access.size * 8, address, value)
        if access.size in (1, 8) or is_plain_32(store):
            return tree.Store(access.size * 8, address, value)
        return tree.Call(self.use(f"STORE{access.size * 8}_{phase(access)}"), (address, value))

    def foreign(self, call: Foreign) -> Iterator[tree.Stmt]:
        def word(index: int, before: bool = True) -> tree.Expr:
            start = self.value(call.buffer) if call.buffer and before else self.on_heap(self.scope.heap.buffer)
            return tree.Binary("+", start, tree.Number(index * WORD_BYTES)) if index else start

        def span(words: int) -> tuple[tree.Expr, tree.Expr]:
            return (word(0), tree.Number(words * WORD_BYTES)) if words else (_ZERO, _ZERO)

        def make(values: Values) -> Tree:
            stored = (tree.Tuple(values),) if self.fast and len(values) > 1 else values
            spans = (*span(len(values)), *span(call.wrapper.results))
            stores = (tree.Store(64, word(index), value) for index, value in enumerate(stored))
            return (*stores, tree.ForeignCall(self.scope.wrappers[call.wrapper], spans))

        yield from self.foreign_call(call.wrapper, make, tuple(map(self.value, call.arguments)))
        for index, result in enumerate(call.results):
            yield self.assign(result, self.foreign_result(tree.Load(1, word(index, before=False)), index))

    def foreign_call(self, wrapper: Wrapper, make: Callable[[Values], Tree], values: Values) -> Tree:
        return make(values)

    def foreign_result(self, load: tree.Load, index: int) -> tree.Expr:
        return load

    def use(self, name: str) -> str:
        self.scope.macros.add(name)
        return name

    def on_heap(self, symbol: Symbol) -> tree.Expr:
        return tree.Binary("+", tree.Base(), tree.Name(self.scope.offsets[symbol]))

    def test(self, expr: Expr) -> tree.Expr:
        if isinstance(expr, Binary) and expr.right == build.ZERO and not getattr(expr.right, "name", ""):
            if expr.operator == "!=":
                return self.test(expr.left)
            if expr.operator == "==" and _is_boolean(expr.left):
                return tree.Not(self.value(expr.left))
        return self.value(expr)

    def value(self, expr: Expr) -> tree.Expr:
        match expr:
            case Var():
                name = self.scope.globals[expr] if expr.is_global else self.locals[expr]
                return tree.Macro("", (tree.Name(name),)) if expr in self.in_brackets else tree.Name(name)
            case Const() if expr.offset_of:
                return tree.Name(self.scope.offsets[expr.offset_of])
            case Const():
                name = self.scope.constants.get((expr.name, expr.value), expr.name)
                comment = expr.written.text if expr.written and not self.fast else ""
                return tree.Name(name) if name else tree.Number(expr.value, comment)
            case Binary("&&" | "||"):
                return tree.Binary(expr.operator, self.test(expr.left), self.test(expr.right))
            case Binary("+", left, Const(number, "")) if -(1 << 63) < number < 0:
                return tree.Binary("-", self.value(left), tree.Number(-number))
            case Binary():
                return tree.Binary(expr.operator, self.value(expr.left), self.value(expr.right))
            case Wrap(operand, type_):
                return tree.Macro(self.use(f"{'I' if type_.signed else 'U'}{type_.bits}"), (self.argument(operand),))
            case Apply():
                return tree.Macro(self.scope.functions[expr.function], tuple(map(self.argument, expr.arguments)))
            case Load():
                return self.load(expr)
            case Address() if expr.object is BASE:
                return tree.Base()
            case CodeAddress() if expr.function in self.scope.tags:
                return tree.Name(self.scope.tags[expr.function])
        assert isinstance(expr, Address | CodeAddress), expr
        symbol = expr.object if isinstance(expr, Address) else expr.function
        place = self.on_heap(symbol)
        if self.scope.heap.placed[symbol].kind == "object":
            return place
        if self.fast:
            return tree.Load(1, place)
        stem = self.scope.offsets[symbol].replace("_ADDRESS", "")
        return tree.Name(self.scope.shorthand(ADDRESSES, tree.Define(stem, tree.Load(1, place)), f"{stem}_IN_C"))

    def argument(self, expr: Expr) -> tree.Expr:
        """Of a macro, which puts its own brackets round it."""
        return tree.Name(self.locals[expr]) if type(expr) is Var and expr in self.in_brackets else self.value(expr)

    def load(self, load: Load) -> tree.Expr:
        access, address, bits = load.access, self.value(load.address), load.access.size * 8
        if bits == 8 or is_plain_32(load):
            return tree.NarrowLoad(bits, address)
        if bits == 64 and is_aligned(access):
            return tree.Load(1, address)
        is_known = is_aligned(access) and phase(access) is not None
        return tree.Macro(self.use(f"LOAD{bits}_{phase(access)}" if is_known else f"LOAD{bits}"), (address,))


def _is_boolean(expr: Expr) -> bool:
    if isinstance(expr, Apply):
        return expr.function.type.result == BOOL or build.is_truth(expr.value)
    return isinstance(expr, Var | Wrap) and expr.type == BOOL


def _placed(stmt: tree.Stmt, location: Location | None) -> tree.Stmt:
    object.__setattr__(stmt, "location", location)  # it is new, and to copy it would be slow
    return stmt


def _is_result(value: Expr | None, call: Call | Foreign) -> bool:
    return isinstance(value, Var) and walk.results(call) == (value,) and not value.is_global
