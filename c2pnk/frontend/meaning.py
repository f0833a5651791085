"""What a declaration means, in a form that can be compared between two parses."""

from collections.abc import Hashable, Iterator, Mapping

from c2pnk.frontend.c_text import Name
from c2pnk.frontend.libclang import Kind, Node
from c2pnk.frontend.types import Types
from c2pnk.ir.types import VOID, Array, Code, Pointer, Record, Type

Meaning = tuple[Hashable, ...]

# What these are depends on annotations, or on declarations that an earlier file may complete.
_IGNORED = (Kind.ATTRIBUTED, Kind.UNEXPOSED, Kind.PARENTHESES)
_OPEN = ((0,),)  # an incomplete struct


def of(node: Node, types: Types, is_code: bool, renames: Mapping[Name, str]) -> Meaning:
    """The layout of its type and, if it `is_code`, all that its body or initialiser says."""
    root = (node.initialiser if node.kind == Kind.VARIABLE else node.body) if is_code else None
    return _layout(types.of(node).type), *(_part(part, types, renames) for part in (_parts(root) if root else ()))


def agree(first: Meaning, second: Meaning) -> bool:
    """One file may complete a type that another leaves open."""
    is_open = len(first) == 1 and any(
        side[0] in _OPEN or (isinstance(side[0], tuple) and side[0][:1] == (None,)) for side in (first, second)
    )
    return is_open or first == second


def _parts(node: Node) -> Iterator[Node]:
    """Static locals may have moved to file scope, and an attribute's operands say nothing of what runs."""
    if node.kind == Kind.DECLARATIONS and all(
        child.kind != Kind.VARIABLE or child.cursor.storage_class.name == "STATIC" for child in node.children
    ):
        return
    if node.is_expression or Kind.ATTRIBUTED <= node.kind < 300 or node.kind == Kind.VARIABLE:
        yield from [node] if node.kind not in _IGNORED else ()
        for child in (node.initialiser,) if node.kind == Kind.VARIABLE else node.children:
            yield from _parts(child) if child else ()


def _part(node: Node, types: Types, renames: Mapping[Name, str]) -> Hashable:
    match node.kind:
        case Kind.NAME if node.referenced.kind != Kind.ENUMERATOR:
            return renames.get(Name(False, node.spelling), node.spelling)
        case Kind.STRING:  # __FILE__ depends on where the glue is built
            return "" if node.spelling.endswith(('.c"', '.h"')) else node.spelling
        case Kind.ASSEMBLY if parts := node.assembly():
            return parts[0], *(constraint for constraint, _ in parts[1] + parts[2]), *parts[3]
        case Kind.NAME | Kind.INTEGER | Kind.CHARACTER | Kind.SIZEOF:
            detail: Hashable = node.evaluate()
        case Kind.FLOAT:
            detail = node.evaluate_real()
        case Kind.MEMBER:
            detail = node.referenced.cursor.get_field_offsetof()
        case Kind.UNARY | Kind.BINARY | Kind.COMPOUND_ASSIGN:
            detail = node.operator
        case _:
            detail = None
    type_ = types.of(node).type if node.kind < Kind.ATTRIBUTED else VOID
    # As an operand, an array's length does not matter, and that of `__func__` changes with a name.
    return node.kind, detail, _layout(type_.element if node.is_expression and isinstance(type_, Array) else type_)


def _layout(type_: Type) -> Hashable:
    match type_:
        case Record():
            return type_.size, *((f.bit_offset, f.bit_width, _layout(f.type)) for f in type_.fields)
        case Array():
            return type_.length, _layout(type_.element)
        case Code():  # one file may lack the prototype, and the compiler checks the other parameters
            return tuple(_layout(part) for part in (type_.result, *type_.parameters) if isinstance(part, Record))
        case Pointer():
            return "pointer"
    return type_.size, getattr(type_, "signed", None)
