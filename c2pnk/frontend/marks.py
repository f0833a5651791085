"""Reading c2pnk's annotations, and C's own attributes, from a declaration."""

import re
from collections.abc import Iterator, Mapping

from c2pnk.annotation_file import Annotation
from c2pnk.frontend.libclang import Kind, Node
from c2pnk.ir.build import signed

SPEC = re.compile(r"c2pnk spec (.*?) c2pnk end", re.DOTALL)
_OTHER_NAME = re.compile(r'\b(?:alias|weakref|ifunc|asm)\("(\w+)"')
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
    """Most attributes are hidden from libclang's cursors, but its printer shows them."""
    if all(attribute.kind == Kind.ANNOTATE for attribute in node.attributes):
        return set()
    text = _STRING.sub("", node.pretty(head_only=True))
    names = set(re.findall(r"(?:__attribute__\(\(|\[\[(?:\w+::)?)_*([a-z]\w*?)_*\b", text))
    return names | ({"asm"} if re.search(r"\basm\(", text) else set())


def aliased_names(declared: Mapping[str, list[Node]]) -> Iterator[str]:
    """Both names, wherever an attribute or an assembler name makes one declaration stand for another."""
    for name, nodes in declared.items():
        for node in nodes:
            if node.attributes and not node.in_system_header:
                for other in _OTHER_NAME.findall(node.pretty(head_only=True)):
                    yield from (name, other) if other != name and other in declared else ()
