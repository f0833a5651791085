"""python -m fuzz.flow_run FIRST LAST"""

from functools import partial

import click

from fuzz import flow
from fuzz.campaign import Campaign, campaign_options, main, report


@click.command(context_settings={"show_default": True})
@click.argument("first", type=click.IntRange(0))
@click.argument("last", type=click.IntRange(0))
@campaign_options("build/flow")
def command(campaign: Campaign, first: int, last: int) -> None:
    """Compare c2pnk with the native compiler on the programs of fuzz/flow.py for the seeds from FIRST to LAST."""
    programs = {f"flow-{seed}": partial(flow.generate, seed) for seed in range(first, last + 1)}
    kinds = campaign.with_flags("-fwrapv", "-fno-strict-aliasing").run(programs)
    raise SystemExit(0 if report(f"seeds {first} to {last}", kinds.values()) else 1)


if __name__ == "__main__":
    main(command)
