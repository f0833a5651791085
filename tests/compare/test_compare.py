"""`compare`: no difference in the shipped scenarios, and a difference for each seeded fault."""

import json
import os
import re
from dataclasses import replace
from pathlib import Path

import pytest
from support import BACKENDS, ROOT, c2pnk, needs_program, needs_sddf
from translating import spelled_out

from c2pnk.base import resources
from c2pnk.base.diagnostics import InputError
from c2pnk.compare.compare import compare
from c2pnk.compare.scenario.file import load_scenario
from c2pnk.integrate.corpus.components import BUNDLED, bundled_components, upstream_components
from c2pnk.pipeline import translate
from c2pnk.toolchain.backend import StandIn, choose_backend

pytestmark = needs_program("clang", "ld.lld")

SCENARIOS = resources.CORPUS / "scenarios"
UPSTREAM = {
    "ethernet": "ethernet/imx", "virt_rx": "network/virt_rx", "virt_tx": "network/virt_tx", "copy": "network/copy",
    "serial_arm": "serial/arm", "timer_imx": "timer/imx", "timer_arm": "timer/arm", "blk_virt": "blk/virt",
    "serial_virt_rx": "serial/virt_rx", "serial_virt_tx": "serial/virt_tx", "virtio_net": "ethernet/virtio-mmio",
}  # fmt: skip
SDK = Path(os.environ["MICROKIT_SDK"]) if os.environ.get("MICROKIT_SDK") else None

# For each fault: the bundled component, the function, a pattern in it and its replacement, and words of the report.
OFFSET_TEST = ") (((offset) & 2047) == 0 && (offset) {} (buffers) * 2048)"
FAULTS = {
    "signed comparison": ("copy", "is_buffer_offset", r"\) .*", OFFSET_TEST.format("<"), "in no region"),
    "dropped barrier": ("ethernet", "post", r"@\w+\(.*", "", "the C runs asm('dmb"),
    "wrong width": ("ethernet", "post", r"!st16", "!st32", "(32 bits)"),
    "head for tail": ("copy", "queue_put", r"RING_TAIL", "RING_HEAD", "but the Pancake has 0x"),
    "missing notification": ("copy", "notified", r"@microkit_notify\(.*", "", "the C calls microkit_notify(1)"),
    "extra device read": ("ethernet", "serve_interrupt", r"!ld32 .*", r"\g<0> \g<0>", "Pancake reads"),
    "undefined step": ("copy", "deliver", r"\{\n", "{ st @base + 1, 0;\n", "not 8-aligned"),
}


def bundled(name, sdk=None, **settings):
    [request] = [component.request for component in bundled_components(sdk) if component.name == name]
    return replace(request, **settings), load_scenario(SCENARIOS / f"{name}.toml")


def edit(directory, name, function, pattern, replacement):
    head, heading, rest = re.split(rf"((?:fun|#define) {function}\()", spelled_out(translate(bundled(name)[0]).pancake))
    body, end, tail = rest.partition("\n}\n")
    changed, count = re.subn(pattern, replacement, body, count=1)
    assert count == 1
    (directory / "edited.pnk").write_text(head + heading + changed + end + tail)
    return directory / "edited.pnk"


@pytest.mark.parametrize("level", [1, 2])
@pytest.mark.parametrize("name", BUNDLED)
def test_a_bundled_component_behaves_as_its_c(name, level):
    result = compare(*bundled(name, SDK, level=level, strict=True), StandIn())
    assert result.events > 200
    assert result.covered_share >= 0.9


@needs_sddf
@pytest.mark.parametrize("level", [1, 2])
@pytest.mark.parametrize("name", UPSTREAM)
def test_an_upstream_component_behaves_as_its_c(name, level):
    """-O2 is tried as it ships: with the annotations, and built by cake if that is found."""
    [component] = upstream_components(Path(os.environ["SDDF"]), SDK, "debug", (UPSTREAM[name],))
    annotations = tuple((resources.ANNOTATIONS / "sddf").glob(f"{name}.toml")) if level == 2 else ()
    request = replace(component.request, level=level, annotations=annotations)
    backend = choose_backend() if level == 2 else StandIn()
    result = compare(request, load_scenario(SCENARIOS / "upstream" / f"{name}.toml"), backend)
    assert result.events > 200
    assert result.covered_share >= (0.5 if name == "blk_virt" else 0.9)


