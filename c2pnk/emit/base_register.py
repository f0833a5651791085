"""Keeps `@base` in a variable between calls, which saves an instruction on most heap accesses."""

from c2pnk.emit.file_scope import FileScope
from c2pnk.ir import build, walk
from c2pnk.ir.nodes import Access, Address, Assign, Binary, Body, Const, Expr, Load, Stmt, Target, Var
from c2pnk.ir.symbols import Object
from c2pnk.ir.types import VOID, WORD_BYTES

BASE = Object("base", VOID, 0, kind="static")  # its address is `@base` itself
_SLOT = Access(WORD_BYTES, targets=frozenset({Target(BASE)}))


def use(body: Body, scope: FileScope, heap: Var | None = None) -> Body:
    """A variable that lived across a call or a loop would cost more than it saves, so each stretch has its own."""
    done: list[Stmt] = []

    def change(expr: Expr) -> Expr:
        nonlocal heap
        match expr:
            # cake adds `@base` to an index in one instruction as it is.
            case Binary("+", Address(item), index) if not scope.homes.in_c(item) and build.value_of(index) is None:
                return Binary("+", expr.left, change(index))
        if not isinstance(expr, Address):
            return walk.map_children(expr, change)
        if heap is None:
            heap = Var("heap")
            done.append(Assign(heap, Address(BASE)))
        place = scope.heap.placed[expr.object]
        address = Binary("+", heap, Const(place.offset, scope.offsets[expr.object]))
        return Load(address, _SLOT) if place.kind == "address" else address

    for stmt in body:
        stmt = stmt if walk.has_loop((stmt,)) else walk.map_operands(stmt, change)
        outer = None if walk.has_loop((stmt,)) else heap
        done.append(walk.map_bodies(stmt, lambda nested: use(nested, scope, outer)))  # noqa: B023
        heap = None if walk.has_loop((stmt,)) or _may_call(stmt) else heap
    return tuple(done)


def _may_call(stmt: Stmt) -> bool:
    """On a path that goes on to the next statement."""
    arms = walk.bodies(stmt)
    return any(walk.calls_out(arm) and walk.falls_through(arm) for arm in arms) if arms else walk.calls_out((stmt,))
