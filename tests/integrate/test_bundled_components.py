"""The bundled components in what the one-client echo server cannot show: several clients, and faulty ones."""

import subprocess

import pytest
from support import BACKENDS, CASES, c2pnk, needs_program

from c2pnk.base import resources
from c2pnk.integrate.corpus.components import MINIMAL_MICROKIT

pytestmark = [needs_program("cc"), pytest.mark.parametrize("name", ["virt_rx", "virt_tx", "copy"])]

INCLUDES = [f"-I{directory}" for directory in (resources.CORPUS, resources.ANNOTATIONS, MINIMAL_MICROKIT)]


def test_a_component_keeps_its_protocol(tmp_path, name):
    subprocess.run(["cc", "-O2", *INCLUDES, CASES / "bundled" / f"{name}.c", "-o", tmp_path / name], check=True)
    result = subprocess.run([tmp_path / name], capture_output=True, text=True, timeout=60, check=False)
    assert (result.returncode, result.stderr) == (0, "")


@pytest.mark.parametrize("backend", BACKENDS)
@pytest.mark.parametrize("level", [1, 2])
def test_so_does_its_translation(name, level, backend):
    result = c2pnk("run", CASES / "bundled" / f"{name}.c", *INCLUDES, "--strict", f"-O{level}", "--backend", backend)
    assert result.returncode == 0, result.stderr
