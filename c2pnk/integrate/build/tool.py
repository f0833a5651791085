"""One run of a compiler or linker inside the user's build."""

import os
import subprocess
import tempfile
from collections.abc import Sequence
from pathlib import Path

from c2pnk.integrate.build import command_line, note
from c2pnk.integrate.build.command_line import CommandLine
from c2pnk.integrate.build.journal import Failed, Journal, Seen
from c2pnk.integrate.build.selection import Selection
from c2pnk.request import Source
from c2pnk.request.compile_database import flags_of


def run(journal: Journal, tool: str, words: Sequence[str]) -> int:
    """Do what the tool would, with translated objects in its links, and return its exit status."""
    (selection,) = journal.entries(Selection)
    if command_line.is_objcopy(Path(tool).name):
        from c2pnk.integrate.build import domain

        return domain.objcopy(journal, tool, words)
    line = command_line.parse(tool, words)
    if line.action == "link":
        try:
            status = _link(journal, selection, line)
        except BaseException:
            journal.add(Failed(Path(line.output or "a.out").absolute()))
            raise
        if status is not None:
            return status
    status = subprocess.call([tool, *words], close_fds=False)  # make passes its job server in open descriptors
    if status == 0 and line.action == "compile":
        for source in _c_files(line):
            _record(journal, selection, line, source, Path(line.output or f"{Path(source).stem}.o"))
    return status


def _c_files(line: CommandLine) -> list[str]:
    return [name for name in line.inputs if name.endswith(".c")]


def _record(journal: Journal, selection: Selection, line: CommandLine, name: str, output: Path) -> None:
    if output.is_file():  # builds probe their compiler with -o /dev/null
        path, directory = Path(os.path.abspath(name)), Path.cwd()
        if not path.exists():  # ".." after a symbolic link
            path = Path(name).resolve()
        if selection.selects(path):
            journal.add(Seen(path))
        if selection.whole or selection.selects(path) or selection.may_select(path.name):
            flags = flags_of([line.tool, *line.words("compile")], path, directory)
            note.write(output, note.Compiled(Source(path, tuple(flags), directory), line.tool))


def _link(journal: Journal, selection: Selection, line: CommandLine) -> int | None:
    """None if this link has nothing to translate."""
    from c2pnk.integrate.build import relink

    with tempfile.TemporaryDirectory(dir=journal.directory) as directory:
        work = Path(directory)
        # A command that compiles and links at once is taken apart first.
        objects: dict[str, list[str]] = {}
        for source in _c_files(line):
            if selection.whole or selection.selects(Path(source).absolute()):
                output = work / f"{len(objects)}.o"
                if status := subprocess.call([line.tool, *line.words("compile"), "-c", source, "-o", output]):
                    return status
                _record(journal, selection, line, source, output)
                objects[source] = [str(output)]
        tool, *words = line.rewritten(objects, line.output or "a.out")
        return relink.link(journal, command_line.parse(tool, words), work)
