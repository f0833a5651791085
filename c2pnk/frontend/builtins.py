"""The compiler's builtin functions."""

import re

from c2pnk.base import rules
from c2pnk.frontend import arithmetic, atomics, floats, places, variadic
from c2pnk.frontend.context import Context
from c2pnk.frontend.libclang import Node
from c2pnk.frontend.operands import arguments_of
from c2pnk.frontend.places import Memory
from c2pnk.frontend.types import decayed
from c2pnk.frontend.unsupported import Unsupported
from c2pnk.ir import build, foreign
from c2pnk.ir.nodes import Bulk, Const, Expr, Foreign, Invoke, Routine
from c2pnk.ir.symbols import Function
from c2pnk.ir.types import BOOL, LONG, VOID, WORD, Float, Int, Pointer, as_int, is_scalar

_BITS = re.compile(rf"({'|'.join(rules.BUILTINS['bits'])})(s|l|ll|8|16|32|64)?")
_OVERFLOW = re.compile(r"[su]?(add|sub|mul)l*_overflow")
_ROTATE = re.compile(r"rotate(left|right)\d+")


def call(cx: Context, node: Node, full_name: str, operands: list[Node], wanted: bool) -> Expr:
    if not full_name.startswith("__builtin_"):
        return atomics.function(cx, node, full_name, operands)
    name = full_name.removeprefix("__builtin_")
    if name in rules.BULK:
        return bulk(cx, node, name, operands, wanted)
    if name in rules.BUILTINS["hints"] or name in rules.BUILTINS["ignored"]:
        operands = operands[:2] if name == "expect_with_probability" else operands  # the third is a constant
        return arguments_of(cx, operands)[0] if name != "va_end" else build.ZERO
    if name in rules.BUILTINS["library"]:
        return _library(cx, node, name, operands)
    if found := _BITS.fullmatch(name):
        return _bits(cx, node, found[1], operands[0])
    if found := _OVERFLOW.fullmatch(name):
        return _overflow(cx, node, found[1], operands)
    if found := _ROTATE.fullmatch(name):
        return _rotate(cx, node, found[1], operands)
    if operands and isinstance(type_ := cx.type_of(operands[0]), Float) and name != "constant_p":
        values = tuple(map(cx.once, arguments_of(cx, operands)))
        if name in floats.BUILTIN_TESTS:
            return floats.operate(cx, node, floats.BUILTIN_TESTS[name], values[0], values[1], type_)
        if result := floats.builtin(name, values, type_):
            return result
    match name:
        case "constant_p":
            return Const(node.evaluate() or 0)
        case "assume":
            pass
        case "trap" | "unreachable" | "debugtrap":
            cx.emit(Foreign((), foreign.stop(name, f"{full_name} was reached"), (), node.location))
        case "va_start" | "c23_va_start" if cx.variadic_pointer:
            variadic.set_cursor(cx, variadic.va_cursor(cx, operands[0]), cx.variadic_pointer)
        case "va_copy":
            source = cx.once(places.read(cx, variadic.va_cursor(cx, operands[1])))
            variadic.set_cursor(cx, variadic.va_cursor(cx, operands[0]), source)
        case _:
            raise Unsupported(node, full_name)
    return build.ZERO


def _library(cx: Context, node: Node, name: str, operands: list[Node]) -> Expr:
    types, result_type = [decayed(cx.type_of(operand)) for operand in operands], cx.type_of(node)
    if not all(map(is_scalar, types)):
        raise Unsupported(node, f"__builtin_{name} with arguments that are not integers or pointers")
    wrapper = foreign.call(name, types, result_type)
    results = (cx.variable(name, result_type),) if result_type != VOID else ()
    arguments = arguments_of(cx, operands)
    if cx.symbols.whole and cx.symbols.defines(name) and isinstance(own := cx.symbols.public(name), Function):
        fixed = len(own.type.parameters) if own.type.variadic else None
        cx.emit(
            Invoke(next(iter(results), None), own, arguments, tuple(types), result_type, None, fixed, node.location)
        )
    else:
        cx.emit(Foreign(results, wrapper, arguments, node.location))
    return results[0] if results else build.ZERO


