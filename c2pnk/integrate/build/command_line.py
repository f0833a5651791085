"""Reading a compiler's or linker's command line, as far as swapping its inputs needs."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Literal

from c2pnk.base.frozen import frozen
from c2pnk.request.compile_database import COMPILER
from c2pnk.request.flags import expanded

_LINKER = re.compile(r"(.+-)?ld(\.lld|\.bfd|\.gold)?(-[\d.]+)?")

# Options whose value is the next argument, which is therefore not an input.
_COMPILER_VALUES = frozenset({
    "-I", "-D", "-U", "-x", "-MF", "-MT", "-MQ", "-MJ", "-include", "-imacros", "-isystem", "-iquote", "-idirafter",
    "-isysroot", "--sysroot", "-target", "-Xclang", "-Xpreprocessor", "-Xassembler", "-mllvm", "--param", "-B",
})  # fmt: skip
_LINKER_VALUES = frozenset({
    "-L", "-l", "-T", "-e", "-u", "-z", "-m", "-y", "-R", "-Map", "-Xlinker", "--script", "--entry", "--defsym",
    "--wrap", "-soname", "-rpath", "-plugin", "-dynamic-linker", "--just-symbols",
})  # fmt: skip
_LINK_ONLY = re.compile(r"-[lLT].+|-Wl,.*|-fuse-ld=.*|-static|-shared|-(no-)?pie|-nostdlib|-nostartfiles|-s")
_NO_OBJECT = frozenset({"-E", "-S", "-M", "-MM", "-fsyntax-only", "-###"})

Role = Literal["input", "output", "compile", "link"]


def is_tool(name: str) -> bool:
    return bool(COMPILER.fullmatch(name) or _LINKER.fullmatch(name))


def is_objcopy(name: str) -> bool:
    return bool(re.fullmatch(r"(.+-)?objcopy(-[\d.]+)?", name))


@frozen
class Argument:
    role: Role
    words: tuple[str, ...]  # an option with its value, if that is a word of its own


@frozen
class CommandLine:
    tool: str
    arguments: tuple[Argument, ...]

    @property
    def is_linker(self) -> bool:
        return bool(_LINKER.fullmatch(Path(self.tool).name))

    @property
    def action(self) -> Literal["compile", "link", "other"]:
        if self.is_linker:
            return "link" if self.inputs else "other"
        options = {argument.words[0] for argument in self.arguments}
        if options & _NO_OBJECT or not self.inputs:
            return "other"
        return "compile" if "-c" in options else "link"

    @property
    def inputs(self) -> list[str]:
        return self.words("input")

    @property
    def output(self) -> str | None:
        return next(reversed(self.words("output")), None)

    def words(self, *roles: Role) -> list[str]:
        return [word for argument in self.arguments if argument.role in roles for word in argument.words]

    def linker_words(self) -> list[str]:
        """The options as the linker gets them, out of any -Wl wrapping."""
        words = [word for word in self.words("compile", "link") if word != "-Xlinker"]
        return [part for word in words for part in (word.split(",")[1:] if word.startswith("-Wl,") else [word])]

    def for_linker(self, *options: str) -> list[str]:
        return [word for option in options for word in ([option] if self.is_linker else ["-Xlinker", option])]

    def rewritten(self, replacements: dict[str, list[str]], output: str) -> list[str]:
        """The command with other inputs in the place of some, and with another output."""
        command = [self.tool]
        for argument in self.arguments:
            if argument.role == "input":
                command += replacements.get(argument.words[0], argument.words)
            elif argument.role != "output":
                command += argument.words
        return [*command, "-o", output]


def parse(tool: str, words: Sequence[str]) -> CommandLine:
    arguments = []
    rest = expanded(words)
    for word in rest:
        if word in ("-o", "--output"):
            arguments.append(Argument("output", (next(rest, ""),)))
        elif joined := re.fullmatch(r"(?:--output=|-o)(.+)", word):
            arguments.append(Argument("output", (joined[1],)))
        elif word in _COMPILER_VALUES or word in _LINKER_VALUES:
            arguments.append(Argument("link" if word in _LINKER_VALUES else "compile", (word, next(rest, ""))))
        elif word.startswith("-"):
            arguments.append(Argument("link" if _LINK_ONLY.fullmatch(word) else "compile", (word,)))
        else:
            arguments.append(Argument("input", (word,)))
    return CommandLine(tool, tuple(arguments))
