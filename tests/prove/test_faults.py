"""A fault in the translator itself is caught."""

import inspect

import pytest
from translating import request

from c2pnk.integrate import proving
from c2pnk.passes.cake import multiplication
from c2pnk.passes.lower import division, shifts
from c2pnk.passes.simplify import hoist, updates
from c2pnk.pipeline import translate

HOISTED = """
unsigned long f(unsigned long a, unsigned long b, unsigned n) {
    unsigned long sum = 0;
    for (unsigned i = 0; i < n; i++) { sum += (a * 1001 + b) ^ i; }
    return sum;
}"""
QUEUE = "struct q { short slot, tail; }; void f(struct q *q, short *other) { *other = 1; q->tail++; }"

# The pass, a right text in it and a wrong one, a program, and the level.
FAULTS = {
    "a hoisted value": (hoist, "(kept[id(stmt)], value)", "(kept[id(stmt)], build.ZERO)", HOISTED, 2),
    "a read that moves too far": (updates, "at and _is_beyond(done[at - 1], load, done[: at - 1])", "at", QUEUE, 2),
    "a product as shifts": (multiplication, "- 1 - low", "- low", "long f(long x) { return x * 24; }", 2),
    "a mask": (division, "expr.right, build.ONE)", "expr.right, build.ZERO)",
               "#include <c2pnk.h>\nPNK_POW2 static unsigned n = 8; void g(unsigned m) { n = m; }"
               "unsigned f(unsigned x) { return x % n; }", 1),
    "a signed division": (division, "signed = low < 0 and", "signed = False and",
                          "long f(long x) { return x / 4; }", 2),
    "a shift": (shifts, "Const(count & 63)", "Const(count & 31)", "long f(long x) { return x >> 40; }", 1),
}  # fmt: skip


@pytest.mark.parametrize("name", FAULTS)
def test_refuted(tmp_path, monkeypatch, name):
    module, right, wrong, text, level = FAULTS[name]
    wanted, spoilt = request(tmp_path, text, flags=("-O2",), level=level), {}
    sound = translate(wanted)
    assert proving.attempt(proving.subject(wanted, sound)).ok and right in inspect.getsource(module)
    exec(inspect.getsource(module).replace(right, wrong), spoilt)
    for key, value in spoilt.items():
        if inspect.isfunction(value):
            monkeypatch.setattr(module, key, value)
    broken = translate(wanted)
    assert broken.pancake != sound.pancake
    proof = proving.attempt(proving.subject(wanted, broken), seconds=30)
    assert [diagnostic.code for diagnostic in proof.diagnostics] == ["refuted"]
