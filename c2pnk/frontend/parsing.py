"""Running clang on a file, and explaining why it fails."""

import os
import re
import shlex
from collections.abc import Sequence
from itertools import chain, pairwise
from pathlib import Path

from clang import cindex

from c2pnk.base.diagnostics import Diagnostic, InputError, Location, error
from c2pnk.frontend.flags import way_round
from c2pnk.frontend.libclang import IMPLICIT_ATTRIBUTES, Tree, display_path
from c2pnk.request import target
from c2pnk.request.flags import for_clang

# The second is an error only in clang versions newer than those that build these sources.
_PARSE_FLAGS = ("-fparse-all-comments", "-Wno-incompatible-pointer-types", "-fbracket-depth=1024")
_LIBC_HEADER = re.compile(r"'(string|stdio|stdlib|assert|errno|ctype|unistd|inttypes|math|time|sys/\w+)\.h'")
_LEVELS_SEARCHED, _DIRECTORIES_SEARCHED = 5, 5000  # for a missing header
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


def parse(
    path: Path, arguments: tuple[str, ...], text: str | None = None, macros: bool = True, bodies: bool = True
) -> tuple[Tree, list[Diagnostic]]:
    """Parse a file, or `text` in its place. Gives the errors too."""
    kinds = cindex.TranslationUnit
    options = kinds.PARSE_DETAILED_PROCESSING_RECORD * macros | kinds.PARSE_SKIP_FUNCTION_BODIES * (not bodies)
    unit = _read(path, arguments, text, options | IMPLICIT_ATTRIBUTES)
    if unit is None:
        raise _bad_flag(path, arguments)
    tree = Tree(unit)
    return tree, [_diagnostic(tree, d) for d in unit.diagnostics if d.severity >= cindex.Diagnostic.Error]


def _read(path: Path, arguments: Sequence[str], text: str | None, options: int = 0) -> cindex.TranslationUnit | None:
    given = for_clang(arguments)
    # After a plain -include, the driver would take a precompiled header that another compiler left beside the file.
    wrapped = (["-Xclang", w] if "-include" in (before, w) else [w] for before, w in pairwise(["", *given]))
    resources = str(Path(cindex.Config.resource_dir) / "include")
    # Without a bare -isystem, the bindings would add C++'s headers.
    flags = ["-x", "c", *_PARSE_FLAGS, *chain.from_iterable(wrapped), "-isystem", resources]
    unsaved = [] if text is None else [(str(path), text.encode(errors="surrogateescape"))]

    try:
        return cindex.Index.create().parse(str(path), flags, unsaved, options)
    except cindex.TranslationUnitLoadError:
        return None


def _bad_flag(path: Path, arguments: Sequence[str]) -> InputError:
    """libclang gives no reason, so this finds the word from which on it refuses the flags."""
    start = [f"--target={triple}"] if (triple := target.triple_in(arguments)) else []
    good = (n for n in reversed(range(len(arguments))) if _read(path, [*start, *arguments[:n]], ""))
    count = next(good, None)
    if count is None:
        return error("flags", f"clang does not know the target '{triple}'", remedy="check --target")
    word = arguments[count]
    if word.startswith("@"):
        return error("flags", f"cannot read the response file '{word[1:]}'", remedy="check the path")
    if not word.startswith("-"):
        return error("flags", f"'{word}' is among the flags, but is not one", remedy="name C files before '--'")
    text = f"clang refuses '{word}' for {target.from_flags(arguments).architecture}"
    return error("flags", text, remedy=f"give the --target that it is meant for; or, {way_round(word)}")


def _diagnostic(tree: Tree, found: cindex.Diagnostic) -> Diagnostic:
    def where(one: cindex.Diagnostic) -> Location:
        (_, file), line, column, _ = tree.place(one.location)
        return Location(file, line, column)

    text, location = found.spelling, where(found)
    if unknown := re.match("unknown argument:? '(.*?)'", text):
        text = f"clang does not know '{unknown[1]}', which may change what the C means"
        return Diagnostic("error", "flags", text, remedy=way_round(unknown[1]))
    if text.endswith("file not found"):
        return Diagnostic("error", "missing-header", text, location, _where_to_find(text, Path(location.file)))
    notes = tuple((where(note), note.spelling) for note in found.children if where(note).line)
    remedy = "fix the C, or give the --target that it is written for, and its own build's flags after '--'"
    return Diagnostic("error", "c-error", text, location if location.line else None, remedy, notes)


def _where_to_find(message: str, includer: Path) -> str:
    if "'microkit.h'" in message or "'sel4/" in message:
        return "name the Microkit SDK's board/BOARD/CONFIG/include with -I"
    if _LIBC_HEADER.match(message):
        return "a bare-metal target has no C library, so name yours with -I; sDDF's is include/sddf/util/custom_libc"
    if directories := _nearby(message.partition("'")[2].rpartition("'")[0], includer):
        return f"add {' or '.join(f'-I {shlex.quote(display_path(d))}' for d in directories)}"
    return "name its directory with -I, or take the build's flags with -p"


def _nearby(header: str, includer: Path) -> list[str]:
    """The closest directories that hold the header, up to the top of the project."""
    budget = iter(range(_DIRECTORIES_SEARCHED))
    for above in includer.resolve().parents[:_LEVELS_SEARCHED] if includer.is_file() else ():
        found = []
        for (directory, inner, _), _ in zip(os.walk(above), budget, strict=False):
            inner[:] = sorted(name for name in inner if not name.startswith("."))
            found += [directory] if os.path.isfile(os.path.join(directory, header)) else []
        if found or (above / ".git").exists() or len(above.parts) <= 3:
            return found[:3]
    return []
