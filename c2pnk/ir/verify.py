"""The rules that every pass keeps. With C2PNK_VERIFY set, as in the tests, they are checked between passes."""

import os
from collections.abc import Callable, Sequence

from c2pnk.ir import build, walk
from c2pnk.ir.nodes import (
    Binary,
    Block,
    Body,
    Bulk,
    Call,
    Const,
    Continue,
    Exit,
    Expr,
    Goto,
    Invoke,
    Label,
    Load,
    Loop,
    Mark,
    Origin,
    Read,
    Routine,
    Stmt,
    Store,
    Var,
    Wrap,
)
from c2pnk.ir.symbols import Function, Program


class BrokenRule(Exception):
    """A fault in the translator, never in its input."""


# Something that only the early stages may hold, with a test for it in a statement.
Form = tuple[str, Callable[[Stmt], bool]]


def _having(test: Callable[[Expr], bool]) -> Callable[[Stmt], bool]:
    return lambda stmt: any(test(part) for operand in walk.operands(stmt) for part in walk.subexpressions(operand))


def _is_shared(node: Load | Read | Store) -> bool:
    return all(target.object is None or not target.object.defined for target in node.access.targets)


GOTO: Form = ("a goto", lambda stmt: isinstance(stmt, Goto | Mark))
INVOKE: Form = ("a call as C has it", lambda stmt: isinstance(stmt, Invoke))
ORIGIN: Form = ("a hint for the points-to analysis", _having(lambda expr: isinstance(expr, Origin)))
BULK: Form = ("a memcpy or its kin", lambda stmt: isinstance(stmt, Bulk))
DIVISION: Form = ("a division", _having(lambda expr: isinstance(expr, Binary) and expr.operator in build.DIVISIONS))
SHIFT: Form = (
    "a shift by a variable",
    _having(lambda expr: isinstance(expr, Binary) and expr.operator in build.SHIFTS and type(expr.right) is not Const),
)
SHARED_LOAD: Form = ("a load of C memory in an expression", _having(lambda e: isinstance(e, Load) and _is_shared(e)))
ROUTINE: Form = ("a routine that is not linked", lambda stmt: isinstance(stmt, Routine))
UNPLACED: Form = ("a statement with no place in the C", lambda stmt: stmt.location is None)


def verify(program: Program, after: str, ended: Sequence[Form]) -> None:
    try:
        _verify(program, ended)
    except BrokenRule as fault:
        raise BrokenRule(f"after {after}: {fault}") from None


def _verify(program: Program, ended: Sequence[Form]) -> None:
    owners: dict[Var, Function] = {}
    for function, definition in program.functions.items():
        _check_labels(function, definition.body, {}, set())
        for stmt in walk.statements(definition.body):
            for what, is_in in ended:
                if is_in(stmt):
                    raise BrokenRule(f"{function.name} still has {what}")
            if isinstance(stmt, Read) and not stmt.access.volatile and SHARED_LOAD not in ended:
                raise BrokenRule(f"{function.name} fixes the place of a plain read before memory is lowered")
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
