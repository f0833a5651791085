"""Located messages, and the two ways in which a command fails."""

from collections.abc import Iterable
from typing import Literal

from c2pnk.base.frozen import frozen

Severity = Literal["error", "warning", "remark"]

# The codes that can be a warning or a remark, and so can be named by -Werror=CODE and -Wno-CODE.
OPTIONAL_CODES = (
    "address-test", "bench", "c-copy", "called-back", "configuration", "empty", "flags", "heap-in-foreign-call",
    "outside-heap", "overlap", "pancake-address", "pancake-export", "pancake-shadow", "pancake-unreachable", "reserved",
    "setvar", "stale-object", "stand-in", "unlisted", "untranslatable",
)  # fmt: skip


@frozen
class Location:
    """A place in a file. Lines and columns count from 1; line 0 means the file as a whole."""

    file: str
    line: int = 0
    column: int = 0

    def __str__(self) -> str:
        return ":".join(map(str, (self.file, *filter(None, (self.line, self.line and self.column)))))

    @property
    def brief(self) -> str | None:
        """As output shows it, which must hold no absolute path."""
        return f"{self.file.rpartition('/')[2]}:{self.line}" if self.line else None


@frozen
class Diagnostic:
    severity: Severity
    code: str
    text: str
    location: Location | None = None
    remedy: str = ""
    notes: tuple[tuple[Location, str], ...] = ()


class InputError(Exception):
    """The input has errors: exit status 1. Carries every diagnostic so far, warnings too."""

    def __init__(self, diagnostics: Iterable[Diagnostic]) -> None:
        self.diagnostics = tuple(diagnostics)
        super().__init__(self.diagnostics)

    def __str__(self) -> str:
        return "\n".join(f"{d.location or 'c2pnk'}: {d.severity}: {d.text} [{d.code}]" for d in self.diagnostics)


class ToolError(Exception):
    """An outside tool is missing or unusable: exit status 2."""

    def __init__(self, text: str, remedy: str = "") -> None:
        super().__init__(text, remedy)
        self.diagnostic = Diagnostic("error", "tool", text, remedy=remedy)

    def __str__(self) -> str:
        return self.diagnostic.text


def error(code: str, text: str, location: Location | None = None, remedy: str = "") -> InputError:
    """An exception that holds one error."""
    return InputError([Diagnostic("error", code, text, location, remedy)])


def stop_on_errors(diagnostics: Iterable[Diagnostic]) -> None:
    found = tuple(diagnostics)
    if any(d.severity == "error" for d in found):
        raise InputError(found)
