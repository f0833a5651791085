"""Output follows the size of the input, and so do reports. benchmarks/scaling.py has the times."""

import pytest
from translating import LEVELS, faults, translated

SHAPES = {
    "cases": ("switch (x) {{ {} }}", "case {n}: use({n});"),
    "labels": ("{}", "at{n}: if (use({n})) goto at{other};"),
    "loops": ("{}", "for (int i = 0; i < x; i++) use(i + {n});"),
}


@pytest.mark.parametrize("level", LEVELS)
@pytest.mark.parametrize("shape", SHAPES)
def test_output_is_linear(tmp_path, shape, level):
    def size(count):
        whole, part = SHAPES[shape]
        code = whole.format(" ".join(part.format(n=n, other=(n * 7 + 3) % count) for n in range(count)))
        return len(translated(tmp_path, f"int use(int); void f(int x) {{ {code} }}", level=level).pancake)

    assert size(48) < 5 * size(12)


@pytest.mark.parametrize("value", ["{[0 ... 200000] = 1}", f'"{"x" * (4 << 20)}"'], ids=["range", "text"])
def test_a_huge_initialiser_is_refused(tmp_path, value):
    assert [d.code for d in faults(tmp_path, f"char big[] = {value}; int f(int i) {{ return big[i]; }}")] == ["limit"]


def test_address_tests_are_grouped_by_the_objects_that_cause_them(tmp_path):
    text = """extern int outside[4];
        static int one[4], two[4], apart[4];
        int f(int n) {
            int *p = n ? one : outside, *q = n > 1 ? p : two, *r = n ? apart : outside;
            p[1] = n;
            q[2] = n;
            return r[n];
        }"""
    translation = translated(tmp_path, text)
    found = [(cause["objects"], cause["sites"]) for cause in translation.report["address_tests"]]
    assert found == [(["one", "two"], ["unit.c:5", "unit.c:6"]), (["apart"], ["unit.c:7"])]
    assert [d.remedy.partition(" PNK_SHARED")[0] for d in translation.diagnostics] == [
        "mark 'one', 'two'",
        "mark 'apart'",
    ]
    marked = "#include <c2pnk.h>\n" + text.replace("static int", "PNK_SHARED static int")
    assert translated(tmp_path, marked).report["address_tests"] == []


def test_main_is_the_first_declaration(tmp_path):
    """cake's search for it takes time that is exponential in the number before it."""
    pancake = translated(tmp_path, "static long total; long f(long x) { return total += x; }").pancake
    assert pancake.index("fun main(") < pancake.index("var 1 total")
