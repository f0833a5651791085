"""PNK_FROZEN, PNK_POW2 and PNK_REGION, from the marks that they leave in the IR and from annotation files."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from c2pnk.prove import llvm, terms
from c2pnk.prove.code import Object, Operand
from c2pnk.prove.llvm import NAME, Module, Symbol, Type
from c2pnk.prove.terms import Term


@dataclass
class Promises:
    """Those of one module."""

    symbols: set[tuple[str, str]] = field(default_factory=set)  # a kind, and a global's name
    fields: set[tuple[str, str, int]] = field(default_factory=set)  # a kind, a struct and an offset
    marked: dict[tuple[str, Operand], list[str]] = field(default_factory=dict)  # by function and register
    said: set[str] = field(default_factory=set)  # the same in words
    parts: dict[Object, dict[str, list[tuple[int, int]]]] = field(default_factory=dict)  # set with globals' objects
    is_alone: bool = False  # the C is to be run by itself, so regions and the bounds of arrays count

    @cached_property
    def kinds(self) -> list[str]:
        """A region's has its size after it."""
        return sorted({kind for kind, _ in self.symbols} | {kind for kind, _, _ in self.fields})

    def spans(self, kind: str, symbol: Symbol) -> list[tuple[int, int]]:
        """The start and end of each part of a global that the promise is made of."""

        def inside(type_: Type, start: int) -> Iterator[tuple[int, int]]:
            for offset, part in type_.parts():
                if (kind, type_.name, offset) in self.fields and part.size:
                    yield start + offset, start + offset + part.size
                elif not part.bits:
                    yield from inside(part, start + offset)

        if (kind, symbol.name) in self.symbols:
            return [(0, symbol.type.size)]
        return list(inside(symbol.type, 0)) if self.fields and symbol.type.size <= 1 << 20 else []

    def of(self, function: str, pointer: Operand, member: tuple[str, int] | None, size: int) -> list[str]:
        """The kinds that are promised of what is loaded from there."""
        if not isinstance(pointer, Term):
            kinds = [kind for kind in self.kinds if member and (kind, *member) in self.fields]
            return kinds + self.marked.get((function, pointer), [])
        offset, parts = terms.linear(pointer)
        known = (self.parts.get(part.data[0], {}) for part in parts if not part.args)
        return [kind for spans in known for kind in spans if (offset, offset + size) in spans[kind]]


def read(module: Module, files: Sequence[Mapping[str, Any]], is_alone: bool) -> Promises:
    found, wanted = Promises(is_alone=is_alone), ("frozen", "pow2", *["region"] * is_alone)

    def kind_of(note: str, arguments: str) -> str:
        kind = next((kind for kind in wanted if f'c"c2pnk {kind}\\00"' in module.symbols[note].text), "")
        return (
            f"{kind} {re.findall(r'i64 (-?[0-9]+)', module.symbols[arguments[1:]].text)[0]}"
            if kind == "region"
            else kind
        )

    def kinds_in(entry: Mapping[str, Any]) -> list[str]:
        return [f"{kind} {entry[kind]}".removesuffix(" True") for kind in wanted if entry.get(kind)]

    mark = rf"ptr @({NAME}), ptr @{NAME}, i32 \d+, ptr (null|@{NAME})"
    marks = module.symbols["llvm.global.annotations"].text if "llvm.global.annotations" in module.symbols else ""
    for name, *note in re.findall(rf"\{{ ptr (@{NAME}), {mark}", marks):
        found.symbols |= {(kind, llvm.plain_name(name)) for kind in [kind_of(*note)] if kind}
    for symbol in module.symbols.values():
        members = {}
        for line in symbol.body:
            if made := re.match(rf"(%{NAME}) = getelementptr (?:inbounds |nuw )*(%.*)", line):
                members[made[1]] = module.reader(made[2], lambda _: terms.ZERO).element()[3]
            elif made := re.match(rf"(%{NAME}) = call ptr @llvm.ptr.annotation\S*\(ptr (.*?), {mark}", line):
                members[made[1]] = member = members.get(made[2])
                if member and (kind := kind_of(made[3], made[4])):
                    found.fields.add((kind, *member))
                elif (kind := kind_of(made[3], made[4])) and (owner := re.search(rf"@({NAME})", made[2])):
                    found.marked.setdefault((symbol.name, made[1]), []).append(kind)
                    found.said.add(f"a field of {owner[1]} ({kind})")
    named = _members(module)
    for file in files:
        found.symbols |= {(kind, name) for name, entry in file.get("globals", {}).items() for kind in kinds_in(entry)}
        for name, entry in _flat(file.get("fields", {})):
            found.fields |= {(kind, *member) for member in named.get(name, ()) for kind in kinds_in(entry)}
    names = {member: name for name, members in reversed(named.items()) for member in members}
    found.said |= {f"{name} ({kind})" for kind, name in found.symbols if name in module.symbols}
    found.said |= {f"{names.get((tag, offset), tag)} ({kind})" for kind, tag, offset in found.fields}
    return found


def _flat(table: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Mapping[str, Any]]]:
    for name, entry in table.items():
        if isinstance(entry, dict):
            yield prefix + name, entry
            yield from _flat(entry, f"{prefix}{name}.")


def _members(module: Module) -> dict[str, list[tuple[str, int]]]:
    """The struct and offset of each field, by `tag.field` and by `typedef.field`."""
    aliases: dict[str, list[str]] = {}
    for node, text in module.metadata.items():
        if "DW_TAG_typedef" in text:
            aliases.setdefault(module.property(node, "baseType"), []).append(module.property(node, "name"))
    found: dict[str, list[tuple[str, int]]] = {}
    for node, text in module.metadata.items():
        if "DW_TAG_member" in text and "DIFlagBitField" not in text:
            owner = module.property(node, "scope")
            names = [name for name in (module.property(owner, "name"), *aliases.get(owner, ())) if name]
            for name in names if "DW_TAG_structure_type" in module.metadata[owner] else ():
                member = (f"struct.{names[0]}", int(module.property(node, "offset") or 0) // 8)
                found.setdefault(f"{name}.{module.property(node, 'name')}", []).append(member)
    return found
