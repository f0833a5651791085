"""One parsed C file, with an index of what it declares."""

import re
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path

from clang import cindex

from c2pnk.diagnostics import Diagnostic, InputError, Location, error
from c2pnk.frontend.flags import Flags
from c2pnk.frontend.libclang import Kind, Node, Tree, display_path

# The second is an error only in clang versions newer than those that build these sources.
_PARSE_FLAGS = ("-fparse-all-comments", "-Wno-incompatible-pointer-types", "-fbracket-depth=1024")
_GCC_LAYOUTS = re.compile(r"scalar_storage_order|hardbool")
_COMMENT = re.compile(rb"/\*.*?\*/|//[^\r\n]*", re.DOTALL)
# A macro body that is sure to be one whole operand wherever it is used.
_ONE_OPERAND = re.compile(r"[-~]? ?(\w+|'.+'|(\w+ )?\(.*\))")


def parse(path: Path, arguments: tuple[str, ...], text: str | None = None) -> tuple[Tree, list[Diagnostic]]:
    """Parse a file, or `text` in its place. Gives the errors, and a warning for each flag that clang ignored."""
    resources = str(Path(cindex.Config.resource_dir) / "include")
    # Without a bare -isystem, the bindings would add C++'s headers.
    flags = ["-x", "c", *_PARSE_FLAGS, *arguments, "-isystem", resources]
    unsaved = [] if text is None else [(str(path), text.encode(errors="surrogateescape"))]
    options = cindex.TranslationUnit.PARSE_DETAILED_PROCESSING_RECORD
    try:
        tree = Tree(cindex.Index.create().parse(str(path), flags, unsaved, options))
    except cindex.TranslationUnitLoadError:
        remedy = "check the compiler flags, above all the target, -std and -m options"
        raise error("flags", "clang cannot parse this file with these flags", Location(str(path)), remedy) from None
    found = [_diagnostic(tree, d) for d in tree.unit.diagnostics if d.severity >= cindex.Diagnostic.Error]
    return tree, found


def _diagnostic(tree: Tree, found: cindex.Diagnostic) -> Diagnostic:
    def where(one: cindex.Diagnostic) -> Location:
        (_, file), line, column, _ = tree.place(one.location)
        return Location(file, line, column)

    text, location = found.spelling, where(found)
    if text.startswith("unknown argument"):
        return Diagnostic("warning", "flags", f"{text}; it is ignored")
    if text.endswith("file not found"):
        return Diagnostic("error", "missing-header", text, location, "name its directory with -I")
    notes = tuple((where(note), note.spelling) for note in found.children if where(note).line)
    remedy = "fix the C, or pass the flags that its own build uses after '--'"
    return Diagnostic("error", "c-error", text, location if location.line else None, remedy, notes)


class Unit:
    def __init__(self, index: int, flags: Flags) -> None:
        self.index = index
        self.flags = flags
        self.file = str(flags.path.resolve())
        self._texts: dict[str, bytes] = {}
        self._macro_names: dict[int, str] = {}
        self._constants: dict[str, int | None] = {}
        if not flags.path.is_file():
            text = "is a directory, not a C file" if flags.path.is_dir() else "no such file"
            raise error("missing-file", text, Location(display_path(str(flags.path))), "check the path")
        self._arguments = ("-D__C2PNK__", *flags.arguments, "-Wunknown-attributes", "-Wunknown-pragmas")
        self.tree, self.warnings = parse(flags.path, self._arguments)
        self.warnings += self._ignored_layouts()
        if any(d.severity == "error" for d in self.warnings):
            raise InputError(self.warnings)
        top = self.tree.root.children
        predefined = {node.spelling for node in top[:600] if node.kind == Kind.MACRO_DEFINITION}
        if not {"__LP64__", "__LITTLE_ENDIAN__"} <= predefined:
            raise error("target", "the target must be little-endian with 64-bit pointers", remedy="check the -m flags")
        self.declarations = [n for n in top if not Kind.MACRO_DEFINITION - 1 <= n.kind <= Kind.INCLUDE]
        self.named: dict[str, list[Node]] = {}
        for node in self.declarations:
            if node.kind in (Kind.FUNCTION, Kind.VARIABLE):
                self.named.setdefault(node.spelling, []).append(node)

    def text(self, file: str) -> bytes:
        if file not in self._texts:
            self._texts[file] = Path(file).read_bytes()
        return self._texts[file]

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
            tree, found = parse(self.flags.path, self._arguments, text)
            *_, probe = (node for node in tree.root.children if node.kind == Kind.VARIABLE)
            failed = any(diagnostic.severity == "error" for diagnostic in found)
            self._constants[expression] = None if failed else probe.evaluate()
        return self._constants[expression]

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
        if definition.identity not in self._macro_names:
            name, *body = (token.spelling for token in definition.cursor.get_tokens())
            _, start, end = use.span
            whole = end - start == len(name) and _ONE_OPERAND.fullmatch(" ".join(body)) and _closes_last(body)
            self._macro_names[definition.identity] = name if whole and not name.startswith("__") else ""
        return self._macro_names[definition.identity]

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
