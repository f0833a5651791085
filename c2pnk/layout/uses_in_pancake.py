"""Where hand-written Pancake reaches into memory, by following offsets from `@base` through variables and calls."""

import operator
from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import Literal

from c2pnk.base.diagnostics import Location
from c2pnk.base.frozen import frozen
from c2pnk.pancake import calls, tree
from c2pnk.pancake.named_numbers import Macro, NamedProgram
from c2pnk.pancake.shapes import Shapes

_CONTEXTS = 200  # the different arguments with which one function is followed
_FOLDED: dict[str, Callable[[int, int], int]] = {
    "&": operator.and_, "|": operator.or_, "^": operator.xor, ">>": operator.rshift, ">>>": operator.rshift,
}  # fmt: skip
_LEAVING = (tree.Keyword("break"), tree.Keyword("continue"))
_OPPOSITE = {"<": ">=", "<=": ">", "==": "!=", ">=": "<", ">": "<=", "!=": "=="}


@frozen
class Value:
    """A range of numbers, or of offsets from `@base`. What is unknown is taken for an index, from 0 up."""

    low: int = 0
    high: int | None = None
    on_heap: bool = False
    name: Macro | None = None  # the first constant that was added
    loaded_from: Macro | None = None
    stride: int = 1  # by which an index without a bound is multiplied

    @property
    def is_exact(self) -> bool:
        return self.low == self.high


@frozen
class Use:
    kind: Literal["local", "shared", "buffer"]
    address: Value
    size: Value
    location: Location | None
    callee: str = ""


UNKNOWN = Value()
_Variables = dict[str, Value]


def _exactly(number: int) -> Value:
    return Value(number, number)


def _either(values: Iterable[Value]) -> Value:
    first, *rest = {*values} or {UNKNOWN}
    if any(
        (other.on_heap, other.name) != (first.on_heap, first.name) for other in rest if other.on_heap or first.on_heap
    ):
        return UNKNOWN
    highs = [value.high for value in (first, *rest)]
    high = None if None in highs else max(filter(None, highs), default=0)
    return (
        Value(min(v.low for v in (first, *rest)), high, first.on_heap, first.name if first.on_heap else None)
        if rest
        else first
    )


def _combine(symbol: str, left: Value, right: Value) -> Value:
    high = left.high is not None and right.high is not None
    if symbol == "+":
        left, right = (right, left) if right.on_heap else (left, right)
        total = (left.high or 0) + (right.high or 0) if high else None
        step = max((value.stride for value in (left, right) if value.high is None), default=1)
        return Value(left.low + right.low, total, left.on_heap, left.name or right.name, left.loaded_from, step)
    if symbol == "-" and right.is_exact and not right.on_heap and (high or left.on_heap):
        return _combine("+", left, _exactly(-right.low))
    if left.on_heap or right.on_heap:
        return UNKNOWN
    if symbol == "<<" and 0 <= right.low < 64:
        symbol, right = "*", _exactly(1 << right.low)
    if symbol == "*" and min(left.low, right.low) >= 0:
        # A stride does not name a slot, and nor does the size of a word.
        index, stride = (right, left) if left.is_exact and (left.low == 8 or not right.is_exact) else (left, right)
        name = index.name or (stride.name if index.is_exact and index.low == 8 else None)
        if high:
            return Value(left.low * right.low, (left.high or 0) * (right.high or 0), name=name)
        step = max(a.stride * (b.high or 1) for a, b in ((left, right), (right, left)) if a.high is None)
        return Value(left.low * right.low, name=name, stride=step)
    if symbol in _FOLDED and left.is_exact and right.is_exact and right.low >= 0:
        return _exactly(_FOLDED[symbol](left.low, right.low))
    return Value(0, right.low) if symbol == "&" and right.is_exact and 0 <= right.low < 1 << 16 else UNKNOWN


def _assigned(body: tuple[tree.Stmt, ...]) -> set[str]:
    kinds = (tree.Assign, tree.SharedLoad, tree.HandledCall)
    return {node.name for block in calls.blocks(body) for node in block if isinstance(node, kinds)}


