"""A verdict on each contract and each safety check: a proof for all runs, and then a search for those that fail."""

from c2pnk.base.diagnostics import Diagnostic
from c2pnk.contracts.alone import Alone, Ledger, clause_at
from c2pnk.contracts.examples import search
from c2pnk.prove.code import Unknown
from c2pnk.prove.link import CHECKING, Linked
from c2pnk.prove.product import Failure
from c2pnk.prove.solver import OutOfTime, Solver
from c2pnk.search import explain
from c2pnk.search.verdicts import Check, Proof, Settings, Verdict

_STILL = "no other component writes meanwhile"


def prove(linked: Linked, settings: Settings, proof: Proof) -> None:
    settings.progress("contracts")
    reached = {f: name for entry in linked.entries for name, f in linked.reached_from(entry).items()}
    stated = {s: name.removeprefix(CHECKING) for f, name in reached.items() for s in map(clause_at, f.steps) if s}
    solver, hostile = Solver(settings.seconds, settings.smt), Ledger(settings.safety)
    still = Ledger(False, True, looks=hostile.looks)
    trouble = _attempt(linked, solver, hostile) or (_attempt(linked, solver, still) if hostile.looks else "")
    hostile.failed -= hostile.looks
    if hostile.failed | still.failed:
        settings.progress("looking for a counterexample")
    examples = search(linked, Solver(settings.seconds / 4), settings.safety, False, hostile.failed)
    # One that needs no race is easier to read and to run.
    examples |= search(linked, Solver(settings.seconds / 4), settings.safety, True, still.failed | examples.keys())

    proof.assumptions += sorted(f"{stated[site]} {site.text}" for site in hostile.assumed)
    proof.assumptions += [f"{_STILL} (for {len(hostile.looks)} of the contracts)"] * bool(hostile.looks)
    proof.unchecked = [at.brief or "" for at in sorted(hostile.unchecked, key=lambda at: (at.file, at.line))]
    sites = {site: name for site, name in stated.items() if site in hostile.seen or site not in hostile.assumed}
    for site, name in (sites | hostile.seen).items():
        if settings.functions and name not in settings.functions:
            continue
        verdict: Verdict = "unknown"
        example, run = examples.get(site, (None, []))
        if example:
            verdict, reason = "refuted", explain.story(example, f"'{site.text}' fails")
            proof.diagnostics.append(Diagnostic("error", "refuted", reason, site.at, notes=explain.inputs(example)))
        elif site in hostile.failed | still.failed:
            reason, remedy = f"cannot show '{site.text}'", "no counterexample was found; an invariant may be missing"
            proof.diagnostics.append(Diagnostic("error", "unproved", reason, site.at, remedy))
        elif not (reason := trouble):
            verdict, reason = (
                "proved",
                _STILL if site in hostile.looks else "no run reaches it" * (site not in hostile.seen),
            )
        proof.contracts.append(Check(site.text, name, (site.at and site.at.brief) or "", verdict, reason, run))
    proof.diagnostics += [Diagnostic("error", "unproved", trouble)] if trouble else []


def _attempt(linked: Linked, solver: Solver, ledger: Ledger) -> str:
    """Gives what kept it from covering every run, if anything did."""
    machine = Alone(linked, solver)
    machine.ledger = ledger
    try:
        states = [machine.start()]
        for entry in linked.first:
            states = machine.enter(states, entry)
        machine.events(states, [entry for entry in linked.entries if entry not in linked.first])
    except OutOfTime:
        return "the contracts and safety checks were not all decided in time; raise --timeout"
    except (Failure, Unknown) as cause:
        at = cause.state.source.location if isinstance(cause, Failure) else None
        return f"{f'{at.brief}: ' if at else ''}for contracts and safety, the checker cannot follow {cause}"
    return ""
