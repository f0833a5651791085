"""How the command fits a C project's habits: help, completion, warnings, make, and files that stay intact."""

import importlib.metadata
import json
import os
import pty
import shlex
import subprocess
import sys
from pathlib import Path

import click
import pytest
from click.testing import CliRunner
from support import c2pnk, needs_cake, needs_program

from c2pnk.base import files
from c2pnk.cli.main import COMMANDS, cli

WARNED = "fun f(1 p) { var p = 1; st 8, p; return 0; }\n"  # pancake-shadow, then pancake-address
FLOATS = "long double half(long double x) { return x / 2; }\nint twice(int x) { return x + x; }\n"


@pytest.fixture(autouse=True)
def in_a_project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("my include").mkdir()
    Path("my include/step.h").write_text("#define STEP 3\n")
    Path("ring.c").write_text('#include "step.h"\nint next(int x) { return x + STEP; }\n')
    Path("warned.pnk").write_text(WARNED)


def invoke(*arguments):
    return CliRunner().invoke(cli, arguments, prog_name="c2pnk", catch_exceptions=False)


def contents(directory):
    return {path.name: path.read_bytes() for path in Path(directory).iterdir()}


def test_version():
    assert c2pnk("--version").stdout == f"c2pnk {importlib.metadata.version('c2pnk')}\n"


@pytest.mark.parametrize("name", COMMANDS)
def test_help_has_examples_whose_options_exist(name):
    command = cli.get_command(None, name)
    assert "Example" in invoke(name, "--help").stdout
    known = [option for parameter in command.params for option in parameter.opts if option.startswith("-")]
    for example in command.epilog.split(": ", 1)[1].split("; "):
        words = shlex.split(example.split(" -- ")[0])
        assert words[:2] == ["c2pnk", name]
        assert all(word.startswith(tuple(known)) for word in words if word.startswith("-"))


@pytest.mark.parametrize(
    ("typed", "offered"), [("c2pnk tr", "translate"), ("c2pnk translate x.c --keep", "--keep-in-c")]
)
def test_completion(typed, offered):
    assert "_C2PNK_COMPLETE=bash_complete" in invoke("--completion", "bash").stdout
    asked = {"_C2PNK_COMPLETE": "bash_complete", "COMP_WORDS": typed, "COMP_CWORD": str(typed.count(" "))}
    assert c2pnk(env=asked).stdout == f"plain,{offered}\n"


@pytest.mark.parametrize("flag", ["-ffreestanding", "-Wall"])
def test_a_compiler_flag_before_the_dashes_is_explained(flag):
    result = invoke("translate", "ring.c", flag)
    assert result.exit_code == 2
    assert flag in result.stderr
    assert "after '--'" in result.stderr


@pytest.mark.parametrize(
    ("arguments", "status", "words"),
    [
        ("tranlsate ring.c", 2, "did you mean 'translate'?"),
        ("ring.c", 2, "did you mean 'translate ring.c'?"),
        ("check ring.c", 2, "c2pnk lint"),
        ("lint ring.c -Werror=untranslateable", 2, "did you mean 'untranslatable'?"),
        ("lint ring.c -Wno-unused-variable", 2, "after '--'"),
        ("lint ring.c -Os", 2, "not one of"),
        ("lint ring.c --stack-size 64k", 2, "number of bytes"),
        ("lint ring.c -p .", 1, "bear"),
        ("translate warned.pnk", 1, "this is Pancake"),
        ("lint wide.c", 1, "save it as UTF-8"),
        ("lint --target riscv64-none-elf libc.c", 1, "no C library"),
        ("lint empty.c -Werror", 1, "[empty]"),
        ("lint libc.c -Werror=flags -- -pg", 1, "without '-pg'"),
    ],
)
def test_a_first_mistake_is_explained(arguments, status, words):
    Path("wide.c").write_text("int x;", encoding="utf-16")
    Path("libc.c").write_text("#include <string.h>\nvoid init(void) {}")
    Path("empty.c").touch()
    result = invoke(*arguments.split())
    assert (result.exit_code, words in result.stderr) == (status, True), result.stderr


