"""A translation is read back before anyone gets it: the Pancake by our checker, and the glue by clang."""

from pathlib import Path

from c2pnk.diagnostics import Diagnostic, InputError
from c2pnk.frontend.parsing import parse
from c2pnk.ir.verify import BrokenRule, is_verifying
from c2pnk.pancake.check import check_text
from c2pnk.request import Translation


def check(translation: Translation) -> None:
    found = check_text(translation.pancake, f"{translation.name}.pnk")
    for fault in found:
        if fault.code == "pancake-limit":
            raise InputError(
                [Diagnostic("error", "limit", fault.text, remedy="split the function that nests so deeply")]
            )
        if fault.severity == "error" or is_verifying():
            line = translation.pancake.splitlines()[fault.location.line - 1].strip() if fault.location else ""
            raise BrokenRule(f"the generated Pancake is wrong: {fault.text}, in `{line}`")
    # The glue is not in the sources' directory, and neither is this.
    place = Path(__file__).parent / "glue.c"
    text = translation.glue.removesuffix(f'#include "{translation.name}_layout.h"\n') + translation.layout_header
    errors = [d for d in parse(place, translation.glue_flags, text)[1] if d.severity == "error"]
    if errors:
        fault, lines = errors[0], text.splitlines()
        own = fault.location and fault.location.file.endswith("glue.c")
        where = f"in `{lines[fault.location.line - 1].strip()}`" if own and fault.location else f"at {fault.location}"
        message = f"the C that remains does not compile: {fault.text}, {where}"
        remedy = "keep the function that it comes from in C with --keep-in-c, or the global with PNK_SHARED"
        raise InputError([Diagnostic("error", "glue", message, remedy=remedy)])
