"""The event loop makes the system calls that libmicrokit does."""

import os
import random
from dataclasses import replace
from pathlib import Path

import pytest
from support import BACKENDS, needs_program, needs_sdk
from translating import LEVELS

from c2pnk.base import rules
from c2pnk.base.diagnostics import InputError
from c2pnk.compare.compare import compare
from c2pnk.compare.differences import difference_in_work
from c2pnk.compare.emulator.build import build_c, build_pancake
from c2pnk.compare.lockstep import Lockstep
from c2pnk.compare.scenario.file import load_scenario
from c2pnk.compare.scenario.world import World
from c2pnk.integrate.build import archive
from c2pnk.integrate.corpus.components import MINIMAL_MICROKIT
from c2pnk.pipeline import translate
from c2pnk.request import Request, Source
from c2pnk.toolchain import microkit
from c2pnk.toolchain.backend import StandIn, choose_backend
from c2pnk.toolchain.cc import choose_compiler
from c2pnk.toolchain.origins import load_translated

pytestmark = needs_program("clang", "ld.lld")

HERE = Path(__file__).parent
SCENARIO = load_scenario(HERE / "domain.toml")
BOARDS = {"aarch64": "qemu_virt_aarch64", "riscv64": "qemu_virt_riscv64"}


def domain(architecture, headers, level, *flags):
    source = Source(HERE / "domain.c", (*microkit.FLAGS[architecture], f"-I{headers}", *flags))
    return Request((source,), "domain", level, whole=True)


@pytest.mark.parametrize(("architecture", "level"), [("aarch64", 2), ("riscv64", 1)])
def test_the_translated_loop_is_its_c(architecture, level):
    result = compare(domain(architecture, MINIMAL_MICROKIT, level), replace(SCENARIO, count=60), StandIn())
    assert result.covered_share == 1


def against_libmicrokit(directory, architecture, level, backend, *flags):
    """Gives a function that starts both afresh."""
    board = microkit.find_board(Path(os.environ["MICROKIT_SDK"]), BOARDS[architecture], "debug")
    request = domain(architecture, board.include, level, *flags)
    translation = translate(request)
    compiler = choose_compiler(translation.glue_flags, ["clang"])
    library = archive.extract(board.library, directory / "library")
    c, interface = build_c(request.sources, compiler, directory / "c", False, True, library)
    assert rules.SERVE not in c.symbols
    program = load_translated(translation)
    pancake = build_pancake(translation, program, choose_backend(None, backend), interface, compiler, directory, False)

    def start(seed, passive=False):
        worlds = [World(replace(SCENARIO, seed=seed), image, interface) for image in (c, pancake)]
        pair = Lockstep(*worlds, difference_in_work)
        pair.configure()
        for machine in (world.machine for world in worlds):
            machine.memory.store(machine.image.symbols["microkit_passive"], 1, passive)
            machine.memory.write(machine.image.symbols["microkit_name"], b"domain")
        pair.run(SCENARIO.start, "the start")
        return pair

    return start


def play(pair, seed):
    """The numbers of the system calls that were made."""
    events = random.Random(seed).choices(SCENARIO.events, k=100)
    steps = [step for event in events for step in pair.run(event.script, event.name)]
    return {step.text.split()[3] for step in steps if hasattr(step, "text")}


@needs_sdk
@pytest.mark.parametrize("backend", BACKENDS)
@pytest.mark.parametrize("level", LEVELS)
@pytest.mark.parametrize("architecture", BOARDS)
def test_it_makes_libmicrokits_system_calls(architecture, level, backend, tmp_path):
    start = against_libmicrokit(tmp_path, architecture, level, backend)
    for seed in range(4):
        assert play(start(seed, passive=seed % 2), seed) == {"-1", "-2", "-3", "-5", "-7", "-12"}


@needs_sdk
@pytest.mark.parametrize("event", [1, 2])
def test_a_missing_handler_is_reported(event, tmp_path):
    """libmicrokit is no oracle for the stop: clang takes its store through a null pointer to be unreachable."""
    pair = against_libmicrokit(tmp_path, "aarch64", 2, "stand-in", "-DNO_HANDLERS")(0)
    *printed, end = (step.text for step in pair.pancake.run(SCENARIO.events[event].script) if hasattr(step, "text"))
    assert bytes(int(text.split()[-1]) for text in printed).startswith(b"domain is missing the '")
    assert end == "stops"


@needs_sdk
def test_a_loop_that_forgets_a_deferred_signal_is_caught(tmp_path, monkeypatch):
    loop, *others = rules.WHOLE_SOURCES
    broken = tmp_path / "loop.c"
    broken.write_text(loop.read_text().replace("seL4_Send(microkit_signal_cap, microkit_signal_msg);", ""))
    monkeypatch.setattr(rules, "WHOLE_SOURCES", [broken, *others])
    start = against_libmicrokit(tmp_path, "aarch64", 1, "stand-in", f"-I{loop.parent}")
    with pytest.raises(InputError, match="the C makes system call -5"):
        play(start(0), 0)
