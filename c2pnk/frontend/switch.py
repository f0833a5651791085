"""`switch`, as tests that jump to labels. A case that nothing falls into or out of is put right under its test."""

from c2pnk.frontend import arithmetic, copies, places, spelling
from c2pnk.frontend.context import Context
from c2pnk.frontend.libclang import Kind, Node
from c2pnk.frontend.unsupported import Unsupported
from c2pnk.ir import build, walk
from c2pnk.ir.nodes import Binary, Block, Body, Const, Exit, Expr, Goto, If, Label, Mark, Note, Stmt, Var
from c2pnk.ir.types import LONG, WORD, Int128, Type, as_int


def _cases(node: Node) -> list[Node]:
    found = [node] if node.kind in (Kind.CASE, Kind.DEFAULT) else []
    return found + [case for child in node.children if child.kind != Kind.SWITCH for case in _cases(child)]


def _matches(cx: Context, case: Node, subject: Expr, type_: Type) -> Expr:
    def bound(node: Node) -> Const:
        named = node.bare
        source = named if isinstance(cx.type_of(node), Int128) else node
        number = build.wrapped(arithmetic.constant_bits(source), as_int(cx.type_of(source)))
        number = build.wrapped(number, as_int(type_))
        if named.kind == Kind.NAME:
            return Const(number, named.spelling, None, cx.unit.written(named.referenced))
        if named.kind != Kind.BINARY and (name := cx.unit.constant_name(named)):
            return Const(number, name, None, cx.unit.written(cx.unit.macro_uses[named.written_at].referenced))
        return spelling.of_literal(named, Const(number))

    low, *high = map(bound, case.children[:-1])
    if not high:
        return build.binary("==", subject, low)
    span = (
        high[0].value - low.value
        if as_int(type_).signed
        else (high[0].value & build.ALL_BITS) - (low.value & build.ALL_BITS)
    )
    return build.binary("<=+", build.binary("-", subject, low), build.const(span)) if span >= 0 else build.ZERO


def _narrowed(cx: Context, selector: Node, cases: list[Node]) -> tuple[Expr, Expr]:
    """A 128-bit selector as one word, and whether that word is its whole value."""
    for case in (case for case in cases if case.kind == Kind.CASE):
        label = case.children[0].bare
        type_ = cx.type_of(label)
        too_large = isinstance(type_, Int128) or (type_ == WORD and build.signed(arithmetic.constant_bits(label)) < 0)
        if too_large or len(case.children) > 2:
            raise Unsupported(case, "a case of a 128-bit switch that is not one small number")
    wide = copies.snapshot(cx, selector, cx.memory(selector), "selector")
    low, high = (cx.keep(places.read(cx, wide.part(offset, LONG)), "selector", LONG) for offset in (0, 8))
    return low, build.binary("==", high, build.binary(">>", low, Const(63)))


def translate(cx: Context, node: Node) -> None:
    selector, inside = node.children
    type_ = cx.type_of(selector)
    in_range: Expr = build.ONE
    if isinstance(type_, Int128):
        subject, in_range = _narrowed(cx, selector, _cases(inside))
        type_ = LONG
    else:
        subject = cx.value(selector)
    if not isinstance(subject, Var | Const):
        subject = cx.keep(subject, "selector", type_)
    end = Label("switch")
    cx.breaks.append(end)
    body = cx.body(lambda: cx.statement(inside))
    cx.breaks.pop()
    tests = {cx.label(c): _matches(cx, c, subject, type_) if c.kind == Kind.CASE else None for c in _cases(inside)}

    # Split the body where a run of labels starts.
    arms: list[tuple[list[Label], list[Stmt]]] = [([], [])]
    for stmt in (*body, Exit(end)):
        if not (isinstance(stmt, Mark) and stmt.label in tests):
            arms[-1][1].append(stmt)
        elif arms[-1][0] and not walk.without_notes(arms[-1][1]):
            arms[-1][0].append(stmt.label)
        else:
            arms.append(([stmt.label], []))

    dispatch: list[Stmt] = []
    default: Body = (Exit(end),)
    rest = list(arms[0][1]) if len(arms) == 1 or not all(isinstance(s, Note) for s in arms[0][1]) else []
    groups: list[tuple[list[Label], Body]] = []
    fallen_into = any(isinstance(stmt, Mark) for stmt in walk.statements(rest))
    for labels, arm in arms[1:]:
        falls_out = walk.falls_through(tuple(arm))
        if fallen_into or falls_out or any(isinstance(stmt, Mark) for stmt in walk.statements(arm)):
            groups.append((labels, (Goto(labels[0]),)))
            rest += (Mark(labels[0]), *arm)
            fallen_into = falls_out or not isinstance(walk.without_notes(arm)[-1], walk.JUMPS)
        else:
            groups.append((labels, tuple(arm)))
    outermost = {label for labels, _ in groups for label in labels}
    groups += [([label], (Goto(label),)) for label in tests if label not in outermost]
    for labels, action in groups:
        conditions = [test for label in labels if (test := tests[label]) is not None]
        if len(conditions) < len(labels):
            default = action
            continue
        condition = conditions[0]
        for other in conditions[1:]:
            condition = Binary("||", condition, other)
        dispatch.append(If(condition if in_range is build.ONE else Binary("&&", in_range, condition), action))
    cx.emit(Block(end, (*dispatch, *default, *rest)))
