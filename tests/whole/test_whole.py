"""What goes into a whole domain, what is refused, and the stubs."""

import json
import subprocess
from dataclasses import replace

import pytest
from support import BACKENDS, ROOT, c2pnk, needs_program
from translating import LEVELS, faults, request, translated

from c2pnk.base.diagnostics import InputError
from c2pnk.compare.compare import compare
from c2pnk.compare.scenario.file import load_scenario
from c2pnk.integrate.corpus.components import bundled_components
from c2pnk.measure.audit import audit
from c2pnk.pipeline import translate
from c2pnk.toolchain import microkit
from c2pnk.toolchain.backend import StandIn, choose_backend
from c2pnk.toolchain.component import build_object

ARM = {"flags": microkit.FLAGS["aarch64"], "whole": True}
IDLE = "void notified(unsigned channel) {}\n"
needs_llvm = needs_program("clang", "ld.lld")


def same(directory, *texts, event="c.notified(random(0, 9))", architecture="aarch64", backend="stand-in", **settings):
    """Compare a domain that has 256 bytes of shared memory at `out`."""
    (directory / "s.toml").write_text(
        f"version = 1\nevents = 40\nscript = 'c.out = region(\"out\", 256)'\nstart = 'c.init()'\n"
        f"[[event]]\nname = 'e'\ndo = '''\nwrite(c.out, random_bytes(256))\n{event}'''\n"
    )
    wanted = request(directory, *texts, flags=microkit.FLAGS[architecture], whole=True, **settings)
    return compare(wanted, load_scenario(directory / "s.toml"), choose_backend(None, backend))


def test_it_is_entered_by_main_and_has_no_c(tmp_path):
    corpus = ROOT / "corpus" / "sddf"
    result = c2pnk(
        "translate", "--whole", "--target", "aarch64", "-I", corpus / "microkit", corpus / "virt_tx.c", cwd=tmp_path
    )
    assert "0 left in C" in result.stdout, result.stderr
    assert sorted(f.name for f in tmp_path.glob("virt*")) == [
        "virt_tx.pnk",
        "virt_tx.report.json",
        "virt_tx_layout.h",
        "virt_tx_stubs.s",
    ]
    assert "export" not in (tmp_path / "virt_tx.pnk").read_text()
    report = json.loads((tmp_path / "virt_tx.report.json").read_text())
    assert report["whole"] and all(call["kind"] != "call" for call in report["foreign_calls"])


@needs_llvm
@pytest.mark.parametrize("component", bundled_components()[:2], ids=lambda component: component.name)
def test_the_bundled_components(component):
    scenario = replace(
        load_scenario(ROOT / "corpus" / "sddf" / "scenarios" / f"{component.name}.toml"), count=40, trials=()
    )
    assert compare(replace(component.request, level=2, whole=True), scenario, StandIn()).milestones > 40


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("void gone(void); void init(void) { gone(); }", "nothing defines 'gone'"),
        ("int n; void init(void) { volatile char a[n]; a[0] = 1; }", "'init' would stay in C"),
        ('__asm__("nop"); void init(void) {}', "assembly at file scope"),
        ("void gone(void); void (*volatile p)(void) = gone; void init(void) { p(); }", "'gone' is not translated"),
        ('static void f(void) {} void init(void) { __asm__("" :: "r"(f)); }', "code outside could call 'f'"),
        ("PNK_FFI void give(void (*)(void)); static void f(void) {} void init(void) { give(f); }", "could call 'f'"),
        ("long double x = 1.5L; void init(void) { *(volatile char *)&x = 0; }", "only a C compiler could define 'x'"),
        ("void c2pnk_stop(const char *why) {} void init(void) {}", "runs when Pancake no longer can"),
        ("", "nothing defines 'init'"),
    ],
)
def test_what_cannot_be_whole_is_an_error(text, said, tmp_path):
    found = faults(tmp_path, f"#include <c2pnk.h>\n{IDLE}{text}", **ARM)
    assert any(said in fault.text and fault.severity == "error" and fault.location for fault in found), found


