"""`c2pnk doctor`."""

from dataclasses import asdict
from pathlib import Path

import click

from c2pnk.base import resources
from c2pnk.cli import output
from c2pnk.cli.backend_options import cake_option
from c2pnk.toolchain.doctor import Finding, examine


@click.command(epilog="Example: c2pnk doctor --cake ~/cake-x64-64/cake")
@cake_option
@output.format_option
def command(cake: Path | None) -> None:
    """List the outside tools, their uses and where to get them.

    translate, lint, layout and check need none of them. The status is 2 if a tool is named or present but broken.
    """
    findings = examine(cake)
    broken = any(finding.fault for finding in findings)
    shipped = {"annotations": str(resources.ANNOTATIONS), "corpus": str(resources.CORPUS)}
    lines = [
        *map(_describe, findings),
        f"c2pnk.h and sDDF's annotation files are in {shipped['annotations']}",
        f"the bundled components and scenarios are in {shipped['corpus']}",
    ]
    output.finish({"ok": not broken, "tools": list(map(asdict, findings)), **shipped}, "\n".join(lines))
    click.get_current_context().exit(2 if broken else 0)


def _describe(finding: Finding) -> str:
    state, colour = (
        ("found", "green") if finding.found else ("broken", "red") if finding.fault else ("missing", "yellow")
    )
    lines = [f"{click.style(state.ljust(8), fg=colour)}{finding.tool}: {finding.found or finding.fault or 'not found'}"]
    lines.append(f"        for: {finding.purpose}")
    if not finding.found:
        lines.append(f"        get: {finding.source}")
    return "\n".join(lines)
