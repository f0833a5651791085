"""Places in an object, known as an offset and a stride."""

from math import gcd

from c2pnk.analysis import ranges
from c2pnk.ir import build
from c2pnk.ir.nodes import Binary, Expr, Origin

Place = tuple[int, int]  # `offset + n * stride`, for any n
ANYWHERE: Place = (0, 1)


def place(offset: int, stride: int) -> Place:
    return (offset % stride if stride else build.signed(offset), stride)


def overlap(first: Place, first_size: int, second: Place, second_size: int) -> bool:
    step, distance = gcd(first[1], second[1]), second[0] - first[0]
    if not step:
        return -second_size < distance < first_size
    return distance % step < first_size or -distance % step < second_size


def after_wrapping(found: Place) -> Place:
    """Arithmetic modulo 2^64 keeps only the strides that divide it."""
    offset, stride = found
    return place(offset, gcd(stride, 1 << 64) if stride else 0)


def congruence(expr: Expr) -> Place:
    """The values that an index can take."""
    if (value := build.value_of(expr)) is not None:
        return (value, 0)
    match expr:
        case Origin():
            inner = congruence(expr.operand)
            return (0, expr.stride) if inner[1] % expr.stride else inner
        case Binary("+" | "-"):
            (a, s), (b, t) = congruence(expr.left), congruence(expr.right)
            found = place(a + b if expr.operator == "+" else a - b, gcd(s, t))
        case Binary("*" | "<<") if (factor := build.value_of(expr.right)) is not None:
            factor = factor if expr.operator == "*" else 1 << (factor & 63)
            offset, stride = congruence(expr.left)
            found = place(offset * factor, abs(stride * factor))
        case _:
            return ANYWHERE
    return found if build.is_power_of_two(found[1]) or ranges.of(expr, {}) != ranges.ANY else after_wrapping(found)
