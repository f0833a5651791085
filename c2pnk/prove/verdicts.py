"""From the files of a component to a verdict on each of its C functions."""

import hashlib
import sys
import tempfile
import time
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal, NamedTuple

from c2pnk.base import deep_stack
from c2pnk.base.diagnostics import Diagnostic
from c2pnk.base.resources import RULES
from c2pnk.base.toml_file import TomlFile
from c2pnk.pancake.check import load_program
from c2pnk.prove import clang, explain, hints, refute, terms
from c2pnk.prove.code import Function, Unknown
from c2pnk.prove.from_stubs import Stubs
from c2pnk.prove.link import Entry, Linked
from c2pnk.prove.llvm import Module
from c2pnk.prove.product import Failure
from c2pnk.prove.recursion import Prover
from c2pnk.prove.solver import OutOfTime, Solver
from c2pnk.prove.terms import Term

Verdict = Literal["proved", "refuted", "unknown"]


class Subject(NamedTuple):
    sources: Sequence[tuple[Path, Sequence[str]]]  # each C file, with its flags
    annotations: Sequence[Path]
    pancake: str
    pancake_file: str
    glue: Mapping[str, str]  # by file name: the glue first, then what it includes
    glue_flags: Sequence[str]
    report: Mapping[str, Any]  # only for hints
    stubs: str  # of a whole domain, whose glue is most often empty
    ranks: Sequence[int]  # of the sources: 1 for a whole domain's library, and 2 for c2pnk's own
    configuration: Mapping[str, bytes]  # what each section is given to hold
    is_alone: bool = False  # the C has its contracts as code, and is to be run by itself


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
        proof.rows = [Row(name, "unknown", 0, proof.diagnostics[0].text) for name in names]
    proof.rows = [row for row in proof.rows if not settings.functions or row.function in settings.functions]
    for name in (
        sorted(set(settings.functions) - {row.function for row in proof.rows}) or ["any code"][len(proof.rows) :]
    ):
        proof.diagnostics.append(Diagnostic("error", "unproved", f"no entry point reaches {name}"))
    return proof


def run(subject: Subject, settings: Settings, proof: Proof, work: Callable[[Linked], None]) -> None:
    """Reads the files, and hands them to the work."""
    sys.setrecursionlimit(max(sys.getrecursionlimit(), 50_000))
    with tempfile.TemporaryDirectory(prefix="c2pnk-") as directory, ThreadPoolExecutor(settings.jobs) as pool:
        for name, text in subject.glue.items():
            Path(directory, name).write_text(text, encoding="utf-8", errors="surrogateescape")
        glue = (Path(directory, next(iter(subject.glue))), subject.glue_flags)
        texts = list(pool.map(lambda unit: clang.ir(*unit), [*subject.sources, glue]))
    try:
        linked = deep_stack.run(lambda: _link(subject, texts))
    except Unknown as cause:
        proof.diagnostics.append(Diagnostic("error", "unproved", str(cause)))
        return
    linked.assume(subject.configuration)
    deep_stack.run(lambda: work(linked))
    proof.assumptions = sorted(linked.assumed.union(proof.assumptions))


def _link(subject: Subject, texts: list[str]) -> Linked:
    modules = [Module(*unit) for unit in zip(texts, subject.ranks, strict=False)]
    flags = [f"--target={modules[0].triple}", "-ffreestanding", "-O1", f"-I{RULES}"]
    stubs = Stubs(subject.stubs, modules[0].triple.startswith("aarch64")) if subject.stubs else None
    return Linked(
        modules, Module(f"{stubs.ir}\n{texts[-1]}" if stubs else texts[-1]), stubs,
        load_program(subject.pancake, subject.pancake_file), hints.read(subject.report),
        [TomlFile(path, "annotations", 1).table for path in subject.annotations],
        lambda: Module(clang.ir(Path(__file__).with_name("library.c"), flags)), subject.is_alone,
    )  # fmt: skip


def _hash(*texts: str) -> str:
    return hashlib.sha256("".join(texts).encode(errors="surrogateescape")).hexdigest()


