"""What each address may point at, and what C can get hold of.

Andersen's analysis, with an offset and a stride for each target. Pointers are followed through integers too.
The target `None` stands for all that C can reach: memory outside the component, and whatever has escaped.
"""

from collections import defaultdict
from collections.abc import Mapping
from math import gcd

from c2pnk.ir import build, walk
from c2pnk.ir.nodes import (
    Address,
    Assign,
    Binary,
    Bulk,
    Call,
    CodeAddress,
    Const,
    Expr,
    Foreign,
    If,
    Load,
    Origin,
    Read,
    Return,
    Routine,
    Stmt,
    Store,
    Target,
    Var,
    Wrap,
)  # fmt: skip
from c2pnk.ir.symbols import Function, Object, Program, Symbol

Place = tuple[int, int]  # an offset and a stride
Pointees = dict[Symbol | None, Place]
_ANYWHERE: Place = (0, 1)
_OUTSIDE: Pointees = {None: _ANYWHERE}


def overlap(first: Place, first_size: int, second: Place, second_size: int) -> bool:
    step, distance = gcd(first[1], second[1]), second[0] - first[0]
    if not step:
        return -second_size < distance < first_size
    return distance % step < first_size or -distance % step < second_size


def _place(offset: int, stride: int) -> Place:
    return (offset % stride if stride else build.signed(offset), stride)


def _merge(into: Pointees, more: Pointees) -> bool:
    changed = False
    for symbol, place in more.items():
        old = into.get(symbol)
        if old != place:
            new = place if old is None else _place(old[0], gcd(old[1], place[1], old[0] - place[0]))
            changed = changed or new != old
            into[symbol] = new
    return changed


def _moved(pointees: Pointees, by: Place) -> Pointees:
    return {symbol: _place(offset + by[0], gcd(stride, by[1])) for symbol, (offset, stride) in pointees.items()}


def congruence(expr: Expr) -> Place:
    """The values that an index can take, as an offset and a stride."""
    if (value := build.value_of(expr)) is not None:
        return (value, 0)
    match expr:
        case Origin():
            return congruence(expr.operand)
        case Binary("+" | "-"):
            (a, s), (b, t) = congruence(expr.left), congruence(expr.right)
            return _place(a + b if expr.operator == "+" else a - b, gcd(s, t))
        case Binary("*" | "<<") if (factor := build.value_of(expr.right)) is not None:
            factor = factor if expr.operator == "*" else 1 << (factor & 63)
            offset, stride = congruence(expr.left)
            return _place(offset * factor, abs(stride * factor))
    return _ANYWHERE


