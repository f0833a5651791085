"""Reading the members of a static library, in the GNU format."""

from collections.abc import Iterator
from pathlib import Path

from c2pnk.base.files import write_all

_MAGIC, _THIN_MAGIC = b"!<arch>\n", b"!<thin>\n"
_HEADER_SIZE = 60


def extract(archive: Path, directory: Path) -> list[Path]:
    contents = {f"member{index}.o": content for index, (_, content) in enumerate(members(archive))}
    write_all(directory, contents)
    return [directory / name for name in contents]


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
