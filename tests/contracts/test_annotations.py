"""Annotation files, promises and specifications."""

import os
import subprocess
from dataclasses import replace
from pathlib import Path

import pytest
from support import needs_program, needs_sddf
from translating import LEVELS, faults, function, link, request, run, translated

from c2pnk.base import resources
from c2pnk.integrate.corpus.components import upstream_components
from c2pnk.pipeline import translate
from c2pnk.toolchain.backend import choose_backend
from c2pnk.toolchain.component import build_object

RING = """struct ring { unsigned head, size; }; static struct ring ring; static int shown[2];
    static void log_it(void) { shown[1]++; }
    void init(void) { ring.size = 8; }
    void notified(unsigned n) { ring.head = (ring.head + n) % ring.size; log_it(); }
"""
TOML = """version = 1
[globals]
ring = { heap = 96 }
shown = { shared = true }
[fields]
"ring.size" = { frozen = true, pow2 = true }
[functions]
log_it = { ffi = true }
notified = { spec = "requires n < 4" }
"""


def annotated(directory, data):
    path = directory / "ring notes.toml"
    path.write_bytes(data)
    return {"annotations": (path,)}


def test_a_file_says_what_the_macros_say(tmp_path):
    from_file = translated(tmp_path, RING, **annotated(tmp_path, TOML.encode()))
    marked = RING.replace("head, size;", "head; PNK_FROZEN PNK_POW2 unsigned size;").replace(
        "static void", "PNK_FFI static void"
    )
    marked = marked.replace("static struct", "PNK_HEAP(96) static struct").replace(
        "static int", "PNK_SHARED static int"
    )
    marked = marked.replace("void notified", 'PNK_SPEC("requires n < 4") void notified')
    assert translated(tmp_path, marked, flags=["-include", "c2pnk.h"]).pancake == from_file.pancake
    assert "#define RING 96" in from_file.pancake
    assert "remainder" not in from_file.pancake
    assert [(p["kind"], p["subject"]) for p in from_file.report["promises"]] == [
        ("frozen", "ring.size"),
        ("pow2", "ring.size"),
    ]


@pytest.mark.parametrize("start", [b"\xef\xbb\xbf", b"# caf\xe9\n", "# café\n".encode()])
def test_a_file_as_an_editor_saves_it(tmp_path, start):
    clean = translated(tmp_path, RING, **annotated(tmp_path, TOML.encode())).pancake
    assert (
        translated(tmp_path, RING, **annotated(tmp_path, start + TOML.encode().replace(b"\n", b"\r\n"))).pancake
        == clean
    )


@pytest.mark.parametrize(
    ("old", "new", "words", "line"),
    [
        ("ring =", "rnig =", "did you mean 'ring'?", 3),
        ("ring.size", "ring.sise", "did you mean 'ring.size'?", 6),
        ("log_it", "logit", "did you mean 'log_it'?", 8),
        ("shared", "sharde", "did you mean 'shared'?", 4),
        ("version = 1", "version = 2", "unknown format version", 1),
        ("96", '"96"', "an integer", 3),
        ("[fields]", "[fields", "not valid TOML", 5),
    ],
)
def test_a_mistake_in_a_file_is_located(tmp_path, old, new, words, line):
    found = faults(tmp_path, RING, **annotated(tmp_path, TOML.replace(old, new).encode()))[0]
    assert words in f"{found.text} {found.remedy}"
    assert (found.severity, found.location.line) == ("error", line)


def test_a_spec_in_another_encoding_is_not_garbled(tmp_path):
    text = 'version = 1\n[functions]\nlog_it = { spec = "größer" }'
    assert "UTF-8" in faults(tmp_path, RING, **annotated(tmp_path, text.encode("latin-1")))[0].text


@needs_sddf
@pytest.mark.parametrize("name", ["ethernet/imx", "network/virt_rx", "network/virt_tx", "network/copy"])
def test_the_shipped_files_fit_upstream(name):

    (component,) = upstream_components(Path(os.environ["SDDF"]), patterns=(name,))
    file = resources.ANNOTATIONS / "sddf" / f"{name.removeprefix('network/').removesuffix('/imx')}.toml"
    translation = translate(replace(component.request, annotations=(file,), level=2, strict=True))
    assert translation.diagnostics == ()
    assert "var step" not in translation.pancake  # no general remainder


@needs_program("cc")
@pytest.mark.parametrize("start", ["", "init();"])
def test_values_derived_from_what_init_set_are_right_before_during_and_after_it(tmp_path, start):
    text = """#include <stdio.h>
        static unsigned size = 4; static volatile unsigned input = 16;
        void init(void) { size = input; for (unsigned i = 0; i < 2; i++) printf("%u ", (size - 1) * input); }
        void notified(unsigned n) { printf("%u", n & (size - 1)); }"""
    build_object(translated(tmp_path, text, level=2), choose_backend(None, "stand-in"), tmp_path / "unit.o")
    (tmp_path / "host.c").write_text(f"void init(void), notified(unsigned); int main(void) {{ {start} notified(31); }}")
    subprocess.run(["cc", "host.c", "unit.o"], cwd=tmp_path, check=True)
    assert subprocess.check_output([tmp_path / "a.out"], text=True) == ("240 240 15" if start else "3")


