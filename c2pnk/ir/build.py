"""Constructors for expressions that fold as they build.

Constants with names are left unfolded, so that the output keeps the names; `value_of` still sees through them.
"""

import operator
from collections.abc import Callable
from dataclasses import replace

from c2pnk.ir.nodes import Access, Address, Binary, Const, Expr, Load, Origin, Target, Wrap, Written
from c2pnk.ir.symbols import Object
from c2pnk.ir.types import WORD_BYTES, Field, Int, Record, Type

ALL_BITS = (1 << 64) - 1
ZERO = Const(0)
ONE = Const(1)

OPPOSITE = {
    "==": "!=", "!=": "==", "<": ">=", ">=": "<", ">": "<=", "<=": ">",
    "<+": ">=+", ">=+": "<+", ">+": "<=+", "<=+": ">+",
}  # fmt: skip
MIRRORED = {
    "==": "==", "!=": "!=", "<": ">", ">": "<", "<=": ">=", ">=": "<=",
    "<+": ">+", ">+": "<+", "<=+": ">=+", ">=+": "<=+",
}  # fmt: skip
COMPARISONS = frozenset(OPPOSITE)
TRUTHS = COMPARISONS | {"&&", "||"}
SHIFTS = frozenset({"<<", ">>", ">>>"})
DIVISIONS = frozenset({"/", "%", "/+", "%+"})


def signed(value: int) -> int:
    return ((value + (1 << 63)) & ALL_BITS) - (1 << 63)


def is_power_of_two(value: int) -> bool:
    return value > 0 and value & (value - 1) == 0


def _quotient(a: int, b: int) -> int:
    return abs(a) // abs(b) * (1 if (a < 0) == (b < 0) else -1)


def _unsigned(function: Callable[[int, int], int]) -> Callable[[int, int], int]:
    return lambda a, b: function(a & ALL_BITS, b & ALL_BITS)


MEANING: dict[str, Callable[[int, int], int]] = {
    "+": operator.add, "-": operator.sub, "*": operator.mul,
    "&": operator.and_, "|": operator.or_, "^": operator.xor,
    "<<": lambda a, b: a << (b & 63), ">>": lambda a, b: a >> (b & 63), ">>>": lambda a, b: (a & ALL_BITS) >> (b & 63),
    "/": _quotient, "%": lambda a, b: a - b * _quotient(a, b),
    "/+": _unsigned(operator.floordiv), "%+": _unsigned(operator.mod),
    "==": operator.eq, "!=": operator.ne, "<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge,
    "<+": _unsigned(operator.lt), "<=+": _unsigned(operator.le),
    ">+": _unsigned(operator.gt), ">=+": _unsigned(operator.ge),
    "&&": lambda a, b: a != 0 and b != 0, "||": lambda a, b: a != 0 or b != 0,
}  # fmt: skip


def evaluate(op: str, left: int, right: int) -> int | None:
    return None if right == 0 and op in DIVISIONS else signed(MEANING[op](left, right))


def wrapped(value: int, type_: Int) -> int:
    return ((value - type_.lowest) & ((1 << type_.bits) - 1)) + type_.lowest


def const(value: int, name: str = "") -> Const:
    return Const(signed(value), name)


def field_offset(record: Record, member: Field) -> Const:
    name = f"{record.name}_{member.name or 'anonymous'}".upper()
    return Const(member.offset, name, None, Written("", record.title, member.offset, member))


def size_of(type_: Type) -> Const:
    if isinstance(type_, Record) and type_.name:
        return Const(type_.size, f"SIZEOF_{type_.name}".upper(), None, Written("", type_.title, -1))
    return Const(type_.size)


def value_of(expr: Expr) -> int | None:
    if type(expr) is Const:
        return expr.value
    if type(expr) is Binary:
        right = value_of(expr.right)
        left = None if right is None else value_of(expr.left)
        return None if left is None or right is None else evaluate(expr.operator, left, right)
    if type(expr) is Wrap:
        value = value_of(expr.operand)
        return None if value is None else wrapped(value, expr.type)
    return value_of(expr.operand) if type(expr) is Origin else None


def _plain(expr: Expr) -> int | None:
    return expr.value if isinstance(expr, Const) and not expr.name else None


