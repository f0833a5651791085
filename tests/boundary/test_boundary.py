"""Functions left in C, entry from C, and the failures that must be loud."""

import json
import subprocess

import pytest
from support import BACKENDS, c2pnk, needs_program
from translating import LEVELS, faults, link, request, run, translated

needs_cc = needs_program("cc")


def names(report, key):
    return [function["name"] for function in report["functions"][key]]


@needs_cc
@pytest.mark.parametrize("level", LEVELS)
@pytest.mark.parametrize(
    ("body", "reason"),
    [
        ("return bump(n) * 1.5L;", "long double"),
        ("int a[n]; a[0] = bump(n) + 2; return a[0];", "variable-length array"),
        ("static jmp_buf b; if (!setjmp(b)) longjmp(b, 1); return bump(n) + 2;", "setjmp"),
        ("void *p = &&x; goto *p; x: return bump(n) + 2;", "label"),
    ],
)
def test_what_cannot_be_translated_stays_in_c_and_shares_state(tmp_path, body, reason, level):
    text = f"""#include <setjmp.h>
        static int total;
        static int bump(int n) {{ return total += n; }}
        static int hard(int n) {{ {body} }}
        int main(void) {{ bump(1); int n = hard(3); return n * 10 + bump(1); }}"""
    translation = translated(tmp_path, text, level=level)
    warning, copied = translation.diagnostics
    assert (copied.severity, copied.code, "bump" in copied.text) == ("remark", "c-copy", True)
    assert (warning.severity, warning.location.line, reason in warning.text) == ("warning", 4, True)
    assert (names(translation.report, "left_in_c"), names(translation.report, "also_in_c")) == (["hard"], ["bump"])
    assert run(request(tmp_path, text, level=level))[1] == 65
    for settings in ({"strict": True}, {"only": ("hard", "main")}):
        assert faults(tmp_path, text, **settings)[0].severity == "error"
    assert [found.code for found in faults(tmp_path, text, strict=True, keep_in_c=("hard",))] == ["c-copy"]


@needs_cc
@pytest.mark.parametrize("level", LEVELS)
@pytest.mark.parametrize("only", ["main", "next", "many", "flip", "next many flip", "main many"])
def test_only_those_named_are_translated(tmp_path, only, level):
    text = """#include <stdio.h>
        struct trio { char a; long b; int c; };
        static int seen[2];
        static int next(void) { seen[1]++; return -seen[1]; }
        static long many(char a, short b, int c, long d, unsigned e, int *f) { return a + b + c + d + e + *f + next(); }
        static struct trio flip(struct trio t, int n) { return (struct trio){t.c + n, t.a, t.b + next()}; }
        int main(void) {
            struct trio t = flip((struct trio){1, 2, 3}, 4);
            long n = many(-1, -2, -3, -4, ~0u, &seen[1]);
            printf("%d %ld %d %ld %d\\n", t.a, t.b, t.c, n, next());
        }"""
    text = text.replace("a + b + c + d + e + *f + next();", "(d += *f, a + b + c + d + e + next());")
    wanted = request(tmp_path, text, level=level, only=tuple(only.split()))
    assert run(wanted)[:2] == ("7 1 1 4294967284 -3\n", 0)
    assert set(names(translated(tmp_path, text, only=wanted.only).report, "translated")) == set(wanted.only)


@needs_cc
@pytest.mark.parametrize("level", LEVELS)
def test_two_names_for_one_thing_stay_one_thing(tmp_path, level):
    text = """static int first[2] = {1, 2}; extern int second[2] __attribute__((alias("first")));
        int count; extern int renamed __asm__("count");
        static int step(void) { return ++count; }
        int again(void) __attribute__((alias("step")));
        static void put(int i) { second[i] = 40; }
        static int get(int i) { return first[i]; }
        static int counted(void) { return renamed; }
        int main(void) { put(1); step(); again(); return get(1) + counted(); }"""
    assert run(request(tmp_path, text, level=level))[1] == 42
    assert names(translated(tmp_path, text, level=level).report, "translated") == ["main"]


def test_static_locals_that_a_copy_could_not_share_keep_their_function_in_c(tmp_path):
    text = """#include <c2pnk.h>
        static int next(void) { static struct own { int n; } state; return state.n++; }
        PNK_FFI static int helper(void) { return next(); }
        void init(void) { next(); helper(); }"""
    translation = translated(tmp_path, text)
    assert names(translation.report, "left_in_c") == ["next", "helper"]
    assert "static locals" in translation.diagnostics[0].text


