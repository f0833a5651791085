"""The code is laid out as docs/code.md says."""

import ast
import re

from support import ROOT, c2pnk


def imported_parts(path):
    for node in ast.walk(ast.parse(path.read_text())):
        if isinstance(node, ast.ImportFrom):
            yield from (f"{node.module}.{alias.name}".split(".")[:2] for alias in node.names)


def test_a_part_imports_only_those_above_it():
    rows = re.findall(r"^\| (`.*?) \|", (ROOT / "docs" / "code.md").read_text(), re.MULTILINE)
    order = [name for row in rows for name in re.findall(r"`(\w+)(?:/|\.py)`", row)]
    for path in (ROOT / "c2pnk").rglob("*.py"):
        part = path.relative_to(ROOT / "c2pnk").parts[0].removesuffix(".py")
        used = {name for package, name in imported_parts(path) if package == "c2pnk"}
        if not part.startswith("__"):
            assert used <= set(order[: order.index(part) + 1]), path
        if part != "frontend":
            assert "clang" not in {package for package, _ in imported_parts(path)}, path


def test_the_ir_can_be_printed(tmp_path):
    (tmp_path / "twice.c").write_text("long twice(long x) { return x + x; }")
    result = c2pnk("lint", tmp_path / "twice.c", env={"C2PNK_PRINT_IR": "1"})
    assert "function twice(x.0)\n  return (x.0 + x.0)\n" in result.stderr
