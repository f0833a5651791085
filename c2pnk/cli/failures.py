"""Whatever ends a command early → its diagnostics and its exit status."""

import errno
import os
import re
import traceback

from c2pnk.base.diagnostics import Diagnostic, InputError, Location, ToolError

TRACEBACK_VARIABLE = "C2PNK_TRACEBACK"

# The note that the pipeline adds to an exception on its way out.
_NOTE = re.compile(r"(while .*?) at (.+?):(\d+)(?::(\d+))?")


def explain(failure: Exception) -> tuple[tuple[Diagnostic, ...], int]:
    if os.environ.get(TRACEBACK_VARIABLE):
        traceback.print_exception(failure)
    match failure:
        case InputError():
            return failure.diagnostics, 1
        case ToolError():
            return (failure.diagnostic,), 2
        case MemoryError() | OSError(errno=errno.ENOMEM):
            remedy = "raise the limit that 'ulimit -v' shows, or split the input up"
            return (Diagnostic("error", "memory", "c2pnk ran out of memory", remedy=remedy),), 2
        case OSError():
            where = Location(os.fsdecode(failure.filename)) if failure.filename else None
            return (Diagnostic("error", "file", failure.strerror or str(failure), where),), 1
    return (_internal(failure),), 1


def _internal(failure: Exception) -> Diagnostic:
    found = next(filter(None, map(_NOTE.fullmatch, getattr(failure, "__notes__", ()))), None)
    where = Location(found[2], int(found[3]), int(found[4] or 1)) if found else None
    what = ": ".join(filter(None, (type(failure).__name__, str(failure)[:300])))
    remedy = (
        "this is a fault in c2pnk; please report it with the input, 'c2pnk --version' and the traceback that "
        f"{TRACEBACK_VARIABLE}=1 shows" + ("; --keep-in-c may get round it" if found else "")
    )
    return Diagnostic("error", "internal", f"internal error{f' {found[1]}' if found else ''}: {what}", where, remedy)
