"""Replaces Pancake's ways round its missing operators by what they compute, so that both sides get the same terms."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import fields
from functools import cache
from itertools import permutations
from pathlib import Path

from c2pnk.pancake import tree
from c2pnk.pancake.parser import parse
from c2pnk.pancake.preprocess import preprocess
from c2pnk.prove import intrinsics, terms
from c2pnk.prove.code import Access, Function, Object, Unknown
from c2pnk.prove.solver import Solver
from c2pnk.prove.state import Fork, Frame, Undefined
from c2pnk.prove.terms import Term

Meaning = tuple[Callable[..., Term], Callable[..., Term]]  # the result, and when it is right
Arrival = tuple[Term, dict[str, Term]]  # when a step is reached, and the variables then
Load = Callable[[Term, Access], Term]
_WORD = Access(8, 8, "heap")

MEANINGS: dict[str, Meaning] = {
    "divide": (terms.udiv, lambda _, y: terms.truth(y)),
    "remainder": (terms.urem, lambda _, y: terms.truth(y)),
    "multiply_high": (terms.mulhi, lambda _x, _y: terms.ONE),
}
_LIKELY: dict[str, Callable[..., Term]] = {  # by name, which is only a hint
    "shift_left": lambda x, by: terms.shl(x, terms.extract(by, 0, 6)),
    "shift_right": lambda x, by: terms.lshr(x, terms.extract(by, 0, 6)),
    "shift_right_signed": lambda x, by: terms.ashr(x, terms.extract(by, 0, 6)),
    "clz": lambda x: intrinsics.zeros(True, x),
    "ctz": lambda x: intrinsics.zeros(False, x),
}


def proved(functions: Mapping[str, Object], known: Mapping[str, Meaning], solver: Solver) -> dict[str, Meaning]:
    """The functions that the solver shows to compute what their names say."""
    found: dict[str, Meaning] = {}
    for name in sorted(_LIKELY.keys() & functions.keys() - known.keys()):
        given = [terms.symbol(f"argument {n}") for n in range(_LIKELY[name].__code__.co_argcount)]
        with suppress(Unknown):
            if solver.holds(frozenset(), terms.eq(_result(functions[name].address, given), _LIKELY[name](*given))):
                found[name] = _LIKELY[name], lambda *_: terms.ONE
    return found


def _result(callee: Term, given: list[Term]) -> Term:
    function = callee.data[0].code()
    if len(function.parameters) == len(given) and not function.is_recursive:
        (at, (_, held)), *others = _straight(function, 0, dict(zip(function.parameters, given, strict=True))).items()
        if not others and (step := function.steps[at]).op == "return" and len(step.args) == 1:
            return held[step.args[0]] if isinstance(step.args[0], str) else step.args[0]
    raise Unknown("a function that does more than compute")


def _straight(
    function: Function, start: int, given: dict[str, Term], end: int = -1, load: Load | None = None
) -> dict[int, Arrival]:
    """Follows arithmetic and jumps forward, as far as `end`. Gives the other steps that this comes to."""
    paths, stops = {start: (terms.ONE, given)}, dict[int, Arrival]()

    def arrive(ends: dict[int, Arrival], to: int, when: Term, held: dict[str, Term]) -> None:
        before, other = ends.get(to, (terms.ZERO, held))
        ends[to] = terms.or_(when, before), {n: terms.ite(when, held[n], other[n]) for n in held.keys() & other.keys()}

    while paths:
        step, (when, held) = function.steps[at := min(paths)], paths.pop(at)
        if at == end or step.op not in ("set", "load" if load else "call", "jump", "branch"):
            arrive(stops, at, when, held)
            continue
        args = [held[arg] if isinstance(arg, str) else arg for arg in step.args]
        if load and step.op == "load":
            arrive(paths, at + 1, when, held | {step.to[0]: load(args[0], step.data)})
            continue
        if step.op in ("set", "call"):
            value = step.data[0](*args) if step.op == "set" else _result(args[0], args[1:])
            arrive(paths, at + 1, when, held | {step.to[0]: value})
            continue
        for to, holds in zip(step.data, (args[0], terms.is_zero(args[0])) if args else (terms.ONE,), strict=True):
            arrive(paths if to > at else stops, to, terms.and_(when, holds), held)
    return stops


def remainder_loop(frame: Frame, solver: Solver, load: Load) -> tuple[str, str] | None:
    """The names of `rest` and `step`, if each turn of the loop is `reduction_turn`. The divisor may be on the heap."""
    function, head, held = frame.function, frame.at, frame.variables

    def abstract(name: object, term: Term) -> Term:
        return term if not term.symbols else divisor if term is held[step] else terms.symbol(str(name))

    def loaded(address: Term, access: Access) -> Term:
        if address.symbols:
            raise Unknown("a load from a place that is not fixed")
        return abstract(address, load(address, access))

    end, live = function.steps[head].data.end, function.live[head]
    steps = function.steps[head + 1 : end]
    changed = sorted(live.intersection(name for step in steps for name in step.to))
    if len(changed) != 2 or any(step.op not in ("set", "jump", "branch") and step.data != _WORD for step in steps):
        return None
    for rest, step in permutations(changed):
        divisor = terms.symbol("divisor") if held[step].symbols else held[step]
        given = {name: abstract(f"variable {name}", held[name]) for name in live}
        given |= {rest: terms.symbol("rest"), step: terms.symbol("step")}
        goes_on, *after = reduction_turn(given[rest], given[step], divisor)
        try:
            when, now = _straight(function, head + 1, given, end, loaded).get(head, (terms.ZERO, given))
        except (Unknown, Undefined, Fork):
            return None
        same = terms.and_(terms.eq(now[rest], after[0]), terms.eq(now[step], after[1]))
        if solver.holds(frozenset(), terms.and_(terms.eq(when, goes_on), terms.implies(when, same))):
            return rest, step
    return None


def recognise(functions: Mapping[str, tree.Function]) -> dict[str, str]:
    """Which function of routines.pnk each is."""
    known = _known()
    small = (node for node in functions.values() if len(node.parameters) in (2, 3) and len(node.body) < 9)
    return {node.name: known[form] for node in small if (form := _form(node)) in known}


@cache
def _known() -> dict[object, str]:
    text = Path(__file__).with_suffix(".pnk").read_text(encoding="utf-8")
    nodes = parse(preprocess(text, "routines.pnk"))
    return {_form(node): node.name for node in nodes if isinstance(node, tree.Function)}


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
