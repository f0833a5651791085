"""The arithmetic that the checker replaces by its meaning is proved here, over the integers."""

from pathlib import Path

import z3

from c2pnk.pancake import tree
from c2pnk.pancake.parser import parse
from c2pnk.pancake.preprocess import preprocess
from c2pnk.prove import routines, terms
from c2pnk.search.samples import Sample

W = 2**64
TEXT = Path(routines.__file__).with_suffix(".pnk").read_text()
FUNCTIONS = {node.name: node for node in parse(preprocess(TEXT, "routines.pnk"))}


def valid(given, claim):
    solver = z3.Solver()
    solver.set(timeout=20_000)
    solver.add(given, z3.Not(claim))
    return solver.check() == z3.unsat


class Run:
    """Straight code over the integers. `needs` has what makes that the same as over words."""

    def __init__(self, **variables):
        self.variables, self.needs, self.when = variables, [], True

    def value(self, node):
        if not isinstance(node, tree.Binary):
            return z3.IntVal(node.value) if isinstance(node, tree.Number) else self.variables[node.name]
        a, b = self.value(node.left), self.value(node.right)
        if node.operator in ("<=+", ">=+"):
            return a <= b if node.operator == "<=+" else a >= b
        if node.operator in (">>>", "&"):
            assert node.operator == ">>>" or node.right.value == 2**32 - 1
            return a / 2**node.right.value if node.operator == ">>>" else a % 2**32
        result = (
            a * 2**node.right.value if node.operator == "<<" else {"-": a - b, "*": a * b}.get(node.operator, a + b)
        )
        is_apart = a % (2 * b) == 0 if node.operator == "|" else True  # b is a power of two
        self.needs.append(z3.Implies(self.when, z3.And(result >= 0, result < W, is_apart)))
        return result

    def run(self, body):
        for node in body:
            if isinstance(node, tree.If):
                self.when = self.value(node.condition)
                self.run(node.then)
                self.when = True
            else:
                value = self.value(node.value)
                self.variables[node.name] = z3.If(self.when, value, self.variables.get(node.name, value))
        return self.variables


def check_long_division(function):
    """Each loop has an invariant for each power of two that `bit` can be, and `bit` only grows, then only shrinks."""
    grow, shrink = (node for node in function.body if isinstance(node, tree.While))
    x0, y0, x, above = z3.Ints("x0 y0 x above")
    words = z3.And(x0 >= 0, x0 < W, y0 > 0, y0 < W)
    for bit in (2**k for k in range(64)):
        run = Run(x=x0, y=y0 * bit, bit=z3.IntVal(bit))
        given, goes_on = z3.And(words, y0 * bit < W), run.value(grow.condition)
        after = run.run(grow.body)
        assert valid(z3.And(given, goes_on), z3.And(*run.needs, after["y"] == y0 * 2 * bit, after["bit"] == 2 * bit))
        assert valid(z3.And(given, z3.Not(goes_on)), x0 < 2 * y0 * bit)

        # Before: x0 = 2·bit·above·y0 + x, and x < 2·y. After: the same for bit / 2.
        given = z3.And(given, x >= 0, x < 2 * y0 * bit, x < W, above >= 0, 2 * bit * above < W)
        run = Run(x=x, y=y0 * bit, bit=z3.IntVal(bit), times=2 * bit * above)
        after, fits = run.run(shrink.body), z3.If(x >= y0 * bit, 1, 0)
        claims = [after["x"] == x - fits * y0 * bit, after["x"] < y0 * bit, after["bit"] == bit // 2, *run.needs]
        claims += [after["y"] == y0 * (bit // 2)] * (bit > 1)
        claims += [after["times"] == bit * (2 * above + fits)] * (function.name == "divide")
        assert valid(given, z3.And(claims))


def test_long_division():
    check_long_division(FUNCTIONS["divide"])
    check_long_division(FUNCTIONS["remainder"])


def test_the_upper_word_of_a_product():
    a, b, c, d = halves = z3.Ints("a b c d")
    run, body = Run(x=a * 2**32 + b, y=c * 2**32 + d), FUNCTIONS["multiply_high"].body
    run.run(body[:-1])
    result, products = run.value(body[-1].value), z3.Ints("ac ad bc bd")
    x, y = a * 2**32 + b, c * 2**32 + d
    parts = [(x / 2**32, a), (x % 2**32, b), (y / 2**32, c), (y % 2**32, d)]
    assert valid(z3.And([z3.And(h >= 0, h < 2**32) for h in halves]), z3.And([p == q for p, q in parts]))
    ac, ad, bc, bd = products
    claim = z3.And(*run.needs, result == (ac * W + (ad + bc) * 2**32 + bd) / W)
    claim = z3.substitute(z3.substitute(claim, *parts), (a * c, ac), (a * d, ad), (b * c, bc), (b * d, bd))
    assert valid(z3.And([z3.And(p >= 0, p <= (2**32 - 1) ** 2) for p in products]), claim)


def test_the_remainder_in_line():
    """`step` stays a multiple of the divisor and never wraps. `rest` falls, or stays while `step` grows."""
    rest, divisor, times = z3.Ints("rest divisor times")
    step = divisor * times
    given = z3.And(divisor > 0, times > 0, step <= rest, rest < W)
    assert valid(z3.And(given, rest / 2 >= step), 2 * step <= rest)
    assert valid(z3.And(given, rest / 2 < step), z3.And(rest - step >= 0, rest - step < rest))
    sample = Sample()
    for x, y in [(0, 1), (7, 3), (W - 1, 1), (W - 1, 10), (W - 1, W - 2), (2**63, 2**63 + 1), (12345678, 254)]:
        now = (terms.ONE, terms.const(x), terms.const(y))
        while (turn := routines.reduction_turn(*now[1:], terms.const(y)))[0] is terms.ONE:
            now = turn
        assert sample.value(now[1]) == x % y


def test_a_routine_that_differs_is_not_recognised():
    def recognised(text):
        return set(routines.recognise({node.name: node for node in parse(preprocess(text, "x.pnk"))}))

    assert recognised(TEXT.replace("bit", "place")) == {"divide", "remainder", "multiply_high", "compare"}
    assert recognised(TEXT.replace("x >=+ y", "x >+ y")) == {"multiply_high", "compare"}
