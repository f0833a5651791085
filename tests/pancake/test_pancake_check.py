"""The Pancake parser and static checker: verdicts, locations and messages."""

import json
import os
import random
import re
from pathlib import Path

import pytest
from support import CASES, c2pnk, needs_cake

from c2pnk.base.diagnostics import InputError
from c2pnk.pancake.check import MAX_ERRORS, check_text
from c2pnk.pancake.lexer import tokenise
from c2pnk.request.target import TARGETS
from c2pnk.toolchain.cake import compile_to_assembly

PANCAKE = CASES / "pancake"
ACCEPTED = sorted([*PANCAKE.glob("runs/*.pnk"), *PANCAKE.glob("undefined/*.pnk")])

# For each refused program: the text at the reported place, and words from the message.
REFUSED = {
    "block_without_semicolon": ("} return", "semicolon"),
    "break_outside_loop": ("break", "loop"),
    "call_in_expression": ("one()", "call cannot be an operand"),
    "chained_comparison": ("< 3", "do not chain"),
    "comment_closed_early": ("*/", "'@/'"),
    "complement": ("~", "complement"),
    "division": ("/ 2", "division"),
    "else_if": ("if x { return 2", "takes a block"),
    "export_five_arguments": ("f(", "at most 4"),
    "export_main": ("main", "exported"),
    "ffi_result": ("@f", "no result"),
    "ffi_three_arguments": ("@f", "four arguments"),
    "glued_minus": ("-1", "part of the literal"),
    "glued_operators": (">>", "one token"),
    "hex_literal": ("0x10", "hexadecimal"),
    "keyword_as_name": ("handle =", "keyword"),
    "load32_of_local": ("p; }", "'ld32' cannot mention the local"),
    "load_as_operand": ("lds", "parentheses"),
    "local_load_16": ("ld16", "16-bit"),
    "main_with_parameter": ("main", "no parameters"),
    "missing_return": ("main", "without 'return'"),
    "out_of_scope": ("x; }", "not in scope"),
    "redefined_function": ("f() { return 2", "twice"),
    "return_only_in_loop": ("main", "without 'return'"),
    "return_shape_mismatch": ("return", "{1,1}"),
    "return_too_large": ("f()", "32 words"),
    "return_without_value": ("return", "needs a value"),
    "semicolon_after_if": ("; return", "no semicolon"),
    "shape_mismatch": ("t =", "{1,1}"),
    "store32_of_local": ("v; return", "'st32' cannot mention the local"),
    "unary_minus": ("-x", "unary minus"),
    "undefined_function": ("missing", "not in scope"),
    "uninitialised": ("x;", "needs a value"),
    "variable_shift": ("x; }", "literal"),
    "wrong_argument_count": ("f(1)", "2 argument"),
}

# Bodies of `fun f(1 p)`, and the warnings that they get.
WARNINGS = [
    ("st 8, 1; return 0;", ["pancake-address"]),
    ("var v = 0; !ldw v, @base + p; return v;", ["pancake-address"]),
    ("var a = 0; if p { a = p; } return lds 1 a;", ["pancake-address"]),
    ("var a = p; while p { a = @base; } !st8 a, 0; return 0;", ["pancake-address"]),
    ("var a = 0; if p { a = p; } else { a = lds 1 p; } return lds 1 a;", []),
    ("var a = 0; { a = p; }; !ldw a, a; return ld8 a;", []),
    ("var 2 t = <8, @base>; return lds 1 t.1;", []),
    ("var p = 1; return p;", ["pancake-shadow"]),
    ("{ var q = 1; }; var q = 2; return q;", []),
    ("return 0; skip;", ["pancake-unreachable"]),
    ("return 0; /@ done @/ tick;", []),
    ("while p { if p { break; } else { continue; } p = 1; } return 0;", ["pancake-unreachable"]),
    ("while p { if p { break; } else { return 1; } p = 1; } return 0;", []),
]

DOUBLING = "#define A0{0} 1\n" + "".join(f"#define A{n + 1}{{0}} A{n}{{1}} + A{n}{{1}}\n" for n in range(60))


def at(text, diagnostic):
    return text.encode().splitlines()[diagnostic.location.line - 1][diagnostic.location.column - 1 :].decode()


def accepted(text):
    return all(diagnostic.severity != "error" for diagnostic in check_text(text, "x.pnk"))


def cake_says(text):
    """Its warnings, or None if it refuses."""
    try:
        return compile_to_assembly(Path(os.environ["PANCAKE_COMPILER"]), text.encode(), "x.pnk", TARGETS["aarch64"])[1]
    except InputError:
        return None


def mutants(count, seed):
    generator = random.Random(seed)
    programs = [[token for token in tokenise(path.read_text())[0] if token] for path in ACCEPTED]
    for _ in range(count):
        tokens = list(generator.choice(programs))
        place, other = generator.randrange(len(tokens)), generator.choice(generator.choice(programs))
        kind = generator.choice([str.isidentifier, str.isdigit, lambda token: token[0] in "<>=!&|+-*^"])
        alike = [index for index, token in enumerate(tokens) if kind(token)]
        if alike and generator.random() < 0.6:
            tokens[generator.choice(alike)] = tokens[generator.choice(alike)]
        else:
            tokens[place : place + 1] = generator.choice([[], [other], [other, tokens[place]]])
        yield " ".join(tokens) + "\n"


