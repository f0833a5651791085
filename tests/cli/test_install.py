"""The three ways to install, each into a new environment and used from outside the checkout."""

import os
import shutil
import subprocess
import sys
import zipfile

import pytest
from support import ROOT, needs_program

_PROJECT = ("c2pnk", "annotations", "corpus", "rules", "scripts", "pyproject.toml", "README.md", "LICENSE")
_ENVIRONMENT = {name: value for name, value in os.environ.items() if name not in ("PYTHONPATH", "MICROKIT_SDK")}
_PIP = ("-m", "pip", "--quiet", "--disable-pip-version-check")


def run(*command, cwd, env=_ENVIRONMENT):
    result = subprocess.run(command, cwd=cwd, env=env, capture_output=True, text=True, timeout=900, check=False)
    assert result.returncode == 0, result.stdout + result.stderr
    return result


@pytest.fixture
def checkout(tmp_path):
    """A copy of the project, so that a build leaves nothing in the real one."""
    copy = tmp_path / "check out"
    copy.mkdir()
    for name in _PROJECT:
        if (ROOT / name).is_dir():
            shutil.copytree(ROOT / name, copy / name, symlinks=True, ignore=shutil.ignore_patterns("__pycache__"))
        else:
            shutil.copy(ROOT / name, copy)
    return copy


def install(requirement, directory):
    environment = directory / "environment"
    run(sys.executable, "-m", "venv", "--without-pip", environment, cwd=directory)
    run(sys.executable, *_PIP, "--python", environment, "install", "--no-compile", requirement, cwd=directory)
    return environment


def require_translation(environment, directory):
    """With nothing on PATH but what pip installed."""
    alone = {"PATH": str(environment / "bin")}
    (corpus,) = environment.glob("lib/python*/site-packages/c2pnk/data/corpus/sddf")
    for level in ("-O1", "-O2"):
        arguments = (corpus / "ethernet.c", "-I", corpus / "microkit", "--target", "aarch64", "--strict", level)
        run("c2pnk", "translate", *arguments, "-o", level[1:], cwd=directory, env=alone)
        run("c2pnk", "check", f"{level[1:]}/ethernet.pnk", cwd=directory, env=alone)
    assert "fun serve_interrupt(" in (directory / "O1" / "ethernet.pnk").read_text()
    assert "4 of 4 components" in run("c2pnk", "corpus", cwd=directory, env=alone).stdout


def test_a_wheel_holds_every_file_and_translates_the_driver(tmp_path, checkout):
    files = {
        os.path.relpath(os.path.join(directory, name), checkout)
        for directory, _, names in os.walk(checkout / "c2pnk", followlinks=True)
        for name in names
    }
    run(sys.executable, *_PIP, "wheel", "--no-deps", checkout, cwd=tmp_path)
    shutil.rmtree(checkout)
    (wheel,) = tmp_path.glob("c2pnk-*.whl")
    with zipfile.ZipFile(wheel) as archive:
        assert {name for name in archive.namelist() if name.startswith("c2pnk/")} == files
        assert any(name.endswith("/LICENSE") for name in archive.namelist())
    require_translation(install(wheel, tmp_path), tmp_path)


@needs_program("git")
def test_an_install_from_a_git_url_translates_the_driver(tmp_path, checkout):
    isolated = {"PATH": os.environ["PATH"], "HOME": str(tmp_path)}
    author = ("-c", "user.name=test", "-c", "user.email=test@example.org")
    for command in (("init",), ("add", "."), (*author, "commit", "--message", "Everything")):
        run("git", *command, cwd=checkout, env=isolated)
    environment = install(f"git+{checkout.as_uri()}", tmp_path)
    shutil.rmtree(checkout)
    require_translation(environment, tmp_path)


def test_the_script_sets_itself_up_once_and_passes_on_arguments_and_status(tmp_path, checkout):
    script = tmp_path / "link"
    script.symlink_to(checkout / "scripts" / "c2pnk")
    (tmp_path / "a b.pnk").write_text("fun main() { return 0; }")
    environment = {**_ENVIRONMENT, "PYTHON": sys.executable}
    assert "installing into" in run(script, "check", "a b.pnk", cwd=tmp_path, env=environment).stderr

    again = subprocess.run([script, "check", "absent.pnk"], cwd=tmp_path, capture_output=True, text=True, check=False)
    assert (again.returncode, again.stderr.partition(": error")[0]) == (1, "absent.pnk")
