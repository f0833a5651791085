"""Running Pancake: the stand-in must behave as cake's code does, and stop on what is undefined."""

import pytest
from support import BACKENDS, CASES, c2pnk, needs_program

from c2pnk.pancake.check import load_program
from c2pnk.request import Source
from c2pnk.toolchain.backend import choose_backend
from c2pnk.toolchain.program import build_pancake

PANCAKE = CASES / "pancake"
HOST = (PANCAKE / "host.c").read_text()
SHOW = "fun show(1 v) { st @base, v; @show(@base, 8, @base, 0); return 0; }\n"

OWN_MAIN = """
#include <stdio.h>
#include <stdlib.h>
extern void *cml_heap, *cml_stack, *cml_stackend;
int cml_main(void), depth(long), call_back(void);
static long block[1024];
void cml_err(int code) { printf("cml_err %d\\n", code); exit(0); }
void ffiback(unsigned char *a, long b, unsigned char *c, long d) { depth(1); }
int main(void)
{
    cml_heap = block, cml_stack = block + 512, cml_stackend = block + 1024;
    cml_main();
    CALLS;
}
"""
EXPORTS = """
fun down(1 n) { if n == 0 { return 100; } var r = down(n - 1); return r + 1; }
export fun depth(1 n) { var r = down(n); return r + 1; }
export fun call_back() { @back(@base, 0, @base, 0); return 0; }
"""


def run(tmp_path, text, host=HOST, backend="stand-in", flags=()):
    (tmp_path / "host.c").write_text(host)
    hosts = [Source(tmp_path / "host.c", flags)]
    result = build_pancake(load_program(text, "x.pnk"), hosts, flags, choose_backend(None, backend), tmp_path).run()
    return result.returncode, result.stdout.decode(), result.stderr.decode()


@pytest.mark.parametrize("backend", BACKENDS)
@pytest.mark.parametrize("path", sorted(PANCAKE.glob("runs/*.pnk")), ids=lambda path: path.stem)
def test_runs(tmp_path, path, backend):
    assert run(tmp_path, path.read_text(), backend=backend) == (0, path.with_suffix(".expected").read_text(), "")


@pytest.mark.parametrize(
    ("name", "place", "words"),
    [
        ("eager_and", "2:43", "outside the heap"),
        ("local_access_outside_heap", "5:10", "outside the heap"),
        ("shared_access_inside_heap", "2:25", "inside the heap"),
        ("unaligned_32", "2:14", "4-aligned"),
        ("unaligned_word", "2:21", "8-aligned"),
        ("value_as_ffi_length", "2:14", "pair"),
    ],
)
def test_stops_on_an_undefined_step(tmp_path, name, place, words):
    status, _, errors = run(tmp_path, (PANCAKE / "undefined" / f"{name}.pnk").read_text())
    assert status == 125
    assert errors.startswith(f"x.pnk:{place}: error")
    assert words in errors


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("fun main() { var x = 1; return x << 64; }", "shift by 64"),
        ("fun main() { var x = 12; !ldw x, x; return x; }", "shared word access that is not 8-aligned"),
        ("fun main() { var x = 12; !stw x, x; return x; }", "shared word access that is not 8-aligned"),
        ("struct s { 1 a, 1 b } fun main() { var s x = s <b = 1, a = 2>; return x.a; }", "declared order"),
        (f"fun main() {{ raise Big <{', '.join('1' * 33)}>; }}", "over 32 words"),
        (
            "fun f() { raise E <1, 2>; } fun main() { var r = 0; r = with E in r => { skip; } handle f(); return r; }",
            "another shape",
        ),
        ("fun main() { raise Lost 1; }", "exception"),
        ("var g = 1; fun main() { return lds 1 @base + 1048568; }", "outside the heap"),
        ("fun main() { @poke(@base + 8, 8, @base, 8); return 0; }", "outside the second buffer"),
        ("fun main() { @poke(@base + 900000, 8, @base, 0); return 0; }", "outside the second buffer"),
        ("fun main() { @poke(@base + 900000, 8, @base, 0); st8 @base + 900000, 0; return 0; }", "second buffer"),
    ],
)
def test_stops_on_more(tmp_path, text, words):
    status, _, errors = run(tmp_path, text, "void ffipoke(char *in, long n, char *out, long m) { *in = 1; }")
    assert status == 125
    assert words in errors


@pytest.mark.parametrize("backend", BACKENDS)
def test_mutual_tail_calls_swaps_and_exceptions(tmp_path, backend):
    text = """
    fun 2 even(1 n, 2 t) { if n == 0 { return t; } return odd(n - 1, <t.1, t.0>); }
    fun 2 odd(1 n, 2 t) { if n == 0 { return t; } return even(n - 1, <t.0 + 1, t.1>); }
    fun fail(1 n) { if n { raise Failed n + 1; } return 5; }
    fun relay(1 n) { var r = fail(n); return r + 1; }
    fun main() {
      var 2 t = even(20000000, <0, 7>);
      t = <t.1, t.0>;
      show(t.0); show(t.1);
      var r = 0; var caught = 0;
      r = with Failed in caught => { show(caught); } handle relay(41);
      r = with Failed in caught => { show(caught); } handle relay(0);
      show(r);
      return 0;
    }"""
    assert run(tmp_path, SHOW + text, backend=backend) == (0, "5000007\n5000000\n42\n6\n", "")


@pytest.mark.parametrize("backend", BACKENDS)
@pytest.mark.parametrize(
    ("calls", "expected"),
    [
        ('printf("%d ", depth(50)); printf("%d ", depth(5000)); printf("%d", depth(5000))', "151 2 2"),
        ("call_back()", "cml_err 3\n"),
    ],
)
def test_overflow_and_reentry(tmp_path, calls, expected, backend):
    assert run(tmp_path, EXPORTS, OWN_MAIN.replace("CALLS", calls), backend)[1] == expected


def test_deep_nesting_compiles(tmp_path):
    body = f"var x = 1; {'if x { ' * 1000} show({' + '.join(['x'] * 3000)}); {'} ' * 1000} return 0;"
    assert run(tmp_path, f"{SHOW}fun main() {{ {body} }}") == (0, "3000\n", "")


@needs_program("clang", "ld.lld", "qemu-aarch64", "qemu-riscv64")
@pytest.mark.parametrize("backend", BACKENDS)
@pytest.mark.parametrize("architecture", ["aarch64", "riscv64"])
def test_other_targets_call_c_with_an_aligned_stack(tmp_path, architecture, backend):
    host = HOST.replace(
        "    long long word;", "    long long word;\n    if ((long)__builtin_frame_address(0) % 16) return;"
    )
    (tmp_path / "host.c").write_text(host)
    program = PANCAKE / "runs" / "calls.pnk"
    result = c2pnk("run", "--target", architecture, "--backend", backend, program, tmp_path / "host.c")
    assert (result.returncode, result.stdout) == (0, program.with_suffix(".expected").read_text())
    assert ("stand-in" in result.stderr) == (backend == "stand-in")
