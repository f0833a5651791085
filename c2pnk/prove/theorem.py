"""From the files of a component to the entry points for which the theorem holds."""

import tempfile
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, Literal, NamedTuple

from c2pnk.base.resources import RULES
from c2pnk.base.toml_file import TomlFile
from c2pnk.pancake.check import load_program
from c2pnk.prove import clang
from c2pnk.prove.advice import Hints
from c2pnk.prove.from_stubs import Stubs
from c2pnk.prove.link import Entry, Linked
from c2pnk.prove.llvm import Module
from c2pnk.prove.product import Trying
from c2pnk.prove.recursion import Prover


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


def link(subject: Subject, hints: Hints, jobs: int) -> Linked:
    with tempfile.TemporaryDirectory(prefix="c2pnk-") as directory, ThreadPoolExecutor(jobs) as pool:
        for name, text in subject.glue.items():
            Path(directory, name).write_text(text, encoding="utf-8", errors="surrogateescape")
        glue = (Path(directory, next(iter(subject.glue))), subject.glue_flags)
        texts = list(pool.map(lambda unit: clang.ir(*unit), [*subject.sources, glue]))
    modules = [Module(*unit) for unit in zip(texts, subject.ranks, strict=False)]
    flags = [f"--target={modules[0].triple}", "-ffreestanding", "-O1", f"-I{RULES}"]
    stubs = Stubs(subject.stubs, modules[0].triple.startswith("aarch64")) if subject.stubs else None
    linked = Linked(
        modules, Module(f"{stubs.ir}\n{texts[-1]}" if stubs else texts[-1]), stubs,
        load_program(subject.pancake, subject.pancake_file), hints,
        [TomlFile(path, "annotations", 1).table for path in subject.annotations],
        lambda: Module(clang.ir(Path(__file__).with_name("library.c"), flags)), subject.is_alone,
    )  # fmt: skip
    linked.assume(subject.configuration)
    return linked


def established(prover: Prover, trying: Trying) -> Iterator[list[Entry]]:
    """Gives those that run first, once they are proved. Then gives events, such that every run is proved that calls
    no others; each further request is a new attempt at that."""
    first, states = prover.linked.first, [prover.start()]
    for entry in first:
        after = None
        with trying(entry):
            after = prover.enter(states, entry)
        if after is None:
            return
        states = after
    yield first
    while True:
        yield prover.events(states, [entry for entry in prover.linked.entries if entry not in first], trying)


def verdict(
    linked: Linked, function: str, first: list[Entry], events: list[Entry]
) -> Literal["proved", "partial", "unknown"]:
    """An event that is not proved could spoil what the others rely on, so then they are only `partial`."""
    callers = {entry for entry in linked.entries if function in linked.reached_from(entry)}
    if callers <= set(first) or len(first) + len(events) == len(linked.entries):
        return "proved"
    return "partial" if callers & set(events) else "unknown"