def _routine(cx: Context, name: str, *arguments: Expr) -> Expr:
    result = cx.variable(name)
    cx.emit(Routine(result, name, arguments, pure=True))
    return result


def _bits(cx: Context, node: Node, name: str, operand: Node) -> Expr:
    type_ = as_int(cx.type_of(operand))
    value, spare = cx.value(operand), 64 - type_.bits
    if build.value_of(value) is not None and (folded := node.evaluate()) is not None:
        return Const(build.wrapped(folded, as_int(cx.type_of(node))))
    result = _routine(cx, name, value)
    if name in ("clz", "clrsb"):
        result = build.binary("-", result, Const(spare))
    elif name in ("bswap", "bitreverse"):
        result = build.binary(">>>", result, Const(spare))
    return build.wrap(result, as_int(cx.type_of(node)))


def _rotate(cx: Context, node: Node, direction: str, operands: list[Node]) -> Expr:
    type_ = as_int(cx.type_of(node))
    value, count = map(cx.once, arguments_of(cx, operands))
    counts = [build.binary("&", n, Const(type_.bits - 1)) for n in (count, build.binary("-", build.ZERO, count))]
    left, right = counts if direction == "left" else counts[::-1]
    return build.wrap(build.binary("|", build.binary("<<", value, left), build.binary(">>>", value, right)), type_)


def _overflow(cx: Context, node: Node, operation: str, operands: list[Node]) -> Expr:
    """Compute the exact result as two words, and see whether the target's type holds it."""
    first, second, pointer = (cx.type_of(operand) for operand in operands)
    target = pointer.pointee if isinstance(pointer, Pointer) else pointer
    if not (isinstance(first, Int) and isinstance(second, Int) and isinstance(target, Int)) or target == BOOL:
        raise Unsupported(node, "an overflow builtin on these types")
    a, b, address = (cx.keep(value, "operand") for value in arguments_of(cx, operands))

    def sign(value: Expr, type_: Int) -> Expr:
        return build.binary(">>", value, Const(63)) if type_.signed else build.ZERO

    operator = {"add": "+", "sub": "-", "mul": "*"}[operation]
    low = cx.keep(build.binary(operator, a, b), "low")
    if operator == "*":
        cross = build.binary("+", build.binary("*", sign(a, first), b), build.binary("*", sign(b, second), a))
        high = build.binary("+", _routine(cx, "multiply_high", a, b), cross)
    else:
        carry = build.binary("<+", low, a) if operator == "+" else build.binary("<+", a, b)
        high = build.binary(operator, build.binary(operator, sign(a, first), sign(b, second)), carry)
    result = cx.keep(arithmetic.convert(low, WORD, target), "result", target)
    lost = build.binary("|", build.binary("^", result, low), build.binary("^", sign(result, target), high))
    if operator == "*" and first == second == WORD and target == LONG:
        # The one exact result that two signed words cannot hold: it is never negative.
        lost = build.binary("|", lost, build.binary(">>>", low, Const(63)))
    qualified = cx.types.qualified(operands[2].clang_type.get_canonical().get_pointee())
    places.write(cx, Memory(address, target, qualified.align, node.location, volatile=qualified.volatile), result)
    return build.truth(lost)


def bulk(cx: Context, node: Node, name: str, operands: list[Node], wanted: bool) -> Expr:
    writes, result_type = rules.writes(name), cx.type_of(node)
    arguments = arguments_of(cx, operands)
    if wanted and writes:
        arguments = (cx.once(arguments[0]), *arguments[1:])
    result = None if writes else cx.variable(name, result_type)
    own = cx.symbols.public(name) if cx.symbols.whole else None
    in_c = own is None or (isinstance(own, Function) and own.marked_ffi and not own.defined)
    cx.emit(Bulk(result, name, arguments, node.location, foreign.for_bulk(name) if in_c else None))
    return result or arguments[0]
