"""Reading c2pnk's annotations, and C's own attributes, from a declaration."""

import re
from collections.abc import Iterator, Mapping

from c2pnk.frontend.libclang import Kind, Node
from c2pnk.ir.build import signed
from c2pnk.request.annotation_file import Annotation

SPEC = re.compile(r"c2pnk spec (.*?) c2pnk end", re.DOTALL)
_OTHER_NAME = re.compile(r'\b(?:alias|weakref|ifunc)\("(\w+)"')
_STRING = re.compile(r'"(?:\\.|[^"\\])*"')


def annotations(node: Node) -> list[Annotation]:
    found = []
    for attribute in node.attributes:
        if attribute.kind != Kind.ANNOTATE or not attribute.spelling.startswith("c2pnk "):
            continue
        kind = attribute.spelling.split()[1]
        offset = signed(attribute.operands[0].evaluate() or 0) if attribute.operands else 0
        spec = SPEC.fullmatch(attribute.spelling)
        found.append(Annotation(kind, attribute.location, offset, spec[1] if spec else ""))
    return found


def attribute_names(node: Node) -> set[str]:
    """Most attributes are hidden from libclang's cursors, but its printer shows all that no pragma added."""
    if all(attribute.kind == Kind.ANNOTATE for attribute in node.attributes):
        return set()
    text = _STRING.sub("", node.pretty(head_only=True))
    names = set(re.findall(r"(?:__attribute__\(\(|\[\[(?:\w+::)?)_*([a-z]\w*?)_*\b", text))
    # One from a pragma is located there: at the name after `weak`, or at the kind of section.
    by_pragma = {node.spelling: "weak", **dict.fromkeys(("bss", "data", "rodata", "relro", "text"), "section")}
    for attribute in node.attributes:
        if attribute.kind == Kind.ASSEMBLY_LABEL:
            names.add("asm")
        elif attribute.location != node.location and (token := attribute.first_token) in by_pragma:
            names.add(by_pragma[token])
    return names


def aliased_names(declared: Mapping[str, list[Node]]) -> Iterator[str]:
    """Both names, wherever an attribute or an assembler name makes one declaration stand for another."""
    for name, nodes in declared.items():
        for node in nodes:
            if node.attributes and not node.in_system_header:
                labels = [attribute.spelling for attribute in node.attributes if attribute.kind == Kind.ASSEMBLY_LABEL]
                for other in (*labels, *_OTHER_NAME.findall(node.pretty(head_only=True))):
                    yield from (name, other) if other != name and other in declared else ()
