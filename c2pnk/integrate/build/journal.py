"""What the shims of one build tell each other, and the session that started them.

Every entry is a file of its own that appears whole, so parallel jobs need no lock.
"""

import pickle
import uuid
from collections.abc import Iterable
from pathlib import Path
from typing import TypeVar

from c2pnk.base.diagnostics import Diagnostic
from c2pnk.base.files import write_all
from c2pnk.base.frozen import frozen

VARIABLE = "C2PNK_JOURNAL"  # names the directory while a build runs

_Entry = TypeVar("_Entry")


@frozen
class Seen:
    """A matching source that was compiled."""

    source: Path


@frozen
class Linked:
    """A program that has a translated component in it."""

    program: Path
    sources: tuple[Path, ...]
    level: int
    translated: int
    left_in_c: tuple[str, ...]


@frozen
class Specialised:
    linked: Path
    program: Path  # the same, or the copy of it that was given a configuration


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
