"""The layout lint, the map and the layout header."""

import json
import subprocess
from xml.etree import ElementTree

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import CASES, c2pnk, needs_program
from translating import faults, request, run, translated

from c2pnk.base.files import write_all
from c2pnk.pipeline import examine

TYPES = {1: "char", 2: "short", 4: "int", 8: "long"}
PACKED = """#include <c2pnk.h>
    #include <stdio.h>
    PNK_HEAP(40) static char a = 1; PNK_HEAP(41) static char b = 2; PNK_HEAP(42) static short c = -3;
    PNK_HEAP(44) static int d = 4; PNK_HEAP(48) static short e[3] = {5, 6, 7}; PNK_HEAP(54) static short f = 8;
    static int loose[3] = {9, 10, 11};
    int main(void) {
        for (int i = 0; i < 3; i++) a++, c *= 2, d -= 5, e[i] += loose[i];
        printf("%d %d %d %d %d %d %d\\n", a, b, c, d, e[0], e[2], f);
    }"""


@pytest.mark.parametrize("path", sorted((CASES / "layout").glob("*.c")), ids=lambda path: path.stem)
def test_each_fault_is_named(path):
    result = c2pnk("lint", path, "--format", "json")
    said = " ".join(found["message"] for found in json.loads(result.stdout)["diagnostics"])
    assert result.returncode == 1
    for word in path.read_text().splitlines()[0].removeprefix("/* mentions:").removesuffix("*/").split():
        assert word in said


def test_translate_lints_first_and_writes_nothing(tmp_path):
    result = c2pnk("translate", CASES / "layout" / "misaligned.c", "-o", tmp_path)
    assert (result.returncode, list(tmp_path.iterdir())) == (1, [])


@needs_program("cc")
@pytest.mark.parametrize("level", [1, 2])
def test_a_tightly_packed_layout_is_valid_and_runs(tmp_path, level):
    assert faults(tmp_path, PACKED) == []
    assert run(request(tmp_path, PACKED, level=level))[0] == "4 2 -24 -11 14 18 8\n"


pins = st.lists(st.tuples(st.integers(-8, 120), st.sampled_from(list(TYPES)), st.integers(1, 4)), max_size=6)


@settings(max_examples=60, derandomize=True, deadline=None, database=None)
@given(pins)
def test_the_lint_agrees_with_a_map_of_every_byte(tmp_path_factory, objects):
    text = "".join(f"PNK_HEAP({at}) {TYPES[size]} g{n}[{count}];\n" for n, (at, size, count) in enumerate(objects))
    text = f"#include <c2pnk.h>\n{text}static int loose[3]; int pick(int i) {{ return loose[i]++; }}"
    lowered = examine(request(tmp_path_factory.mktemp("pins"), text))
    owned = [set(range(at, at + size * count)) for at, size, count in objects]
    expected = [("overlap", {i, j}) for j in range(len(owned)) for i in range(j) if owned[i] & owned[j]]
    expected += [("reserved", {n}) for n, taken in enumerate(owned) if min(taken) < 40]
    expected += [("misaligned", {n}) for n, (at, size, _) in enumerate(objects) if at % size]
    found = [(d.code, {n for n in range(len(objects)) if f"'g{n}'" in d.text}) for d in lowered.diagnostics]
    assert sorted((code, sorted(who)) for code, who in found) == sorted((code, sorted(who)) for code, who in expected)
    taken = set(range(40)).union(*owned)
    for place in lowered.heap.placed.values():
        if not place.symbol.pins:
            assert taken.isdisjoint(range(place.offset, place.end))
            taken |= set(range(place.offset, place.end))


def test_pins_conflict_across_files(tmp_path):
    first, second = "#include <c2pnk.h>\nPNK_HEAP(64) int n[2];", "#include <c2pnk.h>\nPNK_HEAP(72) extern int n[2];"
    (found,) = faults(tmp_path, first, second)
    assert (found.code, found.location.file.endswith("unit2.c"), found.notes[0][0].line) == ("conflict", True, 2)


def test_the_table_gives_homes_reasons_and_gaps(tmp_path):
    source = tmp_path / "map.c"
    source.write_text("""#include <c2pnk.h>
        PNK_HEAP(128) static int pinned; static int placed[4], count; static char text[8]; void use(char *);
        void init(void) { placed[count++] = pinned; use(text); }""")
    rows = {row["name"]: row for row in json.loads(c2pnk("layout", source, "--format", "json").stdout)["rows"]}
    assert (rows["pinned"]["offset"], rows["pinned"]["pinned"], rows["placed"]["pinned"]) == (128, True, False)
    assert (rows["count"]["home"], rows["text"]["home"], rows[""]["home"]) == ("pancake global", "C memory", "gap")
    assert "reaches the foreign call use" in c2pnk("layout", source).stdout


def test_the_picture_marks_overlaps_and_keeps_text_as_text(tmp_path):
    source, picture = CASES / "layout" / "array_runs_into_scalar.c", tmp_path / "map.svg"
    result = c2pnk("layout", source, "--svg", picture, "--name", "<b>&")
    root = ElementTree.parse(picture).getroot()
    assert (result.returncode, "OVERLAPS tail" in result.stdout) == (1, True)
    assert sum(part.get("class") == "overlap" for part in root) == 2
    assert "<b>&" in "".join(root.itertext())


@needs_program("cc")
@pytest.mark.parametrize(
    ("fields", "complaint"),
    [("int head, tail;", None), ("int tail, head;", "has moved"), ("int head, tail, more;", "has changed size")],
)
def test_the_header_breaks_the_build_when_a_type_drifts(tmp_path, fields, complaint):
    source = "#include <c2pnk.h>\nstruct ring { int head, tail; }; PNK_HEAP(64) struct ring r; void init(void) {}"
    write_all(tmp_path, translated(tmp_path, source).files())
    (tmp_path / "user.c").write_text(f"""struct ring {{ {fields} }};
        #include "unit_layout.h"
        _Static_assert(UNIT_r_OFFSET == 64 && UNIT_r_SIZE == 8, "");
        int tail(void) {{ return UNIT_r.tail; }}""")
    result = subprocess.run(["cc", "-c", "user.c"], cwd=tmp_path, capture_output=True, text=True, check=False)
    assert complaint in result.stderr if complaint else result.returncode == 0
