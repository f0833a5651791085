"""Diagnostics as code-scanning services take them: SARIF 2.1.0, and GitHub's workflow commands."""

from collections.abc import Sequence
from importlib.metadata import version
from pathlib import Path
from typing import Any
from urllib.parse import quote

from c2pnk.base.diagnostics import Diagnostic, Location


def sarif(diagnostics: Sequence[Diagnostic], ok: bool) -> dict[str, Any]:
    rules = [{"id": code} for code in sorted({diagnostic.code for diagnostic in diagnostics})]
    run = {
        "tool": {"driver": {"name": "c2pnk", "version": version("c2pnk"), "rules": rules}},
        "invocations": [{"executionSuccessful": ok or any(diagnostic.location for diagnostic in diagnostics)}],
        "results": list(map(_result, diagnostics)),
    }
    return {"$schema": "https://json.schemastore.org/sarif-2.1.0.json", "version": "2.1.0", "runs": [run]}


def _result(diagnostic: Diagnostic) -> dict[str, Any]:
    notes = enumerate(diagnostic.notes)
    return {
        "ruleId": diagnostic.code,
        "level": "note" if diagnostic.severity == "remark" else diagnostic.severity,
        "message": {"text": _message(diagnostic)},
        "locations": [_place(diagnostic.location or Location("."))],  # GitHub refuses a result without one
        "relatedLocations": [{"id": n, "message": {"text": text}, **_place(at)} for n, (at, text) in notes],
    }


def _place(at: Location) -> dict[str, Any]:
    path = _from_here(at)
    uri = path.as_uri() if path.is_absolute() else quote(bytes(path))
    region = {"region": {"startLine": at.line, "startColumn": max(at.column, 1)}} if at.line else {}
    return {"physicalLocation": {"artifactLocation": {"uri": uri}, **region}}


def github(diagnostic: Diagnostic) -> str:
    def escaped(text: object, special: str) -> str:
        return "".join(f"%{ord(c):02X}" if c in special else c for c in str(text))

    at = diagnostic.location
    fields: dict[str, object] = {
        "file": at and _from_here(at),
        "line": at and at.line,
        "col": at and at.line and at.column,
    }
    fields["title"] = f"c2pnk {diagnostic.code}"
    properties = ",".join(f"{key}={escaped(value, _IN_PROPERTY)}" for key, value in fields.items() if value)
    message = "\n".join([_message(diagnostic), *(f"{place}: note: {text}" for place, text in diagnostic.notes)])
    kind = "notice" if diagnostic.severity == "remark" else diagnostic.severity
    return f"::{kind} {properties}::{escaped(message, _IN_MESSAGE)}"


_IN_MESSAGE, _IN_PROPERTY = "%\r\n", "%\r\n:,"


def _message(diagnostic: Diagnostic) -> str:
    return f"{diagnostic.text}\nremedy: {diagnostic.remedy}" if diagnostic.remedy else diagnostic.text


def _from_here(at: Location) -> Path:
    path = Path(at.file).resolve()
    return path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path
