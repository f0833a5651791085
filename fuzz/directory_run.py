"""python -m fuzz.directory_run DIRECTORY [-- FLAGS]"""

import re
from pathlib import Path

import click

from fuzz.campaign import Campaign, campaign_options, main, report

_NOT_CODE = re.compile(rb"//[^\n]*|/\*.*?\*/|\"(?:\\.|[^\"\\])*\"|'(?:\\.|[^'\\])*'", re.DOTALL)
_FLOAT = re.compile(rb"\b(?:float|double)\b|(?<![\w.])\d+\.(?!\.)|(?<![\w.])\.\d")


def uses_floats(text: bytes) -> bool:
    return bool(_FLOAT.search(_NOT_CODE.sub(b" ", text)))


@click.command(context_settings={"show_default": True})
@click.argument("directory", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.argument("flags", nargs=-1)
@campaign_options("build/directory")
def command(campaign: Campaign, directory: Path, flags: tuple[str, ...]) -> None:
    """Compare c2pnk with the native compiler on each C file in DIRECTORY, as a whole program."""
    files = {file.stem: file for file in sorted(directory.absolute().glob("*.c"))}
    if not files:
        raise click.BadParameter("it has no C files", param_hint="DIRECTORY")
    programs = {name: file.read_bytes for name, file in files.items()}
    kinds = campaign.with_flags(f"-I{directory.absolute()}", *flags).run(programs)
    with_floats = {name for name, file in files.items() if uses_floats(file.read_bytes())}
    sound = [
        report("without floats", (kind for name, kind in kinds.items() if name not in with_floats)),
        report("with floats", (kinds[name] for name in with_floats)),
    ]
    raise SystemExit(0 if all(sound) else 1)


if __name__ == "__main__":
    main(command)
