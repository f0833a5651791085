"""The static checks of function bodies: calls, assignments, exits and reachability."""

from dataclasses import dataclass, field

from c2pnk.base.diagnostics import Location, error
from c2pnk.base.frozen import frozen
from c2pnk.pancake import tree
from c2pnk.pancake.check_expressions import (
    ADD_WITH_CARRY,
    Compound,
    ExpressionChecker,
    Origin,
    Value,
    not_in_scope,
    shape_of,
)
from c2pnk.pancake.tree import Shape


@frozen
class Signature:
    parameters: dict[str, Shape]
    result: Shape


@dataclass(slots=True)
class _Effect:
    """What a block does to the code around it."""

    returns: bool = False
    leaves_loop: bool = False
    assigned: dict[str, Value] = field(default_factory=dict)  # to variables declared outside it
    declared: set[str] = field(default_factory=set)
    before: dict[str, Value | None] = field(default_factory=dict)  # to restore at its end


class BodyChecker:
    def __init__(self, expressions: ExpressionChecker, signatures: dict[str, Signature], name: str) -> None:
        self.expressions = expressions
        self.signatures = signatures
        self.result = signatures[name].result
        self.locals = {name: expressions.filled(shape) for name, shape in signatures[name].parameters.items()}
        expressions.locals, expressions.globals_only = self.locals, ""

    def check(self, function: tree.Function) -> None:
        if not self._block(function.body, in_loop=False).returns:
            text = f"a path through '{function.name}' ends without 'return'"
            remedy = "add 'return 0;' at its end; a 'return' inside a loop does not count"
            raise error("pancake-return", text, function.location, remedy)

    def _block(self, body: tuple[tree.Stmt, ...], in_loop: bool) -> _Effect:
        effect, warned = _Effect(), False
        for node in body:
            if (effect.returns or effect.leaves_loop) and not warned and not _is_invisible(node):
                self.expressions.warn("pancake-unreachable", "this is never reached", node.location, "remove it")
                warned = True
            self._statement(node, effect, in_loop)
        for name, value in effect.before.items():
            if value is None:
                del self.locals[name]
            else:
                self.locals[name] = value
        return effect

    def _statement(self, node: tree.Stmt, effect: _Effect, in_loop: bool) -> None:
        expressions, at = self.expressions, node.location
        match node:
            case tree.Declare():
                if node.name in self.locals or node.name in expressions.globals:
                    expressions.warn("pancake-shadow", f"'{node.name}' is already declared", at, "rename one of them")
                shape = expressions.shapes.normal(node.shape, at)
                value = self._value(node.value)
                expressions.require(value, shape, f"the value of '{node.name}'", at)
                effect.declared.add(node.name)
                self._set(node.name, value, effect)
            case tree.Assign():
                if isinstance(node.value, tree.Call) and node.value.function == ADD_WITH_CARRY:
                    self._require_local(node.name, f"the result of {ADD_WITH_CARRY}", at)
                self._assign(node.name, self._value(node.value), effect, at)
            case tree.If():
                expressions.word(node.condition, "a condition")
                then, otherwise = self._block(node.then, in_loop), self._block(node.otherwise, in_loop)
                effect.returns |= then.returns and otherwise.returns
                effect.leaves_loop |= then.leaves_loop and otherwise.leaves_loop
                self._merge(then.assigned, otherwise.assigned, effect)
            case tree.Store():
                expressions.globals_only = "st32" if node.bits == 32 else ""
                expressions.local_address(node.address, at)
                if node.bits == 64:
                    expressions.value(node.value)
                else:
                    expressions.word(node.value, "the stored value")
                expressions.globals_only = ""
            case tree.SharedLoad():
                expressions.shared_address(node.address, at)
                self._assign(node.name, Origin.TRUSTED, effect, at)
            case tree.SharedStore():
                expressions.shared_address(node.address, at)
                expressions.word(node.value, "the stored value")
            case tree.Call():
                self._call(node)
            case tree.ForeignCall():
                for argument in node.arguments:
                    expressions.word(argument, "an argument of a foreign call")
            case tree.While():
                expressions.word(node.condition, "a condition")
                self._merge(self._block(node.body, in_loop=True).assigned, {}, effect)
            case tree.Block():
                inner = self._block(node.body, in_loop)
                effect.returns |= inner.returns
                effect.leaves_loop |= inner.leaves_loop
                for name, value in inner.assigned.items():
                    self._set(name, value, effect)
            case tree.Return():
                value = self._call(node.value) if isinstance(node.value, tree.Call) else expressions.value(node.value)
                expressions.require(value, self.result, "the returned value", at)
                effect.returns = True
            case tree.Keyword("break" | "continue"):
                if not in_loop:
                    raise error("pancake-loop", f"'{node.word}' is outside any loop", at, "use 'return' to leave")
                effect.leaves_loop = True
            case tree.Raise():
                expressions.value(node.value)
                effect.returns = True
            case tree.HandledCall():
                value = self._call(node.call)
                caught = self._require_local(node.variable, "an exception's value", at)
                self.locals[node.variable] = expressions.filled(shape_of(caught))
                self._block(node.handler, in_loop)
                self.locals[node.variable] = caught
                self._assign(node.name, value, effect, at)

    def _require_local(self, name: str, role: str, at: Location | None) -> Value:
        if name not in self.locals:
            raise error("pancake-scope", f"{role} needs a local, and '{name}' is none", at, "declare one with 'var'")
        return self.locals[name]

    def _assign(self, name: str, value: Value, effect: _Effect, at: Location | None) -> None:
        old = self.expressions.variable(name, at)
        self.expressions.require(value, shape_of(old), f"the value given to '{name}'", at)
        if name in self.locals:
            self._set(name, value, effect)

    def _set(self, name: str, value: Value, effect: _Effect) -> None:
        effect.before.setdefault(name, self.locals.get(name))
        self.locals[name] = value
        if name not in effect.declared:
            effect.assigned[name] = value

    def _merge(self, one: dict[str, Value], other: dict[str, Value], effect: _Effect) -> None:
        """cake merges both branches' values even when one of the branches has left."""
        for name in one | other:
            left, right = one.get(name, self.locals[name]), other.get(name, self.locals[name])
            self._set(name, left if left == right else self.expressions.filled(shape_of(left), Origin.MIXED), effect)

    def _value(self, node: tree.Expr | tree.Call) -> Value:
        if not isinstance(node, tree.Call):
            return self.expressions.value(node)
        if node.function != ADD_WITH_CARRY:
            return self._call(node)
        _count_arguments(node, ["left", "right", "carry"])
        origin = max(self.expressions.word(argument, "an operand") for argument in node.arguments)
        return Compound((1, 1), {0: origin, 1: Origin.CONSTANT})

    def _call(self, node: tree.Call) -> Value:
        if node.function not in self.signatures:
            remedy = f"define it, or call C's ffi{node.function} with '@{node.function}(...)'"
            if node.function == ADD_WITH_CARRY:
                remedy = "this primitive can only be the whole value of a declaration or an assignment"
            raise not_in_scope("function", node.function, self.signatures, node.location, remedy)
        signature = self.signatures[node.function]
        _count_arguments(node, list(signature.parameters))
        for (name, shape), argument in zip(signature.parameters.items(), node.arguments, strict=True):
            self.expressions.require(self.expressions.value(argument), shape, f"argument '{name}'", argument.location)
        return self.expressions.filled(signature.result)


def _count_arguments(node: tree.Call, parameters: list[str]) -> None:
    if len(node.arguments) != len(parameters):
        text = f"'{node.function}' takes {len(parameters)} argument(s), not {len(node.arguments)}"
        raise error("pancake-arguments", text, node.location, f"call it as {node.function}({', '.join(parameters)})")


def _is_invisible(node: tree.Stmt) -> bool:
    if isinstance(node, tree.Block):
        return bool(node.body) and all([_is_invisible(inner) for inner in node.body])  # noqa: C419
    return isinstance(node, tree.Annotation) or node == tree.Keyword("tick")
