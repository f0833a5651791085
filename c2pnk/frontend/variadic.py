"""Reading variadic arguments."""

from dataclasses import replace

from c2pnk.frontend import places
from c2pnk.frontend.context import Context
from c2pnk.frontend.libclang import Node
from c2pnk.frontend.places import Memory, Place
from c2pnk.ir import build
from c2pnk.ir.nodes import Assign, Expr, Var
from c2pnk.ir.types import WORD, WORD_BYTES, Pointer, Record, Type, Void, align_up


def va_cursor(cx: Context, node: Node) -> Place:
    """The first word of a `va_list`, whatever the target makes of it, points at the next argument."""
    type_ = cx.type_of(node)
    if isinstance(type_, Pointer) and not isinstance(type_.pointee, Void):
        return Memory(cx.once(cx.value(node)), WORD, WORD_BYTES, node.location, "argument")
    found = places.pinned_down(cx, cx.place(node.bare))
    return found if isinstance(found, Var) else replace(found, type=WORD)


def set_cursor(cx: Context, cursor: Place, value: Expr) -> None:
    if isinstance(cursor, Var):
        cx.emit(Assign(cursor, value))
    else:
        places.write(cx, cursor, value)


def next_argument(cx: Context, node: Node) -> Memory:
    type_: Type = cx.type_of(node)
    cursor = va_cursor(cx, node.operands[-1])
    address = cx.keep(places.read(cx, cursor), "argument")
    set_cursor(cx, cursor, build.add(address, align_up(type_.size, WORD_BYTES)))
    return Memory(address, type_, WORD_BYTES, node.location, type_.name if isinstance(type_, Record) else "argument")
