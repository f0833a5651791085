"""One parsed C file, with an index of what it declares."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import cached_property
from itertools import takewhile
from pathlib import Path

from clang import cindex

from c2pnk.base.diagnostics import Diagnostic, InputError, Location, error
from c2pnk.frontend import spelling
from c2pnk.frontend.contracts import checking_lines
from c2pnk.frontend.flags import Flags, not_reproduced
from c2pnk.frontend.libclang import STATE_REGISTERS, Kind, Node, display_path
from c2pnk.frontend.parsing import parse, require_c_source
from c2pnk.ir.nodes import Written
from c2pnk.request import target
from c2pnk.request.annotation_file import Annotation
from c2pnk.toolchain.dialect import CLANG, Dialect

_MISALIGNED_ACCESS = ("__x86_64__", "__ARM_FEATURE_UNALIGNED", "__riscv_misaligned_fast")
_GCC_LAYOUTS = re.compile(r"scalar_storage_order|hardbool")
_COMMENT = re.compile(rb"/\*.*?\*/|//[^\r\n]*", re.DOTALL)
# A macro body that is sure to be one whole operand wherever it is used.
_ONE_OPERAND = re.compile(r"[-~]? ?(\w+|'.+'|(\w+ )?\(.*\))")


class Unit:
    def __init__(
        self,
        index: int,
        flags: Flags,
        dialect: Dialect = CLANG,
        is_library: bool = False,
        contracts: Mapping[str, list[Annotation]] | None = None,
    ) -> None:
        self.index, self.is_library = index, is_library
        self.flags = flags
        self.file = str(flags.path.resolve())
        self._texts: dict[str, bytes] = {}
        self._constant_names: dict[int, str] = {}
        self._written: dict[int, Written] = {}
        self._constants: dict[str, int | None] = {}
        require_c_source(flags.path)
        self.dialect, self.is_gcc = dialect, dialect.is_gcc
        self.constants: dict[str, tuple[int, str]] = {}  # that the Pancake copies, each with its file
        self.arguments = ("-D__C2PNK__", *flags.arguments, *dialect.flags)
        self.checking: list[tuple[str, Location]] = []
        self._read(None)
        if checking := checking_lines(self.named, contracts or {}):
            self.checking, own = checking, self.text(self.file) + b"\n\n"
            self._texts[self.file] = own + "".join(f"{line}\n" for line, _ in checking).encode(errors="replace")
            self._read(self._texts[self.file].decode(errors="surrogateescape"))

    def place(self, location: Location | None) -> Location | None:
        """For one in the checking functions, that of the contract."""
        end = len(self.text(self.file).splitlines()) if self.checking else 0
        if location and location.file == display_path(self.file) and 0 <= end - location.line < len(self.checking):
            return self.checking[location.line - end - 1][1]
        return location

    def _read(self, text: str | None) -> None:
        flags, warnings = self.flags, ("-Wunknown-attributes", "-Wunknown-pragmas")
        self.tree, found = parse(flags.path, (*self.arguments, *warnings), text)
        self.warnings = [replace(each, location=self.place(each.location)) for each in found]
        self.warnings += (*self._ignored_layouts(), *not_reproduced(flags))
        if any(d.severity == "error" for d in self.warnings):
            raise InputError(self.warnings)
        top = self.tree.root.children
        predefined = {node.spelling for node in takewhile(lambda node: node.kind == Kind.MACRO_DEFINITION, top)}
        if not {"__LP64__", "__LITTLE_ENDIAN__"} <= predefined:
            raise error("target", "the target must be little-endian with 64-bit pointers", remedy="check the -m flags")
        self.architecture = target.from_flags(flags.arguments).architecture
        self.defines_no_promises = "C2PNK_NO_PROMISES" in predefined
        self.strict_alignment = predefined.isdisjoint(_MISALIGNED_ACCESS)
        capped = re.findall(r"-f(?:no-max-type-align|max-type-align=(\d+))", " ".join(flags.arguments))
        self.pointee_align = int(capped[-1] or 0) if capped else 0  # the most that a pointer is trusted to have
        self.char_is_signed = "__CHAR_UNSIGNED__" not in predefined
        self._gnu_inline = "__GNUC_GNU_INLINE__" in predefined
        self.declarations = [n for n in top if not Kind.MACRO_DEFINITION - 1 <= n.kind <= Kind.INCLUDE]
        self.named: dict[str, list[Node]] = {}
        for node in self.declarations:
            if node.kind in (Kind.FUNCTION, Kind.VARIABLE):
                self.named.setdefault(node.spelling, []).append(node)
            if node.kind == Kind.VARIABLE and node.register and node.register not in STATE_REGISTERS:
                text = f"'{node.spelling}' reserves the register {node.register}, which cake's code would overwrite"
                raise error("untranslatable", text, node.location, "use an ordinary global, or leave this file in C")

    def text(self, file: str) -> bytes:
        if file not in self._texts:
            self._texts[file] = Path(file).read_bytes()
        return self._texts[file]

    def is_inline_only(self, name: str) -> bool:
        """Whether it defines this function for inlining, and leaves the external definition to another file."""
        nodes = [node for node in self.named.get(name, ()) if node.kind == Kind.FUNCTION and node.is_public]
        if not any(node.cursor.is_definition() for node in nodes):
            return False
        words = [set(re.findall(r"\w+", node.pretty(head_only=True))) for node in nodes]
        definition = next(own for node, own in zip(nodes, words, strict=True) if node.cursor.is_definition())
        if self._gnu_inline or any("gnu_inline" in own for own in words):
            return {"extern", "inline"} <= definition
        return all("inline" in own and "extern" not in own for own in words)

    def _ignored_layouts(self) -> Iterator[Diagnostic]:
        """gcc has ways to change how values are stored that clang passes over, with a warning."""
        for found in self.tree.unit.diagnostics:
            if found.option in ("-Wunknown-attributes", "-Wunknown-pragmas"):
                (file, shown), line, column, offset = self.tree.place(found.location)
                rest_of_line = self.text(file)[offset:].partition(b"\n")[0].decode(errors="replace") if file else ""
                if name := _GCC_LAYOUTS.search(f"{found.spelling} {rest_of_line}"):
                    text = f"clang ignores gcc's {name[0]}, so a translation would not behave as gcc's code does"
                    remedy = "convert the values explicitly, or leave this file in C"
                    yield Diagnostic("error", "untranslatable", text, Location(shown, line, column), remedy)

    def constant(self, expression: str) -> int | None:
        """The value that an integer constant expression would have at the end of the file."""
        if expression not in self._constants:
            text = f"{self.text(self.file).decode(errors='surrogateescape')}\n\nlong c2pnk_probe = {expression};\n"
            tree, found = parse(self.flags.path, self.arguments, text, macros=False)
            *_, probe = (node for node in tree.root.children if node.kind == Kind.VARIABLE)
            failed = any(diagnostic.severity == "error" for diagnostic in found)
            self._constants[expression] = None if failed else probe.evaluate()
        return self._constants[expression]

    def note_constant(self, name: str, value: int, definition: Node) -> None:
        if not definition.in_system_header:
            self.constants[name] = (value, definition.file)

    def written(self, definition: Node) -> Written:
        if definition.identity not in self._written:
            self._written[definition.identity] = spelling.of_definition(definition)
        return self._written[definition.identity]

    @cached_property
    def system_files(self) -> set[Path]:
        unit = self.tree.unit
        included = {found.include.name: found.include for found in unit.get_includes()}
        starts = {name: cindex.SourceLocation.from_position(unit, file, 1, 1) for name, file in included.items()}
        return {Path(self.tree.real_path(name)) for name, start in starts.items() if start.is_in_system_header}

    def is_in_declaration(self, directive: Node) -> bool:
        file, offset = directive.written_at
        spans = (node.span for node in self._by_file.get(file, ()))
        return any(start < offset < end for _, start, end in spans)

    @cached_property
    def _by_file(self) -> dict[str, list[Node]]:
        found: dict[str, list[Node]] = {}
        for node in self.declarations:
            found.setdefault(node.file, []).append(node)
        return found

    def files(self) -> list[Path]:
        return [Path(self.file), *(Path(found.include.name) for found in self.tree.unit.get_includes())]

    def preprocessed(self, kind: Kind) -> list[Node]:
        return [node for node in self.tree.root.children if node.kind == kind]

    @cached_property
    def macro_uses(self) -> dict[tuple[str, int], Node]:
        return {node.written_at: node for node in self.preprocessed(Kind.MACRO_USE)}

    def span(self, node: Node) -> tuple[str, int, int]:
        """A node's text, taking in the whole of a macro use that it ends inside."""
        file, start, end = node.span
        use = self.macro_uses.get((file, end))
        ends_in_macro = use is not None and (end == start or self.text(file)[end - 1 : end] not in b";}")
        return file, start, use.span[2] if use is not None and ends_in_macro else end

    def constant_name(self, node: Node) -> str:
        """The macro without parameters whose expansion starts at this node, if that is one whole operand."""
        use = self.macro_uses.get(node.written_at)
        if use is None:
            return ""
        definition = use.referenced
        if definition.kind != Kind.MACRO_DEFINITION:
            return ""
        if definition.identity not in self._constant_names:
            name, *body = (token.spelling for token in definition.cursor.get_tokens())
            _, start, end = use.span
            whole = end - start == len(name) and _ONE_OPERAND.fullmatch(" ".join(body)) and _closes_last(body)
            self._constant_names[definition.identity] = name if whole and not name.startswith("__") else ""
        return self._constant_names[definition.identity]

    def comments(self, file: str, start: int, end: int) -> list[tuple[bool, str]]:
        """The comments in a gap between statements, each with whether it is on the gap's first line."""
        gap = self.text(file)[start:end] if file else b""
        if b"/" not in gap:
            return []
        # What precedes a directive may be code that the preprocessor skipped.
        begin = max((m.end() for m in re.finditer(rb"\n[ \t]*#.*", gap)), default=0)
        return [
            (b"\n" not in gap[: m.start()], comment_text(m.group().decode(errors="replace")))
            for m in _COMMENT.finditer(gap, begin)
        ]


def _closes_last(tokens: list[str]) -> bool:
    depth = 0
    for token in tokens[:-1]:
        depth += (token == "(") - (token == ")")
        if token == ")" and depth == 0:
            return False
    return True


def comment_text(raw: str) -> str:
    """A comment without its markers."""
    lines = [re.sub(r"^\s*(/\*+<?|//+<?|\*+(?!/))? ?", "", line) for line in raw.splitlines()]
    return "\n".join(re.sub(r"\s*\*+/\s*$", "", line).rstrip() for line in lines).strip("\n")
