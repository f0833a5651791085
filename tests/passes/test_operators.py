"""Each integer operator at each width and signedness, against a model that the native compiler confirms."""

import subprocess
import tempfile
from pathlib import Path

import pytest
from c_arithmetic import ARITHMETIC, ASSIGNMENTS, CAST, INT, OPERATORS, STEPS, TESTS, TYPES, UNARY, Case, program
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st
from support import BACKENDS, needs_program

from c2pnk.pipeline import translate
from c2pnk.request import Request, Source
from c2pnk.toolchain.backend import choose_backend
from c2pnk.toolchain.program import as_program, run_translation

pytestmark = needs_program("cc")


def edge_cases(type_):
    edges = tuple(type_.edges())
    counts = tuple(sorted({0, 1, 7, type_.bits // 2, type_.bits - 1, 31}))
    for name in (*ARITHMETIC, *TESTS, *ASSIGNMENTS):
        is_shift = name.startswith(("<<", ">>"))
        yield Case(name, type_, edges, *((INT, counts) if is_shift else (type_, edges)))
    for name in UNARY:
        yield Case(name, INT, 0, type_, edges)
    for name in STEPS:
        yield Case(name, type_, edges, INT, 1)
    for other in TYPES:
        yield Case(CAST, other, 0, type_, edges)
    for divisor in sorted({type_.convert(d) for d in (1, -1, 7, 10, 16, -16, 65, type_.least, type_.most)}):
        yield from (Case(name, type_, edges, type_, divisor) for name in ("/", "%"))
    for count in (1, type_.bits // 2, type_.bits - 1):
        yield from (Case(name, type_, edges, INT, count) for name in ("<<", ">>"))


def values(type_):
    near_power = st.builds(lambda n, d: type_.convert((1 << n) + d), st.integers(0, type_.bits), st.integers(-1, 1))
    small = st.integers(-3, 130).map(type_.convert)  # shift counts among them
    return st.sampled_from(type_.edges()) | near_power | small | st.integers(type_.least, type_.most)


OPERANDS = st.one_of(
    st.tuples(st.just(type_), values(type_) | st.lists(values(type_), min_size=3, max_size=3).map(tuple))
    for type_ in TYPES
)
# Every batch has every operator once.
BATCHES = st.tuples(
    *(st.builds(lambda a, b, name=name: Case(name, *a, *b), OPERANDS, OPERANDS) for name in OPERATORS)
).map(list)


def require_output(result, expected):
    assert result.returncode == 0, result.stderr.decode()
    lines = result.stdout.decode().splitlines()
    assert len(lines) == len(expected)
    wrong = [f"{what}: {got}, not {want}" for (what, want), got in zip(expected, lines, strict=True) if got != want]
    assert not wrong, "\n".join(wrong[:10])


def check_translated(cases, level, backend):
    text, expected = program(cases)
    with tempfile.TemporaryDirectory() as directory:
        source = Path(directory) / "operators.c"
        source.write_text(text)
        translation = translate(as_program(Request((Source(source),), "operators", level, strict=True)))
        require_output(run_translation(translation, choose_backend(None, backend), timeout=300), expected)


def test_the_model_agrees_with_the_native_compiler(tmp_path):
    cases = [case for type_ in TYPES for case in edge_cases(type_)]
    for left in TYPES:
        for right in TYPES:
            cases += [Case(name, left, tuple(left.edges()), right, tuple(right.edges())) for name in ("/", "<", "-=")]
    text, expected = program(cases)
    (tmp_path / "model.c").write_text(text)
    subprocess.run(["cc", "-w", "model.c", "-o", "model"], cwd=tmp_path, check=True)
    require_output(subprocess.run([tmp_path / "model"], capture_output=True, check=False), expected)


@pytest.mark.parametrize("backend", BACKENDS)
@pytest.mark.parametrize("level", [1, 2])
@pytest.mark.parametrize("type_", TYPES, ids=lambda type_: type_.name.replace(" ", "_"))
def test_every_operator_at_the_edges_of_a_type(type_, level, backend):
    check_translated(edge_cases(type_), level, backend)


@pytest.mark.parametrize("level", [1, 2])
@settings(
    max_examples=6, deadline=None, derandomize=True, database=None, suppress_health_check=list(HealthCheck),
    phases=[Phase.generate],  # a failure names its operator and operands, so there is nothing to shrink
)  # fmt: skip
@given(cases=BATCHES)
def test_mixed_types_with_constant_and_variable_operands(level, cases):
    check_translated(cases, level, "stand-in")
