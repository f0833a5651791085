"""The glue: all the C that remains."""

import re
from collections.abc import Iterable, Iterator
from functools import cached_property

from c2pnk.base.templates import render
from c2pnk.emit import data, glue_checks, moved_names, wrappers
from c2pnk.emit.header import Layout
from c2pnk.emit.names import Names
from c2pnk.emit.work import Work
from c2pnk.frontend import remains
from c2pnk.frontend.declarations import Needs
from c2pnk.frontend.remains import Remains
from c2pnk.frontend.types import is_refused
from c2pnk.ir import walk
from c2pnk.ir.foreign import CallOut, Wrapper
from c2pnk.ir.nodes import Foreign
from c2pnk.ir.symbols import Function, Object, Symbol
from c2pnk.ir.types import WORD_BYTES, Array, Record, Void, is_scalar, words
from c2pnk.ir.verify import BrokenRule
from c2pnk.passes.lower.entries import mailbox_slots

_COLUMNS = 120
_WORD = re.compile(r"[\w$]+")
_NOT_CODE = re.compile(r'"(\\.|[^"\\\n])*"|/\*.*?\*/')


def write(work: Work, layout: Layout, heading: str) -> tuple[str, dict[Symbol | Record, str]]:
    """Also gives the glue's name for each symbol that it declares."""
    glue = _Glue(work, layout, heading)
    return remains.write(work.component, glue.needs, glue.text), glue.names


def _packed(parts: Iterable[str], indent: str = "") -> list[str]:
    """Several to a line."""
    lines: list[str] = []
    for part in parts:
        if lines and len(lines[-1]) + len(part) < _COLUMNS:
            lines[-1] += f" {part}"
        else:
            lines.append(indent + part)
    return lines


