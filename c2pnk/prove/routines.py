"""Recognises the arithmetic of routines.pnk, and the loop that takes a remainder in line."""

from collections.abc import Callable, Mapping
from dataclasses import fields
from functools import cache
from pathlib import Path

from c2pnk.pancake import tree
from c2pnk.pancake.parser import parse
from c2pnk.pancake.preprocess import preprocess
from c2pnk.prove import terms
from c2pnk.prove.terms import Term

Meaning = tuple[Callable[[Term, Term], Term], Callable[[Term, Term], Term]]  # the result, and when it is right

MEANINGS: dict[str, Meaning] = {
    "divide": (terms.udiv, lambda _, y: terms.truth(y)),
    "remainder": (terms.urem, lambda _, y: terms.truth(y)),
    "multiply_high": (terms.mulhi, lambda _x, _y: terms.ONE),
}


def recognise(functions: Mapping[str, tree.Function]) -> dict[str, Meaning]:
    known = _known()
    small = (node for node in functions.values() if len(node.parameters) == 2 and len(node.body) < 9)
    return {node.name: known[form] for node in small if (form := _form(node)) in known}


@cache
def _known() -> dict[object, Meaning]:
    text = Path(__file__).with_suffix(".pnk").read_text(encoding="utf-8")
    nodes = parse(preprocess(text, "routines.pnk"))
    return {_form(node): MEANINGS[node.name] for node in nodes if isinstance(node, tree.Function)}


def _form(function: tree.Function) -> object:
    """The function with its variables numbered. Which foreign call it stops with makes no difference."""
    numbers: dict[str, int] = {}

    def form(node: object, key: str = "") -> object:
        if isinstance(node, tree.ForeignCall):
            return "stop"
        if isinstance(node, tree.Node):
            return (type(node), *(form(getattr(node, f.name), f.name) for f in fields(node) if f.compare))
        if isinstance(node, tuple):
            return tuple(map(form, node))
        return numbers.setdefault(str(node), len(numbers)) if key == "name" else node

    return (
        [form(name, "name") for name, _ in function.parameters][-1],
        *(s for _, s in function.parameters),
        form(function.body),
    )


def reduction_turn(rest: Term, step: Term, divisor: Term) -> tuple[Term, Term, Term]:
    """Whether the loop goes on, and then its next `rest` and `step`. From `step` = `divisor` ≠ 0, it always ends, with
    the remainder in `rest`."""
    fits = terms.ult(terms.moved(rest, -1), step)
    return (
        terms.ule(divisor, rest),
        terms.ite(fits, terms.sub(rest, step), rest),
        terms.ite(fits, divisor, terms.moved(step, 1)),
    )
