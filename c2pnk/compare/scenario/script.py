"""The scenario language: a small part of Python's syntax, which can reach nothing but the names it is given.

There is no import and no real attribute: `a.b` is rewritten to `a["b"]`.
"""

import ast
import textwrap
from types import CodeType

from c2pnk.base.diagnostics import Location, error
from c2pnk.base.frozen import frozen

TICK = "loop tick"  # called in every loop, under a name that no script can spell

_ALLOWED = (
    ast.Module, ast.FunctionDef, ast.arguments, ast.arg, ast.keyword, ast.Lambda, ast.Return, ast.Global, ast.Assign,
    ast.AugAssign, ast.Delete, ast.For, ast.While, ast.If, ast.Expr, ast.Pass, ast.Break, ast.Continue, ast.Assert,
    ast.BoolOp, ast.BinOp, ast.UnaryOp, ast.Compare, ast.IfExp, ast.Call, ast.Constant, ast.Name, ast.Attribute,
    ast.Subscript, ast.Slice, ast.List, ast.Tuple, ast.Dict, ast.ListComp, ast.comprehension, ast.boolop,
    ast.operator, ast.unaryop, ast.cmpop, ast.expr_context,
)  # fmt: skip
_REMEDY = "scripts have assignment, if, for, while, def, lambda, lists and dicts; see docs/compare.md"


@frozen
class Script:
    code: CodeType
    location: Location
    used: frozenset[str]  # the names that it reads


def compile_script(text: str, at: Location) -> Script:
    """`at` is where the text starts in its file, so that errors point into that file."""
    dedented = textwrap.dedent(text)
    margin = next((len(a) - len(b) for a, b in zip(text.split("\n"), dedented.split("\n"), strict=True) if b), 0)

    def column(line: int, offset: int) -> int:
        return offset + margin + (at.column - 1 if line == 1 else 0)

    try:
        module = ast.parse(dedented)
    except (SyntaxError, ValueError, RecursionError, MemoryError) as failure:
        line, offset = getattr(failure, "lineno", None) or 1, getattr(failure, "offset", None) or 1
        where = Location(at.file, at.line + line - 1, column(line, offset))
        raise error("scenario", getattr(failure, "msg", "this script cannot be read"), where, _REMEDY) from None
    for node in ast.walk(module):
        where = at
        if isinstance(node, ast.expr | ast.stmt | ast.arg | ast.keyword):
            node.col_offset = node.end_col_offset = column(node.lineno, node.col_offset)
            node.lineno = node.end_lineno = at.line + node.lineno - 1
            where = Location(at.file, node.lineno, node.col_offset + 1)
        if not isinstance(node, _ALLOWED):
            raise error("scenario", f"a script cannot use Python's {type(node).__name__}", where, _REMEDY)
    used = frozenset(n.id for n in ast.walk(module) if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Load))
    try:
        return Script(compile(ast.fix_missing_locations(_Confine().visit(module)), at.file, "exec"), at, used)
    except RecursionError:
        raise error("scenario", "this script cannot be read", at, "split up its longest expression") from None
    except SyntaxError as failure:
        raise error(
            "scenario", failure.msg, Location(at.file, failure.lineno or at.line, failure.offset or 1)
        ) from None


class _Confine(ast.NodeTransformer):
    def visit_Attribute(self, node: ast.Attribute) -> ast.AST:
        return ast.copy_location(ast.Subscript(self.visit(node.value), ast.Constant(node.attr), node.ctx), node)

    def visit_For(self, node: ast.For | ast.While) -> ast.AST:
        self.generic_visit(node)
        node.body.insert(0, ast.Expr(_tick()))
        return node

    def visit_While(self, node: ast.While) -> ast.AST:
        return self.visit_For(node)

    def visit_comprehension(self, node: ast.comprehension) -> ast.AST:
        self.generic_visit(node)
        node.ifs.insert(0, _tick())
        return node


def _tick() -> ast.expr:
    return ast.Call(ast.Name(TICK, ast.Load()), [], [])
