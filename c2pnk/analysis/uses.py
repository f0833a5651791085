"""The objects and functions that a program needs in memory."""

from c2pnk.analysis.call_graph import reach
from c2pnk.analysis.homes import Homes
from c2pnk.ir import walk
from c2pnk.ir.nodes import Address, CodeAddress, Expr
from c2pnk.ir.symbols import Object, Program, Symbol


def _addressed(expr: Expr) -> list[Symbol]:
    parts = walk.subexpressions(expr)
    return [p.object if isinstance(p, Address) else p.function for p in parts if isinstance(p, Address | CodeAddress)]


def in_initial_value(symbol: Symbol) -> list[Symbol]:
    return [found for *_, value in symbol.initial for found in _addressed(value)] if isinstance(symbol, Object) else []


def in_code(program: Program) -> list[Symbol]:
    operands = (operand for stmt in walk.statements(program.statements()) for operand in walk.operands(stmt))
    return list(dict.fromkeys(symbol for operand in operands for symbol in _addressed(operand)))


def needed(program: Program, homes: Homes) -> list[Symbol]:
    named = (s for s in homes.escaped if homes.is_whole and isinstance(s, Object) and s.kind == "global" and s.defined)
    return list(reach([*in_code(program), *homes.pinned, *named], in_initial_value))


def pointed_at_by_data(program: Program, homes: Homes) -> set[Symbol]:
    return {found for symbol in needed(program, homes) for found in in_initial_value(symbol)}
