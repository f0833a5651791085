"""Ranges hold every value, and simplification changes none."""

from hypothesis import given, settings
from hypothesis import strategies as st

from c2pnk.analysis import ranges
from c2pnk.ir import build, walk
from c2pnk.ir.nodes import Binary, Const, Var, Wrap
from c2pnk.ir.types import Int
from c2pnk.passes.simplify import algebra

TYPES = [Int(bits, signed) for bits in (6, 8, 16, 32) for signed in (False, True)] + [Int(1, False)]
VARIABLES = [Var(f"v{n}", type_) for n, type_ in enumerate([*TYPES, Int(64, True)])]
EDGES = [
    build.signed(sign * (1 << bits) + step)
    for bits in (0, 1, 3, 8, 16, 31, 32, 63)
    for step in (-1, 0)
    for sign in (1, -1)
]
OPERATORS = sorted({"+", "-", "*", "&", "|", "^"} | build.TRUTHS | build.DIVISIONS)
SEEDED = settings(max_examples=1500, derandomize=True, deadline=None, database=None)

numbers = st.sampled_from(EDGES)
leaves = st.sampled_from(VARIABLES) | st.builds(Const, numbers, st.sampled_from(["", "NAMED"]))
expressions = st.recursive(
    leaves,
    lambda inner: (
        st.builds(Binary, st.sampled_from(OPERATORS), inner, inner)
        | st.builds(
            Binary, st.sampled_from(sorted(build.SHIFTS)), inner, st.sampled_from([0, 1, 8, 16, 32, 63]).map(Const)
        )
        | st.builds(Wrap, inner, st.sampled_from(TYPES))
    ),
    max_leaves=6,
)


def value(expr, values):
    """None if it divides by zero."""
    if isinstance(expr, Binary):
        left, right = value(expr.left, values), value(expr.right, values)
        return None if None in (left, right) else build.evaluate(expr.operator, left, right)
    if isinstance(expr, Wrap):
        operand = value(expr.operand, values)
        return None if operand is None else build.wrapped(operand, expr.type)
    return values[expr] if isinstance(expr, Var) else expr.value


@SEEDED
@given(expressions, st.lists(numbers, min_size=3, max_size=3))
def test_ranges_and_rewrites_agree_with_evaluation(expr, samples):
    for shift in range(3):
        values = {var: build.wrapped(samples[(n + shift) % 3], var.type) for n, var in enumerate(VARIABLES)}
        spread = {var: sorted((values[var], build.wrapped(samples[shift], var.type))) for var in VARIABLES[::2]}
        known = {var: tuple(ends) for var, ends in spread.items()}
        if (expected := value(expr, values)) is None:
            continue
        low, high = ranges.of(expr, known)
        assert low <= expected <= high
        for var, (low, high) in ranges.refinements(expr if expected else build.negate(expr), known).items():
            assert low <= values[var] <= high
        for step in (algebra.readable, algebra.fast):
            assert (
                value(walk.bottom_up(lambda node, step=step, known=known: step(node, known))(expr), values) == expected
            )
