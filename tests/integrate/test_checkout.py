"""Inside an sDDF checkout: what is inferred for one source, and the whole corpus in CI."""

import json
import os
import re
from pathlib import Path

import pytest
from click.testing import CliRunner
from support import ROOT, needs_sddf

from c2pnk.cli.main import cli
from c2pnk.integrate.corpus import listing
from c2pnk.integrate.corpus.drift import unlisted

UART = """#include <microkit.h>
#include <sddf/step.h>
static int n;
void notified(microkit_channel c) { n += FIFO_DEPTH * STEP; microkit_notify(n); }
"""
ACME = "drivers/serial/acme/uart.c"


@pytest.fixture
def checkout(tmp_path, monkeypatch):
    files = {
        "include/sddf/step.h": "#define STEP 77\n",
        ACME: UART,
        listing.FILE_NAME: re.search(r"```toml\n(.*?)```", (ROOT / "docs/corpus.md").read_text(), re.DOTALL)[1],
        "drivers/blk/virtio/block.c": "int bus(void); int protected(void) { return bus(); }",
        "virtio/transport/mmio.c": "int bus(void) { return 1; }",
        "virtio/transport/pci.c": "int bus(void) { return 2; }",
    }
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("MICROKIT_SDK", raising=False)


def invoke(command, status=0):
    result = CliRunner().invoke(cli, command.split())
    assert result.exit_code == status, result.output
    return result


def data(command, status=0):
    return json.loads(invoke(f"{command} --format json", status).stdout)


def test_a_listed_source_needs_no_flags_and_the_users_win(checkout):
    summary = invoke(f"translate {ACME}").stdout
    assert all(words in summary for words in ("serial/acme", "aarch64", "FIFO_DEPTH=16", "c2pnk's own declarations"))
    assert re.search(r"\b16\b", Path("uart.pnk").read_text())
    found = data(f"translate {ACME} --target riscv64 -DFIFO_DEPTH=5")
    assert (found["report"]["target"], found["inferred"].keys() & {"target", "defines"}) == ("riscv64", set())
    assert data(f"translate {ACME} --target x86_64")["report"]["target"] == "x86_64"


def test_two_components_with_one_main_source(checkout):
    assert "virtio/transport/pci.c for blk/virtio-pci" in invoke("lint drivers/blk/virtio/block.c", 1).stderr
    assert data("translate drivers/blk/virtio/block.c virtio/transport/pci.c")["report"]["target"] == "x86_64"


def test_check_passes_on_its_own_output_and_fails_on_a_change(checkout):
    command = "corpus --sddf . --only serial/acme -o out --backend stand-in"
    assert "is missing" in invoke(f"{command} --check", 1).stderr
    before = data(command)["rows"]
    invoke(f"{command} --check")
    Path("include/sddf/step.h").write_text("#define STEP 78\n")
    assert re.search(r"\n  -.*77.*\n  \+.*78", invoke(f"{command} --check", 1).stderr)
    assert data(command)["rows"] != before
    Path(ACME).write_text(UART.replace("STEP", "c * 1.5L"))
    assert "gone back to C: notified" in invoke(f"{command} --check", 1).stderr


def test_an_unlisted_driver_is_reported(checkout):
    for name in ("new", "experimental"):
        Path(f"drivers/{name}").mkdir()
        Path(f"drivers/{name}/x.c").write_text("void\nnotified(int c)\n{\n}")
    assert [found.location.file for found in unlisted(Path(), listing.read(Path()))] == ["drivers/new/x.c"]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("[components.a]\nsorces = []", "did you mean 'sources'"),
        ("[components.a]\nsources = ['a.c']\nboard = 'maxboard'", "did you mean 'maaxboard'"),
        ("[components.'../a']\nsources = ['a.c']", "a name that could be"),
        ("components = 3", "a set of tables"),
    ],
)
def test_a_wrong_list(checkout, text, words):
    Path("own.toml").write_text(f"version = 1\n{text}")
    assert words in invoke("corpus --components own.toml", 1).stderr


def test_formats_for_ci(checkout):
    Path("a,b.c").write_text("int f(void) { return x; }")
    (result,) = json.loads(invoke("lint a,b.c --format sarif", 1).stdout)["runs"][0]["results"]
    place = {"artifactLocation": {"uri": "a%2Cb.c"}, "region": {"startLine": 1, "startColumn": 22}}
    assert (result["ruleId"], result["locations"]) == ("c-error", [{"physicalLocation": place}])
    line = invoke("translate a,b.c --format=github", 1).stdout.splitlines()[0]
    assert line.startswith(
        "::error file=a%2Cb.c,line=1,col=22,title=c2pnk c-error::use of undeclared identifier 'x'%0A"
    )


@pytest.mark.parametrize("command", ["translate --no-such-option", "lint", "corpus --check", "tranlsate"])
def test_wrong_usage_is_json_too(command):
    assert [found["code"] for found in data(command, 2)["diagnostics"]] == ["usage"]


@needs_sddf
def test_each_of_sddfs_components_by_its_main_source(tmp_path):
    entries = listing.read(Path(os.environ["SDDF"])).entries.values()
    assert len(entries) == 39
    for entry in entries:
        is_shared = sum(other.sources[0] == entry.sources[0] for other in entries) > 1
        found = data(f"translate {' '.join(map(str, entry.sources[: 1 + is_shared]))} -o {tmp_path / entry.name}")
        assert (found["inferred"]["component"], found["report"]["target"]) == (entry.name, entry.board.architecture)
        assert len(found["report"]["sources"]) == len(entry.sources)