@pytest.mark.parametrize(("variables", "coloured"), [({"NO_COLOR": ""}, True), ({"NO_COLOR": "1"}, False)])
def test_colour_only_on_a_terminal(variables, coloured):
    assert "\x1b" not in invoke("check", "warned.pnk").stderr
    ours, theirs = pty.openpty()
    command = [sys.executable, "-m", "c2pnk", "check", "warned.pnk"]
    subprocess.run(command, stderr=theirs, env={**os.environ, **variables}, check=True)
    shown = os.read(ours, 4096)
    os.close(ours)
    os.close(theirs)
    assert (b"\x1b[" in shown) == coloured


@pytest.mark.parametrize(
    ("flags", "expected"),
    [
        ("", "warning shadow, warning address"),
        ("-Werror", "error shadow, error address"),
        ("-Werror -Wno-error", "warning shadow, warning address"),
        ("-Wno-pancake-shadow", "warning address"),
        ("-Werror -Wno-pancake-shadow -Wno-pancake-address", ""),
        ("-Werror=pancake-address", "warning shadow, error address"),
        ("-Wno-error=pancake-address -Werror", "error shadow, warning address"),
    ],
)
def test_warning_options(flags, expected):
    result = invoke("check", "warned.pnk", "--format", "json", *flags.split())
    printed = json.loads(result.stdout)
    assert ", ".join(f"{d['severity']} {d['code'][8:]}" for d in printed["diagnostics"]) == expected
    assert result.exit_code == ("error" in expected) == (not printed["ok"])


def test_an_error_cannot_be_silenced():
    Path("floats.c").write_text(FLOATS)
    result = invoke("lint", "floats.c", "--strict", "-Wno-untranslatable")
    assert (result.exit_code, "[untranslatable]" in result.stderr) == (1, True)


def test_werror_writes_nothing_and_is_not_the_compilers():
    Path("floats.c").write_text(FLOATS)
    assert invoke("translate", "floats.c", "-o", "out", "-Werror").exit_code == 1
    assert not Path("out").exists()
    assert invoke("translate", "floats.c", "-o", "out", "--", "-Wall", "-Werror").exit_code == 0


def test_flags_from_a_compilation_database():
    Path("build").mkdir()
    command = "ccache aarch64-none-elf-gcc -c -Wall -MD -O2 -I'../my include' ../ring.c -o ring.o"
    entry = {"directory": str(Path("build").absolute()), "file": "../ring.c", "command": command}
    Path("build/compile_commands.json").write_text("\ufeff" + json.dumps([entry]), encoding="utf-8")
    assert invoke("translate", "ring.c", "-p", "build", "-o", "found").exit_code == 0
    assert invoke("translate", "ring.c", "-Imy include", "--target", "aarch64-none-elf", "-o", "given").exit_code == 0
    assert Path("found/ring.pnk").read_text() == Path("given/ring.pnk").read_text()
    assert "no entry for 'other.c'" in invoke("translate", "other.c", "-p", "build").stderr


@pytest.mark.parametrize(
    "text", ["[{", "{}x", '[{"file": 3}]', "7", '[{"directory": ".", "file": "a", "command": ""}]']
)
def test_a_bad_compilation_database(text):
    Path("compile_commands.json").write_text(text)
    result = invoke("translate", "ring.c", "-p", ".")
    assert (result.exit_code, "[compile-commands]" in result.stderr) == (1, True)


@needs_program("make", "cc")
@pytest.mark.parametrize(
    ("target", "arguments"),
    [
        ("out/ring.pnk", ["translate", "-o", "out", "-MD"]),
        ("out/ring.o", ["compile", "-o", "out/ring.o", "-MF", "out/ring.d"]),
        ("out/ring.o", ["compile", "-o", "out/ring.o", "--", "-MD", "-MP"]),
    ],
)
def test_make_follows_the_dependency_file(target, arguments):
    def make_status():
        return subprocess.run(["make", "-q", target], capture_output=True, check=False).returncode

    assert invoke(arguments[0], "ring.c", "-Imy include", *arguments[1:]).exit_code == 0
    Path("Makefile").write_text(f"{target}:\n\tfalse\ninclude out/ring.d\n")
    assert make_status() == 0
    later = Path(target).stat().st_mtime + 10
    os.utime("my include/step.h", (later, later))
    assert make_status() == 1
    Path("my include/step.h").unlink()
    assert make_status() == 1


