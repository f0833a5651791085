"""`float` and `double`. A value is its bits in a word, and each operation calls a function of rules/float.c."""

import struct

from c2pnk.frontend import arithmetic
from c2pnk.frontend.context import Context
from c2pnk.frontend.libclang import Kind, Node
from c2pnk.ir import build
from c2pnk.ir.nodes import Const, Expr, Invoke, Written
from c2pnk.ir.types import BOOL, WORD, Float, Type, as_int

DOUBLE = Float(64)
_OPERATIONS = {"+": "f64_add", "-": "f64_add", "*": "f64_multiply", "/": "f64_divide"}
_OUTCOMES = {"<": 1, "==": 2, "<=": 3, ">": 4, ">=": 6, "!=": 13, "unordered": 8, "<>": 5}  # as bits of f64_compare's
BUILTIN_TESTS = {
    "isless": "<", "islessequal": "<=", "isgreater": ">", "isgreaterequal": ">=", "isunordered": "unordered",
    "islessgreater": "<>",
}  # fmt: skip


def constant(cx: Context, node: Node, type_: Type) -> Const | None:
    """Clang works out what has only literals in it, and any static initialiser."""
    if cx.function is not None and not all(map(_is_plain, node.descendants())):
        return None
    if not isinstance(type_, Float):
        return None if (number := node.evaluate()) is None else Const(build.wrapped(number, as_int(type_)))
    real = node.evaluate_real()
    if real is None:
        return None
    bits = int.from_bytes(struct.pack("<d" if type_ == DOUBLE else "<f", real), "little")
    return Const(build.signed(bits), written=Written(repr(float(f"{real:.{17 if type_ == DOUBLE else 7}g}"))))


def _is_plain(node: Node) -> bool:
    """Clang's evaluation would drop the side effects of anything else."""
    if node.kind == Kind.NAME:
        return node.spelling.startswith("__builtin_")
    return node.kind != Kind.STATEMENT_EXPRESSION and not (node.kind == Kind.BINARY and node.operator == ",")


def _call(cx: Context, node: Node, name: str, *arguments: Expr) -> Expr:
    callee, result = cx.symbols.support(name), cx.variable(name.partition("_")[2])
    cx.emit(Invoke(result, callee, arguments, callee.type.parameters, WORD, None, None, node.location))
    return result


def _sign(type_: Float) -> int:
    return 1 << (type_.bits - 1)


def negated(value: Expr, type_: Float) -> Expr:
    return build.binary("^", value, build.const(_sign(type_)))


def magnitude(value: Expr, type_: Float) -> Expr:
    return build.binary("&", value, build.const(_sign(type_) - 1))


def convert(cx: Context, node: Node, value: Expr, source: Type, target: Type) -> Expr:
    """Between any two scalar types."""
    if source == target or (not isinstance(source, Float) and not isinstance(target, Float)):
        return value if isinstance(source, Float) else arithmetic.convert(value, source, target)
    if not isinstance(source, Float):
        value = cx.once(value)
        negative = build.binary("<", value, build.ZERO) if as_int(source).signed else build.ZERO
        return build.wrap(_call(cx, node, f"f{target.size * 8}_from_integer", value, negative), as_int(target))
    if target == BOOL:
        return build.truth(magnitude(value, source))
    value = value if source == DOUBLE else _call(cx, node, "f32_to_f64", value)
    if target != DOUBLE:
        value = _call(cx, node, "f64_to_f32" if isinstance(target, Float) else "f64_to_integer", value)
    return build.wrap(value, as_int(target))


def operate(cx: Context, node: Node, operator: str, left: Expr, right: Expr, type_: Type) -> Expr:
    """On two values of any scalar type."""
    if not isinstance(type_, Float):
        return arithmetic.operate(operator, left, right, type_)
    left, right = (convert(cx, node, value, type_, DOUBLE) for value in (cx.once(left), cx.once(right)))
    if operator in _OUTCOMES:
        return build.truth(build.binary("&", _call(cx, node, "f64_compare", left, right), Const(_OUTCOMES[operator])))
    result = _call(cx, node, _OPERATIONS[operator], left, negated(right, DOUBLE) if operator == "-" else right)
    return convert(cx, node, result, DOUBLE, type_)


def builtin(name: str, values: tuple[Expr, ...], type_: Float) -> Expr | None:
    """Those that only look at the bits."""
    size, negative = magnitude(values[0], type_), build.binary(">>>", values[0], Const(type_.bits - 1))
    infinity = Const(0x7FF << 52 if type_ == DOUBLE else 0xFF << 23)
    match name.removesuffix("f") if name != "isinf" else name:
        case "fabs":
            return size
        case "copysign":
            return build.binary("|", size, build.binary("&", values[1], build.const(_sign(type_))))
        case "signbit":
            return negative
        case "isnan" | "isinf" | "isfinite":
            return build.binary({"isnan": ">", "isinf": "==", "isfinite": "<"}[name], size, infinity)
        case "isinf_sign":
            return build.binary(
                "*",
                build.binary("==", size, infinity),
                build.binary("-", build.ONE, build.binary("*", negative, Const(2))),
            )
    return None
