"""Who calls whom among the translated functions."""

from collections.abc import Callable, Hashable, Iterable
from dataclasses import replace
from typing import TypeVar

from c2pnk.ir import walk
from c2pnk.ir.nodes import Call
from c2pnk.ir.symbols import Function, Program

T = TypeVar("T", bound=Hashable)


def reach(roots: Iterable[T], following: Callable[[T], Iterable[T]]) -> dict[T, T | None]:
    """Everything reachable, breadth first, each with what it was first reached from."""
    found: dict[T, T | None] = dict.fromkeys(roots)
    order = list(found)
    for node in order:
        for successor in following(node):
            if successor not in found:
                found[successor] = node
                order.append(successor)
    return found


def path_to(node: T, reached: dict[T, T | None]) -> list[T]:
    path = [node]
    while (earlier := reached.get(path[-1])) is not None and earlier not in path:
        path.append(earlier)
    return path[::-1]


class CallGraph:
    def __init__(self, program: Program) -> None:
        self.callees = {
            function: [stmt.callee for stmt in walk.statements(definition.body) if isinstance(stmt, Call)]
            for function, definition in program.functions.items()
        }
        self.groups: list[list[Function]] = []  # of functions that call each other; callees come first
        self._find_groups()
        self.recursive = {f for group in self.groups for f in group if len(group) > 1 or f in self.callees[f]}

    def reached_from(self, roots: Iterable[Function]) -> dict[Function, Function | None]:
        return reach(roots, self.callees.__getitem__)

    def _find_groups(self) -> None:
        """Tarjan's algorithm."""
        lowest: dict[Function, int] = {}
        stack: list[Function] = []

        def visit(function: Function) -> None:
            depth = lowest[function] = len(stack)
            stack.append(function)
            for callee in self.callees[function]:
                if callee not in lowest:
                    visit(callee)
                lowest[function] = min(lowest[function], lowest[callee])
            if lowest[function] == depth:
                self.groups.append(stack[depth:])
                lowest.update(dict.fromkeys(stack[depth:], len(self.callees)))
                del stack[depth:]

        for function in self.callees:
            if function not in lowest:
                visit(function)


def without_unused(program: Program) -> Program:
    used = CallGraph(program).reached_from(function for function in program.functions if function.is_entry)
    return replace(program, functions={f: d for f, d in program.functions.items() if f in used})
