"""Names for what a made-up variable holds, from where its value comes from and where it goes."""

import re
from collections.abc import Iterator

from c2pnk.ir import walk
from c2pnk.ir.nodes import (
    Address,
    Apply,
    Assign,
    Binary,
    Call,
    Const,
    Expr,
    Foreign,
    Load,
    Read,
    Routine,
    Stmt,
    Store,
    Var,
    Wrap,
)
from c2pnk.ir.symbols import Function
from c2pnk.ir.types import Pointer, Record

_WORDS = re.compile(r"seL4|[A-Z]+(?![a-z])\d*|[A-Z]?[a-z]+\d*")
_GIVING = ("get", "read", "to")  # what follows one of these in a function's name is what the function gives
_BETTER = {
    "either": "matches", "both": "matches", "clz": "leading_zeros", "ctz": "trailing_zeros", "popcount": "ones",
    "bswap": "swapped", "strlen": "length", "memcmp": "order", "strcmp": "order", "strncmp": "order",
    "divide": "quotient", "multiply": "product", "add": "sum", "subtract": "difference", "compare": "order",
}  # fmt: skip
_VAGUE = re.compile(r"(\w+_)?value|choice|selector|before|operand|load")


def names(var: Var, source: Stmt, user: Stmt | None) -> list[str]:
    """The best first. Later ones tell the variable apart from others with the same first."""
    own, qualifiers, destination = var.name, _qualifiers(source), _destination(var, user) if user else ""
    callee = _callee(source)
    if callee and callee.name == own:
        own = _result_of(callee)
    elif isinstance(source, Routine) and source.name.startswith("remainder") and qualifiers:
        own, qualifiers = f"mod_{qualifiers[0]}", []
    else:
        own = _BETTER.get(own, own)
    own = own.lower() if own.isupper() else own  # as the macro for a global's address is in capitals
    found = [own, *(f"{word}_{own}" for word in qualifiers if word not in own), destination]
    if _VAGUE.fullmatch(own):
        register = _register(source.address) if isinstance(source, Read) else ""
        argument = qualifiers[0] if callee and qualifiers else ""
        found.insert(0, register or argument or ("" if own.endswith("_value") else destination))
    return [name for name in dict.fromkeys(found) if name]


def _callee(stmt: Stmt) -> Function | None:
    if isinstance(stmt, Assign) and isinstance(stmt.value, Apply):
        return stmt.value.function
    return stmt.callee if isinstance(stmt, Call) else stmt.wrapper.callee if isinstance(stmt, Foreign) else None


def _result_of(function: Function) -> str:
    """`net_queue_empty(struct net_queue *)` gives `empty`, and `timer_get_ticks` gives `ticks`."""
    words = [word.lower() for word in _WORDS.findall(function.name)]
    if not words or words[0] == "load" or words[-1] in _GIVING:
        return "value"
    if at := max((n for n, word in enumerate(words, 1) if word in _GIVING), default=0):
        return "_".join(words[at:])
    types = (type_.pointee if isinstance(type_, Pointer) else type_ for type_ in function.type.parameters)
    known = {word for type_ in types if isinstance(type_, Record) for word in type_.name.lower().split("_")}
    start = next((n for n, word in enumerate(words) if word not in known), len(words) - 1)
    start = next((n for n, word in enumerate(words) if word in ("is", "has")), start or int(len(words) > 1))
    return "_".join(words[start:])


def _qualifiers(stmt: Stmt) -> list[str]:
    first = next(iter(walk.operands(stmt)), None)
    return [] if first is None else list(_path(first.address if isinstance(first, Load) else first))


def _path(expr: Expr) -> Iterator[str]:
    """The C's names in an expression, nearest first: `a.b.c` gives c, b, a."""
    match expr:
        case Binary():
            yield from _path(expr.right) if expr.operator == "+" else ()
            yield from _path(expr.left)
        case Const(_, name, _, written) if name and not name.startswith("SIZEOF_"):
            yield written.member.name if written and written.member else name.lower()
        case Var():
            yield expr.name
        case Address():
            yield expr.object.name
        case Load():
            yield from _path(expr.address)
        case Wrap():
            yield from _path(expr.operand)
        case Apply():
            for argument in expr.arguments:
                yield from _path(argument)


def _register(address: Expr) -> str:
    """The macro in `base[STATUS]` or `*(base + STATUS)`."""
    parts = walk.subexpressions(address)
    named = [part for part in parts if isinstance(part, Const) and part.name and part.written]
    is_macro = len(named) == 1 and named[0].written and not named[0].written.member and named[0].written.rank > 0
    return named[0].name.lower() if is_macro else ""


def _destination(var: Var, user: Stmt) -> str:
    def is_var(expr: Expr) -> bool:
        return (expr.operand if isinstance(expr, Wrap) else expr) is var

    if isinstance(user, Store) and is_var(user.value):
        return user.access.name
    if isinstance(user, Call) and len(user.arguments) == len(user.callee.parameter_names):
        return next((n for n, a in zip(user.callee.parameter_names, user.arguments, strict=True) if is_var(a)), "")
    return ""
