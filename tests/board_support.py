"""What the tests that build and boot images share."""

import json
import os
from pathlib import Path

import pytest
from support import c2pnk

from c2pnk.base.diagnostics import ToolError
from c2pnk.toolchain.qemu import find_qemu


def _why_no_qemu():
    try:
        find_qemu()
    except ToolError as failure:
        return str(failure)
    return ""


_NO_QEMU = _why_no_qemu()
needs_qemu = pytest.mark.skipif(bool(_NO_QEMU), reason=_NO_QEMU)
long_test = pytest.mark.skipif(not os.environ.get("C2PNK_LONG_TESTS"), reason="long; set C2PNK_LONG_TESTS=1")


def path_in(variable):
    return Path(os.environ[variable]).absolute()


def succeed(*arguments, **settings):
    """Run a command that must work, and return its JSON."""
    command, *rest = arguments
    result = c2pnk(command, "--format", "json", *rest, timeout=3600, **settings)
    assert result.returncode == 0, result.stdout[-4000:] + result.stderr[-4000:]
    return json.loads(result.stdout)
