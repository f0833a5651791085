"""From the files of a component to a verdict on each of its C functions."""

import hashlib
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Literal, NamedTuple

from c2pnk.base import deep_stack
from c2pnk.base.diagnostics import Diagnostic
from c2pnk.prove import clang, terms, theorem
from c2pnk.prove.code import Function, Unknown
from c2pnk.prove.link import Entry, Linked
from c2pnk.prove.product import Failure
from c2pnk.prove.recursion import Prover
from c2pnk.prove.solver import Facts, OutOfTime, Solver
from c2pnk.prove.theorem import Subject
from c2pnk.search import explain, hints, refute
from c2pnk.search.guide import Guide
from c2pnk.search.samples import Samples

Verdict = Literal["proved", "refuted", "unknown"]

_TROUBLES = (Failure, Unknown, OutOfTime)


class Settings(NamedTuple):
    seconds: float = 300  # of CPU time for the proof; the search for a counterexample gets a quarter as much again
    functions: Sequence[str] = ()  # those that a verdict is wanted on; all, if none
    jobs: int = 1
    smt: Path | None = None
    safety: bool = False
    progress: Callable[[str], None] = lambda _: None


@dataclass
class Row:
    function: str
    verdict: Verdict
    seconds: float
    reason: str = ""
    partial: bool = False  # it is unknown, but right in the runs that call only proved entry points


@dataclass
class Check:
    contract: str  # or, for safety, "no" and what must not happen
    function: str
    at: str
    verdict: Verdict
    reason: str = ""
    run: list[dict[str, object]] = field(default_factory=list)  # all that the outside does in a refutation, in order


@dataclass
class Proof:
    rows: list[Row] = field(default_factory=list)
    contracts: list[Check] = field(default_factory=list)
    diagnostics: list[Diagnostic] = field(default_factory=list)
    assumptions: list[str] = field(default_factory=list)  # the user's promises
    unreachable: list[str] = field(default_factory=list)  # lines that no defined run of the C gets to
    unchecked: list[str] = field(default_factory=list)  # lines whose accesses are in no stated region
    hashes: dict[str, Any] = field(default_factory=dict)

    @property
    def ok(self) -> bool:
        return not self.diagnostics and {"proved"} >= {row.verdict for row in self.rows} | {
            row.verdict for row in self.contracts
        }


def prove(subject: Subject, settings: Settings) -> Proof:
    settings.progress("reading the C")
    with ThreadPoolExecutor(settings.jobs) as pool:
        expanded = list(pool.map(lambda unit: clang.preprocessed(*unit), subject.sources))
    hashes = {"c": list(map(_hash, expanded)), "pancake": _hash(subject.pancake)}
    proof = Proof(hashes={**hashes, "glue": _hash(*subject.glue.values(), subject.stubs)})
    run(subject, settings, proof, lambda linked: _Attempt(linked, settings, proof).run())
    if proof.diagnostics and not proof.rows:
        names = sorted(hints.read(subject.report).translated)
        verdict: Verdict = "refuted" if proof.diagnostics[0].code == "refuted" else "unknown"
        proof.rows = [Row(name, verdict, 0, proof.diagnostics[0].text) for name in names]
    proof.rows = [row for row in proof.rows if not settings.functions or row.function in settings.functions]
    for name in (
        sorted(set(settings.functions) - {row.function for row in proof.rows}) or ["any code"][len(proof.rows) :]
    ):
        proof.diagnostics.append(Diagnostic("error", "unproved", f"no entry point reaches {name}"))
    return proof


def run(subject: Subject, settings: Settings, proof: Proof, work: Callable[[Linked], None]) -> None:
    """Reads the files, and hands them to the work."""
    sys.setrecursionlimit(max(sys.getrecursionlimit(), 50_000))
    try:
        linked = deep_stack.run(lambda: theorem.link(subject, hints.read(subject.report), settings.jobs))
    except Unknown as cause:
        proof.diagnostics.append(explain.at_start(cause))
        return
    deep_stack.run(lambda: work(linked))
    proof.assumptions = sorted(linked.assumed.union(proof.assumptions))


def _hash(*texts: str) -> str:
    return hashlib.sha256("".join(texts).encode(errors="surrogateescape")).hexdigest()


def _share(seconds: float, entries: int) -> float:
    """For one call of each. It leaves time for the others, which run again each time the invariant is weakened."""
    return seconds / max(3 * entries - 2, 1)


