"""Contracts: read, checked when run, proved, and written into the Pancake. And the proof of safety."""

import json
import re
import shutil
import subprocess
from dataclasses import replace

import pytest
from board_support import long_test
from support import ROOT, c2pnk
from translating import link, request

from c2pnk.base.diagnostics import InputError
from c2pnk.integrate import proving
from c2pnk.integrate.corpus.components import bundled_components
from c2pnk.pipeline import translate

HEAD = "#include <c2pnk.h>\n"
STACK = """
struct stack { unsigned depth; long items[4]; };
static struct stack stack;
static inline int is_full(const struct stack *s) { return s->depth == 4; }
PNK_REQUIRES(!is_full(s))
PNK_ENSURES(s->depth == PNK_OLD(s->depth) + 1 && s->items[PNK_RESULT] == item)
static unsigned push(struct stack *s, long item) { s->items[s->depth] = item; item = 0; return s->depth++; }
PNK_ENSURES(PNK_RESULT == 2 * n)
static unsigned twice(unsigned n) {
    unsigned sum = 0, i = 0;
    while (i != n) {
        PNK_INVARIANT(sum == 2 * i);
        sum += 2, i++;
    }
    return sum;
}
PNK_EXPORT void notified(unsigned ch) {
    if (stack.depth < 4)
        push(&stack, twice(ch));
    PNK_ASSERT(stack.depth > 0);
}
"""


def verdicts(directory, text, safety=False, **more):
    wanted = replace(request(directory, HEAD + text, flags=("-O2",)), **more)
    proof = proving.with_contracts(wanted, translate(wanted), safety=safety, seconds=20)
    assert {row.verdict for row in proof.rows} == {"proved"}
    return proof, {check.contract: check.verdict for check in proof.contracts if check.verdict != "proved"}


def test_contracts_are_proved_and_written_into_the_pancake(tmp_path):
    (tmp_path / "u.c").write_text(HEAD + STACK)
    (tmp_path / "u.system").write_text(
        '<system><memory_region name="a-b" size="0x1_000"/><protection_domain name="u">'
        '<map mr="a-b" vaddr="0x2000" perms="r"/></protection_domain></system>'
    )
    result = c2pnk("prove", "u.c", "--safety", "--system", "u.system", "-o", ".", "--format", "json", cwd=tmp_path)
    rows = [row for row in json.loads(result.stdout)["rows"] if "contract" in row]
    assert result.returncode == 0 and {row["verdict"] for row in rows} == {"proved"}
    assert {"requires !is_full(s)", "invariant sum == 2 * i", "no index outside its array"} < {
        r["contract"] for r in rows
    }
    text = (tmp_path / "u.pnk").read_text()
    assert "/@ ensures retval == ((n * 2) % 4294967296) @/" in text and "/@ invariant sum == " in text
    assert "/@ requires c2pnk_field(heap[s / 8], s, 4294967296) != 4 @/" in text
    assert "/@ shared r u32 region_a_b_u32[0x2000..0x3000:4] @/" in text


@pytest.mark.parametrize(
    ("contract", "written"),
    [
        ("g < 3", "gv.g <+ 3"),
        ("result < 3", "result_2 <+ 3"),
        ("g != 1ul << 63", "gv.g != (-9223372036854775807 - 1)"),
        ("(signed char)g < 0", "((gv.g + 128) % 256 - 128) < 0"),
        ("x % 3 == 1", "((x >= 0) ? x % 3 : 0 - (0 - x) % 3) == 1"),
    ],
)
def test_an_annotation_is_in_the_verifiers_terms(tmp_path, contract, written):
    text = f"static unsigned long g; PNK_REQUIRES({contract}) long f(unsigned long result, long x) {{ return g++; }}"
    assert f"/@ requires {written} @/" in translate(request(tmp_path, HEAD + text)).pancake


def test_contracts_change_nothing_at_level_2_and_vanish_under_other_compilers(tmp_path):
    bare = re.sub(r"PNK_(REQ|ENS|INV|ASS).*", "", STACK)
    texts = [translate(request(tmp_path, HEAD + text, level=2)).pancake for text in (STACK, bare)]
    assert texts[0] == texts[1]
    (tmp_path / "u.c").write_text(HEAD + STACK)
    subprocess.run(["cc", "-Wall", "-Werror", "-c", f"-I{ROOT / 'annotations'}", "u.c"], cwd=tmp_path, check=True)


