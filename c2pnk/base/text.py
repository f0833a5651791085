"""Showing text that came from the user."""

import difflib
from collections.abc import Iterable


def printable(text: object, otherwise: str = "?") -> str:
    """Text that cannot steer a terminal, or start a new line."""
    text = str(text)
    return text if text.isprintable() else "".join(c if c.isprintable() else otherwise for c in text)


def suggestion(name: str, known: Iterable[str], otherwise: str = "") -> str:
    close = difflib.get_close_matches(name, sorted(known), 1)
    return f"did you mean '{close[0]}'?" if close else otherwise
