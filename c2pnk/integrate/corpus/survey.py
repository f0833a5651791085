"""Translating many components in parallel, and what came of each."""

import gc
import multiprocessing
import tempfile
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor, as_completed
from dataclasses import replace
from pathlib import Path

from c2pnk import pipeline
from c2pnk.base import limits
from c2pnk.base.diagnostics import Diagnostic, Location, ToolError, error
from c2pnk.base.frozen import frozen
from c2pnk.integrate import proving
from c2pnk.integrate.corpus.components import Component
from c2pnk.pancake.check import Program
from c2pnk.request import Translation
from c2pnk.toolchain.backend import Backend, Cake
from c2pnk.toolchain.cake import compile_to_assembly
from c2pnk.toolchain.cc import choose_compiler
from c2pnk.toolchain.component import build_around
from c2pnk.toolchain.origins import load_translated, traced_back

# Gives the diagnostics and the exit status for an exception.
Explain = Callable[[Exception], tuple[tuple[Diagnostic, ...], int]]


@frozen
class Row:
    name: str
    origin: str
    architecture: str
    c_lines: int = 0
    pancake_lines: int = 0
    functions_translated: int = 0
    functions_left_in_c: tuple[str, ...] = ()
    event_functions_left_in_c: int = 0  # how many of those an event handler can reach
    compiled_by_cake: bool = False
    functions: int | None = None  # that were to be proved
    proved: int | None = None
    diagnostics: tuple[Diagnostic, ...] = ()
    files: tuple[tuple[str, str], ...] = ()  # each output's name and text

    @property
    def ok(self) -> bool:
        return not any(diagnostic.severity == "error" for diagnostic in self.diagnostics)


def survey(components: Sequence[Component], level: int, backend: Backend, jobs: int, explain: Explain) -> Iterator[Row]:
    """A row for each component, as each is finished."""
    # A progress bar has a thread, and a process with threads is not safe to fork.
    context = multiprocessing.get_context("spawn")
    pool = ProcessPoolExecutor(
        min(jobs, len(components)), context, gc.set_threshold, (limits.OBJECTS_BETWEEN_COLLECTIONS,)
    )
    try:
        futures = [pool.submit(examine, component, level, backend, explain) for component in components]
        for future in as_completed(futures):
            yield future.result()
    finally:
        pool.shutdown(cancel_futures=True)


def examine(component: Component, level: int, backend: Backend, explain: Explain) -> Row:
    row = Row(component.name, component.origin, component.architecture)
    try:
        translation = pipeline.translate(replace(component.request, level=level))
        row = _with_counts(row, translation)
        program = load_translated(translation)
        if component.request.prove:
            proof = proving.with_contracts(component.request, translation)
            proved = sum(each.verdict == "proved" for each in proof.rows)
            failures = (replace(each, text=f"{row.name}: {each.text}") for each in proof.diagnostics)
            row = replace(row, functions=len(proof.rows), proved=proved, diagnostics=(*row.diagnostics, *failures))
        if isinstance(backend, Cake):
            with traced_back(translation):
                _compile(translation, program, backend)
            row = replace(row, compiled_by_cake=True)
    except ToolError:
        raise
    except Exception as failure:  # one component's crash must not hide the results of the others
        where = Location(str(component.request.sources[0].path))
        found = (replace(diagnostic, location=diagnostic.location or where) for diagnostic in explain(failure)[0])
        return replace(row, diagnostics=(*row.diagnostics, *found))
    return row


def _with_counts(row: Row, translation: Translation) -> Row:
    functions, lines = translation.report["functions"], translation.report["lines"]
    on_event_path = [function["name"] for function in functions["left_in_c"] if function["reachable_from_events"]]
    diagnostics = [diagnostic for diagnostic in translation.diagnostics if diagnostic.severity != "remark"]
    if on_event_path:
        text = f"{row.name}: left in C, though events reach them: {', '.join(on_event_path)}"
        diagnostics.append(Diagnostic("error", "corpus", text))
    return replace(
        row,
        c_lines=lines["c"],
        pancake_lines=lines["pancake"],
        functions_translated=len(functions["translated"]),
        functions_left_in_c=tuple(function["name"] for function in functions["left_in_c"]),
        event_functions_left_in_c=len(on_event_path),
        diagnostics=tuple(diagnostics),
        files=tuple(translation.files().items()),
    )


def _compile(translation: Translation, program: Program, cake: Cake) -> None:
    _, warnings = compile_to_assembly(cake.path, program.expanded, program.file, translation.target, program.is_whole)
    if warnings:
        raise error("cake", f"cake warns: {warnings}", Location(program.file))
    with tempfile.TemporaryDirectory(prefix="c2pnk-") as directory:
        build_around(translation, choose_compiler(translation.glue_flags), translation.glue_flags, Path(directory))
