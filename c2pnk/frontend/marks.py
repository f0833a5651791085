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
        text = attribute.spelling.split(" ", 2)[2] if kind in ("requires", "ensures") else spec[1] if spec else ""
        found.append(Annotation(kind, attribute.location, offset, text))
    return found


def attribute_names(node: Node) -> set[str]:
    """Most attributes are hidden from libclang's cursors, but its printer shows all that no pragma added."""
    if all(attribute.kind == Kind.ANNOTATE for attribute in node.attributes):
        return set()
    text = _STRING.sub("", node.pretty(head_only=True))
    names = set(re.findall(r"(?:__attribute__\(\(|\[\[(?:\w+::)?)_*([a-z]\w*?)_*\b", text))
    names |= {"asm" for attribute in node.attributes if attribute.kind == Kind.ASSEMBLY_LABEL}
    return names | {text.partition("(")[0] for text in from_pragmas(node)}


def section(node: Node) -> str:
    texts = (node.pretty(head_only=True), *from_pragmas(node)) if node.attributes else ()
    return next((found[1] for text in texts if (found := re.search(r'\bsection\("([^"]*)"', text))), "")


def from_pragmas(node: Node) -> Iterator[str]:
    """Such an attribute is located in its pragma: at the name after `weak`, or at the kind of section."""
    for attribute in node.attributes:
        token = attribute.first_token if attribute.location != node.location else ""
        if token == node.spelling and attribute.kind != Kind.ASSEMBLY_LABEL:
            yield "weak"
        elif token in ("bss", "data", "rodata", "relro", "text") and token == _section_kind(node):
            file, offset = attribute.written_at
            name = _STRING.search(node.tree.text(file)[offset:].decode(errors="replace"))
            yield f"section({name[0] if name else ''})"


def _section_kind(node: Node) -> str:
    if node.kind == Kind.FUNCTION:
        return "text"
    if node.clang_type.get_canonical().is_const_qualified():
        return "rodata"
    return "bss" if node.initialiser is None or node.initialiser.evaluate() == 0 else "data"


def is_assembly(node: Node) -> bool:
    return node.kind == Kind.FILE_ASSEMBLY and node.pretty().startswith("__asm")


def is_alias(node: Node) -> bool:
    if node.in_system_header or not node.attributes or node.body:
        return False
    return not {"alias", "ifunc"}.isdisjoint(attribute_names(node))


def words_in_assembly(template: str) -> set[str]:
    """Those that may name a symbol: all but each instruction's first."""
    return {word for line in re.split(r"[;\n]|\\n", template) for word in re.findall(r"[A-Za-z_]\w*", line)[1:]}


def says_volatile(member: Node) -> bool:
    """Clang drops the qualifiers of an anonymous struct or union, and gcc keeps them, so the text round it decides."""
    file, start, _ = member.span
    _, first, last = Node(member.cursor.type.get_declaration(), member.tree).span
    text = member.tree.text(file)
    is_written_out = re.match(rb"(struct|union)\b", text[first : first + 7])
    around = text[start:first] + b" " + text[last if is_written_out else first :].partition(b";")[0]
    return not member.tree.words_behind(around).isdisjoint(("volatile", "__volatile", "__volatile__"))


def aliased_names(declared: Mapping[str, list[Node]]) -> Iterator[str]:
    """Both names, wherever an attribute or an assembler name makes one declaration stand for another."""
    for name, nodes in declared.items():
        for node in nodes:
            if node.attributes and not node.in_system_header:
                labels = [attribute.spelling for attribute in node.attributes if attribute.kind == Kind.ASSEMBLY_LABEL]
                for other in (*labels, *_OTHER_NAME.findall(node.pretty(head_only=True))):
                    yield from (name, other) if other != name and other in declared else ()
