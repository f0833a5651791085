"""--print-after and --time-passes."""

import re

import pytest
from support import c2pnk

from c2pnk import pipeline


@pytest.fixture
def translate(tmp_path):
    (tmp_path / "a.c").write_text("long f(long n, long d) { return n / d; }")
    return lambda *options: c2pnk("translate", "a.c", *options, cwd=tmp_path)


@pytest.mark.parametrize(("level", "steps"), [(1, pipeline.READABLE), (2, pipeline.FAST)], ids=["O1", "O2"])
def test_both_list_exactly_the_pipelines_passes(translate, level, steps):
    shown, names = translate(f"-O{level}", "--print-after", "all", "--time-passes").stderr, [s.name for s in steps]
    assert re.findall(r"\*\*\* IR after (\S+) \*\*\*", shown) == names
    assert re.findall(r"%  (\S+)", shown) == [*names, "total"]


def test_only_the_named_passes_are_printed(translate):
    _, first, second = translate("--print-after", "division", "--print-after", "parse").stderr.split("*** IR after")
    assert "return (n / d)" in first
    assert "routine divide_signed n, d" in second


def test_a_pass_that_the_level_lacks(translate):
    result = translate("--print-after", "hoist")
    assert result.returncode and "-O1 has no pass named 'hoist'" in result.stderr
