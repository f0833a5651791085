"""Declarations as C tokens. Clang prints them from its tree, so no macro, pragma or other file can change them."""

import re
import zlib
from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from c2pnk.frontend import marks
from c2pnk.frontend.libclang import Kind, Node

Tokens = list[str]  # white space included, so that they join into the text


class Name(NamedTuple):
    is_tag: bool
    spelling: str


TAGS = (Kind.STRUCT, Kind.UNION, Kind.ENUM)
_TOKEN = re.compile(
    r'\((?:unnamed|anonymous)[\w ]* at .*?:\d+:\d+\)|"c2pnk spec (?s:.*?) c2pnk end"|^#pragma.*'
    r"""|(?:u8|[LuU])?(?:"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*')|\d[\w.]*|[\w$]+|->|\.\.\.|\[\[|\s+|\S""",
    re.MULTILINE,
)
_KEYWORDS = {
    "asm": "__asm__", "__asm": "__asm__", "typeof": "__typeof__", "static_assert": "_Static_assert",
    "restrict": "__restrict", "inline": "__inline__",
    "__size_t": "c2pnk_size", "__signed_size_t": "c2pnk_difference", "__ptrdiff_t": "c2pnk_difference",  # clang's own
}  # fmt: skip
_FUNCTION_NAMES = ("__func__", "__FUNCTION__", "__PRETTY_FUNCTION__")


def tokens(text: str) -> Tokens:
    return [_tidied(token) for token in _TOKEN.findall(text)]


def _tidied(token: str) -> str:
    if token[0] == "(" and len(token) > 1:  # a struct without a tag gets one, the same in every file
        return f"c2pnk_type_{zlib.crc32(Path(token.partition(' at ')[2]).name.encode(errors='replace')):08x}"
    if token[-1] == '"':
        return token.replace("??", "\\077\\077")
    if token.startswith(("'\\u", "'\\U")):  # clang prints 'ab' as one wide character
        return "'" + "".join(f"\\{byte:03o}" for byte in bytes.fromhex(token[3:-1])) + "'"
    return "" if token.startswith("#pragma") else _KEYWORDS.get(token, token)


def name_of(node: Node) -> Name:
    spelling = node.spelling or " "
    return Name(node.kind in TAGS, spelling if spelling.isidentifier() else tokens(spelling)[-1])


def declaration(node: Node, head_only: bool = False) -> Tokens:
    """With its semicolon, and with what pragmas added to it."""
    has_body = node.kind == Kind.FUNCTION and bool(node.cursor.is_definition()) and not head_only
    found = _plain_attributes(tokens(node.pretty(head_only, with_tags=has_body).rstrip()))
    if node.kind in TAGS:
        return _tag(node, found)
    if node.kind in (Kind.FUNCTION, Kind.VARIABLE):
        found = [*tokens("".join(f"__attribute__(({text})) " for text in marks.from_pragmas(node))), *found]
    labels = [attribute.spelling for attribute in node.attributes if attribute.kind == Kind.ASSEMBLY_LABEL]
    if labels and not has_body and {"__asm__", "="}.isdisjoint(found):
        found += tokens(f' __asm__("{labels[0]}")')
    found = _with_local_labels(found) if has_body else found
    if has_body and not set(found).isdisjoint(_FUNCTION_NAMES):
        inside = (n for n in node.descendants() if n.kind == Kind.UNEXPOSED and len(n.children) == 1)
        texts = {n.first_token: n.children[0].spelling for n in inside if n.children[0].kind == Kind.STRING}
        found = [texts.get(token, token) if token in _FUNCTION_NAMES else token for token in found]
    return found if has_body else [*found, ";"]


def _with_local_labels(found: Tokens) -> Tokens:
    """The printer gives `__label__ a, b;` as `a:, b:;`."""
    for at in reversed(range(2, len(found) - 1)):
        if found[at] == ":" and found[at + 1] in (",", ";"):
            found[at - 1 : at + 2] = ("__label__", " ", found[at - 1], ";")
    return found


def _closing(found: Sequence[str], start: int) -> int:
    depth = 0
    for index in range(start, len(found)):
        depth += {"(": 1, "[": 1, "[[": 2, ")": -1, "]": -1}.get(found[index], 0)
        if not depth and index > start:
            return index
    return len(found)


