"""Measurements as rows of figures, and as a chart."""

from dataclasses import field

from c2pnk.base.frozen import frozen
from c2pnk.base.templates import render
from c2pnk.measure.bench import BURSTS, Measurement
from c2pnk.measure.machine_code import KINDS

TOTAL = "total"

_BAR_LENGTH = 420


@frozen
class Row:
    component: str
    burst: int
    c: float  # instructions for one packet
    pancake: float
    c_size: int  # bytes of event-path code
    pancake_size: int
    c_functions: dict[str, float] = field(default_factory=dict)
    pancake_functions: dict[str, float] = field(default_factory=dict)
    c_code: dict[str, int] = field(default_factory=dict)
    pancake_code: dict[str, int] = field(default_factory=dict)
    c_kinds: dict[str, float] = field(default_factory=dict)
    pancake_kinds: dict[str, float] = field(default_factory=dict)
    c_specialised: float | None = None  # by clang, given the same constants

    @property
    def ratio(self) -> float:
        return self.pancake / self.c


def as_row(measured: Measurement) -> Row:
    c, pancake = measured.c, measured.pancake
    c_code, pancake_code = c.code(), pancake.code()
    return Row(
        measured.component, measured.burst, c.instructions, pancake.instructions, sum(c_code.values()),
        sum(pancake_code.values()), c.by_function(), pancake.by_function(), c_code, pancake_code,
        c.by_kind(), pancake.by_kind(), measured.c_specialised.instructions if measured.c_specialised else None,
    )  # fmt: skip


def totals(rows: list[Row]) -> list[Row]:
    groups = {burst: [row for row in rows if row.burst == burst] for burst in BURSTS}
    return [
        Row(
            TOTAL, burst, sum(row.c for row in group), sum(row.pancake for row in group),
            sum(row.c_size for row in group), sum(row.pancake_size for row in group),
            c_kinds={kind: sum(row.c_kinds[kind] for row in group) for kind in KINDS},
            c_specialised=sum(row.c_specialised or 0 for row in group) or None,
            pancake_kinds={kind: sum(row.pancake_kinds[kind] for row in group) for kind in KINDS},
        )
        for burst, group in groups.items()
    ]  # fmt: skip


def chart(rows: list[Row]) -> str:
    """One panel for each burst size, each on its own scale."""
    panels = []
    for burst in BURSTS:
        group = [row for row in rows if row.burst == burst]
        panels.append((burst, group, _BAR_LENGTH / max(max(row.c, row.pancake) for row in group)))
    return render(__package__, "bench.svg.j2", panels=panels)
