"""A few of Csmith's programs, through the same commands as the long runs."""

import shutil
import subprocess
import sys

import pytest
from support import BACKENDS, ROOT, needs_program

pytestmark = needs_program("cc")

needs_csmith = pytest.mark.skipif(
    not shutil.which("csmith") or not list(ROOT.joinpath(shutil.which("csmith")).parents[1].glob("include/csmith*")),
    reason="Csmith or its headers are not installed",
)


def fuzz(module, *arguments):
    command = [sys.executable, "-m", f"fuzz.{module}", "-j1", *map(str, arguments)]
    return subprocess.run(command, cwd=ROOT, capture_output=True, text=True, timeout=1200, check=False)


@needs_csmith
@pytest.mark.parametrize("backend", BACKENDS)
@pytest.mark.parametrize(("level", "first", "last"), [(1, 1, 3), (2, 4, 6)])
def test_csmith_programs_behave_as_they_do_natively(tmp_path, level, first, last, backend):
    result = fuzz("csmith_run", first, last, f"-O{level}", "--backend", backend, "--timeout", 600, "-o", tmp_path)
    assert result.returncode == 0, result.stderr
    assert "(100.0% of" in result.stdout


def test_a_run_tells_its_verdicts_apart_and_resumes(tmp_path):
    programs = tmp_path / "suite"
    programs.mkdir()
    (programs / "fine.c").write_text("int main(void) { /* no double */ return 3; }")
    (programs / "endless.c").write_text("int main(void) { for (;;); }")
    (programs / "floats.c").write_text("volatile long double d = 1.5; int main(void) { return d * 2; }")
    (programs / "differs.c").write_text("int main(void) {\n#ifdef __C2PNK__\nreturn 1;\n#endif\nreturn 0; }")
    arguments = ("directory_run", programs, "--backend", "stand-in", "-o", tmp_path / "out")

    first = fuzz(*arguments)
    assert first.returncode == 1
    assert "without floats: 1 ran, 0 refused, 1 wrong, 0 crashed, 0 timed out, 1 set aside" in first.stdout
    assert "with floats: 0 ran, 1 refused" in first.stdout
    (reason,) = (tmp_path / "out").glob("*/differs.txt")
    assert "exit status 1, not 0" in reason.read_text()

    resumed = fuzz(*arguments)
    assert (resumed.stdout, resumed.stderr) == (first.stdout, "")
    assert "differs: wrong" in fuzz(*arguments, "--retry").stderr


def test_a_program_whose_c_is_misaligned_is_set_aside(tmp_path):
    text = "static long all[2]; int main(int n, char **v) { return *(long *)((char *)all + n); }"
    (tmp_path / "odd.c").write_text(text)
    result = fuzz("directory_run", tmp_path, "--backend", "stand-in", "-o", tmp_path / "out")
    assert "0 wrong, 0 crashed, 0 timed out, 1 set aside" in result.stdout
