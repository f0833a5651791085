"""What a translation is asked to do, and what it gives back."""

import json
from collections.abc import Callable
from dataclasses import field, replace
from pathlib import Path
from typing import Any

from c2pnk.base import rules
from c2pnk.base.diagnostics import Diagnostic
from c2pnk.base.frozen import frozen
from c2pnk.base.ownership import sealed
from c2pnk.base.resources import CORPUS
from c2pnk.request.target import Target

Configuration = tuple[tuple[str, bytes], ...]  # what each of these sections will hold


@frozen
class Source:
    """One C file, with the flags that its own build gives the compiler.

    Relative paths, in `path` and in `flags`, start from `directory`. Flags that only steer a compiler's output
    (-c, -o, -MD, warnings) may be present and are ignored.
    """

    path: Path
    flags: tuple[str, ...] = ()
    directory: Path = Path()
    compiler: tuple[str, ...] = ()  # that builds it, if that is known; it is read with that one's macros and layouts


def _silent(_step: str) -> None:
    pass


@frozen
class Request:
    sources: tuple[Source, ...]
    name: str
    level: int = 1
    strict: bool = False
    annotations: tuple[Path, ...] = ()
    keep_in_c: tuple[str, ...] = ()
    only: tuple[str, ...] = ()
    exports: tuple[str, ...] = ()  # as PNK_EXPORT, by name
    callbacks: tuple[str, ...] = ()  # functions that other C may call at any time, even during a foreign call
    shared: tuple[str, ...] = ()  # as PNK_SHARED, by name
    stack_size: int | None = None  # bytes; needed only for recursion
    check_promises: bool = False  # stop at run time when PNK_FROZEN or PNK_POW2 is broken
    guard_names: bool = True  # make a link fail if it needs a name that moved; off for a caller that has seen the link
    prove: bool = False  # build nothing that is not proved
    pancake: Path | None = None  # edited, to use in place of the generated text

    whole: bool = False  # the component is its domain's entire program
    libraries: tuple[Source, ...] = ()  # in which a whole domain finds what it lacks, as a linker does in archives
    are_pulled: bool = False  # a real link took every one of the libraries
    configuration: Configuration = ()  # for -O2 to specialise on
    configuration_files: tuple[Path, ...] = ()  # that it was read from
    systems: tuple[Path, ...] = ()  # Microkit system descriptions, for the symbols that they set
    print_after: tuple[str, ...] = ()  # the passes after which to print the IR
    time_passes: bool = False
    progress: Callable[[str], None] = field(default=_silent, compare=False)  # told of each pass, and "" as it ends

    def linked(self) -> tuple[Source, ...]:
        """What follows the sources in a whole domain: its libraries, and then c2pnk's own."""
        if not self.whole:
            return ()
        first = self.sources[0]
        flags = (*first.flags, "-std=gnu11", "-idirafter", str(CORPUS / "microkit"))
        return (*self.libraries, *(replace(first, path=path, flags=flags) for path in rules.WHOLE_SOURCES))

    def inputs(self) -> tuple[Path, ...]:
        return (
            *(source.directory / source.path for source in self.sources),
            *self.annotations,
            *self.systems,
            *self.configuration_files,
            *filter(None, [self.pancake]),
        )


@frozen
class Translation:
    """The four outputs, and what is needed to build them."""

    name: str
    target: Target
    pancake: str
    layout_header: str
    glue: str
    report: dict[str, Any]
    glue_flags: tuple[str, ...]  # the original flags, valid from any directory, without -c, -o and warnings
    diagnostics: tuple[Diagnostic, ...]
    dependencies: tuple[Path, ...] = ()  # every file that was read: sources, headers and annotation files
    edited: Path | None = None  # the file that `pancake` is the text of, if that is not generated
    stubs: str = ""  # only a whole domain has them, and it has glue only for what is marked PNK_FFI
    checking: tuple[str, ...] = ()  # if there are contracts: for each source, the C to add that checks its functions'

    def files(self, backend: str | None = None) -> dict[str, str]:
        """`backend` is what the Pancake was compiled with, if it was."""
        texts = {
            f"{self.name}.pnk": self.pancake,
            f"{self.name}_layout.h": self.layout_header,
            f"{self.name}_glue.c": self.glue,
            f"{self.name}_stubs.s": self.stubs,
            f"{self.name}.report.json": json.dumps({**self.report, "backend": backend}, indent=2) + "\n",
        }
        if self.edited:  # it is the user's, and a copy of it must not pass for ours
            del texts[f"{self.name}.pnk"]
        return {name: sealed(name, text) for name, text in texts.items() if text}