def test_specifications_arrive_where_they_were_written(tmp_path):
    text = """#include <c2pnk.h>
        PNK_SPEC("requires n >= 0") PNK_SPEC("ends @/ and // starts /* nothing")
        int sum(int n) {
            int total = 0;
            while (n) { PNK_SPEC("invariant total >= 0"); total += n--; }
            PNK_SPEC("assert n == 0") return total;
        }"""
    lines = [line.strip() for line in function(translated(tmp_path, text), "sum").splitlines()]
    assert lines[1:3] == ["/@ requires n >= 0 @/", "/@ ends @ / and / / starts / * nothing @/"]
    assert lines[lines.index("while n {") + 1] == "/@ invariant total >= 0 @/"
    assert lines[lines.index("return total;") - 1] == "/@ assert n == 0 @/"


@pytest.mark.parametrize("statement", ["n = 4;", "(n) = 4;", "*&n = 4;"])
def test_a_specification_leaves_an_expression_statement_as_it_is(tmp_path, statement):
    text = f'#include <c2pnk.h>\nint n; int set(void) {{ PNK_SPEC("a[b[0]] > 1") {statement} return n; }}'
    translation = translated(tmp_path, text, flags=["-std=gnu89"])
    assert "    /@ a[b[0]] > 1 @/\n    n = 4;" in function(translation, "set")


@pytest.mark.parametrize(
    ("text", "code"),
    [
        ("PNK_POW2 static int n = 12; int f(int x) { return x % n; }", "broken-promise"),
        ("PNK_POW2 static int n; void init(void) { n = 6; }", "broken-promise"),
        (
            "PNK_FROZEN static int n; static void set(int *p) { *p = 1; } void notified(int c) { set(&n); }",
            "broken-promise",
        ),
        ("struct s { int a; PNK_FROZEN int b; } x[2], y; void notified(int c) { x[c].b++; }", "broken-promise"),
        ("struct s { int a; PNK_FROZEN int b; } x[2], y[2]; void notified(int c) { x[0] = y[1]; }", "broken-promise"),
        ("struct q { PNK_POW2 unsigned n; }; unsigned f(struct q *q) { return 9 % q->n; }", "promise-refused"),
        ("PNK_FFI static int n;", "annotation-place"),
        ("int f(int n) { PNK_REQUIRES(n > 0); return n; }", "annotation-place"),
        ("int f(int n) { PNK_ENSURES(n > 0) return n; }", "annotation-place"),
        ("void f(void) { PNK_HEAP(64) int n; }", "annotation-place"),
        ('PNK_HEAP(64) __attribute__((section(".x"))) int n;', "conflict"),
    ],
)
def test_a_false_or_misplaced_annotation_is_an_error(tmp_path, text, code):
    assert [(found.severity, found.code) for found in faults(tmp_path, f"#include <c2pnk.h>\n{text}")] == [
        ("error", code)
    ]


@needs_program("cc")
@pytest.mark.parametrize("level", LEVELS)
@pytest.mark.parametrize(
    ("size", "aim", "said"), [(8, 0, ""), (6, 0, "not a power of two"), (8, 1, "written after init")]
)
def test_promises_are_checked_at_run_time(tmp_path, level, size, aim, said):
    text = f"""#include <c2pnk.h>
        static volatile int input = {size};
        PNK_FROZEN PNK_POW2 static unsigned size; static unsigned other;
        void init(void) {{ size = input; }}
        void notified(unsigned ch) {{ *(ch ? &size : &other) = 20 % size; }}
        int main(void) {{ init(); notified({aim}); return other; }}"""
    _, status, errors = run(request(tmp_path, text, level=level))
    assert (status, said in errors) == (125 if said else 4, True)


@pytest.mark.parametrize("level", LEVELS)
def test_specifications_survive_inlining(tmp_path, level):
    text = """#include <c2pnk.h>
        unsigned total;
        PNK_SPEC("requires step < 100") static void add(unsigned step) { PNK_SPEC("assert true") total += step; }
        void notified(unsigned channel) { add(channel); }"""
    pancake = translated(tmp_path, text, level=level).pancake
    assert ("/@ requires step < 100 @/" in pancake, "/@ assert true @/" in pancake) == (True, True)


def test_promises_can_be_turned_off_in_a_file_too(tmp_path):
    translation = translated(tmp_path, RING, flags=["-DC2PNK_NO_PROMISES"], **annotated(tmp_path, TOML.encode()))
    assert (translation.report["promises"], "#define RING 96" in translation.pancake) == ([], True)


@pytest.mark.parametrize("write", ["handle(wait());", "limit = wait();"])
def test_an_event_loop_of_ones_own_is_after_init_too(tmp_path, write):
    text = f"""#include <c2pnk.h>
        PNK_FROZEN static unsigned limit; unsigned wait(void);
        static void init(void) {{ limit = 8; }} static void handle(unsigned n) {{ limit = n; }}
        int main(void) {{ limit = 1; init(); for (;;) {{ {write} }} }}"""
    assert [found.code for found in faults(tmp_path, text)] == ["broken-promise"]
    assert faults(tmp_path, text.replace(write, "wait();")) == []


@needs_program("cc")
def test_an_event_before_init_stops_if_it_would_use_what_init_works_out(tmp_path):
    text = """#include <c2pnk.h>
        PNK_FROZEN unsigned long limit = 1; void show(unsigned long);
        void init(void) {} void notified(unsigned n) { show(limit * 3 + 1); }"""
    other = """#include <stdio.h>
        extern unsigned long limit; void init(void), notified(unsigned); void show(unsigned long n) {
        printf("%lu", n); }
        int main(int argc, char **argv) { limit = 5; if (argc > 1) init(); notified(0); }"""
    assert link(tmp_path, text, other, level=2).returncode == 0
    assert subprocess.check_output([tmp_path / "a.out", "init"], text=True) == "16"
    assert "before init" in subprocess.run([tmp_path / "a.out"], capture_output=True, text=True, check=False).stderr