def binary(op: str, left: Expr, right: Expr) -> Expr:
    a, b = _plain(left), _plain(right)
    if b is None:
        if a is not None and op in ("+", "*", "&", "|", "^"):
            return binary(op, right, left)
        return Binary(op, left, right)
    if a is not None and (value := evaluate(op, a, b)) is not None:
        return Const(value)
    if b == 0 and op in ("+", "-", "|", "^", "<<", ">>", ">>>"):
        return left
    if (b == 1 and op in ("*", "/", "/+")) or (b == -1 and op == "&"):
        return left
    if b == 0 and op in ("*", "&"):
        return ZERO
    if b == 0 and op in ("==", "!=") and is_truth(left):
        return left if op == "!=" else negate(left)
    if op in ("+", "-") and isinstance(left, Binary) and left.operator == "+" and (c := _plain(left.right)) is not None:
        return binary("+", left.left, const(c + b if op == "+" else c - b))
    return Binary(op, left, right)


def add(left: Expr, offset: int) -> Expr:
    return binary("+", left, const(offset))


def wrap(expr: Expr, type_: Int) -> Expr:
    if type_.bits == 64 or (is_truth(expr) and type_.highest >= 1):
        return expr
    if (value := value_of(expr)) is not None:
        return expr if wrapped(value, type_) == value else Const(wrapped(value, type_))
    if isinstance(expr, Wrap):
        if fits(expr.type, type_):
            return expr
        if expr.type.bits >= type_.bits:
            return wrap(expr.operand, type_)
    return Wrap(expr, type_)


def fits(inner: Int, outer: Int) -> bool:
    return outer.lowest <= inner.lowest and inner.highest <= outer.highest


def is_truth(expr: Expr) -> bool:
    return isinstance(expr, Binary) and expr.operator in TRUTHS


def truth(expr: Expr) -> Expr:
    """1 if the word is not zero, otherwise 0."""
    return expr if value_of(expr) in (0, 1) else binary("!=", expr, ZERO)


def negate(expr: Expr) -> Expr:
    if isinstance(expr, Binary) and expr.operator in COMPARISONS:
        return Binary(OPPOSITE[expr.operator], expr.left, expr.right)
    if isinstance(expr, Binary) and expr.operator in ("&&", "||"):
        return Binary("||" if expr.operator == "&&" else "&&", negate(expr.left), negate(expr.right))
    return binary("==", expr, ZERO)


def split_offset(expr: Expr) -> tuple[Expr, int]:
    """An address as a base and the constant that is added to it."""
    offset = 0
    while isinstance(expr, Binary) and expr.operator in ("+", "-") and (step := value_of(expr.right)) is not None:
        offset += step if expr.operator == "+" else -step
        expr = expr.left
    return expr, offset and signed(offset)


_WORD = Access(WORD_BYTES)


def load_from(item: Object, offset: int = 0, access: Access = _WORD) -> Load:
    """A load of a fixed place, with the target that the points-to analysis would give it."""
    return Load(add(Address(item), offset), replace(access, targets=frozenset({Target(item, offset)})))


def direct(address: Expr) -> tuple[Object, int] | None:
    """The object and offset, if the address is a fixed place in a named object."""
    base, offset = split_offset(address)
    return (base.object, offset) if isinstance(base, Address) else None


def cannot_fault(load: Load) -> bool:
    """Whether its address is fixed, as aligned as it claims, and inside an object that the component defines."""
    (item, offset), size = direct(load.address) or (None, 0), load.access.size
    if item is None or not item.defined or not 0 <= offset <= item.size - size:
        return False
    return not load.access.aligned or not (offset % size or item.align % size)


def extract_bits(word: Expr, shift: int, bits: int) -> Expr:
    low = binary(">>>", word, Const(shift))
    return low if shift + bits == 64 else wrap(low, Int(bits, False))


def insert_bits(word: Expr, shift: int, bits: int, value: Expr) -> Expr:
    kept = binary("&", word, const(~(((1 << bits) - 1) << shift)))
    return binary("|", kept, binary("<<", value if shift + bits == 64 else wrap(value, Int(bits, False)), Const(shift)))


def initial_value(item: Object, offset: int, size: int) -> int | None:
    """What some bytes of an object first hold, zero-extended; None if that is an address."""
    found = 0
    for at, width, value in item.initial:
        if at < offset + size and offset < at + width:
            if (number := value_of(value)) is None:
                return None
            found |= (number & ALL_BITS) << (at - offset + 8) * 8 >> 64
    return signed(found & ((1 << size * 8) - 1))
