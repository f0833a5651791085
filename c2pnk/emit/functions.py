"""A lowered function → its Pancake tree."""

from collections.abc import Iterator

from c2pnk.base.diagnostics import Location
from c2pnk.emit import annotations, shorthands
from c2pnk.emit.names import Names
from c2pnk.emit.work import Work
from c2pnk.ir import build, walk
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
from c2pnk.ir.types import BOOL, WORD_BYTES, Int, as_int, is_scalar
from c2pnk.pancake import tree
from c2pnk.passes.lower.memory import is_aligned, is_plain_32, phase

_ZERO = tree.Number(0)
Tree = tuple[tree.Stmt, ...]


def function(symbol: Function, definition: Definition, work: Work) -> tree.Function:
    writer, scope = _Writer(work, work.fast), work.scope
    parameters = tuple((writer.declare(parameter), 1) for parameter in definition.parameters)
    body = (*map(tree.Annotation, symbol.specs), *writer.block(definition.body, bare=True))
    ending = () if _returns(body) else (tree.Return(_ZERO),)
    scope.variables[symbol] = {} if symbol.is_support else writer.from_c
    name, where = scope.functions[symbol], symbol.location
    return tree.Function(name, parameters, body + ending, 1, symbol.is_inline, symbol.is_entry, location=where)


def macro(symbol: Function, definition: Definition, work: Work) -> tree.Define:
    writer, scope = _Writer(work, False), work.scope
    parameters = tuple(map(writer.declare, definition.parameters))
    writer.in_brackets = set(definition.parameters)
    *notes, end = definition.body
    assert isinstance(end, Return) and end.value is not None
    comment = " ".join(note.text for note in notes if isinstance(note, Note))
    value = writer.value(end.value)
    return tree.Define(scope.functions[symbol], value, comment, parameters)


def _returns(body: Tree) -> bool:
    """As cake judges it, which never trusts a loop."""
    last = next((stmt for stmt in reversed(body) if not isinstance(stmt, tree.Comment)), None)
    if isinstance(last, tree.If):
        return _returns(last.then) and _returns(last.otherwise)
    return _returns(last.body) if isinstance(last, tree.Block) else isinstance(last, tree.Return)


