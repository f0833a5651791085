"""Which sources `build` translates. Every compilation loads this, so it is kept apart from the rest of the plan."""

import os
from fnmatch import fnmatchcase
from pathlib import Path

from c2pnk.base.frozen import frozen


@frozen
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


@frozen
class Selection:
    globs: tuple[Glob, ...]
    whole: bool = False  # then all that is linked with a selected source is translated too

    def selects(self, source: Path) -> bool:
        return any(glob.matches(source) for glob in self.globs)

    def may_select(self, name: str) -> bool:
        """Whether a source with this file name could match, in some directory."""
        return any(fnmatchcase(name, Path(glob.text).name) for glob in self.globs)
