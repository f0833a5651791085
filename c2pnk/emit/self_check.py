"""A translation is read back before anyone gets it: the Pancake by our checker, and the glue by clang."""

from pathlib import Path

from c2pnk.base.diagnostics import Diagnostic, InputError
from c2pnk.emit.glue import c_name
from c2pnk.emit.outputs import Lowered
from c2pnk.frontend import meaning
from c2pnk.frontend.libclang import Kind, Tree
from c2pnk.frontend.parsing import parse
from c2pnk.frontend.symbols import is_definition
from c2pnk.frontend.types import Types
from c2pnk.ir.symbols import Function, Symbol
from c2pnk.ir.verify import BrokenRule, is_verifying
from c2pnk.pancake.check import check_text
from c2pnk.request import Translation


def check(translation: Translation, lowered: Lowered) -> None:
    _check_pancake(translation)
    _check_meanings(_read_glue(translation), lowered)


def _check_pancake(translation: Translation) -> None:
    found = check_text(translation.pancake, f"{translation.name}.pnk")
    for fault in found:
        if fault.code == "pancake-limit":
            raise InputError(
                [Diagnostic("error", "limit", fault.text, remedy="split the function that nests so deeply")]
            )
        if fault.severity == "error" or is_verifying():
            line = translation.pancake.splitlines()[fault.location.line - 1].strip() if fault.location else ""
            raise BrokenRule(f"the generated Pancake is wrong: {fault.text}, in `{line}`")


def _read_glue(translation: Translation) -> Tree:
    # The glue is not in the sources' directory, and neither is this.
    place = Path(__file__).parent / "glue.c"
    text = translation.glue.removesuffix(f'#include "{translation.name}_layout.h"\n') + translation.layout_header
    tree, found = parse(place, translation.glue_flags, text)
    if errors := [d for d in found if d.severity == "error"]:
        fault, lines = errors[0], text.splitlines()
        own = fault.location and fault.location.file.endswith("glue.c")
        where = f"in `{lines[fault.location.line - 1].strip()}`" if own and fault.location else f"at {fault.location}"
        message = f"the C that remains does not compile: {fault.text}, {where}"
        remedy = "keep the function that it comes from in C with --keep-in-c, or the global with PNK_SHARED"
        raise InputError([Diagnostic("error", "glue", message, remedy=remedy)])
    return tree


def _check_meanings(glue: Tree, lowered: Lowered) -> None:
    """What the glue keeps of each file after the first must mean what it did in that file alone."""
    component, plan = lowered.component, lowered.boundary.plan
    in_c = (item for item in component.objects if item.defined and lowered.homes.in_c(item))
    symbols: list[Symbol] = [*in_c, *(s for s in (*plan.inner, *plan.outer, *plan.entered) if isinstance(s, Function))]
    later = [symbol for symbol in dict.fromkeys(symbols) if symbol in component.meanings]
    declared = [node for node in glue.root.children if node.kind in (Kind.FUNCTION, Kind.VARIABLE)] if later else []
    # Of several declarations of a name, the definition wins.
    nodes = {node.spelling: node for node in sorted(declared, key=lambda n: (is_definition(n), bool(n.initialiser)))}
    types = Types(glue, {})
    for symbol in later:
        node = nodes.get(c_name(component, symbol))
        with_text = symbol.defined and symbol not in plan.entered
        if node and meaning.of(node, types, with_text) != component.meanings[symbol](with_text):
            text = f"'{symbol.name}' would change its meaning in the glue, where it follows the files named before it"
            remedy = "give the files the same flags, and the same macros before the headers that they share"
            raise InputError([Diagnostic("error", "glue", text, symbol.location, remedy)])
