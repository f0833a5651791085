"""Edited Pancake in place of the generated text."""

import json
import subprocess
from pathlib import Path

import pytest
from support import BACKENDS, c2pnk, needs_program

from c2pnk.pancake.check import load_program
from c2pnk.pancake.stack import words_needed

pytestmark = needs_program("cc")

SOURCE = """int putchar(int);
static long table[4] = {1, 2, 3, 4};
static long pick(long n) { return table[n & 3] + 40; }
int main(int count, char **words) { putchar(65); return pick(count); }
"""


@pytest.fixture
def edit(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("a.c").write_text(SOURCE)
    assert c2pnk("translate", "a.c").returncode == 0

    def change(old, new, more=""):
        text = Path("a.pnk").read_text()
        assert old in text
        Path("a.pnk").write_text(text.replace(old, new) + more)

    return change


def report(*options):
    return json.loads(c2pnk("compile", "a.c", "--format", "json", *options).stdout)["report"]


@pytest.mark.parametrize("backend", BACKENDS)
def test_run_and_build_take_it_at_its_own_level(edit, backend):
    edit("+ 40", "+ 50")
    options = ("--pancake", "a.pnk", "--backend", backend)
    assert c2pnk("run", "-O2", "a.c", *options).returncode == 52
    assert "at -O1" in c2pnk("build", *options, "-o", ".", "--translate", "a.c", "--", "cc", "a.c", "-o", "a").stdout
    assert (subprocess.run(["./a"], capture_output=True).returncode, "+ 50" in Path("a.pnk").read_text()) == (52, True)


@pytest.mark.parametrize("backend", BACKENDS)
def test_the_stack_the_heap_and_the_foreign_calls_follow_the_text(edit, backend):
    before = report()["memory"]
    chain = "".join(f"fun f{n}() {{ var r = f{n + 1}(); return r + 1; }}\n" for n in range(400))
    last = "fun f400() { st @base + 90000, 7; @mine(@base + 90000, 8, 0, 0); return 0; }\n"
    edit("call_putchar(65);", "call_putchar(65); f0();", chain + last)
    after = report("--pancake", "a.pnk", "--backend", backend)
    assert after["memory"]["stack_bound"] > 400 * 5 * 8 > before["stack_bytes"]
    assert {call["name"]: call["kind"] for call in after["foreign_calls"]} == {
        "putchar": "call",
        "mine": "hand-written",
    }
    Path("mine.c").write_text("int putchar(int); void ffimine(long *in) { putchar('0' + *in); }")
    subprocess.run(["cc", "a.o", "mine.c"], check=True)
    result = subprocess.run(["./a.out"], capture_output=True)
    assert (result.returncode, result.stdout) == (42, b"A7")


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        (
            "static long table",
            "long first[2]; long *get(void) { return first; } static long table",
            "translation has it at",
        ),
        ("int putchar(int);", "int putchar(int, int);\n#define putchar(c) putchar(c, 0)\n", "has buffers of 16"),
        ("int main", "void init(void) {} int main", "the glue calls 'c2pnk_init'"),
    ],
)
def test_a_file_that_the_c_has_left_behind(edit, old, new, words):
    Path("a.c").write_text(SOURCE.replace(old, new).replace("+ 40", "+ first[n]" if "first" in new else ""))
    result = c2pnk("compile", "a.c", "--pancake", "a.pnk", "--", "-fno-builtin")
    assert (result.returncode, words in result.stderr, Path("a.o").exists()) == (1, True, False), result.stderr


def test_a_fault_is_shown_in_the_users_file(edit):
    edit("+ 40", "+ fourty")
    assert c2pnk("compile", "a.c", "--pancake", "a.pnk").stderr.startswith("a.pnk:")


def test_the_bound_counts_shapes_inlining_and_recursion():
    def needed(text):
        return words_needed(load_program(text, "x.pnk"))

    plain, _ = needed("fun f() { var x = 0; return x; }")
    assert needed("fun f() { var 30 x = lds 30 @base; return x.0; }")[0] >= plain + 58
    twice = "fun g() { var 30 x = lds 30 @base; return x.0; } fun f() { g(); g(); return 0; }"
    assert needed(f"inline {twice}")[0] > needed(twice)[0]
    assert needed("fun f() { g(); return 0; } fun g() { f(); return 0; } fun h() { return f(); }")[1]
