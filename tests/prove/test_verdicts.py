"""Right translations are proved, and wrong ones are not."""

import functools
import re

import pytest
from translating import LEVELS, request, spelled_out

from c2pnk.integrate import proving
from c2pnk.integrate.corpus.components import MINIMAL_MICROKIT
from c2pnk.pipeline import translate
from c2pnk.request import Request, Source

QUEUE = """
struct ring { unsigned short head, tail; unsigned asleep; unsigned long slots[8]; };
extern struct ring *ring;
void use(unsigned long);
static unsigned long total, most;
void notified(unsigned ch) {
    struct ring *r = ring;
    for (;;) {
        while (r->head != r->tail) {
            unsigned long value = r->slots[r->head % 8];
            if (value < 100) use(value);
            total += value;
            if (total > most) most = total;
            r->head++;
        }
        r->asleep = 1;
        if (r->head == r->tail) break;
        r->asleep = 0;
    }
    r->slots[0] = total;
    r->slots[1] = most;
}
"""
COUNT = "void use(long); void notified(unsigned n) { for (unsigned i = 0; i < n; i++) use(i); }"
TABLE = """
static int a[4] = {1, 2, 3, 4}, b[4] = {5, 6, 7, 8};
int protected(int i, int x) { a[i & 3] = x; return a[(i + 1) & 3] + b[x & 3]; }
"""
LOG = """
static long a[4], b[4];
void notified(int i, long x) { a[i & 3] = x; }
long protected(int j) { return b[j & 3]++ + a[j & 3]; }
"""
DEVICE = "extern volatile unsigned regs[4]; void notified(int x) { regs[1] = regs[0] + x; (void)regs[2]; }"

RIGHT = {
    "queue": QUEUE,
    "table": TABLE,
    "device": DEVICE,
    "switch and goto": """
        void use(int);
        int f(int x) {
        again:
            switch (x & 7) { case 0: use(1); case 1: x += 3; goto again; case 2 ... 4: break; default: return -1; }
            return x;
        }""",
    "function pointers": """
        static int up(int x) { return x + 1; }
        static int twice(int x) { return x * 2; }
        static int (*chosen)(int) = up;
        int f(int x) { int y = chosen(x); chosen = x & 1 ? twice : up; return y; }""",
    "bit-fields": """
        static struct { unsigned a : 3; int b : 7; unsigned c : 9; } s;
        int f(int x) { s.a++; s.b = x; s.c ^= s.a; return s.b + s.c; }""",
    "variadic": """
        #include <stdarg.h>
        int printf(const char *, ...);
        static long sum(int n, ...) {
            va_list list; long all = 0;
            va_start(list, n);
            while (n--) all += va_arg(list, long);
            va_end(list);
            return all;
        }
        void f(long x) { printf("%ld %d", sum(3, x, 2L, x), 4); }""",
    "assembly and atomics": """
        extern unsigned word;
        unsigned long f(unsigned long x) {
            __asm__ volatile("" : "+r"(x) : : "memory");
            __atomic_store_n(&word, x, __ATOMIC_RELEASE);
            return __atomic_fetch_add(&word, 2, __ATOMIC_SEQ_CST) + __atomic_load_n(&word, __ATOMIC_ACQUIRE);
        }""",
    "division": "long f(unsigned long x, unsigned y, int z) { return x / y + x % y + x / 1000 + y / 10 + z / 7; }",
    "a ring whose size is no power of two": """
        static unsigned head, tail; void use(unsigned);
        void push(void) { tail = (tail + 1) % 65; }
        void drain(void) { for (unsigned n = (65 + tail - head) % 65; n; n--) use(head = (head + 1) % 7); }""",
    "a comparison of text": """
        #include <string.h>
        void use(int);
        void f(const char *text) { if (!strcmp(text, "EFI PART")) use(1); }""",
    "a short loop in a long one": """
        unsigned f(const unsigned char *bytes) {
            unsigned crc = -1;
            for (int i = 0; i < 92; i++) {
                crc ^= bytes[i];
                for (int j = 7; j >= 0; j--) crc = crc >> 1 ^ (0xEDB88320 & -(crc & 1));
            }
            return crc;
        }""",
    "a function left in C": "static int half(int x) { return x * 0.5L; } int f(int x) { return half(x) + 1; }",
    "floating point": "long f(int x, float y) { return x > 9 ? (float)x : y < 2.5 ? -1 : 1; }",
    "a volatile word that may be misaligned": """
        struct __attribute__((packed)) regs { char kind; volatile unsigned long count; volatile unsigned low; };
        void f(struct regs *r) { r->count = r->count + r->low; }""",
    "a struct stored through a volatile pointer": """
        struct pair { long a, b; };
        extern struct pair *volatile where;
        extern long what;
        void f(long x) { *where = (struct pair){ what, x }; }""",
    "a loop that the C primes, through a pointer in C memory": """
        extern volatile struct { unsigned status, data; } *device;
        void f(void) {
            unsigned status = device->status;
            while (status & 1) { device->data = status; status = device->status; }
        }""",
    "a read that is dropped before a loop": """
        extern unsigned char count; void use(int); static long seen[4];
        void f(void) {
            (void)(count == 2);
            for (int i = 0; i < count; i++) use(i);
            for (int i = 0; i < 4; i++) seen[i]++;
        }""",
    "a read that the C may skip": "long limit; int f(int x) { return x > 3 || limit > 7; }",
    "a constructor": """
        static long n;
        __attribute__((constructor)) static void early(void) { n = 7; }
        void init(void) { n++; }
        long protected(void) { return n; }""",
    "a bit-field of three bytes": """
        extern struct { unsigned a : 17; unsigned char : 0; unsigned char b : 8; } flags;
        void f(unsigned x) { flags.a = x; }""",
    "a local that C sees": "void fill(int *); int f(void) { int x = 3; fill(&x); return x; }",
    "library": """
        #include <string.h>
        static char text[64];
        unsigned long f(const char *from, unsigned n) {
            memset(text, 0, 64); memcpy(text, from, n & 31); return strlen(text);
        }""",
    "recursion": """
        void use(long);
        static long calls;
        static long fib(unsigned n) { calls++; if (n < 2) return n; use(n); return fib(n - 1) ^ fib(n - 2); }
        long f(unsigned n) { long result = fib(n); return result ^ calls; }""",
    "128 bits": """
        unsigned long f(unsigned long a, unsigned long b) {
            unsigned __int128 x = (unsigned __int128)a << 64 | b;
            return x >> 48 & 0x3fffff;
        }""",
}

