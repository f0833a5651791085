"""Checks of promises at run time, for `run` and `compare`.

A power of two is tested whenever it is read. Frozen bytes are copied when the first event arrives, and compared
with the copy at the start and end of each event.
"""

from collections.abc import Container
from dataclasses import replace

from c2pnk.base import rules
from c2pnk.base.diagnostics import Location
from c2pnk.contracts.static import Promised
from c2pnk.ir import build, foreign, walk
from c2pnk.ir.nodes import (
    Access,
    Address,
    Assign,
    Body,
    Bulk,
    Call,
    Const,
    Expr,
    Foreign,
    If,
    Load,
    Return,
    Stmt,
    Store,
    Var,
)
from c2pnk.ir.symbols import Definition, Function, Object, Program, Symbol
from c2pnk.ir.types import INT, VOID, WORD, Code, Int, Promise


def add_checks(promised: Promised, escaped: Container[Symbol], wanted: bool) -> Program | None:
    if not wanted:
        return None
    program = promised.program.rewrite(lambda body: walk.extract(body, _power_of_two))
    if not any(promise.kind == "frozen" for promise in promised.promises()):
        return program
    check = Function("check_frozen", Code(VOID, (), False, True), Location(""), is_support=True)

    def around(function: Function, definition: Definition) -> Body:
        if not (function.public and function.name in rules.EVENT_HANDLERS):
            return definition.body
        call = Call(None, check, ())
        return (call, *walk.expand(definition.body, lambda stmt: (call, stmt) if isinstance(stmt, Return) else (stmt,)))

    return replace(program, functions={**program.rewrite_each(around).functions, check: _frozen(promised, escaped)})


def _broken(promise: Promise, what: str) -> Body:
    stop = foreign.stop(f"broken_{promise.kind}", f"broken promise: {promise.subject} {what}")
    return (Foreign((), stop, (), promise.location),)


def _power_of_two(expr: Expr, before: list[Stmt]) -> Expr:
    promise = next((p for p in expr.access.promises if p.kind == "pow2"), None) if isinstance(expr, Load) else None
    if not isinstance(expr, Load) or promise is None:
        return expr
    value = Var("promised", Int(expr.access.size * 8, False), temporary=True)
    less = build.binary("-", value, build.ONE)
    wrong = build.binary("||", build.negate(value), build.truth(build.binary("&", value, less)))
    before += (
        Assign(value, Load(expr.address, replace(expr.access, promises=()))),
        If(wrong, _broken(promise, "is PNK_POW2, but is not a power of two")),
    )
    return expr


def _frozen(promised: Promised, escaped: Container[Symbol]) -> Definition:
    def bulk(result: Var | None, name: str, operands: tuple[Expr, ...], item: Object) -> Stmt:
        """A configuration may be over 100 KB. The C library is much the quicker, where it can be used."""
        if item in escaped and not item.pins:
            return Foreign((result,) if result else (), foreign.for_bulk(name), operands)
        return Bulk(result, name, operands, item.location or Location(""))

    taken, differs = Object("frozen_copied", WORD, 8, kind="static"), Var("differs", INT)
    copying: list[Stmt] = [Store(Address(taken), build.ONE, Access(8))]
    comparing: list[Stmt] = []
    for item, found in promised.regions.items():
        copy = Object(f"{item.name}_frozen", item.type, item.size, kind="static")
        for offset, size, promise in (region for region in found if region.promise.kind == "frozen"):
            operands = (build.add(Address(copy), offset), build.add(Address(item), offset), Const(size))
            copying.append(bulk(None, "memmove", operands, item))
            comparing.append(bulk(differs, "memcmp", operands, item))
            comparing.append(If(differs, _broken(promise, "is PNK_FROZEN, but was written after init")))
    return Definition((), (If(Load(Address(taken), Access(8)), tuple(comparing), tuple(copying)), Return()))
