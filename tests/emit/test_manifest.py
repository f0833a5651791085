"""The manifest says what is in the Pancake, and survives the report's file."""

import json
from dataclasses import replace

import pytest
from translating import LEVELS, request, translated

from c2pnk.manifest import Manifest
from c2pnk.pipeline import translate

SOURCE = """#include <c2pnk.h>
void show(long *);
static long table[2] = {7}, lent, *cursor = &table[1];
PNK_FROZEN static long limit;
void init(void) { limit = *cursor++; }
void notified(unsigned ch) {
    for (long i = 0; i < limit; i++)
        table[i] += ch;
    show(&lent);
}
"""


def reloaded(translation):
    return Manifest.of(json.loads(translation.files()["unit.report.json"]))


@pytest.mark.parametrize("level", LEVELS)
def test_it_is_read_back_whole_and_fits_the_text(tmp_path, level):
    translation = translated(tmp_path, SOURCE, level=level)
    manifest, lines = reloaded(translation), ["", *translation.pancake.splitlines()]
    assert manifest.as_data() == translation.report["manifest"]
    assert all(f"fun {function.name}(" in lines[function.line] for function in manifest.functions)
    assert {function.role for function in manifest.functions} >= {"init", "event"}
    ((line, at),) = (loop for function in manifest.functions for loop in function.loops.items())
    assert (lines[int(line)].split()[0], at) == ("while", "unit.c:7")
    assert "unit.c:8" in manifest.lines.values()

    objects = {item.name: item for item in manifest.objects}
    assert (objects["table"].numbers, objects["cursor"].addresses) == ({"0": 7}, {"0": ("table", 8)})
    assert (objects["table"].home, objects["lent"].home) == ("heap", "C memory")
    assert f"#define {objects['table'].symbol} {objects['table'].offset}" in " ".join(translation.pancake.split())
    assert all(item.at or item.name in ("ffi_buffer", "mailbox") for item in manifest.objects)
    assert [(call.detail, call.arguments) for call in manifest.foreign] == [("show", 1)]
    assert [(promise.kind, promise.subject) for promise in manifest.promises] == [("frozen", "limit")]


def test_that_of_edited_pancake_has_its_lines(tmp_path):
    edited = tmp_path / "edited.pnk"
    edited.write_text(
        translated(tmp_path, SOURCE).pancake.replace("\nfun init", "\nfun mine() { return 0; }\nfun init")
    )
    lines = ["", *edited.read_text().splitlines()]
    functions = reloaded(translate(replace(request(tmp_path, SOURCE), pancake=edited))).functions
    assert all(f"fun {function.name}(" in lines[function.line] for function in functions)
    assert {function.name: function.at for function in functions}.items() >= {("mine", None), ("init", "unit.c:5")}


def test_a_report_without_one_or_with_a_damaged_one(tmp_path):
    assert Manifest.of({"format": 1}) is None
    with pytest.raises(ValueError, match=r"damaged.*objects"):
        Manifest.of({"manifest": {**translated(tmp_path, SOURCE).report["manifest"], "objects": 3}})
