"""Printing diagnostics and results, in the format that the user chose."""

import json
from codecs import BOM_UTF8
from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import pairwise, takewhile
from pathlib import Path
from typing import Any

import click

from c2pnk.base.diagnostics import Diagnostic, Location, stop_on_errors
from c2pnk.base.text import printable
from c2pnk.cli.warning_options import adjusted, warning_option

_COLOURS = {"error": "red", "warning": "magenta", "remark": "cyan"}
_FORMAT = "c2pnk.format"
_INFERRED = "c2pnk.inferred"
_EXCERPT_WIDTH = 200


def remember_format(context: click.Context, words: Sequence[str]) -> None:
    """From the bare words, so that an error in any of them is reported in that format too."""
    own = [part for word in takewhile("--".__ne__, words) for part in word.split("=", 1)]
    context.meta[_FORMAT] = next((b for a, b in reversed(list(pairwise(own))) if a == "--format"), "text")


def mention_inferred(inferred: Mapping[str, str]) -> None:
    click.get_current_context().meta[_INFERRED] = inferred


_format_option = click.option(
    "--format",
    type=click.Choice(["text", "json", "sarif", "github"]),
    default="text",
    expose_value=False,
    help="json prints the result and the diagnostics as data; sarif and github print the diagnostics for CI.",
)


def format_option(function: Callable[..., None]) -> Callable[..., None]:
    """Add the options that steer what is printed: `--format` and `-W`."""
    return warning_option(_format_option(function))


def wants_json() -> bool:
    """Whether standard output is for one JSON document alone."""
    return click.get_current_context().meta.get(_FORMAT) in ("json", "sarif")


def stop_if_fatal(diagnostics: Iterable[Diagnostic]) -> None:
    """Call before writing or running anything, since `-Werror` can make a warning fatal."""
    stop_on_errors(adjusted(diagnostics))


def finish(result: Mapping[str, Any], text: str = "", diagnostics: Iterable[Diagnostic] = ()) -> None:
    """Print what a command found, in the format that the user chose."""
    diagnostics = adjusted(diagnostics)
    if result.get("ok", True):
        stop_on_errors(diagnostics)
    meta = click.get_current_context().meta
    inferred = meta.get(_INFERRED, {})
    if meta.get(_FORMAT) == "sarif":
        from c2pnk.cli.ci_formats import sarif

        click.echo(json.dumps(sarif(diagnostics, result.get("ok", True)), indent=2))
    elif wants_json():
        extra = {"inferred": inferred} if inferred else {}
        click.echo(json.dumps({**result, **extra, "diagnostics": [as_data(d) for d in diagnostics]}, indent=2))
    else:
        show(diagnostics)
        for line in filter(None, [text, *(f"  inferred {what}: {value}" for what, value in inferred.items())]):
            click.echo(line)


def show(diagnostics: Iterable[Diagnostic]) -> None:
    for diagnostic in adjusted(diagnostics):
        if click.get_current_context().meta.get(_FORMAT) == "github":
            from c2pnk.cli.ci_formats import github

            click.echo(github(diagnostic))
        else:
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
    lines = [f"{diagnostic.location or 'c2pnk'}: {severity} {_printable(diagnostic.text)} [{diagnostic.code}]"]
    lines += _excerpt(diagnostic.location)
    for location, text in diagnostic.notes:
        lines += [f"{location}: note: {_printable(text)}", *_excerpt(location)]
    if diagnostic.remedy:
        lines.append(f"  remedy: {diagnostic.remedy}")
    return "\n".join(lines)


def _printable(text: str) -> str:
    return "\n".join(map(printable, text.split("\n")))


def _excerpt(location: Location | None) -> list[str]:
    if location is None or not location.line:
        return []
    try:
        path = Path(location.file)
        line = (path.read_bytes() if path.is_file() else b"").splitlines()[location.line - 1]
    except (OSError, IndexError):
        return []
    # Columns do not count a byte-order mark.
    line = line.removeprefix(BOM_UTF8)
    caret = len(line[: max(location.column - 1, 0)].decode(errors="replace").expandtabs(4))
    shown = line.decode(errors="replace").expandtabs(4)
    start = max(caret - _EXCERPT_WIDTH // 2, 0) if len(shown) > _EXCERPT_WIDTH else 0
    shown = _printable(shown[start : start + _EXCERPT_WIDTH])
    return [f"{location.line:5} | {shown}", f"      | {' ' * (caret - start)}^"]
