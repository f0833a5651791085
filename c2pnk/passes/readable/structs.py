"""A local struct that has to be on the heap gets a variable of its own name, which holds its address. Its
initialiser does not store a zero twice."""

from collections import Counter

from c2pnk.analysis.homes import Homes
from c2pnk.ir import build, walk
from c2pnk.ir.nodes import Address, Assign, Body, Stmt, Store, Var
from c2pnk.ir.symbols import Object
from c2pnk.ir.types import Record


def name(body: Body, homes: Homes) -> Body:
    if not any(type(expr) is Address and expr.object.kind == "local" for expr in walk.expressions(body)):
        return body
    body = _zero_once(body, homes)
    uses = Counter(expr.object for expr in walk.expressions(body) if type(expr) is Address)
    wanted = (item for item in uses if item.kind == "local" and isinstance(item.type, Record) and uses[item] > 1)
    variables = {item: Var(item.name) for item in wanted if not homes.in_c(item)}
    if not variables:
        return body
    use = walk.bottom_up(lambda expr: variables.get(expr.object, expr) if type(expr) is Address else expr)

    def declare(body: Body, left: set[Object]) -> Body:
        """Each of `left` has all its uses in this body."""
        done: list[Stmt] = []
        for stmt in body:
            inner = [_uses(arm, left) for arm in walk.bodies(stmt)]
            nested = [{item for item, count in counts.items() if count == uses[item]} for counts in inner]
            here = [item for item in _uses((stmt,), left) if not any(item in items for items in nested)]
            done += (Assign(variables[item], Address(item), stmt.location) for item in here)
            left, arms = left.difference(here, *nested), iter(nested)
            done.append(walk.map_bodies(walk.map_operands(stmt, use), lambda arm: declare(arm, next(arms))))  # noqa: B023
        return tuple(done)

    return declare(body, set(variables))


def _zero_once(body: Body, homes: Homes) -> Body:
    """`= { 0 }` clears the object, and then sets its first member."""
    done: list[Stmt] = []
    cleared: set[tuple[Object, int]] = set()
    for stmt, following in zip(body, (*body[1:], None), strict=False):
        place = build.direct(stmt.address) if isinstance(stmt, Store) and stmt.value == build.ZERO else None
        if not place or not isinstance(stmt, Store) or place[0].kind != "local" or homes.in_c(place[0]):
            cleared.clear()
        elif (bytes_ := {(place[0], place[1] + n) for n in range(stmt.access.size)}) - cleared:
            cleared |= bytes_
        elif stmt.location == done[-1].location and not _goes_on(stmt, following):
            continue
        done.append(walk.map_bodies(stmt, lambda inner: _zero_once(inner, homes)))
    return tuple(done)


def _goes_on(store: Store, following: Stmt | None) -> bool:
    """Whether the initialiser lists another member."""
    if not isinstance(following, Store) or following.location != store.location:
        return False
    return build.split_offset(following.address)[0] == build.split_offset(store.address)[0]


def _uses(body: Body, items: set[Object]) -> Counter[Object]:
    found = walk.expressions(body) if items else ()
    return Counter(expr.object for expr in found if type(expr) is Address and expr.object in items)
