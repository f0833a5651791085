"""Running the user's build command with our shims first on PATH, or one tool of a build that calls us itself."""

import hashlib
import os
import shlex
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from c2pnk.base.diagnostics import Diagnostic, Location, ToolError
from c2pnk.base.files import write_files
from c2pnk.base.frozen import frozen
from c2pnk.integrate.build import command_line, tool
from c2pnk.integrate.build.journal import VARIABLE, Failed, Journal, Linked, Seen, Specialised
from c2pnk.integrate.build.plan import Plan

# A shim leaves PATH first, so that a wrapper such as ccache, which looks there for its compiler, does not find it.
_SHIM = """#!/bin/sh
PATH=$(printf %s "$PATH" | tr : '\\n' | grep -vxF "${{0%/*}}" | paste -sd : -)
[ -d "${variable}" ] || exec {tool} "$@"
exec {python} -P -m c2pnk.cli.build_shim "${variable}" {tool} "$@"
"""
_NOT_SEEN = (
    "check the pattern, and clean the build if it was up to date; compilers and linkers are seen only if the "
    "build finds them on PATH or in CC and LD"
)


@frozen
class Result:
    linked: tuple[Linked, ...]
    diagnostics: tuple[Diagnostic, ...]
    specialised: tuple[Path, ...] = ()


def run(plan: Plan, command: Sequence[str], stdout: IO[str] | None = None) -> Result:
    if not shutil.which(command[0]):
        raise ToolError(f"cannot run '{command[0]}'", "give the build command after '--'")
    with _journal(plan) as journal:
        status = subprocess.run(command, env=_environment(journal, plan), stdout=stdout, check=False).returncode
        linked = sorted(journal.entries(Linked), key=lambda entry: entry.program)
        errors = [
            Diagnostic("error", "build", "could not be linked with its translation", Location(str(failed.program)))
            for failed in sorted(journal.entries(Failed), key=lambda entry: entry.program)
        ]
        if status:
            errors.append(Diagnostic("error", "build", f"'{command[0]}' failed with status {status}"))
        errors = errors or list(_unused_globs(plan, journal.entries(Seen), linked))
        special = journal.entries(Specialised)
        missed = [entry for entry in linked if plan.specialise and entry.program not in {s.linked for s in special}]
        text, remedy = "is not specialised", "objcopy on PATH must fill each of its sections in this same run"
        warnings = (Diagnostic("warning", "configuration", text, Location(str(m.program)), remedy) for m in missed)
        programs = tuple(sorted({entry.program for entry in special}))
        return Result(tuple(linked), (*journal.diagnostics(), *(errors or warnings)), programs)


def launch(plan: Plan, command: Sequence[str]) -> tuple[int, Result]:
    """Run one compiler or linker of a build that calls us itself. Gives its exit status too."""
    if not shutil.which(command[0]):
        raise ToolError(f"cannot run '{command[0]}'", "give the compiler or the linker after '--'")
    os.environ.pop(VARIABLE, None)
    with _journal(plan) as journal:
        status = tool.run(journal, command[0], command[1:])
        return status, Result(tuple(journal.entries(Linked)), tuple(journal.diagnostics()))


@contextmanager
def _journal(plan: Plan) -> Iterator[Journal]:
    with tempfile.TemporaryDirectory(prefix="c2pnk-build-") as directory:
        journal = Journal(Path(directory))
        journal.add(plan)
        journal.add(plan.selection)
        yield journal


def _environment(journal: Journal, plan: Plan) -> dict[str, str]:
    def is_watched(name: str) -> bool:
        return command_line.is_tool(name) or (plan.specialise and command_line.is_objcopy(name))

    environment = {**os.environ, VARIABLE: str(journal.directory)}
    # Later directories come first, so that the one that PATH would have chosen wins.
    found = (file for directory in reversed(os.get_exec_path()) for file in Path(directory).absolute().glob("*"))
    tools = {file.name: file for file in found if is_watched(file.name) and shutil.which(file)}
    environment["PATH"] = os.pathsep.join([str(_shims(sorted(tools.values()))), *os.get_exec_path()])
    for variable in ("CC", "LD", "OBJCOPY"):
        named = Path(environment.get(variable, ""))
        if named.is_absolute() and is_watched(named.name) and shutil.which(named):
            environment[variable] = str(_shims([named]) / named.name)
    return environment


def _shims(tools: Sequence[Path]) -> Path:
    """A directory of shims. It lasts, because CMake and Meson remember where they found the compiler."""
    state = Path(os.environ.get("XDG_STATE_HOME") or Path.home() / ".local" / "state")
    directory = state / "c2pnk" / hashlib.sha256(repr((_SHIM, sys.executable, tools)).encode()).hexdigest()[:16]
    for each in tools:
        if not os.access(shim := directory / each.name, os.X_OK):
            words = {"python": shlex.quote(sys.executable), "tool": shlex.quote(str(each)), "variable": VARIABLE}
            write_files({shim: _SHIM.format(**words)})
            shim.chmod(0o755)
    return directory


def _unused_globs(plan: Plan, compiled: Sequence[Seen], linked: Sequence[Linked]) -> Iterator[Diagnostic]:
    translated = {source for entry in linked for source in entry.sources}
    unlinked = {entry.source for entry in compiled} - translated
    for glob in plan.selection.globs:
        if any(map(glob.matches, translated)):
            continue
        if any(map(glob.matches, unlinked)):
            text = f"what '{glob.text}' matches was compiled, but no link that uses it was seen"
        else:
            text = f"'{glob.text}' matches nothing that this build compiled"
        yield Diagnostic("error", "no-match", text, remedy=_NOT_SEEN)
    for glob, _ in (*plan.levels, *plan.annotations, *plan.edits):
        if translated and not any(map(glob.matches, translated)):
            yield Diagnostic("error", "no-match", f"the setting for '{glob.text}' matches nothing that was translated")
