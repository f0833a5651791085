"""The glue: all the C that remains."""

import re
from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property

from c2pnk.base.templates import render
from c2pnk.emit import data, moved_names, wrappers
from c2pnk.emit.header import Layout
from c2pnk.emit.names import Names
from c2pnk.emit.work import Work
from c2pnk.frontend import remains, surroundings
from c2pnk.frontend.declarations import Needs
from c2pnk.frontend.remains import Remains
from c2pnk.frontend.types import is_refused
from c2pnk.ir import build, walk
from c2pnk.ir.foreign import CallOut, Wrapper
from c2pnk.ir.nodes import Foreign
from c2pnk.ir.symbols import Function, Object, Symbol
from c2pnk.ir.types import WORD_BYTES, Array, Record, Void, is_scalar, words
from c2pnk.ir.verify import BrokenRule
from c2pnk.passes.lower.entries import mailbox_slots

_COLUMNS = 120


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
        shared = {item for function in boundary.kept if function not in boundary.left for item in function.statics}
        fresh = Names()
        self.own: dict[Object, str] = {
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
        words = (*self.contents.values(), *(w for item in self.own for w in data.of_object(item, heap).values()))
        addressed = [word[0] for word in words if isinstance(word, tuple) and word[0] and word[0] not in self.own]
        calls = [w.operation for w in work.scope.wrappers if isinstance(w.operation, CallOut)]
        types = [type_ for call in calls for type_ in (*call.types, call.result)]
        types += [function.type.result for function in boundary.entered]
        declared = [*addressed, *self.aliases, *(c.callee for c in calls if isinstance(c.callee, Function))]
        self.needs = Needs(
            dict.fromkeys((*self.objects, *boundary.kept, *shared)),
            () if component.domain else boundary.entered,
            [*declared, *(type_ for type_ in types if isinstance(type_, Record))],
        )

    def text(self, found: Remains) -> str:
        work, around, self.names = self.work, found.surroundings, dict((*found.names.items(), *self.own.items()))
        stubs = [stub for stub in work.scope.functions if stub.is_entry and not work.request.whole]
        defined = {*self.needs.defined, *self.needs.stubs, *self.aliases}
        printed = {
            r: self.names[r] for r in work.component.records if r in self.names and r.file not in around.supplied
        }
        body = render(
            __package__,
            "glue.c.j2",
            heap=self.layout.heap_symbol,
            layout=self.layout,
            align=work.heap.align,
            texts=found.texts,
            checks=_packed([*self._object_checks(), *_layout_checks(printed, "here")]),
            is_whole=work.request.whole,
            wrappers=[
                self._wrapper(wrapper, name)
                for wrapper, name in work.scope.wrappers.items()
                if wrapper.kind == "call" or not work.request.whole
            ],
            entries=[self._entry(stub, found) for stub in stubs],
            has_copies=bool(found.copies),
            needs_init=work.program.phases.needs_init,
            data=list(self._data()),
            contents=self._words(self.contents),
            aliases={self.names[item]: item for item in self.aliases},
            moved=moved_names.find(work.component, defined)
            if work.request.guard_names and not work.request.whole
            else [],
            is_hosted="-ffreestanding" not in work.component.flags,
            architecture=work.component.target.architecture,
        )

        def checks(is_local: bool) -> list[str]:
            constants = (
                f"C2PNK_VALUE({name}, {value})"
                if abs(value) < 1 << 31
                else f"C2PNK_VALUE({name}, {value & build.ALL_BITS:#x}ul)"
                for name, (value, file) in around.constants.items()
                if (file in around.local) == is_local
            )
            records = {
                record: record.spelling for record in around.records if (record.file in around.local) == is_local
            }
            return _packed([*constants, *_layout_checks(records, "beside" if is_local else "included")])

        words = set(
            re.findall(
                r"[\w$]+", re.sub(r'"(\\.|[^"\\\n])*"|/\*.*?\*/', " ", " ".join([body, *found.without_local_headers]))
            )
        )
        switches = (
            f"C2PNK_UNSET({name})"
            if text == name
            else f"C2PNK_SET({name})"
            if text is None
            else f"C2PNK_WAS({name}, {wrappers.quoted(text)})"
            for name, text in around.switches.items()
        )
        head = render(
            __package__,
            "glue_head.c.j2",
            heading=self.heading,
            component=work.component,
            includes=[name for name in around.includes if name[0] == "<"],
            checks=[*_packed(switches), *checks(False)],
            local_includes=[name for name in around.includes if name[0] == '"'],
            local_checks=checks(True),
            without_local_headers=found.without_local_headers,
            only_clang=any(record.only_clang for record in work.component.records) and not work.component.dialect,
            # What follows has no macros left to expand, but one that a header defines would change it.
            hidden=sorted(w for file in work.component.sources for w in words & file.macros if not w.startswith("__")),
            c11=sorted(word.removeprefix("__c11_atomic_") for word in words if word.startswith("__c11_atomic_")),
        )
        return head + body

    def _object_checks(self) -> Iterator[str]:
        checked = self.work.component.records
        for item in (item for item in self.objects if item.type not in checked and not is_refused(item.type)):
            yield f"C2PNK_VALUE(sizeof {self.names[item]}, {item.type.size})"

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
        for item, name in self.own.items():
            aligned = f" __attribute__((aligned({max(item.align, WORD_BYTES)})))"
            if item.kind == "string" and isinstance(item.type, Array) and item.type.element.size == 1:
                yield f"C2PNK_STRING({name}, {wrappers.quoted(data.as_bytes(item)[:-1])})"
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
        parameters = zip(function.parameter_names, signature.parameters, mailbox_slots(signature) or (), strict=False)
        types = dict(zip(function.parameter_names, signature.parameters, strict=False))
        return {
            "head": found.heads[function],
            "is_used": bool(function.keeps_name),
            "in_c": found.copies.get(function),
            "parameters": function.parameter_names,
            "export": work.scope.functions[stub],
            "arguments": [wrappers.to_word(name, types[name]) for name in stub.parameter_names],
            "posted": [
                (name, first + slot, is_scalar(t) and wrappers.to_word(name, t)) for name, t, slot in parameters
            ],
            "result": None
            if isinstance(signature.result, Void)
            else wrappers.spelling(signature.result, self.names.__getitem__),
            "returned": is_scalar(signature.result)
            and wrappers.from_word(f"{self.layout.heap_symbol}[{first}]", signature.result),
            "mailbox": first,
            "is_init": phases.init is not None and phases.init.original is function,
            "is_event": any(event.original is function for event in phases.events),
        }


def _layout_checks(records: Mapping[Record, str], where: str) -> Iterator[str]:
    """The checks of a type's fields need a scope, and so a function."""
    if records:
        yield f"__attribute__((unused)) static void c2pnk_layouts_{where}(void) {{"
        for record, name in records.items():
            used = surroundings.used_fields(record)
            *fields, last = [f"C2PNK_AT({path}, {at}, {size})" for path, at, size in used] or [""]
            yield from (f"C2PNK_TYPE({name}, {record.size}, {record.align},", *fields, f"{last})")
        yield "}"
