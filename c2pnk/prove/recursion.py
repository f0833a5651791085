"""Recursion, by induction on the depth of calls: one invariant holds at each call, and another at each return.

The two sides' calls are paired by the function's name, so one ends only if the other does. A local that is still in
memory at a recursive call is beyond this.
"""

from c2pnk.prove import invariants, reads
from c2pnk.prove.code import Function, Step, Unknown
from c2pnk.prove.invariants import Invariant, Lessons
from c2pnk.prove.link import Linked
from c2pnk.prove.machine import Urge
from c2pnk.prove.product import Failure, Product
from c2pnk.prove.solver import Solver
from c2pnk.prove.state import FORGOTTEN, Frame, State, merge
from c2pnk.prove.terms import ZERO


class Prover(Product):
    def __init__(self, linked: Linked, solver: Solver) -> None:
        super().__init__(linked, solver)
        self._open: dict[Function, tuple[Invariant, Invariant, list[bool]]] = {}

    def recursive_call(self, states: list[State]) -> list[State]:
        function = states[0].target.frames[-1].function
        urge = Urge(is_forced=True, callee=function.name)
        paired = merge([after for state in states for after, _ in self.follow([state], urge)])
        return [self._summarised(state, function) for state in paired]

    def _summarised(self, state: State, function: Function) -> State:
        self._settle(state, state.source.frames[-1].at == 0 and state.has_moved)
        state.key()  # which forgets the locals that are dead
        alone, is_inner = state.copy(), function in self._open
        for side in (alone.source, alone.target):
            owned = (t.data[0] for frame in side.frames[:-1] for n, t in frame.variables.items() if n[:6] == "!local")
            for item in owned if is_inner else ():
                if item.kind != "private" or side.memory.pop(item, FORGOTTEN) is not FORGOTTEN:
                    raise Failure(state, Unknown(f"recursion, while the local {item.name} is in memory"))
            side.frames[:-1] = [Frame(self._caller(len(side.frames[-2].step.to)), {})]
        if is_inner:
            calls, returns, answers = self._open[function]
            answers.append(self._covers(calls, alone))
        else:
            returns = self._induction(alone, function)
        after = returns.base.copy()
        after.facts, after.serial = state.facts, max(state.serial, after.serial)
        returns.state(after)
        for side, result in ((state.source, after.source), (state.target, after.target)):
            self._leave(side)
            side.memory |= result.memory
            results = map(result.frames[0].value, result.frames[0].step.args)
            side.frames[-1].variables.update(zip(side.frames[-1].step.to, results, strict=True))
            side.frames[-1].at += 1
        state.facts, state.serial, state.has_moved = after.facts, after.serial, True
        return state

    def _induction(self, first: State, function: Function) -> Invariant:
        """Gives what holds at every return. It is taken to cover a return that changes nothing and gives zeros."""
        idle = first.copy()
        for side in (idle.source, idle.target):
            self._leave(side)
            side.frames = [Frame(side.frames[0].function, dict.fromkeys(side.frames[0].step.to, ZERO), 1)]
        signature = first.source.frames[-1].function.signature
        idle.source.frames[0].function.widths.update(
            zip(idle.source.frames[0].variables, signature.results if signature else (), strict=True)
        )
        lessons = Lessons(), Lessons()
        while True:
            calls, returns, answers = self._open[function] = (
                Invariant(self, lessons[0], first.copy()), Invariant(self, lessons[1], idle.copy()), [True],
            )  # fmt: skip
            start = calls.state(first.copy())
            back = self.run(self.lead(start), lambda position: len(position) > 1)
            for state, _ in [end for one in back for end in self.follow([one], Urge(is_forced=True))]:
                self._settle(state, len(state.source.frames) == 1)
                answers.append(self._covers(returns, state))
            if all(answers):
                del self._open[function]
                return returns

    def _caller(self, results: int) -> Function:
        """Stands for whichever function made the call, and only holds the results."""
        names = tuple(f"result{n}" for n in range(results))
        return Function("", (), [Step("call", names), Step("wait", (), names), Step("return")])

    def _settle(self, state: State, is_in_step: bool) -> None:
        if not is_in_step or reads.waiting(state):
            raise Failure(state, Unknown("recursion that the two sides do not go through in step"))
        self.pay(state)
        state.reads = ()
        invariants.tidy(state)

    def _covers(self, invariant: Invariant, state: State) -> bool:
        for side, base in ((state.source, invariant.base.source), (state.target, invariant.base.target)):
            side.frames[0].function = base.frames[0].function
        if state.key() != invariant.base.key():
            raise Failure(state, Unknown("recursion in which what is initialised differs from call to call"))
        return invariant.covers(state)
