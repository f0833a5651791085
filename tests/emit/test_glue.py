"""What the glue keeps or writes means the same as it did where the source had it."""

import os
import platform
import subprocess
from pathlib import Path

import pytest
from support import needs_program, needs_sddf
from translating import LEVELS, link, request, run, translated

from c2pnk.base.diagnostics import InputError
from c2pnk.integrate.corpus.components import upstream_components
from c2pnk.pipeline import translate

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
        "volatile struct ring kept = { .tail = 8 }; int second(void) { return kept.tail; }",
        "static int kept(void) { return SIZE * 1.0L; } int second(void) { return kept(); }",
        """static int kept(struct ring r) { return r.tail * 1.0L; } int second(void) {
        return kept((struct ring){{0}, 8}); }""",
    ],
)
@pytest.mark.parametrize("is_found", [False, True])
def test_a_header_that_two_files_read_differently_means_to_each_what_it_did(tmp_path, kept, is_found):
    (tmp_path / "ring.h").write_text(RING)
    first = """volatile struct ring own = { .tail = SIZE }; int second(void); int main(void) {
        return own.tail * 10 + second(); }"""
    texts = including_ring(4, first), including_ring(8, kept)
    assert run(request(tmp_path, *texts, flags=[f"-I{tmp_path}"] * is_found))[1] == 48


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


def test_a_copy_shares_constant_static_locals_too(tmp_path):
    text = """static const int *table(void) { static const int t[] = {1, 2}; return t; }
        static int look(int i) { static const int t[] = {3, 4}; return t[i]; }
        static int kept(const int *p) { return (p == table()) * 1.0L + look(1); }
        int main(void) { return kept(table()) + look(0); }"""
    functions = translated(tmp_path, text).report["functions"]
    assert [function["name"] for function in functions["also_in_c"]] == ["table", "look"]
    assert run(request(tmp_path, text))[1] == 8


@pytest.mark.parametrize("attribute", ["[[gnu::noreturn]]", "[[gnu::cold, gnu::noreturn]] /* ; */", "STOPS"])
def test_an_attribute_in_brackets_goes_with_its_function(tmp_path, attribute):
    text = f"""#include <stdlib.h>
        #define STOPS [[gnu::noreturn]] [[gnu::cold]]
        [[gnu::cold]] static void die(void);
        volatile int failed;
        {attribute} static void die(void) {{ exit(1); }}
        static int kept(void) {{ return 7 * 1.0L; }}
        int main(void) {{ if (failed) die(); return kept(); }}"""
    assert run(request(tmp_path, text, flags=["-std=gnu2x", "-O2"]))[1] == 7


def test_lines_keep_their_numbers_in_and_after_a_header_that_is_written_out(tmp_path):
    (tmp_path / "inner.h").write_text("\n\n\n")
    (tmp_path / "both.h").write_text('#pragma once\n#include "inner.h"\nstatic int line(void) { return __LINE__; }')
    (tmp_path / "items.h").write_text("n++;\nn++;\n")
    second = """#include "both.h"
        static int kept(int n) {
            #include "items.h"
            return (n + line() * 10) * 1.0L + __LINE__;
        }
        int main(void) { return kept(0); }"""
    assert run(request(tmp_path, '#include "both.h"\nint first;', second))[1] == 36


def test_a_list_that_is_included_twice(tmp_path):
    (tmp_path / "names.h").write_text("X(a)\nX(b)\n#undef X\n")
    text = """#define X(name) static int cell_##name = __LINE__;
        #include "names.h"
        int *volatile cells[] = {
        #define X(name) &cell_##name,
        #include "names.h"
        };
        int main(void) { return *cells[0] * 10 + *cells[1]; }"""
    assert run(request(tmp_path, text))[1] == 12


def test_files_that_share_an_unguarded_header_each_have_their_own(tmp_path):
    (tmp_path / "tick.h").write_text("static inline int tick(int n) { static int total; return total += n; }")
    first = """#include "tick.h"
        static int apply(int (*volatile f)(int), int n) { return f(n) * 1.0L; }
        int (*other(void))(int);
        int main(void) { tick(1); apply(other(), 20); return apply(tick, 2) + other()(10); }"""
    second = '#include "tick.h"\nint (*other(void))(int) { return tick; }'
    for flags in ([], [f"-I{tmp_path}"]):
        assert run(request(tmp_path, first, second, flags=flags))[1] == 33


