"""What a source inside an sDDF checkout needs beyond what the user has said."""

import os
import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise
from pathlib import Path

from c2pnk.base.diagnostics import Location, error
from c2pnk.integrate.corpus import listing
from c2pnk.integrate.corpus.components import BUNDLED_LIBRARY, MINIMAL_MICROKIT, microkit_headers
from c2pnk.request import Request, Source, target
from c2pnk.request.flags import SEARCH, plain
from c2pnk.toolchain import microkit

_PLATFORM = "CONFIG_PLAT_"


def complete(request: Request, has_target: bool, sdk: Path | None) -> tuple[Request, dict[str, str]]:
    """The request with what was missing, and a description of each thing that was added."""
    first = request.sources[0]
    root = next(filter(listing.is_checkout, first.path.resolve().parents), None)
    if root is None or first.path.suffix != ".c":
        is_bundled = first.path.resolve().parent == BUNDLED_LIBRARY.parent
        return _with_library(request, (BUNDLED_LIBRARY,) * is_bundled, {})
    given = plain(first.flags, first.directory)
    search = [Path(value) for option, value in pairwise(given) if option in SEARCH]
    has_microkit = any((directory / "microkit.h").is_file() for directory in search)
    if has_microkit and root / "include" in search:  # these are a real build's flags
        return _with_library(request, listing.read(root).library, {})

    listed = listing.read(root)
    entry = _entry(listed, [source.path for source in request.sources])
    has_target = has_target or bool(target.triple_in(given))
    architecture = entry.board.architecture if entry and not has_target else target.from_flags(given).architecture
    board = entry.board if entry and entry.board.architecture == architecture else None
    machine = microkit.FLAGS[architecture][has_target:] if board else ()

    is_usable = sdk and board and (sdk / "board" / board.name).is_dir()
    headers, defines = microkit_headers(sdk if is_usable else None, board, "release")
    defines = (*(entry.defines if entry else ()), *(() if has_microkit else defines))
    named = [re.split(r"[=(]", flag[2:])[0] for flag in given if flag.startswith(("-D", "-U"))]
    has_platform = has_microkit or any(name.startswith(_PLATFORM) for name in named)
    defines = tuple(d for d in defines if d.split("=")[0] not in named and not (has_platform and _PLATFORM in d))
    includes = entry.includes if entry else listed.includes

    # A later flag overrides an earlier one, but an earlier directory a later one.
    before = (*machine, *(plain(entry.flags, entry.root) if entry else ()), *(f"-D{macro}" for macro in defines))
    flags = (*before, *first.flags, *(f"-I{path}" for path in (*[headers] * (not has_microkit), *includes)))
    others = entry.sources[1:] if entry and len(request.sources) == 1 else ()
    sources = (*(replace(source, flags=flags) for source in request.sources), *(Source(p, flags) for p in others))
    annotations = entry.annotations if entry and not request.annotations else ()

    def inside(paths: Sequence[Path]) -> str:
        return ", ".join(os.path.relpath(path, root) for path in paths)

    bundled = "c2pnk's own declarations, which cannot be linked; set MICROKIT_SDK to an SDK that has the board"
    said = {
        "component": entry.name if entry else f"none listed, so add it to {listing.FILE_NAME} or give its --target",
        "target": "" if has_target else " ".join(machine) or f"this host's, {architecture}",
        "other sources": inside(others),
        "include paths": inside(includes),
        "defines": ", ".join(defines),
        "flags": " ".join(entry.flags) if entry else "",
        "annotations": inside(annotations),
        "Microkit header": "" if has_microkit else bundled if headers == MINIMAL_MICROKIT else str(headers),
    }
    completed = replace(request, sources=sources, annotations=request.annotations + annotations)
    return _with_library(completed, listed.library, {what: text for what, text in said.items() if text})


def _with_library(request: Request, files: Sequence[Path], said: dict[str, str]) -> tuple[Request, dict[str, str]]:
    named = {source.path.resolve() for source in request.sources}
    library = tuple(replace(request.sources[0], path=file) for file in files if request.whole and file not in named)
    shown = {"library": ", ".join(source.path.name for source in library)} if library else {}
    return replace(request, libraries=library), said | shown


def _entry(listed: listing.Listing, files: Sequence[Path]) -> listing.Entry | None:
    paths = {file.resolve() for file in files}
    found = [entry for entry in listed.entries.values() if entry.sources[0].resolve() in paths]
    if len(found) > 1 and len(paths) > 1:
        found = [entry for entry in found if {source.resolve() for source in entry.sources} <= paths]
    if len(found) > 1:
        choices = (f"{' '.join(map(os.path.relpath, entry.sources[1:]))} for {entry.name}" for entry in found)
        remedy = f"name its other source too: {', or '.join(choices)}"
        if len({entry.sources for entry in found}) == 1:
            remedy = "give its flags yourself, or use 'c2pnk corpus --only NAME -o DIR'"
        names = " and ".join(entry.name for entry in found)
        raise error("usage", f"this is the main source of {names}", Location(str(files[0])), remedy)
    return found[0] if found else None
