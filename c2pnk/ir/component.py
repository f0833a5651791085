"""A whole component, as the front end hands it on."""

from dataclasses import field
from pathlib import Path

from c2pnk.base.diagnostics import Diagnostic
from c2pnk.base.frozen import frozen
from c2pnk.ir.symbols import Definition, Function, Object
from c2pnk.ir.types import Record
from c2pnk.request.target import Target


@frozen
class Header:
    """One that the glue can include, as it defines nothing that must exist once."""

    spelling: str  # with its brackets or quotes; in quotes, it is only found from the source's directory
    files: frozenset[str]  # itself, and all that it includes

    @property
    def is_local(self) -> bool:
        return self.spelling.startswith('"')


@frozen
class File:
    """One source, and what the glue must know of its surroundings."""

    path: Path
    arguments: tuple[str, ...]  # that it was parsed with
    headers: tuple[Header, ...]
    forced: frozenset[str]  # the files that its flags include
    switches: tuple[str, ...]  # the macros by which flags or headers could give it another meaning
    constants: dict[str, tuple[int, str]]  # those that the Pancake has copied: the value, and the defining file
    macros: frozenset[str]
    has_assembly: bool  # at file scope
    checking: str = ""  # the text of its checking functions, each line marked with its place


@frozen
class Domain:
    """A component that is its protection domain's whole program."""

    roots: tuple[Function, ...]  # what Pancake's `main` calls, in order
    print_call: int | None  # the number of the system call that prints a character, if the kernel has it


@frozen
class Component:
    target: Target
    strict_alignment: bool  # a misaligned access may fault
    char_is_signed: bool
    functions: tuple[Function, ...]  # in source order
    objects: tuple[Object, ...]  # globals and static locals
    records: tuple[Record, ...]  # those whose layout the Pancake relies on
    definitions: dict[Function, Definition]  # of the functions that are reached and can be translated
    exports: tuple[Function, ...]
    sources: tuple[File, ...]
    flags: tuple[str, ...]  # for the glue
    dialect: tuple[str, ...]  # what makes libclang read C as the real compiler does
    c_names: frozenset[str]  # of every function and global that is declared
    lines: int
    files: tuple[Path, ...]  # every file that was read
    system_files: frozenset[Path]
    diagnostics: tuple[Diagnostic, ...]
    domain: Domain | None = None
    contracts: dict[Function, Definition] = field(default_factory=dict)  # the function that checks each one's

    @property
    def is_closed(self) -> bool:
        """Whether the translation is all the code that there is."""
        return bool(self.domain) and not any(function.marked_ffi for function in self.functions)
