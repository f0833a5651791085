"""Keeps few variables alive across calls, since cake saves and restores each one."""

from collections import defaultdict
from dataclasses import replace

from c2pnk.analysis import costs
from c2pnk.analysis.liveness import Liveness
from c2pnk.ir import walk
from c2pnk.ir.nodes import (
    Access,
    Address,
    Assign,
    Block,
    Body,
    Call,
    Expr,
    If,
    Label,
    Load,
    Loop,
    Return,
    Stmt,
    Store,
    Target,
    Var,
)
from c2pnk.ir.symbols import Definition, Object, Program
from c2pnk.ir.types import WORD, WORD_BYTES

_ITERATIONS = 8  # what a loop is taken to run
_RARE = 0.15  # a call under a test with no `else` is as a rule a signal or an error message


def park_on_heap(definition: Definition, is_entry: bool) -> Body:
    """A variable that waits through more calls than it has uses lives on the heap. Not for recursive functions."""
    live = Liveness(definition.body)
    gain: dict[Var, float] = defaultdict(float)
    variables = dict.fromkeys(
        (*definition.parameters, *(v for s in walk.statements(definition.body) for v in walk.results(s)))
    )

    def weigh(body: Body, often: float, calls: float) -> None:
        for stmt in body:
            for var in {var for operand in walk.operands(stmt) for var in walk.variables(operand)}:
                gain[var] -= often * costs.HEAP_LOAD
            for var in walk.results(stmt):
                gain[var] -= often * costs.HEAP_STORE
            if isinstance(stmt, If):
                for arm in walk.bodies(stmt):
                    weigh(arm, often / 2, calls * (0.5 if stmt.otherwise else _RARE))
            elif isinstance(stmt, Loop):
                repeats = _ITERATIONS if walk.falls_through(stmt.body) else 1
                weigh(stmt.body, often * repeats, often * repeats)
            elif walk.calls_out((stmt,)):
                for var in live.all_after(stmt) - set(walk.results(stmt)):
                    gain[var] += calls * costs.KEPT_ACROSS_CALL

    weigh(definition.body, 1, 1)
    worthwhile = (var for var in variables if not var.is_global and gain[var] > costs.HEAP_STORE)
    return _park(definition, [var for var in worthwhile if var not in definition.parameters or not is_entry])


def _park(definition: Definition, variables: list[Var]) -> Body:
    """The body starts with a store for each parameter among them."""
    places: dict[Var, Load] = {}
    for var in variables:
        cell = Object(var.name, WORD, WORD_BYTES)
        places[var] = Load(Address(cell), Access(WORD_BYTES, targets=frozenset({Target(cell)})))

    def save(var: Var, value: Expr) -> Stmt:
        return Store(places[var].address, value, places[var].access)

    def statement(stmt: Stmt) -> Body:
        stmt = walk.map_operands(stmt, walk.substitute(places))
        if isinstance(stmt, Assign) and stmt.var in places:
            return (save(stmt.var, stmt.value),)
        return (stmt, *(save(var, var) for var in walk.results(stmt) if var in places))

    passed = [save(parameter, parameter) for parameter in definition.parameters if parameter in places]
    return (*passed, *walk.expand(definition.body, statement))


def without_dead_parameters(program: Program) -> Program:
    """A parameter is in scope at every loop of its function. So an export that has loops with calls hands over to a
    function without parameters, by a tail call, which takes one instruction."""
    functions = dict(program.functions)
    for stub, definition in program.functions.items():
        loops = (stmt for stmt in walk.statements(definition.body) if isinstance(stmt, Loop))
        if not (
            stub.is_entry
            and stub.original
            and definition.parameters
            and any(walk.calls_out(loop.body) for loop in loops)
        ):
            continue
        body = _park(definition, [var for var in definition.parameters if var in walk.mentioned(definition.body)])
        count = sum(var in walk.mentioned(definition.body) for var in definition.parameters)
        fresh = walk.substitute({var: replace(var) for var in definition.parameters})
        rest, result = replace(stub.original, specs=[]), Var("result")
        del functions[stub]
        functions[rest] = Definition((), body[count:])
        saves = walk.map_expressions(body[:count], fresh)
        parameters = tuple(var for var in map(fresh, definition.parameters) if isinstance(var, Var))
        functions[stub] = Definition(parameters, (*saves, Call(result, rest, ()), Return(result)))
    return replace(program, functions=functions)


def close_scopes(body: Body) -> Body:
    """Put what comes before a loop in blocks, so that the variables which only it uses are out of scope in the loop.

    One block ends the variables of the loops before, and a second those of the statements since.
    """
    mentions = [walk.mentioned((stmt,)) for stmt in body]
    last = {var: index for index, found in enumerate(mentions) for var in found}
    done: list[Stmt] = []
    start = 0
    earlier: set[Var] = set()  # the variables up to the last loop
    for index, stmt in enumerate(body):
        if not walk.has_loop((stmt,)):
            continue
        ending = {var for var in earlier if last[var] < index}
        cut = max((start, *(last[var] + 1 for var in ending)))
        since = body[cut:index]
        ends_some = any(last[var] < index for one in since for var in walk.results(one))
        done += body[start:cut]
        done = [Block(Label("scope"), tuple(done))] if ending and len(done) > 1 else done
        done += (Block(Label("scope"), since),) if ends_some else since
        done.append(walk.map_bodies(stmt, close_scopes))
        earlier = (earlier - ending).union(*mentions[cut : index + 1], *mentions[start:cut])
        earlier, start = {var for var in earlier if last[var] >= index}, index + 1
    return (*done, *body[start:])
