"""Output follows the size of the input, and so do reports. benchmarks/scaling.py has the times."""

import subprocess

import pytest
from support import needs_program
from translating import LEVELS, faults, request, run, translated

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


@pytest.mark.parametrize("level", LEVELS)
def test_the_locals_that_a_remark_names_can_be_marked(tmp_path, level):
    text = """#include <c2pnk.h>
        volatile int yes = 1; PNK_SHARED int far = 5;
        static int pick(int *p) { int own = *p + 5; return *(yes ? &own : p); }
        int main(void) { int first = 7; return pick(yes ? &first : &far); }"""
    (cause,) = translated(tmp_path, text, level=level).report["address_tests"]
    assert sorted(cause["to_mark"]) == ["main.first", "pick.own"]
    (file := tmp_path / "a.toml").write_text('version = 1\nglobals."pick.own".shared = true')
    marked, settings = text.replace("int first", "PNK_SHARED int first"), {"level": level, "annotations": (file,)}
    assert translated(tmp_path, marked, **settings).report["address_tests"] == []
    assert run(request(tmp_path, marked, **settings))[1] == 12


def test_main_is_the_first_declaration(tmp_path):
    """As it is defined, cake's search for it takes time that is exponential in the number before it."""
    pancake = translated(tmp_path, "static long total; long f(long x) { return total += x; }").pancake
    assert pancake.index("fun main(") < pancake.index("var 1 total")


@needs_program("cc")
@pytest.mark.parametrize("level", LEVELS)
def test_a_very_long_block_is_split_and_does_the_same(tmp_path, level):
    steps = "".join(
        f"x = x * y + {n}; if (x & 4) z ^= x >> 7; y += late;" + "late = z;" * (n == 70) for n in range(100)
    )
    text = f"""static unsigned long f(unsigned long x, unsigned long y, int depth) {{
            unsigned long z = 1, late = 2, kept = x + 5;
            for (int turn = 0; turn < 2; turn++) {{ if (depth) y += f(x, y, 0); {steps} }}
            return x ^ z ^ kept;
        }}
        int main(int count, char **words) {{ return f(count, 3, 1) % 101; }}"""
    assert "fun f_from_line_3" in translated(tmp_path, text, level=level).pancake
    subprocess.run(["cc", "unit.c"], cwd=tmp_path, check=True)
    assert run(request(tmp_path, text, level=level))[1] == subprocess.run([tmp_path / "a.out"], check=False).returncode