class _Attempt:
    """`init` must establish an invariant, and all the other entry points together must keep it.

    An event that fails is given up, and the others go on without it. One that has used its slice of the time is put
    off until they are done.
    """

    def __init__(self, linked: Linked, settings: Settings, proof: Proof) -> None:
        self.linked, self.settings, self.proof = linked, settings, proof
        self.solver = Solver(settings.seconds, settings.smt, Samples())
        self.events = [entry for entry in linked.entries if entry not in linked.first]
        self.slice = _share(settings.seconds, len(self.events))
        self.seconds = dict.fromkeys(linked.entries, 0.0)
        self.witnesses: dict[Entry, list[Facts]] = {}
        self.reached: dict[Entry, set[tuple[Function, int]]] = {entry: set() for entry in linked.entries}
        self.troubles: dict[Entry | None, Exception] = {}

    def run(self) -> None:
        first, events = list[Entry](), list[Entry]()
        wanted, reach = set(self.settings.functions), self.linked.reached_from
        try:
            self.prover = Prover(self.linked, self.solver, Guide)
            stages = theorem.established(self.prover, self.trying)
            first = self.lived(next(stages, []))
            is_wanted = any(not wanted or wanted & reach(entry).keys() for entry in self.events)
            while is_wanted and first == self.linked.first:
                events = self.lived(next(stages))
                is_wanted = self.gives_more_time()
        except _TROUBLES as trouble:
            if not isinstance(trouble, OutOfTime) or OutOfTime not in map(type, self.troubles.values()):
                self.troubles[None] = trouble
        refuted, reasons = self.explain()
        functions = {name: function for entry in self.linked.entries for name, function in reach(entry).items()}
        for name in functions:
            callers = [entry for entry in self.linked.entries if name in reach(entry)]
            verdict = "refuted" if name in refuted else theorem.verdict(self.linked, name, first, events)
            reason = next((reasons[key] for key in (*callers, *reasons) if key in reasons), "it was not asked for")
            is_partial = verdict == "partial" and self.has_run(functions[name], events)
            reason = "it is right in the runs that call no entry point which failed" if is_partial else reason
            seconds = round(sum(self.seconds[entry] for entry in callers), 2)
            final: Verdict = "proved" if verdict == "proved" else "refuted" if verdict == "refuted" else "unknown"
            self.proof.rows.append(Row(name, final, seconds, "" if final == "proved" else reason, is_partial))
        if len(first) + len(events) == len(self.linked.entries):
            self.proof.unreachable = sorted({line for f in functions.values() for line in self.unreached(f)})

    @contextmanager
    def trying(self, entry: Entry) -> Iterator[None]:
        start, end, self.prover.witnesses = time.process_time(), self.solver.deadline, []
        self.solver.check_time()
        self.settings.progress(entry.name)
        self.prover.reached = self.reached[entry]
        if entry in self.events:
            self.solver.deadline = 0 if entry in self.troubles else min(end, start + self.slice)
        try:
            yield
        except _TROUBLES as trouble:
            self.troubles.setdefault(entry, trouble)
        finally:
            self.solver.deadline = end
            self.seconds[entry] += time.process_time() - start
            self.witnesses[entry] = self.prover.witnesses or self.witnesses.get(entry, [])

    def gives_more_time(self) -> bool:
        """To the events that were put off, if there is more for each than it has had."""
        slow = [entry for entry, trouble in self.troubles.items() if isinstance(trouble, OutOfTime)]
        share = _share(self.solver.deadline - time.process_time(), len(slow))
        if not slow or share <= (self.slice if len(slow) > 1 else 0):
            return False
        self.slice = max(share, self.slice)
        self.troubles = {entry: trouble for entry, trouble in self.troubles.items() if entry not in slow}
        return True

    def lived(self, entries: list[Entry]) -> list[Entry]:
        """Assumptions that contradict each other would prove anything."""
        for entry in entries:
            if not any(self.solver.example(facts, [terms.ONE]) for facts in reversed(self.witnesses.get(entry, []))):
                why = f"no run of {entry.name} is defined and keeps the promises, so a proof would say nothing"
                self.troubles[entry] = Unknown(why)
        return [entry for entry in entries if entry not in self.troubles]

    def has_run(self, function: Function, events: list[Entry]) -> bool:
        """In the proof of these events, and not in vain as an entry point itself."""
        has_failed = any(entry.source is function and entry not in events for entry in self.events)
        return not has_failed and any((function, 0) in self.reached[entry] for entry in events)

    def unreached(self, function: Function) -> set[str]:
        lines: dict[str, bool] = {}
        is_reached = False
        for index, step in enumerate(function.steps):
            if index == 0 or index in function.joins:
                is_reached = any((function, index) in reached for reached in self.reached.values())
            if step.at and step.at.brief and step.op not in ("jump", "return", "end") and step.args != (terms.ZERO,):
                lines[step.at.brief] = lines.get(step.at.brief, False) or is_reached
        return {line for line, is_reached in lines.items() if not is_reached}

    def explain(self) -> tuple[set[str], dict[Entry | None, str]]:
        """The functions that are refuted, and each trouble in a few words. The whole story goes in a diagnostic."""
        suspects = [entry for entry, trouble in self.troubles.items() if isinstance(trouble, Failure)]
        example, reasons = None, {}
        if suspects:
            self.settings.progress("looking for a counterexample")
            is_astray = any("a local access outside" in str(self.troubles[entry]) for entry in suspects)
            kind, among = (refute.Straying, self.linked.entries) if is_astray else (refute.Search, suspects)
            example = refute.search(self.linked, Solver(self.settings.seconds / 4), list(filter(None, among)), kind)
        for entry, trouble in self.troubles.items():
            where, is_slow = entry.name if entry else "the component", isinstance(trouble, OutOfTime)
            if not isinstance(trouble, Failure):
                text = f"{where} was not proved with {self.settings.seconds:g} s of CPU time in all"
                told = Diagnostic("error", "unproved", text if is_slow else str(trouble))
                told = replace(told, remedy="raise --timeout" * is_slow)
            elif example and entry == next((one for one in suspects if one and one.name == example.entry), suspects[0]):
                told = explain.diagnostic(example.failure, example, where)
            else:
                told = explain.diagnostic(trouble, None, where)
            self.proof.diagnostics.append(told)
            reasons[entry] = f"{told.location.brief}: {told.text}" if told.location else told.text
        running = {frame.function.name for frame in example.failure.state.source.frames} if example else set()
        return running or {entry.name for entry in self.linked.entries if example}, reasons
