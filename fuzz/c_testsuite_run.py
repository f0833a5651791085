"""python -m fuzz.c_testsuite_run CHECKOUT"""

import re
from pathlib import Path

import click

from fuzz.campaign import Campaign, campaign_options, main, report

_NOT_CODE = re.compile(rb"//[^\n]*|/\*.*?\*/|\"(?:\\.|[^\"\\])*\"|'(?:\\.|[^'\\])*'", re.DOTALL)
_FLOAT = re.compile(rb"\b(?:float|double)\b|(?<![\w.])\d+\.(?!\.)|(?<![\w.])\.\d")


def uses_floats(text: bytes) -> bool:
    return bool(_FLOAT.search(_NOT_CODE.sub(b" ", text)))


@click.command(context_settings={"show_default": True})
@click.argument("checkout", type=click.Path(exists=True, file_okay=False, path_type=Path))
@campaign_options("build/c-testsuite")
def command(campaign: Campaign, checkout: Path) -> None:
    """Compare c2pnk with the native compiler on a checkout of github.com/c-testsuite/c-testsuite."""
    files = {file.stem: file for file in sorted(checkout.absolute().glob("tests/single-exec/*.c"))}
    if not files:
        raise click.BadParameter("it has no tests/single-exec/*.c", param_hint="CHECKOUT")
    kinds = campaign.run({name: file.read_bytes for name, file in files.items()})
    with_floats = {name for name, file in files.items() if uses_floats(file.read_bytes())}
    sound = [
        report("without floats", (kind for name, kind in kinds.items() if name not in with_floats)),
        report("with floats", (kinds[name] for name in with_floats)),
    ]
    raise SystemExit(0 if all(sound) else 1)


if __name__ == "__main__":
    main(command)
