"""Parses the finished glue, in which each type, function and object must mean what it did in its own file."""

from collections.abc import Iterator, Mapping, Sequence

from c2pnk.base.diagnostics import Diagnostic
from c2pnk.base.frozen import frozen
from c2pnk.frontend import c_text, declarations, meaning
from c2pnk.frontend.c_text import Name
from c2pnk.frontend.libclang import Kind, Node, Tree
from c2pnk.frontend.parsing import parse
from c2pnk.frontend.surroundings import ELSEWHERE
from c2pnk.frontend.symbols import is_definition
from c2pnk.frontend.types import Shapes


@frozen
class Expected:
    name: Name  # in the glue
    original: Node
    is_code: bool  # its body or initialiser is there too
    renames: Mapping[Name, str]


def faults(text: str, flags: tuple[str, ...], expected: Sequence[Expected]) -> Iterator[Diagnostic]:
    tree, errors = parse(ELSEWHERE, flags, text, macros=False)
    yield from (_does_not_compile(fault, text) for fault in errors)
    found = _declared(tree, {one.name for one in expected})
    types: dict[Tree, Shapes] = {}

    def meaning_of(node: Node, is_code: bool, renames: Mapping[Name, str]) -> meaning.Meaning:
        return meaning.of(node, types.setdefault(node.tree, Shapes(node.tree)), is_code, renames)

    for one in (one for one in expected if one.name in found):
        old, new = one.original, found[one.name]
        is_tentative = old.kind == Kind.VARIABLE and not old.initialiser and bool(new.initialiser)
        is_code = one.is_code and not is_tentative
        if not meaning.agree(meaning_of(old, is_code, one.renames), meaning_of(new, is_code, {})):
            text = f"'{old.spelling}' would change its meaning in the glue"
            yield Diagnostic("error", "glue", text, old.location, "give the files the same flags and declarations")


def _declared(tree: Tree, wanted: set[Name]) -> dict[Name, Node]:
    """Of several declarations of a name, the definition wins."""

    def rank(node: Node) -> tuple[bool, bool]:
        return node.kind in (Kind.FUNCTION, Kind.VARIABLE) and is_definition(node), bool(node.initialiser)

    nodes = (node for node in declarations.at_file_scope(tree.root.children) if c_text.name_of(node) in wanted)
    return {c_text.name_of(node): node for node in sorted(nodes, key=rank)}


def _does_not_compile(fault: Diagnostic, text: str) -> Diagnostic:
    at = fault.location
    where = f"in `{text.splitlines()[at.line - 1].strip()}`" if at and at.file.endswith(ELSEWHERE.name) else f"at {at}"
    remedy = "keep the function that it comes from in C with --keep-in-c, or the global with PNK_SHARED"
    return Diagnostic("error", "glue", f"the C that remains does not compile: {fault.text}, {where}", remedy=remedy)
