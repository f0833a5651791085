"""Recursion, by induction on the depth of calls: one invariant holds at each call, and another at each return.

The two sides' calls are paired by the function's name, so one ends only if the other does. A local that is still in
memory at a recursive call is beyond this.
"""

from functools import cache

from c2pnk.prove import reads
from c2pnk.prove.code import Function, Step, Unknown
from c2pnk.prove.invariants import Invariant
from c2pnk.prove.machine import Urge
from c2pnk.prove.product import Failure, Product
from c2pnk.prove.state import FORGOTTEN, Frame, State, merge

Open = tuple[Invariant, Invariant, list[tuple[Invariant, State]]]  # at calls, at returns, and what they must cover


class Prover(Product):
    _open: dict[Function, Open] = {}  # noqa: RUF012  (it is replaced, and never changed)

    def recursive_call(self, states: list[State]) -> list[State]:
        function = states[0].target.frames[-1].function
        urge = Urge(is_forced=True, callee=function.name)
        paired = merge([after for state in states for after, _ in self.follow([state], urge)])
        outermost = [after for state in paired if len(state.source.frames) == 1 for after in self.lead(state)]
        return outermost + [self._summarised(state, function) for state in paired if len(state.source.frames) > 1]

    def _summarised(self, state: State, function: Function) -> State:
        self._in_step(state, state.source.frames[-1].at == 0 and state.has_moved)
        state.key()  # which forgets the locals that are dead
        alone, is_inner = state.copy(), function in self._open
        for side in (alone.source, alone.target):
            owned = (t.data[0] for frame in side.frames[:-1] for n, t in frame.variables.items() if n[:6] == "!local")
            for item in owned if is_inner else ():
                if item.kind != "private" or side.memory.pop(item, FORGOTTEN) is not FORGOTTEN:
                    raise Failure(state, Unknown(f"recursion, while the local {item.name} is in memory"))
            side.frames[:-1] = [Frame(_caller(side.frames[-1].function, len(side.frames[-2].step.to)), {})]
        if is_inner:
            calls, returns, met = self._open[function]
            met.append((calls, alone))
        else:
            returns = self._induction(alone, function)
        after = returns.instance(state.serial)
        for side, result in ((state.source, after.source), (state.target, after.target)):
            self._leave(side)
            side.memory |= result.memory
            results = map(result.frames[0].value, result.frames[0].step.args)
            side.frames[-1].variables.update(zip(side.frames[-1].step.to, results, strict=True))
            side.frames[-1].at += 1
        state.facts, state.serial, state.has_moved = state.facts | after.facts, after.serial, True
        return state

    def _induction(self, first: State, function: Function) -> Invariant:
        """Gives what holds at every return."""
        outer = self._open
        while True:
            calls, returns = self.guide.summary(first.copy())
            if returns.serial > first.serial:
                raise Failure(first, Unknown("recursion, with a guess about returns that speaks of one call"))
            met = [(calls, first)]
            self._open = outer | {function: (calls, returns, met)}
            try:
                back = self.run(self.lead(calls.instance(first.serial)), lambda position: len(position) > 1)
            finally:
                self._open = outer
            for state, _ in [end for one in back for end in self.follow([one], Urge(is_forced=True))]:
                self._in_step(state, len(state.source.frames) == 1)
                met.append((returns, state))
            answers = [self.guide.keeps(invariant, state.copy()) for invariant, state in met[1:]]
            if all(answers):
                self.confirm(met)
                return returns

    def _in_step(self, state: State, is_in_step: bool) -> None:
        self.settle(state)
        if not is_in_step or reads.waiting(state):
            raise Failure(state, Unknown("recursion that the two sides do not go through in step"))
        state.reads = ()


@cache
def _caller(callee: Function, results: int) -> Function:
    """Stands for whichever function made the call, and only holds the results."""
    names = tuple(f"result{n}" for n in range(results))
    widths = dict(zip(names, callee.signature.results if callee.signature else (), strict=False))
    return Function("", (), [Step("call", names), Step("wait", (), names), Step("return")], widths=widths)
