"""C's calls → calls of translated functions, foreign calls, and tests of function pointers."""

from collections.abc import Container, Mapping, Sequence

from c2pnk.base.diagnostics import Location
from c2pnk.ir import build, foreign, walk
from c2pnk.ir.foreign import Wrapper
from c2pnk.ir.nodes import (
    Access,
    Address,
    Assign,
    Body,
    Call,
    CodeAddress,
    Expr,
    Foreign,
    If,
    Invoke,
    Load,
    Stmt,
    Store,
    Var,
)  # fmt: skip
from c2pnk.ir.symbols import Function, Object
from c2pnk.ir.types import (
    WORD,
    WORD_BYTES,
    Array,
    Pointer,
    Record,
    Type,
    as_int,
    chunks,
    is_aggregate,
    is_scalar,
    name_at,
)  # fmt: skip

_WORD = Access(WORD_BYTES)
_INVALID = foreign.stop("invalid_call", "a call through an invalid function pointer")

# For each call through a pointer, the translated functions that it may reach, and None if it may reach C.
Callees = Mapping[Invoke, Sequence[Function | None]]


class CannotCross(Exception):
    """A call that no wrapper can make. `what` completes the sentence "it uses ..."."""

    def __init__(self, what: str, location: Location) -> None:
        super().__init__(what)
        self.what, self.location = what, location


def is_nameless(type_: Type) -> bool:
    return isinstance(type_, Record) and not type_.spelling


def lower(body: Body, translated: Container[Function], callees: Callees) -> Body:
    def statement(call: Stmt) -> Body:
        if not isinstance(call, Invoke):
            return (call,)
        if isinstance(call.callee, Function):
            return direct(call, call.callee) if call.callee in translated else into_c(call, call.callee)
        pointer, found = Var("callee"), callees.get(call, ())
        chain = into_c(call, pointer) if None in found else (Foreign((), _INVALID, (), call.location),)
        for callee in filter(None, reversed(found)):
            chain = (If(build.binary("==", pointer, CodeAddress(callee)), direct(call, callee), chain, call.location),)
        return (Assign(pointer, call.callee, call.location), *chain)

    return walk.expand(body, statement)


def into_c(call: Invoke, callee: Function | Expr) -> Body:
    if isinstance(callee, Function):
        if callee.takes_va_list:
            raise CannotCross(f"a va_list in a call of {callee.name}, which is C", call.location)
        return _foreign(call, foreign.call(callee, call.types, call.result_type))
    return _foreign(call, foreign.call(None, call.types, call.result_type, call.fixed), callee)


def _words(value: Expr, type_: Type) -> list[Expr]:
    if not is_aggregate(type_):
        return [value]
    offsets = range(0, type_.size, WORD_BYTES)
    return [Load(build.add(value, at), Access(8, name=name_at(type_, at), within=(type_, at))) for at in offsets]


def direct(call: Invoke, callee: Function) -> Body:
    """The call may have been made without a prototype, so its types need not be the callee's."""
    signature, before = callee.type, []
    arguments = [call.into or build.ZERO] if is_aggregate(signature.result) else []
    for index, type_ in enumerate(signature.parameters):
        value = call.arguments[index] if index < len(call.arguments) else build.ZERO
        agrees = signature.prototyped and call.types[index : index + 1] == (type_,)
        arguments.append(value if agrees or not is_scalar(type_) else build.wrap(value, as_int(type_)))
    if signature.variadic:
        extra = list(zip(call.arguments, call.types, strict=True))[len(signature.parameters) :]
        words = [word for value, type_ in extra for word in _words(value, type_)]
        packed = Object("arguments", Array(WORD, len(words)), len(words) * WORD_BYTES, location=call.location)
        before = [Store(build.add(Address(packed), i * WORD_BYTES), word, _WORD) for i, word in enumerate(words)]
        arguments.append(Address(packed))
    if call.result is None or build.fits(as_int(signature.result), call.result.type):
        return (*before, Call(call.result, callee, tuple(arguments), call.location))
    result = Var("result", temporary=True)
    return (
        *before,
        Call(result, callee, tuple(arguments), call.location),
        Assign(call.result, build.wrap(result, call.result.type)),
    )


def _is_va_list(type_: Type) -> bool:
    match type_:
        case Pointer(inner) | Array(inner):
            return _is_va_list(inner)
    return isinstance(type_, Record) and type_.name.startswith("__va_list")


def _foreign(call: Invoke, wrapper: Wrapper, *first: Expr) -> Body:
    if any(map(is_nameless, (*call.types, call.result_type))):
        raise CannotCross("a struct with no name at file scope, by value in a foreign call", call.location)
    if any(map(_is_va_list, call.types)):
        raise CannotCross("a va_list in a foreign call", call.location)
    words = (
        *first,
        *(w for value, type_ in zip(call.arguments, call.types, strict=True) for w in _words(value, type_)),
    )
    if call.into is None:
        return (Foreign(() if call.result is None else (call.result,), wrapper, words, call.location),)
    type_, into = call.result_type, Var("into", temporary=True)
    results = tuple(Var(name_at(type_, at) or "word", temporary=True) for at in range(0, type_.size, WORD_BYTES))
    target = call.into if build.direct(call.into) else into
    stores: list[Stmt] = [
        Store(
            build.add(target, at),
            build.extract_bits(results[at // 8], at % 8 * 8, size * 8),
            Access(size, within=(type_, at)),
        )
        for at, size in chunks(type_.size, WORD_BYTES)
    ]
    before = (Assign(into, call.into),) if target is into else ()
    return (*before, Foreign(results, wrapper, words, call.location), *stores)
