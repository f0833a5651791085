"""Rendering the Jinja2 templates, which lie in a `templates` directory of the package that uses them."""

from functools import cache
from pathlib import Path
from typing import Any

from jinja2 import (
    Environment,
    FileSystemBytecodeCache,
    FileSystemLoader,
    PackageLoader,
    StrictUndefined,
    select_autoescape,
)

from c2pnk.base.text import printable


def render(package: str | None, template: str, **values: Any) -> str:
    return _environment(package).get_template(template).render(**values)


def render_file(path: Path) -> str:
    """One that stands alone, with Jinja's own treatment of white space."""
    loader = FileSystemLoader(path.parent)
    return Environment(loader=loader, bytecode_cache=FileSystemBytecodeCache()).get_template(path.name).render()


@cache
def _environment(package: str) -> Environment:
    environment = Environment(
        loader=PackageLoader(package),
        bytecode_cache=FileSystemBytecodeCache(),  # compiling the templates takes a tenth of a small translation
        undefined=StrictUndefined,
        autoescape=select_autoescape(["svg.j2"]),
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters |= {"comment": _comment, "printable": printable, "hex": hex}
    return environment


def _comment(text: object) -> str:
    """Text that cannot end the C comment that it is put in."""
    return printable(text, " ").replace("*/", "* /").replace("/*", "/ *")
