"""What `c2pnk build` puts in each compiler's and linker's place: python -m THIS JOURNAL TOOL ARGUMENT..."""

import os
import signal
import sys
from pathlib import Path

from c2pnk.cli import failures
from c2pnk.integrate.build import tool
from c2pnk.integrate.build.journal import VARIABLE, Journal


def main(directory: str, program: str, *words: str) -> int:
    journal = Journal(Path(directory))
    del os.environ[VARIABLE]  # what the tool runs in turn, and what we run ourselves, is not part of the user's build
    try:
        return tool.run(journal, program, words)
    except KeyboardInterrupt:
        return 128 + signal.SIGINT
    except Exception as failure:
        diagnostics, status = failures.explain(failure)
        journal.report(diagnostics)
        print(f"c2pnk: stopped {Path(program).name}; the reason follows when the build ends", file=sys.stderr)
        return status


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
