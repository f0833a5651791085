"""Gives values variables of their own, so that propagation can find them again. Substitution undoes the rest."""

from c2pnk.analysis.homes import Homes
from c2pnk.ir import build, walk
from c2pnk.ir.nodes import Address, Assign, Binary, Body, Const, Expr, If, Load, Stmt, Store, Var, Wrap
from c2pnk.ir.types import Int


def loads(body: Body, homes: Homes, addresses: bool = True) -> Body:
    """Give each load and each stored value a variable, so that it can be used again. The address of an object in
    C memory is a load too."""

    def load(expr: Expr, before: list[Stmt]) -> Expr:
        if isinstance(expr, Load):
            var = Var(expr.access.name or "value", expr.access.holds or Int(expr.access.size * 8, False))
        elif addresses and isinstance(expr, Address) and homes.in_c(expr.object):
            var = Var(f"{expr.object.name}_address")
        else:
            return expr
        before.append(Assign(var, expr))
        return var

    def statement(stmt: Stmt) -> Body:
        if isinstance(stmt, If):
            return (If(build.truth(stmt.condition), stmt.then, stmt.otherwise),)
        if (
            isinstance(stmt, Store)
            and not isinstance(stmt.value, Var | Const)
            and homes.space(stmt.access.targets) == "heap"
        ):
            var = Var(stmt.access.name or "value")
            return (Assign(var, stmt.value), Store(stmt.address, var, stmt.access))
        return (stmt,)

    return walk.expand(walk.extract(body, load), statement)


def in_loops(body: Body, homes: Homes | None = None) -> Body:
    """In a function with a loop, name the arithmetic and, given `homes`, the loads again."""
    return _parts(loads(body, homes) if homes else body) if walk.has_loop(body) else body


def _parts(body: Body) -> Body:
    """Give each piece of arithmetic a variable too, apart from a constant that is added last."""

    def part(expr: Expr, before: list[Stmt]) -> Expr:
        if not isinstance(expr, Binary | Wrap) or build.is_truth(expr) or build.split_offset(expr)[0] is not expr:
            return expr
        name = next((inner.name for inner in walk.subexpressions(expr) if isinstance(inner, Var)), "")
        var = Var(f"{name.removesuffix('_part')}_part" if name else "part")
        before.append(Assign(var, expr))
        return var

    return walk.extract(body, part)
