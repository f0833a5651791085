"""Stores to neighbouring heap words become one store of a tuple, for which cake works out the address once."""

from dataclasses import replace

from c2pnk.emit.work import Work
from c2pnk.pancake import tree

_MOST = 16
_ZERO = "c2pnk_zero"


def run(work: Work) -> None:
    work.functions = {
        symbol: replace(function, body=merge(function.body)) for symbol, function in work.functions.items()
    }


def merge(body: tuple[tree.Stmt, ...]) -> tuple[tree.Stmt, ...]:
    done: list[tree.Stmt] = []
    for stmt in body:
        if isinstance(stmt, tree.If):
            stmt = replace(stmt, then=merge(stmt.then), otherwise=merge(stmt.otherwise))
        elif isinstance(stmt, tree.While | tree.Block):
            stmt = replace(stmt, body=merge(stmt.body))
        if done and (joined := _joined(done[-1], stmt)):
            done[-1] = joined
        else:
            done.append(stmt)
    return tuple(map(_with_one_zero, done))


def _with_one_zero(stmt: tree.Stmt) -> tree.Stmt:
    """cake loads a constant again for each word that it stores, but keeps one that it does not see through."""
    words = stmt.value.members if isinstance(stmt, tree.Store) and isinstance(stmt.value, tree.Tuple) else ()
    if not isinstance(stmt, tree.Store) or words.count(tree.Number(0)) < 4:
        return stmt
    value = tree.Tuple(tuple(tree.Name(_ZERO) if word == tree.Number(0) else word for word in words))
    zero = tree.Declare(_ZERO, 1, tree.Binary("^", tree.Base(), tree.Base()), location=stmt.location)
    return tree.Block((zero, replace(stmt, value=value)))


def _joined(first: tree.Stmt, second: tree.Stmt) -> tree.Store | None:
    if not (isinstance(first, tree.Store) and isinstance(second, tree.Store) and first.bits == second.bits == 64):
        return None
    words = first.value.members if isinstance(first.value, tree.Tuple) else (first.value,)
    (base, offset), (other, following) = _split(first.address), _split(second.address)
    # The second store must not depend on the first.
    if (
        base != other
        or following != offset + 8 * len(words)
        or _loads(base)
        or _loads(second.value)
        or len(words) == _MOST
    ):
        return None
    return tree.Store(64, first.address, tree.Tuple((*words, second.value)), location=first.location)


def _split(address: tree.Expr) -> tuple[tree.Expr, int]:
    match address:
        case tree.Binary("+", base, tree.Number(offset)):
            return base, offset
    return address, 0


def _loads(expr: tree.Expr) -> bool:
    match expr:
        case tree.Binary():
            return _loads(expr.left) or _loads(expr.right)
        case tree.Macro():
            return expr.name.startswith("LOAD") or any(map(_loads, expr.arguments))
    return not isinstance(expr, tree.Name | tree.Number | tree.Base)
