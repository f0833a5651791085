"""`&&`, `||` and `?:`. Pancake evaluates both sides, so a side that could fault or have an effect goes in an `if`."""

from c2pnk.frontend import copies, floats
from c2pnk.frontend.context import Context
from c2pnk.frontend.libclang import Kind, Node
from c2pnk.frontend.places import Memory
from c2pnk.ir import build, walk
from c2pnk.ir.nodes import Assign, Binary, Body, Const, Expr, If, Load
from c2pnk.ir.types import BOOL, INT, Float, Int128, Type, Void


def test(cx: Context, node: Node) -> Expr:
    """A word that is not zero just when the condition holds."""
    if isinstance(cx.type_of(node), Int128 | Float):
        return cx.value(node, BOOL)
    return cx.value(node)


def _harmless(expr: Expr) -> bool:
    """Whether it may be evaluated where the C would not: it cannot fault, and it reads nothing shared."""
    for part in walk.subexpressions(expr):
        if isinstance(part, Binary) and part.operator in build.DIVISIONS and not build.value_of(part.right):
            return False
        if isinstance(part, Load):
            place = build.direct(part.address)
            if place is None or place[0].must_be_in_c or not build.cannot_fault(part):
                return False
    return True


def logical(cx: Context, node: Node) -> Expr:
    both = node.operator == "&&"
    left = test(cx, node.children[0])
    if (known := build.value_of(left)) is not None:
        return build.truth(test(cx, node.children[1])) if bool(known) == both else build.const(not both)
    later, right = cx.apart(lambda: test(cx, node.children[1]))
    if not later and _harmless(right):
        return Binary(node.operator, left, right)
    result = cx.variable("both" if both else "either", INT)
    cx.emit(Assign(result, build.const(not both)))
    cx.emit(If(left if both else build.negate(left), (*later, Assign(result, build.truth(right)))))
    return result


def conjuncts(cx: Context, node: Node) -> list[tuple[Body, Expr]]:
    """A condition as steps that must all hold in turn: statements to run, then a test."""
    inner = node.stands_for
    if inner is not None:
        return conjuncts(cx, inner)
    if node.kind != Kind.BINARY or node.operator != "&&":
        return [cx.apart(lambda: test(cx, node))]
    steps = conjuncts(cx, node.children[0])
    for before, right in conjuncts(cx, node.children[1]):
        if not before and _harmless(right):
            steps[-1] = (steps[-1][0], Binary("&&", steps[-1][1], right))
        else:
            steps.append((before, right))
    return steps


def for_effect(cx: Context, node: Node) -> None:
    first, *arms = node.children
    condition = test(cx, first)
    if node.kind == Kind.BINARY and node.operator == "||":
        condition = build.negate(condition)
    known = build.value_of(condition)
    then = cx.body(lambda: cx.effect(arms[0])) if known != 0 else ()
    otherwise = cx.body(lambda: cx.effect(arms[1])) if len(arms) == 2 and not known else ()
    cx.emit(If(condition, then, otherwise))


def choose(cx: Context, node: Node, type_: Type) -> Expr:
    if isinstance(type_, Void):
        for_effect(cx, node)
        return build.ZERO
    first, yes, no = node.children
    condition = test(cx, first)
    if (known := build.value_of(condition)) is not None:
        return cx.value(yes if known else no, type_)
    result = cx.variable("choice", type_)

    def arm(chosen: Node) -> Body:
        return cx.body(lambda: cx.assign(result, cx.value(chosen, type_), 0))

    match arms := (arm(yes), arm(no)):
        case (Assign(_, Const(0 | 1 as one, "")),), (Assign(_, Const(other, "")),) if other == 1 - one:
            return build.truth(condition) if one else build.negate(condition)
    cx.emit(If(condition, *arms))
    return result


def choose_aggregate(cx: Context, node: Node) -> Memory:
    first, yes, no = node.children
    result = copies.scratch(cx, node, "choice")

    def arm(chosen: Node) -> Body:
        return cx.body(lambda: copies.copy(cx, result, cx.memory(chosen)))

    condition = test(cx, first)
    cx.emit(If(condition, arm(yes), arm(no)))
    return result


def is_elvis(node: Node) -> bool:
    """GNU's `a ?: b` lists `a`, then the test and the value that are made from it, then `b`."""
    if len(node.children) != 4 or not all(child.is_expression for child in node.children):
        return False
    shared = node.children[0].identity
    return all(any(n.identity == shared for n in child.descendants()) for child in node.children[1:3])


def elvis(cx: Context, node: Node, type_: Type) -> Expr:
    first, source = node.children[0], cx.type_of(node.children[0])
    common = cx.keep(cx.value(first), "first", source)
    result = cx.variable("choice", type_)
    otherwise = cx.body(lambda: cx.emit(Assign(result, cx.value(node.children[3], type_))))
    chosen = cx.body(lambda: cx.emit(Assign(result, floats.convert(cx, node, common, source, type_))))
    cx.emit(If(floats.convert(cx, node, common, source, BOOL), chosen, otherwise))
    return result
