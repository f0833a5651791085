"""Running clang on a file, and explaining why it fails."""

import re
from pathlib import Path

from clang import cindex

from c2pnk.base.diagnostics import Diagnostic, Location, error
from c2pnk.frontend.libclang import Tree, display_path

# The second is an error only in clang versions newer than those that build these sources.
_PARSE_FLAGS = ("-fparse-all-comments", "-Wno-incompatible-pointer-types", "-fbracket-depth=1024")
_VISIT_IMPLICIT_ATTRIBUTES = 0x2000  # those that a pragma adds
_LIBC_HEADER = re.compile(r"'(string|stdio|stdlib|assert|errno|ctype|unistd|inttypes|math|time|sys/\w+)\.h'")
_NOT_C = {
    **dict.fromkeys((".cpp", ".cc", ".cxx", ".C"), ("C++", "only C can be translated")),
    **dict.fromkeys((".s", ".S"), ("assembly", "link it beside the translation")),
    ".pnk": ("Pancake", "use 'c2pnk check' or 'c2pnk run'"),
    ".toml": ("TOML", "name it with --annotations or --scenario"),
    ".json": ("JSON", "name a compilation database with -p"),
}


def require_c_source(path: Path) -> None:
    where = Location(display_path(str(path)))
    if not path.is_file():
        text = "is a directory, not a C file" if path.is_dir() else "no such file"
        raise error("missing-file", text, where, "check the path")
    if path.suffix in _NOT_C:
        kind, remedy = _NOT_C[path.suffix]
        raise error("usage", f"this is {kind}, not a C source", where, remedy)
    if b"\0" in path.read_bytes()[:64]:
        remedy = "name the source file; if it is UTF-16, save it as UTF-8"
        raise error("usage", "this is not C text in UTF-8", where, remedy)


def parse(path: Path, arguments: tuple[str, ...], text: str | None = None) -> tuple[Tree, list[Diagnostic]]:
    """Parse a file, or `text` in its place. Gives the errors, and a warning for each flag that clang ignored."""
    resources = str(Path(cindex.Config.resource_dir) / "include")
    # Without a bare -isystem, the bindings would add C++'s headers.
    flags = ["-x", "c", *_PARSE_FLAGS, *arguments, "-isystem", resources]
    unsaved = [] if text is None else [(str(path), text.encode(errors="surrogateescape"))]
    options = cindex.TranslationUnit.PARSE_DETAILED_PROCESSING_RECORD | _VISIT_IMPLICIT_ATTRIBUTES
    try:
        tree = Tree(cindex.Index.create().parse(str(path), flags, unsaved, options))
    except cindex.TranslationUnitLoadError:
        remedy = "check the target, -std and -m options, and that each word after '--' belongs to a flag"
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
        return Diagnostic("error", "missing-header", text, location, _where_to_find(text))
    notes = tuple((where(note), note.spelling) for note in found.children if where(note).line)
    remedy = "fix the C, or give the --target that it is written for, and its own build's flags after '--'"
    return Diagnostic("error", "c-error", text, location if location.line else None, remedy, notes)


def _where_to_find(message: str) -> str:
    if "'microkit.h'" in message or "'sel4/" in message:
        return "name the Microkit SDK's board/BOARD/CONFIG/include with -I"
    if _LIBC_HEADER.match(message):
        return "a bare-metal target has no C library, so name yours with -I; sDDF's is include/sddf/util/custom_libc"
    return "name its directory with -I, or take the build's flags with -p"
