"""The bytes of a string literal."""

import re

from c2pnk.frontend.libclang import Node
from c2pnk.ir import build
from c2pnk.ir.nodes import Expr
from c2pnk.ir.types import Array, Int

_ESCAPES = {"a": 7, "b": 8, "f": 12, "n": 10, "r": 13, "t": 9, "v": 11}
_CHARACTER = re.compile(r'\\([0-7]{3})|\\x([0-9A-Fa-f]+)|\\u([0-9A-Fa-f]{4})|\\U([0-9A-Fa-f]{8})|\\(.)|""|(.)')


def string_bytes(node: Node, type_: Array) -> bytes:
    """From clang's canonical spelling, since evaluating a string stops at its first NUL."""
    spelling = node.spelling
    width, data = type_.element.size, bytearray()
    for found in _CHARACTER.finditer(spelling[spelling.index('"') + 1 : -1]):
        octal, hexadecimal, short, long, escape, plain = found.groups()
        if long and width == 2:
            data += chr(int(long, 16)).encode("utf-16-le")
        elif number := octal or hexadecimal or short or long:
            data += int(number, 8 if octal else 16).to_bytes(width, "little")
        elif escape or plain:
            data += _ESCAPES.get(escape, ord(escape or plain)).to_bytes(width, "little")
    return bytes(data[: type_.size].ljust(type_.size, b"\0"))


def words_of(data: bytes | bytearray) -> list[tuple[int, int, Expr]]:
    found = ((offset, int.from_bytes(data[offset : offset + 8], "little")) for offset in range(0, len(data), 8))
    return [(offset, min(8, len(data) - offset), build.const(word)) for offset, word in found if word]


def text_of(node: Node) -> str:
    return string_bytes(node, Array(Int(8, False), node.clang_type.get_size() - 1)).decode(errors="surrogateescape")