# The C, the file to spoil, a pattern in it and what that becomes, and the verdict.
WRONG = {
    "a comparison": (QUEUE, "pancake", r"<\+ 100", "<=+ 100", "refuted"),
    "a lost re-check": (QUEUE, "pancake", r"(ASLEEP, 1;\s*)!ld16.*;", r"\1", "refuted"),
    "a double fetch": (QUEUE, "pancake", r"(!ldw value.*;)([^@]*?<\+ 100 \{)", r"\1\2\1", "refuted"),
    "swapped stores": (QUEUE, "pancake", r"(!stw .*;)\s*(!stw .*;)", r"\2\1", "refuted"),
    "state for the next event": (QUEUE, "pancake", r"(!stw .*most;)", r"\1 most = 0;", "refuted"),
    "one value": (COUNT, "pancake", r"FFI_BUFFER, i;", "FFI_BUFFER, i + (n == 4022250974);", "refuted"),
    "turn 1,000": (COUNT, "pancake", r"FFI_BUFFER, i;", "FFI_BUFFER, i + (i == 1000);", "refuted"),
    "turn 9,000": (COUNT, "pancake", r"FFI_BUFFER, i;", "FFI_BUFFER, i + (i == 9000);", "unknown"),
    "a loop that never ends": (
        COUNT,
        "pancake",
        r"while i <\+ n \{",
        "while n == 77 { skip; } while i <+ n {",
        "unknown",
    ),
    "a short buffer": (COUNT, "pancake", r"FFI_BUFFER, 8,", "FFI_BUFFER, 4,", "refuted"),
    "a store outside the heap": (COUNT, "pancake", r"var i = 0;", "var i = 0; st @base + 99992, 0;", "refuted"),
    "a store past an array's end": (LOG, "pancake", r"i & 3", "i & 7", "refuted"),
    "objects that overlap": (TABLE, "pancake", r"#define B \d+", "#define B A", "refuted"),
    "a volatile read dropped": (DEVICE, "pancake", r"!ld32 [^;]*;(\s*return)", r"\1", "refuted"),
    "a volatile read narrowed": (DEVICE, "pancake", r"!ld32 ([^;]*;\s*return)", r"!ld16 \1", "refuted"),
    "the initial heap": (TABLE, "glue", r"0x0*800000007", "0x900000007", "refuted"),
    "a wrapper's cast": (COUNT, "glue", r"\(long\)(\w+\[0\])", r"(long)\1 + 1", "refuted"),
    "no start-up": (COUNT, "glue", r", cml_main\(\);", ";", "refuted"),
    "C left behind": (RIGHT["a function left in C"], "glue", r"0\.5", "0.25", "unknown"),
    "a shared initial value": ("long x = 5; long f(void) { return x; }", "glue", r"x = 5", "x = 6", "refuted"),
    "a table that is emptied": ("int a; int *t[1] = {&a}; int f(void) { return !t[0]; }", "glue", "&a", "0", "refuted"),
    "deep in recursion": (
        RIGHT["recursion"],
        "pancake",
        r"FFI_BUFFER, n;",
        "FFI_BUFFER, n + (calls == 900);",
        "unknown",
    ),
}


