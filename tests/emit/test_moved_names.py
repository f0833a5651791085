"""Another file that needs a name which moved to Pancake must fail to link, not get something else."""

import subprocess

import pytest
from support import BACKENDS, needs_program
from translating import LEVELS, link

pytestmark = needs_program("cc")

LINKERS = ["bfd", pytest.param("lld", marks=needs_program("ld.lld"))]
COMPONENT = """int level = 5; int hook(void) { return level++; } int library(void);
    int main(void) { return hook() + library(); }"""
USES = {
    "hook": "__attribute__((weak)) int hook(void) { return 0; } int library(void) { return hook(); }",
    "level": "__attribute__((weak)) int level; int library(void) { return level; }",
    "level, by a weak reference": "extern int level __attribute__((weak)); int library(void) { return !&level; }",
    "level, as a common symbol": "int level __attribute__((common)); int library(void) { return level; }",
    "hook, by a plain call": "int hook(void); int library(void) { return hook(); }",
}


def status(directory):
    return subprocess.run([directory / "a.out"], check=False).returncode


@pytest.mark.parametrize("linker", LINKERS)
@pytest.mark.parametrize("use", USES)
@pytest.mark.parametrize("flag", ["-ffreestanding", "-fhosted"])
def test_a_use_from_another_file_fails_to_link(tmp_path, use, linker, flag):
    result = link(tmp_path, COMPONENT, USES[use], linker, flags=[flag])
    assert result.returncode
    assert use.partition(",")[0] in result.stderr


@pytest.mark.parametrize("linker", LINKERS)
def test_marking_the_name_mends_the_link(tmp_path, linker):
    text = "#include <c2pnk.h>\n" + COMPONENT.replace("int level", "PNK_SHARED int level")
    assert link(tmp_path, text, USES["level"], linker, flags=["-ffreestanding"]).returncode == 0
    assert status(tmp_path) == 11


@pytest.mark.parametrize("linker", LINKERS)
def test_names_that_a_library_may_also_define_still_link(tmp_path, linker):
    text = """int error = 3; inline int twice(int n) { return 2 * n; } int library(void);
        void *memset(void *to, int byte, unsigned long n) { while (n--) ((char *)to)[n] = byte; return to; }
        int main(void) { memset(&error, 4, 1); return twice(error) + library(); }"""
    other = """void *memset(void *, int, unsigned long); int twice(int n) { return n + n; }
        int library(void) { char c; volatile int n = 1; memset(&c, 10, n); return twice(c); }"""
    assert link(tmp_path, text, other, linker).returncode == 0
    assert status(tmp_path) == 28


@pytest.mark.parametrize("backend", BACKENDS)
@pytest.mark.parametrize("level", LEVELS)
def test_an_entry_point_has_one_address_on_both_sides(tmp_path, level, backend):
    text = "void notified(int ch) {} int is_handler(void (*f)(int)) { return f == notified; }"
    other = """void notified(int); int is_handler(void (*)(int));
        int main(void) { return is_handler(notified) * 2 + is_handler(0); }"""
    assert link(tmp_path, text, other, backend=backend, level=level).returncode == 0
    assert status(tmp_path) == 2


@pytest.mark.parametrize("compiler", ["cc", pytest.param("clang", marks=needs_program("clang"))])
def test_a_name_need_not_be_ascii(tmp_path, compiler, monkeypatch):
    monkeypatch.setenv("CC", compiler)
    text = """#include <c2pnk.h>
        int größe = 3; PNK_HEAP(64) int maß = 4; PNK_FFI int read_it(void) { return maß; }
        int main(void) { return größe++ + read_it(); }"""
    assert link(tmp_path, text, "").returncode == 0
    assert status(tmp_path) == 7
