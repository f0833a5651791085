"""Debugging data for cake's code: each function's name, and the place in the C that it was made from.

cake gives only where each function starts and ends, so that is as fine as it can be. The code is left as it is.
"""

import os
import re

from c2pnk.base.templates import render
from c2pnk.pancake import tree
from c2pnk.pancake.check import Program

_SYMBOL = re.compile(r"makesym\(cml_(\w+)_\d+, (\d+), (\d+)\)")


def describe(assembly: bytes, program: Program) -> bytes:
    """Assembly to put after cake's."""
    places = {node.name: node.location for node in program.declarations if isinstance(node, tree.Function)}
    places |= {made.function: made.source for made in program.provenance if made.source}
    files: dict[str, int] = {}
    functions = []
    for name, start, size in _SYMBOL.findall(assembly.decode("latin-1")):
        if at := places.get(name):
            file = files.setdefault(os.path.abspath(at.file), len(files) + 1)
            functions.append({"name": name, "start": int(start), "size": int(size), "file": file, "line": at.line})
    if not functions:
        return b""
    functions.sort(key=lambda function: function["start"])
    names = [list(os.fsencode(name)) for name in files]
    return render(__package__, "dwarf.S.j2", functions=functions, files=names).encode()