def subject(directory, text, level=1):
    wanted = request(directory, text, flags=("-O2",), level=level)
    return proving.subject(wanted, translate(wanted))


def verdict(proof):
    return "proved" if proof.ok else "refuted" if any(row.verdict == "refuted" for row in proof.rows) else "unknown"


@pytest.mark.parametrize("level", LEVELS)
@pytest.mark.parametrize("name", RIGHT)
def test_proved(tmp_path, name, level):
    proof = proving.attempt(subject(tmp_path, RIGHT[name], level), seconds=30)
    assert proof.ok and proof.rows, proof.diagnostics


@pytest.mark.parametrize("name", WRONG)
def test_not_proved(tmp_path, name):
    text, part, old, new, expected = WRONG[name]
    given = subject(tmp_path, text)
    glue = next(iter(given.glue))
    spoilt, count = re.subn(old, new, spelled_out(given.pancake) if part == "pancake" else given.glue[glue], count=1)
    assert count
    given = given._replace(pancake=spoilt) if part == "pancake" else given._replace(glue={**given.glue, glue: spoilt})
    proof = proving.attempt(given, seconds=4 if expected == "unknown" else 30)
    assert verdict(proof) == expected, proof.diagnostics


PRIMED = "var x = 0; !ld32 x, p; var y = 0; !ld32 y, p + 4; while x != y { !st32 p + 8, x; %s }"
POLLING = {
    "in the test": "void f(%s unsigned *p) { unsigned x; while ((x = p[0]) != p[1]) p[2] = x; }",
    "in the body": "void f(%s unsigned *p) { for (unsigned x = p[0], y = p[1]; x != y; x = p[0], y = p[1]) p[2] = x; }",
}
POLLED = {
    "!ld32 x, p; !ld32 y, p + 4;": True,
    "!ld32 y, p + 4;": False,
    "if x == 7 { continue; } !ld32 x, p; !ld32 y, p + 4;": False,
    "var p = p + 16; !ld32 x, p; !ld32 y, p + 4;": False,
    "if x == 7 { !ld32 x, p; !ld32 y, p + 4; continue; } !ld32 x, p; !ld32 y, p + 4;": True,
    "if x == 7 { !ld32 y, p + 4; continue; } !ld32 x, p; !ld32 y, p + 4;": False,
    "if x == 7 { var p = p + 16; !ld32 x, p; !ld32 y, p + 4; continue; } !ld32 x, p; !ld32 y, p + 4;": False,
}


def with_body(given, name, body):
    text, count = re.subn(rf"(?ms)^(fun {name}\(.*?\{{).*?^\}}", rf"\1 {body} return 0; }}", given.pancake)
    assert count == 1
    return given._replace(pancake=text)


@pytest.mark.parametrize("qualifier", ["", "volatile"])
@pytest.mark.parametrize("name", POLLING)
def test_a_loop_may_be_primed(tmp_path, name, qualifier):
    given = subject(tmp_path, POLLING[name] % qualifier)
    for reads, is_right in list(POLLED.items())[: None if qualifier and name == "in the test" else 1]:
        assert proving.attempt(with_body(given, "f", PRIMED % reads), seconds=4).ok == is_right, reads


@pytest.mark.parametrize("loop", ["while (next(p))", "for (long n = next(p); n; n = next(p))"])
def test_a_loop_may_be_primed_by_a_call(tmp_path, loop):
    text = """static long left; void use(long); static long next(long p) { return left-- & p; }
        void f(long p) { %s use(1); }"""
    given, name = subject(tmp_path, text % loop), "n" if "for" in loop else "more"
    for again, is_right in ((f"{name} = next(p);", True), (f"{name} = next(p + 1);", False)):
        edited = with_body(given, "f", f"var {name} = next(p); while {name} {{ call_use(1); {again} }}")
        assert proving.attempt(edited, seconds=4).ok == is_right, again


