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
    assert "// struct regs\n#define REGS_STATUS 0\n#define REGS_DATA 4\n#define write_regs_data(a, i, x) " in pancake
    assert "write_regs_data(r, n, FAST);\n    write_regs_data(r, 1, 767 /* 0xff | (1 << 9) */);" in pancake


def test_the_fast_form_has_no_noise(tmp_path):
    text = """_Noreturn void die(void);
        void f(long n) { if (!n) act(1); if (n == 7) { die(); act(99); } if (n > 9) { __builtin_trap(); act(99); }
            act(n + -1); }"""
    assert not re.search(r"skip|\+ -|99", body(tmp_path, text, level=2))


def test_what_init_leaves_for_events_is_not_stored_after_a_stop(tmp_path):
    text = """_Noreturn void die(void); void act(long); extern long size; static long kept;
        void init(void) { if (!size) die(); kept = size; }
        void notified(unsigned ch) { act(kept * 5 + 99); }"""
    found = translated(tmp_path, text, level=2).pancake
    assert len(re.findall(r"st .*_DERIVED,", found)) == 1


def test_a_condition_that_reads_is_primed_before_each_continue(tmp_path):
    text = "extern int count; void f(int i) { while (i < count) { if (poll(i++)) continue; act(i); act(i); } }"
    found = body(tmp_path, text)
    assert "while i < I32(count) {" in found and "true" not in found
    assert found.count("!ld32 count, COUNT;") == 2 + found.count("continue")


def test_a_frozen_bound_is_read_once(tmp_path):
    text = """PNK_FROZEN __attribute__((section(".c"))) long count; void init(void) {}
        void f(void) { for (long i = 0; i < count; i++) act(i); } void notified(int ch) { f(); }"""
    assert body(tmp_path, text).count("!ldw") == 1


def test_places_read_by_name(tmp_path):
    text = """struct desc { long at; unsigned short len; unsigned char owner : 6; };
        extern struct { int count; struct { long size; signed char trim; } clients[4]; } config;
        extern volatile struct { unsigned control, status; } *device;
        static void fill(struct desc *d) { d->owner = 3; }
        void f(int i) { struct desc desc = { 0 }; fill(&desc); act(desc.owner + config.clients[i].trim);
            device->control |= 1 << 4; while (!(device->status & 1)); }"""
    assert body(tmp_path, text).endswith(
        "{ var desc = @base + DESC; clear_desc(desc); fill(desc); var trim = 0; read_config_clients_trim(trim, i); "
        "call_act(get_desc_owner(desc) + trim); var control = 0; update_device_control(control, control | (1 << 4)); "
        "var status = 0; read_device_status(status); while !(status & 1) { read_device_status(status); } return 0; }"
    )


def test_the_comment_on_a_macro_that_left_no_code_says_so(tmp_path):
    text = "\n#define assert(x) ((void)(x))\nvoid f(int n) {\n/* Never zero */\nassert(n\n!= 0);\nact(n); }"
    assert "// Never zero // Compiled out: assert(n != 0) call_act(n);" in body(tmp_path, text)


def test_long_lines_are_wrapped_and_keep_their_meaning(tmp_path):
    names = [f"a_rather_long_name_{letter}" for letter in "abcdefghijklmnop"]
    comment = "back\\ " * 40
    text = f"""int many({", ".join(["long"] * 16)}); // {"words " * 40}\\ .
        static long sum({", ".join(f"long {name}" for name in names[:6])}) {{ return {" ^ ".join(names[:6])}; }}
        long f({", ".join(f"long {name}" for name in names)}) {{ /* {comment} */
            if ({" && ".join(f"{name} != 0x1f" for name in names)}) many({", ".join(names)});
            return sum({", ".join(names[:6])}); }}"""
    pancake = translated(tmp_path, text).pancake
    assert max(map(len, pancake.splitlines())) <= 120
    assert len(re.findall(r"!= 31 /\* 0x1f \*/", " ".join(pancake.split()))) == 16
    assert not re.search(r"//.*\\$", pancake, re.MULTILINE)


SDDF = ("ethernet/imx", "network/copy", "network/virt_?x", "serial/[!v]*", "serial/virtio", "timer/*")


@needs_sddf
def test_sddf_has_no_made_up_number_no_bare_offset_and_no_lost_condition():
    components = upstream_components(Path(os.environ["SDDF"]), patterns=SDDF)
    assert len(components) == 21
    for component in components:
        translation = translate(component.request)
        own = translation.pancake.partition("= Support routines =")[0]
        code = re.sub(r"//.*|/\*.*?\*/", "", own)
        source = " ".join(path.read_text() for path in translation.dependencies).lower()
        in_c = tuple(set(re.findall(r"\b[a-z]\w*(?:_\d+|_result)\b", source)))
        names = re.findall(
            r"(?:var|#define|fun) (?:1 )?(?!load\d|store\d)(\w*_\d+|\w*_result|either|both)\b", code.lower()
        )
        assert [name for name in names if not name.endswith((*in_c, "ffi_result"))] == [], component.name
        functions = re.sub(r"#define(.*\\\n)*.*", "", code)
        assert not re.findall(r"(?:lds 1|!?ld\d+|!ldw \w+,|!?st[w\d]*) [^,;)]*\+ \d+[,;)]", functions), component.name
        assert "while true" not in code, component.name
        assert all(len(line) <= 120 or "://" in line for line in own.splitlines()), component.name
