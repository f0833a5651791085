"""LLVM's intrinsics on integers, and each target's `va_list`."""

from collections.abc import Callable
from functools import partial

from c2pnk.prove import terms
from c2pnk.prove.code import Unknown
from c2pnk.prove.terms import ONE, ZERO, Term, const, eq, extract, is_zero, ite, sext

# Its size, the offset of its pointer to the arguments in memory, and the words that say that none is in a register.
VA_LIST = {"aarch64": (32, 0, {24: 0}), "riscv64": (8, 0, {}), "x86_64": (24, 8, {0: 176 << 32 | 48})}


def overflows(op: str, is_signed: bool, bits: int, a: Term, b: Term) -> Term:
    if is_signed:
        a, b = sext(a, bits), sext(b, bits)
    result = terms.BINARY[op](a, b)
    if bits <= 32:
        return is_zero(eq(result, sext(result, bits) if is_signed else extract(result, 0, bits)))
    if bits < 64 or (op == "mul" and is_signed):
        raise Unknown("a test for overflow at this width")
    if op == "mul":
        return terms.truth(terms.mulhi(a, b))
    if not is_signed:
        return terms.ult(result, a) if op == "add" else terms.ult(a, b)
    return terms.xor(terms.slt(result, a) if op == "add" else terms.slt(a, result), terms.slt(b, ZERO))


def _permuted(unit: int, bits: int, x: Term) -> Term:
    return terms.total(0, [(extract(x, at, unit), 1 << (bits - unit - at)) for at in range(0, bits, unit)])


def zeros(is_leading: bool, x: Term) -> Term:
    count = const(64)
    for before in reversed(range(64)):
        count = ite(extract(x, 63 - before if is_leading else before, 1), const(before), count)
    return count


def _count(name: str, bits: int, x: Term, not_for_zero: Term) -> Term:
    if name == "ctlz":
        return terms.sub(zeros(True, x), const(64 - bits))
    return zeros(False, x if not_for_zero is ONE else terms.or_(x, const(1 << bits)))


def _funnel(is_left: bool, bits: int, a: Term, b: Term, by: Term) -> Term:
    by = terms.and_(by, const(bits - 1))
    rest = terms.sub(const(bits), by)
    return terms.or_(terms.shl(a, by if is_left else rest), terms.lshr(b, rest if is_left else by))


def meaning(name: list[str], bits: int) -> tuple[list[Callable[..., Term]], Callable[..., Term]]:
    """A function for each result, and one that says when they are defined."""
    if name[1:3] == ["with", "overflow"]:
        test = partial(overflows, name[0][1:], name[0][0] == "s", bits)
        return [terms.BINARY[name[0][1:]], test], lambda *_: ONE
    if name[0] in ("ctlz", "cttz"):
        return [partial(_count, name[0], bits)], lambda x, not_for_zero: terms.implies(not_for_zero, terms.truth(x))
    simple: dict[str, Callable[..., Term]] = {
        "bswap": partial(_permuted, 8, bits),
        "bitreverse": partial(_permuted, 1, bits),
        "ctpop": lambda x: terms.total(0, [(extract(x, bit, 1), 1) for bit in range(bits)]),
        "abs": lambda x, _: ite(extract(x, bits - 1, 1), terms.sub(ZERO, x), x),
        "fabs": lambda x: extract(x, 0, bits - 1),
        "copysign": lambda x, y: terms.insert(y, 0, bits - 1, x),
        "fshl": partial(_funnel, True, bits),
        "fshr": partial(_funnel, False, bits),
    }
    if name[0] not in simple:
        raise Unknown(f"the intrinsic llvm.{'.'.join(name)}")
    return [simple[name[0]]], lambda *_: ONE


COMPARISONS = ("eq", "ne", "ult", "ule", "ugt", "uge", "slt", "sle", "sgt", "sge")


def _shifted(op: str, a: Term, b: Term, by: Term, _: Term) -> tuple[Term, Term]:
    """Shifts of words give zero past 63, which leaves just one of these three parts for each bit."""
    back, past = terms.sub(const(64), by), terms.sub(by, const(64))
    if op == "shl":
        return terms.shl(a, by), terms.or_(terms.or_(terms.shl(b, by), terms.lshr(a, back)), terms.shl(a, past))
    near = terms.or_(terms.lshr(a, by), terms.shl(b, back))
    return ite(terms.ult(by, const(64)), near, terms.BINARY[op](b, past)), terms.BINARY[op](b, by)


def wide(op: str, bits: int) -> Callable[..., tuple[Term, ...]]:
    """On 128-bit values, each given as its lower and its upper word. `bits` is the width that is extended."""
    add, sub, mul, f = terms.add, terms.sub, terms.mul, terms.BINARY.get(op, eq)
    meanings: dict[str, Callable[..., tuple[Term, ...]]] = {
        "zext": lambda a: (a, ZERO),
        "sext": lambda a: (sext(a, bits), terms.ashr(sext(a, bits), const(63))),
        "trunc": lambda a, _: (a,),
        "add": lambda a, b, c, d: (add(a, c), add(add(b, d), terms.ult(add(a, c), a))),
        "sub": lambda a, b, c, d: (sub(a, c), sub(sub(b, d), terms.ult(a, c))),
        "mul": lambda a, b, c, d: (mul(a, c), add(terms.mulhi(a, c), add(mul(a, d), mul(b, c)))),
        **dict.fromkeys(("and", "or", "xor"), lambda a, b, c, d: (f(a, c), f(b, d))),
        **dict.fromkeys(("shl", "lshr", "ashr"), partial(_shifted, op)),
        **dict.fromkeys(
            COMPARISONS, lambda a, b, c, d: (ite(eq(b, d), terms.BINARY[op.replace("s", "u")](a, c), f(b, d)),)
        ),
    }
    if op not in meanings:
        raise Unknown("a division of 128-bit values")
    return meanings[op]
