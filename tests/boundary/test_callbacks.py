"""Functions whose addresses C knows, and the symbols that Microkit sets."""

import subprocess

import pytest
from support import c2pnk, needs_program
from translating import LEVELS, faults, link, request, run, translated

pytestmark = needs_program("cc")

# __C2PNK__ cannot tell a copy from the Pancake, but the address of a local can: the Pancake's is on its heap.
WHERE = """extern char __executable_start[], end[];
    static int in_pancake(void) { volatile char here = 0; return &here > __executable_start && &here < end; }
    static int count(void) { static int calls = 10; return ++calls * 2 + in_pancake(); }
"""


@pytest.mark.parametrize("level", LEVELS)
def test_a_callback_runs_as_pancake_unless_that_would_be_a_re_entry(tmp_path, level):
    text = f"""{WHERE}
        extern int (*hook)(void); int during(void);
        void init(void) {{ hook = count; }}
        int through_memory(void) {{ return hook(); }}
        int through_c(void) {{ return during(); }}"""
    other = """#include <stdio.h>
        int (*hook)(void); void init(void); int through_memory(void), through_c(void);
        int during(void) { return hook(); }
        int main(void) { init(); int a = through_memory(), b = hook(), c = through_c();
        printf("%d %d %d", a, b, c); }"""
    assert link(tmp_path, text, other, level=level).returncode == 0
    assert subprocess.check_output([tmp_path / "a.out"], text=True) == "23 25 26"


def test_only_a_leaf_that_c_calls_through_a_table(tmp_path):
    text = f"""{WHERE}
        static int step(void) {{ return count(); }} int (*table[])(void) = {{step}};
        int main(void) {{ return table[0](); }}"""
    assert run(request(tmp_path, text, only=("count", "in_pancake")))[1] == 23
    assert faults(tmp_path, f"{text} static void idle(void) {{}}", only=("idle",))[0].severity == "error"


def test_what_stays_in_c_is_counted_however_it_is_reached(tmp_path):
    (tmp_path / "ops.c").write_text("""static int fine(int n) { return n + 1; } void hand(void *);
        static int hard(int n) { int a[n]; return sizeof a; }
        static int (*ops[])(int) = {fine, hard};
        void init(void) { hand(ops); }""")
    assert "'hard' cannot be translated" in c2pnk("translate", "--strict", "ops.c", cwd=tmp_path).stderr
    assert "2 functions translated, 1 left in C, 1 copied there" in c2pnk("translate", "ops.c", cwd=tmp_path).stdout
    assert c2pnk("translate", "-Werror=c-copy", "ops.c", cwd=tmp_path).returncode == 1


@pytest.mark.parametrize("level", LEVELS)
def test_a_write_to_a_pinned_global_during_a_foreign_call_is_seen(tmp_path, level):
    text = """#include <c2pnk.h>\nPNK_HEAP(64) static long done; void pump(void); int main(void) { done = 0;
        pump(); return done; }"""
    (tmp_path / "unit_layout.h").write_text(translated(tmp_path, text, level=level).layout_header)
    assert (
        link(tmp_path, text, '#include "unit_layout.h"\nvoid pump(void) { UNIT_done = 7; }', level=level).returncode
        == 0
    )
    assert subprocess.run([tmp_path / "a.out"], check=False).returncode == 7


@pytest.mark.parametrize(("use", "tests"), [("return peek(&state);", 0), ("return (long)&state;", 1)])
def test_a_pinned_global_costs_address_tests_only_if_c_hands_it_out(tmp_path, use, tests):
    text = f"""#include <c2pnk.h>
        PNK_HEAP(64) static struct state {{ int n; }} state; int *outside(long);
        static int peek(struct state *s) {{ return s->n; }}
        PNK_FFI static long kept(void) {{ {use} }}
        void notified(int ch) {{ state.n = *outside(kept()); }}"""
    assert len(translated(tmp_path, text).report["address_tests"]) == tests


SYSTEM = """<system><protection_domain name="driver"><program_image path="unit.elf"/>
    <map mr="a" vaddr="0x1000" setvar_vaddr="hidden"/><setvar symbol="%s" region_paddr="a"/>
    </protection_domain></system>"""
PATCHED = """#include <c2pnk.h>
    static unsigned long hidden; PNK_HEAP(64) unsigned long pinned; static int narrow;
    int main(void) { return hidden + pinned + narrow; }"""


@needs_program("nm")
@pytest.mark.parametrize("level", LEVELS)
def test_what_the_system_sets_keeps_a_symbol_of_its_size(tmp_path, level):
    (tmp_path / "a.system").write_text(SYSTEM % "pinned")
    assert link(tmp_path, PATCHED, "", level=level, flags=["-O2"], systems=(tmp_path / "a.system",)).returncode == 0
    rows = [line.split() for line in subprocess.check_output(["nm", "-S", tmp_path / "a.out"], text=True).splitlines()]
    assert {row[-1]: int(row[1], 16) for row in rows if row[-1] in ("hidden", "pinned")} == {"hidden": 8, "pinned": 8}


@pytest.mark.parametrize(("name", "severity"), [("narrow", "error"), ("absent", "warning"), ("<", "error")])
def test_a_setvar_that_cannot_work_is_located(tmp_path, name, severity):
    (tmp_path / "a.system").write_text(SYSTEM % name)
    (found,) = faults(tmp_path, PATCHED, systems=(tmp_path / "a.system",))
    assert (found.severity, found.code, found.location.line) == (severity, "setvar", 2)
