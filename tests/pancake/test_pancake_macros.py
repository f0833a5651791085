"""In-process macro expansion must give the tokens that cpp gives."""

import random
import subprocess

import pytest
from support import needs_program

from c2pnk.pancake import macros
from c2pnk.pancake.check import check_text
from c2pnk.pancake.lexer import tokenise
from c2pnk.pancake.preprocess import preprocess

DEFINITIONS = """\
#define N 12
#define NEGATIVE -3 // a comment
#define NOTHING
#define LESS <
#define PAIR <N, /* inside */ 2>
#define PLUS +
#define ADD(a, b) ((a) + \\
    (b))
#define GLUE(a,b) a-b<a>b
#define TWICE(x) ADD(x, x)
#define NONE() name
"""
PIECES = [
    "N", "NEGATIVE", "NOTHING", "LESS", "PAIR", "PLUS", "ADD(N,x)", "GLUE(N,PAIR)", "GLUE(,1)", "NONE()", "x", "1",
    "TWICE(TWICE(N))", "ADD ((1,2),\n3)", "-", "<", ">", ">>", "=", "+", "!", "&", ".", "@", " ", " ", ";", "/*c*/",
]  # fmt: skip


def tokens(text):
    return [" ".join(token.split()) for token in tokenise(text)[0]]


def cpp(text):
    command = ["cpp", "-P", "-undef", "-nostdinc", "-w"]
    return subprocess.run(command, input=text, capture_output=True, text=True, check=True).stdout


@needs_program("cpp")
def test_agrees_with_cpp_on_random_text():
    generator = random.Random(1)
    lines = ["; " + "".join(generator.choices(PIECES, k=6)) + " ;" for _ in range(3000)]
    text = DEFINITIONS + "\n".join(lines) + "\n"
    assert tokens(macros.expand(text.replace("\\\n", ""))[0]) == tokens(cpp(text))


@needs_program("cpp")
@pytest.mark.parametrize(
    "text",
    [
        '/@ N "N" it\'s N @/\nN',
        "// hidden \\\nN\nN",
        "/* N @/ */ N ADD",
        "#define N 13\nTWICE(N)",
        "#define SELF SELF + 1\nSELF",
        "#define LATER ADD\nLATER(1, 2)",
        "#define JOIN(a, b) a ## b\nJOIN(x, 1)",
        "#if N > 5\nyes __LINE__\n#else\nno\n#endif\nunix",
    ],
)
def test_agrees_with_cpp_on_hard_cases(text):
    text = DEFINITIONS + text + "\n"
    assert tokens(preprocess(text, "x.pnk").text) == tokens(cpp(text))


@needs_program("cpp")
def test_errors_are_located_through_includes(tmp_path):
    (tmp_path / "a library.pnk").write_text("#define N 1\n\nfun g() {   return   N + lost; }\n")
    main = str(tmp_path / "main.pnk")
    found = check_text('#include "a library.pnk"\nfun f(1 x) { return x  +  x  +  gone; }', main)
    assert [str(d.location) for d in found] == [f"{tmp_path}/a library.pnk:3:26", f"{main}:2:33"]
    [missing] = check_text('\n#include "absent.pnk"\n', main)
    assert (missing.location.file, missing.location.line) == (main, 2)


def test_wrong_and_runaway_macros_are_located_errors():
    [wrong] = check_text("#define F(a) a\nvar x = F(1, 2);", "x.pnk")
    assert (wrong.code, str(wrong.location)) == ("pancake-macro", "x.pnk:2:9")
    doubling = "".join(f"#define M{n + 1} M{n} + M{n}\n" for n in range(60))
    assert [d.code for d in check_text(doubling + "var x = M60;", "x.pnk")] == ["pancake-macro"]
