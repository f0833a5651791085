"""Contracts: refuses those with side effects, and makes the others into checks, into annotations or into nothing."""

from collections.abc import Iterator
from dataclasses import replace

from c2pnk.base import rules
from c2pnk.base.diagnostics import Diagnostic, stop_on_errors
from c2pnk.contracts import claims
from c2pnk.ir import build, foreign, walk
from c2pnk.ir.component import Component
from c2pnk.ir.nodes import (
    Address,
    Assign,
    Barrier,
    Binary,
    Block,
    Body,
    Bulk,
    Exit,
    Expr,
    Foreign,
    If,
    Invoke,
    Label,
    Note,
    Read,
    Return,
    Stmt,
    Store,
    Var,
)  # fmt: skip
from c2pnk.ir.symbols import Definition, Function, Object, Program
from c2pnk.request import Request


def exist(component: Component) -> bool:
    return bool(component.contracts or _stated(component))


def _stated(component: Component) -> list[Note]:
    every = (stmt for definition in component.definitions.values() for stmt in walk.statements(definition.body))
    return [stmt for stmt in every if isinstance(stmt, Note) and stmt.claim]


def settle(component: Component, program: Program, request: Request) -> Program | None:
    if not exist(component):
        return None
    stop_on_errors(list(_side_effects(component)))
    functions = {}
    for function, definition in program.functions.items():
        checking = component.contracts.get(function)
        if request.check_promises:
            definition = _around(checking, function, definition) if checking else definition
            body = walk.expand(definition.body, _check)
        elif request.level == 1:
            body = claims.annotated(function, definition, checking, program.functions)
        else:
            body = walk.expand(definition.body, lambda stmt: () if _is_clause(stmt) else (stmt,))
        functions[function] = replace(definition, body=body)
    return replace(program, functions=functions)


def _is_clause(stmt: Stmt) -> bool:
    return isinstance(stmt, Note) and stmt.claim is not None


def _check(stmt: Stmt) -> Body:
    if not isinstance(stmt, Note) or stmt.claim is None:
        return (stmt,)
    where = stmt.location.brief if stmt.location else ""
    stop = foreign.stop("broken_contract", f"broken contract at {where}: {stmt.text}")
    return (*stmt.before, If(build.negate(stmt.claim), (Foreign((), stop, (), stmt.location),)))


def _around(checking: Definition, function: Function, definition: Definition) -> Definition:
    """The checking function, with the function's own body in place of its call."""
    at = claims.position_of_call(checking.body, function)
    call, done = checking.body[at], Label("checked")
    assert isinstance(call, Invoke)

    def leave(stmt: Stmt) -> Body:
        if not isinstance(stmt, Return):
            return (stmt,)
        return (*((Assign(call.result, stmt.value),) if call.result and stmt.value else ()), Exit(done))

    given = map(Assign, definition.parameters, (*([call.into] if call.into else []), *call.arguments))
    inner: Body = (*given, Block(done, walk.expand(definition.body, leave)))
    return Definition(checking.parameters, (*checking.body[:at], *inner, *checking.body[at + 1 :]))


def _side_effects(component: Component) -> Iterator[Diagnostic]:
    def effect(body: Body, theirs: bool, seen: frozenset[Function]) -> str:
        """`theirs` if the variables are a callee's own."""
        for stmt in walk.statements(body):
            if isinstance(stmt, Invoke):
                if not isinstance(stmt.callee, Function) or stmt.callee not in component.definitions:
                    return f"calls {getattr(stmt.callee, 'name', 'through a pointer')}, which it cannot see into"
                if stmt.callee not in seen and (
                    inner := effect(component.definitions[stmt.callee].body, True, seen | {stmt.callee})
                ):
                    return f"calls {stmt.callee.name}, which {inner}"
            elif isinstance(stmt, Store) or (isinstance(stmt, Bulk) and rules.writes(stmt.name)):
                local = _local(walk.operands(stmt)[0])
                if not (local and (theirs or local.name.startswith("c2pnk_old"))):
                    return "writes to memory"
            elif isinstance(stmt, Read | Foreign | Barrier):
                return "makes a volatile access, a fence or the like"
            if not theirs and (changed := [var.c_name for var in walk.results(stmt) if _is_the_users(var)]):
                return f"changes {changed[0]}"
        return ""

    parts: list[tuple[Stmt, Body]] = [(note, note.before) for note in _stated(component)]
    for function, checking in component.contracts.items():
        olds = checking.body[claims.prologue(checking.body) : claims.position_of_call(checking.body, function)]
        parts += [(stmt, stmt.before) for stmt in checking.body if isinstance(stmt, Note)]
        parts += [(stmt, (stmt,)) for stmt in olds]
    for owner, body in parts:
        if what := effect(body, False, frozenset()):
            remedy = "a contract may only read, and call functions that only read"
            yield Diagnostic("error", "contract", f"this contract {what}", owner.location, remedy)


def _is_the_users(var: Var) -> bool:
    return not var.temporary and not var.name.startswith("c2pnk_old")


def _local(address: Expr) -> Object | None:
    base = walk.without_origins(address)
    while isinstance(base, Binary):
        base = base.left
    return base.object if isinstance(base, Address) and base.object.kind == "local" else None