@pytest.mark.parametrize("fault", FAULTS)
def test_a_seeded_fault_is_caught(tmp_path, fault):
    name, function, pattern, replacement, words = FAULTS[fault]
    with pytest.raises(InputError) as raised:
        compare(*bundled(name), StandIn(), edit(tmp_path, name, function, pattern, replacement))
    [found] = raised.value.diagnostics
    assert found.code == "difference"
    assert re.match(r"in (event \d+ \(.*\)|the start), the C .*, but the Pancake ", found.text)
    assert words in found.text
    assert Path(found.location.file).parent == resources.CORPUS
    assert found.location.line


def test_a_sound_edit_is_accepted(tmp_path):
    edited = edit(tmp_path, "copy", "is_buffer_offset", r"\) .*", OFFSET_TEST.format("<+"))
    assert compare(*bundled("copy"), StandIn(), edited).events > 200


@pytest.mark.parametrize("backend", BACKENDS)
@pytest.mark.parametrize("target", ["x86_64", "riscv64"])
def test_the_manuals_example(tmp_path, backend, target):
    blocks = dict(re.findall(r"```(\w+)\n(.*?)```", (ROOT / "docs" / "compare.md").read_text(), re.DOTALL))
    directory = tmp_path / "mein Größe"
    directory.mkdir()
    (directory / "uart.c").write_text(blocks["c"])
    (directory / "uart.toml").write_text(blocks["toml"])
    options = ["--backend", backend, "--target", target, "--events", 20, "--format", "json"]
    printed = json.loads(c2pnk("compare", "uart.c", "--scenario", "uart.toml", *options, cwd=directory).stdout)
    assert printed["ok"], printed["diagnostics"]
    assert (printed["events"], printed["covered_share"], printed["backend"]) == (20, 1, backend)
    assert printed["volatile_accesses"] > 40


def test_a_broken_promise_is_reported(tmp_path):
    (tmp_path / "x.c").write_text(
        "#include <c2pnk.h>\nPNK_POW2 static unsigned size;\nvoid send(unsigned);\n"
        "void notified(unsigned n) { size = n; send(13 % size); }\n"
    )
    (tmp_path / "x.toml").write_text("version = 1\nstart = 'c.notified(8); c.notified(6)'")
    result = c2pnk("compare", "x.c", "--scenario", "x.toml", cwd=tmp_path)
    assert result.returncode == 1
    assert re.search("Pancake stops: .*size", result.stderr)


ASSORTED = """#include <stdatomic.h>
volatile struct { unsigned a; unsigned long b; unsigned char c : 3, d : 5; } *registers;
_Atomic unsigned *flags;
int get_name(char *out), printf(const char *, ...);

void notified(unsigned channel)
{
    char name[16];
    unsigned expected = 0;
    (void)registers->a;
    registers->d = channel;
    registers->b += get_name(name);
    atomic_fetch_add(flags, 2);
    atomic_store_explicit(flags + 1, channel, memory_order_release);
    if (atomic_load_explicit(flags, memory_order_acquire) & 4)
        printf("%s %ld\\n", name, -5L);
    atomic_store(flags + 2, atomic_load(flags));
    atomic_compare_exchange_strong(flags + 3, &expected, channel);
    __sync_synchronize();
}
"""
ASSORTED_SCENARIO = """version = 1
events = 10
event = [{ name = "any", do = "c.notified(random(0, 99))" }]
script = '''
c.registers, c.flags = region("registers", 64, device=True), region("flags", 64)
get_name = lambda out: write(out, b"abc" + bytes(1)) or 3
'''
"""


@pytest.mark.parametrize("compiler", ["clang", pytest.param("gcc", marks=needs_program("gcc"))])
def test_atomics_bit_fields_and_output_buffers(tmp_path, compiler):
    (tmp_path / "x.c").write_text(ASSORTED)
    (tmp_path / "x.toml").write_text(ASSORTED_SCENARIO)
    result = c2pnk("compare", "x.c", "--strict", "--scenario", "x.toml", cwd=tmp_path, env={"CC": compiler})
    assert result.stdout.startswith("no difference in 10 events"), result.stderr
