"""The options that choose a back end."""

import functools
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from c2pnk.base.diagnostics import Diagnostic
from c2pnk.cli.options import PATH
from c2pnk.toolchain.backend import Backend, Cake, StandIn, choose_backend

cake_option = click.option(
    "--cake",
    type=PATH,
    help="The real Pancake compiler [default: PANCAKE_COMPILER, or cake on PATH].",
)
_backend_option = click.option(
    "--backend",
    type=click.Choice([Cake.name, StandIn.name]),
    help="What compiles the Pancake [default: cake if it is found].",
)


def backend_options(function: Callable[..., None]) -> Callable[..., None]:
    """Add `--cake` and `--backend`, which reach the function as one argument, `backend`."""

    @functools.wraps(function)
    def with_backend(*arguments: Any, cake: Path | None, backend: str | None, **given: Any) -> None:
        function(*arguments, backend=choose_backend(cake, backend), **given)

    return cake_option(_backend_option(with_backend))


def backend_remarks(backend: Backend) -> list[Diagnostic]:
    """Everything that is built with the stand-in says so."""
    if isinstance(backend, Cake):
        return []
    return [Diagnostic("remark", "stand-in", "built with the stand-in back end, which is not verified")]
