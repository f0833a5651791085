"""The bytes of an object that promises are about."""

from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

from c2pnk.ir.symbols import Object
from c2pnk.ir.types import Array, Promise, Record, Type, members


class Region(NamedTuple):
    offset: int
    size: int
    promise: Promise


def regions(item: Object) -> list[Region]:
    return [*(Region(0, item.size, promise) for promise in item.promises), *_inside(item.type, 0)]


@cache
def _has_promises(type_: Type) -> bool:
    return any(member.promises for _, member in members(type_))


def _inside(type_: Type, offset: int) -> Iterator[Region]:
    if not _has_promises(type_):
        return
    if isinstance(type_, Array):
        for index in range(type_.length or 0):
            yield from _inside(type_.element, offset + index * type_.element.size)
    elif isinstance(type_, Record):
        for member in type_.fields:
            if member.bit_width is None:
                yield from (Region(offset + member.offset, member.type.size, promise) for promise in member.promises)
                yield from _inside(member.type, offset + member.offset)