class Uses:
    def __init__(self, program: NamedProgram) -> None:
        self.found: dict[Use, None] = {}
        self.hidden_locals: dict[tree.Name, None] = {}  # named inside ld32 or st32, where a global of that name is used
        self._program = program
        self._shapes = Shapes()
        self._functions = {node.name: node for node in program.declarations if isinstance(node, tree.Function)}
        self._results: dict[str, dict[tuple[Value, ...], Value]] = {name: {} for name in self._functions}
        self._globals: _Variables = {}
        self._locals: set[str] = set()
        self._returned: list[Value] = []
        self._changing = {name for function in self._functions.values() for name in _assigned(function.body)}
        for node in program.declarations:
            if isinstance(node, tree.Struct):
                self._shapes.declare(node)
            elif isinstance(node, tree.Declare):
                value = self._value(node.value, self._globals)
                self._globals[node.name] = UNKNOWN if node.name in self._changing else value
        called = {name for function in self._functions.values() for name in calls.callees(function) - {function.name}}
        for function in sorted(self._functions.values(), key=lambda function: function.name in called):
            if function.export or not self._results[function.name]:
                self._call(function.name, (UNKNOWN,) * len(function.parameters))

    def _call(self, name: str, arguments: tuple[Value, ...]) -> Value:
        results = self._results.get(name)
        if results is not None and arguments not in results and len(results) < _CONTEXTS:
            results[arguments] = UNKNOWN
            names = [parameter for parameter, _ in self._functions[name].parameters]
            outer, self._returned, self._locals = (self._returned, self._locals), [], set(names)
            self._block(self._functions[name].body, self._globals | dict(zip(names, arguments, strict=False)))
            results[arguments] = _either(self._returned)
            self._returned, self._locals = outer
        return (results or {}).get(arguments, UNKNOWN)

    def _use(self, kind: Literal["local", "shared"], address: Value, size: int, node: tree.Node) -> Value:
        self.found[Use(kind, address, _exactly(size), node.location)] = None
        return Value(loaded_from=address.name if address.on_heap else None)

    def _value(self, node: tree.Expr | tree.Call, variables: _Variables, narrow: bool = False) -> Value:
        match node:
            case tree.Number():
                number, macro = self._program.read(node)
                return Value(number, number, name=macro)
            case tree.Base():
                return Value(0, 0, on_heap=True)
            case tree.Name(name):
                if narrow and name in self._locals and name in self._globals:
                    self.hidden_locals[node] = None
                return variables.get(name, UNKNOWN)
            case tree.Binary(symbol, left, right):
                return _combine(symbol, self._value(left, variables, narrow), self._value(right, variables, narrow))
            case tree.Load(shape, address):
                size = 8 * self._shapes.size(self._shapes.normal(shape, node.location))
                return self._use("local", self._value(address, variables, narrow), size, node)
            case tree.NarrowLoad(bits, address):
                self._use("local", self._value(address, variables, narrow or bits == 32), bits // 8, node)
            case tree.Call(name, arguments):
                result = self._call(name, tuple(self._value(argument, variables) for argument in arguments))
                variables |= dict.fromkeys(self._globals.keys() & self._changing - self._locals, UNKNOWN)
                return result
            case tree.Not(operand) | tree.Field(operand):
                self._value(operand, variables, narrow)
            case tree.Tuple() | tree.StructValue():
                for member in node.members:
                    self._value(member[1] if isinstance(member, tuple) else member, variables, narrow)
        return UNKNOWN

    def _block(self, body: tuple[tree.Stmt, ...], variables: _Variables) -> None:
        locals_before = set(self._locals)
        hidden: _Variables = {}
        for node in body:
            if isinstance(node, tree.Declare):
                hidden.setdefault(node.name, variables.get(node.name, UNKNOWN))
            self._statement(node, variables)
        variables |= hidden
        self._locals = locals_before

    def _statement(self, node: tree.Stmt, variables: _Variables) -> None:
        match node:
            case tree.Declare() | tree.Assign():
                variables[node.name] = self._value(node.value, variables)
                self._locals |= {node.name} if isinstance(node, tree.Declare) else set()
            case tree.Store(bits, address, value):
                self._value(value, variables, bits == 32)
                words = len(value.members) if isinstance(value, tree.Tuple | tree.StructValue) else 1
                self._use("local", self._value(address, variables, bits == 32), words * bits // 8, node)
            case tree.SharedLoad(bits, name, address):
                variables[name] = self._use("shared", self._value(address, variables), bits // 8, node)
            case tree.SharedStore(bits, address, value):
                self._value(value, variables)
                self._use("shared", self._value(address, variables), bits // 8, node)
            case tree.ForeignCall(name, arguments):
                values = [self._value(argument, variables) for argument in arguments]
                for start, size in (values[:2], values[2:]):
                    self.found[Use("buffer", start, size, node.location, name)] = None
            case tree.Call():
                self._value(node, variables)
            case tree.Return(value) | tree.Raise(_, value):
                self._returned.append(self._value(value, variables))
            case tree.Block(body):
                self._block(body, variables)
            case tree.If(condition, then, otherwise):
                self._value(condition, variables)
                sides = [self._bounded(condition, variables, holds) for holds in (True, False)]
                self._block(then, sides[0])
                self._block(otherwise, sides[1])
                if any(isinstance(last, tree.Return) or last in _LEAVING for last in then[-1:]):
                    variables |= sides[1]
                    return
                variables |= {name: _either(side[name] for side in sides) for name in variables}
            case tree.While(condition, body):
                for name in _assigned(body) & variables.keys():
                    before = variables[name]
                    variables[name] = replace(before, high=None) if before.on_heap else UNKNOWN
                self._value(condition, variables)
                self._block(body, self._bounded(condition, variables, True))
            case tree.HandledCall(name, _, _, handler, call):
                self._value(call, variables)
                self._block(handler, variables)
                variables |= dict.fromkeys({name, *_assigned(handler)}, UNKNOWN)

    def _bounded(self, condition: tree.Expr, variables: _Variables, holds: bool) -> _Variables:
        """The variables where `condition` holds, or where it does not."""
        match condition:
            case tree.Binary(symbol, tree.Name(name), right) if symbol.rstrip("+") in _OPPOSITE:
                symbol = symbol.rstrip("+") if holds else _OPPOSITE[symbol.rstrip("+")]
                limit, value = self._value(right, variables), variables.get(name, UNKNOWN)
                if limit.is_exact and limit.on_heap == value.on_heap and limit.low > value.low:
                    if symbol in ("<", "<=") and value.high is None:
                        return variables | {name: replace(value, high=limit.low - (symbol == "<"))}
                    if symbol in (">", ">=") and value.low < 0 and not value.is_exact:  # -1 and the like are no index
                        return variables | {name: replace(value, low=limit.low + (symbol == ">"))}
        return dict(variables)
