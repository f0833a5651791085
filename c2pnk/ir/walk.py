"""Generic traversals of the IR."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import replace

from c2pnk.ir import build
from c2pnk.ir.nodes import (
    Assign,
    Binary,
    Block,
    Body,
    Bulk,
    Call,
    Continue,
    Exit,
    Expr,
    Foreign,
    Goto,
    If,
    Invoke,
    Label,
    Load,
    Loop,
    Note,
    Origin,
    Read,
    Return,
    Routine,
    Stmt,
    Store,
    Var,
    Wrap,
)  # fmt: skip
from c2pnk.ir.symbols import Function

ExprMap = Callable[[Expr], Expr]
JUMPS = (Exit, Continue, Return, Goto)


def subexpressions(expr: Expr) -> list[Expr]:
    """The expression and everything in it, parents first."""
    found = [expr]
    for node in found:
        if isinstance(node, Binary):
            found += (node.left, node.right)
        elif isinstance(node, (Wrap, Origin)):
            found.append(node.operand)
        elif isinstance(node, Load):
            found.append(node.address)
    return found


def variables(expr: Expr) -> set[Var]:
    return {node for node in subexpressions(expr) if isinstance(node, Var)}


def reads_memory(expr: Expr) -> bool:
    return any(isinstance(n, Load) or (isinstance(n, Var) and n.is_global) for n in subexpressions(expr))


def map_children(expr: Expr, change: ExprMap) -> Expr:
    if isinstance(expr, Binary):
        left, right = change(expr.left), change(expr.right)
        return expr if left is expr.left and right is expr.right else build.binary(expr.operator, left, right)
    if isinstance(expr, Wrap):
        operand = change(expr.operand)
        return expr if operand is expr.operand else build.wrap(operand, expr.type)
    if isinstance(expr, Load):
        address = change(expr.address)
        return expr if address is expr.address else Load(address, expr.access)
    if isinstance(expr, Origin):
        return Origin(change(expr.operand), expr.kind)
    return expr


def bottom_up(change: ExprMap) -> ExprMap:
    def visit(expr: Expr) -> Expr:
        return change(map_children(expr, visit))

    return visit


def substitute(values: Mapping[Var, Expr]) -> ExprMap:
    return bottom_up(lambda expr: values.get(expr, expr) if isinstance(expr, Var) else expr)


def operands(stmt: Stmt) -> tuple[Expr, ...]:
    """The expressions that a statement itself evaluates, without those of nested statements."""
    match stmt:
        case Assign():
            return (stmt.value,)
        case If():
            return (stmt.condition,)
        case Store():
            return (stmt.address, stmt.value)
        case Read():
            return (stmt.address,)
        case Foreign() if stmt.buffer is not None:
            return (*stmt.arguments, stmt.buffer)
        case Call() | Foreign() | Bulk() | Routine():
            return stmt.arguments
        case Return() if stmt.value is not None:
            return (stmt.value,)
        case Invoke():
            pointer = () if isinstance(stmt.callee, Function) else (stmt.callee,)
            return (*pointer, *stmt.arguments, *(() if stmt.into is None else (stmt.into,)))
    return ()


def map_operands(stmt: Stmt, change: ExprMap) -> Stmt:
    match stmt:
        case Assign():
            return Assign(stmt.var, change(stmt.value))
        case If():
            return If(change(stmt.condition), stmt.then, stmt.otherwise)
        case Store():
            return Store(change(stmt.address), change(stmt.value), stmt.access)
        case Read():
            return Read(stmt.var, change(stmt.address), stmt.access)
        case Call() | Foreign() | Bulk() | Routine():
            return replace(stmt, arguments=tuple(map(change, stmt.arguments)))
        case Return() if stmt.value is not None:
            return Return(change(stmt.value))
        case Invoke():
            callee = stmt.callee if isinstance(stmt.callee, Function) else change(stmt.callee)
            into = None if stmt.into is None else change(stmt.into)
            return replace(stmt, callee=callee, arguments=tuple(map(change, stmt.arguments)), into=into)
    return stmt


def results(stmt: Stmt) -> tuple[Var, ...]:
    """The variables that a statement itself assigns."""
    if isinstance(stmt, (Assign, Read)):
        return (stmt.var,)
    if isinstance(stmt, (Invoke, Call, Bulk, Routine)):
        return () if stmt.result is None else (stmt.result,)
    return stmt.results if isinstance(stmt, Foreign) else ()


def map_results(stmt: Stmt, change: Callable[[Var], Var]) -> Stmt:
    match stmt:
        case Assign():
            return Assign(change(stmt.var), stmt.value)
        case Read():
            return Read(change(stmt.var), stmt.address, stmt.access)
        case Invoke() | Call() | Bulk() | Routine() if stmt.result is not None:
            return replace(stmt, result=change(stmt.result))
        case Foreign():
            return replace(stmt, results=tuple(map(change, stmt.results)))
    return stmt


def bodies(stmt: Stmt) -> tuple[Body, ...]:
    if isinstance(stmt, If):
        return (stmt.then, stmt.otherwise)
    return (stmt.body,) if isinstance(stmt, (Loop, Block)) else ()


def map_bodies(stmt: Stmt, change: Callable[[Body], Body]) -> Stmt:
    if isinstance(stmt, If):
        return If(stmt.condition, change(stmt.then), change(stmt.otherwise))
    if isinstance(stmt, (Loop, Block)):
        return type(stmt)(stmt.label, change(stmt.body))
    return stmt


def statements(body: Iterable[Stmt]) -> list[Stmt]:
    """Every statement at any depth, in source order."""
    found: list[Stmt] = []
    pending = list(body)[::-1]
    while pending:
        stmt = pending.pop()
        found.append(stmt)
        if isinstance(stmt, If):
            pending += stmt.otherwise[::-1]
            pending += stmt.then[::-1]
        elif isinstance(stmt, (Loop, Block)):
            pending += stmt.body[::-1]
    return found


def expressions(body: Iterable[Stmt]) -> Iterator[Expr]:
    for stmt in statements(body):
        for operand in operands(stmt):
            yield from subexpressions(operand)


def assigned(body: Iterable[Stmt]) -> set[Var]:
    return {var for stmt in statements(body) for var in results(stmt)}


def expand(body: Body, change: Callable[[Stmt], Iterable[Stmt]]) -> Body:
    """Replace each statement by any number of others, innermost first."""

    def visit(inner: Body) -> Body:
        found: list[Stmt] = []
        for stmt in inner:
            found += change(map_bodies(stmt, visit))
        return tuple(found)

    return visit(body)


def map_expressions(body: Body, change: ExprMap) -> Body:
    return expand(body, lambda stmt: (map_operands(stmt, change),))


def extract(body: Body, change: Callable[[Expr, list[Stmt]], Expr]) -> Body:
    """Rewrite every expression bottom-up; `change` may add statements to run before the one that it is in."""
    before: list[Stmt] = []
    visit = bottom_up(lambda expr: change(expr, before))

    def statement(stmt: Stmt) -> list[Stmt]:
        before.clear()
        changed = map_operands(stmt, visit)
        return [*before, changed]

    return expand(body, statement)


def relabel(body: Body) -> Body:
    """A copy whose blocks and loops have labels of their own."""
    labels = {s.label: Label(s.label.name) for s in statements(body) if isinstance(s, (Loop, Block))}

    def change(stmt: Stmt) -> Body:
        if isinstance(stmt, (Loop, Block, Exit, Continue)) and stmt.label in labels:
            return (replace(stmt, label=labels[stmt.label]),)
        return (stmt,)

    return expand(body, change) if labels else body


def count_exits(body: Iterable[Stmt], label: Label) -> int:
    return sum(isinstance(stmt, Exit) and stmt.label is label for stmt in statements(body))


def without_notes(body: Iterable[Stmt]) -> Body:
    return tuple(stmt for stmt in body if not isinstance(stmt, Note))


def falls_through(body: Body) -> bool:
    """Whether control can run off the end, judged by the last statement."""
    last = next((stmt for stmt in reversed(body) if not isinstance(stmt, Note)), None)
    match last:
        case If():
            return falls_through(last.then) or falls_through(last.otherwise)
        case Block():
            return falls_through(last.body) or count_exits(last.body, last.label) > 0
        case Loop():
            return count_exits(last.body, last.label) > 0
    return not isinstance(last, JUMPS)


def size(body: Iterable[Stmt]) -> int:
    """Roughly how many instructions the statements become."""
    total = 0
    for stmt in statements(body):
        if not isinstance(stmt, (Note, Block)):
            total += 8 if isinstance(stmt, (Call, Foreign, Bulk, Routine)) else 1
            total += sum(len(subexpressions(operand)) // 2 for operand in operands(stmt))
    return total


def replace_jumps(body: Body, replacements: Mapping[Stmt, Body]) -> Body:
    def change(stmt: Stmt) -> Body:
        return relabel(replacements[stmt]) if isinstance(stmt, JUMPS) and stmt in replacements else (stmt,)

    return expand(body, change)


def mentioned(body: Body) -> set[Var]:
    return {expr for expr in expressions(body) if isinstance(expr, Var)} | assigned(body)


def has_loop(body: Iterable[Stmt]) -> bool:
    return any(isinstance(stmt, Loop) for stmt in statements(body))


def calls_out(body: Iterable[Stmt]) -> bool:
    return any(isinstance(stmt, (Call, Foreign, Bulk, Routine)) for stmt in statements(body))


def accesses(body: Iterable[Stmt]) -> Iterator[Load | Read | Store]:
    for stmt in statements(body):
        if isinstance(stmt, (Read, Store)):
            yield stmt
        for operand in operands(stmt):
            yield from (node for node in subexpressions(operand) if isinstance(node, Load))


def last_value(var: Var, before: list[Stmt]) -> Expr | None:
    """An expression that equals the variable after these statements, if the last to assign it gives one."""
    changed: set[Var] = set()
    for stmt in reversed(before):
        if isinstance(stmt, Assign) and stmt.var is var:
            return stmt.value if variables(stmt.value).isdisjoint({var, *changed}) else None
        changed |= assigned((stmt,))
        if var in changed:
            break
    return None
