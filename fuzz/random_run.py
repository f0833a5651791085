"""python -m fuzz.random_run GENERATOR FIRST LAST"""

from functools import partial

import click

from fuzz import counters, flow, pairs
from fuzz.campaign import Campaign, campaign_options, main, report

GENERATORS = {"counters": counters.generate, "flow": flow.generate, "pairs": pairs.generate}


@click.command(context_settings={"show_default": True})
@click.argument("generator", type=click.Choice(list(GENERATORS)))
@click.argument("first", type=click.IntRange(0))
@click.argument("last", type=click.IntRange(0))
@campaign_options("build/random")
def command(campaign: Campaign, generator: str, first: int, last: int) -> None:
    """Compare c2pnk with the native compiler on a generator's programs for the seeds from FIRST to LAST."""
    programs = {f"{generator}-{seed}": partial(GENERATORS[generator], seed) for seed in range(first, last + 1)}
    kinds = campaign.with_flags("-fwrapv", "-fno-strict-aliasing").run(programs)
    raise SystemExit(0 if report(f"seeds {first} to {last}", kinds.values()) else 1)


if __name__ == "__main__":
    main(command)
