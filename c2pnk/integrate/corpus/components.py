"""Turning the bundled sources and the list of upstream components into translation requests."""

import re
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Literal

from c2pnk.base import resources
from c2pnk.base.diagnostics import Location, error
from c2pnk.base.frozen import frozen
from c2pnk.integrate.corpus import listing
from c2pnk.request import Request, Source, target
from c2pnk.request.flags import plain
from c2pnk.toolchain import microkit

BUNDLED = ("ethernet", "virt_rx", "virt_tx", "copy")
BUNDLED_BOARD = "maaxboard"
BUNDLED_LIBRARY = resources.CORPUS / "support.c"
_BOARD = listing.Board(BUNDLED_BOARD, "aarch64", None)
MINIMAL_MICROKIT = resources.CORPUS / "microkit"

# What an SDK's headers would define for each configuration, as far as sDDF looks.
_CONFIG_MACROS = {
    "debug": ("CONFIG_DEBUG_BUILD", "CONFIG_PRINTING"),
    "benchmark": ("CONFIG_ENABLE_BENCHMARKS",),
    "release": (),
}


@frozen
class Component:
    name: str  # "copy" if bundled, "network/copy" if upstream
    origin: Literal["bundled", "upstream", "own"]
    architecture: str
    request: Request  # at -O1, not strict; change it with dataclasses.replace


def bundled_flags(sdk: Path | None = None, config: str = "release", board: listing.Board = _BOARD) -> tuple[str, ...]:
    """The flags for a bundled source on a board, against the minimal declarations if there is no SDK."""
    headers = microkit.find_board(sdk, board.name, config).include if sdk else MINIMAL_MICROKIT
    return (*microkit.FLAGS[board.architecture], f"-I{headers}", f"-I{resources.ANNOTATIONS}")


def bundled_components(sdk: Path | None = None, config: str = "release") -> tuple[Component, ...]:
    return tuple(bundled_component(name, bundled_flags(sdk, config)) for name in BUNDLED)


def bundled_component(name: str, flags: tuple[str, ...]) -> Component:
    request = Request(
        (Source(resources.CORPUS / f"{name}.c", flags),), name, libraries=(Source(BUNDLED_LIBRARY, flags),)
    )
    return Component(name, "bundled", target.from_flags(flags).architecture, request)


def upstream_components(
    sddf: Path, sdk: Path | None = None, config: str = "release", patterns: tuple[str, ...] = ()
) -> tuple[Component, ...]:
    """A checkout's components, or only those whose names match one of the glob `patterns`."""
    return listed_components(read_listing(sddf), sdk, config, patterns)


def read_listing(sddf: Path | None, own: Path | None = None) -> listing.Listing:
    if sddf and not listing.is_checkout(sddf):
        remedy = "name a checkout of github.com/au-ts/sddf at tag 0.7.0"
        raise error("corpus", "not an sDDF checkout: it has no include/sddf", Location(str(sddf)), remedy)
    return listing.read(sddf, own)


def listed_components(
    listed: listing.Listing, sdk: Path | None, config: str, patterns: tuple[str, ...]
) -> tuple[Component, ...]:
    return tuple(
        listed_component(entry, sdk, config) for name, entry in listed.entries.items() if is_selected(name, patterns)
    )


def is_selected(name: str, patterns: tuple[str, ...]) -> bool:
    return not patterns or any(fnmatchcase(name, pattern) for pattern in patterns)


def microkit_headers(sdk: Path | None, board: listing.Board | None, config: str) -> tuple[Path, tuple[str, ...]]:
    """Their directory, and the macros that must be defined because it is not an SDK's."""
    if sdk and board:
        return microkit.find_board(sdk, board.name, config).include, ()
    return MINIMAL_MICROKIT, (*([board.platform] if board and board.platform else []), *_CONFIG_MACROS[config])


def listed_component(entry: listing.Entry, sdk: Path | None, config: str) -> Component:
    headers, defines = microkit_headers(sdk, entry.board, config)
    flags = (
        *microkit.FLAGS[entry.board.architecture],
        *plain(entry.flags, entry.root),
        *(f"-I{directory}" for directory in (headers, *entry.includes)),
        *(f"-D{macro}" for macro in (*entry.defines, *defines)),
    )
    sources = tuple(Source(file, flags) for file in entry.sources)
    library = tuple(Source(file, flags) for file in entry.library)
    request = Request(sources, re.sub(r"\W", "_", entry.name), annotations=entry.annotations, libraries=library)
    return Component(entry.name, "upstream" if entry.is_upstream else "own", entry.board.architecture, request)