def test_an_undefined_step_is_no_refutation_if_the_c_takes_it_some_turns_later(tmp_path):
    text = """static unsigned long size;
        void set(unsigned long n) { size = n; }
        unsigned long f(unsigned long x) { for (int i = 0; i < 4; i++) x = x * 3 + 1; return x %% %s; }"""
    early = "var r = remainder(x, size); var i = 0; while i < 4 { x = x * 3 + 1; i = i + 1; }"
    for divisor, expected in (("size", "unknown"), ("(size | 1)", "refuted")):
        body = f"{early} r = remainder(x, {divisor}); if 1 {{ return r; }}"
        assert verdict(proving.attempt(with_body(subject(tmp_path, text % divisor), "f", body), seconds=8)) == expected


def test_a_plain_read_does_not_pass_a_volatile_one_where_branches_meet(tmp_path):
    text = "long f(volatile long *v, long *p, long c) { long x = c ? *p : 0; return x + *v; }"
    plain, volatile = "var x = 0; if c { !ldw x, p; }", "var y = 0; !ldw y, v;"
    given = subject(tmp_path, text)
    assert proving.attempt(with_body(given, "f", f"{plain} {volatile} if 1 {{ return x + y; }}")).ok
    assert not proving.attempt(with_body(given, "f", f"{volatile} {plain} if 1 {{ return x + y; }}"), seconds=4).ok


def test_a_read_may_change_places_with_one_in_a_branch(tmp_path):
    given = subject(tmp_path, "long f(long *p, long c) { long x = p[0]; return x + (c ? p[1] : 0); }")
    body = "var y = 0; if c { !ldw y, p + 8; } var x = 0; !ldw x, p; if 1 { return x + y; }"
    assert proving.attempt(with_body(given, "f", body)).ok


def test_an_event_that_fails_leaves_the_others_partial(tmp_path):
    given = subject(
        tmp_path,
        """static long n; void use(long); static long twice(long x) { return x * 2; }
        void init(void) { n = 1; }
        void good(void) { use(twice(n)); }
        void bad(void) { use(n++); }""",
    )
    proof = proving.attempt(with_body(given, "bad", "call_use(7);"))
    found = {row.function: row.verdict for row in proof.rows}
    assert not proof.ok and found == {"init": "proved", "good": "unknown", "twice": "unknown", "bad": "refuted"}
    assert {row.function for row in proof.rows if row.partial} == {"good", "twice"}


def test_a_pointer_from_outside_may_be_an_entry_point(tmp_path):
    text = "long (*hook)(long); static long up(long x) { return x + 1; } void set(void) { hook = up; }"
    assert proving.attempt(subject(tmp_path, text + "long f(long x) { return hook(x); }")).ok


def test_memory_is_frozen_for_handlers_when_init_stays_in_c(tmp_path):
    text = """#include <c2pnk.h>
        PNK_FROZEN __attribute__((section(".config"))) long config;
        void use(long);
        void set(long x) { config = x; }
        PNK_FFI void init(void) { set(3); }
        void %s(void) { use(config); use(config); }"""
    for name, expected in (("notified", "proved"), ("early", "refuted")):
        given = subject(tmp_path, text % name)
        once = with_body(given, name, "var x = 0; !ldw x, CONFIG; call_use(x); call_use(x);")
        assert verdict(proving.attempt(once, seconds=8)) == expected


def test_frozen_memory_may_be_read_through_a_pointer_that_could_be_null(tmp_path):
    text = """#include <c2pnk.h>
        PNK_FROZEN __attribute__((section(".config"))) long config[2];
        static long *found;
        int probe(void); void use(long);
        void init(void) { if (probe()) found = %s; }
        void notified(void) { use(found[1]); use(found[1]); }"""
    for target, is_frozen in (("config", True), ("probe() ? config : (long *)0x9000", False)):
        once = "var x = 0; !ldw x, found + 8; call_use(x); call_use(x);"
        assert proving.attempt(with_body(subject(tmp_path, text % target), "notified", once), seconds=8).ok == is_frozen


