"""The glue refuses to compile where the Pancake would not be what the C has become."""

import subprocess

import pytest
from support import c2pnk, needs_program
from translating import request, run, translated

from c2pnk.base.files import write_all

pytestmark = needs_program("gcc", "clang")
COMPILERS = ["gcc", "clang"]

HEADER = """#pragma once
#define LIMIT 8
struct queue {
#ifdef WIDE
    long pad;
#endif
    int head, tail;
};
"""
SOURCE = """#include "queue.h"
#ifndef STEP
#define STEP 1
#endif
int used(struct queue *q) {
#if defined(SMP) && SMP
    __sync_synchronize();
#endif
    return (q->tail - q->head + STEP) % LIMIT * SCALE;
}"""


def compiled(directory, compiler, *flags):
    command = [compiler, "-Wall", "-Wextra", "-Werror", "-c", "unit_glue.c", *flags]
    return subprocess.run(command, cwd=directory, capture_output=True, text=True, check=False)


@pytest.mark.parametrize("compiler", COMPILERS)
@pytest.mark.parametrize("is_found", [False, True])
def test_a_changed_flag_or_header_is_named(tmp_path, compiler, is_found):
    (tmp_path / "queue.h").write_text(HEADER)
    flags = ["-DSCALE=2", *[f"-I{tmp_path}"] * is_found]
    write_all(tmp_path, translated(tmp_path, SOURCE, flags=flags).files())
    assert compiled(tmp_path, compiler, *flags, "-DUNRELATED", "-O2").stderr == ""
    for more, named in (
        (["-DSMP"], "SMP"),
        (["-DSTEP=2"], "STEP"),
        (["-DWIDE"], "WIDE"),
        (["-USCALE", "-DSCALE=3"], "SCALE"),
    ):
        assert f"{named} has changed" in compiled(tmp_path, compiler, *flags, *more).stderr
    assert "translated for x86_64 with signed char" in compiled(tmp_path, compiler, *flags, "-funsigned-char").stderr
    for old, new, named in (("LIMIT 8", "LIMIT 16", "LIMIT"), ("head, tail", "tail, head", "tail")):
        (tmp_path / "queue.h").write_text(HEADER.replace(old, new))
        assert f"{named} has changed" in compiled(tmp_path, compiler, *flags).stderr


def test_glue_for_one_target_does_not_compile_for_another(tmp_path):
    write_all(
        tmp_path, translated(tmp_path, "int f(char c) { return c; }", flags=["--target=riscv64-none-elf"]).files()
    )
    assert "translated for riscv64" in compiled(tmp_path, "clang", "--target=aarch64-none-elf").stderr


def test_a_stale_layout_header_does_not_link(tmp_path):
    source = "#include <c2pnk.h>\nPNK_HEAP(%d) static int n = 7; int get(void) { return n; }"
    (tmp_path / "user.c").write_text('#include "kept.h"\nint main(void) { return UNIT_n; }')
    statuses = []
    for offset in (64, 128):
        (tmp_path / "unit.c").write_text(source % offset)
        assert c2pnk("compile", "unit.c", "-o", "unit.o", "--backend", "stand-in", cwd=tmp_path).returncode == 0
        if offset == 64:
            (tmp_path / "kept.h").write_text((tmp_path / "unit_layout.h").read_text())
        statuses.append(
            subprocess.run("cc user.c unit.o && ./a.out", shell=True, cwd=tmp_path, capture_output=True).returncode
        )
    assert statuses == [7, 1]


DIALECTS = {
    "fast types": """#include <stdint.h>
        __attribute__((section(".data.c"))) struct { uint_fast16_t count; uint32_t base; } config = { 1, 7 };
        int main(void) { uint_fast16_t n = 65535; n++; return config.base + (n > 0) * 10; }""",
    "version": """#if __GNUC__ >= 5 && !defined __clang__
        #pragma pack(1)
        #endif
        volatile struct { char kind; int value; } record = { 1, 2 };
        int main(void) { return record.value + sizeof record * 10; }""",
    "aligned bit-field": """typedef unsigned wide __attribute__((aligned(8)));
        volatile struct odd { char tag; wide field : 3; } x = { 1, 5 };
        int main(void) { return x.field + sizeof(struct odd) * 10; }""",
    "wide bit-field": """struct { unsigned long long frame : 40; long long step : 36; } e = { 0xffffffffff, -1 };
        int main(void) { return (e.frame << 12 >> 40 == 0) + (e.frame + 1 == 0) * 2 + (e.frame == e.step) * 4 +
        !~e.frame * 8; }""",
}


@pytest.mark.parametrize("compiler", COMPILERS)
@pytest.mark.parametrize("name", DIALECTS)
def test_the_c_means_what_its_own_compiler_says(tmp_path, monkeypatch, name, compiler):
    monkeypatch.setenv("CC", compiler)
    wanted = request(tmp_path, DIALECTS[name], flags=["-ffreestanding"], level=1 + (compiler == "gcc"))
    subprocess.run([compiler, "-w", "-ffreestanding", "unit.c"], cwd=tmp_path, check=True)
    assert run(wanted)[1] == subprocess.run([tmp_path / "a.out"], check=False).returncode


@pytest.mark.parametrize("name", ["fast types", "aligned bit-field"])
def test_what_was_read_as_clang_would_is_refused_by_a_gcc_that_disagrees(tmp_path, monkeypatch, name):
    monkeypatch.setenv("CC", "clang")
    write_all(tmp_path, translated(tmp_path, DIALECTS[name], flags=["-ffreestanding"]).files())
    assert "translate again" in compiled(tmp_path, "gcc", "-ffreestanding").stderr


def test_gccs_macros_do_not_upset_the_c_librarys_headers(tmp_path, monkeypatch):
    monkeypatch.setenv("CC", "gcc")
    headers = (
        "assert ctype errno inttypes limits math pthread setjmp signal stdatomic stdio stdlib string time unistd wchar"
    )
    text = "#define _GNU_SOURCE\n" + "".join(f"#include <{name}.h>\n" for name in headers.split())
    text += """static atomic_int n; static int kept(void) { return atomic_fetch_add(&n, 2) + atomic_load(&n) * 1.0L; }
        int main(void) { assert(isdigit('1')); n = strlen("abc"); return kept() + (INT_FAST16_MAX > INT_MAX); }"""
    assert run(request(tmp_path, text, flags=["-O2"]))[1] == 9
