"""Reading a scenario file. docs/compare.md describes the format."""

import re
from dataclasses import replace
from pathlib import Path
from typing import Any

from c2pnk.base.diagnostics import Location, error
from c2pnk.base.frozen import frozen
from c2pnk.base.text import suggestion
from c2pnk.base.toml_file import TomlFile
from c2pnk.compare.scenario.script import Script, compile_script

VERSION = 1

_KEYS: dict[str, type] = {
    "version": int, "include": list, "seed": int, "events": int, "step_limit": int, "script": str, "start": str,
    "bench": str, "event": list, "trial": list,
}  # fmt: skip
_EVENT_KEYS: dict[str, type] = {"name": str, "do": str, "weight": int}
_TRIAL_KEYS: dict[str, type] = {"name": str, "do": str}
_LEAST = {"events": 0, "step_limit": 1, "weight": 1}
_TYPE_NAMES = {int: "a whole number", str: "a string", list: "an array"}


@frozen
class Event:
    name: str
    script: Script
    weight: int = 1


@frozen
class Scenario:
    file: str
    seed: int = 1
    count: int = 200
    step_limit: int = 20_000_000
    scripts: tuple[Script, ...] = ()
    start: Script | None = None
    bench: Script | None = None
    events: tuple[Event, ...] = ()
    trials: tuple[Event, ...] = ()


def load_scenario(path: Path) -> Scenario:
    scenario = _File(path).extend(Scenario(str(path)), [])
    if not (scenario.start or scenario.events or scenario.trials or scenario.bench):
        remedy = 'add start = "c.init()" and an [[event]]'
        raise error("scenario", "nothing happens in this scenario", Location(str(path)), remedy)
    return scenario


class _File(TomlFile):
    def __init__(self, path: Path) -> None:
        super().__init__(path, "scenario", VERSION)

    def extend(self, scenario: Scenario, read: list[Path]) -> Scenario:
        """Add this file's includes and then itself. A file that has been `read` is not added again."""
        table = self.table
        self._validate(table, _KEYS)
        read.append(self.path.resolve())
        for name in table.get("include", ()):
            if not isinstance(name, str) or not (self.path.parent / name).is_file():
                raise self.fault("include", f"cannot include {name!r}", "name a file, relative to this one, in UTF-8")
            if (self.path.parent / name).resolve() not in read:
                scenario = _File(self.path.parent / name).extend(scenario, read)
        return replace(
            scenario,
            seed=table.get("seed", scenario.seed),
            count=table.get("events", scenario.count),
            step_limit=table.get("step_limit", scenario.step_limit),
            scripts=(*scenario.scripts, *([self._script(table, "script")] if "script" in table else [])),
            start=self._script(table, "start") if "start" in table else scenario.start,
            bench=self._script(table, "bench") if "bench" in table else scenario.bench,
            events=(*scenario.events, *self._events("event", _EVENT_KEYS)),
            trials=(*scenario.trials, *self._events("trial", _TRIAL_KEYS)),
        )

    def _events(self, kind: str, keys: dict[str, type]) -> list[Event]:
        events: list[Event] = []
        for table in self.table.get(kind, ()):
            if not isinstance(table, dict):
                raise self.fault(kind, f"each {kind} is a table", f"write [[{kind}]]")
            self._validate(table, keys)
            if not {"name", "do"} <= table.keys():
                raise self.fault(kind, f"{kind} {len(events) + 1} needs both 'name' and 'do'", "add the missing one")
            events.append(Event(table["name"], self._script(table, "do"), table.get("weight", 1)))
        return events

    def _validate(self, table: dict[str, Any], keys: dict[str, type]) -> None:
        for key, value in table.items():
            if key not in keys:
                remedy = suggestion(key, keys, f"the keys here are {', '.join(keys)}")
                remedy = "move it above the first table" if key in _KEYS else remedy
                raise self.fault(key, f"unknown key '{key}'", remedy)
            if type(value) is not keys[key]:
                remedy = f"write [[{key}]]" if key in ("event", "trial") else ""
                raise self.fault(key, f"'{key}' must be {_TYPE_NAMES[keys[key]]}", remedy)
            if isinstance(value, int) and value < _LEAST.get(key, value):
                raise self.fault(key, f"'{key}' must be at least {_LEAST[key]}")

    def _script(self, table: dict[str, Any], key: str) -> Script:
        """tomllib gives no positions, but a string without escapes can be found in the file as it is."""
        found = re.search(rf"\b{key}\s*=\s*['\"]+\n?({re.escape(table[key])})['\"]", self.text)
        return compile_script(table[key], self.at(found.start(1)) if found else self.locate(key))
