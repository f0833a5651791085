"""Files that list components: ours for sDDF, and a team's own. docs/corpus.md describes the format."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from c2pnk.base import resources
from c2pnk.base.frozen import frozen
from c2pnk.base.text import suggestion
from c2pnk.base.toml_file import TomlFile
from c2pnk.request.target import TARGETS

VERSION = 1
FILE_NAME = "c2pnk-components.toml"

_KEYS: dict[str, type] = {"includes": list, "library": list, "skip": list, "boards": dict, "components": dict}
_BOARD_KEYS: dict[str, type] = {"architecture": str, "platform": str}
_COMPONENT_KEYS: dict[str, type] = {
    "board": str, "sources": list, "includes": list, "defines": list, "flags": list, "annotations": list,
}  # fmt: skip
_TYPE_NAMES: dict[type, str] = {str: "a string", list: "an array of strings", dict: "a set of tables"}


@frozen
class Board:
    name: str
    architecture: str
    platform: str | None


@frozen
class Entry:
    name: str
    is_upstream: bool
    board: Board
    root: Path
    sources: tuple[Path, ...]
    includes: tuple[Path, ...]
    defines: tuple[str, ...]
    flags: tuple[str, ...]
    annotations: tuple[Path, ...]
    library: tuple[Path, ...]


@frozen
class Listing:
    entries: dict[str, Entry]
    includes: tuple[Path, ...]
    skipped: tuple[Path, ...]  # globs
    boards: dict[str, Board]
    library: tuple[Path, ...]  # the sources in which a whole domain finds what it lacks


def is_checkout(directory: Path) -> bool:
    return (directory / "include" / "sddf").is_dir()


def read(sddf: Path | None, own: Path | None = None) -> Listing:
    """sDDF's components if there is a checkout, and then a team's, which replace those of the same name."""
    upstream = TomlFile(resources.CORPUS / "upstream.toml", "corpus", VERSION)
    boards = dict(_boards(upstream))
    files = [(upstream, sddf.resolve())] if sddf else []
    if own := own or (sddf / FILE_NAME if sddf and (sddf / FILE_NAME).is_file() else None):
        files.append((TomlFile(own, "corpus", VERSION), own.resolve().parent))
    entries: dict[str, Entry] = {}
    includes: tuple[Path, ...] = ()
    skipped: tuple[Path, ...] = ()
    library: tuple[Path, ...] = ()
    for file, root in files:
        _validate(file, file.table, _KEYS)
        boards |= _boards(file)
        includes += _paths(root, file.table, "includes")
        library = _paths(root, file.table, "library") + library
        skipped += _paths(root, file.table, "skip")
        for name, table in file.table.get("components", {}).items():
            _validate(file, table, _COMPONENT_KEYS)
            if not table.get("sources") or {"", ".", ".."} & set(name.split("/")):
                raise file.fault(name, f"'{name}' needs 'sources', and a name that could be a directory's")
            if (board := table.get("board", "")) not in boards:
                remedy = suggestion(board, boards, f"use {', '.join(boards)}, or add a [boards.NAME] table")
                raise file.fault(name, f"'{name}' has no known 'board'", remedy)
            entries[name] = Entry(
                name, file is upstream, boards[board], root, _paths(root, table, "sources"),
                includes + _paths(root, table, "includes"), tuple(table.get("defines", ())),
                tuple(table.get("flags", ())), _paths(root, table, "annotations"), library,
            )  # fmt: skip
    return Listing(entries, includes, skipped, boards, library)


def _boards(file: TomlFile) -> Iterator[tuple[str, Board]]:
    for name, table in file.table.get("boards", {}).items():
        _validate(file, table, _BOARD_KEYS)
        if table.get("architecture") not in TARGETS:
            raise file.fault(name, f"'{name}' needs an 'architecture'", f"use {', '.join(TARGETS)}")
        yield name, Board(name, table["architecture"], table.get("platform"))


def _paths(root: Path, table: dict[str, Any], key: str) -> tuple[Path, ...]:
    return tuple(root / path for path in table.get(key, ()))


def _validate(file: TomlFile, table: dict[str, Any], keys: dict[str, type]) -> None:
    for key, value in table.items():
        if key not in keys:
            raise file.fault(key, f"unknown key '{key}'", suggestion(key, keys, f"use {', '.join(keys)}"))
        members = value.values() if isinstance(value, dict) else value if isinstance(value, list) else ()
        if type(value) is not keys[key] or any(type(m) is not (dict if keys[key] is dict else str) for m in members):
            raise file.fault(key, f"'{key}' must be {_TYPE_NAMES[keys[key]]}")
