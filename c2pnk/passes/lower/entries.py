"""The stubs through which C enters Pancake.

An export takes at most four words, and its result only says whether it ran to its end. So results, and longer
lists of arguments, go through a mailbox on the heap.
"""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import accumulate

from c2pnk.analysis import phases
from c2pnk.ir import build, foreign
from c2pnk.ir.nodes import Access, Address, Body, Call, Expr, Load, Return, Store, Var
from c2pnk.ir.symbols import Definition, Function, Object, Program
from c2pnk.ir.types import WORD, WORD_BYTES, Array, Code, as_int, is_aggregate, is_scalar

_MOST_ARGUMENTS = 4


def mailbox_slots(signature: Code) -> list[int] | None:
    """The word at which each argument starts, and then their total; or None if they are passed directly."""
    if len(signature.parameters) <= _MOST_ARGUMENTS and not any(map(is_aggregate, signature.parameters)):
        return None
    return list(accumulate(map(foreign.word_count, signature.parameters), initial=0))


def add(program: Program, entered: Sequence[Function], mailbox: Object) -> Program:
    stubs = dict(_stub(function, mailbox) for function in entered)
    return replace(program, functions=program.functions | stubs, phases=phases.decide(stubs))


def mailbox_for(functions: Iterable[Function]) -> Object:
    needs = [max((mailbox_slots(f.type) or [0])[-1], foreign.word_count(f.type.result)) for f in functions]
    words = max(needs, default=0)
    return Object("mailbox", Array(WORD, words), words * WORD_BYTES, kind="static", is_mailbox=True)


def _stub(function: Function, mailbox: Object) -> tuple[Function, Definition]:
    signature, slots = function.type, mailbox_slots(function.type)
    parameters: tuple[Var, ...] = ()
    arguments: list[Expr] = [Address(mailbox)] if is_aggregate(signature.result) else []
    if slots is None:
        named = zip(function.parameter_names, signature.parameters, strict=False)
        parameters = tuple(Var(name, as_int(type_)) for name, type_ in named)
        arguments += parameters
    else:
        for slot, type_ in zip(slots, signature.parameters, strict=False):
            address = build.add(Address(mailbox), slot * WORD_BYTES)
            arguments.append(address if is_aggregate(type_) else Load(address, Access(WORD_BYTES)))
    result = Var("result", as_int(signature.result)) if is_scalar(signature.result) else None
    body: Body = (Call(result, function, tuple(arguments)),)
    if result is not None:
        body += (Store(Address(mailbox), result, Access(WORD_BYTES)),)
    entry = Function(f"c2pnk_{function.name}", signature, function.location, is_entry=True, original=function)
    entry.parameter_names = function.parameter_names[: len(parameters)]
    return entry, Definition(parameters, (*body, Return()))
