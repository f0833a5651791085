"""Compiling and linking the C and its translation for the emulator.

Whatever a component does not define becomes a bare return that the emulator watches, or, for a variable, a piece
of shared memory. To be *traced*, C is compiled at -O0 with ThreadSanitizer's instrumentation but not its run time:
the calls that it adds announce each volatile access, atomic operation and fence.
"""

import re
from collections.abc import Sequence
from pathlib import Path

from c2pnk.base.diagnostics import InputError, ToolError
from c2pnk.base.frozen import frozen
from c2pnk.compare.emulator import addresses
from c2pnk.compare.emulator.debug_info import PROBE, CType, Prototype, read_types
from c2pnk.compare.emulator.image import Image, undefined_symbols
from c2pnk.frontend.flags import normalise
from c2pnk.pancake.check import Program
from c2pnk.request import Configuration, Source, Translation, target
from c2pnk.toolchain.backend import Backend
from c2pnk.toolchain.cc import Compiler, machine_flags
from c2pnk.toolchain.component import assemble_stubs, write_glue

RETURN = "c2pnk_return"  # where a call into the component ends
IDLE = "c2pnk_idle"  # does nothing
STOP = "c2pnk_stop"
ASSEMBLY = "c2pnk_asm"
UNINITIALISED = b"\xaa\xfe"  # what clang and gcc fill a local with

_SCRIPT = Path(__file__).parent / "runtime" / "image.ld"
_BARE = ("-fno-pic", "-fno-pie", "-fno-stack-protector", "-fno-lto", "-g")
_TRACED = ("-O0", "-fno-builtin", "-ftrivial-auto-var-init=pattern")
_CLANG_TRACED = ("-Xclang", "-fsanitize=thread", "-mllvm", "-tsan-distinguish-volatile=1")
_GCC_TRACED = ("-fsanitize=thread", "--param=tsan-distinguish-volatile=1")
_COMPILER_HELPER = re.compile(r"__[a-z]+[sdtx][if][a-z]*\d?")
_UNSIZED_EXTERN = 4096

_GAP = r"(?:\s|(?<=\n)\#.*\n)*"  # white space, with the line markers that gcc puts around system macros
_STRING = r'"(?:[^"\\\n]|\\.)*"'
_ASSEMBLY_WITHOUT_OPERANDS = re.compile(
    rf"""{_STRING} | '(?:[^'\\\n]|\\.)*'
       | \b(?:asm|__asm|__asm__)\b {_GAP} (?P<volatile>(?:__)?volatile(?:__)?)? {_GAP} \( {_GAP}
         (?P<text>(?:{_STRING}{_GAP})+) (?P<colons>(?::{_GAP}){{1,3}} (?:(?:{_STRING}|,){_GAP})*)? \)""",
    re.VERBOSE,
)


@frozen
class Interface:
    """What the C's compiler says of the component. It holds for the translation too."""

    types: dict[str, CType]
    externs: dict[str, int]  # the address given to each variable that is only declared
    externs_size: int
    # For `compare` alone: the variables that both sides define, and the sizes of all the translation's C objects.
    variables: tuple[str, ...] = ()
    object_sizes: frozenset[int] = frozenset()
    tags: tuple[tuple[str, int], ...] = ()  # the number that points at each function in the Pancake
    is_traced: bool = False
    is_whole: bool = False


def build_c(
    sources: Sequence[Source], compiler: Compiler, directory: Path, traced: bool, whole: bool = False,
    built: Sequence[Path] = (), constants: Configuration = (),
) -> tuple[Image, Interface]:  # fmt: skip
    """Of a whole domain's definitions with one name, the first counts. The objects that are `built` come last.

    clang optimises in the knowledge that the sections in `constants` hold those bytes.
    """
    directory.mkdir(parents=True, exist_ok=True)
    units = [normalise(source) for source in sources]
    objects = []
    for index, unit in enumerate(units):
        text = _preprocess(unit.path, unit.arguments, compiler, traced, whole)
        objects.append(_compile_with_probes(text, unit.arguments, compiler, directory / f"unit{index}.i", traced))
        if constants:
            _specialise(objects[-1], unit.arguments, compiler, constants)

    # Only a linked file has final debug information, and only that tells the variables from the functions.
    flags, objects = units[0].arguments, [*objects, *built]
    first = _link(objects, flags, compiler, directory, {}, whole)
    types, externs, size = read_types(first.elf), {}, 0
    for name in sorted(first.outside):
        if name in types and not isinstance(types[name], Prototype):
            externs[name] = addresses.EXTERNS + size
            size += (types[name].size or _UNSIZED_EXTERN) + 63 & ~63
    image = _link(objects, flags, compiler, directory, externs, whole) if externs else first
    # The event loop is part of a whole domain, so a scenario has no deferred signal to clear.
    types = {name: type_ for name, type_ in types.items() if not (whole and name == "microkit_have_signal")}
    return image, Interface(types, externs, size, is_traced=traced, is_whole=whole)


def build_pancake(
    translation: Translation, program: Program, backend: Backend, interface: Interface, compiler: Compiler,
    directory: Path, traced: bool,
) -> Image:  # fmt: skip
    flags = [*translation.glue_flags, *_BARE]
    glue = write_glue(translation, directory)
    texts = [_preprocess(glue, flags, compiler, traced, interface.is_whole)] if translation.glue else []
    objects = [
        *assemble_stubs(translation, compiler, directory),
        *(_compile(text, flags, compiler, directory / "glue.i", traced) for text in texts),
        *backend.build(program, translation.target, compiler, flags if traced else [*flags, "-g0"], directory),
    ]
    return _link(objects, flags, compiler, directory, interface.externs)


