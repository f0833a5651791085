"""Removes unreachable code, and those blocks that `if`, `break`, `continue` and `return` can express."""

from c2pnk.ir import build, walk
from c2pnk.ir.nodes import Block, Body, Continue, Exit, If, Label, Loop, Note, Stmt

_SMALL = 6  # code of this size is copied to save a flag
_DEEPEST = 12  # Pancake has no `else if`, so a longer chain of tests reads better with `break`


def tidy(body: Body, ending: Stmt | None = None) -> Body:
    """`ending` is a jump that does the same as running off the end."""
    done: list[Stmt] = []
    for index, stmt in enumerate(body):
        nested = walk.bodies(stmt)
        rest = body[index + 1 : index + _SMALL + 2] if nested else ()
        follows = _what_follows(rest, ending if index + len(rest) + 1 == len(body) else None) if nested else None
        made = _statement(stmt, follows)
        done += made
        if made and not walk.falls_through(made):
            break
    if ending is not None and done and isinstance(ending, Exit | Continue) and done[-1] == ending:
        done.pop()
    return tuple(done)


def unnest(body: Body) -> Body:
    """Where one arm of an `if` jumps away, the other follows the `if`."""

    def statement(stmt: Stmt) -> Body:
        if not isinstance(stmt, If) or not stmt.otherwise:
            return (stmt,)
        if not walk.falls_through(stmt.then):
            return (If(stmt.condition, stmt.then, (), stmt.location), *stmt.otherwise)
        if not walk.falls_through(stmt.otherwise):
            return (If(build.negate(stmt.condition), stmt.otherwise, (), stmt.location), *stmt.then)
        return (stmt,)

    return walk.expand(body, statement)


def _what_follows(rest: Body, ending: Stmt | None) -> Body | None:
    """All that runs after a statement, up to a jump, if that is little."""
    code = walk.without_notes(rest)
    end = next((index for index, stmt in enumerate(code) if isinstance(stmt, walk.JUMPS)), None)
    if end is None and ending is None:
        return None
    found = code[: end + 1] if end is not None else (*code, *((ending,) if ending else ()))
    return None if any(map(walk.bodies, found)) or walk.size(found) > _SMALL else found


def _statement(stmt: Stmt, follows: Body | None) -> Body:
    ending = follows[0] if follows is not None and len(follows) == 1 else None
    match stmt:
        case If():
            known = build.value_of(stmt.condition)
            if known is not None:
                return tidy(stmt.then if known else stmt.otherwise)
            return _branch(If(stmt.condition, tidy(stmt.then, ending), tidy(stmt.otherwise, ending), stmt.location))
        case Loop():
            again = Continue(stmt.label)
            body = tidy(stmt.body, again)
            if walk.falls_through(body) or again in (s for s in walk.statements(body) if isinstance(s, Continue)):
                return (Loop(stmt.label, body, stmt.location),)
            return _block(stmt.label, tidy(body, Exit(stmt.label)), follows)
        case Block():
            return _block(stmt.label, tidy(stmt.body, Exit(stmt.label)), follows)
    return (stmt,)


def _branch(stmt: If) -> Body:
    then, otherwise = walk.without_notes(stmt.then), walk.without_notes(stmt.otherwise)
    if not then and not otherwise:
        return tuple(note for note in stmt.then + stmt.otherwise if isinstance(note, Note) and note.is_spec)
    return (stmt if then else If(build.negate(stmt.condition), stmt.otherwise, stmt.then, stmt.location),)


def _block(label: Label, body: Body, follows: Body | None) -> Body:
    if not walk.count_exits(body, label):
        return body
    copied = None if follows is None else walk.replace_jumps(body, {Exit(label): follows})
    # `continue` and `return` read best as they were written.
    if copied is not None and follows and not isinstance(follows[-1], Exit) and label.name != "return":
        return copied
    sunk = _sink(body, label, 0)
    if sunk is not None:
        return sunk
    return copied if copied is not None else (Block(label, body),)


def _sink(body: Body, label: Label, depth: int) -> Body | None:
    """The body without exits to `label`, which is at its end: what an exit would skip moves into the other arm."""
    index = next((i for i, stmt in enumerate(body) if walk.count_exits((stmt,), label)), None)
    if index is None:
        return body
    stmt, rest = body[index], body[index + 1 :]
    if isinstance(stmt, Loop | Block):
        rest = walk.without_notes(rest)
        if walk.size(rest) > _SMALL or any(map(walk.bodies, rest)):
            return None
        leave = Exit(stmt.label)
        inner = (*stmt.body, leave) if isinstance(stmt, Block) and walk.falls_through(stmt.body) else stmt.body
        if walk.falls_through(rest):
            rest = (*rest, leave)
        rest = walk.replace_jumps(rest, {Exit(label): (leave,)})
        return (*body[:index], type(stmt)(stmt.label, walk.replace_jumps(inner, {leave: rest, Exit(label): (leave,)})))
    if not isinstance(stmt, If):
        return body[:index]
    continuing = [walk.falls_through(arm) for arm in (stmt.then, stmt.otherwise)]
    if depth > _DEEPEST or (all(continuing) and walk.size(rest) > _SMALL):
        return None
    then = _sink(stmt.then + rest if continuing[0] else stmt.then, label, depth + 1)
    otherwise = _sink(stmt.otherwise + walk.relabel(rest) if continuing[1] else stmt.otherwise, label, depth + 1)
    if then is None or otherwise is None:
        return None
    return (*body[:index], *_branch(If(stmt.condition, then, otherwise)))