DOMAIN = """
#include <microkit.h>
static unsigned long count = 5;
unsigned long setting = 3;
__attribute__((constructor)) static void early(void) { count++; }
void init(void) { __atomic_thread_fence(__ATOMIC_RELEASE); }
void notified(microkit_channel ch) {
    unsigned low;
    __asm__ volatile("add %0, %1, %2" : "=r"(low) : "r"(count += setting), "i"(7));
    microkit_notify(low);
    setting = low;
}
"""
# A pattern in the stubs or the Pancake, and what it becomes.
WRONG_DOMAIN = {
    "the wrong operand": ("stubs", r"ldr x7, \[x0, 16\]", "ldr x7, [x0, 8]"),
    "the wrong register": ("stubs", r"ldr x7,", "ldr x5,"),
    "another instruction": ("stubs", r"add (x\d+, x\d+, 7)", r"sub \1"),
    "another constant": ("stubs", r"(add x\d+, x\d+), 7", r"\1, 8"),
    "a result that is not cut": ("stubs", r"ubfx .*", ""),
    "a weaker fence": ("stubs", r"dmb ish", "dmb ishld"),
    "a register that is lost": ("stubs", r"(dmb ish\s*/\* end \*/)", r"\1\nmov x19, 0"),
    "an instruction that is not known": ("stubs", r"(dmb ish\s*/\* end \*/)", r"\1\nwfi"),
    "a first value": ("stubs", r"(setting:\s*\.quad) 0x3", r"\1 0x4"),
    "a heap that is too small": ("stubs", r"heap\+2048", "heap+64"),
    "a constructor that is skipped": ("pancake", r"(fun main\(\) \{\s*)c2pnk_early\(\);", r"\1"),
}


@functools.cache
def domain(directory, architecture, level):
    flags = (f"--target={architecture}-none-elf", "-ffreestanding", "-O2", f"-I{MINIMAL_MICROKIT}")
    (source := directory / "domain.c").write_text(DOMAIN)
    wanted = Request((Source(source, flags),), "domain", level, whole=True)
    return proving.subject(wanted, translate(wanted))


@pytest.mark.parametrize(("architecture", "level"), [("aarch64", 1), ("riscv64", 2)])
def test_a_whole_domain_is_proved(tmp_path_factory, architecture, level):
    proof = proving.attempt(domain(tmp_path_factory.getbasetemp(), architecture, level), seconds=30)
    assert proof.ok and {"early", "notified", "microkit_serve"} <= {row.function for row in proof.rows}, proof


@pytest.mark.parametrize("name", WRONG_DOMAIN)
def test_a_wrong_domain_is_not_proved(tmp_path_factory, name):
    given, (part, old, new) = domain(tmp_path_factory.getbasetemp(), "aarch64", 1), WRONG_DOMAIN[name]
    spoilt, count = re.subn(old, new, getattr(given, part), count=1)
    assert count and not proving.attempt(given._replace(**{part: spoilt}), seconds=4).ok


def test_a_stub_that_steps_by_addresses_is_proved_against_a_loop_over_lines(tmp_path):
    (source := tmp_path / "cache.c").write_text("""unsigned long *out; static unsigned long start;
        void init(void) {}
        void notified(unsigned n) {
            for (unsigned long line = start >> 6, end = (start + n) >> 6; line < end; line++)
                __asm__ volatile("dc cvac, %0" :: "r"(line << 6));
            start = *out;
        }""")
    flags = ("--target=aarch64-none-elf", "-ffreestanding", "-O2", f"-I{MINIMAL_MICROKIT}")
    wanted = Request((Source(source, flags),), "cache", 2, whole=True)
    given = proving.subject(wanted, translate(wanted))
    assert "x9, x9, 64" in given.stubs and proving.attempt(given, seconds=30).ok
    assert not proving.attempt(given._replace(stubs=given.stubs.replace("x9, x9, 64", "x9, x9, 128")), seconds=4).ok


def test_hints_that_agree_with_a_wrong_layout_prove_nothing(tmp_path):
    given = subject(tmp_path, TABLE)
    rows = {row["name"]: row for row in given.report["memory"]["objects"]}
    rows["b"]["offset"] = rows["a"]["offset"]
    assert not proving.attempt(given._replace(pancake=re.sub(r"#define B \d+", "#define B A", given.pancake))).ok


def test_c_that_is_never_defined_is_not_proved(tmp_path):
    proof = proving.attempt(subject(tmp_path, "int f(void) { int x; if (x) return 1; return 2; }"))
    assert verdict(proof) == "unknown" and "no run of f is defined" in proof.rows[0].reason


def test_unreachable_code_is_reported(tmp_path):
    proof = proving.attempt(subject(tmp_path, "void use(void);\nvoid f(unsigned char x) {\nif (x > 300)\nuse();\n}"))
    assert proof.ok and proof.unreachable == ["unit.c:4"]


def test_a_promise_is_taken_from_the_source_alone(tmp_path):
    text = "#include <c2pnk.h>\nPNK_POW2 extern unsigned size; unsigned f(unsigned x) { return x % size; }"
    given = subject(tmp_path, text.replace("extern", "static") + "void g(unsigned n) { size = n; }", level=2)
    assert proving.attempt(given).assumptions == ["size (pow2)"] and proving.attempt(given).ok
    source = given.sources[0][0]
    source.write_text(source.read_text().replace("PNK_POW2", ""))
    assert verdict(proving.attempt(given)) == "refuted"
