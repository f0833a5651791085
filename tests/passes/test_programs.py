"""Whole programs behave as they do natively."""

import subprocess
import sys

import pytest
from support import BACKENDS, CASES, ROOT, needs_program
from translating import LEVELS, request, run

from c2pnk.request import Request, Source
from c2pnk.toolchain.cc import choose_compiler

pytestmark = needs_program("cc")
PROGRAMS = sorted((CASES / "c").glob("*.c"))


@pytest.mark.parametrize("backend", BACKENDS)
@pytest.mark.parametrize("level", LEVELS)
@pytest.mark.parametrize("path", PROGRAMS, ids=lambda path: path.stem)
def test_program(path, level, backend):
    output, status, errors = run(Request((Source(path),), path.stem, level, strict=True), backend)
    assert f"{output}exit {status}\n" == path.with_suffix(".expected").read_text(), errors


@needs_program("clang", "ld.lld", "qemu-aarch64", "qemu-riscv64")
@pytest.mark.parametrize("backend", BACKENDS)
@pytest.mark.parametrize("architecture", ["aarch64", "riscv64"])
@pytest.mark.parametrize("path", PROGRAMS, ids=lambda path: path.stem)
def test_program_on_another_architecture(tmp_path, path, architecture, backend):
    """Plain char is unsigned there, so the oracle is the native build for that target."""
    flags = (f"--target={architecture}-linux-gnu",)
    compiler, native = choose_compiler(flags), tmp_path / "native"
    compiler.link([compiler.compile(path, flags, tmp_path / "native.o"), "-static"], flags, native)
    expected = subprocess.run([f"qemu-{architecture}", native], capture_output=True, text=True, check=False)
    # The stand-in's C is the same for every target, so there each program is tried at one level for each.
    for level in LEVELS if backend == "cake" else [1 + (PROGRAMS.index(path) + (architecture == "riscv64")) % 2]:
        output, status, errors = run(Request((Source(path, flags),), path.stem, level, strict=True), backend)
        assert (output, status) == (expected.stdout, expected.returncode), errors


@pytest.mark.parametrize("level", LEVELS)
def test_files_with_clashing_static_names(tmp_path, level):
    first = """#include <stdio.h>
        struct state { int a; }; static struct state state = {1}; enum { STEP = 1 };
        static int step(void) { return state.a += STEP; }
        int other(void);
        int main(void) { step(); int n = other(); printf("%d %d\\n", step(), n); return 0; }"""
    second = """#include <stdio.h>
        struct state { long pad, a; }; static struct state state = {0, 10}; enum { STEP = 5 };
        static int step(void) { return state.a += STEP; }
        static long double half(void) { return step() / 2.0L; }
        static int rounded(void) { return half(); }
        int other(void) { step(); return rounded(); }"""
    assert run(request(tmp_path, first, second, level=level))[:2] == ("3 10\n", 0)


@pytest.mark.parametrize(
    ("generator", "level", "first", "last", "compiler"),
    [
        ("flow", 1, 1, 6, "cc"),
        ("flow", 2, 7, 18, "cc"),
        ("counters", 2, 1, 20, "cc"),
        pytest.param("pairs", 2, 1, 4, "gcc", marks=needs_program("gcc")),
        pytest.param("pairs", 1, 22, 25, "clang", marks=needs_program("clang")),
    ],
)
def test_random_programs(tmp_path, monkeypatch, generator, level, first, last, compiler):
    monkeypatch.setenv("CC", compiler)
    arguments = [generator, first, last, f"-O{level}", "-j1", "--backend", "stand-in", "-o", tmp_path]
    command = [sys.executable, "-m", "fuzz.random_run", *map(str, arguments)]
    result = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, check=False)
    assert f"{last - first + 1} ran" in result.stdout, result.stderr
