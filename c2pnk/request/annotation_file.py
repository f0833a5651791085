"""Annotations in TOML, for sources that must stay untouched."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from c2pnk.base.diagnostics import Diagnostic, Location, stop_on_errors
from c2pnk.base.frozen import frozen
from c2pnk.base.text import suggestion
from c2pnk.base.toml_file import TomlFile

VERSION = 1

_KEYS: dict[str, dict[str, type]] = {
    "globals": {"heap": int, "shared": bool, "frozen": bool, "pow2": bool, "region": int},
    "fields": {"frozen": bool, "pow2": bool, "region": int},
    "functions": {"ffi": bool, "export": bool, "spec": str, "requires": str, "ensures": str},
}
_TYPE_NAMES = {int: "an integer", bool: "true or false", str: "a string or a list of strings"}


@frozen
class Annotation:
    """One annotation, from a macro or from a file. `kind` is its key in the file."""

    kind: str
    location: Location
    offset: int = 0
    text: str = ""


# By table (globals, fields, functions), then by name.
Annotations = dict[str, dict[str, list[Annotation]]]


def read(paths: Iterable[Path]) -> Annotations:
    found: Annotations = {table: {} for table in _KEYS}
    faults: list[Diagnostic] = []
    for path in paths:
        _Reader(TomlFile(path, "annotations", VERSION), found, faults).read()
    stop_on_errors(faults)
    return found


@dataclass
class _Reader:
    file: TomlFile
    found: Annotations
    faults: list[Diagnostic]

    def read(self) -> None:
        for table, entries in self.file.table.items():
            if table not in _KEYS or not isinstance(entries, dict):
                self.fault(f"unknown table '{table}'", table, suggestion(table, _KEYS, f"use {', '.join(_KEYS)}"))
                continue
            for name, settings in entries.items():
                self.entry(table, name, settings)

    def entry(self, table: str, name: str, settings: Any) -> None:
        keys = _KEYS[table]
        if not isinstance(settings, dict):
            self.fault(f"'{name}' must be a table", name, f"write [{table}.{name}], then {' or '.join(keys)}")
            return
        where = self.file.locate(name)
        annotations = []
        for key, value in settings.items():
            values = value if keys.get(key) is str and isinstance(value, list) else [value]
            if isinstance(value, dict) and table == "fields":
                self.entry(table, f"{name}.{key}", value)  # [fields.ring.capacity], without quotes
            elif key not in keys:
                self.fault(f"unknown key '{key}' for '{name}'", key, suggestion(key, keys, f"use {', '.join(keys)}"))
            elif any(type(one) is not keys[key] for one in values):
                self.fault(f"'{key}' of '{name}' must be {_TYPE_NAMES[keys[key]]}", name)
            elif keys[key] is int:
                annotations.append(Annotation(key, where, offset=value))
            elif keys[key] is str and "\N{REPLACEMENT CHARACTER}" in "".join(values):
                self.fault(f"the {key} of '{name}' is not valid UTF-8", name, "save the file as UTF-8")
            elif keys[key] is str:
                annotations += [Annotation(key, where, text=text) for text in values]
            elif value:
                annotations.append(Annotation(key, where))
        if not settings or not all(isinstance(value, dict) for value in settings.values()):
            # An entry that says nothing is kept too, so that a misspelt name is still reported.
            self.found[table].setdefault(name, []).extend(annotations or [Annotation("nothing", where)])

    def fault(self, text: str, key: str, remedy: str = "") -> None:
        self.faults += self.file.fault(key, text, remedy).diagnostics
