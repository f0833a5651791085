"""Function definitions."""

import re

from c2pnk.base import limits
from c2pnk.frontend import arithmetic, copies, marks, places, statements
from c2pnk.frontend.context import Context
from c2pnk.frontend.libclang import Kind, Node
from c2pnk.frontend.unsupported import TooLarge, Unsupported
from c2pnk.ir import build
from c2pnk.ir.nodes import Assign, Return, Var
from c2pnk.ir.symbols import Definition, Object
from c2pnk.ir.types import Float, Opaque, as_int, is_aggregate, is_scalar
from c2pnk.request.annotation_file import Annotation

# Clang's printer starts a statement's attributes in the first column.
_ATTRIBUTE_RUN = re.compile(
    r"^(?:(?:(?:__attribute__\(\(|\[\[clang::)annotate\(\"c2pnk spec .*? c2pnk end\"\)(?:\)\)|\]\])"
    r"|__attribute__\(\([^\n]*?\)\)|\[\[[^\n]*?\]\]) ?)+",
    re.MULTILINE | re.DOTALL,
)


def define(cx: Context, node: Node) -> Definition:
    """Parameters are, in order: where an aggregate result goes, C's own, and where the variadic arguments are."""
    assert cx.function is not None
    signature, body = cx.function.type, node.body
    if body is None:
        raise Unsupported(node, "a definition without a body")
    _check_size(node, body)
    inside = body.descendants()
    _find_address_taken(cx, inside)
    _find_specs(cx, node, [n for n in inside if n.kind == Kind.ATTRIBUTED])
    if isinstance(signature.result, Opaque):
        raise Unsupported(node, signature.result.what)
    parameters = []
    if is_aggregate(signature.result):
        cx.result_pointer = Var("result")
        parameters.append(cx.result_pointer)
    for index, cursor in enumerate(node.cursor.get_arguments()):
        parameters.append(_parameter(cx, Node(cursor, node.tree), index))
    if signature.variadic:
        cx.variadic_pointer = Var("arguments")
        parameters.append(cx.variadic_pointer)
    cx.statement(body)
    # One in an operand that is never evaluated has no object.
    written = [f"{cx.function.name}_{local.spelling}" for local in inside if local.is_static_local]
    cx.function.can_share_statics &= written == [item.name for item in cx.function.statics] or not cx.function.statics
    cx.emit(Return(build.ZERO if is_scalar(signature.result) else None))
    return Definition(tuple(parameters), tuple(cx.out))


def _check_size(function: Node, body: Node) -> None:
    level, total = [body], 0
    for _ in range(limits.NESTING):
        if not (level := [child for node in level for child in node.children]):
            return
        total += len(level)
        if total > limits.FUNCTION_NODES:
            raise TooLarge(function, f"more than the limit of {limits.FUNCTION_NODES} syntax nodes")
    raise TooLarge(level[0], f"nesting deeper than the limit of {limits.NESTING} levels")


def _parameter(cx: Context, node: Node, index: int) -> Var:
    assert cx.function is not None
    local = statements.declare(cx, node)
    if isinstance(local.type, Opaque):
        raise Unsupported(node, local.type.what)
    # An old-style definition is passed promoted values.
    passed = cx.function.type.parameters[index] if cx.function.type.prototyped else local.type
    if isinstance(local, Var) and as_int(passed) == local.type:
        return local
    if isinstance(passed, Float) and passed.size != local.type.size:
        raise Unsupported(node, "a float parameter in the old style")
    incoming = Var(f"{local.name}_in", as_int(passed))
    value = arithmetic.convert(incoming, as_int(passed), as_int(local.type))
    if not isinstance(local, Object):
        cx.emit(Assign(local, value))
    elif is_scalar(local.type):
        places.write(cx, places.whole(local, node.location), value)
    else:
        copies.copy(cx, places.whole(local, node.location), places.Memory(incoming, local.type, 8, node.location))
    return incoming


def _find_address_taken(cx: Context, nodes: list[Node]) -> None:
    for node in nodes:
        operands = []
        if node.kind == Kind.UNARY and node.operator == "&":
            operands = node.children
        elif node.kind == Kind.ASSEMBLY and (parts := node.assembly()):
            operands = [operand for constraint, operand in parts[1] + parts[2] if re.search("[mQAoV]", constraint)]
        for operand in operands:
            if (named := operand.bare).kind == Kind.NAME:
                cx.address_taken.add(named.referenced.identity)


def _find_specs(cx: Context, node: Node, attributed: list[Node]) -> None:
    """libclang hides a statement's attributes, so they are matched in order with those in the printed function."""
    if not attributed or '"c2pnk ' not in (text := node.pretty()[len(node.pretty(head_only=True)) :]):
        return
    runs = _ATTRIBUTE_RUN.findall(text)
    for stmt, run in zip(attributed, runs, strict=False):
        if found := re.search(r'annotate\("c2pnk (?!spec)(\w+)', run):
            cx.types.misplaced.append((Annotation(found[1], stmt.location), "a statement"))
    if not marks.SPEC.search(text):
        return
    if len(runs) != len(attributed):
        raise Unsupported(attributed[0], "PNK_SPEC on a statement, beside a loop's pragma or an unusual attribute")
    cx.specs = {stmt.identity: marks.SPEC.findall(run) for stmt, run in zip(attributed, runs, strict=True)}
