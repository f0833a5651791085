"""The writer for -O1, whose macros keep widths, offsets and the foreign-call buffer out of the functions.

docs/pancake.md lists them. Each is made from the very statements that it replaces, with parameters in the place of
the base, the indices and the value. So a name can be unapt, but the macro does the same.
"""

import re
from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import cached_property
from itertools import chain, count
from string import ascii_lowercase

from c2pnk.analysis.liveness import Liveness
from c2pnk.emit.functions import Phrase, Tree, Values, Writer
from c2pnk.emit.names import Names
from c2pnk.ir import build, walk
from c2pnk.ir.foreign import Wrapper
from c2pnk.ir.nodes import Address, Assign, Binary, Body, Const, Expr, Load, Read, Stmt, Store, Var, Wrap
from c2pnk.ir.types import Record
from c2pnk.pancake import tree
from c2pnk.passes.lower.memory import phase
from c2pnk.passes.readable import paths
from c2pnk.passes.readable.paths import Path

_CALLS = "Foreign calls. Arguments and results pass through the buffer."
_BIT = re.compile(r"(0|[1-9]\d*) << ([1-9]\d?)")
_X, _OLD, _TO, _FROM, _BASE = map(Var, ("x", "old", "to", "from", "a"))
Arguments = dict[Var, Expr]  # by parameter


