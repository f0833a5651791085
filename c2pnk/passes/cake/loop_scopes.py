"""Ends scopes before loops, since cake takes every variable that is in scope at a loop to be live throughout it."""

from bisect import bisect_right

from c2pnk.ir import walk
from c2pnk.ir.nodes import Block, Body, Label, Stmt, Var


def close(body: Body) -> Body:
    """Put what comes before a loop in blocks, so that the variables which only it uses are out of scope in the loop.

    One block ends the variables of the loops before, and a second those of the statements since.
    """
    mentions = [walk.mentioned((stmt,)) for stmt in body]
    last = {var: index for index, found in enumerate(mentions) for var in found}
    first = {var: index for index, found in reversed(list(enumerate(mentions))) for var in found}
    done: list[Stmt] = []
    starts: list[int] = []  # in `body`, of each of `done`
    start = 0
    earlier: set[Var] = set()  # the variables up to the last loop

    def enclose(index: int) -> None:
        at = bisect_right(starts, index) - 1
        done[at:], starts[at + 1 :] = [Block(Label("scope"), tuple(done[at:]))], []

    for index, stmt in enumerate(body):
        if not walk.has_loop((stmt,)):
            continue
        ending = {var for var in earlier if last[var] < index}
        cut = max((start, *(last[var] + 1 for var in ending)))
        done, starts = [*done, *body[start:cut]], [*starts, *range(start, cut)]
        if ending and (since := min(first[var] for var in ending)) < starts[-1]:
            enclose(since)
        done, starts = [*done, *body[cut:index]], [*starts, *range(cut, index)]
        if any(last[var] < index for one in body[cut:index] for var in walk.results(one)):
            enclose(cut)
        done.append(walk.map_bodies(stmt, close))
        starts.append(index)
        earlier = (earlier - ending).union(*mentions[start : index + 1])
        earlier, start = {var for var in earlier if last[var] >= index}, index + 1
    return (*done, *body[start:])
