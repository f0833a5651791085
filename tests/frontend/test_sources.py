"""Sources as users save them, bad input, and the limits."""

import re

import pytest
from support import c2pnk, needs_program
from translating import faults, function, request, run, translated

from c2pnk.base import limits

CLEAN = """#include <stdio.h>
/* Counts. */
static int count;
static int half(int n) { return n * 0.5L; }
// Adds one.
int main(void)
{
    count += half(4); // so far
    return puts("done");
}
"""


@pytest.mark.parametrize(
    "saved", [lambda b: b.replace(b"\n", b"\r\n"), lambda b: b"\xef\xbb\xbf" + b], ids=["crlf", "bom"]
)
def test_line_ends_and_a_byte_order_mark_change_nothing(tmp_path, saved):
    assert translated(tmp_path, saved(CLEAN.encode())).files() == translated(tmp_path, CLEAN).files()


@pytest.mark.parametrize("encoding", ["latin-1", "utf-8"])
def test_comments_in_any_encoding_and_an_odd_path(tmp_path, encoding):
    directory = tmp_path / "my driver ü"
    directory.mkdir()
    (directory / "unit.c").write_bytes(CLEAN.replace("Adds", "Ädds\t").replace("so far", "déjà").encode(encoding))
    result = c2pnk("translate", directory / "unit.c", "-o", directory / "out put")
    outputs = {path.name: path.read_text(errors="replace") for path in (directory / "out put").iterdir()}
    assert result.returncode == 0
    code = re.sub(r"//.*|/\* c2pnk checksum.*\n", "", outputs["unit.pnk"])
    assert code == re.sub("//.*", "", translated(tmp_path, CLEAN).pancake)
    assert not any(str(tmp_path) in text for text in outputs.values())


@needs_program("cc")
def test_comments_and_strings_stay_text(tmp_path):
    text = r"""#include <stdio.h>
        /* @/ return 9; /@ ends in a backslash \
        #define total 7
        */
        static int total = 1; /* trailing \ */
        int main(void) {
            // */ total = 5; /*
            total += 1; /* two
            total = 6; \*/
            total += 1;
            fputs("*/ int x; /* \" \\\n#error ??/", stdout);
            return total;
        }"""
    assert run(request(tmp_path, text))[:2] == ('*/ int x; /* " \\\n#error ??/', 3)


def test_output_is_the_same_on_every_run(tmp_path):
    source = tmp_path / "unit.c"
    source.write_text("volatile int a, b, c, d, e;\n" + CLEAN.replace("half(4)", "half(a + b + c + d + e)"))
    for seed in "12":
        c2pnk("translate", "-O2", source, "-o", tmp_path / seed, env={"PYTHONHASHSEED": seed})
    first, second = ({path.name: path.read_bytes() for path in (tmp_path / seed).glob("unit*")} for seed in "12")
    assert (len(first), first) == (4, second)


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("int f(void) { return x; }", "bad.c:1:22: error: use of undeclared identifier 'x' [c-error]"),
        ('#include "gone.h"', "bad.c:1:10: error: 'gone.h' file not found [missing-header]"),
        (
            "int f(int n) { return n * 0.5L; }",
            "bad.c:1:23: error: 'f' cannot be translated: it uses the type 'long double'",
        ),
        (None, "[missing-file]"),
    ],
)
def test_bad_input_gets_a_located_message_and_loses_nothing(tmp_path, text, said):
    if text:
        (tmp_path / "bad.c").write_text(text)
    (tmp_path / "bad.pnk").write_text("earlier")
    result = c2pnk("translate", "--strict", "bad.c", cwd=tmp_path)
    assert (result.returncode, said in result.stderr, "remedy" in result.stderr) == (1, True, True), result.stderr
    assert {path.name: path.read_text() for path in tmp_path.iterdir() if path.suffix != ".c"} == {"bad.pnk": "earlier"}


@pytest.mark.parametrize(
    ("text", "limit"),
    [
        (f"int f(int x) {{ return x{' + x' * 3000}; }}", limits.NESTING),
        (f"void f(int x) {{ {'if (x) ' * 500} x++; }}", limits.NESTING),
        (f"void f(int x) {{ {'x += x * x + x; ' * 12000} }}", limits.FUNCTION_NODES),
        ("static char big[300 << 20]; void f(int x) { big[x] = 1; }", limits.HEAP_BYTES),
    ],
    ids=["expression", "statements", "function", "heap"],
)
def test_a_limit_is_stated(tmp_path, text, limit):
    (found,) = faults(tmp_path, text)
    assert (found.severity, found.code, str(limit) in found.text) == ("error", "limit", True)


@needs_program("cc")
@pytest.mark.parametrize("level", [1, 2])
def test_code_near_the_nesting_limit_runs(tmp_path, level):
    chain = " else ".join(f"if (x == {n}) y = {n + 1};" for n in range(limits.NESTING - 10))
    text = f"static volatile int v = 97; int main(void) {{ int x = v, y = 0; {chain} return y{' + x - x' * 190}; }}"
    assert run(request(tmp_path, text, level=level))[1] == 98


def test_the_readable_form_keeps_names_comments_and_loops(tmp_path):
    text = """#include <stddef.h>
        #define RING_SIZE 16
        enum { SLOT_BUSY = 4 };
        struct slot { unsigned short length, status; };
        struct ring { size_t head, tail; volatile struct slot *slots; };
        void release(size_t);
        static struct ring ring;
        /* Hand finished buffers back. */
        static void reclaim(struct ring *r)
        {
            for (; r->head != r->tail; r->head++) {
                if (r->slots[r->head % RING_SIZE].status & SLOT_BUSY)
                    break;
                // Tell the owner.
                release(r->head);
            }
        }
        void notified(int ch) { reclaim(&ring); }"""
    translation = translated(tmp_path, text)
    assert "// Hand finished buffers back.  (unit.c:9)\nfun reclaim" in translation.pancake
    assert function(translation, "reclaim").splitlines() == [
        "fun reclaim(1 r) {",
        "    while get_ring_head(r) != get_ring_tail(r) {",
        "        var status = 0;",
        "        read_slot_status(status, get_ring_slots(r) + (get_ring_head(r) & (RING_SIZE - 1)) * SIZEOF_SLOT);",
        "        if status & SLOT_BUSY {",
        "            break;",
        "        }",
        "        // Tell the owner.",
        "        call_release(get_ring_head(r));",
        "        set_ring_head(r, get_ring_head(r) + 1);",
        "    }",
        "    return 0;",
        "}",
    ]  # fmt: skip


def test_forward_exits_and_retries_need_no_state_variable(tmp_path):
    text = """int step(int); void undo(int);
        int f(int n) {
        retry:
            if (step(0)) goto retry;
            if (step(1)) goto out;
            if (step(2)) goto undo_first;
            return 0;
        undo_first: undo(1);
        out: return -1;
        }"""
    variables = re.findall(r"var (\w+)", function(translated(tmp_path, text), "f"))
    assert set(variables) == {"step"}


@needs_program("cc", "clang")
@pytest.mark.parametrize("level", [1, 2])
def test_pointers_are_trusted_only_as_far_as_the_flags_say(tmp_path, monkeypatch, level):
    monkeypatch.setenv("CC", "clang")
    text = """struct node { long value; }; _Alignas(8) unsigned char pool[32];
        int main(int count, char **words) { struct node *n = (void *)(pool + 4 * count);
            n->value = 7; return *(long *)n; }"""
    assert run(request(tmp_path, text, level=level, flags=["-fmax-type-align=4"]))[1] == 7
    assert run(request(tmp_path, text, level=level))[1] == 125
