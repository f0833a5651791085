"""Reading contracts.

An attribute cannot name a function's parameters, so the contract of a function is kept as text. It is read by parsing
the file again, with a checking function added at its end: one that states the preconditions, calls the function, and
states the postconditions. `prove` compiles the same text.
"""

import json
import re
from collections.abc import Iterator, Mapping, Sequence

from c2pnk.base.diagnostics import Location, error
from c2pnk.frontend import marks
from c2pnk.frontend.libclang import Kind, Node
from c2pnk.request.annotation_file import Annotation

PREFIX = "c2pnk_contract_"
KINDS = ("requires", "ensures")
_OLD = re.compile(r'"(?:\\.|[^"\\])*"|\'(?:\\.|[^\'\\])*\'|\b(?:PNK_OLD|C2PNK_OLD)\s*\(|[()]')


def checking_lines(
    named: Mapping[str, list[Node]], from_files: Mapping[str, list[Annotation]]
) -> list[tuple[str, Location]]:
    """The checking functions of one file, each line with the place that it stands for."""
    lines: list[tuple[str, Location]] = []
    for name, nodes in named.items():
        if nodes[0].kind != Kind.FUNCTION or nodes[0].in_system_header:
            continue
        written = {a: node for node in reversed(nodes) for a in marks.annotations(node) if a.kind in KINDS}
        clauses = [*written, *(a for a in from_files.get(name, ()) if a.kind in KINDS)]
        if clauses and (definition := next((node for node in nodes if node.cursor.is_definition()), None)):
            lines += _function(next(iter(written.values()), definition), clauses)
    return [("#include <c2pnk.h>", lines[0][1]), *lines] if lines else []


def _function(node: Node, clauses: Sequence[Annotation]) -> Iterator[tuple[str, Location]]:
    name, where, cursor = node.spelling, clauses[0].location, node.cursor
    if cursor.type.kind.name == "FUNCTIONPROTO" and cursor.type.is_function_variadic():
        raise error("contract", f"'{name}' is variadic, so it cannot have a contract", where, "use PNK_ASSERT in it")
    given = {each.spelling or f"c2pnk_{n}": each.type.spelling for n, each in enumerate(cursor.get_arguments())}
    parameters = ", ".join(f"__typeof__({type_}) {parameter}" for parameter, type_ in given.items()) or "void"
    result = f"__typeof__({cursor.result_type.spelling})"
    has_result = cursor.result_type.get_canonical().kind.name != "VOID"
    yield f"C2PNK_CHECKING {result} {PREFIX}{name}({parameters}) {{", where
    olds: list[str] = []
    after = []
    for clause in sorted(clauses, key=lambda clause: KINDS.index(clause.kind)):
        text, _, meaning = (" ".join(part.split()) for part in clause.text.partition(" c2pnk means "))
        label, first = json.dumps(f"{clause.kind} {text}", ensure_ascii=False), len(olds)
        if clause.kind == "requires":
            yield f"C2PNK_CLAUSE({label}, {meaning or text});", clause.location
            continue
        after.append((f"C2PNK_CLAUSE({label}, {_without_olds(meaning or text, olds)});", clause.location))
        for n, old in list(enumerate(olds))[first:]:
            yield f"C2PNK_BEGIN({label}); __auto_type c2pnk_old{n} = ({old}); C2PNK_END();", clause.location
    yield f"{f'{result} c2pnk_result = ' * has_result}({name})({', '.join(given)});", where
    yield from after
    yield f"return{' c2pnk_result' * has_result}; }}", where


def _without_olds(text: str, olds: list[str]) -> str:
    """Each `PNK_OLD(e)` becomes a variable, and its `e` is added to `olds`."""
    depth = start = inner = 0
    for found in _OLD.finditer(text):
        if not depth and found[0][0] in "PC":
            depth, start, inner = 1, found.start(), found.end()
        elif depth and found[0][-1] in "()":
            depth += 1 if found[0][-1] == "(" else -1
            if not depth:
                olds.append(text[inner : found.start()])
                return f"{text[:start]}c2pnk_old{len(olds) - 1}{_without_olds(text[found.end() :], olds)}"
    return text


def stated(node: Node) -> tuple[str, Node] | None:
    """The text and the condition, if this is what PNK_ASSERT and its kin expand to."""
    inner = node.bare
    if inner.kind != Kind.BINARY or inner.operator != "," or any(side.kind != Kind.CAST for side in inner.children):
        return None
    sizes = [side.operands[-1] for side in inner.children]
    if any(size.kind != Kind.SIZEOF or not size.operands for size in sizes):
        return None
    label = sizes[0].operands[0].bare
    if label.kind != Kind.STRING or not label.spelling.startswith('"c2pnk clause '):
        return None
    text = label.spelling[14:-1].encode().decode("unicode_escape").encode("latin-1").decode(errors="replace")
    return text, sizes[1].operands[0]
