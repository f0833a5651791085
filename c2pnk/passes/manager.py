"""Runs a list of passes, and shows or checks the program between them."""

import sys
import time
from collections.abc import Callable, Sequence
from typing import Generic, Protocol, TypeVar

from c2pnk.base.diagnostics import error
from c2pnk.base.frozen import frozen
from c2pnk.base.text import suggestion
from c2pnk.ir import printer, verify
from c2pnk.ir.nodes import Body
from c2pnk.ir.symbols import Definition, Function, Program
from c2pnk.request import Request


class Work(Protocol):
    request: Request
    program: Program
    function: Function  # that a pass over functions is at


W = TypeVar("W", bound=Work)


@frozen
class Pass(Generic[W]):
    """`run` gives a new program, or nothing if it only records facts."""

    name: str
    run: Callable[[W], Program | None]
    ends: tuple[verify.Form, ...] = ()  # what no later program may hold


@frozen
class Each(Generic[W]):
    """A pass that takes one function at a time."""

    name: str
    change: Callable[[Definition, W], Body]
    ends: tuple[verify.Form, ...] = ()

    def run(self, work: W) -> Program:
        def one(function: Function, definition: Definition) -> Body:
            work.function = function
            return self.change(definition, work)

        return work.program.rewrite_each(one)


Step = Pass[W] | Each[W]


def run(passes: Sequence[Step[W]], work: W, after: Callable[[str, W], None] | None) -> None:
    request, names = work.request, [step.name for step in passes]
    for name in set(request.print_after) - {"all", *names}:
        remedy = suggestion(name, names, f"use one of {', '.join(dict.fromkeys(names))}")
        raise error("usage", f"-O{request.level} has no pass named '{name}'", remedy=remedy)
    ended: list[verify.Form] = []
    seconds = []
    for step in passes:
        request.progress(step.name)
        start = time.process_time()
        try:
            changed = step.run(work)
        finally:
            request.progress("")
        seconds.append(time.process_time() - start)
        work.program, ended = changed or work.program, [*ended, *step.ends]
        if {"all", step.name} & set(request.print_after):
            print(f"*** IR after {step.name} ***\n{printer.show(work.program)}", file=sys.stderr)
        if changed and verify.is_verifying():
            verify.verify(changed, step.name, ended)
        if after:
            after(step.name, work)
    if request.time_passes:
        rows = [*zip(seconds, names, strict=True), (sum(seconds), "total")]
        print(
            *(f"{taken:8.3f} s {taken / sum(seconds):6.1%}  {name}" for taken, name in rows), sep="\n", file=sys.stderr
        )
