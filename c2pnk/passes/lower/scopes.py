"""Puts each variable's declaration in the smallest scope that is right.

Afterwards a variable's first assignment, in the order of the text, can serve as its declaration.
"""

from collections import defaultdict
from itertools import count

from c2pnk.analysis.liveness import Liveness
from c2pnk.ir import build, walk
from c2pnk.ir.nodes import Assign, Body, Loop, Note, Stmt, Var
from c2pnk.ir.symbols import Definition

# The way to a statement: its index in a body, after the index and arm of each statement around it.
Path = tuple[int, ...]


def declare(definition: Definition) -> Body:
    first: dict[Var, tuple[Path, Stmt]] = {}
    scope: dict[Var, Path] = {}
    loops: dict[Path, Loop] = {}

    def scan(body: Body, outer: Path) -> None:
        for index, stmt in enumerate(body):
            read = (node for operand in walk.operands(stmt) for node in walk.subexpressions(operand))
            for var in (*read, *walk.results(stmt)):
                if isinstance(var, Var) and not var.is_global and var not in definition.parameters:
                    first.setdefault(var, ((*outer, index), stmt))
                    scope[var] = _common(scope.get(var, outer), outer)
            if isinstance(stmt, Loop):
                loops[*outer, index, 0] = stmt
            for arm, nested in enumerate(walk.bodies(stmt)):
                scan(nested, (*outer, index, arm))

    scan(definition.body, ())
    live = Liveness(definition.body, lambda _: False)
    wanted: dict[Path, list[Var]] = defaultdict(list)
    for var, (path, stmt) in first.items():
        around = (scope[var][:depth] for depth in range(2, len(scope[var]) + 1, 2))
        # A value that survives from one iteration to the next is declared outside the loop.
        home = next((inner[:-2] for inner in around if inner in loops and live.before(loops[inner], var)), scope[var])
        if len(path) > len(home) + 1 or var in walk.used(stmt):
            wanted[path[: len(home) + 1]].append(var)
    return _insert(definition.body, (), wanted)


def _common(first: Path, second: Path) -> Path:
    same = next(
        (at for at, (a, b) in enumerate(zip(first, second, strict=False)) if a != b), min(len(first), len(second))
    )
    return first[: same - same % 2]


def _insert(body: Body, outer: Path, wanted: dict[Path, list[Var]]) -> Body:
    done: list[Stmt] = []
    for index, stmt in enumerate(body):
        at = len(done)
        while at and isinstance(note := done[at - 1], Note) and note.is_spec:
            at -= 1
        done[at:at] = [Assign(var, build.ZERO) for var in wanted.get((*outer, index), ())]
        done.append(_with_bodies(stmt, (*outer, index), wanted))
    return tuple(done)


def _with_bodies(stmt: Stmt, path: Path, wanted: dict[Path, list[Var]]) -> Stmt:
    arms = count()
    return walk.map_bodies(stmt, lambda nested: _insert(nested, (*path, next(arms)), wanted))
