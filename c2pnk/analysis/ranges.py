"""The values that an expression can take, as an interval of words read as signed."""

from collections.abc import Mapping
from functools import lru_cache

from c2pnk.ir import build
from c2pnk.ir.nodes import Access, Binary, Const, Expr, Load, Origin, Var, Wrap
from c2pnk.ir.types import LONG, Int

Range = tuple[int, int]
Known = Mapping[Var, Range]
ANY: Range = (LONG.lowest, LONG.highest)
_OF_TYPES = [{bits: (Int(bits, s).lowest, Int(bits, s).highest) for bits in range(1, 65)} for s in (False, True)]


def of_type(type_: Int) -> Range:
    return _OF_TYPES[type_.signed][type_.bits]


def type_holding(found: Range) -> Int:
    low, high = found
    bits = max(high.bit_length(), (~low).bit_length() if low < 0 else 1) + (low < 0)
    return Int(bits, low < 0) if bits < 64 else LONG


def of_access(access: Access) -> Range:
    low, high = of_type(access.holds or Int(access.size * 8, False))
    return (
        (1, (high + 1) // 2)
        if low == 0 and high < ANY[1] and any(promise.kind == "pow2" for promise in access.promises)
        else (low, high)
    )


def within(inner: Range, outer: Range) -> bool:
    return outer[0] <= inner[0] and inner[1] <= outer[1]


def hull(first: Range, second: Range) -> Range:
    return min(first[0], second[0]), max(first[1], second[1])


def of(expr: Expr, known: Known) -> Range:
    if type(expr) is Var:
        return known.get(expr) or of_type(expr.type)
    if type(expr) is Const:
        return expr.value, expr.value
    if type(expr) is Binary:
        return of_operation(expr.operator, of(expr.left, known), of(expr.right, known))
    if type(expr) is Load:
        return of_access(expr.access)
    if type(expr) is Wrap:
        inner = of(expr.operand, known)
        return inner if within(inner, of_type(expr.type)) else of_type(expr.type)
    return of(expr.operand, known) if type(expr) is Origin else ANY


@lru_cache(maxsize=4096)
def of_operation(operator: str, left: Range, right: Range) -> Range:
    (a, b), (c, d) = left, right
    if a == b and c == d and (value := build.evaluate(operator, a, c)) is not None:
        return value, value
    if operator in build.TRUTHS:
        outcome = _decide(operator, left, right)
        return (0, 1) if outcome is None else (int(outcome), int(outcome))
    found = _arithmetic(operator, left, right)
    return found if within(found, ANY) else ANY


def _arithmetic(operator: str, left: Range, right: Range) -> Range:
    (a, b), (c, d) = left, right
    count_known = 0 <= c <= d < 64
    match operator:
        case "+":
            return a + c, b + d
        case "-":
            return a - d, b - c
        case "*":
            return min(a * c, a * d, b * c, b * d), max(a * c, a * d, b * c, b * d)
        case "&" if a >= 0 or c >= 0:
            return 0, min(high for low, high in (left, right) if low >= 0)
        case "&" | "|" | "^":
            size = 1 << max((~n if n < 0 else n).bit_length() for n in (a, b, c, d))
            return 0 if a >= 0 and c >= 0 else -size, size - 1
        case "<<" if count_known:
            return min(a << c, a << d), max(b << c, b << d)
        case ">>" | ">>>" if count_known and (a >= 0 or operator == ">>"):
            return min(a >> c, a >> d), max(b >> c, b >> d)
        case ">>>" if count_known and c > 0:
            return 0, build.ALL_BITS >> c
        case ">>" | ">>>" if a >= 0:
            return 0, b
        case "/" | "/+" if a >= 0 and c >= 0:
            return 0, b // max(c, 1)
        case "/" if c > 0:
            return a, max(b, 0)
        case "%" | "%+" if a >= 0:
            return 0, min(b, d - 1) if c > 0 else b
        case "%+" if c > 0:
            return 0, d - 1
        case "%":
            return (max(a, 1 - d), min(max(b, 0), d - 1)) if c > 0 else (a, max(b, 0))
    return ANY


def _decide(operator: str, left: Range, right: Range) -> bool | None:
    (a, b), (c, d) = left, right
    if operator in ("&&", "||"):
        settled = operator == "||"
        sides = [_decide("!=", side, (0, 0)) for side in (left, right)]
        return settled if settled in sides else None if None in sides else not settled
    if operator in ("==", "!="):
        equal = False if b < c or d < a else True if a == b == c == d else None
        return None if equal is None else equal == (operator == "==")
    if operator.endswith("+"):
        (a, b), (c, d) = _unsigned(left), _unsigned(right)
    if operator.startswith(">"):
        a, b, c, d = c, d, a, b
    strict = "=" not in operator
    return True if b + strict <= c else False if a + strict > d else None


def _unsigned(found: Range) -> Range:
    low, high = found
    return (0, build.ALL_BITS) if low < 0 <= high else (low & build.ALL_BITS, high & build.ALL_BITS)


def narrowed(operator: str, left: Range, right: Range) -> Range:
    """What is left of `left` once `left operator right` is known to hold. It may be empty."""
    (a, b), (c, d) = left, right
    if operator.endswith("+"):
        if c < 0 or (operator.startswith(">") and a < 0):
            return left
        operator, a = operator[:-1], max(a, 0)
    match operator:
        case "==":
            return max(a, c), min(b, d)
        case "!=" if c == d:
            return a + (a == c), b - (b == c)
        case "<" | "<=":
            return a, min(b, d - (operator == "<"))
        case ">" | ">=":
            return max(a, c + (operator == ">")), b
    return left


def refinements(condition: Expr, known: Known) -> dict[Var, Range]:
    """What a true condition says about variables."""
    if isinstance(condition, Var):
        condition = Binary("!=", condition, build.ZERO)
    if not isinstance(condition, Binary):
        return {}
    if condition.operator == "&&":
        return refinements(condition.left, known) | refinements(condition.right, known)
    found = {}
    if condition.operator in build.COMPARISONS:
        left, right, operator = condition.left, condition.right, condition.operator
        for side, other, relation in ((left, right, operator), (right, left, build.MIRRORED[operator])):
            if isinstance(side, Var) and not side.is_global:
                low, high = narrowed(relation, of(side, known), of(other, known))
                if low <= high:
                    found[side] = (low, high)
    return found
