"""The real Pancake compiler."""

import os
import re
import shutil
from dataclasses import replace
from pathlib import Path

from c2pnk.base.diagnostics import InputError, Location, ToolError, error
from c2pnk.pancake import tree
from c2pnk.pancake.check import Program
from c2pnk.request.target import Target
from c2pnk.toolchain.process import messages, run_tool

WHERE_TO_GET = "get CakeML v3400 or later from https://cakeml.org/download, and name it in PANCAKE_COMPILER"

# Without this note a linker makes the whole program's stack executable.
_STACK_NOTE = b'\n     .section .note.GNU-stack,"",%progbits\n'
_BITMAPS = re.compile(rb"cml_stackend\): \.quad 0\s+\.p2align 3\s+cake_bitmaps:")
_LINE = re.compile(r"### ERROR.*?(?: at line (\d+)|^AT \((\d+):)", re.DOTALL | re.MULTILINE)


def find_cake(given: Path | None = None) -> Path | None:
    """From `--cake`, PANCAKE_COMPILER or PATH. One that is named but absent is an error, never a quiet fallback."""
    named = str(given) if given else os.environ.get("PANCAKE_COMPILER")
    found = shutil.which(str(given.absolute()) if given and given.is_file() else named or "cake")
    if named and found is None:
        raise ToolError(f"{'--cake' if given else 'PANCAKE_COMPILER'} names {named}, which is no program", WHERE_TO_GET)
    return Path(found).absolute() if found else None


def compile_program(cake: Path, program: Program, target: Target) -> bytes:
    """As `compile_to_assembly`, with an error placed in the program as it was written."""
    try:
        return compile_to_assembly(cake, program.expanded, program.file, target, program.is_whole)[0]
    except InputError as failure:
        raise InputError(replace(d, location=_place(d.text, program)) for d in failure.diagnostics) from None


def _place(message: str, program: Program) -> Location:
    """cake counts the lines of the expanded text, and for a parse error gives the one below."""
    lines = program.expanded.split(b"\n")
    if found := _LINE.search(message):
        above = lines[: min(max(int(found[1]) - 1 if found[1] else int(found[2]), 1), len(lines)) - 1]
        indent = len(lines[len(above)]) - len(lines[len(above)].lstrip())
        return program.locate(sum(len(line) + 1 for line in above) + indent, "")
    names = re.findall(r"\bfunction (\w+)", message)
    functions = {node.name: node.location for node in program.declarations if isinstance(node, tree.Function)}
    return next(filter(None, map(functions.get, reversed(names))), Location(program.file))


def compile_to_assembly(
    cake: Path, expanded: bytes, file: str, target: Target, is_whole: bool = False
) -> tuple[bytes, str]:
    """Pancake whose macros are expanded → assembly that is ready to assemble, and cake's warnings."""
    result = run_tool(
        [cake, "--pancake", f"--target={target.cake}", *["--main_return=true"] * (not is_whole)], expanded
    )
    if result.returncode:
        text = f"cake failed: {messages(result) or f'exit status {result.returncode}'}"
        raise error("cake", text, Location(file), "'c2pnk doctor' tries cake on a small program")
    if b"cml_main" not in result.stdout:
        raise ToolError(f"{cake} gave no assembly, so it is not the Pancake compiler", WHERE_TO_GET)
    assembly = result.stdout
    if is_whole and not _BITMAPS.search(assembly):
        raise ToolError(f"{cake} does not put its bitmaps where the stubs say that they are", "use CakeML v3400")
    if target.cake == "riscv":
        # The entry stubs save 13 registers, which would leave C's stack pointer off its 16-byte alignment.
        assembly = assembly.replace(b"sp, sp, -104\n", b"sp, sp, -112\n").replace(b"sp, sp, 104\n", b"sp, sp, 112\n")
    return assembly + _STACK_NOTE, messages(result)
