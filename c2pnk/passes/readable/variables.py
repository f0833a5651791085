"""Gives each variable a name without a number.

Two that want the same name become one variable if they are never needed at once. Otherwise a made-up one takes a longer
name. One that the C has is only ever merged with another that the C has under the same name.
"""

from c2pnk.analysis.liveness import Liveness
from c2pnk.base import rules
from c2pnk.ir import walk
from c2pnk.ir.nodes import Body, Note, Stmt, Var
from c2pnk.ir.symbols import Definition, Function, Program
from c2pnk.ir.types import WORD
from c2pnk.passes.readable import hints


def name(program: Program) -> Program:
    taken = {var.name for var, _ in program.globals} | {f.name for f in program.functions if f.is_macro}
    taken |= rules.paragraphs().keys()
    return program.rewrite_each(lambda function, definition: _Namer(function, definition, taken).run())


class _Namer:
    def __init__(self, function: Function, definition: Definition, taken: set[str]) -> None:
        self.definition, self.taken = definition, taken
        statements = walk.statements(definition.body)
        self.has_specs = bool(function.specs) or any(isinstance(s, Note) and s.is_spec for s in statements)
        self.clashes = Liveness(definition.body, lambda _: False).clashes()
        self.merged: dict[Var, Var] = {var: var for var in definition.parameters}
        sources: dict[Var, Stmt] = {}
        users: dict[Var, Stmt] = {}
        for stmt in statements:
            for var in walk.used(stmt):
                users.setdefault(var, stmt)
            sources |= {var: stmt for var in walk.results(stmt) if not var.is_global and var not in users}
            sources |= {var: stmt for var in walk.results(stmt) if not var.is_global and var not in sources}
        own = {var.name for var in (*sources, *definition.parameters) if not var.temporary}
        self.wanted = {
            var: [name for name in hints.names(var, stmt, users.get(var)) if name not in own]
            if var.temporary
            else [var.name]
            for var, stmt in sources.items()
        }

    def run(self) -> Body:
        self._declare(self.definition.body, {var.name: var for var in self.definition.parameters})
        if all(var is into for var, into in self.merged.items()):
            return self.definition.body
        rename = walk.substitute(self.merged)
        return walk.expand(
            self.definition.body,
            lambda stmt: (walk.map_results(walk.map_operands(stmt, rename), lambda var: self.merged.get(var, var)),),
        )

    def _declare(self, body: Body, scope: dict[str, Var]) -> None:
        outer = len(scope)
        for stmt in body:
            for var in walk.results(stmt):
                if not var.is_global and var not in self.merged:
                    self.merged[var] = self._choose(var, scope)
            for inner in walk.bodies(stmt):
                self._declare(inner, scope)
        for _ in range(len(scope) - outer):
            scope.popitem()

    def _choose(self, var: Var, scope: dict[str, Var]) -> Var:
        wanted = self.wanted[var] or [var.name]
        contested = {name for other in self.clashes[var] for name in self.wanted.get(other, ())}
        first = wanted[0]
        last = [f"inner_{first}"] if var.c_name else [f"{word}_{first}" for word in ("other", "third", "fourth")]
        for name in (*sorted(wanted, key=contested.__contains__), *last):
            holder = scope.get(name)
            if holder is None and (name not in self.taken or var.c_name):
                var.name, scope[name] = name, var
                return var
            if holder and self._can_share(var, holder):
                self.clashes[holder] |= self.clashes[var]
                for other in self.clashes[var]:
                    self.clashes[other].add(holder)
                holder.type = holder.type if holder.type == var.type else WORD
                return holder
        var.name = first
        return var

    def _can_share(self, var: Var, holder: Var) -> bool:
        if holder in self.definition.parameters or holder in self.clashes[var] or var.c_name != holder.c_name:
            return False
        return not (var.c_name and self.has_specs)  # a specification may speak of one after its last use
