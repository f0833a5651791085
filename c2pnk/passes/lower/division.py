"""Division, which Pancake lacks: by shifts, masks and multiplication where that is exact, otherwise by a routine."""

from collections.abc import Callable

from c2pnk.analysis import ranges
from c2pnk.analysis.powers_of_two import PowersOfTwo
from c2pnk.ir import build, walk
from c2pnk.ir.nodes import Assign, Binary, Body, Const, Exit, Expr, If, Label, Load, Loop, Routine, Stmt, Var
from c2pnk.ir.symbols import Definition
from c2pnk.ir.types import WORD

_ROUTINES = {"/": "divide_signed", "%": "remainder_signed", "/+": "divide", "%+": "remainder"}


def to_masks(definition: Definition, is_power: Callable[[Load], bool] = lambda _: False) -> Body:
    """`is_power` tells of loads that give a power of two without a promise."""
    powers = PowersOfTwo(definition, is_power)

    def change(expr: Expr) -> Expr:
        if isinstance(expr, Binary) and expr.operator == "%+" and powers.holds(expr.right):
            return build.binary("&", expr.left, build.binary("-", expr.right, build.ONE))
        return expr

    return walk.map_expressions(definition.body, walk.bottom_up(change))


def lower(body: Body, fast: bool) -> Body:
    def change(expr: Expr, before: list[Stmt]) -> Expr:
        if not isinstance(expr, Binary) or expr.operator not in build.DIVISIONS:
            return expr
        if (value := build.value_of(expr)) is not None:
            return Const(value)
        operator, left, right = expr.operator, expr.left, expr.right
        divisor = build.value_of(right)
        if fast and divisor is not None and divisor > 0:
            return _by_constant(expr, divisor, before)
        result = Var(
            "quotient" if operator.startswith("/") else "rest", ranges.type_holding(ranges.of(expr, {})), temporary=True
        )
        if fast and operator == "%+" and divisor is None:
            before += _remainder(result, _kept(left, before), _kept(right, before))
        else:
            before.append(Routine(result, _ROUTINES[operator], (left, right), pure=True))
        return result

    return walk.extract(body, change)


def _kept(expr: Expr, before: list[Stmt]) -> Expr:
    if isinstance(expr, Var):
        return expr
    var = Var("operand", ranges.type_holding(ranges.of(expr, {})), temporary=True)
    before.append(Assign(var, expr))
    return var


def _by_constant(expr: Binary, divisor: int, before: list[Stmt]) -> Expr:
    """Granlund and Montgomery's multiplication by a rounded-up reciprocal."""
    low, high = ranges.of(expr.left, {})
    signed = low < 0 and not expr.operator.endswith("+")
    bits = max(high, -low).bit_length() if low >= 0 or signed else 64
    left = magnitude = _kept(expr.left, before)
    sign = build.binary(">>", left, Const(63))
    if signed:
        magnitude = _kept(build.binary("-", build.binary("^", left, sign), sign), before)
    extra = (divisor - 1).bit_length()
    if build.is_power_of_two(divisor):
        quotient = build.binary(">>>", magnitude, Const(extra))
    elif found := _reciprocal(divisor, bits):
        quotient = build.binary(">>>", build.binary("*", magnitude, Const(found[0])), Const(found[1]))
    else:
        width = 32 if bits <= 32 and extra <= 32 else 64
        factor = ((1 << (width + extra)) // divisor + 1) - (1 << width)
        upper = Var("upper", WORD, temporary=True)
        if width == 32:
            before.append(Assign(upper, build.binary(">>>", build.binary("*", magnitude, Const(factor)), Const(32))))
        else:
            before.append(Routine(upper, "multiply_high", (magnitude, build.const(factor)), pure=True))
        half = build.binary(">>>", build.binary("-", magnitude, upper), build.ONE)
        quotient = build.binary(">>>", build.binary("+", half, upper), Const(extra - 1))
    if signed:
        quotient = build.binary("-", build.binary("^", quotient, sign), sign)
    return (
        quotient if expr.operator.startswith("/") else build.binary("-", left, build.binary("*", quotient, expr.right))
    )


def _reciprocal(divisor: int, bits: int) -> tuple[int, int] | None:
    """A factor and a shift that are exact for every number of so many bits, with a product that fits in a word."""
    for shift in range(min(bits + (divisor - 1).bit_length(), 63), bits - 1, -1):
        factor = -(-(1 << shift) // divisor)
        if bits + factor.bit_length() <= 64 and (factor * divisor - (1 << shift)) << bits <= 1 << shift:
            return factor, shift
    return None


def _remainder(result: Var, left: Expr, right: Expr) -> Body:
    """A mask if the divisor is a power of two, as a queue's capacity is. The other case makes no call, since a call
    would cost the loop around it, taken or not."""
    mask, rest, step = Var("mask", temporary=True), Var("rest", temporary=True), Var("step", temporary=True)
    loop = Label("reduce")
    double = (Assign(step, Binary("<<", step, build.ONE)),)
    subtract = (Assign(rest, Binary("-", rest, step)), Assign(step, right))
    reducing = (
        If(Binary("<+", rest, right), (Exit(loop),)),
        If(Binary("<+", Binary(">>>", rest, build.ONE), step), subtract, double),
    )
    general = (Assign(rest, left), Assign(step, right), Loop(loop, reducing), Assign(result, rest))
    return (
        Assign(mask, Binary("-", right, build.ONE)),
        Assign(result, Binary("&", left, mask)),
        If(Binary("&", right, mask), general),
    )
