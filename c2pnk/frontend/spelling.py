"""How the C spells its constants. Pancake has only decimal numbers, so the output shows this in comments."""

import re
from itertools import pairwise

from clang import cindex

from c2pnk.frontend.libclang import Kind, Node
from c2pnk.ir.nodes import Const, Expr, Written

_LITERAL = re.compile(r"0[xXbB]?[0-9a-fA-F]+|'\\?[ -~]'")
_LONGEST = 60


def of_definition(node: Node) -> Written:
    """Of a macro or an enumerator."""
    group, (file, start, end) = node.location.file.rpartition("/")[2], node.span
    if node.kind == Kind.ENUMERATOR and node.cursor.semantic_parent.kind == cindex.CursorKind.ENUM_DECL:
        tag = node.cursor.semantic_parent.spelling
        group = f"enum {tag}" if tag.isidentifier() else group
    tokens = [token for token in node.cursor.get_tokens() if token.kind != cindex.TokenKind.COMMENT]
    text = ""
    if file and end - start < 4 * _LONGEST and tokens and tokens[0].spelling == node.spelling:
        for before, token in pairwise(tokens):
            text += " " * (before.extent.end.offset < token.extent.start.offset) + token.spelling
    text = text.strip().removeprefix("=").strip()
    is_plain = re.fullmatch(r"\(?-?(0|[1-9]\d*)[uUlL]*\)?", text)
    return Written("" if is_plain or len(text) > _LONGEST else text, group, node.location.line)


def of_literal(node: Node, literal: Const) -> Const:
    may_differ = node.kind == Kind.CHARACTER or (node.kind == Kind.INTEGER and not 0 <= literal.value <= 9)
    found = _LITERAL.match(node.first_token) if may_differ else None
    return Const(literal.value, written=Written(found[0])) if found else literal


def of_operation(result: Expr, operator: str, *operands: Expr) -> Expr:
    """The result, with the spelling of the operation if that was folded away."""
    if type(result) is not Const or result.name or operator in ("+", "-", "*", "/", "%"):
        return result
    texts = [o.written.text if o.written else str(o.value) for o in operands if type(o) is Const and not o.name]
    if len(texts) < len(operands):
        return result
    is_run = operator == "|" and " | " in texts[0]
    texts = [f"({text})" if " " in text.strip("' ") and (n or not is_run) else text for n, text in enumerate(texts)]
    text = f" {operator} ".join(texts) if len(texts) > 1 else operator + texts[0]
    return Const(result.value, written=Written(text) if len(text) <= _LONGEST else None)