@pytest.mark.parametrize("arguments", [("--name", "step"), ("-MF", "ring.c"), ("-MF", "link.h")])
def test_no_input_is_overwritten(arguments):
    Path("step_layout.h").write_text("#define STEP 3\n")
    Path("link.h").symlink_to("step_layout.h")
    Path("ring.c").write_text('#include "step_layout.h"\nint next(int x) { return x + STEP; }\n')
    before = {path: path.read_bytes() for path in Path().glob("*.*")}
    result = invoke("translate", "ring.c", "-o", ".", *arguments)
    assert (result.exit_code, "[overwrite]" in result.stderr) == (1, True)
    assert {path: path.read_bytes() for path in Path().glob("*.*")} == before


def test_a_failed_run_leaves_earlier_output_intact():
    assert invoke("translate", "ring.c", "-Imy include", "-o", "out").exit_code == 0
    before = contents("out")
    assert invoke("translate", "ring.c", "-o", "out").exit_code == 1
    assert invoke("translate", "ring.c", "-Imy include", "-Dnext=after", "-o", "out", "-MF", "ring.c/x").exit_code == 1
    assert contents("out") == before


def test_an_interrupted_write_leaves_earlier_output_intact():
    class Interrupted(str):
        def encode(self, *_, **__):
            raise KeyboardInterrupt

    files.write_all(Path("out"), {"a": "old", "b": "old"})
    with pytest.raises(KeyboardInterrupt):
        files.write_all(Path("out"), {"a": "new", "b": Interrupted()})
    assert contents("out") == {"a": b"old", "b": b"old"}


def test_an_output_that_is_no_plain_file_is_written_into():
    os.mkfifo("pipe")
    reader = os.open("pipe", os.O_RDONLY | os.O_NONBLOCK)
    files.write_files({Path("pipe"): "text"})
    assert os.read(reader, 10) == b"text"
    os.close(reader)


@pytest.mark.parametrize("wanted", [False, True])
def test_an_internal_error_names_the_c_and_asks_for_a_report(monkeypatch, wanted):
    @click.command()
    def faulty():
        failure = KeyError("lost")
        failure.add_note("while translating next at ring.c:2")
        raise failure

    monkeypatch.setattr("c2pnk.cli.check.command", faulty)
    monkeypatch.setenv("C2PNK_TRACEBACK", "1" if wanted else "")
    result = invoke("check")
    assert result.exit_code == 1
    assert "ring.c:2:1: error: internal error while translating next: KeyError: 'lost' [internal]" in result.stderr
    assert "please report" in result.stderr
    assert ("Traceback" in result.stderr) == wanted


def doctor(**variables):
    result = c2pnk("doctor", "--format", "json", env=variables)
    return result.returncode, {tool["tool"]: tool for tool in json.loads(result.stdout)["tools"]}


def test_doctor_says_where_to_get_what_is_missing():
    status, tools = doctor(PATH=str(Path.cwd()), PANCAKE_COMPILER="", MICROKIT_SDK="", CC="")
    assert status == 0
    del tools["the prove extra"]  # it is not found through the environment
    assert all(tool["source"] and not tool["found"] for tool in tools.values())
    assert "cakeml.org" in tools["cake"]["source"]


@needs_program("true")
def test_doctor_sees_through_a_false_cake():
    status, tools = doctor(PANCAKE_COMPILER="true")
    assert (status, "not the Pancake compiler" in tools["cake"]["fault"]) == (2, True)


@needs_cake
def test_doctor_tries_the_real_cake():
    assert "compiled a trial" in doctor()[1]["cake"]["found"]
