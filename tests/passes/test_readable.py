"""The text of the output. tests/cases/c/readable_forms.c checks that these forms still behave."""

import os
import re
from pathlib import Path

import pytest
from support import needs_sddf
from translating import function, translated

from c2pnk.integrate.corpus.components import upstream_components
from c2pnk.pipeline import translate

RING = """#include <stdbool.h>
    #include <c2pnk.h>
    struct ring { unsigned tail, head; };
    static struct ring ring;
    int poll(int); void act(int);
    static bool ring_full(struct ring *r) { return r->tail - r->head == 8; }
"""


def body(directory, text, **settings):
    return " ".join(function(translated(directory, RING + text, **settings), "f").split())


def test_a_pure_function_is_a_macro_and_a_condition(tmp_path):
    translation = translated(tmp_path, RING + "void f(int n) { while (n && !ring_full(&ring)) ring.tail++; }")
    assert "#define ring_full(r) (U32(get_ring_tail(r) - get_ring_head(r)) == 8)" in translation.pancake
    assert "while n && !ring_full(@base + RING) {" in translation.pancake
    assert [f["c_name"] for f in translation.report["manifest"]["functions"]] == ["f", "f"]


def test_a_specification_or_a_caller_in_c_keeps_a_function(tmp_path):
    text = 'PNK_SPEC("ensures true") static int a(int x) { return x; } int f(int x) { return a(x); }'
    assert {"a", "f"} <= set(re.findall(r"^fun (\w+)", translated(tmp_path, RING + text).pancake, re.MULTILINE))


def test_a_macro_that_follows_a_pointer_stays_behind_its_guard(tmp_path):
    assert "&&" not in body(
        tmp_path, "void f(int n) { struct ring *r = n ? &ring : 0; if (r && ring_full(r)) act(1); }"
    )


@pytest.mark.parametrize(
    "statement",
    [
        "if (poll(1) || poll(2) || poll(3)) return; act(1);",
        "if (poll(1) || poll(2)) { act(1); act(2); if (poll(3)) act(3); }",
        "if (poll(1) && poll(2)) act(1); else act(2); act(3);",
        "if (poll(1)) act(1); else if (poll(2)) act(2); else if (poll(3)) act(3);",
    ],
)
def test_conditions_need_no_flag_and_no_staircase(tmp_path, statement):
    text = body(tmp_path, f"void f(void) {{ {statement} }}")
    assert set(re.findall(r"var (\w+)", text)) == {"poll"}
    assert not re.search(r"else \{ call_poll", text)


def test_the_manifest_follows_variables_that_are_renamed(tmp_path):
    text = "void f(void) { int i = poll(0); { int i = poll(1); act(i); } act(i); for (int i = 0; i < 3; i++) act(i); }"
    manifest = translated(tmp_path, RING + text).report["manifest"]["functions"][0]
    assert (manifest["variables"], len(manifest["loops"])) == ({"i": "i", "inner_i": "i"}, 1)


def test_constants_are_grouped_and_keep_their_spelling(tmp_path):
    text = """#define READY (1u << 4) /* set by the device */
        enum mode { FAST = 0x10 };
        struct regs { unsigned status, data[4]; };
        void f(volatile struct regs *r, int n) { r->status &= ~READY; r->data[n] = FAST;
            r->data[1] = 0xff | 1 << 9; }"""
    pancake = translated(tmp_path, text).pancake
    assert "// unit.c\n#define READY 16  // (1u << 4)\n" in pancake
    assert "// enum mode\n#define FAST 16  // 0x10\n" in pancake
    assert "// struct regs\n#define REGS_STATUS 0\n#define REGS_DATA 4\n#define read_regs_status(x, a) " in pancake
    assert "write_regs_data(r, n, FAST);\n    write_regs_data(r, 1, 767 /* 0xff | (1 << 9) */);" in pancake


def test_the_fast_form_has_no_noise(tmp_path):
    text = """_Noreturn void die(void);
        void f(long n) { if (!n) act(1); if (n == 7) { die(); act(99); } if (n > 9) { __builtin_trap(); act(99); }
            act(n + -1); }"""
    assert not re.search(r"skip|\+ -|99", body(tmp_path, text, level=2))


@needs_sddf
@pytest.mark.parametrize("name", ["ethernet/imx", "network/virt_tx", "serial/arm", "timer/cdns"])
def test_sddf_has_no_made_up_numbers(name):
    [component] = upstream_components(Path(os.environ["SDDF"]), patterns=(name,))
    pancake = translate(component.request).pancake
    assert not re.findall(r"var (?:\w+_result|either|both|\w+_\d+)\b|#define \w*BUFFER_\d", pancake)
