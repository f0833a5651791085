"""Calls."""

from c2pnk.base import rules
from c2pnk.frontend import arithmetic, builtins, copies
from c2pnk.frontend.context import Context
from c2pnk.frontend.libclang import Kind, Node
from c2pnk.frontend.operands import pointer_and_arguments
from c2pnk.frontend.types import decayed, has_own_convention, is_va_list
from c2pnk.frontend.unsupported import Unsupported
from c2pnk.ir import build
from c2pnk.ir.nodes import Expr, Invoke
from c2pnk.ir.symbols import Function
from c2pnk.ir.types import (
    Code,
    Opaque,
    is_aggregate,
    is_scalar,
)  # fmt: skip


def call(cx: Context, node: Node, wanted: bool = True, into: Expr | None = None) -> Expr:
    designator, *operands = node.operands
    named = designator.bare
    result_type = cx.type_of(node)
    callee: Function | Expr
    if named.kind == Kind.NAME and named.referenced.kind == Kind.FUNCTION:
        name = named.spelling
        if name.removeprefix("__builtin_") in rules.NEEDS_C_STACK:
            raise Unsupported(node, f"{name}, which depends on the C stack")
        if name.startswith(("__builtin_", "__sync_", "__atomic_", "__c11_atomic_")):
            return builtins.call(cx, node, name, operands, wanted)
        callee = cx.symbols.function(cx.unit, named.referenced)
        is_bulk = name in rules.BULK and len(operands) == len(rules.BULK[name]["roles"])
        if is_bulk and cx.symbols.is_standard(callee):
            return builtins.bulk(cx, node, name, operands, wanted)
        (_, arguments), signature = pointer_and_arguments(cx, None, operands), cx.type_of(named)
    else:
        if any(is_va_list(operand.bare.clang_type) for operand in operands):
            raise Unsupported(node, "a va_list in a call through a pointer")
        if has_own_convention(designator.clang_type):
            raise Unsupported(node, "a call through a pointer with a calling convention of its own")
        pointer, arguments = pointer_and_arguments(cx, cx.value(designator), operands)
        assert pointer is not None
        callee, signature = pointer, arithmetic.element_of(node, decayed(cx.type_of(designator)))
    if isinstance(result_type, Opaque) or not isinstance(signature, Code):
        raise Unsupported(node, result_type.what if isinstance(result_type, Opaque) else "a call of this kind")
    if is_aggregate(result_type) and into is None:
        into = copies.scratch(cx, node, "unused").address
    name = callee.name if isinstance(callee, Function) else named.spelling or "answer"
    result = cx.variable(name, result_type) if wanted and is_scalar(result_type) else None
    types = tuple(decayed(cx.type_of(operand)) for operand in operands)
    fixed = len(signature.parameters) if signature.variadic else None
    cx.emit(Invoke(result, callee, arguments, types, result_type, into, fixed, node.location))
    return result or build.ZERO