def _plain_attributes(found: Tokens) -> Tokens:
    """The printer puts attributes where only GNU's form may stand. c2pnk's own, and mere hints, are dropped."""
    done: Tokens = []
    index = 0
    while index < len(found):
        token = found[index]
        if token == "[[" or (token in ("__attribute__", "_Alignas", "alignas") and found[index + 1] == "("):
            end = _closing(found, index + (token != "[["))
            inner = found[index + 1 : end - 1] if token == "[[" else found[index + 2 : end]
            if token == "[[":
                done += ["__attribute__", "(", "(", *inner[3:], ")", ")"] if inner[0] == "gnu" else []
            elif token != "__attribute__":
                done += tokens(f"__attribute__((aligned(_Alignof(struct {{ _Alignas({''.join(inner)}) char c; }}))))")
            elif inner[1] != "annotate":
                done += found[index : end + 1]
            index = end
        else:
            done.append(token)
        index += 1
    return done


def _tag(node: Node, found: Tokens) -> Tokens:
    head = next((index for index, token in enumerate(found) if token in ("{", ":")), len(found))
    if (name := name_of(node).spelling) not in found[:head]:
        found[head:head] = (name, " ")
    # Only anonymous members are written out inside, and gcc lets them be volatile.
    inner = [index for index, token in enumerate(found) if token in ("struct", "union") and _opens(found, index)]
    for index, member in reversed(list(zip(inner[1:], _anonymous_members(node), strict=False))):
        found[index:index] = ("volatile", " ") if marks.says_volatile(member) else ()
    if node.packing:
        return [f"#pragma pack(push, {node.packing})\n", *found, ";", "\n#pragma pack(pop)"]
    return [*found, ";"]


def _opens(found: Tokens, index: int) -> bool:
    return next((token for token in found[index:] if token in ("{", ";")), "") == "{"


def _anonymous_members(record: Node) -> Iterator[Node]:
    for cursor in record.cursor.type.get_fields() if record.kind != Kind.ENUM else ():
        if not (member := Node(cursor, record.tree)).spelling.isidentifier() and not cursor.is_bitfield():
            yield member
            yield from _anonymous_members(Node(cursor.type.get_declaration(), record.tree))


def names(found: Sequence[str]) -> Iterator[tuple[int, Name]]:
    """Each identifier that is not a member's, with its index."""
    words = [(index, token) for index, token in enumerate(found) if token.strip()]
    tag_from = member_at = -1
    for (_, before), (index, token) in pairwise([(0, ""), *words]):
        if token == "__builtin_offsetof":
            commas = (at for at in range(index, _closing(found, index + 1)) if found[at] == ",")
            member_at = next(commas, 0) + 2
        elif token in ("struct", "union", "enum"):
            tag_from = index
        elif token == "__attribute__" and 0 <= tag_from < index:
            tag_from = _closing(found, index + 1)
        elif 0 <= tag_from < index:
            tag_from = -1
            yield from [(index, Name(True, token))] if token.replace("$", "_").isidentifier() else ()
        elif before not in (".", "->") and index != member_at and token.replace("$", "_").isidentifier():
            yield index, Name(False, token)


def renamed(found: Sequence[str], renames: Mapping[Name, str]) -> Tokens:
    changes = {index: renames[name] for index, name in names(found) if name in renames} if renames else {}
    return [changes.get(index, token) for index, token in enumerate(found)]


def without_statics(function: Tokens) -> Tokens:
    """The printer gives each declaration of a static local a line of its own."""
    lines: list[Tokens] = [[]]
    for token in function:
        lines += [[token]] if token.isspace() and "\n" in token else []
        lines[-1] += [] if token.isspace() and "\n" in token else [token]
    return [token for n, line in enumerate(lines) if not n or "static" not in line for token in line]


def with_storage(found: Tokens, storage: str) -> Tokens:
    end = next((index for index, token in enumerate(found) if token in ("{", "[", "=")), len(found))
    kept = [token for token in found[:end] if token not in ("static", "extern")]
    return [storage, " ", *kept[kept[0].isspace() :], *found[end:]]


def declarator(spelling: str, name: str) -> str:
    """A name with a type that libclang has spelled."""
    text = "".join(tokens(spelling))
    return f"__typeof__({text}) {name}" if "(" in text or "[" in text else f"{text}{' ' * (text[-1] != '*')}{name}"
