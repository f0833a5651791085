"""`c2pnk build`, on small host projects. A source can tell whether it was translated from __C2PNK__."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from support import ROOT, c2pnk, needs_program

from c2pnk.integrate.build import command_line
from c2pnk.integrate.build.selection import Glob

pytestmark = needs_program("cc", "make", "ar")

LANGUAGE = '#ifdef __C2PNK__\n#define LANGUAGE "Pancake"\n#else\n#define LANGUAGE "C"\n#endif\n'
PRINTF = "int printf(const char *, ...);\n"

PROJECT = {
    "Makefile": (
        "CC := cc\n"
        "all: one two\n"
        "%.o: %.c\n\t$(CC) -c -MD -O2 -Wall -DSTEP=3 -I include -o $@ .//$<\n"
        "one: main.o driver/count.o driver/twice.o other/count.o\n\t$(CC) -o $@ $^\n"
        "two: main.o driver/count.o driver/twice.o other/count.o\n\t$(CC) $^ -o$@\n"
    ),
    "include/language.h": LANGUAGE,
    "main.c": PRINTF + "extern int total; void count(void); const char *driver(void), *other(void);\n"
    'int main(void) { total = 10; count(); count(); printf("%d %s %s\\n", total, driver(), other()); }\n',
    "driver/count.c": "#include <language.h>\nint total, twice(int);\n"
    "void count(void) { total += twice(STEP); }\nconst char *driver(void) { return LANGUAGE; }\n",
    "driver/twice.c": "int twice(int x) { return 2 * x; }\n",
    "other/count.c": "#include <language.h>\nconst char *other(void) { return LANGUAGE; }\n",
}


@pytest.fixture
def project(tmp_path):
    return write(tmp_path / "my projéct", PROJECT)


def write(directory, files):
    for name, text in files.items():
        (directory / name).parent.mkdir(parents=True, exist_ok=True)
        (directory / name).write_text(text)
    return directory


def build(directory, *arguments, status=0, env=None):
    result = c2pnk("build", *arguments, cwd=directory, env=env)
    assert result.returncode == status, result.stdout + result.stderr
    assert "Traceback" not in result.stderr
    return result


def output_of(program):
    return subprocess.run([program], capture_output=True, text=True, check=True).stdout


def test_a_parallel_build_links_a_component_of_several_files(project):
    result = build(project, "--format", "json", "-o", "kept", "--translate", "driver/*.c", "--", "make", "-j4")
    assert output_of(project / "one") == output_of(project / "two") == "22 Pancake C\n"
    rows = json.loads(result.stdout)["rows"]
    assert [(Path(row["program"]).name, len(row["sources"]), row["left_in_c"]) for row in rows] == [
        ("one", 2, []),
        ("two", 2, []),
    ]
    assert (project / "kept" / "one.pnk").is_file()
    assert (project / "driver" / "count.d").is_file()


def test_a_later_build_that_only_links_still_translates(project):
    build(project, "--translate", "driver/count.c", "--", "make", "one")
    (project / "one").unlink()
    build(project, "--translate", "driver/count.c", "--", "make", "one")
    assert output_of(project / "one") == "22 Pancake C\n"


def test_objects_from_a_plain_build_are_not_passed_over_in_silence(project):
    subprocess.run(["make", "driver/count.o"], cwd=project, check=True, capture_output=True)
    result = build(project, "--translate", "driver/count.c", "--", "make", "one", status=1)
    assert "[stale-object]" in result.stderr
    assert "matches nothing" in result.stderr


def test_a_glob_that_matches_nothing_is_an_error_beside_one_that_does(project):
    result = build(project, "--translate", "twice.c", "thrice.c", "--", "make", "one", status=1)
    assert "'thrice.c' matches nothing" in result.stderr
    assert "'twice.c' matches nothing" not in result.stderr


def test_a_source_that_is_never_linked_is_an_error(project):
    result = build(project, "--translate", "twice.c", "--", "make", "driver/twice.o", status=1)
    assert "no link that uses it" in result.stderr


def test_level_and_annotations_apply_to_the_components_named(project):
    (project / "broken.toml").write_text("not toml")
    result = build(project, "--translate", "twice.c", "--level", "twice.c=1", "--", "make", "one")
    assert "at -O1" in result.stdout
    result = build(project, "--translate", "twice.c", "--annotations", "twice.c=broken.toml", "--", "make", status=1)
    assert "broken.toml" in result.stderr
    result = build(project, "--translate", "twice.c", "--annotations", "x.c=broken.toml", "--", "make", status=1)
    assert "the setting for 'x.c' matches nothing" in result.stderr


def test_a_failed_translation_fails_the_build_even_if_the_command_ignores_it(tmp_path):
    write(tmp_path, {"a.c": "volatile long double d = 2; int main(void) { return d * d; }"})
    result = build(tmp_path, "--strict", "--translate", "a.c", "--", "sh", "-c", "cc a.c -o a; true", status=1)
    assert "a.c:1:" in result.stderr
    assert not (tmp_path / "a").exists()


def test_the_tools_own_errors_come_through(tmp_path):
    write(tmp_path, {"a.c": "int absent(void); int main(void) { return absent(); }"})
    assert "absent" in build(tmp_path, "--translate", "a.c", "--", "cc", "a.c", status=1).stderr
    assert "cannot run" in build(tmp_path, "--translate", "a.c", "--", "no-such-command", status=2).stderr
    assert "after '--'" in build(tmp_path, "--translate", "a.c", status=2).stderr


def test_a_compiler_named_in_cc_by_its_path_is_seen(tmp_path):
    write(tmp_path, {"a.c": PRINTF + LANGUAGE + "int main(void) { printf(LANGUAGE); }", "flags": "a.c -o 'a b'"})
    build(tmp_path, "--translate", "a.c", "--", "sh", "-c", '"$CC" @flags', env={"CC": shutil.which("cc")})
    assert output_of(tmp_path / "a b") == "Pancake"


LINKERS = ["cc", pytest.param("cc -fuse-ld=lld", marks=needs_program("ld.lld"))]


def build_with_library(directory, linker, component, library, *, translate="component.c", status=0):
    write(directory, {"component.c": PRINTF + LANGUAGE + component, "library.c": PRINTF + LANGUAGE + library})
    script = f"cc -c component.c library.c && ar rc libx.a library.o && {linker} component.o -L. -lx -o program"
    return build(directory, "--translate", translate, "--", "sh", "-c", script, status=status)


@pytest.mark.parametrize("linker", LINKERS)
def test_our_definition_still_overrides_a_librarys_weak_default(tmp_path, linker):
    library = '__attribute__((weak)) const char *hook(void) { return "default"; } int main(void) { printf(hook()); }'
    build_with_library(tmp_path, linker, "const char *hook(void) { return LANGUAGE; }", library)
    assert output_of(tmp_path / "program") == "Pancake"


@pytest.mark.parametrize("linker", LINKERS)
def test_a_library_still_overrides_our_weak_default(tmp_path, linker):
    component = "int more(void); __attribute__((weak)) int hook(void) { return 1; }\n"
    component += 'int main(void) { printf("%d %s", hook() + more(), LANGUAGE); }'
    build_with_library(tmp_path, linker, component, "int hook(void) { return 20; } int more(void) { return 300; }")
    assert output_of(tmp_path / "program") == "320 Pancake"


@pytest.mark.parametrize("linker", LINKERS)
def test_a_function_that_a_library_calls_back_keeps_a_copy_in_c(tmp_path, linker):
    component = "void each(void); static int sum; void visit(int n) { sum += n; }\n"
    component += 'int main(void) { each(); visit(100); printf("%d %s", sum, LANGUAGE); }'
    result = build_with_library(tmp_path, linker, component, "void visit(int); void each(void) { visit(1); visit(2); }")
    assert "'visit' keeps a copy in C" in result.stderr
    assert output_of(tmp_path / "program") == "103 Pancake"


def test_warnings_from_the_links_are_data_and_obey_the_warning_options(tmp_path):
    write(tmp_path, {"a.c": "volatile long double d; int f(void) { return d * d; } int main(void) { return f(); }"})
    command = ("--translate", "a.c", "--", "cc", "a.c")
    found = json.loads(build(tmp_path, "--format", "json", *command).stdout)["diagnostics"]
    (warning,) = [diagnostic for diagnostic in found if diagnostic["severity"] == "warning"]
    assert (Path(warning["file"]).name, warning["line"]) == ("a.c", 1)
    assert "warning" not in build(tmp_path, f"-Wno-{warning['code']}", *command).stderr
    assert f"error: {warning['message']}" in build(tmp_path, "-Werror", *command, status=1).stderr


@pytest.mark.parametrize("linker", LINKERS)
def test_a_member_of_a_library_is_translated(tmp_path, linker):
    component = 'const char *name(void); int main(void) { printf("%s %s", LANGUAGE, name()); }'
    build_with_library(
        tmp_path, linker, component, "const char *name(void) { return LANGUAGE; }", translate="library.c"
    )
    assert output_of(tmp_path / "program") == "C Pancake"


@pytest.mark.parametrize(
    ("linker", "message"), [("cc -r -nostdlib", "partial link"), ("cc -Wl,--wrap=hook", "redirects 'hook'")]
)
def test_links_that_a_translation_would_change_are_refused(tmp_path, linker, message):
    component = "int hook(void) { return 0; } int main(void) { return hook(); }"
    assert message in build_with_library(tmp_path, linker, component, "int unused;", status=1).stderr


@pytest.mark.parametrize(
    ("pattern", "path", "matches"),
    [
        ("imx/ethernet.c", "/s/drivers/imx//ethernet.c", True),
        ("imx/ethernet.c", "/s/lwip/ethernet.c", False),
        ("copy.c", "/s/memcopy.c", False),
        ("*/components/*.c", "/s/network/components/copy.c", True),
        ("/s/**/copy.c", "/s/copy.c", True),
        ("../s/copy.c", "/s/copy.c", True),
        ("./copy.c", "/s/copy.c", False),
        ("/s/[old]/copy.c", "/s/[old]/copy.c", True),
    ],
)
def test_globs_match_the_end_of_a_normalised_path(pattern, path, matches):
    assert Glob(pattern, Path("/here")).matches(Path(path)) == matches


@pytest.mark.parametrize(
    ("command", "action", "inputs", "output"),
    [
        ("clang -target aarch64-none-elf -I inc -MF a.d -c a.c -o a.o", "compile", ["a.c"], "a.o"),
        ("gcc -MM a.c", "other", ["a.c"], None),
        ("gcc --version", "other", [], None),
        ("aarch64-none-elf-ld -S -T x.ld a.o --start-group -l c b.a --end-group -oa", "link", ["a.o", "b.a"], "a"),
    ],
)
def test_command_lines(command, action, inputs, output):
    tool, *words = command.split()
    line = command_line.parse(tool, words)
    assert (line.action, line.inputs, line.output) == (action, inputs, output)


CMAKE = """cmake_minimum_required(VERSION 3.21)
project(one C)
{}
add_compile_definitions(STEP=3)
include_directories(include)
add_library(driver STATIC driver/count.c driver/twice.c)
add_executable(one main.c other/count.c)
target_link_libraries(one driver)
"""
MESON = """project('one', 'c')
add_project_arguments('-DSTEP=3', language: 'c')
driver = static_library('driver', 'driver/count.c', 'driver/twice.c', include_directories: 'include')
executable('one', 'main.c', 'other/count.c', link_with: driver, include_directories: 'include')
"""


def shell(command, directory):
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    done = subprocess.run(command, shell=True, cwd=directory, env={**os.environ, "PATH": path}, capture_output=True)
    assert done.returncode == 0, done.stdout + done.stderr


@needs_program("cmake")
def test_a_cmake_directory_outlives_the_build_that_configured_it(project):
    write(project, {"CMakeLists.txt": CMAKE.format("")})
    build(project, "--translate", "driver/count.c", "--", "sh", "-c", "cmake -B b && cmake --build b")
    assert output_of(project / "b/one") == "22 Pancake C\n"
    shell("cmake --build b --clean-first", project)
    assert output_of(project / "b/one") == "22 C C\n"


@pytest.mark.parametrize(
    ("kind", "configure", "command", "program"),
    [
        ("make", "true", "make one", "one"),
        pytest.param("cmake", "cmake -B b", "cmake --build b", "b/one", marks=needs_program("cmake")),
        pytest.param(
            "ini",
            "meson setup b --native-file pancake.ini",
            "ninja -C b",
            "b/one",
            marks=needs_program("meson", "ninja"),
        ),
    ],
)
def test_the_manuals_launchers_last(project, kind, configure, command, program):
    block = re.search(rf"```{kind}\n(.*?)```", (ROOT / "docs/build.md").read_text(), re.DOTALL)[1]
    files = {"Makefile": PROJECT["Makefile"] + block, "CMakeLists.txt": CMAKE.format(block), "pancake.ini": block}
    write(project, {**files, "meson.build": MESON})
    shell(f"{configure} && {command}", project)
    write(project, {"main.c": PROJECT["main.c"].replace("10", "30")})
    shell(command, project)
    assert output_of(project / program) == "42 Pancake C\n"


def test_a_launchers_fatal_warning_leaves_no_program(tmp_path):
    write(tmp_path, {"a.c": "volatile long double d; int f(void) { return d * d; } int main(void) { return f(); }"})
    build(tmp_path, "--launcher", "-Werror", "--translate", "a.c", "--", "cc", "a.c", status=1)
    assert not (tmp_path / "a.out").exists()


def test_kept_files_name_the_back_end_and_keep_their_edits(project):
    command = ("-o", "kept", "--backend", "stand-in", "--translate", "twice.c", "--", "make", "-B", "one")
    build(project, *command)
    assert json.loads((project / "kept/one.report.json").read_text())["backend"] == "stand-in"
    write(project, {"kept/one.pnk": "// mine\n" + (project / "kept/one.pnk").read_text()})
    assert "has been edited" in build(project, *command, status=1).stderr
    build(project, "--force", *command)


def test_a_library_from_elsewhere_is_not_stale(tmp_path):
    write(tmp_path, {"sdk/x.c": "int x(void) { return 0; }", "src/a.c": "int x(void); int main(void) { return x(); }"})
    shell("cc -c x.c && ar rc libx.a x.o && cp libx.a ../src", tmp_path / "sdk")
    command = ("--translate", "src/*.c", "--", "cc", "a.c", "-lx")
    assert "[stale-object]" not in build(tmp_path / "src", *command, f"-L{tmp_path}/sdk").stderr
    assert "[stale-object]" in build(tmp_path / "src", *command, "-L.").stderr


@pytest.mark.parametrize("linker", LINKERS)
@pytest.mark.parametrize(("glob", "expected"), [("*/pci.c", "Pancake Pancake"), ("bus/pci.c", "Pancake C")])
def test_members_of_a_library_that_have_one_name(tmp_path, linker, glob, expected):
    parts = {f"{name}/pci.c": f"{LANGUAGE}char *{name}(void) {{ return LANGUAGE; }}" for name in ("bus", "dev", "idle")}
    main = '#include <stdio.h>\nchar *bus(void), *dev(void); int main(void) { printf("%s %s", bus(), dev()); }'
    write(tmp_path, {**parts, "main.c": main})
    script = f"for f in */pci.c; do cc -c $f -o ${{f%c}}o; done; ar qcs libx.a */pci.o; {linker} main.c libx.a"
    build(tmp_path, "--translate", glob, "--", "sh", "-c", script)
    assert output_of(tmp_path / "a.out") == expected
