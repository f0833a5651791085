"""A model that nothing will ever call is a fault in the scenario, since the real thing then goes unmodelled."""

import difflib
from types import FunctionType

from c2pnk.base.diagnostics import Location, error
from c2pnk.base.text import suggestion
from c2pnk.compare.scenario.world import World

_ALIKE = 0.85


def require_matches(world: World) -> None:
    """An included file may serve many components, so only a near miss counts there."""
    scenario, machine = world.scenario, world.machine
    events = (event.script for event in (*scenario.events, *scenario.trials))
    scripts = [script for script in (*scenario.scripts, scenario.start, scenario.bench, *events) if script]
    used = {name for script in scripts for name in script.used}
    foreign = {name for name in machine.image.outside if not name.startswith(("__tsan_", "c2pnk_"))}
    inside = machine.image.symbols if machine.interface.is_whole else ()  # the real thing runs instead
    for name, value in world.names.items():
        if isinstance(value, FunctionType) and name not in used and name not in foreign and name not in inside:
            where = Location(value.__code__.co_filename, value.__code__.co_firstlineno, 1)
            if where.file == scenario.file or difflib.get_close_matches(name, foreign - world.names.keys(), 1, _ALIKE):
                text = f"'{name}' is the model of no foreign function, and no script uses it"
                listed = f"the component calls {', '.join(sorted(foreign)) or 'none'}"
                raise error("scenario", text, where, suggestion(name, foreign, listed))

    named = {*world.registers.values, *machine.before_read, *machine.after_write}
    known = world.registers.names
    for name in sorted(name for name in named if isinstance(name, str)):
        if not any(name == each or (each.endswith("_") and name.startswith(each)) for each in known):
            remedy = suggestion(name, known, f"it uses {', '.join(sorted(known)) or 'none'}")
            raise error("scenario", f"the component uses no register '{name}'", Location(scenario.file), remedy)
