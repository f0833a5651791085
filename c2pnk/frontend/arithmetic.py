"""C's conversions and operators, on values that fit a word."""

from c2pnk.frontend.libclang import Node
from c2pnk.frontend.types import VARIABLE_LENGTH, is_refused, varies
from c2pnk.frontend.unsupported import Unsupported
from c2pnk.ir import build
from c2pnk.ir.nodes import Binary, Const, Expr, Origin, Wrap
from c2pnk.ir.types import BOOL, Float, Int, Pointer, Type, as_int

COMPARISONS = ("==", "!=", "<", "<=", ">", ">=")
_UNSIGNED = {"<": "<+", "<=": "<=+", ">": ">+", ">=": ">=+", "/": "/+", "%": "%+", ">>": ">>>"}


def convert(value: Expr, source: Type, target: Type) -> Expr:
    assert not isinstance(source, Float) and not isinstance(target, Float)
    if target == BOOL and source != BOOL:
        return build.truth(value)
    if isinstance(target, Pointer):
        return Origin(value, "forged") if isinstance(source, Int) and build.value_of(value) != 0 else value
    if isinstance(source, Pointer) and build.value_of(value) is None:
        value = Origin(value, "exposed")
    if build.fits(as_int(source), as_int(target)):
        return value
    result = build.wrap(value, as_int(target))
    if type(result) is Const and type(value) is Binary:
        return Wrap(value, as_int(target))  # keeps the names in `~MASK`
    if type(result) is Const and type(value) is Const and result is not value and value.written and not value.name:
        return Const(result.value, written=value.written)
    return result


def operate(operator: str, left: Expr, right: Expr, type_: Type) -> Expr:
    """Apply an operator to two values that have been converted to `type_`."""
    assert not isinstance(type_, Float)
    number = as_int(type_)
    if not number.signed:
        operator = _UNSIGNED.get(operator, operator)
    result = build.binary(operator, left, right)
    # Signed overflow is undefined in C. It wraps here, as it does in the machine code that C compilers emit.
    return build.wrap(result, number) if operator in ("+", "-", "*", "<<", "/") else result


def complement(value: Expr, type_: Type) -> Expr:
    return build.binary("^", value, build.const(build.wrapped(-1, as_int(type_))))


def step(operator: str, pointer: Expr, index: Expr, element: Type) -> Expr:
    """`pointer + index` or `pointer - index`."""
    offset = build.binary("*", index, build.size_of(element))
    if build.value_of(offset) is not None:
        return build.binary(operator, pointer, offset)
    if build.value_of(pointer) == 0:
        return Origin(build.binary(operator, pointer, offset), "forged")
    return build.binary(operator, pointer, Origin(offset, "index", max(element.size, 1)))


def distance(left: Expr, right: Expr, element: Type) -> Expr:
    difference, size = build.binary("-", left, right), max(element.size, 1)
    if build.is_power_of_two(size):
        return Origin(build.binary(">>", difference, Const(size.bit_length() - 1)), "index")
    return Origin(build.binary("/", difference, build.size_of(element)), "index")


def element_of(node: Node, pointer: Type) -> Type:
    if not isinstance(pointer, Pointer) or varies(pointer):
        raise Unsupported(node, VARIABLE_LENGTH.what)
    if is_refused(pointer.pointee):
        raise Unsupported(node, "a struct that the C compiler lays out differently")
    return pointer.pointee


def constant_bits(node: Node) -> int:
    """The value of a designator or a case label."""
    number = node.evaluate()
    if number is None:
        raise Unsupported(node, "a constant expression that libclang cannot evaluate")
    return number
