"""Reading the members of a static library, in the GNU format."""

from collections.abc import Iterator
from pathlib import Path

_MAGIC, _THIN_MAGIC = b"!<arch>\n", b"!<thin>\n"
_HEADER_SIZE = 60


def members(archive: Path, name: str) -> Iterator[bytes]:
    """The contents of each member with this name. There can be several."""
    content = archive.read_bytes()
    if content.startswith(_THIN_MAGIC):
        yield from (file.read_bytes() for file in (archive.parent / name, Path(name)) if file.is_file())
    if not content.startswith(_MAGIC):
        return
    long_names = b""
    at = len(_MAGIC)
    while at + _HEADER_SIZE <= len(content):
        label, size = content[at : at + 16].rstrip(), int(content[at + 48 : at + 58])
        body = content[at + _HEADER_SIZE : at + _HEADER_SIZE + size]
        at += _HEADER_SIZE + size + size % 2
        if label == b"//":
            long_names = body
            continue
        if label.startswith(b"/") and label[1:].isdigit():
            label = long_names[int(label[1:]) :].partition(b"\n")[0]
        if label.removesuffix(b"/").decode(errors="surrogateescape") == name:
            yield body
