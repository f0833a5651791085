"""The bundled C itself, in what the one-client echo server cannot show: several clients, and faulty ones."""

import subprocess

import pytest
from support import CASES, needs_program

from c2pnk import resources
from c2pnk.corpus.components import MINIMAL_MICROKIT


@needs_program("cc")
@pytest.mark.parametrize("name", ["virt_rx", "virt_tx", "copy"])
def test_a_component_keeps_its_protocol(tmp_path, name):
    includes = [f"-I{directory}" for directory in (resources.CORPUS, resources.ANNOTATIONS, MINIMAL_MICROKIT)]
    subprocess.run(["cc", "-O2", *includes, CASES / "bundled" / f"{name}.c", "-o", tmp_path / name], check=True)
    result = subprocess.run([tmp_path / name], capture_output=True, text=True, timeout=60, check=False)
    assert (result.returncode, result.stderr) == (0, "")