class _Attempt:
    """`init` must establish an invariant, and all the other entry points together must keep it."""

    def __init__(self, linked: Linked, settings: Settings, proof: Proof) -> None:
        self.linked, self.settings, self.proof = linked, settings, proof
        self.product = Prover(linked, Solver(settings.seconds, settings.smt))
        self.reach = {entry: linked.reached_from(entry) for entry in linked.entries}
        self.seconds = dict.fromkeys(linked.entries, 0.0)
        self.current: Entry | None = None
        self.since = time.process_time()
        self.witnesses: dict[Entry, list[frozenset[Term]]] = {}

    def begin(self, entry: Entry | None) -> None:
        now = time.process_time()
        if self.current:
            self.seconds[self.current] += now - self.since
            self.witnesses[self.current] = self.product.witnesses or self.witnesses.get(self.current, [])
        self.current, self.since, self.product.witnesses = entry, now, []
        if entry:
            self.settings.progress(entry.name)

    def run(self) -> None:
        entries, wanted = self.linked.entries, set(self.settings.functions)
        first = self.linked.first
        events = [entry for entry in entries if entry not in first]
        proved: list[Entry] = []
        refuted, reason = set[str](), "it was not asked for"
        try:
            states = [self.product.start()]
            for entry in first:
                self.begin(entry)
                states = self.product.enter(states, entry)
            proved += self.lived(first)
            if events and (not wanted or any(wanted & set(self.reach[entry]) for entry in events)):
                if not states:
                    raise Unknown("no defined run of init returns")
                self.product.events(states, events, self.begin)
                proved += self.lived(events)
        except (Failure, Unknown, OutOfTime) as failure:
            suspect = self.current
            self.begin(None)
            refuted, reason = self.explain(failure, suspect)
        functions = {name: function for reached in self.reach.values() for name, function in reached.items()}
        for name in functions:
            callers = [entry for entry in entries if name in self.reach[entry]]
            seconds = round(sum(self.seconds[entry] for entry in callers), 2)
            verdict: Verdict = "refuted" if name in refuted else "proved" if set(callers) <= set(proved) else "unknown"
            self.proof.rows.append(Row(name, verdict, seconds, "" if verdict == "proved" else reason))
        if len(proved) == len(entries):
            self.proof.unreachable = sorted({line for f in functions.values() for line in self.unreached(f)})

    def lived(self, entries: list[Entry]) -> list[Entry]:
        """Assumptions that contradict each other would prove anything."""
        self.begin(None)
        for entry in entries:
            if not any(self.product.solver.example(facts, [terms.ONE]) for facts in reversed(self.witnesses[entry])):
                raise Unknown(f"no run of {entry.name} is defined and keeps the promises, so a proof would say nothing")
        return entries

    def unreached(self, function: Function) -> set[str]:
        lines: dict[str, bool] = {}
        is_reached = False
        for index, step in enumerate(function.steps):
            if index == 0 or index in function.joins:
                is_reached = (function, index) in self.product.reached
            if step.at and step.at.brief and step.op not in ("jump", "return", "end") and step.args != (terms.ZERO,):
                lines[step.at.brief] = lines.get(step.at.brief, False) or is_reached
        return {line for line, is_reached in lines.items() if not is_reached}

    def explain(self, failure: Exception, suspect: Entry | None) -> tuple[set[str], str]:
        """The functions that are refuted, and the reason in a few words. The whole story goes in a diagnostic."""
        where = suspect.name if suspect else "the component"
        if not isinstance(failure, Failure):
            is_slow = isinstance(failure, OutOfTime)
            text = f"{where} was not proved within {self.settings.seconds:g} s of CPU time" if is_slow else str(failure)
            self.proof.diagnostics.append(Diagnostic("error", "unproved", text, remedy="raise --timeout" * is_slow))
            return set(), text
        self.settings.progress("looking for a counterexample")
        example = refute.search(self.linked, Solver(self.settings.seconds / 4), [suspect] if suspect else [])
        failure = example.failure if example else failure
        self.proof.diagnostics.append(told := explain.diagnostic(failure, example, where))
        running = {frame.function.name for frame in failure.state.source.frames}
        names = running or {entry.name for entry in self.linked.entries}
        return names if example else set(), f"{told.location.brief}: {told.text}" if told.location else told.text
