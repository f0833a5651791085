"""Volatile accesses keep their number, width and order, and nothing in C memory crosses a fence."""

import re

import pytest
from translating import LEVELS, spelled_out, translated

DEVICE = """#include <stdint.h>
    struct device { uint8_t byte; uint16_t half; uint32_t word; uint64_t wide; };
    void outside(void);
"""
pytestmark = pytest.mark.parametrize("level", LEVELS)


def steps(directory, code, level):
    """The shared accesses and foreign calls, in the order of the text."""
    text = re.sub(r"//.*", "", spelled_out(translated(directory, DEVICE + code, level=level).pancake))
    return " ".join(re.findall(r"!(?:ld|st)\w+|@(?!base)\w+", text))


@pytest.mark.parametrize(("field", "load"), [("byte", "!ld8"), ("half", "!ld16"), ("word", "!ld32"), ("wide", "!ldw")])
@pytest.mark.parametrize(
    "use", ["d->{};", "(void)d->{};", "int unused = d->{};", "d->{} * 0;", "if (d->{}) {{}}", "d->{} & 1, 0;"]
)
def test_an_unused_volatile_read_happens_once_at_its_width(tmp_path, use, field, load, level):
    assert steps(tmp_path, f"void f(volatile struct device *d) {{ {use.format(field)} }}", level) == load


@pytest.mark.parametrize(
    ("members", "attribute", "expected"),
    [
        ("uint32_t on : 1, mode : 3, rest : 28;", "packed", "!ld32 !st32"),
        ("uint8_t bytes[4];", "aligned(4)", "!ld32 !st32"),
        ("uint32_t low, high;", "aligned(8)", "!ld32 !ld32 !st32 !st32"),
        ("char a; int b; char c; short d : 1, e : 15;", "packed", "!ld8 !ld32 !ld8 !ld16 !st8 !st32 !st8 !st16"),
    ],
)
def test_a_volatile_struct_is_copied_at_a_registers_width(tmp_path, members, attribute, expected, level):
    code = f"""typedef volatile struct {{ {members} }} __attribute__(({attribute})) reg;
        void f(reg *to, reg *from) {{ *to = *from; }}"""
    assert steps(tmp_path, code, level) == expected


def test_a_packed_volatile_member_is_tested_for_alignment_on_a_strict_target(tmp_path, level):
    code = """typedef volatile struct __attribute__((packed)) { char tag[4]; int value; } reg;
        int anywhere(reg *r) { return r->value; }
        void fixed(void) { ((reg *)0x1000)->value = 7; }"""
    text = translated(tmp_path, code, level=level, flags=["--target=aarch64-none-elf", "-mstrict-align"]).pancake
    assert ("= load32_any(" in text, "store32_any" in text) == (True, False)
    assert "r + REG_VALUE" in text
    assert "32_any" not in translated(tmp_path, code, level=level, flags=["--target=aarch64-none-elf"]).pancake


def test_volatile_accesses_are_not_merged_even_in_private_memory(tmp_path, level):
    code = "static volatile uint16_t v; int f(void) { v = 1; v = 1; v |= 2; return v + v; }"
    assert steps(tmp_path, code, level) == "!st16 !st16 !ld16 !st16 !ld16 !ld16"


@pytest.mark.parametrize(
    ("fence", "shown"),
    [
        ("__atomic_thread_fence(__ATOMIC_ACQUIRE)", " @fence_acquire"),
        ("__sync_synchronize()", " @fence_seq_cst"),
        ('__asm__ volatile("nop" ::: "memory")', " @nop"),
        ("outside()", " @outside"),
        ("__atomic_signal_fence(__ATOMIC_SEQ_CST)", ""),
        ("*(volatile uint64_t *)16", " !ldw"),
    ],
)
def test_no_access_crosses_a_fence(tmp_path, fence, shown, level):
    code = f"""int f(struct device *d) {{
        d->byte = 1; int a = d->half, b = d->word; {fence}; int c = d->half; d->byte = 1; return a + b * c;
    }}"""
    assert steps(tmp_path, code, level) == f"!st8 !ld16 !ld32{shown} !ld16 !st8"


def test_a_queue_is_read_again_after_asking_for_a_signal(tmp_path, level):
    code = "int f(struct device *q) { if (q->half) return 1; q->word = 0; return q->half; }"
    assert steps(tmp_path, code, level) == "!ld16 !st32 !ld16"


def test_a_checked_value_is_not_read_a_second_time(tmp_path, level):
    code = "void f(struct device *q, char *p) { uint16_t n = q->half; if (n < 8) p[n] = n; }"
    assert steps(tmp_path, code, level) == "!ld16 !st8"


def test_a_wait_reads_on_every_iteration(tmp_path, level):
    text = translated(
        tmp_path, f"{DEVICE} void f(struct device *q) {{ if (q->word) while (q->word) {{}} }}", level=level
    )
    assert re.search(r"while \w+ \{[^}]*!ld32", spelled_out(text.pancake))


def test_atomic_accesses_have_their_fences(tmp_path, level):
    code = "void f(struct device *d) { __atomic_store_n(&d->half, __atomic_load_n(&d->word, 2), 3); }"
    assert steps(tmp_path, code, level) == "!ld32 @fence_acquire @fence_release !st16"


@pytest.mark.parametrize("member", ["volatile struct {@};", "struct {@} volatile;", "const IO union {@};", "WHOLE"])
def test_an_anonymous_member_can_be_volatile(tmp_path, member, level):
    code = f"""#define IO volatile
        #define WHOLE IO struct {{ uint32_t ack, data; }};
        struct regs {{ {member.replace("@", "uint32_t ack, data;")} }};
        uint32_t poll(struct regs *r) {{ (void)r->ack; uint32_t first = r->data; return first ^ r->data << 8; }}"""
    assert steps(tmp_path, code, level) == "!ld32 !ld32 !ld32"


@pytest.mark.parametrize("qualifier", ["", "volatile"])
def test_a_bit_field_store_leaves_the_next_memory_location_alone(tmp_path, qualifier, level):
    code = f"""struct flags {{ unsigned a : 17; unsigned char : 0; unsigned char b : 8; }};
        void f({qualifier} struct flags *p, unsigned n) {{ p->a = n; }}"""
    assert steps(tmp_path, code, level) == "!ld8 !st8 !st8 !st8"


def test_a_volatile_word_that_may_be_misaligned_is_tested(tmp_path, level):
    code = """struct __attribute__((packed)) counts { char kind; volatile uint64_t events; };
        void f(struct counts *c) { c->events += 1; }"""
    text = translated(tmp_path, DEVICE + code, level=level).pancake
    assert ("= load64_any(" in text, "    store64_any(" in text) == (True, True)
