"""`c2pnk prove`, as a user meets it."""

import json
import subprocess
import sys

import z3
from support import ROOT, c2pnk

SOURCE = """void use(unsigned);
static unsigned scale(unsigned x) { return x * 3; }
void init(void) { use(0); }
void notified(unsigned ch) {
    if (ch < 40)
        use(scale(ch) & 255);
}
"""


def test_a_proof_is_recorded_and_a_second_solver_agrees(tmp_path):
    (tmp_path / "my unit.c").write_bytes(b"\xef\xbb\xbf" + SOURCE.replace("\n", "\r\n").encode())
    result = c2pnk(
        "prove", "my unit.c", "--name", "u", "-O2", "-o", "out", "--smt", "smt", "--format", "json", cwd=tmp_path
    )
    assert result.returncode == 0, result.stdout
    rows = json.loads(result.stdout)["rows"]
    assert {row["function"]: row["verdict"] for row in rows} == dict.fromkeys(["init", "notified", "scale"], "proved")
    record = json.loads((tmp_path / "out" / "u.report.json").read_text())["proof"]
    assert record["ok"] and len(record["hashes"]["c"][0]) == len(record["hashes"]["pancake"]) == 64
    queries = list((tmp_path / "smt").iterdir())
    assert queries
    for query in queries:
        solver = z3.Solver()
        solver.from_file(str(query))
        assert solver.check() == z3.unsat


def test_a_refutation_shows_both_lines_and_the_values(tmp_path):
    (tmp_path / "u.c").write_text(SOURCE)
    assert c2pnk("translate", "u.c", cwd=tmp_path).returncode == 0
    (tmp_path / "edited.pnk").write_text((tmp_path / "u.pnk").read_text().replace("<+ 40", "<+ 39"))
    result = c2pnk("prove", "u.c", "--pancake", "edited.pnk", cwd=tmp_path)
    assert result.returncode == 1
    assert "u.c:6:" in result.stderr and "edited.pnk:" in result.stderr
    assert "after init(), notified(39): the C makes the call use(0x75)" in result.stderr
    assert [line.split()[:2] for line in result.stdout.splitlines()[1:3]] == [
        ["init", "proved"],
        ["notified", "refuted"],
    ]
    assert c2pnk("prove", "u.c", "--pancake", "edited.pnk", "--function", "init", cwd=tmp_path).returncode == 0


def test_nothing_is_built_that_is_not_proved(tmp_path):
    (tmp_path / "v.c").write_text(SOURCE)
    result = c2pnk("compile", "v.c", "--prove", "--backend", "stand-in", "--format", "json", cwd=tmp_path)
    assert json.loads(result.stdout)["report"]["proof"]["ok"] and (tmp_path / "v.o").exists()
    assert c2pnk("translate", "v.c", cwd=tmp_path).returncode == 0
    (tmp_path / "edited.pnk").write_text((tmp_path / "v.pnk").read_text().replace("<+ 40", "<+ 39"))
    wrong = ("--prove", "--backend", "stand-in", "--pancake", "edited.pnk")
    result = c2pnk("compile", "v.c", *wrong, "-o", "wrong.o", cwd=tmp_path)
    assert result.returncode == 1 and "[refuted]" in result.stderr and not (tmp_path / "wrong.o").exists()
    (tmp_path / "main.c").write_text("void notified(unsigned); void use(unsigned x) {} int main(void) { notified(1); }")
    (tmp_path / "Makefile").write_text("v: v.o main.o")
    (tmp_path / "v.o").unlink()
    result = c2pnk("build", "--translate", "v.c", *wrong, "--", "make", cwd=tmp_path)
    assert result.returncode == 1 and "[refuted]" in result.stderr and not (tmp_path / "v").exists()


def test_the_corpus_counts_what_is_proved():
    (row,) = json.loads(c2pnk("corpus", "--prove", "--only", "copy", "--format", "json").stdout)["rows"]
    assert row["ok"] and row["functions"] == row["proved"] > 10


def test_wrong_usage_and_no_time(tmp_path):
    (tmp_path / "u.c").write_text(SOURCE)
    result = c2pnk("prove", "u.c", "--function", "scal", cwd=tmp_path)
    assert result.returncode == 2 and "scale" in result.stderr
    result = c2pnk("prove", "u.c", "--timeout", "0.000001", cwd=tmp_path)
    assert result.returncode == 1 and "raise --timeout" in result.stderr and "0 of 3" in result.stdout


def test_a_sample_of_mutants():
    result = subprocess.run(
        [sys.executable, "-m", "fuzz.mutants", "1", "20", "--no-play"], cwd=ROOT, capture_output=True, text=True
    )
    assert result.returncode == 0 and " refuted" in result.stdout, result.stdout + result.stderr
