"""Expressions that denote a place: lvalues, and aggregates, whose values are always in memory."""

from dataclasses import replace
from math import gcd

from c2pnk.frontend import (
    arithmetic,
    assignments,
    calls,
    conditions,
    copies,
    initialisers,
    int128,
    places,
    variadic,
)
from c2pnk.frontend.context import Context
from c2pnk.frontend.libclang import Kind, Node
from c2pnk.frontend.operands import as_word, pair
from c2pnk.frontend.places import Memory, Place
from c2pnk.frontend.unsupported import Unsupported
from c2pnk.ir import build
from c2pnk.ir.nodes import Expr, Var
from c2pnk.ir.symbols import Function, Object
from c2pnk.ir.types import (
    Array,
    Int,
    Int128,
    Opaque,
    Pointer,
    Record,
    Type,
    is_aggregate,
    is_scalar,
    path_to,
)


def place(cx: Context, node: Node) -> Place:
    if (inner := node.stands_for) is not None:
        return place(cx, inner)
    qualified = cx.types.of(node)
    match node.kind:
        case Kind.NAME:
            found = cx.locals.get(node.referenced.identity) or _global(cx, node)
            if isinstance(found, Var):
                return found
            result = replace(places.whole(found, node.location), type=qualified.type)
        case Kind.STRING:
            return places.whole(cx.symbols.string(node, qualified.type, cx.function), node.location)
        case Kind.COMPOUND_LITERAL:
            result = initialisers.compound_literal(cx, node)
        case Kind.MEMBER:
            result = _member(cx, node)
        case Kind.SUBSCRIPT:
            result = _element(cx, node)
        case Kind.UNARY if node.operator == "*":
            result = _pointee(cx, node, cx.value(node.children[0]), node.children[0])
        case _:
            return _temporary(cx, node, qualified.type)
    if qualified.volatile or qualified.atomic:
        return replace(result, volatile=qualified.volatile, atomic=qualified.atomic)
    return result


def _global(cx: Context, node: Node) -> Object:
    found = cx.symbols.symbol(cx.unit, node.referenced)
    if isinstance(found, Function) or (fault := cx.symbols.unreachable.get(found)):
        raise Unsupported(node, "a function as an lvalue" if isinstance(found, Function) else str(fault))
    return found


def _pointee(cx: Context, node: Node, address: Expr, pointer: Node) -> Memory:
    qualified = cx.types.of(node)
    return Memory(address, qualified.type, _trusted(cx, qualified.align), node.location, _hint(cx, pointer))


def _trusted(cx: Context, align: int) -> int:
    return gcd(align, cx.unit.pointee_align)


def _hint(cx: Context, node: Node) -> str:
    node = node.bare
    return f"{node.spelling}_value" if node.kind in (Kind.NAME, Kind.MEMBER) else "value"


def _element(cx: Context, node: Node) -> Memory:
    first, second = node.children
    left, right = pair(cx, first, second) if not _is_array(cx, first) else (None, None)
    if left is not None and right is not None:
        if not isinstance(cx.type_of(first), Pointer):
            first, left, right = second, right, left
        element = arithmetic.element_of(node, cx.type_of(first))
        return _pointee(cx, node, arithmetic.step("+", left, right, element), first)
    # An array in a packed struct is less aligned than a pointer to its element would be.
    array, element = cx.memory(first.bare), arithmetic.element_of(node, cx.type_of(first))
    later, index = cx.apart(lambda: as_word(cx, second))
    base = cx.before(array.address, later)
    cx.emit(*later)
    fixed = build.value_of(index)
    align = gcd(array.align, element.size * (1 if fixed is None else fixed))
    address = arithmetic.step("+", base, index, element)
    return replace(array, address=address, type=element, align=align, location=node.location)


def _is_array(cx: Context, node: Node) -> bool:
    return isinstance(cx.type_of(node.bare), Array)


def _member(cx: Context, node: Node) -> Memory:
    operand = node.operands[0]
    while operand.kind == Kind.MEMBER and not operand.spelling.isidentifier():
        operand = operand.operands[0]
    type_ = cx.type_of(operand)
    if isinstance(type_, Pointer):
        pointee = cx.types.qualified(operand.clang_type.get_canonical().get_pointee())
        written = operand.clang_type.get_pointee()
        align = min(pointee.align, cx.types.qualified(written).align) if written.spelling else pointee.align
        base = Memory(cx.value(operand), type_.pointee, _trusted(cx, align), node.location, volatile=pointee.volatile)
    else:
        base = replace(cx.memory(operand), location=node.location)
    path = path_to(base.type, node.spelling) if isinstance(base.type, Record) else []
    if not path or (path[-1][1].bit_width and not isinstance(path[-1][1].type, Int)):
        raise Unsupported(node, base.type.what if isinstance(base.type, Opaque) else "a member of this kind")
    for record, member in path:
        base = places.member(base, record, member)
    return base


def _temporary(cx: Context, node: Node, type_: Type) -> Memory:
    kind = node.kind
    operator = node.operator if kind in (Kind.UNARY, Kind.BINARY) else ""
    if (kind == Kind.CAST or node.is_implicit) and cx.type_of(node.operands[-1]) == type_:
        return cx.memory(node.operands[-1])
    if kind == Kind.CAST and isinstance(type_, Record) and is_scalar(cx.type_of(node.operands[-1])):
        result = copies.scratch(cx, node, "union")  # GNU's cast to a union that has a member of the operand's type
        places.write(cx, result.part(0, cx.type_of(node.operands[-1])), cx.value(node.operands[-1]))
        return result
    if operator == ",":
        cx.effect(node.children[0])
        return cx.memory(node.children[1])
    if operator == "=":
        return assignments.assign_aggregate(cx, node)
    if kind == Kind.STATEMENT_EXPRESSION:
        return copies.snapshot(cx, node, cx.memory(cx.all_but_value(node)))
    if kind == Kind.CALL and is_aggregate(type_):
        result = copies.scratch(cx, node, "result")
        calls.call(cx, node, into=result.address)
        return result
    if kind == Kind.CONDITIONAL:
        return conditions.choose_aggregate(cx, node)
    if kind == Kind.UNEXPOSED and not node.is_implicit and node.first_token == "__builtin_va_arg":
        return variadic.next_argument(cx, node)
    if kind == Kind.UNEXPOSED and len(node.children) == 1 and node.children[0].kind == Kind.STRING:
        return cx.memory(node.children[0])  # __func__
    if isinstance(type_, Int128):
        return int128.compute(cx, node, type_)
    raise Unsupported(node, type_.what if isinstance(type_, Opaque) else "an aggregate expression of this kind")
