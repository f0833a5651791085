"""Translating and running C that a test gives as text, without starting the command."""

import re
import subprocess

from c2pnk.base.diagnostics import InputError
from c2pnk.pancake.macros import expand
from c2pnk.pipeline import examine, translate
from c2pnk.request import Request, Source
from c2pnk.toolchain.backend import choose_backend
from c2pnk.toolchain.component import build_object
from c2pnk.toolchain.program import as_program, run_translation

LEVELS = [1, 2]


def request(directory, *texts, flags=(), **settings):
    paths = [directory / f"{'unit' if n == 0 else f'unit{n + 1}'}.c" for n in range(len(texts))]
    for path, text in zip(paths, texts, strict=True):
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
    return Request(tuple(Source(path, tuple(flags)) for path in paths), "unit", **settings)


def translated(directory, *texts, **settings):
    return translate(request(directory, *texts, **settings))


def faults(directory, *texts, **settings):
    """Every diagnostic that `lint` would give."""
    try:
        return examine(request(directory, *texts, **settings)).diagnostics
    except InputError as failure:
        return list(failure.diagnostics)


def run(wanted, backend="stand-in"):
    """The output, the exit status and the standard error."""
    result = run_translation(translate(as_program(wanted)), choose_backend(None, backend), timeout=60)
    return result.stdout.decode(), result.returncode, result.stderr.decode()


def link(directory, text, other, linker=None, backend="stand-in", **settings):
    """Link the translation of `text` with the C in `other`, into a.out."""
    build_object(translated(directory, text, **settings), choose_backend(None, backend), directory / "unit.o")
    (directory / "other.c").write_text(other)
    command = ["cc", *([f"-fuse-ld={linker}"] if linker else []), "other.c", "unit.o"]
    return subprocess.run(command, cwd=directory, capture_output=True, text=True, check=False)


def function(translation, name):
    """One function's Pancake."""
    return re.search(rf"^(export )?fun (c2pnk_)?{name}\(.*?^}}", translation.pancake, re.MULTILINE | re.DOTALL)[0]


def spelled_out(pancake):
    """With each field's access and each foreign call in place of its macro. Constants and comments stay."""
    pancake = pancake.replace("\\\n", "")
    hidden = re.sub(
        r"^#(?!define (get|set|read|write|update|clear|copy|call)_)|//",
        lambda found: f"<{found[0].encode().hex()}>",
        pancake,
        flags=re.M,
    )
    return re.sub(r"<(23|2f2f)>", lambda found: bytes.fromhex(found[1]).decode(), expand(hidden)[0])
