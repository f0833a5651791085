"""Reading the TOML files that users keep: annotations and scenarios."""

import re
import tomllib
from pathlib import Path
from typing import Any

from c2pnk.base.diagnostics import InputError, Location, error


class TomlFile:
    """Its faults have the diagnostic code `code`. `table` holds all but the format's version."""

    def __init__(self, path: Path, code: str, version: int) -> None:
        self.path, self.code = path, code
        self.text = path.read_text(encoding="utf-8-sig", errors="replace")
        self.table = self._parse()
        found = self.table.pop("version", None)
        if type(found) is not int or found != version:
            text = "the file has no format version" if found is None else f"unknown format version {found!r}"
            raise self.fault("version", text, f"this release reads files that start with 'version = {version}'")

    def _parse(self) -> dict[str, Any]:
        try:
            return tomllib.loads(self.text)
        except tomllib.TOMLDecodeError as failure:
            place = re.search(r"line (\d+), column (\d+)", str(failure))
            where = Location(str(self.path), *map(int, place.groups() if place else ()))
            text = re.sub(r" \(at line.*", "", str(failure))
            raise error(self.code, f"not valid TOML in UTF-8: {text}", where) from None
        except RecursionError:
            raise error(self.code, "this is nested too deep", Location(str(self.path))) from None

    def at(self, offset: int) -> Location:
        return Location(str(self.path), self.text.count("\n", 0, offset) + 1, offset - self.text.rfind("\n", 0, offset))

    def locate(self, key: str) -> Location:
        """tomllib gives no positions, so this is the first place outside a comment where the key could be meant."""
        word = rf"(?<!\w)({re.escape(key)})(?!\w)"
        forms = (rf"^[ \t]*\[*['\"]?{word}['\"]?[ \t]*[]=]", rf"^[^#\n]*?{word}")
        found = next(filter(None, (re.search(form, self.text, re.MULTILINE) for form in forms)), None)
        return self.at(found.start(1) if found else 0)

    def fault(self, key: str, text: str, remedy: str = "") -> InputError:
        return error(self.code, text, self.locate(key), remedy)
