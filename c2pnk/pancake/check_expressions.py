"""The static checks of expressions: scope, shape, and whether an address comes from `@base`."""

from collections.abc import Iterable
from enum import IntEnum
from typing import TypeAlias

from c2pnk.base.diagnostics import Diagnostic, InputError, Location, error
from c2pnk.base.frozen import frozen
from c2pnk.base.text import suggestion
from c2pnk.pancake import tree
from c2pnk.pancake.shapes import Shapes, spell
from c2pnk.pancake.tree import Shape

COMPARISONS = frozenset(["==", "!=", "<", "<=", ">", ">=", "<+", "<=+", ">+", ">=+"])
ADD_WITH_CARRY = "__add_with_carry__"


class Origin(IntEnum):
    """Where a word comes from, as cake tracks it. Arithmetic gives the greatest of its operands' origins."""

    CONSTANT = 0
    TRUSTED = 1  # a parameter, global, loaded value or result, which may be either kind of address
    MIXED = 2  # different origins on different paths
    BASE = 3


@frozen
class Compound:
    shape: Shape
    members: dict[int | str, "Value"]


Value: TypeAlias = Origin | Compound


def shape_of(value: Value) -> Shape:
    return value.shape if isinstance(value, Compound) else 1


def not_in_scope(kind: str, name: str, known: Iterable[str], at: Location | None, remedy: str) -> InputError:
    return error("pancake-scope", f"{kind} '{name}' is not in scope", at, suggestion(name, known, remedy))


class ExpressionChecker:
    def __init__(self, shapes: Shapes, warnings: list[Diagnostic]) -> None:
        self.shapes = shapes
        self.warnings = warnings
        self.globals: dict[str, Value] = {}
        self.locals: dict[str, Value] = {}
        self.globals_only = ""  # the enclosing ld32 or st32, inside which cake resolves no local

    def warn(self, code: str, text: str, at: Location | None, remedy: str) -> None:
        self.warnings.append(Diagnostic("warning", code, text, at, remedy))

    def filled(self, shape: Shape, origin: Origin = Origin.TRUSTED) -> Value:
        if shape == 1:
            return origin
        return Compound(shape, {key: self.filled(s, origin) for key, s in self.shapes.members(shape).items()})

    def variable(self, name: str, at: Location | None) -> Value:
        if name in self.locals:
            if not self.globals_only:
                return self.locals[name]
            remedy = "pass it through a global of another name, or use a word access and a mask"
            if name not in self.globals:
                raise error("pancake-scope", f"'{self.globals_only}' cannot mention the local '{name}'", at, remedy)
            self.warn("pancake-shadow", f"'{self.globals_only}' uses the global '{name}', not the local", at, remedy)
        if name not in self.globals:
            remedy = "declare it with 'var' earlier in this block or an enclosing one"
            raise not_in_scope("variable", name, [*self.locals, *self.globals], at, remedy)
        return self.globals[name]

    def value(self, node: tree.Expr) -> Value:
        match node:
            case tree.Name():
                return self.variable(node.name, node.location)
            case tree.Number():
                return Origin.CONSTANT
            case tree.Binary() if node.operator in COMPARISONS:
                left, right = self.value(node.left), self.value(node.right)
                self.require(right, shape_of(left), f"the right operand of '{node.operator}'", node.location)
                return Origin.CONSTANT
            case tree.Binary():
                origin = max(self.word(node.left, "an operand"), self.word(node.right, "an operand"))
                return Origin.CONSTANT if node.operator in ("&&", "||") else origin
            case tree.Base():
                return Origin.BASE
            case tree.Load():
                shape = self.shapes.normal(node.shape, node.location)
                self.local_address(node.address, node.location)
                return self.filled(shape)
            case tree.NarrowLoad():
                outer = self.globals_only
                self.globals_only = "ld32" if node.bits == 32 else outer
                self.local_address(node.address, node.location)
                self.globals_only = outer
                return Origin.TRUSTED
            case tree.Not():
                self.word(node.operand, "the operand of '!'")
                return Origin.CONSTANT
            case tree.Tuple():
                members = [self.value(member) for member in node.members]
                shape = self.shapes.normal(tuple([shape_of(member) for member in members]), node.location)
                return Compound(shape, dict(enumerate(members)))
            case tree.StructValue():
                return self._struct(node)
            case tree.Field():
                whole = self.value(node.operand)
                if isinstance(whole, Compound) and node.member in whole.members:
                    return whole.members[node.member]
                names = ", ".join(map(str, self.shapes.members(shape_of(whole))))
                text = f"a value of shape {spell(shape_of(whole))} has no field '{node.member}'"
                raise error("pancake-shape", text, node.location, f"use one of {names}" if names else "it is a word")
            case tree.Macro():
                raise AssertionError("the parser makes no macros")

    def _struct(self, node: tree.StructValue) -> Compound:
        declared = self.shapes.members(self.shapes.normal(node.name, node.location))
        remedy = f"give each of {', '.join(map(str, declared))} once"
        given: dict[int | str, Value] = {}
        for name, member in node.members:
            if name not in declared or name in given:
                text = f"field '{name}' is given twice" if name in given else f"'{node.name}' has no field '{name}'"
                raise error("pancake-shape", text, member.location, remedy)
            given[name] = self.value(member)
            self.require(given[name], declared[name], f"the value of field '{name}'", member.location)
        if missing := [name for name in declared if name not in given]:
            raise error("pancake-shape", f"field '{missing[0]}' of '{node.name}' has no value", node.location, remedy)
        return Compound(node.name, given)

    def word(self, node: tree.Expr, role: str) -> Origin:
        value = self.value(node)
        if isinstance(value, Compound):
            text = f"{role} must be one word, but has shape {spell(value.shape)}"
            raise error("pancake-shape", text, node.location, "select one field, as in 'x.0'")
        return value

    def require(self, value: Value, shape: Shape, role: str, at: Location | None) -> None:
        if shape_of(value) != shape:
            text = f"{role} has shape {spell(shape_of(value))}, where {spell(shape)} is needed"
            raise error("pancake-shape", text, at, "make the two agree; a declaration without a shape means one word")

    def local_address(self, node: tree.Expr, at: Location | None) -> None:
        origin = self.word(node, "an address")
        if origin in (Origin.CONSTANT, Origin.MIXED):
            text = f"this local address {'may not be' if origin is Origin.MIXED else 'is not'} derived from @base"
            self.warn("pancake-address", text, at, "derive it from @base on every path, or use a shared access")

    def shared_address(self, node: tree.Expr, at: Location | None) -> None:
        origin = self.word(node, "an address")
        if origin in (Origin.BASE, Origin.MIXED):
            text = f"this shared address {'may be' if origin is Origin.MIXED else 'is'} derived from @base"
            remedy = "give it one kind of value on every path, or " * (origin is Origin.MIXED) + "use a local access"
            self.warn("pancake-address", text, at, remedy)
