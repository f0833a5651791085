"""Scalar expressions. Each becomes some statements, which go to the context, and then a pure value."""

from itertools import dropwhile

from c2pnk.frontend import (
    arithmetic,
    assignments,
    atomics,
    bit_fields,
    calls,
    conditions,
    copies,
    floats,
    int128,
    places,
    spelling,
    variadic,
)
from c2pnk.frontend.context import Context
from c2pnk.frontend.libclang import Kind, Node
from c2pnk.frontend.operands import pair
from c2pnk.frontend.types import VARIABLE_LENGTH, is_refused, varies
from c2pnk.frontend.unsupported import Unsupported
from c2pnk.ir import build
from c2pnk.ir.nodes import CodeAddress, Const, Expr
from c2pnk.ir.types import (
    VOID,
    Array,
    Code,
    Float,
    Int,
    Int128,
    Opaque,
    Pointer,
    Type,
    Void,
    as_int,
    is_aggregate,
)  # fmt: skip

_NAMEABLE = (Kind.INTEGER, Kind.PARENTHESES, Kind.CHARACTER, Kind.UNARY)
_CONSTANTS = (Kind.INTEGER, Kind.CHARACTER, Kind.BOOLEAN)
_FOLDED_BUILTINS = ("__builtin_offsetof", "__builtin_types_compatible_p", "__builtin_LINE", "__builtin_COLUMN")


def value(cx: Context, node: Node) -> Expr:

    type_ = cx.type_of(node)
    if isinstance(type_, Opaque):
        raise Unsupported(node, type_.what)
    if isinstance(type_, Array):
        return cx.memory(node).address
    if is_aggregate(type_):
        raise Unsupported(node, "an aggregate where a scalar is needed")
    if isinstance(type_, Float) and (known := floats.constant(cx, node, type_)):
        return known
    if node.kind in _NAMEABLE and not cx.naming_constant and (name := cx.unit.constant_name(node)):
        cx.naming_constant = True
        result = _value(cx, node, type_)
        cx.naming_constant = False
        number = build.value_of(result)
        if number is None or isinstance(type_, Float) or (isinstance(type_, Pointer) and number):
            return result
        definition = cx.unit.macro_uses[node.written_at].referenced
        cx.unit.note_constant(name, number, definition)
        return Const(number, name, None, cx.unit.written(definition))
    return _value(cx, node, type_)


def converted(cx: Context, node: Node, target: Type) -> Expr:
    source = cx.type_of(node)
    if isinstance(source, Int128):
        return int128.narrow(cx, node, cx.memory(node), target)
    return floats.convert(cx, node, value(cx, node), source, target)


def _value(cx: Context, node: Node, type_: Type) -> Expr:
    kind = node.kind
    if kind == Kind.CAST or node.is_implicit:
        return _cast(cx, node, type_)
    if (inner := node.stands_for) is not None:
        return value(cx, inner)
    match kind:
        case Kind.NAME:
            return _name(cx, node, type_)
        case _ if kind in _CONSTANTS:
            literal = _constant(node, type_, "a literal of this kind")
            return spelling.of_literal(node, literal) if cx.function and not cx.naming_constant else literal
        case Kind.NULLPTR:
            return build.ZERO
        case Kind.SIZEOF:
            return _size(cx, node, type_)
        case Kind.MEMBER | Kind.SUBSCRIPT | Kind.COMPOUND_LITERAL:
            return places.read(cx, cx.place(node))
        case Kind.UNARY:
            return _unary(cx, node, type_)
        case Kind.BINARY:
            return _binary(cx, node, type_)
        case Kind.COMPOUND_ASSIGN:
            return assignments.compound(cx, node, wanted=True)
        case Kind.CONDITIONAL:
            chosen, narrow = conditions.choose(cx, node, type_), bit_fields.precision(cx, node)
            return build.wrap(chosen, narrow) if narrow else chosen
        case Kind.CALL:
            return calls.call(cx, node)
        case Kind.STATEMENT_EXPRESSION:
            return value(cx, cx.all_but_value(node))
        case Kind.UNEXPOSED:
            return _unexposed(cx, node, type_)
        case Kind.LABEL_ADDRESS:
            raise Unsupported(node, "the address of a label")
    raise Unsupported(node, f"an expression of the kind that starts with '{node.first_token}'")


