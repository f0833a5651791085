"""Picks, among equal expressions, the one that cake makes in the fewest instructions.

cake adds or masks with a constant in one instruction, but loads every constant but zero before it compares with it.
"""

from c2pnk.analysis import ranges
from c2pnk.ir import build, walk
from c2pnk.ir.nodes import Binary, Body, Const, Expr, Wrap
from c2pnk.ir.types import Int
from c2pnk.passes.simplify import algebra

_IMMEDIATE = 4096


def choose(body: Body) -> Body:
    return walk.map_expressions(body, walk.bottom_up(_cheaper))


def _cheaper(expr: Expr) -> Expr:
    match expr:
        case Binary("==" | "!=" as test, Binary("+", left, Const(step)), Const(number)):
            return Binary(test, left, build.const(number - step))
        case Binary("==" | "!=" as test, Binary("-", left, right), Const(number)) if 0 < number < _IMMEDIATE:
            return Binary(test, left, build.add(right, number))
        case Binary("==" | "!=" as test, Wrap(Binary("-", left, right), Int(_, False) as type_), Const(number)):
            is_narrow = ranges.within(ranges.of(left, {}), ranges.of_type(type_))
            if is_narrow and 0 < number < min(_IMMEDIATE, type_.highest):
                return Binary(test, left, build.wrap(build.add(right, number), type_))
        case Binary("<+" | ">=+" | "<" | ">=" as test, Wrap(value, Int(bits, False)), Const(limit)):
            if build.is_power_of_two(limit) and limit >> bits == 0:
                return Binary("==" if "<" in test else "!=", Binary("&", value, Const((1 << bits) - limit)), build.ZERO)
        case Binary("<+" | ">=+" | "<" | ">=" as test, Binary(">>>", value, Const(down)), Const(limit)):
            if build.is_power_of_two(limit) and 0 < down < 64 - limit.bit_length():
                return Binary("==" if "<" in test else "!=", Binary("&", value, Const(-limit << down)), build.ZERO)
        case Binary(">>>", Binary("<<", value, Const(up)), Const(down)) if 0 < up == down < 64:
            return Binary("&", value, Const(build.ALL_BITS >> down))
        case Binary("<<", Binary(">>>", value, Const(down)), Const(up)) if 0 < up == down < 64:
            return Binary("&", algebra.demand(value, build.ALL_BITS >> up << up), Const(-1 << up))
        case Wrap(Binary(">>>", value, Const(down)), Int(bits, True)) if 0 < down < 64 - bits:
            return Binary(">>", Binary("<<", value, Const(64 - bits - down)), Const(64 - bits))
    return expr
