"""The glue: all the C that remains."""

import json
import re
from collections.abc import Iterator, Mapping

from c2pnk.analysis.phases import runs_after_init
from c2pnk.base.frozen import frozen
from c2pnk.base.templates import render
from c2pnk.boundary.settle import Boundary
from c2pnk.emit import residue
from c2pnk.emit.file_scope import FileScope
from c2pnk.emit.names import Names
from c2pnk.ir import build, wrappers
from c2pnk.ir.component import Component
from c2pnk.ir.nodes import Address, CodeAddress, Expr
from c2pnk.ir.residue import OWN_LINE
from c2pnk.ir.symbols import Function, Object, Symbol
from c2pnk.ir.types import WORD_BYTES, Void, is_aggregate
from c2pnk.layout.stack import Sizes
from c2pnk.passes.lower.entries import mailbox_slots


@frozen
class _Data:
    """An object in C memory that the source does not name at file scope."""

    name: str
    item: Object
    words: dict[int, str]


def c_name(component: Component, symbol: Symbol) -> str:
    renamed = component.texts[symbol.unit].renamed if symbol.unit < len(component.texts) else {}
    return symbol.name if symbol.public else renamed.get(symbol.name, symbol.name)


def write(
    component: Component, boundary: Boundary, scope: FileScope, sizes: Sizes, names: dict[str, str], moved: list[str]
) -> str:
    """`names` has the `heading`, the `heap`'s symbol, the `header`'s file name and the `glue`'s own."""
    glue = _Glue(component, boundary, scope, names["heap"])
    stubs = {
        stub.original: render(__package__, "entry.c.j2", **glue.entry(stub))
        for stub in scope.functions
        if stub.is_entry and stub.original
    }
    units = [glue.unit(index, stubs) for index in range(len(component.texts))]
    data, contents = glue.data(), dict(sorted(glue.heap_words()))
    hidden = glue.macros_in([*contents.values(), *(word for entry in data for word in entry.words.values())])
    aliases = {c_name(component, item): item for item in scope.homes.pinned if item in boundary.plan.inner}
    text = render(
        __package__, "glue.c.j2", **names, units=units, sizes=sizes, align=scope.heap.align, data=data,
        aliases=aliases, moved=moved, contents=contents, hidden=hidden,
    )  # fmt: skip
    lines = text.split("\n")
    own = json.dumps(names["glue"])
    return "\n".join(f"#line {n + 2} {own}" if line == OWN_LINE else line for n, line in enumerate(lines))


class _Glue:
    def __init__(self, component: Component, boundary: Boundary, scope: FileScope, heap: str) -> None:
        self.component, self.boundary, self.scope, self.heap = component, boundary, scope, heap
        names = Names()
        self.own = {item: names.fresh(f"c2pnk_data_{item.name}") for item in scope.heap.in_c if item.kind != "global"}

    def unit(self, index: int, stubs: Mapping[Function, str]) -> dict[str, object]:
        text, last, plan = self.component.texts[index], len(self.component.texts) - 1, self.boundary.plan
        declarations = [
            line
            for symbol, line in self.component.declared_locally.items()
            if symbol.unit == index and (symbol in plan.inner or symbol in self.scope.heap.in_c)
        ]
        called = {name: w for w, name in self.scope.wrappers.items() if min(w.unit or 0, last) == index}
        return {
            "text": text,
            "body": residue.text(text.pieces, plan, self.scope.homes, stubs),
            "declarations": declarations,
            "wrappers": called,
            "hidden": self.macros_in([*declarations, *(line for w in called.values() for line in w.code)]),
        }

    def macros_in(self, lines: list[str]) -> list[str]:
        """Generated C has no macros left to expand, but one that the source defines later would change it."""
        return sorted(self.component.macro_names.intersection(re.findall(r"[\w$]+", " ".join(lines))))

    def data(self) -> list[_Data]:
        return [_Data(name, item, dict(self._words(item))) for item, name in self.own.items()]

    def heap_words(self) -> Iterator[tuple[int, str]]:
        numbers: dict[int, int] = {}  # pinned objects may share a word
        for symbol, place in self.scope.heap.placed.items():
            if place.kind == "address":
                yield place.offset // WORD_BYTES, self._address(symbol, 0)
            elif isinstance(symbol, Object):
                for offset, _, value in symbol.initial:
                    index, byte = divmod(place.offset + offset, WORD_BYTES)
                    if (number := build.value_of(value)) is None:
                        yield index, self._pointer(value)
                        continue
                    for step, part in enumerate(reversed(divmod((number & build.ALL_BITS) << byte * 8, 1 << 64))):
                        numbers[index + step] = numbers.get(index + step, 0) | part
        yield from ((index, f"{number:#x}") for index, number in numbers.items() if number)

    def _words(self, item: Object) -> Iterator[tuple[int, str]]:
        for offset, _, value in item.initial:
            number = build.value_of(value)
            yield offset // WORD_BYTES, self._pointer(value) if number is None else f"{number & build.ALL_BITS:#x}"

    def _pointer(self, value: Expr) -> str:
        base, offset = build.split_offset(value)
        assert isinstance(base, Address | CodeAddress)
        return self._address(base.object if isinstance(base, Address) else base.function, offset)

    def _address(self, symbol: Symbol, offset: int) -> str:
        if isinstance(symbol, Function) and symbol in self.scope.heap.tags:
            return str(self.scope.heap.tags[symbol] + offset)
        if isinstance(symbol, Object) and not self.scope.homes.in_c(symbol):
            name, offset = self.heap, offset + self.scope.heap.placed[symbol].offset
        else:
            name = self.own[symbol] if symbol in self.own else c_name(self.component, symbol)
        return f"(c2pnk_word)((char *)&{name} + {offset})" if offset else f"(c2pnk_word)&{name}"

    def entry(self, stub: Function) -> dict[str, object]:
        function = stub.original
        assert function is not None
        signature, place = function.type, self.scope.heap.placed.get(self.boundary.mailbox)
        first = place.offset // WORD_BYTES if place else 0
        slots = mailbox_slots(signature)
        parameters = zip(function.parameter_names, signature.parameters, slots or (), strict=False)
        return {
            "header": function.header,
            "export": self.scope.functions[stub],
            "heap": self.heap,
            "arguments": stub.parameter_names,
            "posted": [(name, first + slot, is_aggregate(type_)) for name, type_, slot in parameters],
            "result": None if isinstance(signature.result, Void) else wrappers.spelling(signature.result),
            "result_is_aggregate": is_aggregate(signature.result),
            "mailbox": first,
            # libmicrokit has run the constructors by the time that it calls these.
            "may_be_first": not runs_after_init(function),
        }
