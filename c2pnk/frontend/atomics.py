"""Atomics. A load or a store is a shared access between fences; a read-modify-write is done by the glue."""

import re
from dataclasses import replace

from c2pnk.frontend import arithmetic, places
from c2pnk.frontend.context import Context
from c2pnk.frontend.libclang import Node
from c2pnk.frontend.operands import arguments_of
from c2pnk.frontend.places import Memory
from c2pnk.frontend.unsupported import Unsupported
from c2pnk.ir import build, wrappers
from c2pnk.ir.nodes import Barrier, Expr, Foreign
from c2pnk.ir.symbols import Wrapper
from c2pnk.ir.types import BOOL, WORD, Pointer, Type, Void, as_int, is_scalar

_FETCH = re.compile(r"fetch_(add|sub|and|or|xor|nand|min|max)|(add|sub|and|or|xor|nand|min|max)_fetch")


def _order(value: Expr) -> int:
    """An order that is only known at run time gets the strongest."""
    order = build.value_of(value)
    return order if order is not None and 0 <= order <= wrappers.SEQ_CST else wrappers.SEQ_CST


def _target(cx: Context, node: Node, operand: Node, address: Expr) -> Memory:
    type_ = arithmetic.element_of(node, cx.type_of(operand))
    if not is_scalar(type_):
        raise Unsupported(node, "an atomic operation on something other than an integer or a pointer")
    return Memory(address, type_, type_.size, node.location, "value", atomic=True)


def _in_glue(cx: Context, node: Node, name: str, code: str, result_type: Type, *arguments: Expr) -> Expr:
    """`code` is a C expression in which `{0}`, `{1}`, ... stand for the argument words."""
    code = code.format(*(f"c2pnk_in[{index}]" for index in range(len(arguments))))
    results = () if isinstance(result_type, Void) else (cx.variable(name, result_type),)
    wrapper = Wrapper(
        name, (f"c2pnk_out[0] = (c2pnk_word){code};" if results else f"{code};",), "atomic", results=len(results)
    )
    cx.emit(Foreign(results, wrapper, arguments, node.location))
    return results[0] if results else build.ZERO


def builtin(cx: Context, node: Node, full_name: str) -> Expr:
    """`__atomic_*` and `__c11_atomic_*`, whose operands clang lists as pointer, order, then the rest."""
    c11, name = full_name.startswith("__c11"), full_name.split("atomic_", 1)[1]
    address, second, *rest = map(cx.once, arguments_of(cx, node.operands))
    order, result_type = _order(second), cx.type_of(node)
    if name in ("test_and_set", "clear"):
        return _in_glue(cx, node, f"atomic_{name}", f"__atomic_{name}((char *){{0}}, {order})", result_type, address)
    target = _target(cx, node, node.operands[0], address)
    by_value = c11 or name.endswith("_n") or bool(_FETCH.fullmatch(name))

    def given(value: Expr) -> Expr:
        return value if by_value else cx.once(places.read(cx, replace(target, address=value, atomic=False)))

    def give(value: Expr) -> Expr:
        if not by_value:
            places.write(cx, replace(target, address=rest[-1], atomic=False), value)
        return value

    c_type = wrappers.spelling(as_int(target.type))
    operands = f"({c_type} *){{0}}, ({c_type}){{1}}, {order}"
    match name.removesuffix("_n"):
        case "init":
            places.write(cx, target, second, wrappers.RELAXED)
        case "load":
            return give(places.read(cx, target, order))
        case "store":
            places.write(cx, target, given(rest[0]), order)
        case "exchange":
            code = f"__atomic_exchange_n({operands})"
            return give(_in_glue(cx, node, "atomic_exchange", code, target.type, address, given(rest[0])))
        case "compare_exchange" | "compare_exchange_strong" | "compare_exchange_weak":
            orders = f"{order}, {_order(rest[1])}"
            code = f"__atomic_compare_exchange_n(({c_type} *){{0}}, ({c_type} *){{1}}, ({c_type}){{2}}, 0, {orders})"
            return _in_glue(cx, node, "atomic_compare_exchange", code, BOOL, address, rest[0], given(rest[2]))
        case _ if _FETCH.fullmatch(name):
            operand = rest[0]
            if c11 and isinstance(target.type, Pointer):
                operand = build.binary("*", operand, arithmetic.size_of(target.type.pointee))
            return _in_glue(cx, node, f"atomic_{name}", f"__atomic_{name}({operands})", target.type, address, operand)
        case _:
            raise Unsupported(node, full_name)
    return build.ZERO


def function(cx: Context, node: Node, name: str, operands: list[Node]) -> Expr:
    """The atomic builtins that clang treats as calls: fences and `__sync_*`."""
    arguments = arguments_of(cx, operands)
    if name.endswith("_signal_fence"):
        cx.emit(Barrier())
    elif name.endswith("_thread_fence") or name == "__sync_synchronize":
        places.fence(cx, _order(arguments[0]) if arguments else wrappers.SEQ_CST)
    elif name.startswith("__sync_"):
        name = re.sub(r"_\d+$", "", name)
        c_type = wrappers.spelling(as_int(_target(cx, node, operands[0], arguments[0]).type))
        casts = [f"({c_type}{' *' * (index == 0)}){{{index}}}" for index in range(len(arguments))]
        return _in_glue(cx, node, name.lstrip("_"), f"{name}({', '.join(casts)})", cx.type_of(node), *arguments)
    elif name.endswith("lock_free") and (known := node.evaluate()) is not None:
        return build.const(known)
    else:
        raise Unsupported(node, name)
    return build.ZERO


def update(
    cx: Context, node: Node, place: Memory, operator: str, operand: Expr, computed_in: Type, give_old: bool
) -> Expr:
    """`++`, `--` or a compound assignment on an `_Atomic` object."""
    if isinstance(place.type, Pointer):
        operand, computed_in = build.binary("*", operand, arithmetic.size_of(place.type.pointee)), WORD
    target = f"(*(_Atomic({wrappers.spelling(as_int(place.type))}) *){{0}})"
    code = f"({target} {operator}= ({wrappers.spelling(computed_in)}){{1}})"
    if give_old and not isinstance(place.type, Pointer):
        code = f"{target}{operator}{operator}"
    result = _in_glue(cx, node, "atomic_update", code, place.type, place.address, operand)
    if give_old and isinstance(place.type, Pointer):
        return build.binary("-" if operator == "+" else "+", result, operand)
    return result
