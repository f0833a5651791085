"""Statements and local declarations."""

from dataclasses import replace

from c2pnk.frontend import (
    alignment,
    assembly,
    conditions,
    contracts,
    copies,
    initialisers,
    marks,
    places,
    switch,
)
from c2pnk.frontend.context import Context
from c2pnk.frontend.libclang import Kind, Node
from c2pnk.frontend.types import VARIABLE_LENGTH, decayed, name_anonymous, varies
from c2pnk.frontend.unsupported import Unsupported
from c2pnk.ir import build, walk
from c2pnk.ir.nodes import Block, Body, Exit, Goto, If, Label, Loop, Mark, Note, Return, Var
from c2pnk.ir.symbols import Object
from c2pnk.ir.types import WORD_BYTES, Pointer, Type, Void, as_int, is_scalar

_HARMLESS_ATTRIBUTES = {"unused", "maybe_unused", "aligned", "annotate", "deprecated", "nonstring", "uninitialized",
                        "packed", "used", "mode", "asm", "may_alias"}  # fmt: skip


def statement(cx: Context, node: Node) -> None:
    if node.is_expression and (clause := contracts.stated(node)):
        before, claim = cx.apart(lambda: conditions.test(cx, clause[1]))
        cx.emit(Note(clause[0], True, cx.unit.place(node.location), before, None if clause[0] == "old" else claim))
        return
    if node.is_expression:
        cx.effect(node)
        return
    children = node.children
    match node.kind:
        case Kind.COMPOUND:
            _compound(cx, node, children)
        case Kind.DECLARATIONS:
            for child in children:
                _declaration(cx, child)
        case Kind.IF if len(children) <= 3 and children[0].is_expression:
            _if(cx, *children)
        case Kind.WHILE:
            _loop(cx, children[0], None, children[1])
        case Kind.DO:
            _loop(cx, children[1], None, children[0], test_first=False)
        case Kind.FOR if (clauses := node.for_clauses()) is not None:
            if clauses[0] is not None:
                cx.statement(clauses[0])
            _loop(cx, clauses[1], clauses[2], children[-1])
        case Kind.SWITCH if len(children) == 2:
            switch.translate(cx, node)
        case Kind.LABEL | Kind.CASE | Kind.DEFAULT:
            cx.emit(Mark(cx.label(node)))
            cx.statement(children[-1])
        case Kind.GOTO:
            cx.emit(Goto(cx.label(children[0].referenced)))
        case Kind.BREAK if not children:
            cx.emit(Exit(cx.breaks[-1]))
        case Kind.CONTINUE if not children:
            cx.emit(Exit(cx.continues[-1]))
        case Kind.RETURN:
            _return(cx, node)
        case Kind.ASSEMBLY:
            assembly.statement(cx, node)
        case Kind.ATTRIBUTED:
            cx.emit(*(Note(text, is_spec=True) for text in cx.specs.get(node.identity, ())))
            cx.statement(children[-1])
        case Kind.EMPTY:
            pass
        case Kind.COMPUTED_GOTO:
            raise Unsupported(node, "a computed goto")
        case _:
            raise Unsupported(node, f"a statement of the kind that starts with '{node.first_token}'")


def _compound(cx: Context, node: Node, children: list[Node]) -> None:
    file, position, end = node.span
    has_comments = bool(cx.unit.comments(file, position, end))
    previous, silent = len(cx.out), ""
    for child in (*children, None):
        is_introduced = False
        if has_comments:
            child_file, start, stop = (file, end, end) if child is None else cx.unit.span(child)
            if child_file == file and position <= start <= end:
                for trailing, text in cx.unit.comments(file, position, start):
                    cx.out.insert(previous if trailing else len(cx.out), Note(text + silent * trailing))
                    is_introduced = not trailing
                position, previous = stop, len(cx.out)
        if child is not None:
            cx.statement(child)
            silent = _compiled_out(cx, child) if has_comments and len(cx.out) == previous else ""
            if silent and is_introduced and isinstance(note := cx.out[-1], Note):
                cx.out[-1] = Note(note.text + silent)


def _compiled_out(cx: Context, node: Node) -> str:
    """A line for the comment on a macro that left no code, such as `assert`, which would seem to be on what follows."""
    file, start, _ = node.span
    use = cx.unit.macro_uses.get((file, start)) if node.kind != Kind.DECLARATIONS else None
    text = " ".join(cx.unit.text(file)[start : use.span[2]].decode(errors="replace").split()) if use else ""
    return text and f"\nCompiled out: {text}"


def _if(cx: Context, condition: Node, then: Node, otherwise: Node | None = None) -> None:
    if otherwise is not None:
        test = conditions.test(cx, condition)
        cx.emit(If(test, cx.body(lambda: cx.statement(then)), cx.body(lambda: cx.statement(otherwise))))
        return
    steps = conditions.conjuncts(cx, condition)
    body = cx.body(lambda: cx.statement(then))
    for before, test in reversed(steps):
        body = (*before, If(test, body))
    cx.emit(*body)


