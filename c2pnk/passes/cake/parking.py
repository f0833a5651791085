"""Keeps few variables alive across calls, since cake saves and restores each one."""

from collections import defaultdict
from itertools import chain

from c2pnk.analysis import costs
from c2pnk.analysis.call_graph import CallGraph
from c2pnk.analysis.effects import is_frozen
from c2pnk.analysis.liveness import Liveness
from c2pnk.ir import build, walk
from c2pnk.ir.nodes import (
    Assign,
    Body,
    Expr,
    If,
    Load,
    Loop,
    Stmt,
    Store,
    Var,
)
from c2pnk.ir.symbols import Definition, Object, Program
from c2pnk.ir.types import WORD, WORD_BYTES

_ITERATIONS = 12  # what a loop is taken to run
_LIKELY, _RARE = 0.8, 0.15  # how often a call under a test runs


def run(program: Program) -> Program:
    recursive = CallGraph(program).recursive
    return program.rewrite_each(lambda f, d: d.body if f in recursive else _function(d, f.is_entry))


def _function(definition: Definition, is_entry: bool) -> Body:
    """A variable that waits through more calls than it has uses lives on the heap."""
    live = Liveness(definition.body)
    gain: dict[Var, float] = defaultdict(float)

    def weigh(body: Body, often: float, calls: float) -> None:
        for stmt in body:
            for var in walk.used(stmt):
                gain[var] -= often * costs.HEAP_LOAD
            for var in walk.results(stmt):
                gain[var] -= often * costs.HEAP_STORE
            if isinstance(stmt, If):
                for arm in walk.bodies(stmt):
                    weigh(arm, often / 2, calls * (_LIKELY if costs.is_a_choice(stmt) else _RARE))
            elif isinstance(stmt, Loop):
                repeats = _ITERATIONS if walk.falls_through(stmt.body) else 1
                weigh(stmt.body, often * repeats, often * repeats)
            elif walk.calls_out((stmt,)):
                for var in live.all_after(stmt) - set(walk.results(stmt)):
                    gain[var] += calls * costs.KEPT_ACROSS_CALL

    weigh(definition.body, 1, 1)
    worthwhile = (var for var in walk.values_given(definition) if not var.is_global and gain[var] > 1)
    return park(definition, [var for var in worthwhile if var not in definition.parameters or not is_entry])


def park(definition: Definition, variables: list[Var]) -> Body:
    """The body starts with a store for each parameter among them."""
    given = walk.values_given(definition)
    # A copy of frozen memory has a place already.
    copies = {var: given[var][0] for var in variables if len(given[var]) == 1}
    frozen = {
        var: at for var, at in copies.items() if isinstance(at, Load) and is_frozen(at) and build.direct(at.address)
    }
    places = dict(frozen)
    placed = [stmt for stmt in walk.statements(definition.body) if stmt.location]
    for var in (var for var in variables if var not in frozen):
        own = (stmt for stmt in placed if var in walk.results(stmt) or var in walk.used(stmt))
        where = next((stmt.location for stmt in chain(own, placed)), None)  # a system header's code has none
        cell = Object(var.name, WORD, WORD_BYTES, location=where)
        places[var] = build.load_from(cell)

    def save(var: Var, value: Expr) -> Stmt:
        return Store(places[var].address, value, places[var].access)

    def statement(stmt: Stmt) -> Body:
        stmt = walk.map_operands(stmt, walk.substitute(places))
        if isinstance(stmt, Assign) and stmt.var in places:
            return () if stmt.var in frozen else (save(stmt.var, stmt.value),)
        return (stmt, *(save(var, var) for var in walk.results(stmt) if var in places))

    passed = [save(parameter, parameter) for parameter in definition.parameters if parameter in places]
    return (*passed, *walk.expand(definition.body, statement))
