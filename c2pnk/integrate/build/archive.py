"""The members of a static library in the GNU format, and which of them a link took."""

import re
from collections.abc import Iterator
from dataclasses import replace
from functools import cache
from pathlib import Path

from c2pnk.base.files import write_all
from c2pnk.integrate.build import symbols
from c2pnk.integrate.build.symbols import TrialLink

_MAGIC, _THIN_MAGIC = b"!<arch>\n", b"!<thin>\n"
_HEADER_SIZE = 60


def extract(archive: Path, directory: Path) -> list[Path]:
    contents = {f"member{index}.o": content for index, (_, content) in enumerate(members(archive))}
    write_all(directory, contents)
    return [directory / name for name in contents]


def taken(trial: TrialLink) -> tuple[TrialLink, list[tuple[str, bytes]]]:
    """The objects that the linker took out of static libraries, and the link with a name of its own for each."""
    members_of = cache(lambda path: list(members(Path(path))))
    found: list[tuple[str, bytes]] = []
    for file in sorted({file for files in trial.files.values() for file in files}):
        if (member := re.fullmatch(r"(.+)\((.+)\)", file)) and Path(member[1]).is_file():
            name = Path(member[2]).name
            alike = sorted({content for path, content in members_of(member[1]) if Path(path).name == name})
            trial, named = _told_apart(trial, file, alike) if len(alike) > 1 else (trial, [(file, c) for c in alike])
            found += named
        elif Path(file).suffix == ".o" and Path(file).is_file():  # as GNU ld names a member of a thin archive
            found.append((file, Path(file).read_bytes()))
    return trial, found


def _told_apart(trial: TrialLink, file: str, alike: list[bytes]) -> tuple[TrialLink, list[tuple[str, bytes]]]:
    """A linker calls `a/pci.o` and `b/pci.o` the same. What they define shows which is which, unless that overlaps."""
    won = {symbol for symbol, files in trial.files.items() if files[0] == file}
    defines = {content: won.intersection(symbols.defined_in(content) or ()) for content in alike}
    if sum(map(len, defines.values())) > len(won):
        return trial, [(file, content) for content in alike]
    named = {f"{file} #{number}": content for number, content in enumerate(filter(defines.get, alike), 1)}
    mentions = {name: symbols.mentioned_in(content) for name, content in named.items()}

    def row(symbol: str, files: list[str]) -> list[str]:
        ours = sorted((n for n in named if symbol in mentions[n]), key=lambda n: symbol not in defines[named[n]])
        return list(dict.fromkeys(name for one in files for name in (ours or [file] if one == file else [one])))

    return replace(trial, files={symbol: row(symbol, files) for symbol, files in trial.files.items()}), [*named.items()]


def members(archive: Path) -> Iterator[tuple[str, bytes]]:
    """Each member's name and contents. Several can have one name."""
    content = archive.read_bytes()
    is_thin = content.startswith(_THIN_MAGIC)
    long_names = b""
    at = len(_MAGIC) if is_thin or content.startswith(_MAGIC) else len(content)
    while at + _HEADER_SIZE <= len(content):
        label, size = content[at : at + 16].rstrip(), int(content[at + 48 : at + 58])
        is_table = label in (b"/", b"//", b"/SYM64/")
        size = size if is_table or not is_thin else 0
        body = content[at + _HEADER_SIZE : at + _HEADER_SIZE + size]
        at += _HEADER_SIZE + size + size % 2
        if is_table:
            long_names = body if label == b"//" else long_names
            continue
        if label.startswith(b"/"):
            label = long_names[int(label[1:].rstrip(b" /")) :].partition(b"\n")[0]
        name = label.removesuffix(b"/").decode(errors="surrogateescape")
        yield name, (archive.parent / name).read_bytes() if is_thin else body
