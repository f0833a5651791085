"""What `c2pnk build` puts in each compiler's and linker's place: python -m THIS JOURNAL TOOL ARGUMENT..."""

import sys
from pathlib import Path

from c2pnk.cli import output
from c2pnk.diagnostics import Diagnostic, InputError, Location, ToolError
from c2pnk.intercept import tool
from c2pnk.intercept.journal import Journal


def main(journal: str, program: str, *words: str) -> int:
    try:
        return tool.run(Journal(Path(journal)), program, words, output.show)
    except InputError as failure:
        output.show(failure.diagnostics)
    except ToolError as failure:
        output.show([failure.diagnostic])
    except OSError as failure:
        where = Location(str(failure.filename)) if failure.filename else None
        output.show([Diagnostic("error", "file", failure.strerror or str(failure), where)])
    except KeyboardInterrupt:
        pass
    return 1


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
