"""What has changed since the corpus was last written, and what its list has missed."""

import difflib
import json
import os
import re
from collections.abc import Iterator, Mapping, Sequence
from fnmatch import fnmatchcase
from itertools import islice
from pathlib import Path

from c2pnk.base.diagnostics import Diagnostic, Location
from c2pnk.base.ownership import unsealed
from c2pnk.integrate.corpus.listing import FILE_NAME, Listing

_DIFF_LINES = 14
_REMEDY = "if the change is meant, run the same command without --check, and commit the result"
_ENTRY_POINT = re.compile(rb"^\w[\w \t]*\s(notified|protected|init)\s*\([^;{)]*\)\s*\{", re.MULTILINE)


def differences(name: str, files: Mapping[Path, str], left_in_c: Sequence[str]) -> Iterator[Diagnostic]:
    """One diff for a component: that of its first file that differs, which is the Pancake if that does."""
    kept = {path: path.read_bytes().replace(b"\r\n", b"\n") for path in files if path.is_file()}
    changed = [path for path, text in files.items() if kept.get(path) != text.encode(errors="surrogateescape")]
    if not changed:
        return
    report = next((content for path, content in kept.items() if path.suffix == ".json"), b"")
    if lost := [function for function in left_in_c if function in _translated(report)]:
        text = f"{name}: these were Pancake, and have gone back to C: {', '.join(lost)}"
        yield Diagnostic("error", "changed", text, Location(str(changed[0])))
    if changed[0] not in kept:
        yield Diagnostic("error", "changed", f"{name}: this file is missing", Location(str(changed[0])), _REMEDY)
        return
    sides = (kept[changed[0]], files[changed[0]].encode(errors="surrogateescape"))
    old, new = (unsealed(side).decode(errors="replace").splitlines() for side in sides)
    diff = list(islice(difflib.unified_diff(old, new, n=1, lineterm=""), 2, None))
    shown = [*diff[:_DIFF_LINES], *([f"... and {len(diff) - _DIFF_LINES} more lines"] if diff[_DIFF_LINES:] else [])]
    line = next((number for number, pair in enumerate(zip(old, new, strict=False), 1) if pair[0] != pair[1]), 0)
    text = f"{name}: the translation differs in {', '.join(path.name for path in changed)}"
    yield Diagnostic("error", "changed", "\n  ".join([text, *shown]), Location(str(changed[0]), line, 1), _REMEDY)


def _translated(report: bytes) -> list[str]:
    try:
        return [function["name"] for function in json.loads(report)["functions"]["translated"]]
    except (ValueError, KeyError, TypeError):
        return []


def left_over(directory: Path, names: Sequence[str]) -> Iterator[Diagnostic]:
    for report in sorted(directory.rglob("*.report.json")):
        if str(report.parent.relative_to(directory)) not in names:
            where = Location(str(report.parent))
            yield Diagnostic("error", "changed", "this is of no listed component", where, "delete it, or list it again")


def unlisted(sddf: Path, listed: Listing) -> Iterator[Diagnostic]:
    sources = {source.resolve() for entry in listed.entries.values() for source in entry.sources}
    root = sddf.resolve()
    for path in sorted({*root.glob("drivers/**/*.c"), *root.glob("*/components/**/*.c")}):
        is_known = path.resolve() in sources or any(fnmatchcase(str(path), str(glob)) for glob in listed.skipped)
        if not is_known and path.is_file() and _ENTRY_POINT.search(path.read_bytes()):
            remedy = f"add it to {FILE_NAME}, as a component or under 'skip'"
            where = Location(os.path.relpath(path))
            yield Diagnostic(
                "warning", "unlisted", "this component is in no list, so it is not translated", where, remedy
            )
