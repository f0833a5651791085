"""Assignment, compound assignment, `++` and `--`. As with clang, the right operand comes first, but for a struct."""

from dataclasses import replace
from functools import partial

from c2pnk.frontend import arithmetic, atomics, bit_fields, copies, floats, int128, places
from c2pnk.frontend.context import Context
from c2pnk.frontend.libclang import Node
from c2pnk.frontend.operands import as_word
from c2pnk.frontend.places import Memory, Place
from c2pnk.frontend.unsupported import Unsupported
from c2pnk.ir import build, walk
from c2pnk.ir.nodes import Assign, Expr, Load, Var
from c2pnk.ir.types import INT, WORD, Float, Int, Int128, Opaque, Pointer, Type, as_int


def _target_after(cx: Context, target: Node, value: Expr, type_: Type) -> tuple[Place, Expr]:
    later, place = cx.apart(lambda: cx.place(target))
    value = cx.before(value, later, type_)
    cx.emit(*later)
    return place, value


def _store(cx: Context, place: Place, value: Expr, wanted: bool, since: int) -> Expr:
    if isinstance(place, Var):
        cx.assign(place, value, since)
        return place
    if place.bits and wanted:
        value = build.wrap(value, places.value_type(place))
    if wanted and any(isinstance(part, Load) for part in walk.subexpressions(value)):
        value = cx.keep(value, place.name or "value", places.value_type(place))
    places.write(cx, place, value)
    return value


def assign(cx: Context, node: Node, wanted: bool) -> Expr:
    target, source = node.children
    since, type_ = len(cx.out), cx.type_of(target)
    place, value = _target_after(cx, target, cx.value(source, type_), type_)
    return _store(cx, place, value, wanted, since)


def assign_aggregate(cx: Context, node: Node) -> Memory:
    target, source = node.children
    if isinstance(type_ := cx.type_of(target), Opaque):
        raise Unsupported(node, type_.what)
    place = cx.memory(target)
    later, value = cx.apart(lambda: cx.memory(source))
    place = replace(place, address=cx.once(cx.before(place.address, later, WORD)))
    cx.emit(*later)
    if place.volatile:
        value = copies.snapshot(cx, source, value)
    copies.copy(cx, place, value)
    return value if place.volatile else place


def compound(cx: Context, node: Node, wanted: bool) -> Expr:
    target, source = node.children
    operator, type_, operand_type = node.operator[:-1], cx.type_of(target), cx.type_of(source)
    if isinstance(operand_type, Int128) and not isinstance(type_, Pointer):
        return int128.update_narrow(cx, node)
    place, operand = _target_after(cx, target, as_word(cx, source), operand_type)
    # Clang has converted the right operand to the type that the operation is done in, except for a shift.
    computed_in: Type = operand_type
    if operator in ("<<", ">>"):
        computed_in = type_ if as_int(type_).bits >= INT.bits else INT
    if narrow := bit_fields.operation_type(cx, node) if operator not in ("<<", ">>") else None:
        operand, computed_in = build.wrap(operand, narrow), narrow
    if isinstance(place, Memory) and place.atomic:
        operand = cx.keep(operand, "operand", operand_type)
        updated = partial(_updated, cx, node, operator, operand=operand, type_=type_, computed_in=computed_in)
        return updated(atomics.update(cx, place, operator, operand, updated, isinstance(computed_in, Float)))
    place = places.pinned_down(cx, place)
    later, old = cx.apart(lambda: places.read(cx, place))
    operand = cx.before(operand, later, operand_type)
    cx.emit(*later)
    new = _updated(cx, node, operator, old, operand, type_, computed_in)
    return _store(cx, place, new, wanted, len(cx.out))


def _updated(cx: Context, node: Node, operator: str, old: Expr, operand: Expr, type_: Type, computed_in: Type) -> Expr:
    if isinstance(type_, Pointer):
        return arithmetic.step(operator, old, operand, arithmetic.element_of(node, type_))
    if isinstance(computed_in, Float):
        operand = cx.once(operand)
    result = floats.operate(cx, node, operator, floats.convert(cx, node, old, type_, computed_in), operand, computed_in)
    return floats.convert(cx, node, result, computed_in, type_)


def increment(cx: Context, node: Node, wanted: bool) -> Expr:
    operator, postfix = node.operator[1], node.operator.startswith("x")
    place = cx.place(node.children[0])
    type_ = cx.type_of(node.children[0])
    computed_in = type_ if isinstance(type_, Int | Float) and type_.bits >= INT.bits else INT
    one = floats.convert(cx, node, build.ONE, INT, computed_in)
    if isinstance(place, Memory) and place.atomic:
        updated = partial(_updated, cx, node, operator, operand=build.ONE, type_=type_, computed_in=computed_in)
        old = atomics.update(cx, place, operator, build.ONE, updated)
        return old if postfix else updated(old)
    place = places.pinned_down(cx, place)
    old = places.read(cx, place)
    if wanted and postfix:
        saved = cx.variable(f"old_{place.name}", places.value_type(place))
        cx.emit(Assign(saved, old))
        _store(cx, place, _updated(cx, node, operator, saved, one, type_, computed_in), False, len(cx.out))
        return saved
    return _store(cx, place, _updated(cx, node, operator, old, one, type_, computed_in), wanted, len(cx.out))
