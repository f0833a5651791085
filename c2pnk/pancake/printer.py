"""Pancake tree → text."""

import re
import textwrap
from collections.abc import Iterable, Iterator
from itertools import chain, islice

from c2pnk.base.text import printable
from c2pnk.pancake import tree

_INDENT = "    "
_WIDTH, _SHORTEST = 120, 12  # columns
# Where a line may break, the best first. A comment is never broken.
_BREAKS = re.compile(r"/\*.*?\*/|[()]|(?<=,)( )|( )(?=\|\| )|( )(?=&& )|( )(?=(?:[=!]=|[<>]=?\+?) )|( )(?=[-+&|^] )")
_LOGIC = {"||": 1, "&&": 2, "==": 3, "!=": 3, **dict.fromkeys(("<", "<=", ">", ">=", "<+", "<=+", ">+", ">=+"), 3)}
_ARITHMETIC = {"+": 1, "-": 1, "*": 2}


class Placed(str):
    """The first line of a node that has a location."""

    node: tree.Node


def show(declarations: Iterable[tree.Declaration]) -> str:
    return "\n".join(lines(declarations)) + "\n"


def _placed(node: tree.Node, text: Iterator[str]) -> Iterator[str]:
    for line in islice(text, 1 if node.location else 0):
        placed = Placed(line)
        placed.node = node
        yield placed
    yield from text


def lines(declarations: Iterable[tree.Declaration]) -> list[str]:
    lines: list[str] = []
    previous: tree.Declaration | None = None
    for item in declarations:
        together = isinstance(previous, tree.Comment) or (type(previous) is type(item) is not tree.Function)
        if previous is not None and not together:
            lines.append("")
        lines += _placed(item, _declaration(item))
        previous = item
    return lines


def _declaration(item: tree.Declaration) -> Iterator[str]:
    match item:
        case tree.Function():
            parameters = ", ".join(f"{_shape(shape)} {name}" for name, shape in item.parameters)
            result = "" if item.result == 1 else f"{_shape(item.result)} "
            yield from _wrapped(
                f"{'inline ' * item.inline}{'export ' * item.export}fun {result}{item.name}({parameters}) {{", ""
            )
            yield from _block(item.body, _INDENT)
            yield "}"
        case tree.Struct():
            yield f"struct {item.name} {{ {', '.join(f'{_shape(shape)} {name}' for name, shape in item.members)} }}"
        case tree.Define():
            yield from _define(item)
        case tree.Declare():
            yield f"var {_shape(item.shape)} {item.name} = {_value(item.value)};"
        case _:
            yield from _statement(item, "")


def _define(item: tree.Define) -> list[str]:
    value = "; ".join(map(_simple, item.value)) if isinstance(item.value, tuple) else _operand(item.value)
    head = f"#define {item.name}" + ("" if item.parameters is None else f"({', '.join(item.parameters)})")
    value = f"({value})" if value.startswith("-") else value
    line, comment = f"{head} {value}", list(_comment(" ".join(item.comment.split()), ""))
    if len(whole := "  ".join((line, *comment))) <= _WIDTH:
        return [whole]
    if len(line) <= _WIDTH:
        return [*comment, line]
    parts = [value] if len(_INDENT + value) <= _WIDTH - 2 else re.split(r"(?<=;) (?!})", value)
    *text, last = *_wrapped(head, "", 2), *(wrapped for part in parts for wrapped in _wrapped(part, _INDENT, 2))
    return [*comment, *(f"{line} \\" for line in text), last]


def _wrapped(text: str, indent: str, margin: int = 0) -> Iterator[str]:
    """Breaks a long line at the last of its loosest joints that fits. A margin is for a macro's backslashes."""
    start, later = 0, indent + _INDENT * 2
    if len(indent) + len(text) > _WIDTH > 2 * len(indent):
        depth, joints = 0, list[tuple[int, int, int]]()
        for found in (*_BREAKS.finditer(text), None):
            end = found.start() if found else len(text)
            while joints and len(indent) + end - start + margin > _WIDTH:
                at = -min(joints)[2]
                yield indent + text[start:at]
                start, indent, joints = at + 1, later, [joint for joint in joints if -joint[2] > at]
            if found and found.lastindex and end > _SHORTEST:
                joints.append((depth, found.lastindex, -end))
            elif found:
                depth += (found[0] == "(") - (found[0] == ")")
    yield indent + text[start:]


