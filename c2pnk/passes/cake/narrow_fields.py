"""Spells out the 16- and 32-bit heap accesses that -O1 leaves to macros, so that their masks can be simplified."""

from dataclasses import replace

from c2pnk.analysis.homes import Homes
from c2pnk.ir import build, walk
from c2pnk.ir.nodes import Access, Binary, Body, Const, Expr, Load, Stmt, Store, Wrap
from c2pnk.ir.types import WORD_BYTES, Int
from c2pnk.passes.lower.memory import is_aligned, is_plain_32, phase


def by_words(body: Body, homes: Homes) -> Body:
    def word_around(address: Expr, access: Access) -> tuple[Load, int] | None:
        byte = phase(access)
        if access.size == WORD_BYTES or byte is None or not is_aligned(access) or homes.space(access.targets) != "heap":
            return None
        base, offset = build.split_offset(address)
        targets = frozenset(target._replace(offset=target.offset - byte) for target in access.targets)
        whole = replace(access, size=WORD_BYTES, targets=targets, promises=())
        return Load(build.add(base, offset - byte) if byte else address, whole), byte * 8

    def load(expr: Expr) -> Expr:
        match expr:
            # `ld8` cannot add an offset for nothing, as `lds` does.
            case Binary("==" | "!=", Wrap(Load(address, access), Int(1)), Const(0)) if access.size == 1:
                if found := word_around(address, access):
                    return Binary(expr.operator, Binary("&", found[0], build.const(1 << found[1])), build.ZERO)
        found = word_around(expr.address, expr.access) if isinstance(expr, Load) and expr.access.size > 1 else None
        return build.extract_bits(*found, expr.access.size * 8) if found and isinstance(expr, Load) else expr

    def statement(stmt: Stmt) -> Body:
        plain = isinstance(stmt, Store) and is_plain_32(stmt)
        return (stmt if plain else walk.map_operands(store(stmt), walk.bottom_up(load)),)

    def store(stmt: Stmt) -> Stmt:
        if (
            not isinstance(stmt, Store)
            or stmt.access.size == 1
            or not (found := word_around(stmt.address, stmt.access))
        ):
            return stmt
        (word, shift), bits = found, stmt.access.size * 8
        counter, step = build.split_offset(stmt.value)
        if shift + bits == 64 and counter == Load(stmt.address, stmt.access):
            # The carry out of the top of a word is lost, as it should be.
            return Store(word.address, build.binary("+", word, Const(build.signed(step << shift))), word.access)
        return Store(word.address, build.insert_bits(word, shift, bits, stmt.value), word.access)

    return walk.expand(body, statement)
