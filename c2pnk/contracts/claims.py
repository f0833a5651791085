"""Makes each contract into one expression over its function's own variables, for an annotation in the Pancake.

Such an expression has three more operators than code has: `c ? (a : b)`, and `e old e`.
"""

from collections.abc import Mapping
from dataclasses import replace

from c2pnk.ir import build, walk
from c2pnk.ir.nodes import Address, Assign, Binary, Body, Const, Expr, If, Invoke, Load, Note, Return, Stmt, Store, Var
from c2pnk.ir.symbols import Definition, Function, Object

RESULT = Var("retval")
_DEEPEST = 8

Values = dict[Var | Object, Expr]  # an object stands for what it is a copy of


class _NoExpression(Exception):
    """It has a loop, or goes through memory."""


def position_of_call(checking: Body, function: Function) -> int:
    return max(n for n, stmt in enumerate(checking) if isinstance(stmt, Invoke) and stmt.callee is function)


def prologue(checking: Body) -> int:
    """How many statements only copy the parameters."""
    return next(n for n, stmt in enumerate(checking) if isinstance(stmt, Note) and stmt.is_spec)


def annotated(
    function: Function, definition: Definition, checking: Definition | None, known: Mapping[Function, Definition]
) -> Body:
    folder = _Folder(known)
    body = walk.expand(definition.body, lambda stmt: (folder.note(stmt, {}) if isinstance(stmt, Note) else stmt,))
    if not checking:
        return body
    values: Values = dict(zip(checking.parameters, definition.parameters, strict=True))
    at, notes = position_of_call(checking.body, function), []
    for index, stmt in enumerate(checking.body):
        if isinstance(stmt, Note):
            notes += [folder.note(stmt, values)] if stmt.claim else []
        elif index == at and isinstance(stmt, Invoke):
            olds = (old for old in values if isinstance(old, Var) and old.name.startswith("c2pnk_old"))
            values |= {old: Binary("old", values[old], values[old]) for old in olds}
            values = {
                key: value
                for key, value in values.items()
                if not key.name.startswith("c2pnk_old") or isinstance(key, Var)
            }
            values |= {stmt.result: RESULT} if stmt.result else {}
        elif not isinstance(stmt, Return):
            try:
                folder.run((stmt,), values)
            except _NoExpression:
                continue  # what it sets stays unknown to the emitter, which then writes a comment
    return (*notes, *body)


class _Folder:
    def __init__(self, known: Mapping[Function, Definition]) -> None:
        self.known, self.depth = known, 0

    def note(self, note: Note, outer: Values) -> Note:
        if note.claim is None:
            return note
        values = dict(outer)
        try:
            self.run(note.before, values)
            return replace(note, before=(), claim=_value(note.claim, values))
        except _NoExpression:
            return Note(note.text, location=note.location)

    def run(self, body: Body, values: Values) -> Expr | None:
        """Updates the values, and gives what is returned."""
        for index, stmt in enumerate(body):
            if isinstance(stmt, Return) and stmt.value:
                return _value(stmt.value, values)
            if not isinstance(stmt, If):
                self._step(stmt, values)
                continue
            test, yes, no = _value(stmt.condition, values), dict(values), dict(values)
            if any(isinstance(inner, Return) for inner in walk.statements([stmt])):
                rest = body[index + 1 :]
                first, second = self.run((*stmt.then, *rest), yes), self.run((*stmt.otherwise, *rest), no)
                if not (first and second):
                    raise _NoExpression
                return _choice(test, first, second)
            self.run(stmt.then, yes)
            self.run(stmt.otherwise, no)
            values |= {key: _choice(test, yes[key], no[key]) for key in yes if key in no}
        return None

    def _step(self, stmt: Stmt, values: Values) -> None:
        match stmt:
            case Assign(var, value):
                values[var] = _value(value, values)
            case Store(address, Load(source)) if (place := build.direct(address)) and place[0].kind == "local":
                values[place[0]] = build.add(_value(source, values), -place[1])
            case Invoke(result, Function() as callee, arguments) if result and self.depth < _DEEPEST:
                definition, self.depth = self.known[callee], self.depth + 1
                try:
                    given: Values = {
                        p: _value(a, values) for p, a in zip(definition.parameters, arguments, strict=False)
                    }
                    values[result] = self.run(definition.body, given) or result
                finally:
                    self.depth -= 1
            case _ if not isinstance(stmt, Note):
                raise _NoExpression


def _value(expr: Expr, values: Values) -> Expr:
    if isinstance(expr, Var | Address):
        return values.get(expr.object if isinstance(expr, Address) else expr, expr)
    return walk.map_children(expr, lambda part: _value(part, values))


def _choice(test: Expr, yes: Expr, no: Expr) -> Expr:
    if yes == no:
        return yes
    for fixed, other, when in ((yes, no, test), (no, yes, build.negate(test))):
        if isinstance(fixed, Const) and fixed.value in (0, 1) and build.is_truth(other):
            return Binary("||", when, other) if fixed.value else Binary("&&", build.negate(when), other)
    return Binary("?", test, Binary(":", yes, no))
