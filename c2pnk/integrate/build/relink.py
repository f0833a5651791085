"""One link of the user's build, with its matching objects replaced by one that is translated from their sources."""

import re
import subprocess
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from pathlib import Path

from c2pnk.base.diagnostics import Diagnostic, InputError, Location, ToolError, error
from c2pnk.base.frozen import frozen
from c2pnk.integrate.build import archive, boundary, note, symbols, whole
from c2pnk.integrate.build.command_line import CommandLine
from c2pnk.integrate.build.domain import OBJECT, Recipe
from c2pnk.integrate.build.journal import Journal, Linked
from c2pnk.integrate.build.plan import Plan


@frozen
class _Object:
    compiled: note.Compiled
    content: bytes


def link(journal: Journal, line: CommandLine, work: Path) -> int | None:
    """The linker's exit status, or None if the link has nothing to translate and has not been run."""
    (plan,) = journal.entries(Plan)
    program = Path(line.output or "a.out")
    ours = _matching(journal, plan, _object_files(line))
    if not ours and not any(word.startswith("-l") or word.endswith(".a") for word in line.words("input", "link")):
        return None
    trial = symbols.trial_link(line, work)
    if trial is None:
        return _explain_failure(line, work) if ours else None
    trial, archived = archive.taken(trial)
    ours |= _matching(journal, plan, archived)
    if not ours:
        return None

    selected = dict(ours)
    if plan.selection.whole:
        ours |= _with_sources(line, archived)
    defined = _definitions(ours)
    _refuse_what_cannot_be_kept(line, defined, program)
    if plan.selection.whole:
        whole.refuse_unseen(trial, ours, defined)
    needs = boundary.Boundary((), (), (), {}) if plan.selection.whole else boundary.find(trial, ours.keys(), defined)
    journal.report(_call_back_warnings(needs, program))

    sources = tuple(dict.fromkeys(o.compiled.source for name, o in ours.items() if name in (*selected, *line.inputs)))
    libraries = tuple(dict.fromkeys(o.compiled.source for o in ours.values() if o.compiled.source not in sources))
    request = plan.request(re.sub(r"\W", "_", program.stem, flags=re.ASCII), sources, libraries)
    request = replace(request, exports=needs.exports, shared=needs.shared, keep_in_c=needs.keep_in_c)
    systems = tuple(
        sorted({*Path.cwd().glob("*.system"), *(f for s in sources for f in s.path.parent.glob("*.system"))})
    )
    request = replace(request, callbacks=tuple(needs.called_back), systems=systems)
    recipe = Recipe(request, next(iter(ours.values())).compiled.compiler, line, _swaps(line, ours), Path.cwd())
    translated = work / f"{request.name}.pnk.o"
    with whole.naming_definers(trial):
        translation = recipe.compile(journal, plan, translated)
    _require_symbols(translated, needs, program)
    if (status := recipe.link(translated, program)) == 0:
        if plan.specialise and request.level == 2 and not request.pancake:
            recipe.remember(journal, translation, program)
        functions = translation.report["functions"]
        left_in_c = tuple(function["name"] for function in functions["left_in_c"])
        paths = tuple(source.path for source in sources)
        journal.add(Linked(program.absolute(), paths, request.level, len(functions["translated"]), left_in_c))
    return status


def _object_files(line: CommandLine) -> Iterator[tuple[str, bytes]]:
    for name in line.inputs:
        if Path(name).is_file() and Path(name).suffix not in (".a", ".so", ".c"):
            yield name, Path(name).read_bytes()


def _matching(journal: Journal, plan: Plan, files: Iterable[tuple[str, bytes]]) -> dict[str, _Object]:
    files = list(files)
    found = {}
    for name, content in files:
        compiled = note.read(content)
        if compiled and plan.selection.selects(compiled.source.path):
            if sum(other == name and held != content for other, held in files):
                text = "the library has several members of this name, so it is not clear which to translate"
                raise error("build", text, Location(name), "link the object directly")
            found[name] = _Object(compiled, content)
        elif not compiled and (source := _own_source(name, content)) and plan.selection.may_select(source):
            text = f"was compiled from a '{source}' without c2pnk, and is linked as C"
            remedy = "clean the build to translate it"
            journal.report([Diagnostic("warning", "stale-object", text, Location(name), remedy)])
    return found


