"""`-Werror` and `-Wno-CODE`, spelled as a C compiler spells them."""

import re
from collections.abc import Iterable
from dataclasses import replace

import click

from c2pnk.base.diagnostics import OPTIONAL_CODES, Diagnostic
from c2pnk.base.text import suggestion

_GIVEN = "c2pnk.warnings"
_FORM = re.compile(r"(?:no-)?error(?:=(.*))?|no-(.*)")
_FORMS = "Use -Werror, -Werror=CODE, -Wno-error=CODE or -Wno-CODE; a compiler's flags go after '--'."


def _remember(context: click.Context, _parameter: click.Parameter, values: tuple[str, ...]) -> None:
    for value in () if context.resilient_parsing else values:
        if not (form := _FORM.fullmatch(value)):
            raise click.UsageError(f"No such option '-W{value}'. {_FORMS}")
        if form.lastindex and (code := form[form.lastindex]) not in OPTIONAL_CODES:
            remedy = suggestion(code, OPTIONAL_CODES, "a compiler's flags go after '--'.")
            raise click.UsageError(f"In '-W{value}', no warning has the code '{code}'; {remedy}")
    context.meta[_GIVEN] = values


warning_option = click.option(
    "-W", "warnings", multiple=True, expose_value=False, callback=_remember, metavar="error[=CODE]|no-CODE",
    help="-Werror makes warnings errors, and -Wno-CODE silences one code.",
)  # fmt: skip


def adjusted(diagnostics: Iterable[Diagnostic]) -> list[Diagnostic]:
    """The diagnostics as the user asked to have them. An error cannot be silenced."""
    context = click.get_current_context(silent=True)
    given: tuple[str, ...] = context.meta.get(_GIVEN, ()) if context else ()

    def last_of(on: str, off: str, otherwise: bool) -> bool:
        return next((flag == on for flag in reversed(given) if flag in (on, off)), otherwise)

    def is_fatal(found: Diagnostic) -> bool:
        in_general = found.severity == "warning" and last_of("error", "no-error", False)
        return last_of(f"error={found.code}", f"no-error={found.code}", in_general)

    kept = (found for found in diagnostics if found.severity == "error" or f"no-{found.code}" not in given)
    return [replace(found, severity="error") if is_fatal(found) else found for found in kept]
