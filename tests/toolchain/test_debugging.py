"""With -g, a fault address leads to its Pancake function and its C."""

import re
import subprocess

import pytest
from support import BACKENDS, c2pnk, needs_program

from c2pnk.pancake.check import load_program
from c2pnk.toolchain import dwarf

SOURCE = """extern volatile int *device;

static void poke(int value)
{
    *device = value;
}

void notified(int channel) { poke(channel); poke(2); }
"""


def output_of(*command, cwd):
    return subprocess.run(command, cwd=cwd, capture_output=True, text=True, check=True).stdout


@needs_program("cc", "gdb", "addr2line")
@pytest.mark.parametrize("backend", BACKENDS)
def test_a_real_fault(tmp_path, backend):
    (tmp_path / "my driver.c").write_text(SOURCE)
    (tmp_path / "main.c").write_text("volatile int *device; void notified(int); int main(void) { notified(1); }")
    assert c2pnk("compile", "-g", "--backend", backend, "my driver.c", "-o", "x.o", cwd=tmp_path).returncode == 0
    output_of("cc", "-no-pie", "main.c", "x.o", cwd=tmp_path)
    stop = output_of("gdb", "-nx", "-batch", "-ex", "run", "-ex", "print/x $pc", "a.out", cwd=tmp_path)
    assert re.search(r"poke \(.*\) at .*my driver.c:3", stop), stop
    found = output_of("addr2line", "-f", stop.split()[-1], cwd=tmp_path)
    assert re.fullmatch(r"(f_)?poke\n.*my driver.c:3( \(.*\))?\n", found)


@needs_program("clang", "ld.lld", "addr2line")
@pytest.mark.parametrize("target", ["aarch64", "riscv64", "x86_64"])
def test_the_data_for_cakes_symbols(tmp_path, target):
    program = load_program("fun one() { return 1; }\n\nfun two_2() { return 2; }", "é x.pnk")
    symbols = b"makesym(cml_one_7, 16, 32)\nmakesym(cml_two_2_8, 48, 16)"
    (tmp_path / "x.S").write_bytes(b".text\ncake_main: .space 64\n" + dwarf.describe(symbols, program))
    output_of("clang", f"--target={target}-none-elf", "-c", "x.S", cwd=tmp_path)
    output_of("ld.lld", "-Ttext=0x1000", "x.o", cwd=tmp_path)
    found = output_of("addr2line", "-f", "-s", "0x102f", "0x1030", cwd=tmp_path)
    assert found == "one\né x.pnk:1\ntwo_2\né x.pnk:3\n"
