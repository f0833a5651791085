"""What each address may point at, and what C can get hold of.

Andersen's analysis, with an offset and a stride for each target. Pointers are followed through integers too.
The target `None` stands for all that C can reach: memory outside the component, and whatever has escaped.
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from math import gcd

from c2pnk.analysis.strides import ANYWHERE, Place, after_wrapping, congruence, overlap, place
from c2pnk.base import rules
from c2pnk.ir import build, walk
from c2pnk.ir.nodes import (
    Access,
    Address,
    Assign,
    Binary,
    Body,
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
)
from c2pnk.ir.symbols import Definition, Function, Object, Program, Symbol
from c2pnk.ir.types import VOID, WORD_BYTES

Pointees = dict[Symbol | None, Place]
_OUTSIDE: Pointees = {None: ANYWHERE}
# Marks an address that is being used as a number. If a test looks at that, the program can rebuild the address from
# the outcomes alone, in a value that seems to point nowhere.
_NUMBER = Object("number", VOID, 0)
_MOST_ESCAPED = 8  # beyond this, objects that C can reach are not told apart


def _merge(into: Pointees, more: Pointees) -> bool:
    changed = False
    for symbol, at in more.items():
        old = into.get(symbol)
        if old != at and old != ANYWHERE:
            new = at if old is None else place(old[0], gcd(old[1], at[1], old[0] - at[0]))
            changed = changed or new != old
            into[symbol] = new
    return changed


def _moved(pointees: Pointees, by: Place) -> Pointees:
    if by == ANYWHERE:
        return dict.fromkeys(pointees, ANYWHERE)
    return {symbol: place(offset + by[0], gcd(stride, by[1])) for symbol, (offset, stride) in pointees.items()}


def _as_number(pointees: Pointees) -> Pointees:
    return pointees | {_NUMBER: ANYWHERE} if any(pointees) else pointees


@dataclass(slots=True)
class _Cell:
    """What is stored at some bytes of an object, or what a read of them gives."""

    at: Place
    size: int
    whole: bool  # aligned words, which cannot hold just a part of an address
    pointees: Pointees = field(default_factory=dict)
    readers: dict[int, None] = field(default_factory=dict)
    torn: bool = False  # of a read: a store may have changed some bytes of an address


@dataclass(slots=True)
class _Contents:
    stores: dict[tuple[Place, int, bool], _Cell] = field(default_factory=dict)
    reads: dict[tuple[Place, int, bool], _Cell] = field(default_factory=dict)


def analyse(program: Program, known_to_c: Mapping[Symbol, str], read_by_c: Iterable[Object] = ()) -> "PointsTo":
    facts = PointsTo(program.functions)
    for item in read_by_c:
        facts.share_contents(item)
    for symbol, reason in known_to_c.items():
        facts.escape((symbol,), reason)
    for function in program.functions:
        (facts.enter if function.is_entry else facts.reach)(function)
    facts.solve()
    return facts


class PointsTo:
    def __init__(self, functions: Mapping[Function, Definition]) -> None:
        self.escaped: dict[Symbol, str] = {}  # with the reason
        self.addressed: dict[Function, None] = {}
        self.reached: dict[Function, None] = {}
        self.entered: dict[Function, None] = {}  # from C
        self.read_by_c: set[Object] = set()  # pinned objects that C names, without handing out their addresses
        self._functions = functions
        self._values: dict[Var | Function, Pointees] = defaultdict(dict)  # of variables and of functions' results
        self._objects: dict[Object, _Contents] = {}
        self._readers: dict[Var | Function, dict[int, None]] = defaultdict(dict)
        self._steps: list[tuple[Function, Stmt]] = []
        self._pending: dict[int, None] = {}
        self._step = -1

    def add(self, function: Function, body: Body) -> None:
        first = len(self._steps)
        self._steps += [(function, stmt) for stmt in walk.statements(body)]
        self._pending |= dict.fromkeys(range(first, len(self._steps)))

    def reach(self, function: Function) -> None:
        if function not in self.reached:
            self.reached[function] = None
            self.add(function, self._functions[function].body)

    def enter(self, function: Function) -> None:
        """C may call it, with any arguments, and gets its result."""
        if function not in self.entered:
            self.entered[function] = None
            self.reach(function)
            for parameter in self._functions[function].parameters:
                self._flow(parameter, _OUTSIDE)
            self.escape(self._values[function], f"'{function.name}' returns it to C")

    def escape(self, symbols: Iterable[Symbol | None], reason: str) -> None:
        pending = [(symbol, reason) for symbol in symbols]
        for symbol, why in pending:
            if symbol is None or symbol is _NUMBER or symbol in self.escaped:
                continue
            contents = self._contents(symbol) if isinstance(symbol, Object) else _Contents()
            self.escaped[symbol] = why
            for read in contents.reads.values():
                self._pending |= read.readers
            why = f"'{symbol.name}', which C can reach, points at it"
            pending += [(held, why) for cell in contents.stores.values() for held in cell.pointees]

    def share_contents(self, item: Object) -> None:
        self.read_by_c.add(item)
        for cell in list(self._contents(item).stores.values()):
            self.escape(cell.pointees, f"'{item.name}', which C can reach, points at it")

    def fill_from_outside(self, item: Object) -> None:
        self._store({item: ANYWHERE}, WORD_BYTES, True, _OUTSIDE, "")

    def held_in(self, items: Iterable[Object]) -> set[Symbol | None]:
        return {held for item in items for cell in self._contents(item).stores.values() for held in cell.pointees}

    def solve(self) -> None:
        while self._pending:
            batch, self._pending = sorted(self._pending), {}
            for self._step in batch:
                if self._step >= 0:
                    self._pending.pop(self._step, None)
                    self.statement(*self._steps[self._step])
        self._step = -1

    def targets(self, address: Expr) -> frozenset[Target]:
        pointees = (entry for entry in self.of(address).items() if entry[0] is not _NUMBER)
        return frozenset(Target(item, *at) if isinstance(item, Object) else Target(None) for item, at in pointees)

    def of(self, expr: Expr) -> Pointees:
        """The result is shared, and must not be changed."""
        if type(expr) is Var:
            self._readers[expr][self._step] = None
            return self._values[expr]
        match expr:
            case Binary():
                return self._binary(expr)
            case Wrap():
                return _as_number(_moved(self.of(expr.operand), ANYWHERE))
            case Load():
                return self._load(self.of(expr.address), expr.access.size, _is_whole(expr.access))
            case Address():
                if expr.object.marked_shared and expr.object.kind == "local":
                    self.escape((expr.object,), "it is marked PNK_SHARED")
                return {expr.object: (0, 0)}
            case CodeAddress():
                self.addressed[expr.function] = None
                return {expr.function: (0, 0)}
            case Origin(operand, "index"):
                self._look_at(self.of(operand))
            case Origin(operand, "exposed"):
                return _as_number(self.of(operand))
            case Origin(operand):
                return {s: after_wrapping(at) for s, at in self.of(operand).items() if s is not _NUMBER} | _OUTSIDE
        return {}

    def _look_at(self, value: Pointees) -> None:
        if _NUMBER in value:
            self.escape([item for item in value if isinstance(item, Object)], "its address is tested as a number")

    def _binary(self, expr: Binary) -> Pointees:
        left, right = self.of(expr.left), self.of(expr.right)
        if not (left or right):
            return {}
        if expr.operator in build.TRUTHS:
            # A test for null, or for one particular number, tells nothing that an address could be rebuilt from.
            if expr.operator not in ("==", "!=") or build.value_of(expr.right) != 0 or _is_blurred(left):
                self._look_at(left)
                self._look_at(right)
            return {}
        if expr.operator == "+":
            found, other = _moved(left, congruence(expr.right)), right and _moved(right, congruence(expr.left))
        elif expr.operator == "-":
            offset, stride = congruence(expr.right)
            found, other = _moved(left, (-offset, stride)), _moved(right, ANYWHERE)
        else:
            return _as_number(_moved(left | right, ANYWHERE))
        _merge(found, other)
        return found

    def _contents(self, item: Object) -> _Contents:
        if item not in self._objects:
            self._objects[item] = _Contents()
            for offset, size, value in item.initial:
                if type(value) is not Const:
                    self._store({item: (offset, 0)}, size, True, self.of(value), f"'{item.name}' points at it")
        return self._objects[item]

    def _load(self, address: Pointees, size: int, whole: bool) -> Pointees:
        found: Pointees = {}
        for item, at in address.items():
            if item is _NUMBER:
                continue
            if not isinstance(item, Object) or item in self.escaped:
                found[None] = ANYWHERE
                continue
            contents = self._contents(item)
            if (read := contents.reads.get((at, size, whole))) is None:
                read = contents.reads[at, size, whole] = _Cell(
                    at, size, whole, dict(_OUTSIDE if item.open_to_c else {})
                )
                for cell in contents.stores.values():
                    self._deliver(cell, read)
            read.readers[self._step] = None
            _merge(found, read.pointees)
        return found

    def _deliver(self, cell: _Cell, read: _Cell) -> None:
        if overlap(cell.at, cell.size, read.at, read.size):
            if not read.torn and not (cell.whole and read.whole):
                read.torn = True
                self._pending |= read.readers if _merge(read.pointees, _moved(read.pointees, ANYWHERE)) else {}
            if _merge(read.pointees, _moved(cell.pointees, ANYWHERE) if read.torn else cell.pointees):
                self._pending |= read.readers

    def _store(self, address: Pointees, size: int, whole: bool, value: Pointees, reason: str) -> None:
        for item, at in list(address.items()) if value or not whole else ():
            if item is _NUMBER:
                continue
            if not isinstance(item, Object) or item in self.escaped:
                self.escape(value, reason)
                continue
            if item.is_mailbox or item in self.read_by_c:
                self.escape(value, reason)
            contents = self._contents(item)
            is_new = (at, size, whole) not in contents.stores
            cell = contents.stores.setdefault((at, size, whole), _Cell(at, size, whole))
            if _merge(cell.pointees, self._summary(value)) or is_new:
                for read in list(contents.reads.values()):
                    self._deliver(cell, read)

    def _summary(self, value: Pointees) -> Pointees:
        """A copy in which `None` takes the place of what has escaped. That keeps the sets of a large library small."""
        if None not in value and len(value) <= _MOST_ESCAPED:
            return dict(value)
        kept = {symbol: at for symbol, at in value.items() if symbol not in self.escaped}
        return kept | _OUTSIDE if None in value or len(value) - len(kept) > _MOST_ESCAPED else dict(value)

    def _flow(self, into: Var | Function | None, value: Pointees) -> None:
        if into is not None and value and _merge(self._values[into], self._summary(value)):
            self._pending |= self._readers[into]

    def statement(self, function: Function, stmt: Stmt) -> None:
        match stmt:
            case Assign():
                self._flow(stmt.var, self.of(stmt.value))
            case If():
                value = self.of(stmt.condition)
                self._look_at(value if _is_blurred(value) else {})
            case Read():
                self._flow(stmt.var, self._load(self._accessed(stmt), stmt.access.size, _is_whole(stmt.access)))
            case Store():
                reason = "its address is stored where C can read it"
                self._store(self._accessed(stmt), stmt.access.size, _is_whole(stmt.access), self.of(stmt.value), reason)
            case Call():
                self.reach(stmt.callee)
                for parameter, argument in zip(self._functions[stmt.callee].parameters, stmt.arguments, strict=True):
                    self._flow(parameter, self.of(argument))
                self._readers[stmt.callee][self._step] = None
                self._flow(stmt.result, self._values[stmt.callee])
            case Return() if stmt.value is not None:
                self._flow(function, value := self.of(stmt.value))
                self.escape(value if function in self.entered else (), f"'{function.name}' returns it to C")
            case Foreign():
                for argument in stmt.arguments:
                    self.escape(self.of(argument), f"its address reaches the foreign call {stmt.wrapper.name}")
                for result in stmt.results:
                    self._flow(result, _OUTSIDE)
            case Routine():
                for argument in stmt.arguments:
                    self._flow(stmt.result, _as_number(_moved(self.of(argument), ANYWHERE)))
            case Bulk():
                self._bulk(stmt)

    def _bulk(self, stmt: Bulk) -> None:
        operands = [self.of(argument) for argument in stmt.arguments]
        if not rules.writes(stmt.name):
            return
        copies, count = stmt.name != "memset", congruence(stmt.arguments[2])
        starts = [
            at for pointees in operands[: 1 + copies] for item, at in pointees.items() if item and item is not _NUMBER
        ]
        whole = not any(number % WORD_BYTES for at in (count, *starts) for number in at)
        size = max(count[0], 1) if not count[1] else 1
        target, source = (pointees if not count[1] else _moved(pointees, ANYWHERE) for pointees in operands[:2])
        value = self._load(source, size, whole) if copies else _moved(source, ANYWHERE)
        self._store(target, size, whole, value, "its address is copied to where C can read it")

    def _accessed(self, stmt: Read | Store) -> Pointees:
        address = self.of(stmt.address)
        if stmt.access.volatile:
            # Only a shared access is sure to happen, once and at its width.
            self.escape([i for i in address if isinstance(i, Object) and not i.open_to_c], "it is volatile")
        return address


def _is_whole(access: Access) -> bool:
    return access.size == WORD_BYTES and access.aligned


def _is_blurred(value: Pointees) -> bool:
    return any(at != (0, 0) for item, at in value.items() if item and item is not _NUMBER)
