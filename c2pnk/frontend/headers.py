"""What a file takes from its surroundings: the headers that the glue can include too, and the macros that it tests."""

import json
import os
import re
from collections import Counter
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path

from c2pnk.base import rules
from c2pnk.base.resources import ANNOTATIONS
from c2pnk.frontend import marks
from c2pnk.frontend.libclang import Kind, Node
from c2pnk.frontend.unit import Unit
from c2pnk.ir.component import File, Header

_CONDITION = re.compile(rb"^[ \t]*#[ \t]*(?:el)?if(?:n?def)?\b((?:\\\r?\n|.)*)", re.MULTILINE)
_GUARD = re.compile(
    rb"#[ \t]*ifndef[ \t]+(\w+)\s+#[ \t]*define[ \t]+\1(?:\(|\b[ \t]*(?:\r?\n|/))"
)  # of a header, or of a function-like macro
_NOT_CODE = re.compile(rb"/\*.*?(?:\*/|$)|//.*|__has_\w+\s*\([^)]*\)|\bdefined\b")


def describe(unit: Unit, defining: set[str]) -> File:
    """`defining` are the files with a definition that must not be made twice."""
    directives: dict[str, list[tuple[Node, str]]] = {}
    for node in unit.preprocessed(Kind.INCLUDE):
        directives.setdefault(node.file, []).append((node, unit.tree.real_path(node.cursor.get_included_file().name)))
    entered = Counter(unit.tree.real_path(str(file)) for file in unit.files())
    search = [directory for directory in unit.flags.search if directory != ANNOTATIONS]

    def closure(*files: str) -> frozenset[str]:
        found = list(files)
        for file in found:
            found += {inner for _, inner in directives.get(file, ())}.difference(found)
        return frozenset(found)

    def spelling(node: Node, file: str) -> str:
        names = [node.spelling, *(os.path.relpath(file, d) for d in search if Path(file).is_relative_to(d))]
        for name in names:
            first = next((d / name for d in search if (d / name).is_file()), None)
            if os.path.realpath(first) == file if first else Path(file) in unit.system_files:
                return f"<{name}>"
        return f'"{os.path.relpath(file, unit.flags.path.parent)}"'

    def headers(includer: str, seen: set[str]) -> Iterator[Header]:
        for node, file in directives.get(includer, ()):
            if file not in seen and not Path(file).is_relative_to(ANNOTATIONS):
                seen.add(file)
                is_list = not file.endswith(".h") or (entered[file] > 1 and Path(file) not in unit.system_files)
                if is_list or not defining.isdisjoint(closure(file)) or unit.is_in_declaration(node):
                    yield from headers(file, seen)
                    continue
                header = Header(spelling(node, file), closure(file))
                yield from headers(file, seen) if header.is_local else ()
                yield header

    forced = closure(*(file for _, file in directives.get("", ())))
    macros = frozenset(node.spelling for node in unit.preprocessed(Kind.MACRO_DEFINITION))
    found = tuple(headers(unit.file, set()))
    return File(
        unit.flags.path,
        unit.arguments,
        found,
        forced,
        _switches(unit),
        unit.constants,
        macros,
        any(map(marks.is_assembly, unit.declarations)),
        "".join(
            f"#line {at.line or 1} {json.dumps(at.file, ensure_ascii=False)}\n{line}\n" for line, at in unit.checking
        ),
    )


def _switches(unit: Unit) -> tuple[str, ...]:
    """Names that the compiler reserves are left out: the target is checked apart, and either compiler will do."""
    files = (Path(unit.tree.real_path(str(file))) for file in dict.fromkeys(unit.files()))
    own = (f for f in files if f not in unit.system_files and not f.is_relative_to(ANNOTATIONS))
    text = b"\n".join(unit.text(str(file)) for file in own if not rules.is_platform_header(str(file)))
    conditions = b" ".join(_NOT_CODE.sub(b" ", found) for found in _CONDITION.findall(text))
    tested = set(re.findall(rb"\b[A-Za-z_]\w*", conditions)).difference(_GUARD.findall(text))
    given = (
        re.split(r"\W", flag[2:] or value)[0].encode()
        for flag, value in pairwise((*unit.flags.arguments, ""))
        if flag.startswith("-D")
    )
    tested |= {name for name in given if name in text}
    tested |= {b"NDEBUG"} if any(file.name == "assert.h" for file in unit.system_files) else set()
    return tuple(sorted(name.decode() for name in tested if not name.startswith(b"__")))