class PointsTo:
    def __init__(self, program: Program, known_to_c: Mapping[Symbol, str]) -> None:
        self.escaped: dict[Symbol, str] = {}  # with the reason
        self.addressed: dict[Function, None] = {}
        self._program = program
        self._values: dict[Var | Function, Pointees] = defaultdict(dict)  # of variables and of functions' results
        self._cells: dict[Object, dict[tuple[Place, int], Pointees]] = {}
        self._readers: dict[Var | Symbol, dict[int, None]] = defaultdict(dict)
        self._steps = [(f, stmt) for f, d in program.functions.items() for stmt in walk.statements(d.body)]
        self._pending = dict.fromkeys(range(len(self._steps)))
        self._step = -1
        for symbol, reason in known_to_c.items():
            self._escape({symbol: _ANYWHERE}, reason)
        for function, definition in program.functions.items():
            for parameter in definition.parameters if function.is_entry else ():
                self._values[parameter] = dict(_OUTSIDE)
        while self._pending:
            batch, self._pending = sorted(self._pending), {}
            for self._step in batch:
                self._statement(*self._steps[self._step])

    def of(self, expr: Expr) -> Pointees:
        """The result is shared, and must not be changed."""
        match expr:
            case Const():
                return {}
            case Var():
                self._readers[expr][self._step] = None
                return self._values[expr]
            case Binary():
                return self._binary(expr)
            case Wrap():
                return _moved(self.of(expr.operand), _ANYWHERE)
            case Load():
                return self._load(self.of(expr.address), expr.access.size)
            case Address():
                self._contents(expr.object)
                return {expr.object: (0, 0)}
            case CodeAddress():
                self.addressed[expr.function] = None
                return {expr.function: (0, 0)}
            case Origin():
                inner = self.of(expr.operand)
                return {} if expr.kind == "index" else inner | _OUTSIDE

    def _binary(self, expr: Binary) -> Pointees:
        left, right = self.of(expr.left), self.of(expr.right)
        if expr.operator in build.TRUTHS or not (left or right):
            return {}
        left_by = right_by = _ANYWHERE
        if expr.operator == "+":
            left_by, right_by = congruence(expr.right), congruence(expr.left) if right else _ANYWHERE
        elif expr.operator == "-":
            offset, stride = congruence(expr.right)
            left_by = (-offset, stride)
        found = _moved(left, left_by)
        _merge(found, _moved(right, right_by))
        return found

    def _contents(self, item: Object) -> dict[tuple[Place, int], Pointees]:
        if item not in self._cells:
            self._cells[item] = {}
            for offset, size, value in item.initial:
                self._store({item: (offset, 0)}, size, self.of(value), f"'{item.name}' points at it")
        return self._cells[item]

    def _load(self, address: Pointees, size: int) -> Pointees:
        found: Pointees = {}
        for item, place in address.items():
            if not isinstance(item, Object) or item in self.escaped or item.open_to_c:
                found[None] = _ANYWHERE
            if isinstance(item, Object):
                self._readers[item][self._step] = None
                for (stored_at, stored_size), pointees in self._contents(item).items():
                    if overlap(place, size, stored_at, stored_size):
                        _merge(found, pointees)
        return found

    def _store(self, address: Pointees, size: int, value: Pointees, reason: str) -> None:
        for item, place in list(address.items()) if value else ():
            if not isinstance(item, Object) or item in self.escaped or item.is_mailbox:
                self._escape(value, reason)
            if isinstance(item, Object) and _merge(self._contents(item).setdefault((place, size), {}), value):
                self._pending |= self._readers[item]

    def _escape(self, pointees: Pointees, reason: str) -> None:
        pending = [(symbol, reason) for symbol in pointees if symbol is not None]
        for symbol, why in pending:
            if symbol in self.escaped:
                continue
            self.escaped[symbol] = why
            if isinstance(symbol, Object):
                self._pending |= self._readers[symbol]
                held = [one for found in self._contents(symbol).values() for one in found if one is not None]
                pending += [(one, f"'{symbol.name}', which C can reach, points at it") for one in held]

    def _flow(self, into: Var | Function | None, value: Pointees) -> None:
        if into is not None and value and _merge(self._values[into], dict(value)):
            self._pending |= self._readers[into]

    def _statement(self, function: Function, stmt: Stmt) -> None:
        match stmt:
            case Assign():
                self._flow(stmt.var, self.of(stmt.value))
            case Read():
                self._flow(stmt.var, self._load(self._accessed(stmt), stmt.access.size))
            case Store():
                reason = "its address is stored where C can read it"
                self._store(self._accessed(stmt), stmt.access.size, dict(self.of(stmt.value)), reason)
            case Call():
                for parameter, argument in zip(
                    self._program.functions[stmt.callee].parameters, stmt.arguments, strict=True
                ):
                    self._flow(parameter, self.of(argument))
                self._readers[stmt.callee][self._step] = None
                self._flow(stmt.result, self._values[stmt.callee])
            case Return() if stmt.value is not None:
                self._flow(function, self.of(stmt.value))
            case Foreign():
                for argument in stmt.arguments:
                    self._escape(self.of(argument), f"its address reaches the foreign call {stmt.wrapper.name}")
                for result in stmt.results:
                    self._flow(result, _OUTSIDE)
            case Routine():
                for argument in stmt.arguments:
                    self._flow(stmt.result, _moved(self.of(argument), _ANYWHERE))
            case If():
                self.of(stmt.condition)
            case Bulk(name="memcpy" | "memmove"):
                target, source = (_moved(self.of(argument), _ANYWHERE) for argument in stmt.arguments[:2])
                self._store(target, 1, self._load(source, 1), "its address is copied to where C can read it")

    def _accessed(self, stmt: Read | Store) -> Pointees:
        address = self.of(stmt.address)
        if stmt.access.volatile:
            # Only a shared access is sure to happen, once and at its width.
            unpinned = {item: at for item, at in address.items() if isinstance(item, Object) and not item.pins}
            self._escape(dict(unpinned.items()), "it is volatile")
        return address

    def targets(self, address: Expr) -> frozenset[Target]:
        pointees = self.of(address).items()
        return frozenset(Target(item, *at) if isinstance(item, Object) else Target(None) for item, at in pointees)