def _preprocess(path: Path, flags: Sequence[str], compiler: Compiler, traced: bool, whole: bool) -> str:
    level = "-O0" if traced else "-O2"
    text = compiler.run([*flags, level, "-w", "-E", path], f"read {path.name}").decode("latin-1")
    if whole or not traced:  # a stub's barrier is found as an instruction, so the C's is too
        return text
    return f"void {ASSEMBLY}(const char *);\n" + _ASSEMBLY_WITHOUT_OPERANDS.sub(_announce_assembly, text)


def _announce_assembly(match: re.Match[str]) -> str:
    """A barrier leaves no trace in memory, so it becomes a call. Without `volatile` or a colon it may be a label."""
    if not (match["volatile"] or match["colons"]):
        return match[0]
    text = "".join(re.findall(_STRING, re.sub(r"\n#.*", "", match["text"])))
    line_ends = "".join(re.findall(r"\n(?:#.*\n)*", match[0]))
    return f"{ASSEMBLY}({text}){line_ends}"


def _compile(text: str, flags: Sequence[str], compiler: Compiler, path: Path, traced: bool) -> Path:
    path.write_bytes(text.encode("latin-1"))
    mode = [*_TRACED, *(_CLANG_TRACED if compiler.is_clang else _GCC_TRACED)] if traced else ["-O2"]
    # The line table must name the real files, so the maps that shorten __FILE__ stop at the preprocessor.
    kept = [flag for flag in flags if not flag.startswith("-ffile-prefix-map")]
    return compiler.compile(path, [*kept, *_BARE, *mode], path.with_suffix(".o"))


def _specialise(built: Path, flags: Sequence[str], compiler: Compiler, constants: Configuration) -> None:
    """Compile an object again, with the variable in each section made a constant before LLVM optimises it."""
    options = [*(flag for flag in flags if not flag.startswith("-ffile-prefix-map")), *_BARE, "-O2"]
    unoptimised = [*options, "-w", "-S", "-emit-llvm", "-Xclang", "-disable-llvm-passes", str(built.with_suffix(".i"))]
    code = compiler.run([*unoptimised, "-o", "-"], "read the C").decode("latin-1")
    for section, content in constants:
        escaped = "".join(f"\\{byte:02x}" for byte in content)
        value = f'constant [{len(content)} x i8] c"{escaped}"'
        parts = re.split(rf'\bglobal [^\n]*? zeroinitializer(?=, section "{re.escape(section)}")', code)
        code = value.join(parts)
    built.with_suffix(".ll").write_bytes(code.encode("latin-1"))
    compiler.compile(built.with_suffix(".ll"), options, built)


def _compile_with_probes(text: str, flags: Sequence[str], compiler: Compiler, path: Path, traced: bool) -> Path:
    words = set(re.findall(r"\w+", text))
    names = sorted(undefined_symbols([_compile(text, flags, compiler, path, traced)]) & words)
    while True:
        probes = "".join(f"__attribute__((weak)) __typeof__({name}) *{PROBE}{name};\n" for name in names)
        try:
            return _compile(f'{text}\n# 1 "{PROBE}"\n{probes}', flags, compiler, path, traced)
        except InputError as failure:  # a name that is declared only inside a function
            lines = {d.location.line for d in failure.diagnostics if d.location and d.location.file == PROBE}
            if not lines:
                raise
            names = [name for line, name in enumerate(names, 1) if line not in lines]


def _link(
    objects: list[Path],
    flags: Sequence[str],
    compiler: Compiler,
    directory: Path,
    externs: dict[str, int],
    first_wins: bool = False,
) -> Image:
    undefined = undefined_symbols(objects)
    helpers = set(filter(_COMPILER_HELPER.fullmatch, undefined))
    outside = (undefined - helpers - externs.keys()) | {STOP}
    # At the first link some of these are variables, which must be aligned.
    lines = [".text", *(f".p2align 4\n.globl {name}\n{name}: ret" for name in [RETURN, IDLE, *sorted(outside)])]
    lines += [f".globl {name}\n.set {name}, {address}" for name, address in externs.items()]
    # With neither of these, the linker would put a section of the component's own on the last page of code.
    lines += [".section .rodata", ".byte 0", ".data", ".byte 0"]
    stubs = directory / "outside.s"
    stubs.write_text("\n".join([*lines, '.section .note.GNU-stack,"",%progbits', ""]))
    inputs = [*objects, compiler.compile(stubs, machine_flags(flags), directory / "outside.o")]
    options = ["-nostdlib", "-static", "-no-pie", "-Wl,--build-id=none", f"-Wl,-e,{RETURN}", "-T", str(_SCRIPT)]
    options += ["-Wl,--allow-multiple-definition"] * first_wins
    try:
        compiler.link([*options, *inputs, *(["-lgcc"] if helpers else [])], flags, directory / "image.elf")
    except InputError as failure:
        if "-lgcc" not in str(failure):
            raise
        text = f"the C needs {', '.join(sorted(helpers))} from libgcc, which was not found for this target"
        raise ToolError(text, "compare on the host's architecture, or choose a processor that can do without") from None
    return Image(directory / "image.elf", target.from_flags(flags).architecture, frozenset(outside))
