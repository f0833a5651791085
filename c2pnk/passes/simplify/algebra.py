"""Simplifies one expression: drops masks that change nothing, and picks the cheapest operator that is exact."""

from c2pnk.analysis import ranges
from c2pnk.analysis.ranges import Known
from c2pnk.ir import build
from c2pnk.ir.nodes import Binary, Const, Expr, Wrap, Written
from c2pnk.ir.types import Int


def readable(expr: Expr, known: Known) -> Expr:
    """One step, at the root, of those that keep the shape and names of the C."""
    if isinstance(expr, Wrap):
        if ranges.within(ranges.of(expr.operand, known), ranges.of_type(expr.type)):
            return expr.operand
        operand = demand(expr.operand, (1 << expr.type.bits) - 1)
        return expr if operand is expr.operand else build.wrap(operand, expr.type)
    if not isinstance(expr, Binary):
        return expr
    operator, left, right = expr.operator, expr.left, expr.right
    if operator in build.DIVISIONS:
        return _division(expr, known)
    if operator == "&":
        match right:
            case Wrap(bits, Int(signed=False) as type_) if build.value_of(bits) is not None:
                if ranges.within(ranges.of(left, known), ranges.of_type(type_)):
                    return Binary("&", left, bits)
        low, high = ranges.of(right, known)
        mask = build.value_of(right)
        low_bits = isinstance(right, Const) and not right.name and build.is_power_of_two(high + 1)
        if low_bits and ranges.within(ranges.of(left, known), (0, high)):
            return left
        if low >= 0 and (needed := demand(left, (1 << high.bit_length()) - 1 if mask is None else mask)) is not left:
            return build.binary("&", needed, right)
    if operator in ("==", "!=") and right == build.ZERO:
        return _test_of_zero(expr, known)
    return expr


def _division(expr: Binary, known: Known) -> Expr:
    operator, left, right = expr.operator, expr.left, expr.right
    if operator in ("/", "%") and ranges.of(left, known)[0] >= 0 and ranges.of(right, known)[0] >= 0:
        operator += "+"
    divisor = build.value_of(right)
    if operator.endswith("+") and divisor is not None and build.is_power_of_two(divisor):
        if operator == "/+":
            written = Written(f"log2 {right.name}") if isinstance(right, Const) and right.name else None
            return build.binary(">>>", left, Const(divisor.bit_length() - 1, written=written))
        return readable(build.binary("&", left, build.binary("-", right, build.ONE)), known)
    return expr if operator == expr.operator else Binary(operator, left, right)


def _test_of_zero(expr: Binary, known: Known) -> Expr:
    left = expr.left
    if isinstance(left, Wrap):
        size = 1 << left.type.bits
        if ranges.within(ranges.of(left.operand, known), (1 - size, size - 1)):
            return build.binary(expr.operator, left.operand, expr.right)
    return expr


def demand(expr: Expr, mask: int) -> Expr:
    """An expression that agrees with this one on the bits of `mask`."""
    if isinstance(expr, Wrap):
        if not mask >> expr.type.bits:
            return demand(expr.operand, mask)
        return expr if expr.type.signed or mask & ((1 << expr.type.bits) - 1) else build.ZERO
    if not isinstance(expr, Binary):
        return expr
    operator, number = expr.operator, expr.right.value if isinstance(expr.right, Const) else None
    right_mask = None
    if operator in ("+", "-", "*"):
        mask = right_mask = (1 << mask.bit_length()) - 1
    elif operator == "&" and isinstance(expr.right, Const) and not expr.right.name and not ~expr.right.value & mask:
        return demand(expr.left, mask)
    elif operator == "&" and number is not None:
        mask &= number
    elif operator in ("&", "|", "^"):
        right_mask = mask
    elif operator == "<<" and number is not None:
        mask >>= number & 63
    elif operator == ">>>" and number is not None:
        mask = mask << (number & 63) & build.ALL_BITS
    else:
        return expr
    if not mask:
        return build.ZERO
    left, right = demand(expr.left, mask), expr.right if right_mask is None else demand(expr.right, right_mask)
    return expr if left is expr.left and right is expr.right else build.binary(operator, left, right)


