"""Source text → the text that cake reads, with a way back to the source's lines and columns."""

import os
import re
import subprocess
from bisect import bisect_right
from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path

from c2pnk.base.diagnostics import Location, ToolError, error
from c2pnk.base.frozen import frozen
from c2pnk.pancake import macros

SUFFIXES = (".pnk", ".\N{PANCAKES}")

_DIRECTIVE = re.compile(r"^[ \t]*(?:/\*.*?\*/[ \t]*)?#(?!>>)", re.MULTILINE)
_CONTINUATION = re.compile(r"\\[ \t]*\n")
_WORD = re.compile(r"\w+")
_LINE_MARKER = re.compile(r'# (\d+) "(.*)"')
_CPP_ERROR = re.compile(r"^(.+?):(\d+):(?:(\d+):)? (?:fatal )?error: (.*)", re.MULTILINE)


@frozen
class Expanded:
    """`text` has one character for each byte, since columns count bytes."""

    text: str
    locate: Callable[[int, str], Location]  # from a token's offset in `text`, and its spelling


def read_source(path: Path) -> str:
    return path.read_text(encoding="utf-8-sig", errors="surrogateescape")


def one_text(files: Sequence[Path]) -> tuple[str, str]:
    """The text and the name of the program that these files make, one after another."""
    texts = [read_source(file) for file in files]
    if len(files) == 1:
        return texts[0], str(files[0])
    return "".join(f'#include "{file}"\n' for file in files), "<files>"


def definitions_kept(text: str, file: str, flags: Sequence[str] = ()) -> str:
    """The text with its includes and conditions dealt with, but with its macros still to expand."""
    if not flags and not re.search(r"^[ \t]*#[ \t]*(include|if)", text, re.MULTILINE):
        return text
    output = _cpp(_bytewise(text), file, ["-fdirectives-only", *flags]).decode(errors="surrogateescape")
    return re.sub(r'(?m)^(# \d+ ")(.*)".*', lambda m: f'{m[1]}{os.path.abspath(_named(m[2], file))}"', output)


def preprocess(text: str, file: str, flags: Sequence[str] = ()) -> Expanded:
    """`flags` are for cpp."""
    source = _bytewise(text)
    if flags:
        return _run_cpp(source, file, flags)
    locate = _locator(source, file)
    if not _DIRECTIVE.search(source):
        return Expanded(source, locate)
    try:
        return _expand(source, locate)
    except macros.NeedsCpp:
        return _run_cpp(source, file)


def _bytewise(text: str) -> str:
    data = text.removeprefix("\ufeff").encode(errors="surrogateescape")
    return data.decode("latin-1").replace("\r\n", "\n").replace("\r", "\n") + "\n"


def _locator(source: str, file: str) -> Callable[[int, str], Location]:
    starts = [0, *(match.end() for match in re.finditer("\n", source))]

    def locate(offset: int, _token: str) -> Location:
        line = bisect_right(starts, offset)
        return Location(file, line, offset - starts[line - 1] + 1)

    return locate


def _expand(source: str, in_source: Callable[[int, str], Location]) -> Expanded:
    source = source.replace(" \\\n", "   ")  # the usual continuation need not move what follows it
    joins, removed = [], [0]
    for match in _CONTINUATION.finditer(source):
        joins.append(match.start() - removed[-1])
        removed.append(removed[-1] + len(match[0]))
    joined = _CONTINUATION.sub("", source)

    def in_joined(offset: int, token: str) -> Location:
        return in_source(offset + removed[bisect_right(joins, offset)], token)

    unjoin = in_joined if joins else in_source
    try:
        text, uses = macros.expand(joined)
    except macros.BadMacroUse as failure:
        raise error("pancake-macro", str(failure), unjoin(failure.offset, ""), "compare it with its #define") from None
    uses.insert(0, macros.Use(0, 0, 0, 0))
    starts = [use.start for use in uses]

    def locate(offset: int, token: str) -> Location:
        use = uses[bisect_right(starts, offset) - 1]
        if offset >= use.end:
            return unjoin(offset - use.end + use.source_end, token)
        # A name that came from an argument is shown there, and anything else at the macro's name.
        arguments = joined.find("(", use.source_start, use.source_end)
        if arguments >= 0 and token.isidentifier():
            for word in _WORD.finditer(joined, arguments, use.source_end):
                if word[0] == token:
                    return unjoin(word.start(), token)
        return unjoin(use.source_start, token)

    return Expanded(text, locate)


@cache
def _occurrences(token: str) -> re.Pattern[str]:
    return re.compile(rf"\b{token}\b" if token.isalnum() or token.isidentifier() else re.escape(token))


def _named(name: str, file: str) -> str:
    """A file as cpp names it, when it reads `file` from its input."""
    path = Path(file).parent / name
    return file if name == "<stdin>" else str(path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path)


def _cpp(source: str, file: str, flags: Sequence[str]) -> bytes:
    directory = Path(file).parent
    try:
        result = subprocess.run(
            ["cpp", "-undef", "-nostdinc", "-w", *flags, "-"],
            input=source.encode("latin-1"),
            cwd=directory if directory.is_dir() else None,
            capture_output=True,
            check=False,
        )
    except FileNotFoundError:
        raise ToolError(f"{file} needs cpp, which is not on PATH", "install gcc, or use only plain #defines") from None
    if result.returncode:
        messages = result.stderr.decode(errors="replace")
        found = _CPP_ERROR.search(messages)
        where = Location(_named(found[1], file), int(found[2]), int(found[3] or 1)) if found else Location(file)
        raise error("pancake-macro", found[4] if found else messages.strip(), where, "cpp must accept the file")
    return result.stdout


def _run_cpp(source: str, file: str, flags: Sequence[str] = ()) -> Expanded:
    lines, origins = [], []
    current, number = file, 1
    for line in _cpp(source, file, flags).decode("latin-1").split("\n"):
        if marker := _LINE_MARKER.match(line):
            name = re.sub(r"\\(.)", r"\1", marker[2]).encode("latin-1").decode(errors="surrogateescape")
            current, number = _named(name, file), int(marker[1])
        else:
            lines.append(line)
            origins.append((current, number))
            number += 1
    text = "\n".join(lines) + "\n"
    in_output = _locator(text, file)

    @cache
    def original(name: str) -> list[str]:
        if name == file:
            return source.split("\n")
        return _bytewise(read_source(Path(name))).split("\n") if Path(name).is_file() else []

    def locate(offset: int, token: str) -> Location:
        """cpp keeps lines but not columns, so look for the same occurrence of the token in the original line."""
        at = in_output(offset, token)
        index = min(at.line, len(lines)) - 1
        name, number = origins[index]
        written = "".join(original(name)[number - 1 : number])
        earlier = len(_occurrences(token).findall(lines[index], 0, at.column - 1))
        columns = [match.start() for match in _occurrences(token).finditer(written)]
        column = columns[earlier] if earlier < len(columns) else len(written) - len(written.lstrip())
        return Location(name, number, column + 1)

    return Expanded(text, locate)
