"""Gives a place in the C to each statement that a pass made up: that of the statement which it leads up to."""

from dataclasses import replace
from functools import partial

from c2pnk.base.diagnostics import Location
from c2pnk.ir import walk
from c2pnk.ir.nodes import Body, Loop, Read, Stmt, Store


def fill(body: Body, around: Location) -> Body:
    done: list[Stmt] = []
    following = next((stmt.location for stmt in reversed(body) if stmt.location), around)
    for stmt in reversed(body):
        part = stmt.access if isinstance(stmt, Read | Store) else stmt.label if isinstance(stmt, Loop) else stmt
        following = stmt.location or part.location or following
        stmt = walk.map_bodies(stmt, partial(fill, around=following))
        done.append(stmt if stmt.location else replace(stmt, location=following))
    return tuple(reversed(done))
