"""`run` and `compile` on both back ends, and how their tools' errors come back to the C."""

import json
import subprocess
from dataclasses import replace
from pathlib import Path

import pytest
from elftools.elf.elffile import ELFFile
from support import BACKENDS, c2pnk, needs_program

from c2pnk.base.diagnostics import InputError
from c2pnk.pipeline import translate
from c2pnk.request import Request, Source
from c2pnk.toolchain.backend import Cake, StandIn
from c2pnk.toolchain.component import object_code
from c2pnk.toolchain.program import as_program, run_translation

pytestmark = needs_program("cc")

PROGRAM = """#include <stdio.h>

static int triple(int x)
{
    x *= 3; return x;
}

int main(void)
{
    printf("%d\\n", triple(-4));
    return triple(2);
}
"""
COUNTER = """static unsigned long total;
unsigned long add(unsigned long a, unsigned long b, unsigned long c, unsigned long d, unsigned long e)
{
    return total += a + b + c + d + e;
}
"""
CALLER = """unsigned long add(unsigned long, unsigned long, unsigned long, unsigned long, unsigned long);
int main(void) { add(1, 2, 3, 4, 5); return add(1ul << 40, 0, 0, 0, 1) != (1ul << 40) + 16; }
"""


@pytest.fixture(autouse=True)
def in_a_project(tmp_path, monkeypatch):
    (tmp_path / "mein Größe").mkdir()
    monkeypatch.chdir(tmp_path / "mein Größe")
    for name, text in {"program.c": PROGRAM, "counter.c": COUNTER, "caller.c": CALLER}.items():
        Path(name).write_text(text)


def translation(**settings):
    return translate(as_program(Request((Source(Path("program.c")),), "program", **settings)))


def first_error(translated, backend):
    with pytest.raises(InputError) as raised:
        object_code(translated, backend)
    found = raised.value.diagnostics[0]
    assert Path(found.location.file).samefile("program.c")
    return found


@pytest.mark.parametrize("backend", BACKENDS)
def test_run_passes_on_the_output_and_the_status(backend):
    result = c2pnk("run", "program.c", "--backend", backend)
    assert (result.returncode, result.stdout) == (6, "-12\n")
    assert ("not verified" in result.stderr) == (backend == "stand-in")


def test_run_as_json():
    printed = json.loads(c2pnk("run", "-O2", "program.c", "--format", "json").stdout)
    assert (printed["status"], printed["stdout"]) == (6, "-12\n")


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["absent.c"], "absent.c"),
        (["counter.c"], "main"),
        (["caller.c"], "nothing defines add"),
        (["--what"], "--what"),
    ],
)
def test_runs_own_failures_have_their_own_status(arguments, words):
    result = c2pnk("run", *arguments)
    assert (result.returncode, result.stdout) == (125, "")
    assert words in result.stderr


@pytest.mark.parametrize("backend", BACKENDS)
def test_the_object_replaces_the_cs(backend):
    assert c2pnk("compile", "-O2", "counter.c", "--backend", backend).returncode == 0
    subprocess.run(["cc", "caller.c", "counter.o", "-o", "linked"], check=True)
    assert subprocess.run(["./linked"], check=False).returncode == 0


@needs_program("clang", "ld.lld")
@pytest.mark.parametrize("backend", BACKENDS)
@pytest.mark.parametrize(("target", "machine"), [("aarch64", "EM_AARCH64"), ("riscv64", "EM_RISCV")])
def test_an_object_for_bare_metal_needs_no_library(backend, target, machine):
    result = c2pnk("compile", "counter.c", "--backend", backend, "--target", target, "--", "-ffreestanding", "-O2")
    assert result.returncode == 0, result.stderr
    with Path("counter.o").open("rb") as file:
        elf = ELFFile(file)
        undefined = {s.name for s in elf.get_section_by_name(".symtab").iter_symbols() if s["st_shndx"] == "SHN_UNDEF"}
        assert (elf["e_machine"], undefined) == (machine, {""})


@pytest.mark.parametrize(
    "message", ["scope error\nx is not in scope in function triple", "parse error\nFailed at line $((n + 1))"]
)
def test_cakes_error_is_traced_to_the_c(message):
    cake = Path("cake").absolute()
    cake.write_text(f'#!/bin/sh\nn=$(grep -n "fun triple" | cut -d: -f1)\necho "### ERROR: {message}" >&2\nexit 1\n')
    cake.chmod(0o755)
    found = first_error(translation(), Cake(cake))
    assert (found.code, found.location.line) == ("cake", 3)
    assert "fun triple" in found.text


def test_the_c_compilers_error_shows_the_line_of_the_glue():
    Path("program.c").write_text(PROGRAM.replace("*= 3;", "*= FACTOR;"))
    translated = translate(Request((Source(Path("program.c"), ("-DFACTOR=3",)),), "program", keep_in_c=("triple",)))
    flags = tuple(flag for flag in translated.glue_flags if "FACTOR" not in flag)
    with pytest.raises(InputError, match=r"(?s)FACTOR has changed.*program_glue.c, line \d+: C2PNK_WAS"):
        run_translation(replace(translated, glue_flags=flags), StandIn())


def test_an_undefined_step_is_traced_to_the_c():
    translated = translation()
    head, heading, rest = translated.pancake.partition("fun triple(1 x) {\n")
    result = run_translation(replace(translated, pancake=f"{head}{heading}st @base + 1, 0;\n{rest}"), StandIn())
    assert result.returncode == 125
    assert b"program.c:3:1: note: in the generated function 'triple'" in result.stderr