def test_x86_is_refused(tmp_path):
    with pytest.raises(InputError, match="not supported on x86-64"):
        translated(tmp_path, IDLE, flags=microkit.FLAGS["x86_64"], whole=True)


def test_a_constraint_without_a_stub_is_located(tmp_path):
    with pytest.raises(InputError, match="the constraint 'w'") as failure:
        translated(tmp_path, IDLE + 'long x; void init(void) { __asm__("" :: "w"(x)); }', **ARM)
    assert failure.value.diagnostics[0].location.line == 2


def test_a_library_gives_only_what_is_needed(tmp_path):
    wanted = request(
        tmp_path,
        IDLE + "int used(void); int own(void) { return 1; } void init(void) { used(); own(); }",
        "__attribute__((constructor)) static void early(void) {} int used(void) { return 2; }",
        "__attribute__((constructor)) static void never(void) {} int own(void) { return 3; }",
        **ARM,
    )
    report = translate(replace(wanted, sources=wanted.sources[:1], libraries=wanted.sources[1:])).report
    places = {function["name"]: function["at"] for function in report["functions"]["translated"]}
    assert places["own"] == "unit.c:2" and "early" in places and "never" not in places


def test_a_main_of_the_users_replaces_the_loop(tmp_path):
    text = translated(tmp_path, 'void main(void) { for (;;) __asm__ volatile("wfe"); }', **ARM).pancake
    assert "@wfe" in text and "microkit_serve" not in text


POINTERS = """
long *out;
static long twice(long x) { return 2 * x; }
static long less(long x) { return x - 1; }
long (*chosen)(long) = twice;
static const struct { char name[3]; long (*run)(long); } table[] = { { "ab", less }, { "c", twice } };
__attribute__((weak)) long hook(long x) { return 0; }
__attribute__((section(".odd"))) char odd[11] = "0123456789";
void init(void) {}
void notified(unsigned channel)
{
    char name[4];
    out[0] = chosen(out[1]) + hook(out[2]) + odd[channel];
    chosen = table[channel & 1].run;
    __builtin_strcpy(name, table[channel & 1].name);
    __builtin_memcpy(out + 4, name, 2);
}
"""


@needs_llvm
@pytest.mark.parametrize("level", LEVELS)
def test_pointers_weak_names_and_data(level, tmp_path):
    assert same(tmp_path, POINTERS, "long hook(long x) { return x ^ 5; }", level=level).events == 41


ATOMICS = """
long *out;
void init(void) {}
#define ALL(T, p, x) \\
    sum += __atomic_exchange_n((T *)p, x, 5); sum += __atomic_fetch_add((T *)p + 1, x, 0); \\
    sum += __atomic_sub_fetch((T *)p + 2, x, 2); sum += __atomic_fetch_and((T *)p + 3, x, 3); \\
    sum += __atomic_fetch_or((T *)p + 4, x, 4); sum += __atomic_fetch_xor((T *)p + 5, x, 5); \\
    sum += __atomic_fetch_nand((T *)p + 6, x, 5); \\
    { T old = ((T *)p)[7] + (channel & 1); sum += __atomic_compare_exchange_n((T *)p + 7, &old, x, 0, 3, 2) + old; }
void notified(unsigned channel)
{
    unsigned long sum = 0, x = out[0];
    ALL(long, (out + 1), x) ALL(int, (out + 9), x) ALL(unsigned, (out + 13), x)
#ifdef __aarch64__
    ALL(short, (out + 17), x) ALL(unsigned char, (out + 20), x)
#endif
    __atomic_thread_fence(2); __atomic_thread_fence(3); __atomic_thread_fence(4); __atomic_thread_fence(5);
    out[0] = sum;
}
"""
ASSEMBLY = {
    "aarch64": r"""
        register long kept __asm__("x19") = out[0], second __asm__("x2") = out[1];
        signed char narrow; int half = out[2];
        __asm__("add %0, %0, %3; eor %1, %1, %0; add %w2, %w4, %5" : "+r"(kept), "+r"(second), "=r"(narrow)
                : "r"(0x123400005678ul), "r"(half), "I"(7) : "x20");
        __asm__("mov x20, 0; ldr x9, %1; add x9, x9, %2; str x9, %0"
                : "=Q"(out[3]) : "m"(out[4]), "r"(-70000l) : "x9", "x20");
    """,
    "riscv64": r"""
        register long kept __asm__("s1") = out[0], second __asm__("a2") = out[1];
        signed char narrow; int half = out[2];
        __asm__("add %0, %0, %3; xor %1, %1, %0; addi %2, %4, %5" : "+r"(kept), "+r"(second), "=r"(narrow)
                : "r"(0x123400005678ul), "r"(half), "I"(7) : "s2");
        __asm__("li s2, 0; ld t0, %1; add t0, t0, %2; sd t0, %0"
                : "=A"(out[3]) : "m"(out[4]), "r"(-70000l) : "t0", "s2");
    """,
}


