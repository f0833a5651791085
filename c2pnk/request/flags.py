"""A build's compiler flags, each in one spelling and valid from any directory."""

import os
import re
import shlex
from collections.abc import Iterable, Iterator, Sequence
from fnmatch import fnmatchcase
from pathlib import Path

from c2pnk.base import rules
from c2pnk.base.diagnostics import Location, error

SEARCH = ("-iquote", "-isystem", "-idirafter", "-I")
_FILES = ("-include-pch", "-include", "-imacros")
_ROOTS = ("-isysroot", "--sysroot")
_PATHS = (*SEARCH, *_FILES, *_ROOTS, "-iprefix")
_LONG = {
    "--include-directory": "-I", "--include-directory-after": "-idirafter", "--include": "-include",
    "--imacros": "-imacros", "--include-prefix": "-iprefix", "--define-macro": "-D", "--undefine-macro": "-U",
    "--output": "-o", "--sysroot": "--sysroot",
}  # fmt: skip
_WITH_VALUE = ("-D", "-U", "-Xclang", "-Xassembler", "-Xlinker", "-mllvm", "--param", "-target")
_OUTPUT_WITH_VALUE = ("-o", "-MF", "-MT", "-MQ", "-MJ", "-x", "-dumpbase", "-dumpbase-ext", "-dumpdir")
_OUTPUT = re.compile(
    r"--|-[cSEw]|-M(M?D?|[PG])|-M[FTQJ].+|-o.+|-pipe|-pedantic.*|-W(?!no-).*|-flto.*|-save-temps.*|-fsyntax-only"
)
_RESPONSE_DEPTH = 16


def expanded(words: Iterable[str], directory: Path = Path(), depth: int = _RESPONSE_DEPTH) -> Iterator[str]:
    """The words, with each @FILE replaced by those in the file."""
    for word in words:
        if depth and word.startswith("@") and (file := directory / word[1:]).is_file():
            try:
                inner = shlex.split(file.read_text(encoding="utf-8-sig", errors="surrogateescape"))
            except ValueError as failure:
                raise error("flags", f"cannot be split into words: {failure}", Location(str(file))) from None
            yield from expanded(inner, directory, depth - 1)
        else:
            yield word


def plain(flags: Sequence[str], directory: Path) -> list[str]:
    """Without the flags that only steer a compiler's output. An option that takes a path is two words."""
    words = list(_unwrapped(expanded(flags, directory)))
    root = next((value for option, value in reversed(list(_options(words))) if option in _ROOTS), None)
    found: list[str] = []
    for option, value in _options(words):
        if option in _PATHS:
            found += [option, _path(option, value or "", directory, root)]
        elif option in ("-D", "-U"):
            found.append(f"{option}{value}")
        elif option not in _OUTPUT_WITH_VALUE and not _OUTPUT.fullmatch(option):
            found += [option] if value is None else [option, value]
    return found


def without(patterns: Sequence[str], flags: Sequence[str], directory: Path) -> tuple[str, ...]:
    words = expanded(flags, directory)
    return tuple(word for word in words if not any(fnmatchcase(word, pattern) for pattern in patterns))


def for_clang(flags: Iterable[str]) -> list[str]:
    """Without gcc's own flags that are known to leave the meaning of C alone."""
    return [flag for flag in flags if not rules.HARMLESS_FLAG.fullmatch(flag)]


def _options(words: Iterable[str]) -> Iterator[tuple[str, str | None]]:
    rest = iter(words)
    for word in rest:
        name, equals, value = word.partition("=")
        if name in _LONG:
            yield _LONG[name], value if equals else next(rest, "")
        elif option := next((option for option in _PATHS if word.startswith(option)), None):
            yield option, word.removeprefix(option) or next(rest, "")
        else:
            yield word, next(rest, "") if word in (*_WITH_VALUE, *_OUTPUT_WITH_VALUE) else None


def _path(option: str, value: str, directory: Path, root: str | None) -> str:
    if option in SEARCH and (inside := re.fullmatch(r"(?:=|\$SYSROOT)(.*)", value)):
        value = f"{root}/{inside[1]}" if root else inside[1]
    if option in _FILES and not (directory / value).exists():  # it is also looked for on the include path
        return value
    return os.path.realpath(directory / value) + "/" * (option == "-iprefix" and value.endswith("/"))


def _unwrapped(words: Iterable[str]) -> Iterator[str]:
    """Preprocessor flags, out of `-Wp,`, `-Xpreprocessor` and `-Xclang`."""
    rest, is_value = iter(words), False
    for word in rest:
        if word.startswith("-Wp,") or word == "-Xpreprocessor":
            parts = word.split(",")[1:] or [next(rest, "")]
            # Given straight to the preprocessor, these two take a file name.
            yield from ("-MF" if part in ("-MD", "-MMD") else part for part in parts)
        elif word == "-Xclang":
            inner = next(rest, "")
            yield from [inner] if is_value or inner.startswith((*_PATHS, "-D", "-U")) else [word, inner]
            is_value = inner in (*_PATHS, "-D", "-U")
        else:
            yield word
