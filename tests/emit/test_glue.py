"""What the glue keeps or writes means the same as it did where the source had it."""

import pytest
from support import needs_program
from translating import request, run, translated

from c2pnk.base.diagnostics import InputError

pytestmark = needs_program("cc")

RING = """#ifndef RING_H
#define RING_H
struct ring { int slots[SLOTS]; int tail; };
enum { SIZE = SLOTS };
#endif
"""


def including_ring(slots, text):
    return f'#define SLOTS {slots}\n#include "ring.h"\n{text}'


@pytest.mark.parametrize(
    "kept",
    [
        "volatile struct ring kept; int second(void) { return kept.tail; }",
        "static int kept(void) { return SIZE * 1.0; } int second(void) { return kept(); }",
        "static int kept(struct ring *r) { return r->tail * 1.0; } int second(void *r) { return kept(r); }",
        "int kept(struct ring); int second(void) { return kept((struct ring){0}); }",
    ],
)
def test_a_header_that_two_files_read_differently_is_refused(tmp_path, kept):
    (tmp_path / "ring.h").write_text(RING)
    first, flags = including_ring(4, "int first(void) { return SIZE; }"), [f"-I{tmp_path}"]
    assert translated(tmp_path, first, including_ring(4, kept), flags=flags).pancake
    with pytest.raises(InputError) as failure:
        translated(tmp_path, first, including_ring(8, kept), flags=flags)
    (found,) = failure.value.diagnostics
    assert (found.code, found.text.startswith("'kept' would change"), found.location.line) == ("glue", True, 3)


def test_kept_c_in_a_later_file_is_not_refused_for_what_cannot_matter(tmp_path):
    first = "static int n; struct later { int a; }; int table[2]; int first(char *p) { return n; }"
    second = """#include <assert.h>
        #include <c2pnk.h>
        struct later; extern int table[]; int first();
        static volatile int n = 3;
        PNK_FFI static int kept(struct later *p) { PNK_SPEC("true") assert(!p); return n + table[1] + first(""); }
        int main(void) { return kept(0); }"""
    assert run(request(tmp_path, first, second))[1] == 3


def test_packing_ends_with_its_file(tmp_path):
    second = "volatile struct { char a; long b; } pair = {1, 2}; int main(void) { return pair.b; }"
    assert run(request(tmp_path, "#pragma pack(2)\nint first;", second))[1] == 2


def test_a_macro_does_not_change_what_comes_before_it(tmp_path):
    text = """int toupper(int), tolower(int); volatile int one = 1, two = 2;
        static int early(void) { return toupper('a') + one; }
        #define toupper tolower
        #define one two
        int main(void) { return (toupper('A') + one) - early(); }"""
    assert run(request(tmp_path, text))[1] == (97 + 2) - (65 + 1)


def test_a_kept_variable_knows_its_file_and_line(tmp_path):
    text = """#include <stdio.h>
        const char *volatile file = __FILE__;
        volatile int first = __LINE__,
            second = __LINE__;
        int main(void) { printf("%s %d %d", file, first, second); }"""
    assert run(request(tmp_path, text))[0] == "unit.c 3 4"


def test_a_declaration_with_a_local_type_keeps_its_function_in_c(tmp_path):
    text = """static int wide(void) { typedef long number; extern number labs(number); return labs(-5L << 40) >> 40; }
        typedef int number;
        int main(void) { return wide(); }"""
    assert "local to a function" in translated(tmp_path, text, flags=["-fno-builtin"]).diagnostics[0].text
    assert run(request(tmp_path, text, flags=["-fno-builtin"]))[1] == 5


def test_a_constant_static_local_is_copied_only_if_its_address_cannot_show(tmp_path):
    text = """static const int *table(void) { static const int t[] = {1, 2}; return t; }
        static int look(int i) { static const int t[] = {3, 4}; return t[i]; }
        static int kept(const int *p) { return (p == table()) * 1.0 + look(1); }
        int main(void) { return kept(table()) + look(0); }"""
    functions = translated(tmp_path, text).report["functions"]
    assert [function["name"] for function in functions["also_in_c"]] == ["look"]
    assert run(request(tmp_path, text))[1] == 8


@pytest.mark.parametrize("attribute", ["[[gnu::noreturn]]", "[[gnu::cold, gnu::noreturn]] /* ; */", "STOPS"])
def test_an_attribute_in_brackets_goes_with_its_function(tmp_path, attribute):
    text = f"""#include <stdlib.h>
        #define STOPS [[gnu::noreturn]] [[gnu::cold]]
        [[gnu::cold]] static void die(void);
        volatile int failed;
        {attribute} static void die(void) {{ exit(1); }}
        static int kept(void) {{ return 7 * 1.0; }}
        int main(void) {{ if (failed) die(); return kept(); }}"""
    assert run(request(tmp_path, text, flags=["-std=gnu2x", "-O2"]))[1] == 7


def test_lines_keep_their_numbers_in_and_after_a_header_that_is_written_out(tmp_path):
    (tmp_path / "inner.h").write_text("\n\n\n")
    (tmp_path / "both.h").write_text('#pragma once\n#include "inner.h"\nstatic int line(void) { return __LINE__; }')
    (tmp_path / "items.h").write_text("n++;\nn++;\n")
    second = """#include "both.h"
        static int kept(int n) {
            #include "items.h"
            return (n + line() * 10) * 1.0 + __LINE__;
        }
        int main(void) { return kept(0); }"""
    assert run(request(tmp_path, '#include "both.h"\nint first;', second))[1] == 36