def _constant(node: Node, type_: Type, otherwise: str) -> Const:
    number = node.evaluate()
    if number is None:
        raise Unsupported(node, otherwise)
    return Const(build.wrapped(number, as_int(type_)))


def _size(cx: Context, node: Node, type_: Type) -> Const:
    size = _constant(node, type_, VARIABLE_LENGTH.what)
    if any(is_refused(cx.type_of(child)) for child in node.children):
        raise Unsupported(node, "the size of a struct that the C compiler lays out differently")
    named = build.size_of(cx.type_of(node.children[0])) if len(node.children) == 1 else size
    return named if named == size and node.first_token == "sizeof" else size


def _cast(cx: Context, node: Node, type_: Type) -> Expr:
    operand = node.operands[-1]
    if isinstance(type_, Void):
        effect(cx, operand)
        return build.ZERO
    if node.kind == Kind.CAST and varies(type_):
        raise Unsupported(node, VARIABLE_LENGTH.what)
    if isinstance(cx.type_of(operand), Float | Opaque) and (known := floats.constant(cx, node, type_)):
        return known
    return cx.value(operand, type_)


def _name(cx: Context, node: Node, type_: Type) -> Expr:
    declaration = node.referenced
    if declaration.kind == Kind.ENUMERATOR:
        number = _constant(node, type_, "this enumerator").value
        cx.unit.note_constant(declaration.spelling, number, declaration)
        return Const(number, declaration.spelling, None, cx.unit.written(declaration))
    if declaration.kind == Kind.FUNCTION:
        if declaration.spelling.startswith("__builtin_"):
            raise Unsupported(node, "the address of a builtin")
        return CodeAddress(cx.symbols.function(cx.unit, declaration, by_address=True))
    if cx.function is None and cx.types.of(node).const and isinstance(type_, Int):
        return _constant(node, type_, "a variable in a static initialiser")
    return places.read(cx, cx.place(node))


def _unary(cx: Context, node: Node, type_: Type) -> Expr:
    operand = node.children[0]
    if node.operator in ("-", "~") and (narrow := bit_fields.precision(cx, operand)):
        return bit_fields.operate("-", Const(-(node.operator == "~")), value(cx, operand), narrow)
    match node.operator:
        case "*" if isinstance(type_, Code | Void):
            return value(cx, operand)
        case "*":
            return places.read(cx, cx.place(node))
        case "&" if isinstance(cx.type_of(operand), Code):
            return value(cx, operand)
        case "&":
            return cx.memory(operand).address
        case "+":
            return value(cx, operand)
        case "-" if isinstance(type_, Float):
            return floats.negated(value(cx, operand), type_)
        case "-":
            return arithmetic.operate("-", build.ZERO, value(cx, operand), type_)
        case "~":
            bits = value(cx, operand)
            return spelling.of_operation(arithmetic.complement(bits, type_), "~", bits)
        case "!":
            return build.negate(conditions.test(cx, operand))
        case "++x" | "--x" | "x++" | "x--":
            return assignments.increment(cx, node, wanted=True)
    raise Unsupported(node, f"the operator {node.operator}")


