"""Compiler flags, and the compile databases that real build systems write."""

import json
import subprocess

import pytest
from support import c2pnk, needs_program

from c2pnk.base.diagnostics import InputError
from c2pnk.pipeline import translate
from c2pnk.request import Request
from c2pnk.request.compile_database import sources_from

SOURCE = """#if __has_include(<speed.h>)
#include <speed.h>
#endif
#ifndef FAST
#define FAST 0
#endif
long speed(void) { return 7000 + FAST; }
_Static_assert(FAST, "the flag was lost");
"""


@pytest.fixture
def project(tmp_path):
    (tmp_path / "root/inc").mkdir(parents=True)
    (tmp_path / "root/inc/speed.h").write_text("#define FAST 1\n")
    (tmp_path / "root/inc/speed.h.pch").write_text("CPCH of another compiler")
    (tmp_path / "flags.rsp").write_text("\ufeff-I 'root/inc'\r\n")
    (tmp_path / "a.c").write_text(SOURCE)
    return tmp_path


def with_commands(project, *commands, wanted=()):
    entries = [{"directory": str(project), "file": "a.c", "command": command} for command in commands]
    (project / "compile_commands.json").write_text(json.dumps(entries))
    return translate(Request(sources_from(project, [project / "a.c"], (), wanted), "a"))


@pytest.mark.parametrize(
    "command",
    [
        "cc -Wp,-MMD,a.d,-DFAST -c a.c",
        "cc -Xpreprocessor -DFAST -c a.c",
        "cc @flags.rsp -c a.c",
        "distcc cc -DFAST -c a.c",
        "env A=1 ccache /usr/bin/gcc-12 -D FAST -c a.c",
        "c2pnk build --launcher --translate a.c -- cc -DFAST -c a.c",
        "clang -DFAST -c -oa.o -- a.c",
        "cc --include-directory=root/inc -c a.c",
        "cc --include root/inc/speed.h -c a.c",
        "clang -Xclang -include-pch -Xclang root/inc/speed.h.pch -Xclang -include -Xclang root/inc/speed.h -c a.c",
        "cc -I=/inc --sysroot=root -c a.c",
        "cc -iprefix root/ -iwithprefix inc -c a.c",
        "gcc -DFAST -fno-tree-loop-distribute-patterns -fconserve-stack -ftrapv -fno-trapv -c a.c",
        "aarch64-none-elf-gcc -DFAST -mabi=lp64 -ffixed-x18 -c a.c",
        "riscv-none-elf-gcc -DFAST -march=rv64imac -mabi=lp64 -c a.c",
    ],
)
def test_a_command_is_understood(project, command):
    translation = with_commands(project, command)
    assert (translation.diagnostics, translation.target.architecture[:5] in command or "-elf" not in command) == (
        (),
        True,
    )


@pytest.mark.parametrize(
    "flag",
    ["-fsso-struct=big-endian", "-ffixed-x28", "-ftrapv", "-funsigned-bitfields", "-fplan9-extensions", "-mabi=ilp32",
     "-std=c77", "stray.c", "@gone.rsp", "-specs=nano.specs"],
)  # fmt: skip
def test_a_flag_that_cannot_be_honoured_is_named(project, flag):
    with pytest.raises(InputError, match=rf"'{flag.lstrip('@')}'.*\[flags\]"):
        with_commands(project, f"aarch64-none-elf-gcc -DFAST {flag} -O2 -c a.c")


def test_a_refused_flag_can_be_left_out(project):
    assert (
        c2pnk("lint", "a.c", "--ignore-flag=-fplan9*", "--", "-DFAST", "-fplan9-extensions", cwd=project).returncode
        == 0
    )


def test_different_entries_need_a_choice(project):
    commands = ["cc -DFAST=1 -c a.c -o one.o", "cc -DFAST=2 -c a.c -o two.o", "cc -DFAST=2 -Wall -c a.c -o again.o"]
    with pytest.raises(InputError, match="2 different entries"):
        with_commands(project, *commands)
    with pytest.raises(InputError, match="matches none"):
        with_commands(project, *commands, wanted=["three"])
    assert "-DFAST=1" in with_commands(project, *commands, wanted=["one.o"]).glue_flags
    assert "-DFAST=2" in with_commands(project, *commands[1:]).glue_flags


CMAKE = """cmake_minimum_required(VERSION 3.16)
project(a C)
add_library(one STATIC a.c)
target_precompile_headers(one PRIVATE root/inc/speed.h)
add_library(two STATIC a.c)
target_compile_definitions(two PRIVATE FAST=0)
"""
MESON = """project('a', 'c')
static_library('one', 'a.c', include_directories: 'root/inc')
static_library('two', 'a.c', c_args: '-DFAST=0')
"""
MAKE = "all:\n\tcc -Wp,-MMD,a.d,-Iroot/inc -c a.c -o libone.o\n\t-cc -DFAST=0 -c a.c -o two.o\n"


@pytest.mark.parametrize(
    ("file", "text", "command", "entry"),
    [
        pytest.param(
            "CMakeLists.txt",
            CMAKE,
            "cmake -B b -DCMAKE_EXPORT_COMPILE_COMMANDS=1",
            "one.dir",
            marks=needs_program("cmake"),
        ),
        pytest.param("meson.build", MESON, "meson setup b", "libone", marks=needs_program("meson", "ninja")),
        pytest.param(
            "Makefile",
            MAKE,
            "mkdir b; bear --output b/compile_commands.json -- make",
            "libone",
            marks=needs_program("bear"),
        ),
    ],
    ids=["cmake", "meson", "bear"],
)
def test_real_databases(project, file, text, command, entry):
    (project / file).write_text(text)
    subprocess.run(command, shell=True, cwd=project, check=True, capture_output=True)
    assert "2 different entries" in c2pnk("lint", "-p", "b", "a.c", cwd=project).stderr
    assert c2pnk("lint", "-p", "b", "a.c", "--entry", entry, cwd=project).stdout == "a: no faults\n"


def test_a_missing_header_is_looked_for_nearby(project):
    (project / "src").mkdir()
    (project / "src/b.c").write_text("#include <inc/speed.h>\n")
    assert "remedy: add -I root\n" in c2pnk("lint", "src/b.c", cwd=project).stderr


def test_another_programs_libclang_is_left_alone(project):
    result = c2pnk("lint", "a.c", "-DFAST", cwd=project, env={"LIBCLANG_LIBRARY_FILE": "libclang-19.so.1"})
    assert result.stdout == "a: no faults\n"
