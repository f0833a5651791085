"""The normal form of terms keeps their values, by Python's arithmetic and by the solver's."""

# ruff: noqa: B023
import random

import pytest

from c2pnk.prove import terms
from c2pnk.prove.solver import Solver
from c2pnk.prove.terms import ONES, const, signed
from c2pnk.search.samples import Sample


def quotient(a, b):
    return 0 if b == 0 else abs(a) // abs(b) * (-1 if (a < 0) != (b < 0) else 1)


EXPECTED = {
    "add": lambda a, b: a + b,
    "sub": lambda a, b: a - b,
    "mul": lambda a, b: a * b,
    "and": lambda a, b: a & b,
    "or": lambda a, b: a | b,
    "xor": lambda a, b: a ^ b,
    "shl": lambda a, b: a << min(b, 64),
    "lshr": lambda a, b: a >> min(b, 64),
    "ashr": lambda a, b: signed(a) >> min(b, 64),
    "udiv": quotient,
    "urem": lambda a, b: a - b * quotient(a, b),
    "sdiv": lambda a, b: quotient(signed(a), signed(b)),
    "srem": lambda a, b: signed(a) - signed(b) * quotient(signed(a), signed(b)),
    "mulhi": lambda a, b: a * b >> 64,
    "eq": lambda a, b: a == b,
    "ne": lambda a, b: a != b,
    "ult": lambda a, b: a < b,
    "uge": lambda a, b: a >= b,
    "slt": lambda a, b: signed(a) < signed(b),
    "sle": lambda a, b: signed(a) <= signed(b),
}
NUMBERS = [
    0,
    1,
    2,
    3,
    7,
    8,
    16,
    24,
    31,
    32,
    48,
    63,
    255,
    0xFF00,
    0xFFFF,
    0xCCCCCCCD,
    2**31,
    2**32 - 1,
    2**63,
    -1,
    -8,
    -65536,
]


def expressions(chance, sample, operators):
    """Terms that are built from each other, each with the value that it should have."""
    made = []
    for bits in (1, 8, 16, 32, 64, 64):
        symbol = terms.symbol(f"x{len(made)}", terms.low(bits))
        sample.set(symbol, chance.choice([chance.getrandbits(64), *NUMBERS]) & symbol.mask)
        made.append((symbol, sample.value(symbol)))
    table, words = terms.ZEROS, {}
    for _ in range(40):
        number = chance.choice(NUMBERS) & ONES
        (a, x), (b, y), (c, z) = chance.choice(made[-4:]), chance.choice(made), chance.choice(made)
        b, y = (const(number), number) if chance.random() < 0.5 else (b, y)
        bits, op = (
            chance.choice([1, 8, 16, 32]),
            chance.choice([*operators, *["and", "add", "shl", "lshr"] * 2, *"12345678"]),
        )
        if op == "6":
            table, words = terms.store(table, terms.and_(c, const(24)), a), {**words, z & 24: x}
        term, value = {
            "1": lambda: (terms.sext(a, bits), signed(x, bits)),
            "2": lambda: (terms.extract(a, 0, bits), x & terms.low(bits)),
            "3": lambda: (terms.ite(terms.truth(c), a, b), x if z else y),
            "4": lambda: (terms.insert(a, 16, bits, b), x & ~(terms.low(bits) << 16) | (y & terms.low(bits)) << 16),
            "5": lambda: (terms.is_zero(a), x == 0),
            "6": lambda: (terms.select(table, terms.and_(b, const(24))), words.get(y & 24, 0)),
            "7": lambda: (
                terms.put(a, terms.and_(c, const(48)), 16, b),
                x & ~(0xFFFF << (z & 48)) | (y & 0xFFFF) << (z & 48),
            ),
            "8": lambda: (terms.lane(a, terms.and_(c, const(48)), 16), x >> (z & 48) & 0xFFFF),
        }.get(op, lambda: (terms.BINARY[op](a, b), EXPECTED[op](x, y)))()
        made.append((term, int(value) & ONES))
    return made


def test_simplifying_keeps_values():
    for seed in range(1500):
        sample = Sample()
        for term, value in expressions(random.Random(seed), sample, EXPECTED):
            assert (sample.value(term), value & ~term.mask) == (value, 0), seed


def test_substituting_keeps_values():
    """Each symbol is replaced by another term that has its value."""
    for seed in range(400):
        made = expressions(random.Random(seed), sample := Sample(), EXPECTED)
        values = {}
        for n, (symbol, value) in enumerate(made[:6]):
            other = terms.symbol(f"y{n}")
            sample.set(other, value + n & ONES)
            values[symbol] = (
                const(value) if (seed >> n) & 1 else terms.moved(terms.sub(other, const(n)), 0, symbol.mask)
            )
        filled = terms.Substitution(values)
        for term, value in made:
            assert sample.value(filled(term)) == value and filled(term).symbols.isdisjoint(values), seed


def test_the_solver_allows_the_true_values():
    solver = Solver(60)
    for seed in range(60):
        made = expressions(random.Random(seed), Sample(), EXPECTED)
        assert solver.example(frozenset(terms.eq(term, const(value)) for term, value in made), [terms.ONE]), seed


@pytest.mark.parametrize(("factor", "is_exact"), [(0xCCCCCCCD, True), (0xCCCCCCCC, False), (0xCCCCCCCE, False)])
def test_only_an_exact_reciprocal_is_a_division(factor, is_exact):
    for x in (terms.symbol("x", 2**32 - 1), terms.add(terms.symbol("y", 2**31 - 1), const(65))):
        assert (terms.lshr(terms.mul(x, const(factor)), const(35)) is terms.udiv(x, const(10))) == is_exact
