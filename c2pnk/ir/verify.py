"""The rules that every pass keeps. With C2PNK_VERIFY set, as in the tests, they are checked between passes."""

import os
import sys

from c2pnk.ir import build, printer, walk
from c2pnk.ir.nodes import Block, Body, Call, Const, Continue, Exit, Goto, Label, Load, Loop, Mark, Var, Wrap
from c2pnk.ir.symbols import Function, Program


class BrokenRule(Exception):
    """A fault in the translator, never in its input."""


def verify(program: Program) -> None:
    owners: dict[Var, Function] = {}
    for function, definition in program.functions.items():
        _check_labels(function, definition.body, {}, set())
        for stmt in walk.statements(definition.body):
            if isinstance(stmt, Goto | Mark):
                raise BrokenRule(f"{function.name} still has a goto")
            if isinstance(stmt, Call):
                callee = program.functions.get(stmt.callee)
                if callee is None or len(callee.parameters) != len(stmt.arguments):
                    raise BrokenRule(f"{function.name} calls {stmt.callee.name} wrongly")
        for expr in (*walk.expressions(definition.body), *walk.assigned(definition.body), *definition.parameters):
            match expr:
                case Var(is_global=False) if owners.setdefault(expr, function) is not function:
                    raise BrokenRule(f"{function.name} shares the variable {expr.name}")
                case Const() if build.signed(expr.value) != expr.value:
                    raise BrokenRule(f"{function.name} has a constant that is not a word")
                case Load() if expr.access.volatile or expr.access.size not in (1, 2, 4, 8):
                    raise BrokenRule(f"{function.name} has a load that is volatile or of no machine width")
                case Wrap() if not 0 < expr.type.bits < 64:
                    raise BrokenRule(f"{function.name} wraps to {expr.type.bits} bits")


def _check_labels(function: Function, body: Body, enclosing: dict[Label, bool], seen: set[Label]) -> None:
    for stmt in body:
        inner = enclosing
        if isinstance(stmt, Loop | Block):
            if stmt.label in seen:
                raise BrokenRule(f"{function.name} defines the label {stmt.label.name} twice")
            seen.add(stmt.label)
            inner = {**enclosing, stmt.label: isinstance(stmt, Loop)}
        if isinstance(stmt, Exit) and stmt.label not in enclosing:
            raise BrokenRule(f"{function.name} leaves {stmt.label.name} from outside it")
        if isinstance(stmt, Continue) and not enclosing.get(stmt.label):
            raise BrokenRule(f"{function.name} restarts {stmt.label.name}, which is not a loop around it")
        for nested in walk.bodies(stmt):
            _check_labels(function, nested, inner, seen)


def is_verifying() -> bool:
    return bool(os.environ.get("C2PNK_VERIFY"))


def verified(program: Program) -> Program:
    if os.environ.get("C2PNK_PRINT_IR"):
        print(printer.show(program), file=sys.stderr)
    if is_verifying():
        verify(program)
    return program
