"""Gives each access the form that its memory needs.

Afterwards every `Load` is of the heap and every `Read` of C memory. Where the analysis could not tell, a routine
tests the address.
"""

from dataclasses import replace

from c2pnk.analysis.homes import Homes, Space
from c2pnk.ir import build, walk
from c2pnk.ir.nodes import Access, Assign, Body, Const, Expr, Load, Read, Routine, Stmt, Store, Var
from c2pnk.ir.types import WORD_BYTES, Int


def phase(access: Access) -> int | None:
    """The address modulo 8, if that is known. Only objects on the heap are sure to be placed as this assumes."""
    found = {
        ((target.object.pin or 0) + target.offset) % WORD_BYTES if target.object and not target.stride % 8 else None
        for target in access.targets
    }
    return found.pop() if len(found) == 1 else None


def is_aligned(access: Access) -> bool:
    known = phase(access)
    return access.aligned if known is None else known % access.size == 0


def is_plain_32(node: Load | Store) -> bool:
    """Whether `ld32` or `st32` can do a heap access. They cannot mention a local variable."""
    operands = (node.address, node.value) if isinstance(node, Store) else (node.address,)
    local = any(not var.is_global for operand in operands for var in walk.variables(operand))
    return node.access.size == 4 and is_aligned(node.access) and phase(node.access) is not None and not local


def lower(body: Body, homes: Homes, fast: bool, strict_alignment: bool) -> Body:
    def space_of(stmt: Read | Store) -> Space:
        """A volatile member of a packed struct keeps its width. If that may fault, or is a word's, which Pancake
        needs to be aligned, the routine tests for it too."""
        access, address = stmt.access, build.value_of(stmt.address)
        aligned = access.aligned if address is None else not address % access.size
        matters = strict_alignment or access.size == WORD_BYTES
        return "any" if matters and access.volatile and not aligned else homes.space(access.targets)

    def load(expr: Expr, before: list[Stmt]) -> Expr:
        if not isinstance(expr, Load):
            return expr
        access, space = expr.access, homes.space(expr.access.targets)
        var = Var(access.name or "value", Int(access.size * 8, False), temporary=True)
        if space == "heap":
            if access.size == 1 or (is_aligned(access) and (access.size == 8 or phase(access) is not None)):
                return expr
            if not (fast and access.size == 4 and is_aligned(access)):
                return Load(_kept(expr.address, before), access)  # a macro reads it by bytes
            before.append(Routine(var, "load32", (expr.address,)))
        elif space == "any":
            before.append(Routine(var, f"load{access.size * 8}_any", (expr.address,)))
        elif access.aligned or access.size == 1:
            same = (
                stmt for stmt in before if not fast and type(stmt) is Read and Load(stmt.address, stmt.access) == expr
            )
            if earlier := next(same, None):  # in the same statement
                return earlier.var
            before.append(Read(var, expr.address, access))
        else:
            before.append(Routine(var, f"load{access.size * 8}_unaligned", (expr.address,)))
        return var

    def statement(stmt: Stmt) -> Body:
        if isinstance(stmt, Assign) and isinstance(value := stmt.value, Load) and not stmt.var.is_global:
            direct = value.access.aligned and homes.space(value.access.targets) == "shared"
            return (Read(stmt.var, value.address, value.access) if direct else stmt,)
        if not isinstance(stmt, Read | Store):
            return (stmt,)
        space, bits = space_of(stmt), stmt.access.size * 8
        if isinstance(stmt, Read):
            if space == "heap":
                return (Assign(stmt.var, Load(stmt.address, replace(stmt.access, volatile=False))),)
            return (stmt if space == "shared" else Routine(stmt.var, f"load{bits}_any", (stmt.address,)),)
        if space == "any":
            routine = f"store{bits}_any"
        elif space == "shared":
            routine = "" if stmt.access.aligned or stmt.access.volatile or bits == 8 else f"store{bits}_unaligned"
        elif bits == 8 or (is_aligned(stmt.access) and (bits == 64 or phase(stmt.access) is not None)):
            routine = ""
        else:
            routine = "store32" if bits == 32 and is_aligned(stmt.access) else f"store{bits}_bytes"
        return (Routine(None, routine, (stmt.address, stmt.value)) if routine else stmt,)

    return walk.extract(walk.expand(body, statement), load)


def _kept(address: Expr, before: list[Stmt]) -> Expr:
    """A macro repeats its argument, so one that holds a load is worked out first."""
    if not walk.reads_memory(address):
        return address
    base, offset = build.split_offset(address)
    var = Var("address", temporary=True)
    before.append(Assign(var, base))
    return build.binary("+", var, Const(offset))
