"""Symbolic 64-bit words, in a normal form that makes most equal values the same object.

A truth value is a word that is 0 or 1. Sums are linear forms, and masks and constant shifts are slices of bits, so a
field that is stored in a word and loaded again is the field. A table is a term too, indexed by byte offset.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable
from functools import cache, reduce
from math import gcd
from typing import Any

ONES = (1 << 64) - 1
OUTSIDE = "outside"  # the origin of whatever is not known to point into a private object
_NOTHING: frozenset[Any] = frozenset()
_FOREIGN: frozenset[Any] = frozenset({OUTSIDE})


class Term:
    """`mask` has the bits that may be set, `undefined` those that C leaves indeterminate, and `origins` the objects
    whose addresses the value may have been made from."""

    __slots__ = ("args", "data", "mask", "number", "op", "origins", "symbols", "undefined")

    def __init__(self, op: str, args: tuple[Term, ...], data: Any, mask: int) -> None:
        self.op, self.args, self.data, self.mask, self.number = op, args, data, mask, len(_made)
        self.symbols: frozenset[Term] = _NOTHING.union(*[arg.symbols for arg in args])
        self.origins: frozenset[Any] = _origins(self)
        self.undefined = 0

    @property
    def value(self) -> int | None:
        return self.data if self.op == "const" else None

    def __repr__(self) -> str:
        if not self.args:
            return hex(self.data) if self.op == "const" else str(self.data[0])
        return f"{self.op}{'' if self.data is None else [self.data]}{self.args}"


_made: dict[tuple[Any, ...], Term] = {}


def _make(op: str, args: tuple[Term, ...] = (), data: Any = None, mask: int = ONES) -> Term:
    if not mask and args and op not in ("store", "choice"):
        return ZERO
    key = (op, args, data)
    if key not in _made:
        _made[key] = Term(op, args, data, mask)
    return _made[key]


def _origins(term: Term) -> frozenset[Any]:
    if term.op in ("ite", "choice"):
        return term.args[1].origins | term.args[2].origins
    if term.op == "store":
        return term.args[0].origins | term.args[2].origins
    if term.op == "select":
        table, found = term.args[0], _NOTHING
        while table.op == "store":
            table, index, word = table.args
            found |= word.origins if eq(index, term.args[1]) is not ZERO else _NOTHING
        return found | table.origins
    if term.op in ("shl", "lshr", "ashr"):
        return term.args[0].origins | _FOREIGN
    if term.op in ("zero", "ult", "slt") or not term.mask:
        return _NOTHING
    found = _NOTHING.union(*[arg.origins for arg in term.args])
    if term.op == "sum":  # a pointer plus an index points where the pointer does
        pointers = [k for k, arg in zip(term.data[1], term.args, strict=True) if is_pointer(arg)]
        if sum(pointers) == 1 and all(is_pointer(arg) or arg.origins <= _FOREIGN for arg in term.args):
            return found - _FOREIGN
    return found | _FOREIGN


def is_pointer(term: Term) -> bool:
    return bool(term.origins) and OUTSIDE not in term.origins


def const(value: int) -> Term:
    value &= ONES
    return _made.get(("const", (), value)) or _make("const", (), value, value)


def symbol(name: Any, mask: int = ONES, origins: frozenset[Any] = _FOREIGN, op: str = "symbol") -> Term:
    """An unknown word; or with another `op` an unknown "table", or the "address" of the object that is its name."""
    term = _make(op, (), (name, mask, origins), mask)
    term.symbols, term.origins = frozenset({term} if op != "address" else ()), origins
    return term


ZERO, ONE = const(0), const(1)
ZEROS = _make("zeros", (), ("zeros",), 0)
UNDEFINED = symbol("undefined", origins=_NOTHING)
UNDEFINED.undefined = ONES


def low(bits: int) -> int:
    return (1 << bits) - 1


def signed(value: int, bits: int = 64) -> int:
    return (value & low(bits)) - ((value >> (bits - 1) & 1) << bits)


def _shifted(mask: int, by: int) -> int:
    return (mask << by) & ONES if by >= 0 else mask >> -by


# Linear forms

Linear = tuple[int, dict[Term, int]]


def linear(term: Term) -> Linear:
    if term.op == "sum":
        return term.data[0], dict(zip(term.args, term.data[1], strict=True))
    return (signed(term.data), {}) if term.op == "const" else (0, {term: 1})


def _span(offset: int, parts: Iterable[tuple[Term, int]]) -> tuple[int, int]:
    """The least and the most that a linear form can be, over the integers."""
    ends = [k * part.mask for part, k in parts]
    return offset + sum(end for end in ends if end < 0), offset + sum(end for end in ends if end > 0)


def total(offset: int, parts: Iterable[tuple[Term, int]], bits: int = 64) -> Term:
    """offset + Σ k·part, of which only the lowest `bits` are right."""
    factors: dict[Term, int] = {}
    for part, k in parts:
        inner, more = linear(part)
        offset += k * inner
        for atom, j in more.items():
            factors[atom] = factors.get(atom, 0) + k * j
    kept = sorted(((a, signed(k, bits)) for a, k in factors.items() if k & low(bits)), key=lambda p: p[0].number)
    offset = signed(offset, bits)
    if not kept:
        return const(offset)
    if len(kept) == 1 and kept[0][1] == 1 and not offset:
        return kept[0][0]
    least, most = _span(offset, kept)
    steps = reduce(int.__or__, [k * (atom.mask & -atom.mask) for atom, k in kept], offset) & ONES
    mask = (low(most.bit_length()) if least >= 0 and most <= ONES else ONES) & -(steps & -steps)
    return _make("sum", tuple(atom for atom, _ in kept), (offset, tuple(k for _, k in kept)), mask)


@cache
def add(a: Term, b: Term) -> Term:
    return total(0, ((a, 1), (b, 1)))


@cache
def sub(a: Term, b: Term) -> Term:
    difference = total(0, ((a, 1), (b, -1)))
    for x in a.args if a.op == "xor" and b in a.args else ():
        if x.op == "sext" and b is ashr(x, const(63)):  # the magnitude of x, which is no wider than x
            return extract(difference, 0, x.data)
    return difference


@cache
def mul(a: Term, b: Term) -> Term:
    if a.op == "const" or b.op == "const":
        return total(0, ((b, a.data) if a.op == "const" else (a, b.data),))
    return _make("mul", _ordered(a, b), None, low(min((a.mask * b.mask).bit_length(), 64)))


def _ordered(a: Term, b: Term) -> tuple[Term, Term]:
    return (a, b) if a.number < b.number else (b, a)


@cache
def modulo(term: Term, bits: int) -> Term:
    """The simplest term with the same lowest bits."""
    if term.op == "sext" and term.data >= bits:
        return modulo(term.args[0], bits)
    if term.op == "bits" and term.data[0] == 0 and len(term.args) == 1:
        (shift, mask), source = term.data[1][0], term.args[0]
        if shift == 0 and not source.mask & low(bits) & ~mask:
            return modulo(source, bits)
    if term.op == "sum":
        offset, parts = linear(term)
        return total(offset, [(modulo(part, bits), k) for part, k in parts.items()], bits)
    if term.op == "mul":
        return mul(modulo(term.args[0], bits), modulo(term.args[1], bits))
    return term


# Slices of bits

Slice = tuple[Term, int, int]  # (source << shift) & mask


def _slices(term: Term) -> tuple[int, list[Slice]]:
    if term.op == "const":
        return term.data, []
    if term.op == "bits":
        return term.data[0], [(source, by, mask) for source, (by, mask) in zip(term.args, term.data[1], strict=True)]
    if term.op == "sum" and len(term.args) == 1 and not term.data[0] and (k := term.data[1][0] & ONES) & (k - 1) == 0:
        return _moved(term.args[0], k.bit_length() - 1, ONES)
    return 0, [(term, 0, term.mask)]


def _moved(term: Term, by: int, keep: int) -> tuple[int, list[Slice]]:
    fixed, slices = _slices(term)
    return _shifted(fixed, by) & keep, [(s, shift + by, _shifted(mask, by) & keep) for s, shift, mask in slices]


def _joined(fixed: int, slices: list[Slice]) -> Term:
    """Slices that do not overlap each other or the fixed bits, as one term."""
    masks: dict[tuple[Term, int], int] = {}
    while slices:
        source, shift, mask = slices.pop()
        if not (mask := mask & _shifted(source.mask, shift)):
            continue
        needed = mask.bit_length() - shift
        if needed < 64 and source.op in ("sum", "sext", "mul") and (plain := modulo(source, needed)) is not source:
            more_fixed, more = _moved(plain, shift, mask)
            fixed |= more_fixed
            slices += more
        else:
            key = (source, 0 if source is UNDEFINED else shift)
            masks[key] = masks.get(key, 0) | mask
    if not masks:
        return const(fixed)
    kept = sorted(masks.items(), key=lambda item: item[1])
    (source, shift), mask = kept[0]
    if len(kept) == 1 and not fixed and shift >= 0 and mask == _shifted(source.mask, shift):
        return total(0, ((source, 1 << shift),))
    data = (fixed, tuple((shift, mask) for (_, shift), mask in kept))
    term = _make("bits", tuple(source for (source, _), _ in kept), data, fixed | sum(masks.values()))
    term.undefined = masks.get((UNDEFINED, 0), 0)
    return term


@cache
def is_numeral(term: Term, depth: int = 4) -> bool:
    """Whether it is a constant, or a choice among a few."""
    return term.op == "const" or (
        depth > 0 and term.op == "ite" and all(is_numeral(x, depth - 1) for x in term.args[1:])
    )


@cache
def moved(term: Term, by: int, keep: int = ONES) -> Term:
    """(term << by) & keep, where a negative count shifts right."""
    if is_numeral(term) and term.args:
        return ite(term.args[0], moved(term.args[1], by, keep), moved(term.args[2], by, keep))
    if by >= 0 and not term.undefined and not _shifted(term.mask, by) & ~keep:
        return total(0, ((term, 1 << by),))
    return _joined(*_moved(term, by, keep))


def extract(term: Term, start: int, bits: int) -> Term:
    return moved(term, -start, low(bits))


def insert(word: Term, start: int, bits: int, value: Term) -> Term:
    field = low(bits) << start & ONES
    return or_(moved(word, 0, ONES & ~field), moved(value, start, field))


@cache
def and_(a: Term, b: Term) -> Term:
    if a.op == "const" or b.op == "const":
        return moved(b, 0, a.data) if a.op == "const" else moved(a, 0, b.data)
    if a.undefined or b.undefined:
        return moved(UNDEFINED, 0, a.mask & b.mask)
    if a.mask == b.mask == 1 and a is is_zero(b):
        return ZERO
    return a if a is b else _make("and", _ordered(a, b), None, a.mask & b.mask)


@cache
def or_(a: Term, b: Term) -> Term:
    if a.op == "const" or b.op == "const":
        a, b = (a, moved(b, 0, ONES & ~a.data)) if a.op == "const" else (b, moved(a, 0, ONES & ~b.data))
    if not a.mask or not b.mask:
        return a if a.mask else b
    if not a.mask & b.mask:
        (first, some), (second, more) = _slices(a), _slices(b)
        return _joined(first | second, some + more)
    if a.undefined or b.undefined:
        return moved(UNDEFINED, 0, a.mask | b.mask)
    if a.mask == b.mask == 1:
        return is_zero(and_(is_zero(a), is_zero(b)))
    return a if a is b else _make("or", _ordered(a, b), None, a.mask | b.mask)


@cache
def xor(a: Term, b: Term) -> Term:
    if a.op == "const":
        if b.op == "const":
            return const(a.data ^ b.data)
        a, b = b, a
    if not a.mask & b.mask:
        return or_(a, b)
    if b.op == "const" and not a.mask & ~b.data:
        return is_zero(a) if b is ONE else sub(b, a)
    return ZERO if a is b else _make("xor", _ordered(a, b), None, a.mask | b.mask)


@cache
def sext(term: Term, bits: int) -> Term:
    term = extract(term, 0, bits)
    if bits == 64 or not term.mask >> (bits - 1):
        return term
    if term.undefined:
        sign = extract(term, bits - 1, 1)
        return or_(term, moved(UNDEFINED if sign.undefined else sub(ZERO, sign), 0, ONES & ~low(bits)))
    if term.op == "bits" and (source := term.args[0]).op == "sext" and term is extract(source, 0, bits):
        return source
    return const(signed(term.data, bits)) if term.op == "const" else _make("sext", (term,), bits)


def defined(term: Term, junk: Term = ZERO) -> Term:
    """With the bits of `junk` in place of those that are indeterminate."""
    return or_(moved(term, 0, ONES & ~term.undefined), moved(junk, 0, term.undefined)) if term.undefined else term


# Shifts, which give zero or the sign for counts past 63


def shl(a: Term, by: Term) -> Term:
    return moved(a, min(by.data, 64)) if by.op == "const" else _make("shl", (a, by), None, ONES if a.mask else 0)


def lshr(a: Term, by: Term) -> Term:
    if by.op != "const":
        return _make("lshr", (a, by), None, low(a.mask.bit_length()))
    return ZERO if by.data > 63 else _quotient(a, by.data) or moved(a, -by.data)


def lane(word: Term, shift: Term, bits: int) -> Term:
    """The field at a place that is not fixed. `shift` is a multiple of `bits`, and below 64."""
    if word.op == "put" and word.args[1] is shift and word.data == bits:
        return word.args[2]
    return extract(lshr(word, shift), 0, bits)


def put(word: Term, shift: Term, bits: int, value: Term) -> Term:
    if shift.op == "const":
        return insert(word, shift.data, bits, value)
    if word.op == "put" and word.args[1] is shift and word.data == bits:
        word = word.args[0]
    return _make("put", (word, shift, extract(value, 0, bits)), bits)


def ashr(a: Term, by: Term) -> Term:
    if by.op != "const":
        return _make("ashr", (a, by))
    return sext(moved(a, -min(by.data, 63)), 64 - min(by.data, 63))


# Division, where x / 0 is 0 and x % 0 is x


def udiv(a: Term, b: Term) -> Term:
    if b.op == "const" and (a.op == "const" or b.data & (b.data - 1) == 0):
        return ZERO if b is ZERO else const(a.data // b.data) if a.op == "const" else moved(a, 1 - b.data.bit_length())
    return _make("udiv", (a, b), None, low((a.mask // (b.value or 1)).bit_length()))


def urem(a: Term, b: Term) -> Term:
    if b.op != "const":
        return _make("urem", (a, b), None, low(a.mask.bit_length()))
    if b.data & (b.data - 1) == 0:
        return and_(a, const(b.data - 1))
    return sub(a, mul(udiv(a, b), b))


def _with_sign(term: Term, of: Term) -> Term:
    sign = ashr(of, const(63))
    return sub(xor(term, sign), sign)


def sdiv(a: Term, b: Term) -> Term:
    return _with_sign(udiv(_with_sign(a, a), _with_sign(b, b)), xor(a, b))


def srem(a: Term, b: Term) -> Term:
    if b.op == "const":
        return sub(a, mul(sdiv(a, b), b))
    return _with_sign(urem(_with_sign(a, a), _with_sign(b, b)), a)


def mulhi(a: Term, b: Term) -> Term:
    """The upper word of the unsigned product."""
    if a.op == b.op == "const":
        return const(a.data * b.data >> 64)
    return _make("mulhi", (a, b), None, low((a.mask * b.mask >> 64).bit_length()))


def _scaled(term: Term) -> tuple[Term, int] | None:
    """A term as x·m, if that product cannot wrap."""
    offset, parts = linear(term)
    m = gcd(offset, *parts.values()) or 1
    x = total(offset // m, [(part, k // m) for part, k in parts.items()])
    return (x, m) if parts and x.mask * m <= ONES else None


def _quotient(term: Term, shift: int) -> Term | None:
    """Recognises x·m >> s as x / d, by Granlund and Montgomery's condition: m·d - 2^s, times the most x can be, is
    below 2^s. Where x·m needs more than a word, it is written ((x - u >> 1) + u) >> s, with u the upper part."""
    found = [(*product, shift)] if (product := _scaled(term)) else []
    for upper in term.args if term.op == "sum" and len(term.args) == 2 else ():
        if upper.op == "mulhi" and upper.args[1].op == "const":
            x, m, width = upper.args[0], upper.args[1].data, 64
        elif (product := _upper_half(upper)) and product[1] >> 32 == 0:
            x, m, width = *product, 32
        else:
            continue
        if term is add(moved(sub(x, upper), -1), upper):
            found.append((x, m + (1 << width), width + 1 + shift))
    for x, m, s in found:
        d = -(-(1 << s) // m)
        if m & (m - 1) and 1 < d <= ONES and (m * d - (1 << s)) * x.mask < 1 << s:
            return udiv(x, const(d))
    return None


def _upper_half(term: Term) -> tuple[Term, int] | None:
    return _scaled(term.args[0]) if term.op == "bits" and term is moved(term.args[0], -32) else None


# Truth values


@cache
def is_zero(term: Term) -> Term:
    if term.op == "const" or (term.op == "bits" and term.data[0]):
        return ONE if term is ZERO else ZERO
    if term.op == "sext":
        return is_zero(term.args[0])
    if term.op == "zero" and term.args[0].mask == 1:
        return term.args[0]
    if term.op == "bits" and len(term.args) == 1:
        source, (shift, mask) = term.args[0], term.data[1][0]
        if shift and mask != 1:
            return is_zero(moved(source, 0, _shifted(mask, -shift)))
        if source.op == "sum" and not shift and mask & (mask + 1) == 0:
            least, most = _span(source.data[0], zip(source.args, source.data[1], strict=True))
            if -mask <= least and most <= mask:
                return is_zero(source)
    if term.op == "sum":
        least, most = _span(term.data[0], zip(term.args, term.data[1], strict=True))
        if 0 < least <= most <= ONES or -ONES <= least <= most < 0:
            return ZERO
        steps = reduce(int.__or__, [k * (a.mask & -a.mask) for a, k in zip(term.args, term.data[1], strict=True)])
        if term.data[0] & ((steps & -steps) - 1) & ONES:
            return ZERO
        if term.data[1][0] < 0 and term.data[1][0] != -(1 << 63):
            return is_zero(sub(ZERO, term))
        if len(term.args) == 1 and term.args[0].mask == 1 and term.data == (-1, (1,)):
            return term.args[0]
    offset, parts = linear(term)
    for choice, k in parts.items() if len(parts) == 1 else ():
        if choice.op == "ite" and choice.mask > 1 and any(map(is_numeral, choice.args[1:])):
            return ite(choice.args[0], *(is_zero(total(offset, [(arm, k)])) for arm in choice.args[1:]))
    return _make("zero", (term,), None, 1)


def truth(term: Term) -> Term:
    return is_zero(is_zero(term))


def eq(a: Term, b: Term) -> Term:
    return ONE if a is b else is_zero(sub(a, b))


@cache
def ult(a: Term, b: Term) -> Term:
    if a is b or (b.mask <= a.data if a.op == "const" else not b.mask):
        return ZERO
    if b.op == "const" and a.mask < b.data:
        return ONE
    return truth(b) if a is ZERO else is_zero(a) if b is ONE else _make("ult", (a, b), None, 1)


def ule(a: Term, b: Term) -> Term:
    return is_zero(ult(b, a))


def slt(a: Term, b: Term) -> Term:
    if a.op == b.op == "const":
        return const(signed(a.data) < signed(b.data))
    return ult(a, b) if not (a.mask | b.mask) >> 63 else _make("slt", (a, b), None, 1)


def both(conditions: Iterable[Term]) -> Term:
    return reduce(and_, sorted(conditions, key=lambda term: term.number), ONE)


def implies(a: Term, b: Term) -> Term:
    return or_(is_zero(a), b)


@cache
def ite(condition: Term, a: Term, b: Term) -> Term:
    """The two must have the same indeterminate bits."""
    if a is b or condition.op == "const":
        return b if condition is ZERO else a
    if a.op in _TABLES:
        return _make("choice", (condition, a, b), None, a.mask | b.mask)
    if condition.op == "zero" and condition.args[0].mask == 1:
        return ite(condition.args[0], b, a)
    for fixed, other, when in ((a, b, condition), (b, a, is_zero(condition))):
        if fixed.op == "const" and a.mask | b.mask == 1 and not other.undefined:
            return or_(when, other) if fixed is ONE else and_(is_zero(when), other)
    if a.op == "bits" or b.op == "bits":  # fields that the two share stay fields
        same = sum(part[2] for part in set(_slices(a)[1]) & set(_slices(b)[1]))
        if same:
            return or_(moved(a, 0, same), ite(condition, moved(a, 0, ONES & ~same), moved(b, 0, ONES & ~same)))
    for rest, other, when in ((a, b, is_zero(condition)), (b, a, condition)):
        if rest.op == "urem":  # a mask is the remainder for a power of two
            x, less = rest.args[0], sub(rest.args[1], ONE)
            if when is is_zero(and_(rest.args[1], less)) and other is and_(x, less):
                return rest
    return _make("ite", (condition, a, b), None, a.mask | b.mask)


# Tables of words

_TABLES = ("table", "zeros", "store", "choice")


def is_table(term: Term) -> bool:
    return term.op in _TABLES


def store(table: Term, index: Term, word: Term) -> Term:
    if table.op == "store" and table.args[1] is index:
        table = table.args[0]
    return _make("store", (table, index, word), None, table.mask | word.mask)


@cache
def select(table: Term, index: Term) -> Term:
    while table.op == "store" and (hit := eq(table.args[1], index)).op == "const":
        if hit is ONE:
            return table.args[2]
        table = table.args[0]
    if table.op == "choice":
        return ite(table.args[0], select(table.args[1], index), select(table.args[2], index))
    return _make("select", (table, index), None, table.mask)


BINARY: dict[str, Callable[[Term, Term], Term]] = {
    "add": add, "sub": sub, "mul": mul, "and": and_, "or": or_, "xor": xor, "shl": shl, "lshr": lshr, "ashr": ashr,
    "udiv": udiv, "urem": urem, "sdiv": sdiv, "srem": srem, "mulhi": mulhi, "eq": eq, "ult": ult, "ule": ule,
    "slt": slt, "ne": lambda a, b: is_zero(eq(a, b)), "ugt": lambda a, b: ult(b, a), "uge": lambda a, b: ule(b, a),
    "sgt": lambda a, b: slt(b, a), "sle": lambda a, b: is_zero(slt(b, a)), "sge": lambda a, b: is_zero(slt(a, b)),
}  # fmt: skip
_MAKERS: dict[str, Callable[..., Term]] = {"zero": is_zero, "ite": ite, "choice": ite, "store": store, "select": select}


class Substitution:
    """Puts terms in the place of symbols, all at once."""

    def __init__(self, values: dict[Term, Term]) -> None:
        self._made, self._holes = dict(values), frozenset(values)

    def changes(self, symbols: frozenset[Term]) -> bool:
        return not self._holes.isdisjoint(symbols)

    def __call__(self, term: Term) -> Term:
        if term not in self._made and self.changes(term.symbols):
            args = tuple(map(self, term.args))
            self._made[term] = term if args == term.args else _remade(term, args)
        return self._made.get(term, term)


def _remade(term: Term, args: tuple[Term, ...]) -> Term:
    if term.op == "sum":
        return total(term.data[0], zip(args, term.data[1], strict=True))
    if term.op == "bits":
        parts = (moved(arg, *place) for arg, place in zip(args, term.data[1], strict=True))
        return reduce(or_, parts, const(term.data[0]))
    if term.op == "put":
        return put(args[0], args[1], term.data, args[2])
    return sext(args[0], term.data) if term.op == "sext" else (_MAKERS.get(term.op) or BINARY[term.op])(*args)