def _with_sources(line: CommandLine, archived: list[tuple[str, bytes]]) -> dict[str, _Object]:
    """Every object of the link whose compilation was seen."""
    found: dict[str, _Object] = {}
    for name, content in (*_object_files(line), *archived):
        if compiled := note.read(content):
            if found.setdefault(name, _Object(compiled, content)).content != content:
                text = "the library has several members of this name, so it is not clear which to translate"
                raise error("build", text, Location(name), "link the object directly")
        elif name in line.inputs and (source := _own_source(name, content)):
            text = f"was compiled from a '{source}' without --whole, so the domain would hold compiled C"
            raise error("whole", text, Location(name), "clean the build")
    return found


def _own_source(name: str, content: bytes) -> str | None:
    """The C file that an object is of, unless it lies elsewhere, as a toolchain's or an SDK's libraries do."""
    is_elsewhere = Path(name).is_absolute() and not Path(name).is_relative_to(Path.cwd())
    source = None if is_elsewhere else symbols.source_name(content)
    return source if source and source.endswith(".c") else None


def _explain_failure(line: CommandLine, work: Path) -> int:
    """Let the linker say why the C does not link, without leaving a program that holds no translation."""
    if status := subprocess.call(line.rewritten({}, str(work / "trial"))):
        return status
    raise ToolError(f"{line.tool} does not accept --cref and -Map", "link with GNU ld, or with lld 14 or later")


def _definitions(ours: Mapping[str, _Object]) -> dict[str, symbols.Symbol]:
    defined: dict[str, symbols.Symbol] = {}
    for name, found in ours.items():
        in_object = symbols.defined_in(found.content)
        if in_object is None or "-flto" in {flag.partition("=")[0] for flag in found.compiled.source.flags}:
            raise error("build", "is not an ordinary ELF object", Location(name), "compile its source without -flto")
        defined |= in_object
    return defined


def _refuse_what_cannot_be_kept(line: CommandLine, defined: Mapping[str, symbols.Symbol], program: Path) -> None:
    words = line.linker_words()
    if {"-r", "-i", "--relocatable"} & set(words):
        text = "is a partial link, so it is not known which of the component's symbols the program needs"
        raise error("build", text, Location(str(program)), "use 'c2pnk compile' for this component")
    # These redirect calls between files, and the component's files are about to become one.
    for name in re.findall(r"(?:^| )--?(?:wrap|defsym)[= ](\w+)", " ".join(words)):
        if name in defined:
            text = f"the linker redirects '{name}', which a translated source defines"
            raise error("build", text, Location(str(program)), "leave that source out of --translate")


def _call_back_warnings(needs: boundary.Boundary, program: Path) -> Iterator[Diagnostic]:
    for name, caller in needs.called_back.items():
        text = f"'{name}' keeps a copy in C: {caller} may call it while Pancake is waiting for a foreign call"
        yield Diagnostic("warning", "called-back", text, Location(str(program)), "translate that file's source too")


def _require_symbols(translated: Path, needs: boundary.Boundary, program: Path) -> None:
    defined = symbols.defined_in(translated.read_bytes()) or {}
    faults = [
        f"the rest of the program needs '{name}', which the translation does not define"
        for name in (*needs.exports, *needs.shared, *needs.called_back)
        if name not in defined and name not in needs.overridden
    ] + [
        f"another file overrides the weak '{name}', but the translation does not leave it weak"
        for name in needs.overridden
        if name in defined and not defined[name].is_weak
    ]
    if faults:
        remedy = "leave the source that defines it out of --translate"
        raise InputError(Diagnostic("error", "build", text, Location(str(program)), remedy) for text in faults)


def _swaps(line: CommandLine, ours: Mapping[str, _Object]) -> dict[str, list[str]]:
    """The translation goes first, so that no archive member that it replaces is ever wanted."""
    swaps: dict[str, list[str]] = {name: [] for name in ours}
    first = line.inputs[0]
    if all(name in line.inputs for name in ours):
        first = next(iter(ours))
    swaps[first] = [OBJECT, *swaps.get(first, [first])]
    return swaps
