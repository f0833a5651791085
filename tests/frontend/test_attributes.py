"""Attributes and pragmas that change what C means are obeyed, or keep their code in C."""

import pytest
from support import needs_program
from translating import faults, request, run, translated

AARCH64 = ["--target=aarch64-none-elf"]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("extern long (__attribute__((preserve_most)) *p)(long); long f(void) { return p(1); }", "calling convention"),
        ("__attribute__((preserve_most)) long f(long n) { return n; }", "calling convention"),
        ("int g(int) __attribute__((overloadable)); int f(void) { return g(1); }", "'overloadable'"),
        ("int save(void) __attribute__((returns_twice)); int f(void) { return save(); }", "'returns_twice'"),
        ("int g(char *const __attribute__((pass_object_size(0)))); int f(char *p) { return g(p); }", "object_size"),
        ('__attribute__((target("crc"))) int f(void) { return 1; }', "processor features"),
        ('long f(void) { register long top __asm__("sp"); return top; }', "tied to the stack"),
        ("int f(int n, char a[n++]) { return n; }", "variable-length"),
        ("#pragma weak f\nint f(void) { return 1; }", "weak"),
        ('#pragma clang section text="fast"\nint f(void) { return 1; }', "section"),
    ],
)
def test_a_function_stays_in_c(tmp_path, text, words):
    (found,) = faults(tmp_path, text, flags=AARCH64)
    assert (found.text.startswith("'f' stays in C"), words in found.text) == (True, True), found.text


@pytest.mark.parametrize("pragma", ["weak table", 'clang section data="config"'])
def test_a_pragma_keeps_a_global_in_c(tmp_path, pragma):
    text = f"#pragma {pragma}\nint table[3] = {{1}}; int f(int n) {{ return table[n]++; }}"
    homes = {row["name"]: row["home"] for row in translated(tmp_path, text).report["memory"]["objects"]}
    assert homes["table"] == "C memory"


@needs_program("cc")
def test_a_function_that_a_pragma_renames_is_still_one_function(tmp_path):
    text = """#pragma redefine_extname mine theirs
        int mine(void); int theirs(void) { static int n; return ++n; }
        int main(void) { mine(); return theirs(); }"""
    assert run(request(tmp_path, text))[1] == 2


@needs_program("cc")
def test_a_counter_keeps_its_values_in_the_c_that_remains(tmp_path):
    text = """#define ID __COUNTER__
        int f(void) { return ID; } int g(void) { return ID; } volatile int n = ID;
        int main(void) { return f() + g() * 10 + n * 100; }"""
    assert run(request(tmp_path, text, keep_in_c=("g",)))[1] == 210


@needs_program("cc")
@pytest.mark.parametrize(("specifiers", "standard"), [("extern inline", "c11"), ("inline", "gnu89")])
def test_an_external_inline_function_is_one_function_for_all_files(tmp_path, specifiers, standard):
    first = f"{specifiers} int next(void) {{ static int n; return ++n; }} int first(void) {{ return next(); }}"
    second = "int next(void), first(void); int main(void) { first(); return next(); }"
    assert run(request(tmp_path, first, second, flags=[f"-std={standard}"]))[1] == 2


@pytest.mark.parametrize(
    "text",
    [
        'struct __attribute__((scalar_storage_order("big-endian"))) h { short port; };',
        '#define BE __attribute__((scalar_storage_order("big-endian")))\nstruct BE h { short port; };',
        "#pragma scalar_storage_order big-endian\nstruct h { short port; };",
    ],
)
def test_a_byte_order_that_only_gcc_obeys_is_refused(tmp_path, text):
    text += "\nint port(struct h *h) { return h->port; }"
    (found,) = faults(tmp_path, text, flags=["-Wno-unknown-attributes", "-Wno-unknown-pragmas"])
    assert (found.severity, "scalar_storage_order" in found.text) == ("error", True)
    assert not faults(tmp_path, text.replace("scalar_storage_order", "harmless"))


def test_an_alignment_is_not_taken_from_a_shadowed_name(tmp_path):
    text = "enum { N = 8 }; void use(char *); void f(void) { enum { N = 64 }; _Alignas(N) char a[2]; use(a); }"
    (found,) = faults(tmp_path, text)
    assert "'f' stays in C: it uses an alignment" in found.text


def test_a_global_register_variable_is_refused(tmp_path):
    text = 'register long current __asm__("x28"); register long stack __asm__("sp"); int f(void) { return 1; }'
    (found,) = faults(tmp_path, text, flags=["--target=aarch64-none-elf"])
    assert (found.severity, "x28" in found.text) == ("error", True)


def test_large_arrays_have_the_alignment_of_the_x86_abi(tmp_path):
    text = "void use(char *, char *); char a; void f(void) { static char b[24]; char c[17]; use(b, c); }"
    assert translated(tmp_path, text, flags=["--target=x86_64-none-elf"]).glue.count("aligned(16)") == 3


def test_a_load_reserved_is_not_the_link_register(tmp_path):
    text = 'int f(int *p) { int n; __asm__ volatile("lr.w %0, (%1)" : "=r"(n) : "r"(p) : "memory"); return n; }'
    assert faults(tmp_path, text, flags=["--target=riscv64-none-elf"], strict=True) == []