class Readable(Writer):
    @cached_property
    def live(self) -> Liveness:
        return Liveness(self.definition.body, lambda _: False)

    def phrase(self, body: Body, at: int) -> Phrase:
        first, found = body[at], None
        if isinstance(first, Read | Store):
            found = (
                self._whole(body, at) or self._access(body[at + 1 : at + 3], first) or self._access(body[at : at + 2])
            )
        return found or super().phrase(body, at)

    def value(self, expr: Expr) -> tree.Expr:
        match expr:
            case Var() | Address() | Const(written=None):
                return super().value(expr)
            case Const(value, "") if expr.written and (bit := _BIT.fullmatch(expr.written.text)):
                if 0 < value == int(bit[1]) << int(bit[2]):
                    return tree.Binary("<<", tree.Number(int(bit[1])), tree.Number(int(bit[2])))
            case Load() | Wrap(Load()) | Binary(">>>", Load()) | Wrap(Binary(">>>", Load())) if got := self._get(expr):
                return got
            case Binary("<<" | ">>" | ">>>" as operator, left, right):
                return tree.Binary(operator, self.value(left), super().value(right))
            case Binary("==", left, right) if right is build.ZERO:  # and not a 0 that the C has
                return tree.Not(self.value(left))
            case Binary("^", left, Const(-1, "")):
                return tree.Macro(self.use("NOT"), (self.argument(left),))
            case Binary("+") if (path := paths.find(expr)) and paths.is_indexed(path):
                return self.element(path, self)
        return super().value(expr)

    def foreign_call(self, wrapper: Wrapper, make: Callable[[Values], Tree], values: Values) -> Tree:
        if not values and not wrapper.results:
            return make(values)
        name = self.scope.wrappers[wrapper]
        names = Names({name, self.scope.offsets[self.scope.heap.buffer]})
        parameters = tuple(names.fresh(ascii_lowercase[n % 26]) for n in range(len(values)))
        define = tree.Define(f"call_{name}", make(tuple(map(tree.Name, parameters))), "", parameters)
        return (tree.Call(self.scope.shorthand(_CALLS, define), values),)

    def foreign_result(self, load: tree.Load, index: int) -> tree.Expr:
        return load if index else tree.Name(self.scope.shorthand(_CALLS, tree.Define("FFI_RESULT", load)))

    def element(self, path: Path, user: Writer) -> tree.Expr:
        address, arguments = self._address(path)
        return tree.Macro(self._accessor("{}_at", path, arguments, address), _given(user, arguments))

    def _get(self, expr: Expr) -> tree.Expr | None:
        load = next(part for part in walk.subexpressions(expr) if type(part) is Load)
        place = paths.place(load)
        if not place or not ((is_whole := place.value(load) == expr) or (expr is load and not place.bit_field)):
            return None
        address, arguments = self._address(place.path)
        raw = Load(address, load.access)
        pattern, value = ("get_{}", place.value(raw)) if is_whole else ("get_{}_bits", raw)
        return tree.Macro(self._accessor(pattern, place.path, arguments, value, load), _given(self, arguments))

    def _access(self, run: Body, pointer: Read | Store | None = None) -> Phrase | None:
        """A read, a store or an update of one place. It may start with the read of a global `pointer` to it."""
        node, after = (*run, None, None)[:2]
        if isinstance(pointer, Store) or not isinstance(node, Read | Store):
            return None
        place = paths.through(pointer, node) if pointer else paths.place(node)
        if place is None:
            return None
        address, arguments = self._address(place.path, pointer)
        hidden, result = [pointer.var] if pointer else [], None
        made: Body
        match node, after:
            case Store(_, value, access), _:
                old = Load(node.address, access)
                new = place.inserted(old, value) if place.bit_field else value
                if new is None:
                    return None
                verb = "write" if self.scope.homes.space(access.targets) == "shared" else "set"
                made = (Store(address, place.insert(Load(address, access), _X), access),)
                pattern, arguments[_X], after = verb + "_{}", new, None
            case Read(var), Store(same, value) if same == node.address and after.access.size == node.access.size:
                if place.bit_field and (new := place.inserted(var, value)) is not None:
                    made = (Read(_OLD, address, node.access), Store(address, place.insert(_OLD, _X), after.access))
                    pattern, arguments[_X], hidden = "write_{}", new, [*hidden, var]
                elif pointer and not place.bit_field:
                    made = (Read(_OLD, address, node.access), Store(address, _X, after.access))
                    pattern, result, arguments = "update_{}", var, {_OLD: var, **arguments, _X: value}
                else:
                    return self._access(run[:1], pointer)
            case Read(var), _:
                made, pattern, result = (Read(_X, address, node.access),), "read_{}", var
                if isinstance(after, Assign) and after.value == place.value(var) is not var and not after.var.is_global:
                    made, result = (*made, Assign(_X, place.value(_X))), after.var
                    hidden += [var] * (var is not result)
                elif place.bit_field:
                    return None
                else:
                    after, pattern = None, pattern + "_bits" * (place.value(var) is not var)
                if pointer and any(result in walk.variables(argument) for argument in arguments.values()):
                    return None
                arguments = {_X: result, **arguments}
        if not self._can_hide(hidden, after or node, arguments.values()):
            return self._access(run[:1], pointer) if after else None
        if pointer:  # a read keeps the pointer in its own result
            holder = _X if pattern.startswith("read") else _BASE
            made = (replace(pointer, var=holder), *walk.map_expressions(made, walk.substitute({_BASE: holder})))
        declared = self.declaration(result) if result else ()
        call = tree.Call(self._accessor(pattern, place.path, arguments, made, node, pointer), _given(self, arguments))
        return 1 + bool(pointer) + bool(after), (*declared, call)

    def _whole(self, body: Body, at: int) -> Phrase | None:
        """The pieces in which a struct or an array is cleared or copied."""
        found = paths.pieces(body, at)
        if found is None:
            return None
        type_, run, target, source = found
        arguments = {_TO: target} | ({_FROM: source} if source else {})
        if not self._can_hide([stmt.var for stmt in run if isinstance(stmt, Read)], run[-1], arguments.values()):
            return None

        def moved(node: Load | Read | Store, base: Var) -> Expr:
            return paths.total([base, *paths.terms(node.address)[len(paths.terms(arguments[base])) :]])

        made: list[Stmt] = []
        for stmt in run:
            if isinstance(stmt, Read):
                made.append(Read(_OLD, moved(stmt, _FROM), stmt.access))
                continue
            value = Load(moved(stmt.value, _FROM), stmt.value.access) if type(stmt.value) is Load else stmt.value
            made.append(Store(moved(stmt, _TO), _OLD if type(value) is Var else value, stmt.access))
        is_read, is_written = type(run[0]) is Read, self.scope.homes.space(run[-1].access.targets) == "shared"
        verb = "clear" if not source else "copy" if is_read == is_written else "read" if is_read else "write"
        name, group = (type_.name, type_.title) if isinstance(type_, Record) else (f"{type_.size}_bytes", "Arrays.")
        wanted = f"{verb}_{name.lower()}"
        other = f"{wanted}_in_c" if is_written else f"{wanted}_on_heap"
        return len(run), (
            tree.Call(self._define(group, [wanted, other], arguments, tuple(made)), _given(self, arguments)),
        )

    def _can_hide(self, hidden: list[Var], last: Stmt, arguments: Iterable[Expr]) -> bool:
        """Whether nothing but the statements up to `last` needs these variables."""
        given = set().union(*map(walk.variables, arguments)) if hidden else set()
        return all(var.temporary and var not in given and not self.live.after(last, var) for var in hidden)

    def _root(self, path: Path, pointer: Read | None) -> Address | None:
        """The object that a macro is named after. One field of a struct on the heap goes by the struct's type."""
        if pointer:
            return pointer.address if isinstance(pointer.address, Address) else None
        if not path.is_rooted or not isinstance(path.base, Address):
            return None
        is_field = len(path.steps) == 1 and not path.indices
        return None if is_field and not self.scope.homes.in_c(path.base.object) else path.base

    def _address(self, path: Path, pointer: Read | None = None) -> tuple[Expr, Arguments]:
        has_root = self._root(path, pointer)
        address, arguments = path.base if has_root and not pointer else _BASE, {} if has_root else {_BASE: path.base}
        names = chain("ijk", (f"i{n}" for n in count(4)))
        for step in path.steps:
            if isinstance(step, paths.Index):
                arguments[index := Var(next(names))] = step.value
                size = self.scope.constant(build.size_of(step.element)) if step.element.size > 1 else build.ONE
                address = Binary("+", address, build.binary("*", index, size))
            else:
                address = Binary("+", address, step)
        return address, arguments

    def _accessor(
        self, pattern: str, path: Path, arguments: Arguments, code: Expr | Body,
        node: Load | Read | Store | None = None, pointer: Read | None = None,
    ) -> str:  # fmt: skip
        """One struct can lie at several places in a heap word, and one pointer can be used at several widths."""
        words, first = list(path.names), path.steps[0]
        if root := self._root(path, pointer):
            group = root.object.name
            words = [self.scope.offsets[root.object].replace("_ADDRESS", ""), *(words or ["at"] * bool(pointer))]
        else:
            assert isinstance(first, Const) and first.written
            field = paths.member(first)
            group, words = first.written.group, [first.name.removesuffix(f"_{field and field.name}".upper()), *words]
        name = pattern.format("_".join(filter(None, words)).lower())
        other = "itself" if root else "of"
        if node and pointer:
            other = f"u{node.access.size * 8}"
        elif node and not root and self.scope.homes.space(node.access.targets) == "heap":
            other = "anywhere" if phase(node.access) is None else f"at_byte{phase(node.access)}"
        return self._define(group, [name, f"{name}_{other}"], arguments, code)

    def _define(self, group: str, names: list[str], arguments: Arguments, code: Expr | Body) -> str:
        plain, statements = _Inside(self, code), code if isinstance(code, tuple) else ()
        results = [var for stmt in statements for var in walk.results(stmt)]
        own = {var: self.scope.hidden(var is _BASE) for var in results if var not in arguments}
        plain.locals, plain.in_brackets = {var: var.name for var in arguments} | own, arguments.keys() - results
        made = plain.block(code) if isinstance(code, tuple) else plain.value(code)
        if own and isinstance(made, tuple):
            made = (tree.Block((*(tree.Declare(name, 1, tree.Number(0)) for name in own.values()), *made)),)
        define = tree.Define(names[0], made, "", tuple(var.name for var in arguments))
        return self.scope.shorthand(group, define, *names[1:])


class _Inside(Writer):
    """Writes a macro's own text, which is plain but for the address of a struct in an array."""

    def __init__(self, outer: Readable, code: Expr | Body) -> None:
        super().__init__(outer.work, outer.definition)
        self.outer, self.code = outer, code

    def value(self, expr: Expr) -> tree.Expr:
        path = paths.find(expr) if type(expr) is Binary and expr is not self.code else None
        if path and path.is_rooted and isinstance(path.type, Record) and isinstance(path.steps[-1], paths.Index):
            return self.outer.element(path, self)
        return super().value(expr)


def _given(writer: Writer, arguments: Arguments) -> Values:
    return tuple(map(writer.argument, arguments.values()))
