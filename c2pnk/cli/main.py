"""The `c2pnk` command: finds the subcommand and turns failures into messages and exit statuses."""

import importlib
from typing import Any

import click

from c2pnk.cli import output
from c2pnk.diagnostics import Diagnostic, InputError, Location, ToolError

# Each is the `command` of the module with its name, imported only when used.
COMMANDS = (
    "translate", "lint", "layout", "check", "run", "compare", "compile", "build", "corpus", "echo-server",
    "board-test", "bench", "doctor",
)  # fmt: skip

# `run` passes on the program's own status, so its failures need one that programs do not use.
RUN_FAILED = 125


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        command: click.Command = importlib.import_module(f"c2pnk.cli.{cmd_name.replace('-', '_')}").command
        return command

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except InputError as failure:
            diagnostics, status = failure.diagnostics, 1
        except ToolError as failure:
            diagnostics, status = (failure.diagnostic,), 2
        except BrokenPipeError:
            raise
        except OSError as failure:
            where = Location(str(failure.filename)) if failure.filename else None
            diagnostics, status = (Diagnostic("error", "file", failure.strerror or str(failure), where),), 1
        except click.UsageError as failure:
            if ctx.invoked_subcommand != "run":
                raise
            failure.show()
            ctx.exit(RUN_FAILED)
        output.finish({"ok": False}, diagnostics=diagnostics)
        ctx.exit(RUN_FAILED if ctx.invoked_subcommand == "run" else status)


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110})
@click.version_option(package_name="c2pnk")
def cli() -> None:
    """Translate C into Pancake, CakeML's systems language with a verified compiler."""


def main() -> None:
    cli(prog_name="c2pnk")
