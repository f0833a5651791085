"""Seeded property tests of the Pancake parser, against the printer and on damaged input."""

import os
import re
from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from support import CASES, needs_cake

from c2pnk.base.diagnostics import InputError
from c2pnk.pancake import tree
from c2pnk.pancake.check import check_text
from c2pnk.pancake.parser import parse
from c2pnk.pancake.preprocess import preprocess
from c2pnk.pancake.printer import show
from c2pnk.request.target import TARGETS
from c2pnk.toolchain.cake import compile_to_assembly

PROGRAMS = sorted((CASES / "pancake" / "runs").glob("*.pnk"))
OPERATORS = ["||", "&&", "==", "!=", "<", "<=", ">", ">=", "<+", "<=+", ">+", ">=+", "|", "^", "&", "+", "-", "*"]


def seeded(examples):
    return settings(
        max_examples=examples, derandomize=True, database=None, deadline=None, suppress_health_check=list(HealthCheck)
    )


def several(items, least=0):
    return st.lists(items, min_size=least, max_size=3).map(tuple)


names = st.sampled_from(["x", "y", "_", "st64", "iffy", "A1"])
shapes = st.recursive(st.integers(1, 4) | names, lambda inner: several(inner, 1), max_leaves=3)
expressions = st.recursive(
    st.builds(tree.Number, st.integers(-(1 << 63), (1 << 64) - 1)) | st.builds(tree.Name, names) | st.just(tree.Base()),
    lambda inner: st.one_of(
        *[st.builds(tree.Binary, st.sampled_from(OPERATORS), inner, inner) for _ in range(4)],
        st.builds(
            tree.Binary, st.sampled_from(["<<", ">>", ">>>", "#>>"]), inner, st.builds(tree.Number, st.integers(0, 63))
        ),
        st.builds(tree.Not, inner),
        st.builds(tree.Load, shapes, inner),
        st.builds(tree.NarrowLoad, st.sampled_from([8, 32]), inner),
        st.builds(tree.Tuple, several(inner, 1)),
        st.builds(tree.StructValue, names, several(st.tuples(names, inner), 1)),
        st.builds(tree.Field, inner, st.integers(0, 3) | names),
    ),
    max_leaves=8,
)
calls = st.builds(tree.Call, names, several(expressions))
widths = st.sampled_from([8, 16, 32, 64])
statements = st.recursive(
    st.one_of(
        calls,
        st.builds(tree.Declare, names, shapes, expressions | calls),
        st.builds(tree.Assign, names, expressions | calls),
        st.builds(tree.Store, st.sampled_from([8, 32, 64]), expressions, expressions),
        st.builds(tree.SharedLoad, widths, names, expressions),
        st.builds(tree.SharedStore, widths, expressions, expressions),
        st.builds(tree.ForeignCall, names, st.tuples(*[expressions] * 4)),
        st.builds(tree.Return, expressions | calls),
        st.builds(tree.Raise, names, expressions),
        st.builds(tree.Keyword, st.sampled_from(["break", "continue", "skip", "tick"])),
        st.just(tree.Annotation("requires x > 0")),
    ),
    lambda inner: st.one_of(
        st.builds(tree.If, expressions, several(inner), several(inner)),
        st.builds(tree.While, expressions, several(inner)),
        st.builds(tree.Block, several(inner)),
        st.builds(tree.HandledCall, names, names, names, several(inner), calls),
    ),
    max_leaves=4,
)
declarations = st.one_of(
    st.builds(
        tree.Function,
        names,
        several(st.tuples(names, shapes)),
        several(statements),
        shapes,
        st.booleans(),
        st.booleans(),
    ),
    st.builds(tree.Declare, names, shapes, expressions),
    st.builds(tree.Struct, names, several(st.tuples(names, shapes), 1)),
)


def parsed(text):
    return parse(preprocess(text, "x.pnk"))


@pytest.mark.parametrize("path", PROGRAMS, ids=lambda path: path.stem)
def test_a_program_survives_printing(path):
    program = parsed(path.read_text())
    assert parsed(show(program)) == program


@seeded(400)
@given(expressions)
def test_an_expression_survives_printing(expression):
    program = (tree.Declare("g", 1, expression),)
    assert parsed(show(program)) == program


@seeded(150)
@given(several(declarations, 1))
def test_declarations_survive_printing(program):
    assert parsed(show(program)) == program


@seeded(300)
@given(st.lists(st.sampled_from([*"/*@\\#?\"' \n\r\t\f\0é\u2028x", "*/", "@/", "//", "??/"])).map("".join))
def test_no_comment_or_annotation_becomes_code(text):
    body = (tree.Comment(text), tree.Annotation(text), tree.Return(tree.Name("N")))
    shown = show([tree.Comment(text), tree.Define("N", tree.Number(1), text), tree.Function("f", (), body)])
    [function] = parsed(shown)
    assert [type(node) for node in function.body] == [tree.Annotation, tree.Return]
    assert function.body[1].value == tree.Number(1)


@pytest.mark.filterwarnings("ignore:The recursion limit")  # the checker raises it
@seeded(400)
@given(st.sampled_from(PROGRAMS), st.lists(st.tuples(st.integers(0, 4000), st.integers(0, 9), st.binary(max_size=3))))
def test_damaged_bytes_get_a_verdict_inside_the_file(path, edits):
    data = bytearray(path.read_bytes())
    for place, length, replacement in edits:
        start = place % (len(data) + 1)
        data[start : start + length] = replacement
    lines = [*data.splitlines(), b""]
    for diagnostic in check_text(data.decode(errors="surrogateescape"), "x.pnk"):
        assert diagnostic.code.startswith("pancake-")
        assert diagnostic.location.column <= len(lines[diagnostic.location.line - 1]) + 1


@needs_cake
@seeded(25)
@given(several(declarations, 1))
def test_cake_parses_what_is_printed_and_gives_the_same_verdict(program):
    text = show(program)
    try:
        compile_to_assembly(Path(os.environ["PANCAKE_COMPILER"]), text.encode(), "x.pnk", TARGETS["aarch64"])
        refusal = ""
    except InputError as failure:
        refusal = str(failure)
    assert not re.search("parse error", refusal)
    assert bool(refusal) == any(d.severity == "error" for d in check_text(text, "x.pnk"))
