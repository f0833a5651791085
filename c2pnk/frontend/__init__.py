"""From C to the IR. The only package that imports clang."""

from pathlib import Path

from clang.cindex import Config
from clang.cindex import __file__ as _bindings

# Only the pinned library will do, whichever one the LIBCLANG_ variables name for other programs.
_NATIVE = Path(_bindings).resolve().parent / "native"
Config.library_file, Config.library_path, Config.resource_dir = None, str(_NATIVE), str(_NATIVE / "resource")
