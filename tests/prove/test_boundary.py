"""No proof rests on the search: the checker does not import it, and is not taken in by it."""

import ast
import random
from dataclasses import replace

import pytest
from support import ROOT
from translating import request, spelled_out

from c2pnk.integrate import proving
from c2pnk.pipeline import translate
from c2pnk.prove import terms
from c2pnk.prove.product import Product
from c2pnk.search import refute, verdicts
from c2pnk.search.guide import Guide

MOST_LINES = 5300  # lower it when the checker shrinks


@pytest.mark.parametrize("package", ["prove", "search"])
def test_the_checker_imports_nothing_of_the_translator_or_the_search(package):
    allowed = (package, "prove", "base", "pancake")
    for path in (ROOT / "c2pnk" / package).glob("*.py"):
        for node in ast.walk(ast.parse(path.read_text())):
            names = [node.module] if isinstance(node, ast.ImportFrom) else []
            names += [alias.name for alias in node.names] if isinstance(node, ast.Import) else []
            for name in (name for name in names if name.split(".")[0] == "c2pnk"):
                assert name.split(".")[1] in allowed or name == "c2pnk.toolchain.process", path


def test_the_checker_stays_small():
    assert sum(path.read_text().count("\n") for path in (ROOT / "c2pnk" / "prove").glob("*.py")) <= MOST_LINES


class Credulous(Guide):
    """Takes its first guess, that nothing changes, to be right."""

    def keeps(self, invariant, state):
        return True


class Wishful(Guide):
    """Adds that no variable is ever 77."""

    def _guessed(self, key, base):
        invariant = super()._guessed(key, base)
        for hole in (hole for hole in invariant.holes if not terms.is_table(hole)):
            invariant.state.assume(terms.is_zero(terms.eq(hole, terms.const(77))))
        return invariant


class Narrow(Guide):
    """Gives its holes only six bits."""

    def _guessed(self, key, base):
        invariant = super()._guessed(key, base)
        holes = {
            hole: terms.symbol(f"narrow {hole}", hole.mask & 63) for hole in invariant.holes if not terms.is_table(hole)
        }
        narrowed = terms.Substitution(holes)
        invariant.state.facts = frozenset(map(narrowed, invariant.state.facts))
        for side in (invariant.state.source, invariant.state.target):
            for frame in side.frames:
                frame.variables = {name: narrowed(term) for name, term in frame.variables.items()}
            for item, block in side.memory.items():
                if narrowed.changes(block.symbols):
                    side.memory[item] = replace(block, words={at: narrowed(x) for at, x in block.words.items()})
        for hole, narrow in holes.items():
            invariant.holes[narrow] = invariant.holes.pop(hole)
        return invariant


class Erratic(Guide):
    """Stops the C anywhere, and names any part of the heap."""

    chance = random.Random(1)

    def pace(self, urge, since):
        pace = super().pace(urge, since)
        forces = pace.forces
        pace.forces = lambda *args: forces(*args) if self.chance.random() < 0.9 else self.chance.choice([None, True])
        return pace

    def region(self, offset):
        return self.chance.choice([*self.product.linked.regions, *[super().region(offset)] * 20])


# Each shows its fault only once a counter is 77.
LATE = {
    "a loop": "void f(unsigned long n) { for (unsigned long i = 0; i < n; i++) use(i); }",
    "events": "static unsigned long i; void f(void) { use(i); i++; }",
    "recursion": "static void g(unsigned long i) { use(i); if (more()) g(i + 1); use(0); } void f(void) { g(0); }",
}


@pytest.mark.parametrize("name", LATE)
def test_a_guide_that_lies_makes_no_proof(tmp_path, monkeypatch, name):
    wanted = request(tmp_path, f"void use(long); int more(void); {LATE[name]}", flags=("-O2",))
    given = proving.subject(wanted, translate(wanted))
    wrong = given._replace(pancake=spelled_out(given.pancake).replace("FFI_BUFFER, i;", "FFI_BUFFER, i + (i == 77);"))
    monkeypatch.setattr(refute, "search", lambda *_: None)
    assert proving.attempt(given).ok
    for guide in (Guide, Credulous, Wishful, Narrow, Erratic):
        monkeypatch.setattr(verdicts, "Guide", guide)
        assert not proving.attempt(wrong, seconds=10).ok, guide
    monkeypatch.setattr(Product, "confirm", lambda *_: None)  # which is all that stands in their way
    for guide in (Credulous, Wishful, Narrow):
        monkeypatch.setattr(verdicts, "Guide", guide)
        assert proving.attempt(wrong, seconds=10).ok, guide
