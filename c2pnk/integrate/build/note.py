"""How an object was compiled, kept after the end of its ELF data.

There it survives a copy, an archive and the end of the build, and no linker reads it.
"""

import json
from pathlib import Path

from c2pnk.base.frozen import frozen
from c2pnk.request import Source

_MARK = b"\n\0c2pnk compiled this:"


@frozen
class Compiled:
    source: Source
    compiler: str


def write(file: Path, compiled: Compiled) -> None:
    source = compiled.source
    content = file.read_bytes()
    file.unlink()  # a compiler cache may have linked it to its own copy
    note = [compiled.compiler, str(source.path), str(source.directory), *source.flags]
    file.write_bytes(content + _MARK + json.dumps(note).encode())


def read(content: bytes) -> Compiled | None:
    _, mark, note = content.rpartition(_MARK)
    try:
        compiler, path, directory, *flags = json.loads(note if mark else "[]")
    except ValueError:
        return None
    return Compiled(Source(Path(path), tuple(flags), Path(directory), (compiler,)), compiler)