@pytest.mark.parametrize("path", ACCEPTED, ids=lambda path: path.stem)
def test_accepts(path):
    assert accepted(path.read_text())


@pytest.mark.parametrize("path", sorted(PANCAKE.glob("refused/*.pnk")), ids=lambda path: path.stem)
def test_names_the_fault_and_its_place(path):
    text = path.read_text()
    [diagnostic] = check_text(text, path.name)
    place, words = REFUSED[path.stem]
    assert diagnostic.severity == "error"
    assert at(text, diagnostic).startswith(place)
    assert words in diagnostic.text
    assert diagnostic.remedy


@pytest.mark.parametrize(("body", "codes"), WARNINGS)
def test_warnings(body, codes):
    assert [d.code for d in check_text(f"fun f(1 p) {{ {body} }}", "x.pnk")] == codes


def test_reports_an_error_in_each_function():
    found = check_text("fun f(1 count) { return cuont; }\nfun g() { break; return 0; }", "x.pnk")
    assert [(d.location.line, d.code) for d in found] == [(1, "pancake-scope"), (2, "pancake-loop")]
    assert "count" in found[0].remedy


def test_a_column_counts_bytes_and_survives_macros():
    text = "#define ADD(a, b) \\\n  ((a) + (b))\n#define N 1\nfun f() { /* é */ return ADD(N,\n  N + lost); }"
    [diagnostic] = check_text(text, "x.pnk")
    assert at(text, diagnostic).startswith("lost")
    text = text.replace("ADD(N,\n  N + lost)", "ADD(N, N) + lost")
    assert at(text, check_text(text, "x.pnk")[0]).startswith("lost")


def test_survives_depth_and_length():
    assert accepted(f"fun f(1 x) {{ return {'(' * 4000}x{')' * 4000} + {' + '.join(['x'] * 20000)}; }}")
    assert accepted(f"fun f(1 x) {{ {'if x { ' * 4000}{'} ' * 4000} return 0; }}")
    assert [d.code for d in check_text(f"fun f() {{ return {'(' * 50000}", "x.pnk")] == ["pancake-limit"]


@pytest.mark.parametrize(
    ("text", "code"),
    [
        (f"fun f(1 x) {{ return {'< ' * 200}x{' >' * 200}; }}", "pancake-limit"),
        (f"fun {'{' * 200}1{'}' * 200} f() {{ return 0; }}", "pancake-limit"),
        ("/* " * 200_000, "pancake-syntax"),
        (DOUBLING.format("", "") + "fun f() { return A60; }", "pancake-macro"),
        (DOUBLING.format("(x)", "(x)") + "fun f() { return A60(1); }", "pancake-macro"),
        (f"#define A(x) x\nfun f() {{ return {'A(' * 300}1{')' * 300}; }}", "pancake-macro"),
    ],
    ids=["tuples", "shapes", "comments", "constants", "macros", "arguments"],
)
def test_refuses_what_would_take_for_ever(text, code):
    assert [d.code for d in check_text(text, "x.pnk")] == [code]


def test_nested_angles_are_not_parsed_again_and_again():
    [diagnostic] = check_text(f"fun f(1 x) {{ return {'<x > ' * 60}<x>{' >' * 60}; }}", "x.pnk")
    assert diagnostic.code == "pancake-shape"


def test_stops_after_many_errors():
    assert len(check_text("".join(f"fun f{n}() {{ return x; }}" for n in range(200)), "x.pnk")) == MAX_ERRORS


@pytest.mark.parametrize("text", ["", "\0\1\2", "é", "fun", "fun f() { /* ", "fun 0 f() {}", "var x = " + "9" * 5000])
def test_refuses_rubbish(text):
    assert not accepted(text)


def test_mutated_programs_get_a_located_verdict():
    verdicts = [check_text(text, "x.pnk") for text in mutants(1500, seed=1)]
    assert all(d.location.line and d.remedy for found in verdicts for d in found)
    assert 100 < verdicts.count([]) < 1000


def test_command_reads_files_as_windows_saves_them(tmp_path):
    path = tmp_path / "mein Größe.pnk"
    path.write_bytes(b"\xef\xbb\xbf#define N \\\r\n 1\r\n// gr\xf6\xdfe\r\nfun f() {\r\n\treturn N + y;\r\n}")
    result = c2pnk("check", "--format", "json", path, tmp_path / "absent.pnk")
    first, second = json.loads(result.stdout)["diagnostics"]
    assert (result.returncode, first["line"], first["column"], second["code"]) == (1, 5, 13, "file")


@needs_cake
def test_agrees_with_cake():
    cases = [path.read_text() for path in sorted(PANCAKE.glob("*/*.pnk"))]
    bodies = [f"fun f(1 p) {{ {body} }}\n" for body, _ in WARNINGS]
    for text in [*cases, *bodies, *mutants(80, seed=2)]:
        said, found = cake_says(text), check_text(text, "x.pnk")
        assert (said is not None) == accepted(text), text
        if said is not None:
            assert bool(re.search("warning", said, re.IGNORECASE)) == bool(found), text