@needs_llvm
@pytest.mark.parametrize("backend", BACKENDS)
@pytest.mark.parametrize("architecture", ASSEMBLY)
def test_stubs(architecture, backend, tmp_path):
    settings = {"architecture": architecture, "backend": backend, "level": 2}
    assert same(tmp_path, ATOMICS, **settings).volatile_accesses > 1500
    body = ASSEMBLY[architecture].replace('"+r"', '"+&r"') + '__asm__("" : "=r"(half) : "0"(half));'
    body += "out[5] = kept + second + narrow + half;"
    text = f"long *out; void init(void) {{}} void notified(unsigned c) {{ {body} }}"
    assert same(tmp_path, text, **settings).covered_share == 1


OUTSIDE = """
#include <c2pnk.h>
long *out;
PNK_FFI signed char elsewhere(unsigned a, long b, long *c);
static long calls;
%s
void init(void) {}
void notified(unsigned channel) { out[0] = elsewhere(out[1], out[2], out + 3) + here(channel) + calls; }
"""


@needs_llvm
@pytest.mark.parametrize("mark", ["", "PNK_FFI"])
def test_what_is_marked_stays_outside(mark, tmp_path):
    text = OUTSIDE % f"{mark} static long here(long x) {{ return calls += x; }}"
    translation = translated(tmp_path, text, **ARM)
    assert bool(translation.glue) == bool(mark)
    assert [function["name"] for function in translation.report["functions"]["left_in_c"]] == ["here"] * bool(mark)
    assert same(tmp_path, text).events == 41


def linked(directory, backend, *objects):
    """The bundled copier, whole."""
    [copy] = (each.request for each in bundled_components() if each.name == "copy")
    build_object(translate(replace(copy, whole=True, level=2)), choose_backend(None, backend), directory / "copy.o")
    command = ["ld.lld", "copy.o", *objects, "-o", "copy.elf"]
    return subprocess.run(command, cwd=directory, capture_output=True, text=True, check=False)


@needs_llvm
def test_without_an_sdk_it_does_not_link(tmp_path):
    assert "undefined symbol: __sel4_ipc_buffer" in linked(tmp_path, "stand-in").stderr


@needs_llvm
@pytest.mark.parametrize("backend", BACKENDS)
def test_audit(backend, tmp_path):
    (tmp_path / "extra.c").write_text("void *__sel4_ipc_buffer; long extra(long x) { return x + 1; }")
    subprocess.run(["clang", *microkit.FLAGS["aarch64"], "-c", "extra.c"], cwd=tmp_path, check=True)
    assert linked(tmp_path, backend, "extra.o").returncode == 0
    found = json.loads(c2pnk("audit", "copy.elf", "--format", "json", cwd=tmp_path).stdout)
    rows = {row["symbol"]: (row["origin"], row["instructions"]) for row in found["rows"]}
    assert rows["extra"] == ("other", 2) and rows["_start"] == ("stub", 13)
    assert found["verified"] + found["other"] == sum(row["instructions"] for row in found["rows"])
    if backend == "cake":
        assert found["origins"]["other"] == 2 and found["other"] < 200 < found["verified"]
    else:
        assert found["verified"] == 0 and found["origins"]["other"] > 200


