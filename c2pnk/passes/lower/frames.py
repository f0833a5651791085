"""Frames for recursion.

A local in memory normally has one fixed place. In a recursive function it goes in a frame, on one of two stacks:
one on the heap, and one in C memory for the locals that C can reach.
"""

from dataclasses import dataclass, replace

from c2pnk.analysis.call_graph import CallGraph
from c2pnk.analysis.homes import Homes
from c2pnk.ir import build, foreign, walk
from c2pnk.ir.nodes import Address, Assign, Body, Const, Expr, Foreign, If, Return, Stmt, Var
from c2pnk.ir.symbols import Definition, Function, Object, Program, Symbol
from c2pnk.ir.types import WORD, Array, align_up, words

_OVERFLOW = foreign.stop("frames_full", "stack overflow in a recursive function; raise --stack-size")


@dataclass
class _Stack:
    area: Object
    used: Var
    in_c: bool


def allocate(program: Program, homes: Homes, size: int) -> tuple[Program, Homes]:
    recursive = CallGraph(program).recursive
    locals_ = {function: _locals(program.functions[function].body) for function in recursive}
    align = max((item.align for items in locals_.values() for item in items), default=8)
    stacks = [
        _Stack(Object(name, Array(WORD, words(size)), size, align, "static"), Var(f"{name}_used", is_global=True), in_c)
        for name, in_c in (("frames", False), ("shared_frames", True))
        if any(homes.in_c(item) == in_c for items in locals_.values() for item in items)
    ]

    def framed(function: Function, definition: Definition) -> Body:
        body = definition.body
        for stack in stacks:
            if items := [item for item in locals_.get(function, ()) if homes.in_c(item) == stack.in_c]:
                body = _with_frame(function, body, items, stack)
        return body

    counters = tuple((stack.used, Object(stack.used.name, WORD, 8, kind="static")) for stack in stacks)
    shared: dict[Symbol, str] = {stack.area: "it holds locals that C can reach" for stack in stacks if stack.in_c}
    framed_program = replace(program.rewrite_each(framed), globals=program.globals + counters)
    return framed_program, replace(homes, escaped={**homes.escaped, **shared})


def _locals(body: Body) -> list[Object]:
    found = (expr.object for expr in walk.expressions(body) if isinstance(expr, Address))
    return [item for item in dict.fromkeys(found) if item.kind == "local"]


def _with_frame(function: Function, body: Body, items: list[Object], stack: _Stack) -> Body:
    frame = Var("shared_frame" if stack.in_c else "frame")
    places: dict[Object, Expr] = {}
    end = 0
    for item in items:
        start = align_up(end, item.align)
        places[item] = build.binary("+", frame, Const(start, f"{function.name}_{item.name}".upper()))
        end = start + max(item.size, 1)
    size = Const(align_up(end, stack.area.align), f"{function.name}_{frame.name}_size".upper())
    pop = Assign(stack.used, build.binary("-", stack.used, size))
    body = walk.map_expressions(
        body, walk.bottom_up(lambda e: places.get(e.object, e) if isinstance(e, Address) else e)
    )

    def leave(stmt: Stmt) -> Body:
        return (pop, stmt) if isinstance(stmt, Return) else (stmt,)

    return (
        Assign(frame, build.binary("+", Address(stack.area), stack.used)),
        Assign(stack.used, build.binary("+", stack.used, size)),
        If(build.binary(">+", stack.used, Const(stack.area.size)), (Foreign((), _OVERFLOW, (), function.location),)),
        *walk.expand(body, leave),
    )
