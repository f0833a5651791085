"""All of a whole domain that is not Pancake, as assembly: its first instructions, its stubs and its data."""

import re
from collections.abc import Iterator, Mapping

from c2pnk.base.diagnostics import error
from c2pnk.base.templates import render
from c2pnk.emit import data, instructions, wrappers
from c2pnk.emit.header import Layout
from c2pnk.emit.names import Names
from c2pnk.emit.work import Work
from c2pnk.ir import walk
from c2pnk.ir.foreign import CallOut, Stop, Wrapper
from c2pnk.ir.nodes import Foreign
from c2pnk.ir.symbols import Object, Symbol
from c2pnk.ir.types import WORD_BYTES, Array, Record
from c2pnk.layout.heap import RESERVED_BYTES


def needs_glue(work: Work) -> bool:
    """Whether what is marked PNK_FFI needs a C compiler. The glue then has the calls of it, and all the data."""
    calls = (wrapper.operation for wrapper in work.scope.wrappers if isinstance(wrapper.operation, CallOut))
    return bool(work.boundary.kept) or not all(map(instructions.is_plain, calls))


def write(work: Work, layout: Layout, heading: str) -> tuple[str, dict[Symbol | Record, str]]:
    """Also gives the name of each object that it defines or uses."""
    component, has_glue = work.component, needs_glue(work)
    assert component.domain
    names = {} if has_glue else _names(work.heap.in_c)
    calls = [stmt for stmt in walk.statements(work.program.statements()) if isinstance(stmt, Foreign)]
    first = {call.wrapper: call for call in reversed(calls)}
    writer = instructions.Writer(component.target.architecture)
    stubs = [
        _stub(writer, name, first[wrapper])
        for wrapper, name in work.scope.wrappers.items()
        if not (has_glue and wrapper.kind == "call")
    ]
    words = _Words(names, layout.heap_symbol)
    size = layout.sizes.heap + layout.sizes.stack
    text = render(
        __package__,
        "stubs.s.j2",
        heading=heading,
        is_arm=writer.is_arm,
        print_call=component.domain.print_call,
        stubs=stubs,
        layout=layout,
        align=work.heap.align,
        heap=None if has_glue else list(words.of(data.of_heap(work.heap), size, RESERVED_BYTES)),
        objects=[_object(item, name, work, words) for item, name in names.items() if item.defined],
        aliases={_symbol(item.name): item for item in work.homes.pinned if item.patchable or item.keeps_name},
    )
    return text, dict(names.items())


def _names(objects: tuple[Object, ...]) -> dict[Object, str]:
    fixed = {item: item.name for item in objects if item.public or item.keeps_name or not item.defined}
    fresh = Names(fixed.values())
    own = {"global": "", "string": "c2pnk_"}
    return {item: fixed.get(item) or fresh.fresh(own.get(item.kind, "c2pnk_data_") + item.name) for item in objects}


def _symbol(name: str) -> str:
    return name if re.fullmatch(r"[A-Za-z_]\w*", name, re.ASCII) else f'"{name}"'


def _stub(writer: instructions.Writer, name: str, call: Foreign) -> dict[str, object]:
    wrapper: Wrapper = call.wrapper
    stub: dict[str, object] = {"name": f"ffi{name}", "place": call.location and call.location.brief}
    if isinstance(wrapper.operation, Stop):
        return {**stub, "why": wrappers.quoted(wrapper.operation.why)}
    try:
        return {**stub, "why": None, "lines": writer.lines(wrapper.operation, _symbol(wrapper.name))}
    except instructions.NoStub as failure:
        remedy = "rewrite it, or move it into a function that is marked PNK_FFI"
        raise error("whole", f"no stub can be made for this: it uses {failure}", call.location, remedy) from None


def _object(item: Object, name: str, work: Work, words: "_Words") -> dict[str, object]:
    is_text = item.kind == "string" and isinstance(item.type, Array) and item.type.element.size == 1
    contents = data.of_object(item, work.heap)
    plain = ".rodata" if item.constant else ".data" if contents else ".bss"
    flags = "a" if item.constant else "aw"
    kind = "nobits" if not contents and item.section.startswith((".bss", ".sbss")) else "progbits"
    return {
        "name": _symbol(name),
        "item": item,
        "section": f'{wrappers.quoted(item.section)}, "{flags}", %{kind}' if item.section else plain,
        "align": item.align if item.section else max(item.align, WORD_BYTES),
        "lines": [f".ascii {wrappers.quoted(data.as_bytes(item))}"] if is_text else list(words.of(contents, item.size)),
    }


class _Words:
    def __init__(self, names: Mapping[Object, str], heap: str) -> None:
        self._names: dict[Symbol | None, str] = {None: heap, **{item: _symbol(name) for item, name in names.items()}}

    def of(self, contents: Mapping[int, data.Word], size: int, done: int = 0) -> Iterator[str]:
        """Directives for exactly the bytes from `done` up to `size`."""
        row: list[str] = []
        for index, word in contents.items():
            at = index * WORD_BYTES
            if row and (at > done or len(row) == 5 or at + WORD_BYTES > size):
                yield f".quad {', '.join(row)}"
                row = []
            if at > done:
                yield f".zero {at - done}"
            done = min(at + WORD_BYTES, size)
            if isinstance(word, tuple):
                row.append(f"{self._names[word[0]]}{word[1]:+}".removesuffix("+0"))
            elif done - at == WORD_BYTES:
                row.append(hex(word))
            else:
                yield f".byte {', '.join(map(str, word.to_bytes(WORD_BYTES, 'little')[: done - at]))}"
        if row:
            yield f".quad {', '.join(row)}"
        if done < size:
            yield f".zero {size - done}"
