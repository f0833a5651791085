"""No pass changes what a program does, as an evaluator of the IR sees it."""

import pytest
from evaluating import observe
from support import CASES
from translating import request

from c2pnk.ir import walk
from c2pnk.pipeline import translate
from fuzz import counters, flow


def first_wrong_pass(directory, text, level):
    programs, seen, wrong = [], [], []

    def after(name, work):
        has_entries = any(function.is_entry for function in work.program.functions)
        if has_entries and not wrong and [work.program.functions] != programs[-1:]:
            programs.append(work.program.functions)
            seen.append(observe(work))
            wrong.extend([name] * (seen[-1] != seen[0]))

    translate(request(directory, text, level=level), after)
    assert seen[0] and len(seen) > 1
    return wrong[0] if wrong else None


@pytest.mark.parametrize(
    ("generator", "level", "seed"), [(counters, 1, 1), (flow, 1, 1), (counters, 2, 2), (counters, 2, 3), (flow, 2, 2)]
)
def test_a_random_program(tmp_path, generator, level, seed):
    assert first_wrong_pass(tmp_path, generator.generate(seed), level) is None


@pytest.mark.parametrize("name", ["tuned_forms", "guarded_loads", "cancelled_steps", "irreducible"])
def test_a_program_that_is_aimed_at_the_rarer_rewrites(tmp_path, name):
    assert first_wrong_pass(tmp_path, (CASES / "c" / f"{name}.c").read_text(), 2) is None


def test_a_pass_that_substitutes_twice_is_named(tmp_path, monkeypatch):
    monkeypatch.setattr(walk, "_is_part", lambda part, whole: False)
    assert first_wrong_pass(tmp_path, (CASES / "c" / "cancelled_steps.c").read_text(), 2) == "substitute"