def _comment(text: str, indent: str) -> Iterator[str]:
    room = max(_WIDTH - len(indent) - 3, _WIDTH // 2)
    for line in text.splitlines():
        shown = printable(line, " ")
        for part in (
            textwrap.wrap(shown, room, break_long_words=False, break_on_hyphens=False) if shown[room:] else [shown]
        ):
            # The preprocessor would join the next line to one that ends in a backslash.
            yield indent + re.sub(r"(\s|\\|\?\?/)+$", "", f"// {part}")


def _annotation(text: str) -> str:
    """Nothing in the text may end the annotation, or start a comment for the preprocessor."""
    return f"/@ {re.sub(r'(?<=[@*/])(?=/)|(?<=/)(?=[*])', ' ', ' '.join(text.split()))} @/"


def _shape(shape: tree.Shape) -> str:
    return f"{{{', '.join(map(_shape, shape))}}}" if isinstance(shape, tuple) else str(shape)


def _block(body: Iterable[tree.Stmt], indent: str) -> Iterator[str]:
    statements = iter(body)
    for stmt in statements:
        if isinstance(stmt, tree.Declare) and stmt.leads_in:
            read = next(statements)
            is_short = len(line := f"{indent}{_simple(stmt)}; {_simple(read)};") <= _WIDTH
            yield from _placed(
                stmt, iter([line]) if is_short else chain(_statement(stmt, indent), _statement(read, indent))
            )
        else:
            yield from _placed(stmt, _statement(stmt, indent))


def _statement(stmt: tree.Stmt, indent: str) -> Iterator[str]:
    inner = indent + _INDENT
    match stmt:
        case tree.If() if stmt.macro:
            yield from _wrapped(f"{stmt.macro}({expression(stmt.condition)}) {{", indent)
            yield from _block(stmt.otherwise, inner)
            yield f"{indent}}}"
        case tree.If():
            yield from _chain(stmt, indent)
        case tree.While():
            yield from _wrapped(f"while {expression(stmt.condition)} {{", indent)
            yield from _block(stmt.body, inner)
            yield f"{indent}}}"
        case tree.Block():
            yield f"{indent}{{"
            yield from _block(stmt.body, inner)
            yield f"{indent}}};"
        case tree.HandledCall():
            yield f"{indent}{stmt.name} = with {stmt.exception} in {stmt.variable} => {{"
            yield from _block(stmt.handler, inner)
            yield f"{indent}}} handle {_value(stmt.call)};"
        case tree.Comment():
            yield from _comment(stmt.text, indent)
        case tree.Annotation():
            yield indent + _annotation(stmt.text)
        case _:
            yield from _wrapped(f"{_simple(stmt)};", indent)


def _chain(stmt: tree.If, indent: str) -> Iterator[str]:
    """An `else` that holds just another `if` is laid out as C's `else if`."""
    yield from _wrapped(f"if {expression(stmt.condition)} {{", indent)
    closing = "}"
    while True:
        yield from _block(stmt.then, indent + _INDENT)
        if len(stmt.otherwise) != 1 or not isinstance(stmt.otherwise[0], tree.If) or stmt.otherwise[0].macro:
            break
        stmt, closing = stmt.otherwise[0], closing + " }"
        yield from _placed(stmt, _wrapped(f"}} else {{ if {expression(stmt.condition)} {{", indent))
    if stmt.otherwise:
        yield f"{indent}}} else {{"
        yield from _block(stmt.otherwise, indent + _INDENT)
    yield indent + closing


def _simple(stmt: tree.Stmt) -> str:
    match stmt:
        case tree.Call():
            return _value(stmt)
        case tree.Declare():
            return f"var {'' if stmt.shape == 1 else f'{_shape(stmt.shape)} '}{stmt.name} = {_value(stmt.value)}"
        case tree.Assign():
            return f"{stmt.name} = {_value(stmt.value)}"
        case tree.Store():
            return f"st{'' if stmt.bits == 64 else stmt.bits} {_list((stmt.address, stmt.value))}"
        case tree.SharedLoad():
            return f"!ld{'w' if stmt.bits == 64 else stmt.bits} {stmt.name}, {expression(stmt.address)}"
        case tree.SharedStore():
            return f"!st{'w' if stmt.bits == 64 else stmt.bits} {_list((stmt.address, stmt.value))}"
        case tree.ForeignCall():
            return f"@{stmt.name}({_list(stmt.arguments)})"
        case tree.Return():
            return f"return {_value(stmt.value)}"
        case tree.Raise():
            return f"raise {stmt.exception} {expression(stmt.value)}"
        case tree.Keyword():
            return stmt.word
        case tree.Block():
            return f"{{ {' '.join(f'{_simple(inner)};' for inner in stmt.body)} }}"
    raise TypeError(stmt)


def _list(items: Iterable[tree.Expr]) -> str:
    return ", ".join(map(expression, items))


def _value(value: tree.Expr | tree.Call) -> str:
    return f"{value.function}({_list(value.arguments)})" if isinstance(value, tree.Call) else expression(value)


def _operand(expr: tree.Expr) -> str:
    loose = isinstance(expr, tree.Binary | tree.Load | tree.NarrowLoad | tree.Not | tree.Tuple | tree.StructValue)
    return f"({expression(expr)})" if loose else expression(expr)


def _side(expr: tree.Expr, parent: str, is_left: bool) -> str:
    """Parentheses are left out only where a reader of C would group the operators as Pancake does."""
    bare = False
    if isinstance(expr, tree.Binary):
        child = expr.operator
        if parent in _LOGIC:
            bare = child in _ARITHMETIC or _LOGIC.get(child, 0) == 3 > _LOGIC[parent]
        elif parent in _ARITHMETIC and child in _ARITHMETIC:
            bare = _ARITHMETIC[child] + is_left > _ARITHMETIC[parent]
        bare = bare or (is_left and child == parent and parent in ("|", "&", "^", "&&", "||"))
    return expression(expr) if bare or (isinstance(expr, tree.Not) and parent in ("&&", "||")) else _operand(expr)


def _address(expr: tree.Expr) -> str:
    loose = isinstance(expr, tree.Binary) and expr.operator not in _ARITHMETIC
    return _operand(expr) if loose or not isinstance(expr, tree.Binary) else expression(expr)


def expression(expr: tree.Expr) -> str:
    match expr:
        case tree.Number():
            return f"{expr.value} /* {expr.comment} */" if expr.comment else str(expr.value)
        case tree.Name():
            return expr.name
        case tree.Base():
            return "@base"
        case tree.Binary():
            return f"{_side(expr.left, expr.operator, True)} {expr.operator} {_side(expr.right, expr.operator, False)}"
        case tree.Not():
            plain = isinstance(expr.operand, tree.Name | tree.Macro)
            return f"!{expression(expr.operand)}" if plain else f"!({expression(expr.operand)})"
        case tree.Load():
            return f"lds {_shape(expr.shape)} {_address(expr.address)}"
        case tree.NarrowLoad():
            return f"ld{expr.bits} {_address(expr.address)}"
        case tree.Tuple():
            return f"< {', '.join(map(_operand, expr.members))} >"
        case tree.StructValue():
            return f"{expr.name} < {', '.join(f'{name} = {_operand(value)}' for name, value in expr.members)} >"
        case tree.Field():
            return f"{_operand(expr.operand)}.{expr.member}"
        case tree.Macro():
            return f"{expr.name}({_list(expr.arguments)})"
