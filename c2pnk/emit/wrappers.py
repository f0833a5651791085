"""The C of each foreign operation. It reads the words `c2pnk_in` and writes `c2pnk_out`."""

from collections.abc import Callable, Iterator
from itertools import count

from c2pnk.ir import build
from c2pnk.ir.foreign import ORDERS, Assembly, Atomic, CallOut, Fence, Operation, Stop, word_count
from c2pnk.ir.symbols import Function
from c2pnk.ir.types import BOOL, Float, Int, Int128, Record, Type, Void, as_int, is_scalar

_INTEGERS = {8: "char", 16: "short", 32: "int", 64: "long"}
Namer = Callable[[Function | Record], str]  # what the glue calls it


def spelling(type_: Type, name_of: Namer) -> str:
    """A C type that passes the same value."""
    match type_:
        case Int() if type_ == BOOL:
            return "_Bool"
        case Int(bits, signed):
            return f"{'unsigned ' if not signed else 'signed ' if bits == 8 else ''}{_INTEGERS[bits]}"
        case Int128(signed):
            return "__int128" if signed else "unsigned __int128"
        case Float(bits):
            return "float" if bits == 32 else "double"
        case Record():
            return name_of(type_)
        case Void():
            return "void"
    return "void *"


def to_word(value: str, type_: Type) -> str:
    return f"{_both(type_)}{{.real = {value}}}.bits" if isinstance(type_, Float) else f"(c2pnk_word){value}"


def from_word(word: str, type_: Type) -> str:
    return f"{_both(type_)}{{.bits = {word}}}.real" if isinstance(type_, Float) else f"({spelling(type_, str)}){word}"


def _both(type_: Float) -> str:
    return f"(union {{ {spelling(type_, str)} real; {spelling(as_int(type_), str)} bits; }})"


def quoted(text: str | bytes) -> str:
    data = text.encode(errors="surrogateescape") if isinstance(text, str) else text
    named = {ord("\n"): "\\n", ord("\t"): "\\t", ord('"'): '\\"', ord("\\"): "\\\\"}
    shown = "".join(named.get(b) or (chr(b) if 32 <= b < 127 else f"\\{b:03o}") for b in data)
    return '"' + shown.replace("??", "\\077\\077") + '"'  # no trigraphs


def statements(operation: Operation, name_of: Namer) -> list[str]:
    match operation:
        case CallOut():
            return list(_call(operation, name_of))
        case Assembly():
            return _assembly(operation, name_of)
        case Fence(order):
            return [f"__atomic_thread_fence({_order(order)});"]
        case Stop(why):
            return [f"c2pnk_fail({quoted(why)});"]
    assert isinstance(operation, Atomic), operation
    return _atomic(operation, spelling(operation.type, name_of))


def _atomic(atomic: Atomic, type_: str) -> list[str]:
    name, order, target = f"__atomic_{atomic.operation}", _order(atomic.order), f"({type_} *)c2pnk_in[0]"
    if atomic.operation != "compare_exchange":
        return [f"c2pnk_out[0] = {name}{'_n' * (atomic.operation == 'exchange')}({target}, c2pnk_in[1], {order});"]
    return [
        f"{type_} c2pnk_old = c2pnk_in[1];",
        f"{name}_n({target}, &c2pnk_old, c2pnk_in[2], 0, {order}, {_order(atomic.failure_order)});",
        "c2pnk_out[0] = c2pnk_old;",
    ]


def _order(order: int) -> str:
    return f"__ATOMIC_{ORDERS[order].upper()}"


def _call(call: CallOut, name_of: Namer) -> Iterator[str]:
    types, result = [spelling(type_, name_of) for type_ in call.types], spelling(call.result, name_of)
    if call.callee is None:
        parameters = types[: call.fixed] + ["..."] * (call.fixed is not None)
        callee = f"(({result} (*)({', '.join(parameters) or 'void'}))c2pnk_in[0])"
    else:
        callee = f"__builtin_{call.callee}" if isinstance(call.callee, str) else name_of(call.callee)
    arguments, slot = [], int(call.callee is None)
    for type_, written in zip(call.types, types, strict=True):
        if is_scalar(type_):
            arguments.append(from_word(f"c2pnk_in[{slot}]", type_))
        else:
            arguments.append(name := f"c2pnk_argument{len(arguments)}")
            yield f"{written} {name}; __builtin_memcpy(&{name}, &c2pnk_in[{slot}], sizeof {name});"
        slot += word_count(type_)
    text = f"{callee}({', '.join(arguments)})"
    if isinstance(call.result, Void):
        yield f"{text};"
    elif is_scalar(call.result):
        yield f"c2pnk_out[0] = {to_word(text, call.result)};"
    else:
        yield f"{result} c2pnk_result = {text};"
        yield "__builtin_memcpy(c2pnk_out, &c2pnk_result, sizeof c2pnk_result);"


def _assembly(assembly: Assembly, name_of: Namer) -> list[str]:
    before: list[str] = []
    after: list[str] = []
    sections: list[list[str]] = [[], [], list(map(quoted, assembly.clobbers))]
    words = (f"c2pnk_in[{index}]" for index in count())
    for index, operand in enumerate(assembly.operands):
        type_ = spelling(operand.type, name_of) if is_scalar(operand.type) else f"char[{operand.type.size}]"
        value = f"c2pnk_operand{index}"
        if operand.constant is not None:
            value = f"({type_}){operand.constant & build.ALL_BITS}ul"
        elif operand.in_memory:
            value = f"*(__typeof__({type_}) *){next(words)}"
        else:
            tie = f" __asm__({quoted(operand.register)})" if operand.register else ""
            start = f" = ({type_}){next(words)}" if operand.is_given else ""
            before.append(f"{'register ' * bool(tie)}{type_} {value}{tie}{start};")
            after += [f"c2pnk_out[{len(after)}] = (c2pnk_word){value};"] if operand.is_result else []
        sections[not operand.constraint.startswith(("=", "+"))].append(f"{quoted(operand.constraint)}({value})")
    text = " : ".join([quoted(assembly.template), *map(", ".join, sections)])
    return [*before, f"__asm__ volatile({text});", *after]
