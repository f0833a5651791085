"""Ends scopes before loops, since cake takes every variable that is in scope at a loop to be live throughout it."""

from c2pnk.ir import walk
from c2pnk.ir.nodes import Block, Body, Label, Stmt, Var


def close(body: Body) -> Body:
    """Put what comes before a loop in blocks, so that the variables which only it uses are out of scope in the loop.

    One block ends the variables of the loops before, and a second those of the statements since.
    """
    mentions = [walk.mentioned((stmt,)) for stmt in body]
    last = {var: index for index, found in enumerate(mentions) for var in found}
    done: list[Stmt] = []
    start = 0
    earlier: set[Var] = set()  # the variables up to the last loop
    for index, stmt in enumerate(body):
        if not walk.has_loop((stmt,)):
            continue
        ending = {var for var in earlier if last[var] < index}
        cut = max((start, *(last[var] + 1 for var in ending)))
        since = body[cut:index]
        ends_some = any(last[var] < index for one in since for var in walk.results(one))
        done += body[start:cut]
        done = [Block(Label("scope"), tuple(done))] if ending and len(done) > 1 else done
        done += (Block(Label("scope"), since),) if ends_some else since
        done.append(walk.map_bodies(stmt, close))
        earlier = (earlier - ending).union(*mentions[cut : index + 1], *mentions[start:cut])
        earlier, start = {var for var in earlier if last[var] >= index}, index + 1
    return (*done, *body[start:])
