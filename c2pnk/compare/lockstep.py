"""Driving the C and its translation through the same scripts, and reporting where they part."""

from collections.abc import Callable

from c2pnk.base.diagnostics import Diagnostic, InputError, Location
from c2pnk.base.frozen import frozen
from c2pnk.compare.differences import Difference
from c2pnk.compare.emulator.image import Image
from c2pnk.compare.emulator.memory import Memory
from c2pnk.compare.emulator.trace import Access, Place, Step
from c2pnk.compare.scenario.script import Script
from c2pnk.compare.scenario.world import World

_SPARE_STEPS = 10_000


@frozen
class Lockstep:
    c: World
    pancake: World
    differ: Callable[[list[Step], list[Step], Memory], Difference | None]

    def configure(self) -> None:
        self.c.configure()
        self.pancake.configure()

    def run(self, script: Script, event: str, may_stop: bool = False) -> list[Step]:
        """The C's trace. A difference is an `InputError`, and so is C that does not survive the script."""
        expected = self.c.run(script)
        stop = self.c.stop
        if stop and not (may_stop and stop.intended):
            last = f", after it {expected[-2][0]}" if stop.intended and len(expected) > 1 else ""
            remedy = "mend the scenario; only a [[trial]] may end with a function that does not return"
            where = _locate(stop.place, self.c.machine.image) or script.location
            notes = ((script.location, "the event's script"),)
            raise InputError([Diagnostic("error", "scenario", f"in {event}, the C {stop}{last}", where, remedy, notes)])
        # A translation may split an access into bytes, but one that does far more than that is stuck in a loop.
        moved = sum(len(step.data) if isinstance(step, Access) else 1 for step in expected)
        self.pancake.machine.trace_limit = _SPARE_STEPS + 4 * moved
        try:
            self.pancake.run(script)
        except InputError:
            # A script that fails only here has usually met the consequence of a difference, so look for that first.
            reached = self.pancake.machine.trace
            found = self.differ(expected, reached, self.c.machine.memory)
            if found and found.pancake_place is not None:
                raise self._report(found, expected, script, event) from None
            raise
        if found := self.differ(expected, self.pancake.machine.trace, self.c.machine.memory):
            raise self._report(found, expected, script, event)
        return expected

    def _report(self, found: Difference, expected: list[Step], script: Script, event: str) -> InputError:
        # A return has no place of its own, so it is shown at the last thing that the C did.
        c_place = found.c_place or next((step.place for step in reversed(expected) if step.place), None)
        image, place = self.pancake.machine.image, found.pancake_place
        routine = image.routine_at(place) if isinstance(place, int) else None
        text = (
            f"in {event}, the C {found.c}, but the Pancake {found.pancake}{f', in {routine.name}' if routine else ''}"
        )
        notes = [(place, "the Pancake is here")] if isinstance(place, Location) else []
        notes.append((script.location, "the event's script"))
        where = _locate(c_place, self.c.machine.image)
        return InputError([Diagnostic("error", "difference", text, where, notes=tuple(notes))])


def _locate(place: Place, image: Image) -> Location | None:
    return image.lines.find(place) if isinstance(place, int) else place
