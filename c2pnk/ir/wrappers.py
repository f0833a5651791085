"""Writing the C side of a foreign call."""

from collections.abc import Sequence

from c2pnk.base import rules
from c2pnk.ir.symbols import Function, Wrapper
from c2pnk.ir.types import BOOL, LONG, VOID, WORD, Int, Int128, Pointer, Record, Type, Void, is_aggregate, words

_INTEGERS = {8: "char", 16: "short", 32: "int", 64: "long"}
_ORDERS = ("relaxed", "consume", "acquire", "release", "acq_rel", "seq_cst")
RELAXED, ACQUIRE, RELEASE, SEQ_CST = 0, 2, 3, 5


def spelling(type_: Type) -> str:
    """A C type that passes the same value. Every pointer is `void *`, which converts to the right one."""
    match type_:
        case Int() if type_ == BOOL:
            return "_Bool"
        case Int(bits, signed):
            return f"{'unsigned ' if not signed else 'signed ' if bits == 8 else ''}{_INTEGERS[bits]}"
        case Int128(signed):
            return "__int128" if signed else "unsigned __int128"
        case Record():
            return type_.spelling
        case Void():
            return "void"
    return "void *"


def word_count(type_: Type) -> int:
    return 0 if isinstance(type_, Void) else words(type_.size)


def call_code(callee: str, types: Sequence[Type], result: Type, first: int = 0) -> tuple[str, ...]:
    """Statements that call `callee` with the arguments that start at word `first`, and leave the result at word 0."""
    lines: list[str] = []
    arguments: list[str] = []
    slot = first
    for type_ in types:
        if is_aggregate(type_):
            name = f"c2pnk_argument{len(arguments)}"
            lines += [f"{spelling(type_)} {name};", f"c2pnk_copy(&{name}, &c2pnk_in[{slot}], sizeof {name});"]
            arguments.append(name)
        else:
            arguments.append(f"({spelling(type_)})c2pnk_in[{slot}]")
        slot += word_count(type_)
    call = f"{callee}({', '.join(arguments)})"
    if isinstance(result, Void):
        return (*lines, f"{call};")
    if is_aggregate(result):
        keep = f"{spelling(result)} c2pnk_result = {call};"
        return (*lines, keep, "c2pnk_copy(c2pnk_out, &c2pnk_result, sizeof c2pnk_result);")
    return (*lines, f"c2pnk_out[0] = (c2pnk_word){call};")


def for_call(callee: Function, types: Sequence[Type], result: Type) -> Wrapper:
    # The parentheses keep a macro of the same name out of it.
    return Wrapper(
        callee.name, call_code(f"({callee.name})", types, result), "call", callee.unit, callee, word_count(result)
    )


def for_pointer(types: Sequence[Type], result: Type, fixed: int | None, unit: int) -> Wrapper:
    parameters = [spelling(type_) for type_ in types[:fixed]] + ([] if fixed is None else ["..."])
    callee = f"(({spelling(result)} (*)({', '.join(parameters) or 'void'}))c2pnk_in[0])"
    return Wrapper("call_pointer", call_code(callee, types, result, first=1), "call", unit, results=word_count(result))


def for_bulk(name: str) -> Wrapper:
    roles = rules.BULK[name]["roles"]
    result = VOID if rules.writes(name) else LONG
    code = call_code(f"__builtin_{name}", [WORD if role == "n" else Pointer(VOID) for role in roles], result)
    return Wrapper(name, code, "call", results=word_count(result))


def fence(order: int) -> Wrapper:
    return Wrapper(f"fence_{_ORDERS[order]}", (f"__atomic_thread_fence(__ATOMIC_{_ORDERS[order].upper()});",), "fence")


def stop(name: str, why: str) -> Wrapper:
    """Ends the program loudly. `why` is the translator's own text, with at most C identifiers in it."""
    return Wrapper(name, (f'c2pnk_fail("{why}");',), "stop")
