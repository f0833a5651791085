"""What private memory holds as `init` returns: it is run at translation time, as far as its values are known.

A value is a number, an address in an object, or None for unknown. Where a test is unknown, both ways are taken and
only what they agree on is kept. A loop that does not end soon loses all that it may write.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from c2pnk.analysis.call_graph import CallGraph
from c2pnk.analysis.homes import Homes
from c2pnk.analysis.strides import overlap
from c2pnk.base import rules
from c2pnk.ir import build, walk
from c2pnk.ir.nodes import (
    Address,
    Assign,
    Binary,
    Block,
    Body,
    Bulk,
    Call,
    Const,
    Continue,
    Exit,
    Expr,
    Foreign,
    If,
    Label,
    Load,
    Loop,
    Return,
    Stmt,
    Store,
    Target,
    Var,
    Wrap,
)
from c2pnk.ir.symbols import Function, Object, Program

Value = int | tuple[Object, int] | None

_MOST_TRIPS = 300
_MOST_STEPS = 100_000  # after these, no loop or call is followed
_MOST_BYTES = 4096  # of one memcpy or memset
_RESULT = Var("result")


@dataclass
class _State:
    variables: dict[Var, Value] = field(default_factory=dict)
    # What has been stored: for each byte, the value that it is a part of and which part.
    memory: dict[tuple[Object, int], tuple[Value, int]] = field(default_factory=dict)
    blurred: frozenset[tuple[Target, int]] = frozenset()  # with a size: where the first contents may be gone

    def copy(self) -> _State:
        return _State(self.variables.copy(), self.memory.copy(), self.blurred)


def _join(first: _State | None, second: _State | None) -> _State | None:
    """None means that control does not get there."""
    if first is None or second is None:
        return first or second
    memory = first.memory
    if memory != second.memory:
        memory = dict.fromkeys((*memory, *second.memory), (None, 0)) | dict(memory.items() & second.memory.items())
    return _State(dict(first.variables.items() & second.variables.items()), memory, first.blurred | second.blurred)


class StartUp:
    def __init__(self, program: Program, homes: Homes, configured: Mapping[Object, bytes]) -> None:
        self._program, self._homes, self._configured = program, homes, configured
        self._graph, self._steps = CallGraph(program), 0
        self._jumps: dict[tuple[type, Label | None], _State | None] = {}
        self._first: dict[Object, dict[int, int | None]] = {}
        self._end: _State | None = None
        if init := program.phases.init:
            state = _State()
            others = (f for f in program.functions if f.is_entry and f is not init and f not in program.phases.events)
            self._forget((Call(None, function, ()) for function in others), state)
            self._end = self._call(init, (), state)

    def at_end(self, item: Object, offset: int, size: int) -> int | None:
        value = self._end and self._load(self._end, (item, offset), size)
        return value if isinstance(value, int) else None

    def _byte(self, state: _State, item: Object, offset: int) -> tuple[Value, int]:
        if not 0 <= offset < item.size:
            return None, 0
        if item in self._configured:
            return self._configured[item][offset], 0
        if (item, offset) in state.memory:
            return state.memory[item, offset]
        is_gone = any(t.object is item and overlap(t[1:], size, (offset, 0), 1) for t, size in state.blurred)
        if is_gone or item.kind == "local" or not self._homes.is_private(item):
            return None, 0
        if item not in self._first:
            numbers = ((at, size, build.value_of(value)) for at, size, value in item.initial)
            self._first[item] = {
                at + n: None if number is None else number >> 8 * n & 255
                for at, size, number in numbers
                for n in range(size)
            }
        return self._first[item].get(offset, 0), 0

    def _load(self, state: _State, address: Value, size: int) -> Value:
        if not isinstance(address, tuple):
            return None
        parts = [self._byte(state, address[0], address[1] + n) for n in range(size)]
        numbers = [value for value, _ in parts if isinstance(value, int)]
        if len(numbers) == size:
            return build.signed(int.from_bytes(bytes(numbers), "little"))
        pointer = parts[0][0]
        return pointer if isinstance(pointer, tuple) and parts == [(pointer, n) for n in range(8)] else None

    def _put(self, state: _State, address: tuple[Object, int], parts: Iterable[tuple[Value, int]]) -> None:
        if self._homes.is_private(address[0]):
            state.memory.update(((address[0], at), part) for at, part in enumerate(parts, address[1]))

    def _value(self, expr: Expr, state: _State) -> Value:
        match expr:
            case Const():
                return expr.value
            case Var():
                return state.variables.get(expr)
            case Address():
                return expr.object, 0
            case Load():
                return self._load(state, self._value(expr.address, state), expr.access.size)
            case Wrap() if isinstance(value := self._value(expr.operand, state), int):
                return build.wrapped(value, expr.type)
            case Binary(operator):
                match self._value(expr.left, state), operator, self._value(expr.right, state):
                    case int(left), _, int(right):
                        return build.evaluate(operator, left, right)
                    case ((item, offset), "+", int(step)) | (int(step), "+", (item, offset)):
                        return item, build.signed(offset + step)
                    case (item, offset), "-", int(step):
                        return item, build.signed(offset - step)
                    case (item, offset), "==" | "!=", 0 if item.defined and 0 <= offset <= item.size:
                        return int(operator == "!=")
        return None

    def _forget(self, body: Iterable[Stmt], state: _State) -> None:
        """Lose all that these statements may write, in the functions that they call too."""
        own = walk.statements(body)
        for var in (var for stmt in own for var in walk.results(stmt)):
            state.variables.pop(var, None)
        called = self._graph.reached_from(stmt.callee for stmt in own if isinstance(stmt, Call))
        written: set[tuple[Target, int]] = set()
        for stmt in (*own, *(stmt for f in called for stmt in walk.statements(self._program.functions[f].body))):
            if isinstance(stmt, Store):
                written.update((target, stmt.access.size) for target in stmt.access.targets)
            elif isinstance(stmt, Bulk) and rules.writes(stmt.name):
                written.update((Target(target.object, 0, 1), 1) for target in stmt.targets[0])
        written = {
            (target, size) for target, size in written if target.object and self._homes.is_private(target.object)
        }
        state.blurred |= written
        for target, size in written:
            for place in [
                (o, at) for o, at in state.memory if o is target.object and overlap(target[1:], size, (at, 0), 1)
            ]:
                del state.memory[place]

    def _call(self, function: Function, arguments: Iterable[Value], state: _State) -> _State | None:
        definition, outer = self._program.functions[function], self._jumps
        self._jumps = {}
        state.variables = dict(zip(definition.parameters, arguments, strict=False))
        end = _join(self._body(definition.body, state), self._jumps.get((Return, None)))
        self._jumps = outer
        return end

    def _body(self, body: Body, start: _State) -> _State | None:
        state: _State | None = start
        for stmt in body:
            state = state and self._statement(stmt, state)
        return state

    def _statement(self, stmt: Stmt, state: _State) -> _State | None:
        self._steps += 1
        values = [self._value(operand, state) for operand in walk.operands(stmt)]
        match stmt, values:
            case Assign(var), [value]:
                state.variables[var] = value
            case Store(access=access), [tuple(address), value]:
                parts = (
                    (value >> 8 * n & 255, 0) if isinstance(value, int) else (value, n) for n in range(access.size)
                )
                self._put(state, address, parts)
            case Bulk(name="memset"), [tuple(address), int(byte), int(size)] if 0 <= size <= _MOST_BYTES:
                self._put(state, address, [(byte & 255, 0)] * size)
            case Bulk(name="memcpy"), [tuple(address), (item, at), int(size)] if 0 <= size <= _MOST_BYTES:
                self._put(state, address, [self._byte(state, item, at + n) for n in range(size)])
            case If(_, then, otherwise), [int(test)]:
                return self._body(then if test else otherwise, state)
            case If(_, then, otherwise), _:
                return _join(self._body(then, state.copy()), self._body(otherwise, state))
            case Block(label, body), _:
                return _join(self._body(body, state), self._jumps.pop((Exit, label), None))
            case Loop() as loop, _:
                return self._loop(loop, state)
            case ((Exit(label) | Continue(label)), _):
                self._jumps[type(stmt), label] = _join(state, self._jumps.get((type(stmt), label)))
                return None
            case Return(), _:
                state.variables = {_RESULT: values[0]} if values else {}
                self._jumps[Return, None] = _join(state, self._jumps.get((Return, None)))
                return None
            case Foreign(wrapper=wrapper), _ if wrapper.kind == "stop":
                return None
            case Call(result, callee), _ if callee not in self._graph.recursive and self._steps < _MOST_STEPS:
                kept = state.variables
                if end := self._call(callee, values, state):
                    end.variables = kept | ({result: end.variables.get(_RESULT)} if result else {})
                return end
            case _:
                self._forget((stmt,), state)
        return state

    def _loop(self, loop: Loop, start: _State) -> _State | None:
        state: _State | None = start
        trips = doubts = 0
        while state:
            is_last = trips == _MOST_TRIPS or doubts > 2 or self._steps > _MOST_STEPS
            if is_last:
                self._forget(loop.body, state)
            left = self._jumps.get((Exit, loop.label))
            state = _join(self._body(loop.body, state), self._jumps.pop((Continue, loop.label), None))
            state = None if is_last else state
            trips, doubts = trips + 1, doubts + (self._jumps.get((Exit, loop.label)) is not left)
        return self._jumps.pop((Exit, loop.label), None)
