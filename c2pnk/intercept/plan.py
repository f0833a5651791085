"""What the user asked `build` to translate, and how."""

import os
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path

from c2pnk.request import Request, Source
from c2pnk.toolchain.backend import Backend


@dataclass(frozen=True)
class Glob:
    """A pattern for a source's whole path, or for its last few parts. `*` matches slashes too."""

    text: str
    start: Path  # where a pattern that begins with . or .. starts from

    def matches(self, source: Path) -> bool:
        pattern = os.path.normpath(self.text)
        if self.text.startswith(("./", "../")):
            pattern = os.path.normpath(self.start / pattern)
        paths = {os.path.normpath(source), str(source.resolve())}
        # A name with brackets in it is also taken as it stands.
        return any(
            f"/{path}".endswith(f"/{form}") or fnmatchcase(path, form) or fnmatchcase(path, f"*/{form}")
            for path in paths
            for form in (pattern, pattern.replace("**/", ""))
        )


@dataclass(frozen=True)
class Plan:
    globs: tuple[Glob, ...]
    backend: Backend
    level: int = 2
    strict: bool = False
    # These apply to a component if the glob matches any of its sources.
    levels: tuple[tuple[Glob, int], ...] = ()
    annotations: tuple[tuple[Glob, Path], ...] = ()
    stack_size: int | None = None
    keep: Path | None = None  # a directory for the generated files

    def selects(self, source: Path) -> bool:
        return any(glob.matches(source) for glob in self.globs)

    def request(self, name: str, sources: tuple[Source, ...]) -> Request:
        def applies(glob: Glob) -> bool:
            return any(glob.matches(source.path) for source in sources)

        levels = [self.level, *(level for glob, level in self.levels if applies(glob))]
        annotations = tuple(file for glob, file in self.annotations if applies(glob))
        return Request(sources, name, levels[-1], self.strict, annotations, stack_size=self.stack_size)
