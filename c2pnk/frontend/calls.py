"""Calls, and the reading of variadic arguments."""

from dataclasses import replace

from c2pnk.base import rules
from c2pnk.frontend import builtins, expressions, lvalues, places
from c2pnk.frontend.context import Context, Unsupported
from c2pnk.frontend.libclang import Kind, Node
from c2pnk.frontend.places import Memory, Place
from c2pnk.frontend.types import decayed, has_own_convention, is_va_list
from c2pnk.ir import build, wrappers
from c2pnk.ir.nodes import Assign, Bulk, Expr, Invoke, Var
from c2pnk.ir.symbols import Function
from c2pnk.ir.types import (
    WORD,
    WORD_BYTES,
    Code,
    Opaque,
    Pointer,
    Record,
    Type,
    Void,
    align_up,
    is_aggregate,
    is_scalar,
)  # fmt: skip


def call(cx: Context, node: Node, wanted: bool = True, into: Expr | None = None) -> Expr:
    designator, *operands = node.operands
    named = expressions.bare(cx, designator)
    result_type = cx.type_of(node)
    callee: Function | Expr
    if named.kind == Kind.NAME and named.referenced.kind == Kind.FUNCTION:
        name = named.spelling
        if name.removeprefix("__builtin_") in rules.NEEDS_C_STACK:
            raise Unsupported(node, f"{name}, which depends on the C stack")
        if name.startswith(("__builtin_", "__sync_", "__atomic_", "__c11_atomic_")):
            return builtins.call(cx, node, name, operands, wanted)
        callee = cx.symbols.function(cx.unit, named.referenced)
        if name in rules.BULK and not callee.defined and len(operands) == len(rules.BULK[name]["roles"]):
            return bulk(cx, node, name, operands, wanted)
        (_, arguments), signature = _arguments(cx, None, operands), cx.type_of(named)
    else:
        if any(is_va_list(expressions.bare(cx, operand).clang_type) for operand in operands):
            raise Unsupported(node, "a va_list in a call through a pointer")
        if has_own_convention(designator.clang_type):
            raise Unsupported(node, "a call through a pointer with a calling convention of its own")
        pointer, arguments = _arguments(cx, expressions.value(cx, designator), operands)
        assert pointer is not None
        callee, signature = pointer, expressions.element_of(node, decayed(cx.type_of(designator)))
    if isinstance(result_type, Opaque) or not isinstance(signature, Code):
        raise Unsupported(node, result_type.what if isinstance(result_type, Opaque) else "a call of this kind")
    if is_aggregate(result_type) and into is None:
        into = lvalues.scratch(cx, node, "unused").address
    hint = callee.name if isinstance(callee, Function) else "call"
    result = cx.variable(f"{hint}_result", result_type) if wanted and is_scalar(result_type) else None
    types = tuple(decayed(cx.type_of(operand)) for operand in operands)
    fixed = len(signature.parameters) if signature.variadic else None
    cx.emit(Invoke(result, callee, arguments, types, result_type, into, fixed, node.location))
    return result or build.ZERO


def arguments_of(cx: Context, operands: list[Node]) -> tuple[Expr, ...]:
    return _arguments(cx, None, operands)[1]


def _arguments(cx: Context, pointer: Expr | None, operands: list[Node]) -> tuple[Expr | None, tuple[Expr, ...]]:
    """Evaluate from left to right, keeping each value safe from the side effects of those after it."""
    parts = [cx.apart(lambda operand=operand: _argument(cx, operand)) for operand in operands]  # type: ignore[misc]
    if pointer is not None:
        pointer = cx.before(pointer, tuple(stmt for before, _ in parts for stmt in before))
    values = []
    for index, (before, found) in enumerate(parts):
        cx.emit(*before)
        later = tuple(stmt for statements, _ in parts[index + 1 :] for stmt in statements)
        if not isinstance(found, Memory):
            values.append(cx.before(found, later, cx.type_of(operands[index])))
            continue
        # The callee copies an aggregate on entry, a word at a time, so it is given an aligned and private one.
        item, offset = build.direct(found.address) or (None, 0)
        if later or found.volatile or item is None or item.kind != "local" or offset % WORD_BYTES:
            found = lvalues.snapshot(cx, operands[index], found, "argument")
        values.append(found.address)
    return pointer, tuple(values)


def _argument(cx: Context, node: Node) -> Expr | Memory:
    return lvalues.memory(cx, node) if is_aggregate(cx.type_of(node)) else expressions.value(cx, node)


def bulk(cx: Context, node: Node, name: str, operands: list[Node], wanted: bool) -> Expr:
    writes, result_type = rules.writes(name), cx.type_of(node)
    arguments = arguments_of(cx, operands)
    if wanted and writes:
        arguments = (cx.once(arguments[0]), *arguments[1:])
    result = None if writes else cx.variable(f"{name}_result", result_type)
    cx.emit(Bulk(result, name, arguments, node.location, wrappers.for_bulk(name)))
    return result or arguments[0]


def va_cursor(cx: Context, node: Node) -> Place:
    """The first word of a `va_list`, whatever the target makes of it, points at the next argument."""
    type_ = cx.type_of(node)
    if isinstance(type_, Pointer) and not isinstance(type_.pointee, Void):
        return Memory(cx.once(expressions.value(cx, node)), WORD, WORD_BYTES, node.location, "argument")
    found = places.pinned_down(cx, lvalues.place(cx, expressions.bare(cx, node)))
    return found if isinstance(found, Var) else replace(found, type=WORD)


def set_cursor(cx: Context, cursor: Place, value: Expr) -> None:
    if isinstance(cursor, Var):
        cx.emit(Assign(cursor, value))
    else:
        places.write(cx, cursor, value)


def next_argument(cx: Context, node: Node) -> Memory:
    type_: Type = cx.type_of(node)
    cursor = va_cursor(cx, node.operands[-1])
    address = cx.keep(places.read(cx, cursor), "argument")
    set_cursor(cx, cursor, build.add(address, align_up(type_.size, WORD_BYTES)))
    return Memory(address, type_, WORD_BYTES, node.location, type_.name if isinstance(type_, Record) else "argument")
