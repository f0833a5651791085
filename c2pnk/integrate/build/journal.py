"""What the shims of one build tell each other, and the session that started them.

Every entry is a file of its own that appears whole, so parallel jobs need no lock. An object is known by its
contents, so it is still recognised after it has been copied or put in an archive.
"""

import hashlib
import json
import pickle
import uuid
from collections.abc import Iterable
from pathlib import Path
from typing import TypeVar

from c2pnk.base.diagnostics import Diagnostic
from c2pnk.base.files import write_all
from c2pnk.base.frozen import frozen
from c2pnk.request import Source

_Entry = TypeVar("_Entry")


@frozen
class Compiled:
    source: Source
    compiler: str
    object_name: str


@frozen
class Linked:
    """A program that has a translated component in it."""

    program: Path
    sources: tuple[Path, ...]
    level: int
    translated: int
    left_in_c: tuple[str, ...]


@frozen
class Failed:
    """A link that was refused, in case the build takes no notice."""

    program: Path


@frozen
class Findings:
    """Diagnostics, held until the build ends so that they are not lost among the output of parallel jobs."""

    diagnostics: tuple[Diagnostic, ...]


@frozen
class Journal:
    """A directory that only this user can reach, which is what makes pickles safe in it."""

    directory: Path

    @property
    def shims(self) -> Path:
        return self.directory / "bin"

    def add(self, entry: object) -> None:
        write_all(self.directory / type(entry).__name__, {f"{uuid.uuid4().hex}.entry": pickle.dumps(entry)})

    def entries(self, kind: type[_Entry]) -> list[_Entry]:
        return [pickle.loads(file.read_bytes()) for file in (self.directory / kind.__name__).glob("*.entry")]

    def report(self, diagnostics: Iterable[Diagnostic]) -> None:
        if found := tuple(diagnostics):
            self.add(Findings(found))

    def diagnostics(self) -> list[Diagnostic]:
        """Each once, in an order that does not depend on which job finished first."""
        groups = sorted(self.entries(Findings), key=repr)
        return list(dict.fromkeys(diagnostic for group in groups for diagnostic in group.diagnostics))

    def add_object(self, file: Path, compiled: Compiled, selected: bool) -> None:
        digest = _digest(file.read_bytes())
        write_all(self.directory / "objects", {digest: b""})
        if selected:
            write_all(self.directory / Compiled.__name__, {f"{digest}.entry": pickle.dumps(compiled)})
            _write_note(file, digest, compiled)

    def selected(self, content: bytes) -> Compiled | None:
        """How an object was compiled, if that was during this build and from a matching source."""
        entry = self.directory / Compiled.__name__ / f"{_digest(content)}.entry"
        return pickle.loads(entry.read_bytes()) if entry.exists() else None

    def saw(self, content: bytes) -> bool:
        return (self.directory / "objects" / _digest(content)).exists()


def noted(file: Path) -> Compiled | None:
    """How an earlier `c2pnk build` compiled an object, if it has not changed since."""
    try:
        note = json.loads(_note_path(file).read_bytes())
        source = Source(Path(note["source"]), tuple(note["flags"]), Path(note["directory"]))
        return Compiled(source, note["compiler"], file.name) if note["sha256"] == _digest(file.read_bytes()) else None
    except (OSError, ValueError, KeyError, TypeError):
        return None


def _write_note(file: Path, digest: str, compiled: Compiled) -> None:
    """Leave a note beside the object, because a later build may link it again without compiling it."""
    source = compiled.source
    note = {
        "sha256": digest,
        "compiler": compiled.compiler,
        "source": str(source.path),
        "directory": str(source.directory),
        "flags": source.flags,
    }
    write_all(file.parent, {_note_path(file).name: json.dumps(note, indent=2) + "\n"})


def _note_path(file: Path) -> Path:
    return file.with_name(f"{file.name}.c2pnk.json")


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()
