"""`compare` sees assembly, the component's own C memory and unused models, and says how much Pancake ran."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
from support import c2pnk, needs_program, needs_sddf
from translating import request, spelled_out

from c2pnk.base import resources
from c2pnk.base.diagnostics import InputError
from c2pnk.compare.compare import compare
from c2pnk.compare.emulator.build import build_c
from c2pnk.compare.emulator.machine import Machine
from c2pnk.compare.scenario.file import load_scenario
from c2pnk.integrate.corpus.components import upstream_components
from c2pnk.pipeline import translate
from c2pnk.toolchain.backend import StandIn
from c2pnk.toolchain.cc import choose_compiler

pytestmark = needs_program("clang", "ld.lld")


def play(directory, text, script="", edit=None, target="x86_64", do="c.notified(random(1, 99))"):
    wanted = request(directory, text, flags=[f"--target={target}-none-elf"], strict=True)
    scenario = f"version = 1\nevents = 5\nevent = [{{ name = 'any', do = '{do}' }}]\nscript = '''\n{script}'''"
    (directory / "x.toml").write_text(scenario)
    return run(directory, wanted, directory / "x.toml", edit)


def run(directory, wanted, scenario, edit):
    if edit:
        changed, count = re.subn(*edit, spelled_out(translate(wanted).pancake))
        assert count
        (directory / "edited.pnk").write_text(changed)
    return compare(wanted, load_scenario(scenario), StandIn(), directory / "edited.pnk" if edit else None)


NO_CALLS = (r"@\w+\(.*\);", "")
OTHER_VALUE = ("4242", "4243")


@pytest.mark.parametrize(
    ("target", "assembly", "operands", "shown"),
    [
        ("aarch64", "msr cntp_cval_el0, %0", '"r"(value)', "msr cntp_cval_el0"),
        ("aarch64", "dc cvac, %0", '"r"(value)', "dc cvac"),
        ("riscv64", "csrs sie, %0", '"r"(value)', "set csr_0x104"),
        ("riscv64", ".insn i 0x0f, 2, x0, %0, 1", '"r"(value)', ".insn 0x10200f"),
        ("x86_64", "outb %b0, %w1", '"a"(value), "Nd"(0x3f8)', "out al on port_0x3f8"),
        ("x86_64", "clflush 8(%0)", '"r"(value)', "clflush"),
        ("x86_64", "wrmsr", '"a"(value), "d"(0), "c"(16)', "wrmsr on msr_0x10"),
    ],
)
def test_assembly_and_its_operands(tmp_path, target, assembly, operands, shown):
    text = f'void notified(long n) {{ long value = n + 4242; __asm__ volatile("{assembly}" :: {operands}); }}'
    assert play(tmp_path, text, target=target).milestones == 10
    for edit in (NO_CALLS, OTHER_VALUE):
        with pytest.raises(InputError, match=f"the C runs '{shown}' with"):
            play(tmp_path, text, edit=edit, target=target)


@pytest.mark.parametrize(
    ("target", "assembly", "name"),
    [
        ("aarch64", '"mrs %0, cntpct_el0" : "=r"(v)', "cntpct_el0"),
        ("riscv64", '"rdtime %0" : "=r"(v)', "time"),
        ("x86_64", '"inl $0x40, %k0" : "=a"(v)', "port_0x40"),
    ],
)
def test_a_script_models_a_register(tmp_path, target, assembly, name):
    text = f"long now(void) {{ long v; __asm__ volatile({assembly}); return v; }}"
    script = f"def tick():\n  register.{name} += 7\non_read('{name}', tick)\n"
    assert play(tmp_path, text, script, target=target, do=f"assert c.now() == register.{name} > 0").events == 5
    with pytest.raises(InputError, match="uses no register 'other'"):
        play(tmp_path, text, "register.other = 1", target=target, do="c.now()")


@pytest.mark.parametrize(
    ("text", "place"),
    [
        (
            '__attribute__((section(".s"))) struct { char c; long n; } s; void notified(long n) { s.n = n + 4242; }',
            "s\\+0x8",
        ),
        (
            "static int log[4], *p; void f(int **); void notified(int n) { log[2] = n + 4242; p = log; f(&p); }",
            "log\\+0x8",
        ),
        ("void f(void *); void notified(int n) { char b[11]; b[0] = 1; b[10] = n + 4242; f(b); }", "argument 1\\+0x8"),
        (
            "struct m { char c; int n, *p; }; void f(int, struct m *);"
            "void notified(int n) { int x = 1; struct m m; m.n = n + 4242; m.p = &x; f(0, &m); }",
            "argument 2",
        ),
    ],
)
def test_c_memory_that_the_component_defines(tmp_path, text, place):
    assert play(tmp_path, text).events == 5
    with pytest.raises(InputError, match=f"the C has .* in .*{place} when it"):
        play(tmp_path, text, edit=OTHER_VALUE)


def test_a_model_of_no_function(tmp_path):
    with pytest.raises(InputError, match=r"x\.toml:5:1: error: 'get_vlaue' is the model of no foreign function"):
        play(tmp_path, "int get_value(void); int notified(int n) { return get_value(); }", "def get_vlaue(): return 1")


def test_too_little_coverage(tmp_path):
    (tmp_path / "x.c").write_text("void f(int);\nvoid notified(int n) { if (n == 2) f(1); f(2); }\n")
    (tmp_path / "x.toml").write_text("version = 1\nstart = 'c.notified(1)'")
    command = ("compare", "x.c", "--backend", "stand-in", "--scenario", "x.toml", "--min-coverage", "100")
    result = c2pnk(*command, cwd=tmp_path)
    assert (result.returncode, "of the Pancake ran" in result.stderr, "of the C ran" in result.stderr) == (
        1,
        True,
        False,
    )
    assert re.search(r"x\.pnk: \d+ of \d+ lines", result.stdout)
    (tmp_path / "x.toml").write_text("version = 1\nstart = 'c.notified(2)'")
    assert c2pnk(*command, cwd=tmp_path).returncode == 0


def test_a_limit_on_address_space():
    command = "compare ethernet.c -I microkit --scenario scenarios/ethernet.toml --events 5 --backend stand-in"
    script = f'ulimit -v 4000000; exec "$0" -m c2pnk {command}'
    assert (
        subprocess.run(["sh", "-c", script, sys.executable], cwd=resources.CORPUS, capture_output=True).returncode == 0
    )


@needs_sddf
def test_sddfs_arm_timer_without_its_register_writes(tmp_path):
    [timer] = upstream_components(Path(os.environ["SDDF"]), patterns=("timer/arm",))
    with pytest.raises(InputError, match="the C runs 'msr cntp_cval_el0'"):
        run(tmp_path, timer.request, resources.CORPUS / "scenarios/upstream/timer_arm.toml", (r"@msr_cntp.*", ""))


def test_optimised_c_whose_only_data_is_in_a_section_of_its_own(tmp_path):
    text = '__attribute__((section(".config"))) long config[600]; void init(void) { config[0] = 7; }'
    (source,) = request(tmp_path, text, flags=["--target=aarch64-none-elf"]).sources
    image, interface = build_c([source], choose_compiler(source.flags), tmp_path, traced=False)
    machine = Machine(image, interface, 100)
    machine.call(image.symbols["init"])
    assert machine.memory.load(image.symbols["config"], 8) == 7