def test_reentry_is_an_error_with_its_path(tmp_path):
    text = """#include <c2pnk.h>
        void notified(unsigned);
        static void again(void) { notified(1); }
        PNK_FFI static void retry(void) { again(); }
        static void work(void) { retry(); }
        void notified(unsigned ch) { if (!ch) work(); }"""
    found = faults(tmp_path, text)[-1]
    assert (found.code, found.location.line) == ("re-entry", 5)
    assert "notified -> work -> retry (C) -> again (C) -> notified" in found.text


@pytest.mark.parametrize(
    "use", ["PNK_FFI void peek(void) { head++; }", "void use(int *); void peek(void) { use(&head); }"]
)
def test_c_touching_the_heap_in_a_foreign_call_is_reported(tmp_path, use):
    translation = translated(
        tmp_path, f"#include <c2pnk.h>\nPNK_HEAP(64) int head;\n{use} void init(void) {{ peek(); }}"
    )
    assert [found.code for found in translation.diagnostics] == ["heap-in-foreign-call"]
    assert translation.report["heap_touched_by_c"][0]["at"] == "unit.c:2"


def linked_run(directory, text, host, backend, level=1):
    linked = link(directory, text, host, backend=backend, level=level)
    if linked.returncode:
        return linked
    return subprocess.run([directory / "a.out"], capture_output=True, text=True, check=False)


@needs_cc
@pytest.mark.parametrize("backend", BACKENDS)
def test_reentry_through_a_library_stops_loudly(tmp_path, backend):
    host = "void notified(int); void library(void) { notified(0); } int main(void) { notified(1); }"
    result = linked_run(tmp_path, "void library(void); void notified(int ch) { if (ch) library(); }", host, backend)
    assert (result.returncode, "re-entered" in result.stderr) == (125, True)


@needs_cc
@pytest.mark.parametrize("backend", BACKENDS)
@pytest.mark.parametrize("local", ["int kept = n;", "int many[100]; many[n % 100] = n; int kept = many[n % 100];"])
def test_a_stack_overflow_stops_loudly_and_a_larger_stack_mends_it(tmp_path, backend, local):
    text = f"""static int down(int n) {{ {local} return n ? down(n - 1) ^ kept : 0; }}
        int main(void) {{ return down(2001) & 7; }}"""
    _, status, errors = run(request(tmp_path, text, stack_size=4096), backend)
    assert (status, "--stack-size" in errors) == (125, True)
    assert run(request(tmp_path, text, stack_size=1 << 20), backend)[1] == 1


@needs_cc
@pytest.mark.parametrize("level", LEVELS)
def test_a_patchable_global_keeps_its_symbol_and_others_do_not(tmp_path, level):
    text = "unsigned long base = 5; int table[3]; int get(int i) { return base + table[i]++; }"
    host = (
        "extern unsigned long base; extern int table[]; int get(int); int main(void) { base = 40; return get(0) + %s; }"
    )
    assert linked_run(tmp_path, text, host % "2", "stand-in", level).returncode == 42
    assert "`table'" in linked_run(tmp_path, text, host % "table[0]", "stand-in", level).stderr


@needs_cc
@pytest.mark.parametrize("level", LEVELS)
def test_c_reaches_a_pinned_global_through_the_header(tmp_path, level):
    text = "#include <c2pnk.h>\nPNK_HEAP(64) static int n = 1; int add(int *p) { n += 2; *p += 1; return n; }"
    (tmp_path / "unit_layout.h").write_text(translated(tmp_path, text, level=level).layout_header)
    host = '#include "unit_layout.h"\nint add(int *); int main(void) { UNIT_n += 10; return add(&UNIT_n); }'
    assert linked_run(tmp_path, text, host, "stand-in", level).returncode == 14


def test_the_report_lists_what_must_be_trusted(tmp_path):
    source = tmp_path / "part.c"
    source.write_text("""#include <c2pnk.h>
        void notify(int); extern int outside[2]; static int own[2]; PNK_FROZEN static int limit = 3;
        static int scale(int n) { return n * 0.5L; }
        void notified(int ch) { int *p = ch ? own : outside; notify(scale(p[1] + limit)); }""")
    result = c2pnk("translate", source, "-o", tmp_path)
    report = json.loads((tmp_path / "part.report.json").read_text())
    assert report["format"] == 1
    assert report["functions"]["left_in_c"] == [
        {"name": "scale", "at": "part.c:3", "reason": "it uses the type 'long double'", "reachable_from_events": True}
    ]
    assert {call["callee"]: call["sites"] for call in report["foreign_calls"]} == {
        "scale": ["part.c:4"],
        "notify": ["part.c:4"],
    }
    assert [test["at"] for test in report["address_tests"]] == ["part.c:4"]
    assert 392 < report["memory"]["stack_bound"] <= report["memory"]["stack_bytes"]
    for words in (
        "left in C: scale",
        "foreign calls: scale, notify",
        "promises: limit",
        "heap: 2048",
    ):
        assert words in result.stdout
