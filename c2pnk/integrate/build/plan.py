"""What the user asked `build` to translate, and how."""

from dataclasses import replace
from pathlib import Path

from c2pnk.base.diagnostics import error
from c2pnk.base.frozen import frozen
from c2pnk.integrate.build.selection import Glob, Selection
from c2pnk.request import Request, Source
from c2pnk.request.edited import with_pancake
from c2pnk.request.flags import without
from c2pnk.toolchain.backend import Backend


@frozen
class Plan:
    selection: Selection
    backend: Backend
    level: int = 2
    strict: bool = False
    # These apply to a component if the glob matches any of its sources.
    levels: tuple[tuple[Glob, int], ...] = ()
    annotations: tuple[tuple[Glob, Path], ...] = ()
    stack_size: int | None = None
    keep: Path | None = None  # a directory for the generated files
    ignored: tuple[str, ...] = ()  # globs for compiler flags
    force: bool = False  # replace kept files that have been edited
    edits: tuple[tuple[Glob, Path], ...] = ()
    prove: bool = False
    specialise: bool = False

    def request(self, name: str, sources: tuple[Source, ...], libraries: tuple[Source, ...] = ()) -> Request:
        def applies(glob: Glob) -> bool:
            return any(glob.matches(source.path) for source in sources)

        sources, libraries = (
            tuple(replace(each, flags=without(self.ignored, each.flags, each.directory)) for each in group)
            for group in (sources, libraries)
        )
        levels = [self.level, *(level for glob, level in self.levels if applies(glob))]
        annotations = tuple(file for glob, file in self.annotations if applies(glob))
        edits = [file for glob, file in self.edits if applies(glob)]
        if len(edits) > 1:
            raise error("build", f"several --pancake files are given for '{name}'", remedy="write --pancake GLOB=FILE")
        request = Request(
            sources, name, levels[-1], self.strict, annotations, stack_size=self.stack_size, guard_names=False
        )
        request = replace(request, whole=self.selection.whole, libraries=libraries, are_pulled=True, prove=self.prove)
        return with_pancake(request, next(iter(edits), None))
