"""Putting a failure into words, in the C's names."""

from c2pnk.base.diagnostics import Diagnostic, Location
from c2pnk.prove import terms
from c2pnk.prove.code import StartsOtherwise, Unknown
from c2pnk.prove.product import Failure
from c2pnk.prove.state import Mismatch, State
from c2pnk.prove.terms import Term
from c2pnk.search.refute import Counterexample

_INPUTS_SHOWN = 12


def diagnostic(failure: Failure, example: Counterexample | None, where: str) -> Diagnostic:
    state, cause = failure.state, failure.cause
    running = (f.step.at for f in reversed(state.target.frames) if not f.function.signature and f.step.at)
    at = (cause.at if isinstance(cause, Mismatch) else None) or next(running, state.returned)
    notes = ((at, "the Pancake is here"),) if at else ()
    what = str(cause).format(*map(_spell, cause.values)) if isinstance(cause, Mismatch) else str(cause)
    if example:
        return Diagnostic("error", "refuted", story(example, what), state.source.location, "", notes + inputs(example))
    text, remedy = f"in {where}, the checker cannot follow {what}", ""
    if isinstance(cause, Mismatch):
        text, remedy = (
            f"cannot rule out in {where} that {what}",
            "no counterexample was found; an invariant may be missing",
        )
    return Diagnostic("error", "unproved", text, state.source.location, remedy, notes)


def at_start(cause: Unknown) -> Diagnostic:
    """For files that could not be put side by side. Two addresses may only seem to differ, but a number is sure."""
    if isinstance(cause, StartsOtherwise) and not cause.item.guessed:
        for at in sorted(cause.ours.keys() | cause.theirs.keys()):
            ours, theirs = (words.get(at, terms.ZERO) for words in (cause.ours, cause.theirs))
            if ours is not theirs and "const" in (ours.op, theirs.op):
                text = f"at start-up: the word at offset {at} of {cause.item.name} is {_spell(ours)} in the C"
                return Diagnostic("error", "refuted", f"{text}, and {_spell(theirs)} in the glue")
    return Diagnostic("error", "unproved", str(cause))


def story(example: Counterexample, what: str) -> str:
    return f"after {', '.join(example.calls) or 'start-up'}: {what}{_variables(example.failure.state)}"


def inputs(example: Counterexample) -> tuple[tuple[Location, str], ...]:
    return tuple((at, f"this read gave {value:#x}") for at, value in example.inputs[-_INPUTS_SHOWN:] if at)


def _variables(state: State) -> str:
    """The C's own, in the innermost functions."""
    shown: dict[str, str] = {}
    for frame in state.source.frames[-3:]:
        for register, term in frame.variables.items():
            name = frame.function.names.get(register, "") if register in frame.function.widths else ""
            if name and not term.undefined and not name.startswith("c2pnk_old"):
                shown[name.replace("c2pnk_result", "PNK_RESULT")] = _spell(term)
    return "; " * bool(shown) + ", ".join(f"{name} = {value}" for name, value in shown.items())


def _spell(term: Term) -> str:
    offset, parts = terms.linear(term)
    if term.op == "const":
        return f"{term.data:#x}" if term.data > 9 else str(term.data)
    if list(parts.values()) != [1] or (part := next(iter(parts))).op != "address":
        return "?"
    return f"{'&' * (part.data[0].kind != 'function')}{part.data[0].name}{f' + {offset}' * bool(offset)}"