def _loop(cx: Context, condition: Node | None, step: Node | None, inside: Node, test_first: bool = True) -> None:
    loop, again = Label("loop"), Label("continue")
    if any(n.kind in (Kind.BREAK, Kind.CONTINUE) for c in (condition, step) if c is not None for n in c.descendants()):
        raise Unsupported(inside, "break or continue inside a loop's own clauses")
    guard: Body = ()
    for before, test in conditions.conjuncts(cx, condition) if condition is not None else ():
        known = build.value_of(test)
        guard += (
            *before,
            *((If(build.negate(test), (Exit(loop),)),) if known is None else () if known else (Exit(loop),)),
        )
    cx.breaks.append(loop)
    cx.continues.append(again)
    body = cx.body(lambda: cx.statement(inside))
    cx.breaks.pop()
    cx.continues.pop()
    if walk.count_exits(body, again):
        body = (Block(again, body),)
    if step is not None:
        body += cx.body(lambda: cx.effect(step))
    if not test_first and guard == (Exit(loop),):
        cx.emit(*((Block(loop, body),) if walk.count_exits(body, loop) else body))  # do { ... } while (0)
    else:
        cx.emit(Loop(loop, guard + body if test_first else body + guard))


def _return(cx: Context, node: Node) -> None:
    assert cx.function is not None
    type_ = cx.function.type.result
    if not node.children:
        cx.emit(Return(build.ZERO if is_scalar(type_) else None))
    elif cx.result_pointer is not None:
        target = places.Memory(cx.result_pointer, type_, 8, node.location)
        copies.copy(cx, target, cx.memory(node.children[0]))
        cx.emit(Return())
    elif isinstance(type_, Void):
        cx.effect(node.children[0])
        cx.emit(Return())
    else:
        cx.emit(Return(cx.value(node.children[0], type_)))


def _declaration(cx: Context, node: Node) -> None:
    if node.kind == Kind.TYPEDEF and varies(cx.types.of(node).type):
        raise Unsupported(node, VARIABLE_LENGTH.what)
    if node.kind != Kind.VARIABLE or node.cursor.storage_class.name == "EXTERN":
        return
    if node.cursor.storage_class.name == "STATIC":
        assert cx.function is not None
        item = cx.locals[node.identity] = cx.symbols.static_local(cx.unit, cx.function, node)
        if (source := node.initialiser) is not None:
            initialisers.initialise_static(cx, item, source)
        return
    cx.emit(*(Note(found.text, is_spec=True) for found in marks.annotations(node) if found.kind == "spec"))
    local, source = declare(cx, node), node.initialiser
    if source is None:
        return
    if isinstance(local, Object):
        place = replace(places.whole(local, node.location), volatile=cx.types.of(node).volatile)
        initialisers.initialise(cx, place, source)
        return
    while source is not None and source.kind == Kind.INITIALISER_LIST:
        source = next(iter(source.operands), None)
    since = len(cx.out)
    cx.assign(local, build.ZERO if source is None else cx.value(source, cx.type_of(node)), since)


def declare(cx: Context, node: Node) -> Var | Object:
    qualified = cx.types.of(node)
    declared = _adjusted(cx, node) if node.kind == Kind.PARAMETER else qualified.type
    if varies(declared):
        raise Unsupported(node, VARIABLE_LENGTH.what)
    if unknown := marks.attribute_names(node) - _HARMLESS_ATTRIBUTES:
        raise Unsupported(node, f"the attribute '{min(unknown)}' on a local variable")
    if assembly.is_machine_state(node):
        raise Unsupported(node, "a variable that is tied to the stack, frame, thread or global pointer")
    name = node.spelling or "unused"
    in_file = f"{cx.function and cx.function.name}.{name}"
    name_anonymous(declared, name)
    local: Var | Object
    special = declared is qualified.type and (qualified.volatile or qualified.atomic)
    if is_scalar(declared) and node.identity not in cx.address_taken and not special:
        local = Var(name, as_int(declared), c_name=name)
    else:
        if (asked := alignment.declared(cx.unit, node)) is None:
            raise Unsupported(node, "an alignment that depends on a local declaration")
        align = max(WORD_BYTES, qualified.align, asked, alignment.of_abi(cx.unit, declared))
        local = Object(name, declared, declared.size, align, location=node.location, qualified=in_file)
    cx.symbols.locals.add(in_file)
    for annotation in (*marks.annotations(node), *cx.symbols.annotations["globals"].get(in_file, ())):
        if annotation.kind not in ("shared", "spec", "nothing"):
            cx.types.misplaced.append((annotation, "a local variable"))
        elif annotation.kind == "shared" and isinstance(local, Object):
            local.marked_shared = annotation.location
    cx.locals[node.identity] = local
    return local


def _adjusted(cx: Context, parameter: Node) -> Type:
    """`char bytes[count]` is a pointer like any other, as long as working out the length does nothing."""
    written = parameter.clang_type.get_canonical()
    length = (inner for operand in parameter.operands for inner in operand.descendants())
    if written.kind.name == "VARIABLEARRAY" and all(_is_inert(cx, inner) for inner in length):
        return Pointer(cx.types.qualified(written.element_type).type)
    return decayed(cx.type_of(parameter))


def _is_inert(cx: Context, node: Node) -> bool:
    if node.kind == Kind.NAME:
        return not cx.types.of(node).volatile
    arithmetic = node.kind == Kind.BINARY and node.operator != "="
    return arithmetic or node.is_implicit or node.kind in (Kind.INTEGER, Kind.PARENTHESES)
