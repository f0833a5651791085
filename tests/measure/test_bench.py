"""`bench`: exact counts from the real cake, for the same work on both sides."""

import json
import os
import re
from dataclasses import replace
from pathlib import Path
from xml.etree import ElementTree

import pytest
from support import c2pnk, needs_cake, needs_program, needs_sdk

from c2pnk.base.diagnostics import InputError
from c2pnk.compare.scenario.file import load_scenario
from c2pnk.measure import bench
from c2pnk.measure.machine_code import kind_of
from c2pnk.pipeline import translate
from c2pnk.request import Request, Source
from c2pnk.toolchain import microkit
from c2pnk.toolchain.backend import Cake

needs_clang = needs_program("clang", "ld.lld")

COMPONENT = """volatile unsigned *device;
void notified(unsigned value)
{
    __asm__ volatile("dmb st" ::: "memory");
    *device = value;
}
"""
SCENARIO = """version = 1
script = "c.device = region('device', 4, device=True)"
bench = "c.notified(burst)"
"""


@pytest.fixture
def project(tmp_path):
    (tmp_path / "x.c").write_text(COMPONENT)
    (tmp_path / "x.toml").write_text(SCENARIO)
    return tmp_path


def test_refuses_to_run_without_the_real_cake(tmp_path):
    result = c2pnk("bench", env={"PANCAKE_COMPILER": "", "PATH": str(tmp_path)})
    assert (result.returncode, result.stdout) == (2, "")
    assert "cakeml.org" in result.stderr


@pytest.mark.parametrize(
    ("word", "kind"),
    [
        (0xF9400020, "memory"),  # ldr x0, [x1]
        (0xF9000720, "stack"),  # str x0, [x25, #8]
        (0xA9BF7BFD, "stack"),  # stp x29, x30, [sp, #-16]!
        (0xAA0103E0, "move"),  # mov x0, x1
        (0xAA1C039E, "move"),  # orr x30, x28, x28
        (0xD2800020, "constant"),  # mov x0, #1
        (0xAA020020, "arithmetic"),  # orr x0, x1, x2
        (0xD65F03C0, "branch"),  # ret
        (0xD5033ABF, "barrier"),  # dmb ishst
        (0xD4000001, "system"),  # svc #0
    ],
)
def test_kinds_of_instruction(word, kind):
    assert kind_of(word, in_cake=True) == kind


@needs_cake
@needs_clang
@needs_program("llvm-objdump")
def test_counts_a_users_component_exactly(project):
    arguments = ["x.c", "--scenario", "x.toml", "--name", "a<&>", "--profile", "--svg", "x.svg", "--format", "json"]
    printed = json.loads(c2pnk("bench", *arguments, cwd=project).stdout)
    single, burst = printed["rows"]
    # The barrier, two instructions to load the pointer, the store and the return.
    assert (single["burst"], single["c"], single["c_size"], burst["burst"], burst["c"]) == (1, 5, 20, 32, 5 / 32)
    assert single["pancake"] == 32 * burst["pancake"] > 51
    assert sum(single["pancake_functions"].values()) == sum(single["pancake_kinds"].values()) == single["pancake"]
    for side in ("c", "pancake"):
        [store] = [each for each in printed["profiles"][0][side] if each["touches"]]
        assert (store["text"][:3], store["touches"], store["count"]) == ("str", "device", 1)
    assert "x.c:5" in [each["line"] for each in printed["profiles"][0]["c"]]
    assert "a<&>" in ElementTree.parse(project / "x.svg").getroot().itertext()


@needs_cake
@needs_clang
@pytest.mark.parametrize(("statement", "words"), [("!st32", "writes 0x1"), (r"@\w+\(", "barriers")])
def test_refuses_a_translation_that_does_less(project, monkeypatch, statement, words):
    def without_the_statement(request):
        translation = translate(request)
        return replace(translation, pancake=re.sub(statement, "//", translation.pancake))

    monkeypatch.setattr(bench, "translate", without_the_statement)
    request = Request((Source(project / "x.c", microkit.FLAGS["aarch64"]),), "x", level=2)
    subject = bench.Subject("x", request, load_scenario(project / "x.toml"))
    with pytest.raises(InputError, match=f"{words}.*difference"):
        bench.measure(subject, Cake(Path(os.environ["PANCAKE_COMPILER"])), project)


@needs_cake
@needs_clang
@needs_sdk
@pytest.mark.parametrize(
    ("options", "ratios"),
    [
        ("", (1.67, 1.38, 1.67)),
        ("--whole", (1.22, 1.19, 1.11)),
        ("--whole --specialise --no-annotations", (1.06, 1.08, 1.00)),
    ],
)
def test_the_bundled_components_keep_their_ratios(options, ratios):
    printed = json.loads(c2pnk("bench", *options.split(), "--format", "json").stdout)
    assert [(row["component"], row["burst"]) for row in printed["rows"]] == [
        (name, burst) for name in ("ethernet", "virt_rx", "virt_tx", "copy") for burst in (1, 32)
    ]
    single, burst = printed["totals"]
    found = (single["ratio"], burst["ratio"], single["pancake_size"] / single["c_size"])
    assert all(limit - 0.1 < ratio <= limit for ratio, limit in zip(found, ratios, strict=True)), found
