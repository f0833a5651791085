"""What the test files share: running the command, and skipping when an outside tool is missing."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
CASES = ROOT / "tests" / "cases"


def needs_variable(name, what):
    return pytest.mark.skipif(not os.environ.get(name), reason=f"{name} does not name {what}")


def needs_program(*names):
    missing = [name for name in names if not shutil.which(name)]
    return pytest.mark.skipif(bool(missing), reason=f"not on PATH: {', '.join(missing)}")


needs_cake = needs_variable("PANCAKE_COMPILER", "the real cake")
needs_sdk = needs_variable("MICROKIT_SDK", "a Microkit SDK")
needs_sddf = needs_variable("SDDF", "an sDDF 0.7.0 checkout")

# Values for --backend.
BACKENDS = ["stand-in", pytest.param("cake", marks=needs_cake)]


def c2pnk(*arguments, cwd=None, env=None, timeout=600):
    """Run the command as a user does."""
    return subprocess.run(
        [sys.executable, "-m", "c2pnk", *map(str, arguments)],
        capture_output=True,
        encoding="utf-8",
        errors="replace",
        cwd=cwd,
        env={**os.environ, **(env or {})},
        timeout=timeout,
        check=False,
    )