@pytest.mark.parametrize(
    ("old", "new", "broken"),
    [
        ("return s->depth == 4", "return s->depth == 1", "requires !is_full(s)"),
        ("return s->depth++", "return ++s->depth % 4", "ensures s->depth == PNK_OLD(s->depth) + 1"),
        ("sum += 2,", "sum += 2 + (i == 1),", "invariant sum == 2 * i"),
        ("stack.depth < 4", "stack.depth < 4 && ch != 77", "assert stack.depth > 0"),
    ],
)
def test_a_refutation_gives_calls_that_fail_when_run(tmp_path, old, new, broken):
    proof, _ = verdicts(tmp_path, text := STACK.replace(old, new))
    (check,) = (check for check in proof.contracts if check.contract.startswith(broken))
    assert check.verdict == "refuted"
    calls = "; ".join(re.findall(r"notified\(\d+\)", check.reason))
    (tmp_path / "main.c").write_text(f"{HEAD}{text}int main(void) {{ {calls}; }}")
    result = c2pnk("run", "main.c", cwd=tmp_path)
    assert result.returncode == 125 and "broken contract at main.c:" in result.stderr and broken in result.stderr


@pytest.mark.parametrize(
    ("contract", "says"),
    [
        ("PNK_REQUIRES(x++)", "changes x"),
        ("PNK_ENSURES((g = 1))", "writes to memory"),
        ("PNK_ENSURES(PNK_OLD(g++))", "writes to memory"),
        ("PNK_REQUIRES(bump())", "calls bump, which writes to memory"),
        ("PNK_REQUIRES(outside())", "calls outside"),
        ("PNK_REQUIRES(v)", "volatile"),
        ("PNK_REQUIRES(nonsense)", "undeclared identifier 'nonsense'"),
        ("PNK_REQUIRES(PNK_RESULT)", "c2pnk_result"),
    ],
)
def test_a_wrong_contract_is_an_error_at_its_line(tmp_path, contract, says):
    before = "static int g; volatile int v; int outside(void); static int bump(void) { return g++; }"
    with pytest.raises(InputError) as failure:
        translate(request(tmp_path, f"{HEAD}{before}\n{contract}\nint f(int x) {{ return x + g; }}"))
    assert [(d.location.line, says in d.text) for d in failure.value.diagnostics][:1] == [(3, True)]


def test_a_file_can_say_the_same(tmp_path):
    (file := tmp_path / "a.toml").write_text(
        'version = 1\n[functions.f]\nrequires = "x < 9"\nensures = ["PNK_RESULT < 10", "PNK_RESULT < PNK_OLD(x)"]'
    )
    proof, failed = verdicts(tmp_path, "unsigned f(unsigned x) { return x + 1; }", annotations=(file,))
    assert failed == {"ensures PNK_RESULT < PNK_OLD(x)": "refuted"} and proof.assumptions == ["f requires x < 9"]


def test_only_a_contract_about_shared_memory_may_take_it_to_stay_still(tmp_path):
    text = """
        extern unsigned size;
        PNK_ENSURES(PNK_RESULT < 8) PNK_ENSURES(size == PNK_OLD(size))
        unsigned f(void) { return size < 8 ? size : 0; }"""
    proof, failed = verdicts(tmp_path, text)
    assert failed == {"ensures PNK_RESULT < 8": "refuted"}
    assert ["meanwhile" in check.reason for check in proof.contracts if check.verdict == "proved"] == [True]
    assert proof.assumptions == ["no other component writes meanwhile (for 1 of the contracts)"]


def test_a_contract_must_be_defined_since_the_code_does_not_evaluate_it(tmp_path):
    text = "unsigned f(unsigned x) { PNK_ASSERT(10 / x < 11); return 5 / x; }"
    assert verdicts(tmp_path, text, safety=True)[1]["assert 10 / x < 11"] == "refuted"


SAFETY = """
extern unsigned shared;
struct device { PNK_REGION(64) char *memory; };
extern struct device device;
static struct { char bytes[6]; int after; } own;
static unsigned next;
void __assert_fail(const char *, const char *, int, const char *);
void f(unsigned x) { %s; }
"""


@pytest.mark.parametrize(
    ("safe", "unsafe", "failure"),
    [
        ("x = shared; if (x < 6) own.bytes[x] = 1", "if (shared < 6) own.bytes[shared] = 1", "index outside its array"),
        ("own.bytes[next] = 1; if (++next == 6) next = 0", "own.bytes[next] = 1; next += x % 9", "index outside its"),
        ("if (x < 64) device.memory[x] = 1", "if (x <= 64) device.memory[x] = 1", "access outside its region"),
        (
            "if (x <= 64) __builtin_memset(device.memory, 0, x)",
            "__builtin_memset(device.memory, 0, x)",
            "access outside",
        ),
        ("shared = 100 / (x | 1)", "shared = 100 / shared", "division by zero"),
        ("if (x % 4 > 3) __assert_fail(0, 0, 0, 0)", "if (x % 4 > 2) __assert_fail(0, 0, 0, 0)", "failed assertion"),
        ("shared = (short)x + 1", "shared = (int)x + 1", "signed overflow"),
    ],
)
def test_safety(tmp_path, safe, unsafe, failure):
    assert verdicts(tmp_path, SAFETY % safe, safety=True)[1] == {}
    failed = verdicts(tmp_path, SAFETY % unsafe, safety=True)[1]
    assert [verdict for text, verdict in failed.items() if text.startswith(f"no {failure}")] == ["refuted"]


