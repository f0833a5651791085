"""The manual's examples do what it says.

A `c` or `toml` block whose first line is a comment with a file name is saved under that name. The commands of a
`console` block are run, and must print each line that follows them. A `pancake` block must be part of the Pancake
that was written last. A `diff` block that names a file edits it.
"""

import os
import re
import shlex

import pytest
from support import ROOT, c2pnk, needs_program, needs_sddf

from c2pnk.base.diagnostics import OPTIONAL_CODES
from c2pnk.pancake.check import check_text

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"^```(\w+)\n(.*?)^```", re.MULTILINE | re.DOTALL)
BLOCK_TO_RUN = re.compile(r"```pancake|--print-after parse")


def squeezed(text):
    return re.sub(r"[ \t]+", " ", text).strip()


def run_commands(block, directory):
    for command, expected in re.findall(r"^\$ c2pnk (.*)\n((?:[^$].*\n)*)", block, re.MULTILINE):
        result = c2pnk(*shlex.split(command), cwd=directory)
        assert result.returncode == 0, result.stderr
        for line in expected.splitlines():
            assert squeezed(line) in squeezed(result.stderr + result.stdout)


def apply(diff, directory):
    name, _, hunks = diff.partition("\n")
    file = directory / name.removeprefix("--- ").strip()
    for hunk in hunks.split("@@\n"):
        old, new = ("".join(line[1:] for line in hunk.splitlines(True) if line[0] != other) for other in "+-")
        assert file.read_text().count(old) == 1
        file.write_text(file.read_text().replace(old, new))


@needs_program("cc")
@pytest.mark.parametrize(
    "page", [page for page in PAGES if BLOCK_TO_RUN.search(page.read_text())], ids=lambda p: p.name
)
def test_examples(page, tmp_path):
    for kind, block in BLOCK.findall(page.read_text()):
        if named := re.match(r"(?:/\*|#) (\w+\.(?:c|toml))\b", block):
            (tmp_path / named[1]).write_text(block)
        elif kind == "console":
            run_commands(block, tmp_path)
        elif kind == "diff" and block.startswith("--- "):
            apply(block, tmp_path)
        elif kind == "pancake":
            if not list(tmp_path.rglob("*.pnk")):
                c2pnk("translate", *tmp_path.glob("*.c"), cwd=tmp_path)
            assert block.strip() in max(tmp_path.rglob("*.pnk"), key=lambda path: path.stat().st_mtime).read_text()


def test_the_readmes_first_command(tmp_path):
    command = shlex.split(re.search(r"^scripts/c2pnk (.*) -o out$", PAGES[0].read_text(), re.MULTILINE)[1])
    assert c2pnk(*command, "-o", tmp_path, cwd=ROOT).returncode == 0
    assert "export fun c2pnk_notified" in (tmp_path / "ethernet.pnk").read_text()


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for file, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", BLOCK.sub("", page.read_text())):
        text = (page.parent / file if file else page).read_text()
        headings = re.findall(r"^#+ (.*)", text, re.MULTILINE)
        assert not anchor or anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]


@needs_sddf
def test_the_tutorials_command_for_a_real_driver(tmp_path):
    command = re.search(r"^c2pnk (translate .*?)^```", (ROOT / "docs" / "tutorial.md").read_text(), re.M | re.S)[1]
    result = c2pnk(*shlex.split(os.path.expandvars(command.replace("\\\n", ""))), cwd=tmp_path)
    assert "0 left in C" in result.stdout, result.stderr


def test_the_codes_that_options_take_are_those_of_warnings():
    text = (ROOT / "docs" / "diagnostics.md").read_text()
    rows = re.findall(r"^\| (`.*?) \| (?:warning|remark|either) \|", text, re.MULTILINE)
    assert set(re.findall(r"[a-z-]+", " ".join(rows))) == set(OPTIONAL_CODES)


def test_every_diagnostic_code_is_listed():
    source = "\n".join(path.read_text() for path in (ROOT / "c2pnk").rglob("*.py"))
    codes = set(re.findall(r'(?:Diagnostic\(\s*[\w"]+,|\berror\()\s*"([a-z-]+)",', source))
    codes |= set(re.findall(r'"(pancake-[a-z]+)",', source))
    assert len(codes) > 30
    assert codes - set(re.findall(r"`([a-z-]+)`", (ROOT / "docs" / "diagnostics.md").read_text())) == set()


def test_the_primers_example_is_pancake():
    assert check_text(re.search(r"```\n(.*?)```", (ROOT / "docs" / "pancake.md").read_text(), re.S)[1], "x.pnk") == []
