"""Writing a command's results whole or not at all."""

import errno
import os
import tempfile
from collections.abc import Mapping
from pathlib import Path


def write_all(directory: Path, files: Mapping[str, str | bytes]) -> None:
    """Stage every file first, so that a failure leaves what was in `directory` as it was."""
    directory.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=directory, prefix=".c2pnk-") as staging:
        for name, content in files.items():
            if (directory / name).is_dir():
                raise IsADirectoryError(errno.EISDIR, os.strerror(errno.EISDIR), str(directory / name))
            data = content.encode(errors="surrogateescape") if isinstance(content, str) else content
            (Path(staging) / name).write_bytes(data)
        for name in files:
            (Path(staging) / name).replace(directory / name)
