"""`c2pnk run`."""

import signal
import tempfile
from pathlib import Path

import click

from c2pnk.cli import output
from c2pnk.cli.backend_options import backend_options, backend_remarks
from c2pnk.cli.options import DashesCommand, pancake_option, reads_c
from c2pnk.pancake.check import load_program
from c2pnk.pancake.preprocess import SUFFIXES, read_source
from c2pnk.request import Request
from c2pnk.request.edited import with_pancake
from c2pnk.toolchain.backend import Backend
from c2pnk.toolchain.program import as_program, build_pancake, build_translation


@click.command(cls=DashesCommand, epilog="Examples: c2pnk run -O2 hello.c; c2pnk run hello.pnk host.c")
@reads_c()
@click.option("--arg", "arguments", multiple=True, metavar="TEXT", help="Pass this argument to the program.")
@pancake_option
@backend_options
@output.format_option
def command(request: Request, arguments: tuple[str, ...], pancake: Path | None, backend: Backend) -> None:
    """Translate a program with main, build it and run it.

    FILE.pnk [HOST.c] runs hand-written Pancake, with its foreign functions given in C. For another --target the
    program is built for Linux and runs under qemu-user. Standard output and the exit status are the program's;
    the status is 125 if c2pnk itself fails or the run is undefined in Pancake.
    """
    if request.whole:
        raise click.UsageError("a whole domain needs seL4 to run; 'c2pnk compare --whole' plays a scenario on one")
    request = as_program(with_pancake(request, pancake))
    written = [source for source in request.sources if source.path.suffix in SUFFIXES]
    if len(written) + bool(pancake) > 1:
        raise click.UsageError("name one .pnk file, which may #include others")
    with tempfile.TemporaryDirectory(prefix="c2pnk-") as scratch:
        if written:
            program = load_program(read_source(written[0].path), str(written[0].path))
            hosts = [source for source in request.sources if source not in written]
            executable = build_pancake(program, hosts, written[0].flags, backend, Path(scratch), request.stack_size)
            diagnostics = [*program.warnings, *backend_remarks(backend)]
        else:
            from c2pnk.pipeline import translate  # loads libclang, which Pancake alone does not need

            translation = translate(request)
            executable = build_translation(translation, backend, Path(scratch), request.sources[0].flags)
            diagnostics = [*translation.diagnostics, *backend_remarks(backend)]
        output.stop_if_fatal(diagnostics)
        if not output.wants_json():
            output.show(diagnostics)
        result = executable.run(capture=output.wants_json(), arguments=arguments)

    status = result.returncode if result.returncode >= 0 else 128 - result.returncode
    if output.wants_json():
        streams = {"stdout": result.stdout.decode(errors="replace"), "stderr": result.stderr.decode(errors="replace")}
        output.finish({"ok": status == 0, "status": status, "backend": backend.name, **streams}, "", diagnostics)
    elif result.returncode < 0:
        click.echo(f"c2pnk: the program was ended by a signal: {signal.strsignal(-result.returncode)}", err=True)
    click.get_current_context().exit(status)
