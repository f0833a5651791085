"""python -m fuzz.csmith_run FIRST LAST"""

import shutil
import subprocess
import tempfile
from functools import partial
from pathlib import Path

import click

from c2pnk.base.diagnostics import ToolError
from fuzz.campaign import Campaign, campaign_options, main, report


def include_flag() -> str:
    """The flag that finds Csmith's runtime headers, which are installed beside it."""
    program = shutil.which("csmith")
    headers = sorted(Path(program).resolve().parents[1].glob("include/csmith*/csmith.h")) if program else []
    if not headers:
        raise ToolError("Csmith or its headers were not found", "install csmith and libcsmith-dev")
    return f"-I{headers[-1].parent}"


def generate(seed: int) -> bytes:
    with tempfile.TemporaryDirectory() as directory:  # it leaves a platform.info where it runs
        return subprocess.run(["csmith", "--seed", str(seed)], cwd=directory, capture_output=True, check=True).stdout


@click.command(context_settings={"show_default": True})
@click.argument("first", type=click.IntRange(0))
@click.argument("last", type=click.IntRange(0))
@campaign_options("build/csmith")
def command(campaign: Campaign, first: int, last: int) -> None:
    """Compare c2pnk with the native compiler on Csmith's programs for the seeds from FIRST to LAST."""
    if last < first:
        raise click.UsageError("LAST is less than FIRST")
    programs = {str(seed): partial(generate, seed) for seed in range(first, last + 1)}
    kinds = campaign.with_flags(include_flag()).run(programs)
    raise SystemExit(0 if report(f"seeds {first} to {last}", kinds.values()) else 1)


if __name__ == "__main__":
    main(command)