def fast(expr: Expr, known: Known) -> Expr:
    """One step, at the root, of all the rules."""
    if type(expr) is not Binary and type(expr) is not Wrap:
        return expr
    low, high = ranges.of(expr, known)
    if low == high:
        return Const(low)
    expr = readable(expr, known)
    if not isinstance(expr, Binary):
        return expr
    operator, left, right = expr.operator, expr.left, expr.right
    if isinstance(left, Const) and not isinstance(right, Const):
        if operator in ("+", "*", "&", "|", "^"):
            left, right = right, left
        elif operator in build.COMPARISONS:
            operator, left, right = build.MIRRORED[operator], right, left
    if operator in ("==", "!=") and isinstance(left, Wrap) and not left.type.signed:
        # A negative operand would wrap to more than the other side can be.
        (low, high), (least, most) = ranges.of(left.operand, known), ranges.of(right, known)
        if high <= left.type.highest and least >= 0 and most < low + (1 << left.type.bits):
            return fast(Binary(operator, left.operand, right), known)
    if isinstance(right, Const):
        return _with_constant(operator, left, right, known)
    if operator in ("+", "-"):
        # Constants move outwards, where a load or store can take them as its offset.
        (left, a), (right, b) = build.split_offset(left), build.split_offset(right)
        base = build.ZERO if operator == "-" and left == right else Binary(operator, left, right)
        return build.add(base, a + b if operator == "+" else a - b)
    if operator == "|" and (merged := _merge_masks(left, right)):
        return merged
    if operator in build.COMPARISONS and left == right:
        return Const(build.evaluate(operator, 0, 0) or 0)
    if operator in ("&&", "||") and isinstance(left, Const):
        return build.truth(right)
    return expr


def _merge_masks(left: Expr, right: Expr) -> Expr | None:
    """`(x & a) | ((((x >>> k) & b) | y) << k)`, a write to a bit-field inside a wider word, takes just one mask."""
    match left, right:
        case Binary("&", word, Const(kept)), Binary("<<", Binary("|", Binary("&", byte, Const(bits)), new), Const(at)):
            bits &= (1 << byte.type.bits) - 1 if isinstance(byte, Wrap) and not byte.type.signed else -1
            source = byte.operand if isinstance(byte, Wrap) and not byte.type.signed else byte
            if source == Binary(">>>", word, Const(at)):
                return Binary("|", Binary("&", word, build.const(kept | bits << at)), Binary("<<", new, Const(at)))
    return None


def _rounded(quotient: Expr, bits: int) -> Expr | None:
    """`quotient << bits`, if that rounds a value down or up to a multiple."""
    low = Const((1 << bits) - 1)
    match quotient:
        case Binary(">>>", value, Const(down)) if down == bits:
            return Binary("&", value, Const(~low.value))
        case Binary("+", Binary(">>>", value, Const(down)), carry) if down == bits:
            if carry == Binary("!=", Binary("&", value, low), build.ZERO):
                return Binary("&", build.add(value, low.value), Const(~low.value))
    return None


def _with_constant(operator: str, left: Expr, right: Const, known: Known) -> Expr:
    number = right.value
    inner = left if isinstance(left, Binary) else None
    match operator:
        case "+" | "-":
            base, offset = build.split_offset(Binary(operator, left, right))
            return Binary(operator, left, right) if base is left and offset and right.name else build.add(base, offset)
        case "*" if build.is_power_of_two(number):
            return build.binary("<<", left, Const(number.bit_length() - 1))
        case "&&" | "||":
            return build.truth(left)
        case "==" | "!=" if number == 0 and inner and inner.operator in ("-", "^"):
            return Binary(operator, inner.left, inner.right)
        case "==" | "!=" if number in (0, 1) and build.is_truth(left):
            return left if (operator == "==") == (number == 1) else build.negate(left)
        case "==" | "!=" if number == 1 and ranges.within(ranges.of(left, known), (0, 1)):
            return Binary(build.OPPOSITE[operator], left, build.ZERO)
        case "==" | "!=" if isinstance(left, Wrap) and left.type.signed and 0 <= number <= left.type.highest:
            return Binary(operator, readable(Wrap(left.operand, Int(left.type.bits, False)), known), right)
        case "&" | "|" | "^" if inner and inner.operator == operator and isinstance(inner.right, Const):
            return build.binary(operator, inner.left, Const(build.evaluate(operator, inner.right.value, number) or 0))
        case "&":
            low, high = ranges.of(left, known)
            if low >= 0 and (bits := (1 << high.bit_length()) - 1) & number in (0, bits):
                return left if bits & number else build.ZERO
        case "<<" if rounded := _rounded(left, number & 63):
            return rounded
        case ">>>" if (needed := demand(left, build.ALL_BITS >> (number & 63) << (number & 63))) is not left:
            return build.binary(">>>", needed, right)
    neutral = number in (-1, 0, 1) or operator in build.SHIFTS
    return build.binary(operator, left, Const(number) if neutral else right)
