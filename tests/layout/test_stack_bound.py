"""The stack bound is never below what the frames that cake lays out add up to."""

import functools
import re
import subprocess
from dataclasses import replace

import pytest
from board_support import long_test, path_in
from support import needs_cake, needs_sddf

from c2pnk.integrate.corpus.components import bundled_components, upstream_components
from c2pnk.pancake.check import load_program
from c2pnk.pipeline import translate

BOOKKEEPING = 392


def real_need(translation):
    """Bytes on the deepest path of calls, from the frame sizes that --explore prints."""
    command = [path_in("PANCAKE_COMPILER"), "--pancake", f"--target={translation.target.cake}", "--explore"]
    source = load_program(translation.pancake, "unit").expanded
    text = subprocess.run(command, input=source, capture_output=True, check=True).stdout.decode()
    stage = text.partition("# after word_to_stack")[2].partition("# after")[0]
    bodies = dict(re.findall(r"^\(func\s+(\S+)(.*?)(?=^\(func|\Z)", stage, re.MULTILINE | re.DOTALL))

    @functools.cache
    def words(name):
        # The first allocation is the frame. The others last for one call: its return state and its arguments.
        frame, *others = [int(size) for size in re.findall(r"\(stack_alloc (\d+)\)", bodies[name])] or [0]
        callees = re.findall(r"\(direct\s+([^\s)]+)\)", bodies[name])
        return frame + sum(set(others)) + max(map(words, callees), default=0)

    return max(map(words, bodies)) * 8 + BOOKKEEPING


def require_safe_bounds(components, level):
    """Gives the names of the components that have no bound, because they recurse."""
    unbounded = set()
    for component in components:
        translation = translate(replace(component.request, level=level))
        if bound := translation.report["memory"]["stack_bound"]:
            assert BOOKKEEPING < real_need(translation) <= bound, component.name
        else:
            unbounded.add(component.name)
    return unbounded


@needs_cake
@pytest.mark.parametrize("level", [1, 2])
def test_the_bundled_components(level):
    assert require_safe_bounds(bundled_components(), level) == set()


@needs_cake
@pytest.mark.parametrize("level", [1, 2])
def test_whole_domains(level):
    whole = (replace(each, request=replace(each.request, whole=True)) for each in bundled_components()[:2])
    assert require_safe_bounds(whole, level) == set()


@long_test
@needs_cake
@needs_sddf
@pytest.mark.parametrize("level", [1, 2])
def test_all_of_sddf(level):
    assert require_safe_bounds(upstream_components(path_in("SDDF")), level) == {"blk/mmc-imx"}
