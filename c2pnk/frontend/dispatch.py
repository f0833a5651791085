"""The recursion of C's grammar. No construct's file imports the file of one that contains it; they meet here."""

from c2pnk.base.diagnostics import Diagnostic
from c2pnk.frontend import expressions, functions, initialisers, lvalues, statements
from c2pnk.frontend.context import Context
from c2pnk.frontend.libclang import Node
from c2pnk.frontend.places import Place
from c2pnk.frontend.symbols import Symbols
from c2pnk.frontend.unsupported import Unsupported
from c2pnk.ir import walk
from c2pnk.ir.nodes import Expr
from c2pnk.ir.symbols import Function, Object, working_on
from c2pnk.ir.types import Type


class _Dispatcher(Context):
    def value(self, node: Node, target: Type | None = None) -> Expr:
        return expressions.value(self, node) if target is None else expressions.converted(self, node, target)

    def effect(self, node: Node) -> None:
        expressions.effect(self, node)

    def place(self, node: Node) -> Place:
        return lvalues.place(self, node)

    def statement(self, node: Node) -> None:
        start = len(self.out)
        statements.statement(self, node)
        walk.locate(self.out[start:], self.unit.place(node.location) or node.location)


def translate_reached(symbols: Symbols) -> None:
    for symbol, unit, node in symbols.each_reached():
        cx = _Dispatcher(symbols, unit, symbols.types[unit], symbol if isinstance(symbol, Function) else None)
        try:
            with working_on(symbol):
                if isinstance(symbol, Function) and symbol.defined:
                    symbols.definitions[symbol] = functions.define(cx, node)
                elif isinstance(symbol, Object) and (source := node.initialiser) is not None:
                    initialisers.initialise_static(cx, symbol, source)
        except Unsupported as failure:
            if isinstance(symbol, Object):
                symbol.must_be_in_c = symbol.must_be_in_c or f"its initialiser uses {failure.what}"
            else:
                symbol.failure = Diagnostic("warning", failure.code, f"it uses {failure.what}", failure.location)
        node.forget_children()  # a library's trees would take more memory than all else
