"""`lint` and `layout` on Pancake that a person wrote."""

from dataclasses import replace
from xml.etree import ElementTree

import pytest
from support import ROOT, c2pnk, needs_program
from translating import LEVELS

from c2pnk.integrate.corpus.components import bundled_components
from c2pnk.layout.hand_written import examine
from c2pnk.pipeline import translate

HEAD = "#define word(n) (@base + (n) * @biw)\n#define A 10\n#define B 12\n#define C 13\n"


def found(tmp_path, text, **settings):
    (tmp_path / "x.pnk").write_text(text)
    return [(d.severity, d.code) for d in examine([tmp_path / "x.pnk"], **settings).diagnostics]


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("st word(A + 1), 0;", None),
        ("st word(A + 2), 0;", ("error", "overlap")),
        ("st word(A), <1, 2, 3>;", ("error", "overlap")),
        ("var 3 t = lds 3 word(A);", ("error", "overlap")),
        ("clear(word(A), 1);", None),
        ("clear(word(A), 2);", ("error", "overlap")),
        ("var i = 0; while i < 2 { st word(A + i), 0; i = i + 1; }", None),
        ("var i = 0; while i < 3 { st word(i + A), 0; i = i + 1; }", ("warning", "overlap")),
        ("st word(A + (n & 3)), 0;", ("warning", "overlap")),
        ("st word(A + n), 0;", ("remark", "overlap")),
        ("if n >= 2 { return 0; } st word(A + n), 0;", None),
        ("if n > 2 { return 0; } st word(A + n), 0;", ("warning", "overlap")),
        ("var i = 0; if n { i = -2; } if i >= 0 { st word(C + i), 0; }", None),
        ("peek(word(A));", ("warning", "pancake-address")),
        ("!stw word(A), 0;", ("warning", "pancake-address")),
        ("@f(word(A), 17, 0, 0);", ("error", "overlap")),
        ("@f(word(A), 16, n, 0);", None),
        ("@f(0, n, 0, 0);", ("warning", "outside-heap")),
        ("@f(0, 0, word(500), 97);", ("error", "outside-heap")),
        ("st word(A) + 4, 0;", ("error", "misaligned")),
        ("st word(4), 0;", ("warning", "reserved")),
        ("n = ld32 n;", ("error", "pancake-scope")),
    ],
)
def test_findings(tmp_path, body, expected):
    text = f"""{HEAD}fun clear(1 p, 1 i) {{ st p + i * 8, 0; return 0; }}
        fun peek(1 p) {{ !ldw p, p; return p; }}
        export fun f(1 n) {{ {body} return lds 1 word(B); }}"""
    assert found(tmp_path, text, heap_size=4096) == ([expected] if expected else [])


def test_the_room_of_an_array_and_the_globals_at_the_top(tmp_path):
    text = f"{HEAD}#define D 40\nvar g = 0; fun f(1 n) {{ st word(A + n * 3), g; return lds 1 word(D); }}"
    assert found(tmp_path, text, heap_size=328) == [("error", "outside-heap"), ("remark", "overlap")]
    assert "room for 10 elements before 'D'" in examine([tmp_path / "x.pnk"]).diagnostics[0].text


def test_ld32_of_a_local_that_hides_a_global(tmp_path):
    assert ("error", "pancake-scope") in found(tmp_path, "var p = 0; fun f(1 p) { return ld32 p; }")


@pytest.mark.parametrize(
    ("name", "expected"), [("RING_TAIL_SLOT", []), ("RING_PTR", []), ("RING_HEAD", [("error", "overlap")])]
)
def test_two_names_for_one_offset(tmp_path, name, expected):
    text = f"#define RING_TAIL (lds 1 @base + 64)\n#define {name} @base + 64\n"
    text += f"fun f() {{ st {name}, RING_TAIL; return 0; }}"
    assert found(tmp_path, text) == expected


@needs_program("cpp")
def test_headers_flags_and_files_as_users_save_them(tmp_path):
    (tmp_path / "my inc").mkdir()
    (tmp_path / "my inc/slots.h").write_text("// größe\n#ifdef WIDE\n#define A 12\n#else\n#define A 10\n#endif\n")
    (tmp_path / "util.🥞").write_bytes(b"\xef\xbb\xbf#define word(n) \\\r\n (@base + (n) * 8)\r\n#define B 12")
    (tmp_path / "x.🥞").write_text("#include <slots.h>\nfun f() { st word(A), lds 1 word(B); return 0; }")
    command = ("lint", "util.🥞", "x.🥞", "-I", "my inc")
    assert (
        c2pnk(*command, cwd=tmp_path).stdout == "x: no faults, if the heap has at least 104 bytes (see --heap-size)\n"
    )
    errors = c2pnk(*command, "-DWIDE", cwd=tmp_path).stderr
    assert errors.startswith("util.🥞:3:9: error: 'B' overlaps 'A', in bytes 96 to 103")
    assert "\nx.🥞:2:" in errors


@pytest.mark.parametrize("level", LEVELS)
def test_generated_pancake_has_no_faults(tmp_path, level):
    for component in bundled_components():
        assert {*found(tmp_path, translate(replace(component.request, level=level)).pancake)} <= {("remark", "overlap")}


def test_the_manuals_picture_shows_the_overlap_and_c_memory(tmp_path):
    c2pnk("layout", ROOT / "docs/examples/uart.pnk", "--svg", tmp_path / "x.svg")
    assert (tmp_path / "x.svg").read_text() == (ROOT / "docs/layout.svg").read_text()
    parts = list(ElementTree.parse(tmp_path / "x.svg").getroot())
    line, length, _ = (part for part in parts if part.get("class") == "overlap")
    assert int(line.get("y")) < int(length.get("y")) < int(line.get("y")) + int(line.get("height"))
    assert any(part.get("class") == "shared" for part in parts)
