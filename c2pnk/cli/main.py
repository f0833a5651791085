"""The `c2pnk` command: finds the subcommand and turns failures into messages and exit statuses."""

import atexit
import gc
import importlib
import io
import os
import signal
import sys
from typing import Any

import click

from c2pnk.base import limits
from c2pnk.base.diagnostics import Diagnostic
from c2pnk.base.text import suggestion
from c2pnk.cli import failures, output

# Each is the `command` of the module with its name, imported only when used.
COMMANDS = (
    "translate", "lint", "layout", "check", "run", "compare", "prove", "compile", "build", "corpus", "echo-server",
    "board-test", "bench", "audit", "doctor",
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
        gc.freeze()  # the modules stay, so no search for cycles need look at them
        return command

    def resolve_command(self, ctx: click.Context, args: list[str]) -> Any:
        output.remember_format(ctx, args)
        if args[0] not in COMMANDS and not args[0].startswith("-") and not ctx.resilient_parsing:
            otherwise = f"did you mean 'translate {args[0]}'?" if "." in args[0] else "the help lists them."
            ctx.fail(f"No such command '{args[0]}'; {suggestion(args[0], COMMANDS, otherwise)}")
        return super().resolve_command(ctx, args)

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except KeyboardInterrupt:
            ctx.exit(128 + signal.SIGINT)
        except (click.exceptions.Exit, click.Abort, BrokenPipeError):
            raise
        except click.ClickException as failure:
            if not output.wants_json():
                failure.show()
                ctx.exit(RUN_FAILED if ctx.invoked_subcommand == "run" else failure.exit_code)
            diagnostics: tuple[Diagnostic, ...] = (Diagnostic("error", "usage", failure.format_message()),)
            status = failure.exit_code
        except Exception as failure:
            diagnostics, status = failures.explain(failure)
        output.finish({"ok": False}, diagnostics=diagnostics)
        ctx.exit(RUN_FAILED if ctx.invoked_subcommand == "run" else status)


def _print_completion(context: click.Context, _parameter: click.Parameter, shell: str | None) -> None:
    if shell and not context.resilient_parsing:
        from click.shell_completion import shell_complete

        context.exit(shell_complete(context.command, {}, "c2pnk", "_C2PNK_COMPLETE", f"{shell}_source"))


@click.group(
    cls=_Commands,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
    epilog="Example: c2pnk translate ethernet.c -o out -- -Iinclude",
)
@click.version_option(package_name="c2pnk", message="%(prog)s %(version)s")
@click.option(
    "--completion", type=click.Choice(["bash", "zsh", "fish"]), is_eager=True, expose_value=False,
    callback=_print_completion, help="Print a script that completes c2pnk's commands in this shell.",
)  # fmt: skip
def cli() -> None:
    """Translate C into Pancake, CakeML's systems language with a verified compiler."""


def main() -> None:
    gc.set_threshold(limits.OBJECTS_BETWEEN_COLLECTIONS)
    atexit.register(gc.freeze)  # spares a last search for cycles in memory that is about to go
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a path need not be text in the terminal's encoding
    # An exception, unlike the signal's own action, lets temporary files and child processes be cleared away.
    signal.signal(signal.SIGTERM, lambda number, _frame: sys.exit(128 + number))
    os.register_at_fork(after_in_child=lambda: signal.signal(signal.SIGTERM, signal.SIG_DFL))
    cli(prog_name="c2pnk", color=False if os.environ.get("NO_COLOR") else None)
