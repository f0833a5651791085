"""Generic traversals of the IR.

Translation spends most of its time here, so these test `type(node) is`, which is much quicker than `match`.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import replace
from functools import partial

from c2pnk.base.diagnostics import Location
from c2pnk.ir import build
from c2pnk.ir.nodes import (
    Address,
    Apply,
    Assign,
    Barrier,
    Binary,
    Block,
    Body,
    Bulk,
    Call,
    CodeAddress,
    Const,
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
    Mark,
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
from c2pnk.ir.symbols import Definition, Function

ExprMap = Callable[[Expr], Expr]
JUMPS = (Exit, Continue, Return, Goto)
CALLS = (Call, Foreign, Bulk, Routine)
_NESTING = frozenset({If, Loop, Block})
_LEAVES = frozenset({Const, Var, Address, CodeAddress})
_WITHOUT_OPERANDS = frozenset({Loop, Block, Exit, Continue, Note, Barrier, Goto, Mark})
_WITHOUT_RESULTS = _WITHOUT_OPERANDS | {If, Store, Return}


def subexpressions(expr: Expr) -> list[Expr]:
    """The expression and everything in it, parents first."""
    found = [expr]
    for node in found:
        if type(node) is Binary:
            found += (node.left, node.right)
        elif type(node) is Load:
            found.append(node.address)
        elif type(node) is Wrap or type(node) is Origin:
            found.append(node.operand)
        elif type(node) is Apply:
            found += node.arguments
    return found


def variables(expr: Expr) -> set[Var]:
    if type(expr) is Var:
        return {expr}
    if type(expr) is Binary:
        return variables(expr.left) | variables(expr.right)
    if type(expr) is Load:
        return variables(expr.address)
    if type(expr) is Apply:
        return set().union(*map(variables, expr.arguments))
    return variables(expr.operand) if type(expr) is Wrap or type(expr) is Origin else set()


def reads_memory(expr: Expr) -> bool:
    return any(isinstance(n, Load) or (isinstance(n, Var) and n.is_global) for n in subexpressions(expr))


def map_children(expr: Expr, change: ExprMap) -> Expr:
    if type(expr) is Binary:
        left, right = change(expr.left), change(expr.right)
        return expr if left is expr.left and right is expr.right else build.binary(expr.operator, left, right)
    if type(expr) is Load:
        address = change(expr.address)
        return expr if address is expr.address else Load(address, expr.access)
    if type(expr) is Wrap:
        operand = change(expr.operand)
        return expr if operand is expr.operand else build.wrap(operand, expr.type)
    if type(expr) is Apply:
        return replace(expr, arguments=tuple(map(change, expr.arguments)))
    return Origin(change(expr.operand), expr.kind, expr.stride) if type(expr) is Origin else expr


def rewrite(change: ExprMap, expr: Expr) -> Expr:
    """Apply `change` to every part of an expression, children first, and never to what it has given back."""
    if type(expr) is Binary:
        left, right = rewrite(change, expr.left), rewrite(change, expr.right)
        if left is expr.left and right is expr.right:
            return change(expr)
        made = build.binary(expr.operator, left, right)
        whole = type(made) is Binary and made.left is left and made.right is right
        return made if not whole and (_is_part(made, left) or _is_part(made, right)) else change(made)
    if type(expr) is Wrap:
        operand = rewrite(change, expr.operand)
        made = expr if operand is expr.operand else build.wrap(operand, expr.type)
        return made if made is operand else change(made)
    return change(expr if type(expr) in _LEAVES else map_children(expr, bottom_up(change)))


def _is_part(part: Expr, whole: Expr) -> bool:
    """Folding keeps an operand, or strips constants from its right: `(n + 1) - 1` is the `n` inside."""
    return part is whole or (type(whole) is Binary and _is_part(part, whole.left))


def bottom_up(change: ExprMap) -> ExprMap:
    return partial(rewrite, change)


def substitute(values: Mapping[Var, Expr]) -> ExprMap:
    return bottom_up(lambda expr: values.get(expr, expr) if type(expr) is Var else expr)


def without_macros(expr: Expr) -> Expr:
    def expand_one(part: Expr) -> Expr:
        if type(part) is not Apply:
            return part
        return substitute(dict(zip(part.parameters, part.arguments, strict=True)))(part.value)

    return rewrite(expand_one, expr)


def without_origins(expr: Expr) -> Expr:
    return rewrite(lambda part: part.operand if type(part) is Origin else part, expr)


def operands(stmt: Stmt) -> tuple[Expr, ...]:
    """The expressions that a statement itself evaluates, without those of nested statements."""
    if type(stmt) is Assign:
        return (stmt.value,)
    if type(stmt) is If:
        return (stmt.condition,)
    if type(stmt) is Store:
        return (stmt.address, stmt.value)
    if type(stmt) in _WITHOUT_OPERANDS:
        return ()
    match stmt:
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
    if type(stmt) is Assign:
        return Assign(stmt.var, change(stmt.value), stmt.location)
    if type(stmt) is If:
        return If(change(stmt.condition), stmt.then, stmt.otherwise, stmt.location)
    if type(stmt) is Store:
        return Store(change(stmt.address), change(stmt.value), stmt.access, stmt.location)
    if type(stmt) in _WITHOUT_OPERANDS:
        return stmt
    match stmt:
        case Read():
            return Read(stmt.var, change(stmt.address), stmt.access, stmt.location)
        case Foreign():
            return Foreign(stmt.results, stmt.wrapper, tuple(map(change, stmt.arguments)), stmt.location, stmt.buffer)
        case Call():
            return Call(stmt.result, stmt.callee, tuple(map(change, stmt.arguments)), stmt.location)
        case Bulk() | Routine():
            return replace(stmt, arguments=tuple(map(change, stmt.arguments)))
        case Return() if stmt.value is not None:
            return Return(change(stmt.value), stmt.location)
        case Invoke():
            callee = stmt.callee if isinstance(stmt.callee, Function) else change(stmt.callee)
            into = None if stmt.into is None else change(stmt.into)
            return replace(stmt, callee=callee, arguments=tuple(map(change, stmt.arguments)), into=into)
    return stmt


def results(stmt: Stmt) -> tuple[Var, ...]:
    """The variables that a statement itself assigns."""
    if type(stmt) is Assign or type(stmt) is Read:
        return (stmt.var,)
    if type(stmt) in _WITHOUT_RESULTS:
        return ()
    if isinstance(stmt, (Invoke, Call, Bulk, Routine)):
        return () if stmt.result is None else (stmt.result,)
    return stmt.results if type(stmt) is Foreign else ()


def map_results(stmt: Stmt, change: Callable[[Var], Var]) -> Stmt:
    match stmt:
        case Assign():
            return Assign(change(stmt.var), stmt.value, stmt.location)
        case Read():
            return Read(change(stmt.var), stmt.address, stmt.access, stmt.location)
        case Invoke() | Call() | Bulk() | Routine() if stmt.result is not None:
            return replace(stmt, result=change(stmt.result))
        case Foreign():
            return replace(stmt, results=tuple(map(change, stmt.results)))
    return stmt


def bodies(stmt: Stmt) -> tuple[Body, ...]:
    if type(stmt) is If:
        return (stmt.then, stmt.otherwise)
    return (stmt.body,) if type(stmt) is Loop or type(stmt) is Block else ()


def map_bodies(stmt: Stmt, change: Callable[[Body], Body]) -> Stmt:
    if type(stmt) is If:
        return If(stmt.condition, change(stmt.then), change(stmt.otherwise), stmt.location)
    if type(stmt) is Loop or type(stmt) is Block:
        return type(stmt)(stmt.label, change(stmt.body), stmt.location)
    return stmt


def statements(body: Iterable[Stmt]) -> list[Stmt]:
    """Every statement at any depth, in source order."""
    return _gather(body, [])


def _gather(body: Iterable[Stmt], found: list[Stmt]) -> list[Stmt]:
    for stmt in body:
        found.append(stmt)
        if type(stmt) is If:
            _gather(stmt.otherwise, _gather(stmt.then, found))
        elif type(stmt) is Loop or type(stmt) is Block:
            _gather(stmt.body, found)
    return found


def expressions(body: Iterable[Stmt]) -> list[Expr]:
    found: list[Expr] = []
    for stmt in statements(body):
        for operand in operands(stmt):
            found += (operand,) if type(operand) in _LEAVES else subexpressions(operand)
    return found


def used(stmt: Stmt) -> set[Var]:
    """The variables that a statement itself reads."""
    found: set[Var] = set()
    for operand in operands(stmt):
        found |= variables(operand)
    return found


def values_given(definition: Definition) -> dict[Var, list[Expr | None]]:
    """What each variable is assigned, in source order. None stands for an argument, or the result of a call or read."""
    found: dict[Var, list[Expr | None]] = defaultdict(list, {parameter: [None] for parameter in definition.parameters})
    for stmt in statements(definition.body):
        for var in results(stmt):
            found[var].append(stmt.value if type(stmt) is Assign else None)
    return found


def assigned(body: Iterable[Stmt]) -> set[Var]:
    return {var for stmt in statements(body) for var in results(stmt)}


def expand(body: Body, change: Callable[[Stmt], Iterable[Stmt]]) -> Body:
    """Replace each statement by any number of others, innermost first."""
    found: list[Stmt] = []
    for stmt in body:
        if type(stmt) is If:
            otherwise = stmt.otherwise and expand(stmt.otherwise, change)
            stmt = If(stmt.condition, expand(stmt.then, change), otherwise, stmt.location)
        elif type(stmt) is Loop or type(stmt) is Block:
            stmt = type(stmt)(stmt.label, expand(stmt.body, change), stmt.location)
        found += change(stmt)
    return tuple(found)


def locate(body: Iterable[Stmt], location: Location) -> None:
    """Give a place in the C to new statements. It is the one thing that is ever added to a finished node."""
    for stmt in body:
        if stmt.location is None:
            object.__setattr__(stmt, "location", location)
            if type(stmt) is Loop:
                stmt.label.location = location
            for inner in bodies(stmt):
                locate(inner, location)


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
    labels = {s.label: replace(s.label) for s in statements(body) if type(s) is Loop or type(s) is Block}

    def change(stmt: Stmt) -> Body:
        if isinstance(stmt, (Loop, Block, Exit, Continue)) and stmt.label in labels:
            return (replace(stmt, label=labels[stmt.label]),)
        return (stmt,)

    return expand(body, change) if labels else body


def count_exits(body: Iterable[Stmt], label: Label) -> int:
    return len([stmt for stmt in statements(body) if type(stmt) is Exit and stmt.label is label])


def without_notes(body: Iterable[Stmt]) -> Body:
    return tuple(stmt for stmt in body if not isinstance(stmt, Note))


def falls_through(body: Body) -> bool:
    """Whether control can run off the end, judged by the last statement."""
    for last in reversed(body):
        if type(last) is If:
            return falls_through(last.then) or falls_through(last.otherwise)
        if type(last) is Block or type(last) is Loop:
            return (type(last) is Block and falls_through(last.body)) or count_exits(last.body, last.label) > 0
        if type(last) is not Note:
            return type(last) not in JUMPS
    return True


def size(body: Iterable[Stmt]) -> int:
    """Roughly how many instructions the statements become."""
    total = 0
    for stmt in statements(body):
        if not isinstance(stmt, (Note, Block)):
            total += 8 if type(stmt) in CALLS else 1
            total += sum(len(subexpressions(operand)) // 2 for operand in operands(stmt))
    return total


def replace_jumps(body: Body, replacements: Mapping[Stmt, Body]) -> Body:
    def change(stmt: Stmt) -> Body:
        return relabel(replacements[stmt]) if isinstance(stmt, JUMPS) and stmt in replacements else (stmt,)

    return expand(body, change)


def mentioned(body: Body) -> set[Var]:
    return {expr for expr in expressions(body) if type(expr) is Var} | assigned(body)


def has_loop(body: Iterable[Stmt]) -> bool:
    for stmt in body:
        if type(stmt) is Loop or (type(stmt) is Routine and stmt.inline == "loop"):
            return True
        if type(stmt) in _NESTING and any(map(has_loop, bodies(stmt))):
            return True
    return False


def is_call(stmt: Stmt) -> bool:
    return type(stmt) in CALLS and not (type(stmt) is Routine and stmt.inline)


def calls_out(body: Iterable[Stmt]) -> bool:
    return any(any(map(calls_out, bodies(stmt))) if type(stmt) in _NESTING else is_call(stmt) for stmt in body)


def accesses(body: Iterable[Stmt]) -> Iterator[Load | Read | Store]:
    for stmt in statements(body):
        if type(stmt) is Read or type(stmt) is Store:
            yield stmt
        for operand in operands(stmt):
            if type(operand) not in _LEAVES:
                yield from [node for node in subexpressions(operand) if type(node) is Load]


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
