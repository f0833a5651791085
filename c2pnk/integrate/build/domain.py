"""Linking one translated program, and linking it again once the build has filled in its configuration."""

import hashlib
import io
import os
import re
import shutil
import subprocess
import tempfile
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise
from pathlib import Path
from typing import Any

from elftools.elf.elffile import ELFFile

from c2pnk.base.diagnostics import Location, error
from c2pnk.base.files import write_files
from c2pnk.base.frozen import frozen
from c2pnk.base.ownership import require_ours
from c2pnk.integrate import proving
from c2pnk.integrate.build.command_line import CommandLine
from c2pnk.integrate.build.journal import Journal, Specialised
from c2pnk.integrate.build.plan import Plan
from c2pnk.request import Request, Translation
from c2pnk.toolchain.component import build_object

_EXECUTABLE = 4
_UPDATE = "--update-section"
OBJECT = "<translation>"  # its place among a link's inputs


@frozen
class Recipe:
    """How a program was made."""

    request: Request
    compiler: str
    line: CommandLine
    swaps: dict[str, list[str]]
    directory: Path
    code: str = ""  # a hash by which a copy of it is known
    sections: tuple[tuple[str, int], ...] = ()  # the empty ones, with their sizes

    def compile(self, journal: Journal, plan: Plan, output: Path) -> Translation:
        translation = proving.translated(self.request)
        journal.report(translation.diagnostics)
        build_object(translation, plan.backend, output, [self.compiler])
        if plan.keep:
            kept = {plan.keep / name: text for name, text in translation.files(plan.backend.name).items()}
            if not plan.force:
                require_ours(kept)
            write_files(kept, translation.dependencies)
        return translation

    def link(self, translated: Path, program: Path) -> int:
        swaps = {name: [str(translated) if n == OBJECT else n for n in names] for name, names in self.swaps.items()}
        return subprocess.call(self.line.rewritten(swaps, str(program)), close_fds=False, cwd=self.directory)

    def remember(self, journal: Journal, translation: Translation, program: Path) -> None:
        elf = ELFFile(io.BytesIO(program.read_bytes()))
        # Other C may write an object that it names.
        own = (section for section, name in translation.report["sections"].items() if name not in self.request.shared)
        found = map(elf.get_section_by_name, own)
        sections = tuple((each.name, each["sh_size"]) for each in found if each and not any(each.data()))
        journal.add(replace(self, code=_code(elf), sections=sections))


def objcopy(journal: Journal, tool: str, words: Sequence[str]) -> int:
    """Run it. If that fills the last empty section of a translated program, specialise the program for them all."""
    if status := subprocess.call([tool, *words], close_fds=False):
        return status
    updates = [value for option, value in pairwise(words) if option == _UPDATE]
    updates += [word.removeprefix(f"{_UPDATE}=") for word in words if word.startswith(f"{_UPDATE}=")]
    files = [Path(word) for word in words if word not in updates and Path(word).is_file()]
    if not (updates and files and (content := files[-1].read_bytes()).startswith(b"\x7fELF")):
        return 0
    elf, program = ELFFile(io.BytesIO(content)), files[-1].absolute()
    code = _code(elf)
    recipe = next((each for each in journal.entries(Recipe) if each.code == code), None)
    if recipe is None or not recipe.sections:
        return 0
    given = {name: elf.get_section_by_name(name).data() for name, _ in recipe.sections}
    if any(not any(given[name]) and not any(u.startswith(f"{name}=") for u in updates) for name in given):
        return 0
    # A build may give more bytes than the object has, which the program never sees.
    configuration = tuple((name, given[name][:size]) for name, size in recipe.sections)
    name = re.sub(r"\W", "_", program.stem, flags=re.ASCII)
    special = replace(recipe, request=replace(recipe.request, name=name, configuration=configuration))
    (plan,) = journal.entries(Plan)
    with tempfile.TemporaryDirectory(dir=journal.directory) as directory:
        work = Path(directory)
        special.compile(journal, plan, work / "translated.o")
        write_files({work / str(index): content for index, (_, content) in enumerate(configuration)})
        fills = [f"{_UPDATE}={name}={work / str(index)}" for index, (name, _) in enumerate(configuration)]
        if special.link(work / "translated.o", work / "program") or subprocess.call([tool, *fills, work / "program"]):
            raise error("build", "could not be linked again for its configuration", Location(str(program)))
        shutil.copyfile(work / "program", program)
    journal.add(replace(recipe, code=_code(ELFFile(io.BytesIO(program.read_bytes())))))
    journal.add(Specialised((recipe.directory / (recipe.line.output or "a.out")).absolute(), program))
    return 0


def _code(elf: Any) -> str:
    """Its code, and the names of its symbols, neither of which filling a section changes."""
    parts = [each.data() for each in elf.iter_sections() if each["sh_flags"] & _EXECUTABLE]
    table = elf.get_section_by_name(".symtab")
    names = sorted(s.name for s in table.iter_symbols() if s.name.startswith("c2pnk_")) if table else []
    return hashlib.sha256(b"".join((*parts, *map(os.fsencode, names)))).hexdigest()
