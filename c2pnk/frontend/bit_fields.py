"""gcc computes with a bit-field that is wider than `int` in its own width, and clang in that of its declared type."""

from c2pnk.frontend import arithmetic
from c2pnk.frontend.context import Context
from c2pnk.frontend.libclang import Kind, Node
from c2pnk.ir import build
from c2pnk.ir.nodes import Expr
from c2pnk.ir.types import INT, Int, as_int

_KEEPS_TYPE = ("+", "-", "~", "++x", "--x", "x++", "x--")


def precision(cx: Context, node: Node) -> Int | None:
    """The type that gcc gives an expression, where that is not clang's."""
    type_ = cx.type_of(node)
    if not cx.unit.is_gcc or not isinstance(type_, Int) or type_.bits < 64:
        return None
    node = node.bare
    match node.kind:
        case Kind.MEMBER if node.referenced.cursor.is_bitfield():
            width = node.referenced.cursor.get_bitfield_width()
            return Int(width, as_int(cx.type_of(node)).signed) if INT.bits < width < 64 else None
        case Kind.UNARY if node.operator in _KEEPS_TYPE:
            return precision(cx, node.children[0])
        case Kind.BINARY if node.operator == ",":
            return precision(cx, node.children[1])
        case Kind.BINARY | Kind.COMPOUND_ASSIGN if node.kind == Kind.COMPOUND_ASSIGN or node.operator == "=":
            return precision(cx, node.children[0])
        case Kind.BINARY if node.operator not in (*arithmetic.COMPARISONS, "&&", "||"):
            return operation_type(cx, node)
        case Kind.CONDITIONAL:
            return _common(cx, *node.children[1:])
    return None


def operation_type(cx: Context, node: Node) -> Int | None:
    if not cx.unit.is_gcc:
        return None
    return precision(cx, node.children[0]) if node.operator in ("<<", ">>") else _common(cx, *node.children)


def _common(cx: Context, *operands: Node) -> Int | None:
    types = (precision(cx, operand) or as_int(cx.type_of(operand.bare)) for operand in operands)
    widest = max(types, key=lambda type_: (type_.bits, not type_.signed))
    return widest if INT.bits < widest.bits < 64 else None


def operate(operator: str, left: Expr, right: Expr, narrow: Int) -> Expr:
    right = right if operator in ("<<", ">>") else build.wrap(right, narrow)
    return arithmetic.operate(operator, build.wrap(left, narrow), right, narrow)