class _Glue:
    def __init__(self, work: Work, layout: Layout, heading: str) -> None:
        self.work, self.layout, self.heading = work, layout, heading
        self.names: dict[Symbol | Record, str] = {}
        component, boundary, heap = work.component, work.boundary, work.heap
        if work.homes.in_c(boundary.mailbox):
            raise BrokenRule("the mailbox has left the heap")
        # The static locals that a copy shares are defined by its text.
        self.copies = [function for function in boundary.kept if function not in boundary.left]
        shared = [item for function in self.copies for item in function.statics]
        fresh = Names()
        self.unnamed: dict[Object, str] = {  # the data in C memory that the source has no file-scope name for
            item: fresh.fresh(f"c2pnk_{item.name}" if item.kind == "string" else f"c2pnk_data_{item.name}")
            for item in heap.in_c
            if item.kind != "global" and item not in shared
        }
        self.contents = data.of_heap(heap)
        in_c = [item for item in component.objects if item.kind == "global" and work.homes.in_c(item)]
        for item in (item for item in in_c if item not in boundary.escaped and item.mentions):
            raise BrokenRule(f"{item.name} turned out to be in C memory after the boundary was decided")
        self.objects = [item for item in in_c if item.defined]
        named = {*boundary.named_by_c, *boundary.escaped}
        pinned = (item for item in work.homes.pinned if item.kind == "global")
        self.aliases = [item for item in pinned if item in named or item.patchable or item.keeps_name]
        stubs = () if component.domain else boundary.entered
        self.needs = Needs(dict.fromkeys((*self.objects, *boundary.kept, *shared)), stubs, [*self._named()])

    def _named(self) -> Iterator[Symbol | Record]:
        """What the generated part names, and so needs declared."""
        work = self.work
        for contents in (self.contents, *(data.of_object(item, work.heap) for item in self.unnamed)):
            addressed = (word[0] for word in contents.values() if isinstance(word, tuple))
            yield from (symbol for symbol in addressed if symbol and symbol not in self.unnamed)
        yield from self.aliases
        calls = [wrapper.operation for wrapper in work.scope.wrappers if isinstance(wrapper.operation, CallOut)]
        yield from (call.callee for call in calls if isinstance(call.callee, Function))
        types = [type_ for call in calls for type_ in (*call.types, call.result)]
        types += [function.type.result for function in work.boundary.entered]
        yield from (type_ for type_ in types if isinstance(type_, Record))

    def text(self, found: Remains) -> str:
        self.names = dict((*found.names.items(), *self.unnamed.items()))
        body = self._body(found)
        return self._head(found, body) + body

    def _head(self, found: Remains, body: str) -> str:
        component, around = self.work.component, found.surroundings
        words = set(_WORD.findall(_NOT_CODE.sub(" ", " ".join([body, *found.without_local_headers]))))
        return render(
            __package__,
            "glue_head.c.j2",
            heading=self.heading,
            component=component,
            words=words,
            includes=around.includes(is_local=False),
            checks=[*_packed(glue_checks.of_switches(around)), *_packed(glue_checks.of_headers(around, False))],
            local_includes=around.includes(is_local=True),
            local_checks=_packed(glue_checks.of_headers(around, True)),
            without_local_headers=found.without_local_headers,
            only_clang=any(record.only_clang for record in component.records) and not component.dialect,
            # What follows has no macros left to expand, but one that a header defines would change it.
            hidden=sorted({w for file in component.sources for w in words & file.macros if not w.startswith("__")}),
            c11=sorted(word.removeprefix("__c11_atomic_") for word in words if word.startswith("__c11_atomic_")),
        )

    def _body(self, found: Remains) -> str:
        work, is_whole = self.work, self.work.request.whole
        stubs = [stub for stub in work.scope.functions if stub.is_entry and not is_whole]
        in_c = {w: name for w, name in work.scope.wrappers.items() if w.kind == "call" or not is_whole}
        defined = {*self.needs.defined, *self.needs.stubs, *self.aliases}
        return render(
            __package__,
            "glue.c.j2",
            heap=self.layout.heap_symbol,
            layout=self.layout,
            align=work.heap.align,
            texts=found.texts,
            checks=_packed(self._checks(found)),
            is_whole=is_whole,
            wrappers=[self._wrapper(wrapper, name) for wrapper, name in in_c.items()],
            entries=[self._entry(stub, found) for stub in stubs],
            has_copies=bool(found.copies),
            needs_init=work.program.phases.needs_init,
            data=list(self._data()),
            contents=self._words(self.contents),
            aliases={self.names[item]: item for item in self.aliases},
            moved=moved_names.find(work.component, defined) if work.request.guard_names and not is_whole else [],
            is_hosted="-ffreestanding" not in work.component.flags,
            architecture=work.component.target.architecture,
        )

    def _checks(self, found: Remains) -> Iterator[str]:
        """Of the objects and structs that are written out here."""
        records = self.work.component.records
        for item in (item for item in self.objects if item.type not in records and not is_refused(item.type)):
            yield glue_checks.of_value(f"sizeof {self.names[item]}", item.type.size)
        written = (r for r in records if r in self.names and r.file not in found.surroundings.supplied)
        yield from glue_checks.of_layouts({record: self.names[record] for record in written}, "here")

    def _wrapper(self, wrapper: Wrapper, name: str) -> dict[str, object]:
        return {
            "name": name,
            "code": wrappers.statements(wrapper.operation, self.names.__getitem__),
            "calls": wrapper.kind in ("call", "stop"),
            "place": self.sites.get(wrapper),
        }

    @cached_property
    def sites(self) -> dict[Wrapper, str | None]:
        calls = (stmt for stmt in walk.statements(self.work.program.statements()) if isinstance(stmt, Foreign))
        return {call.wrapper: call.location.brief for call in reversed(list(calls)) if call.location}

    def _data(self) -> Iterator[str]:
        """Objects may point at each other, so those that do are declared first."""
        definitions = []
        in_copies = {item for function in self.copies for item in function.strings}
        for item, name in self.unnamed.items():
            aligned = f" __attribute__((aligned({max(item.align, WORD_BYTES)})))"
            if item.kind == "string" and isinstance(item.type, Array) and item.type.element.size == 1:
                text = wrappers.quoted(data.as_bytes(item)[:-1])
                # The compiler gives a copy's literal and this one the same address.
                yield f"#define {name} {text}" if item in in_copies else f"C2PNK_STRING({name}, {text})"
                continue
            head = f"static {'const ' * item.constant}c2pnk_word {name}[{max(words(item.size), 1)}]"
            yield f"{head}{aligned * (item.align > WORD_BYTES)};"
            if contents := self._words(data.of_object(item, self.work.heap)):
                definitions += [f"{head} = {{", *contents, "};"]
        yield from definitions

    def _words(self, contents: dict[int, data.Word]) -> list[str]:
        def shown(word: data.Word) -> str:
            if isinstance(word, int):
                return f"{word:#x}"
            name = self.layout.heap_symbol if word[0] is None else self.names[word[0]]
            return f"(c2pnk_word)((char *)&{name} + {word[1]})" if word[1] else f"(c2pnk_word)&{name}"

        return _packed((f"[{index}] = {shown(word)}," for index, word in contents.items()), "    ")

    def _entry(self, stub: Function, found: Remains) -> dict[str, object]:
        function, work = stub.original, self.work
        assert function is not None
        signature, place, phases = function.type, work.heap.placed.get(work.boundary.mailbox), work.program.phases
        first = place.offset // WORD_BYTES if place else 0
        types = dict(zip(function.parameter_names, signature.parameters, strict=False))
        # A mailbox that nothing reads has no place.
        slots = dict(zip(types, mailbox_slots(signature) or (), strict=False)) if place else {}
        result = signature.result
        return {
            "head": found.heads[function],
            "is_used": bool(function.keeps_name),
            "in_c": found.copies.get(function),
            "parameters": function.parameter_names,
            "export": work.scope.functions[stub],
            "arguments": [wrappers.to_word(name, types[name]) for name in stub.parameter_names],
            "posted": [
                (name, first + slot, is_scalar(types[name]) and wrappers.to_word(name, types[name]))
                for name, slot in slots.items()
            ],
            "result": None if isinstance(result, Void) else wrappers.spelling(result, self.names.__getitem__),
            "returned": is_scalar(result) and wrappers.from_word(f"{self.layout.heap_symbol}[{first}]", result),
            "mailbox": first,
            "is_init": phases.init is not None and phases.init.original is function,
            "is_event": any(event.original is function for event in phases.events),
        }
