"""Atomics. A load or a store is a shared access between fences; a read-modify-write is done by the glue."""

import re
from collections.abc import Callable
from dataclasses import replace

from c2pnk.frontend import arithmetic, places
from c2pnk.frontend.context import Context
from c2pnk.frontend.libclang import Node
from c2pnk.frontend.operands import arguments_of
from c2pnk.frontend.places import Memory
from c2pnk.frontend.unsupported import Unsupported
from c2pnk.ir import build, foreign
from c2pnk.ir.foreign import Atomic, Wrapper
from c2pnk.ir.nodes import Assign, Barrier, Exit, Expr, Foreign, If, Label, Loop, Var
from c2pnk.ir.types import BOOL, Int, Pointer, as_int

_OPERATORS = {"add": "+", "sub": "-", "and": "&", "or": "|", "xor": "^", "nand": "&"}
_FETCH = re.compile(rf"(fetch_(?:and_)?)?({'|'.join(_OPERATORS)}|min|max)(?(1)|_(?:and_)?fetch)")
_BYTE = Int(8, False)


def _order(value: Expr) -> int:
    """An order that is only known at run time gets the strongest."""
    order = build.value_of(value)
    return order if order is not None and 0 <= order <= foreign.SEQ_CST else foreign.SEQ_CST


def _target(cx: Context, node: Node, operand: Node, address: Expr) -> Memory:
    type_ = arithmetic.element_of(node, cx.type_of(operand))
    if not isinstance(type_, Int | Pointer):
        raise Unsupported(node, "an atomic operation on something other than an integer or a pointer")
    return Memory(address, type_, type_.size, node.location, "value", atomic=True)


def _modify(cx: Context, target: Memory, operation: str, order: int, *operands: Expr, failure: int = 0) -> Var:
    """Gives what the target held before."""
    old, type_ = cx.variable(target.name or "old", target.type), as_int(target.type)
    wrapper = Wrapper(f"atomic_{operation}", Atomic(operation, _BYTE if type_ == BOOL else type_, order, failure))
    cx.emit(Foreign((old,), wrapper, (target.address, *operands), target.location))
    return old


def _fetch(cx: Context, node: Node, target: Memory, name: re.Match[str], operand: Expr, order: int) -> Expr:
    gives_old, operation, type_ = name[1], name[2], as_int(target.type)
    old = _modify(cx, target, f"fetch_{operation}", order, operand)
    if gives_old:
        return old
    if operation not in _OPERATORS:
        raise Unsupported(node, f"an atomic {name[0]}")
    new = build.binary(_OPERATORS[operation], old, operand)
    return build.wrap(arithmetic.complement(new, type_) if operation == "nand" else new, type_)


def builtin(cx: Context, node: Node, full_name: str) -> Expr:
    """`__atomic_*` and `__c11_atomic_*`, whose operands clang lists as pointer, order, then the rest."""
    c11, name = full_name.startswith("__c11"), full_name.split("atomic_", 1)[1]
    address, second, *rest = map(cx.once, arguments_of(cx, node.operands))
    order, flag = _order(second), Memory(address, _BYTE, 1, node.location, "flag", atomic=True)
    if name == "test_and_set":
        return build.truth(_modify(cx, flag, "exchange", order, build.ONE))
    if name == "clear":
        places.write(cx, flag, build.ZERO, order)
        return build.ZERO
    target = _target(cx, node, node.operands[0], address)
    by_value = c11 or name.endswith("_n") or bool(_FETCH.fullmatch(name))

    def given(value: Expr) -> Expr:
        return value if by_value else cx.once(places.read(cx, replace(target, address=value, atomic=False)))

    def give(value: Expr) -> Expr:
        if not by_value:
            places.write(cx, replace(target, address=rest[-1], atomic=False), value)
        return value

    match name.removesuffix("_n"):
        case "init":
            places.write(cx, target, second, foreign.RELAXED)
        case "load":
            return give(places.read(cx, target, order))
        case "store":
            places.write(cx, target, given(rest[0]), order)
        case "exchange":
            return give(_modify(cx, target, "exchange", order, given(rest[0])))
        case "compare_exchange" | "compare_exchange_strong" | "compare_exchange_weak":
            held = replace(target, address=rest[0], atomic=False)
            expected = cx.keep(places.read(cx, held), "expected", target.type)
            old = _modify(cx, target, "compare_exchange", order, expected, given(rest[2]), failure=_order(rest[1]))
            cx.emit(If(build.binary("!=", old, expected), cx.body(lambda: places.write(cx, held, old))))
            return build.binary("==", old, expected)
        case _ if found := _FETCH.fullmatch(name):
            operand = rest[0]
            if c11 and isinstance(target.type, Pointer):
                operand = build.binary("*", operand, build.size_of(target.type.pointee))
            return _fetch(cx, node, target, found, operand, order)
        case _:
            raise Unsupported(node, full_name)
    return build.ZERO


def function(cx: Context, node: Node, name: str, operands: list[Node]) -> Expr:
    """The atomic builtins that clang treats as calls: fences and `__sync_*`."""
    arguments = arguments_of(cx, operands)
    if name.endswith("_signal_fence"):
        cx.emit(Barrier())
    elif name.endswith("_thread_fence") or name == "__sync_synchronize":
        places.fence(cx, _order(arguments[0]) if arguments else foreign.SEQ_CST)
    elif name.startswith("__sync_"):
        address, *rest = map(cx.once, arguments)
        return _sync(cx, node, re.sub(r"^__sync_|_\d+$", "", name), _target(cx, node, operands[0], address), rest)
    elif name.endswith("lock_free") and (known := node.evaluate()) is not None:
        return build.const(known)
    else:
        raise Unsupported(node, name)
    return build.ZERO


def _sync(cx: Context, node: Node, name: str, target: Memory, operands: list[Expr]) -> Expr:
    if found := _FETCH.fullmatch(name):
        return _fetch(cx, node, target, found, operands[0], foreign.SEQ_CST)
    if name in ("lock_test_and_set", "swap"):
        return _modify(cx, target, "exchange", foreign.SEQ_CST, operands[0])
    if name == "lock_release":
        places.write(cx, target, build.ZERO, foreign.RELEASE)
        return build.ZERO
    if not name.endswith("_compare_and_swap"):
        raise Unsupported(node, f"__sync_{name}")
    old = _modify(cx, target, "compare_exchange", foreign.SEQ_CST, *operands[:2], failure=foreign.SEQ_CST)
    return old if name.startswith("val") else build.binary("==", old, operands[0])


def update(
    cx: Context, place: Memory, operator: str, operand: Expr, updated: Callable[[Expr], Expr], is_real: bool = False
) -> Expr:
    """`++`, `--` or a compound assignment on an `_Atomic` object. Gives the old value."""
    place = replace(place, address=cx.once(place.address))
    if isinstance(place.type, Pointer):
        operand = build.binary("*", operand, build.size_of(place.type.pointee))
    name = next((name for name, symbol in _OPERATORS.items() if symbol == operator), None)
    if name and place.type != BOOL and not is_real:
        return _modify(cx, place, f"fetch_{name}", foreign.SEQ_CST, operand)
    old, loop = cx.keep(places.read(cx, place), "old", place.type), Label("retry")
    attempt, seen = cx.apart(
        lambda: _modify(cx, place, "compare_exchange", foreign.SEQ_CST, old, updated(old), failure=foreign.SEQ_CST)
    )
    cx.emit(Loop(loop, (*attempt, If(build.binary("==", seen, old), (Exit(loop),)), Assign(old, seen))))
    return old
