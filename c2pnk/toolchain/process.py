"""Running an outside tool."""

import subprocess
from collections.abc import Sequence
from pathlib import Path

from c2pnk.base.diagnostics import ToolError


def run_tool(command: Sequence[str | Path], given: bytes = b"") -> subprocess.CompletedProcess[bytes]:
    """Run it to its end with `given` as its input. A tool that cannot be started is a `ToolError`."""
    try:
        return subprocess.run(list(map(str, command)), input=given, capture_output=True, check=False)
    except OSError as failure:
        raise ToolError(f"cannot run {command[0]}: {failure.strerror}", "'c2pnk doctor' lists the tools") from None


def messages(result: subprocess.CompletedProcess[bytes]) -> str:
    return result.stderr.decode(errors="replace").strip()