def _binary(cx: Context, node: Node, type_: Type) -> Expr:
    operator, (first, second) = node.operator, node.children
    if operator == "=":
        return assignments.assign(cx, node, wanted=True)
    if operator == ",":
        effect(cx, first)
        return value(cx, second)
    if operator in ("&&", "||"):
        return conditions.logical(cx, node)
    left_type, right_type = cx.type_of(first), cx.type_of(second)
    if isinstance(left_type, Int128) and operator in arithmetic.COMPARISONS:
        return int128.compare(cx, node, left_type)
    if isinstance(left_type, Float | Opaque) and (known := floats.constant(cx, node, type_)):
        return known
    left, right = pair(cx, first, second)
    if narrow := bit_fields.operation_type(cx, node):
        return bit_fields.operate(operator, left, right, narrow)
    if operator in arithmetic.COMPARISONS:
        return floats.operate(cx, node, operator, left, right, left_type)
    if isinstance(left_type, Pointer) and isinstance(right_type, Pointer):
        return arithmetic.distance(left, right, arithmetic.element_of(node, left_type))
    if isinstance(left_type, Pointer):
        return arithmetic.step(operator, left, right, arithmetic.element_of(node, left_type))
    if isinstance(right_type, Pointer):
        return arithmetic.step(operator, right, left, arithmetic.element_of(node, right_type))
    result = floats.operate(cx, node, operator, left, right, type_)
    return result if isinstance(type_, Float) else spelling.of_operation(result, operator, left, right)


def _unexposed(cx: Context, node: Node, type_: Type) -> Expr:
    if conditions.is_elvis(node):
        return conditions.elvis(cx, node, type_)
    token = node.first_token
    if token == "__builtin_va_arg":
        return places.read(cx, variadic.next_argument(cx, node))
    if token.startswith(("__atomic_", "__c11_atomic_")):
        return atomics.builtin(cx, node, token)
    if token in _FOLDED_BUILTINS and all(operand.evaluate() is not None for operand in node.operands):
        return _constant(node, type_, token)
    if token == "__builtin_offsetof":
        return _offset(cx, node)
    raise Unsupported(node, f"this form of '{token}'")


def _offset(cx: Context, node: Node) -> Expr:
    """`offsetof(type, items[n])`. After the type come the members on the way, and the indices."""
    total: Expr = build.ZERO
    type_: Type = VOID
    for step in dropwhile(lambda child: child.kind != Kind.MEMBER_DESIGNATOR, node.children):
        if step.kind == Kind.MEMBER_DESIGNATOR:
            member = step.referenced
            total, type_ = build.add(total, member.cursor.get_field_offsetof() // 8), cx.type_of(member)
        elif isinstance(type_, Array):
            type_ = type_.element
            total = cx.keep(build.binary("+", total, build.binary("*", value(cx, step), Const(type_.size))), "offset")
        else:
            raise Unsupported(node, "this form of 'offsetof'")
    return total


def effect(cx: Context, node: Node) -> None:

    kind = node.kind
    operator = node.operator if kind in (Kind.UNARY, Kind.BINARY) else ""
    type_ = cx.type_of(node)
    if (inner := node.stands_for) is not None:
        effect(cx, inner)
    elif operator == ",":
        for operand in node.children:
            effect(cx, operand)
    elif operator in ("&&", "||") or kind == Kind.CONDITIONAL:
        conditions.for_effect(cx, node)
    elif kind == Kind.STATEMENT_EXPRESSION:
        cx.statement(node.children[0])
    elif kind == Kind.CALL:
        calls.call(cx, node, wanted=False)
    elif is_aggregate(type_):
        source = cx.memory(node)
        if source.volatile and node.is_implicit:
            copies.copy(cx, copies.scratch(cx, node, "unused"), source)
    elif isinstance(type_, Opaque):
        raise Unsupported(node, type_.what)
    elif operator == "=":
        assignments.assign(cx, node, wanted=False)
    elif kind == Kind.COMPOUND_ASSIGN:
        assignments.compound(cx, node, wanted=False)
    elif operator in ("++x", "--x", "x++", "x--"):
        assignments.increment(cx, node, wanted=False)
    else:
        value(cx, node)
