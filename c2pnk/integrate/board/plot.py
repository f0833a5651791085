"""The load test as a picture: throughput, loss and round-trip time against the rate that was asked for."""

from collections.abc import Callable, Sequence
from math import floor, log10
from typing import Any

from c2pnk.base.templates import render
from c2pnk.integrate.board.load import Step
from c2pnk.integrate.board.outcome import Outcome

_WIDTH, _HEIGHT, _TICKS = 250, 180, 4
_COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9")
_PANELS: dict[str, list[Callable[[Step], float | None]]] = {
    "Echoed, Mbit/s": [lambda step: step.megabits],
    "Lost or corrupted, %": [lambda step: 100 * (step.sent - step.echoed) / step.sent],
    "Round trip, ms: p50, and p99 dashed": [lambda s: s.round_trip.get("p50"), lambda s: s.round_trip.get("p99")],
}


def picture(outcomes: Sequence[Outcome], caption: str) -> str:
    rates = sorted({step.rate for outcome in outcomes for step in outcome.load})
    x_of = {rate: round(_WIDTH * (index + 0.5) / len(rates)) for index, rate in enumerate(rates)}
    colours = [_COLOURS[index % len(_COLOURS)] for index in range(len(outcomes))]
    panels: list[dict[str, Any]] = []
    for title, measures in _PANELS.items():
        series = [
            (colour, index, [(x_of[step.rate], y) for step in outcome.load if (y := measure(step)) is not None])
            for outcome, colour in zip(outcomes, colours, strict=True)
            for index, measure in enumerate(measures)
        ]
        tick = _round_up((max((y for *_, points in series for _, y in points), default=0) or 1) / _TICKS)
        lines = [
            (c, n, [(x, round(_HEIGHT * (1 - y / tick / _TICKS), 1)) for x, y in points]) for c, n, points in series
        ]
        ticks = [(_HEIGHT - _HEIGHT * n // _TICKS, f"{n * tick:g}") for n in range(_TICKS + 1)]
        panels.append({"title": title, "lines": lines, "ticks": ticks})
    legend = [(outcome.name, colour) for outcome, colour in zip(outcomes, colours, strict=True)]
    labels = list(x_of.items())[:: len(rates) // 7 + 1]
    return render(
        __package__, "load.svg.j2", panels=panels, rates=labels, legend=legend, caption=caption, width=_WIDTH,
        height=_HEIGHT,
    )  # fmt: skip


def _round_up(value: float) -> float:
    unit = 10.0 ** floor(log10(value))
    return next(unit * step for step in (1, 2, 2.5, 5, 10) if unit * step >= value)
