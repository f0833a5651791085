"""The code is laid out as docs/code.md says."""

import ast
import re
from graphlib import TopologicalSorter

from support import CASES, ROOT

from c2pnk import pipeline

MODULES = {
    ".".join(path.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__"): ast.parse(path.read_text())
    for path in (ROOT / "c2pnk").rglob("*.py")
}


def imported(nodes):
    for node in nodes:
        if isinstance(node, ast.ImportFrom):
            names = (f"{node.module}.{alias.name}" for alias in node.names)
            yield from (name if name in MODULES else node.module for name in names)


def test_a_part_imports_only_those_above_it():
    rows = re.findall(r"^\| (`.*?) \|", (ROOT / "docs" / "code.md").read_text(), re.MULTILINE)
    order = [name for row in rows for name in re.findall(r"`(\w+)(?:/|\.py)`", row)]
    for module, tree in MODULES.items():
        part = module.split(".")[1:2]
        used = [name.split(".") for name in imported(ast.walk(tree))]
        if part and part != ["__main__"]:
            assert {name[1] for name in used if name[0] == "c2pnk"} <= set(order[: order.index(*part) + 1]), module
        assert part == ["frontend"] or all(name[0] != "clang" for name in used), module


def test_no_modules_import_each_other_in_a_circle():
    """Imports under TYPE_CHECKING are not run, and are not at the top level."""
    graph = {module: set(imported(tree.body)) & MODULES.keys() for module, tree in MODULES.items()}
    assert len(list(TopologicalSorter(graph).static_order())) == len(MODULES)


def test_every_pass_has_a_case_of_its_own():
    """tests/passes/test_each_pass.py says how to make one."""
    cases = {path.stem for path in (CASES / "passes").glob("*.c")}
    assert cases == {step.name for step in (*pipeline.READABLE, *pipeline.FAST)}