def test_names_and_lines_are_those_of_the_source(tmp_path):
    part = """#include <stdio.h>
        #define SHOW(x) printf("%%s %%s %%d %%s;", #x, __func__, __LINE__, __FILE__)
        #line %d "told.c"
        static long double same(void) { return SHOW(same); }
        """
    first, second = (
        part % 70 + "void other(void); int main(void) { same(), other(); }",
        part % 90 + "void other(void) { same(); }",
    )
    assert run(request(tmp_path, first, second))[0] == "same same 70 told.c;same same 90 told.c;"


def test_unusual_c_is_kept_whole(tmp_path):
    text = """#include <stddef.h>
        #pragma pack(2)
        struct tight { char a; long b; struct inner { int z : 3; } n; enum { P, Q = 4 } e; };
        #pragma pack()
        typedef struct { _Alignas(long) char c; union { int i; float f; }; } box, *boxed;
        static struct { int v; } one = {1}, two[2] = {[1] = {2}};
        static long double kept(int n) {
            static const struct local { int a; } table[] = {{5}, {6}};
            struct tight t = { .e = Q, .n.z = -1 };
            boxed p = &(box){ .f = 2 };
            return table[n].a + t.e + t.n.z + one.v + two[n].v + offsetof(struct tight, b) + (p->i >> 28) + - -n
                + sizeof(box) + ((union { char c[2]; short s; }){{3}}).s + "??/"[1];
        }
        int main(void) { return kept(1); }"""
    assert run(request(tmp_path, text, flags=["-std=gnu11"]))[1] == 6 + 4 - 1 + 1 + 2 + 2 + 4 + 1 + 8 + 3 + ord("?")


def test_the_address_of_an_inline_function_is_the_external_one(tmp_path):
    text = """extern inline __attribute__((gnu_inline)) int pick(void) { return 1; }
        int other(int (*)(void)); int main(void) { return other(pick); }"""
    other = "int pick(void) { return 2; } int other(int (*f)(void)) { return (f == pick) * 10 + f(); }"
    assert link(tmp_path, text, other).returncode == 0
    assert subprocess.run([tmp_path / "a.out"], check=False).returncode == 12


def test_a_wrapper_avoids_the_names_that_the_c_has(tmp_path):
    text = """int abs(int); __attribute__((weak)) int ffiabs(void) { return 5; } int main(void) {
        return abs(-1) + ffiabs(); }"""
    assert run(request(tmp_path, text, flags=["-fno-builtin"]))[1] == 6


@pytest.mark.skipif(platform.machine() != "x86_64", reason="the assembly is x86-64's")
@pytest.mark.parametrize("level", LEVELS)
def test_what_assembly_needs_is_there(tmp_path, level):
    text = """static int ticks = 5; static int from_asm(void) { return ticks; } int trampoline(void);
        __asm__("trampoline: jmp from_asm");
        static inline unsigned turn(unsigned n, const int by) { __asm__("roll %1, %0" : "+r"(n) : "i"(by)); return n; }
        int main(void) { __asm__ volatile("incl ticks(%%rip)" ::: "memory"); return trampoline() + turn(1, 4) +
        turn(1, 5); }"""
    assert run(request(tmp_path, text, level=level, strict=True))[1] == 54


@pytest.mark.skipif(platform.machine() != "x86_64", reason="the assembly is x86-64's")
def test_an_output_of_assembly_goes_where_its_address_was_before(tmp_path):
    text = """static int t[2];
        int main(void) { int i = 0; __asm__("movl $1, %0; movl $7, %1" : "=&r"(i), "=r"(t[i])); return t[0] + i; }"""
    assert run(request(tmp_path, text))[1] == 8


