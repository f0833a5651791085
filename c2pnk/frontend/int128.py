"""`__int128`. A value is two words in memory, and each operation calls a function of rules/int128.c."""

from dataclasses import replace

from c2pnk.frontend import arithmetic, copies, places
from c2pnk.frontend.context import Context
from c2pnk.frontend.libclang import Kind, Node
from c2pnk.frontend.places import Memory
from c2pnk.frontend.unsupported import Unsupported
from c2pnk.ir import build
from c2pnk.ir.nodes import Assign, Const, Expr, Invoke, Var
from c2pnk.ir.types import BOOL, INT, LONG, WORD, Float, Int128, Type, as_int, is_scalar

_OPERATIONS = {
    "+": "add", "-": "subtract", "*": "multiply", "&": "and", "|": "or", "^": "xor", "<<": "shift_left",
    ">>": "shift_right", "/": "divide", "%": "remainder",
}  # fmt: skip
_BY_SIGN = ("shift_right", "divide", "remainder", "compare")


def widen(cx: Context, node: Node, value: Expr, source: Type, type_: Int128) -> Memory:
    _refuse_floats(node, source)
    result = copies.scratch(cx, node, "wide", type_)
    value = cx.once(value)
    places.write(cx, result.part(0, WORD), value)
    places.write(
        cx, result.part(8, WORD), build.binary(">>", value, Const(63)) if as_int(source).signed else build.ZERO
    )
    return result


def _refuse_floats(node: Node, other: Type) -> None:
    if isinstance(other, Float):
        raise Unsupported(node, "a conversion between floating point and 128-bit integers")


def narrow(cx: Context, node: Node, source: Memory, target: Type) -> Expr:
    _refuse_floats(node, target)
    source = replace(source, address=cx.once(source.address))
    low = places.read(cx, source.part(0, WORD))
    if target == BOOL:
        return build.truth(build.binary("|", low, places.read(cx, source.part(8, WORD))))
    return arithmetic.convert(low, WORD, target)


def _operand(cx: Context, node: Node, type_: Int128) -> Memory:
    """A private copy, which later side effects cannot change."""
    source = cx.type_of(node)
    if isinstance(source, Int128):
        return replace(copies.snapshot(cx, node, cx.memory(node), "wide"), type=type_)
    return widen(cx, node, cx.value(node), source, type_)


def _call(cx: Context, node: Node, name: str, type_: Int128, result: Var | None, *operands: Memory) -> None:
    callee = cx.symbols.support(f"{'i' if type_.signed and name in _BY_SIGN else 'u'}128_{name}")
    arguments = tuple(operand.address for operand in operands)
    cx.emit(Invoke(result, callee, arguments, callee.type.parameters, callee.type.result, None, None, node.location))


def _apply(cx: Context, node: Node, operator: str, left: Memory, right: Memory, type_: Int128) -> Memory:
    result = copies.scratch(cx, node, "wide", type_)
    _call(cx, node, _OPERATIONS[operator], type_, None, result, left, right)
    return result


def compare(cx: Context, node: Node, type_: Int128) -> Expr:
    order = cx.variable("order", INT)
    _call(cx, node, "compare", type_, order, *(_operand(cx, child, type_) for child in node.children))
    return build.binary(node.operator, order, build.ZERO)


def compute(cx: Context, node: Node, type_: Int128) -> Memory:
    if node.kind == Kind.CAST or node.is_implicit:
        return _operand(cx, node.operands[-1], type_)
    operator = node.operator if node.kind in (Kind.UNARY, Kind.BINARY, Kind.COMPOUND_ASSIGN) else ""
    if node.kind == Kind.BINARY and operator in _OPERATIONS:
        left, right = (_operand(cx, child, type_) for child in node.children)
        return _apply(cx, node, operator, left, right, type_)
    if node.kind == Kind.COMPOUND_ASSIGN:
        source = cx.type_of(node.children[1])
        computed_in = source if isinstance(source, Int128) and operator not in ("<<=", ">>=") else type_
        return _update(cx, node, operator[:-1], _operand(cx, node.children[1], computed_in), computed_in)[1]
    if operator in ("++x", "--x", "x++", "x--"):
        old, new = _update(cx, node, operator[1], widen(cx, node, build.ONE, LONG, type_), type_)
        return old if operator.startswith("x") else new
    if operator in ("+", "-", "~"):
        operand = _operand(cx, node.children[0], type_)
        constant = widen(cx, node, Const(-1 if operator == "~" else 0), LONG, type_)
        return _apply(cx, node, "^" if operator == "~" else operator, constant, operand, type_)
    raise Unsupported(node, "this operation on 128-bit integers")


def _update(cx: Context, node: Node, operator: str, operand: Memory, type_: Int128) -> tuple[Memory, Memory]:
    target = cx.memory(node.children[0])
    target = replace(target, address=cx.once(target.address))
    old = copies.snapshot(cx, node, target, "wide")
    new = _apply(cx, node, operator, old, operand, type_)
    copies.copy(cx, target, new)
    return old, new


def constant(cx: Context, node: Node) -> int:
    """The value of an integer constant expression. libclang gives only the low word of a wide one."""
    type_ = cx.type_of(node)
    if not isinstance(type_, Int128):
        if (number := node.evaluate()) is None:
            raise Unsupported(node, "a static initialiser that is not a plain constant")
        return _in_range(number, as_int(type_).bits, as_int(type_).signed)
    operator = node.operator if node.kind in (Kind.UNARY, Kind.BINARY) else ""
    if node.kind == Kind.CAST or node.is_implicit:
        number = constant(cx, node.operands[-1])
    elif (inner := node.stands_for) is not None:
        number = constant(cx, inner)
    elif node.kind == Kind.CONDITIONAL:
        number = constant(cx, node.children[1 if constant(cx, node.children[0]) else 2])
    elif node.kind == Kind.UNARY and operator in ("+", "-", "~"):
        number = constant(cx, node.children[0])
        number = {"+": number, "-": -number, "~": ~number}[operator]
    elif node.kind == Kind.BINARY and operator in _OPERATIONS:
        left, right = (constant(cx, child) for child in node.children)
        if operator in ("<<", ">>"):
            number = left << (right & 127) if operator == "<<" else left >> (right & 127)
        else:
            number = build.MEANING[operator](left, right)
    else:
        raise Unsupported(node, "this 128-bit constant")
    return _in_range(number, 128, type_.signed)


def _in_range(number: int, bits: int, signed: bool) -> int:
    half = 1 << (bits - 1) if signed else 0
    return (number + half) % (1 << bits) - half


def update_narrow(cx: Context, node: Node) -> Expr:
    """A compound assignment to an ordinary integer, with a 128-bit right operand."""
    target, source = node.children
    type_, wide = cx.type_of(target), cx.type_of(source)
    if not isinstance(wide, Int128) or type_ != as_int(type_) or not is_scalar(type_) or cx.types.of(target).atomic:
        raise Unsupported(node, "this operation on 128-bit integers")
    operand = _operand(cx, source, wide)
    place = places.pinned_down(cx, cx.place(target))
    old = widen(cx, node, places.read(cx, place), type_, wide)
    result = narrow(cx, node, _apply(cx, node, node.operator[:-1], old, operand, wide), type_)
    result = cx.keep(build.wrap(result, places.value_type(place)), "value", type_)
    if isinstance(place, Var):
        cx.emit(Assign(place, result))
    else:
        places.write(cx, place, result)
    return result
