"""Reading scenario files, and the faults of their scripts."""

from pathlib import Path

import pytest
from support import needs_program

from c2pnk.base.diagnostics import InputError
from c2pnk.compare.compare import play
from c2pnk.compare.emulator.build import build_c
from c2pnk.compare.scenario.file import load_scenario
from c2pnk.request import Source
from c2pnk.toolchain.cc import choose_compiler

COMPONENT = """struct { volatile unsigned *device; unsigned char small; unsigned bits : 3; } config;
void notified(unsigned channel) { while (*config.device == channel) continue; }
"""
GOOD = """version = 1  # Größe
include = ["teil ä/part.toml"]
events = 7

[[event]]
name = "tick"
do = '''
if chance(0.5):  # größer
\tu32[device] += 1
c.notified(1000)
'''
"""
PART = "version = 1\nscript = '''\ndevice = region('device', 4, device=True)\nc.config.device = device\n'''\n"


@pytest.fixture(scope="module")
def played(tmp_path_factory):
    """Plays a scenario on the C against itself."""
    directory = tmp_path_factory.mktemp("component")
    (directory / "x.c").write_text(COMPONENT)
    image, interface = build_c([Source(directory / "x.c")], choose_compiler(()), directory, traced=True)
    return lambda path: play(load_scenario(path), image, image, interface, {directory / "x.c"})


def fault(action, path, text):
    path.write_bytes(text if isinstance(text, bytes) else text.encode())
    with pytest.raises(InputError) as raised:
        action(path)
    [found] = raised.value.diagnostics
    assert found.code == "scenario"
    return found


@needs_program("cc")
@pytest.mark.parametrize(("encoding", "line_end"), [("utf-8", "\n"), ("utf-8-sig", "\r\n"), ("latin-1", "\r\n")])
def test_as_users_save_them(tmp_path, played, encoding, line_end):
    parts = "teil a" if encoding == "latin-1" else "teil ä"  # TOML's own strings are UTF-8
    (tmp_path / parts).mkdir()
    good = GOOD.replace("teil ä", parts)
    for name, text in {"my größe.toml": good, f"{parts}/part.toml": PART}.items():
        (tmp_path / name).write_text(text, encoding=encoding, newline=line_end)
    result = played(tmp_path / "my größe.toml")
    assert (result.events, result.volatile_accesses, result.covered_share) == (7, 7, 1)
    broken = good.replace("c.notified(1000)", "c.notified(lost)").replace("\n", line_end).encode(encoding)
    where = fault(played, tmp_path / "broken.toml", broken).location
    assert (where.line, where.column) == (10, 12)


@pytest.mark.parametrize(
    ("text", "line", "words"),
    [
        ("", 1, "no format version"),
        ("version = 2", 1, "version 2"),
        ("version = true", 1, "version True"),
        ("version = 1", 0, "nothing happens"),
        ("version = 1\nstart = ", 0, "not valid TOML"),
        ("version = 1\nsede = 3", 2, "unknown key 'sede'"),
        ("version = 1\nevents = -1", 2, "at least 0"),
        ("version = 1\ninclude = ['absent.toml']", 2, "cannot include"),
        ("version = 1\n[[event]]\nname = 'x'", 2, "needs both"),
        ("version = 1\nstart = '''\nx = 1\ny = (\n'''", 4, "never closed"),
        ("version = 1\nstart = '''\n\nimport os\n'''", 4, "Import"),
        (f"version = 1\nstart = '{'1 + ' * 100_000}1'", 2, "cannot be read"),
        (f"version = 1\nevent = {'[' * 500_000}", 0, "too deep"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_faults_of_form(tmp_path, text, line, words):
    found = fault(load_scenario, tmp_path / "s.toml", text)
    assert (found.location.line, words in found.text) == (line, True)


def test_another_encoding_is_named_as_the_cause(tmp_path):
    assert "UTF-8" in fault(load_scenario, tmp_path / "s.toml", GOOD.encode("utf-16")).text
    assert "UTF-8" in fault(load_scenario, tmp_path / "s.toml", GOOD.encode("latin-1")).remedy


def test_files_that_include_each_other_are_read_once(tmp_path):
    (tmp_path / "a.toml").write_text("version = 1\ninclude = ['b.toml', 'a.toml']\nscript = 'pass'\nstart = 'pass'")
    (tmp_path / "b.toml").write_text("version = 1\ninclude = ['a.toml']\nscript = 'pass'")
    assert [Path(s.location.file).name for s in load_scenario(tmp_path / "a.toml").scripts] == ["b.toml", "a.toml"]


@needs_program("cc")
@pytest.mark.parametrize(
    ("script", "words"),
    [
        ("c.confg", "did you mean 'config'?"),
        ("c.config.smal = 1", "did you mean 'small'?"),
        ("c.config.bits = 8", "3 bits"),
        ("c.notified()", "takes 1 argument"),
        ("u32[16] = 0", "no region"),
        ("open(1)", "'open' is not defined"),
        ("len.__self__", "not subscriptable"),
        ("while True: pass", "loops ran"),
        ("assert c.config.small == 1", "assertion failed"),
        ("c.notified(0)", "the C touches 0x0"),
        ("c.config.device = region('r', 4); c.notified(0)", "over 1,000 instructions"),
    ],
)
def test_faults_of_scripts(tmp_path, played, script, words):
    found = fault(played, tmp_path / "s.toml", f'version = 1\nstep_limit = 1000\nstart = "{script}"')
    assert words in found.text
    assert 3 in [place.line for place in (found.location, *dict(found.notes))]