KEPT = {
    "a character constant of several bytes": "volatile int tag = 'RIFF'; int main(void) { return tag == 0x52494646; }",
    "a library function that the source declares": """unsigned long strlen(const char *);
        int main(void) { unsigned long (*volatile length)(const char *) = strlen; return length("a"); }""",
    "a literal has one address in a function and in its copy": """static const char *name(void) { return "same"; }
        PNK_FFI static int kept(const char *p) { return p == name(); }
        int main(void) { return kept(name()); }""",
    "a static local with a member's name": """struct s { int a, n; };
        static int next(void) { static int n; return __builtin_offsetof(struct s, n) + n++; }
        PNK_FFI static int kept(void) { return next(); }
        int main(void) { next(); return kept() == 5; }""",
    "a static local that is never reached": """static int next(void) {
            static int n; return 0 ? ({ static int never; never++; }) : n++; }
        PNK_FFI static int kept(void) { return next(); }
        int main(void) { next(); return kept(); }""",
    "local labels": """#define ONE() ({ __label__ on, out; int n = 0; goto on; on: n++; goto out; out: ; n; })
        PNK_FFI static int kept(void) { return ONE() * ONE(); }
        int main(void) { return kept(); }""",
    "an anonymous member": """volatile struct s { char a; union { int b; }; } s = {.b = 1};
        int main(void) { return s.b; }""",
    "a packed struct that is aligned too": """#pragma pack(1)
        volatile struct __attribute__((aligned(16))) s { char a; long b; } s = {2, 1};
        int main(void) { return s.b; }""",
}


@pytest.mark.parametrize("name", KEPT)
def test_what_the_glue_prints_is_what_was_written(tmp_path, name):
    assert run(request(tmp_path, f"#include <c2pnk.h>\n{KEPT[name]}"))[1:] == (1, "")


@pytest.mark.parametrize(
    "body",
    [
        "return __builtin_offsetof(struct ring, tail) / sizeof(int);",
        "return (int *)((struct ring *)0 + 1) - (int *)0 - 1;",
        "static int size = SLOTS; return size;",
    ],
)
def test_a_header_that_the_source_configures_is_not_included_without_that(tmp_path, body):
    default = "#ifndef SLOTS\n#define SLOTS 4\n#endif\n"
    (tmp_path / "ring.h").write_text(f"{default}{RING}static inline int slots(void) {{ {body} }}\n")
    text = including_ring(8, "int main(void) { return slots(); }")
    assert run(request(tmp_path, text, flags=[f"-I{tmp_path}"], keep_in_c=("slots",)))[1] == 8


@pytest.mark.parametrize("level", LEVELS)
@pytest.mark.parametrize(
    ("head", "body", "arguments"),
    [
        ("int get(struct pair p)", "return kept[1] *= p.a + p.b;", "(struct pair){1, 0}"),
        ("void get(int a, int b, int c, int d, int e, int f, int g, int h)", "", "1, 1, 1, 1, 1, 1, 1, 1"),
    ],
    ids=["volatile", "unused"],
)
def test_arguments_that_go_through_the_mailbox_arrive_and_harm_nothing(tmp_path, head, body, arguments, level):
    pair = "struct pair { long a; volatile long b; };"
    text = f"""{pair} static long kept[2] = {{5, 7}}; void show(long); void tell(int n) {{ show(kept[n]); }}
        {head} {{ {body} }}"""
    other = f"""{pair} {head}; void tell(int); static long shown; void show(long n) {{ shown = n; }}
        int main(void) {{ get({arguments}); tell(1); return shown; }}"""
    assert link(tmp_path, text, other, level=level).returncode == 0
    assert subprocess.run([tmp_path / "a.out"], check=False).returncode == 7


def test_two_types_without_a_tag_from_one_macro_are_refused_there(tmp_path):
    text = "#define BOTH volatile struct { char a; } p; volatile struct { long b; } q;\nBOTH\n"
    with pytest.raises(InputError, match=r"unit.c:2:1: error: the glue cannot tell apart"):
        translated(tmp_path, text)


def test_a_parameter_needs_no_name(tmp_path):
    assert run(request(tmp_path, "int main(int, char **) { return 3; }", flags=["-std=gnu2x"]))[1] == 3


def test_strings_stay_strings(tmp_path):
    assert (
        '"left: %d\\n")'
        in translated(tmp_path, 'int printf(const char *, ...); int main() { printf("left: %d\\n", 1); }').glue
    )


@needs_sddf
@pytest.mark.parametrize("config", ["release", "debug"])
@pytest.mark.parametrize(("name", "most"), [("network/copy", 120), ("ethernet/imx", 200)])
def test_the_glue_is_short_enough_to_audit(name, most, config):
    sdk = os.environ.get("MICROKIT_SDK")
    (component,) = upstream_components(Path(os.environ["SDDF"]), sdk and Path(sdk), config, (name,))
    assert translate(component.request).files()[f"{component.request.name}_glue.c"].count("\n") <= most
