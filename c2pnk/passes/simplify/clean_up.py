"""Propagation, and the removal of what it leaves behind. The other passes of -O2 rely on it."""

from c2pnk.analysis.effects import Effects
from c2pnk.ir.nodes import Body
from c2pnk.ir.symbols import Function
from c2pnk.passes.lower import blocks
from c2pnk.passes.simplify import dead_code, propagate


class CleanUp:
    """It runs several times, and does nothing to a body that is still as it left it."""

    def __init__(self, effects: Effects) -> None:
        self._effects = effects
        self._last: dict[Function, Body] = {}

    def run(self, function: Function, body: Body) -> Body:
        if body != self._last.get(function):
            self._last[function] = blocks.unnest(blocks.tidy(dead_code.remove(propagate.run(body, self._effects))))
        return self._last[function]
