"""Code for one configuration does what the C does with it, and refuses to start with another."""

import json
import struct
import subprocess
from dataclasses import replace

import pytest
from support import ROOT, c2pnk, needs_program
from translating import faults, function, translated

from c2pnk.analysis.start_up import StartUp
from c2pnk.compare.compare import compare
from c2pnk.compare.scenario.file import load_scenario
from c2pnk.integrate.corpus.components import bundled_components
from c2pnk.toolchain import microkit
from c2pnk.toolchain.backend import StandIn
from c2pnk.toolchain.component import build_object

pytestmark = needs_program("cc")

HEAD = """
struct config { unsigned long count, sizes[3]; };
__attribute__((section(".settings"))) struct config config;
extern volatile long device;
void show(long);
"""
HOST = """
#include <stdio.h>
extern struct { unsigned long count, sizes[3]; } config;
volatile long device = 3;
void init(void), notified(unsigned);
void show(long x) { printf("%ld ", x); }
int main(int argc, char **argv)
{
    config = (__typeof__(config)){ 2, { 8, argc > 1 ? 5 : 16, 0 } };
    init();
    for (unsigned channel = 0; channel < 40; channel += 13, device++)
        notified(channel);
}
"""
SETTINGS = {"level": 2, "configuration": ((".settings", struct.pack("<4Q", 2, 8, 16, 0)),)}
CLIENTS = """
static struct { unsigned size, next; } clients[3];
void init(void) { for (unsigned i = 0; i < config.count; i++) clients[i].size = config.sizes[i]; }
void notified(unsigned channel)
{
    for (unsigned i = 0; i < config.count; i++)
        show((clients[i].next += channel) % clients[i].size);
    show(channel % clients[channel & 1].size);
}
"""
# Each has an init that must not be taken for more than it is.
STATE = "static long state[4]; void notified(unsigned c) { for (int i = 0; i < 4; i++) show(state[i]); %s }"
STARTS = {
    "unknown test": ("state[0] = 1; if (device == 3) state[0] = 2; else state[1] = 5; state[2] = config.count;", ""),
    "early return": ("state[0] = 1; if (device == 3) return; state[0] = 2; state[1] = 1;", ""),
    "unknown index": ("state[1] = state[3] = 7; state[device] = 9;", ""),
    "unknown count": ("for (long i = 0; i < device + 9; i++) state[0] += config.count; state[1] = 4;", ""),
    "long loop": ("long n = 0; for (int i = 0; i < 1000; i++) n += i; state[0] = n;", ""),
    "late exit": ("for (int i = 0; i < 9; i++) { if (i == device + 3) break; state[0] = i; }", ""),
    "bytes": ("state[0] = -1; ((char *)state)[1] = config.count; ((short *)state)[5] = -2;", ""),
    "copies": ("__builtin_memset(state, 1, 9); __builtin_memcpy(state + 2, config.sizes, 16);", ""),
    "unknown copy": ("state[0] = 5; __builtin_memset(state, 2, device);", ""),
    "pointer": ("static long *p; p = state + (device == 3); *p = 6; p = state + 2; *p = config.count;", ""),
    "recursion": ("state[0] = 1; down(3);", ""),
    "changed later": ("state[0] = state[1] = config.count;", "state[c & 1]++;"),
}


def outputs(directory, text, *arguments):
    """Of the C, and then of its specialised translation."""
    (directory / "host.c").write_text(HOST)
    build_object(translated(directory, HEAD + text, **SETTINGS), StandIn(), directory / "unit.o")
    results = []
    for part in ("unit.c", "unit.o"):
        subprocess.run(["cc", "host.c", part], cwd=directory, check=True)
        results.append(
            subprocess.run(["./a.out", *arguments], cwd=directory, capture_output=True, text=True, check=False)
        )
    return results


def test_loops_unroll_and_capacities_become_masks(tmp_path):
    c, pancake = outputs(tmp_path, CLIENTS)
    assert (pancake.stdout, pancake.returncode) == (c.stdout, 0)
    code = function(translated(tmp_path, HEAD + CLIENTS, **SETTINGS), "c2pnk_notified")
    assert "while" not in code and "CONFIG" not in code and "& 7" in code and "& 15" in code


def test_another_configuration_stops(tmp_path):
    _, pancake = outputs(tmp_path, CLIENTS, "other")
    assert (pancake.stdout, pancake.returncode) == ("", 125)
    assert "not the one that this was built for" in pancake.stderr


