"""Printing diagnostics and results, as text or as JSON."""

import json
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import click

from c2pnk.diagnostics import Diagnostic, Location

_COLOURS = {"error": "red", "warning": "magenta", "remark": "cyan"}
_FORMAT = "c2pnk.format"


def _remember_format(context: click.Context, _parameter: click.Parameter, value: str) -> None:
    context.meta[_FORMAT] = value


format_option = click.option(
    "--format",
    type=click.Choice(["text", "json"]),
    default="text",
    expose_value=False,
    is_eager=True,
    callback=_remember_format,
    help="With json, print the result and the diagnostics as data on standard output.",
)


def wants_json() -> bool:
    return click.get_current_context().meta.get(_FORMAT) == "json"


def finish(result: Mapping[str, Any], text: str = "", diagnostics: Iterable[Diagnostic] = ()) -> None:
    """Print what a command found, in the format that the user chose."""
    if wants_json():
        click.echo(json.dumps({**result, "diagnostics": [as_data(d) for d in diagnostics]}, indent=2))
        return
    show(diagnostics)
    if text:
        click.echo(text)


def show(diagnostics: Iterable[Diagnostic]) -> None:
    for diagnostic in diagnostics:
        click.echo(as_text(diagnostic), err=True)


def as_data(diagnostic: Diagnostic) -> dict[str, Any]:
    def place(at: Location | None) -> dict[str, Any]:
        return {"file": at and at.file, "line": at and at.line, "column": at and at.column}

    return {
        "severity": diagnostic.severity,
        "code": diagnostic.code,
        "message": diagnostic.text,
        **place(diagnostic.location),
        "remedy": diagnostic.remedy,
        "notes": [{"message": text, **place(at)} for at, text in diagnostic.notes],
    }


def as_text(diagnostic: Diagnostic) -> str:
    severity = click.style(f"{diagnostic.severity}:", fg=_COLOURS[diagnostic.severity], bold=True)
    lines = [f"{diagnostic.location or 'c2pnk'}: {severity} {diagnostic.text} [{diagnostic.code}]"]
    lines += _excerpt(diagnostic.location)
    for location, text in diagnostic.notes:
        lines += [f"{location}: note: {text}", *_excerpt(location)]
    if diagnostic.remedy:
        lines.append(f"  remedy: {diagnostic.remedy}")
    return "\n".join(lines)


def _excerpt(location: Location | None) -> list[str]:
    if location is None or not location.line or not Path(location.file).is_file():
        return []
    source = Path(location.file).read_bytes().splitlines()
    if location.line > len(source):
        return []
    line = source[location.line - 1]
    before = line[: max(location.column - 1, 0)].decode("utf-8-sig", "replace").expandtabs(4)
    shown = "".join(c if c.isprintable() else "?" for c in line.decode("utf-8-sig", "replace").expandtabs(4))
    return [f"{location.line:5} | {shown}", f"      | {' ' * len(before)}^"]
