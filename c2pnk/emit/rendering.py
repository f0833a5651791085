"""The Jinja2 environment for everything that the translator writes from a template."""

from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined, select_autoescape

_ENVIRONMENT = Environment(
    loader=FileSystemLoader(Path(__file__).parent / "templates"),
    undefined=StrictUndefined,
    autoescape=select_autoescape(["svg.j2"]),
    trim_blocks=True,
    lstrip_blocks=True,
    keep_trailing_newline=True,
    optimized=False,  # it takes longer than it saves in one rendering
)


def _comment(text: object) -> str:
    """Text that cannot end the C comment that it is put in."""
    return "".join(c if c.isprintable() else " " for c in str(text)).replace("*/", "* /").replace("/*", "/ *")


_ENVIRONMENT.filters["comment"] = _comment


def render(template: str, **values: Any) -> str:
    return _ENVIRONMENT.get_template(template).render(**values)
