"""Writing a command's results whole or not at all, and never over an input."""

import errno
import os
import shutil
import signal
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from c2pnk.base.diagnostics import Location, error


def write_all(directory: Path, files: Mapping[str, str | bytes], inputs: Iterable[Path] = ()) -> None:
    write_files({directory / name: content for name, content in files.items()}, inputs)


def write_files(files: Mapping[Path, str | bytes], inputs: Iterable[Path] = ()) -> None:
    """Stage every file first, so that a failure or an interruption leaves what was there as it was."""
    refuse_inputs(files, inputs)
    staged: dict[Path, Path] = {}
    try:
        for path, content in files.items():
            data = content.encode(errors="surrogateescape") if isinstance(content, str) else content
            if path.is_dir():
                raise IsADirectoryError(errno.EISDIR, os.strerror(errno.EISDIR), str(path))
            if path.exists() and not path.is_file():  # such as /dev/null, which must not be replaced
                path.write_bytes(data)
                continue
            real = Path(os.path.realpath(path))  # a link stays a link
            staged[real] = real.with_name(f".c2pnk-{os.urandom(8).hex()}")
            _stage(staged[real], data, path)
        with _uninterrupted():
            for path in list(staged):
                staged[path].replace(path)
                del staged[path]
    finally:
        for leftover in filter(Path.exists, staged.values()):
            leftover.unlink()


def refuse_inputs(outputs: Iterable[Path], inputs: Iterable[Path]) -> None:
    existing = [path for path in outputs if path.exists()]
    for read in filter(Path.exists, inputs if existing else ()):
        for path in filter(read.samefile, existing):
            text = "this is an input, and the output would overwrite it"
            raise error("overwrite", text, Location(str(path)), "choose another name or directory for the output")


def _stage(temporary: Path, data: bytes, path: Path) -> None:
    try:
        if not temporary.parent.exists():
            temporary.parent.mkdir(parents=True, exist_ok=True)
        temporary.write_bytes(data)
        if path.exists():
            shutil.copymode(path, temporary)
    except OSError as failure:
        raise OSError(failure.errno, failure.strerror, str(path)) from None


@contextmanager
def _uninterrupted() -> Iterator[None]:
    before = signal.pthread_sigmask(signal.SIG_BLOCK, (signal.SIGINT, signal.SIGTERM, signal.SIGHUP))
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)