@pytest.mark.parametrize(("start", "later"), STARTS.values(), ids=STARTS)
def test_what_init_leaves(start, later, tmp_path):
    down = "static void down(int n) { if (n) { down(n - 1); state[0] *= 3; } }"
    c, pancake = outputs(tmp_path, f"{STATE % later} {down} void init(void) {{ {start} }}")
    assert (pancake.stdout, pancake.stderr) == (c.stdout, "")


def test_a_fault_in_working_out_init_is_not_silent(tmp_path, monkeypatch):
    monkeypatch.setattr(StartUp, "at_end", lambda *_: 4)
    _, pancake = outputs(tmp_path, CLIENTS)
    assert pancake.stdout == "" and "init left other values" in pancake.stderr


@pytest.mark.parametrize(
    ("text", "given", "said"),
    [
        (CLIENTS, (".setings", bytes(32)), "has no section .setings"),
        (CLIENTS, (".settings", bytes(40)), "has 32 bytes, but 40 are given"),
        ("void init(void) { config.count++; }", (".settings", bytes(32)), "'config' is written here"),
    ],
)
def test_what_cannot_be_specialised_is_said(text, given, said, tmp_path):
    assert any(said in fault.text for fault in faults(tmp_path, HEAD + text, level=2, configuration=(given,)))


def test_the_option(tmp_path):
    (tmp_path / "x.c").write_text(HEAD + CLIENTS)
    (tmp_path / "x.data").write_bytes(SETTINGS["configuration"][0][1])
    arguments = ("translate", "x.c", "--config-section", ".settings=x.data")
    report = json.loads(c2pnk(*arguments, "--format", "json", cwd=tmp_path).stdout)["report"]
    assert report["level"] == 2 and list(report["manifest"]["configuration"]) == [".settings"]
    assert "only -O2" in c2pnk(*arguments, "-O1", cwd=tmp_path).stderr
    missing = c2pnk(*arguments[:3], ".settings=gone", cwd=tmp_path).stderr
    assert "gone" in missing and "internal" not in missing


@needs_program("objcopy", "make")
def test_build_finds_each_copys_configuration(tmp_path):
    files = {
        "x.c": HEAD + CLIENTS,
        "host.c": HOST.replace("config = (", "(void)(")
        .replace("extern struct", "struct")
        .replace("} config", "} other")
        .replace("(config)", "(other)"),
        "Makefile": "all: x.o host.o\n\tcc $^ -o x\n"
        + "".join(f"\tobjcopy --update-section .settings={n}.data x x{n}\n" for n in (1, 2)),
    }
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    for count in (1, 2):
        (tmp_path / f"{count}.data").write_bytes(struct.pack("<4Q", count, 8, 16, 0))
    result = c2pnk("build", "--specialise", "--translate", "x.c", "-o", "kept", "--", "make", cwd=tmp_path)
    assert "x1: specialised" in result.stdout and "x2: specialised" in result.stdout, result.stderr
    assert "wrong_configuration" in (tmp_path / "kept" / "x2.pnk").read_text()
    assert subprocess.check_output(["./x2"], cwd=tmp_path, text=True) == "0 0 0 5 13 13 7 7 2 6 14 7 "


@needs_program("clang", "ld.lld")
@pytest.mark.parametrize("component", bundled_components()[1:3], ids=lambda component: component.name)
def test_the_virtualisers_with_three_clients(component):
    scenario = replace(load_scenario(ROOT / "corpus" / "sddf" / "scenarios" / f"{component.name}.toml"), count=80)
    sources = tuple(replace(s, flags=(*s.flags, "-DC2PNK_NO_PROMISES")) for s in component.request.sources)
    wanted = replace(component.request, sources=sources, level=2, whole=True)
    assert compare(wanted, replace(scenario, trials=()), StandIn(), specialise=True).covered_share > 0.8


@pytest.mark.parametrize(
    ("text", "is_found"),
    [
        ("void init(void) { config.count = 1; } void notified(int c) { *out = config.count; }", True),
        ("void init(void) {} void notified(int c) { *out = config.count++; }", False),
        ("static unsigned long *p; void init(void) { p = config.sizes; } void notified(int c) { p[c] = 1; }", False),
        ("void init(void) { *out = (long)&config; } void notified(int c) { *out = config.count; }", False),
        ('void init(void) { __asm__("" :: "r"(&config)); } void notified(int c) { *out = config.count; }', False),
        ("void init(void) { *(void **)config.count = &config; } void notified(int c) { *out = config.count; }", False),
    ],
)
def test_promises_that_are_found(text, is_found, tmp_path):
    report = translated(
        tmp_path, f"{HEAD} long *out; {text}", flags=microkit.FLAGS["aarch64"], whole=True, level=2
    ).report
    assert ("config" in [promise["subject"] for promise in report["promises"] if promise["found"]]) == is_found
