"""Running the user's build command with our shims first on PATH."""

import os
import shlex
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import IO

from c2pnk.base.diagnostics import Diagnostic, Location, ToolError
from c2pnk.base.frozen import frozen
from c2pnk.integrate.build import command_line
from c2pnk.integrate.build.journal import Compiled, Failed, Journal, Linked
from c2pnk.integrate.build.plan import Plan

_SHIM_MODULE = "c2pnk.cli.build_shim"
_SHIM = """#!/bin/sh
exec {python} -P -m {module} {journal} {tool} "$@"
"""
_NOT_SEEN = (
    "check the pattern, and clean the build if it was up to date; compilers and linkers are seen only if the "
    "build finds them on PATH or in CC and LD"
)


@frozen
class Result:
    linked: tuple[Linked, ...]
    diagnostics: tuple[Diagnostic, ...]


def run(plan: Plan, command: Sequence[str], stdout: IO[str] | None = None) -> Result:
    if not shutil.which(command[0]):
        raise ToolError(f"cannot run '{command[0]}'", "give the build command after '--'")
    with tempfile.TemporaryDirectory(prefix="c2pnk-build-") as directory:
        journal = Journal(Path(directory))
        journal.add(plan)
        journal.add(plan.selection)
        status = subprocess.run(command, env=_environment(journal), stdout=stdout, check=False).returncode
        linked = sorted(journal.entries(Linked), key=lambda entry: entry.program)
        errors = [
            Diagnostic("error", "build", "could not be linked with its translation", Location(str(failed.program)))
            for failed in sorted(journal.entries(Failed), key=lambda entry: entry.program)
        ]
        if status:
            errors.append(Diagnostic("error", "build", f"'{command[0]}' failed with status {status}"))
        errors = errors or list(_unused_globs(plan, journal.entries(Compiled), linked))
        return Result(tuple(linked), (*journal.diagnostics(), *errors))


def _environment(journal: Journal) -> dict[str, str]:
    environment = dict(os.environ)
    # Later directories come first, so that the one that PATH would have chosen is written last.
    for directory in reversed(os.get_exec_path()):
        for tool in Path(directory).absolute().glob("*"):
            if command_line.is_tool(tool.name) and shutil.which(tool):
                _write_shim(journal.shims, tool, journal)
    environment["PATH"] = os.pathsep.join([str(journal.shims), *os.get_exec_path()])
    for variable in ("CC", "LD"):
        tool = Path(environment.get(variable, ""))
        if tool.is_absolute() and command_line.is_tool(tool.name) and shutil.which(tool):
            environment[variable] = str(_write_shim(journal.directory / variable, tool, journal))
    return environment


def _write_shim(directory: Path, tool: Path, journal: Journal) -> Path:
    words = {"python": sys.executable, "module": _SHIM_MODULE, "journal": journal.directory, "tool": tool}
    directory.mkdir(exist_ok=True)
    shim = directory / tool.name
    shim.write_bytes(os.fsencode(_SHIM.format(**{key: shlex.quote(str(word)) for key, word in words.items()})))
    shim.chmod(0o700)
    return shim


def _unused_globs(plan: Plan, compiled: Sequence[Compiled], linked: Sequence[Linked]) -> Iterator[Diagnostic]:
    translated = {source for entry in linked for source in entry.sources}
    unlinked = {entry.source.path for entry in compiled} - translated
    for glob in plan.selection.globs:
        if any(map(glob.matches, translated)):
            continue
        if any(map(glob.matches, unlinked)):
            text = f"what '{glob.text}' matches was compiled, but no link that uses it was seen"
        else:
            text = f"'{glob.text}' matches nothing that this build compiled"
        yield Diagnostic("error", "no-match", text, remedy=_NOT_SEEN)
    for glob, _ in (*plan.levels, *plan.annotations):
        if translated and not any(map(glob.matches, translated)):
            yield Diagnostic("error", "no-match", f"the setting for '{glob.text}' matches nothing that was translated")
