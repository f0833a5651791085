"""The corpus command, on the bundled components and on sDDF's."""

import json
import subprocess
from dataclasses import replace

import pytest
from board_support import long_test, path_in, succeed
from support import ROOT, c2pnk, needs_cake, needs_program, needs_sddf, needs_sdk

from c2pnk.integrate.corpus.components import BUNDLED, upstream_components
from c2pnk.pancake.check import load_program
from c2pnk.pipeline import translate
from c2pnk.toolchain import microkit
from c2pnk.toolchain.backend import choose_backend
from c2pnk.toolchain.cake import compile_to_assembly
from c2pnk.toolchain.component import build_object

NO_SDK = {"MICROKIT_SDK": ""}
NETWORK = ("ethernet/imx", "network/virt_rx", "network/virt_tx", "network/copy")
WITH_FLOATS = {"serial/arm", "serial/zynqmp"}


@pytest.mark.parametrize("level", [1, 2])
def test_the_bundled_components_are_translated_whole(level):
    rows = succeed("corpus", f"-O{level}", env=NO_SDK)["rows"]
    assert [(row["name"], row["origin"], row["ok"]) for row in rows] == [(name, "bundled", True) for name in BUNDLED]
    for row in rows:
        assert (row["event_functions_left_in_c"], row["functions_left_in_c"], row["diagnostics"]) == (0, [], [])
        assert min(row["c_lines"], row["pancake_lines"]) > 30


@pytest.mark.parametrize("target", [(), ("--target", "aarch64"), ("--target", "riscv64")])
def test_the_driver_needs_only_the_bundled_declarations(tmp_path, target):
    arguments = ("corpus/sddf/ethernet.c", "-I", "corpus/sddf/microkit", "--strict", "-o", tmp_path, *target)
    result = c2pnk("translate", *arguments, cwd=ROOT)
    assert result.returncode == 0, result.stderr
    assert "fun serve_interrupt(" in (tmp_path / "ethernet.pnk").read_text()


def test_each_failure_has_its_row_and_the_status_is_1(tmp_path):
    (tmp_path / "include" / "sddf").mkdir(parents=True)
    components = tmp_path / "network" / "components"
    components.mkdir(parents=True)
    (components / "copy.c").write_text("int n; void init(void) {} void notified(unsigned c) { n += c; }")
    (components / "virt_rx.c").write_text("void init(void) { nonsense }")
    (components / "virt_tx.c").write_text(
        "int n; static int scale(int c) { return c * 1.5L; }\n"
        "void init(void) {} void notified(unsigned c) { n = scale(c); }"
    )
    arguments = ("corpus", "--sddf", tmp_path, "--only", "network/*")
    result = c2pnk(*arguments, "--format", "json", env=NO_SDK)
    rows = {row["name"]: (row["ok"], row["event_functions_left_in_c"]) for row in json.loads(result.stdout)["rows"]}
    assert result.returncode == 1
    assert rows == {
        "network/virt_rx": (False, 0),
        "network/virt_tx": (False, 1),
        "network/copy": (True, 0),
        "network/vswitch": (False, 0),  # its source is missing
    }
    table = c2pnk(*arguments, env=NO_SDK)
    assert table.stdout.count("FAILED") == 3
    assert "virt_rx.c:1:19: error" in table.stderr


def test_a_wrong_checkout_or_name_is_a_message(tmp_path):
    wrong = c2pnk("corpus", "--sddf", tmp_path, env=NO_SDK)
    assert (wrong.returncode, "not an sDDF checkout" in wrong.stderr) == (1, True)
    assert c2pnk("corpus", "--only", "nothing", env=NO_SDK).returncode == 2


@needs_sddf
@needs_sdk
@needs_cake
@needs_program("clang", "ld.lld")
@pytest.mark.parametrize("config", ["debug", "benchmark"])
@pytest.mark.parametrize("level", [1, 2])
def test_upstreams_network_components_compile_cleanly_and_link(tmp_path, level, config):
    sddf, cake = path_in("SDDF"), choose_backend(None, "cake")
    board = microkit.find_board(path_in("MICROKIT_SDK"), "maaxboard", config)
    components = upstream_components(sddf, board.sdk, config, NETWORK)
    assert len(components) == 4

    for component in components:
        translation = translate(replace(component.request, level=level, strict=True))
        assert not [diagnostic for diagnostic in translation.diagnostics if diagnostic.severity != "remark"]
        program = load_program(translation.pancake, component.name)
        assert compile_to_assembly(cake.path, program.expanded, program.file, translation.target)[1] == ""
        build_object(translation, cake, tmp_path / "pancake.o")

        # The C shows which symbols the rest of a real link supplies. The translation may need no others.
        (source,) = component.request.sources
        subprocess.run(["clang", *source.flags, "-c", source.path, "-o", tmp_path / "c.o"], check=True)
        assert unresolved(tmp_path / "pancake.o", board) <= unresolved(tmp_path / "c.o", board) | {"memcpy", "memset"}


def unresolved(file, board):
    libraries = (board.lib / "libmicrokit.a", "-T", board.lib / "microkit.ld")
    command = ["ld.lld", file, *libraries, "--warn-unresolved-symbols", "-o", file.with_suffix(".elf")]
    messages = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    return {line.split()[-1] for line in messages.splitlines() if "undefined symbol" in line}


def require_all_of_sddf(rows):
    upstream = [row for row in rows if row["origin"] == "upstream"]
    assert len(upstream) == 39
    assert all(row["ok"] and row["event_functions_left_in_c"] == 0 for row in upstream)
    assert {row["name"] for row in upstream if row["functions_left_in_c"]} <= WITH_FLOATS


@needs_sddf
def test_all_of_sddf_translates_without_an_sdk():
    require_all_of_sddf(succeed("corpus", "--sddf", path_in("SDDF"), "--backend", "stand-in", env=NO_SDK)["rows"])


@long_test
@needs_sddf
@needs_sdk
@needs_cake
@pytest.mark.parametrize("config", ["release", "debug"])
@pytest.mark.parametrize("level", [1, 2])
def test_cake_compiles_all_of_sddf(level, config):
    rows = succeed("corpus", "--sddf", path_in("SDDF"), f"-O{level}", "--config", config, "--backend", "cake")["rows"]
    require_all_of_sddf(rows)
    assert all(row["compiled_by_cake"] for row in rows)