@long_test
@pytest.mark.parametrize("component", bundled_components(), ids=lambda component: component.name)
def test_the_bundled_components_are_safe(component):
    assert proving.with_contracts(component.request, translate(component.request), safety=True, seconds=120).ok


# The component, the file, a right text and a wrong one, and part of the contract that catches it.
SEEDED = [
    ("copy", "queue.h", ") >= queue->capacity;", ") > queue->capacity;", "<= queue->capacity"),
    ("copy", "queue.h", "ring->head++;", "ring->head += 2;", "- PNK_RESULT"),
    ("copy", "queue.h", "    ring->tail++;\n", "", "+ PNK_RESULT"),
    ("copy", "queue.h", "    if (queue_is_empty(queue))\n        return false;\n", "", "!= 0"),
    ("copy", "queue.h", "ring->awake = 0;", "ring->awake = 2;", "awake"),
    ("copy", "queue.h", "/ BUFFER_SIZE < buffers", "/ BUFFER_SIZE <= buffers", "assert copy.address"),
    ("copy", "copy.c", "if (is_buffer_offset(buffer->address,", "if (is_buffer_offset(0,", "is_buffer_offset"),
    ("copy", "copy.c", "frame.length > BUFFER_SIZE || ", "", "assert copy.address"),
    ("virt_tx", "virt_tx.c", " && frame.length <= MAX_SENT_SIZE;", ";", "frame.length <="),
    ("copy", "queue.h", "ring->tail++;", "ring->tail--;", "+ PNK_RESULT"),
]


# Plays the rest of the system: memory appears where it is touched, and changes only at calls in and out.
PEER = """
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
extern char config[];
void init(void), notified(unsigned);
static void appear(int signal, siginfo_t *info, void *context) {
    char *page = (char *)((long)info->si_addr & -4096);
    if (!page || mmap(page, 4096, 3, MAP_FIXED | MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) != page) _Exit(1);
}
static void put(char *at, long size, unsigned long value) { memcpy(at, &value, size); }
static void next(void) { static int turn; switch (turn++) { %s default: exit(2); } }
void microkit_notify(void) { next(); }
void microkit_deferred_notify(void) { next(); }
void cache_clean(void) { next(); }
void cache_clean_and_invalidate(void) { next(); }
void panic(void) { exit(3); }
int main(void) {
    sigaction(SIGSEGV, &(struct sigaction){ .sa_sigaction = appear, .sa_flags = SA_SIGINFO }, 0);
    %s
}
"""


def peer(run):
    turns, configuration, calls = [], "", ""
    for step in run:
        if "read" in step:  # the first read of a byte after a call says what it held
            put = f"put((char *){step['read'] or 0} + {step['offset']}ul, {step['size']}, {step['value']}ul);"
            turns[-1] = put + turns[-1]
            configuration += put * bool(step["read"])
        else:
            turns.append("")
            calls += f"next(); {step['call']}({str(step['arguments'])[1:-1]});" if "call" in step else ""
    return PEER % ("".join(f"case {n}: {puts} break;" for n, puts in enumerate(turns)), configuration + calls)


@pytest.mark.parametrize(
    ("name", "file", "old", "new", "contract"),
    [pytest.param(*bug, marks=[long_test] * (n != 3), id=str(n)) for n, bug in enumerate(SEEDED)],
)
def test_a_bug_in_the_bundled_c_is_refuted_with_values_that_fail_when_run(tmp_path, name, file, old, new, contract):
    shutil.copytree(ROOT / "corpus/sddf", tmp_path, dirs_exist_ok=True)
    text = (tmp_path / file).read_text()
    assert text.count(old) == 1
    (tmp_path / file).write_text(text.replace(old, new))
    wanted = request(tmp_path, (tmp_path / f"{name}.c").read_text(), flags=(f"-I{tmp_path / 'microkit'}",))
    proof = proving.with_contracts(wanted, translate(wanted), seconds=60)
    assert {row.verdict for row in proof.rows} == {"proved"}  # so to run the Pancake is to run the C
    check = next(check for check in proof.contracts if contract in check.contract and check.verdict == "refuted")

    def run():
        source = (tmp_path / f"{name}.c").read_text()
        built = link(tmp_path, source, peer(check.run), flags=wanted.sources[0].flags, check_promises=True)
        assert built.returncode == 0, built.stderr
        return subprocess.run([tmp_path / "a.out"], capture_output=True, text=True, timeout=60, check=False).stderr

    assert f"broken contract at {check.at}: {check.contract}" in run()
    (tmp_path / file).write_text(text)
    assert "broken" not in run()
