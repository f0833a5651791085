"""Whichever functions of the bundled driver stay in C, it behaves as the all-C driver does."""

import random
from dataclasses import replace

import pytest
from support import needs_program

from c2pnk.base import resources
from c2pnk.compare.compare import play
from c2pnk.compare.emulator.build import build_c, build_pancake
from c2pnk.compare.scenario.file import load_scenario
from c2pnk.integrate.corpus.components import bundled_components
from c2pnk.pipeline import translate
from c2pnk.toolchain.backend import StandIn
from c2pnk.toolchain.cc import choose_compiler
from c2pnk.toolchain.origins import load_translated

pytestmark = needs_program("clang", "ld.lld")

[DRIVER] = [component.request for component in bundled_components() if component.name == "ethernet"]
FUNCTIONS = [function["name"] for function in translate(DRIVER).report["functions"]["translated"]]


@pytest.fixture(scope="module")
def compared(tmp_path_factory):
    """Compares the driver, translated with the settings given, with C that is built once. Gives the report."""
    compiler, source = choose_compiler(DRIVER.sources[0].flags), DRIVER.sources[0].path
    c, interface = build_c(DRIVER.sources, compiler, tmp_path_factory.mktemp("c"), traced=True)
    scenario = replace(load_scenario(resources.CORPUS / "scenarios" / "ethernet.toml"), count=40, trials=())

    def run(**settings):
        translation = translate(replace(DRIVER, **settings))
        backend, directory = StandIn(checked=True, hosted=False), tmp_path_factory.mktemp("pancake")
        port = build_pancake(translation, load_translated(translation), backend, interface, compiler, directory, True)
        assert play(scenario, c, port, interface, {source}).covered_share >= 0.9
        return {
            kind: {f["name"] for f in translation.report["functions"][kind]} for kind in ("translated", "left_in_c")
        }

    return run


@pytest.mark.parametrize("name", FUNCTIONS)
def test_one_function_in_c(compared, name):
    functions = compared(keep_in_c=(name,))
    assert name in functions["left_in_c"] - functions["translated"]


@pytest.mark.parametrize("seed", range(6))
def test_a_random_subset_in_c(compared, seed):
    generator = random.Random(seed)
    kept = generator.sample(FUNCTIONS, generator.randint(2, len(FUNCTIONS) // 2))
    assert compared(keep_in_c=tuple(kept), level=1 + seed % 2)["translated"].isdisjoint(kept)


def test_the_first_step_of_a_port(compared):
    assert compared(only=("notified",))["translated"] == {"notified"}