@pytest.mark.parametrize("content", [b"", b"text", b"\x7fELF\x02\x01\x01" + bytes(40)])
def test_audit_refuses_what_is_no_program(content, tmp_path):
    (tmp_path / "x.elf").write_bytes(content)
    with pytest.raises(InputError, match="not an ELF file"):
        audit(tmp_path / "x.elf")


MAKEFILE = """
FLAGS = --target=aarch64-none-elf -ffreestanding -I{headers}
domain.elf: domain.o other.o libutil.a loop.a ; ld.lld $^ -o $@
libutil.a: util.o fast.o ; llvm-ar rc $@ $^
loop.a: loop.o ; llvm-ar rc $@ $^
%.o: %.c ; clang $(FLAGS) -c $< -o $@
%.o: %.s ; clang $(FLAGS) -c $< -o $@
"""


@needs_program("clang", "ld.lld", "llvm-ar", "make")
@pytest.mark.parametrize("callee", ["util", "fast"])
def test_build_takes_archives_too(callee, tmp_path):
    files = {
        "Makefile": MAKEFILE.format(headers=ROOT / "corpus" / "sddf" / "microkit"),
        "domain.c": f"void {callee}(void); void init(void) {{ {callee}(); }}",
        "other.c": IDLE + "void *__sel4_ipc_buffer;",
        "util.c": "void util(void) {}",
        "fast.s": ".globl fast\nfast: ret\n",
        "loop.s": ".globl _start\n_start: bl init; bl notified\n",
    }
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    result = c2pnk("build", "--whole", "-O1", "--translate", "domain.c", "-o", "kept", "--", "make", cwd=tmp_path)
    if callee == "fast":
        assert "'fast' comes from libutil.a(fast.o), which has no source" in result.stderr
    else:
        assert result.returncode == 0, result.stderr
        assert "fun util(" in (tmp_path / "kept" / "domain.pnk").read_text()
        assert not {"util", "init", "notified"} & {row.symbol for row in audit(tmp_path / "domain.elf")}


CACHE = """
long *out;
void init(void) {}
void notified(unsigned channel)
{
    unsigned long line = out[0] & 3, end = channel;
    for (; line < end; line += %s)
        __asm__ volatile("dc cvac, %%0" :: "r"(%s));
    __asm__ volatile("dsb sy" ::: "memory");
    %s
}
"""


@needs_llvm
@pytest.mark.parametrize(
    ("parts", "calls"),
    [
        (("2", "line << 4", ""), 1),
        (("2", "line << 40", ""), 2),
        (("1", "line << 10", ""), 1),
        (("1", "line", '__asm__ volatile("isb");'), 2),
        (("1", "line + 1", ""), 2),
        (("1", "line << 6", "out[1] = line;"), 2),
        (("1, end -= 1", "line", ""), 2),
    ],
)
def test_a_loop_of_cache_maintenance_is_one_call(parts, calls, tmp_path):
    made = translated(tmp_path, CACHE % parts, level=2, **ARM).report["foreign_calls"]
    assert len([call for call in made if call["name"].startswith(("dc", "dsb", "isb"))]) == calls
    assert same(tmp_path, CACHE % parts, level=2).milestones > 100


@needs_llvm
def test_memcpy_of_every_length_and_alignment(tmp_path):
    body = "__builtin_memcpy(out + 128 + c % 2, out, out[0] & 127);"
    text = f"char *out; void init(void) {{}} void notified(unsigned c) {{ {body} }}"
    assert same(tmp_path, text, level=2).events == 41