class _Writer:
    def __init__(self, work: Work, fast: bool) -> None:
        self.work, self.scope = work, work.scope
        self.fast = fast
        self.in_brackets: set[Var] = set()  # a macro's parameters
        self.names = Names()
        self.locals: dict[Var, str] = {}
        self.from_c: dict[str, str] = {}

    def declare(self, var: Var) -> str:
        self.locals[var] = self.names.fresh(var.name, self.scope.visible.taken)
        self.scope.avoided.add(self.locals[var])
        self.from_c |= {self.locals[var]: var.c_name} if var.c_name else {}
        return self.locals[var]

    def block(self, body: Body, bare: bool = False) -> Tree:
        outer = len(self.locals)
        done: list[tree.Stmt] = []
        for before, stmt in zip((None, *body), body, strict=False):
            if isinstance(stmt, Return) and isinstance(before, Call | Foreign) and _is_result(stmt.value, before):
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
                yield from self.read(stmt)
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

    def field(self, node: Load | Read | Store) -> shorthands.Place | None:
        """The struct's address, the offset and any index, if the access is of one whole field or element of one."""
        found = None if self.fast else shorthands.find(node.address)
        if found and is_scalar(found.type) and found.type.size == node.access.size:
            return self.place(found)
        return None

    def place(self, found: shorthands.Part) -> shorthands.Place:
        operands = (found.base, *(() if found.index is None else (found.index,)))
        return shorthands.Place(tuple(map(self.argument, operands)), found)

    def read(self, read: Read) -> Iterator[tree.Stmt]:
        bits, field = read.access.size * 8, self.field(read)
        address = _ZERO if field else self.value(read.address)
        if read.var not in self.locals:
            yield self.assign(read.var, _ZERO)
        name = self.locals[read.var]
        yield shorthands.read(self.scope, field, bits, name) if field else tree.SharedLoad(bits, name, address)

    def store(self, store: Store) -> tree.Stmt:
        field, access = self.field(store), store.access
        bits, is_shared = access.size * 8, self.scope.homes.space(access.targets) == "shared"
        is_direct = is_shared or bits in (8, 64) or (not field and is_plain_32(store))
        form = "" if is_direct else self.use(f"STORE{bits}_{phase(access)}")

        def make(address: tree.Expr, value: tree.Expr) -> tree.Stmt:
            kind = tree.SharedStore if is_shared else tree.Store
            return tree.Call(form, (address, value)) if form else kind(bits, address, value)

        if field:
            return shorthands.write(
                self.scope, field, "write" if is_shared else "set", form, make, self.value(store.value)
            )
        return make(self.value(store.address), self.value(store.value))

    def foreign(self, call: Foreign) -> Iterator[tree.Stmt]:
        def word(index: int, before: bool = True) -> tree.Expr:
            start = self.value(call.buffer) if call.buffer and before else self.on_heap(self.scope.heap.buffer)
            return tree.Binary("+", start, tree.Number(index * WORD_BYTES)) if index else start

        def span(words: int) -> tuple[tree.Expr, tree.Expr]:
            return (word(0), tree.Number(words * WORD_BYTES)) if words else (_ZERO, _ZERO)

        def make(values: tuple[tree.Expr, ...]) -> Tree:
            stored = (tree.Tuple(values),) if self.fast and len(values) > 1 else values
            spans = (*span(len(values)), *span(call.wrapper.results))
            stores = (tree.Store(64, word(index), value) for index, value in enumerate(stored))
            return (*stores, tree.ForeignCall(self.scope.wrappers[call.wrapper], spans))

        values = tuple(map(self.value, call.arguments))
        if self.fast or not (values or call.wrapper.results):
            yield from make(values)
        else:
            yield shorthands.call(self.scope, call.wrapper, make, values)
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
            if expr.operator == "==" and _is_boolean(expr.left):
                return tree.Not(self.value(expr.left))
        return self.value(expr)

    def value(self, expr: Expr) -> tree.Expr:
        match expr:
            case Const() if expr.offset_of:
                return tree.Name(self.scope.offsets[expr.offset_of])
            case Const():
                name = self.scope.constants.get((expr.name, expr.value), expr.name)
                comment = expr.written.text if expr.written and not self.fast else ""
                return tree.Name(name) if name else tree.Number(expr.value, comment)
            case Var() if expr in self.in_brackets:
                return tree.Macro("", (tree.Name(self.locals[expr]),))
            case Var():
                return tree.Name(self.scope.globals[expr] if expr.is_global else self.locals[expr])
            case Binary("&&" | "||"):
                return tree.Binary(expr.operator, self.test(expr.left), self.test(expr.right))
            case Binary("+", left, Const(number, "")) if -(1 << 63) < number < 0:
                return tree.Binary("-", self.value(left), tree.Number(-number))
            case Binary("+") if not self.fast and (found := shorthands.find(expr)) and found.is_indexed:
                return shorthands.element(self.scope, self.place(found))
            case Binary():
                return tree.Binary(expr.operator, self.value(expr.left), self.value(expr.right))
            case Wrap(Load() as load):
                return self.load(load, expr.type)
            case Wrap():
                return self.wrap(self.argument(expr.operand), expr.type)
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
        return tree.Load(1, place) if self.fast else shorthands.address(self.scope, symbol, tree.Load(1, place))

    def argument(self, expr: Expr) -> tree.Expr:
        """Of a macro, which puts its own brackets round it."""
        return tree.Name(self.locals[expr]) if type(expr) is Var and expr in self.in_brackets else self.value(expr)

    def load(self, load: Load, wrap: Int | None = None) -> tree.Expr:
        field, access = self.field(load), load.access
        bits, is_known = access.size * 8, is_aligned(access) and phase(access) is not None
        is_direct = bits == 8 or (bits == 64 and is_aligned(access)) or (not field and is_plain_32(load))
        form = "" if is_direct else self.use(f"LOAD{bits}_{phase(access)}" if is_known else f"LOAD{bits}")

        def make(address: tree.Expr) -> tree.Expr:
            plain = tree.Load(1, address) if bits == 64 else tree.NarrowLoad(bits, address)
            return tree.Macro(form, (address,)) if form else plain

        if not field:
            return self.wrap(make(self.value(load.address)), wrap)
        if wrap == (type_ := as_int(field.part.type)):
            return shorthands.get(self.scope, field, form, lambda address: self.wrap(make(address), wrap), False)
        is_raw = type_ == BOOL or (type_.signed and bits < 64)
        return self.wrap(shorthands.get(self.scope, field, form, make, is_raw), wrap)

    def wrap(self, value: tree.Expr, type_: Int | None) -> tree.Expr:
        return tree.Macro(self.use(f"{'I' if type_.signed else 'U'}{type_.bits}"), (value,)) if type_ else value


def _is_boolean(expr: Expr) -> bool:
    if isinstance(expr, Apply):
        return expr.function.type.result == BOOL or build.is_truth(expr.value)
    return isinstance(expr, Var | Wrap) and expr.type == BOOL


def _placed(stmt: tree.Stmt, location: Location | None) -> tree.Stmt:
    object.__setattr__(stmt, "location", location)  # it is new, and to copy it would be slow
    return stmt


def _is_result(value: Expr | None, call: Call | Foreign) -> bool:
    return isinstance(value, Var) and walk.results(call) == (value,) and not value.is_global
