"""A translation → object code."""

import tempfile
from collections.abc import Sequence
from pathlib import Path

from c2pnk.base.files import write_all, write_files
from c2pnk.request import Translation
from c2pnk.toolchain.backend import Backend
from c2pnk.toolchain.cc import Compiler, choose_compiler, machine_flags
from c2pnk.toolchain.origins import load_translated, traced_back


def build_object(
    translation: Translation, backend: Backend, output: Path, compiler: Sequence[str] | None = None
) -> None:
    """Write `object_code` to a file, whole or not at all."""
    write_files({output: object_code(translation, backend, compiler)}, translation.dependencies)


def object_code(translation: Translation, backend: Backend, compiler: Sequence[str] | None = None) -> bytes:
    """The Pancake and its glue as one relocatable object."""
    chosen = choose_compiler(translation.glue_flags, compiler)
    with tempfile.TemporaryDirectory(prefix="c2pnk-") as scratch:
        combined = Path(scratch) / "component.o"
        chosen.combine(build_parts(translation, backend, chosen, Path(scratch)), translation.glue_flags, combined)
        return combined.read_bytes()


def build_parts(translation: Translation, backend: Backend, compiler: Compiler, directory: Path) -> list[Path]:
    """The objects of the glue or the stubs, and of the Pancake, built in `directory`."""
    program = load_translated(translation)
    flags = [*translation.glue_flags, f"-ffile-prefix-map={directory}/=", "-fno-lto"]
    with traced_back(translation):
        around = build_around(translation, compiler, flags, directory)
        return [*around, *backend.build(program, translation.target, compiler, flags, directory)]


def build_around(translation: Translation, compiler: Compiler, flags: Sequence[str], directory: Path) -> list[Path]:
    """The objects of all but the Pancake."""
    glue = write_glue(translation, directory)
    objects = [compiler.compile(glue, flags, directory / "glue.o")] if translation.glue else []
    return [*assemble_stubs(translation, compiler, directory), *objects]


def assemble_stubs(translation: Translation, compiler: Compiler, directory: Path) -> list[Path]:
    source, flags = directory / f"{translation.name}_stubs.s", machine_flags(translation.glue_flags)
    return [compiler.compile(source, flags, directory / "stubs.o")] if translation.stubs else []


def write_glue(translation: Translation, directory: Path) -> Path:
    write_all(directory, translation.files())
    return directory / f"{translation.name}_glue.c"
